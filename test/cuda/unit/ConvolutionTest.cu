#include "Convolutions.h"
#include "Harness.h"
#include "cuda/Convolve.h"

#include <cmath>
#include <gtest/gtest.h>

namespace croton::rt::cuda::test {
namespace {

/// Adds each product to the tensor that is computed.
template <class T>
void convolveByDefinition(const Convolution<T> &convolution) {
  const ConvolutionShape &shape = convolution.shape;
  const Strided<T> &x = convolution.input, &w = convolution.filter,
                   &y = convolution.output;
  const int result = resultOf(convolution.kind);
  const std::function<void(int, T *, T *, T *)> walk = [&](int axis, T *in,
                                                           T *tap, T *out) {
    if (axis == shape.rank) {
      T *const factors[] = {in, tap, out};
      *factors[result] +=
          *factors[(result + 1) % 3] * *factors[(result + 2) % 3];
      return;
    }
    for (Index o = 0; o < shape.output[axis]; ++o)
      for (Index k = 0; k < shape.filter[axis]; ++k) {
        const Index p = o * shape.stride[axis] + k * shape.dilation[axis] -
                        shape.padBefore[axis];
        if (p >= 0 && p < shape.input[axis])
          walk(axis + 1, in + p * x.strides[2 + axis],
               tap + k * w.strides[2 + axis], out + o * y.strides[2 + axis]);
      }
  };
  for (Index n = 0; n < shape.batch; ++n)
    for (Index g = 0; g < shape.groups; ++g)
      for (Index k = 0; k < shape.outputChannels / shape.groups; ++k)
        for (Index c = 0; c < shape.inputChannels / shape.groups; ++c)
          walk(0,
               x.data + n * x.strides[0] + g * x.groupStride + c * x.strides[1],
               w.data + k * w.strides[0] + g * w.groupStride + c * w.strides[1],
               y.data + n * y.strides[0] + g * y.groupStride +
                   k * y.strides[1]);
}

/// `run` says whether it took the convolution. Returns how many it took.
template <class T, class Run>
int check(const std::vector<ConvolutionCase> &cases, Run run) {
  int taken = 0;
  for (size_t number = 0; number < cases.size(); ++number) {
    Gpu gpu;
    for (ConvolutionKind kind : convolutionKinds) {
      SCOPED_TRACE(testing::Message()
                   << "case " << number << ", kind " << int(kind));
      Index counts[3];
      Convolution<T> onHost = cases[number].describe<T>(kind, counts),
                     onGpu = onHost;
      T **hostData[] = {&onHost.input.data, &onHost.filter.data,
                        &onHost.output.data};
      T **gpuData[] = {&onGpu.input.data, &onGpu.filter.data,
                       &onGpu.output.data};
      const int result = resultOf(kind);
      std::vector<T> values[3];
      for (int n = 0; n < 3; ++n) {
        values[n] = n == result ? std::vector<T>(counts[n], NAN)
                                : drawIntegers<T>(counts[n]);
        *hostData[n] = values[n].data();
        *gpuData[n] = gpu.upload(values[n], number % 2);
      }
      if (!run(gpu, onGpu))
        continue;
      ++taken;
      std::fill(values[result].begin(), values[result].end(), 0);
      convolveByDefinition(onHost);
      EXPECT_EQ(gpu.download(*gpuData[result], counts[result]), values[result]);
    }
  }
  return taken;
}

const std::vector<ConvolutionCase> unitStrides = {
    {2, 1, 3, 4, {{6, 3, 1}, {7, 3, 1}}},
    {2, 2, 2, 3, {{9, 3}}},
    {2, 1, 1, 5, {{4, 2}, {13, 7}, {6, 3}}, "n0gc12", "gn0c12"},
    {2, 3, 2, 1, {{12, 9, 4}, {5, 3, 1}}, "gnc012"},
    {1, 2, 2, 6, {{5, 2}, {4, 4, 2}}, "n012gc", "gn012c"},
    {1, 1, 2, 2, {{3, 3}, {4, 4}, {2, 2}}},
    {1, 1, 1, 1, {{23, 11, 2}, {3, 1}}, "10ngc", "c10gn"}};

const std::vector<ConvolutionCase> otherStrides = {
    {2, 2, 2, 2, {{9, 3, 1, 1, 2}, {8, 2, 0, 0, 3}}},
    {1, 1, 2, 3, {{9, 3, 2, 2, 1, 2}, {7, 3, 0, 0, 2, 2}}},
    {1, 1, 2, 2, {{5, 2, 0, 0, 2}, {8, 4, 0, 0, 2, 2}, {4, 2, 1}}}};

const std::vector<ConvolutionCase> unevenPadding = {
    {1, 1, 2, 2, {{6, 3, 2, 0}, {5, 2, 0, 1}}},
    {1, 1, 2, 2, {{8, 3, -1, -2}, {4, 2, 5, 0}}}};

const std::vector<ConvolutionCase> empty = {{0, 1, 2, 2, {{4, 2}, {4, 2}}},
                                            {2, 1, 0, 2, {{4, 2}}},
                                            {2, 1, 2, 0, {{4, 2}}},
                                            {1, 1, 2, 2, {{2, 3}, {4, 2}}},
                                            {1, 1, 2, 2, {{0, 1, 1}, {4, 2}}}};

template <class T>
class ConvolutionTest : public testing::Test {};
using Reals = testing::Types<float, double>;
TYPED_TEST_SUITE(ConvolutionTest, Reals);

TYPED_TEST(ConvolutionTest, CudnnTakesAnyDenseLayout) {
  BareLauncher bare;
  Cudnn cudnn(bare.stream, false);
  const auto run = [&](Gpu &, const Convolution<TypeParam> &convolution) {
    const bool taken = convolveWithCudnn(bare.launcher, cudnn, convolution);
    bare.stream.synchronize();
    return taken;
  };
  // Which of the rarer forms have a deterministic engine is up to cuDNN.
  EXPECT_EQ(check<TypeParam>({unitStrides[0]}, run), 3);
  EXPECT_GE(check<TypeParam>(unitStrides, run), 14);
  EXPECT_GE(check<TypeParam>(otherStrides, run), 3);
  check<TypeParam>(unevenPadding, run);
  EXPECT_EQ(check<TypeParam>(empty, run), 0);
}

TYPED_TEST(ConvolutionTest, SumsTakeEverything) {
  BareLauncher bare;
  for (const auto &cases : {unitStrides, otherStrides, unevenPadding, empty})
    check<TypeParam>(cases,
                     [&](Gpu &, const Convolution<TypeParam> &convolution) {
                       convolveAsSums(bare.launcher, convolution);
                       bare.stream.synchronize();
                       return true;
                     });
}

CROTON_DEFINE_CALL(CallConvolve, convolve)

TEST(Convolution, RunsInsideAPersistentKernel) {
  for (Where where : {Where::Warp, Where::Cluster})
    check<float>({unitStrides[2], otherStrides[0], empty[1]},
                 [&](Gpu &gpu, const Convolution<float> &convolution) {
                   runIn(gpu, where, CallConvolve{convolution});
                   return true;
                 });
}

TEST(Convolution, TilesTakeUnitStrides) {
  BareLauncher bare;
  const auto run = [&](Gpu &, const Convolution<float> &convolution) {
    const bool taken = convolveInTiles(bare.launcher, convolution);
    bare.stream.synchronize();
    return taken;
  };
  EXPECT_EQ(check<float>(unitStrides, run), 3 * int(unitStrides.size()));
  EXPECT_EQ(check<float>(unevenPadding, run), 3 * int(unevenPadding.size()));
  EXPECT_EQ(check<float>({{9, 1, 20, 1, {{10, 7, 3}, {64, 1}}}}, run), 3);
  EXPECT_EQ(check<float>(otherStrides, run), 0);
  EXPECT_EQ(check<float>(empty, run), 0);
}

TEST(Convolution, TilesSpreadInfinityNoFurtherThanTheDefinition) {
  // The last input row meets only the last tap, but a tile overhangs the
  // output.
  Gpu gpu;
  BareLauncher bare;
  Index counts[3];
  Convolution<float> convolution =
      ConvolutionCase{1, 1, 1, 1, {{5, 3}, {1, 1}}}.describe<float>(
          ConvolutionKind::FilterGradient, counts);
  convolution.input.data = gpu.upload<float>({1, 1, 1, 1, INFINITY});
  convolution.filter.data = gpu.allocate<float>(3);
  convolution.output.data = gpu.upload<float>({1, 1, 1});
  ASSERT_TRUE(convolveInTiles(bare.launcher, convolution));
  bare.stream.synchronize();
  EXPECT_EQ(gpu.download(convolution.filter.data, 3),
            (std::vector<float>{3, 3, INFINITY}));
}

TEST(Convolution, TheDeviceFindsAWayForLargerOnes) {
  check<float>({{2, 1, 20, 20, {{14, 3, 1}, {14, 3, 1}}},
                {2, 1, 20, 20, {{14, 3, 2, 0}, {14, 3, 1}}},
                {4, 1, 1, 5, {{40, 7}, {40, 7}}}},
               [](Gpu &gpu, const Convolution<float> &convolution) {
                 gpu.run([&](Device &device, const Frame &) {
                   device.convolve(1, convolution);
                 });
                 return true;
               });
}

} // namespace
} // namespace croton::rt::cuda::test
