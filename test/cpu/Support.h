// What the tests of the CPU runtime share.
#ifndef CROTON_TEST_CPU_SUPPORT_H
#define CROTON_TEST_CPU_SUPPORT_H

#include "cpu/Device.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <gtest/gtest.h>
#include <random>
#include <sys/wait.h>
#include <unistd.h>
#include <vector>

// NOLINTBEGIN(readability-identifier-naming): libgomp's own names
extern "C" void GOMP_parallel(void (*body)(void *), void *data,
                              unsigned threads, unsigned flags);
extern "C" int omp_get_max_threads();
extern "C" void omp_set_num_threads(int threads);
// NOLINTEND(readability-identifier-naming)

namespace croton::rt::cpu {

class Random {
public:
  explicit Random(unsigned seed) : engine(seed) {}

  Index between(Index low, Index high) {
    return low + static_cast<Index>(engine() % (high - low + 1));
  }
  bool flip() { return between(0, 1) != 0; }
  Index among(std::initializer_list<Index> values) {
    return values.begin()[between(0, static_cast<Index>(values.size()) - 1)];
  }

  /// Small whole numbers, whose sums and products are exact in any order.
  template <class T>
  std::vector<T> integers(Index count) {
    std::vector<T> values(count);
    for (T &value : values)
      value = static_cast<T>(between(-4, 4));
    return values;
  }

  template <class T>
  std::vector<T> fractions(Index count) {
    std::vector<T> values(count);
    for (T &value : values)
      value = static_cast<T>(between(-1000, 1000)) / 997;
    return values;
  }

  std::mt19937_64 engine;
};

/// Names the first difference, where EXPECT_EQ would print only the start.
template <class T>
testing::AssertionResult areEqual(const std::vector<T> &actual,
                                  const std::vector<T> &expected) {
  const auto [left, right] =
      std::mismatch(actual.begin(), actual.end(), expected.begin(),
                    expected.end(), [](T a, T b) {
                      return a == b || (scalar::isnan(a) && scalar::isnan(b));
                    });
  if (left == actual.end() && right == expected.end())
    return testing::AssertionSuccess();
  return testing::AssertionFailure() << "element " << left - actual.begin()
                                     << " is " << *left << ", not " << *right;
}

template <class Test>
bool passesInChild(const Test &test) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(test() ? 0 : 1);
  }
  int status = -1;
  return waitpid(child, &status, 0) == child && status == 0;
}

inline Index countThreads() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/task"),
                       {});
}

} // namespace croton::rt::cpu

#endif
