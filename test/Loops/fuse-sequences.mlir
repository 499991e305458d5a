// RUN: croton-opt %s --croton-check --croton-fuse-sequences | FileCheck %s

!h = !graph.tensor<f32[2, 32]>
!x = !graph.tensor<f32[8, 3]>
!u = !graph.tensor<f32[3, 32]>

// CHECK-LABEL: @bias
// CHECK-NOT: graph.map
// CHECK: graph.scan
// CHECK-NEXT: graph.map add {{.*}} : f32[2, 32]
func.func @bias(%first: !h, %x: !x, %u: !u, %b: !graph.tensor<f32[32]>) -> !h {
  %xu = graph.gemm %x, %u : f32[8, 3], f32[3, 32] -> f32[8, 32]
  %bias = graph.broadcast %b axes [1] : f32[32] -> f32[8, 32]
  %sum = graph.map add %xu, %bias : f32[8, 32]
  %gates = graph.reshape %sum : f32[8, 32] -> f32[4, 2, 32]
  %r = graph.scan 4 carries(%h = %first : f32[2, 32]) sequences(%g = reversed %gates : f32[4, 2, 32]) {
    %next = graph.map sub %g, %h : f32[2, 32]
    graph.yield %next : f32[2, 32]
  }
  return %r : !h
}

// CHECK-LABEL: @differs_by_step
// CHECK: graph.map add {{.*}} : f32[8, 32]
func.func @differs_by_step(%first: !h, %x: !x, %u: !u, %b: !graph.tensor<f32[8]>) -> !h {
  %xu = graph.gemm %x, %u : f32[8, 3], f32[3, 32] -> f32[8, 32]
  %bias = graph.broadcast %b axes [0] : f32[8] -> f32[8, 32]
  %sum = graph.map add %xu, %bias : f32[8, 32]
  %gates = graph.reshape %sum : f32[8, 32] -> f32[4, 2, 32]
  %r = graph.scan 4 carries(%h = %first : f32[2, 32]) sequences(%g = %gates : f32[4, 2, 32]) {
    %next = graph.map sub %g, %h : f32[2, 32]
    graph.yield %next : f32[2, 32]
  }
  return %r : !h
}
