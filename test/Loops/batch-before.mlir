// RUN: croton-opt %s --croton-check --croton-batch-before | FileCheck %s
// RUN: croton-opt %s --croton-check --croton-batch-before=memory-limit=0 | FileCheck %s --check-prefix=TIGHT

!s = !graph.tensor<f32[]>
!m = !graph.tensor<f32[2, 3]>
!ms = !graph.tensor<f32[T, 2, 3]>
!w = !graph.tensor<f32[3, 3]>

// The bias stays for the cell's kernel, and nothing is reversed.
// CHECK-LABEL: @projection
// CHECK-NOT: by [-1
// CHECK: graph.gemm {{.*}} -> f32[2 * T, 8]
// CHECK: graph.scan {{.*}} = reversed
// CHECK-NEXT: graph.map add
// TIGHT-LABEL: @projection
// TIGHT: graph.scan
// TIGHT-NEXT: graph.gemm
func.func @projection(%first: !graph.tensor<f32[2, 8]>, %xs: !ms, %w: !graph.tensor<f32[3, 8]>) -> !graph.tensor<f32[2, 8]> {
  %r = graph.scan T carries(%h = %first : f32[2, 8]) sequences(%x = reversed %xs : f32[T, 2, 3]) {
    %xw = graph.gemm %x, %w : f32[2, 3], f32[3, 8] -> f32[2, 8]
    %biased = graph.map add %xw, %first : f32[2, 8]
    %next = graph.map sub %biased, %h : f32[2, 8]
    graph.yield %next : f32[2, 8]
  }
  return %r : !graph.tensor<f32[2, 8]>
}

// CHECK-LABEL: @two_projections
// CHECK: graph.map add {{.*}} : f32[2 * T, 3]
// CHECK: graph.scan
// CHECK-NEXT: graph.map sub
func.func @two_projections(%first: !m, %xs: !ms, %ys: !ms, %w: !w) -> !m {
  %r = graph.scan T carries(%h = %first : f32[2, 3]) sequences(%x = %xs : f32[T, 2, 3], %y = reversed %ys : f32[T, 2, 3]) {
    %xw = graph.gemm %x, %w : f32[2, 3], f32[3, 3] -> f32[2, 3]
    %yw = graph.gemm %y, %w : f32[2, 3], f32[3, 3] -> f32[2, 3]
    %sum = graph.map add %xw, %yw : f32[2, 3]
    %next = graph.map sub %sum, %h : f32[2, 3]
    graph.yield %next : f32[2, 3]
  }
  return %r : !m
}

// Only the narrow row's exp is better vectorised across the steps.
// CHECK-LABEL: @elementwise
// CHECK: graph.map exp {{.*}} : f32[T]
// CHECK: graph.scan
// CHECK: graph.map exp {{.*}} : f32[16]
func.func @elementwise(%a: !s, %b: !graph.tensor<f32[16]>, %xs: !graph.tensor<f32[T]>, %ys: !graph.tensor<f32[T, 16]>) -> (!s, !graph.tensor<f32[16]>) {
  %r:2 = graph.scan T carries(%g = %a : f32[], %h = %b : f32[16]) sequences(%x = %xs : f32[T], %y = %ys : f32[T, 16]) {
    %ex = graph.map exp %x : f32[]
    %ey = graph.map exp %y : f32[16]
    %g1 = graph.map sub %ex, %g : f32[]
    %h1 = graph.map sub %ey, %h : f32[16]
    graph.yield %g1, %h1 : f32[], f32[16]
  }
  return %r#0, %r#1 : !s, !graph.tensor<f32[16]>
}

// The index of the step that is skipped is out of range.
// CHECK-LABEL: @exit_test
// CHECK: graph.scan
// CHECK-NEXT: graph.gather
func.func @exit_test(%w: !w, %first: !s) -> !s {
  %is = graph.constant dense<[0, 7]> : tensor<2xi64>
  %yes = graph.constant dense<true> : tensor<i1>
  %r = graph.scan 2 carries(%h = %first : f32[]) sequences(%i = %is : i64[2]) until "n" {
    %row = graph.gather %w[%i] axes [0] : f32[3, 3], i64[] -> f32[3]
    %sum = graph.reduce sum %row axes [0] : f32[3] -> f32[]
    %next = graph.map sub %sum, %h : f32[]
    graph.yield %next, %yes : f32[], i1[]
  }
  return %r : !s
}

// CHECK-LABEL: @checks
// CHECK: graph.check_index {{.*}} "counter"
// CHECK: graph.scan
// CHECK: graph.check_index {{.*}} "data"
func.func @checks(%first: !graph.tensor<i64[]>, %is: !graph.tensor<i64[T]>) -> !graph.tensor<i64[]> {
  %ts = graph.iota : i64[T]
  %r = graph.scan T carries(%h = %first : i64[]) sequences(%t = %ts : i64[T], %i = %is : i64[T]) {
    %a = graph.check_index %t below 9 "counter", "" [] : i64[] -> i64[]
    %b = graph.check_index %i below 9 "data", "" [] : i64[] -> i64[]
    %c = graph.map mul %h, %a : i64[]
    %next = graph.map sub %c, %b : i64[]
    graph.yield %next : i64[]
  }
  return %r : !graph.tensor<i64[]>
}
