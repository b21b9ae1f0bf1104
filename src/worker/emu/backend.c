/* The emulator as a device: adapts an Emulator, its engine and its tools to the Backend interface.
 */
#include "worker/common/backend.h"

#include "device/protocol.h"
#include "worker/common/reflect.h"
#include "worker/emu/auto_engine.h"
#include "worker/emu/core/emulator.h"
#include "worker/emu/machine/machine_code.h"
#include "worker/emu/machine/machine_engine.h"
#include "worker/emu/machine/tools/wait_check.h"
#include "worker/emu/profiler/profiler.h"
#include "worker/emu/recorder/recorder.h"
#include "worker/emu/source/source_engine.h"
#include "worker/emu/tools/tracer.h"
#include "worker/emu/tools/visit_count.h"

#include <llvm-c/Core.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

struct Module {
    Code *plain;
    Code *traced; /* built when it is first needed, from the next two */
    Source *source;
    char *epilogue;
    char **files; /* that it was built from, and when */
    gint64 started;
};

static Emulator *emulator;
static Tracer *tracer; /* for the modules that were last instrumented */
static Profiler *profiler;
static const GPtrArray *profiled_modules;
static Recorder *recorder;
static WaitCheck *wait_check; /* if any of those is machine code */
static struct timespec timer;
static bool outlives_faults;

static DeviceInfo describe(const Architecture *architecture)
{
    DeviceInfo info = {
        .wave = architecture->wave,
        .units = architecture->units,
        .memory = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE),
        .emulated = true,
    };
    g_snprintf(info.name, sizeof info.name, "emu:%s", architecture->name);
    g_snprintf(info.model, sizeof info.model, "emulated %s", architecture->model);
    g_strlcpy(info.arch, architecture->name, sizeof info.arch);
    return info;
}

static bool has_clang(Error **error)
{
    if (access(EMULATOR_CLANG, X_OK) == 0)
        return true;
    error_set(error, NO_LOCATION, "the emulator's compiler, %s, is missing", EMULATOR_CLANG);
    return error_advise(error, "install clang " EMULATOR_CLANG_VERSION ", or configure again");
}

static bool emu_list(GArray *found, Error **error)
{
    if (!has_clang(error))
        return false;
    for (const Architecture *architecture = architectures; architecture->name; architecture++) {
        DeviceInfo info = describe(architecture);
        g_array_append_val(found, info);
    }
    return true;
}

static const Architecture *find_target(const char *name, Error **error)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (const Architecture *architecture = architectures; architecture->name; architecture++) {
        if (!name || g_str_equal(name, architecture->name))
            return architecture;
        g_ptr_array_add(known, (char *)architecture->name);
    }
    g_ptr_array_add(known, NULL);
    error_set(error, NO_LOCATION, "the emulator has no target %s", name);
    error_suggest(error, name, (const char *const *)known->pdata);
    return NULL;
}

static bool emu_open(const char *which, DeviceInfo *info, Error **error)
{
    const Architecture *target = find_target(which, error);
    if (!target || !has_clang(error))
        return false;
    emulator = emulator_new(target);
    *info = describe(target);
    return true;
}

static Module *emu_compile(const Unit *unit, Provenance *provenance, Error **error)
{
    if (unit->source->kind == SOURCE_LAUNCHERS) {
        error_set_kind(error, ERROR_UNSUPPORTED, unit->source->location,
                       "the emulator runs no host code");
        error_advise(error, "use a GPU, or name the __global__ function as the entry");
        return NULL;
    }
    unsigned version[3];
    LLVMGetVersion(&version[0], &version[1], &version[2]);
    provenance->compiler = g_strdup_printf("clang %u.%u.%u", version[0], version[1], version[2]);
    gint64 started = g_get_real_time();
    Code *code = auto_engine_build(emulator->arch, unit, &provenance->files, error);
    if (!code)
        return NULL;
    g_autoptr(json_t) source = protocol_pack_source(unit->source);
    g_autoptr(json_t) location = protocol_pack_location(unit->source->location);
    Module module = {
        .plain = code,
        .source = protocol_source(source, location),
        .epilogue = g_strdup(unit->epilogue),
        .files = g_strdupv(provenance->files),
        .started = started,
    };
    return g_memdup2(&module, sizeof module);
}

/* Leaves out the kernel that reflects the signatures. It is never traced, and would take much of a
 * small kernel's build time. */
static Code *build_traced(const Module *module, Error **error)
{
    Source source = *module->source;
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    for (const char *const *entry = source.entries; *entry && !g_str_equal(*entry, REFLECT_ENTRY);
         entry++)
        g_ptr_array_add(entries, (char *)*entry);
    g_ptr_array_add(entries, NULL);
    source.entries = (const char *const *)entries->pdata;
    Unit unit = {.source = &source, .epilogue = module->epilogue};
    return module->plain->engine->build(emulator->arch, &unit, true, NULL, error);
}

/* The code that tools can observe; NULL if it needs a second build, which has not been made. */
static Code *observable_code(const Module *module)
{
    return module->plain->engine->instruments ? module->traced : module->plain;
}

/* Machine code has many instructions to a line, so a site says only how it differs from the last.
 */
static void pack_sites(const Code *code, json_t *sites)
{
    for (const CodeSite *site = code->sites; site < code->sites + code->site_count; site++) {
        json_t *packed = json_object();
        if (site == code->sites || site->callers != site[-1].callers ||
            memcmp(&site->location, &site[-1].location, sizeof site->location) != 0) {
            json_object_set_new(packed, "place", protocol_pack_location(site->location));
            json_object_set_new(packed, "callers", protocol_pack_call_stack(site->callers));
        }
        if (site->flags)
            json_object_set_new(packed, "flags", json_integer(site->flags));
        if (!site->location.line)
            json_object_set_new(packed, "address", json_integer(site->address));
        json_array_append_new(sites, packed);
    }
}

static bool describe_code(const Module *module, Error **error)
{
    const Engine *engine = module->plain->engine;
    Unit unit = {.source = module->source, .epilogue = module->epilogue};
    return !engine->describe || engine->describe(module->plain, emulator->arch, &unit, error);
}

static bool emu_instrument(const GPtrArray *modules, json_t *sites, Error **error)
{
    g_clear_pointer(&wait_check, wait_check_free);
    g_clear_pointer(&tracer, tracer_free);
    tracer = tracer_new();
    for (guint i = 0; i < modules->len; i++) {
        Module *module = modules->pdata[i];
        if (!observable_code(module))
            module->traced = build_traced(module, error);
        const Code *code = observable_code(module);
        if (!code || !describe_code(module, error) || !tracer_add_code(tracer, code, error))
            return false;
        if (!wait_check && code->engine == &machine_engine)
            wait_check = wait_check_new(tracer);
        pack_sites(code, sites);
    }
    return true;
}

static void emu_trace(TraceBuffer *buffer)
{
    emulator->tools = (Tools){0};
    emulator->reversed = buffer && buffer->reversed;
    if (buffer) {
        tracer_start(tracer, buffer);
        if (buffer->visits.sites)
            tools_add(&emulator->tools, &visit_count_tool, tracer_state(tracer));
        tools_add(&emulator->tools, &tracer_tool, tracer);
        if (wait_check)
            tools_add(&emulator->tools, &wait_check_tool, wait_check);
    } else {
        tracer_stop(tracer);
    }
}

static bool emu_begin_profile(const GPtrArray *modules, Error **error)
{
    for (guint i = 0; i < modules->len; i++) {
        const Module *module = modules->pdata[i];
        if (module->plain->engine != &machine_engine)
            return error_set(error, module->source->location, "a profile needs the machine engine");
    }
    profiled_modules = modules;
    profiler = profiler_new();
    tools_add(&emulator->tools, &profiler_tool, profiler);
    return true;
}

static json_t *emu_end_profile(void)
{
    emulator->tools = (Tools){0};
    /* Only advice needs the arrays' names and shapes, and without them it speaks of bytes. */
    for (guint i = 0; i < profiled_modules->len; i++) {
        const Module *module = profiled_modules->pdata[i];
        if (profiler_saw_conflicts(profiler, module->plain))
            describe_code(module, NULL);
    }
    return profiler_finish(g_steal_pointer(&profiler));
}

static bool has_lds(const Module *module)
{
    const MachineCode *code = (const MachineCode *)module->plain;
    for (int i = 0; i < code->kernel_count; i++)
        if (code->code.kernels[i].shared)
            return true;
    const Text *text = &code->text;
    for (const Instruction *at = text->instructions; at < text->instructions + text->count; at++)
        if (at->kind == INSTRUCTION_LDS && at->site_flags)
            return true;
    return false;
}

/* Only the names of LDS arrays need the code described, which takes a second build. */
static bool emu_begin_recording(const GPtrArray *modules, RecordingLog *log, Error **error)
{
    for (guint i = 0; i < modules->len; i++) {
        const Module *module = modules->pdata[i];
        g_assert(module->plain->engine == &machine_engine);
        if (has_lds(module) && !describe_code(module, error))
            return false;
    }
    recorder = recorder_new(log, &emulator->tools);
    return true;
}

static void emu_end_recording(void)
{
    emulator->tools = (Tools){0};
    g_clear_pointer(&recorder, recorder_free);
}

static CodeFacts emu_facts(const Module *module, int entry_count)
{
    CodeFacts facts = {.has_no_stores = entry_count > 0,
                       .engine = module->plain->engine == &machine_engine ? ENGINE_MACHINE
                                                                          : ENGINE_SOURCE};
    for (int i = 0; i < entry_count; i++) {
        facts.has_wave_operations |= module->plain->kernels[i].has_wave_operations;
        facts.has_no_stores &= module->plain->kernels[i].has_no_stores;
    }
    return facts;
}

static void emu_unload(Module *module)
{
    const Engine *engine = module->plain->engine;
    engine->free(module->plain);
    if (module->traced)
        engine->free(module->traced);
    protocol_source_free(module->source);
    g_free(module->epilogue);
    g_strfreev(module->files);
    g_free(module);
}

static Address emu_allocate(int64_t size, const char *label, Range data, Error **error)
{
    return heap_allocate(emulator->heap, size, label, data, error);
}

static void emu_release(Address address)
{
    heap_release(emulator->heap, address);
}

static bool emu_upload(Address to, const void *from, int64_t size, Error **error)
{
    (void)error;
    memcpy((void *)to, from, size);
    return true;
}

static bool emu_download(void *to, Address from, int64_t size, Error **error)
{
    (void)error;
    memcpy(to, (void *)from, size);
    return true;
}

static bool emu_read(void *to, Address from, int64_t size)
{
    return emu_download(to, from, size, NULL);
}

/* Whether the hardware would have taken the launch that the source engine has called unsupported.
 */
static bool is_source_engines_limit(const Code *code, const Step *step)
{
    Launch launch = {.arch = emulator->arch, .kernel = &code->kernels[step->entry], .step = step};
    return code->engine == &source_engine && launch_check_limits(&launch, NULL);
}

static bool emu_submit(Module *module, const Step *step, Error **error)
{
    const Code *code = NULL;
    if (module)
        code = emulator->tools.count ? observable_code(module) : module->plain;
    Error *failure = NULL;
    if (emulator_run(emulator, code, step, &failure))
        return true;
    /* The kernel may have overwritten anything, so the worker does not go on. */
    if (emulator->crashed && failure->kind != ERROR_UNSUPPORTED && !outlives_faults)
        worker_abort(failure);
    emulator->crashed = false;
    if (code && !outlives_faults && failure->kind == ERROR_UNSUPPORTED &&
        is_source_engines_limit(code, step))
        auto_engine_refused(emulator->arch,
                            &(Unit){.source = module->source, .epilogue = module->epilogue},
                            (const char *const *)module->files, module->started, failure);
    return error_pass(error, &failure);
}

static void emu_outlive_faults(void)
{
    outlives_faults = true;
}

static bool emu_finish(Error **error)
{
    (void)error;
    return true;
}

static bool emu_start_timer(Error **error)
{
    (void)error;
    clock_gettime(CLOCK_MONOTONIC, &timer);
    return true;
}

static bool emu_stop_timer(double *microseconds, Error **error)
{
    (void)error;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    *microseconds = (double)(now.tv_sec - timer.tv_sec) * 1e6 + (now.tv_nsec - timer.tv_nsec) / 1e3;
    return true;
}

const Backend emu_backend = {
    .name = "emu",
    .list = emu_list,
    .open = emu_open,
    .compile = emu_compile,
    .unload = emu_unload,
    .facts = emu_facts,
    .allocate = emu_allocate,
    .release = emu_release,
    .upload = emu_upload,
    .download = emu_download,
    .read = emu_read,
    .submit = emu_submit,
    .finish = emu_finish,
    .start_timer = emu_start_timer,
    .stop_timer = emu_stop_timer,
    .instrument = emu_instrument,
    .trace = emu_trace,
    .begin_profile = emu_begin_profile,
    .end_profile = emu_end_profile,
    .begin_recording = emu_begin_recording,
    .end_recording = emu_end_recording,
    .outlive_faults = emu_outlive_faults,
};
