// March along z, and keep the planes in registers.
//
// The plane above one point is the middle plane of the next, and the plane
// below the one after. A thread that computes them in turn loads its tile
// once, where three blocks did. No cache has to keep a plane, so this step
// needs no bands.
//
// @parent nontemporal
// @watch global_lines
#include <hip/hip_runtime.h>

#include "nontemporal_store.h"

constexpr int BLOCK = 256;  // @tune 128 256 512
constexpr int ROWS = 4;     // @tune 2 4 8
constexpr int DEPTH = 32;   // @tune 4 8 16 32 64
constexpr int THREADS_PER_CU = 2048;
// Waves on a SIMD, or blocks on NVIDIA. Told how many registers that leaves,
// NVIDIA's compiler uses them to start more of a plane's loads together.
constexpr int MIN_WAVES = 2;  // @tune 2 4

// A neighbour outside the box is replaced by the nearest point inside.
__device__ unsigned moved(int i, int by, int extent) {
  return by < 0 ? max(i + by, 0) : min(i + by, extent - 1);
}

__global__ void __launch_bounds__(BLOCK, MIN_WAVES)
laplacian(const double* u, double* f, int nx, int ny, int nz, int depth) {
  const unsigned thread = blockIdx.x * BLOCK + threadIdx.x;
  const unsigned places = nx * ((ny - 1) / ROWS + 1);
  const unsigned place = thread % places;  // in a plane
  const int x = place % nx, y = place / nx * ROWS;
  const int z = thread / places * depth;
  if (z >= nz) return;

  const auto at = [=](int dx, int dy, int dz) {
    const double* plane = u + moved(z, dz, nz) * nx * ny;
    const double* column = plane + moved(x, dx, nx);
    return column[moved(y, dy, ny) * nx];
  };

  // Each of the sums waits for its last term, which is in the next plane.
  double below[ROWS], sums[ROWS] = {};
  for (int r = 0; r < ROWS; ++r) below[r] = at(0, r, -1);

#pragma unroll 1
  for (int dz = 0; dz <= min(depth, nz - z); ++dz) {
    double here[ROWS], in_plane[ROWS];
#pragma unroll
    for (int r = 0; r < ROWS; ++r) {
      here[r] = at(0, r, dz);
      in_plane[r] = at(0, r - 1, dz) + at(-1, r, dz) - 6 * here[r];
      in_plane[r] += at(1, r, dz) + at(0, r + 1, dz);
    }

#pragma unroll
    for (int r = 0; r < ROWS; ++r) {
      if (dz > 0 && y + r < ny) {
        double* to = f + ((z + dz - 1) * ny + y + r) * nx + x;
        store_nontemporal(to, sums[r] + here[r]);
      }
      sums[r] = below[r] + in_plane[r];
      below[r] = here[r];
    }
  }
}

/* @host
places = nx * ceil_div(ny, ROWS)
# A small box gets short marches, so that there are threads for every CU.
depth = min(DEPTH, ceil_div(places * nz, compute_units * THREADS_PER_CU))
grid = ceil_div(places * ceil_div(nz, depth), BLOCK)
laplacian<<<grid, BLOCK>>>(u, f, nx, ny, nz, depth)
*/
