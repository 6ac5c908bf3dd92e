"""Assembly that no compiler of ours wrote: a person's, inline or in a file, and damaged copies."""

import random
import re
from pathlib import Path

import numpy as np
import pytest

from hipguide.assembly.parse import parse
from hipguide.compiler.clang import run_clang
from hipguide.emulator.machine import scheduler
from hipguide.errors import HipguideError, KernelError
from tests.emulator.launching import assemble, kernel, launch, launch_assembly, machines

FILE = Path(__file__).with_name("handwritten.s")
TEXT = FILE.read_text()


def line_of(text):
    return TEXT[: TEXT.index(text)].count("\n") + 1


def run(text, n=100, size=100):
    x, y = np.arange(4 * size, dtype=np.float32), np.zeros(128, np.float32)
    return y, launch_assembly(text, 2, 64, x, y, n, np.float32(3))


@pytest.mark.parametrize("text", [TEXT, "\ufeff" + TEXT.replace("\n", "\r\n")], ids=["LF", "CRLF"])
def test_a_file_runs_and_is_counted_at_its_own_lines(text):
    y, profile = run(text)
    assert y.tolist() == [3 * (16 * i + 6) + 0.5 if i < 100 else 0 for i in range(128)]
    counts = {line: each["instructions"] for line, each in profile.by_line().items()}
    assert counts[line_of("global_load")] == 2 * 4
    assert counts[line_of("v_add_f32")] == 2 * 3
    assert line_of("s_trap") not in counts


def test_a_fault_in_a_macro_names_its_call():
    with pytest.raises(KernelError) as caught:
        run(TEXT, n=101)
    inside, call = (f"kernel.hip:{line_of(each)}" for each in ("global_load", "load_term i\n"))
    assert str(caught.value).startswith(f"{inside}: out of bounds: thread 36 of block 1")
    assert str(caught.value).endswith(f"{inside} is called from {call}")


def test_a_kernel_in_tritons_style():
    """It has a line table of DWARF 4, and a prologue that loads what a GPU may preload."""
    prologue = """.file 1 "/work" "kernels.py"
      .loc 1 9 0
      s_load_dwordx4 s[2:5], s[0:1], 0x0
      s_branch .LBB0_0
      .p2align 8
    .LBB0_0:
      .loc 1 12 5 ; kernels.py:12:5 @[ kernels.py:30:1 ]"""
    text = re.sub(r"s_trap.*\n.*", prologue, TEXT).replace("amdgcn-amd", "amdgpu9.42-amd")
    y, profile = run(text)
    assert y.tolist() == run(TEXT)[0].tolist()
    assert {file: list(lines) for file, lines in profile.by_file().items()} == {"kernels.py": [12]}
    first = parse(text, "k.s").functions["k"].instructions[2].place
    own_line = f"k.s:{line_of('v_lshl_add') + 5}"
    assert list(map(str, first.frames)) == ["kernels.py:12", "kernels.py:30", own_line]


def test_the_expansion_is_that_of_llvms_assembler():
    def operands(text):
        instructions = parse(text, "k.s").functions["k"].instructions
        lists = (each.text.partition(" ")[2] for each in instructions if each.text[0] in "vg")
        return [re.sub(r"v\[(\d+)\]", r"v\1", each).removesuffix(" offset:0") for each in lists]

    options = "-triple amdgcn-amd-amdhsa -target-cpu gfx942 -filetype asm"
    theirs = run_clang("-cc1as", *options.split(), str(FILE))
    assert (theirs.stderr, operands(TEXT)) == ("", operands(theirs.stdout))
    assert len(operands(TEXT)) == 14


def test_inline_assembly_may_loop_by_numeric_labels_and_repeat():
    loop = (
        r"s_mov_b32 m0, 3\n 1: .rept 2 * 2\n v_add_u32 %0, 1 + 1, %0\n .endr\n"
        r"s_sub_u32 m0, m0, 1\n s_cmp_eq_u32 m0, 0\n s_cbranch_scc1 1f\n s_branch 1b\n 1:"
    )
    x = np.arange(64, dtype=np.int32)
    launch(kernel("int* x", f'asm volatile("{loop}" : "+v"(x[t]) :: "scc");' * 2), 1, 64, x)
    assert x.tolist() == list(range(48, 48 + 64))


@pytest.mark.parametrize(
    ("old", "new", "error"),
    [
        (".endm", "", f":{line_of('.macro')}: this .macro has no .endm"),
        (".rept TERMS", ".rept TERM", f":{line_of('.rept')}: `TERM` is not a constant"),
        (".rept TERMS", ".rept 1 << 40", "add more than 500,000 lines"),
        ("  global_load", "load_term 1\n;", "nest more than 40 deep"),
        ("load_term i\n", "load_term i, 4, 5\n", "load_term has no parameter for `5`"),
        (".globl k", '.include "other.s"', "does not know the directive .include"),
        ("add_terms:", "add_term:", f":{line_of('s_call')}: .* not define the label add_terms"),
        ("add_terms:", "k:", "the label k is defined twice"),
        ("\nk:", "\nkernel:", "`s_trap 2` is outside any function"),
        (".wavefront_size: 64", "", "in the metadata, .wavefront_size is missing"),
        (".name: k", ".name: k: k", f":{line_of('.name')}: the metadata is not YAML"),
        ("_length 2 * 3", "_length 2 - 3", "preload_length cannot be -1"),
        ("V_MOV_B32 v2", "v_mov_b32 v256", "the destination v256"),
        ("global_store_dword", "global_store_dwordx4", "cannot carry out `global_store_dwordx4"),
    ],
)
def test_a_mistake_is_named(old, new, error):
    with pytest.raises(KernelError, match=error):
        run(TEXT.replace(old, new))


def asm(instruction, *arrays):
    """Runs inline assembly in which %0 and %1 are results, %2 a lane mask and %3 to %5 sources."""
    body = f"""unsigned long mask = __ballot(c[t] & 1);
      asm("{instruction}" : "+v"(x[t]), "+v"(y[t]), "+s"(mask)
          : "v"(a[t]), "v"(b[t]), "v"(c[t]));"""
    x, y = np.zeros((2, 64), np.uint32)
    sources = [each.view(np.uint32) for each in (*arrays, *arrays, *arrays)[:3]]
    launch(kernel(", ".join(f"int* {each}" for each in "xyabc"), body), 1, 64, x, y, *sources)
    return x, y


@pytest.mark.parametrize(
    ("name", "exact"),
    [
        ("add", lambda a, b, c: a + b),
        ("sub", lambda a, b, c: a - b),
        ("subrev", lambda a, b, c: b - a),
        ("addc", lambda a, b, c: a + b + c),
        ("subb", lambda a, b, c: a - b - c),
        ("subbrev", lambda a, b, c: b - a - c),
    ],
)
def test_clamp_holds_a_carry_at_the_limit(name, exact):
    edges = np.array([0, 1, 2**31, 2**32 - 1], np.uint32)
    a, b, c = (each.ravel() for each in np.meshgrid(edges, edges, edges))
    carry_in = ", %2" * name.startswith(("addc", "subb"))
    x, y = asm(
        rf"v_{name}_co_u32 %0, %2, %3, %4{carry_in} clamp\nv_cndmask_b32 %1, 0, 1, %2", a, b, c
    )
    expected = exact(a.astype(int), b.astype(int), c.astype(int) & 1)
    assert x.tolist() == expected.clip(0, 2**32 - 1).tolist()
    assert y.tolist() == (x != expected).tolist()


def test_halves_as_normalized_integers():
    halves = np.array([np.nan, -np.inf, *np.linspace(-1.5, 1.5, 62)], np.float16)
    x, y = asm(r"v_cvt_norm_i16_f16 %0, %3\nv_cvt_norm_u16_f16 %1, %3", halves.repeat(2))
    values = np.nan_to_num(halves.astype(float))
    assert x.astype(np.int16).tolist() == np.rint(values.clip(-1, 1) * 32767).tolist()
    assert y.tolist() == np.rint(values.clip(0, 1) * 65535).tolist()


def test_the_guides_names_for_mixed_fma():
    a, b = np.arange(128, dtype=np.float16), np.arange(64, dtype=np.float32) / 4
    mixed = "%3, %4, %3 op_sel:[1,0,0] op_sel_hi:[1,0,1]"
    x, y = asm(
        rf"v_mad_mix_f32 %0, {mixed}\nv_mad_mixhi_f16 %1, {mixed}\nv_mad_mixlo_f16 %1, {mixed}",
        a,
        b,
    )
    expected = a[1::2] * b + a[::2]
    assert x.view(np.float32).tolist() == expected.tolist()
    assert y.view(np.float16).tolist() == expected.astype(np.float16).repeat(2).tolist()


@machines("gfx942", "gfx1201")
def test_a_scalar_buffer_load_gives_zeros_past_its_size(machine):
    load = "dwordx4 %0, %1, %2" if machine.startswith(("gfx9", "gfx10")) else "b128 %0, %1, %2"
    body = f"""using int4 = int __attribute__((ext_vector_type(4)));
      int4 words, descriptor = {{int((long)x), int((long)x >> 32), 20, 0}};
      asm("s_buffer_load_{load} offset:4\\n s_waitcnt 0"
          : "=s"(words) : "s"(descriptor), "s"(blockIdx.x * 8));
      ((int4*)y)[blockIdx.x] = words;"""
    y = np.ones((3, 4), np.int32)
    launch(kernel("int* x, int* y", body), 3, 1, np.arange(8, dtype="i4"), y, machine=machine)
    assert y.tolist() == [[1, 2, 3, 4], [3, 4, 0, 0], [0, 0, 0, 0]]


@machines("gfx908", among=["gfx908", "gfx1030"])
def test_the_hardwares_grid_barrier(machine):
    body = """int i = blockIdx.x * 64 + t;
      for (int lap = 0; lap < 4; ++lap) {
        for (int wait = 0; wait < blockIdx.x; ++wait) __builtin_amdgcn_s_sleep(1);
        x[(lap + 1) * 192 + i] = ((volatile int*)x)[lap * 192 + (i + 64) % 192];
        __syncthreads();
        if (t == 0) __builtin_amdgcn_ds_gws_barrier(gridDim.x - 1, 0);
        __syncthreads();
      }"""
    x = np.pad(np.arange(192, dtype=np.int32), (0, 4 * 192))
    launch(kernel("int* x", body), 3, 64, x, machine=machine, cooperative=True)
    assert x[-192:].tolist() == np.roll(np.arange(192), -4 * 64).tolist()


COMPILED = """
  __shared__ float s[64];
  static __device__ const float table[] = {1, 2, 5, 7};
  for (int i = 0; i < n % 7; ++i) s[t] = x[t + i] * table[(t + i) % 4];
  __syncthreads();
  if (t < n) atomicAdd(y + t / 2, __shfl_xor(s[63 - t], 1) * scale);"""
WORDS = [
    *("", "0", "-1", "7", "1e9", "0x", "99999999999999999999", "v[3:1]", "v[0:255]", "s[2:5]", "é"),
    *(
        "exec",
        "vcc",
        "null",
        "off",
        "k",
        "1f",
        "\\",
        '"',
        "[",
        "(",
        ",",
        ":",
        ";",
        "/*",
        "- ",
        "\n",
    ),
    *(
        ".text",
        ".rodata",
        ".rept 3\n",
        ".endr",
        ".if",
        ".macro m\n",
        ".size",
        ".loc",
        ".file",
        "\0",
    ),
]


def damaged(text, rng):
    """The text with a few of its lines or words dropped, repeated or replaced."""
    for _ in range(rng.randint(1, 3)):
        parts = re.findall(rng.choice([r".*\n", r"[\w.]+|\s+|.", r"\w+|\W"]), text)
        at = rng.choice([index for index, part in enumerate(parts) if part.strip()])
        parts[at] = rng.choice(["", parts[at] * 2, rng.choice(parts), rng.choice(WORDS)])
        text = "".join(parts)
    return text


@pytest.mark.parametrize("count", [100, pytest.param(3000, marks=pytest.mark.exhaustive)])
@pytest.mark.parametrize("machine", [None, "gfx942", "gfx1201"])
def test_damaged_assembly_runs_or_gets_an_error(machine, count, monkeypatch):
    monkeypatch.setattr(scheduler, "INSTRUCTION_LIMIT", 2000)
    text, rng, outcomes = TEXT, random.Random(count), set()
    if machine:
        text = assemble(kernel("float* x, float* y, int n, float scale", COMPILED), machine)
        text = re.sub(
            r"(?s)\t.section\t.debug_.*(?=\t.amdgpu_metadata)|(?m:^ *;[^\n]*\n)", "", text
        )
    run(text)
    for _ in range(count):
        try:
            run(damaged(text, rng))
            outcomes.add("ran")
        except HipguideError as error:
            # The damage may put a space in the name of the source's file.
            named = re.match(r"\S*:|[^:]*:\d+:|There is no|The emulator", str(error))
            outcomes.add("refused" if named else str(error))
    assert outcomes == {"ran", "refused"}
