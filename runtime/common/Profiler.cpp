#include "common/Profiler.h"

namespace croton::rt {

Profiler::Profiler(const Program &program, const char *target)
    : program(program), costs(program.ops.size) {
  for (const OpSpec &op : program.ops)
    ops.push_back({op.name, op.kind, op.location, op.parent, 0, 0, 0, 0});
  totals = {target, 0, 0, 0, program.ops.size, ops.data()};
}

OpTime *Profiler::beginCall() {
  times.assign(ops.size(), {0, 0});
  start = std::chrono::steady_clock::now();
  return times.data();
}

void Profiler::endCall(const Index *sizes, Index arenaBytes) {
  totals.seconds +=
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start)
          .count();
  ++totals.calls;
  totals.arena_bytes = larger(totals.arena_bytes, arenaBytes);
  program.costs(sizes, costs.data());
  for (size_t row = 0; row < ops.size(); ++row) {
    auto calls = static_cast<double>(times[row].calls);
    ops[row].seconds += times[row].seconds;
    ops[row].calls += times[row].calls;
    ops[row].flops += calls * costs[row].flops;
    ops[row].bytes += calls * costs[row].bytes;
  }
}

} // namespace croton::rt
