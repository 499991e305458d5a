// RUN: croton-opt %s --croton-check --croton-defer-adds | FileCheck %s

!m = !graph.tensor<f32[2, 3]>
!ms = !graph.tensor<f32[T, 2, 3]>
!w = !graph.tensor<f32[3, 3]>

// CHECK-LABEL: @deferred
// CHECK: graph.scan
// CHECK-NEXT: graph.map add
// CHECK: graph.gemm
// CHECK-NEXT: graph.yield
func.func @deferred(%first: !m, %xs: !ms, %w: !w) -> !m {
  %r = graph.scan T carries(%h = %first : f32[2, 3]) sequences(%x = %xs : f32[T, 2, 3]) {
    %g = graph.map tanh %h : f32[2, 3]
    %kept = graph.map mul %h, %x : f32[2, 3]
    %gw = graph.gemm %g, %w : f32[2, 3], f32[3, 3] -> f32[2, 3]
    %next = graph.map add %gw, %kept : f32[2, 3]
    graph.yield %next : f32[2, 3]
  }
  return %r : !m
}

// The add would be a kernel of its own before the GEMM.
// CHECK-LABEL: @starts_with_the_product
// CHECK: graph.gemm
// CHECK-NEXT: graph.map add
func.func @starts_with_the_product(%first: !m, %xs: !ms, %w: !w) -> !m {
  %r = graph.scan T carries(%h = %first : f32[2, 3]) sequences(%x = %xs : f32[T, 2, 3]) {
    %kept = graph.map mul %h, %x : f32[2, 3]
    %hw = graph.gemm %h, %w : f32[2, 3], f32[3, 3] -> f32[2, 3]
    %next = graph.map add %hw, %kept : f32[2, 3]
    graph.yield %next : f32[2, 3]
  }
  return %r : !m
}
