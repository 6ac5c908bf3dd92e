// __hip_bfloat16 and __hip_bfloat162.
#pragma once

// Recent releases of hiprtc have ROCm's header built in. This is its include guard.
#ifndef _HIP_INCLUDE_HIP_AMD_DETAIL_HIP_BF16_H_

#include <hipguide/narrow_support.h>

namespace hipguide {

struct Bfloat16 {
  using Bits = unsigned short;
  static constexpr bool fills_pairs = false;
#ifdef __clang__
#if __has_builtin(__builtin_amdgcn_flat_atomic_fadd_v2bf16)
  using AtomicPair = short __attribute__((ext_vector_type(2)));
#define HIPGUIDE_PACKED_ATOMIC __builtin_amdgcn_flat_atomic_fadd_v2bf16
#endif
#endif

  static HIPGUIDE_INLINE float widen(Bits a) { return bit_cast<float>(unsigned(a) << 16); }
  static HIPGUIDE_INLINE Bits narrow(float a) {
#ifdef __gfx950__
    return bit_cast<Bits>(__bf16(a));  // one instruction
#elif defined(__CUDACC_RTC__) && __CUDA_ARCH__ >= 800
    Bits result;
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(result) : "f"(a));
    return result;
#else
    const unsigned bits = bit_cast<unsigned>(a), just_under_half = 0x7fff, quiet_nan = 0x7fc0;
    return a != a ? quiet_nan : (bits + just_under_half + (bits >> 16 & 1)) >> 16;
#endif
  }
  static HIPGUIDE_INLINE Bits fma(Bits a, Bits b, Bits c) {
    return narrow(fmaf(widen(a), widen(b), widen(c)));
  }
};

}  // namespace hipguide

#define HIPGUIDE_ONE __hip_bfloat16
#define HIPGUIDE_TWO __hip_bfloat162
#define HIPGUIDE_RAW_PART unsigned short
#define HIPGUIDE_FORMAT hipguide::Bfloat16
#define HIPGUIDE_NAME(before, after) before##bfloat16##after
#include <hipguide/narrow_types.h>
#include <hipguide/narrow_functions.h>

// ROCm has these for __hip_bfloat16 alone.
HIPGUIDE_INLINE __hip_bfloat16 __double2bfloat16(double a) { return a; }
HIPGUIDE_INLINE __hip_bfloat162 __bfloat162bfloat162(__hip_bfloat16 a) { return {a, a}; }
HIPGUIDE_INLINE __hip_bfloat162 __hmin2(__hip_bfloat162 a, __hip_bfloat162 b) {
  return {__hmin(a.x, b.x), __hmin(a.y, b.y)};
}
HIPGUIDE_INLINE __hip_bfloat162 __hmax2(__hip_bfloat162 a, __hip_bfloat162 b) {
  return {__hmax(a.x, b.x), __hmax(a.y, b.y)};
}

template <class T> HIPGUIDE_INLINE hipguide::OneOf<T, __hip_bfloat16> pow(T, T) {
  static_assert(hipguide::never<T>, "ROCm has no pow of __hip_bfloat16. Convert it to float.");
}

// ROCm shuffles a pair only by the functions that take a mask.
#ifdef __clang__
#define HIPGUIDE_SHUFFLE(name, By)                                                     \
  template <class = void>                                                              \
  HIPGUIDE_INLINE __hip_bfloat16 name(__hip_bfloat16 a, By by, int width = warpSize) { \
    return __ushort_as_bfloat16(name(int(a.__x), by, width));                          \
  }                                                                                    \
  template <class Mask>                                                                \
  HIPGUIDE_INLINE __hip_bfloat162 name##_sync(Mask mask, __hip_bfloat162 a, int by,    \
                                              int width = warpSize) {                  \
    const int bits = name##_sync(mask, hipguide::bit_cast<int>(a), by, width);         \
    return hipguide::bit_cast<__hip_bfloat162>(bits);                                  \
  }
HIPGUIDE_SHUFFLE(__shfl, int)
HIPGUIDE_SHUFFLE(__shfl_up, unsigned)
HIPGUIDE_SHUFFLE(__shfl_down, unsigned)
HIPGUIDE_SHUFFLE(__shfl_xor, int)
#undef HIPGUIDE_SHUFFLE
#endif

#endif
