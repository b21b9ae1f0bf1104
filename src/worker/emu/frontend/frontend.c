#include "worker/emu/frontend/frontend.h"

#include "base/paths.h"
#include "base/text.h"
#include "worker/common/cache.h"
#include "worker/common/clang_command.h"
#include "worker/common/compiler.h"
#include "worker/common/includes.h"
#include "worker/common/toolchain.h"
#include "worker/prune/prune.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/Core.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    ERROR_LIMIT = 20
};

static void add_word(GPtrArray *arguments, const char *word)
{
    g_ptr_array_add(arguments, g_strdup(word));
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
                           source->path, unit->epilogue);
    g_string_append(text, "extern \"C\" __attribute__((device, used)) "
                          "const void *const " FRONTEND_WANTED "[] = {\n");
    for (const char *const *entry = source->entries; *entry; entry++)
        g_string_append_printf(text, "(const void *)&%s,\n", *entry);
    for (const char *const *symbol = source->symbols; *symbol; symbol++)
        g_string_append_printf(text, "(const void *)&%s,\n", *symbol);
    g_string_append(text, "};\n");
    /* An entry that is not C++ reaches the limit on errors, so that clang stops before it spends
     * long on the file's templates. */
    for (const char *const *entry = source->entries; entry[0] && entry[1]; entry++)
        for (int i = 0; i < ERROR_LIMIT; i++)
            g_string_append_printf(text, "static_assert(sizeof(&%s) > 0, \"\");\n", *entry);
    return g_string_free(text, FALSE);
}

char *frontend_key(const char *arch, const Unit *unit, ClangProduct product)
{
    g_autoptr(GPtrArray) arguments = clang_command_for_source(arch, unit->source, product);
    add_word(arguments, unit_head(unit->source));
    g_ptr_array_add(arguments, unit_text(unit));
    g_ptr_array_add(arguments, includes_surroundings(unit->source));
    return clang_command_key(arguments);
}

GBytes *frontend_take_product(Error **error)
{
    gsize size = 0;
    char *data = compiler_take_product(FRONTEND_SUFFIX, &size);
    if (!data)
        error_set(error, NO_LOCATION, "clang wrote no code: check the kernel's flags");
    return data ? g_bytes_new_take(data, size) : NULL;
}

typedef struct {
    const char *arch;
    const Unit *unit;
    ClangProduct product;
    char *prelude; /* precompiled, or NULL */
} Frontend;

static bool run_text(GPtrArray *arguments, const char *text, const char *suffix, char **output)
{
    g_autofree char *input = compiler_scratch_path("hip");
    g_autofree char *product = compiler_scratch_path(suffix);
    g_file_set_contents_full(input, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
    bool succeeded = clang_command_run(arguments, input, product, output);
    unlink(input);
    return succeeded;
}

static bool compile_text(void *context, const char *text, char **output)
{
    Frontend *frontend = context;
    g_autoptr(GPtrArray) arguments =
        clang_command_for_source(frontend->arch, frontend->unit->source, frontend->product);
    clang_command_add_prelude(arguments, frontend->unit->source, frontend->prelude);
    add_word(arguments, "-c");
    /* A list of kernels leaves out all that fails, and so wants every error at once. */
    int limit = *frontend->unit->source->entries ? ERROR_LIMIT : 0;
    g_ptr_array_add(arguments, g_strdup_printf("-ferror-limit=%d", limit));
    g_autofree char *rule = compiler_scratch_path("d");
    compiler_add_dependency_file(arguments, rule);
    if (run_text(arguments, text, FRONTEND_SUFFIX, output))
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
    g_autoptr(GPtrArray) arguments =
        clang_command_for_source(frontend->arch, frontend->unit->source, frontend->product);
    clang_command_add_prelude(arguments, frontend->unit->source, NULL);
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

static bool can_link(const char *arch, Error **error)
{
    g_autofree char *folder = g_path_get_dirname(EMULATOR_CLANG);
    g_autofree char *linker = g_build_filename(folder, "lld", NULL);
    if (access(linker, X_OK) != 0) {
        error_set(error, NO_LOCATION, "the machine engine's linker, %s, is missing", linker);
        return error_advise(error, "install lld " EMULATOR_CLANG_VERSION);
    }
    g_autofree char *library = g_strconcat("oclc_isa_version_", arch + strlen("gfx"), NULL);
    if (toolchain_has_device_library(library))
        return true;
    error_set(error, NO_LOCATION, "the machine engine needs ROCm's device libraries for %s", arch);
    return error_advise(error, "choose an older target; or install those of ROCm 6.3 or later, as "
                               "built by this LLVM or an older one, and configure hiplens again");
}

GBytes *frontend_compile(const char *arch, const Unit *unit, ClangProduct product, char ***files,
                         Error **error)
{
    if (product == CLANG_CODE_OBJECT && !can_link(arch, error))
        return NULL;
    Frontend frontend = {.arch = arch,
                         .unit = unit,
                         .product = product,
                         .prelude = clang_command_find_prelude(arch, unit->source, product)};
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
    bool is_repeat = unit->printed && g_str_equal(unit->printed->str, output);
    if (*unit->source->entries && !compiler_blames_entry(output) && !is_repeat)
        fputs(output, stderr);
    if (unit->printed)
        g_string_assign(unit->printed, output);
    *files = take_dependencies(unit->source, pruned);
    if (succeeded)
        return frontend_take_product(error);
    if (error && !*error)
        compiler_error(output, unit->source, error);
    return NULL;
}

static GBytes *kernel_names(GBytes *bitcode)
{
    LLVMContextRef context = LLVMContextCreate();
    LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRange(
        g_bytes_get_data(bitcode, NULL), g_bytes_get_size(bitcode), "", false);
    LLVMModuleRef module = NULL;
    GString *names = g_string_new(NULL);
    LLVMValueRef function = LLVMGetBitcodeModuleInContext2(context, buffer, &module)
                                ? NULL
                                : LLVMGetFirstFunction(module);
    for (; function; function = LLVMGetNextFunction(function))
        if (LLVMGetFunctionCallConv(function) == LLVMAMDGPUKERNELCallConv)
            g_string_append_printf(names, "%s%s", names->len ? " " : "",
                                   LLVMGetValueName2(function, &(size_t){0}));
    LLVMContextDispose(context);
    return g_string_free_to_bytes(g_string_append_c(names, '\0'));
}

char **frontend_list_kernels(const char *arch, const Source *source, Error **error)
{
    Unit unit = {.source = source, .epilogue = ""};
    g_autofree char *input = frontend_key(arch, &unit, CLANG_BITCODE);
    g_autofree char *key = g_strconcat("kernels ", input, NULL);
    g_autoptr(GBytes) names = cache_find(key, NULL, NULL);
    if (!names) {
        gint64 started = g_get_real_time();
        g_auto(GStrv) files = NULL;
        g_autoptr(GBytes) bitcode = frontend_compile(arch, &unit, CLANG_BITCODE, &files, error);
        if (!bitcode)
            return NULL;
        names = kernel_names(bitcode);
        cache_store(key, (const char *const *)files, started, names, "");
    }
    return g_strsplit(g_bytes_get_data(names, NULL), " ", -1);
}
