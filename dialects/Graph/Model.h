// How a module describes a model:
//
//   module attributes {graph.format = 1} {
//     func.func @step(%x: !graph.tensor<f32[T]> {graph.name = "x"},
//                     %n: !graph.tensor<i64[]> {graph.size = "n"},
//                     %w: !graph.tensor<f32[3]> {graph.name = "w",
//                     graph.state})
//         -> (!graph.tensor<f32[]> {graph.name = "cost"},
//             !graph.tensor<f32[3]> {graph.updates = "w"})
//         attributes {graph.bounds = {T = #extent.list<[1, 512]>}}
//
// The side file keeps the first value of state `w` under "state/w".
#ifndef CROTON_GRAPH_MODEL_H
#define CROTON_GRAPH_MODEL_H

#include "Common/SizeRanges.h"
#include "Graph/GraphOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace croton::graph {

constexpr int64_t formatVersion = 1;

constexpr llvm::StringLiteral formatAttrName = "graph.format";
/// Named sizes' inclusive bounds, [lower] or [lower, upper]. The default is
/// [0].
constexpr llvm::StringLiteral boundsAttrName = "graph.bounds";
constexpr llvm::StringLiteral nameAttrName = "graph.name";
constexpr llvm::StringLiteral stateAttrName = "graph.state";
/// On a rank-0 integer input whose value is a named size.
constexpr llvm::StringLiteral sizeAttrName = "graph.size";
constexpr llvm::StringLiteral updatesAttrName = "graph.updates";
constexpr llvm::StringLiteral stateKeyPrefix = "state/";

/// The one function of a module. Reports an error where there is not one.
mlir::FailureOr<mlir::func::FuncOp> getModelFunction(mlir::ModuleOp module);

bool isState(mlir::func::FuncOp function, unsigned argument);
/// The given name, or else "input0", "output0" and so on.
std::string getArgumentName(mlir::func::FuncOp function, unsigned argument);
std::string getResultName(mlir::func::FuncOp function, unsigned result);

/// For each result, the state argument that it replaces, if it is no output.
llvm::SmallVector<std::optional<unsigned>>
getUpdatedArguments(mlir::func::FuncOp function);

/// A size that is known before the run starts.
struct BoundSize {
  llvm::StringRef name;
  unsigned argument;
  /// -1 where the argument's value is the size.
  int64_t axis;
};
/// In the order of first appearance. Every other size in the function is late:
/// `define_size` or a scan's `until` names it, and no op that uses it may move
/// above that op.
llvm::SmallVector<BoundSize> getBoundSizes(mlir::func::FuncOp function);

/// The bounds that hold throughout the function.
SizeRanges getSizeRanges(mlir::func::FuncOp function);

/// Checks what no single op can: names are distinct, state is static and paired
/// with results of its type, the boundary is on the device, and every size is
/// bound or defined before its use.
mlir::LogicalResult verifyModel(mlir::func::FuncOp function);

} // namespace croton::graph

#endif
