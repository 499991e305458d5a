// RUN: croton-opt %s --croton-check --croton-simplify | FileCheck %s

// CHECK-LABEL: @of_concat(
// CHECK-NEXT: %0 = graph.concat
// CHECK-NEXT: %1 = graph.subtensor %0 at [0]
// CHECK-NEXT: return %arg1, %1
func.func @of_concat(%first: !graph.tensor<f32[1]>, %rest: !graph.tensor<f32[T]>)
    -> (!graph.tensor<f32[T]>, !graph.tensor<f32[T]>) {
  %all = graph.concat %first, %rest axis 0 : f32[1], f32[T] -> f32[T + 1]
  %after = graph.subtensor %all at [1] by [1] : f32[T + 1] -> f32[T]
  %before = graph.subtensor %all at [0] by [1] : f32[T + 1] -> f32[T]
  return %after, %before : !graph.tensor<f32[T]>, !graph.tensor<f32[T]>
}

// CHECK-LABEL: @of_update(
// CHECK-NEXT: %0 = graph.subtensor %arg1 at [1] by [-1]
// CHECK-NEXT: %1 = graph.subtensor %arg0 at [1] by [2]
// CHECK-NEXT: return %0, %1
func.func @of_update(%x: !graph.tensor<f32[8]>, %v: !graph.tensor<f32[3]>)
    -> (!graph.tensor<f32[2]>, !graph.tensor<f32[4]>) {
  %u = graph.update set %x at [2] by [2] with %v : f32[8], f32[3]
  %inside = graph.subtensor %u at [4] by [-2] : f32[8] -> f32[2]
  %between = graph.subtensor %u at [1] by [2] : f32[8] -> f32[4]
  return %inside, %between : !graph.tensor<f32[2]>, !graph.tensor<f32[4]>
}

// CHECK-LABEL: @of_map(
// CHECK: graph.map exp {{.*}} : f32[2]
// CHECK: graph.map sin {{.*}} : f32[8]
func.func @of_map(%x: !graph.tensor<f32[8]>)
    -> (!graph.tensor<f32[2]>, !graph.tensor<f32[2]>, !graph.tensor<f32[8]>) {
  %e = graph.map exp %x : f32[8]
  %a = graph.subtensor %e at [1] by [1] : f32[8] -> f32[2]
  %s = graph.map sin %x : f32[8]
  %b = graph.subtensor %s at [1] by [1] : f32[8] -> f32[2]
  return %a, %b, %s : !graph.tensor<f32[2]>, !graph.tensor<f32[2]>, !graph.tensor<f32[8]>
}

// CHECK-LABEL: @adjacent_slices(
// CHECK: [[SWAPPED:%.*]] = graph.concat
// CHECK-NEXT: return %arg0, [[SWAPPED]]
func.func @adjacent_slices(%x: !graph.tensor<f32[T, 5]>)
    -> (!graph.tensor<f32[T, 5]>, !graph.tensor<f32[T, 5]>) {
  %a = graph.subtensor %x at [0, 0] by [1, 1] : f32[T, 5] -> f32[T, 2]
  %b = graph.subtensor %x at [0, 2] by [1, 1] : f32[T, 5] -> f32[T, 3]
  %same = graph.concat %a, %b axis 1 : f32[T, 2], f32[T, 3] -> f32[T, 5]
  %swapped = graph.concat %b, %a axis 1 : f32[T, 3], f32[T, 2] -> f32[T, 5]
  return %same, %swapped : !graph.tensor<f32[T, 5]>, !graph.tensor<f32[T, 5]>
}

// CHECK-LABEL: @update_of_everything(
// CHECK-NEXT: %0 = graph.subtensor %arg1 at [T - 1] by [-1]
// CHECK-NEXT: %1 = graph.map add %arg0, %0
// CHECK-NEXT: return %1
func.func @update_of_everything(%x: !graph.tensor<f32[T]>, %v: !graph.tensor<f32[T]>)
    -> !graph.tensor<f32[T]> {
  %u = graph.update add %x at [T - 1] by [-1] with %v : f32[T], f32[T]
  return %u : !graph.tensor<f32[T]>
}

// CHECK-LABEL: @disjoint_increments(
// CHECK-NEXT: %0 = graph.concat %arg0, %arg1, %arg2 axis 0
// CHECK-NEXT: return %0
func.func @disjoint_increments(%a: !graph.tensor<f32[N]>, %b: !graph.tensor<f32[N]>, %c: !graph.tensor<f32[N]>)
    -> !graph.tensor<f32[3 * N]> {
  %zero = graph.constant dense<0.0> : tensor<f32>
  %zeros = graph.broadcast %zero axes [] : f32[] -> f32[3 * N]
  %x = graph.update add %zeros at [0] by [1] with %a : f32[3 * N], f32[N]
  %y = graph.update add %zeros at [N] by [1] with %b : f32[3 * N], f32[N]
  %z = graph.update add %zeros at [2 * N] by [1] with %c : f32[3 * N], f32[N]
  %ends = graph.map add %z, %x : f32[3 * N]
  %all = graph.map add %ends, %y : f32[3 * N]
  return %all : !graph.tensor<f32[3 * N]>
}

// CHECK-LABEL: @shared_increment(
// CHECK-NEXT: %0 = graph.concat %arg0, %arg1
// CHECK-NEXT: %1 = graph.concat %arg0, %arg2
func.func @shared_increment(%a: !graph.tensor<f32[2]>, %b: !graph.tensor<f32[2]>, %c: !graph.tensor<f32[2]>)
    -> (!graph.tensor<f32[4]>, !graph.tensor<f32[4]>) {
  %zeros = graph.constant dense<0.0> : tensor<4xf32>
  %x = graph.update add %zeros at [0] by [1] with %a : f32[4], f32[2]
  %y = graph.update add %zeros at [2] by [1] with %b : f32[4], f32[2]
  %first = graph.map add %x, %y : f32[4]
  %second = graph.update add %x at [2] by [1] with %c : f32[4], f32[2]
  return %first, %second : !graph.tensor<f32[4]>, !graph.tensor<f32[4]>
}

// CHECK-LABEL: @overlapping_increments(
// CHECK: graph.update set
// CHECK-NEXT: graph.update add
// CHECK-NEXT: return
func.func @overlapping_increments(%a: !graph.tensor<f32[3]>, %b: !graph.tensor<f32[3]>)
    -> !graph.tensor<f32[5]> {
  %zeros = graph.constant dense<0.0> : tensor<5xf32>
  %x = graph.update add %zeros at [0] by [1] with %a : f32[5], f32[3]
  %y = graph.update add %zeros at [2] by [1] with %b : f32[5], f32[3]
  %all = graph.map add %x, %y : f32[5]
  return %all : !graph.tensor<f32[5]>
}
