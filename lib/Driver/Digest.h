// A fingerprint of a sequence of texts.
#ifndef CROTON_DRIVER_DIGEST_H
#define CROTON_DRIVER_DIGEST_H

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"

#include <filesystem>

namespace croton::driver {

class Digest {
public:
  Digest &add(llvm::StringRef text) {
    // The length keeps ("ab", "c") apart from ("a", "bc").
    hash.update(std::to_string(text.size()) + ":");
    hash.update(text);
    return *this;
  }

  /// Stands for a program without reading it, as a build system would.
  Digest &addIdentityOf(const std::filesystem::path &file) {
    auto changed = std::filesystem::last_write_time(file).time_since_epoch();
    return add(file.native())
        .add(std::to_string(std::filesystem::file_size(file)))
        .add(std::to_string(changed.count()));
  }

  std::string str() { return llvm::toHex(hash.final<16>(), true); }

private:
  llvm::BLAKE3 hash;
};

} // namespace croton::driver

#endif
