// Split k where C has too few tiles to fill the GPU.
//
// Each part of k is one more piece of work for the same blocks, and a second
// kernel adds the parts' sums in a fixed order. The rule charges a plan for
// that kernel, so only a small C with a long k is split.
//
// @needs sm_90a
// @check_sizes 2100x2301x300 70x130x5001
#include <hip/hip_runtime.h>

#include "padded_rows.h"
#include "tensor_copy.h"
#include "wgmma.h"

constexpr int TILE_K = BOX_WIDTH;
constexpr int BAND = 16;  // rows of tiles; @tune 4 8 16 32
constexpr int LDS_BYTES = 225 * 1024;

// Roughly what it costs to add the parts up.
constexpr int LAUNCH_CYCLES = 4000, SUMS_PER_CYCLE = 400;

using Outgoing = Box<float, WAVE_M>;

// The buffers form a ring, which both roles go round at their own pace.
template <int TILE_M, int TILE_N> struct Lds {
  struct Tiles {
    Box<half, TILE_M> a;
    Box<half, TILE_K> b[TILE_N / BOX_WIDTH];
  };
  static constexpr int CONSUMERS = TILE_M / WAVE_M;  // one more wave produces
  static constexpr int STAGES =
      (LDS_BYTES - 1024 - CONSUMERS * 2 * sizeof(Outgoing)) / sizeof(Tiles);

  Tiles buffers[STAGES];
  Outgoing outgoing[CONSUMERS][2];
  Barrier full[STAGES], vacant[STAGES];
};

struct Place {
  int row, column;  // in tiles
  int part;  // of k
};

// Tiles are numbered down the columns of one band after another, so those
// in work at once form a block, and share their inputs in L2.
struct Order {
  unsigned down, across, parts;

  __device__ unsigned count() const { return down * across * parts; }
  __device__ Place place_of(unsigned i) const {
    const unsigned part = i / (down * across), tile = i % (down * across);
    const unsigned first = tile / (BAND * across) * BAND;
    const unsigned height = min(unsigned(BAND), down - first);
    const unsigned within = tile - first * across;
    return {int(first + within % height), int(within / height), int(part)};
  }
};

// `turn` counts the steps of all the block's tiles so far.
//
// Rows past an edge take the engine time too, so it is spared those that a
// short A lacks, and the boxes past n. No sum of theirs is stored.
template <int TILE_M, int TILE_N>
__device__ void produce(Lds<TILE_M, TILE_N>& lds, const TensorMap& a,
                        const TensorMap& b, int m, int n, Place place,
                        int first, int end, unsigned& turn) {
  constexpr int STAGES = Lds<TILE_M, TILE_N>::STAGES;
  const int top = place.row * TILE_M, left = place.column * TILE_N;
  const int boxes = (min(n - left, TILE_N) - 1) / BOX_WIDTH + 1;
  const int rows = min(m, TILE_M) + boxes * TILE_K;
  for (int step = first; step < end; ++step, ++turn) {
    auto& tiles = lds.buffers[turn % STAGES];
    Barrier& full = lds.full[turn % STAGES];
    lds.vacant[turn % STAGES].wait(turn / STAGES - 1);
    full.arrive_expecting(rows * BOX_WIDTH * sizeof(half));
    load_box(tiles.a, a, top, step * TILE_K, full);
#pragma unroll
    for (int j = 0; j < TILE_N / BOX_WIDTH; ++j) {
      if (j >= boxes) break;
      load_box(tiles.b[j], b, step * TILE_K, left + j * BOX_WIDTH, full);
    }
  }
}

template <int TILE_M, int TILE_N>
__device__ void consume(Lds<TILE_M, TILE_N>& lds, GroupSums<TILE_N>& sums,
                        int steps, unsigned& turn) {
  constexpr int STAGES = Lds<TILE_M, TILE_N>::STAGES;
  const bool leads = threadIdx.x % WAVE_SIZE == 0;
  for (int step = 0; step < steps; ++step, ++turn) {
    const auto& tiles = lds.buffers[turn % STAGES];
    lds.full[turn % STAGES].wait(turn / STAGES);
    start_products(sums, tiles.a, tiles.b, step > 0);
    wait_for_products<1>(sums);  // which frees the tiles of the step before
    if (leads && step > 0) lds.vacant[(turn - 1) % STAGES].arrive();
  }
  wait_for_products<0>(sums);
  if (leads) lds.vacant[(turn - 1) % STAGES].arrive();
}

// A wave fills one of its two boxes while the engine empties the other.
template <int TILE_N>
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

// The parts' sums lie one under another, and no wave's rows are in two.
__device__ int height_of_part(int m) {
  return (m + WAVE_M - 1) / WAVE_M * WAVE_M;
}

template <int TILE_M, int TILE_N>
__global__ void __launch_bounds__((TILE_M / WAVE_M + 1) * WAVE_SIZE, 1)
gemm(const __grid_constant__ TensorMap a, const __grid_constant__ TensorMap b,
     const __grid_constant__ TensorMap c, int m, int n, int steps, int each) {
  auto& lds = aligned_lds<Lds<TILE_M, TILE_N>>();
  constexpr int CONSUMERS = Lds<TILE_M, TILE_N>::CONSUMERS;
  if (threadIdx.x == 0) {
    for (Barrier& full : lds.full) full.init(1);
    for (Barrier& vacant : lds.vacant) vacant.init(CONSUMERS);
    publish_barriers();
  }
  __syncthreads();  // the barriers are ready

  const Order order{(m - 1u) / TILE_M + 1, (n - 1u) / TILE_N + 1,
                    (steps - 1u) / each + 1};
  unsigned turn = 0;
  if (const int wave = wave_in_block(); wave < CONSUMERS) {
    GroupSums<TILE_N> sums;
    for (unsigned i = blockIdx.x; i < order.count(); i += gridDim.x) {
      const Place place = order.place_of(i);
      consume(lds, sums, min(each, steps - place.part * each), turn);
      const int top = place.row * TILE_M + wave * WAVE_M;
      if (top >= m) continue;
      store(sums, lds.outgoing[wave], c, place.part * height_of_part(m) + top,
            place.column * TILE_N);
    }
    wait_for_stores<0>();  // the boxes must outlast them
  } else if (is_leader()) {
    for (unsigned i = blockIdx.x; i < order.count(); i += gridDim.x) {
      const Place place = order.place_of(i);
      const int first = place.part * each, end = min(first + each, steps);
      produce(lds, a, b, m, n, place, first, end, turn);
    }
  }
}

// With one part, this only drops what pads the rows to 16 bytes.
__global__ void add_parts(const float* out, float* c, int m, int n,
                          int stride, int parts) {
  const unsigned at = blockIdx.x * PAD_BLOCK + threadIdx.x;
  if (at >= m * n) return;
  float sum = 0.0f;
#pragma unroll 8
  for (int part = 0; part < parts; ++part) {
    sum += out[size_t(part * height_of_part(m) + at / n) * stride + at % n];
  }
  c[at] = sum;
}

/* @host
steps, plans = ceil_div(k, TILE_K), []
for tile_m, tile_n in (128, 256), (128, 192), (128, 128), (64, 128), (64, 64):
    tiles = ceil_div(m, tile_m) * ceil_div(n, tile_n)
    # A step's products and a share of its loads, or the least for any step.
    cycles = max(tile_m * tile_n // 32 + (tile_m + tile_n) // 2, 256)
    for each in steps, ceil_div(steps, max(1, compute_units // tiles)):
        parts = ceil_div(steps, each)
        cost = ceil_div(tiles * parts, compute_units) * each * cycles
        if parts > 1:
            cost += LAUNCH_CYCLES + parts * m * n // SUMS_PER_CYCLE
        plans += [(cost, tile_m, tile_n, tiles, parts, each)]
cost, tile_m, tile_n, tiles, parts, each = min(plans)

if k % 8:
    whole, a = a, scratch(half, m * ceil_div(k, PAD_TO) * PAD_TO)
    pad_rows<<<ceil_div(len(a), PAD_TILE), PAD_BLOCK>>>(whole, a, m, k)
if n % 8:
    whole, b = b, scratch(half, k * ceil_div(n, PAD_TO) * PAD_TO)
    pad_rows<<<ceil_div(len(b), PAD_TILE), PAD_BLOCK>>>(whole, b, k, n)
stride = ceil_div(n, 4) * 4
out, height = c, m
if parts > 1 or stride != n:
    height = parts * ceil_div(m, WAVE_M) * WAVE_M
    out = scratch(float, height * stride)
a, b = tensor_map(a, m, k, min(m, tile_m)), tensor_map(b, k, n, TILE_K)
sums = tensor_map(out, height, n, WAVE_M)
grid = min(tiles * parts, compute_units)
block = (tile_m // WAVE_M + 1) * WAVE_SIZE
if (tile_m, tile_n) == (128, 256):
    gemm<128, 256><<<grid, block, LDS_BYTES>>>(a, b, sums, m, n, steps, each)
elif (tile_m, tile_n) == (128, 192):
    gemm<128, 192><<<grid, block, LDS_BYTES>>>(a, b, sums, m, n, steps, each)
elif (tile_m, tile_n) == (128, 128):
    gemm<128, 128><<<grid, block, LDS_BYTES>>>(a, b, sums, m, n, steps, each)
elif (tile_m, tile_n) == (64, 128):
    gemm<64, 128><<<grid, block, LDS_BYTES>>>(a, b, sums, m, n, steps, each)
else:
    gemm<64, 64><<<grid, block, LDS_BYTES>>>(a, b, sums, m, n, steps, each)
if parts > 1 or stride != n:
    grid = ceil_div(m * n, PAD_BLOCK)
    add_parts<<<grid, PAD_BLOCK>>>(out, c, m, n, stride, parts)
*/
