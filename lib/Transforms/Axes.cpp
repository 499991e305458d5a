#include "Transforms/Axes.h"

using namespace croton;
using namespace croton::graph;
using namespace croton::transforms;
using namespace mlir;

Axes transforms::elementsAt(ArrayRef<int64_t> list,
                            ArrayRef<int64_t> positions) {
  return Axes(llvm::map_range(positions, [&](int64_t k) { return list[k]; }));
}

Axes transforms::positionsIn(ArrayRef<int64_t> list,
                             ArrayRef<int64_t> elements) {
  return Axes(llvm::map_range(elements, [&](int64_t element) -> int64_t {
    return llvm::find(list, element) - list.begin();
  }));
}

Factoring::Factoring(const Axes &left, const Axes &right) {
  for (int64_t axis : left)
    (llvm::is_contained(right, axis) ? shared : rows).push_back(axis);
  for (int64_t axis : right)
    if (!llvm::is_contained(left, axis))
      columns.push_back(axis);
}

Axes transforms::concatenate(ArrayRef<Axes> lists) {
  Axes all;
  for (const Axes &list : lists)
    all.append(list);
  return all;
}

/// Those that are not of size 1, last first.
static Axes longAxesOf(ArrayRef<Extent> shape) {
  Axes axes;
  for (int64_t axis = shape.size(); axis-- > 0;)
    if (shape[axis] != 1)
      axes.push_back(axis);
  return axes;
}

std::optional<SmallVector<AxisGroup>>
transforms::groupAxes(ArrayRef<Extent> from, ArrayRef<Extent> to) {
  Axes left = longAxesOf(from), right = longAxesOf(to);
  SmallVector<AxisGroup> groups;
  while (!left.empty() || !right.empty()) {
    AxisGroup &group = groups.emplace_back();
    Extent a = 1, b = 1;
    do {
      bool growsLeft =
          right.empty() ||
          (!left.empty() &&
           (b.divideExactly(a) ||
            (!a.divideExactly(b) && estimateSize(a) <= estimateSize(b))));
      Axes &rest = growsLeft ? left : right;
      if (rest.empty())
        return std::nullopt;
      (growsLeft ? a : b) *= (growsLeft ? from : to)[rest.back()];
      (growsLeft ? group.from : group.to).push_back(rest.pop_back_val());
    } while (a != b);
  }
  return groups;
}

static Slice makeSlice(ArrayRef<Extent> starts, ArrayRef<int64_t> steps,
                       ArrayRef<Extent> sizes) {
  Slice slice{Shape(starts), Axes(steps), Shape(sizes)};
  for (auto [step, size] : llvm::zip(slice.steps, sizes))
    if (size == 1)
      step = 1;
  return slice;
}

Slice Slice::of(SubtensorOp op) {
  return makeSlice(op.getStarts(), op.getSteps(), shapeOf(op));
}

Slice Slice::of(UpdateOp op) {
  return makeSlice(op.getStarts(), op.getSteps(), shapeOf(op.getValue()));
}

Slice Slice::whole(ArrayRef<Extent> shape) {
  return {Shape(shape.size(), 0), Axes(shape.size(), 1), Shape(shape)};
}

Slice Slice::slab(ArrayRef<Extent> shape, int64_t axis, Extent start,
                  Extent size) {
  Slice slice = whole(shape);
  slice.starts[axis] = start;
  slice.sizes[axis] = size;
  return slice;
}

Slice Slice::along(ArrayRef<int64_t> axes) const {
  return {pickAxes(starts, axes), elementsAt(steps, axes),
          pickAxes(sizes, axes)};
}

void Slice::assign(ArrayRef<int64_t> axes, const Slice &part) {
  for (auto [k, axis] : llvm::enumerate(axes)) {
    starts[axis] = part.starts[k];
    steps[axis] = part.steps[k];
    sizes[axis] = part.sizes[k];
  }
}

Axes Slice::partialAxes(ArrayRef<Extent> shape) const {
  Axes axes;
  for (auto [axis, size] : llvm::enumerate(shape))
    if (starts[axis] != 0 || steps[axis] != 1 || sizes[axis] != size)
      axes.push_back(axis);
  return axes;
}

Interval Slice::span(int64_t axis) const {
  Extent first = starts[axis], last = first + (sizes[axis] - 1) * steps[axis];
  return steps[axis] > 0 ? Interval{first, last} : Interval{last, first};
}

Shape Slice::positionOf(ArrayRef<Extent> position) const {
  Shape result = starts;
  for (size_t axis = 0; axis < starts.size(); ++axis)
    result[axis] += position[axis] * steps[axis];
  return result;
}

Slice Slice::compose(const Slice &inner) const {
  Slice slice{positionOf(inner.starts), inner.steps, inner.sizes};
  for (size_t axis = 0; axis < starts.size(); ++axis)
    slice.steps[axis] *= inner.sizes[axis] == 1 ? 1 : steps[axis];
  return slice;
}

std::optional<Slice> Slice::locate(const Slice &part,
                                   const SizeRanges &ranges) const {
  Slice inner = part;
  for (size_t axis = 0; axis < starts.size(); ++axis) {
    std::optional<Extent> start =
        (part.starts[axis] - starts[axis]).divideExactly(steps[axis]);
    int64_t step = part.sizes[axis] == 1 ? steps[axis] : part.steps[axis];
    if (!start || step % steps[axis] != 0)
      return std::nullopt;
    inner.starts[axis] = *start;
    inner.steps[axis] = step / steps[axis];
    if (!inner.span(axis).isBelow(sizes[axis], ranges))
      return std::nullopt;
  }
  return inner;
}

bool Slice::isDisjointFrom(const Slice &other, const SizeRanges &ranges) const {
  for (size_t axis = 0; axis < starts.size(); ++axis) {
    Extent apart = starts[axis] - other.starts[axis];
    bool interleaved = steps[axis] == other.steps[axis] && apart.isConstant() &&
                       apart.getOffset() % steps[axis] != 0;
    if (interleaved || span(axis).precedes(other.span(axis), ranges) ||
        other.span(axis).precedes(span(axis), ranges))
      return true;
  }
  return false;
}
