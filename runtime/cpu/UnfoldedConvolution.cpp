#include "cpu/UnfoldedConvolution.h"

#include "cpu/Gemm.h"
#include "cpu/Split.h"
#include "cpu/ThreadPool.h"
#include "cpu/Workspace.h"

namespace croton::rt::cpu {
namespace {

/// The elements to move, one by one, that pay for one more thread.
constexpr Index threadShare = 1 << 14;

/// Works on a chunk of samples and output positions at a time, with
/// patches[term][sample, position] as the right operand of a product.
template <class T>
class Unfolder {
public:
  Unfolder(Workspace &workspace, const ConvolutionProblem<T> &problem,
           ConvolutionKind kind)
      : workspace(workspace), p(problem), kind(kind), taps(p.taps()),
        depth(p.depth()) {
    const Index columns = std::max<Index>((1 << 18) / depth, 256);
    chunkPositions = std::min(p.outputs(), columns);
    chunkSamples = std::min(columns / chunkPositions, p.batch);
    tapOffsets = workspace.convolutionTables.reserve<Index>(
        taps + (taps + 1) * chunkPositions);
    outputOffsets = tapOffsets + taps;
    inputOffsets = outputOffsets + chunkPositions;
    listTaps();

    const Index chunk = chunkSamples * chunkPositions;
    const Index filterSize = filterInPlace ? 0 : p.outputChannels * depth;
    patches = workspace.convolutionData.reserve<T>(
        (depth + p.outputChannels) * chunk + filterSize);
    denseOutput = patches + depth * chunk;
    denseFilter = denseOutput + p.outputChannels * chunk;
  }

  void run() {
    for (group = 0; group < p.groups; ++group) {
      if (!filterInPlace && kind != ConvolutionKind::FilterGradient)
        moveFilter</*ToDense=*/true>();
      for (const Range somePositions : Pieces(p.outputs(), chunkPositions)) {
        positions = somePositions;
        if (group == 0 || chunkPositions < p.outputs())
          listPositions();
        for (const Range someSamples : Pieces(p.batch, chunkSamples)) {
          samples = someSamples;
          multiplyChunk();
        }
      }
      if (!filterInPlace && kind == ConvolutionKind::FilterGradient)
        moveFilter</*ToDense=*/false>();
    }
  }

private:
  /// If the terms of an output channel lie together in the filter, in whatever
  /// order, the patches take that order and the filter is used in place.
  void listTaps() {
    Index *next = tapOffsets;
    for (Index z = 0; z < p.axes[0].taps; ++z)
      for (Index y = 0; y < p.axes[1].taps; ++y)
        for (Index x = 0; x < p.axes[2].taps; ++x)
          *next++ = z * p.filter.space[0] + y * p.filter.space[1] +
                    x * p.filter.space[2];
    filterInPlace =
        next[-1] + (p.inputChannels - 1) * p.filter.channel == depth - 1;
  }

  Index termOf(Index channel, Index tap) const {
    return filterInPlace ? channel * p.filter.channel + tapOffsets[tap]
                         : channel * taps + tap;
  }

  void listPositions() {
    const Index width = p.axes[2].output, height = p.axes[1].output;
    Index at[3] = {positions.first / (width * height),
                   positions.first / width % height, positions.first % width};
    outputIsContiguous = true;
    for (Index done = 0; done < positions.size;) {
      const Index run = std::min(width - at[2], positions.size - done);
      for (Index x = 0; x < run; ++x) {
        outputOffsets[done + x] = at[0] * p.output.space[0] +
                                  at[1] * p.output.space[1] +
                                  (at[2] + x) * p.output.space[2];
        outputIsContiguous &=
            outputOffsets[done + x] == outputOffsets[0] + done + x;
      }
      listInputs(at, run, inputOffsets + done);
      done += run;
      at[2] = 0;
      if (++at[1] == height) {
        at[1] = 0;
        ++at[0];
      }
    }
  }

  /// For `run` outputs in a row from `at` on. Padding gets -1.
  void listInputs(const Index *at, Index run, Index *offsets) const {
    const auto [deep, high, wide] = p.axes;
    const Index step = p.input.space[2], pitch = positions.size;
    for (Index tapZ = 0; tapZ < deep.taps; ++tapZ) {
      const Index z = at[0] * deep.stride + tapZ * deep.dilation - deep.pad;
      for (Index tapY = 0; tapY < high.taps; ++tapY) {
        const Index y = at[1] * high.stride + tapY * high.dilation - high.pad;
        const bool inside =
            z >= 0 && z < deep.input && y >= 0 && y < high.input;
        const size_t length = inside ? wide.input : 0;
        const Index row = z * p.input.space[0] + y * p.input.space[1];
        for (Index tapX = 0; tapX < wide.taps; ++tapX, offsets += pitch) {
          Index x = at[2] * wide.stride + tapX * wide.dilation - wide.pad;
          for (Index n = 0; n < run; ++n, x += wide.stride)
            offsets[n] = static_cast<size_t>(x) < length ? row + x * step : -1;
        }
      }
    }
  }

  template <class Body>
  void forEachChannel(Index channels, Index elements, const Body &body) const {
    const int threads = workspace.threadsFor(channels * elements, threadShare);
    const Index tasks = std::min<Index>(threads, channels);
    parallelFor(threads, tasks, [&](Index task, int) {
      const Range own = partOf(channels, tasks, task);
      for (Index channel = own.first; channel < own.first + own.size; ++channel)
        body(channel);
    });
  }

  template <bool ToDense>
  static void move(T *dense, T *strided, const Index *offsets, Index count) {
    for (Index n = 0; n < count; ++n) {
      if constexpr (ToDense)
        dense[n] = strided[offsets[n]];
      else
        strided[offsets[n]] = dense[n];
    }
  }

  template <bool ToDense>
  void moveFilter() const {
    forEachChannel(p.outputChannels, depth, [&](Index outer) {
      for (Index channel = 0; channel < p.inputChannels; ++channel)
        move<ToDense>(denseFilter + outer * depth + channel * taps,
                      p.filter.at(group, outer, channel), tapOffsets, taps);
    });
  }

  template <bool ToDense>
  void moveOutput() const {
    forEachChannel(p.outputChannels, columns(), [&](Index channel) {
      for (Index sample = 0; sample < samples.size; ++sample)
        move<ToDense>(denseOutput + channel * columns() +
                          sample * positions.size,
                      p.output.at(group, samples.first + sample, channel),
                      outputOffsets, positions.size);
    });
  }

  /// Fills the patches from the input, or adds them to it.
  template <bool ToPatches>
  void movePatches() const {
    forEachChannel(p.inputChannels, taps * columns(), [&](Index channel) {
      const Index count = positions.size;
      for (Index tap = 0; tap < taps; ++tap) {
        const Index *offsets = inputOffsets + tap * count;
        T *patch = patches + termOf(channel, tap) * columns();
        T *image = p.input.at(group, samples.first, channel);
        for (Index left = samples.size; left > 0;
             --left, patch += count, image += p.input.outer) {
          for (Index n = 0; n < count; ++n) {
            if constexpr (ToPatches)
              patch[n] = offsets[n] < 0 ? 0 : image[offsets[n]];
            else if (offsets[n] >= 0)
              image[offsets[n]] += patch[n];
          }
        }
      }
    });
  }

  Index columns() const { return samples.size * positions.size; }

  void multiplyChunk() const {
    const bool outputInPlace = outputIsContiguous && samples.size == 1;
    T *output = outputInPlace
                    ? p.output.at(group, samples.first, 0) + outputOffsets[0]
                    : denseOutput;
    const Index outputPitch = outputInPlace ? p.output.channel : columns();
    T *filter = filterInPlace ? p.filter.at(group, 0, 0) : denseFilter;
    const Index filterPitch = filterInPlace ? p.filter.outer : depth;
    const auto product = [&](Index rows, Index width, Index terms,
                             Matrix<const T> a, Matrix<const T> b, Matrix<T> c,
                             bool accumulate) {
      multiply<T>(workspace,
                  {1, rows, width, terms, a, b, c, accumulate, false, false},
                  nullptr);
    };

    if (kind != ConvolutionKind::InputGradient)
      movePatches</*ToPatches=*/true>();
    if (kind != ConvolutionKind::Forward && !outputInPlace)
      moveOutput</*ToDense=*/true>();
    if (kind == ConvolutionKind::Forward) {
      product(p.outputChannels, columns(), depth, {filter, 0, filterPitch, 1},
              {patches, 0, columns(), 1}, {output, 0, outputPitch, 1}, false);
      if (!outputInPlace)
        moveOutput</*ToDense=*/false>();
    } else if (kind == ConvolutionKind::InputGradient) {
      product(depth, columns(), p.outputChannels, {filter, 0, 1, filterPitch},
              {output, 0, outputPitch, 1}, {patches, 0, columns(), 1}, false);
      movePatches</*ToPatches=*/false>();
    } else {
      product(p.outputChannels, depth, columns(), {output, 0, outputPitch, 1},
              {patches, 0, 1, columns()}, {filter, 0, filterPitch, 1},
              samples.first > 0 || positions.first > 0);
    }
  }

  Workspace &workspace;
  const ConvolutionProblem<T> &p;
  ConvolutionKind kind;
  Index taps, depth, chunkSamples, chunkPositions;
  Index *tapOffsets, *outputOffsets;
  /// By tap and position.
  Index *inputOffsets;
  T *patches, *denseOutput, *denseFilter;
  bool filterInPlace = false, outputIsContiguous = false;

  Index group = 0;
  Range samples = {}, positions = {};
};

} // namespace

template <class T>
void convolveUnfolded(Workspace &workspace,
                      const ConvolutionProblem<T> &problem,
                      ConvolutionKind kind) {
  Unfolder<T>(workspace, problem, kind).run();
}

template void convolveUnfolded(Workspace &, const ConvolutionProblem<float> &,
                               ConvolutionKind);
template void convolveUnfolded(Workspace &, const ConvolutionProblem<double> &,
                               ConvolutionKind);

double unfoldedCycles(const Geometry &g, int lanes) {
  const Index columns = g.batch * g.outputs();
  const double moves = 1.5 * (g.depth() + g.outputChannels) * columns;
  const double products =
      0.6 * g.depth() * g.outputChannels * ceilDiv(columns, lanes);
  return g.groups * (moves + products + 300) + 1.5 * g.taps() * g.outputs();
}

} // namespace croton::rt::cpu
