#include "run/reference/reference.h"

#include "run/reference/reference_command.h"
#include "tensor/npy.h"

#include <inttypes.h>
#include <string.h>

static bool shares_a_file(const Problem *problem)
{
    const Source *own = problem->reference.source_count ? problem->reference.sources : NULL;
    const Source *kernel = problem->kernel.source_count ? problem->kernel.sources : NULL;
    return own && kernel && g_str_equal(own->path, kernel->path) &&
           (*kernel->defines || *kernel->includes || *kernel->flags);
}

Reference *reference_new(Device *device, const Problem *problem, double timeout, GPtrArray *files,
                         Error **error)
{
    for (int i = 0; i < problem->tensor_count; i++) {
        const TensorSpec *spec = &problem->tensors[i];
        if (spec->expected)
            launch_plan_note_file(files, spec->expected);
    }
    g_auto(GStrv) scripts = reference_command_files(&problem->reference);
    for (char **script = scripts; *script; script++)
        launch_plan_note_file(files, *script);
    LaunchPlan *plan = launch_plan_compile(device, &problem->reference, files, error);
    if (!plan) {
        error_prefix(error, "in the reference: ");
        if (error && !(*error)->advice && shares_a_file(problem))
            error_advise(error, "the reference compiles the whole file, and takes none of the "
                                "kernel's defines, include or flags: give it those that it needs");
        return NULL;
    }
    g_autoptr(Reference) reference = g_new(Reference, 1);
    *reference =
        (Reference){.device = device, .problem = problem, .plan = plan, .timeout = timeout};
    if (!problem->baseline || (reference->baseline = baseline_new(device, problem, files, error)))
        return g_steal_pointer(&reference);
    error_prefix(error, "in the baseline: ");
    return NULL;
}

void reference_free(Reference *reference)
{
    launch_plan_free(reference->plan);
    g_clear_pointer(&reference->baseline, baseline_free);
    g_free(reference);
}

static bool is_computed(const TensorSpec *spec)
{
    return spec->role == ROLE_OUTPUT && !spec->expected;
}

/* An unchecked output is a workspace that the reference may be passed too. */
static bool is_the_kernels_alone(const TensorSpec *spec)
{
    return spec->role == ROLE_WORKSPACE && !spec->of_reference && !spec->unchecked;
}

/* Adds the tensor as packed doubles, holding `values` or else poison. */
static bool add_doubles(Device *device, const TensorSpec *spec, const char *name,
                        const TensorHandle *values, GPtrArray *device_tensors, Error **error)
{
    TensorSpec doubles = *spec;
    doubles.name = name;
    doubles.format = format_find("f64");
    doubles.layout = layout_packed(&spec->layout);
    DeviceTensor *device_tensor = device_tensor_new(device, &doubles, false, error);
    if (!device_tensor)
        return false;
    g_ptr_array_add(device_tensors, device_tensor);
    if (values) {
        g_autoptr(ShmBuffer) host_copy = handle_doubles(values, error);
        return host_copy && device_tensor_upload(device_tensor, host_copy, error);
    }
    Step poison = {
        .kind = STEP_FILL, .to = device_tensor->base, .size = device_tensor->bytes, .byte = 0xFF};
    return device_run(device, (Steps){.items = &poison, .count = 1}, error);
}

static ShmBuffer *collect(const DeviceTensor *device_tensor, SourceLocation location, Error **error)
{
    g_autoptr(ShmBuffer) buffer = device_tensor_download(device_tensor, error);
    if (!buffer)
        return NULL;
    const uint64_t *bits = buffer->data;
    int64_t count = layout_elements(&device_tensor->spec.layout);
    int64_t poisoned = 0, first = 0;
#pragma omp parallel for reduction(+ : poisoned) if (count > 1 << 18)
    for (int64_t i = 0; i < count; i++)
        poisoned += bits[i] == UINT64_MAX;
    if (!poisoned)
        return g_steal_pointer(&buffer);
    while (bits[first] != UINT64_MAX)
        first++;
    error_set(error, location, "%s%s is left unwritten", device_tensor->spec.name,
              layout_index_text(&device_tensor->spec.layout, first).text);
    error_advise(error,
                 "check that its grid covers the output, and that it assigns each element "
                 "before adding to it; an output that is only to be viewed takes check: false");
    return NULL;
}

static bool launch(const Reference *reference, const GArray *values, GArray *outputs, Error **error)
{
    const Problem *problem = reference->problem;
    g_autoptr(GPtrArray) device_tensors = device_tensor_array_new();
    for (int i = 0; i < problem->tensor_count; i++) {
        TensorSpec spec = problem->tensors[i];
        bool foreign = is_the_kernels_alone(&spec);
        if (foreign)
            spec = device_tensor_placeholder(&spec);
        if (!add_doubles(reference->device, &spec, spec.name,
                         foreign ? NULL : input_data_at(values, i)->handle, device_tensors, error))
            return false;
    }
    for (int i = 0; i < problem->tensor_count; i++) {
        const TensorSpec *spec = &problem->tensors[i];
        g_autofree char *name = g_strconcat(spec->name, ".magnitude", NULL);
        if (spec->has_magnitude && !add_doubles(reference->device, spec, g_intern_string(name),
                                                NULL, device_tensors, error))
            return false;
    }
    if (!launch_plan_bind(reference->plan, device_tensors, values, error) ||
        !launch_plan_run(reference->plan, error))
        return false;

    SourceLocation where = problem->reference.location;
    int next_magnitude = problem->tensor_count;
    for (int i = 0; i < problem->tensor_count; i++) {
        ReferenceOutput *expected = reference_output_at(outputs, i);
        if (is_computed(&problem->tensors[i]) &&
            !(expected->want = collect(device_tensors->pdata[i], where, error)))
            return false;
        if (problem->tensors[i].has_magnitude &&
            !(expected->magnitude = collect(device_tensors->pdata[next_magnitude++], where, error)))
            return false;
    }
    return true;
}

static bool compute(const Reference *reference, const GArray *values, GArray *outputs,
                    Error **error)
{
    const Problem *problem = reference->problem;
    ReferenceCommand command = {
        .problem = problem, .timeout = reference->timeout, .device = reference->device};
    bool done = true;
    if (reference->baseline)
        done = baseline_compute(reference->baseline, values, outputs, error);
    else if (problem->reference.command)
        done = reference_command_run(&command, values, outputs, error);
    else if (problem->reference.source_count)
        done = launch(reference, values, outputs, error);
    if (!done) {
        if (error && *error && error_is_the_kernels(*error))
            (*error)->kind = ERROR_INVALID;
        error_locate(error, problem->reference.location);
        return error_prefix(error, "in the %s: ", problem->baseline ? "baseline" : "reference");
    }
    for (int i = 0; i < problem->tensor_count; i++) {
        const TensorSpec *spec = &problem->tensors[i];
        ReferenceOutput *expected = reference_output_at(outputs, i);
        if (spec->expected &&
            !(expected->want = reference_command_read(spec->expected, spec, error)))
            return error_locate(error, spec->location);
        if (spec->role == ROLE_OUTPUT && !expected->want)
            return error_set(error, spec->location,
                             "the reference has no step for this case, so "
                             "there is nothing to compare %s with",
                             spec->name);
    }
    return true;
}

/* NULL if some values have no key. */
static char *key_of(const Reference *reference, const GArray *values)
{
    const Problem *problem = reference->problem;
    g_autoptr(GString) key = g_string_new(NULL);
    if (reference->baseline)
        baseline_describe(reference->baseline, key);
    else
        launch_plan_describe(reference->plan, key);
    reference_command_describe(problem, key);
    for (int i = 0; i < problem->tensor_count; i++) {
        const TensorSpec *spec = &problem->tensors[i];
        const InputData *own = input_data_at(values, i);
        if (own->handle && !own->key)
            return NULL;
        if (is_the_kernels_alone(spec))
            continue;
        g_string_append_printf(key, "\n%s %d %s %s", spec->name, spec->role,
                               layout_shape_text(&spec->layout).text, own->key ? own->key : "");
        if (spec->expected)
            buffer_cache_describe_file(key, spec->expected);
    }
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, key->str, (gssize)key->len);
}

static void clear_output(ReferenceOutput *output)
{
    g_clear_pointer(&output->want, shm_buffer_unref);
    g_clear_pointer(&output->magnitude, shm_buffer_unref);
}

static bool find_cached(const Problem *problem, const char *key, BufferCache *cache,
                        GArray *outputs)
{
    bool found = true;
    for (int i = 0; i < problem->tensor_count; i++) {
        ReferenceOutput *expected = reference_output_at(outputs, i);
        const char *name = problem->tensors[i].name;
        g_autofree char *want = g_strconcat(key, name, NULL);
        g_autofree char *magnitude = g_strconcat(want, ".magnitude", NULL);
        expected->want = buffer_cache_find(cache, want);
        expected->magnitude = buffer_cache_find(cache, magnitude);
        found &= expected->want || problem->tensors[i].role != ROLE_OUTPUT;
    }
    for (int i = 0; !found && i < problem->tensor_count; i++)
        clear_output(reference_output_at(outputs, i));
    return found;
}

static void keep_cached(const Problem *problem, const char *key, BufferCache *cache,
                        const GArray *outputs)
{
    for (int i = 0; i < problem->tensor_count; i++) {
        g_autofree char *want = g_strconcat(key, problem->tensors[i].name, NULL);
        g_autofree char *magnitude = g_strconcat(want, ".magnitude", NULL);
        buffer_cache_keep(cache, want, reference_output_at(outputs, i)->want);
        buffer_cache_keep(cache, magnitude, reference_output_at(outputs, i)->magnitude);
    }
}

static GArray *as_expected(const Problem *problem, const GArray *outputs)
{
    GArray *all = g_array_new(FALSE, TRUE, sizeof(Expected));
    g_array_set_clear_func(all, (GDestroyNotify)expected_clear);
    for (int i = 0; i < problem->tensor_count; i++) {
        const ReferenceOutput *output = reference_output_at(outputs, i);
        const Layout *layout = &problem->tensors[i].layout;
        Expected expected = {.want = handle_of_doubles(output->want, layout),
                             .magnitude = handle_of_doubles(output->magnitude, layout)};
        g_array_append_val(all, expected);
    }
    return all;
}

GArray *reference_compute(const Reference *reference, const GArray *values, BufferCache *cache,
                          Error **error)
{
    const Problem *problem = reference->problem;
    g_autoptr(GArray) outputs = g_array_new(FALSE, TRUE, sizeof(ReferenceOutput));
    g_array_set_clear_func(outputs, (GDestroyNotify)clear_output);
    g_array_set_size(outputs, problem->tensor_count);
    g_autofree char *key = key_of(reference, values);
    if (key && find_cached(problem, key, cache, outputs))
        return as_expected(problem, outputs);
    if (!compute(reference, values, outputs, error))
        return NULL;
    if (key)
        keep_cached(problem, key, cache, outputs);
    return as_expected(problem, outputs);
}
