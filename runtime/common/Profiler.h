// Adds up the time and work of each op over a model's calls.
#ifndef CROTON_RUNTIME_COMMON_PROFILER_H
#define CROTON_RUNTIME_COMMON_PROFILER_H

#include "common/Backend.h"
#include "croton/croton.h"

#include <chrono>
#include <vector>

namespace croton::rt {

class Profiler {
public:
  Profiler(const Program &program, const char *target);
  Profiler(const Profiler &) = delete;
  Profiler &operator=(const Profiler &) = delete;

  /// Gives the rows for Backend::execute().
  OpTime *beginCall();
  /// A call that fails never gets here, and so is not counted.
  void endCall(const Index *sizes, Index arenaBytes);

  const CrotonProfile &getTotals() const { return totals; }

private:
  const Program &program;
  std::chrono::steady_clock::time_point start;
  std::vector<OpTime> times;
  std::vector<OpCost> costs;
  std::vector<CrotonOpProfile> ops;
  CrotonProfile totals;
};

} // namespace croton::rt

#endif
