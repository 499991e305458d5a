#include "Driver/Machine.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringRef.h"

#include <dlfcn.h>
#include <fstream>

namespace croton::driver {

std::string describeCpu() {
  std::ifstream file("/proc/cpuinfo");
  std::string description;
  for (std::string line; std::getline(file, line) && !line.empty();)
    if (llvm::is_contained({"vendor_id", "cpu family", "model", "model name",
                            "flags", "CPU implementer", "CPU part", "Features"},
                           llvm::StringRef(line).split(':').first.trim()))
      description += line + "\n";
  return description;
}

// The driver is loaded by name, so that Croton runs where there is none.
static std::string askDriver() {
  void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!driver)
    return "";
  auto *init = reinterpret_cast<int (*)(unsigned)>(dlsym(driver, "cuInit"));
  auto *getDevice =
      reinterpret_cast<int (*)(int *, int)>(dlsym(driver, "cuDeviceGet"));
  auto *getAttribute = reinterpret_cast<int (*)(int *, int, int)>(
      dlsym(driver, "cuDeviceGetAttribute"));
  // CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR and _MINOR.
  constexpr int majorAttribute = 75, minorAttribute = 76;
  int device = 0, major = 0, minor = 0;
  if (!init || !getDevice || !getAttribute || init(0) != 0 ||
      getDevice(&device, 0) != 0 ||
      getAttribute(&major, majorAttribute, device) != 0 ||
      getAttribute(&minor, minorAttribute, device) != 0)
    return "";
  return "sm_" + std::to_string(major) + std::to_string(minor);
}

std::string getGpuArchitecture() {
  static const std::string architecture = askDriver();
  return architecture;
}

} // namespace croton::driver
