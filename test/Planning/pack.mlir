// RUN: croton-opt %s --split-input-file --croton-pack | FileCheck %s

// The third buffer takes the place of the first.
// CHECK: plan.model arenas [2048, 0]
// CHECK: buffer temporary [16, 16] at 0
// CHECK: buffer temporary [16, 16] at 1024
// CHECK: buffer temporary [16, 16] at 0
plan.model {
  %a = plan.buffer temporary [16, 16] : <f32>
  %b = plan.buffer temporary [16, 16] : <f32>
  %c = plan.buffer temporary [16, 16] : <f32>
  plan.gemm [1, 1, 1, 1] %a, %a, %b at [0, 0, 0] : <f32>
  plan.gemm [1, 1, 1, 1] %b, %b, %c at [0, 0, 0] : <f32>
}

// -----
// A buffer from outside a loop lives through all of it.
// CHECK: plan.model arenas [3072, 0]
plan.model {
  %a = plan.buffer temporary [16, 16] : <f32>
  plan.loop "t.0" below 2 {
    %b = plan.buffer temporary [16, 16] : <f32>
    %c = plan.buffer temporary [16, 16] : <f32>
    plan.gemm [1, 1, 1, 1] %a, %a, %b at [0, 0, 0] : <f32>
    plan.gemm [1, 1, 1, 1] %b, %b, %c at [0, 0, 0] : <f32>
  }
}

// -----
// The small buffer stays above both others, whichever is larger in a run.
// CHECK: plan.model arenas [o.1, 0]
// CHECK-NEXT: offset "o.0" after [256 * T, 256 * B]
// CHECK: buffer temporary [T, 64] at 0
// CHECK: buffer temporary [4] at o.0
// CHECK: buffer temporary [B, 64] at 0
plan.model {
  plan.size "T" input 0 axis 0 from 0
  plan.size "B" input 0 axis 1 from 0
  %a = plan.buffer temporary [T, 64] : <f32>
  %b = plan.buffer temporary [4] : <f32>
  %c = plan.buffer temporary [B, 64] : <f32>
  plan.gemm [1, 1, 1, 1] %a, %a, %b at [0, 0, 0] : <f32>
  plan.gemm [1, 1, 1, 1] %b, %b, %c at [0, 0, 0] : <f32>
}
