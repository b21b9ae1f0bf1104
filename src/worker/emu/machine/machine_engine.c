#include "worker/emu/machine/machine_engine.h"

#include "device/protocol.h"
#include "worker/common/cache.h"
#include "worker/emu/frontend/frontend.h"
#include "worker/emu/machine/ir_facts.h"
#include "worker/emu/machine/line_table.h"
#include "worker/emu/machine/memory_model.h"
#include "worker/emu/machine/site_facts.h"
#include "worker/emu/machine/workgroup.h"

#include "emulator-stamp.h"

enum {
    /* What a wave's scratch can hold on every target, for each lane. */
    MAX_SCRATCH = 128 << 10,
};

static GBytes *compile(const Architecture *arch, const Unit *unit, char ***files, Error **error)
{
    g_autofree char *key = frontend_key(arch->name, unit, CLANG_CODE_OBJECT);
    GBytes *object = cache_find(key, files, unit->notes);
    if (object)
        return object;
    gint64 started = g_get_real_time();
    object = frontend_compile(arch->name, unit, CLANG_CODE_OBJECT, files, error);
    if (object)
        cache_store(key, (const char *const *)*files, started, object,
                    unit->notes ? unit->notes->str : "");
    return object;
}

/* The symbol that an element of FRONTEND_WANTED points to. */
static const char *wanted_name(const CodeObject *object, guint index)
{
    const CodeSymbol *array = code_object_symbol(object, FRONTEND_WANTED);
    for (int i = 0; array && i < object->relocation_count; i++) {
        const CodeRelocation *relocation = &object->relocations[i];
        if (relocation->address != array->address + index * sizeof(uint64_t))
            continue;
        if (*relocation->symbol.name)
            return relocation->symbol.name;
        for (const CodeSymbol *at = object->symbols; at < object->symbols + object->symbol_count;
             at++)
            if (at->address == (uint64_t)relocation->addend && (at->is_function || at->is_variable))
                return at->name;
    }
    return "";
}

static const char **wanted_names(const CodeObject *object, guint first, guint count)
{
    const char **names = g_new0(const char *, count + 1);
    for (guint i = 0; i < count; i++)
        names[i] = wanted_name(object, first + i);
    return names;
}

static MachineCode *load(const Architecture *arch, const Source *source, GBytes *bytes,
                         Error **error)
{
    CodeObject *object = code_object_read(bytes, source->path, error);
    if (!object)
        return NULL;
    if (source->kind == SOURCE_OBJECT)
        return machine_code_load(arch, object, source->entries, source->symbols, error);
    guint entry_count = g_strv_length((char **)source->entries);
    g_autofree const char **entries = wanted_names(object, 0, entry_count);
    g_autofree const char **symbols =
        wanted_names(object, entry_count, g_strv_length((char **)source->symbols));
    return machine_code_load(arch, object, entries, symbols, error);
}

static Code *build(const Architecture *arch, const Unit *unit, G_GNUC_UNUSED bool observed,
                   char ***files, Error **error)
{
    const Source *source = unit->source;
    g_auto(GStrv) read = NULL;
    g_autoptr(GBytes) bytes = source->kind == SOURCE_OBJECT ? g_bytes_ref(unit->object)
                                                            : compile(arch, unit, &read, error);
    Architecture variant = *arch;
    variant.flushes_halves &= !g_strv_contains(source->defines, ARCH_KEEP_SUBNORMALS "=1");
    MachineCode *loaded = bytes ? load(&variant, source, bytes, error) : NULL;
    if (loaded)
        line_table_locate_sites(loaded, source->path,
                                source->kind == SOURCE_OBJECT ? NULL : (const char *const *)read);
    if (files)
        *files = g_steal_pointer(&read);
    if (!loaded) {
        error_locate(error, source->location);
        return NULL;
    }
    loaded->code.engine = &machine_engine;
    return &loaded->code;
}

static json_t *find_facts(const Architecture *arch, const Unit *unit, Error **error)
{
    g_autofree char *input = frontend_key(arch->name, unit, CLANG_FINAL_BITCODE);
    g_autofree char *key = g_strconcat("facts " EMULATOR_STAMP, input, NULL);
    g_autoptr(GBytes) text = cache_find(key, NULL, NULL);
    if (!text) {
        gint64 started = g_get_real_time();
        g_auto(GStrv) files = NULL;
        g_autoptr(GBytes) bitcode =
            frontend_compile(arch->name, unit, CLANG_FINAL_BITCODE, &files, error);
        if (!bitcode)
            return NULL;
        text = ir_facts_read(bitcode, arch);
        if (text)
            cache_store(key, (const char *const *)files, started, text, "");
    }
    json_t *facts =
        text ? json_loadb(g_bytes_get_data(text, NULL), g_bytes_get_size(text), 0, NULL) : NULL;
    if (!facts)
        error_set(error, unit->source->location, "LLVM cannot read what %s wrote", EMULATOR_CLANG);
    return facts;
}

static bool describe(Code *code, const Architecture *arch, const Unit *unit, Error **error)
{
    MachineCode *loaded = (MachineCode *)code;
    if (loaded->is_described)
        return true;
    bool has_ir = unit->source->kind == SOURCE_KERNELS;
    g_autoptr(json_t) facts = has_ir ? find_facts(arch, unit, error) : NULL;
    if (has_ir && !facts)
        return false;
    g_autofree int *known = site_facts_apply(loaded, facts);
    memory_model_apply(loaded, arch, known, has_ir);
    loaded->is_described = true;
    return true;
}

static void free_code(Code *code)
{
    machine_code_free((MachineCode *)code);
}

static bool check_launch(const Launch *launch, Error **error)
{
    return launch->kernel->frame <= MAX_SCRATCH ||
           launch_error_limit(error, launch->kernel->frame, "bytes of scratch for each thread",
                              "the device", MAX_SCRATCH);
}

const Engine machine_engine = {
    .name = "machine",
    .build = build,
    .free = free_code,
    .describe = describe,
    .check_launch = check_launch,
    .block_new = workgroup_new,
    .block_free = workgroup_free,
    .block_start = workgroup_start,
    .block_resume = workgroup_resume,
};
