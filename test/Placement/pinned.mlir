// RUN: croton-opt %s --croton-check --croton-place --croton-hoist-invariants --croton-batch-after --croton-batch-before --verify-diagnostics | FileCheck %s --implicit-check-not=graph.transfer

// Outside loops only the pinned op stays, and one transfer serves both operands.
// CHECK-LABEL: @alone
// CHECK: graph.map exp %arg0 : f32[3]
// CHECK: graph.transfer
// CHECK: graph.map mul {{.*}} {graph.pinned} : host f32[3]
// CHECK: graph.transfer
func.func @alone(%x: !graph.tensor<f32[3]>) -> !graph.tensor<f32[3]> {
  %hx = graph.transfer %x : f32[3] -> host f32[3]
  %e = graph.map exp %hx : host f32[3]
  // expected-remark @+1 {{map stays on the host, since it is pinned}}
  %hy = graph.map mul %e, %e {graph.pinned} : host f32[3]
  %y = graph.transfer %hy : host f32[3] -> f32[3]
  return %y : !graph.tensor<f32[3]>
}

// The GEMM keeps the carry crossing, but the invariant crosses once.
// CHECK-LABEL: @invariant
// CHECK: graph.transfer {{.*}} : f32[2, 3] -> host f32[2, 3]
// CHECK: graph.scan
// CHECK: graph.gemm
// CHECK: graph.transfer
// CHECK: graph.pinned
// CHECK: graph.transfer
// CHECK: graph.yield
func.func @invariant(%first: !graph.tensor<f32[2, 3]>, %b: !graph.tensor<f32[2, 3]>, %u: !graph.tensor<f32[3, 3]>) -> !graph.tensor<f32[2, 3]> {
  %last = graph.scan 4 carries(%h = %first : f32[2, 3]) {
    %bu = graph.gemm %b, %u : f32[2, 3], f32[3, 3] -> f32[2, 3]
    %hu = graph.gemm %h, %u : f32[2, 3], f32[3, 3] -> f32[2, 3]
    %hb = graph.transfer %bu : f32[2, 3] -> host f32[2, 3]
    %hh = graph.transfer %hu : f32[2, 3] -> host f32[2, 3]
    // expected-remark @+1 {{stays on the host}}
    %hnext = graph.map add %hh, %hb {graph.pinned} : host f32[2, 3]
    %next = graph.transfer %hnext : host f32[2, 3] -> f32[2, 3]
    graph.yield %next : f32[2, 3]
  }
  return %last : !graph.tensor<f32[2, 3]>
}

// Each step's transfers become one before the loop and one after it.
// CHECK-LABEL: @per_step
// CHECK: graph.gemm {{.*}} -> f32[2 * T, 3]
// CHECK: graph.transfer {{.*}} -> host f32[T, 2, 3]
// CHECK: graph.scan
// CHECK-NEXT: graph.pinned
// CHECK-NEXT: graph.yield
// CHECK: graph.transfer {{.*}} : host f32[T, 2, 3] -> f32[T, 2, 3]
// CHECK: graph.gemm {{.*}} -> f32[2 * T, 3]
func.func @per_step(%xs: !graph.tensor<f32[T, 2, 3]>, %w: !graph.tensor<f32[3, 3]>) -> !graph.tensor<f32[T, 2, 3]> {
  %all = graph.scan T sequences(%x = %xs : f32[T, 2, 3]) stacks(f32[T, 2, 3]) {
    %xw = graph.gemm %x, %w : f32[2, 3], f32[3, 3] -> f32[2, 3]
    %hx = graph.transfer %xw : f32[2, 3] -> host f32[2, 3]
    // expected-remark @+1 {{stays on the host}}
    %hy = graph.map tanh %hx {graph.pinned} : host f32[2, 3]
    %y = graph.transfer %hy : host f32[2, 3] -> f32[2, 3]
    %yw = graph.gemm %y, %w : f32[2, 3], f32[3, 3] -> f32[2, 3]
    graph.yield %yw : f32[2, 3]
  }
  return %all : !graph.tensor<f32[T, 2, 3]>
}

// The carry stays on the host, with the cheap ops beside the pinned one.
// CHECK-LABEL: @round_trip
// CHECK-DAG: graph.transfer %arg0
// CHECK-DAG: graph.transfer %arg1
// CHECK: graph.scan T carries(%{{.*}} : host f32[3]) sequences(%{{.*}} : host f32[T, 3]) stacks(host f32[T])
// CHECK: graph.yield
// CHECK-COUNT-2: graph.transfer
func.func @round_trip(%first: !graph.tensor<f32[3]>, %xs: !graph.tensor<f32[T, 3]>) -> (!graph.tensor<f32[3]>, !graph.tensor<f32[T]>) {
  %last, %all = graph.scan T carries(%h = %first : f32[3]) sequences(%x = %xs : f32[T, 3]) stacks(f32[T]) {
    %sum = graph.map add %h, %x : f32[3]
    %hsum = graph.transfer %sum : f32[3] -> host f32[3]
    // expected-remark @+1 {{stays on the host}}
    %hy = graph.map tanh %hsum {graph.pinned} : host f32[3]
    %y = graph.transfer %hy : host f32[3] -> f32[3]
    %top = graph.reduce max %y axes [0] : f32[3] -> f32[]
    %tops = graph.broadcast %top axes [] : f32[] -> f32[3]
    %next = graph.map sub %y, %tops : f32[3]
    graph.yield %next, %top : f32[3], f32[]
  }
  return %last, %all : !graph.tensor<f32[3]>, !graph.tensor<f32[T]>
}

// So does a carry that passes through two loops.
// CHECK-LABEL: @nested
// CHECK: graph.transfer %arg0
// CHECK: graph.scan 3 carries(%{{.*}} : host f32[3])
// CHECK: graph.scan 2 carries(%{{.*}} : host f32[3])
// CHECK-COUNT-2: graph.yield
// CHECK: graph.transfer
func.func @nested(%first: !graph.tensor<f32[3]>) -> !graph.tensor<f32[3]> {
  %last = graph.scan 3 carries(%h = %first : f32[3]) {
    %inner = graph.scan 2 carries(%g = %h : f32[3]) {
      %hg = graph.transfer %g : f32[3] -> host f32[3]
      // expected-remark @+1 {{stays on the host}}
      %hy = graph.map tanh %hg {graph.pinned} : host f32[3]
      %y = graph.transfer %hy : host f32[3] -> f32[3]
      graph.yield %y : f32[3]
    }
    %next = graph.map add %inner, %h : f32[3]
    graph.yield %next : f32[3]
  }
  return %last : !graph.tensor<f32[3]>
}
