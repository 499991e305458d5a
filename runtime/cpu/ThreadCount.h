// How many threads the CPU target uses.
#ifndef CROTON_RUNTIME_CPU_THREADCOUNT_H
#define CROTON_RUNTIME_CPU_THREADCOUNT_H

#include <optional>
#include <string>

namespace croton::rt::cpu {

constexpr int maxThreads = 1024;

/// CROTON_NUM_THREADS, or the cores that the process may use. Throws an Error
/// if the variable is not a count.
int chooseThreadCount();

/// The tightest CPU quota of the process's control groups, in whole cores, as
/// the file system under `root` tells it.
std::optional<int> readCpuQuota(const std::string &root);

} // namespace croton::rt::cpu

#endif
