/* The full compilers, which take files with host code: ROCm's clang or hipcc, and nvcc. */
#include "worker/gpu/job.h"

#include "worker/compiler.h"

#include <glob.h>
#include <string.h>
#include <unistd.h>

static char *scratch_path(const char *suffix)
{
    return g_strdup_printf("%s/hiplens-unit%s", g_get_tmp_dir(), suffix);
}

/* Reads and removes one of the compiler's products; NULL if it made none. */
static char *collect(const char *suffix, gsize *size)
{
    g_autofree char *path = scratch_path(suffix);
    char *data = NULL;
    g_file_get_contents(path, &data, size, NULL);
    unlink(path);
    return data;
}

/* clang comes before hipcc, which hands its arguments to a shell. */
static char *find_compiler(Vendor vendor)
{
    if (vendor == VENDOR_NVIDIA)
        return install_program(vendor, "nvcc");
    const char *folder = g_getenv("HIP_CLANG_PATH");
    g_autofree char *clang = folder
                                 ? g_build_filename(folder, "clang++", NULL)
                                 : g_build_filename(install_root(vendor), "llvm/bin/clang++", NULL);
    return g_file_test(clang, G_FILE_TEST_IS_EXECUTABLE) ? g_steal_pointer(&clang)
                                                         : install_program(vendor, "hipcc");
}

/* A plain clang, for targets that are newer than the installed ROCm. */
static char *find_newer_clang(void)
{
    return g_find_program_in_path("clang-19");
}

static char *describe(const char *compiler)
{
    g_autofree char *output = NULL;
    g_autofree char *name = g_path_get_basename(compiler);
    /* With a target named, hipcc does not go looking for GPUs. */
    const char *target = strcmp(name, "hipcc") == 0 ? "--offload-arch=gfx900" : NULL;
    compiler_capture((const char *[]){compiler, "--version", target, NULL}, &output);
    g_autoptr(GRegex) regex =
        g_regex_new("(?:version:?|release) (\\d+\\.\\d+(?:\\.\\d+)?)", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *version =
        g_regex_match(regex, output, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
    return g_strjoin(" ", g_str_has_prefix(name, "clang") ? "clang" : name, version, NULL);
}

static void add_nvidia_options(GPtrArray *command, const Job *job)
{
    compiler_add_words(command, job->library ? "-shared -O2 -Xcompiler -fPIC" : "-cubin");
    compiler_add_words(command, "--expt-relaxed-constexpr --extended-lambda");
    if (job->library)
        g_ptr_array_add(command,
                        g_strdup_printf("-Xlinker=-rpath=%s/lib64", install_root(VENDOR_NVIDIA)));
    g_ptr_array_add(command, g_strconcat("-arch=", job->target, NULL));
    if (job->listing) {
        compiler_add_words(command, "-Xptxas -v --keep --keep-dir");
        g_ptr_array_add(command, g_strdup(g_get_tmp_dir()));
    }
}

static void add_amd_options(GPtrArray *command, const Job *job, const char *compiler)
{
    compiler_add_words(command, "-O3 -fno-color-diagnostics -Wno-unused-command-line-argument");
    compiler_add_words(command, job->library ? "-shared -fPIC"
                                             : "--cuda-device-only --no-gpu-bundle-output");
    g_ptr_array_add(command, g_strconcat("--offload-arch=", job->target, NULL));
    if (job->listing)
        compiler_add_words(command, "-S");
    if (g_str_has_suffix(compiler, "hipcc")) {
        compiler_add_words(command, job->library ? "-x hip" : "--genco");
        return;
    }
    if (job->library)
        compiler_add_words(command, "--hip-link -frtlib-add-rpath");
    /* What hipcc would add. */
    compiler_add_words(
        command, "-x hip -mllvm -amdgpu-early-inline-all=true -mllvm -amdgpu-function-calls=false");
    const char *root = install_root(VENDOR_AMD);
    g_ptr_array_add(
        command,
        g_strconcat("--rocm-path=", g_file_test(root, G_FILE_TEST_IS_DIR) ? root : "/usr", NULL));
}

/* An old ROCm has no library that names a new target, so the nearest that it has stands in. That
 * serves for reading the code; such code is never run. */
static void add_old_libraries(GPtrArray *command, const Job *job)
{
    g_autofree char *pattern =
        g_strdup_printf("{%s,/usr/lib/*,/usr/lib64}/amdgcn/bitcode", install_root(VENDOR_AMD));
    glob_t found = {0};
    if (glob(pattern, GLOB_BRACE, NULL, &found) == 0)
        g_ptr_array_add(command, g_strconcat("--hip-device-lib-path=", found.gl_pathv[0], NULL));
    globfree(&found);
    bool cdna = g_str_has_prefix(job->target, "gfx9");
    const char *libraries[] = {"hip",
                               "ocml",
                               "ockl",
                               "oclc_abi_version_500",
                               "oclc_correctly_rounded_sqrt_on",
                               "oclc_daz_opt_off",
                               "oclc_finite_only_off",
                               "oclc_unsafe_math_off",
                               cdna ? "oclc_wavefrontsize64_on" : "oclc_wavefrontsize64_off",
                               cdna ? "oclc_isa_version_90a" : "oclc_isa_version_1030"};
    for (size_t i = 0; i < G_N_ELEMENTS(libraries); i++)
        g_ptr_array_add(command, g_strdup_printf("--hip-device-lib=%s.bc", libraries[i]));
}

static bool run(const Job *job, const char *compiler, bool newer, Attempt *attempt)
{
    const char *suffix = job->vendor == VENDOR_NVIDIA ? ".cu" : ".hip";
    g_autofree char *unit = scratch_path(suffix);
    g_autofree char *rule = scratch_path(".d");
    g_autoptr(GError) failure = NULL;
    g_clear_pointer(&attempt->output, g_free);
    if (!g_file_set_contents_full(unit, job->text, -1, G_FILE_SET_CONTENTS_NONE, 0600, &failure)) {
        attempt->output = g_strdup_printf("error: %s\n", failure->message);
        return false;
    }
    g_autoptr(GPtrArray) command = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(command, g_strdup(compiler));
    if (job->vendor == VENDOR_NVIDIA)
        add_nvidia_options(command, job);
    else
        add_amd_options(command, job, compiler);
    if (newer)
        add_old_libraries(command, job);
    /* A library among the options must come after what needs it. */
    g_ptr_array_add(command, g_strdup(unit));
    for (guint i = 0; i < job->options->len; i++)
        g_ptr_array_add(command, g_strdup(job->options->pdata[i]));
    if (job->vendor == VENDOR_AMD) {
        compiler_add_dependency_file(command, rule);
    } else {
        compiler_add_words(command, "-MMD -MF");
        g_ptr_array_add(command, g_strdup(rule));
    }
    compiler_add_words(command, "-o");
    g_ptr_array_add(command, scratch_path(".out"));
    g_ptr_array_add(command, NULL);

    bool compiled = compiler_capture((const char *const *)command->pdata, &attempt->output);
    g_strfreev(attempt->files);
    attempt->files = compiler_read_dependencies(rule);
    unlink(rule);
    unlink(unit);
    gsize size = 0;
    g_autofree char *product = collect(".out", &size);
    if (!compiled || !product)
        return false;
    attempt->compiler = describe(compiler);
    if (job->listing)
        attempt->assembly =
            job->vendor == VENDOR_AMD ? g_steal_pointer(&product) : collect(".ptx", NULL);
    if (product)
        attempt->code = g_bytes_new_take(g_steal_pointer(&product), size);
    return true;
}

static bool target_unknown(const Attempt *attempt)
{
    return g_regex_match_simple("invalid target ID|unsupported HIP gpu architecture|"
                                "cannot find ROCm device library for|Unsupported gpu architecture|"
                                "is not defined for option 'gpu-architecture'",
                                attempt->output, G_REGEX_RAW, 0);
}

bool offline_compile(const Job *job, Attempt *attempt, Error **error)
{
    bool amd = job->vendor == VENDOR_AMD;
    g_autofree char *compiler = find_compiler(job->vendor);
    if (compiler && run(job, compiler, false, attempt))
        return true;
    if (compiler && !target_unknown(attempt))
        return false;
    g_autofree char *newer = amd && job->listing ? find_newer_clang() : NULL;
    if (newer && run(job, newer, true, attempt))
        return true;
    if (newer && !target_unknown(attempt))
        return false;
    if (!compiler) {
        error_set(error, NOWHERE, "%s was not found", amd ? "ROCm's compiler" : "nvcc");
        return error_advise(error, amd ? "install hipcc, or set ROCM_PATH"
                                       : "install the CUDA toolkit, or set CUDA_HOME");
    }
    g_autofree char *installed = describe(compiler);
    error_set(error, NOWHERE, "the target %s is unknown to %s%s", job->target, installed,
              newer ? " and to clang 19" : "");
    return error_advise(error, "check its spelling, or set %s to a release that has it",
                        amd ? "ROCM_PATH" : "CUDA_HOME");
}

void offline_append_identity(GString *key, Vendor vendor)
{
    g_autofree char *compiler = find_compiler(vendor);
    g_autofree char *other =
        vendor == VENDOR_AMD ? find_newer_clang() : install_program(vendor, "nvdisasm");
    install_append_identity(key, compiler);
    install_append_identity(key, other);
    const char *settings[] = {"HIPCC_COMPILE_FLAGS_APPEND", "NVCC_PREPEND_FLAGS",
                              "NVCC_APPEND_FLAGS", "CPATH", "CPLUS_INCLUDE_PATH"};
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        g_string_append_printf(key, "%s\n", g_getenv(settings[i]) ? g_getenv(settings[i]) : "");
}

char *offline_disassemble(GBytes *cubin)
{
    g_autofree char *program = install_program(VENDOR_NVIDIA, "nvdisasm");
    g_autofree char *path = scratch_path(".cubin");
    g_autofree char *output = NULL;
    bool done = program &&
                g_file_set_contents_full(path, g_bytes_get_data(cubin, NULL),
                                         (gssize)g_bytes_get_size(cubin), G_FILE_SET_CONTENTS_NONE,
                                         0600, NULL) &&
                compiler_capture((const char *[]){program, "--print-code", path, NULL}, &output);
    unlink(path);
    return done ? g_steal_pointer(&output) : NULL;
}
