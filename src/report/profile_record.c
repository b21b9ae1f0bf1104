#include "report/profile_record.h"

#include "report/record_parts.h"

static void set_integer(json_t *record, const char *key, int64_t value)
{
    json_object_set_new(record, key, json_integer(value));
}

static void add_counts(json_t *record, const Counts *counts, bool with_zeros)
{
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        if (with_zeros || counts->of[metric])
            set_integer(record, metric_key(metric), counts->of[metric]);
}

static json_t *counts_record(const Counts *counts)
{
    json_t *record = json_object();
    add_counts(record, counts, true);
    return record;
}

static json_t *occupancy_record(const Occupancy *occupancy)
{
    json_t *record = json_pack("{si ss si si}", "waves", occupancy->waves, "limiter",
                               occupancy_limiter_name(occupancy->limiter), "max_waves",
                               occupancy->max_waves, "compiler_waves", occupancy->compiler_waves);
    if (!occupancy->next.waves)
        return record;
    json_t *next = json_pack("{si}", "waves", occupancy->next.waves);
    if (occupancy->next.lds)
        set_integer(next, "lds_bytes", occupancy->next.lds);
    if (occupancy->next.registers)
        set_integer(next, "registers", occupancy->next.registers);
    if (occupancy->next.sgprs)
        set_integer(next, "sgprs", occupancy->next.sgprs);
    json_object_set_new(record, "next", next);
    return record;
}

static json_t *loop_record(const KernelProfile *kernel, const ProfileLoop *loop)
{
    json_t *record = json_object();
    record_add_location(record, loop->location);
    g_autofree char *summary = loops_summary(loop);
    json_object_update_new(
        record, json_pack("{sI sI si sI ss so}", "first_address",
                          (json_int_t)kernel_profile_instruction(kernel, loop->first)->address,
                          "last_address",
                          (json_int_t)kernel_profile_instruction(kernel, loop->last)->address,
                          "depth", loop->depth, "iterations", (json_int_t)loop->iterations,
                          "summary", summary, "totals", counts_record(&loop->counts)));
    return record;
}

static json_t *kernel_record(const ProfileKernel *kernel)
{
    const KernelProfile *data = kernel->data;
    const KernelResources *resources = &data->resources;
    const struct {
        const char *key;
        int64_t value;
    } figures[] = {
        {"launches", data->launches},
        {"blocks", data->blocks},
        {"observed_blocks", data->observed_blocks},
        {"threads", resources->threads},
        {"registers", resources->registers},
        {"vgprs", resources->vgprs},
        {"agprs", resources->agprs},
        {"sgprs", resources->sgprs},
        {"vgpr_spills", resources->vgpr_spills},
        {"sgpr_spills", resources->sgpr_spills},
        {"lds_bytes", resources->static_lds + resources->dynamic_lds},
        {"dynamic_lds_bytes", resources->dynamic_lds},
        {"scratch_bytes_per_thread", resources->scratch},
    };
    json_t *record = json_pack("{so}", "entry", record_string(kernel->name));
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
        set_integer(record, figures[i].key, figures[i].value);
    json_t *loops = json_array();
    for (guint i = 0; i < kernel->loops->len; i++)
        if (g_array_index(kernel->loops, ProfileLoop, i).iterations)
            json_array_append_new(loops,
                                  loop_record(data, &g_array_index(kernel->loops, ProfileLoop, i)));
    json_object_update_new(record, json_pack("{so so so}", "occupancy",
                                             occupancy_record(&kernel->occupancy), "totals",
                                             counts_record(&kernel->counts), "loops", loops));
    return record;
}

static json_t *line_record(const ProfileLine *line)
{
    json_t *record = json_pack("{so si so}", "file", record_string(line->location.file), "line",
                               line->location.line, "source", record_string(line->source));
    record_add_stack(record, line->costliest->callers);
    add_counts(record, &line->counts, true);
    return record;
}

static json_t *advice_record(const ProfileAdvice *advice)
{
    const LdsLayout *layout = advice->layout;
    json_t *record =
        json_pack("{ss so so}", "kind", advice->kind, "message", record_string(advice->message),
                  "entry", record_string(advice->kernel->name));
    record_add_location(record, advice->location);
    if (!layout)
        return record;
    json_object_set_new(record, "array", record_string(layout->array));
    set_integer(record, "row_bytes", layout->row_bytes);
    if (layout->element_bytes)
        set_integer(record, "element_bytes", layout->element_bytes);
    if (layout->padding)
        set_integer(record, "padding_bytes", layout->padding);
    else
        json_object_update_new(record, json_pack("{si si si}", "chunk_bytes", layout->chunk_bytes,
                                                 "rows_per_phase", layout->rows_per_phase, "phases",
                                                 layout->phases));
    set_integer(record, "conflicts_before", layout->conflicts_before);
    set_integer(record, "conflicts_after", layout->conflicts_after);
    set_integer(record, "extra_lds_bytes", layout->extra_lds);
    set_integer(record, "waves_after", advice->occupancy.waves);
    return record;
}

static json_t *intensity_record(const Profile *profile)
{
    const Intensity *intensity = &profile->intensity;
    json_t *record = json_pack("{sf sf ss}", "least", intensity->least, "most", intensity->most,
                               "pipe", performance_pipe_name(intensity->pipe));
    if (profile_bound(intensity))
        json_object_update_new(record, json_pack("{sf ss ss}", "ridge", intensity->ridge, "product",
                                                 profile->arch->performance->peaks.product, "bound",
                                                 profile_bound(intensity)));
    return record;
}

static json_t *rule_record(const ProfileRule *rule)
{
    return json_pack("{ss ss ss}", "subject", rule->subject.text, "evidence",
                     performance_evidence_name(rule->evidence), "source", rule->source);
}

json_t *profile_record(const Profile *profile)
{
    json_t *kernels = json_array(), *lines = json_array();
    json_t *advice = json_array(), *rules = json_array();
    for (guint i = 0; i < profile->kernels->len; i++)
        json_array_append_new(kernels, kernel_record(profile->kernels->pdata[i]));
    for (guint i = 0; i < profile->lines->len; i++)
        json_array_append_new(lines, line_record(&g_array_index(profile->lines, ProfileLine, i)));
    for (guint i = 0; i < profile->advice->len; i++)
        json_array_append_new(advice,
                              advice_record(&g_array_index(profile->advice, ProfileAdvice, i)));
    for (guint i = 0; i < profile->rules->len; i++)
        json_array_append_new(rules, rule_record(&g_array_index(profile->rules, ProfileRule, i)));
    const ProfileKernel *main_kernel = profile_main_kernel(profile);
    return json_pack("{ss sb so* so so* so so so so}", "arch", profile->arch->name, "sampled",
                     profile->sampled, "occupancy",
                     main_kernel ? occupancy_record(&main_kernel->occupancy) : NULL, "totals",
                     counts_record(&profile->counts), "intensity",
                     profile->intensity.most > 0 ? intensity_record(profile) : NULL, "kernels",
                     kernels, "lines", lines, "advice", advice, "rules", rules);
}

static json_t *instruction_record(const KernelProfile *kernel,
                                  const ProfiledInstruction *instruction)
{
    json_t *record = json_pack("{sI so}", "address", (json_int_t)instruction->address, "text",
                               record_string(instruction->text));
    record_add_location(record, instruction->location);
    record_add_stack(record, instruction->callers);
    if (instruction->target >= 0)
        set_integer(record, "target",
                    kernel_profile_instruction(kernel, instruction->target)->address);
    add_counts(record, &instruction->counts, false);
    return record;
}

void profile_record_add_listings(json_t *record, const Profile *profile)
{
    for (guint i = 0; i < profile->kernels->len; i++) {
        const KernelProfile *kernel = ((const ProfileKernel *)profile->kernels->pdata[i])->data;
        json_t *listing = json_array();
        for (guint n = 0; n < kernel->instructions->len; n++)
            json_array_append_new(
                listing, instruction_record(kernel, kernel_profile_instruction(kernel, (int)n)));
        json_object_set_new(json_array_get(json_object_get(record, "kernels"), i), "listing",
                            listing);
    }
}
