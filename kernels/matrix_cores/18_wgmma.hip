// Multiply with wgmma, straight from LDS.
//
// Hopper reaches its full rate only with this instruction. No operand passes
// through a register, so a thread has room for 128 sums, and the products of
// one step still run while the next step's are started.
//
// @parent pipelined
// @needs sm_90a
// @check_sizes 130x260x600
// @teaches wgmma.mma_async*
#include <hip/hip_runtime.h>

#include "async_copy.h"
#include "padded_rows.h"
#include "wgmma.h"

constexpr int TILE_M = 128, TILE_N = 256, TILE_K = BOX_WIDTH;
constexpr int STAGES = 4, AHEAD = STAGES - 2;
constexpr int BOXES = TILE_N / BOX_WIDTH;
constexpr int WAVES = TILE_M / WAVE_M, THREADS = WAVES * WAVE_SIZE;

struct Tiles {
  Box<half, TILE_M> a;
  Box<half, TILE_K> b[BOXES];
};

template <int ROWS>
__device__ void start_copy(Box<half, ROWS>& box, Matrix<half> from) {
  for (int i = 0; i < ROWS; i += THREADS / 8) {
    const int row = i + threadIdx.x / 8, column = threadIdx.x % 8 * 8;
    copy_to_lds(reinterpret_cast<Chunk*>(&box.at(row, column)),
                from.address(row, column), from.holds(row, column));
  }
}

__global__ void __launch_bounds__(THREADS, 1)
gemm(const half* a, const half* b, float* c, int m, int n, int k,
     int stride_a, int stride_b) {
  auto& buffers = aligned_lds<Tiles[STAGES]>();
  const int top = blockIdx.y * TILE_M, left = blockIdx.x * TILE_N;
  const auto load = [&](int step) {
    Tiles& tiles = buffers[step % STAGES];
    const int depth = step * TILE_K;
    const Matrix rows{a + size_t(top) * stride_a, m - top, stride_a};
    const Matrix columns{b + size_t(depth) * stride_b, k - depth, stride_b};
    start_copy(tiles.a, rows.from(0, depth));
    for (int j = 0; j < BOXES; ++j) {
      start_copy(tiles.b[j], columns.from(0, left + j * BOX_WIDTH));
    }
    end_batch_of_copies();
  };

  GroupSums<TILE_N> sums;
  for (int step = 0; step < AHEAD; ++step) load(step);
  for (int step = 0; step * TILE_K < k; ++step) {
    wait_for_copies<AHEAD - 1>();
    publish_lds();
    __syncthreads();  // these tiles are whole, and those two back are free

    const Tiles& tiles = buffers[step % STAGES];
    start_products(sums, tiles.a, tiles.b, step > 0);
    load(step + AHEAD);
    wait_for_products<1>(sums);
  }
  wait_for_copies<0>();  // the last ones lie past k, but still write to LDS
  wait_for_products<0>(sums);
  sums.store(Result{c, m, n}, top, left);
}

constexpr int LDS_BYTES = sizeof(Tiles[STAGES]);

/* @host
if k % 8:
    whole, a = a, scratch(half, m * ceil_div(k, PAD_TO) * PAD_TO)
    pad_rows<<<ceil_div(len(a), PAD_TILE), PAD_BLOCK>>>(whole, a, m, k)
if n % 8:
    whole, b = b, scratch(half, k * ceil_div(n, PAD_TO) * PAD_TO)
    pad_rows<<<ceil_div(len(b), PAD_TILE), PAD_BLOCK>>>(whole, b, k, n)
grid = ceil_div(n, TILE_N), ceil_div(m, TILE_M)
gemm<<<grid, THREADS, LDS_BYTES>>>(a, b, c, m, n, k, len(a) // m, len(b) // k)
*/
