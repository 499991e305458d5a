// A layer that oneDNN takes with a batch of 8, and leaves with a batch of 1.
module attributes {graph.format = 1} {
  func.func @layer(%x: !graph.tensor<f32[B, 32, 20]> {graph.name = "x"},
                   %w: !graph.tensor<f32[32, 32, 3]> {graph.name = "w"})
      -> (!graph.tensor<f32[B, 32, 18]> {graph.name = "y"}) {
    %y = graph.convolution forward %x, %w strides [1] dilations [1] pads [0] groups 1 : f32[B, 32, 20], f32[32, 32, 3] -> f32[B, 32, 18]
    return %y : !graph.tensor<f32[B, 32, 18]>
  }
}
