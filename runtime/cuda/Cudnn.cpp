// The only file that calls cuDNN. It builds a graph of one operation through
// the backend API.
#include "cuda/Cudnn.h"

#include <algorithm>
#include <cstring>
#include <cudnn_graph.h>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace croton::rt::cuda {
namespace {

using Descriptor =
    Owned<cudnnBackendDescriptor_t, cudnnBackendDestroyDescriptor>;

constexpr Index maxWorkspaceBytes = Index(1) << 30;
constexpr int64_t tensorIds[] = {'x', 'w', 'y'};

struct OperationNames {
  cudnnBackendDescriptorType_t descriptor;
  cudnnBackendAttributeName_t alpha, beta, convolution, tensors[3];
};

/// By ConvolutionKind.
constexpr OperationNames operationNames[] = {
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR,
     CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC,
     {CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X,
      CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W,
      CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y}},
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_BETA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC,
     {CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX,
      CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W,
      CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY}},
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_ALPHA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_BETA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC,
     {CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X,
      CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW,
      CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY}}};

struct ByBytes {
  bool operator()(const CudnnProblem &a, const CudnnProblem &b) const {
    return std::memcmp(&a, &b, sizeof(a)) < 0;
  }
};

} // namespace

struct Cudnn::Plan {
  /// The descriptors that `execution` was built from.
  std::vector<Descriptor> parts;
  Descriptor execution;
  Index workspaceBytes = 0;
};

class Cudnn::Library {
public:
  Library(Stream &stream, bool allowTf32)
      : stream(stream), allowTf32(allowTf32) {}

  /// Takes the first acceptable engine in the heuristics' order. Timing them
  /// would make the bits of the result depend on the timings.
  std::optional<Plan> makePlan(const CudnnProblem &problem) {
    if (!handle)
      require(cudnnCreate(handle.replace()));
    Plan plan;
    cudnnBackendDescriptor_t graph = buildGraph(problem, plan.parts);
    if (!graph)
      return std::nullopt;
    for (cudnnBackendHeurMode_t mode :
         {CUDNN_HEUR_MODE_A, CUDNN_HEUR_MODE_FALLBACK}) {
      for (Descriptor &configuration : suggest(graph, mode)) {
        if (!isAcceptable(configuration, problem) ||
            !buildExecution(configuration, plan))
          continue;
        plan.parts.push_back(std::move(configuration));
        return plan;
      }
    }
    return std::nullopt;
  }

  void run(const Plan &plan, void *const (&tensors)[3], void *workspace) {
    const Descriptor pack = create(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR);
    set(pack, CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, CUDNN_TYPE_INT64, tensorIds,
        3);
    set(pack, CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR,
        tensors, 3);
    set(pack, CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR,
        &workspace);
    require(cudnnBackendFinalize(pack));
    require(cudnnSetStream(handle, stream.handle));
    require(cudnnBackendExecute(handle, plan.execution, pack));
  }

private:
  void require(cudnnStatus_t status) const {
    if (status == CUDNN_STATUS_SUCCESS)
      return;
    char detail[512] = "";
    cudnnGetLastErrorString(detail, sizeof(detail));
    const std::string reason =
        std::string(cudnnGetErrorString(status)) + " " + detail;
    stream.fail("convolve with cuDNN", reason.c_str());
  }

  /// False where cuDNN does not support what is described.
  bool finish(cudnnBackendDescriptor_t descriptor) const {
    const cudnnStatus_t status = cudnnBackendFinalize(descriptor);
    if (CUDNN_STATUS_CATEGORY(status) == CUDNN_STATUS_NOT_SUPPORTED)
      return false;
    require(status);
    return true;
  }

  Descriptor create(cudnnBackendDescriptorType_t type) const {
    Descriptor descriptor;
    require(cudnnBackendCreateDescriptor(type, descriptor.replace()));
    return descriptor;
  }

  template <class T>
  void set(cudnnBackendDescriptor_t descriptor,
           cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
           const T *values, int64_t count = 1) const {
    require(cudnnBackendSetAttribute(descriptor, name, type, count,
                                     static_cast<const void *>(values)));
  }

  void link(cudnnBackendDescriptor_t descriptor,
            cudnnBackendAttributeName_t name,
            cudnnBackendDescriptor_t other) const {
    set(descriptor, name, CUDNN_TYPE_BACKEND_DESCRIPTOR, &other);
  }

  /// Returns how many values there are.
  template <class T>
  int64_t
  get(cudnnBackendDescriptor_t descriptor, cudnnBackendAttributeName_t name,
      cudnnBackendAttributeType_t type, T *values, int64_t capacity = 1) const {
    int64_t count = 0;
    require(cudnnBackendGetAttribute(descriptor, name, type, capacity, &count,
                                     static_cast<void *>(values)));
    return count;
  }

  /// Null where cuDNN does not support the problem.
  cudnnBackendDescriptor_t buildGraph(const CudnnProblem &problem,
                                      std::vector<Descriptor> &parts) const {
    const auto add =
        [&](cudnnBackendDescriptorType_t type) -> cudnnBackendDescriptor_t {
      return parts.emplace_back(create(type));
    };
    const bool isDouble = problem.elementBytes == sizeof(double);
    const cudnnDataType_t type =
        isDouble ? CUDNN_DATA_DOUBLE : CUDNN_DATA_FLOAT;
    const Index rank = problem.spatialRank;
    const OperationNames &names = operationNames[problem.kind];
    const auto operation = add(names.descriptor);

    // cuDNN infers the groups from the channels of the input and the filter.
    for (int n = 0; n < 3; ++n) {
      const CudnnProblem::Tensor &layout = problem.tensors[n];
      const auto tensor = add(CUDNN_BACKEND_TENSOR_DESCRIPTOR);
      set(tensor, CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE, &type);
      set(tensor, CUDNN_ATTR_TENSOR_DIMENSIONS, CUDNN_TYPE_INT64,
          layout.extents, 2 + rank);
      set(tensor, CUDNN_ATTR_TENSOR_STRIDES, CUDNN_TYPE_INT64, layout.strides,
          2 + rank);
      set(tensor, CUDNN_ATTR_TENSOR_UNIQUE_ID, CUDNN_TYPE_INT64, &tensorIds[n]);
      set(tensor, CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, CUDNN_TYPE_INT64,
          &layout.alignment);
      if (!finish(tensor))
        return nullptr;
      link(operation, names.tensors[n], tensor);
    }

    const auto window = add(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR);
    const cudnnConvolutionMode_t mode = CUDNN_CROSS_CORRELATION;
    set(window, CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE, &type);
    set(window, CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE,
        &mode);
    set(window, CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, CUDNN_TYPE_INT64, &rank);
    set(window, CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, CUDNN_TYPE_INT64,
        problem.padBefore, rank);
    set(window, CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, CUDNN_TYPE_INT64,
        problem.padAfter, rank);
    set(window, CUDNN_ATTR_CONVOLUTION_DILATIONS, CUDNN_TYPE_INT64,
        problem.dilation, rank);
    set(window, CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, CUDNN_TYPE_INT64,
        problem.stride, rank);
    if (!finish(window))
      return nullptr;
    link(operation, names.convolution, window);

    const auto scale = [&](cudnnBackendAttributeName_t name, double value) {
      const auto single = static_cast<float>(value);
      if (isDouble)
        set(operation, name, CUDNN_TYPE_DOUBLE, &value);
      else
        set(operation, name, CUDNN_TYPE_FLOAT, &single);
    };
    scale(names.alpha, 1);
    scale(names.beta, 0);
    if (!finish(operation))
      return nullptr;

    const auto graph = add(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR);
    const cudnnHandle_t context = handle;
    link(graph, CUDNN_ATTR_OPERATIONGRAPH_OPS, operation);
    set(graph, CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE, &context);
    return finish(graph) ? graph : nullptr;
  }

  /// Engine configurations, best first.
  std::vector<Descriptor> suggest(cudnnBackendDescriptor_t graph,
                                  cudnnBackendHeurMode_t mode) const {
    const Descriptor heuristic = create(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR);
    link(heuristic, CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph);
    set(heuristic, CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, &mode);
    if (!finish(heuristic))
      return {};
    int64_t count = 0;
    const cudnnStatus_t status = cudnnBackendGetAttribute(
        heuristic, CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_TYPE_BACKEND_DESCRIPTOR,
        0, &count, nullptr);
    if (status != CUDNN_STATUS_SUCCESS || count == 0)
      return {};

    std::vector<Descriptor> configurations(count);
    for (Descriptor &configuration : configurations)
      configuration = create(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR);
    std::vector<cudnnBackendDescriptor_t> handles(configurations.begin(),
                                                  configurations.end());
    configurations.resize(std::min(
        count, get(heuristic, CUDNN_ATTR_ENGINEHEUR_RESULTS,
                   CUDNN_TYPE_BACKEND_DESCRIPTOR, handles.data(), count)));
    return configurations;
  }

  bool isAcceptable(cudnnBackendDescriptor_t configuration,
                    const CudnnProblem &problem) const {
    const Descriptor engine = create(CUDNN_BACKEND_ENGINE_DESCRIPTOR);
    cudnnBackendDescriptor_t filled = engine;
    get(configuration, CUDNN_ATTR_ENGINECFG_ENGINE,
        CUDNN_TYPE_BACKEND_DESCRIPTOR, &filled);
    cudnnBackendNumericalNote_t notes[CUDNN_NUMERICAL_NOTE_TYPE_COUNT];
    const int64_t count =
        get(engine, CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE,
            notes, CUDNN_NUMERICAL_NOTE_TYPE_COUNT);
    return std::all_of(notes, notes + count, [&](auto note) {
      switch (note) {
      case CUDNN_NUMERICAL_NOTE_STRICT_NAN_PROP:
        return true;
      case CUDNN_NUMERICAL_NOTE_TENSOR_CORE:
        return allowTf32 || problem.elementBytes == sizeof(double);
      default:
        // Not deterministic, less precise, or a transform (FFT, Winograd) that
        // spreads a NaN to outputs which do not depend on it.
        return false;
      }
    });
  }

  bool buildExecution(cudnnBackendDescriptor_t configuration,
                      Plan &plan) const {
    plan.execution = create(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR);
    const cudnnHandle_t context = handle;
    link(plan.execution, CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG,
         configuration);
    set(plan.execution, CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE,
        &context);
    // An engine may turn a problem down with any status.
    if (cudnnBackendFinalize(plan.execution) != CUDNN_STATUS_SUCCESS)
      return false;
    get(plan.execution, CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE,
        CUDNN_TYPE_INT64, &plan.workspaceBytes);
    return plan.workspaceBytes <= maxWorkspaceBytes;
  }

  Stream &stream;
  const bool allowTf32;
  Owned<cudnnHandle_t, cudnnDestroy> handle;

public:
  std::map<CudnnProblem, std::optional<Plan>, ByBytes> plans;
};

Cudnn::Cudnn(Stream &stream, bool allowTf32)
    : library(std::make_unique<Library>(stream, allowTf32)) {}

Cudnn::~Cudnn() = default;

const Cudnn::Plan *Cudnn::plan(const CudnnProblem &problem) {
  auto found = library->plans.find(problem);
  if (found == library->plans.end())
    found = library->plans.emplace(problem, library->makePlan(problem)).first;
  return found->second ? &*found->second : nullptr;
}

Index Cudnn::workspaceBytes(const Plan &plan) { return plan.workspaceBytes; }

void Cudnn::run(const Plan &plan, void *const (&tensors)[3], void *workspace) {
  library->run(plan, tensors, workspace);
}

size_t Cudnn::planCount() const { return library->plans.size(); }

void Cudnn::forgetPlans() { library->plans.clear(); }

} // namespace croton::rt::cuda
