// RUN: croton-opt %s --croton-check --croton-place --verify-diagnostics | FileCheck %s --implicit-check-not=transfer --implicit-check-not="host "

// CHECK-LABEL: @increment
// CHECK: graph.scatter add %arg0[%arg1]
func.func @increment(%x: !graph.tensor<f32[5]>, %i: !graph.tensor<i64[3]>) -> !graph.tensor<f32[5]> {
  %hx = graph.transfer %x : f32[5] -> host f32[5]
  %hi = graph.transfer %i : i64[3] -> host i64[3]
  %v = graph.constant host dense<[1.0, 2.0, 4.0]> : tensor<3xf32>
  %hy = graph.scatter add %hx[%hi] axes [0] with %v : host f32[5], host f32[3], host i64[3]
  %y = graph.transfer %hy : host f32[5] -> f32[5]
  return %y : !graph.tensor<f32[5]>
}

// CHECK-LABEL: @regions
// CHECK: graph.scan T carries(%{{.*}} = %arg0 : f32[3]) sequences(%{{.*}} = %arg1 : f32[T, 3])
// CHECK: graph.if
func.func @regions(%first: !graph.tensor<f32[3]>, %xs: !graph.tensor<f32[T, 3]>, %c: !graph.tensor<i1[]>)
    -> (!graph.tensor<f32[3]>, !graph.tensor<f32[T, 3]>) {
  %hfirst = graph.transfer %first : f32[3] -> host f32[3]
  %hxs = graph.transfer %xs : f32[T, 3] -> host f32[T, 3]
  %hc = graph.transfer %c : i1[] -> host i1[]
  %hlast, %hall = graph.scan T carries(%h = %hfirst : host f32[3]) sequences(%x = %hxs : host f32[T, 3]) stacks(host f32[T, 3]) {
    %next = graph.if %hc : host i1[] -> host f32[3] {
      %sum = graph.map add %h, %x : host f32[3]
      graph.yield %sum : host f32[3]
    } else {
      graph.yield %x : host f32[3]
    }
    graph.yield %next, %next : host f32[3], host f32[3]
  }
  %last = graph.transfer %hlast : host f32[3] -> f32[3]
  %all = graph.transfer %hall : host f32[T, 3] -> f32[T, 3]
  return %last, %all : !graph.tensor<f32[3]>, !graph.tensor<f32[T, 3]>
}
