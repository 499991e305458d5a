// RUN: croton-opt %s --croton-check --croton-insert-checks --croton-hoist-invariants | FileCheck %s

!s = !graph.tensor<f32[]>
!v = !graph.tensor<f32[3]>
!vs = !graph.tensor<f32[T, 3]>
!m = !graph.tensor<f32[2, 3]>
!w = !graph.tensor<f32[3, 3]>

// CHECK-LABEL: @safe
// CHECK: graph.map exp
// CHECK: graph.scan
// CHECK-NEXT: graph.gemm
func.func @safe(%first: !m, %w: !w, %xs: !vs) -> !m {
  %r = graph.scan T carries(%h = %first : f32[2, 3]) {
    %e = graph.map exp %w : f32[3, 3]
    %next = graph.gemm %h, %e : f32[2, 3], f32[3, 3] -> f32[2, 3]
    graph.yield %next : f32[2, 3]
  }
  return %r : !m
}

// With no steps there is no last row to read, and no index to check.
// CHECK-LABEL: @guarded
// CHECK: graph.if
// CHECK: graph.subtensor
// CHECK: graph.check_index
// CHECK: else
// CHECK: graph.scan
// CHECK-NEXT: graph.map add
// CHECK-NEXT: graph.yield
func.func @guarded(%first: !s, %xs: !graph.tensor<f32[T]>) -> !s {
  %r = graph.scan T carries(%h = %first : f32[]) {
    %row = graph.subtensor %xs at [T - 1] by [1] : f32[T] -> f32[1]
    %last = graph.reshape %row : f32[1] -> f32[]
    %i = graph.constant dense<-1> : tensor<i64>
    %same = graph.gather %xs[%i] axes [0] : f32[T], i64[] -> f32[]
    %both = graph.map add %last, %same : f32[]
    %next = graph.map add %h, %both : f32[]
    graph.yield %next : f32[]
  }
  return %r : !s
}

// CHECK-LABEL: @has_a_step
// CHECK-NOT: graph.if
// CHECK: graph.gather
// CHECK: graph.scan
func.func @has_a_step(%first: !s, %x: !v, %i: !graph.tensor<i64[]>) -> !s {
  %r = graph.scan 2 carries(%h = %first : f32[]) {
    %y = graph.gather %x[%i] axes [0] : f32[3], i64[] -> f32[]
    %next = graph.map add %h, %y : f32[]
    graph.yield %next : f32[]
  }
  return %r : !s
}

// The sizes need only fit if there is a step.
// CHECK-LABEL: @weakened
// CHECK: graph.require [{{.*}}T{{.*}}]
// CHECK: graph.if
// CHECK: graph.scan
// CHECK-NOT: graph.require
func.func @weakened(%first: !graph.tensor<f32[1]>, %xs: !vs, %y: !graph.tensor<f32[N]>) -> !graph.tensor<f32[1]> {
  %r = graph.scan T carries(%h = %first : f32[1]) {
    %head = graph.subtensor %y at [0] by [1] : f32[N] -> f32[1]
    %next = graph.map add %h, %head : f32[1]
    graph.yield %next : f32[1]
  }
  return %r : !graph.tensor<f32[1]>
}

// CHECK-LABEL: @own_size
// CHECK: graph.scan
// CHECK: graph.iota
func.func @own_size(%first: !graph.tensor<i64[]>) -> !graph.tensor<i64[]> {
  %r = graph.scan 2 carries(%h = %first : i64[]) {
    graph.define_size "n" = %h : i64[]
    %all = graph.iota : i64[n]
    %next = graph.reduce sum %all axes [0] : i64[n] -> i64[]
    graph.yield %next : i64[]
  }
  return %r : !graph.tensor<i64[]>
}
