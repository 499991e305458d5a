// The arrays of NAME.mlir, which are kept in NAME.npz beside it.
#ifndef CROTON_SUPPORT_SIDEFILE_H
#define CROTON_SUPPORT_SIDEFILE_H

#include "common/Array.h"

namespace croton {

std::string sideFileOf(const std::string &modelPath);

/// A model without a side file has no arrays. A damaged file throws rt::Error.
rt::NamedArrays readSideFile(const std::string &modelPath);

} // namespace croton

#endif
