// RUN: croton-opt %s --croton-interpret=sizes=T=3 -o /dev/null | FileCheck %s --match-full-lines

// CHECK-LABEL: @gather_in_scan
// CHECK-NEXT: tagger.py:41: error: index 2 is out of range for axis 1 of `log_probs` (size 2)
// CHECK-NEXT:   in gather, step 2 of the scan at tagger.py:33
// CHECK-NEXT:   log_probs: f32[3, 2]   label: i64[]
func.func @gather_in_scan(%p: !graph.tensor<f32[T, 2]> {graph.name = "log_probs"}) -> !graph.tensor<f32[T, T]> {
  %labels = graph.iota : i64[T]
  %all = graph.scan T sequences(%i = %labels : i64[T]) stacks(f32[T, T]) {
    %label = graph.map abs %i : i64[] loc("label"("tagger.py":40:0))
    %column = graph.gather %p[%label] axes [1] : f32[T, 2], i64[] -> f32[T] loc("tagger.py":41:0)
    graph.yield %column : f32[T]
  } loc("tagger.py":33:0)
  return %all : !graph.tensor<f32[T, T]>
}

// CHECK-LABEL: @negative_steps
// CHECK-NEXT: a.py:1: error: a scan cannot take -2 steps
func.func @negative_steps(%x: !graph.tensor<f32[T]>) -> !graph.tensor<f32[T]> {
  %last = graph.scan T - 5 carries(%h = %x : f32[T]) {
    graph.yield %h : f32[T]
  } loc("a.py":1:0)
  return %last : !graph.tensor<f32[T]>
}

// CHECK-LABEL: @require
// CHECK-NEXT: a.py:2: error: {x} has 3 rows, not 5
func.func @require(%x: !graph.tensor<f32[T]>) {
  graph.require [T - 5] else "{{x} has {0} rows, not 5" [T] loc("a.py":2:0)
  return
}

// CHECK-LABEL: @outside
// CHECK-NEXT: a.py:3: error: position 3 is outside axis 0 of f32[3]
// CHECK-NEXT:   in subtensor
func.func @outside(%x: !graph.tensor<f32[T]>) -> !graph.tensor<f32[4]> {
  %y = graph.subtensor %x at [0] by [1] : f32[T] -> f32[4] loc("a.py":3:0)
  return %y : !graph.tensor<f32[4]>
}

// CHECK-LABEL: @sizes_disagree
// CHECK-NEXT: error: `y` is f32[1], but the model takes f32[T], T = 3
func.func @sizes_disagree(%x: !graph.tensor<f32[T]>, %y: !graph.tensor<f32[T]> {graph.name = "y", interpreter.value = dense<1.0> : tensor<1xf32>}) {
  return
}

// CHECK-LABEL: @beyond_bounds
// CHECK-NEXT: error: size T of `x` is 3, but must be at most 2
func.func @beyond_bounds(%x: !graph.tensor<f32[T]> {graph.name = "x"}) attributes {graph.bounds = {T = #extent.list<[1, 2]>}} {
  return
}

// CHECK-LABEL: @row_of_no_columns
// CHECK-NEXT: a.py:9: error: position 3 is outside axis 0 of f32[3, 0]
func.func @row_of_no_columns(%x: !graph.tensor<f32[T, 0]>) -> !graph.tensor<f32[1, 0]> {
  %0 = graph.subtensor %x at [3, 0] by [1, 1] : f32[T, 0] -> f32[1, 0] loc("a.py":9:0)
  return %0 : !graph.tensor<f32[1, 0]>
}
