// Hopper's matrix instruction. Four waves, a "group", start it together. It
// reads both operands from LDS, and runs while the waves go on.
//
//   start_products(sums, a, b, add)  starts a batch: this group's rows of the
//                                    box `a` times the boxes `b`. Unless
//                                    `add`, that replaces the sums.
//   wait_for_products<LATER>(sums)   until at most LATER batches are under
//                                    way. Only then may their boxes change.
#pragma once

#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

#include "matrix.h"
#include "wave.h"

constexpr int GROUP = 4 * WAVE_SIZE;  // threads
constexpr int GROUP_M = 64, WAVE_M = 16, PRODUCT_K = 16;

// Through the shuffle the compiler knows that a wave's lanes agree, and keeps
// what follows from this in the wave's registers, where wgmma wants it.
__device__ inline int wave_in_block() {
  return __shfl_sync(~0ull, threadIdx.x / WAVE_SIZE, 0);
}

// Rows of 128 bytes in LDS. The 16-byte chunk c of row r lies at c XOR r % 8,
// which is the order of both wgmma and the copy engine.
template <class T, int ROWS> struct alignas(1024) Box {
  static constexpr int COLUMNS = 128 / sizeof(T);
  T values[ROWS][COLUMNS];

  __device__ T& at(unsigned row, unsigned column) {
    return values[row][column ^ row % 8 * (COLUMNS / 8)];
  }
};

// The block's dynamic LDS, aligned as boxes need it.
template <class T> __device__ T& aligned_lds() {
  extern __shared__ __align__(1024) char boxes_in_lds[];
  return reinterpret_cast<T&>(boxes_in_lds);
}

constexpr int BOX_WIDTH = Box<half, 8>::COLUMNS;

__device__ inline unsigned lds_address(const void* pointer) {
  return __cvta_generic_to_shared(pointer);
}

// What wgmma is told of an operand: where it starts, the bytes to the next
// box and to the next eight rows, and that it has a Box's order.
using Descriptor = unsigned long long;

template <int ROWS>
__device__ Descriptor describe(const Box<half, ROWS>& box, int row,
                               int column) {
  const unsigned start = lds_address(&box.values[row][column]);
  constexpr Descriptor NEXT_BOX = sizeof box, EIGHT_ROWS = 8 * 128;
  return start % (1 << 18) / 16 | NEXT_BOX / 16 << 16 |
         EIGHT_ROWS / 16 << 32 | 1ull << 62;
}

// A thread's part of its group's 64 x N sums: pairs of neighbours, in two
// rows of its wave's 16.
template <int N> struct GroupSums {
  static constexpr int SIZE = N / 2;
  float values[SIZE];
  int top = wave_in_block() / (GROUP / WAVE_SIZE) * GROUP_M;  // in the tile

  static __device__ int row_in_wave(int i) {
    return threadIdx.x % WAVE_SIZE / 4 + i / 2 % 2 * 8;
  }
  static __device__ int column(int i) {
    return i / 4 * 8 + threadIdx.x % 4 * 2 + i % 2;
  }
  __device__ float2 pair(int i) const { return {values[i], values[i + 1]}; }

  // The block's tile of C starts at this row and column.
  __device__ void store(Result<float> c, int row, int left) const {
    row += threadIdx.x / WAVE_SIZE * WAVE_M;
#pragma unroll
    for (int i = 0; i < SIZE; i += 2) {
      const int y = row + row_in_wave(i), x = left + column(i);
      if (y >= c.rows || x >= c.columns) continue;
      float* first = c.data + (y * c.columns + x);
      if (c.columns % 2 == 0) {
        *reinterpret_cast<float2*>(first) = pair(i);
      } else {
        first[0] = values[i];
        if (x + 1 < c.columns) first[1] = values[i + 1];
      }
    }
  }
};

// Keeps the compiler from moving a use of the sums across this point.
template <int N> __device__ void pin(GroupSums<N>& sums) {
#pragma unroll
  for (int i = 0; i < sums.SIZE; ++i) {
    asm volatile("" : "+f"(sums.values[i]) :: "memory");
  }
}

// This and `wait_for_products` take any sums that have a `pin`.
template <class Sums> __device__ void begin_products(Sums& sums) {
  pin(sums);
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

__device__ inline void end_batch_of_products() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

template <int LATER, class Sums>
__device__ void wait_for_products(Sums& sums) {
  asm volatile("wgmma.wait_group.sync.aligned %0;" :: "n"(LATER) : "memory");
  pin(sums);
}

// What waves have written to LDS, wgmma and the copy engine see only after
// this fence.
__device__ inline void publish_lds() {
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
}

// The instruction names every register of the sums, here 32 at a time.
#define NAMES_0 \
  "%3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, " \
  "%14, %15, %16, %17, %18, %19, %20, %21, %22, %23, %24, " \
  "%25, %26, %27, %28, %29, %30, %31, %32, %33, %34"
#define NAMES_1 \
  "%35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, " \
  "%46, %47, %48, %49, %50, %51, %52, %53, %54, %55, %56, " \
  "%57, %58, %59, %60, %61, %62, %63, %64, %65, %66"
#define NAMES_2 \
  "%67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, " \
  "%78, %79, %80, %81, %82, %83, %84, %85, %86, %87, %88, " \
  "%89, %90, %91, %92, %93, %94, %95, %96, %97, %98"
#define NAMES_3 \
  "%99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, " \
  "%110, %111, %112, %113, %114, %115, %116, %117, %118, %119, %120, " \
  "%121, %122, %123, %124, %125, %126, %127, %128, %129, %130"
#define FOUR(i) "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3])
#define SIXTEEN(i) FOUR(i), FOUR(i + 4), FOUR(i + 8), FOUR(i + 12)
#define VALUES(part) SIXTEEN(32 * part), SIXTEEN(32 * part + 16)

// The last 1 says that the rows of B run along n, and not along k.
#define WGMMA(width, names, ...)                                            \
  if constexpr (N == width)                                                 \
  asm volatile("{ .reg .pred add; setp.ne.b32 add, %2, 0;\n\t"              \
               "wgmma.mma_async.sync.aligned.m64n" #width "k16.f32.f16.f16" \
               " {" names "}, %0, %1, add, 1, 1, 0, 1; }"                   \
               : "+l"(a), "+l"(b), "+r"(add), __VA_ARGS__)

template <int N>
__device__ void start_product(GroupSums<N>& sums, Descriptor a, Descriptor b,
                              int add) {
  static_assert(N % 64 == 0 && N <= 256, "no such width");
  auto& d = sums.values;
  WGMMA(64, NAMES_0, VALUES(0));
  WGMMA(128, NAMES_0 "," NAMES_1, VALUES(0), VALUES(1));
  WGMMA(192, NAMES_0 "," NAMES_1 "," NAMES_2, VALUES(0), VALUES(1),
        VALUES(2));
  WGMMA(256, NAMES_0 "," NAMES_1 "," NAMES_2 "," NAMES_3, VALUES(0),
        VALUES(1), VALUES(2), VALUES(3));
}

template <int N, int ROWS>
__device__ void start_products(GroupSums<N>& sums, const Box<half, ROWS>& a,
                               const Box<half, BOX_WIDTH>* b, bool add) {
  const Descriptor rows = describe(a, sums.top, 0);
  const Descriptor columns = describe(*b, 0, 0);
  begin_products(sums);
#pragma unroll
  for (int depth = 0; depth < BOX_WIDTH; depth += PRODUCT_K) {
    const int along = depth * sizeof(half), down = along * BOX_WIDTH;
    start_product(sums, rows + along / 16, columns + down / 16,
                  add || depth > 0);
  }
  end_batch_of_products();
}
