#include "Driver/InterpretedModel.h"

#include "Common/Locations.h"
#include "Driver/Specialize.h"
#include "Graph/Model.h"
#include "Interpreter/Interpreter.h"
#include "common/Messages.h"
#include "common/Tensor.h"
#include "driver/Conversion.h"

using namespace mlir;

namespace croton::driver {

InterpretedModel::InterpretedModel(const ModelOptions &options)
    : source(options) {
  func::FuncOp function = source.getFunction();
  auto updated = graph::getUpdatedArguments(function);
  arguments.resize(function.getNumArguments());
  for (BlockArgument argument : function.getArguments()) {
    unsigned k = argument.getArgNumber();
    CrotonTensorInfo info =
        describe(graph::getArgumentName(function, k), argument);
    if (graph::isState(function, k)) {
      info.updated = llvm::is_contained(updated, k);
      stateInfos.push_back(info);
      stateArguments.push_back(k);
      arguments[k] = getFirstValue(argument);
    } else {
      inputInfos.push_back(info);
      inputArguments.push_back(k);
    }
  }
  for (OpOperand &result : function.front().getTerminator()->getOpOperands())
    if (unsigned k = result.getOperandNumber(); !updated[k])
      outputInfos.push_back(
          describe(graph::getResultName(function, k), result.get()));
  for (const graph::BoundSize &size : graph::getBoundSizes(function)) {
    auto [min, max] = getRangeOf(function, size.name);
    auto input = llvm::find(inputArguments, size.argument);
    sizeInfos.push_back({strings.save(size.name).data(),
                         static_cast<int32_t>(input - inputArguments.begin()),
                         static_cast<int32_t>(size.axis), min, max});
  }
  auto count = [](const auto &rows) { return static_cast<int>(rows.size()); };
  description = {strings.save(function.getName()).data(),
                 "interpreter",
                 count(inputInfos),
                 count(outputInfos),
                 count(stateInfos),
                 count(sizeInfos),
                 inputInfos.data(),
                 outputInfos.data(),
                 stateInfos.data(),
                 sizeInfos.data()};
}

CrotonTensorInfo InterpretedModel::describe(const std::string &name,
                                            Value value) {
  return {strings.save(name).data(),
          rt::toDataType(*toElementType(graph::elementTypeOf(value))),
          static_cast<int32_t>(graph::rankOf(value)),
          strings.save(graph::typeOf(value).str()).data(),
          strings.save(sourceLineOf(value.getLoc())).data(),
          false};
}

rt::Array InterpretedModel::getFirstValue(BlockArgument argument) const {
  const rt::NamedArrays &arrays = source.getArrays();
  auto found = arrays.find(
      graph::stateKeyPrefix.str() +
      graph::getArgumentName(source.getFunction(), argument.getArgNumber()));
  if (found != arrays.end())
    return found->second;
  SmallVector<int64_t> shape = *getConstants(graph::shapeOf(argument));
  return {*toElementType(graph::elementTypeOf(argument)),
          {shape.begin(), shape.end()}};
}

std::vector<std::vector<int64_t>>
InterpretedModel::getInputShapes(const std::vector<int64_t> &sizes) {
  std::vector<std::vector<int64_t>> shapes;
  for (unsigned k : inputArguments) {
    std::vector<int64_t> &shape = shapes.emplace_back();
    for (Extent axis : graph::shapeOf(source.getFunction().getArgument(k))) {
      for (auto [info, value] : llvm::zip(sizeInfos, sizes))
        axis = axis.substitute(info.name, value);
      shape.push_back(axis.getOffset());
    }
  }
  return shapes;
}

std::vector<CrotonTensor>
InterpretedModel::run(const std::vector<rt::Array> &inputs) {
  for (auto [k, input] : llvm::zip(inputArguments, inputs))
    arguments[k] = input;
  auto computed = interpreter::interpret(source.getFunction(), arguments,
                                         source.getArrays());
  if (!computed)
    throw rt::Error(llvm::toString(computed.takeError()));
  results = std::move(*computed);
  std::vector<CrotonTensor> outputs;
  for (auto [result, state] :
       llvm::zip(results, graph::getUpdatedArguments(source.getFunction()))) {
    if (state)
      arguments[*state] = std::move(result);
    else
      outputs.push_back(rt::toTensor(result));
  }
  return outputs;
}

} // namespace croton::driver
