#include "Bench.h"

#include "cpu/ThreadCount.h"

#include <cblas.h>
#include <chrono>
#include <cstdio>
#include <string>
#include <thread>

// NOLINTNEXTLINE(readability-identifier-naming): oneDNN's threads are libgomp's
extern "C" void omp_set_num_threads(int threads);

namespace croton::rt::cpu {

double timeBest(const std::function<void()> &call) {
  using Clock = std::chrono::steady_clock;
  const auto timeCalls = [&](Index calls) {
    const auto start = Clock::now();
    for (Index n = 0; n < calls; ++n)
      call();
    return std::chrono::duration<double>(Clock::now() - start).count();
  };
  // The last contender's threads may still be spinning.
  std::this_thread::sleep_for(std::chrono::milliseconds(150));
  call();
  const Index calls = 1 + static_cast<Index>(5e-5 / timeCalls(1));
  double best = timeCalls(calls), spent = 0;
  for (int run = 0; run < 4 || spent < 0.05; ++run) {
    const double seconds = timeCalls(calls);
    best = std::min(best, seconds);
    spent += seconds;
  }
  return best / calls;
}

void printTime(double seconds, double multiplyAdds) {
  std::printf(" %.*f (%.0f) |",
              seconds < 1e-5   ? 3
              : seconds < 1e-3 ? 1
                               : 0,
              seconds * 1e6, 2e-9 * multiplyAdds / seconds);
}

} // namespace croton::rt::cpu

int main(int argc, char **argv) {
  using namespace croton::rt::cpu;
  const std::string what = argc == 2 ? argv[1] : "";
  if (what != "products" && what != "convolutions") {
    std::fputs("usage: croton-kernel-bench products|convolutions\n", stderr);
    return 2;
  }
  const int threads = chooseThreadCount();
  omp_set_num_threads(threads);
  openblas_set_num_threads(threads);
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  std::printf("Microseconds (GFLOP/s); threads: %d; OpenBLAS core: %s\n\n",
              threads, openblas_get_corename());
  Team team(threads);
  what == "products" ? benchProducts(team) : benchConvolutions(team);
}
