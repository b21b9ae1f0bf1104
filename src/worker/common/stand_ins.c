#include "worker/common/stand_ins.h"

#include "base/paths.h"
#include "base/text.h"

#include <glib.h>
#include <string.h>

typedef struct {
    const char *name;
    const char *headers; /* patterns for the start of a header's name, */
    const char *names;   /* and of a macro's or a symbol's */
    const char *text;
} Library;

#define PYTORCH_NAMES "TORCH_(?!HIP_VERSION|EXTENSION_NAME)|AT_|C10_|CAFFE2_|(torch|at|c10)\\b"

#define HIP_SHORT_NAMES                                                                            \
    "hip_(runtime(_api)?|bf16|bfloat16|fp(16|8|6|4)|common|complex|cooperative_groups|"            \
    "vector_types|math_constants|ext|version)\\.h$"

/* The first matching row is used. An AMD build defines none of CUDA's macros, so it is correct for
 * CUDA_VERSION to be undefined there. */
static const Library libraries[] = {
    {"PyTorch", "ATen/(cuda|hip)/DeviceUtils|THC/THCDeviceUtils", PYTORCH_NAMES,
     "#include <stand_ins/pytorch_warp.h>\n"},
    {"PyTorch", "ATen/(cuda|hip)/Atomic|THC/THCAtomics", PYTORCH_NAMES,
     "#include <stand_ins/pytorch_atomics.h>\n"},
    {"PyTorch", "torch/|ATen/|c10/|THC/|THH/", PYTORCH_NAMES, "#include <stand_ins/pytorch.h>\n"},
    {"CUB", "cub/", "CUB_|cub\\b", "#include <stand_ins/cub.h>\n"},
    {"hipCUB", "hipcub/", "HIPCUB_|hipcub\\b", "#include <stand_ins/hipcub.h>\n"},
    /* For builds that put ROCm's include/hip itself on the path. These define all that they do. */
    {"HIP", HIP_SHORT_NAMES, "(?!)"},
    {"Python", "Python\\.h|pybind11/|nanobind/|numpy/", "_?Py|PY_|PYBIND11_|NB_|NPY_|py\\b"},
    {"TVM", "tvm/|dlpack/", "TVM_|DLPACK_|DL[A-Z]|tvm\\b"},
    {"XLA", "xla/|tensorflow/|absl/", "XLA_|TF_|ABSL_"},
    {"ROCm's host libraries",
     "(hip|roc)(blas|sparse|solver|fft|tensor|tx|tracer|profiler|m_smi|m-core)|miopen|rccl|"
     "amd_smi|amd_comgr|hsa/|hiprand/hiprand\\.h|rocrand/rocrand\\.h",
     "(?i)(hip|roc)(blas|sparse|solver|fft|tensor|tx|rand)|miopen|[nr]ccl|hsa_|ROCM_VERSION"},
    {"CUDA's host libraries",
     "cu(blas|sparse|solver|fft|tensor|dnn|pti|file|daTypedefs|da_profiler|daProfiler|da_occ)|"
     "nccl|nv(tx|ToolsExt|ml|rtc)|curand\\.h|(driver|library)_types\\.h",
     "(?i)cu(blas|sparse|solver|fft|tensor|dnn|pti|rand)|nccl|nv(tx|ml|rtc)"},
    {"CUDA",
     "cuda[_/]|cooperative_groups/|curand|cuComplex|mma\\.h|crt/|sm_\\d|nv/|"
     "(device|math|vector)_(functions|types|constants)\\.h",
     "CUDART_[A-Z0-9_]+_F|cuda|nvcuda|curand|__nv_"},
    {"Thrust", "thrust/", "THRUST_|thrust\\b"},
    {"MPI", "mpi\\.h", "O?MPI"},
    {"OpenMP", "omp\\.h", "omp_"},
    {"a testing library", "gtest/|gmock/|catch2/|benchmark/|nvbench/", "GTEST_|CATCH_|BENCHMARK_"},
    {"a text library", "fmt/|spdlog/|glog/|gflags/|nlohmann/", "FMT_|SPDLOG_|GLOG_|GFLAGS_|JSON_"},
};

static bool starts_with(const char *text, const char *pattern)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_ANCHORED, 0);
}

static const Library *find_library(const char *header)
{
    for (size_t i = 0; i < G_N_ELEMENTS(libraries); i++)
        if (starts_with(header, libraries[i].headers))
            return &libraries[i];
    return NULL;
}

const char *stand_ins_library(const char *header)
{
    const Library *library = find_library(header);
    return library ? library->name : NULL;
}

bool stand_ins_is_short_name(const char *header)
{
    return starts_with(header, HIP_SHORT_NAMES);
}

const char *stand_ins_text(const char *header)
{
    if (stand_ins_is_short_name(header))
        return g_intern_string(text_short("#include <hip/%s>\n", header).text);
    const Library *library = find_library(header);
    return library && library->text ? library->text : "";
}

bool stand_ins_could_define(const char *header, const char *name)
{
    const Library *library = find_library(header);
    /* The rest of the names are the compiler's. */
    return starts_with(name, library ? library->names : "(?!__|_[A-Z])");
}

bool stand_ins_is_namespace(const char *name)
{
    return starts_with(name, "(torch|at|c10|cub|hipcub|py|tvm|thrust|nvcuda)$");
}

bool stand_ins_is_cuda_folder(const char *folder)
{
    g_autofree char *runtime = g_build_filename(folder, "crt/host_defines.h", NULL);
    g_autofree char *templates = g_build_filename(folder, "cuda/__cccl_config", NULL);
    return g_file_test(runtime, G_FILE_TEST_EXISTS) || g_file_test(templates, G_FILE_TEST_EXISTS);
}

bool stand_ins_must_hide(const char *header)
{
    static const char *const folders[] = {"/usr/local/include", "/usr/include"};
    g_autofree char *replacements = paths_data("kernels/include/amd/cuda");
    g_autofree char *replacement = g_build_filename(replacements, header, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *path = g_build_filename(folders[i], header, NULL);
        g_autofree char *text = NULL;
        if (!g_file_test(replacement, G_FILE_TEST_EXISTS) && stand_ins_is_cuda_folder(folders[i]) &&
            g_file_get_contents(path, &text, NULL, NULL))
            return g_regex_match_simple("(?i)copyright.*\\bNVIDIA", text, G_REGEX_RAW, 0) &&
                   !strstr(text, "Advanced Micro Devices");
    }
    return false;
}
