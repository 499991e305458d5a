#include "cpu/ThreadCount.h"

#include "common/Error.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sched.h>

namespace croton::rt::cpu {

/// A group without a limit has "max" (version 2) or -1 (version 1) as its
/// quota.
static std::optional<int> readGroupQuota(const std::string &folder,
                                         bool unified) {
  double quota = 0, period = 0;
  if (unified) {
    std::ifstream(folder + "/cpu.max") >> quota >> period;
  } else {
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0)
    return std::nullopt;
  return static_cast<int>(
      std::min<double>(std::ceil(quota / period), maxThreads));
}

std::optional<int> readCpuQuota(const std::string &root) {
  std::optional<int> tightest;
  std::ifstream groups(root + "/proc/self/cgroup");
  std::string number, controllers, path;
  while (std::getline(groups, number, ':') &&
         std::getline(groups, controllers, ':') && std::getline(groups, path)) {
    const bool unified = controllers.empty();
    if (!unified &&
        ("," + controllers + ",").find(",cpu,") == std::string::npos)
      continue;
    const std::string mount =
        root + (unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/cpu");
    for (size_t end = path.size(); end != std::string::npos;
         end = path.rfind('/')) {
      path.resize(end);
      if (std::optional<int> cores = readGroupQuota(mount + path, unified))
        tightest = std::min(*cores, tightest.value_or(*cores));
    }
  }
  return tightest;
}

int chooseThreadCount() {
  const char *text = std::getenv("CROTON_NUM_THREADS");
  if (text && *text) {
    int count = 0;
    const char *end = text + std::strlen(text);
    if (std::from_chars(text, end, count).ptr != end || count < 1 ||
        count > maxThreads)
      throw Error("error: CROTON_NUM_THREADS is \"" + std::string(text) +
                  "\", but must be a number from 1 to " +
                  std::to_string(maxThreads));
    return count;
  }
  // Room for the 8192 processors that Linux allows.
  cpu_set_t allowed[8] = {};
  sched_getaffinity(0, sizeof(allowed), allowed);
  return std::clamp(CPU_COUNT_S(sizeof(allowed), allowed), 1,
                    readCpuQuota("").value_or(maxThreads));
}

} // namespace croton::rt::cpu
