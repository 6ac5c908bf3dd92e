import pytest

from hipguide.errors import unknown

MANY = [f"wave_reduce_{name}_u32" for name in ("add", "sub", "min", "max", "and", "or", "xor")]
MANY += [name.replace("u32", "u64") for name in MANY]


@pytest.mark.parametrize(
    ("name", "choices", "hint"),
    [
        ("gem", ["gemm", "reduction"], "Did you mean gemm?"),
        ("XOR", MANY, "Did you mean wave_reduce_xor_u32 or wave_reduce_xor_u64?"),
        ("fft", ["gemm", "sad", "dot"], "Choose gemm, sad or dot."),
        ("fft", MANY, f"There are 14, such as {MANY[0]}, {MANY[1]} or {MANY[2]}."),
        ("fft", [], "There are none."),
    ],
)
def test_an_unknown_name_gets_only_hints_that_help(name, choices, hint):
    assert str(unknown("thing", name, choices)) == f"There is no thing {name!r}. {hint}"
