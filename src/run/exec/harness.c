#include "run/exec/harness.h"

#include "run/exec/guard_check.h"

#include <string.h>

Harness *harness_compile(Device *device, const Problem *problem, GPtrArray *files, Error **error)
{
    LaunchPlan *plan = launch_plan_compile(device, &problem->kernel, files, error);
    if (!plan)
        return NULL;
    Harness *harness = g_new(Harness, 1);
    *harness = (Harness){
        .device = device,
        .problem = problem,
        .plan = plan,
        .device_tensors = device_tensor_array_new(),
        .host_copies = g_ptr_array_new_with_free_func((GDestroyNotify)shm_buffer_unref),
    };
    return harness;
}

void harness_free(Harness *harness)
{
    launch_plan_free(harness->plan);
    g_ptr_array_unref(harness->device_tensors);
    g_ptr_array_unref(harness->host_copies);
    g_free(harness);
}

static ShmBuffer *host_copy_of(const DeviceTensor *device_tensor, const InputData *values,
                               BufferCache *cache, Error **error)
{
    if (!values->key)
        return device_tensor_encode(device_tensor, values->handle, error);
    g_autofree char *key = g_strdup_printf("%s image %d", values->key, device_tensor->guard_byte);
    ShmBuffer *host_copy = buffer_cache_find(cache, key);
    if (!host_copy)
        host_copy = device_tensor_encode(device_tensor, values->handle, error);
    buffer_cache_keep(cache, key, host_copy);
    return host_copy;
}

static bool allocate(Harness *harness, Error **error)
{
    for (int i = (int)harness->device_tensors->len; i < harness->problem->tensor_count; i++) {
        TensorSpec spec = harness->problem->tensors[i];
        if (spec.of_reference)
            spec = device_tensor_placeholder(&spec);
        DeviceTensor *device_tensor = device_tensor_new(harness->device, &spec, true, error);
        if (!device_tensor)
            return false;
        device_tensor_choose_guard_byte(device_tensor, i);
        g_ptr_array_add(harness->device_tensors, device_tensor);
    }
    return true;
}

bool harness_load(Harness *harness, const GArray *values, BufferCache *cache, Error **error)
{
    if (!allocate(harness, error) ||
        !launch_plan_bind(harness->plan, harness->device_tensors, values, error))
        return false;
    g_ptr_array_set_size(harness->host_copies, 0);
    for (int i = 0; i < harness->problem->tensor_count; i++) {
        const DeviceTensor *device_tensor = harness->device_tensors->pdata[i];
        ShmBuffer *host_copy = NULL;
        if (input_data_at(values, i)->handle && !harness->problem->tensors[i].of_reference &&
            !(host_copy = host_copy_of(device_tensor, input_data_at(values, i), cache, error)))
            return false;
        g_ptr_array_add(harness->host_copies, host_copy);
        if (device_tensor->spec.role == ROLE_INPUT && host_copy &&
            !device_tensor_upload(device_tensor, host_copy, error))
            return false;
    }
    return true;
}

ShmBuffer *harness_host_copy(const Harness *harness, int spec, Error **error G_GNUC_UNUSED)
{
    return shm_buffer_ref(harness->host_copies->pdata[spec]);
}

static uint8_t poison_byte(const DeviceTensor *device_tensor, Poison poison)
{
    return poison == POISON_FIRST ? device_tensor_poison(device_tensor->spec.format)
                                  : SECOND_POISON;
}

uint64_t harness_poison_code(const Harness *harness, int spec, Poison poison)
{
    const DeviceTensor *device_tensor = harness->device_tensors->pdata[spec];
    return device_tensor_code(device_tensor, poison_byte(device_tensor, poison));
}

static bool poison_device_tensor(const DeviceTensor *device_tensor, uint8_t byte, Error **error)
{
    if (!device_tensor_is_dense(device_tensor)) {
        g_autoptr(ShmBuffer) host_copy = device_tensor_encode_uniform(
            device_tensor, device_tensor_code(device_tensor, byte), error);
        return host_copy && device_tensor_upload(device_tensor, host_copy, error);
    }
    Address start = device_tensor_address(device_tensor);
    Step fills[] = {
        {STEP_FILL, .to = device_tensor->base, .size = device_tensor->guard,
         .byte = device_tensor->guard_byte},
        {STEP_FILL, .to = start, .size = device_tensor->bytes, .byte = byte},
        {STEP_FILL, .to = start + device_tensor->bytes, .size = device_tensor->guard,
         .byte = device_tensor->guard_byte},
    };
    return device_run(device_tensor->device, (Steps){.items = fills, .count = G_N_ELEMENTS(fills)},
                      error);
}

bool harness_reset(Harness *harness, Poison poison, Error **error)
{
    g_assert(harness->host_copies->len == harness->device_tensors->len);
    for (guint i = 0; i < harness->device_tensors->len; i++) {
        const DeviceTensor *device_tensor = harness->device_tensors->pdata[i];
        const ShmBuffer *host_copy = harness->host_copies->pdata[i];
        if (host_copy && device_tensor->spec.role == ROLE_INPUT && !harness->inputs_changed)
            continue;
        if (host_copy
                ? !device_tensor_upload(device_tensor, host_copy, error)
                : !poison_device_tensor(device_tensor, poison_byte(device_tensor, poison), error))
            return false;
    }
    return true;
}

static void clear_actual(void *actual)
{
    shm_buffer_unref(((Actual *)actual)->host_copy);
    handle_unref(((Actual *)actual)->tensor);
}

GArray *harness_launch(Harness *harness, Poison poison, GPtrArray *findings, Error **error)
{
    if (!harness_reset(harness, poison, error) || !launch_plan_run(harness->plan, error))
        return NULL;
    g_autoptr(GArray) actual_outputs = g_array_new(FALSE, TRUE, sizeof(Actual));
    g_array_set_clear_func(actual_outputs, clear_actual);
    g_array_set_size(actual_outputs, harness->device_tensors->len);
    for (guint i = 0; i < harness->device_tensors->len; i++) {
        const DeviceTensor *device_tensor = harness->device_tensors->pdata[i];
        Role role = device_tensor->spec.role;
        bool kept = role == ROLE_OUTPUT || (role == ROLE_WORKSPACE && harness->keeps_workspaces);
        if (!kept && !findings)
            continue;
        g_autoptr(ShmBuffer) after = device_tensor_download(device_tensor, error);
        if (!after)
            return NULL;
        Tensor view = device_tensor_view(device_tensor, after);
        if (kept)
            g_array_index(actual_outputs, Actual, i) =
                (Actual){.host_copy = shm_buffer_ref(after), .tensor = handle_new(after, &view)};
        if (role == ROLE_INPUT && harness->host_copies->pdata[i])
            harness->inputs_changed |=
                guard_check_input(device_tensor, harness->host_copies->pdata[i], after, findings);
        else if (findings && !guard_check_output(device_tensor, after, findings, error))
            return NULL;
    }
    return g_steal_pointer(&actual_outputs);
}

bool harness_same(const Harness *harness, int spec, const GArray *first, const GArray *second)
{
    return device_tensor_same(harness->device_tensors->pdata[spec],
                              harness_actual(first, spec)->host_copy,
                              harness_actual(second, spec)->host_copy);
}

GArray *harness_time(Harness *harness, bool passed, const Step *before, Error **error)
{
    g_autoptr(GPtrArray) spares = device_tensor_array_new();
    g_autoptr(GArray) restore = g_array_new(FALSE, FALSE, sizeof(Step));
    g_array_append_vals(restore, harness->plan->setup->data, harness->plan->setup->len);
    for (guint i = 0; i < harness->device_tensors->len; i++) {
        const DeviceTensor *device_tensor = harness->device_tensors->pdata[i];
        const ShmBuffer *host_copy = harness->host_copies->pdata[i];
        /* Restoring what cannot matter would only disturb the caches. */
        if (device_tensor->spec.role == ROLE_INPUT
                ? !harness->inputs_changed
                : device_tensor->spec.role == ROLE_OUTPUT && passed && !host_copy)
            continue;
        uint64_t poison = harness_poison_code(harness, (int)i, POISON_FIRST);
        if (host_copy ? !device_tensor_add_restore(device_tensor, host_copy, restore, spares, error)
                      : !device_tensor_add_fill(device_tensor, poison, restore, spares, error))
            return NULL;
    }
    g_array_append_vals(restore, before, before != NULL);
    return device_time(harness->device, launch_plan_steps(restore),
                       launch_plan_steps(harness->plan->steps), error);
}
