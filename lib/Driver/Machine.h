// The processors that this machine has.
#ifndef CROTON_DRIVER_MACHINE_H
#define CROTON_DRIVER_MACHINE_H

#include <string>

namespace croton::driver {

/// The CPU's model and features: what -march=native depends on.
std::string describeCpu();

/// Such as "sm_90" for the first GPU, or "" where there is none.
std::string getGpuArchitecture();

} // namespace croton::driver

#endif
