// Stands in for runtime/cuda/Cudnn.cpp, with plain loops that insist on what a
// CudnnProblem promises. Like most of cuDNN's engines, it wants equal padding
// on both sides.
#include "cuda/Cudnn.h"

#include "Heap.h"
#include "Machine.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <list>

namespace croton::rt::cuda {
using namespace emulator;

namespace {

using Tensor = CudnnProblem::Tensor;

Index countElements(const Tensor &tensor, int first, Index end) {
  Index count = 1;
  for (int axis = first; axis < end; ++axis)
    count *= tensor.extents[axis];
  return count;
}

bool isPacked(const Tensor &tensor, Index rank, bool channelsLast) {
  const Index channels = tensor.extents[1], inner = channelsLast ? channels : 1;
  for (int axis = 2; axis < rank; ++axis)
    if (tensor.strides[axis] != inner * countElements(tensor, axis + 1, rank))
      return false;
  const Index plane = countElements(tensor, 2, rank);
  return tensor.strides[1] == (channelsLast ? 1 : plane) &&
         tensor.strides[0] == channels * plane;
}

void validate(const CudnnProblem &problem) {
  const auto &[x, w, y] = problem.tensors;
  const Index rank = 2 + problem.spatialRank;
  require(rank == 4 || rank == 5, "cuDNN convolves over two or three axes");
  const auto all = [&](auto holds) {
    return std::all_of(problem.tensors, problem.tensors + 3, holds);
  };
  require(all([&](const Tensor &t) { return countElements(t, 0, rank) > 0; }),
          "cuDNN takes no empty tensor");
  require(all([&](const Tensor &t) { return isPacked(t, rank, false); }) ||
              all([&](const Tensor &t) { return isPacked(t, rank, true); }),
          "cuDNN's tensors are packed, with their channels in the same place");
  require(x.extents[0] == y.extents[0] && w.extents[0] == y.extents[1] &&
              x.extents[1] % w.extents[1] == 0 &&
              y.extents[1] % (x.extents[1] / w.extents[1]) == 0,
          "the batches and channels of a convolution agree");
  for (int n = 0; n < problem.spatialRank; ++n) {
    const Index room = x.extents[2 + n] + problem.padBefore[n] +
                       problem.padAfter[n] -
                       ((w.extents[2 + n] - 1) * problem.dilation[n] + 1);
    require(problem.padBefore[n] >= 0 && problem.padAfter[n] >= 0 &&
                room >= 0 && y.extents[2 + n] == 1 + room / problem.stride[n],
            "the output of a convolution has the size that its padding gives");
  }
}

/// Calls `visit` with the offsets of the three elements of every product.
template <class Visitor>
void forEachProduct(const CudnnProblem &problem, Visitor visit) {
  const auto &[x, w, y] = problem.tensors;
  const Index rank = 2 + problem.spatialRank;
  const Index perGroup = y.extents[1] / (x.extents[1] / w.extents[1]);
  for (Index place = 0; place < countElements(y, 2, rank); ++place)
    for (Index tap = 0; tap < countElements(w, 2, rank); ++tap) {
      Index at[3] = {};
      bool inside = true;
      for (int axis = 2; axis < rank; ++axis) {
        const Index o =
            place / countElements(y, axis + 1, rank) % y.extents[axis];
        const Index t =
            tap / countElements(w, axis + 1, rank) % w.extents[axis];
        const Index p = o * problem.stride[axis - 2] +
                        t * problem.dilation[axis - 2] -
                        problem.padBefore[axis - 2];
        inside &= p >= 0 && p < x.extents[axis];
        at[0] += p * x.strides[axis];
        at[1] += t * w.strides[axis];
        at[2] += o * y.strides[axis];
      }
      for (Index n = 0; inside && n < y.extents[0]; ++n)
        for (Index k = 0; k < y.extents[1]; ++k)
          for (Index c = 0; c < w.extents[1]; ++c) {
            const Index channel = k / perGroup * w.extents[1] + c;
            visit({at[0] + n * x.strides[0] + channel * x.strides[1],
                   at[1] + k * w.strides[0] + c * w.strides[1],
                   at[2] + n * y.strides[0] + k * y.strides[1]});
          }
    }
}

template <class T>
void convolve(const CudnnProblem &problem,
              const std::array<void *, 3> &tensors) {
  const int result = problem.result();
  const auto data = [&](int n) { return static_cast<T *>(tensors[n]); };
  std::fill_n(
      data(result),
      countElements(problem.tensors[result], 0, 2 + problem.spatialRank), T(0));
  const int a = (result + 1) % 3, b = (result + 2) % 3;
  forEachProduct(problem, [&](const std::array<Index, 3> &at) {
    data(result)[at[result]] += data(a)[at[a]] * data(b)[at[b]];
  });
}

} // namespace

struct Cudnn::Plan {
  CudnnProblem problem;
};

class Cudnn::Library {
public:
  Stream &stream;
  std::list<Plan> plans;
};

Cudnn::Cudnn(Stream &stream, bool) : library(new Library{stream, {}}) {}

Cudnn::~Cudnn() = default;

const Cudnn::Plan *Cudnn::plan(const CudnnProblem &problem) {
  validate(problem);
  if (!std::equal(problem.padBefore, problem.padBefore + problem.spatialRank,
                  problem.padAfter))
    return nullptr;
  for (const Plan &known : library->plans)
    if (std::memcmp(&known.problem, &problem, sizeof(problem)) == 0)
      return &known;
  requireNoCapture("nothing is planned during a capture");
  return &library->plans.emplace_back(Plan{problem});
}

Index Cudnn::workspaceBytes(const Plan &plan) {
  return 100 * plan.problem.tensors[0].extents[0];
}

void Cudnn::run(const Plan &plan, void *const (&tensors)[3], void *workspace) {
  const auto held = lock();
  const CudnnProblem &problem = plan.problem;
  for (int n = 0; n < 3; ++n) {
    const Tensor &tensor = problem.tensors[n];
    require(reinterpret_cast<uintptr_t>(tensors[n]) % tensor.alignment == 0,
            "a tensor is as aligned as cuDNN was told");
    require(heap().holds(tensors[n],
                         problem.elementBytes *
                             countElements(tensor, 0, 2 + problem.spatialRank)),
            "a tensor lies inside an allocation of device memory");
  }
  const std::array<void *, 3> data = {tensors[0], tensors[1], tensors[2]};
  queueLibraryCall(library->stream.handle, [=, bytes = workspaceBytes(plan)] {
    useWorkspace(workspace, bytes);
    (problem.elementBytes == 8 ? convolve<double> : convolve<float>)(problem,
                                                                     data);
  });
}

size_t Cudnn::planCount() const { return library->plans.size(); }

void Cudnn::forgetPlans() { library->plans.clear(); }

} // namespace croton::rt::cuda
