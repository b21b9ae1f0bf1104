#include "worker/common/clang_command.h"

#include "base/hash.h"
#include "base/paths.h"
#include "base/text.h"
#include "worker/common/cache.h"
#include "worker/common/compiler.h"
#include "worker/common/toolchain.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define PRELUDE "kernels/include/amd/hiplens_prelude.h"

enum {
    KEPT_PRELUDES = 16,
    PRELUDE_ROOM = 64 << 20, /* bytes */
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
static const char *toolchain_fingerprint(void)
{
    static ShortString fingerprint;
    if (fingerprint.text[0])
        return fingerprint.text;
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
    fingerprint =
        text_short("%s %ld %ld", hash ? hash : "", (long)clang.st_mtime, (long)hip.st_mtime);
    return fingerprint.text;
}

static GPtrArray *start_command(const char *arch, const char *const *flags, ClangProduct product)
{
    GPtrArray *arguments = g_ptr_array_new_with_free_func(g_free);
    add_word(arguments, EMULATOR_CLANG);
    toolchain_add_target(arguments, arch, flags);
    if (product == CLANG_BITCODE) {
        compiler_add_words(arguments, "-emit-llvm -nogpulib");
    } else {
        add_word(arguments, "-O3");
        g_ptr_array_add(arguments,
                        g_strconcat("--rocm-device-lib-path=", toolchain_device_libraries(), NULL));
        /* Code object version 6, clang's default, came with ROCm 6.3. Older headers also call a
         * fence in hip.bc, which clang no longer links. */
        if (!toolchain_has_device_library("oclc_abi_version_600")) {
            compiler_add_words(arguments,
                               "-mcode-object-version=5 -Xclang -mlink-builtin-bitcode -Xclang");
            g_ptr_array_add(arguments, g_strconcat(toolchain_device_libraries(), "/hip.bc", NULL));
        }
    }
    return arguments;
}

GPtrArray *clang_command_start(const char *arch, const char *const *flags)
{
    return start_command(arch, flags, CLANG_BITCODE);
}

static GPtrArray *start_hip_command(const char *arch, const Source *source, ClangProduct product)
{
    GPtrArray *arguments = start_command(arch, source->flags, product);
    toolchain_add_headers(arguments);
    /* With C++20's modules, clang takes a precompiled header's host and device overloads of one
     * function for conflicting definitions. */
    compiler_add_words(arguments, "-Wno-pragma-once-outside-header -Xclang -fno-cxx-modules");
    return arguments;
}

/* After the user's flags, which they override. Control flow must reach the translator as it was
 * written, since it decides where lanes reconverge. */
static void add_product_flags(GPtrArray *arguments, ClangProduct product)
{
    if (product != CLANG_BITCODE) {
        compiler_add_words(arguments, "-gline-tables-only -mprintf-kind=hostcall -fno-gpu-rdc");
        return;
    }
    compiler_add_words(
        arguments, "-O2 -gline-tables-only -Xclang -disable-llvm-passes -Xclang "
                   "-disable-lifetime-markers -Xclang -disable-llvm-verifier -fno-strict-aliasing "
                   "-mprintf-kind=hostcall -fno-gpu-rdc");
}

char *clang_command_key(const GPtrArray *arguments)
{
    GString *text = g_string_new(toolchain_fingerprint());
    for (guint i = 0; i < arguments->len; i++)
        g_string_append_printf(text, "\n%s", (char *)arguments->pdata[i]);
    return g_string_free(text, FALSE);
}

bool clang_command_run(GPtrArray *arguments, const char *input, const char *product, char **output)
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
static void add_prelude_options(GPtrArray *arguments, const Source *source, ClangProduct product)
{
    g_autoptr(GPtrArray) options = g_ptr_array_new_with_free_func(g_free);
    compiler_add_options(options, source);
    compiler_drop_cuda_folders(options);
    for (guint i = 0; i < options->len; i++) {
        const char *option = options->pdata[i];
        if ((product != CLANG_BITCODE && g_str_has_prefix(option, "-O")) ||
            !g_regex_match_simple("^-(?:I.|W[^plam]|Wall|O|fno-slp|D(?!" HEADER_MACRO ").)", option,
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

/* clang finds a disk full only after all of its work, and would do so before every compilation. */
static bool has_room(const char *folder)
{
    struct statvfs disk;
    return access(folder, W_OK) == 0 && statvfs(folder, &disk) == 0 &&
           (!disk.f_blocks || disk.f_bavail * disk.f_frsize >= PRELUDE_ROOM);
}

char *clang_command_find_prelude(const char *arch, const Source *source, ClangProduct product)
{
    if (configures_headers(source) || forces_headers(source))
        return NULL;
    g_autoptr(GPtrArray) arguments = start_hip_command(arch, source, product);
    add_prelude_options(arguments, source, product);
    add_product_flags(arguments, product);
    compiler_add_words(
        arguments, "-S -Xclang -emit-pch -fpch-instantiate-templates -Xclang -fno-pch-timestamp");
    g_autofree char *key = clang_command_key(arguments);
    g_autofree char *name = g_strdup(hash_key(key, strlen(key)).text);
    g_autofree char *folder = paths_cache("preludes");
    g_autofree char *path = g_build_filename(folder, name, NULL);
    if (utimensat(AT_FDCWD, path, NULL, 0) == 0)
        return g_steal_pointer(&path);

    /* Parallel runs wait for one build. clang renames its output into place. */
    int lock = open(folder, O_RDONLY | O_CLOEXEC);
    if (lock < 0)
        return NULL;
    flock(lock, LOCK_EX);
    g_autofree char *header = paths_data(PRELUDE);
    g_autofree char *output = NULL;
    bool built = access(path, R_OK) == 0 ||
                 (has_room(folder) && clang_command_run(arguments, header, path, &output));
    cache_trim(folder, INT64_MAX, KEPT_PRELUDES);
    close(lock);
    return built ? g_steal_pointer(&path) : NULL;
}

GPtrArray *clang_command_for_source(const char *arch, const Source *source, ClangProduct product)
{
    GPtrArray *arguments = start_hip_command(arch, source, product);
    compiler_add_options(arguments, source);
    compiler_drop_cuda_folders(arguments);
    add_product_flags(arguments, product);
    if (product == CLANG_FINAL_BITCODE)
        add_word(arguments, "-emit-llvm");
    return arguments;
}

void clang_command_add_prelude(GPtrArray *arguments, const Source *source, const char *precompiled)
{
    if (precompiled) {
        compiler_add_words(arguments, "-Xclang -include-pch -Xclang");
        add_word(arguments, precompiled);
    } else if (!configures_headers(source)) {
        add_word(arguments, "-include");
        g_ptr_array_add(arguments, paths_data(PRELUDE));
    }
}
