// RUN: croton-opt %s --croton-check --croton-plant-fault --split-input-file --verify-diagnostics -o /dev/null

// expected-error @+1 {{--croton-plant-fault changed `output0` at element}}
func.func @wrong_value(%x: !graph.tensor<f32[8]>) -> !graph.tensor<f32[8]> {
  %y = graph.map abs %x {interpreter.fault} : f32[8]
  return %y : !graph.tensor<f32[8]>
}

// -----

// expected-error @+1 {{from 1 to 0 with B = 0, T = 0}}
func.func @wrong_only_when_empty(%x: !graph.tensor<f32[T, B]>) -> !graph.tensor<i64[]> {
  %n = graph.size T : i64[]
  %one = graph.constant dense<1> : tensor<i64>
  %y = graph.map maximum %one, %n {interpreter.fault} : i64[]
  return %y : !graph.tensor<i64[]>
}

// -----

// expected-error @+1 {{made the function fail}}
func.func @new_failure(%x: !graph.tensor<f32[1]>, %i: !graph.tensor<i64[9]>) -> !graph.tensor<f32[9]> {
  %safe = graph.map sub %i, %i {interpreter.fault} : i64[9]
  %y = graph.gather %x[%safe] axes [0] : f32[1], i64[9] -> f32[9]
  return %y : !graph.tensor<f32[9]>
}

// -----

// expected-error @+1 {{to nan}}
func.func @new_nan(%x: !graph.tensor<f32[8]>) -> !graph.tensor<f32[8]> {
  %size = graph.map abs %x {interpreter.fault} : f32[8]
  %y = graph.map sqrt %size : f32[8]
  return %y : !graph.tensor<f32[8]>
}

// -----

// expected-error @+1 {{cannot be checked}}
func.func @never_runs() {
  graph.require [-1] else "never" []
  return
}

// -----

func.func @harmless(%x: !graph.tensor<f32[T]>) -> !graph.tensor<f32[T]> {
  %y = graph.map maximum %x, %x {interpreter.fault} : f32[T]
  return %y : !graph.tensor<f32[T]>
}
