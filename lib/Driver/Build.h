// From whatever MODEL names to a library that this machine can load.
#ifndef CROTON_DRIVER_BUILD_H
#define CROTON_DRIVER_BUILD_H

#include "Driver/ModelOptions.h"

namespace croton::driver {

struct BuiltModel {
  std::string library, weights;
};

/// Whether `path` is a compiled folder or a library built from one.
bool isCompiled(const std::string &path);

/// Does only the steps whose results are not in the cache.
BuiltModel buildModel(const ModelOptions &options);

} // namespace croton::driver

#endif
