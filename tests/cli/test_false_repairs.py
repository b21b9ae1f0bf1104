"""Edits that pass without mending anything, or that make up for a fault in another line."""

import json
import re

import pytest
from support import FULL, hiplens, write

pytestmark = pytest.mark.emu

full_only = pytest.mark.skipif(not FULL, reason="a wider sweep")

CONFIG = """
params: {{n: 12, gain: 2.0}}
inputs:
  x: {{type: f32, shape: [n], generator: {x}}}
  w: {{type: f32, shape: [n], generator: {w}}}
outputs:
  y: {{type: f32, shape: [n], tolerance: {{rtol: 0.0001, atol: 0.00001}}}}
reference: {{source: reference.hip, entry: want, block: [1], grid: [n], args: [x, w, y, gain]}}
kernel: {{source: k.hip, entry: f, block: [1], grid: [n], args: [x, w, y, gain]}}
"""


def why(folder, want, lines, *arguments, x="uniform -2 2", w="uniform -2 2", before=""):
    """`want` is the answer in terms of x and w. The kernel's `lines` start at line 2."""
    write(folder / "k.yaml", CONFIG.format(x=x, w=w))
    (folder / "reference.hip").write_text(
        "__global__ void want(const double *xs, const double *ws, double *y, double gain) {\n"
        f"double x = xs[blockIdx.x], w = ws[blockIdx.x]; y[blockIdx.x] = {want}; }}\n"
    )
    head = before + "__global__ void f(const float *x, const float *w, float *y, float gain) {"
    (folder / "k.hip").write_text("\n".join([head, *lines, "}\n"]))
    done = hiplens("why", "--json", "--device", "emu", "k.yaml", *arguments, cwd=folder, status=1)
    return json.loads(done.stdout)


def evidence(result, line):
    """By mechanism."""
    (suspect,) = (each for each in result["suspects"] if each["line"] == line)
    return {each["mechanism"]: each["evidence"] for each in (suspect, *suspect["more"])}


def test_an_edit_that_gives_up_a_guard_against_overflow_is_refused(tmp_path):
    """The smallest edit that passes takes `top` out of the other line too."""
    kernel = [
        "float u = x[blockIdx.x], v = w[blockIdx.x], top = fmaxf(u, v);",
        "float a = expf(u - top);",
        "float b = expf(v);",
        "y[blockIdx.x] = a / (a + b);",
    ]
    result = why(tmp_path, "1 / (1 + exp(w - x))", kernel)
    assert result["suspects"][0]["line"] == 4
    assert {repair["line"] for repair in result["repairs"]} == {4}


@full_only
def test_a_constant_that_equals_a_parameter_is_refused(tmp_path):
    kernel = ["y[blockIdx.x] = x[blockIdx.x] * 1.0f + w[blockIdx.x] * gain;"]
    (repair,) = why(tmp_path, "(x + w) * gain", kernel)["repairs"]
    assert repair["summary"].count("gain") == 2


def test_an_edit_that_switches_a_value_off_points_at_its_uses(tmp_path):
    kernel = [
        "const int odd = blockIdx.x & 1;",
        "float a = x[blockIdx.x] + odd;",
        "y[blockIdx.x] = a * w[blockIdx.x - odd];",
    ]
    result = why(tmp_path, "x * w", kernel)
    assert result["repairs"] == []
    assert "is no repair, since it makes odd always 0" in evidence(result, 2)["repair"]
    assert all("uses odd" in evidence(result, line)["flow"] for line in (3, 4))


def test_the_files_own_launch_is_no_suspect(tmp_path):
    kernel = [
        "y[blockIdx.x] = x[blockIdx.x] - gain; }",
        "void launch(const float *x, float *y) {",
        "f<1><<<12, 1>>>(x, x, y, 2);",
    ]
    entry = ["--set", "kernel.entry=f<1>"]
    result = why(tmp_path, "x + gain", kernel, *entry, before="template <int> ")
    assert [suspect["line"] for suspect in result["suspects"]] == [2]


def test_a_fault_that_is_written_twice_is_repaired_in_both_lines(tmp_path):
    kernel = [
        "float a = x[blockIdx.x] * 2.0f + 1.0f;",
        "float b = w[blockIdx.x] * 3.0f + 1.0f;",
        "y[blockIdx.x] = a * b;",
    ]
    result = why(tmp_path, "(2 * x - 1) * (3 * w - 1)", kernel)
    assert [suspect["line"] for suspect in result["suspects"][:2]] == [2, 3]
    assert result["repairs"][0]["patch"].count("f - 1.0f;") == 2


@full_only
def test_an_edit_that_only_avoids_the_faulty_code_is_refused(tmp_path):
    kernel = [
        "float a = x[blockIdx.x], b = w[blockIdx.x];",
        "if (blockIdx.x < 6) {",
        "float half = sinf(a) / 2;",
        "float twice = cosf(b) * 2;",
        "y[blockIdx.x] = half * twice;",
        "} else y[blockIdx.x] = a * b;",
    ]
    result = why(tmp_path, "x * w", kernel)
    assert result["repairs"] == []
    assert "keeps line 4 and 2 more from running" in evidence(result, 3)["repair"]


@full_only
def test_an_edit_that_drops_an_input_is_refused(tmp_path):
    kernel = ["y[blockIdx.x] = x[blockIdx.x] + sqrtf(fabsf(w[blockIdx.x]));"]
    result = why(tmp_path, "x", kernel)
    assert not any("w[" not in repair["summary"] for repair in result["repairs"])
    assert "is no repair, since it leaves w unread" in evidence(result, 2)["repair"]


@full_only
def test_a_copied_statement_gets_the_name_that_it_should_have_had(tmp_path):
    kernel = [
        "float v0 = x[blockIdx.x], v1 = w[blockIdx.x];",
        "if (v0 > 1) v0 = 2 - v0;",
        "if (v0 > 1) v0 = 2 - v0;",
        "y[blockIdx.x] = v0 * v1;",
    ]
    (repair,) = why(tmp_path, "(x > 1 ? 2 - x : x) * (w > 1 ? 2 - w : w)", kernel)["repairs"]
    assert (repair["line"], repair["summary"]) == (4, "if (v1 > 1) v1 = 2 - v1;")


@full_only
def test_a_template_gets_a_wider_type(tmp_path):
    before = "template <class T> __device__ float add(float a, float b) { return T(a) + T(b); } "
    kernel = ["y[blockIdx.x] = add<_Float16>(x[blockIdx.x], w[blockIdx.x]);"]
    (repair,) = why(tmp_path, "x + w", kernel, before=before)["repairs"]
    assert "add<float>(" in repair["summary"]


def test_an_input_that_is_never_read_points_at_its_stand_in(tmp_path):
    kernel = [
        "float a = x[blockIdx.x] * 2;",
        "const float *each = nullptr;",
        "y[blockIdx.x] = a * (each ? each[blockIdx.x] : 1);",
    ]
    result = why(tmp_path, "2 * x * w", kernel, "--no-repair")
    assert "The reference uses w, which is never read" in evidence(result, 3)["slice"]
    assert any("never reads the input w" in note for note in result["why"]["notes"])


def test_a_field_is_followed_into_a_method_and_a_nan_to_its_start(tmp_path):
    before = """struct Mean { float sum = 0, count = 0;
        __device__ void add(float value, float weight) {
            sum += value * weight * weight;
            count += weight; } };
        """
    kernel = ["Mean m; m.add(x[blockIdx.x], w[blockIdx.x]);", "y[blockIdx.x] = m.sum / m.count;"]
    result = why(tmp_path, "w ? x : 0", kernel, "--no-repair", w="values 0 2", before=before)
    assert "the first NaN on its way is made here" in evidence(result, 7)["shadow"]
    result = why(tmp_path, "w ? x : 0", kernel, "--no-repair", w="uniform 2 3", before=before)
    assert 3 in [suspect["line"] for suspect in result["suspects"]]


def test_an_edit_that_indexes_past_an_array_is_dropped(tmp_path):
    """Any index past the end would leave the sums unscaled, which mends all but y[0]."""
    before = "using Pair = float __attribute__((ext_vector_type(2))); "
    kernel = [
        "Pair sums[2] = {x[blockIdx.x], w[blockIdx.x]};",
        "sums[1] *= gain;",
        "y[blockIdx.x] = sums[0].x + sums[1].x;",
    ]
    result = why(tmp_path, "x + w + (blockIdx.x ? 0 : 7.3)", kernel, before=before)
    assert "mends 11 of 12" in evidence(result, 3)["repair"]
    assert set(re.findall(r"sums\[([^]]*)\] \*=", json.dumps(result))) == {"1"}


def test_the_odd_number_out_is_the_one_that_is_changed(tmp_path):
    """Steps of 3 would pass too."""
    kernel = [
        "float tile[4], sum = 0;",
        "for (int t = 0; t < 12; t += 4) {",
        "for (int i = 0; i < 4; i++) tile[i] = t + i < 12 ? x[t + i] : 0;",
        "for (int i = 0; i < 3; i++)",
        "sum += tile[i]; }",
        "y[blockIdx.x] = sum;",
    ]
    want = "0; for (int i = 0; i < 12; i++) y[blockIdx.x] += xs[i]"
    result = why(tmp_path, want, kernel, x="uniform 1 2")
    assert [repair["line"] for repair in result["repairs"]] == [5]


def test_a_clamp_whose_limit_does_not_matter_is_refused(tmp_path):
    """The ratio tends to 1, so any limit that averts the overflow would pass."""
    kernel = [
        "const float a = x[blockIdx.x];",
        "const float square = (_Float16)(a * a);",
        "y[blockIdx.x] = square / (square + 0.1f);",
    ]
    result = why(tmp_path, "x * x / (x * x + 0.1)", kernel, x="values 2 3 300")
    assert not any("127" in repair["summary"] for repair in result["repairs"])
    assert "clamps at a limit that the answer does not" in evidence(result, 2)["repair"]


@full_only
def test_a_clamp_may_not_hide_a_nan(tmp_path):
    kernel = ["float a = x[blockIdx.x];", "y[blockIdx.x] = a / sqrtf(a + a * a);"]
    result = why(tmp_path, "x ? x / sqrt(x + x * x) : 0", kernel, x='"expr flat % 3"')
    assert "== 0 ? 0 :" in result["repairs"][0]["summary"]


@full_only
def test_a_floor_that_spoils_small_values_is_refused(tmp_path):
    kernel = [
        "float size = 0.0f;",
        "size = fmaxf(size, fabsf(x[blockIdx.x]));",
        "y[blockIdx.x] = x[blockIdx.x] / size;",
    ]
    result = why(tmp_path, "x > 0", kernel, x='"expr flat % 3"')
    assert result["repairs"][0]["line"] != 2


@full_only
def test_an_edit_that_needs_a_positive_maximum_is_refused(tmp_path):
    """Starting from 0 is the smallest edit, and only inputs that are all negative refute it."""
    kernel = [
        "float top = 3.0f;",
        "for (int i = 0; i < 12; i++) top = fmaxf(top, x[i]);",
        "y[blockIdx.x] = top;",
    ]
    want = "xs[0]; for (int i = 1; i < 12; i++) y[blockIdx.x] = fmax(y[blockIdx.x], xs[i])"
    result = why(tmp_path, want, kernel)
    assert "top = 0.0f" not in result["repairs"][0]["summary"]


@full_only
def test_an_edit_that_compares_a_value_with_itself_is_refused(tmp_path):
    kernel = [
        "float a = x[blockIdx.x], b = w[blockIdx.x];",
        "const bool same = a == b;",
        "y[blockIdx.x] = same ? a * b : b;",
    ]
    result = why(tmp_path, "x * w", kernel, x="values 2 3 4", w="values 3")
    assert "since it compares a value with itself" in evidence(result, 3)["repair"]


@full_only
def test_an_edit_that_makes_a_copy_of_a_variable_is_refused(tmp_path):
    kernel = [
        "const float a = x[blockIdx.x] * gain;",
        "const float b = x[blockIdx.x] + gain;",
        "y[blockIdx.x] = a * b + sinf(b) * w[blockIdx.x] + cosf(b);",
    ]
    result = why(tmp_path, "x * x * gain * gain + sin(x * gain) * w + cos(x * gain)", kernel)
    assert "is no repair, since it makes b the same as a" in evidence(result, 3)["repair"]


@full_only
def test_an_edit_that_leaves_far_more_error_than_another_is_refused(tmp_path):
    """Dropping the factor is the smaller edit, and uses half of the tolerance."""
    kernel = ["y[blockIdx.x] = x[blockIdx.x] * 0.500025f;"]
    (repair,) = why(tmp_path, "x * 1.00005", kernel, x="uniform 1 2")["repairs"]
    assert "1.00005f" in repair["summary"]
