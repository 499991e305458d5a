// RUN: croton-opt %s --split-input-file --croton-check --croton-schedule | FileCheck %s

// Each large value is summed before the next is made.
// CHECK-LABEL: @shrinks_early
// CHECK-NEXT: graph.map exp
// CHECK-NEXT: graph.reduce
// CHECK-NEXT: graph.map tanh
// CHECK-NEXT: graph.reduce
func.func @shrinks_early(%x: !graph.tensor<f32[100]>) -> (!graph.tensor<f32[]>, !graph.tensor<f32[]>) {
  %0 = graph.map exp %x : f32[100]
  %1 = graph.map tanh %x : f32[100]
  %2 = graph.reduce sum %0 axes [0] : f32[100] -> f32[]
  %3 = graph.reduce sum %1 axes [0] : f32[100] -> f32[]
  return %2, %3 : !graph.tensor<f32[]>, !graph.tensor<f32[]>
}

// -----
// CHECK-LABEL: @state_last
// CHECK-NEXT: graph.map exp
// CHECK-NEXT: graph.map tanh
// CHECK-NEXT: graph.map neg
func.func @state_last(%w: !graph.tensor<f32[4]> {graph.name = "w", graph.state}) -> (!graph.tensor<f32[4]> {graph.updates = "w"}, !graph.tensor<f32[4]>) {
  %0 = graph.map neg %w : f32[4]
  %1 = graph.map exp %w : f32[4]
  %2 = graph.map tanh %1 : f32[4]
  return %0, %2 : !graph.tensor<f32[4]>, !graph.tensor<f32[4]>
}

// -----
// The slice would free memory, but it may not pass the check that it relies on.
// CHECK-LABEL: @stays_after_check
// CHECK: graph.require
// CHECK: graph.subtensor
func.func @stays_after_check(%x: !graph.tensor<f32[T]>, %n: !graph.tensor<i64[]>) -> !graph.tensor<f32[1]> {
  %0 = graph.map exp %x : f32[T]
  %1 = graph.reduce argmax %0 axes [0] : f32[T] -> i64[]
  graph.define_size "best" = %1 : i64[]
  graph.require [T - 1] else "empty" []
  %2 = graph.subtensor %0 at [0] by [1] : f32[T] -> f32[1]
  return %2 : !graph.tensor<f32[1]>
}
