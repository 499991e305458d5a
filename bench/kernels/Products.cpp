#include "Bench.h"

#include <cblas.h>
#include <cstdio>
#include <dnnl.h>

namespace croton::rt::cpu {
namespace {

struct Shape {
  Index rows, depth, columns;
  /// Whether a and b are transposed ('T') or not ('N').
  const char *layout;
  bool inLoop;
};

template <class T>
void bench(Team &team, const Shape &s) {
  constexpr bool single = sizeof(T) == sizeof(float);
  Scratch memory[3];
  const T *a = fillRandomly<T>(memory[0], s.rows * s.depth);
  const T *b = fillRandomly<T>(memory[1], s.depth * s.columns);
  T *c = fillRandomly<T>(memory[2], s.rows * s.columns);
  const bool turnA = s.layout[0] == 'T', turnB = s.layout[1] == 'T';
  const Index aPitch = turnA ? s.rows : s.depth,
              bPitch = turnB ? s.depth : s.columns;
  std::vector<Contender> calls;

  std::printf("| %s %ld×%ld×%ld %s%s |", single ? "f32" : "f64", s.rows,
              s.depth, s.columns, s.layout, s.inLoop ? ", b kept" : "");
  Gemm<T> product = {1,
                     s.rows,
                     s.columns,
                     s.depth,
                     {a, 0, turnA ? 1 : aPitch, turnA ? aPitch : 1},
                     {b, 0, turnB ? 1 : bPitch, turnB ? bPitch : 1},
                     {c, 0, s.columns, 1},
                     false,
                     s.inLoop,
                     false};
  calls.emplace_back([&] {
    team.gemm(0, product);
    product.sameB = s.inLoop;
  });
  const auto callBlas = [&](auto gemm, auto gemv) {
    if (s.columns == 1)
      return gemv(CblasRowMajor, turnA ? CblasTrans : CblasNoTrans,
                  turnA ? s.depth : s.rows, aPitch, 1, a, aPitch, b, 1, 0, c,
                  1);
    gemm(CblasRowMajor, turnA ? CblasTrans : CblasNoTrans,
         turnB ? CblasTrans : CblasNoTrans, s.rows, s.columns, s.depth, 1, a,
         aPitch, b, bPitch, 0, c, s.columns);
  };
  if constexpr (single) {
    calls.emplace_back([&] { callBlas(cblas_sgemm, cblas_sgemv); });
    calls.emplace_back([&] {
      dnnl_sgemm(s.layout[0], s.layout[1], s.rows, s.columns, s.depth, 1, a,
                 aPitch, b, bPitch, 0, c, s.columns);
    });
  } else {
    calls.emplace_back([&] { callBlas(cblas_dgemm, cblas_dgemv); });
  }
  printTimes(calls, static_cast<double>(s.rows * s.depth * s.columns));
  std::puts(single ? "" : " |");
}

} // namespace

void benchProducts(Team &team) {
  std::puts("| rows×depth×columns | own | OpenBLAS | oneDNN |\n| --- | --- "
            "| --- | --- |");
  for (const Shape &shape :
       {Shape{4, 4, 4, "NN", false},     {1, 64, 64, "NN", false},
        {1, 64, 6, "NN", true},          {1, 6, 64, "NT", true},
        {8, 45, 45, "NT", true},         {64, 64, 1, "NN", false},
        {32, 32, 32, "NT", false},       {1, 256, 1024, "NN", false},
        {1, 256, 1024, "NN", true},      {25, 156, 624, "NN", true},
        {25, 300, 1200, "NN", true},     {50, 300, 1200, "NN", true},
        {25, 1200, 300, "NT", true},     {16, 16388, 200, "NN", false},
        {16, 200, 16388, "NT", false},   {16388, 96, 200, "TN", false},
        {256, 256, 256, "NN", false},    {2048, 2048, 2048, "NN", false},
        {10800, 39, 624, "NN", false},   {10800, 600, 1200, "NN", false},
        {10800, 1200, 600, "NT", false}, {600, 10800, 1200, "TN", false}})
    bench<float>(team, shape);
  for (const Shape &shape : {Shape{4, 4, 4, "NN", false},
                             {5000, 50, 1, "NN", false},
                             {50, 5000, 1, "TN", false},
                             {500, 50, 1, "NN", false},
                             {50000, 100, 1, "NN", false},
                             {2000, 2000, 1, "NN", false},
                             {2000, 2000, 1, "TN", false},
                             {256, 256, 256, "NN", false},
                             {2000, 500, 1000, "NT", false},
                             {500, 4000, 500, "TN", false},
                             {1000, 1000, 1000, "NN", false}})
    bench<double>(team, shape);
}

} // namespace croton::rt::cpu
