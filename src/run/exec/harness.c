#include "run/exec/harness.h"

#include "run/exec/computed_input.h"
#include "run/exec/device_generate.h"
#include "run/exec/guard_check.h"
#include "run/exec/on_device.h"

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
        .starts = g_new0(TensorStart, problem->tensor_count),
    };
    return harness;
}

/* Its tensors are about to change, and a launch's result may be lent from them. */
static void recall(const Harness *harness)
{
    if (harness->store)
        remote_store_recall(harness->store);
}

static void unload(Harness *harness)
{
    recall(harness);
    for (guint i = 0; i < harness->device_tensors->len; i++) {
        g_clear_pointer(&harness->starts[i].values, handle_unref);
        g_clear_pointer(&harness->starts[i].host_copy, shm_buffer_unref);
    }
    g_clear_pointer(&harness->first_launch, g_array_unref);
    g_clear_pointer(&harness->store, remote_store_unref);
}

void harness_free(Harness *harness)
{
    unload(harness);
    launch_plan_free(harness->plan);
    g_ptr_array_unref(harness->device_tensors);
    g_free(harness->starts);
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

static bool suits_device(const DeviceTensor *device_tensor)
{
    return on_device_suits(device_tensor->device, &device_tensor->spec);
}

/* Whether it is compared by a digest of its bytes, to save a copy of them on the host. */
static bool is_large(const DeviceTensor *device_tensor)
{
    return layout_elements(&device_tensor->spec.layout) >= handle_large_elements() &&
           !device_tensor_is_sparse(&device_tensor->spec);
}

static bool digest_of(const Harness *harness, const DeviceTensor *device_tensor, uint64_t *sum,
                      Error **error)
{
    if (!suits_device(device_tensor))
        return device_tensor_hash(device_tensor, sum, error);
    Digest digest = {0};
    bool done = on_device_digest(harness->store, device_tensor, &digest, error);
    *sum = digest.sum;
    return done;
}

ShmBuffer *harness_host_copy(const Harness *harness, int spec, Error **error)
{
    const TensorStart *start = &harness->starts[spec];
    return start->host_copy
               ? shm_buffer_ref(start->host_copy)
               : device_tensor_encode(harness->device_tensors->pdata[spec], start->values, error);
}

/* Gives `to`, which is the tensor or a spare like it, the values that the tensor starts from. */
static bool write_start(const Harness *harness, int spec, const DeviceTensor *to, Error **error)
{
    if (on_device_generates(to, harness->starts[spec].values))
        return device_generate(to, error);
    g_autoptr(ShmBuffer) host_copy = harness_host_copy(harness, spec, error);
    return host_copy && device_tensor_upload(to, host_copy, error);
}

static bool load_tensor(Harness *harness, int spec, const InputData *values, BufferCache *cache,
                        Error **error)
{
    const DeviceTensor *device_tensor = harness->device_tensors->pdata[spec];
    TensorStart *start = &harness->starts[spec];
    if (!harness->store && suits_device(device_tensor)) {
        RemoteStore *store = on_device_store(harness->device, error);
        if (!store)
            return false;
        harness->store = remote_store_ref(store);
    }
    if (!values->handle || harness->problem->tensors[spec].of_reference)
        return true;
    start->values = handle_ref(values->handle);
    bool computed =
        is_large(device_tensor) && computed_input_origin(start->values, &(KeptSizes){0});
    if (!computed && !(start->host_copy = host_copy_of(device_tensor, values, cache, error)))
        return false;
    return device_tensor->spec.role != ROLE_INPUT ||
           (write_start(harness, spec, device_tensor, error) &&
            (!is_large(device_tensor) || digest_of(harness, device_tensor, &start->digest, error)));
}

bool harness_load(Harness *harness, const GArray *values, BufferCache *cache, Error **error)
{
    if (!allocate(harness, error) ||
        !launch_plan_bind(harness->plan, harness->device_tensors, values, error))
        return false;
    unload(harness);
    for (int i = 0; i < harness->problem->tensor_count; i++)
        if (!load_tensor(harness, i, input_data_at(values, i), cache, error))
            return false;
    return true;
}

void harness_follow(Harness *harness, const GArray *expected_outputs)
{
    for (guint i = 0; i < expected_outputs->len; i++)
        harness->starts[i].stays =
            harness->store &&
            remote_tensor_store(expected_at(expected_outputs, (int)i)->want) == harness->store;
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

static bool poison_device_tensor(const Harness *harness, const DeviceTensor *device_tensor,
                                 uint8_t byte, Error **error)
{
    if (!device_tensor_is_dense(device_tensor) && suits_device(device_tensor))
        return on_device_fill(harness->store, device_tensor,
                              device_tensor_code(device_tensor, byte), error);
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
    recall(harness);
    for (int i = 0; i < (int)harness->device_tensors->len; i++) {
        const DeviceTensor *device_tensor = harness->device_tensors->pdata[i];
        bool has_values = harness->starts[i].values;
        if (has_values && device_tensor->spec.role == ROLE_INPUT && !harness->inputs_changed)
            continue;
        if (has_values ? !write_start(harness, i, device_tensor, error)
                       : !poison_device_tensor(harness, device_tensor,
                                               poison_byte(device_tensor, poison), error))
            return false;
    }
    return true;
}

static void clear_actual(void *actual)
{
    shm_buffer_unref(((Actual *)actual)->host_copy);
    handle_unref(((Actual *)actual)->tensor);
}

static bool check_input(Harness *harness, int spec, GPtrArray *findings, Error **error)
{
    const DeviceTensor *device_tensor = harness->device_tensors->pdata[spec];
    if (is_large(device_tensor)) {
        uint64_t digest;
        if (!digest_of(harness, device_tensor, &digest, error))
            return false;
        if (digest == harness->starts[spec].digest)
            return true;
    }
    g_autoptr(ShmBuffer) before = harness_host_copy(harness, spec, error);
    g_autoptr(ShmBuffer) after = before ? device_tensor_download(device_tensor, error) : NULL;
    if (after)
        harness->inputs_changed |= guard_check_input(device_tensor, before, after, findings);
    return after;
}

static bool check_guards(const DeviceTensor *device_tensor, GPtrArray *findings, Error **error)
{
    g_autoptr(ShmBuffer) after = device_tensor_is_dense(device_tensor)
                                     ? device_tensor_download_bands(device_tensor, error)
                                     : device_tensor_download(device_tensor, error);
    return after && guard_check_output(device_tensor, after, findings, error);
}

static bool keep_on_device(const Harness *harness, int spec, const Actual *earlier, Actual *actual,
                           GPtrArray *findings, Error **error)
{
    const DeviceTensor *device_tensor = harness->device_tensors->pdata[spec];
    bool guarded = true;
    actual->tensor = on_device_snapshot(harness->store, device_tensor,
                                        earlier->host_copy ? NULL : earlier->tensor,
                                        findings ? &guarded : NULL, error);
    return actual->tensor && (guarded || check_guards(device_tensor, findings, error));
}

static bool keep_on_host(const DeviceTensor *device_tensor, const Actual *earlier, Actual *actual,
                         GPtrArray *findings, Error **error)
{
    /* Only the emulator's downloads are cheap enough to make twice. */
    bool hashed = is_large(device_tensor) && device_info(device_tensor->device)->emulated;
    if (hashed && !device_tensor_hash(device_tensor, &actual->hash, error))
        return false;
    actual->host_copy = hashed && earlier->host_copy && earlier->hash == actual->hash
                            ? shm_buffer_ref(earlier->host_copy)
                            : device_tensor_download(device_tensor, error);
    if (!actual->host_copy)
        return false;
    Tensor view = device_tensor_view(device_tensor, actual->host_copy);
    actual->tensor = handle_new(actual->host_copy, &view);
    return !findings || guard_check_output(device_tensor, actual->host_copy, findings, error);
}

static bool collect(Harness *harness, int spec, Actual *actual, GPtrArray *findings, Error **error)
{
    const DeviceTensor *device_tensor = harness->device_tensors->pdata[spec];
    const Actual *earlier =
        harness->first_launch ? harness_actual(harness->first_launch, spec) : &(Actual){0};
    Role role = device_tensor->spec.role;
    if (harness->starts[spec].stays)
        return keep_on_device(harness, spec, earlier, actual, findings, error);
    if (role == ROLE_OUTPUT || (role == ROLE_WORKSPACE && harness->keeps_workspaces))
        return keep_on_host(device_tensor, earlier, actual, findings, error);
    if (!findings)
        return true;
    return role == ROLE_INPUT && harness->starts[spec].values
               ? check_input(harness, spec, findings, error)
               : check_guards(device_tensor, findings, error);
}

GArray *harness_launch(Harness *harness, Poison poison, GPtrArray *findings, Error **error)
{
    if (!harness_reset(harness, poison, error) || !launch_plan_run(harness->plan, error) ||
        !on_device_check(harness->device, error))
        return NULL;
    g_autoptr(GArray) actual_outputs = g_array_new(FALSE, TRUE, sizeof(Actual));
    g_array_set_clear_func(actual_outputs, clear_actual);
    g_array_set_size(actual_outputs, harness->device_tensors->len);
    for (int i = 0; i < (int)actual_outputs->len; i++)
        if (!collect(harness, i, &g_array_index(actual_outputs, Actual, i), findings, error))
            return NULL;
    if (!harness->first_launch)
        harness->first_launch = g_array_ref(actual_outputs);
    return g_steal_pointer(&actual_outputs);
}

bool harness_same(const Harness *harness, int spec, const GArray *first, const GArray *second)
{
    const Actual *one = harness_actual(first, spec), *other = harness_actual(second, spec);
    if (!one->host_copy)
        return remote_tensor_same(one->tensor, other->tensor);
    return one->host_copy == other->host_copy ||
           device_tensor_same(harness->device_tensors->pdata[spec], one->host_copy,
                              other->host_copy);
}

static bool add_restore(const Harness *harness, int spec, GArray *steps, GPtrArray *spares,
                        Error **error)
{
    const DeviceTensor *device_tensor = harness->device_tensors->pdata[spec];
    if (!harness->starts[spec].values)
        return device_tensor_add_fill(
            device_tensor, harness_poison_code(harness, spec, POISON_FIRST), steps, spares, error);
    const DeviceTensor *spare = device_tensor_add_restore(device_tensor, steps, spares, error);
    return spare && write_start(harness, spec, spare, error);
}

GArray *harness_time(Harness *harness, bool passed, const Step *before, Error **error)
{
    recall(harness);
    g_autoptr(GPtrArray) spares = device_tensor_array_new();
    g_autoptr(GArray) restore = g_array_new(FALSE, FALSE, sizeof(Step));
    g_array_append_vals(restore, harness->plan->setup->data, harness->plan->setup->len);
    for (guint i = 0; i < harness->device_tensors->len; i++) {
        const DeviceTensor *device_tensor = harness->device_tensors->pdata[i];
        /* Restoring what cannot matter would only disturb the caches. */
        if (device_tensor->spec.role == ROLE_INPUT
                ? !harness->inputs_changed
                : device_tensor->spec.role == ROLE_OUTPUT && passed && !harness->starts[i].values)
            continue;
        if (!add_restore(harness, (int)i, restore, spares, error))
            return NULL;
    }
    g_array_append_vals(restore, before, before != NULL);
    g_autoptr(GArray) samples = device_time(harness->device, launch_plan_steps(restore),
                                            launch_plan_steps(harness->plan->steps), error);
    return samples && on_device_check(harness->device, error) ? g_steal_pointer(&samples) : NULL;
}
