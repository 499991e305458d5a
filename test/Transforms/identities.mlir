// RUN: croton-opt %s --croton-check --croton-simplify | FileCheck %s

// CHECK-LABEL: @neutral(
// CHECK-NEXT: return %arg0
func.func @neutral(%x: !graph.tensor<f32[]>, %y: !graph.tensor<f32[]>) -> !graph.tensor<f32[]> {
  %zero = graph.constant dense<0.0> : tensor<f32>
  %one = graph.constant dense<1.0> : tensor<f32>
  %true = graph.constant dense<true> : tensor<i1>
  %nothing = graph.map mul %zero, %y : f32[]
  %a = graph.map add %nothing, %x : f32[]
  %b = graph.map mul %one, %a : f32[]
  %c = graph.map div %b, %one : f32[]
  %d = graph.map neg %c : f32[]
  %e = graph.map sub %zero, %d : f32[]
  %f = graph.map select %true, %e, %y : i1[], f32[], f32[] -> f32[]
  return %f : !graph.tensor<f32[]>
}

// CHECK-LABEL: @powers(
// CHECK: graph.map mul %arg0, %arg0
// CHECK-NEXT: graph.map sqrt %arg0
// CHECK: graph.map pow
func.func @powers(%x: !graph.tensor<f32[]>)
    -> (!graph.tensor<f32[]>, !graph.tensor<f32[]>, !graph.tensor<f32[]>, !graph.tensor<f32[]>) {
  %two = graph.constant dense<2.0> : tensor<f32>
  %half = graph.constant dense<0.5> : tensor<f32>
  %odd = graph.constant dense<2.5> : tensor<f32>
  %minus = graph.constant dense<-2.0> : tensor<f32>
  %a = graph.map pow %x, %two : f32[]
  %b = graph.map pow %x, %half : f32[]
  %c = graph.map pow %x, %odd : f32[]
  %d = graph.map pow %x, %minus : f32[]
  return %a, %b, %c, %d : !graph.tensor<f32[]>, !graph.tensor<f32[]>, !graph.tensor<f32[]>, !graph.tensor<f32[]>
}

// A third is not exact, and the reciprocal of 2^-149 overflows.
// CHECK-LABEL: @divisors(
// CHECK: [[QUARTER:%.*]] = graph.constant dense<2.5{{0*}}e-01>
// CHECK-NEXT: graph.map mul %arg0, [[QUARTER]]
// CHECK-NEXT: graph.map div
// CHECK-NEXT: graph.map div
func.func @divisors(%x: !graph.tensor<f32[]>)
    -> (!graph.tensor<f32[]>, !graph.tensor<f32[]>, !graph.tensor<f32[]>) {
  %four = graph.constant dense<4.0> : tensor<f32>
  %three = graph.constant dense<3.0> : tensor<f32>
  %least = graph.constant dense<0x00000001> : tensor<f32>
  %a = graph.map div %x, %four : f32[]
  %b = graph.map div %x, %three : f32[]
  %c = graph.map div %x, %least : f32[]
  return %a, %b, %c : !graph.tensor<f32[]>, !graph.tensor<f32[]>, !graph.tensor<f32[]>
}

// CHECK-LABEL: @exact_casts(
// CHECK-NEXT: %0 = graph.map mul %arg0, %arg0 : f32[4]
// CHECK-NEXT: return %arg0, %0
func.func @exact_casts(%x: !graph.tensor<f32[4]>)
    -> (!graph.tensor<f32[4]>, !graph.tensor<f32[4]>) {
  %wide = graph.map cast %x : f32[4] -> f64[4]
  %back = graph.map cast %wide : f64[4] -> f32[4]
  %square = graph.map mul %wide, %wide : f64[4]
  %narrow = graph.map cast %square : f64[4] -> f32[4]
  return %back, %narrow : !graph.tensor<f32[4]>, !graph.tensor<f32[4]>
}

// CHECK-LABEL: @lossy_casts(
// CHECK-NEXT: graph.map cast %arg0 : f64[4] -> f32[4]
// CHECK-NEXT: graph.map cast
// CHECK-NEXT: graph.map cast %arg1 : i8[4] -> ui32[4]
// CHECK-NEXT: graph.map cast
func.func @lossy_casts(%x: !graph.tensor<f64[4]>, %i: !graph.tensor<i8[4]>)
    -> (!graph.tensor<f64[4]>, !graph.tensor<i64[4]>) {
  %narrow = graph.map cast %x : f64[4] -> f32[4]
  %back = graph.map cast %narrow : f32[4] -> f64[4]
  %bits = graph.map cast %i : i8[4] -> ui32[4]
  %wide = graph.map cast %bits : ui32[4] -> i64[4]
  return %back, %wide : !graph.tensor<f64[4]>, !graph.tensor<i64[4]>
}
