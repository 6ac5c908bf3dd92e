// Give the waves roles: one produces tiles, and eight consume them.
//
// The producer refills a buffer as soon as the consumers have left it, so it
// runs further ahead. No wave waits for the whole block any more, but only
// for the one buffer that it needs next.
//
// @needs sm_90a
// @check_sizes 130x260x600
#include <hip/hip_runtime.h>

#include "padded_rows.h"
#include "tensor_copy.h"
#include "wgmma.h"

constexpr int TILE_M = 128, TILE_N = 256, TILE_K = BOX_WIDTH;
constexpr int STAGES = 4;
constexpr int BOXES = TILE_N / BOX_WIDTH;
constexpr int CONSUMERS = TILE_M / WAVE_M;  // waves, and one more produces
constexpr int THREADS = (CONSUMERS + 1) * WAVE_SIZE;

struct Tiles {
  Box<half, TILE_M> a;
  Box<half, TILE_K> b[BOXES];
};

// The buffers form a ring, which both roles go round at their own pace.
struct Lds {
  Tiles buffers[STAGES];
  Barrier full[STAGES], vacant[STAGES];
};

__device__ void produce(Lds& lds, const TensorMap& a, const TensorMap& b,
                        int top, int left, int steps) {
  for (int step = 0; step < steps; ++step) {
    Tiles& tiles = lds.buffers[step % STAGES];
    Barrier& full = lds.full[step % STAGES];
    lds.vacant[step % STAGES].wait(step / STAGES - 1);
    full.arrive_expecting(sizeof tiles);
    load_box(tiles.a, a, top, step * TILE_K, full);
    for (int j = 0; j < BOXES; ++j) {
      load_box(tiles.b[j], b, step * TILE_K, left + j * BOX_WIDTH, full);
    }
  }
}

__device__ void consume(Lds& lds, GroupSums<TILE_N>& sums, int steps) {
  const bool leads = threadIdx.x % WAVE_SIZE == 0;
  for (int step = 0; step < steps; ++step) {
    const Tiles& tiles = lds.buffers[step % STAGES];
    lds.full[step % STAGES].wait(step / STAGES);
    start_products(sums, tiles.a, tiles.b, step > 0);
    wait_for_products<1>(sums);  // which frees the tiles of the step before
    if (leads && step > 0) lds.vacant[(step - 1) % STAGES].arrive();
  }
  wait_for_products<0>(sums);
}

__global__ void __launch_bounds__(THREADS, 1)
gemm(const __grid_constant__ TensorMap a, const __grid_constant__ TensorMap b,
     float* c, int m, int n, int steps) {
  Lds& lds = aligned_lds<Lds>();
  const int top = blockIdx.y * TILE_M, left = blockIdx.x * TILE_N;
  if (threadIdx.x == 0) {
    for (Barrier& full : lds.full) full.init(1);
    for (Barrier& vacant : lds.vacant) vacant.init(CONSUMERS);
    publish_barriers();
  }
  __syncthreads();  // the barriers are ready

  if (wave_in_block() < CONSUMERS) {
    GroupSums<TILE_N> sums;
    consume(lds, sums, steps);
    sums.store(Result{c, m, n}, top, left);
  } else if (is_leader()) {
    produce(lds, a, b, top, left, steps);
  }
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
