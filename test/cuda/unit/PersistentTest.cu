#include "Elementwise.h"
#include "Harness.h"

#include <gtest/gtest.h>

#ifndef __NVCC__
#include "Emulator.h"
#endif

namespace croton::rt::cuda::test {
namespace {

/// h = h·u + 1, in each step.
template <class Base>
struct Recurrence : Base {
  float *h, *product;
  const float *u;
  Index steps, width;
  template <class Team>
  CROTON_DEVICE void operator()(Team &team, Index begin, Index end) const {
    float *own = h + begin * width, *ownProduct = product + begin * width;
    for (Index t = 0; t < steps; ++t) {
      team.gemm(1, Gemm<float>{1,
                               end - begin,
                               width,
                               width,
                               {own, 0, width, 1},
                               {u, 0, width, 1},
                               {ownProduct, 0, width, 1},
                               false,
                               true,
                               t > 0});
      team.barrier();
      team.map(2, ScaleAndAdd{{(end - begin) * width}, ownProduct, own, 1, 1});
      team.barrier();
    }
  }
};

/// Runs `copies` of a recurrence side by side.
template <class Base>
void checkRecurrence(Index rows, Index width, int copies = 1,
                     OpTime *times = nullptr) {
  SCOPED_TRACE(testing::Message() << rows << " rows of " << width);
  constexpr Index steps = 3;
  const Index count = rows * width;
  Gpu gpu;
  std::vector<float> h = drawIntegers<float>(copies * count), u(width * width);
  for (Index n = 0; n < width; ++n)
    u[n * width + (n + 1) % width] = 2;
  float *state = gpu.upload(h), *product = gpu.allocate<float>(copies * count);
  const float *weights = gpu.upload(u);
  gpu.run(
      [&](Device &device, const Frame &) {
        device.fork(copies);
        for (int n = 0; n < copies; ++n) {
          device.branch(n);
          device.persistent(0, rows,
                            Recurrence<Base>{{},
                                             state + n * count,
                                             product + n * count,
                                             weights,
                                             steps,
                                             width});
        }
        device.join();
      },
      0, times);

  std::vector<float> expected(h.size());
  for (Index n = 0; n < copies * count; ++n)
    expected[n - n % width + (n + steps) % width] = 8 * h[n] + 7;
  EXPECT_EQ(gpu.download(state, copies * count), expected);
}

template <Index Width>
using WithWeights = Loop<2 * Width * Width, 4 * Width * Width>;

void checkEveryTeam() {
  checkRecurrence<WithWeights<101>>(35, 101);
  checkRecurrence<WithWeights<301>>(7, 301, 2);
  checkRecurrence<WithWeights<600>>(9, 600);
  // More blocks than a cluster has.
  checkRecurrence<WithWeights<701>>(2, 701);
  // Weights that turn out not to fit are read from global memory.
  checkRecurrence<WithWeights<101>>(2, 300);
  checkRecurrence<Loop<1 << 17, 0, true>>(1, 70);
}

TEST(Persistent, SharesRowsBetweenBlocks) {
  checkRecurrence<Loop<8>>(0, 2);
  checkRecurrence<Loop<8>>(333, 2);
  checkRecurrence<Loop<2000>>(3, 33);
  checkRecurrence<Loop<20000, -1>>(19, 100);
}

TEST(Persistent, KeepsWeightsInOneBlockOrSeveral) { checkEveryTeam(); }

#ifndef __NVCC__
TEST(Persistent, NeedsNoClusters) {
  croton_emulator_set_architecture(80);
  checkEveryTeam();
  croton_emulator_set_architecture(90);
}
#endif

struct DoubleWhileSmall : Loop<1 << 17, 0, true> {
  float *x;
  template <class Team>
  CROTON_DEVICE void operator()(Team &team, Index, Index) const {
    for (int t = 0; t < 100; ++t) {
      team.map(1, ScaleAndAdd{{1000}, x, x, 2, 0});
      team.barrier();
      if (team.read(x + 999) >= 7)
        break;
      team.barrier();
    }
  }
};

TEST(Persistent, LeavesALoopTogether) {
  Gpu gpu;
  float *x = gpu.upload(std::vector<float>(1000, 1));
  gpu.run([&](Device &device, const Frame &) {
    device.persistent(0, 1, DoubleWhileSmall{{}, x});
  });
  EXPECT_EQ(gpu.download(x, 1000), std::vector<float>(1000, 8));
}

TEST(Profile, TimesOpsInsideAPersistentLoop) {
  OpTime times[Gpu::opCount] = {};
  checkRecurrence<WithWeights<301>>(1, 301, 1, times);
  EXPECT_EQ(times[0].calls, 1);
  EXPECT_EQ(times[1].calls, 3);
  EXPECT_EQ(times[2].calls, 3);
  EXPECT_GT(times[1].seconds, 0);
  EXPECT_GT(times[0].seconds, times[1].seconds + times[2].seconds);
}

} // namespace
} // namespace croton::rt::cuda::test
