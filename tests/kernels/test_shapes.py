"""The steps that fill the GPU at any shape: their plans, and the checks that reach them."""

from functools import cache
from math import prod

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hipguide.compiler.clang import Clang
from hipguide.ladders.ladder import load_ladder
from hipguide.ladders.sizes import own_check_sizes
from hipguide.ladders.steps import find_step
from hipguide.measure.compile import compile_step
from hipguide.measure.schedule import ceil_div
from tests.guide.reading import table_headed
from tests.kernels.launches import launches_of
from tests.kernels.test_matrix_cores import with_header_edit
from tests.measure.running import emulate
from tests.properties import seeded

STREAM, LAST_ROUND = "gemm/stream-k", "matrix-cores/last-round"
WHOLE_CHUNKS = "matrix-cores/whole-chunks"
STEPS = [
    *("gemm/tile-shapes", "gemm/split-k", STREAM),
    *("matrix-cores/tile-shapes", "matrix-cores/split-k", LAST_ROUND, WHOLE_CHUNKS),
]
EMULATED_UNITS = 2


@cache
def compiled(step_id):
    return compile_step(find_step(step_id), {}, Clang("gfx942"))


def launches(step_id, size, units):
    """Each kernel that the host block launches, with its grid and its arguments."""
    data = dict(zip("mnk", size, strict=True), a=0, b=0, c=0, compute_units=units)
    found = launches_of(compiled(step_id), **data, scratch=lambda _, n: n)
    return {kernel: (grid, *arguments) for kernel, grid, _, arguments in found}


def checked_launches(step_id):
    step = find_step(step_id)
    ladder = load_ladder(step.ladder)
    sizes = [*ladder.check_sizes, *own_check_sizes(ladder, step)]
    return [launches(step_id, size, EMULATED_UNITS) for size in sizes]


@pytest.mark.verify
@pytest.mark.parametrize("step_id", STEPS)
def test_the_check_sizes_reach_every_kernel(step_id):
    assert set().union(*checked_launches(step_id)) == set(compiled(step_id).host.kernels)


@pytest.mark.verify
@pytest.mark.parametrize(("step_id", "crosses"), [(STREAM, True), (LAST_ROUND, False)])
def test_a_check_size_has_both_whole_and_shared_tiles(step_id, crosses):
    plans = [each["add_pieces"][-3:] for each in checked_launches(step_id) if "add_pieces" in each]
    assert any(whole and bool(span % share) == crosses for whole, span, share in plans)


@pytest.mark.verify
@seeded
@given(st.tuples(*[st.integers(2048, 9000)] * 3), st.sampled_from([40, 96, 132, 256, 304]))
def test_stream_k_leaves_no_tail_and_needs_little_scratch(size, units):
    kernel, arguments = next(iter(launches(STREAM, size, units).items()))
    grid, _, _, _, scratch, _, _, k, whole, _, share = arguments
    area = {"gemm<Large>": 128 * 128, "gemm<Small>": 64 * 64}[kernel]
    depths = ceil_div(whole, units) * k + ceil_div(grid - whole, units) * share
    assert prod(size) / (units * area * depths) > 0.85
    assert scratch <= 2 * 6 * units * area


@pytest.mark.verify
@seeded
@given(st.tuples(*[st.integers(1, 100) | st.integers(1, 9000)] * 3))
def test_long_rows_are_made_whole_chunks_and_none_doubles(size):
    (product,) = (each for name, each in launches(WHOLE_CHUNKS, size, 132).items() if "<" in name)
    *_, n, k, lda, ldb, _, _, _ = product
    assert k <= lda < 2 * k
    assert n <= ldb < 2 * n
    assert min(n, k) <= 64 or lda % 8 == ldb % 8 == 0


@pytest.mark.exhaustive
@pytest.mark.parametrize(
    ("header", "old", "new"),
    [
        ("partition.h", "min(depth + length, k)", "depth + length"),
        ("partition.h", "if (slot + i <= last) ", ""),
        ("register_tile.h", "__syncthreads();", ""),
        ("register_tile.h", "min(row<K>(i), from_a.rows - 1)", "row<K>(i)"),
        ("register_tile.h", "column<N>(i) < from_b.columns", "true"),
        ("register_tile.h", "row<N>(i) < remaining", "true"),
    ],
)
def test_stream_k_fails_without_a_barrier_or_guard_of_its_headers(header, old, new):
    outcome = emulate(with_header_edit(STREAM, header, old, new))
    assert outcome.status in ("fault", "wrong"), outcome.message


def test_the_pages_table_of_rounds_adds_up():
    tile, units = 128, 304
    for row in table_headed("gemm-shapes", "C"):
        m, n = map(int, row["C"].split("\N{MULTIPLICATION SIGN}"))
        tiles = ceil_div(m, tile) * ceil_div(n, tile)
        rounds = ceil_div(tiles, units)
        useful = m * n / (rounds * units * tile**2)
        assert list(row.values())[1:] == [f"{tiles:,}", str(rounds), f"{useful:.0%}"]
