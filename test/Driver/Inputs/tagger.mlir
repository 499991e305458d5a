// Two inputs that share a size, a checked index, state, a stored constant and a scan.
module attributes {graph.format = 1} {
  func.func @tagger(
      %x: !graph.tensor<f32[T, 3]> {graph.name = "x"} loc("x"("tagger.py":3:0)),
      %at: !graph.tensor<i64[T]> {graph.name = "at"} loc("at"("tagger.py":4:0)),
      %total: !graph.tensor<f32[3]> {graph.name = "total", graph.state},
      %scale: !graph.tensor<f32[3]> {graph.name = "scale", graph.state})
      -> (!graph.tensor<f32[T, 3]> {graph.name = "sums"},
          !graph.tensor<f32[T]> {graph.name = "picked"},
          !graph.tensor<f32[3]> {graph.updates = "total"})
      attributes {graph.bounds = {T = #extent.list<[0, 100000]>}} {
    %table = graph.stored "table" : f32[4]
    %checked = graph.check_index %at below 4 "axis 0 of `table`", "table: f32[4]" []
        : i64[T] -> i64[T] loc("tagger.py":9:0)
    %picked = graph.gather %table[%checked] axes [0] in_bounds : f32[4], i64[T] -> f32[T]
    %last, %sums = graph.scan T carries(%sum = %total : f32[3])
        sequences(%row = %x : f32[T, 3]) stacks(f32[T, 3]) {
      %scaled = graph.map mul %row, %scale : f32[3] loc("tagger.py":12:0)
      %next = graph.map add %sum, %scaled : f32[3] loc("tagger.py":12:0)
      graph.yield %next, %next : f32[3], f32[3]
    } loc("tagger.py":14:0)
    return %sums, %picked, %last
        : !graph.tensor<f32[T, 3]>, !graph.tensor<f32[T]>, !graph.tensor<f32[3]>
  }
}
