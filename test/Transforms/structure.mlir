// RUN: croton-opt %s --croton-check --croton-simplify | FileCheck %s

// CHECK-LABEL: @equal_ops_merge(
// CHECK-NEXT: %0 = graph.map add %arg0, %arg1
// CHECK-NEXT: graph.scan
// CHECK-NEXT: graph.map mul %arg2, %0
// CHECK-NEXT: graph.yield
func.func @equal_ops_merge(%x: !graph.tensor<f32[2]>, %y: !graph.tensor<f32[2]>)
    -> !graph.tensor<f32[2]> {
  %a = graph.map add %x, %y : f32[2]
  %dead = graph.map exp %a : f32[2]
  %last = graph.scan 3 carries(%h = %a : f32[2]) {
    %b = graph.map add %y, %x : f32[2]
    %next = graph.map mul %h, %b : f32[2]
    graph.yield %next : f32[2]
  }
  return %last : !graph.tensor<f32[2]>
}

// The first is out of scope for the second.
// CHECK-LABEL: @others_do_not(
// CHECK: graph.map sub %arg0, %arg1
// CHECK: graph.yield
// CHECK: graph.map sub %arg0, %arg1
// CHECK-NEXT: graph.map sub %arg1, %arg0
func.func @others_do_not(%x: !graph.tensor<f32[2]>, %y: !graph.tensor<f32[2]>)
    -> (!graph.tensor<f32[2]>, !graph.tensor<f32[2]>, !graph.tensor<f32[2]>) {
  %last = graph.scan 3 carries(%h = %x : f32[2]) {
    %a = graph.map sub %x, %y : f32[2]
    graph.yield %a : f32[2]
  }
  %b = graph.map sub %x, %y : f32[2]
  %c = graph.map sub %y, %x : f32[2]
  return %last, %b, %c : !graph.tensor<f32[2]>, !graph.tensor<f32[2]>, !graph.tensor<f32[2]>
}

// CHECK-LABEL: @constant_branch(
// CHECK-NEXT: %0 = graph.map exp %arg0
// CHECK-NEXT: return %0
func.func @constant_branch(%x: !graph.tensor<f32[T]>) -> !graph.tensor<f32[T]> {
  %t = graph.size T : i64[]
  %zero = graph.constant dense<0> : tensor<i64>
  %negative = graph.map lt %t, %zero : i64[], i64[] -> i1[]
  %y = graph.if %negative : i1[] -> f32[T] {
    graph.yield %x : f32[T]
  } else {
    %e = graph.map exp %x : f32[T]
    graph.yield %e : f32[T]
  }
  return %y : !graph.tensor<f32[T]>
}

// CHECK-LABEL: @branch_results(
// CHECK-NEXT: %0 = graph.if %arg1 : i1[] -> f32[2] {
// CHECK-NEXT: graph.map exp
// CHECK-NEXT: graph.yield
// CHECK: return %0, %arg0
func.func @branch_results(%x: !graph.tensor<f32[2]>, %c: !graph.tensor<i1[]>)
    -> (!graph.tensor<f32[2]>, !graph.tensor<f32[2]>) {
  %y:3 = graph.if %c : i1[] -> f32[2], f32[2], f32[2] {
    %s = graph.map sin %x : f32[2]
    %e = graph.map exp %x : f32[2]
    graph.yield %s, %e, %x : f32[2], f32[2], f32[2]
  } else {
    graph.yield %x, %x, %x : f32[2], f32[2], f32[2]
  }
  return %y#1, %y#2 : !graph.tensor<f32[2]>, !graph.tensor<f32[2]>
}

// CHECK-LABEL: @required_sizes(
// CHECK-NEXT: graph.require [T - 1] else "empty"
// CHECK-NEXT: %0 = graph.iota : i64[T - 1]
// CHECK-NEXT: return %0, %0
func.func @required_sizes(%x: !graph.tensor<f32[T]>)
    -> (!graph.tensor<i64[max(T - 1, 0)]>, !graph.tensor<i64[T - 1]>) {
  %a = graph.iota : i64[max(T - 1, 0)]
  graph.require [T, T - 1] else "empty" []
  graph.require [2 * T - 1] else "implied" []
  %b = graph.iota : i64[T - 1]
  return %a, %b : !graph.tensor<i64[max(T - 1, 0)]>, !graph.tensor<i64[T - 1]>
}

// It is tested only if the scan takes a step.
// CHECK-LABEL: @required_in_a_scan(
// CHECK: graph.scan
// CHECK-NEXT: graph.require [T - 1]
// CHECK: graph.iota : i64[max(T - 1, 0)]
func.func @required_in_a_scan(%x: !graph.tensor<f32[T]>)
    -> (!graph.tensor<f32[T]>, !graph.tensor<i64[max(T - 1, 0)]>) {
  %last = graph.scan T carries(%h = %x : f32[T]) {
    graph.require [T - 1] else "empty" []
    graph.yield %h : f32[T]
  }
  %a = graph.iota : i64[max(T - 1, 0)]
  return %last, %a : !graph.tensor<f32[T]>, !graph.tensor<i64[max(T - 1, 0)]>
}

// CHECK-LABEL: @late_sizes(
// CHECK-NEXT: graph.define_size "used"
// CHECK-NEXT: graph.size used
func.func @late_sizes(%n: !graph.tensor<i64[]>) -> !graph.tensor<i64[]> {
  graph.define_size "unused" = %n : i64[]
  graph.define_size "used" = %n : i64[]
  %s = graph.size used : i64[]
  return %s : !graph.tensor<i64[]>
}

// CHECK-LABEL: @index_checks(
// CHECK-NEXT: %0 = graph.iota
// CHECK-NEXT: %1 = graph.check_index %0 below 7 "may fail"
// CHECK-NEXT: %2 = graph.check_index %arg1 below 7 "first"
// CHECK-NEXT: return %0, %1, %2, %2
func.func @index_checks(%x: !graph.tensor<f32[T]>, %i: !graph.tensor<i64[2]>)
    -> (!graph.tensor<i64[T]>, !graph.tensor<i64[T]>, !graph.tensor<i64[2]>, !graph.tensor<i64[2]>) {
  %all = graph.iota : i64[T]
  %a = graph.check_index %all below T "passes", "" [] : i64[T] -> i64[T]
  %b = graph.check_index %all below 7 "may fail", "" [] : i64[T] -> i64[T]
  %c = graph.check_index %i below 7 "first", "" [] : i64[2] -> i64[2]
  %d = graph.check_index %i below 7 "second", "" [] : i64[2] -> i64[2]
  %true = graph.constant dense<true> : tensor<i1>
  %e = graph.check %a if %true else "passes" : i64[T], i1[]
  return %e, %b, %c, %d : !graph.tensor<i64[T]>, !graph.tensor<i64[T]>, !graph.tensor<i64[2]>, !graph.tensor<i64[2]>
}

// 100 + 100 wraps to a negative i8.
// CHECK-LABEL: @ranges_respect_wrapping(
// CHECK: graph.map lt
func.func @ranges_respect_wrapping() -> !graph.tensor<i1[101]> {
  %all = graph.iota : i64[101]
  %small = graph.map cast %all : i64[101] -> i8[101]
  %twice = graph.map add %small, %small : i8[101]
  %zero = graph.constant dense<0> : tensor<101xi8>
  %negative = graph.map lt %twice, %zero : i8[101], i8[101] -> i1[101]
  return %negative : !graph.tensor<i1[101]>
}
