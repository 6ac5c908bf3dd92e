"""__half and __hip_bfloat16, against NumPy's and ml_dtypes' rounding."""

import numpy as np
import pytest
from ml_dtypes import bfloat16

from tests.compiler import kernel_language
from tests.compiler.kernel_language import C_TYPES, assert_evaluates, evaluate

launch = kernel_language.launch
both_formats = pytest.mark.parametrize(
    ("dtype", "word"), [(np.float16, "half"), (bfloat16, "bfloat16")], ids=["half", "bfloat16"]
)
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

HEADERS = "#include <hip/hip_fp16.h>\n#include <hip/hip_bf16.h>\n"


@both_formats
def test_arithmetic_and_conversions_round_correctly(launch, dtype, word):
    rng = np.random.default_rng(0)
    x, y = (rng.normal(0, 1, (2, 256)) * 8.0 ** rng.integers(-6, 5, (2, 256))).astype(dtype)
    x[:6], y[:6] = [np.nan, np.inf, 0, 1, 2, -np.inf], [1, np.inf, 0, np.nan, 2, 3]
    a, b = x.astype(float), y.astype(float)
    # Halfway to the next number of the format, and a little to either side.
    after = (x.view(np.uint16) + 1).view(dtype).astype(float)
    f = ((a + after) / 2 * rng.choice([1 - 2**-20, 1, 1 + 2**-20], 256)).astype(np.float32)
    f[:6] = [np.nan, np.inf, 1e-41, 3.4e38, 65520, -np.inf]
    xy, yx, yy = (f"__halves2{word}2({pair})" for pair in ("x, y", "y, x", "y, y"))
    expected = {
        "x + y": a + b,
        "x - y": a - b,
        "x * y": a * b,
        "__hneg(x)": -a,
        "__habs(x)": abs(a),
        "__hmax(x, y)": np.fmax(a, b),
        f"__float2{word}(f)": f,
        f"__float2{word}(x < y)": a < b,
        f"__float2{word}(__hge(x, y))": a >= b,
        f"__float2{word}(__hisnan(x))": np.isnan(a),
        f"__float2{word}(__hbeq2({xy}, {yx}))": a == b,
        f"__ushort_as_{word}(__{word}_as_ushort(x) ^ 0x8000)": -a,
        f"__low2{word}(__hsub2({xy}, {yx}))": a - b,
        f"__high2{word}(__hsub2({xy}, {yx}))": b - a,
        f"__high2{word}({xy} + {yy})": b + b,
        f"__low2{word}({xy} * {yy})": a * b,
        f"__low2{word}(__hfma2({yy}, __{word}2{word}2(1), {xy}))": b + a,
        f"__low2{word}(__lowhigh2highlow({xy}))": b,
        f"__high2{word}(__float22{word}2_rn(make_float2(0, f)))": f,
        f"__float2{word}(__{word}22float2({xy}).y)": b,
        "__shfl_xor(x, 1)": a[np.arange(256) ^ 1],
        f"__high2{word}(__shfl_xor_sync(~0ull, {xy}, 2))": b[np.arange(256) ^ 2],
    }
    if dtype == bfloat16:  # ROCm has none for __half2
        expected[f"__high2{word}(__hmin2({xy}, {yx}))"] = np.fmin(a, b)
    assert_evaluates(launch, expected, dtype, HEADERS, x=x, y=y, f=f)


@both_formats
def test_functions_are_within_a_rounding(launch, dtype, word):
    x = np.linspace(0.1, 3, 128).astype(dtype)
    a = x.astype(float)
    expected = {
        **{f"h{name}(x)": getattr(np, name)(a) for name in ("sqrt", "exp", "log2", "floor")},
        "hrsqrt(x)": a**-0.5,
        "__hdiv(hceil(x), x)": np.ceil(a) / a,
        "__hfma(x, x, __hneg(x))": a * a - a,
        f"__high2{word}(__h2div(__halves2{word}2(x, 1), __{word}2{word}2(x)))": 1 / a,
        f"__high2{word}(h2exp2(__{word}2{word}2(x)))": 2**a,
    }
    epsilon = 2**-10 if dtype == np.float16 else 2**-7
    for text, values in evaluate(launch, expected, dtype, HEADERS, x=x).items():
        np.testing.assert_allclose(values.astype(float), expected[text], rtol=epsilon, err_msg=text)


def test_a_double_is_rounded_once(launch):
    x = 1 + 2.0**-11 + np.arange(-64, 64) * 2.0**-40  # a float would make ties of them all
    assert_evaluates(launch, {"__half(x)": x}, np.float16, HEADERS, x=x)


@both_formats
def test_atomic_add_leaves_the_neighbour_alone(launch, dtype, word):
    name = C_TYPES[np.dtype(dtype).name]
    source = f"""{HEADERS}__global__ void test({name}* totals) {{
      unsafeAtomicAdd(totals + threadIdx.x % 3, __float2{word}(threadIdx.x % 3 + 1));
      unsafeAtomicAdd(({name}2*)totals + 2, __float22{word}2_rn(make_float2(1, -2)));
    }}"""
    totals = np.full(6, 5, dtype)
    launch(source, 2, 12, totals)
    assert totals.astype(float).tolist() == [13, 21, 29, 5, 29, -43]
