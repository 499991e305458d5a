// RUN: croton-opt %s --croton-interpret -o /dev/null | FileCheck %s

// CHECK-LABEL: @integer_division
// CHECK-NEXT: i64[6] = [-4, -4, 3, 0, -9223372036854775808, 2]
// CHECK-NEXT: i64[6] = [1, -1, -1, 0, 0, 0]
func.func @integer_division() -> (!graph.tensor<i64[6]>, !graph.tensor<i64[6]>) {
  %x = graph.constant dense<[-7, 7, -7, 5, -9223372036854775808, 6]> : tensor<6xi64>
  %y = graph.constant dense<[2, -2, -2, 0, -1, 3]> : tensor<6xi64>
  %q = graph.map floordiv %x, %y : i64[6]
  %r = graph.map mod %x, %y : i64[6]
  return %q, %r : !graph.tensor<i64[6]>, !graph.tensor<i64[6]>
}

// CHECK-LABEL: @integers_wrap
// CHECK-NEXT: i8[3] = [-126, -125, 2]
// CHECK-NEXT: i8[3] = [127, 0, -1]
// CHECK-NEXT: ui8[3] = [127, 128, 255]
func.func @integers_wrap() -> (!graph.tensor<i8[3]>, !graph.tensor<i8[3]>, !graph.tensor<ui8[3]>) {
  %x = graph.constant dense<[127, -128, -1]> : tensor<3xi8>
  %y = graph.constant dense<3> : tensor<3xi8>
  %sum = graph.map add %x, %y : i8[3]
  %cube = graph.map pow %x, %y : i8[3]
  %bits = graph.map cast %x : i8[3] -> ui8[3]
  return %sum, %cube, %bits : !graph.tensor<i8[3]>, !graph.tensor<i8[3]>, !graph.tensor<ui8[3]>
}

// CHECK-LABEL: @rounding
// CHECK-NEXT: f32[4] = [1, 3, -3, -1]
// CHECK-NEXT: f32[4] = [0, 2, -2, -1]
// CHECK-NEXT: i32[4] = [0, 2, -2, -1]
// CHECK-NEXT: f32[4] = [0.5, 0.5, 1.5, 0.75]
// CHECK-NEXT: f32[4] = [0, 1, -2, -1]
func.func @rounding() -> (!graph.tensor<f32[4]>, !graph.tensor<f32[4]>, !graph.tensor<i32[4]>, !graph.tensor<f32[4]>, !graph.tensor<f32[4]>) {
  %x = graph.constant dense<[0.5, 2.5, -2.5, -1.25]> : tensor<4xf32>
  %two = graph.constant dense<2.0> : tensor<4xf32>
  %away = graph.map round %x : f32[4]
  %even = graph.map rint %x : f32[4]
  %cast = graph.map cast %x : f32[4] -> i32[4]
  %rest = graph.map mod %x, %two : f32[4]
  %half = graph.map floordiv %x, %two : f32[4]
  return %away, %even, %cast, %rest, %half : !graph.tensor<f32[4]>, !graph.tensor<f32[4]>, !graph.tensor<i32[4]>, !graph.tensor<f32[4]>, !graph.tensor<f32[4]>
}

// CHECK-LABEL: @nan
// CHECK-NEXT: f32[4] = [2, nan, 3, nan]
// CHECK-NEXT: f32[] = nan
// CHECK-NEXT: i64[] = 1
// CHECK-NEXT: f32[4] = [1, 2, 3, 2]
func.func @nan() -> (!graph.tensor<f32[4]>, !graph.tensor<f32[]>, !graph.tensor<i64[]>, !graph.tensor<f32[4]>) {
  %x = graph.constant dense<[1.0, 0x7FC00000, 3.0, 0x7FC00000]> : tensor<4xf32>
  %two = graph.constant dense<2.0> : tensor<4xf32>
  %larger = graph.map maximum %two, %x : f32[4]
  %max = graph.reduce max %x axes [0] : f32[4] -> f32[]
  %where = graph.reduce argmax %x axes [0] : f32[4] -> i64[]
  %bad = graph.map isnan %x : f32[4] -> i1[4]
  %clean = graph.map select %bad, %two, %x : i1[4], f32[4], f32[4] -> f32[4]
  return %larger, %max, %where, %clean : !graph.tensor<f32[4]>, !graph.tensor<f32[]>, !graph.tensor<i64[]>, !graph.tensor<f32[4]>
}

// CHECK-LABEL: @saturation
// CHECK-NEXT: f64[3] = [0, 0.5, 1]
// CHECK-NEXT: f64[3] = [0, 0.693147, 1000]
func.func @saturation() -> (!graph.tensor<f64[3]>, !graph.tensor<f64[3]>) {
  %x = graph.constant dense<[-1000.0, 0.0, 1000.0]> : tensor<3xf64>
  %s = graph.map sigmoid %x : f64[3]
  %p = graph.map softplus %x : f64[3]
  return %s, %p : !graph.tensor<f64[3]>, !graph.tensor<f64[3]>
}

// CHECK-LABEL: @booleans
// CHECK-NEXT: i1[3] = [0, 1, 0]
// CHECK-NEXT: i1[3] = [1, 0, 1]
// CHECK-NEXT: i1[] = 0
func.func @booleans() -> (!graph.tensor<i1[3]>, !graph.tensor<i1[3]>, !graph.tensor<i1[]>) {
  %x = graph.constant dense<[true, false, true]> : tensor<3xi1>
  %not = graph.map invert %x : i1[3]
  %or = graph.map add %x, %x : i1[3]
  %all = graph.reduce min %x axes [0] : i1[3] -> i1[]
  return %not, %or, %all : !graph.tensor<i1[3]>, !graph.tensor<i1[3]>, !graph.tensor<i1[]>
}

// In float32, 2^24 + 1 + 1 would stay 2^24.
// CHECK-LABEL: @sums_are_double
// CHECK-NEXT: i64[] = 16777218
func.func @sums_are_double() -> !graph.tensor<i64[]> {
  %x = graph.constant dense<[16777216.0, 1.0, 1.0]> : tensor<3xf32>
  %sum = graph.reduce sum %x axes [0] : f32[3] -> f32[]
  %exact = graph.map cast %sum : f32[] -> i64[]
  return %exact : !graph.tensor<i64[]>
}
