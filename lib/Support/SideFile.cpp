#include "Support/SideFile.h"

#include "driver/ArrayFile.h"

#include <filesystem>

namespace croton {

std::string sideFileOf(const std::string &modelPath) {
  return std::filesystem::path(modelPath).replace_extension(".npz");
}

rt::NamedArrays readSideFile(const std::string &modelPath) {
  std::string path = sideFileOf(modelPath);
  return std::filesystem::exists(path) ? rt::readNpz(path) : rt::NamedArrays();
}

} // namespace croton
