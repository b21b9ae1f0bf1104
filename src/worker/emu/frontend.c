#include "worker/emu/frontend.h"

#include "base/paths.h"
#include "base/text.h"
#include "worker/cache.h"
#include "worker/compiler.h"
#include "worker/emu/ir.h"
#include "worker/includes.h"
#include "worker/prune/prune.h"
#include "worker/toolchain.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <llvm-c/BitReader.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define PRELUDE "kernels/include/amd/hiplens_prelude.h"

enum {
    KEPT_PRELUDES = 16,
};

static void add_word(GPtrArray *arguments, const char *word)
{
    g_ptr_array_add(arguments, g_strdup(word));
}

static char *own_path(const char *name)
{
    g_autofree char *folder = paths_data("kernels/include/emulator");
    return g_build_filename(folder, name, NULL);
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static void list_files(GPtrArray *files, const char *folder)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_DIR))
            list_files(files, path);
        else
            add_word(files, path);
    }
}

/* Changes with clang, ROCm or any of the emulator's own device code. */
static const char *toolchain_stamp(void)
{
    static Label stamp;
    if (stamp.text[0])
        return stamp.text;
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *folder = own_path("");
    g_autofree char *headers = paths_data("kernels/include/amd");
    list_files(files, folder);
    g_autofree char *stand_ins = paths_data("kernels/include/stand_ins");
    list_files(files, headers);
    list_files(files, stand_ins);
    g_ptr_array_add(files, paths_data("kernels/include/hiplens/formats/codes.h"));
    g_ptr_array_sort(files, compare_paths);
    g_ptr_array_add(files, NULL);
    g_autofree char *hash = cache_hash_files((const char *const *)files->pdata);
    struct stat clang = {0};
    struct stat hip = {0};
    stat(EMULATOR_CLANG, &clang);
    g_autofree char *version =
        g_build_filename(toolchain_rocm(), "include/hip/hip_version.h", NULL);
    stat(version, &hip);
    stamp = text_label("%s %ld %ld", hash ? hash : "", (long)clang.st_mtime, (long)hip.st_mtime);
    return stamp.text;
}

static GPtrArray *start_command(const char *arch, const char *const *flags)
{
    GPtrArray *arguments = g_ptr_array_new_with_free_func(g_free);
    add_word(arguments, EMULATOR_CLANG);
    toolchain_add_target(arguments, arch, flags);
    compiler_add_words(arguments, "-emit-llvm -nogpulib");
    return arguments;
}

static GPtrArray *start_hip_command(const char *arch, const Source *source)
{
    GPtrArray *arguments = start_command(arch, source->flags);
    toolchain_add_headers(arguments);
    /* With C++20's modules, clang takes a precompiled header's host and device overloads of one
     * function for conflicting definitions. */
    compiler_add_words(arguments, "-Wno-pragma-once-outside-header -Xclang -fno-cxx-modules");
    return arguments;
}

/* After the user's flags, which they override. Control flow must reach the translator as it was
 * written, since it decides which lanes meet. */
static void add_translation_flags(GPtrArray *arguments)
{
    compiler_add_words(
        arguments, "-O2 -gline-tables-only -Xclang -disable-llvm-passes -Xclang "
                   "-disable-lifetime-markers -Xclang -disable-llvm-verifier -fno-strict-aliasing "
                   "-mprintf-kind=hostcall -fno-gpu-rdc");
}

static char *join(const GPtrArray *arguments)
{
    GString *text = g_string_new(toolchain_stamp());
    for (guint i = 0; i < arguments->len; i++)
        g_string_append_printf(text, "\n%s", (char *)arguments->pdata[i]);
    return g_string_free(text, FALSE);
}

static bool run(GPtrArray *arguments, const char *input, const char *product, char **output)
{
    add_word(arguments, input);
    add_word(arguments, "-o");
    add_word(arguments, product);
    g_ptr_array_add(arguments, NULL);
    return compiler_capture((const char *const *)arguments->pdata, output);
}

/* Names by which the standard and HIP headers are configured. */
#define HEADER_MACRO "(?:_|NDEBUG\\b|HIP_|ROCM_|AMD_)"

/* Options that cannot change what the prelude means are left out, so that sources share one. */
static void add_prelude_options(GPtrArray *arguments, const Source *source)
{
    g_autoptr(GPtrArray) options = g_ptr_array_new_with_free_func(g_free);
    compiler_add_options(options, source);
    compiler_drop_cuda_folders(options);
    for (guint i = 0; i < options->len; i++) {
        const char *option = options->pdata[i];
        if (!g_regex_match_simple("^-(?:I.|W[^plam]|Wall|O|D(?!" HEADER_MACRO ").)", option,
                                  G_REGEX_RAW, 0))
            add_word(arguments, option);
    }
}

/* A source that configures the headers itself has to be the first to include them. */
static bool configures_headers(const Source *source)
{
    g_autofree char *text = NULL;
    return g_file_get_contents(source->path, &text, NULL, NULL) &&
           g_regex_match_simple(
               "(?s)#\\s*(?:define|undef)\\s+(?:NDEBUG|__HIP_\\w+|"
               "HIP_TEMPLATE\\w+|_GLIBCXX\\w+)\\b.*#\\s*include\\s*.hip/hip_runtime",
               text, G_REGEX_RAW, 0);
}

/* A header that a flag includes would become part of the prelude, which is never checked again. */
static bool forces_headers(const Source *source)
{
    for (const char *const *flag = source->flags; *flag; flag++)
        if (g_regex_match_simple("^(?:@|--?include|--?imacros)", *flag, G_REGEX_RAW, 0))
            return true;
    return false;
}

static int64_t last_used(const char *path)
{
    struct stat status = {0};
    stat(path, &status);
    return status.st_mtime;
}

static int newest_first(const void *left, const void *right)
{
    int64_t a = last_used(*(char *const *)left);
    int64_t b = last_used(*(char *const *)right);
    return (a < b) - (a > b);
}

static void trim_preludes(const char *folder)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    list_files(files, folder);
    g_ptr_array_sort(files, newest_first);
    for (guint i = KEPT_PRELUDES; i < files->len; i++)
        unlink(files->pdata[i]);
}

/* The precompiled headers for this source, built if need be; NULL if there can be none. */
static char *find_prelude(const char *arch, const Source *source)
{
    if (configures_headers(source) || forces_headers(source))
        return NULL;
    g_autoptr(GPtrArray) arguments = start_hip_command(arch, source);
    add_prelude_options(arguments, source);
    add_translation_flags(arguments);
    compiler_add_words(
        arguments, "-S -Xclang -emit-pch -fpch-instantiate-templates -Xclang -fno-pch-timestamp");
    g_autofree char *key = join(arguments);
    g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA1, key, -1);
    g_autofree char *folder = paths_cache("preludes");
    g_autofree char *path = g_build_filename(folder, name, NULL);
    if (utimensat(AT_FDCWD, path, NULL, 0) == 0)
        return g_steal_pointer(&path);

    /* Parallel runs wait for one build. clang renames its output into place. */
    int lock = open(folder, O_RDONLY | O_CLOEXEC);
    if (lock < 0)
        return NULL;
    worker_announce("precompiling HIP's headers");
    flock(lock, LOCK_EX);
    g_autofree char *header = paths_data(PRELUDE);
    g_autofree char *output = NULL;
    bool built = access(path, R_OK) == 0 ||
                 (access(folder, W_OK) == 0 && run(arguments, header, path, &output));
    trim_preludes(folder);
    close(lock);
    return built ? g_steal_pointer(&path) : NULL;
}

static const char *unit_head(const Source *source)
{
    return compiler_is_cuda(source) ? "#include <cuda_runtime.h>\n" : "";
}

static char *unit_text(const Unit *unit)
{
    const Source *source = unit->source;
    GString *text = g_string_new(NULL);
    g_string_append_printf(text, "#include \"%s\"\n%s\n#line 1 \"" COMPILER_ENTRY_FILE "\"\n",
                           source->path, unit->appendix);
    g_string_append(text, "extern \"C\" __attribute__((device, used)) "
                          "const void *const " FRONTEND_WANTED "[] = {\n");
    for (const char *const *entry = source->entries; *entry; entry++)
        g_string_append_printf(text, "(const void *)&%s,\n", *entry);
    for (const char *const *symbol = source->symbols; *symbol; symbol++)
        g_string_append_printf(text, "(const void *)&%s,\n", *symbol);
    g_string_append(text, "};\n");
    return g_string_free(text, FALSE);
}

static GPtrArray *unit_command(const char *arch, const Unit *unit)
{
    GPtrArray *arguments = start_hip_command(arch, unit->source);
    compiler_add_options(arguments, unit->source);
    compiler_drop_cuda_folders(arguments);
    add_translation_flags(arguments);
    return arguments;
}

char *frontend_key(const char *arch, const Unit *unit)
{
    g_autoptr(GPtrArray) arguments = unit_command(arch, unit);
    add_word(arguments, unit_head(unit->source));
    g_ptr_array_add(arguments, unit_text(unit));
    g_ptr_array_add(arguments, includes_surroundings(unit->source));
    return join(arguments);
}

static GBytes *take_bitcode(Error **error)
{
    gsize size = 0;
    char *data = compiler_take_product("bc", &size);
    if (!data)
        error_set(error, NOWHERE, "clang wrote no bitcode: check the kernel's flags");
    return data ? g_bytes_new_take(data, size) : NULL;
}

typedef struct {
    const char *arch;
    const Unit *unit;
    char *prelude; /* precompiled, or NULL */
} Frontend;

static bool run_text(GPtrArray *arguments, const char *text, const char *suffix, char **output)
{
    g_autofree char *input = compiler_scratch_path("hip");
    g_autofree char *product = compiler_scratch_path(suffix);
    g_file_set_contents_full(input, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
    bool succeeded = run(arguments, input, product, output);
    unlink(input);
    return succeeded;
}

static void add_prelude(GPtrArray *arguments, const Source *source, const char *precompiled)
{
    if (precompiled) {
        compiler_add_words(arguments, "-Xclang -include-pch -Xclang");
        add_word(arguments, precompiled);
    } else if (!configures_headers(source)) {
        add_word(arguments, "-include");
        g_ptr_array_add(arguments, paths_data(PRELUDE));
    }
}

static bool compile_text(void *context, const char *text, char **output)
{
    Frontend *frontend = context;
    g_autoptr(GPtrArray) arguments = unit_command(frontend->arch, frontend->unit);
    add_prelude(arguments, frontend->unit->source, frontend->prelude);
    compiler_add_words(arguments, "-c -ferror-limit=200");
    g_autofree char *rule = compiler_scratch_path("d");
    compiler_add_dependency_file(arguments, rule);
    if (run_text(arguments, text, "bc", output))
        return true;
    if (!frontend->prelude ||
        !g_regex_match_simple("precompiled|PCH|AST file|PLEASE submit", *output, G_REGEX_RAW, 0))
        return false;
    /* A prelude that is damaged, or older than a system header, is rebuilt next time. */
    unlink(frontend->prelude);
    g_clear_pointer(&frontend->prelude, g_free);
    g_clear_pointer(output, g_free);
    return compile_text(frontend, text, output);
}

static char *preprocess_text(void *context, const char *text, char **options, char **output)
{
    const Frontend *frontend = context;
    g_autoptr(GPtrArray) arguments = unit_command(frontend->arch, frontend->unit);
    add_prelude(arguments, frontend->unit->source, NULL);
    compiler_add_words(arguments, "-E -dD");
    for (; *options; options++)
        add_word(arguments, *options);
    return run_text(arguments, text, "ii", output) ? compiler_take_product("ii", NULL) : NULL;
}

/* The source comes first, and hiplens's stand-ins for ROCm are left out. `pruned` are the files
 * that a pruned unit was made from, or NULL. */
static char **take_dependencies(const Source *source, char **pruned)
{
    g_autofree char *rule = compiler_scratch_path("d");
    g_auto(GStrv) named = pruned ? g_strdupv(pruned) : compiler_read_dependencies(rule);
    unlink(rule);
    g_autofree char *own = paths_data("kernels/include/amd");
    g_auto(Includes) includes = includes_scan(source, NULL);
    g_auto(GStrv) all = includes.incomplete ? includes_with(&includes, named) : g_strdupv(named);
    g_autoptr(GStrvBuilder) files = g_strv_builder_new();
    g_strv_builder_add(files, source->path);
    for (char **file = all; *file; file++)
        if (strcmp(*file, source->path) != 0 && !g_str_has_prefix(*file, own))
            g_strv_builder_add(files, *file);
    return g_strv_builder_end(files);
}

GBytes *frontend_compile(const char *arch, const Unit *unit, char ***files, Error **error)
{
    Frontend frontend = {.arch = arch, .unit = unit, .prelude = find_prelude(arch, unit->source)};
    g_autofree char *text = unit_text(unit);
    Pruning pruning = {.unit = unit,
                       .head = unit_head(unit->source),
                       .rest = text,
                       .preprocess = preprocess_text,
                       .compile = compile_text,
                       .context = &frontend};
    g_autofree char *output = NULL;
    g_auto(GStrv) pruned = NULL;
    bool succeeded = prune_compile(&pruning, &output, &pruned, error);
    g_free(frontend.prelude);
    /* A list of kernels is a step on the way, and what the compiler says will be said again. */
    if (*unit->source->entries && !compiler_blames_entry(output))
        fputs(output, stderr);
    *files = take_dependencies(unit->source, pruned);
    if (succeeded)
        return take_bitcode(error);
    if (error && !*error)
        compiler_error(output, unit->source, error);
    return NULL;
}

static GBytes *kernel_names(GBytes *bitcode)
{
    LLVMContextRef context = LLVMContextCreate();
    LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRange(
        g_bytes_get_data(bitcode, NULL), g_bytes_get_size(bitcode), "", false);
    Ir ir = {.context = context};
    GString *names = g_string_new(NULL);
    if (!LLVMGetBitcodeModuleInContext2(context, buffer, &ir.module))
        EACH_FUNCTION (function, &ir)
            if (LLVMGetFunctionCallConv(function) == LLVMAMDGPUKERNELCallConv)
                g_string_append_printf(names, "%s%s", names->len ? " " : "", ir_name(function));
    LLVMContextDispose(context);
    return g_string_free_to_bytes(g_string_append_c(names, '\0'));
}

char **frontend_list_kernels(const char *arch, const Source *source, Error **error)
{
    Unit unit = {.source = source, .appendix = ""};
    g_autofree char *input = frontend_key(arch, &unit);
    g_autofree char *key = g_strconcat("kernels ", input, NULL);
    g_autoptr(GBytes) names = cache_find(key, NULL, NULL);
    if (!names) {
        gint64 started = g_get_real_time();
        g_auto(GStrv) files = NULL;
        g_autoptr(GBytes) bitcode = frontend_compile(arch, &unit, &files, error);
        if (!bitcode)
            return NULL;
        names = kernel_names(bitcode);
        cache_store(key, (const char *const *)files, started, names, "");
    }
    return g_strsplit(g_bytes_get_data(names, NULL), " ", -1);
}

GBytes *frontend_library(const char *arch, int wave, Error **error)
{
    static GBytes *libraries[2];
    GBytes **library = &libraries[wave == 64];
    if (*library)
        return *library;
    const char *const flags[] = {wave == 64 ? "-mwavefrontsize64" : NULL, NULL};
    g_autoptr(GPtrArray) arguments = start_command(arch, flags);
    if (flags[0])
        add_word(arguments, flags[0]);
    compiler_add_words(arguments,
                       "-c -nogpuinc -std=c++20 -O1 -fno-unroll-loops -fno-strict-aliasing "
                       "-ffp-contract=off -fgpu-rdc");
    g_autofree char *key = join(arguments);
    *library = cache_find(key, NULL, NULL);
    if (*library)
        return *library;

    g_autofree char *input = own_path("library/library.hip");
    g_autofree char *product = compiler_scratch_path("bc");
    g_autofree char *output = NULL;
    if (!run(arguments, input, product, &output)) {
        fputs(output, stderr);
        error_set(error, NOWHERE, "%s cannot compile the emulator's library, %s", EMULATOR_CLANG,
                  input);
        return NULL;
    }
    *library = take_bitcode(error);
    if (*library)
        cache_store(key, (const char *const[]){NULL}, g_get_real_time(), *library, "");
    return *library;
}
