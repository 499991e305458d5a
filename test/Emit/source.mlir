// RUN: rm -rf %t && croton compile %s --target cpu -o %t
// RUN: FileCheck %s < %t/model.cpp
// RUN: FileCheck %s --check-prefix=JSON < %t/model.json
// The names below would break the build, or change its meaning, if they became code.
// RUN: croton run %s --target cpu --shape 'x"); abort(); //\=5x4' --random-inputs | FileCheck %s --check-prefix=RUNS

// The two tanh kernels differ only in where they read and write.
// CHECK: // tanh at a_b*/__/.py:3
// CHECK-NEXT: struct Kernel0 {
// CHECK: Index int_;
// CHECK-NOT: scalar::tanh
// CHECK: scalar::tanh(
// CHECK-NOT: scalar::tanh
// CHECK: device.map(0, Kernel0{
// CHECK: device.gemm(1, Gemm<float>{1, int_, 4, 4,
// CHECK: device.map(2, Kernel0{
// CHECK: {"x\"); abort(); //\\", ElementType::F32, 2, "f32[int, 4]",

// JSON: "name": "x\"); abort(); //\\",
// JSON: "launches": 3,
// JSON: "transfers": 0

// RUNS: {0}: f32[5, 4]
func.func @f(%x: !graph.tensor<f32[int, 4]> {graph.name = "x\22); abort(); //\\"},
             %w: !graph.tensor<f32[4, 4]>)
    -> (!graph.tensor<f32[int, 4]> {graph.name = "{0}"}, !graph.tensor<f32[int, 4]>) {
  %0 = graph.map tanh %x : f32[int, 4] loc("a\0Ab*/??/.py":3:0)
  %1 = graph.gemm %0, %w : f32[int, 4], f32[4, 4] -> f32[int, 4]
  %4 = graph.map tanh %1 : f32[int, 4]
  return %4, %1 : !graph.tensor<f32[int, 4]>, !graph.tensor<f32[int, 4]>
}
