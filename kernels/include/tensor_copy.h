// Hopper's copy engine (TMA), which moves a whole Box between a matrix and
// LDS for one instruction of one thread, and the barriers that it signals.
// Past the matrix's edges, it loads zeros and stores nothing.
#pragma once

#include "wgmma.h"

// A matrix's address and shape and a box's height, from the host block's
// `tensor_map`. A kernel takes it as a `const __grid_constant__` parameter.
struct alignas(64) TensorMap {
  char opaque[128];
};

// True in one lane of a whole wave, and always the same. Unlike a test of the
// lane's number, it tells the compiler that a copy is started only once.
__device__ inline bool is_leader() {
  int elected;
  asm volatile("{ .reg .pred one; elect.sync _|one, -1;\n\t"
               "selp.b32 %0, 1, 0, one; }" : "=r"(elected));
  return elected;
}

// A barrier in LDS, at which those who arrive do not wait. It opens when all
// have arrived and all the expected bytes have landed, and then starts over.
struct Barrier {
  unsigned long long state;

  __device__ void init(int arrivals) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;"
                 :: "r"(lds_address(this)), "r"(arrivals) : "memory");
  }
  __device__ void arrive() {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];"
                 :: "r"(lds_address(this)) : "memory");
  }
  __device__ void arrive_expecting(int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
                 :: "r"(lds_address(this)), "r"(bytes) : "memory");
  }

  // Arrives at this barrier's twin, in a block of the same cluster.
  __device__ void arrive_in(int block) {
    asm volatile("{ .reg .b32 twin;\n\t"
                 "mapa.shared::cluster.u32 twin, %0, %1;\n\t"
                 "mbarrier.arrive.shared::cluster.b64 _, [twin]; }"
                 :: "r"(lds_address(this)), "r"(block) : "memory");
  }

  // Waits for its opening of this number, from 0. It keeps only the number's
  // lowest bit, so opening -1 counts as past, and no one may fall two behind.
  __device__ void wait(int opening) {
    asm volatile("{ .reg .pred open;\n\t"
                 "again: mbarrier.try_wait.parity.shared::cta.b64"
                 " open, [%0], %1;\n\t"
                 "@!open bra again; }"
                 :: "r"(lds_address(this)), "r"(opening & 1) : "memory");
  }
};

// After `init`, so that the copy engine and other blocks see the barriers.
__device__ inline void publish_barriers() {
  asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
  publish_lds();
}

// Starts to fill the box from this corner of the matrix. With BLOCKS over 1,
// the bytes land in that many blocks of the cluster, and count in each.
template <int BLOCKS = 1, class T, int ROWS>
__device__ void load_box(Box<T, ROWS>& box, const TensorMap& matrix, int row,
                         int column, Barrier& landed) {
#define LOAD(multicast, blocks)                                           \
  asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global"           \
               ".mbarrier::complete_tx::bytes" multicast                  \
               " [%0], [%1, {%2, %3}], [%4]" blocks ";"                   \
               :: "r"(lds_address(&box)), "l"(&matrix), "r"(column),      \
                  "r"(row), "r"(lds_address(&landed)),                    \
                  "h"((unsigned short)((1 << BLOCKS) - 1)) : "memory")
  if constexpr (BLOCKS == 1) LOAD("", "");
  else LOAD(".multicast::cluster", ", %5");
#undef LOAD
}

// The store is non-temporal: its lines leave L2 before those of the inputs.
template <class T, int ROWS>
__device__ void store_box(const Box<T, ROWS>& box, const TensorMap& matrix,
                          int row, int column) {
  asm volatile("{ .reg .b64 policy;\n\t"
               "createpolicy.fractional.L2::evict_first.b64 policy;\n\t"
               "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group"
               ".L2::cache_hint [%0, {%1, %2}], [%3], policy;\n\t"
               "cp.async.bulk.commit_group; }"
               :: "l"(&matrix), "r"(column), "r"(row), "r"(lds_address(&box))
               : "memory");
}

// Until all this thread's stores but the LATER last have read their boxes.
template <int LATER> __device__ void wait_for_stores() {
  asm volatile("cp.async.bulk.wait_group.read %0;" :: "n"(LATER) : "memory");
}

// Waits for all the threads of the cluster. It publishes no writes.
__device__ inline void sync_cluster() {
  asm volatile("barrier.cluster.arrive.relaxed;\n\t"
               "barrier.cluster.wait;" ::: "memory");
}
