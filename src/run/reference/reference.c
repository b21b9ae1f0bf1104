#include "run/reference/reference.h"

#include "run/reference/kernel_answer.h"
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
    reference->slicing = g_new0(Slicing, 1);
    reference->alive = g_atomic_rc_box_dup(sizeof(bool), &(bool){true});
    if (problem->reference.source_count &&
        !slicing_plan(device, problem, reference->slicing, error)) {
        error_prefix(error, "in the reference: ");
        return NULL;
    }
    if (!problem->baseline || (reference->baseline = baseline_new(device, problem, files, error)))
        return g_steal_pointer(&reference);
    error_prefix(error, "in the baseline: ");
    return NULL;
}

void reference_free(Reference *reference)
{
    *reference->alive = false;
    g_atomic_rc_box_release(reference->alive);
    slicing_clear(reference->slicing);
    g_free(reference->slicing);
    launch_plan_free(reference->plan);
    g_clear_pointer(&reference->baseline, baseline_free);
    g_free(reference);
}

static bool compute(const Reference *reference, const GArray *values, GArray *outputs,
                    Error **error)
{
    const Problem *problem = reference->problem;
    ReferenceCommand command = {
        .problem = problem, .timeout = reference->timeout, .device = reference->device};
    ReferenceLaunch launch = {.problem = problem,
                              .plan = reference->plan,
                              .slicing = reference->slicing,
                              .values = values};
    bool done = true;
    if (reference->baseline)
        done = baseline_compute(reference->baseline, values, outputs, error);
    else if (problem->reference.command)
        done = reference_command_run(&command, values, outputs, error);
    else if (problem->reference.source_count)
        done = kernel_answer_compute(&launch, reference->alive, outputs, error);
    if (!done) {
        if (error && *error && error_is_the_kernels(*error))
            (*error)->kind = ERROR_INVALID;
        error_locate(error, problem->reference.location);
        return error_prefix(error, "in the %s: ", problem->baseline ? "baseline" : "reference");
    }
    for (int i = 0; i < problem->tensor_count; i++) {
        const TensorSpec *spec = &problem->tensors[i];
        Expected *expected = expected_at(outputs, i);
        if (spec->expected) {
            g_autoptr(ShmBuffer) stored = reference_command_read(spec->expected, spec, error);
            if (!(expected->want = handle_of_doubles(stored, &spec->layout)))
                return node_blame(spec->expected_node, 0, error);
        }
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
        if (!slicing_is_passed(spec))
            continue;
        g_string_append_printf(key, "\n%s %d %s %s", spec->name, spec->role,
                               layout_shape_text(&spec->layout).text, own->key ? own->key : "");
        if (spec->expected)
            buffer_cache_describe_file(key, spec->expected);
    }
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, key->str, (gssize)key->len);
}

static bool find_cached(const Problem *problem, const char *key, BufferCache *cache,
                        GArray *outputs)
{
    bool found = true;
    for (int i = 0; i < problem->tensor_count; i++) {
        Expected *expected = expected_at(outputs, i);
        const char *name = problem->tensors[i].name;
        g_autofree char *want = g_strconcat(key, name, NULL);
        g_autofree char *magnitude = g_strconcat(want, ".magnitude", NULL);
        expected->want = buffer_cache_find_tensor(cache, want);
        expected->magnitude = buffer_cache_find_tensor(cache, magnitude);
        found &= (expected->want || problem->tensors[i].role != ROLE_OUTPUT) &&
                 (expected->magnitude || !problem->tensors[i].has_magnitude);
    }
    for (int i = 0; !found && i < problem->tensor_count; i++)
        expected_clear(expected_at(outputs, i));
    return found;
}

static void keep_cached(const Problem *problem, const char *key, BufferCache *cache,
                        const GArray *outputs)
{
    for (int i = 0; i < problem->tensor_count; i++) {
        g_autofree char *want = g_strconcat(key, problem->tensors[i].name, NULL);
        g_autofree char *magnitude = g_strconcat(want, ".magnitude", NULL);
        buffer_cache_keep_tensor(cache, want, expected_at(outputs, i)->want);
        buffer_cache_keep_tensor(cache, magnitude, expected_at(outputs, i)->magnitude);
    }
}

GArray *reference_compute(const Reference *reference, const GArray *values, BufferCache *cache,
                          Error **error)
{
    const Problem *problem = reference->problem;
    g_autoptr(GArray) outputs = g_array_new(FALSE, TRUE, sizeof(Expected));
    g_array_set_clear_func(outputs, (GDestroyNotify)expected_clear);
    g_array_set_size(outputs, problem->tensor_count);
    g_autofree char *key =
        reference->slicing->place == ANSWER_IN_PARTS ? NULL : key_of(reference, values);
    if (key && find_cached(problem, key, cache, outputs))
        return g_steal_pointer(&outputs);
    if (!compute(reference, values, outputs, error))
        return NULL;
    if (key)
        keep_cached(problem, key, cache, outputs);
    return g_steal_pointer(&outputs);
}
