// __half and __half2.
#pragma once

#include <hipguide/narrow_support.h>

namespace hipguide {

struct Binary16 {
  using Bits = unsigned short;
  static constexpr bool fills_pairs = true;

#ifdef __clang__
  using Pair = _Float16 __attribute__((ext_vector_type(2)));
#if __has_builtin(__builtin_amdgcn_flat_atomic_fadd_v2f16)
  using AtomicPair = Pair;
#define HIPGUIDE_PACKED_ATOMIC __builtin_amdgcn_flat_atomic_fadd_v2f16
#endif

  static HIPGUIDE_INLINE float widen(Bits a) { return bit_cast<_Float16>(a); }
  static HIPGUIDE_INLINE Bits narrow(float a) { return bit_cast<Bits>(_Float16(a)); }
  static HIPGUIDE_INLINE Bits fma(Bits a, Bits b, Bits c) {
    return bit_cast<Bits>(
        __builtin_fmaf16(bit_cast<_Float16>(a), bit_cast<_Float16>(b), bit_cast<_Float16>(c)));
  }
  static HIPGUIDE_INLINE Pair fma(Pair a, Pair b, Pair c) {
    return __builtin_elementwise_fma(a, b, c);
  }
#else
  // With `.rn`, the assembler fuses no product into a sum.
#define HIPGUIDE_ON_PAIRS(op, instruction)                                                  \
  friend HIPGUIDE_INLINE Pair operator op(Pair a, Pair b) {                                 \
    asm(#instruction ".rn.f16x2 %0, %1, %2;" : "=r"(a.bits) : "r"(a.bits), "r"(b.bits));    \
    return a;                                                                               \
  }
  struct Pair {
    unsigned bits;

    HIPGUIDE_ON_PAIRS(+, add)
    HIPGUIDE_ON_PAIRS(-, sub)
    HIPGUIDE_ON_PAIRS(*, mul)
  };
#undef HIPGUIDE_ON_PAIRS

  static HIPGUIDE_INLINE float widen(Bits a) {
    float result;
    asm("cvt.f32.f16 %0, %1;" : "=f"(result) : "h"(a));
    return result;
  }
  static HIPGUIDE_INLINE Bits narrow(float a) {
    Bits result;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(result) : "f"(a));
    return result;
  }
  static HIPGUIDE_INLINE Bits fma(Bits a, Bits b, Bits c) {
    Bits result;
    asm("fma.rn.f16 %0, %1, %2, %3;" : "=h"(result) : "h"(a), "h"(b), "h"(c));
    return result;
  }
  static HIPGUIDE_INLINE Pair fma(Pair a, Pair b, Pair c) {
    asm("fma.rn.f16x2 %0, %1, %2, %0;" : "+r"(c.bits) : "r"(a.bits), "r"(b.bits));
    return c;
  }
#endif
};

}  // namespace hipguide

#define HIPGUIDE_ONE __half
#define HIPGUIDE_TWO __half2
#define HIPGUIDE_RAW_PART __half_raw
#define HIPGUIDE_FORMAT hipguide::Binary16
#define HIPGUIDE_PACKED hipguide::Binary16::Pair
#define HIPGUIDE_NAME(before, after) before##half##after
#include <hipguide/narrow_types.h>
#include <hipguide/narrow_functions.h>

// ROCm has these for __half alone.
HIPGUIDE_INLINE __half __float2half_rn(float a) { return a; }
HIPGUIDE_INLINE __half __uint2half_rn(unsigned a) { return double(a); }
HIPGUIDE_INLINE int __half2int_rd(__half a) { return __float2int_rd(a); }
HIPGUIDE_INLINE int __half2int_ru(__half a) { return __float2int_ru(a); }
HIPGUIDE_INLINE int __half2int_rz(__half a) { return __float2int_rz(a); }
HIPGUIDE_INLINE int __half2int_rn(__half a) { return __float2int_rn(a); }
HIPGUIDE_INLINE __half2 __half2half2(__half a) { return {a, a}; }
HIPGUIDE_INLINE __half2 __float2half2_rn(float a) { return {a, a}; }
HIPGUIDE_INLINE __half2 __floats2half2_rn(float a, float b) { return {a, b}; }
HIPGUIDE_INLINE __half2 make_half2(__half a, __half b) { return {a, b}; }
HIPGUIDE_INLINE __half __ldg(const __half* address) { return *address; }
HIPGUIDE_INLINE __half2 __ldg(const __half2* address) { return *address; }

#ifdef __clang__
template <> constexpr bool hipguide::shuffles<__half> = true;
template <> constexpr bool hipguide::shuffles<__half2> = true;
#endif

// ROCm's __half converts to many types, which leaves a call of C's math functions ambiguous.
#define HIPGUIDE_AMBIGUOUS(name, ...)                                                           \
  template <class T> HIPGUIDE_INLINE hipguide::OneOf<T, __half> name(__VA_ARGS__) {             \
    static_assert(hipguide::never<T>, "ROCm has no " #name " of __half. Convert it to float."); \
  }                                                                                             \
  namespace std {                                                                               \
  using ::name;                                                                                 \
  }
#define HIPGUIDE_OF_ONE(a, b, c, d)                 \
  HIPGUIDE_AMBIGUOUS(a, T) HIPGUIDE_AMBIGUOUS(b, T) \
  HIPGUIDE_AMBIGUOUS(c, T) HIPGUIDE_AMBIGUOUS(d, T)
#define HIPGUIDE_OF_TWO(a, b, c, d)                       \
  HIPGUIDE_AMBIGUOUS(a, T, T) HIPGUIDE_AMBIGUOUS(b, T, T) \
  HIPGUIDE_AMBIGUOUS(c, T, T) HIPGUIDE_AMBIGUOUS(d, T, T)
HIPGUIDE_OF_ONE(floor, ceil, trunc, round)
HIPGUIDE_OF_ONE(rint, nearbyint, sqrt, cbrt)
HIPGUIDE_OF_ONE(exp, exp2, expm1, log)
HIPGUIDE_OF_ONE(log2, log10, log1p, fabs)
HIPGUIDE_OF_ONE(sin, cos, tan, erf)
HIPGUIDE_OF_ONE(asin, acos, atan, erfc)
HIPGUIDE_OF_ONE(sinh, cosh, tanh, asinh)
HIPGUIDE_AMBIGUOUS(acosh, T)
HIPGUIDE_AMBIGUOUS(atanh, T)
HIPGUIDE_OF_TWO(fmin, fmax, fmod, fdim)
HIPGUIDE_OF_TWO(pow, atan2, hypot, copysign)
#ifdef HIPGUIDE_SELDOM
HIPGUIDE_OF_ONE(tgamma, lgamma, logb, ilogb)
#include <hipguide/seldom_half.h>
#endif
#undef HIPGUIDE_AMBIGUOUS
#undef HIPGUIDE_OF_ONE
#undef HIPGUIDE_OF_TWO

using half = __half;
using half2 = __half2;
