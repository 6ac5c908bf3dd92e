// Let the copy engine store C too.
//
// A wave's own store covers 32 bytes in each of eight rows. Through LDS the
// sums leave as whole cache lines, and the wave fills one box while the last
// is still on its way.
//
// @needs sm_90a
// @check_sizes 130x260x600
// @teaches cp.async.bulk.wait_group*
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

using Outgoing = Box<float, WAVE_M>;

// The buffers form a ring, which both roles go round at their own pace.
struct Lds {
  Tiles buffers[STAGES];
  Outgoing outgoing[CONSUMERS][2];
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

// A wave fills one of its two boxes while the engine empties the other.
__device__ void store(const GroupSums<TILE_N>& sums, Outgoing (&boxes)[2],
                      const TensorMap& c, int top, int left) {
  constexpr int SHARE = Outgoing::COLUMNS / 2;  // a thread's sums in a box
#pragma unroll
  for (int j = 0; j < sums.SIZE / SHARE; ++j) {
    Outgoing& box = boxes[j % 2];
    wait_for_stores<1>();
    __syncwarp();  // the engine has read this box
    for (int i = 0; i < SHARE; i += 2) {
      float& first = box.at(sums.row_in_wave(i), sums.column(i));
      reinterpret_cast<float2&>(first) = sums.pair(j * SHARE + i);
    }
    publish_lds();
    __syncwarp();  // the box is whole
    if (is_leader()) store_box(box, c, top, left + j * Outgoing::COLUMNS);
  }
}

__global__ void __launch_bounds__(THREADS, 1)
gemm(const __grid_constant__ TensorMap a, const __grid_constant__ TensorMap b,
     const __grid_constant__ TensorMap c, int steps) {
  Lds& lds = aligned_lds<Lds>();
  const int top = blockIdx.y * TILE_M, left = blockIdx.x * TILE_N;
  if (threadIdx.x == 0) {
    for (Barrier& full : lds.full) full.init(1);
    for (Barrier& vacant : lds.vacant) vacant.init(CONSUMERS);
    publish_barriers();
  }
  __syncthreads();  // the barriers are ready

  if (const int wave = wave_in_block(); wave < CONSUMERS) {
    GroupSums<TILE_N> sums;
    consume(lds, sums, steps);
    store(sums, lds.outgoing[wave], c, top + wave * WAVE_M, left);
    wait_for_stores<0>();  // the boxes must outlast them
  } else if (is_leader()) {
    produce(lds, a, b, top, left, steps);
  }
}

// The engine cannot store rows that are no multiple of 16 bytes either.
__global__ void unpad_rows(const float* out, float* c, int m, int n,
                           int stride) {
  const unsigned at = blockIdx.x * PAD_BLOCK + threadIdx.x;
  if (at < m * n) c[at] = out[size_t(at / n) * stride + at % n];
}

constexpr int LDS_BYTES = sizeof(Lds);

/* @host
if k % 8:
    whole, a = a, scratch(half, m * ceil_div(k, PAD_TO) * PAD_TO)
    pad_rows<<<ceil_div(len(a), PAD_TILE), PAD_BLOCK>>>(whole, a, m, k)
if n % 8:
    whole, b = b, scratch(half, k * ceil_div(n, PAD_TO) * PAD_TO)
    pad_rows<<<ceil_div(len(b), PAD_TILE), PAD_BLOCK>>>(whole, b, k, n)
stride = ceil_div(n, 4) * 4
out = c if stride == n else scratch(float, m * stride)
a, b = tensor_map(a, m, k, TILE_M), tensor_map(b, k, n, TILE_K)
sums = tensor_map(out, m, n, WAVE_M)
grid = ceil_div(n, TILE_N), ceil_div(m, TILE_M)
gemm<<<grid, THREADS, LDS_BYTES>>>(a, b, sums, ceil_div(k, TILE_K))
if stride != n:
    grid = ceil_div(m * n, PAD_BLOCK)
    unpad_rows<<<grid, PAD_BLOCK>>>(out, c, m, n, stride)
*/
