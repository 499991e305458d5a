// RUN: croton-opt %s --croton-check --croton-fold-counters | FileCheck %s

!s = !graph.tensor<f32[]>
!vs = !graph.tensor<f32[T, 3]>

// The counter wraps around, as it did.
// CHECK-LABEL: @counter
// CHECK: %[[IOTA:.*]] = graph.iota : i64[T]
// CHECK: graph.scan T sequences(%{{.*}} = %[[IOTA]] : i64[T]) stacks
func.func @counter(%first: !graph.tensor<i8[]>, %xs: !vs) -> (!graph.tensor<i8[]>, !graph.tensor<i8[T]>) {
  %by = graph.constant dense<100> : tensor<i8>
  %r:2 = graph.scan T carries(%n = %first : i8[]) stacks(i8[T]) {
    %next = graph.map sub %n, %by : i8[]
    graph.yield %next, %n : i8[], i8[]
  }
  return %r#0, %r#1 : !graph.tensor<i8[]>, !graph.tensor<i8[T]>
}

// CHECK-LABEL: @steps_taken
// CHECK: graph.size n
func.func @steps_taken(%first: !graph.tensor<i64[]>) -> !graph.tensor<i64[]> {
  %one = graph.constant dense<1> : tensor<i64>
  %r = graph.scan 9 carries(%k = %first : i64[]) until "n" {
    %next = graph.map add %one, %k : i64[]
    %stop = graph.map gt %k, %one : i64[], i64[] -> i1[]
    graph.yield %next, %stop : i64[], i1[]
  }
  return %r : !graph.tensor<i64[]>
}

// Floats would round differently.
// CHECK-LABEL: @floats
// CHECK: carries
func.func @floats(%first: !s, %by: !s) -> !s {
  %r = graph.scan 9 carries(%t = %first : f32[]) {
    %next = graph.map add %t, %by : f32[]
    graph.yield %next : f32[]
  }
  return %r : !s
}
