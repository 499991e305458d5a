// An input whose value is a size, and an output whose size only the run can tell.
module attributes {graph.format = 1} {
  func.func @counter(%n: !graph.tensor<i32[]> {graph.name = "n", graph.size = "N"})
      -> (!graph.tensor<i64[N]> {graph.name = "early"},
          !graph.tensor<i64[M]> {graph.name = "late"}) {
    %early = graph.iota : i64[N]
    %sum = graph.reduce sum %early axes [0] : i64[N] -> i64[]
    graph.define_size "M" = %sum : i64[]
    graph.require [M] else "{0} is negative" [M]
    %late = graph.iota : i64[M]
    return %early, %late : !graph.tensor<i64[N]>, !graph.tensor<i64[M]>
  }
}
