"""Choosing between the emulator's two engines, and what the machine engine does for a kernel."""

import os

import numpy as np
import pytest
from kernel_files import echo
from support import hiplens, run_one, sets

pytestmark = pytest.mark.emu

T = np.arange(64)
INCREMENT = 'asm volatile("v_add_u32 %0, %0, 1" : "+v"(t));'


def kernel(folder, body, want=T, top="", **keys):
    """`body` is line 3."""
    source = f"""#include <hip/hip_runtime.h>
        {top} __global__ void echo(double *y) {{ int t = threadIdx.x;
        {body}
        y[t] = t; }}"""
    return echo(folder, source, want, ["y"], block=[64], **keys)


def emulate(config, *options, target="gfx942", **keywords):
    return run_one(config, "--device", f"emu:{target}", *options, **keywords)


def test_the_option_comes_before_the_variable_and_stays_in_the_command(tmp_path):
    config = kernel(tmp_path, "")
    machine = {"env": os.environ | {"HIPLENS_ENGINE": "machine"}}
    result = emulate(config, **machine)
    assert result["engine"] == "machine"
    assert result["reproduce"].endswith(" --engine machine")
    result = emulate(config, "--engine", "auto", **machine)
    assert result["engine"] == "source"
    assert "--engine" not in result["reproduce"]
    text = hiplens("run", config, "--device", "emu:gfx942", "--no-timing", **machine).stdout
    assert "emu:gfx942 (machine engine)" in text
    wrong = hiplens("run", config, status=2, env=os.environ | {"HIPLENS_ENGINE": "machin"}).stderr
    assert "HIPLENS_ENGINE: unknown engine 'machin'" in wrong


def test_a_resumed_run_does_not_take_the_other_engines_result(tmp_path):
    resume = (kernel(tmp_path, ""), "--resume", tmp_path / "journal.jsonl")
    for engine in ("source", "machine"):
        assert emulate(*resume, "--engine", engine)["engine"] == engine


def test_the_reference_does_not_follow_the_option(tmp_path):
    config = kernel(tmp_path, "")
    source = (tmp_path / "echo.hip").read_text()
    (tmp_path / "answer.hip").write_text(source.replace("y[t] =", INCREMENT + "y[t - 1] = -1 +"))
    reference = "reference: {source: answer.hip, entry: echo, block: [64], grid: [1], args: [y]}"
    config.write_text(config.read_text().replace("    expected: want.npy\n", "") + reference)
    assert emulate(config, "--engine", "source")["verdict"] == "pass"


def test_auto_follows_the_assembly_through_edits(tmp_path):
    dump = tmp_path / "translated.ll"

    def engines(body, want):
        """The engine that ran, and whether the source engine was tried."""
        dump.unlink(missing_ok=True)
        environment = os.environ | {"HIPLENS_EMULATOR_IR": str(dump)}
        result = emulate(kernel(tmp_path, body, want), env=environment)
        assert result["verdict"] == "pass"
        return result["engine"], dump.exists()

    assert engines(INCREMENT + "t--;", T) == ("machine", True)
    assert engines("t--;\n" + INCREMENT + "t--;\nt++;", T) == ("machine", False)
    assert engines("t += 0;", T) == ("source", True)


def test_two_engines_print_one_warning(tmp_path):
    result = emulate(kernel(tmp_path, INCREMENT + "t--; t == 2;"))
    assert result["engine"] == "machine" and result["log"].count("warning: equality") == 1


def test_waits_in_assembly_order_a_block(tmp_path):
    body = r"""__shared__ int s[64]; s[t] = 63 - t;
        asm volatile("s_wait_dscnt 0\n s_barrier_signal -1\n s_barrier_wait -1" ::: "memory");
        t = s[63 - t]; asm volatile("" : "+v"(t));"""
    result = emulate(kernel(tmp_path, body), "--trace", target="gfx1201")
    assert (result["verdict"], result["engine"]) == ("pass", "machine")


def test_a_refusal_in_mid_launch_moves_to_the_machine_engine(tmp_path):
    """The source engine finds out that the buffer adds each lane's number only when it runs."""
    body = """auto own = __builtin_amdgcn_make_buffer_rsrc(numbers, 4, 256, 0x800000);
        numbers[t] = t; __syncthreads();
        t = __builtin_amdgcn_raw_buffer_load_b32(own, 0, 0, 0);"""
    config = kernel(tmp_path, body, top="__device__ int numbers[64];")
    refused = emulate(config, "--engine", "source")
    assert refused["verdict"] == "unsupported"
    assert "only plain raw buffers" in refused["reason"]
    assert "--engine machine" in refused["reason"]
    for options in (("--trace",), ()):
        result = emulate(config, *options)
        assert (result["verdict"], result["engine"]) == ("pass", "machine")


def test_a_limit_of_the_hardware_is_not_tried_on_the_other_engine(tmp_path):
    result = emulate(kernel(tmp_path, "", shared=1 << 20))
    assert (result["verdict"], result["engine"]) == ("unsupported", "source")
    assert "the device allows 65,536" in result["reason"]


def test_printf_and_assert(tmp_path):
    body = """if (t % 32 == 5) printf("%s %d of %.1f\\n", "lane", t, 64.0);
        assert(t != FAILING);"""
    config = kernel(tmp_path, body, defines={"FAILING": 64}, flags=["-include", "cassert"])
    result = emulate(config, "--engine", "machine", "--trace")
    assert "lane 5 of 64.0\nlane 37 of 64.0\n" in result["log"]
    result = emulate(config, "--engine", "machine", *sets(kernel__defines__FAILING=40), status=1)
    assert (result["verdict"], result["line"]) == ("fault", 4)
    assert "assert(t != FAILING) failed" in result["reason"]


def test_a_missing_instruction_is_unsupported_at_its_line(tmp_path):
    result = emulate(kernel(tmp_path, 'asm volatile("s_rfe_b64 s[0:1]");'))
    assert (result["verdict"], result["engine"], result["line"]) == ("unsupported", "machine", 3)
    assert "s_rfe_b64" in result["reason"]


@pytest.mark.parametrize("register", ["v200", "a40", "s90"])
def test_a_register_that_was_not_allocated_is_an_error(register, tmp_path):
    move = {"v": "v_mov_b32", "a": "v_accvgpr_write_b32", "s": "s_mov_b32"}[register[0]]
    result = emulate(kernel(tmp_path, f'asm volatile("{move} {register}, 0");'), status=2)
    assert f"uses {register}, and its descriptor allocates" in result["reason"]


def test_the_users_optimisation_level_holds(tmp_path):
    body = "#ifdef __OPTIMIZE__\nt = 0;\n#endif\nt = __shfl_xor(t, 1) ^ 1;"
    assert (
        emulate(kernel(tmp_path, body, flags=["-O0"]), "--engine", "machine")["verdict"] == "pass"
    )


SERVICES = """#include <hip/hip_runtime.h>
    #include <hip/hip_cooperative_groups.h>
    __global__ void echo(double *y, int use) {
        if (use == 1) { auto *volatile p = (int *)malloc(4); *p = 7; *y = *p; free(p); }
        if (use == 2) cooperative_groups::this_grid().sync();
        *y = 7;
    }"""


def test_a_service_that_the_machine_engine_lacks_is_unsupported_only_when_used(tmp_path):
    def use(number, *options):
        config = echo(tmp_path, SERVICES, [7], ["y", number], grid=[2])
        return emulate(config, "--engine", "machine", *options)

    assert use(0)["verdict"] == "pass"
    for number, words in ((1, "no malloc or free"), (2, "no cooperative groups wider")):
        for options in ((), ("--trace",)):
            result = use(number, *options)
            assert (result["verdict"], result["findings"]) == ("unsupported", [])
            assert words in result["reason"]


def test_a_fault_names_the_first_lane_that_crosses_into_an_unmapped_page(tmp_path):
    """Rows of lanes are loaded at once, and the page starts in the middle of the first row."""
    body = """auto *words = (const volatile int *)(((size_t)y + 255) & ~255UL) + 59 + t;
        while (true) words += 64 + 0 * *words;"""
    result = emulate(kernel(tmp_path, body), "--engine", "machine", status=1)
    assert result["verdict"] == "fault"
    assert "in thread 5 of block 0" in result["reason"]


def test_the_wave_size_follows_the_flags_on_rdna(tmp_path):
    """Only element 40 is wrong, unless the config and the code disagree about the wave."""
    body = "if (t == 40 || __builtin_amdgcn_wavefrontsize() != WAVE) return (void)(y[t] = -1);"
    flags = ["-mwavefrontsize64", "-DWAVE=${device.wave}"]
    for rules in ({}, {"device.wave == 64": "it needs waves of 64"}):
        config = kernel(tmp_path, body, requires=rules, flags=flags)
        result = emulate(config, "--engine", "machine", "--trace", target="gfx1100", status=1)
        (output,) = result["outputs"]
        writer = output["first"]["writer"]
        assert (output["mismatches"], writer["wave"], writer["lane"]) == (1, 0, 40)
    config = kernel(tmp_path, body, requires=rules)
    assert emulate(config, target="gfx1100")["verdict"] == "unsupported"
