"""Features of C++ and of the compiler that need their own machinery in the emulator."""

import re

import numpy as np

from tests.emulator.launching import assemble, kernel, launch, machines

THREADS = 96
some_machines = machines("gfx908", "gfx942", "gfx1201")


def run(machine, body, prelude="", n=0, uses=""):
    """`x` starts as each thread's number. `uses` is what the test is about, in the assembly."""
    source = kernel("int* x, int n", body, prelude)
    assert re.search(uses, assemble(source, machine))
    x = np.arange(THREADS, dtype=np.int32)
    launch(source, 1, THREADS, x, n, machine=machine)
    return x.tolist()


@some_machines
def test_recursion(machine):
    prelude = "__device__ __noinline__ int f(int n) { return n < 2 ? n : f(n - 1) * 2 + f(n - 2); }"
    pell = [0, 1, 2, 5, 12, 29, 70, 169]
    assert run(machine, "x[t] = f(x[t] % 8);", prelude, uses="s_swappc") == pell * 12


@some_machines
def test_calls_through_a_table_of_pointers(machine):
    prelude = """
        __device__ int twice(int v) { return 2 * v; }
        __device__ int negated(int v) { return -v; }
        __device__ int (*table[])(int) = {twice, negated};
    """
    results = run(machine, "x[t] = table[x[t] / 40 % 2](t);", prelude, uses="s_swappc")
    assert results == [-t if t // 40 % 2 else 2 * t for t in range(THREADS)]


@some_machines
def test_strings_and_offsets_into_globals(machine):
    prelude = r"""
        __device__ const char* words[] = {"a;\"b", "\xff\\n\t"};
        __device__ short numbers[9] = {1, 2, 3, 4, 5, 6, -7};
    """
    body = "x[t] = (unsigned char)words[t % 2][t / 2 % 5] + numbers[6] + numbers[8];"
    words = b'a;"b\0', b"\xff\\n\t\0"
    assert run(machine, body, prelude) == [words[t % 2][t // 2 % 5] - 7 for t in range(THREADS)]


@some_machines
def test_one_flat_pointer_into_three_spaces(machine):
    prelude = "__device__ __noinline__ int bump(int* p) { return *p += 1000; }"
    body = """
        __shared__ int s[96];
        int own = -t;
        s[t] = 2 * t;
        const int result = bump(t % 3 == 0 ? x + t : t % 3 == 1 ? s + t : &own);
        x[t] += result + s[t] + own;
    """
    expected = [2000 + 2 * t + [t, 2 * t, -t][t % 3] for t in range(THREADS)]
    assert run(machine, body, prelude, uses="flat_store") == expected


@some_machines
def test_registers_indexed_at_run_time(machine):
    body = """
        int __attribute__((ext_vector_type(32))) v;
        for (int i = 0; i < 32; ++i) v[i] = t * i;
        const int wave = __builtin_amdgcn_readfirstlane(t / 64);
        v[n + wave] = -1;
        x[t] = v[2 * n - 5] + v[n + 3 * wave];
    """
    expected = [-2 if t < 64 else 13 * t for t in range(THREADS)]
    assert run(machine, body, n=5, uses="v_movrel|s_set_gpr_idx_on") == expected


@some_machines
def test_spills_of_scalar_and_vector_registers(machine):
    body = """
        int scalars[120], vectors[140];
        #pragma unroll
        for (int i = 0; i < 140; ++i) {
            vectors[i] = t + i;
            asm volatile("" : "+v"(vectors[i]));
            if (i < 120) asm volatile("s_mov_b32 %0, %1" : "=s"(scalars[i]) : "i"(i));
        }
        #pragma unroll
        for (int i = 0; i < 140; ++i) {
            asm volatile("" : "+v"(vectors[i]));
            if (i < 120) asm volatile("" : "+s"(scalars[i]));
            n += vectors[i] * (i < 120 ? scalars[i] : 1);
        }
        x[t] = n;
    """
    prelude = "#define k __attribute__((amdgpu_num_vgpr(48))) k\n"
    expected = [sum((t + i) * (i if i < 120 else 1) for i in range(140)) for t in range(THREADS)]
    assert run(machine, body, prelude, uses=r"(?s)(?=.*v_writelane)(?=.*Folded Spill)") == expected


@some_machines
def test_a_raw_buffer_ignores_what_is_past_its_size(machine):
    body = """
        auto buffer = __builtin_amdgcn_make_buffer_rsrc(x, 0, 4 * n, 0x31027000);
        const auto pair = __builtin_amdgcn_raw_buffer_load_b64(buffer, 4 * t, 0, 0);
        __syncthreads();
        x[t] = pair[0] + pair[1];
        __builtin_amdgcn_raw_buffer_store_b32(-1, buffer, 4 * t + 4000, 0, 0);
    """
    expected = [t * (t < 50) + (t + 1) * (t + 1 < 50) for t in range(THREADS)]
    assert run(machine, body, n=50, uses="buffer_load") == expected


@some_machines
def test_a_branch_too_long_for_its_offset(machine):
    body = """
        if (n) { asm volatile(".space 140000"); x[t] = 1; }
        x[t] += 5;
    """
    assert run(machine, body, uses="s_setpc") == [t + 5 for t in range(THREADS)]


def test_both_halves_of_a_dual_instruction_read_before_either_writes():
    body = """
        asm volatile("v_mov_b32 v10, %0\\n v_mov_b32 v11, 7\\n"
                     "v_dual_mov_b32 v10, v11 :: v_dual_mov_b32 v11, v10\\n"
                     "v_lshl_add_u32 %0, v10, 8, v11" : "+v"(x[t]) :: "v10", "v11");
    """
    assert run("gfx1100", body) == [7 * 256 + t for t in range(THREADS)]


def test_inline_assembly_as_people_type_it():
    body = """
        asm volatile("// neighbours\\n v_add_u32 %0 ,%0,%0 row_shr: 1 bound_ctrl:0 // sum\\n"
                     "v_and_b32 %0, 0xFF, %0" : "+v"(x[t]));
    """
    assert run("gfx942", body) == [2 * t - 1 if t % 16 else t for t in range(THREADS)]


def test_a_packed_inline_constant_fills_only_the_low_half():
    body = """
        int both = 0, low = 0;
        asm volatile("v_pk_add_f16 %0, %0, 1.0 op_sel_hi:[1,0]\\n v_pk_add_f16 %1, %1, 1.0"
                     : "+v"(both), "+v"(low));
        x[t] = t ? both : low;
    """
    assert run("gfx942", body)[:2] == [0x3C00, 0x3C003C00]


def test_the_high_half_of_a_register_serves_as_a_class_mask():
    body = """
        asm volatile("v_cvt_f32_i32 v10, %0\\n v_cvt_f16_f32 v10.l, v10\\n"
                     "v_mov_b16 v10.h, 0x40\\n"  // the class of +0
                     "v_cmp_class_f16_e32 vcc_lo, v10.l, v10.h\\n v_cndmask_b32 %0, 0, 1, vcc_lo"
                     : "+v"(x[t]) :: "v10", "vcc");
    """
    assert run("gfx1100", body) == [t == 0 for t in range(THREADS)]
