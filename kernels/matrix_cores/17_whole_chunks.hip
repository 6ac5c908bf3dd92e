// Pad odd rows to whole chunks.
//
// A row that is no multiple of 16 bytes is loaded an element at a time, by
// every block that needs it. A first kernel now does that once, and copies
// it into a longer row. The product is told how far apart the rows lie.
//
// @needs CDNA CDNA2 CDNA3 CDNA4 RDNA3 RDNA3.5 RDNA4 sm_80
// @teaches v_mfma* v_wmma* mma.sync* global_load_lds* cp.async.cg*
// @check_sizes 67x136x40 131x8x2184 19x67x133
#include <hip/hip_runtime.h>

#include "fragment_tile.h"
#include "padded_rows.h"
#include "partition.h"

constexpr bool ROOMY = LDS_KIB >= 144;
constexpr int TILE_M = ROOMY ? 256 : 128;  // @tune 64 128 256
constexpr int TILE_N = 128;  // @tune 128 256
constexpr int TILE_K = ROOMY ? 64 : 32;  // @tune 32 64
constexpr int STAGES = USEFUL_STAGES;

// A block's rows, columns and depth, and a wave's rows and columns.
using Large = FragmentTile<TILE_M, TILE_N, TILE_K, 64, WIDEST_WAVE, STAGES>;
using Small = FragmentTile<64, 64, 64, 32, 32, STAGES>;
using Flat = FragmentTile<16, 64, 128, 16, 16, STAGES>;
constexpr int THREADS = Large::THREADS, FOUR_WAVES = 4 * WAVE_SIZE;
constexpr int LDS_BYTES = Large::LDS_BYTES;
constexpr int SMALL_LDS = Small::LDS_BYTES, FLAT_LDS = Flat::LDS_BYTES;

// The host's unit of time is one multiply-add of a compute unit. However
// few sums it has, one depth takes this long, since it waits for loads.
constexpr int LATENCY = 4'000;
constexpr int LAUNCH = 3'500'000;  // of a second kernel
constexpr int STORE = 320;  // storing sums takes as long as so many depths

template <class Shape>
__global__ void __launch_bounds__(Shape::THREADS)
gemm(const half* a, const half* b, float* c, float* slots, int m, int n,
     int k, int lda, int ldb, int whole, int span, int share) {
  const Partition work{m, n, k, Shape::M, Shape::N, whole, span, share};
  const Piece piece = work.first_piece();
  Shape sums;
  Matrix rows{a, m, k}, columns{b, piece.end, n};
  rows.stride = lda;
  columns.stride = ldb;
  sums.add_product(rows.from(piece.top, piece.depth),
                   columns.from(piece.depth, piece.left));
  if (work.block_shares()) {
    work.store(sums, piece, c, slots);
  } else {
    sums.store(Result{c, m, n}, piece.top, piece.left);
  }
}

/* @host
# Each shape's rows and columns, and its speed beside the first.
shapes = [(TILE_M, TILE_N, 1), (64, 64, 0.68), (16, 64, 0.3)]
plans = []
for shape in range(len(shapes)):
    rows, columns, speed = shapes[shape]
    tiles = ceil_div(m, rows) * ceil_div(n, columns)
    for per_unit in range(1, 7):
        blocks = per_unit * compute_units  # in one round
        pace = max(per_unit * rows * columns / speed, LATENCY)
        time = ceil_div(tiles, blocks) * (k + STORE) * pace
        plans += [(time, shape, tiles, 0, k, k)]
        rest = tiles % blocks
        if rest:
            # Whole tiles deep, in every shape.
            share = 128 * ceil_div(k, 128 * (blocks // rest))
            span = share * ceil_div(k, share)
            depths = tiles // blocks * (k + STORE) + share + 2 * STORE
            time = depths * pace + LAUNCH * (1 + k / share / 32)
            plans += [(time, shape, tiles - rest, rest, span, share)]
time, shape, whole, rest, span, share = min(plans)
rows, columns, speed = shapes[shape]
grid = whole + ceil_div(rest * span, share)
slots = scratch(float, (grid - whole + rest) * rows * columns) if rest else c

# Short rows stay as they are, since padding would multiply their size.
lda, ldb = k, n
if k % 8 and min(n, k) > PAD_TO:
    lda = ceil_div(k, PAD_TO) * PAD_TO
    odd, a = a, scratch(half, m * lda)
    pad_rows<<<ceil_div(m * lda, PAD_TILE), PAD_BLOCK>>>(odd, a, m, k)
if n % 8 and min(n, k) > PAD_TO:
    ldb = ceil_div(n, PAD_TO) * PAD_TO
    odd, b = b, scratch(half, k * ldb)
    pad_rows<<<ceil_div(k * ldb, PAD_TILE), PAD_BLOCK>>>(odd, b, k, n)

if shape == 0:
    gemm<Large><<<grid, THREADS, LDS_BYTES>>>(
        a, b, c, slots, m, n, k, lda, ldb, whole, span, share)
if shape == 1:
    gemm<Small><<<grid, FOUR_WAVES, SMALL_LDS>>>(
        a, b, c, slots, m, n, k, lda, ldb, whole, span, share)
if shape == 2:
    gemm<Flat><<<grid, FOUR_WAVES, FLAT_LDS>>>(
        a, b, c, slots, m, n, k, lda, ldb, whole, span, share)
if rest:
    add_pieces<<<(rows * columns // 4 // ADDERS, rest), ADDERS>>>(
        slots, c, m, n, rows, columns, whole, span, share)
*/
