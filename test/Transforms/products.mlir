// RUN: croton-opt %s --croton-check --croton-simplify | FileCheck %s

// CHECK-LABEL: @transposes(
// CHECK-NEXT: %0 = graph.transpose %arg1
// CHECK-NEXT: %1 = graph.gemm %0, %arg0
// CHECK-NEXT: return %1
func.func @transposes(%a: !graph.tensor<f32[3, 2]>, %b: !graph.tensor<f32[3, 4]>)
    -> !graph.tensor<f32[4, 2]> {
  %t = graph.transpose %a [1, 0] : f32[3, 2] -> f32[2, 3]
  %p = graph.gemm %t, %b : f32[2, 3], f32[3, 4] -> f32[2, 4]
  %y = graph.transpose %p [1, 0] : f32[2, 4] -> f32[4, 2]
  return %y : !graph.tensor<f32[4, 2]>
}

// CHECK-LABEL: @sum_of_reshaped_products(
// CHECK: graph.map add {{.*}} : f32[6, 4]
func.func @sum_of_reshaped_products(%a: !graph.tensor<f32[6, 2]>, %b: !graph.tensor<f32[2, 4]>, %c: !graph.tensor<f32[2, 4]>)
    -> !graph.tensor<f32[2, 3, 4]> {
  %p = graph.gemm %a, %b : f32[6, 2], f32[2, 4] -> f32[6, 4]
  %q = graph.gemm %a, %c : f32[6, 2], f32[2, 4] -> f32[6, 4]
  %x = graph.reshape %p : f32[6, 4] -> f32[2, 3, 4]
  %y = graph.reshape %q : f32[6, 4] -> f32[2, 3, 4]
  %sum = graph.map add %x, %y : f32[2, 3, 4]
  return %sum : !graph.tensor<f32[2, 3, 4]>
}

// CHECK-LABEL: @zeros_and_outer(
// CHECK-NOT: graph.gemm
func.func @zeros_and_outer(%a: !graph.tensor<f32[2, 1]>, %b: !graph.tensor<f32[1, 4]>, %c: !graph.tensor<f32[2, 3]>)
    -> (!graph.tensor<f32[2, 4]>, !graph.tensor<f32[2, 4]>) {
  %zeros = graph.constant dense<0.0> : tensor<3x4xf32>
  %none = graph.gemm %c, %zeros : f32[2, 3], f32[3, 4] -> f32[2, 4]
  %outer = graph.gemm %a, %b : f32[2, 1], f32[1, 4] -> f32[2, 4]
  return %none, %outer : !graph.tensor<f32[2, 4]>, !graph.tensor<f32[2, 4]>
}

// CHECK-LABEL: @equal_rows(
// CHECK: graph.gemm {{.*}} -> f32[1, 4]
func.func @equal_rows(%a: !graph.tensor<f32[3]>, %b: !graph.tensor<f32[3, 4]>, %x: !graph.tensor<f32[T]>)
    -> !graph.tensor<f32[T, 4]> {
  %rows = graph.broadcast %a axes [1] : f32[3] -> f32[T, 3]
  %y = graph.gemm %rows, %b : f32[T, 3], f32[3, 4] -> f32[T, 4]
  return %y : !graph.tensor<f32[T, 4]>
}

// CHECK-LABEL: @written_as_a_sum(
// CHECK: graph.gemm {{.*}} -> f32[2, T, 4]
// CHECK-NOT: graph.reduce
func.func @written_as_a_sum(%a: !graph.tensor<f32[T, 2, 5]>, %b: !graph.tensor<f32[2, 4, 5]>)
    -> !graph.tensor<f32[T, 2, 4]> {
  %x = graph.broadcast %a axes [0, 1, 3] : f32[T, 2, 5] -> f32[T, 2, 4, 5]
  %y = graph.broadcast %b axes [1, 2, 3] : f32[2, 4, 5] -> f32[T, 2, 4, 5]
  %terms = graph.map mul %x, %y : f32[T, 2, 4, 5]
  %p = graph.reduce sum %terms axes [3] : f32[T, 2, 4, 5] -> f32[T, 2, 4]
  return %p : !graph.tensor<f32[T, 2, 4]>
}

// CHECK-LABEL: @filter_covers_the_input(
// CHECK-NOT: graph.convolution
func.func @filter_covers_the_input(%x: !graph.tensor<f32[N, 2, 3]>, %w: !graph.tensor<f32[4, 3, 2]>, %g: !graph.tensor<f32[N, 4, 1]>)
    -> (!graph.tensor<f32[N, 4, 1]>, !graph.tensor<f32[N, 2, 3]>, !graph.tensor<f32[4, 2, 3]>) {
  %flipped = graph.subtensor %w at [0, 2, 0] by [1, -1, 1] : f32[4, 3, 2] -> f32[4, 3, 2]
  %f = graph.transpose %flipped [0, 2, 1] : f32[4, 3, 2] -> f32[4, 2, 3]
  %y = graph.convolution forward %x, %f strides [1] dilations [1] pads [0] groups 1 : f32[N, 2, 3], f32[4, 2, 3] -> f32[N, 4, 1]
  %dx = graph.convolution input_gradient %g, %f strides [1] dilations [1] pads [0] groups 1 : f32[N, 4, 1], f32[4, 2, 3] -> f32[N, 2, 3]
  %dw = graph.convolution filter_gradient %x, %g strides [1] dilations [1] pads [0] groups 1 : f32[N, 2, 3], f32[N, 4, 1] -> f32[4, 2, 3]
  return %y, %dx, %dw : !graph.tensor<f32[N, 4, 1]>, !graph.tensor<f32[N, 2, 3]>, !graph.tensor<f32[4, 2, 3]>
}

// CHECK-LABEL: @padded_filter_does_not(
// CHECK: graph.convolution
func.func @padded_filter_does_not(%x: !graph.tensor<f32[1, 2, 3]>, %w: !graph.tensor<f32[4, 2, 3]>)
    -> !graph.tensor<f32[1, 4, 1]> {
  %y = graph.convolution forward %x, %w strides [3] dilations [1] pads [1] groups 1 : f32[1, 2, 3], f32[4, 2, 3] -> f32[1, 4, 1]
  return %y : !graph.tensor<f32[1, 4, 1]>
}
