// RUN: not croton run %s --target cpu --shape=xs=3 --random-inputs 2>&1 | FileCheck %s
// RUN: not croton run %s --target cpu --shape=xs=3 --random-inputs -O0 2>&1 | FileCheck %s

// CHECK: tagger.py:41: error: index 4 is out of range for axis 0 of `log_probs` (size 4)
// CHECK-NEXT: in gather, step 2 of the scan at tagger.py:33
// CHECK-NEXT: log_probs: f32[4] {{ *}}label: i64[]
func.func @f(%xs: !graph.tensor<f32[T]> {graph.name = "xs"},
             %table: !graph.tensor<f32[4]> {graph.name = "log_probs"}) -> !graph.tensor<f32[T]> {
  %one = graph.constant dense<1> : tensor<i64>
  %last, %all = graph.scan T carries(%old = %one : i64[]) stacks(f32[T]) {
    %next = graph.map add %old, %old : i64[]
    %index = graph.map minimum %old, %next : i64[] loc("label"("tagger.py":40:0))
    %0 = graph.gather %table[%index] axes [0] : f32[4], i64[] -> f32[] loc("tagger.py":41:0)
    graph.yield %next, %0 : i64[], f32[]
  } loc("tagger.py":33:0)
  return %all : !graph.tensor<f32[T]>
}
