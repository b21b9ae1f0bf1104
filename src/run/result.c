#include "run/result.h"

#include "base/paths.h"
#include "verify/power.h"

Result *result_new(Case *origin)
{
    Result *result = g_atomic_rc_box_new(Result);
    *result = (Result){
        .origin = case_ref(origin),
        .verdict = VERDICT_ERROR,
        .begun = g_get_real_time(),
        .inputs = g_ptr_array_new_with_free_func((GDestroyNotify)handle_unref),
        .outputs = g_ptr_array_new_with_free_func((GDestroyNotify)comparison_unref),
        .intermediates = g_ptr_array_new_with_free_func((GDestroyNotify)intermediate_unref),
        .findings = g_ptr_array_new_with_free_func((GDestroyNotify)finding_unref),
        .files = g_ptr_array_new_with_free_func(g_free),
    };
    return result;
}

static void *copy_box(const void *box, void *unused G_GNUC_UNUSED)
{
    return box ? g_atomic_rc_box_acquire((void *)box) : NULL;
}

static void *copy_string(const void *text, void *unused G_GNUC_UNUSED)
{
    return g_strdup(text);
}

Result *result_copy(const Result *result)
{
    Result *copy = g_atomic_rc_box_dup(sizeof *result, (Result *)result);
    copy->origin = case_ref(result->origin);
    copy->problem = result->problem ? problem_ref(result->problem) : NULL;
    copy->reason = error_copy(result->reason);
    copy->inputs = g_ptr_array_copy(result->inputs, copy_box, NULL);
    copy->outputs = g_ptr_array_copy(result->outputs, copy_box, NULL);
    copy->intermediates = g_ptr_array_copy(result->intermediates, copy_box, NULL);
    copy->findings = g_ptr_array_copy(result->findings, copy_box, NULL);
    copy->stronger = copy_box(result->stronger, NULL);
    copy->timing.samples = result->timing.samples ? g_array_ref(result->timing.samples) : NULL;
    copy->trace = trace_ref(result->trace);
    copy->profile = profile_ref(result->profile);
    copy->partial_trace = g_strdup(result->partial_trace);
    copy->log = g_strdup(result->log);
    copy->files = g_ptr_array_copy(result->files, copy_string, NULL);
    copy->compiler = g_strdup(result->compiler);
    copy->source_hash = g_strdup(result->source_hash);
    return copy;
}

Result *result_ref(Result *result)
{
    return result ? g_atomic_rc_box_acquire(result) : NULL;
}

static void clear(void *box)
{
    Result *result = box;
    case_unref(result->origin);
    g_clear_pointer(&result->problem, problem_unref);
    error_free(result->reason);
    g_ptr_array_unref(result->inputs);
    g_ptr_array_unref(result->outputs);
    g_ptr_array_unref(result->intermediates);
    g_ptr_array_unref(result->findings);
    finding_unref(result->stronger);
    g_clear_pointer(&result->timing.samples, g_array_unref);
    trace_unref(result->trace);
    profile_unref(result->profile);
    g_free(result->partial_trace);
    g_free(result->log);
    g_ptr_array_unref(result->files);
    g_free(result->compiler);
    g_free(result->source_hash);
}

void result_unref(Result *result)
{
    if (result)
        g_atomic_rc_box_release_full(result, clear);
}

const char *verdict_name(Verdict verdict)
{
    g_assert(verdict < VERDICT_COUNT);
    static const char *const names[VERDICT_COUNT] = {"pass", "fail", "fault", "unsupported",
                                                     "error"};
    return names[verdict];
}

const char *result_kernel(const Result *result)
{
    if (result->problem)
        return result->problem->choices[result->problem->chosen].name;
    return case_kernel(result->origin) ? case_kernel(result->origin) : "";
}

int64_t result_elements(const Result *result)
{
    int64_t sum = 0;
    for (guint i = 0; i < result->outputs->len; i++)
        sum += ((const Comparison *)result->outputs->pdata[i])->elements;
    return sum;
}

int64_t result_mismatches(const Result *result)
{
    int64_t sum = 0;
    for (guint i = 0; i < result->outputs->len; i++)
        sum += ((const Comparison *)result->outputs->pdata[i])->mismatches;
    return sum;
}

Power result_power(const Result *result)
{
    g_assert(result->verdict == VERDICT_PASS);
    Power power = {.dropped = DROPPED_NO_SUM};
    for (guint i = 0; i < result->outputs->len; i++)
        power = power_weaker(power, ((const Comparison *)result->outputs->pdata[i])->power);
    return power;
}

static void append_option(GString *command, const char *option, const char *value)
{
    g_autofree char *word = text_shell_word(value);
    g_string_append_printf(command, "%s %s", option, word);
}

char *result_reproduce(const Case *selected, const char *device, EngineChoice engine)
{
    const Config *config = case_config(selected);
    g_autofree char *path = paths_display(config_path(config));
    const char *shipped = config_builtin_name(config);
    GString *command = g_string_new(NULL);
    /* A path that starts with a dash would be read as an option. */
    const char *file = *path == '-' ? config_path(config) : path;
    append_option(command, "hiplens run", shipped ? shipped : file);
    if (config_case_count(config) > 1 || config_document_count(config) > 1)
        append_option(command, " --case", case_id(selected));
    if (case_kernel(selected))
        append_option(command, " --kernel", case_kernel(selected));
    for (int i = 0; i < case_setting_count(selected); i++) {
        Setting setting = case_setting(selected, i);
        g_autofree char *assignment = g_strconcat(setting.key, "=", setting.value, NULL);
        append_option(command, " --set", assignment);
    }
    if (device && *device)
        append_option(command, " --device", device);
    if (engine != ENGINE_AUTO)
        append_option(command, " --engine", engine_choice_names[engine]);
    return g_string_free(command, FALSE);
}

Case *result_experiment_case(const Result *result, const Experiment *experiment)
{
    Case *selected = case_ref(result->origin);
    for (char **setting = experiment->settings; setting && *setting; setting++) {
        g_auto(GStrv) parts = g_strsplit(*setting, "=", 2);
        g_autoptr(Case) before = selected;
        selected = case_with(before, parts[0], parts[1]);
    }
    return selected;
}

char *result_command(const Result *result, const Experiment *experiment)
{
    Experiment same = {.trace = result->traced, .repeat = result->repeat};
    experiment = experiment ? experiment : &same;
    g_autoptr(Case) selected = result_experiment_case(result, experiment);
    const char *device =
        experiment->trace && !result->device.emulated ? "emu" : result->device.name;
    g_autofree char *command = result_reproduce(
        selected, experiment->device ? experiment->device : device, result->engine_choice);
    return g_strconcat(
        command, experiment->trace ? " --trace" : "",
        experiment->repeat > 1 ? text_short(" --repeat %d", experiment->repeat).text : "", NULL);
}
