// RUN: croton-opt %s --croton-check --croton-simplify | FileCheck %s

// CHECK-LABEL: @flips_cancel(
// CHECK-NEXT: return %arg0
func.func @flips_cancel(%x: !graph.tensor<f32[B, 3, 4]>) -> !graph.tensor<f32[B, 3, 4]> {
  %flat = graph.reshape %x : f32[B, 3, 4] -> f32[B, 12]
  %back = graph.subtensor %flat at [0, 11] by [1, -1] : f32[B, 12] -> f32[B, 12]
  %square = graph.reshape %back : f32[B, 12] -> f32[B, 3, 4]
  %turned = graph.transpose %square [2, 0, 1] : f32[B, 3, 4] -> f32[4, B, 3]
  %again = graph.subtensor %turned at [3, 0, 2] by [-1, 1, -1] : f32[4, B, 3] -> f32[4, B, 3]
  %y = graph.transpose %again [1, 2, 0] : f32[4, B, 3] -> f32[B, 3, 4]
  return %y : !graph.tensor<f32[B, 3, 4]>
}

// CHECK-LABEL: @shuffle_stays(
// CHECK-NEXT: graph.reshape
// CHECK-NEXT: graph.transpose
// CHECK-NEXT: graph.reshape
func.func @shuffle_stays(%x: !graph.tensor<f32[6]>) -> !graph.tensor<f32[6]> {
  %m = graph.reshape %x : f32[6] -> f32[2, 3]
  %t = graph.transpose %m [1, 0] : f32[2, 3] -> f32[3, 2]
  %y = graph.reshape %t : f32[3, 2] -> f32[6]
  return %y : !graph.tensor<f32[6]>
}

// CHECK-LABEL: @broadcasts_sink(
// CHECK-NEXT: %0 = graph.map exp %arg0 : f32[T]
// CHECK-NEXT: %1 = graph.broadcast %0 axes [1] : f32[T] -> f32[6, T]
// CHECK-NEXT: return %1
func.func @broadcasts_sink(%x: !graph.tensor<f32[T]>) -> !graph.tensor<f32[6, T]> {
  %b = graph.broadcast %x axes [0] : f32[T] -> f32[T, 2, 3]
  %flat = graph.reshape %b : f32[T, 2, 3] -> f32[T, 6]
  %t = graph.transpose %flat [1, 0] : f32[T, 6] -> f32[6, T]
  %y = graph.map exp %t : f32[6, T]
  return %y : !graph.tensor<f32[6, T]>
}

// CHECK-LABEL: @outer_sum(
// CHECK: graph.map add {{.*}} : f32[3, 2]
// CHECK-NEXT: return
func.func @outer_sum(%x: !graph.tensor<f32[2]>, %y: !graph.tensor<f32[3]>)
    -> !graph.tensor<f32[3, 2]> {
  %a = graph.broadcast %x axes [0] : f32[2] -> f32[2, 3]
  %b = graph.broadcast %y axes [1] : f32[3] -> f32[2, 3]
  %s = graph.map add %a, %b : f32[2, 3]
  %t = graph.transpose %s [1, 0] : f32[2, 3] -> f32[3, 2]
  return %t : !graph.tensor<f32[3, 2]>
}

// With T = 0, the sum is 0 although 1 / T is infinite, and the maximum is -inf.
// CHECK-LABEL: @reduced_broadcast(
// CHECK-NOT: graph.reduce sum
// CHECK: graph.map select
// CHECK: graph.reduce max
func.func @reduced_broadcast(%x: !graph.tensor<f32[T]>)
    -> (!graph.tensor<f32[]>, !graph.tensor<f32[]>) {
  %t = graph.size T : i64[]
  %count = graph.map cast %t : i64[] -> f32[]
  %one = graph.constant dense<1.0> : tensor<f32>
  %share = graph.map div %one, %count : f32[]
  %shares = graph.broadcast %share axes [] : f32[] -> f32[T]
  %sum = graph.reduce sum %shares axes [0] : f32[T] -> f32[]
  %max = graph.reduce max %shares axes [0] : f32[T] -> f32[]
  return %sum, %max : !graph.tensor<f32[]>, !graph.tensor<f32[]>
}

// CHECK-LABEL: @reductions(
// CHECK-NEXT: %0 = graph.reduce sum %arg0 axes [0, 2]
// CHECK-NEXT: %1 = graph.reshape %arg1
// CHECK-NEXT: return %0, %1
func.func @reductions(%x: !graph.tensor<f32[2, 3, 4]>, %y: !graph.tensor<f32[3, 1]>)
    -> (!graph.tensor<f32[3]>, !graph.tensor<f32[3]>) {
  %t = graph.transpose %x [2, 0, 1] : f32[2, 3, 4] -> f32[4, 2, 3]
  %a = graph.reduce sum %t axes [0] : f32[4, 2, 3] -> f32[2, 3]
  %b = graph.reduce sum %a axes [0] : f32[2, 3] -> f32[3]
  %c = graph.reduce max %y axes [1] : f32[3, 1] -> f32[3]
  return %b, %c : !graph.tensor<f32[3]>, !graph.tensor<f32[3]>
}
