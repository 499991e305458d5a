// The ops' syntax, builders and accessors.
#include "Graph/GraphOps.h"

using namespace mlir;
using namespace croton;
using namespace croton::graph;

static void printTensor(OpAsmPrinter &printer, Operation *, Type type) {
  printer << cast<graph::TensorType>(type).str();
}

static ParseResult parseTensors(OpAsmParser &parser,
                                SmallVectorImpl<Type> &types) {
  return parser.parseCommaSeparatedList(
      [&] { return parseTensor(parser, types.emplace_back()); });
}

static void printTensors(OpAsmPrinter &printer, Operation *op,
                         TypeRange types) {
  llvm::interleaveComma(types, printer,
                        [&](Type type) { printTensor(printer, op, type); });
}

static ParseResult
parseMapTypes(OpAsmParser &parser,
              ArrayRef<OpAsmParser::UnresolvedOperand> inputs,
              SmallVectorImpl<Type> &inputTypes, Type &result) {
  if (parseTensors(parser, inputTypes))
    return failure();
  if (succeeded(parser.parseOptionalArrow()))
    return parseTensor(parser, result);
  result = inputTypes.back();
  if (inputTypes.size() == 1)
    inputTypes.assign(inputs.size(), result);
  return success();
}

static void printMapTypes(OpAsmPrinter &printer, Operation *op, ValueRange,
                          TypeRange inputs, Type result) {
  if (llvm::any_of(inputs, [&](Type type) { return type != result; })) {
    printTensors(printer, op, inputs);
    printer << " -> ";
  }
  printTensor(printer, op, result);
}

// The types of unpool's selection follow from those of its input and result.
static ParseResult
parseSelection(OpAsmParser &, ArrayRef<OpAsmParser::UnresolvedOperand> operands,
               SmallVectorImpl<Type> &types, Type image, Type maxima) {
  if (!operands.empty())
    types.assign({image, maxima});
  return success();
}

static void printSelection(OpAsmPrinter &, Operation *, ValueRange, TypeRange,
                           Type, Type) {}

#define GET_OP_CLASSES
#include "Graph/GraphOps.cpp.inc"

ParseResult ConstantOp::parse(OpAsmParser &parser, OperationState &state) {
  SMLoc start = parser.getCurrentLocation();
  if (parser.parseOptionalAttrDict(state.attributes))
    return failure();
  bool onHost = succeeded(parser.parseOptionalKeyword("host"));
  DenseElementsAttr value;
  if (parser.parseAttribute(value))
    return failure();
  if (!toElementType(value.getElementType()))
    return parser.emitError(start, "a tensor cannot hold ")
           << value.getElementType();
  ArrayRef<int64_t> sizes = value.getType().getShape();
  state.getOrAddProperties<Properties>().value = value;
  state.addTypes(graph::TensorType::get(
      value.getElementType(), Shape(sizes.begin(), sizes.end()), onHost));
  return success();
}

void ConstantOp::print(OpAsmPrinter &printer) {
  printer.printOptionalAttrDict((*this)->getAttrs(), {getValueAttrName()});
  printer << (getType().getOnHost() ? " host " : " ") << getValue();
}

Speculation::Speculatability GatherOp::getSpeculatability() {
  return getInBounds() ? Speculation::Speculatable
                       : Speculation::NotSpeculatable;
}

Speculation::Speculatability ScatterOp::getSpeculatability() {
  return getInBounds() ? Speculation::Speculatable
                       : Speculation::NotSpeculatable;
}

Value ConvolutionOp::getInput() {
  return getKind() == ConvolutionKind::InputGradient ? getResult() : getLhs();
}

Value ConvolutionOp::getFilter() {
  return getKind() == ConvolutionKind::FilterGradient ? getResult() : getRhs();
}

Value ConvolutionOp::getOutput() {
  if (getKind() == ConvolutionKind::Forward)
    return getResult();
  return getKind() == ConvolutionKind::InputGradient ? getLhs() : getRhs();
}

void ScanOp::build(OpBuilder &builder, OperationState &state, Extent steps,
                   ValueRange initial, ValueRange sequences,
                   ArrayRef<bool> sequenceReversed, TypeRange stackTypes,
                   ArrayRef<bool> stackReversed, StringAttr taken) {
  state.addOperands(initial);
  state.addOperands(sequences);
  state.addTypes(initial.getTypes());
  state.addTypes(stackTypes);
  auto &properties = state.getOrAddProperties<Properties>();
  properties.steps = ExtentAttr::get(builder.getContext(), steps);
  properties.sequenceReversed = builder.getDenseBoolArrayAttr(sequenceReversed);
  properties.stackReversed = builder.getDenseBoolArrayAttr(stackReversed);
  properties.taken = taken;
  Block &body = state.addRegion()->emplaceBlock();
  for (Value carry : initial)
    body.addArgument(carry.getType(), state.location);
  for (Value sequence : sequences)
    body.addArgument(rowTypeOf(typeOf(sequence)), state.location);
}

void ScanOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  // Defining a size is an effect: nothing else ties the size's users to it.
  if (getTaken())
    effects.emplace_back(MemoryEffects::Write::get());
}

ParseResult ScanOp::parse(OpAsmParser &parser, OperationState &state) {
  auto &properties = state.getOrAddProperties<Properties>();
  SmallVector<OpAsmParser::Argument> arguments;
  SmallVector<bool> sequenceReversed, stackReversed;

  auto parseGroup = [&](StringRef keyword, function_ref<ParseResult()> item) {
    if (parser.parseOptionalKeyword(keyword))
      return ParseResult(success());
    return parser.parseCommaSeparatedList(AsmParser::Delimiter::Paren, item);
  };
  auto parseReversed = [&] {
    return succeeded(parser.parseOptionalKeyword("reversed"));
  };
  auto parseBinding = [&](bool isSequence) -> ParseResult {
    OpAsmParser::Argument &argument = arguments.emplace_back();
    OpAsmParser::UnresolvedOperand operand;
    if (parser.parseArgument(argument) || parser.parseEqual())
      return failure();
    if (isSequence)
      sequenceReversed.push_back(parseReversed());
    if (parser.parseOperand(operand) || parser.parseColon() ||
        parseTensor(parser, argument.type) ||
        parser.resolveOperand(operand, argument.type, state.operands))
      return failure();
    auto type = cast<graph::TensorType>(argument.type);
    if (!isSequence)
      state.addTypes(type);
    else if (type.getRank() == 0)
      return parser.emitError(operand.location, "a sequence needs an axis");
    else
      argument.type = rowTypeOf(type);
    return success();
  };
  auto parseStack = [&] {
    stackReversed.push_back(parseReversed());
    return parseTensor(parser, state.types.emplace_back());
  };

  if (parseExtent(parser, properties.steps) ||
      parseGroup("carries", [&] { return parseBinding(false); }) ||
      parseGroup("sequences", [&] { return parseBinding(true); }) ||
      parseGroup("stacks", parseStack))
    return failure();
  if (succeeded(parser.parseOptionalKeyword("until")) &&
      parser.parseAttribute(properties.taken,
                            parser.getBuilder().getNoneType()))
    return failure();
  properties.sequenceReversed =
      parser.getBuilder().getDenseBoolArrayAttr(sequenceReversed);
  properties.stackReversed =
      parser.getBuilder().getDenseBoolArrayAttr(stackReversed);
  return failure(parser.parseOptionalAttrDictWithKeyword(state.attributes) ||
                 parser.parseRegion(*state.addRegion(), arguments));
}

void ScanOp::print(OpAsmPrinter &printer) {
  auto printGroup = [&](StringRef keyword, unsigned count,
                        function_ref<void(unsigned)> item) {
    if (count == 0)
      return;
    printer << " " << keyword << "(";
    llvm::interleaveComma(llvm::seq(count), printer, item);
    printer << ")";
  };
  auto direction = [](bool reversed) { return reversed ? "reversed " : ""; };
  auto printBinding = [&](Value argument, Value operand, bool reversed) {
    printer << argument << " = " << direction(reversed) << operand << " : "
            << typeOf(operand).str();
  };

  printer << " " << getSteps().str();
  printGroup("carries", getNumCarries(), [&](unsigned k) {
    printBinding(getCarries()[k], getInitial()[k], false);
  });
  printGroup("sequences", getNumSequences(), [&](unsigned k) {
    printBinding(getSequenceRows()[k], getSequences()[k],
                 getSequenceReversed()[k]);
  });
  printGroup("stacks", getNumStacks(), [&](unsigned k) {
    printer << direction(getStackReversed()[k]) << typeOf(getStacks()[k]).str();
  });
  if (getTaken())
    printer << " until " << getTakenAttr();
  printer.printOptionalAttrDictWithKeyword((*this)->getAttrs(),
                                           getAttributeNames());
  printer << " ";
  printer.printRegion(getRegion(), /*printEntryBlockArgs=*/false);
}
