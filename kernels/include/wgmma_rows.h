// wgmma with its A in registers, for the sums of row_sums.h. Each of a
// group's four waves has 16 rows of A and of the sums, in the layouts of
// mma.sync. B is two boxes in LDS, side by side. Both functions wait for
// their result.
//
//   multiply_transposed(sums, a, b)  sets the sums to a times b transposed
//   add_product(sums, a, b)          adds a times b
#pragma once

#include "row_sums.h"
#include "wgmma.h"

// B's rows. With 128, the ptxas of CUDA 13.0 was seen to give the second
// product's A the registers of the first's, which a loop still needed.
constexpr int BOX_ROWS = 64;
using Boxes = Box<half, BOX_ROWS>[2];

template <int N> __device__ void pin(RowSums<N>& sums) {
#pragma unroll
  for (int i = 0; i < sums.IN_ROW; ++i) {
    asm volatile("" : "+f"(sums.at(0, i)), "+f"(sums.at(1, i)) :: "memory");
  }
}

// The instruction names every register of the sums, here 32 at a time.
#define FIRST_NAMES \
  "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, " \
  "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, " \
  "%30, %31"
#define MORE_NAMES \
  "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, " \
  "%46, %47, %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, " \
  "%60, %61, %62, %63"
#define SUM(j, i) "+f"(sums.fragments[j].values[i])
#define HALF_OF(j, i) SUM(j, i), SUM(j, i + 1), SUM(j, i + 2), SUM(j, i + 3)
#define ALL_OF(j) HALF_OF(j, 0), HALF_OF(j, 4)
#define QUARTET(j) ALL_OF(j), ALL_OF(j + 1), ALL_OF(j + 2), ALL_OF(j + 3)
#define WORDS(a) \
  "r"(a.words[0]), "r"(a.words[1]), "r"(a.words[2]), "r"(a.words[3])

__device__ inline void multiply_transposed(RowSums<BOX_ROWS>& sums,
                                           const Operand<half>* a,
                                           const Boxes& b) {
  begin_products(sums);
#pragma unroll
  for (int k = 0; k < 2 * BOX_WIDTH; k += DEPTH) {
    asm volatile("{ .reg .pred add; setp.ne.b32 add, %37, 0;\n\t"
                 "wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16"
                 " {" FIRST_NAMES "},"
                 " {%32, %33, %34, %35}, %36, add, 1, 1, 0; }"
                 : QUARTET(0)
                 : WORDS(a[k / DEPTH]),
                   "l"(describe(b[k / BOX_WIDTH], 0, k % BOX_WIDTH)), "r"(k));
  }
  end_batch_of_products();
  wait_for_products<0>(sums);
}

// The instruction's last 1 says that the rows of B run along n.
__device__ inline void add_product(RowSums<2 * BOX_WIDTH>& sums,
                                   const Operand<half>* a, const Boxes& b) {
  begin_products(sums);
#pragma unroll
  for (int k = 0; k < BOX_ROWS; k += DEPTH) {
    asm volatile("wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16"
                 " {" FIRST_NAMES ", " MORE_NAMES "},"
                 " {%64, %65, %66, %67}, %68, 1, 1, 1, 1;"
                 : QUARTET(0), QUARTET(4)
                 : WORDS(a[k / DEPTH]), "l"(describe(b[0], k, 0)));
  }
  end_batch_of_products();
  wait_for_products<0>(sums);
}

#undef FIRST_NAMES
#undef MORE_NAMES
#undef SUM
#undef HALF_OF
#undef ALL_OF
#undef QUARTET
#undef WORDS
