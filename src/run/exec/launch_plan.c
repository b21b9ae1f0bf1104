#include "run/exec/launch_plan.h"

#include "config/resolve/fingerprint.h"
#include "run/exec/kernel_args.h"
#include "tensor/tensor_file.h"

#include <string.h>

void launch_plan_note_file(GPtrArray *files, const char *path)
{
    g_autofree char *file = tensor_file_path(path);
    if (files && !g_ptr_array_find_with_equal_func(files, file, g_str_equal, NULL))
        g_ptr_array_add(files, g_steal_pointer(&file));
}

static void clear_step(void *step)
{
    g_free(((Step *)step)->arguments);
}

static GArray *steps_new(void)
{
    GArray *steps = g_array_new(FALSE, FALSE, sizeof(Step));
    g_array_set_clear_func(steps, clear_step);
    return steps;
}

LaunchPlan *launch_plan_compile(Device *device, const KernelSpec *kernel_spec, GPtrArray *files,
                                Error **error)
{
    g_autoptr(LaunchPlan) plan = g_new(LaunchPlan, 1);
    *plan = (LaunchPlan){
        .device = device,
        .kernel_spec = kernel_spec,
        .programs = g_ptr_array_new_with_free_func((GDestroyNotify)program_free),
        .setup = steps_new(),
        .steps = steps_new(),
        .spares = device_tensor_array_new(),
    };
    for (int i = 0; i < kernel_spec->source_count; i++) {
        launch_plan_note_file(files, kernel_spec->sources[i].path);
        for (const char *const *file = kernel_spec->sources[i].project.files; file && *file; file++)
            launch_plan_note_file(files, *file);
        Program *program = device_compile(device, &kernel_spec->sources[i], error);
        for (const char *const *file = device_files(device); file && *file; file++)
            launch_plan_note_file(files, *file);
        if (!program) {
            error_locate(error, kernel_spec->sources[i].location);
            return NULL;
        }
        g_ptr_array_add(plan->programs, program);
    }
    return g_steal_pointer(&plan);
}

void launch_plan_free(LaunchPlan *plan)
{
    g_ptr_array_unref(plan->programs);
    g_array_unref(plan->setup);
    g_array_unref(plan->steps);
    g_ptr_array_unref(plan->spares);
    g_free(plan);
}

/* A tensor fills a variable with its values, unless the variable is a pointer. */
static const TensorHandle *contents_for(const Binding *binding, const Member *symbol,
                                        const GPtrArray *device_tensors, const GArray *values)
{
    while (symbol->member_count)
        symbol = symbol->members;
    if (binding->value.kind != VALUE_TENSOR || symbol->kind == MEMBER_POINTER)
        return NULL;
    const DeviceTensor *device_tensor =
        device_tensor_find(device_tensors, binding->value.tensor.name);
    for (guint i = 0; i < values->len; i++)
        if (device_tensors->pdata[i] == device_tensor)
            return input_data_at(values, (int)i)->handle;
    return NULL;
}

static bool add_binding(LaunchPlan *plan, const Binding *binding, const GPtrArray *device_tensors,
                        const GArray *values, Error **error)
{
    const Program *program = plan->programs->pdata[binding->source];
    const Member *symbol = &program->symbols[binding->symbol];
    Value value = binding->value;
    g_autofree Value *items = NULL;
    const TensorHandle *contents = contents_for(binding, symbol, device_tensors, values);
    if (contents) {
        /* One more than fits is enough for the error. */
        int64_t first = MAX(value.tensor.offset, 0);
        int64_t count = CLAMP(handle_elements(contents) - first, 0, member_scalars(symbol) + 1);
        items = g_new(Value, count);
        for (int64_t i = 0; i < count; i++)
            items[i] = (Value){.kind = VALUE_REAL, .real = handle_at(contents, first + i)};
        value = (Value){.kind = VALUE_LIST, .location = value.location, .list = {items, count}};
    }
    const char *name = plan->kernel_spec->sources[binding->source].symbols[binding->symbol];
    Step step = {
        .kind = STEP_SYMBOL,
        .program = program->id,
        .entry = binding->symbol,
        .arguments =
            kernel_args_pack_symbol(&value, name, symbol, device_tensors, plan->device, error),
        .size = symbol->size,
    };
    g_array_append_val(plan->setup, step);
    return step.arguments;
}

static bool apply_fixed_launch(LaunchPlan *plan, const Signature *signature, Step *step,
                               Error **error)
{
    const FixedLaunch *fixed = &signature->fixed;
    step->block[0] = fixed->threads;
    step->shared = fixed->shared;
    if (!fixed->scratch)
        return true;
    double bytes = (double)fixed->scratch;
    for (int axis = 0; axis < 3; axis++)
        bytes *= (double)step->grid[axis];
    TensorSpec spec = {
        .name = "Triton's scratch memory",
        .role = ROLE_WORKSPACE,
        .format = format_find("ui8"),
        .layout = {.rank = 1, .shape = {(int64_t)MIN(bytes, 0x1p52)}, .strides = {1}}};
    DeviceTensor *scratch = device_tensor_new(plan->device, &spec, false, error);
    if (!scratch)
        return false;
    g_ptr_array_add(plan->spares, scratch);
    g_assert(fixed->passed < signature->parameter_count);
    Address address = device_tensor_address(scratch);
    memcpy((char *)step->arguments + signature->parameters[fixed->passed].offset, &address,
           sizeof address);
    return true;
}

static bool add_step_spec(LaunchPlan *plan, const StepSpec *step_spec,
                          const GPtrArray *device_tensors, Error **error)
{
    if (step_spec->kind == STEP_SPEC_FILL) {
        const DeviceTensor *device_tensor = device_tensor_find(device_tensors, step_spec->tensor);
        return !device_tensor ||
               device_tensor_add_fill(device_tensor,
                                      format_encode(device_tensor->spec.format, step_spec->value),
                                      plan->steps, plan->spares, error);
    }
    const Program *program = plan->programs->pdata[step_spec->source];
    const Signature *signature = &program->signatures[step_spec->entry];
    const char *entry = plan->kernel_spec->sources[step_spec->source].entries[step_spec->entry];
    Step step = {
        .kind = STEP_LAUNCH,
        .program = program->id,
        .entry = step_spec->entry,
        .shared = step_spec->shared,
        .arguments =
            kernel_args_pack(step_spec, entry, signature, device_tensors, plan->device, error),
        .size = signature->size,
    };
    memcpy(step.grid, step_spec->grid, sizeof step.grid);
    memcpy(step.block, step_spec->block, sizeof step.block);
    bool ready = step.arguments &&
                 (!signature->fixed.threads || apply_fixed_launch(plan, signature, &step, error));
    g_array_append_val(plan->steps, step);
    return ready;
}

bool launch_plan_bind(LaunchPlan *plan, const GPtrArray *device_tensors, const GArray *values,
                      Error **error)
{
    const KernelSpec *kernel_spec = plan->kernel_spec;
    g_array_set_size(plan->setup, 0);
    g_array_set_size(plan->steps, 0);
    g_ptr_array_set_size(plan->spares, 0);
    for (guint i = 0; i < plan->programs->len; i++) {
        Step reset = {.kind = STEP_RESET, .program = ((Program *)plan->programs->pdata[i])->id};
        g_array_append_val(plan->setup, reset);
    }
    for (int i = 0; i < kernel_spec->binding_count; i++)
        if (!add_binding(plan, &kernel_spec->bindings[i], device_tensors, values, error))
            return error_locate(error, kernel_spec->location);
    for (int i = 0; i < kernel_spec->step_count; i++)
        if (!add_step_spec(plan, &kernel_spec->steps[i], device_tensors, error))
            return false;
    return true;
}

bool launch_plan_run(const LaunchPlan *plan, Error **error)
{
    return device_run(plan->device, launch_plan_steps(plan->setup), error) &&
           device_run(plan->device, launch_plan_steps(plan->steps), error);
}

void launch_plan_describe(const LaunchPlan *plan, GString *key)
{
    for (guint i = 0; i < plan->programs->len; i++)
        g_string_append(key, ((Program *)plan->programs->pdata[i])->hash);
    fingerprint_kernel_spec(plan->kernel_spec, key);
}
