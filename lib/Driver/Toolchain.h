// Compiles a model's source against the runtime that was built with Croton.
#ifndef CROTON_DRIVER_TOOLCHAIN_H
#define CROTON_DRIVER_TOOLCHAIN_H

#include "Driver/Digest.h"
#include "Driver/Installation.h"

namespace croton::driver {

class Toolchain {
public:
  /// Throws an rt::Error where this machine cannot run `target`.
  explicit Toolchain(Target target);

  /// CUDA where that can run, and otherwise the CPU.
  static Target getDefaultTarget();

  /// Adds everything but the source that the library depends on.
  void addTo(Digest &digest) const;

  void build(const std::filesystem::path &source,
             const std::filesystem::path &library) const;

private:
  /// Returns what the compiler printed, and throws if it failed.
  std::string invoke(const std::vector<std::string> &arguments,
                     const std::filesystem::path &scratch) const;

  Target target;
  std::filesystem::path compiler;
  bool chosenByUser = false;
  std::vector<std::string> flags;
};

} // namespace croton::driver

#endif
