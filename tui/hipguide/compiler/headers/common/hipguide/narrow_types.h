// A 16-bit float and a pair of them, with their operators.
//
// Included once for each format, with these defined:
//   HIPGUIDE_ONE, HIPGUIDE_TWO   the types
//   HIPGUIDE_RAW_PART            the type of each half of a pair's raw bits
//   HIPGUIDE_FORMAT              a struct with `widen`, `narrow` and `fma`, on bits, and `fills_pairs`
//   HIPGUIDE_NAME(before, after) a name with the format's word in the middle
//   HIPGUIDE_PACKED              a type for a pair, with +, -, * and an `fma`, if those are instructions
//   HIPGUIDE_PACKED_ATOMIC       the builtin that adds a `HIPGUIDE_FORMAT::AtomicPair`, if any
//
// Other arithmetic goes through float, which is wide enough for the result to be correctly rounded.
// On AMD GPUs the compiler turns it back into 16-bit instructions.

#define HIPGUIDE_ARITHMETIC(T, op, result)                          \
  friend HIPGUIDE_INLINE T operator op(T a, T b) { return result; } \
  HIPGUIDE_INLINE T& operator op## = (T b) { return *this = *this op b; }
#define HIPGUIDE_ON_ONE(op)                                                                      \
  HIPGUIDE_ARITHMETIC(HIPGUIDE_ONE, op, float(a) op float(b))                                    \
  template <class T>                                                                             \
  friend HIPGUIDE_INLINE hipguide::If<!__is_class(T), void> operator op## = (T&, HIPGUIDE_ONE) { \
    static_assert(hipguide::never<T>, "ROCm needs float(...) around this 16-bit float.");        \
  }
#define HIPGUIDE_COMPARISON(op)                                             \
  friend HIPGUIDE_INLINE bool operator op(HIPGUIDE_ONE a, HIPGUIDE_ONE b) { \
    return float(a) op float(b);                                            \
  }
#define HIPGUIDE_STEP(T, op, one)                                 \
  HIPGUIDE_INLINE T& operator op##op() { return *this op## = one; } \
  HIPGUIDE_INLINE T operator op##op(int) {                        \
    const T before = *this;                                       \
    return op##op *this, before;                                  \
  }
#define HIPGUIDE_ON_EACH(op) \
  HIPGUIDE_ARITHMETIC(HIPGUIDE_TWO, op, HIPGUIDE_TWO(a.x op b.x, a.y op b.y))
#ifdef HIPGUIDE_PACKED
#define HIPGUIDE_PACK(pair) hipguide::bit_cast<HIPGUIDE_PACKED>(pair)
#define HIPGUIDE_UNPACK(packed) hipguide::bit_cast<HIPGUIDE_TWO>(packed)
#define HIPGUIDE_ON_TWO(op) \
  HIPGUIDE_ARITHMETIC(HIPGUIDE_TWO, op, HIPGUIDE_UNPACK(HIPGUIDE_PACK(a) op HIPGUIDE_PACK(b)))
#else
#define HIPGUIDE_ON_TWO HIPGUIDE_ON_EACH
#endif

#define HIPGUIDE_JOINED(a, b) a##b
#define HIPGUIDE_RAW(Type) HIPGUIDE_JOINED(Type, _raw)

struct HIPGUIDE_RAW(HIPGUIDE_ONE) {
  unsigned short x;
};

// As in ROCm, an operator between this and a float is ambiguous.
struct HIPGUIDE_ONE {
  unsigned short __x;

  HIPGUIDE_ONE() = default;
  template <class T, class = hipguide::If<!__is_class(T), decltype(float(T()))>>
  HIPGUIDE_INLINE HIPGUIDE_ONE(T x)
      : __x(HIPGUIDE_FORMAT::narrow(hipguide::to_float_for_rounding(x))) {}
  template <class T, hipguide::If<hipguide::same<T, hip_bfloat16>, int> = 0>
  HIPGUIDE_INLINE explicit HIPGUIDE_ONE(T x) : HIPGUIDE_ONE(float(x)) {}
  HIPGUIDE_INLINE HIPGUIDE_ONE(HIPGUIDE_RAW(HIPGUIDE_ONE) raw) : __x(raw.x) {}
  HIPGUIDE_INLINE operator float() const { return HIPGUIDE_FORMAT::widen(__x); }
  HIPGUIDE_INLINE operator HIPGUIDE_RAW(HIPGUIDE_ONE)() const { return {__x}; }

  HIPGUIDE_ON_ONE(+)
  HIPGUIDE_ON_ONE(-)
  HIPGUIDE_ON_ONE(*)
  HIPGUIDE_ON_ONE(/)
  HIPGUIDE_STEP(HIPGUIDE_ONE, +, 1)
  HIPGUIDE_STEP(HIPGUIDE_ONE, -, 1)
  HIPGUIDE_COMPARISON(==)
  HIPGUIDE_COMPARISON(!=)
  HIPGUIDE_COMPARISON(<)
  HIPGUIDE_COMPARISON(<=)
  HIPGUIDE_COMPARISON(>)
  HIPGUIDE_COMPARISON(>=)
  HIPGUIDE_INLINE HIPGUIDE_ONE operator-() const { return -float(*this); }
};

struct alignas(4) HIPGUIDE_RAW(HIPGUIDE_TWO) {
  HIPGUIDE_RAW_PART x, y;
};

struct alignas(4) HIPGUIDE_TWO {
  HIPGUIDE_ONE x, y;

  HIPGUIDE_TWO() = default;
  HIPGUIDE_INLINE HIPGUIDE_TWO(HIPGUIDE_ONE x, HIPGUIDE_ONE y) : x(x), y(y) {}
  // In ROCm, one number fills a __half2, but not a __hip_bfloat162.
  template <class T, hipguide::If<!__is_class(T) && HIPGUIDE_FORMAT::fills_pairs, int> = 0>
  HIPGUIDE_INLINE explicit HIPGUIDE_TWO(T both) : x(both), y(both) {}
  HIPGUIDE_INLINE HIPGUIDE_TWO(HIPGUIDE_RAW(HIPGUIDE_TWO) raw)
      : HIPGUIDE_TWO(hipguide::bit_cast<HIPGUIDE_TWO>(raw)) {}
  HIPGUIDE_INLINE operator HIPGUIDE_RAW(HIPGUIDE_TWO)() const { return {{x.__x}, {y.__x}}; }

  HIPGUIDE_ON_TWO(+)
  HIPGUIDE_ON_TWO(-)
  HIPGUIDE_ON_TWO(*)
  HIPGUIDE_ON_EACH(/)
  HIPGUIDE_STEP(HIPGUIDE_TWO, +, HIPGUIDE_TWO(1, 1))
  HIPGUIDE_STEP(HIPGUIDE_TWO, -, HIPGUIDE_TWO(1, 1))
  HIPGUIDE_INLINE HIPGUIDE_TWO operator-() const { return {-x, -y}; }
  HIPGUIDE_INLINE bool operator==(HIPGUIDE_TWO b) const { return x == b.x && y == b.y; }
};

#undef HIPGUIDE_JOINED
#undef HIPGUIDE_RAW
#undef HIPGUIDE_RAW_PART
#undef HIPGUIDE_ARITHMETIC
#undef HIPGUIDE_COMPARISON
#undef HIPGUIDE_STEP
#undef HIPGUIDE_ON_ONE
#undef HIPGUIDE_ON_EACH
#undef HIPGUIDE_ON_TWO
