#include "worker/gpu/build.h"

#include "base/paths.h"
#include "base/text.h"
#include "target/arch.h"
#include "worker/common/cache.h"
#include "worker/common/code_object.h"
#include "worker/common/compiler.h"
#include "worker/common/includes.h"
#include "worker/common/toolchain.h"
#include "worker/gpu/compile_job.h"

#include <stdio.h>
#include <string.h>

#define POINTER "hiplens_pointer_%u"

static void compile_result_clear(CompileResult *result)
{
    g_clear_pointer(&result->code, g_bytes_unref);
    g_free(result->assembly);
    g_free(result->output);
    g_free(result->compiler);
    g_strfreev(result->names);
    g_strfreev(result->files);
    *result = (CompileResult){0};
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CompileResult, compile_result_clear)

/* Macros are written as #define lines, because nvcc splits a -D option at commas. Only those that
 * configure HIP go before HIP's header, which a macro named N or T would break. */
static void append_defines(GString *text, const Source *source, bool early)
{
    for (const char *const *define = source->defines; *define; define++) {
        bool configures = g_str_has_prefix(*define + strspn(*define, "_"), "HIP") ||
                          g_str_has_prefix(*define, "NDEBUG");
        int length = (int)strcspn(*define, "=");
        if (configures == early)
            g_string_append_printf(text, "#define %.*s %s\n", length, *define,
                                   (*define)[length] ? *define + length + 1 : "1");
    }
}

/* The address of each entry, and then of each symbol, as C++ writes it. */
static char **list_wanted(const Source *source)
{
    GPtrArray *wanted = g_ptr_array_new();
    for (const char *const *entry = source->entries; *entry; entry++)
        g_ptr_array_add(wanted, g_strconcat("&", *entry, NULL));
    for (const char *const *symbol = source->symbols; *symbol; symbol++)
        g_ptr_array_add(wanted, g_strconcat("&", *symbol, NULL));
    g_ptr_array_add(wanted, NULL);
    return (char **)g_ptr_array_free(wanted, FALSE);
}

/* Declares a pointer to each entry and symbol. That instantiates templates, and the pointer's
 * relocation reveals the mangled name. clang removes a static variable unless host code uses it, so
 * each symbol gets a host function too. NVRTC needs none of this: it has name expressions. */
static void append_pointers(GString *text, char **wanted, guint entries)
{
    g_string_append(text, "#ifndef __CUDACC_RTC__\n#line 1 \"" COMPILER_ENTRY_FILE "\"\n");
    for (guint i = 0; wanted[i]; i++)
        g_string_append_printf(
            text, "extern \"C\" { __device__ const void *" POINTER " = (const void *)%s; }\n", i,
            wanted[i]);
    g_string_append(text, "#endif\n#ifdef __HIP__\n");
    for (guint i = entries; wanted[i]; i++)
        g_string_append_printf(
            text, "__host__ const void *hiplens_use_%u() { return (const void *)%s; }\n", i,
            wanted[i]);
    g_string_append(text, "#endif\n");
}

static char *write_head(const Source *source)
{
    GString *text = g_string_new(NULL);
    append_defines(text, source, true);
    g_string_append(text, "#if defined(__HIP__) && !defined(__HIPCC_RTC__)\n"
                          "#include <hiplens_prelude.h>\n");
    if (compiler_is_cuda(source))
        g_string_append(text, "#include <cuda_runtime.h>\n");
    g_string_append(text, "#elif !defined(HIP_ENABLE_WARP_SYNC_BUILTINS)\n#define "
                          "HIP_ENABLE_WARP_SYNC_BUILTINS\n#endif\n"
                          "#include <hip/hip_runtime.h>\n");
    return g_string_free(text, FALSE);
}

static char *write_text(const Unit *unit, const char *head, char **wanted, int *source_offset)
{
    const Source *source = unit->source;
    GString *text = g_string_new(head);
    append_defines(text, source, false);
    *source_offset = (int)text->len;
    g_string_append_printf(text, "#include \"%s\"\n%s\n", source->path, unit->epilogue);
    append_pointers(text, wanted, g_strv_length((char **)source->entries));
    return g_string_free(text, FALSE);
}

/* A config's flags are clang's. These have another spelling on NVIDIA, or none. */
static void translate_flags(GPtrArray *options)
{
    static const char *const flags[][2] = {
        {"-ffast-math", "--use_fast_math"},
        {"-ffp-contract=off", "--fmad=false"},
        {"-munsafe-fp-atomics"},
        {"-O2"},
        {"-O3"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++) {
        guint at = 0;
        if (!g_ptr_array_find_with_equal_func(options, flags[i][0], g_str_equal, &at))
            continue;
        g_ptr_array_remove_index(options, at);
        if (flags[i][1])
            g_ptr_array_add(options, g_strdup(flags[i][1]));
    }
}

static GPtrArray *make_options(const Source *source, Vendor vendor)
{
    GPtrArray *options = g_ptr_array_new_with_free_func(g_free);
    Source undefined = *source;
    undefined.defines = (const char *const[]){NULL};
    compiler_add_options(options, &undefined);
    g_autofree char *flags = g_strjoinv(" ", (char **)source->flags);
    if (!strstr(flags, "-std="))
        g_ptr_array_add(options, g_strdup("-std=c++17"));
    g_autofree char *own_headers = paths_data("kernels/include");
    if (vendor == VENDOR_NVIDIA) {
        g_ptr_array_add(options, g_strdup_printf("-I%s/cuda", own_headers));
        translate_flags(options);
    } else {
        compiler_drop_cuda_folders(options);
        compiler_add_amd_stand_ins(options);
    }
    return options;
}

static char *make_key(const Job *job, const char *purpose, const char *content)
{
    GString *key = g_string_new(NULL);
    g_string_printf(key, PACKAGE_VERSION " %s %s %d %d %d\n%s\n", purpose, job->target,
                    job->listing, job->library, job->unit->source->compiler, content);
    for (guint i = 0; i < job->options->len; i++)
        g_string_append_printf(key, "%s\n", (char *)job->options->pdata[i]);
    rtc_append_identity(key, job->vendor);
    offline_append_identity(key, job->vendor);
    return g_string_free(key, FALSE);
}

static void note_rtc_failure(const char *rtc_output, const Source *source, const char *compiler)
{
    g_autoptr(Error) reason = NULL;
    compiler_error(rtc_output, source, &reason);
    g_clear_pointer(&reason->advice, g_free);
    g_autofree char *text = error_format(reason);
    fprintf(stderr, "note: built by %s, because the faster run-time compiler failed at %s\n",
            compiler, text);
}

/* A run-time compiler gives neither host code, nor AMD's assembly, nor a list of kernels. */
static bool rtc_can_make(const Job *job, const Source *source)
{
    return !job->library && *source->entries && !(job->listing && job->vendor == VENDOR_AMD);
}

static bool compile_with_rtc_only(const Job *job, const Source *source, const Includes *includes,
                                  CompileResult *result, Error **error)
{
    if (includes->incomplete) {
        error_set(error, source->location,
                  "a macro or a flag chooses one of this file's headers, and the run-time "
                  "compiler does not report which, so an edit to that header would go unnoticed");
    } else if (rtc_compile(job, result)) {
        return true;
    } else if (!result->output) {
        error_set(error, source->location, "the run-time compiler (%s) was not found",
                  job->vendor == VENDOR_AMD ? "hiprtc" : "NVRTC");
    } else {
        if (!compiler_blames_entry(result->output))
            fputs(result->output, stderr);
        compiler_error(result->output, source, error);
        if (compiler_blames_entry(result->output))
            return false;
    }
    return error_advise(error,
                        "the config has compiler: rtc; remove it to allow the full compiler");
}

static bool compile(const Job *job, const Source *source, const Includes *includes,
                    CompileResult *result, Error **error)
{
    if (source->compiler == COMPILER_RTC && rtc_can_make(job, source))
        return compile_with_rtc_only(job, source, includes, result, error);

    /* A file that once needed the full compiler goes straight to it, until its includes change. */
    g_autofree char *shape = g_strconcat(source->path, "\n", includes->outside->str, NULL);
    g_autofree char *key = make_key(job, "needs the full compiler", shape);
    g_autoptr(GBytes) needs_full = cache_find(key, NULL, NULL);
    bool try_rtc = source->compiler == COMPILER_AUTO && rtc_can_make(job, source) && !needs_full &&
                   !includes->incomplete;
    if (try_rtc && rtc_compile(job, result))
        return true;

    g_autofree char *rtc_output = g_steal_pointer(&result->output);
    compile_result_clear(result);
    g_autoptr(Error) failure = NULL;
    if (offline_compile(job, result, &failure)) {
        g_autoptr(GBytes) yes = g_bytes_new_static("y", 1);
        if (rtc_output) {
            cache_store(key, (const char *const[]){NULL}, 0, yes, "");
            note_rtc_failure(rtc_output, source, result->compiler);
        }
        return true;
    }
    const char *output = result->output ? result->output : rtc_output;
    if (output && *source->entries && !compiler_blames_entry(output))
        fputs(output, stderr);
    if (!failure)
        return compiler_error(output, source, error);
    if (!result->output && rtc_output) {
        compiler_error(rtc_output, source, error);
        return error_advise(error, "host code needs the full compiler, and %s: %s",
                            failure->message, failure->advice);
    }
    return error_pass(error, &failure);
}

/* Empty if the pointer has no relocation. */
static char *mangled_name(const CompileResult *result, const CodeObject *object, guint index)
{
    if (result->names)
        return g_strdup(result->names[index]);
    ShortString pointer = text_short(POINTER, index);
    if (object) {
        const char *name = code_object_pointee(object, pointer.text);
        return g_strdup(name ? name : "");
    }
    g_assert(result->assembly);
    ShortString definition = text_short("\n%s:\n\t.quad\t", pointer.text);
    const char *found = strstr(result->assembly, definition.text);
    const char *name = found ? found + strlen(definition.text) : "";
    return g_strndup(name, strcspn(name, "\n"));
}

/* A cache entry has a line for the compiler, a line for each mangled name, a zero byte, and the
 * product. */
static GBytes *make_entry(const Job *job, const CompileResult *result, Error **error)
{
    g_autoptr(CodeObject) object = NULL;
    if (result->code && !result->names && *job->wanted) {
        object = code_object_read(result->code, "the compiler's output", error);
        if (!object)
            return NULL;
    }
    GString *entry = g_string_new(result->compiler);
    for (guint i = 0; job->wanted[i]; i++) {
        g_autofree char *name = mangled_name(result, object, i);
        g_string_append_printf(entry, "\n%s", name);
    }
    g_string_append_c(entry, '\0');
    if (!job->listing) {
        g_string_append_len(entry, g_bytes_get_data(result->code, NULL),
                            (gssize)g_bytes_get_size(result->code));
        return g_string_free_to_bytes(entry);
    }
    g_autofree char *machine_code = result->code ? offline_disassemble(result->code) : NULL;
    const char *parts[] = {result->output, result->assembly, machine_code};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        g_string_append_printf(entry, "%s\n", parts[i] ? parts[i] : "");
    return g_string_free_to_bytes(entry);
}

static GBytes *compile_entry(const Job *job, const Source *source, char ***files, Error **error)
{
    g_auto(Includes) includes =
        includes_scan(source, job->vendor == VENDOR_NVIDIA ? "kernels/include/cuda" : NULL);
    g_auto(CompileResult) result = {0};
    bool compiled = compile(job, source, &includes, &result, error);
    *files = includes_with(&includes, result.files);
    if (!compiled)
        return NULL;
    /* These lines are ptxas's progress reports, not warnings. */
    g_autoptr(GRegex) remarks =
        g_regex_new("^ptxas info.*\n?", G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autofree char *warnings = g_regex_replace_literal(remarks, result.output, -1, 0, "", 0, NULL);
    if (!job->listing)
        fputs(warnings, stderr);
    return make_entry(job, &result, error);
}

static Vendor vendor_of(const char *target)
{
    return arch_is_nvidia(target) ? VENDOR_NVIDIA : VENDOR_AMD;
}

GBytes *build_source(const Unit *unit, const char *target, Product product, char ***names,
                     Provenance *provenance, Error **error)
{
    Vendor vendor = vendor_of(target);
    /* The code will run only on this GPU, so it may use architecture-specific instructions such as
     * wgmma. */
    char *end = NULL;
    bool specific = vendor == VENDOR_NVIDIA && g_ascii_strtoll(target + 3, &end, 10) >= 90 && !*end;
    g_autofree char *exact = g_strconcat(target, specific ? "a" : "", NULL);
    g_auto(GStrv) wanted = list_wanted(unit->source);
    g_autofree char *head = write_head(unit->source);
    int source_offset = 0;
    g_autofree char *text = write_text(unit, head, wanted, &source_offset);
    g_autoptr(GPtrArray) options = make_options(unit->source, vendor);
    Job job = {.vendor = vendor,
               .target = exact,
               .unit = unit,
               .text = text,
               .head = head,
               .source_offset = source_offset,
               .options = options,
               .wanted = (const char *const *)wanted,
               .listing = product == PRODUCT_LISTING,
               .library = product == PRODUCT_LIBRARY};

    g_autofree char *surroundings = includes_surroundings(unit->source);
    g_autofree char *content = g_strconcat(surroundings, text, NULL);
    g_autofree char *key = make_key(&job, "code", content);
    g_autoptr(GBytes) entry = cache_find(key, &provenance->files, unit->notes);
    if (!entry) {
        gint64 started = g_get_real_time();
        entry = compile_entry(&job, unit->source, &provenance->files, error);
        if (!entry)
            return NULL;
        cache_store(key, (const char *const *)provenance->files, started, entry,
                    unit->notes ? unit->notes->str : "");
    }
    gsize size = 0;
    const char *data = g_bytes_get_data(entry, &size);
    g_auto(GStrv) lines = g_strsplit(data, "\n", -1);
    provenance->compiler = g_strdup(lines[0]);
    *names = g_strdupv(lines + 1);
    /* A copy, so that the ELF is aligned. */
    return g_bytes_new(data + strlen(data) + 1, size - strlen(data) - 1);
}

static char *describe_headers(Vendor vendor)
{
    if (vendor == VENDOR_AMD)
        return toolchain_describe_headers(toolkit_rocm_prefix());
    g_autofree char *header =
        g_build_filename(toolkit_root(vendor), "include/cuda_runtime_api.h", NULL);
    int version = compiler_read_macro(header, "CUDART_VERSION");
    return version ? g_strdup_printf("CUDA %d.%d", version / 1000, version % 1000 / 10) : NULL;
}

void build_describe(DeviceInfo *info)
{
    g_autofree char *compiler = rtc_describe(vendor_of(info->arch));
    g_autofree char *headers = describe_headers(vendor_of(info->arch));
    g_strlcpy(info->compiler, compiler ? compiler : "", sizeof info->compiler);
    g_strlcpy(info->headers, headers ? headers : "", sizeof info->headers);
}

char **build_list_kernels(const Source *source, const char *target, Error **error)
{
    Provenance provenance = {0};
    g_auto(GStrv) names = NULL;
    g_autoptr(GBytes) code = build_source(&(Unit){.source = source, .epilogue = ""}, target,
                                          PRODUCT_CODE, &names, &provenance, error);
    g_strfreev(provenance.files);
    g_free(provenance.compiler);
    g_autoptr(CodeObject) object =
        code ? code_object_read(code, "the compiler's output", error) : NULL;
    if (!object)
        return NULL;
    g_autoptr(GStrvBuilder) kernels = g_strv_builder_new();
    for (int i = 0; i < object->kernel_count; i++)
        g_strv_builder_add(kernels, object->kernels[i].name);
    return g_strv_builder_end(kernels);
}

char *build_demangler(const char *target)
{
    char *llvm = vendor_of(target) == VENDOR_AMD ? offline_llvm_tool("llvm-cxxfilt") : NULL;
    return llvm ? llvm : g_strdup("c++filt");
}
