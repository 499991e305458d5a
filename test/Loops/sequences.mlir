// RUN: croton-opt %s --croton-check --croton-simplify-scans | FileCheck %s

!v = !graph.tensor<f32[3]>
!vs = !graph.tensor<f32[T, 3]>

// CHECK-LABEL: @repeated
// CHECK: sequences(%{{[^ ]*}} = %arg1 : f32[T, 3]) {
func.func @repeated(%first: !v, %xs: !vs) -> !v {
  %same = graph.broadcast %first axes [1] : f32[3] -> f32[T, 3]
  %back = graph.subtensor %xs at [T - 1, 0] by [-1, 1] : f32[T, 3] -> f32[T, 3]
  %r = graph.scan T carries(%h = %first : f32[3]) sequences(%x = %xs : f32[T, 3], %y = reversed %back : f32[T, 3], %z = %same : f32[T, 3]) {
    %a = graph.map mul %h, %x : f32[3]
    %b = graph.map sub %a, %y : f32[3]
    %next = graph.map sub %b, %z : f32[3]
    graph.yield %next : f32[3]
  }
  return %r : !v
}

// CHECK-LABEL: @opposite_directions
// CHECK: sequences(%{{.*}} = %arg1 : f32[T, 3], %{{.*}} = reversed %arg1 : f32[T, 3])
func.func @opposite_directions(%first: !v, %xs: !vs) -> !v {
  %r = graph.scan T carries(%h = %first : f32[3]) sequences(%x = %xs : f32[T, 3], %y = reversed %xs : f32[T, 3]) {
    %a = graph.map mul %h, %x : f32[3]
    %next = graph.map sub %a, %y : f32[3]
    graph.yield %next : f32[3]
  }
  return %r : !v
}

// The gradient of `out[-1]`.
// CHECK-LABEL: @one_row
// CHECK-NOT: f32[5, 3]
// CHECK: sequences(%{{.*}} : i64[5])
// CHECK: select
func.func @one_row(%first: !v, %g: !graph.tensor<f32[1, 3]>) -> !v {
  %c = graph.constant dense<0.0> : tensor<f32>
  %zeros = graph.broadcast %c axes [] : f32[] -> f32[5, 3]
  %padded = graph.update add %zeros at [4, 0] by [1, 1] with %g : f32[5, 3], f32[1, 3]
  %r = graph.scan 5 carries(%h = %first : f32[3]) sequences(%x = reversed %padded : f32[5, 3]) {
    %sum = graph.map add %h, %x : f32[3]
    %next = graph.map tanh %sum : f32[3]
    graph.yield %next : f32[3]
  }
  return %r : !v
}

// A gradient scan: the padded buffer gives the first carry and the sequence.
// CHECK-LABEL: @padded
// CHECK-NOT: graph.update
// CHECK: sequences(%{{.*}} = reversed %arg0 : f32[T, 3])
// CHECK-NEXT: add
// CHECK-NEXT: tanh
func.func @padded(%gs: !vs) -> !v {
  %c = graph.constant dense<0.0> : tensor<f32>
  %zeros = graph.broadcast %c axes [] : f32[] -> f32[T + 1, 3]
  %padded = graph.update add %zeros at [1, 0] by [1, 1] with %gs : f32[T + 1, 3], f32[T, 3]
  %row = graph.subtensor %padded at [T, 0] by [1, 1] : f32[T + 1, 3] -> f32[1, 3]
  %first = graph.reshape %row : f32[1, 3] -> f32[3]
  %rest = graph.subtensor %padded at [T - 1, 0] by [-1, 1] : f32[T + 1, 3] -> f32[T, 3]
  %r = graph.scan T carries(%h = %first : f32[3]) sequences(%x = %rest : f32[T, 3]) {
    %back = graph.map tanh %h : f32[3]
    %next = graph.map add %back, %x : f32[3]
    graph.yield %next : f32[3]
  }
  return %r : !v
}

// CHECK-LABEL: @padded_from_elsewhere
// CHECK: graph.update
func.func @padded_from_elsewhere(%gs: !vs, %first: !v) -> !v {
  %c = graph.constant dense<0.0> : tensor<f32>
  %zeros = graph.broadcast %c axes [] : f32[] -> f32[T + 1, 3]
  %padded = graph.update add %zeros at [1, 0] by [1, 1] with %gs : f32[T + 1, 3], f32[T, 3]
  %rest = graph.subtensor %padded at [T - 1, 0] by [-1, 1] : f32[T + 1, 3] -> f32[T, 3]
  %r = graph.scan T carries(%h = %first : f32[3]) sequences(%x = %rest : f32[T, 3]) {
    %back = graph.map tanh %h : f32[3]
    %next = graph.map add %back, %x : f32[3]
    graph.yield %next : f32[3]
  }
  return %r : !v
}

// A product reads the one row, so its step runs first and the others get zeros.
// CHECK-LABEL: @peeled
// CHECK: graph.gemm
// CHECK: graph.scan 4
// CHECK: graph.concat
func.func @peeled(%first: !graph.tensor<f32[1, 3]>, %g: !graph.tensor<f32[1, 1, 3]>, %w: !graph.tensor<f32[3, 3]>) -> !graph.tensor<f32[5, 1, 3]> {
  %c = graph.constant dense<0.0> : tensor<f32>
  %zeros = graph.broadcast %c axes [] : f32[] -> f32[5, 1, 3]
  %padded = graph.update set %zeros at [4, 0, 0] by [1, 1, 1] with %g : f32[5, 1, 3], f32[1, 1, 3]
  %r:2 = graph.scan 5 carries(%h = %first : f32[1, 3]) sequences(%x = reversed %padded : f32[5, 1, 3]) stacks(reversed f32[5, 1, 3]) {
    %xw = graph.gemm %x, %w : f32[1, 3], f32[3, 3] -> f32[1, 3]
    %sum = graph.map add %h, %xw : f32[1, 3]
    %next = graph.map tanh %sum : f32[1, 3]
    graph.yield %next, %next : f32[1, 3], f32[1, 3]
  }
  return %r#1 : !graph.tensor<f32[5, 1, 3]>
}
