// RUN: croton-opt %s --split-input-file --verify-diagnostics --croton-insert-checks

func.func @f() -> !graph.tensor<i64[T]> {
  // expected-error@+1 {{the size T is neither an axis of an input nor defined before this op}}
  %0 = graph.iota : i64[T]
  return %0 : !graph.tensor<i64[T]>
}

// -----
// expected-error@+1 {{`w` is state, so its sizes must be constant}}
func.func @f(%w: !graph.tensor<f32[T]> {graph.name = "w", graph.state}) {
  return
}

// -----
// expected-error@+1 {{there is no state `w` to update}}
func.func @f(%x: !graph.tensor<f32[2]> {graph.name = "w"}) -> (!graph.tensor<f32[2]> {graph.updates = "w"}) {
  return %x : !graph.tensor<f32[2]>
}

// -----
// expected-error@+1 {{`w` is f32[2], but its update is f32[3]}}
func.func @f(%w: !graph.tensor<f32[2]> {graph.name = "w", graph.state}, %x: !graph.tensor<f32[3]>) -> (!graph.tensor<f32[3]> {graph.updates = "w"}) {
  return %x : !graph.tensor<f32[3]>
}

// -----
// expected-error@+1 {{the size name 'i.0' is not a letter followed by}}
func.func @f(%x: !graph.tensor<f32[i.0]>) {
  return
}

// -----
func.func @f(%x: !graph.tensor<f32[4]> {graph.name = "x"}) -> !graph.tensor<f32[3]> {
  // expected-error@+1 {{the slice is out of range for axis 0}}
  %0 = graph.subtensor %x at [0] by [2] : f32[4] -> f32[3]
  return %0 : !graph.tensor<f32[3]>
}
