// RUN: croton-opt %s --croton-interpret=sizes=T=3 -o /dev/null | FileCheck %s --check-prefixes=CHECK,THREE
// RUN: croton-opt %s --croton-interpret=sizes=T=0 -o /dev/null | FileCheck %s --check-prefixes=CHECK,ZERO

// CHECK-LABEL: @directions
// THREE-NEXT: i64[] = 4
// THREE-NEXT: i64[3] = [3, 4, 4]
// THREE-NEXT: i64[3] = [4, 4, 3]
// ZERO-NEXT: i64[] = 1
// ZERO-NEXT: i64[0] = []
func.func @directions(%n: !graph.tensor<i64[]> {graph.size = "T"}) -> (!graph.tensor<i64[]>, !graph.tensor<i64[T]>, !graph.tensor<i64[T]>) {
  %one = graph.constant dense<1> : tensor<i64>
  %xs = graph.iota : i64[T]
  %r:3 = graph.scan T carries(%h = %one : i64[]) sequences(%x = reversed %xs : i64[T]) stacks(i64[T], reversed i64[T]) {
    %next = graph.map add %h, %x : i64[]
    graph.yield %next, %next, %next : i64[], i64[], i64[]
  }
  return %r#0, %r#1, %r#2 : !graph.tensor<i64[]>, !graph.tensor<i64[T]>, !graph.tensor<i64[T]>
}

// CHECK-LABEL: @exit_test
// CHECK-NEXT: i64[] = 8
// CHECK-NEXT: i64[3] = [2, 4, 8]
// CHECK-NEXT: i64[8] = [0, 1, 2, 3, 4, 5, 6, 7]
func.func @exit_test() -> (!graph.tensor<i64[]>, !graph.tensor<i64[n]>, !graph.tensor<i64[m]>) {
  %one = graph.constant dense<1> : tensor<i64>
  %seven = graph.constant dense<7> : tensor<i64>
  %last, %all = graph.scan 100 carries(%h = %one : i64[]) stacks(i64[n]) until "n" {
    %next = graph.map add %h, %h : i64[]
    %done = graph.map ge %next, %seven : i64[], i64[] -> i1[]
    graph.yield %next, %next, %done : i64[], i64[], i1[]
  }
  graph.define_size "m" = %last : i64[]
  %i = graph.iota : i64[m]
  return %last, %all, %i : !graph.tensor<i64[]>, !graph.tensor<i64[n]>, !graph.tensor<i64[m]>
}

// CHECK-LABEL: @other_branch_would_fail
// CHECK-NEXT: f32[] = 2.5
func.func @other_branch_would_fail(%x: !graph.tensor<f32[]> {interpreter.value = dense<2.5> : tensor<f32>}) -> !graph.tensor<f32[]> {
  %no = graph.constant dense<false> : tensor<i1>
  %y = graph.if %no : i1[] -> f32[] {
    %never = graph.check %x if %no else "wrong branch" : f32[], i1[]
    graph.yield %never : f32[]
  } else {
    graph.yield %x : f32[]
  }
  return %y : !graph.tensor<f32[]>
}
