#include "Common/Locations.h"

#include "mlir/IR/BuiltinAttributes.h"

using namespace mlir;

std::string croton::sourceLineOf(Location location) {
  auto place = location->findInstanceOf<FileLineColRange>();
  if (!place)
    return "";
  return place.getFilename().str() + ":" + std::to_string(place.getStartLine());
}

std::string croton::variableNameOf(Location location) {
  auto named = dyn_cast<NameLoc>(location);
  return named ? named.getName().str() : "";
}
