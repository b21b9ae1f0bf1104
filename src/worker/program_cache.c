#include "worker/program_cache.h"

#include "device/protocol.h"
#include "worker/common/cache.h"
#include "worker/common/includes.h"
#include "worker/common/reflect.h"
#include "worker/instances.h"
#include "worker/prebuilt.h"
#include "worker/triton.h"

#include <stdio.h>

enum {
    MAX_LOADED = 32
};

typedef struct {
    json_t *source; /* NULL if it is not to be reused */
    Program *program;
    Module *module;
    char *notes; /* for the log */
} Loaded;

static GQueue table = G_QUEUE_INIT; /* the most recently used first */
static GSList *pinned;

static Loaded *use(GList *link)
{
    g_queue_unlink(&table, link);
    g_queue_push_head_link(&table, link);
    return link->data;
}

static const Loaded *find_current(const json_t *source)
{
    for (GList *link = table.head; link; link = link->next) {
        const Loaded *loaded = link->data;
        if (!json_equal(loaded->source, source))
            continue;
        g_autofree char *hash = cache_hash_files((const char *const *)loaded->program->files);
        if (g_strcmp0(hash, loaded->program->hash) == 0)
            return use(link);
    }
    return NULL;
}

/* A launcher's stream is not among the config's args. */
static bool drop_streams(const Source *source, Program *program, Error **error)
{
    for (int i = 0; i < program->signature_count; i++) {
        Signature *signature = &program->signatures[i];
        int last = signature->parameter_count - 1;
        if (last < 0 || !g_regex_match_simple("ihipStream_t|CUstream_st",
                                              signature->parameters[last].type, 0, 0)) {
            error_set(error, source->location, "%s does not end with a stream", source->entries[i]);
            return error_advise(error, "make its last parameter a hipStream_t, and launch on that");
        }
        member_clear(&signature->parameters[last]);
        signature->parameter_count = last;
    }
    return true;
}

static Module *load_object(const Backend *backend, const DeviceInfo *device, const Source *source,
                           GBytes *code, Program *program, Error **error)
{
    g_auto(Prebuilt) prebuilt = {0};
    if (!prebuilt_open(&prebuilt, device, source, code, program, error))
        return NULL;
    Source spelled = *source;
    spelled.entries = (const char *const *)prebuilt.entries;
    Provenance provenance = {0};
    Unit unit = {.source = &spelled, .epilogue = "", .object = prebuilt.code};
    Module *module = backend->compile(&unit, &provenance, error);
    g_strfreev(provenance.files);
    g_free(provenance.compiler);
    return module;
}

static Module *load_file(const Backend *backend, const DeviceInfo *device, const Source *source,
                         Program *program, Error **error)
{
    program->files = g_strdupv((char *[]){(char *)source->path, NULL});
    program->compiler = g_strdup("a prebuilt object");
    return load_object(backend, device, source, NULL, program, error);
}

/* To a backend, Triton's code is a prebuilt object. */
static Module *load_triton(const Backend *backend, const DeviceInfo *device, const Source *source,
                           Program *program, Error **error)
{
    g_auto(TritonKernel) kernel = {0};
    bool compiled = triton_compile(&kernel, source, device->arch, false, error);
    program->files = g_steal_pointer(&kernel.files);
    program->compiler = g_steal_pointer(&kernel.compiler);
    if (!compiled)
        return NULL;
    Source object = *source;
    object.kind = SOURCE_OBJECT;
    object.entries = (const char *[]){kernel.symbol, NULL};
    object.types = (const char *const *)kernel.types;
    Module *module = load_object(backend, device, &object, kernel.code, program, error);
    if (module)
        triton_describe_launch(&kernel, program->signatures);
    else if (!device->emulated)
        error_advise(error, "it came from %s, which may need a newer driver or ROCm",
                     program->compiler);
    return module;
}

typedef struct {
    const Backend *backend;
    Program *program;
    GString *notes;
    Module *module;
} Build;

static bool compile_with_reflection(const Source *source, void *context, Error **error)
{
    Build *build = context;
    Program *program = build->program;
    g_autofree char *epilogue = reflect_epilogue(source, error);
    if (!epilogue)
        return false;
    int count = (int)g_strv_length((char **)source->entries);
    g_autofree const char **entries = g_new0(const char *, count + 2);
    for (int i = 0; i < count; i++)
        entries[i] = source->entries[i];
    entries[count] = REFLECT_ENTRY;
    Source extended = *source;
    extended.entries = entries;

    Provenance provenance = {0};
    Unit unit = {.source = &extended, .epilogue = epilogue, .notes = build->notes};
    g_string_truncate(build->notes, 0);
    Module *module = build->backend->compile(&unit, &provenance, error);
    g_strfreev(program->files);
    g_free(program->compiler);
    program->files = provenance.files;
    program->compiler = provenance.compiler;
    if (module && (!reflect_read(build->backend, module, count, program, error) ||
                   (source->kind == SOURCE_LAUNCHERS && !drop_streams(source, program, error))))
        g_clear_pointer(&module, build->backend->unload);
    build->module = module;
    return module != NULL;
}

static void compile(Build *build, const DeviceInfo *device, const Source *source, Error **error)
{
    if (source->kind != SOURCE_KERNELS && *source->symbols)
        error_set(error, source->location,
                  "symbols cannot be filled in a launcher or an object, or in Triton");
    else if (source->kind == SOURCE_OBJECT)
        build->module = load_file(build->backend, device, source, build->program, error);
    else if (source->kind == SOURCE_TRITON)
        build->module = load_triton(build->backend, device, source, build->program, error);
    else
        instances_build(device, source, compile_with_reflection, build, build->notes, error);
}

static void keep(const Backend *backend, Loaded loaded)
{
    g_queue_push_head(&table, g_memdup2(&loaded, sizeof loaded));
    if (table.length <= MAX_LOADED)
        return;
    g_autofree Loaded *oldest = g_queue_pop_tail(&table);
    backend->unload(oldest->module);
    program_free(oldest->program);
    json_decref(oldest->source);
    g_free(oldest->notes);
}

const Program *program_cache_load(const Backend *backend, const DeviceInfo *device,
                                  const Source *source, char ***files, Error **error)
{
    static int64_t last_id;
    g_autofree char *surroundings = includes_surroundings(source);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA1, surroundings, -1);
    g_autoptr(json_t) key = json_pack("[os]", protocol_pack_source(source), digest);
    const Loaded *current = find_current(key);
    if (current) {
        fputs(current->notes, stderr);
        *files = g_strdupv(current->program->files);
        return current->program;
    }
    gint64 started = g_get_real_time();
    Program *program = g_new0(Program, 1);
    g_autoptr(GString) notes = g_string_new(NULL);
    Build build = {.backend = backend, .program = program, .notes = notes};
    compile(&build, device, source, error);
    fputs(notes->str, stderr);
    *files = g_strdupv(program->files);
    if (!build.module) {
        program_free(program);
        return NULL;
    }
    const char *const *read = (const char *const *)program->files;
    program->id = ++last_id;
    if (backend->facts)
        program->facts = backend->facts(build.module, program->signature_count);
    program->surroundings = g_steal_pointer(&digest);
    program->hash = cache_hash_files(read);
    bool reusable = program->hash && !cache_files_changed(read, started);
    /* Results are cached under this hash. A file changed during the compilation, so the code may
     * not match the files as they are now. */
    if (!reusable) {
        g_free(program->hash);
        program->hash = g_uuid_string_random();
    }
    keep(backend, (Loaded){.source = reusable ? g_steal_pointer(&key) : NULL,
                           .program = program,
                           .module = build.module,
                           .notes = g_strdup(notes->str)});
    return program;
}

static Loaded *find_loaded(int64_t id)
{
    for (GList *link = table.head; link; link = link->next)
        if (((Loaded *)link->data)->program->id == id)
            return use(link);
    for (GSList *link = pinned; link; link = link->next)
        if (((Loaded *)link->data)->program->id == id)
            return link->data;
    return NULL;
}

void program_cache_pin(int64_t id)
{
    Loaded *loaded = find_loaded(id);
    g_queue_remove(&table, loaded);
    pinned = g_slist_prepend(pinned, loaded);
}

GPtrArray *program_cache_modules(Steps steps)
{
    GPtrArray *modules = g_ptr_array_new();
    for (const Step *step = steps.items; step < steps.items + steps.count; step++) {
        const Loaded *loaded = find_loaded(step->program);
        if (loaded && !g_ptr_array_find(modules, loaded->module, NULL))
            g_ptr_array_add(modules, loaded->module);
    }
    return modules;
}

bool program_cache_submit(const Backend *backend, Steps steps, Error **error)
{
    for (const Step *step = steps.items; step < steps.items + steps.count; step++) {
        bool needs_code = step->kind != STEP_FILL && step->kind != STEP_COPY;
        Loaded *loaded = needs_code ? find_loaded(step->program) : NULL;
        if (needs_code && !loaded)
            return error_set(error, NO_LOCATION, "a case can use at most %d compiled sources",
                             MAX_LOADED);
        if (step->kind == STEP_LAUNCH && !(step->grid[0] && step->grid[1] && step->grid[2]))
            continue;
        if (!needs_code && !step->size)
            continue;
        Step whole = *step;
        if (step->kind == STEP_LAUNCH)
            whole.signature = &loaded->program->signatures[step->entry];
        if (backend->submit(loaded ? loaded->module : NULL, &whole, error))
            continue;
        if (loaded && error && (*error)->kind == ERROR_RERUN)
            g_clear_pointer(&loaded->source, json_decref);
        return false;
    }
    return true;
}
