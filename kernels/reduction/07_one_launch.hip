// Let one more block collect the others' sums.
//
// That saves the second launch. Each sum passes through a mailbox of one
// word, which is its own flag, so there is no counter and no fence.
// Launches that may overlap, as on two streams, each need their own boxes.
//
// @check_sizes 280001
#include <hip/hip_runtime.h>

#include "handover.h"
#include "wave.h"

constexpr int BLOCK = 512;  // @tune 64 128 256 512 1024
constexpr int BLOCKS_PER_CU = 16;  // @tune 4 8 16 32 64 128
constexpr int LOADS = 4;  // @tune 1 2 4 8
constexpr int TILE = 4 * LOADS * BLOCK;
constexpr int WAVES = BLOCK / WAVE_SIZE;
constexpr int MAILBOXES = 16384;

// Zero means empty. They start so, and every launch leaves them so.
__device__ unsigned mailboxes[MAILBOXES];

// A sum of zero travels as -0.0f, which has a bit set and adds nothing.
__device__ void post(unsigned* mailbox, float sum) {
  const unsigned bits = __float_as_uint(sum);
  store_relaxed(mailbox, bits ? bits : 0x80000000u);
}

// Waits for the sum, and empties the box for the next launch.
__device__ float collect(unsigned* mailbox) {
  unsigned bits = 0;
  while (!bits) bits = load_relaxed(mailbox);
  store_relaxed(mailbox, 0u);
  return __uint_as_float(bits);
}

// Lane 0 gets the sum of all lanes.
__device__ float wave_sum(float value) {
  for (int stride = WAVE_SIZE / 2; stride > 0; stride /= 2) {
    value += __shfl_down(value, stride);
  }
  return value;
}

// This thread's part of the tile that starts at `first`. Only the last
// tile needs a guard, so a whole one's loads are all in flight together.
__device__ float sum_of_tile(const float* input, size_t first, size_t n) {
  float sum = 0.0f;
  if (first + TILE <= n) {
    const float4* fours = reinterpret_cast<const float4*>(input + first);
    for (int load = 0; load < LOADS; ++load) {
      const float4 four = fours[load * BLOCK + threadIdx.x];
      sum += (four.x + four.y) + (four.z + four.w);
    }
    return sum;
  }
  for (size_t i = first + threadIdx.x; i < n; i += BLOCK) sum += input[i];
  return sum;
}

__global__ void reduce(const float* input, float* total, size_t n) {
  __shared__ float partial[WAVES];
  const unsigned thread = threadIdx.x;
  const unsigned workers = gridDim.x - 1;  // all blocks but the last

  float sum = 0.0f;
  if (blockIdx.x < workers) {
    for (size_t tile = blockIdx.x; tile * TILE < n; tile += workers) {
      sum += sum_of_tile(input, tile * TILE, n);
    }
  } else {  // no other block waits, so they all get their turn to run
    for (unsigned worker = thread; worker < workers; worker += BLOCK) {
      sum += collect(&mailboxes[worker]);
    }
  }

  sum = wave_sum(sum);
  if (thread % WAVE_SIZE == 0) partial[thread / WAVE_SIZE] = sum;
  __syncthreads();  // every wave's sum is in LDS

  if (thread == 0) {
    for (int wave = 1; wave < WAVES; ++wave) sum += partial[wave];
    if (blockIdx.x < workers) post(&mailboxes[blockIdx.x], sum);
    else *total = sum;
  }
}

/* @host
workers = min(ceil_div(n, TILE), BLOCKS_PER_CU * compute_units, MAILBOXES)
reduce<<<workers + 1, BLOCK>>>(input, sum, n)
*/
