// NumPy's .npy and .npz files. A fault in one is an Error that names it.
#ifndef CROTON_RUNTIME_DRIVER_ARRAYFILE_H
#define CROTON_RUNTIME_DRIVER_ARRAYFILE_H

#include "common/Array.h"

#include <functional>

namespace croton::rt {

/// Any byte order and either memory order come back as a plain Array.
Array readNpy(const std::string &path);
NamedArrays readNpz(const std::string &path);

/// The same arrays always give the same bytes.
std::string encodeNpy(const Array &array);
std::string encodeNpz(const NamedArrays &arrays);

/// Reads a .npy file of `size` bytes, of which `read` gives the next so many.
Array decodeNpy(const std::string &name, uint64_t size,
                const std::function<void(void *, size_t)> &read);

} // namespace croton::rt

#endif
