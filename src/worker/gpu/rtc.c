/* hiprtc and NVRTC, which mirror each other call for call. */
#include "worker/gpu/compile_job.h"

#include "base/text.h"
#include "worker/gpu/precompiled.h"

#include <dlfcn.h>
#include <hip/hiprtc.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *name; /* which is also the prefix of its functions, in lower case */
    const char *const *libraries;
    const char *code; /* what it calls machine code */
    /* Headers that are replaced by empty ones, because what device code needs from them is built in
     * or is in hiplens's hip_runtime.h. Code that needs more fails here, and goes to the full
     * compiler. */
    const char *const *built_in;
} Dialect;

static const Dialect dialects[] = {
    [VENDOR_AMD] = {"hiprtc",
                    (const char *const[]){"libhiprtc.so.7", "libhiprtc.so.6", "libhiprtc.so.5",
                                          "libamdhip64.so.5", NULL},
                    "Code", (const char *const[]){"hip/hip_runtime.h", "hip/hip_fp16.h", NULL}},
    [VENDOR_NVIDIA] = {"nvrtc",
                       (const char *const[]){"libnvrtc.so", "libnvrtc.so.13", "libnvrtc.so.12",
                                             "libnvrtc.so.11.2", NULL},
                       "CUBIN",
                       (const char *const[]){"assert.h", "cassert", "cfloat", "climits", "cmath",
                                             "cstddef", "cstdint", "cstdio", "float.h", "limits.h",
                                             "math.h", "stddef.h", "stdint.h", "stdio.h",
                                             "cuda_runtime.h", NULL}},
};

static void *library(Vendor vendor)
{
    static void *opened[G_N_ELEMENTS(dialects)];
    const Dialect *dialect = &dialects[vendor];
    if (!opened[vendor])
        opened[vendor] = toolkit_library(vendor, dialect->libraries,
                                         text_short("%sCreateProgram", dialect->name).text, NULL);
    return opened[vendor];
}

static void *find(Vendor vendor, const char *name)
{
    return dlsym(library(vendor), text_short("%s%s", dialects[vendor].name, name).text);
}

/* The vendor's function, with the type that HIP's header gives it. */
#define RTC(vendor, name) ((__typeof__(hiprtc##name) *)find(vendor, #name))

/* The log, the code and PTX are each read by a GetXSize and a GetX. A zero is added. */
static char *fetch(Vendor vendor, hiprtcProgram program, const char *what, size_t *size)
{
    __typeof__(hiprtcGetCodeSize) *get_size = find(vendor, text_short("Get%sSize", what).text);
    __typeof__(hiprtcGetCode) *get = find(vendor, text_short("Get%s", what).text);
    *size = 0;
    if (!get_size || !get || get_size(program, size) != HIPRTC_SUCCESS)
        *size = 0;
    char *data = g_malloc0(*size + 1);
    if (*size)
        get(program, data);
    return data;
}

static int nvrtc_version(void)
{
    int major = 0;
    int minor = 0;
    RTC(VENDOR_NVIDIA, Version)(&major, &minor);
    return major * 100 + minor;
}

static void add_nvidia_options(GPtrArray *options, const Job *job)
{
    int version = nvrtc_version();
    const char *root = toolkit_root(VENDOR_NVIDIA);
    g_ptr_array_add(options, g_strdup_printf("-I%s/include", root));
    g_ptr_array_add(options, g_strdup_printf("-I%s/include/cccl", root));
    /* HIP lets a kernel call any constexpr function. */
    g_ptr_array_add(options, g_strdup("-default-device"));
    if (version >= 1204)
        g_ptr_array_add(options, g_strdup("--minimal"));
    if (version >= 1209)
        g_ptr_array_add(options, g_strdup("--no-cache"));
    if (job->listing)
        g_ptr_array_add(options, g_strdup("--ptxas-options=-v"));
}

/* hiprtc may not search ROCm's own headers by default, and would then use hiplens's stand-ins for
 * them. */
static void add_amd_options(GPtrArray *options)
{
    const char *root = toolkit_root(VENDOR_AMD);
    if (!g_str_equal(root, "/usr"))
        g_ptr_array_add(options, g_strdup_printf("-isystem%s/include", root));
}

static hiprtcProgram create(const Job *job, const char *text)
{
    const char *const *names = dialects[job->vendor].built_in;
    int count = (int)g_strv_length((char **)names);
    g_autofree const char **texts = g_new(const char *, count);
    for (int i = 0; i < count; i++)
        texts[i] = "\n";
    hiprtcProgram program = NULL;
    RTC(job->vendor, CreateProgram)(&program, text, "hiplens-unit", count, texts,
                                    (const char **)names);
    return program;
}

/* hiprtcVersion says 9.0 in every release, so the version is taken from the file's name. */
static char *library_path(Vendor vendor)
{
    Dl_info info;
    return library(vendor) && dladdr(find(vendor, "CreateProgram"), &info)
               ? realpath(info.dli_fname, NULL)
               : NULL;
}

char *rtc_describe(Vendor vendor)
{
    g_autofree char *path = library_path(vendor);
    if (!path)
        return NULL;
    const char *version = g_strrstr(path, ".so.");
    return g_strjoin(" ", dialects[vendor].name, version ? version + strlen(".so.") : NULL, NULL);
}

static char **lowered_names(const Job *job, hiprtcProgram program)
{
    char **names = g_new0(char *, g_strv_length((char **)job->wanted) + 1);
    for (int i = 0; job->wanted[i]; i++) {
        const char *name = "";
        RTC(job->vendor, GetLoweredName)(program, job->wanted[i], &name);
        names[i] = g_strdup(name);
    }
    return names;
}

static GPtrArray *all_options(const Job *job)
{
    GPtrArray *options = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < job->options->len; i++)
        g_ptr_array_add(options, g_strdup(job->options->pdata[i]));
    g_ptr_array_add(options, g_strconcat("--gpu-architecture=", job->target, NULL));
    if (job->vendor == VENDOR_NVIDIA)
        add_nvidia_options(options, job);
    else
        add_amd_options(options);
    return options;
}

static bool compile(const Job *job, const char *text, const GPtrArray *options,
                    CompileResult *result)
{
    Vendor vendor = job->vendor;
    hiprtcProgram program = create(job, text);
    if (!program)
        return false;
    for (int i = 0; vendor == VENDOR_NVIDIA && job->wanted[i]; i++)
        RTC(vendor, AddNameExpression)(program, job->wanted[i]);
    bool compiled = RTC(vendor, CompileProgram)(program, (int)options->len,
                                                (const char **)options->pdata) == HIPRTC_SUCCESS;
    size_t size = 0;
    result->output = fetch(vendor, program, "ProgramLog", &size);
    if (compiled) {
        char *code = fetch(vendor, program, dialects[vendor].code, &size);
        result->code = g_bytes_new_take(code, size);
        compiled = size > 0;
    }
    if (compiled && vendor == VENDOR_NVIDIA)
        result->names = lowered_names(job, program);
    if (compiled && job->listing)
        result->assembly = fetch(vendor, program, "PTX", &size);
    RTC(vendor, DestroyProgram)(&program);
    return compiled;
}

bool rtc_compile(const Job *job, CompileResult *result)
{
    if (!library(job->vendor))
        return false;
    result->compiler = rtc_describe(job->vendor);
    g_autoptr(GPtrArray) options = all_options(job);
    guint plain = options->len;
    bool precompiles = job->vendor == VENDOR_NVIDIA && nvrtc_version() >= 1208;
    g_autofree char *text = precompiles ? precompiled_prepare(job, options) : NULL;
    if (text) {
        bool compiled = compile(job, text, options, result);
        precompiled_finish();
        if (compiled)
            return true;
        g_clear_pointer(&result->code, g_bytes_unref);
        g_clear_pointer(&result->output, g_free);
        g_ptr_array_set_size(options, (int)plain);
    }
    bool compiled = compile(job, job->text, options, result);
    if (compiled && text)
        precompiled_disable();
    return compiled;
}

void rtc_append_identity(GString *key, Vendor vendor)
{
    g_autofree char *path = library_path(vendor);
    toolkit_append_identity(key, path);
}
