// RUN: croton-opt %s --split-input-file --croton-insert-checks --croton-lower-to-plan --croton-coalesce --croton-make-persistent=gpu --croton-overlap --croton-place-barriers | FileCheck %s

// Loops that fill different columns of one buffer run side by side, although
// one of them has more to do first.
// CHECK: buffer input "loops"
// CHECK: plan.fork {
// CHECK-NEXT: plan.loop "t.0"
// CHECK-NOT: plan.fork
// CHECK: plan.loop "t.1"
// CHECK-NOT: plan.kernel map "copy"
func.func @f(%x: !graph.tensor<f32[8, 16]> {graph.name = "loops"}) -> !graph.tensor<f32[9, 8, 32]> {
  %a, %as = graph.scan 9 carries(%h = %x : f32[8, 16]) stacks(f32[9, 8, 16]) {
    %0 = graph.map tanh %h : f32[8, 16]
    graph.yield %0, %0 : f32[8, 16], f32[8, 16]
  }
  %y = graph.map exp %x : f32[8, 16]
  %z = graph.map sin %y : f32[8, 16]
  %b, %bs = graph.scan 9 carries(%h = %z : f32[8, 16]) stacks(reversed f32[9, 8, 16]) {
    %0 = graph.map cos %h : f32[8, 16]
    graph.yield %0, %0 : f32[8, 16], f32[8, 16]
  }
  %both = graph.concat %as, %bs axis 2 : f32[9, 8, 16], f32[9, 8, 16] -> f32[9, 8, 32]
  return %both : !graph.tensor<f32[9, 8, 32]>
}

// -----
// Small ops share a launch, with a barrier only before the one that must wait.
// CHECK: buffer input "small"
// CHECK: plan.bundle {
// CHECK-NEXT: plan.kernel map "exp"
// CHECK-NOT: plan.barrier
// CHECK: plan.kernel map "tanh"
// CHECK: plan.barrier
// CHECK-NEXT: plan.kernel reduce_rows "sum"
func.func @f(%x: !graph.tensor<f32[16]> {graph.name = "small"}) -> (!graph.tensor<f32[]>, !graph.tensor<f32[16]>) {
  %0 = graph.map exp %x : f32[16]
  %1 = graph.reduce sum %0 axes [0] : f32[16] -> f32[]
  %2 = graph.map tanh %x : f32[16]
  return %1, %2 : !graph.tensor<f32[]>, !graph.tensor<f32[16]>
}

// -----
// The state is not written beside the check that could still fail.
// CHECK: buffer state "w"
// CHECK: plan.kernel check
// CHECK-NOT: plan.fork
// CHECK: plan.kernel map "neg"
func.func @f(%w: !graph.tensor<f32[99999]> {graph.name = "w", graph.state}, %ok: !graph.tensor<i1[99999]>) -> (!graph.tensor<f32[99999]> {graph.updates = "w"}) {
  %0 = graph.check %w if %ok else "not ok" : f32[99999], i1[99999]
  %1 = graph.map neg %0 : f32[99999]
  return %1 : !graph.tensor<f32[99999]>
}
