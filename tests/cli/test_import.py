"""hiplens import. What a call means is worked out again here with NumPy."""

import json

import numpy as np
import pytest
import yaml
from support import hiplens, run_one, write

GEMM = "rocblas-bench -f gemm -r s -m 5 -n 7 -k 3"


def imported(text, status=0):
    done = hiplens("import", input=text, status=status)
    return [case for doc in yaml.safe_load_all(done.stdout) for case in doc["cases"]], done.stderr


def dumped(tmp_path, line, *options):
    config = write(tmp_path / "c.yaml", hiplens("import", input=line).stdout)
    result = run_one(config, *options, "--dump", tmp_path / "d")
    return result["params"], lambda name: np.load(tmp_path / "d" / f"{name}.npy")


@pytest.mark.emu
@pytest.mark.parametrize("flips", ["NN", "NT", "TN", "CT"])
def test_a_blas_call_computes_the_column_major_product(tmp_path, flips):
    flags = f"--transposeA {flips[0]} --transposeB {flips[1]} --lda 9 --ldb 11 --ldc 6 --alpha -2"
    params, load = dumped(tmp_path, f"{GEMM} {flags}")
    # Read in column-major order, a row-major array is its own transpose.
    a, b = load("b").T, load("a").T
    a, b = (a if flips[0] == "N" else a.T), (b if flips[1] == "N" else b.T)
    assert (a.shape, b.shape) == ((5, 3), (3, 7))
    assert (params["ldb"], params["lda"], params["ldc"]) == (9, 11, 6)
    np.testing.assert_allclose(load("c.expected").T, -2 * a @ b, rtol=1e-12)


@pytest.mark.emu
def test_a_transposed_convolution_scatters_its_input(tmp_path):
    line = "MIOpenDriver conv -n 1 -c 2 -k 3 -H 3 -W 4 -y 3 -x 2 -u 2 -v 1 -p 1 -Y 1 -m trans -F 1"
    _, load = dumped(tmp_path, line)
    image, weights = load("y")[0, 0], load("w")[0]
    assert (image.shape, weights.shape) == ((2, 3, 4), (2, 3, 3, 2))
    full = np.zeros((3, 8, 5))
    for channel, row, column in np.ndindex(image.shape):
        patch = image[channel, row, column] * weights[channel]
        full[:, 2 * row : 2 * row + 3, column : column + 2] += patch
    np.testing.assert_allclose(load("x.expected")[0, 0], full[:, 1:7], atol=1e-12)


CONV = {"g": 2, "n": 4, "k": 8, "c": 3, "filter": [3, 1], "image": [9, 7], "strides": [2, 1]}
CK_CONV = "2 2 4 8 3 3 1 9 7 2 1 1 1 1 0 0 0"
PROFILE = (
    "- { function: matmul, M: 8, N: 4, K: 2, lda: 8, ldb: 2, ldc: 8, ldd: 8, stride_a: 0, "
    "stride_b: 8, stride_c: 32, stride_d: 32, alpha: 1, beta: 0, transA: N, transB: N, "
    "batch_count: 3, scaleA: 0, gradient: false, bias_vector: false, bias_source: d, "
    "a_type: bf16_r, b_type: bf16_r, c_type: f32_r, d_type: f32_r, compute_type: c_f32_r, "
    "activation_type: none, call_count: 12 }"
)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (
            "hipblaslt-bench -m 8 -n 4 -k 2 --transA T --a_type f8_fnuz_r --b_type bf8_fnuz_r",
            {"m": 4, "type": "f8E5M2FNUZ", "rhs_type": "f8E4M3FNUZ", "transpose_rhs": True},
        ),
        (PROFILE, {"m": 4, "n": 8, "batch": 3, "out_type": "f32", "b.strides": [0, 8, 1]}),
        (
            "- { rocblas_function: \"rocblas_dgemm\", transA: 'N', transB: 'T', M: 3, N: 2,\n"
            "    K: 5, alpha: 1, lda: 3, ldb: 2, beta: 0.5, ldc: 3, call_count: 1 }",
            {"m": 2, "n": 3, "type": "f64", "transpose_lhs": True, "beta": 0.5},
        ),
        ("- function: matmul\n  M: 3\n  N: 2\n  K: 5\n", {"m": 2, "n": 3, "type": "f16"}),
        (
            "MIOpen(HIP): Command [LogCmdConvolution] ./bin/MIOpenDriver convfp16 -n 4 -c 6 -H 9 "
            "-W 7 -k 16 -y 3 -x 1 -p 1 -q 0 -u 2 -v 1 -l 1 -j 1 -m conv -g 2 -F 4 -t 1",
            CONV | {"direction": "backward_weight", "layout": "NGCHW_GKCYX", "pad_left": [1, 0]},
        ),
        (
            "MIOpenDriver conv --spatial_dim 3 --in_d 5 --fil_d 2 -F 1 --in_layout NDHWC "
            "--fil_layout NDHWC --out_layout NDHWC",
            {"image": [5, 32, 32], "filter": [2, 3, 3], "layout": "NHWGC", "type": "f32"},
        ),
        ("MIOpenDriver convfp8 -F 1", {"type": "f8E4M3FNUZ", "out_type": "f8E4M3FNUZ"}),
        ("MIOpenDriver conv -H 9 -W 8 -y 5 -x 5 -u 2 -v 2 -z same", {"pad_left": [2, 1]}),
        ("# MIOpenDriver conv -n 2\n# -k 4 -y 1\n# -F 4", {"k": 4, "direction": "backward_weight"}),
        ("hipblaslt-bench --stride_a 0 --batch_count 4", {"batch": 4, "b.strides": None}),
        ("hipblaslt-bench --stride_a 0 --batch_count 4 --any_stride", {"b.strides": [0, 128, 1]}),
        ("ckProfiler gemm --list-instances 1 1 1 1 0 5 30 40 50 64 -1 40", {"m": 30}),
        (
            "ckProfiler gemm 1 1 1 1 0 5 30 40 50 64 -1 40",
            {"m": 30, "n": 40, "lda": 64, "transpose_rhs": True, "a.generator": "integers -5 5"},
        ),
        ("ckProfiler gemm_universal 8 2 1 2 0 1 8 4 2 -1 -1 -1 2", {"rhs_type": "pk_i4"}),
        (f"ckProfiler grouped_conv_fwd 1 1 0 1 2 0 1 {CK_CONV}", CONV | {"layout": "NHWGC"}),
        (f"ckProfiler grouped_conv_fwd 2 0 1 2 0 1 {CK_CONV}", CONV | {"type": "bf16"}),
        (f"ckProfiler grouped_conv_bwd_data 0 0 1 2 0 1 {CK_CONV}", CONV | {"pad_right": [0, 0]}),
        (
            f"ckProfiler grouped_conv_bwd_weight 2 2 1 2 0 1 {CK_CONV} 4",
            CONV | {"layout": "NHWGC", "out_type": "f32", "split_k": 4},
        ),
        (
            "tile_example_layernorm2d_fwd -m=3 -n=9 -prec_i=bf16 -prec_o=int8 -fquant=1 -fadd=2",
            {"m": 3, "type": "bf16", "out_type": "i8", "fused_quant": 1, "fused_add": 2},
        ),
        (
            "--lhs_rhs_type=i8 --acc_type=i32 --shapes=custom_mnk --mnk=2,3,4 "
            "--mnk_dynamicities=STATIC,dynamic,Static",
            {"n": 3, "k": 4, "dynamicity": {"m": "static", "n": "dynamic", "k": "static"}},
        ),
    ],
)
def test_each_tool(tmp_path, line, expected):
    cases, _ = imported(line)
    assert {key: cases[0].get(key) for key in expected} == expected
    hiplens("check", write(tmp_path / "c.yaml", hiplens("import", input=line).stdout))


def test_a_set_of_shapes_keeps_its_cases(tmp_path):
    line = "python generate_e2e_matmul_tests.py --lhs_rhs_type=bf16 --acc_type=f32 --shapes=small"
    config = write(tmp_path / "c.yaml", hiplens("import", input=line).stdout)
    listed = json.loads(hiplens("list", config, "--json").stdout)
    assert (listed["cases"], listed["params"]["type"]) == (28, "bf16")


@pytest.mark.parametrize(
    "pasted",
    [
        f"me@node:~$ ROCBLAS_LAYER=2 /opt/rocm/bin/{GEMM} 2>&1 | tee log\r\n",
        '"C:\\Program Files\\rocblas-bench.exe" -f "gemm" -r s -m 5 -n 7 -k 3',
        "./rocblas-bench -f gemm \\\n  -r s -m 5 \\  \r\n\t-n 7 -k 3  # small",
        "rocblas-bench -f gemm -r s\n  -m 5 -n 7\n-k 3 --init rand_int",
        f"     41 ./{GEMM} --iters 10 --atomics_allowed",
        f"\ufeff\x1b[32m[rank 0]\x1b[0m `{GEMM}`",
        "rocblas-bench --function=gemm --precision f32_r --sizem 5 --sizen 7 --sizek 3 --lda 1",
    ],
)
def test_lines_as_they_are_pasted(pasted):
    assert imported(pasted)[0] == imported(GEMM)[0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "latin-1"])
def test_a_log_is_merged_and_counted(tmp_path, encoding):
    log = tmp_path / "log"
    lines = ["étape 1\0", GEMM, "rocblas-bench crashed", GEMM, "MIOpenDriver conv", "", GEMM]
    log.write_bytes("\n".join(lines).replace("\0", "\0" * (encoding != "utf-16")).encode(encoding))
    done = hiplens("import", log)
    assert [len(doc["cases"]) for doc in yaml.safe_load_all(done.stdout)] == [1, 3]
    assert "line 2 and 2 more" in done.stdout
    assert "4 calls imported as 4 cases, 0 left out; 2 unrelated lines" in done.stderr


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("hipblaslt-bench --bias_vector --activation_type clamp", "--activation_type clamp cannot"),
        ("hipblaslt-bench --bias_vector --gradient", "--gradient cannot"),
        ("hipblaslt-bench --bias_vector --bias_stride 128", "--bias_stride 128 cannot"),
        ("hipblaslt-bench --scaleA 1001", "--scaleA 1001 cannot"),
        ("hipblaslt-bench --scaleA 3", "only with transA T"),
        ("rocblas-bench -f gemm -r f32_c", "-r f32_c cannot"),
        ("rocblas-bench -f axpy -n 3", "'axpy' is not"),
        ("rocblas-bench -f gemm -m many", "-m needs a whole number"),
        ("rocblas-bench -f gemm -m 0", "1 or more"),
        ("MIOpenDriver conv -z full", "-z full cannot"),
        ("MIOpenDriver conv -c 5 -g 2", "in_channels must be a multiple"),
        ("MIOpenDriver conv -H 2 -y 5", "larger than the padded image"),
        ("ckProfiler gemm 1 1 1", "at least 12 arguments"),
        (f"ckProfiler grouped_conv_bwd_weight 1 0 1 2 0 1 {CK_CONV} 1", "layout 0 cannot"),
        ("--lhs_rhs_type=f16 --acc_type=f32 --mnk=1,2,3", "need --shapes=custom_mnk"),
        ("hipblaslt-bench --new\x07\u2028name: 1", "--new\\007"),
    ],
)
def test_what_cannot_be_imported_is_named(line, words):
    done = hiplens("import", input=f"{GEMM}\n\n{line}\n")
    assert "standard input:3: left out" in done.stderr
    assert words in done.stderr and words in done.stdout
    assert "--set" not in done.stderr + done.stdout
    assert len(yaml.safe_load(done.stdout)["cases"]) == 1
    assert imported(line, status=2)[0] == []


@pytest.mark.emu
def test_a_fused_call_scales_and_biases_the_rows_of_d(tmp_path):
    line = (
        "hipblaslt-bench -m 5 -n 7 -k 3 --alpha 2 --beta 3 --scaleA 2 --scaleB 1 --scaleC 1 "
        "--scaleD 1 --scaleAlpha_vector --bias_vector --bias_source d --bias_type f16_r "
        "--d_type f32_r --c_type f32_r --activation_type relu"
    )
    _, load = dumped(tmp_path, line, "--set", "c.generator=constant -0.125")
    a, b = load("b").T * load("b_scale")[:, None], load("a").T * load("a_scale").item()
    d = 2 * load("alpha_scale")[:, None] * (a @ b) + 3 * load("c_scale") * -0.125
    d = np.maximum(d + load("bias")[:, None], 0) * load("out_scale")
    assert d.shape == (5, 7) and 0 < np.count_nonzero(d) < d.size
    np.testing.assert_allclose(load("c.expected").T, d, rtol=1e-12)


def test_the_gpu_decides_the_fp8_family():
    def types(text, *arch):
        (case,) = yaml.safe_load(hiplens("import", *arch, input=text).stdout)["cases"]
        return case["rhs_type"], case["type"]

    call = "hipblaslt-bench --transA T --a_type f8_r --b_type bf8_r --scaleA --scaleB"
    banner = "Device ID 0 : AMD Instinct MI300X gfx942:sramecc+:xnack-\n"
    fnuz, ocp = ("f8E4M3FNUZ", "f8E5M2FNUZ"), ("f8E4M3FN", "f8E5M2")
    assert types(call, "--arch", "gfx942") == types(banner + call) == fnuz
    assert types(banner + call, "--arch", "gfx950") == types(f"{banner}gfx950\n{call}") == ocp
    assert types(f"{banner}{call} 3") == ocp
    assert "'mi300' is not known" in hiplens("import", "--arch=mi300", input=call, status=2).stderr


def test_scale_sim_topologies():
    cases, said = imported(
        "Layer name, IFMAP Height, IFMAP Width, Filter Height, Filter Width, Channels, "
        "Num Filter, Strides,\r\n"
        "Conv1, 224, 227, 11, 7, 3, 96, 4,\r\n"
        ",,,,,,,,\r\n"
        "Conv2_DP, 9, 9, 3, 3, 32, 1, 1, 2:4,\r\n"
        "Short, 9, 9, 3\n"
        "Wide, 2, 2, 3, 3, 1, 1, 1\n"
        "\ufeffLayer,\xa0M,N,K,\n"
        "QKV,1024,4800,1600,1:1,\n"
    )
    first = {"g": 1, "n": 1, "k": 96, "c": 3, "image": [224, 227], "filter": [11, 7]}
    # SCALE-Sim gives it ceil((224 - 11) / 4) + 1 = 55 rows.
    assert cases[0] == {**first, "strides": [4, 4], "pad_right": [3, 0]}
    assert [cases[1][key] for key in "gck"] == [32, 1, 1]
    assert cases[2:] == [{"m": 1024, "n": 4800, "k": 1600}]
    assert "input:4: N:M sparsity is not imported; the layer is dense\n" in said
    assert "input:5: left out: a layer needs a name and 7 sizes" in said
    assert "input:6: left out" in said


def test_fp8_that_a_log_leaves_in_doubt_gets_a_remark():
    call = "hipblaslt-bench -m 8 -n 4 -k 2 --compute_type f32_f16_r --b_type f16_r --a_type"
    cases, said = imported(f"{call} f8_r")
    assert cases[0]["rhs_type"] == "f8E4M3FN"
    assert "may mean FNUZ" in said
    assert "compute_type" in said
    assert "FNUZ" not in imported(f"{call} f8_fnuz_r")[1]
