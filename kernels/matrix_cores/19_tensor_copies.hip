// Let the copy engine load the tiles.
//
// One thread asks for a whole box, and the engine works out the addresses,
// the swizzle and the edges. The other threads wait at a barrier in LDS that
// counts the bytes as they land.
//
// @needs sm_90a
// @check_sizes 130x260x600
// @teaches cp.async.bulk.tensor*
#include <hip/hip_runtime.h>

#include "padded_rows.h"
#include "tensor_copy.h"
#include "wgmma.h"

constexpr int TILE_M = 128, TILE_N = 256, TILE_K = BOX_WIDTH;
constexpr int STAGES = 4, AHEAD = STAGES - 2;
constexpr int BOXES = TILE_N / BOX_WIDTH;
constexpr int WAVES = TILE_M / WAVE_M, THREADS = WAVES * WAVE_SIZE;

struct Tiles {
  Box<half, TILE_M> a;
  Box<half, TILE_K> b[BOXES];
};

struct Lds {
  Tiles buffers[STAGES];
  Barrier full[STAGES];
};

__device__ void load(Lds& lds, const TensorMap& a, const TensorMap& b,
                     int top, int left, int step) {
  Tiles& tiles = lds.buffers[step % STAGES];
  Barrier& full = lds.full[step % STAGES];
  full.arrive_expecting(sizeof tiles);
  load_box(tiles.a, a, top, step * TILE_K, full);
  for (int j = 0; j < BOXES; ++j) {
    load_box(tiles.b[j], b, step * TILE_K, left + j * BOX_WIDTH, full);
  }
}

__global__ void __launch_bounds__(THREADS, 1)
gemm(const __grid_constant__ TensorMap a, const __grid_constant__ TensorMap b,
     float* c, int m, int n, int steps) {
  Lds& lds = aligned_lds<Lds>();
  const int top = blockIdx.y * TILE_M, left = blockIdx.x * TILE_N;
  if (threadIdx.x == 0) {
    for (Barrier& full : lds.full) full.init(1);
    publish_barriers();
  }

  GroupSums<TILE_N> sums;
  for (int step = -AHEAD; step < steps; ++step) {
    __syncthreads();  // the tiles two back are free
    if (threadIdx.x == 0 && step + AHEAD < steps) {
      load(lds, a, b, top, left, step + AHEAD);
    }
    if (step < 0) continue;

    const Tiles& tiles = lds.buffers[step % STAGES];
    lds.full[step % STAGES].wait(step / STAGES);
    start_products(sums, tiles.a, tiles.b, step > 0);
    wait_for_products<1>(sums);
  }
  wait_for_products<0>(sums);
  sums.store(Result{c, m, n}, top, left);
}

constexpr int LDS_BYTES = sizeof(Lds);

/* @host
if k % 8:
    whole, a = a, scratch(half, m * ceil_div(k, PAD_TO) * PAD_TO)
    pad_rows<<<ceil_div(len(a), PAD_TILE), PAD_BLOCK>>>(whole, a, m, k)
if n % 8:
    whole, b = b, scratch(half, k * ceil_div(n, PAD_TO) * PAD_TO)
    pad_rows<<<ceil_div(len(b), PAD_TILE), PAD_BLOCK>>>(whole, b, k, n)
a, b = tensor_map(a, m, k, TILE_M), tensor_map(b, k, n, TILE_K)
grid = ceil_div(n, TILE_N), ceil_div(m, TILE_M)
gemm<<<grid, THREADS, LDS_BYTES>>>(a, b, c, m, n, ceil_div(k, TILE_K))
*/
