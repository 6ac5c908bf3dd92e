// The functions on a 16-bit float and its pair. Included after narrow_types.h, for each format.

#define HIPGUIDE_CONVERT(before, after, From, To, result) \
  HIPGUIDE_INLINE To HIPGUIDE_NAME(before, after)(From a) { return result; }
#define HIPGUIDE_PAIR_UP(before, after, From, low, high) \
  HIPGUIDE_INLINE HIPGUIDE_TWO HIPGUIDE_NAME(before, after)(From a, From b) { return {low, high}; }

HIPGUIDE_CONVERT(__float2, , float, HIPGUIDE_ONE, a)
HIPGUIDE_CONVERT(__int2, _rn, int, HIPGUIDE_ONE, double(a))
HIPGUIDE_CONVERT(__, 2float, HIPGUIDE_ONE, float, a)
HIPGUIDE_CONVERT(__, _as_short, HIPGUIDE_ONE, short, a.__x)
HIPGUIDE_CONVERT(__, _as_ushort, HIPGUIDE_ONE, unsigned short, a.__x)
HIPGUIDE_CONVERT(__short_as_, , short, HIPGUIDE_ONE, hipguide::bit_cast<HIPGUIDE_ONE>(a))
HIPGUIDE_CONVERT(__ushort_as_, , unsigned short, HIPGUIDE_ONE, hipguide::bit_cast<HIPGUIDE_ONE>(a))

HIPGUIDE_CONVERT(__float22, 2_rn, float2, HIPGUIDE_TWO, HIPGUIDE_TWO(a.x, a.y))
HIPGUIDE_CONVERT(__, 22float2, HIPGUIDE_TWO, float2, make_float2(a.x, a.y))
HIPGUIDE_CONVERT(__low2, , HIPGUIDE_TWO, HIPGUIDE_ONE, a.x)
HIPGUIDE_CONVERT(__high2, , HIPGUIDE_TWO, HIPGUIDE_ONE, a.y)
HIPGUIDE_CONVERT(__low2, 2, HIPGUIDE_TWO, HIPGUIDE_TWO, HIPGUIDE_TWO(a.x, a.x))
HIPGUIDE_CONVERT(__high2, 2, HIPGUIDE_TWO, HIPGUIDE_TWO, HIPGUIDE_TWO(a.y, a.y))
HIPGUIDE_PAIR_UP(__halves2, 2, HIPGUIDE_ONE, a, b)
HIPGUIDE_PAIR_UP(__lows2, 2, HIPGUIDE_TWO, a.x, b.x)
HIPGUIDE_PAIR_UP(__highs2, 2, HIPGUIDE_TWO, a.y, b.y)
HIPGUIDE_INLINE float __low2float(HIPGUIDE_TWO a) { return a.x; }
HIPGUIDE_INLINE float __high2float(HIPGUIDE_TWO a) { return a.y; }
HIPGUIDE_INLINE HIPGUIDE_TWO __lowhigh2highlow(HIPGUIDE_TWO a) { return {a.y, a.x}; }

#define HIPGUIDE_UNARY(one, two, result)                              \
  HIPGUIDE_INLINE HIPGUIDE_ONE one(HIPGUIDE_ONE a) { return result; } \
  HIPGUIDE_INLINE HIPGUIDE_TWO two(HIPGUIDE_TWO a) { return {one(a.x), one(a.y)}; }
#define HIPGUIDE_MATH(name) HIPGUIDE_UNARY(h##name, h2##name, name##f(a))
#define HIPGUIDE_OPERATOR(one, two, op)                                               \
  HIPGUIDE_INLINE HIPGUIDE_ONE one(HIPGUIDE_ONE a, HIPGUIDE_ONE b) { return a op b; } \
  HIPGUIDE_INLINE HIPGUIDE_TWO two(HIPGUIDE_TWO a, HIPGUIDE_TWO b) { return a op b; }
#define HIPGUIDE_BINARY(one, two, Result, result)                               \
  HIPGUIDE_INLINE Result one(HIPGUIDE_ONE a, HIPGUIDE_ONE b) { return result; } \
  HIPGUIDE_INLINE HIPGUIDE_TWO two(HIPGUIDE_TWO a, HIPGUIDE_TWO b) {            \
    return {one(a.x, b.x), one(a.y, b.y)};                                      \
  }
// On pairs, __heq2 gives 1 or 0 in each place, and __hbeq2 says whether both hold.
#define HIPGUIDE_COMPARE(name, result)                                 \
  HIPGUIDE_BINARY(__h##name, __h##name##2, bool, result)               \
  HIPGUIDE_INLINE bool __hb##name##2(HIPGUIDE_TWO a, HIPGUIDE_TWO b) { \
    return __h##name(a.x, b.x) && __h##name(a.y, b.y);                 \
  }

HIPGUIDE_UNARY(__hneg, __hneg2, -a)
HIPGUIDE_UNARY(__habs, __habs2, fabsf(a))
HIPGUIDE_UNARY(hrcp, h2rcp, 1 / float(a))
HIPGUIDE_MATH(sqrt)
HIPGUIDE_MATH(rsqrt)
HIPGUIDE_MATH(exp)
HIPGUIDE_MATH(exp2)
HIPGUIDE_MATH(exp10)
HIPGUIDE_MATH(log)
HIPGUIDE_MATH(log2)
HIPGUIDE_MATH(log10)
HIPGUIDE_MATH(sin)
HIPGUIDE_MATH(cos)
HIPGUIDE_MATH(floor)
HIPGUIDE_MATH(ceil)
HIPGUIDE_MATH(trunc)
HIPGUIDE_MATH(rint)
HIPGUIDE_OPERATOR(__hadd, __hadd2, +)
HIPGUIDE_OPERATOR(__hsub, __hsub2, -)
HIPGUIDE_OPERATOR(__hmul, __hmul2, *)
HIPGUIDE_OPERATOR(__hdiv, __h2div, /)
HIPGUIDE_INLINE HIPGUIDE_ONE __hmin(HIPGUIDE_ONE a, HIPGUIDE_ONE b) { return fminf(a, b); }
HIPGUIDE_INLINE HIPGUIDE_ONE __hmax(HIPGUIDE_ONE a, HIPGUIDE_ONE b) { return fmaxf(a, b); }
HIPGUIDE_COMPARE(eq, a == b)
HIPGUIDE_COMPARE(ne, a<b || a> b)
HIPGUIDE_COMPARE(lt, a < b)
HIPGUIDE_COMPARE(le, a <= b)
HIPGUIDE_COMPARE(gt, a > b)
HIPGUIDE_COMPARE(ge, a >= b)
HIPGUIDE_INLINE bool __hisnan(HIPGUIDE_ONE a) { return isnan(float(a)); }
HIPGUIDE_INLINE bool __hisinf(HIPGUIDE_ONE a) { return isinf(float(a)); }

HIPGUIDE_INLINE HIPGUIDE_ONE __hfma(HIPGUIDE_ONE a, HIPGUIDE_ONE b, HIPGUIDE_ONE c) {
  return hipguide::bit_cast<HIPGUIDE_ONE>(HIPGUIDE_FORMAT::fma(a.__x, b.__x, c.__x));
}
HIPGUIDE_INLINE HIPGUIDE_TWO __hfma2(HIPGUIDE_TWO a, HIPGUIDE_TWO b, HIPGUIDE_TWO c) {
#ifdef HIPGUIDE_PACKED
  return HIPGUIDE_UNPACK(
      HIPGUIDE_FORMAT::fma(HIPGUIDE_PACK(a), HIPGUIDE_PACK(b), HIPGUIDE_PACK(c)));
#else
  return {__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)};
#endif
}

// The target's instruction, where it has one for this format.
#ifdef HIPGUIDE_PACKED_ATOMIC
HIPGUIDE_INLINE HIPGUIDE_TWO unsafeAtomicAdd(HIPGUIDE_TWO* address, HIPGUIDE_TWO value) {
  using Pair = HIPGUIDE_FORMAT::AtomicPair;
  const Pair old = HIPGUIDE_PACKED_ATOMIC((Pair*)address, hipguide::bit_cast<Pair>(value));
  return hipguide::bit_cast<HIPGUIDE_TWO>(old);
}
#endif
HIPGUIDE_NARROW_ATOMICS(HIPGUIDE_ONE, HIPGUIDE_TWO)

// NVRTC's shuffles are no templates, so they need overloads.
#ifdef __CUDACC_RTC__
#define HIPGUIDE_SHUFFLE(T, Bits, name, By)                                  \
  HIPGUIDE_INLINE T(name)(unsigned mask, T a, By by, int width = warpSize) { \
    const int bits = hipguide::bit_cast<Bits>(a);                            \
    return hipguide::bit_cast<T>(Bits((name)(mask, bits, by, width)));       \
  }
#define HIPGUIDE_SHUFFLES(T, Bits)                      \
  HIPGUIDE_SHUFFLE(T, Bits, __shfl_sync, int)           \
  HIPGUIDE_SHUFFLE(T, Bits, __shfl_up_sync, unsigned)   \
  HIPGUIDE_SHUFFLE(T, Bits, __shfl_down_sync, unsigned) \
  HIPGUIDE_SHUFFLE(T, Bits, __shfl_xor_sync, int)
HIPGUIDE_SHUFFLES(HIPGUIDE_ONE, short)
HIPGUIDE_SHUFFLES(HIPGUIDE_TWO, int)
#undef HIPGUIDE_SHUFFLE
#undef HIPGUIDE_SHUFFLES
#endif

#ifdef HIPGUIDE_SELDOM
#include <hipguide/seldom_narrow.h>
#endif

#undef HIPGUIDE_CONVERT
#undef HIPGUIDE_PAIR_UP
#undef HIPGUIDE_UNARY
#undef HIPGUIDE_MATH
#undef HIPGUIDE_OPERATOR
#undef HIPGUIDE_BINARY
#undef HIPGUIDE_COMPARE
#undef HIPGUIDE_ONE
#undef HIPGUIDE_TWO
#undef HIPGUIDE_FORMAT
#undef HIPGUIDE_NAME
#undef HIPGUIDE_PACKED
#undef HIPGUIDE_PACKED_ATOMIC
#undef HIPGUIDE_PACK
#undef HIPGUIDE_UNPACK
