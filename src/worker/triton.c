#include "worker/triton.h"

#include "base/paths.h"
#include "device/protocol.h"
#include "target/arch.h"
#include "worker/common/cache.h"
#include "worker/common/compiler.h"

#include <stdio.h>
#include <string.h>

static const char *text_of(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static char *find_python(const Source *source, Error **error)
{
    g_autofree char *name = paths_python();
    char *python = g_find_program_in_path(name);
    if (!python)
        error_set(
            error, source->location,
            "a Triton kernel needs Python, and there is no %s: set HIPLENS_PYTHON to one that "
            "has Triton",
            name);
    return python;
}

static char *write_request(const Source *source, const char *arch, bool as_listing)
{
    g_autofree char *plain = g_strndup(arch, strcspn(arch, ":"));
    g_autoptr(json_t) request = json_pack(
        "{so so so so so ss si sb}", "path", protocol_pack_text(source->path), "entry",
        protocol_pack_text(source->entries[0]), "include", protocol_pack_texts(source->includes),
        "defines", protocol_pack_texts(source->defines), "args", protocol_pack_texts(source->types),
        "arch", plain, "wave", arch_is_amd(plain) ? arch_default_wave(plain) : 32, "listing",
        as_listing);
    return json_dumps(request, JSON_COMPACT);
}

static char *key_of(const char *python, const char *helper, const char *request)
{
    GString *key = g_string_new(NULL);
    g_string_printf(key, "triton\n%s\n%s\n%s\n", python, helper, request);
    g_auto(GStrv) variables = g_get_environ();
    for (char **variable = variables; *variable; variable++)
        if (g_regex_match_simple("^(TRITON_|AMDGCN_|PTXAS_|DISABLE_|PYTHONPATH=|PYENV_VERSION=)",
                                 *variable, G_REGEX_RAW, 0))
            g_string_append_printf(key, "%s\n", *variable);
    return g_string_free(key, FALSE);
}

static char **list_of(const json_t *facts, const char *key)
{
    const json_t *list = json_object_get(facts, key);
    char **words = g_new0(char *, json_array_size(list) + 1);
    for (size_t i = 0; i < json_array_size(list); i++)
        words[i] = g_strdup(json_string_value(json_array_get(list, i)));
    return words;
}

/* The helper's product is a line of JSON, and then the code. */
static bool read_product(TritonKernel *kernel, GBytes *product)
{
    gsize size = 0;
    const char *data = g_bytes_get_data(product, &size);
    const char *end = size ? memchr(data, '\n', size) : NULL;
    gsize length = end ? (gsize)(end - data) : 0;
    kernel->facts = end ? json_loadb(data, length, 0, NULL) : NULL;
    if (!kernel->facts)
        return false;
    kernel->code = g_bytes_new(end + 1, size - length - 1);
    kernel->symbol = g_strdup(text_of(kernel->facts, "symbol"));
    kernel->compiler = g_strdup(text_of(kernel->facts, "compiler"));
    kernel->types = list_of(kernel->facts, "types");
    kernel->files = list_of(kernel->facts, "files");
    return true;
}

static bool pass_refusal(const json_t *refusal, const Source *source, Error **error)
{
    SourceLocation location = {.file = g_intern_string(text_of(refusal, "file")),
                               .line = (int)protocol_integer(refusal, "line")};
    bool unsupported = json_is_true(json_object_get(refusal, "unsupported"));
    error_set_kind(error, unsupported ? ERROR_UNSUPPORTED : ERROR_INVALID,
                   location.file ? location : source->location, "%s", text_of(refusal, "message"));
    return text_of(refusal, "advice") && error_advise(error, "%s", text_of(refusal, "advice"));
}

/* The code is good while the user's files, the helper and Triton itself are unchanged. */
static void store(const TritonKernel *kernel, const char *key, gint64 started, GBytes *product)
{
    g_auto(GStrv) files = list_of(kernel->facts, "read");
    cache_store(key, (const char *const *)files, started, product, "");
}

bool triton_compile(TritonKernel *kernel, const Source *source, const char *arch, bool as_listing,
                    Error **error)
{
    g_assert(source->kind == SOURCE_TRITON && source->entries[0] && !source->entries[1]);
    *kernel = (TritonKernel){0};
    g_autofree char *python = find_python(source, error);
    if (!python)
        return false;
    g_autofree char *helper = paths_helper("triton_compile.py");
    g_autofree char *request = write_request(source, arch, as_listing);
    g_autofree char *key = key_of(python, helper, request);
    g_autoptr(GBytes) cached = cache_find(key, NULL, NULL);
    if (cached && read_product(kernel, cached))
        return true;

    gint64 started = g_get_real_time();
    g_autofree char *path = compiler_scratch_path(".triton");
    g_autofree char *printed = NULL;
    compiler_capture((const char *[]){python, helper, request, path, NULL}, &printed);
    fputs(printed, stderr);
    gsize size = 0;
    char *data = compiler_take_product(".triton", &size);
    g_autoptr(GBytes) product = g_bytes_new_take(data, data ? size : 0);
    if (!read_product(kernel, product))
        return error_set(error, source->location, "Triton crashed on %s; see the log",
                         source->entries[0]);
    if (json_object_get(kernel->facts, "error"))
        return pass_refusal(json_object_get(kernel->facts, "error"), source, error);
    store(kernel, key, started, product);
    return true;
}

void triton_clear(TritonKernel *kernel)
{
    json_decref(kernel->facts);
    g_clear_pointer(&kernel->code, g_bytes_unref);
    g_free(kernel->symbol);
    g_strfreev(kernel->types);
    g_strfreev(kernel->files);
    g_free(kernel->compiler);
}

void triton_describe_launch(const TritonKernel *kernel, Signature *signature)
{
    const json_t *positions = json_object_get(kernel->facts, "positions");
    g_assert(json_array_size(positions) <= (size_t)signature->parameter_count);
    signature->fixed = (FixedLaunch){.threads = protocol_integer(kernel->facts, "threads"),
                                     .shared = protocol_integer(kernel->facts, "shared"),
                                     .scratch = protocol_integer(kernel->facts, "scratch"),
                                     .passed = (int)json_array_size(positions)};
    for (size_t i = 0; i < json_array_size(positions); i++)
        signature->parameters[i].position = (int)json_integer_value(json_array_get(positions, i));
}
