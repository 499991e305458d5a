#include "Commands.h"

#include "Driver/Build.h"

#include <cstdio>

int croton::tool::buildCommand(const Arguments &arguments) {
  rt::ArgumentParser parser(
      "croton build MODEL [OPTIONS]",
      "Builds a graph or a compiled folder for this machine, in the cache.\n"
      "Prints the path of its library, and then that of its weights.");
  driver::ModelOptions options;
  options.addTo(parser, "cuda|cpu");
  if (!parser.parse(arguments))
    return 0;
  if (driver::isCompiled(options.path))
    driver::ModelOptions::refuseForCompiledModel(parser, /*evenSizes=*/true);
  driver::BuiltModel built = driver::buildModel(options);
  std::printf("%s\n%s\n", built.library.c_str(), built.weights.c_str());
  return 0;
}
