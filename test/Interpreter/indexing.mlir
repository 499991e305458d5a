// RUN: croton-opt %s --croton-interpret=sizes=T=6 -o /dev/null | FileCheck %s

// CHECK-LABEL: @views
// CHECK-NEXT: i64[3] = [5, 3, 1]
// CHECK-NEXT{LITERAL}: i64[3, 2] = [[0, 3], [1, 4], [2, 5]]
// CHECK-NEXT{LITERAL}: i64[3, 2] = [[5, 5], [3, 3], [1, 1]]
// CHECK-NEXT{LITERAL}: i64[2, 6] = [[0, 1, 2, 0, 1, 2], [3, 4, 5, 3, 4, 5]]
func.func @views(%x: !graph.tensor<f32[T]>) -> (!graph.tensor<i64[3]>, !graph.tensor<i64[3, 2]>, !graph.tensor<i64[3, 2]>, !graph.tensor<i64[2, 6]>) {
  %i = graph.iota : i64[T]
  %back = graph.subtensor %i at [T - 1] by [-2] : i64[T] -> i64[3]
  %m = graph.reshape %i : i64[T] -> i64[2, 3]
  %t = graph.transpose %m [1, 0] : i64[2, 3] -> i64[3, 2]
  %b = graph.broadcast %back axes [0] : i64[3] -> i64[3, 2]
  %c = graph.concat %m, %m axis 1 : i64[2, 3], i64[2, 3] -> i64[2, 6]
  return %back, %t, %b, %c : !graph.tensor<i64[3]>, !graph.tensor<i64[3, 2]>, !graph.tensor<i64[3, 2]>, !graph.tensor<i64[2, 6]>
}

// CHECK-LABEL: @repeated_indices
// CHECK-NEXT: f32[3] = [0, 7, 8]
// CHECK-NEXT: f32[3] = [0, 4, 8]
// CHECK-NEXT: f32[4] = [1, 10, 11, 8]
func.func @repeated_indices() -> (!graph.tensor<f32[3]>, !graph.tensor<f32[3]>, !graph.tensor<f32[4]>) {
  %zeros = graph.constant dense<0.0> : tensor<3xf32>
  %i = graph.constant dense<[1, 1, -2, 2]> : tensor<4xi32>
  %v = graph.constant dense<[1.0, 2.0, 4.0, 8.0]> : tensor<4xf32>
  %add = graph.scatter add %zeros[%i] axes [0] with %v : f32[3], f32[4], i32[4]
  %set = graph.scatter set %zeros[%i] axes [0] with %v : f32[3], f32[4], i32[4]
  %back = graph.update add %v at [3] by [-1] with %add : f32[4], f32[3]
  return %add, %set, %back : !graph.tensor<f32[3]>, !graph.tensor<f32[3]>, !graph.tensor<f32[4]>
}

// CHECK-LABEL: @separated_axes
// CHECK-NEXT{LITERAL}: i64[3, 2] = [[6, 9], [2, 5], [7, 10]]
// CHECK-NEXT: i64[2] = [5, 5]
// CHECK-NEXT: i64[2] = [24, 42]
func.func @separated_axes() -> (!graph.tensor<i64[3, 2]>, !graph.tensor<i64[2]>, !graph.tensor<i64[2]>) {
  %flat = graph.iota : i64[12]
  %x = graph.reshape %flat : i64[12] -> i64[2, 2, 3]
  %i = graph.constant dense<[1, 0, 1]> : tensor<3xi64>
  %j = graph.constant dense<[0, -1, 1]> : tensor<3xi64>
  %g = graph.gather %x[%i, %j] axes [0, 2] : i64[2, 2, 3], i64[3], i64[3] -> i64[3, 2]
  %where = graph.reduce argmax %x axes [0, 2] : i64[2, 2, 3] -> i64[2]
  %sum = graph.reduce sum %x axes [0, 2] : i64[2, 2, 3] -> i64[2]
  return %g, %where, %sum : !graph.tensor<i64[3, 2]>, !graph.tensor<i64[2]>, !graph.tensor<i64[2]>
}
