#include "Interpreter/Check.h"

#include "Graph/Model.h"
#include "Interpreter/Arrays.h"
#include "Interpreter/Interpreter.h"
#include "Interpreter/RandomInputs.h"
#include "Interpreter/Scalar.h"

#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassInstrumentation.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/ADT/StringExtras.h"

#include <cmath>

using namespace croton;
using namespace croton::graph;
using namespace croton::interpreter;
using namespace mlir;

namespace {

/// Inputs that a function ran on, and what it gave.
struct Trial {
  std::string sizes;
  std::vector<rt::Array> arguments, results;
  rt::NamedArrays stored;
};

struct Baseline {
  std::vector<Trial> trials;
  std::string lastFailure;
  double tolerance = 1e-9;
};

class Check : public PassInstrumentation {
public:
  void runBeforePass(Pass *pass, Operation *root) override;
  void runAfterPass(Pass *pass, Operation *root) override;

private:
  /// For each running pass and its root, by the function's name.
  DenseMap<std::pair<Pass *, Operation *>, llvm::StringMap<Baseline>> baselines;
};

} // namespace

/// Distinct sizes, equal ones, and each size in turn at 0 and at 1.
static std::vector<Sizes> chooseSizes(func::FuncOp function) {
  SmallVector<BoundSize> bound = getBoundSizes(function);
  SizeRanges ranges = getSizeRanges(function);
  std::vector<Sizes> choices;
  auto choose = [&](function_ref<int64_t(int64_t)> wanted) {
    Sizes sizes;
    for (auto [index, size] : llvm::enumerate(bound)) {
      SizeRange range = ranges.get(size.name);
      int64_t value = wanted(index);
      if (range.lower && range.lower->isConstant() && value >= 0)
        value = std::max(value, range.lower->getOffset() + value / 2);
      if (range.upper && range.upper->isConstant())
        value = std::min(value, range.upper->getOffset());
      sizes[size.name] = value;
    }
    choices.push_back(std::move(sizes));
  };
  choose([](int64_t index) { return 3 + index % 4; });
  choose([](int64_t index) { return 7 - index % 4; });
  choose([](int64_t) { return 4; });
  if (bound.empty())
    return choices;
  choose([](int64_t) { return 2; });
  for (int64_t small : {0, 1}) {
    choose([&](int64_t) { return small; });
    for (int64_t one = 0; bound.size() > 1 && one < int64_t(bound.size());
         ++one)
      choose([&](int64_t index) { return index == one ? small : 3; });
  }
  return choices;
}

static std::string describe(const Sizes &sizes) {
  SmallVector<std::string> parts;
  for (const auto &[name, value] : sizes)
    parts.push_back(name.str() + " = " + std::to_string(value));
  llvm::sort(parts);
  return parts.empty() ? "" : " with " + llvm::join(parts, ", ");
}

static Baseline measure(func::FuncOp function) {
  // Integers are often indices, so they narrow until the function accepts them.
  constexpr std::pair<int64_t, int64_t> integerRanges[] = {
      {-3, 4}, {-2, 2}, {0, 2}, {0, 1}, {0, 0}, {1, 1}};
  Baseline baseline;
  for (auto [seed, sizes] : llvm::enumerate(chooseSizes(function)))
    for (auto [lowest, highest] : integerRanges) {
      // Positive floats keep logarithms and roots from hiding behind NaN.
      Draw draw{seed, seed % 2 ? 0.05 : -1, 1, lowest, highest};
      Trial trial{describe(sizes),
                  randomArguments(function, sizes, draw),
                  {},
                  randomStoredArrays(function, draw)};
      auto results = interpret(function, trial.arguments, trial.stored);
      if (!results) {
        baseline.lastFailure = llvm::toString(results.takeError());
        continue;
      }
      trial.results = std::move(*results);
      baseline.trials.push_back(std::move(trial));
      break;
    }
  function.walk([&](Operation *op) {
    for (Value operand : op->getOperands())
      if (elementTypeOf(operand).isF32())
        baseline.tolerance = 1e-4;
  });
  return baseline;
}

/// A NaN may become anything, and an overflow may become finite.
static bool agree(Scalar before, Scalar after, double slack) {
  if (before == after)
    return true;
  if (!std::holds_alternative<double>(before))
    return false;
  double was = toDouble(before), is = toDouble(after);
  if (!std::isfinite(was))
    return std::isnan(was) || std::isfinite(is);
  return std::abs(was - is) <= slack;
}

/// How `after` differs, or "".
static std::string compare(const rt::Array &before, const rt::Array &after,
                           double tolerance) {
  if (before.type != after.type || before.shape != after.shape)
    return "from " + formatType(before.type, before.shape) + " to " +
           formatType(after.type, after.shape);
  // An element that cancels to nearly 0 errs as much as its neighbours, or as
  // the inputs that it came from.
  double scale = 0.01;
  for (int64_t i = 0; i < before.size(); ++i)
    if (double element = toDouble(load(before, i)); std::isfinite(element))
      scale = std::max(scale, std::abs(element));
  for (int64_t i = 0; i < before.size(); ++i)
    if (!agree(load(before, i), load(after, i), tolerance * scale))
      return "at element " + std::to_string(i) + " from " +
             formatElement(before, i) + " to " + formatElement(after, i);
  return "";
}

/// What is wrong with the pass, or "".
static std::string judge(func::FuncOp function, const Baseline &baseline) {
  if (baseline.trials.empty())
    return "cannot be checked, since the function fails on every input:\n" +
           baseline.lastFailure;
  for (const Trial &trial : baseline.trials) {
    auto results = interpret(function, trial.arguments, trial.stored);
    if (!results)
      return "made the function fail" + trial.sizes + ":\n" +
             llvm::toString(results.takeError());
    if (results->size() != trial.results.size())
      return "changed the number of results";
    for (auto [index, result] : llvm::enumerate(*results)) {
      std::string change =
          compare(trial.results[index], result, baseline.tolerance);
      if (!change.empty())
        return "changed `" + getResultName(function, index) + "` " + change +
               trial.sizes;
    }
  }
  return "";
}

/// A pass that only runs others has no argument, and lowered code is no graph.
static void forEachGraph(Pass *pass, Operation *root,
                         function_ref<void(func::FuncOp)> visit) {
  if (pass->getArgument().empty())
    return;
  root->walk<WalkOrder::PreOrder>([&](func::FuncOp function) {
    if (!function.isExternal() &&
        llvm::all_of(function.front().without_terminator(), [](Operation &op) {
          return isa_and_present<GraphDialect>(op.getDialect());
        }))
      visit(function);
    return WalkResult::skip();
  });
}

void Check::runBeforePass(Pass *pass, Operation *root) {
  baselines.erase({pass, root});
  forEachGraph(pass, root, [&](func::FuncOp function) {
    baselines[{pass, root}][function.getName()] = measure(function);
  });
}

void Check::runAfterPass(Pass *pass, Operation *root) {
  llvm::StringMap<Baseline> before = std::move(baselines[{pass, root}]);
  baselines.erase({pass, root});
  forEachGraph(pass, root, [&](func::FuncOp function) {
    auto found = before.find(function.getName());
    if (found == before.end())
      return;
    std::string fault = judge(function, found->second);
    if (fault.empty())
      return;
    emitError(function.getLoc()) << "--" << pass->getArgument() << " " << fault;
    signalPassFailure(pass);
  });
}

void interpreter::addCheck(PassManager &manager) {
  manager.addInstrumentation(std::make_unique<Check>());
}
