#include "worker/gpu/module.h"

#include "base/paths.h"
#include "base/text.h"
#include "worker/common/code_object.h"
#include "worker/gpu/build.h"
#include "worker/gpu/launcher.h"
#include "worker/gpu/memory.h"

typedef struct {
    hipFunction_t function;
    int threads;       /* the most in a block, given its registers and launch bounds */
    int static_shared; /* bytes */
    int64_t allowed;   /* bytes of dynamic shared memory asked for so far */
} Kernel;

typedef struct {
    hipDeviceptr_t address;
    size_t size;
    Address initial; /* a copy of its first value; 0 if that is zeros */
} Variable;

struct Module {
    const Traits *traits;
    GBytes *code; /* HIP goes on reading it while the module is loaded */
    hipModule_t handle;
    Kernel *kernels;
    Variable *symbols;
    GArray *variables;
    Library *library; /* of launchers, in place of all that */
};

static bool find_kernels(Module *module, const Source *source, char **names, Error **error)
{
    g_assert(names);
    module->kernels = g_new0(Kernel, g_strv_length((char **)source->entries));
    for (int i = 0; source->entries[i]; i++) {
        Kernel *kernel = &module->kernels[i];
        if (api.hipModuleGetFunction(&kernel->function, module->handle, names[i]))
            return error_set(error, source->location, "%s is not a __global__ function with a body",
                             source->entries[i]);
        if (!api_check(api.hipFuncGetAttribute(&kernel->threads,
                                               HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
                                               kernel->function),
                       "read the kernel's limits", error) ||
            !api_check(api.hipFuncGetAttribute(&kernel->static_shared,
                                               HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
                                               kernel->function),
                       "read the kernel's limits", error))
            return false;
    }
    return true;
}

static bool find_variable(const Module *module, const char *name, Variable *variable)
{
    return api.hipModuleGetGlobal(&variable->address, &variable->size, module->handle, name) ==
           hipSuccess;
}

static bool find_symbols(Module *module, const Source *source, char **names, Error **error)
{
    module->symbols = g_new0(Variable, g_strv_length((char **)source->symbols));
    for (int i = 0; source->symbols[i]; i++) {
        if (!find_variable(module, names[i], &module->symbols[i]))
            return error_set(error, source->location,
                             "%s is not a __constant__ or __device__ variable", source->symbols[i]);
    }
    return true;
}

/* Keeps the initial value of each __device__ variable, for module_reset. */
static bool save_variables(Module *module, const CodeObject *object, Error **error)
{
    for (int i = 0; i < object->symbol_count; i++) {
        CodeSymbol found = object->symbols[i];
        if (!found.is_variable || !found.is_writable || !found.is_exported)
            continue;
        Variable variable = {0};
        /* A name that starts with punctuation or two underscores belongs to the compiler. NVRTC
         * makes a variable of each of the hundreds of constants in hiplens's namespaces. */
        bool internal = g_regex_match_simple(
            "^(hiplens_|_ZN\\d+hiplens|__|\\W)|__PRETTY_FUNCTION__", found.name, G_REGEX_RAW, 0);
        if (internal || !find_variable(module, found.name, &variable))
            continue;
        if (!found.is_zero_filled) {
            variable.initial =
                memory_allocate((int64_t)variable.size, found.name, (Range){0}, error);
            if (!variable.initial)
                return false;
        }
        g_array_append_val(module->variables, variable);
        if (variable.initial &&
            !api_check(api.hipMemcpyDtoDAsync(memory_pointer(variable.initial), variable.address,
                                              variable.size, api.stream),
                       "save a variable", error))
            return false;
    }
    return true;
}

static GBytes *take_object(const Unit *unit, char ***names, Provenance *provenance)
{
    provenance->compiler = g_strdup("a prebuilt object");
    *names = g_strdupv((char **)unit->source->entries);
    return g_bytes_ref(unit->object);
}

static bool load_code(Module *module, const Source *source, char **names, const char *compiler,
                      Error **error)
{
    /* A prebuilt file may also be a bundle, a fatbin or PTX, which only the runtime reads. */
    g_autoptr(CodeObject) object = NULL;
    if (code_object_is_elf(module->code)) {
        g_autofree char *name = source->kind == SOURCE_OBJECT ? paths_display(source->path)
                                                              : g_strdup("the compiler's output");
        object = code_object_read(module->code, name, error);
        if (!object)
            return error_locate(error, source->location);
    }
    if (!api_check(api.hipModuleLoadData(&module->handle, g_bytes_get_data(module->code, NULL)),
                   "load the compiled code", error))
        return error_advise(error,
                            "it came from %s; check that it is for this GPU, and that the driver "
                            "is no older than the compiler",
                            compiler);
    char **symbol_names = names + g_strv_length((char **)source->entries);
    return find_kernels(module, source, names, error) &&
           find_symbols(module, source, symbol_names, error) &&
           (!object || save_variables(module, object, error));
}

Module *module_load(const Unit *unit, const Traits *traits, Provenance *provenance, Error **error)
{
    g_auto(GStrv) names = NULL;
    Module built = {.traits = traits};
    if (unit->source->kind == SOURCE_LAUNCHERS)
        built.library = launcher_load(unit, traits->target, provenance, error);
    else if (unit->source->kind == SOURCE_OBJECT)
        built.code = take_object(unit, &names, provenance);
    else
        built.code = build_source(unit, traits->target, PRODUCT_CODE, &names, provenance, error);
    if (!built.code && !built.library)
        return NULL;
    built.variables = g_array_new(FALSE, FALSE, sizeof(Variable));
    Module *module = g_memdup2(&built, sizeof built);
    if (module->library || load_code(module, unit->source, names, provenance->compiler, error))
        return module;
    module_unload(module);
    return NULL;
}

void module_unload(Module *module)
{
    for (guint i = 0; i < module->variables->len; i++)
        memory_release(g_array_index(module->variables, Variable, i).initial);
    if (module->handle)
        api.hipModuleUnload(module->handle);
    g_array_unref(module->variables);
    g_clear_pointer(&module->code, g_bytes_unref);
    g_clear_pointer(&module->library, launcher_unload);
    g_free(module->kernels);
    g_free(module->symbols);
    g_free(module);
}

static bool within(int64_t value, int64_t limit, const char *what, Error **error)
{
    return value <= limit || error_set_kind(error, ERROR_UNSUPPORTED, NO_LOCATION,
                                            "the launch has %s %s, and the limit on this GPU is %s",
                                            text_count(value).text, what, text_count(limit).text);
}

static bool check_grid(const Traits *traits, const Step *step, Error **error)
{
    for (int axis = 0; axis < 3; axis++)
        if (!within(step->grid[axis], traits->grid[axis],
                    text_short("blocks along the grid's %c", "xyz"[axis]).text, error))
            return false;
    return true;
}

static bool check_limits(const Traits *traits, const Kernel *kernel, const Step *step,
                         Error **error)
{
    /* HIP states 65,535 for y and z, and some releases take 2,097,151. So the runtime decides. */
    bool amd = api.vendor == VENDOR_AMD;
    for (int axis = 0; axis < 3; axis++) {
        char name = "xyz"[axis];
        if (!within(step->block[axis], traits->block[axis],
                    text_short("threads along a block's %c", name).text, error) ||
            !within(step->grid[axis], traits->grid[amd ? 0 : axis],
                    text_short("blocks along the grid's %c", name).text, error))
            return false;
        if (amd && !within(step->grid[axis] * step->block[axis], UINT32_MAX,
                           text_short("threads along the grid's %c", name).text, error))
            return false;
    }
    if (!within(step->block[0] * step->block[1] * step->block[2], kernel->threads,
                "threads in a block", error))
        return error_advise(
            error,
            "use a smaller block; __launch_bounds__ and the kernel's registers lower the limit");
    return within(MIN(step->shared, INT64_MAX / 2) + kernel->static_shared, traits->shared,
                  "bytes of shared memory in a block", error);
}

bool module_launch(Module *module, const Step *step, Error **error)
{
    g_assert(step->kind == STEP_LAUNCH);
    if (module->library)
        return launcher_call(module->library, step, error);
    Kernel *kernel = &module->kernels[step->entry];
    if (!check_limits(module->traits, kernel, step, error))
        return false;
    if (step->shared > kernel->allowed) {
        if (!api_allow_shared(kernel->function, (int)step->shared, error))
            return false;
        kernel->allowed = step->shared;
    }
    size_t size = step->size;
    void *extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, step->arguments, HIP_LAUNCH_PARAM_BUFFER_SIZE,
                     &size, api.end_of_extra};
    /* NVIDIA aligns a parameter within its constant bank, not within the argument block, so a
     * struct with alignment above 16 bytes gets another offset. Passing each parameter's address
     * lets the driver lay them out. */
    int count =
        api.vendor == VENDOR_NVIDIA && step->signature ? step->signature->parameter_count : 0;
    g_autofree void **each = g_new(void *, count);
    for (int i = 0; i < count; i++)
        each[i] = (char *)step->arguments + step->signature->parameters[i].offset;
    hipError_t status =
        api.hipModuleLaunchKernel(kernel->function, step->grid[0], step->grid[1], step->grid[2],
                                  step->block[0], step->block[1], step->block[2], step->shared,
                                  api.stream, each, size && !each ? extra : NULL);
    if (status == hipErrorInvalidValue && !check_grid(module->traits, step, error))
        return false;
    return api_check(status, "launch the kernel", error);
}

bool module_reset(Module *module, Error **error)
{
    hipError_t status = hipSuccess;
    for (guint i = 0; i < module->variables->len && !status; i++) {
        Variable variable = g_array_index(module->variables, Variable, i);
        status = variable.initial
                     ? api.hipMemcpyDtoDAsync(variable.address, memory_pointer(variable.initial),
                                              variable.size, api.stream)
                     : api.hipMemsetD8Async(variable.address, 0, variable.size, api.stream);
    }
    return api_check(status, "reset a variable", error);
}

bool module_fill_symbol(Module *module, const Step *step, Error **error)
{
    g_assert(step->kind == STEP_SYMBOL && module->symbols);
    const Variable *symbol = &module->symbols[step->entry];
    return api_check(api.hipMemcpyHtoDAsync(symbol->address, step->arguments,
                                            MIN((size_t)step->size, symbol->size), api.stream),
                     "fill a variable", error);
}
