// RUN: croton-opt %s --split-input-file --croton-check --croton-choose-library-calls | FileCheck %s
// RUN: croton-opt %s --split-input-file --croton-check --croton-choose-library-calls=gpu | FileCheck %s --check-prefix=GPU

// CHECK-LABEL: @integers
// CHECK: graph.map mul {{.*}} : i32[2, 9, 8, 7]
// CHECK: graph.reduce sum %{{.*}} axes [2]
func.func @integers(%a: !graph.tensor<i32[2, 9, 8]>, %b: !graph.tensor<i32[2, 8, 7]>) -> !graph.tensor<i32[2, 9, 7]> {
  %0 = graph.gemm %a, %b : i32[2, 9, 8], i32[2, 8, 7] -> i32[2, 9, 7]
  return %0 : !graph.tensor<i32[2, 9, 7]>
}

// -----
// CHECK-LABEL: @outer
// CHECK: graph.map mul
// CHECK-NEXT: graph.reshape
func.func @outer(%a: !graph.tensor<f32[T, 1]>, %b: !graph.tensor<f32[1, 70]>) -> !graph.tensor<f32[T, 70]> {
  %0 = graph.gemm %a, %b : f32[T, 1], f32[1, 70] -> f32[T, 70]
  return %0 : !graph.tensor<f32[T, 70]>
}

// -----
// A library call is cheap on a CPU, and a launch of its own on a GPU.
// CHECK-LABEL: @small
// CHECK: graph.gemm
// GPU-LABEL: @small
// GPU: graph.reduce sum
func.func @small(%a: !graph.tensor<f32[16, 16]>) -> !graph.tensor<f32[16, 16]> {
  %0 = graph.gemm %a, %a : f32[16, 16], f32[16, 16] -> f32[16, 16]
  return %0 : !graph.tensor<f32[16, 16]>
}

// -----
// GPU-LABEL: @large
// GPU: graph.gemm
func.func @large(%a: !graph.tensor<f32[64, 64]>) -> !graph.tensor<f32[64, 64]> {
  %0 = graph.gemm %a, %a : f32[64, 64], f32[64, 64] -> f32[64, 64]
  return %0 : !graph.tensor<f32[64, 64]>
}
