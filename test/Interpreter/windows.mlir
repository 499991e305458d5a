// RUN: croton-opt %s --croton-interpret -o /dev/null | FileCheck %s

// CHECK-LABEL: @gemm
// CHECK-NEXT{LITERAL}: f32[2, 2] = [[7, 10], [15, 22]]
// CHECK-NEXT{LITERAL}: f32[2, 2] = [[0, 0], [0, 0]]
// CHECK-NEXT{LITERAL}: f32[2, 1, 1] = [[[5]], [[25]]]
func.func @gemm(%a: !graph.tensor<f32[2, 0]>, %b: !graph.tensor<f32[0, 2]>) -> (!graph.tensor<f32[2, 2]>, !graph.tensor<f32[2, 2]>, !graph.tensor<f32[2, 1, 1]>) {
  %m = graph.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %square = graph.gemm %m, %m : f32[2, 2], f32[2, 2] -> f32[2, 2]
  %empty = graph.gemm %a, %b : f32[2, 0], f32[0, 2] -> f32[2, 2]
  %rows = graph.reshape %m : f32[2, 2] -> f32[2, 1, 2]
  %columns = graph.reshape %m : f32[2, 2] -> f32[2, 2, 1]
  %norms = graph.gemm %rows, %columns : f32[2, 1, 2], f32[2, 2, 1] -> f32[2, 1, 1]
  return %square, %empty, %norms : !graph.tensor<f32[2, 2]>, !graph.tensor<f32[2, 2]>, !graph.tensor<f32[2, 1, 1]>
}

// The taps of the three outputs are at (-1, 1), (1, 3) and (3, 5).
// CHECK-LABEL: @convolution
// CHECK-NEXT{LITERAL}: f32[1, 2, 3] = [[[20, 42, 4], [-6, 4, 16]]]
// CHECK-NEXT{LITERAL}: f32[1, 2, 4] = [[[0, 242, 0, 424], [0, 14, 0, 28]]]
// CHECK-NEXT{LITERAL}: f32[2, 1, 2] = [[[100, 208]], [[152, -4]]]
func.func @convolution() -> (!graph.tensor<f32[1, 2, 3]>, !graph.tensor<f32[1, 2, 4]>, !graph.tensor<f32[2, 1, 2]>) {
  %x = graph.constant dense<[[[1.0, 2.0, 3.0, 4.0], [5.0, 6.0, 7.0, 8.0]]]> : tensor<1x2x4xf32>
  %w = graph.constant dense<[[[1.0, 10.0]], [[2.0, -1.0]]]> : tensor<2x1x2xf32>
  %y = graph.convolution forward %x, %w strides [2] dilations [2] pads [1] groups 2 : f32[1, 2, 4], f32[2, 1, 2] -> f32[1, 2, 3]
  %dx = graph.convolution input_gradient %y, %w strides [2] dilations [2] pads [1] groups 2 : f32[1, 2, 3], f32[2, 1, 2] -> f32[1, 2, 4]
  %dw = graph.convolution filter_gradient %x, %y strides [2] dilations [2] pads [1] groups 2 : f32[1, 2, 4], f32[1, 2, 3] -> f32[2, 1, 2]
  return %y, %dx, %dw : !graph.tensor<f32[1, 2, 3]>, !graph.tensor<f32[1, 2, 4]>, !graph.tensor<f32[2, 1, 2]>
}

// CHECK-LABEL: @pooling
// CHECK-NEXT: f32[3] = [-1, 5, 2]
// CHECK-NEXT: f32[3] = [-1, 10, 2]
// CHECK-NEXT: f32[4] = [-1, 10, 10, 2]
// CHECK-NEXT: f32[3] = [-1, 20, 2]
// CHECK-NEXT: f32[4] = [-1, 4, 7, 2]
func.func @pooling() -> (!graph.tensor<f32[3]>, !graph.tensor<f32[3]>, !graph.tensor<f32[4]>, !graph.tensor<f32[3]>, !graph.tensor<f32[4]>) {
  %x = graph.constant dense<[-1.0, 5.0, 5.0, 2.0]> : tensor<4xf32>
  %max = graph.pool max %x window [2] strides [2] pads [1] : f32[4] -> f32[3]
  %sum = graph.pool sum %x window [2] strides [2] pads [1] : f32[4] -> f32[3]
  %ties = graph.unpool %sum at %x, %max window [2] strides [2] pads [1] : f32[3] -> f32[4]
  %again = graph.repool %ties at %x, %max window [2] strides [2] pads [1] : f32[4] -> f32[3]
  %spread = graph.unpool %max window [2] strides [1] pads [0] : f32[3] -> f32[4]
  return %max, %sum, %ties, %again, %spread : !graph.tensor<f32[3]>, !graph.tensor<f32[3]>, !graph.tensor<f32[4]>, !graph.tensor<f32[3]>, !graph.tensor<f32[4]>
}
