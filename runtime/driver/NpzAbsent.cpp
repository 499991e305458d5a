// Stands in for Npz.cpp where libzip is not installed.
#include "common/Messages.h"
#include "driver/ArrayFile.h"

namespace croton::rt {

constexpr const char *reason =
    "this program was built without libzip, which .npz files need: give each "
    "array as NAME=FILE.npy";

NamedArrays readNpz(const std::string &path) { throwError(path, reason); }

std::string encodeNpz(const NamedArrays &) { throwError("", reason); }

} // namespace croton::rt
