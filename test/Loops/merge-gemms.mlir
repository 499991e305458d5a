// RUN: croton-opt %s --croton-check --croton-merge-gemms | FileCheck %s --implicit-check-not=graph.gemm

!m = !graph.tensor<f32[2, 3]>
!w = !graph.tensor<f32[3, 3]>

// CHECK-LABEL: @siblings
// CHECK: graph.concat %arg1, %arg2 axis 1
// CHECK: graph.scan
// CHECK: graph.gemm {{.*}} -> f32[2, 6]
func.func @siblings(%first: !m, %u: !w, %w: !w) -> !m {
  %r = graph.scan 3 carries(%h = %first : f32[2, 3]) {
    %a = graph.gemm %h, %u : f32[2, 3], f32[3, 3] -> f32[2, 3]
    %b = graph.gemm %h, %w : f32[2, 3], f32[3, 3] -> f32[2, 3]
    %next = graph.map sub %a, %b : f32[2, 3]
    graph.yield %next : f32[2, 3]
  }
  return %r : !m
}

// CHECK-LABEL: @terms
// CHECK: graph.concat %arg2, %arg1 axis 0
// CHECK: graph.scan
// CHECK: graph.gemm {{.*}} : f32[2, 6], f32[6, 3]
func.func @terms(%first: !m, %u: !w, %w: !w) -> !m {
  %r = graph.scan 3 carries(%h = %first : f32[2, 3]) {
    %g = graph.map tanh %h : f32[2, 3]
    %a = graph.gemm %h, %u : f32[2, 3], f32[3, 3] -> f32[2, 3]
    %sum = graph.map add %a, %h : f32[2, 3]
    %b = graph.gemm %g, %w : f32[2, 3], f32[3, 3] -> f32[2, 3]
    %next = graph.map add %b, %sum : f32[2, 3]
    graph.yield %next : f32[2, 3]
  }
  return %r : !m
}

// CHECK-LABEL: @chained
// CHECK-COUNT-2: graph.gemm {{.*}} : f32[2, 3], f32[3, 3]
func.func @chained(%first: !m, %u: !w, %w: !w) -> !m {
  %r = graph.scan 3 carries(%h = %first : f32[2, 3]) {
    %a = graph.gemm %h, %u : f32[2, 3], f32[3, 3] -> f32[2, 3]
    %b = graph.gemm %a, %w : f32[2, 3], f32[3, 3] -> f32[2, 3]
    %next = graph.map add %a, %b : f32[2, 3]
    graph.yield %next : f32[2, 3]
  }
  return %r : !m
}
