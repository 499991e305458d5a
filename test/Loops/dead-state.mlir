// RUN: croton-opt %s --croton-check --croton-simplify-scans | FileCheck %s

!s = !graph.tensor<f32[]>
!v = !graph.tensor<f32[3]>
!vs = !graph.tensor<f32[T, 3]>

// Two carries that only feed each other go, with the sequence that feeds them.
// CHECK-LABEL: @cycle
// CHECK: graph.scan T carries(%{{[^,]*}}) {
// CHECK-NEXT: tanh
// CHECK-NEXT: graph.yield
func.func @cycle(%first: !v, %xs: !vs) -> !v {
  %r:4 = graph.scan T carries(%h = %first : f32[3], %a = %first : f32[3], %b = %first : f32[3]) sequences(%x = %xs : f32[T, 3]) stacks(f32[T, 3]) {
    %next = graph.map tanh %h : f32[3]
    %sum = graph.map add %b, %x : f32[3]
    graph.yield %next, %sum, %a, %sum : f32[3], f32[3], f32[3], f32[3]
  }
  return %r#0 : !v
}

// CHECK-LABEL: @feeds_the_exit_test
// CHECK: graph.scan 9 carries(%{{[^,]*}}, %{{[^,]*}}) until
func.func @feeds_the_exit_test(%first: !v, %start: !s) -> !v {
  %one = graph.constant dense<1.0> : tensor<f32>
  %r:2 = graph.scan 9 carries(%h = %first : f32[3], %n = %start : f32[]) until "n" {
    %next = graph.map tanh %h : f32[3]
    %twice = graph.map add %n, %n : f32[]
    %stop = graph.map gt %twice, %one : f32[], f32[] -> i1[]
    graph.yield %next, %twice, %stop : f32[3], f32[], i1[]
  }
  return %r#0 : !v
}

// CHECK-LABEL: @unchanged_zero_and_equal
// CHECK: %[[LAST:.*]] = graph.scan T carries(%{{[^,]*}}) sequences
// CHECK: return %arg0, %{{.*}}, %[[LAST]], %[[LAST]]
func.func @unchanged_zero_and_equal(%first: !v, %xs: !vs) -> (!v, !v, !v, !v) {
  %c = graph.constant dense<0.0> : tensor<f32>
  %zero = graph.broadcast %c axes [] : f32[] -> f32[3]
  %r:4 = graph.scan T carries(%same = %first : f32[3], %z = %zero : f32[3], %a = %first : f32[3], %b = %first : f32[3]) sequences(%x = %xs : f32[T, 3]) {
    %still = graph.map mul %x, %z : f32[3]
    %a1 = graph.map add %a, %x : f32[3]
    %b1 = graph.map add %x, %b : f32[3]
    graph.yield %same, %still, %a1, %b1 : f32[3], f32[3], f32[3], f32[3]
  }
  return %r#0, %r#1, %r#2, %r#3 : !v, !v, !v, !v
}

// These look zero, and equal, for one step only.
// CHECK-LABEL: @differ_later
// CHECK: %{{.*}}:3 = graph.scan
func.func @differ_later(%xs: !vs) -> (!v, !v) {
  %c = graph.constant dense<0.0> : tensor<f32>
  %zero = graph.broadcast %c axes [] : f32[] -> f32[3]
  %r:3 = graph.scan T carries(%a = %zero : f32[3], %b = %zero : f32[3], %d = %zero : f32[3]) sequences(%x = %xs : f32[T, 3]) {
    graph.yield %b, %d, %x : f32[3], f32[3], f32[3]
  }
  return %r#0, %r#1 : !v, !v
}

// CHECK-LABEL: @no_steps
// CHECK-NOT: graph.scan
func.func @no_steps(%first: !v) -> (!v, !graph.tensor<f32[0, 3]>) {
  %r:2 = graph.scan 0 carries(%h = %first : f32[3]) stacks(f32[0, 3]) {
    %next = graph.map tanh %h : f32[3]
    graph.yield %next, %next : f32[3], f32[3]
  }
  return %r#0, %r#1 : !v, !graph.tensor<f32[0, 3]>
}

// CHECK-LABEL: @one_step
// CHECK-NOT: graph.scan
func.func @one_step(%first: !v, %xs: !graph.tensor<f32[1, 3]>) -> !graph.tensor<f32[1, 3]> {
  %r:2 = graph.scan 1 carries(%h = %first : f32[3]) sequences(%x = reversed %xs : f32[1, 3]) stacks(f32[1, 3]) {
    %next = graph.map sub %h, %x : f32[3]
    graph.yield %next, %next : f32[3], f32[3]
  }
  return %r#1 : !graph.tensor<f32[1, 3]>
}
