// RUN: croton-opt %s --croton-check --croton-simplify | FileCheck %s

// CHECK-LABEL: @one_and_exp(
// CHECK: graph.map softplus %arg0
// CHECK-NEXT: graph.map expm1 %arg0
// CHECK-NEXT: graph.map log1p %arg0
// CHECK-NEXT: graph.map sigmoid %arg0
// CHECK-NEXT: return
func.func @one_and_exp(%x: !graph.tensor<f32[4]>)
    -> (!graph.tensor<f32[4]>, !graph.tensor<f32[4]>, !graph.tensor<f32[4]>, !graph.tensor<f32[4]>) {
  %one = graph.constant dense<1.0> : tensor<4xf32>
  %e = graph.map exp %x : f32[4]
  %d = graph.map add %one, %e : f32[4]
  %softplus = graph.map log %d : f32[4]
  %expm1 = graph.map sub %e, %one : f32[4]
  %near = graph.map add %x, %one : f32[4]
  %log1p = graph.map log %near : f32[4]
  %sigmoid = graph.map div %e, %d : f32[4]
  return %softplus, %expm1, %log1p, %sigmoid : !graph.tensor<f32[4]>, !graph.tensor<f32[4]>, !graph.tensor<f32[4]>, !graph.tensor<f32[4]>
}

// CHECK-LABEL: @two_and_exp(
// CHECK: graph.map exp
// CHECK-NEXT: graph.map add
// CHECK-NEXT: graph.map log %
func.func @two_and_exp(%x: !graph.tensor<f32[4]>) -> !graph.tensor<f32[4]> {
  %two = graph.constant dense<2.0> : tensor<4xf32>
  %e = graph.map exp %x : f32[4]
  %d = graph.map add %e, %two : f32[4]
  %y = graph.map log %d : f32[4]
  return %y : !graph.tensor<f32[4]>
}

// CHECK-LABEL: @log_sigmoid_and_gradient(
// CHECK-NOT: graph.map {{log|div}}
// CHECK: graph.map softplus
// CHECK-NOT: graph.map {{log|div}}
func.func @log_sigmoid_and_gradient(%x: !graph.tensor<f32[4]>, %g: !graph.tensor<f32[4]>)
    -> (!graph.tensor<f32[4]>, !graph.tensor<f32[4]>) {
  %one = graph.constant dense<1.0> : tensor<4xf32>
  %s = graph.map sigmoid %x : f32[4]
  %rest = graph.map sub %one, %s : f32[4]
  %y = graph.map log %rest : f32[4]
  %ratio = graph.map div %g, %rest : f32[4]
  %minus = graph.map neg %ratio : f32[4]
  %part = graph.map mul %minus, %s : f32[4]
  %dx = graph.map mul %part, %rest : f32[4]
  return %y, %dx : !graph.tensor<f32[4]>, !graph.tensor<f32[4]>
}

// CHECK-LABEL: @log_sum_exp_and_gradient(
// CHECK: graph.reduce max %arg0
// CHECK: graph.map isinf
// CHECK: graph.map exp
// CHECK-NOT: graph.map exp
func.func @log_sum_exp_and_gradient(%x: !graph.tensor<f32[2, T]>, %g: !graph.tensor<f32[2]>)
    -> (!graph.tensor<f32[2]>, !graph.tensor<f32[2, T]>) {
  %e = graph.map exp %x : f32[2, T]
  %s = graph.reduce sum %e axes [1] : f32[2, T] -> f32[2]
  %y = graph.map log %s : f32[2]
  %ratio = graph.map div %g, %s : f32[2]
  %spread = graph.broadcast %ratio axes [0] : f32[2] -> f32[2, T]
  %dx = graph.map mul %spread, %e : f32[2, T]
  return %y, %dx : !graph.tensor<f32[2]>, !graph.tensor<f32[2, T]>
}

// The only division is softmax's own, and the only logarithm that of its sum.
// CHECK-LABEL: @cross_entropy_and_gradient(
// CHECK: [[SUM:%.*]] = graph.reduce sum
// CHECK: graph.map div
// CHECK-NOT: graph.map div
// CHECK: graph.map log [[SUM]]
// CHECK-NOT: graph.{{map div|scatter}}
func.func @cross_entropy_and_gradient(%x: !graph.tensor<f32[T, 5]>, %labels: !graph.tensor<i64[T]>, %g: !graph.tensor<f32[T]>)
    -> (!graph.tensor<f32[T]>, !graph.tensor<f32[T, 5]>) {
  %m = graph.reduce max %x axes [1] : f32[T, 5] -> f32[T]
  %ms = graph.broadcast %m axes [0] : f32[T] -> f32[T, 5]
  %z = graph.map sub %x, %ms : f32[T, 5]
  %e = graph.map exp %z : f32[T, 5]
  %s = graph.reduce sum %e axes [1] : f32[T, 5] -> f32[T]
  %ss = graph.broadcast %s axes [0] : f32[T] -> f32[T, 5]
  %p = graph.map div %e, %ss : f32[T, 5]
  %rows = graph.iota : i64[T]
  %k = graph.check_index %labels below 5 "axis 1", "" [] : i64[T] -> i64[T]
  %own = graph.gather %p[%rows, %k] axes [0, 1] : f32[T, 5], i64[T], i64[T] -> f32[T]
  %y = graph.map log %own : f32[T]
  %ratio = graph.map div %g, %own : f32[T]
  %zero = graph.constant dense<0.0> : tensor<f32>
  %zeros = graph.broadcast %zero axes [] : f32[] -> f32[T, 5]
  %dp = graph.scatter set %zeros[%rows, %k] axes [0, 1] with %ratio : f32[T, 5], f32[T], i64[T], i64[T]
  %weighted = graph.map mul %dp, %p : f32[T, 5]
  %total = graph.reduce sum %weighted axes [1] : f32[T, 5] -> f32[T]
  %totals = graph.broadcast %total axes [0] : f32[T] -> f32[T, 5]
  %share = graph.map mul %totals, %p : f32[T, 5]
  %dx = graph.map sub %weighted, %share : f32[T, 5]
  return %y, %dx : !graph.tensor<f32[T]>, !graph.tensor<f32[T, 5]>
}

// CHECK-LABEL: @mask_after_quotient(
// CHECK: %[[RATIO:.*]] = graph.map div %arg1, %arg2
// CHECK: graph.map select %arg0, %[[RATIO]],
// CHECK: %[[DIVISOR:.*]] = graph.map select %arg0, %arg2,
// CHECK: graph.map div %arg1, %[[DIVISOR]]
func.func @mask_after_quotient(%c: !graph.tensor<i1[4]>, %g: !graph.tensor<f32[4]>, %x: !graph.tensor<f32[4]>)
    -> (!graph.tensor<f32[4]>, !graph.tensor<f32[4]>) {
  %zero = graph.constant dense<0.0> : tensor<4xf32>
  %masked = graph.map select %c, %g, %zero : i1[4], f32[4], f32[4] -> f32[4]
  %moved = graph.map div %masked, %x : f32[4]
  %divisor = graph.map select %c, %x, %zero : i1[4], f32[4], f32[4] -> f32[4]
  %kept = graph.map div %g, %divisor : f32[4]
  return %moved, %kept : !graph.tensor<f32[4]>, !graph.tensor<f32[4]>
}

// CHECK-LABEL: @log_add_exp(
// CHECK: graph.map maximum
// CHECK-COUNT-2: graph.map exp
// CHECK-NOT: graph.map {{exp|maximum}}
func.func @log_add_exp(%a: !graph.tensor<f32[4]>, %b: !graph.tensor<f32[4]>) -> !graph.tensor<f32[4]> {
  %ea = graph.map exp %a : f32[4]
  %eb = graph.map exp %b : f32[4]
  %s = graph.map add %ea, %eb : f32[4]
  %y = graph.map log %s : f32[4]
  return %y : !graph.tensor<f32[4]>
}
