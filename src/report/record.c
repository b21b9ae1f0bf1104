#include "report/record.h"

#include "report/details.h"
#include "report/profile_record.h"
#include "run/reference/params_json.h"
#include "verify/power.h"

static const char *const dropped_names[] = {
    [DROPPED_NO_SUM] = "no-sum",
    [DROPPED_CAUGHT] = "caught",
    [DROPPED_UNKNOWN] = "unknown",
    [DROPPED_MISSED] = "may-miss",
};

static json_t *integers(const int64_t *values, int count)
{
    json_t *list = json_array();
    for (int i = 0; i < count; i++)
        json_array_append_new(list, json_integer(values[i]));
    return list;
}

static json_t *index_of(const Layout *layout, int64_t flat)
{
    int64_t index[RANK_LIMIT];
    layout_index(layout, flat, index);
    return integers(index, layout->rank);
}

static void add_thread(json_t *record, const ThreadId *thread)
{
    json_object_set_new(record, "block", integers(thread->block, 3));
    json_object_set_new(record, "thread", integers(thread->thread, 3));
}

static json_t *writer_record(const Writer *writer)
{
    json_t *record = json_pack("{sI}", "count", (json_int_t)writer->count);
    if (!writer->count)
        return record;
    add_thread(record, &writer->at);
    record_add_location(record, writer->location);
    json_object_update_new(record, json_pack("{si si si}", "launch", writer->launch, "wave",
                                             writer->wave, "lane", writer->lane));
    return record;
}

static json_t *element_record(const Result *result, const Comparison *output,
                              const Element *element)
{
    if (element->flat < 0)
        return json_null();
    json_t *record =
        json_pack("{so so so so}", "index", index_of(&output->spec->layout, element->flat), "got",
                  params_json_number(element->got), "want", params_json_number(element->want),
                  "allowed", params_json_number(element->allowed));
    if (result->trace) {
        Writer writer = trace_writer(result->trace, output->spec, element->flat);
        json_object_set_new(record, "writer", writer_record(&writer));
    }
    return record;
}

static json_t *power_record(const Power *power)
{
    return json_pack("{so ss sb}", "relative_error",
                     isfinite(power->relative) ? json_real(power->relative) : json_null(),
                     "dropped_term", dropped_names[power->dropped], "weak", power_is_weak(power));
}

static void add_power(json_t *record, const Result *result)
{
    for (guint i = 0; i < result->outputs->len; i++)
        json_object_set_new(json_array_get(json_object_get(record, "outputs"), i), "power",
                            power_record(&((const Comparison *)result->outputs->pdata[i])->power));
    Power power = result_power(result);
    json_t *whole = power_record(&power);
    if (result->stronger)
        json_object_set_new(whole, "advice", record_string(result->stronger->message));
    if (result->stronger && finding_has_experiment(result->stronger)) {
        g_autofree char *command = result_command(result, &result->stronger->next);
        json_object_set_new(whole, "next", record_string(command));
    }
    json_object_set_new(record, "power", whole);
}

static json_t *tensor_record(const TensorSpec *spec)
{
    const Layout *layout = &spec->layout;
    json_t *axes = json_array();
    for (int axis = 0; axis < layout->rank; axis++)
        json_array_append_new(axes, record_string(spec->axes[axis]));
    return json_pack("{ss ss so so sI}", "name", spec->name, "type", spec->format->name, "shape",
                     integers(layout->shape, layout->rank), "axes", axes, "elements",
                     (json_int_t)layout_elements(layout));
}

static void add_intermediates(json_t *record, const GPtrArray *intermediates)
{
    if (!intermediates->len)
        return;
    json_t *list = json_array();
    for (guint i = 0; i < intermediates->len; i++) {
        const Intermediate *intermediate = intermediates->pdata[i];
        json_t *own = tensor_record(intermediate->spec);
        json_object_set_new(own, "role", json_string(intermediate_role(intermediate)));
        json_object_set_new(own, "unwritten",
                            intermediate->marks ? json_integer(intermediate->unwritten)
                                                : json_null());
        json_array_append_new(list, own);
    }
    json_object_set_new(record, "intermediates", list);
}

static json_t *output_record(const Result *result, const Comparison *output)
{
    json_t *record = tensor_record(output->spec);
    json_object_update_new(
        record, json_pack("{sI sI sI sI so so}", "mismatches", (json_int_t)output->mismatches,
                          "unwritten", (json_int_t)output->unwritten, "non_finite",
                          (json_int_t)output->non_finite, "excused", (json_int_t)output->excused,
                          "first", element_record(result, output, &output->first), "worst",
                          element_record(result, output, &output->worst)));
    return record;
}

static void add_range(json_t *record, const char *key, const TensorSpec *spec,
                      const AxisRange *range)
{
    if (!range->extent)
        return;
    json_t *axis = range->axis == AXIS_FLAT ? json_null() : json_integer(range->axis);
    json_t *own = json_pack("{so sI sI}", "axis", axis, "first", (json_int_t)range->first, "last",
                            (json_int_t)range->last);
    if (spec && range->axis != AXIS_FLAT && spec->axes[range->axis])
        json_object_set_new(own, "name", record_string(spec->axes[range->axis]));
    if (range->period)
        json_object_set_new(own, "period", json_integer(range->period));
    json_object_set_new(record, key, own);
}

static json_t *evidence_record(const Problem *problem, const TensorSpec *spec,
                               const FindingEvidence *evidence)
{
    json_t *record = json_pack("{sI}", "elements", (json_int_t)evidence->elements);
    add_range(record, "range", spec, &evidence->region.range);
    if (evidence->sampled)
        json_object_update_new(record, json_pack("{si si}", "sampled", evidence->sampled, "matched",
                                                 evidence->matched));
    if (evidence->factor != 0) {
        json_object_set_new(record, "factor", params_json_number(evidence->factor));
        json_object_set_new(record, "offset", params_json_number(evidence->offset));
    }
    if (evidence->input)
        json_object_set_new(record, "input", record_string(evidence->input));
    const TensorSpec *input = evidence->input ? problem_tensor(problem, evidence->input) : NULL;
    add_range(record, "input_range", input, &evidence->input_range);
    if (evidence->format)
        json_object_set_new(record, "type", json_string(evidence->format->name));
    return record;
}

static json_t *finding_record(const Result *result, const Finding *finding)
{
    json_t *record = json_pack("{ss so}", "kind", finding_kind_name(finding->kind), "message",
                               record_string(finding->message));
    if (finding->tensor)
        json_object_set_new(record, "tensor", record_string(finding->tensor));
    const TensorSpec *spec =
        finding->tensor ? problem_tensor(result->problem, finding->tensor) : NULL;
    if (spec && finding->flat >= 0)
        json_object_set_new(record, "index", index_of(&spec->layout, finding->flat));
    if (finding->evidence.elements)
        json_object_set_new(record, "evidence",
                            evidence_record(result->problem, spec, &finding->evidence));
    record_add_location(record, finding->location);
    record_add_stack(record, finding->callers);
    if (finding->count) {
        add_thread(record, &finding->thread);
        json_object_set_new(record, "count", json_integer(finding->count));
    }
    if (finding->other_location.file) {
        json_t *other = json_object();
        record_add_location(other, finding->other_location);
        record_add_stack(other, finding->other_callers);
        add_thread(other, &finding->other_thread);
        json_object_set_new(record, "other", other);
    }
    if (finding->waiver.file) {
        json_t *waiver = json_object();
        record_add_location(waiver, finding->waiver);
        json_object_set_new(record, "waiver", waiver);
    } else if (finding->harmless) {
        json_object_set_new(record, "warning", json_true());
    }
    if (finding_has_experiment(finding)) {
        g_autofree char *command = result_command(result, &finding->next);
        json_object_set_new(record, "next", record_string(command));
    }
    return record;
}

static json_t *timing_record(const Result *result)
{
    const Timing *timing = &result->timing;
    json_t *record =
        json_pack("{sf sf sf si ss}", "median_us", timing->median, "min_us",
                  g_array_index(timing->samples, double, 0), "spread", timing->spread, "samples",
                  (int)timing->samples->len, "clock", result->device.emulated ? "cpu" : "gpu");
    double seconds = timing->median / 1e6;
    if (!result->problem)
        return record;
    if (seconds > 0 && result->problem->flops > 0)
        json_object_set_new(record, "flops_per_second",
                            json_real(result->problem->flops / seconds));
    if (seconds > 0)
        json_object_set_new(record, "bytes_per_second",
                            json_real(result->problem->bytes / seconds));
    const struct {
        const char *key;
        double value;
    } limits[] = {{"cold_us", timing->cold},
                  {"floor_us", timing->floor},
                  {"flops_ceiling", timing->most_flops},
                  {"bytes_ceiling", timing->most_bytes}};
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++)
        if (limits[i].value > 0)
            json_object_set_new(record, limits[i].key, json_real(limits[i].value));
    if (timing_exceeds(result->problem->flops / seconds, timing->most_flops) ||
        timing_exceeds(result->problem->bytes / seconds, timing->most_bytes))
        json_object_set_new(record, "above_ceiling", json_true());
    return record;
}

static void add_problem(json_t *record, const Problem *problem)
{
    json_object_set_new(record, "seed", json_integer((json_int_t)problem->seed));
    json_object_set_new(record, "params", params_to_json(problem));
    json_t *sizes = json_object();
    for (int i = 0; i < problem->param_count; i++) {
        const Param *param = &problem->params[i];
        if (param->is_size)
            json_object_set_new(sizes, param->name,
                                json_string(param->is_static ? "static" : "dynamic"));
    }
    json_object_set_new(record, "dynamicity", sizes);
    const KernelChoice *choice = &problem->choices[problem->chosen];
    if (choice->descriptor_count == 0)
        return;
    json_t *descriptor = json_object();
    for (int i = 0; i < choice->descriptor_count; i++)
        json_object_set_new(descriptor, choice->descriptor[i].key,
                            record_string(choice->descriptor[i].value));
    json_object_set_new(record, "descriptor", descriptor);
}

static void add_verdict(json_t *record, Verdict verdict, const Error *reason)
{
    json_object_set_new(record, "verdict", json_string(verdict_name(verdict)));
    if (reason) {
        g_autofree char *text = error_format(reason);
        json_object_set_new(record, "reason", record_string(text));
        record_add_location(record, reason->location);
    }
    json_object_set_new(record, "outputs", json_array());
    json_object_set_new(record, "findings", json_array());
}

static void add_text(json_t *record, const char *key, const char *text)
{
    if (text && *text)
        json_object_set_new(record, key, record_string(text));
}

static json_t *words(const char *const *list)
{
    json_t *array = json_array();
    for (; *list; list++)
        json_array_append_new(array, record_string(*list));
    return array;
}

static void add_options(json_t *record, const Result *result)
{
    json_auto_t *options = json_object();
    if (result->engine_choice != ENGINE_AUTO)
        add_text(options, "engine", engine_choice_names[result->engine_choice]);
    if (result->traced)
        json_object_set_new(options, "trace", json_true());
    if (result->repeat > 1)
        json_object_set_new(options, "repeat", json_integer(result->repeat));
    if (json_object_size(options))
        json_object_set(record, "options", options);
}

/* Enough to make the case again, and to tell how its kernel was built. */
static void add_origin(json_t *record, const Result *result)
{
    const Config *config = case_config(result->origin);
    add_text(record, "config",
             config_builtin_name(config) ? config_builtin_name(config) : config_path(config));
    json_t *settings = json_object();
    for (int i = 0; i < case_setting_count(result->origin); i++) {
        Setting setting = case_setting(result->origin, i);
        json_object_set_new(settings, setting.key, record_string(setting.value));
    }
    json_object_set_new(record, "settings", settings);
    if (case_kernel(result->origin))
        json_object_set_new(record, "kernel_named", json_true());
    add_options(record, result);
    add_text(record, "model", result->device.model);
    add_text(record, "arch", result->device.arch);
    if (result->device.wave)
        json_object_set_new(record, "wave", json_integer(result->device.wave));
    add_text(record, "compiler", result->compiler);
    add_text(record, "headers", result->device.headers);
    if (result->problem && result->problem->kernel.source_count) {
        json_object_set_new(record, "defines", words(result->problem->kernel.sources[0].defines));
        json_object_set_new(record, "flags", words(result->problem->kernel.sources[0].flags));
    }
    add_text(record, "source_hash", result->source_hash);
}

json_t *record_from_result(const Result *result)
{
    json_t *record = json_pack("{si so so so ss}", "schema", RECORD_SCHEMA, "name",
                               record_string(config_name(case_config(result->origin))), "case",
                               record_string(case_id(result->origin)), "kernel",
                               record_string(result_kernel(result)), "device", result->device.name);
    if (!g_str_equal(case_label(result->origin), case_id(result->origin)))
        add_text(record, "label", case_label(result->origin));
    if (result->engine != ENGINE_AUTO)
        json_object_set_new(record, "engine", json_string(engine_choice_names[result->engine]));
    if (result->problem)
        add_problem(record, result->problem);
    add_verdict(record, result->verdict, result->reason);
    for (guint i = 0; i < result->outputs->len; i++)
        json_array_append_new(json_object_get(record, "outputs"),
                              output_record(result, result->outputs->pdata[i]));
    add_intermediates(record, result->intermediates);
    for (guint i = 0; i < result->findings->len; i++)
        json_array_append_new(json_object_get(record, "findings"),
                              finding_record(result, result->findings->pdata[i]));
    if (result->verdict == VERDICT_PASS)
        add_power(record, result);
    if (result->timing.samples)
        json_object_set_new(record, "timing", timing_record(result));
    if (result->trace)
        json_object_set_new(record, "traced", json_true());
    add_text(record, "partial_trace", result->partial_trace);
    if (result->profile)
        json_object_set_new(record, "profile", profile_record(result->profile));
    add_origin(record, result);
    json_object_set_new(record, "seconds", json_real(result->seconds));
    json_t *stages = json_object();
    for (const Stage *stage = result->stages; stage->name; stage++)
        json_object_set_new(stages, stage->name, json_real(stage->seconds));
    json_object_set_new(record, "stages", stages);
    g_autofree char *details = details_text(result);
    add_text(record, "details", details);
    add_text(record, "log", result->log);
    g_autofree char *command = result_command(result, NULL);
    add_text(record, "reproduce", command);
    return record;
}

json_t *record_from_error(const char *name, const Error *error)
{
    json_t *record = json_pack("{si so so}", "schema", RECORD_SCHEMA, "name", record_string(name),
                               "case", record_string(name));
    add_verdict(record, VERDICT_ERROR, error);
    add_text(record, "details", record_text(record, "reason"));
    return record;
}

Verdict record_verdict(const json_t *record)
{
    Verdict verdict = 0;
    while (verdict < VERDICT_COUNT &&
           !g_str_equal(verdict_name(verdict), record_text(record, "verdict")))
        verdict++;
    return verdict;
}

json_int_t record_total(const json_t *record, const char *key)
{
    json_int_t sum = 0;
    size_t index;
    json_t *output;
    json_array_foreach(json_object_get(record, "outputs"), index, output) sum +=
        json_integer_value(json_object_get(output, key));
    return sum;
}

bool record_power(const json_t *record, Power *power)
{
    const json_t *own = json_object_get(record, "power");
    const json_t *relative = json_object_get(own, "relative_error");
    *power = (Power){
        .relative = json_is_number(relative) ? json_number_value(relative) : INFINITY,
        .dropped = DROPPED_UNKNOWN,
        .coarse = json_is_true(json_object_get(own, "weak")),
    };
    for (Dropped dropped = 0; dropped < G_N_ELEMENTS(dropped_names); dropped++)
        if (g_str_equal(dropped_names[dropped], record_text(own, "dropped_term")))
            power->dropped = dropped;
    return json_is_object(own);
}

void record_print(const json_t *record, FILE *stream)
{
    json_dumpf(record, stream, JSON_ENSURE_ASCII);
    fputc('\n', stream);
    fflush(stream);
}
