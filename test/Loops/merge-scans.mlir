// RUN: croton-opt %s --croton-check --croton-merge-scans | FileCheck %s --implicit-check-not=graph.scan

!h = !graph.tensor<f64[1, 48]>
!hs = !graph.tensor<f64[T, 1, 48]>
!u = !graph.tensor<f64[48, 48]>

// CHECK-LABEL: @same_weights
// CHECK: graph.scan
// CHECK: graph.map neg
func.func @same_weights(%first: !h, %xs: !hs, %u: !u, %other: !u) -> (!h, !hs) {
  %a = graph.scan T carries(%h = %first : f64[1, 48]) sequences(%x = reversed %xs : f64[T, 1, 48]) {
    %hu = graph.gemm %h, %u : f64[1, 48], f64[48, 48] -> f64[1, 48]
    %next = graph.map sub %hu, %x : f64[1, 48]
    graph.yield %next : f64[1, 48]
  }
  %between = graph.map neg %a : f64[1, 48]
  %b:2 = graph.scan T carries(%h = %first : f64[1, 48]) stacks(f64[T, 1, 48]) {
    %next = graph.gemm %h, %u : f64[1, 48], f64[48, 48] -> f64[1, 48]
    graph.yield %next, %next : f64[1, 48], f64[1, 48]
  }
  return %between, %b#1 : !h, !hs
}

// CHECK-LABEL: @other_weights
// CHECK-COUNT-2: graph.scan
func.func @other_weights(%first: !h, %xs: !hs, %u: !u, %other: !u) -> (!h, !hs) {
  %a = graph.scan T carries(%h = %first : f64[1, 48]) sequences(%x = reversed %xs : f64[T, 1, 48]) {
    %hu = graph.gemm %h, %u : f64[1, 48], f64[48, 48] -> f64[1, 48]
    %next = graph.map sub %hu, %x : f64[1, 48]
    graph.yield %next : f64[1, 48]
  }
  %between = graph.map neg %a : f64[1, 48]
  %b:2 = graph.scan T carries(%h = %first : f64[1, 48]) stacks(f64[T, 1, 48]) {
    %next = graph.gemm %h, %other : f64[1, 48], f64[48, 48] -> f64[1, 48]
    graph.yield %next, %next : f64[1, 48], f64[1, 48]
  }
  return %between, %b#1 : !h, !hs
}

// CHECK-LABEL: @dependent
// CHECK-COUNT-2: graph.scan
func.func @dependent(%first: !h, %xs: !hs, %u: !u, %other: !u) -> (!h, !hs) {
  %a = graph.scan T carries(%h = %first : f64[1, 48]) sequences(%x = reversed %xs : f64[T, 1, 48]) {
    %hu = graph.gemm %h, %u : f64[1, 48], f64[48, 48] -> f64[1, 48]
    %next = graph.map sub %hu, %x : f64[1, 48]
    graph.yield %next : f64[1, 48]
  }
  %between = graph.map neg %a : f64[1, 48]
  %b:2 = graph.scan T carries(%h = %between : f64[1, 48]) stacks(f64[T, 1, 48]) {
    %next = graph.gemm %h, %u : f64[1, 48], f64[48, 48] -> f64[1, 48]
    graph.yield %next, %next : f64[1, 48], f64[1, 48]
  }
  return %between, %b#1 : !h, !hs
}
