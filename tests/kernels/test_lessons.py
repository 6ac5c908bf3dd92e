"""A step's diff against its parent is its lesson: one idea, written out in the step."""

import re

import pytest

from hipguide.assembly.parse import parse
from hipguide.compiler.clang import Clang
from hipguide.compiler.resources import kernel_resources
from hipguide.display.source import diff_of
from hipguide.guide.backlinks import page_showing
from hipguide.ladders.steps import find_step, steps_of
from hipguide.measure.compile import compile_step
from tests.guide.reading import table_headed

LADDERS = (
    "histogram",
    "gemm",
    "matrix-cores",
    "matrix-types",
    "sparse",
    "cdna-gemm",
    "stencil",
    "gemv",
    "scan",
    "attention",
)
STEPS = [step for ladder in LADDERS for step in steps_of(ladder)]
MOST_NEW_LINES = 64  # of code, in one step

# What a step's new lines must show. No other of these steps in its ladder may bring the same.
LESSONS = {
    "histogram/coarsened": ["LOADS = 128"],
    "histogram/wide-blocks": ["BLOCK = 512"],
    "histogram/vectorized": ["uint4"],
    "histogram/grid-stride": ["BLOCKS_PER_CU = 1"],
    "histogram/one-launch": ["Total(count) << 32"],
    "histogram/spread-totals": ["[PITCH]"],
    "gemm/deep-tiles": ["struct Share"],
    "gemm/register-rows": ["struct Sums"],
    "gemm/transposed-tile": ["a[TILE_K][TILE_M + 4]"],
    "gemm/register-tiles": ["values[THREAD_M][THREAD_N]"],
    "gemm/unguarded-loads": ["four_near"],
    "gemm/read-ahead": ["now = next"],
    "gemm/snake-order": ["THREAD_M - 1 - step"],
    "gemm/tuned": ["ON_AMD ? 8 : 16"],
    "gemm/tile-shapes": ["using Flat"],
    "gemm/split-k": ["blockIdx.y * share"],
    "gemm/stream-k": ["work.advance(piece)"],
    "matrix-cores/one-fragment": ["place_in<half>", "place_in_sums"],
    "matrix-cores/lds-staging": ["chunks[i] = ", "__syncthreads();  // both"],
    "matrix-cores/several-fragments": ["[DOWN][ACROSS]"],
    "matrix-cores/conflict-free": ["column ^ "],
    "matrix-cores/double-buffer": ["buffers[2]", "depth + TILE_K"],
    "matrix-cores/lds-transpose": ["read_transposed("],
    "matrix-cores/direct-to-lds": ["copy_to_lds(", "wait_for_copies<0>"],
    "matrix-cores/more-stages": ["wait_for_copies<AHEAD - 1>"],
    "matrix-cores/large-tiles": ["ROOMY ? 256"],
    "matrix-cores/pipelined": ["waiting = next"],
    "scan/block": ["__syncthreads();  // every wave's total"],
    "scan/registers": ["using Rows"],
    "scan/three-passes": ["void sum_tiles"],
    "scan/look-back": ["release_fence", "acquire_fence", "atomicAdd(tickets"],
    "scan/packed": ["<< 32"],
    "scan/padded": ["alignas(SPACING)"],
    "matrix-cores/tile-shapes": ["using Flat"],
    "matrix-cores/split-k": ["blockIdx.y * share"],
    "matrix-cores/last-round": ["tiles % blocks"],
    "matrix-cores/whole-chunks": ["rows.stride = lda;"],
    "matrix-cores/tensor-copies": ["Barrier full[STAGES];"],
    "matrix-cores/roles": ["vacant.init(CONSUMERS)"],
    "matrix-cores/async-stores": ["store_box("],
    "matrix-cores/persistent": ["i += gridDim.x"],
    "matrix-cores/clusters": ["arrive_in(", "__cluster_dims__"],
    "cdna-gemm/buffer-loads": ["buffer_of(", "OUTSIDE"],
    "cdna-gemm/accumulators": ["TILE = 256", '"+a"'],
    "cdna-gemm/die-order": ["blockIdx.x % DIES"],
    "cdna-gemm/padded-rows": ["int stride"],
    "cdna-gemm/nontemporal": ["nontemporal_store"],
    "cdna-gemm/interleaved": ["sched_group_barrier"],
    "cdna-gemm/ping-pong": ["s_setprio(1)"],
    "cdna-gemm/direct-to-lds": ["buffer_load_lds"],
    "cdna-gemm/deep-fp8": ["16x16x128"],
    "stencil/load-order": ["wait_for("],
    "stencil/block-order": ["blockIdx.z"],
    "stencil/marching": ["below[r] = here[r]"],
}


def new_lines(step):
    diff = diff_of(find_step(f"{step.ladder}/{step.parent}").text, step.text)
    return "\n".join(line[1:] for line in diff.splitlines() if line.startswith("+"))


@pytest.mark.parametrize(("step_id", "marks"), LESSONS.items(), ids=list(LESSONS))
def test_a_diff_shows_its_own_idea_and_no_other_steps(step_id, marks):
    taught_here = [step for step in steps_of(find_step(step_id).ladder) if step.id in LESSONS]
    for mark in marks:
        assert [step.id for step in taught_here if mark in new_lines(step)] == [step_id], mark


@pytest.mark.parametrize("step", [s for s in STEPS if s.parent], ids=lambda step: step.id)
def test_a_step_adds_little_at_once(step):
    code = re.findall(r"(?m)^ *(?!//)\S", new_lines(step))
    assert 0 < len(code) <= MOST_NEW_LINES


@pytest.mark.parametrize(
    "step", [*steps_of("matrix-types"), *steps_of("sparse")], ids=lambda step: step.id
)
def test_a_step_about_a_type_calls_that_types_builtin_itself(step):
    (builtin,) = re.findall(r"__builtin_amdgcn_s?mf\w+", step.text)
    assert not step.parent or builtin in new_lines(step)


def test_every_step_is_shown_on_a_page():
    assert [step.id for step in STEPS if not page_showing(step.id).endswith(step.id)] == []


@pytest.mark.verify
def test_the_pages_registers_under_each_launch_bound_are_the_compilers():
    page = "matrix-multiply-optimization"
    for row in table_headed(page, "Kernel"):
        step, bound = find_step(f"gemm/{row['Kernel']}"), {"MIN_WAVES": row["MIN_WAVES"]}
        assembly = compile_step(step, bound, Clang(row["Target"])).compiled.binary.assembly
        kernel = kernel_resources(parse(assembly, step.unit.name))[0]
        found = str(kernel.vgprs), str(kernel.waves_per_simd), bool(kernel.scratch_bytes)
        assert found == (row["VGPRs"], row["Waves a SIMD"], row["Spills"] == "yes"), row
