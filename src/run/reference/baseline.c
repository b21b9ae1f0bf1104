#include "run/reference/baseline.h"

#include "config/resolve/fingerprint.h"
#include "run/exec/device_target.h"

Baseline *baseline_new(Device *device, const Problem *problem, GPtrArray *files, Error **error)
{
    const DeviceInfo *info = device_start(device, error);
    Target target = device_target(info);
    g_autoptr(Case) selected = case_with_kernel(problem->origin, problem->baseline);
    g_autoptr(Problem) other = info ? problem_resolve(selected, &target, error) : NULL;
    if (!other)
        return NULL;
    const Error *unsupported = other->choices[other->chosen].unsupported;
    if (unsupported) {
        error_set_kind(error, ERROR_UNSUPPORTED, unsupported->location, "%s", unsupported->message);
        return NULL;
    }
    Harness *harness = harness_compile(device, other, files, error);
    return harness ? g_memdup2(&(Baseline){.problem = g_steal_pointer(&other), .harness = harness},
                               sizeof(Baseline))
                   : NULL;
}

void baseline_free(Baseline *baseline)
{
    harness_free(baseline->harness);
    problem_unref(baseline->problem);
    g_free(baseline);
}

void baseline_describe(const Baseline *baseline, GString *key)
{
    const Problem *problem = baseline->problem;
    launch_plan_describe(baseline->harness->plan, key);
    g_string_append_printf(key, "%" G_GUINT64_FORMAT "\n", problem->seed);
    for (int i = 0; i < problem->tensor_count; i++) {
        const TensorSpec *spec = &problem->tensors[i];
        fingerprint_tensor(spec, key);
        if (spec->generator && generator_file(spec->generator))
            buffer_cache_describe_file(key, generator_file(spec->generator));
    }
}

/* Decodes the first launch's output. A NaN in it is poison, and so an unwritten element, unless
 * the launch under the second poison has NaN there too. */
static bool read_output(const TensorHandle *first, const TensorHandle *second,
                        const TensorSpec *output, double *values, Error **error)
{
    HandleWindow window = {.tensor = first};
    for (int64_t flat = 0, count = layout_elements(&output->layout); flat < count; flat++) {
        values[flat] = handle_window_at(&window, flat);
        if (isnan(values[flat]) && !isnan(handle_at(second, flat)))
            return error_set(error, output->location, "%s%s is left unwritten", output->name,
                             layout_index_text(&output->layout, flat).text);
    }
    return true;
}

bool baseline_compute(Baseline *baseline, const GArray *values, GArray *outputs, Error **error)
{
    const Problem *problem = baseline->problem;
    g_autoptr(GArray) own = input_data_generate(problem, NULL, error);
    for (int i = 0; own && i < problem->tensor_count; i++)
        if (problem->tensors[i].role != ROLE_WORKSPACE)
            input_data_share(own, i, input_data_at(values, i)->handle);
    if (!own || !harness_load(baseline->harness, own, NULL, error))
        return false;
    g_autoptr(GArray) first = harness_launch(baseline->harness, POISON_FIRST, NULL, error);
    g_autoptr(GArray) second =
        first ? harness_launch(baseline->harness, POISON_SECOND, NULL, error) : NULL;
    for (int i = 0; second && i < problem->tensor_count; i++) {
        const TensorSpec *output = &problem->tensors[i];
        if (output->role != ROLE_OUTPUT || output->expected)
            continue;
        g_autoptr(ShmBuffer) want =
            shm_buffer_new(layout_elements(&output->layout) * (int64_t)sizeof(double), error);
        if (!want)
            return false;
        if (!read_output(harness_actual(first, i)->tensor, harness_actual(second, i)->tensor,
                         output, want->data, error))
            return false;
        expected_at(outputs, i)->want = handle_of_doubles(want, &output->layout);
    }
    return second;
}
