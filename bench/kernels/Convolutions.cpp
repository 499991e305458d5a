#include "Bench.h"

#include "cpu/Convolution.h"

#include <cstdio>
#include <dnnl.hpp>
#include <numeric>

namespace croton::rt::cpu {
namespace {

using Dims = dnnl::memory::dims;

struct Layer {
  const char *name;
  Index batch, groups, inputChannels, outputChannels;
  Dims input, filter;
  Index stride, pad;
};

Index productOf(const Dims &dims) {
  return std::accumulate(dims.begin(), dims.end(), Index{1},
                         std::multiplies<>());
}

/// A row-major tensor, and the same in the layout that a oneDNN primitive
/// likes.
struct Tensor {
  Tensor(Dims leading, const Dims &space) : dims(std::move(leading)) {
    dims.insert(dims.end(), space.begin(), space.end());
    for (auto axis = dims.begin(); axis != dims.end(); ++axis)
      strides.push_back(productOf(Dims(axis + 1, dims.end())));
    data = fillRandomly<float>(memory, productOf(dims));
  }

  dnnl::memory::desc anyLayout() const {
    return {dims, dnnl::memory::data_type::f32, dnnl::memory::format_tag::any};
  }

  Strided<float> strided(int firstAxis, Index groupStride) const {
    Strided<float> result = {data, {}, groupStride};
    std::copy(strides.begin() + firstAxis, strides.end(), result.strides);
    return result;
  }

  Dims dims, strides;
  Scratch memory;
  float *data;
};

/// A primitive, with the reorders from and to the row-major tensors.
class LibraryCall {
public:
  LibraryCall(const Layer &layer, ConvolutionKind kind, Tensor &x, Tensor &w,
              Tensor &y) {
    const Dims strides(layer.input.size(), layer.stride),
        pads(layer.input.size(), layer.pad);
    const auto direct = dnnl::algorithm::convolution_direct;
    const dnnl::convolution_forward::primitive_desc forward(
        {dnnl::prop_kind::forward, direct, x.anyLayout(), w.anyLayout(),
         y.anyLayout(), strides, pads, pads},
        engine);
    if (kind == ConvolutionKind::Forward) {
      plan(forward,
           {{DNNL_ARG_SRC, &x}, {DNNL_ARG_WEIGHTS, &w}, {DNNL_ARG_DST, &y}});
    } else if (kind == ConvolutionKind::InputGradient) {
      plan(dnnl::convolution_backward_data::primitive_desc(
               {direct, x.anyLayout(), w.anyLayout(), y.anyLayout(), strides,
                pads, pads},
               engine, forward),
           {{DNNL_ARG_DIFF_DST, &y},
            {DNNL_ARG_WEIGHTS, &w},
            {DNNL_ARG_DIFF_SRC, &x}});
    } else {
      plan(dnnl::convolution_backward_weights::primitive_desc(
               {direct, x.anyLayout(), w.anyLayout(), y.anyLayout(), strides,
                pads, pads},
               engine, forward),
           {{DNNL_ARG_SRC, &x},
            {DNNL_ARG_DIFF_DST, &y},
            {DNNL_ARG_DIFF_WEIGHTS, &w}});
    }
  }

  void run() {
    for (const auto &[primitive, arguments] : steps)
      primitive.execute(stream, arguments);
    stream.wait();
  }

private:
  using Arguments = std::unordered_map<int, dnnl::memory>;

  /// The last tensor is the result.
  void plan(const dnnl::primitive_desc &convolution,
            const std::vector<std::pair<int, Tensor *>> &tensors) {
    Arguments arguments;
    for (const auto &[role, tensor] : tensors) {
      dnnl::memory plain(
          {tensor->dims, dnnl::memory::data_type::f32, tensor->strides}, engine,
          tensor->data);
      const dnnl::memory::desc liked =
          convolution.query_md(dnnl::query::exec_arg_md, role);
      dnnl::memory own =
          liked == plain.get_desc() ? plain : dnnl::memory(liked, engine);
      arguments[role] = own;
      if (role == tensors.back().first) {
        steps.emplace_back(dnnl::primitive(convolution), arguments);
        std::swap(plain, own);
      }
      if (own != plain)
        steps.emplace_back(
            dnnl::reorder(plain, own),
            Arguments{{DNNL_ARG_FROM, plain}, {DNNL_ARG_TO, own}});
    }
  }

  dnnl::engine engine{dnnl::engine::kind::cpu, 0};
  dnnl::stream stream{engine};
  std::vector<std::pair<dnnl::primitive, Arguments>> steps;
};

void bench(Team &team, const Layer &layer) {
  const int rank = static_cast<int>(layer.input.size());
  const Index in = layer.inputChannels / layer.groups,
              out = layer.outputChannels / layer.groups;
  ConvolutionShape s = {rank,
                        layer.batch,
                        layer.groups,
                        layer.inputChannels,
                        layer.outputChannels,
                        {},
                        {},
                        {},
                        {},
                        {},
                        {}};
  for (int axis = 0; axis < rank; ++axis) {
    s.input[axis] = layer.input[axis];
    s.filter[axis] = layer.filter[axis];
    s.output[axis] =
        (s.input[axis] + 2 * layer.pad - s.filter[axis]) / layer.stride + 1;
    s.stride[axis] = layer.stride;
    s.dilation[axis] = 1;
    s.padBefore[axis] = layer.pad;
  }
  Tensor x({layer.batch, layer.inputChannels}, layer.input);
  Tensor w({layer.groups, out, in}, layer.filter);
  Tensor y({layer.batch, layer.outputChannels},
           Dims(s.output, s.output + rank));
  const auto work = static_cast<double>(productOf(y.dims) * w.strides[1]);

  for (const auto &[kind, name] :
       {std::pair{ConvolutionKind::Forward, "forward"},
        {ConvolutionKind::InputGradient, "input"},
        {ConvolutionKind::FilterGradient, "filter"}}) {
    std::printf("| %s | %s |", layer.name, name);
    const Convolution<float> convolution = {
        kind, s, x.strided(0, in * x.strides[1]), w.strided(1, w.strides[0]),
        y.strided(0, out * y.strides[1])};
    printTime(timeBest([&] { team.convolve(0, convolution); }), work);
    LibraryCall library(layer, kind, x, w, y);
    printTime(timeBest([&] { library.run(); }), work);
    std::puts("");
  }
}

} // namespace

void benchConvolutions(Team &team) {
  std::puts("| layer | result | Croton | oneDNN |\n| --- | --- | --- | --- |");
  for (const Layer &layer :
       {Layer{"1→64, 3×3 on 5×5", 1, 1, 1, 64, {5, 5}, {3, 3}, 1, 1},
        {"1→5, 4×7×9 on 10 of 9×60×80",
         10,
         1,
         1,
         5,
         {9, 60, 80},
         {4, 7, 9},
         1,
         0},
        {"5→10, 4×7×7 on 10 of 6×18×24",
         10,
         1,
         5,
         10,
         {6, 18, 24},
         {4, 7, 7},
         1,
         0},
        {"10→128, 3×4×6 on 10 of 3×4×6",
         10,
         1,
         10,
         128,
         {3, 4, 6},
         {3, 4, 6},
         1,
         0},
        {"1→16, 9×9 on 96 of 32×32", 96, 1, 1, 16, {32, 32}, {9, 9}, 1, 4},
        {"16 groups of 16→1, 9×9 on 6 of 32×32",
         6,
         16,
         256,
         16,
         {32, 32},
         {9, 9},
         1,
         4},
        {"64 groups of 1→1, 3×3 on 8 of 56×56",
         8,
         64,
         64,
         64,
         {56, 56},
         {3, 3},
         1,
         1},
        {"3→64, 7×7 stride 2 on 2 of 224×224",
         2,
         1,
         3,
         64,
         {224, 224},
         {7, 7},
         2,
         3},
        {"64→64, 3×3 on 4 of 56×56", 4, 1, 64, 64, {56, 56}, {3, 3}, 1, 1},
        {"64→128, 3×3 stride 2 on 16 of 28×28",
         16,
         1,
         64,
         128,
         {28, 28},
         {3, 3},
         2,
         1},
        {"256→256, 3×3 on 16 of 7×7", 16, 1, 256, 256, {7, 7}, {3, 3}, 1, 1},
        {"256→64, 1×1 on 16 of 28×28", 16, 1, 256, 64, {28, 28}, {1, 1}, 1, 0},
        {"128→128, 5 on 16 of 200", 16, 1, 128, 128, {200}, {5}, 1, 2}})
    bench(team, layer);
}

} // namespace croton::rt::cpu
