#include "diagnose/diagnosis.h"

#include "diagnose/detectors.h"
#include "diagnose/failure_trace.h"
#include "diagnose/patterns/patterns.h"
#include "diagnose/smaller_case.h"

enum {
    CHECK_EXPERIMENTS = 3, /* on a large case, of what a smaller one has shown */
    HUGE_ELEMENTS = 1 << 26,
};

typedef struct {
    Hypothesis (*pattern)(const MismatchSample *sample); /* one of these two */
    Hypothesis (*experiment)(DiagnosisContext *diagnosis);
    Strength until; /* it is skipped once a hypothesis this strong explains most mismatches */
} Detector;

/* Of two hypotheses that are equally strong, the earlier one here is reported first. */
static const Detector detectors[] = {
    {.experiment = detect_range_index_width, .until = STRENGTH_PROOF},
    {.experiment = detect_poison_unstable, .until = STRENGTH_PROOF},
    {.experiment = detect_poison_stale, .until = STRENGTH_PROOF},
    {.pattern = rounding_detect_impossible, .until = STRENGTH_PROOF},
    {.pattern = misplaced_detect, .until = STRENGTH_PROOF},
    {.experiment = detect_region_unwritten, .until = STRENGTH_EXACT_MODEL},
    {.experiment = detect_region_spill, .until = STRENGTH_EXACT_MODEL},
    {.pattern = rounding_detect_truncation, .until = STRENGTH_EXACT_MODEL},
    {.experiment = detect_poison_guard, .until = STRENGTH_EXACT_MODEL},
    {.experiment = detect_subnormals, .until = STRENGTH_EXACT_MODEL},
    {.experiment = near_miss_detect_tails, .until = STRENGTH_MODEL},
    {.experiment = detect_precision, .until = STRENGTH_MODEL},
    {.experiment = near_miss_detect_formats, .until = STRENGTH_MEMORY},
    {.pattern = scaled_detect, .until = STRENGTH_EXACT_MODEL},
    {.experiment = near_miss_detect_params, .until = STRENGTH_MODEL},
    {.experiment = detect_factor, .until = STRENGTH_MODEL},
    {.experiment = near_miss_detect_inputs, .until = STRENGTH_MODEL},
    {.experiment = detect_range_offset, .until = STRENGTH_MODEL},
    {.experiment = detect_range_non_finite, .until = STRENGTH_NON_FINITE},
    {.experiment = detect_dependence, .until = STRENGTH_NON_FINITE},
    {.experiment = detect_values, .until = STRENGTH_NON_FINITE},
    {.experiment = detect_region_pattern, .until = STRENGTH_TRACE},
    {.pattern = scaled_detect_lines, .until = STRENGTH_CONFINED},
    {.experiment = detect_region_none, .until = STRENGTH_HINT},
};

static void clear_hypothesis(void *hypothesis)
{
    finding_unref(((Hypothesis *)hypothesis)->finding);
}

static GArray *hypotheses_new(void)
{
    GArray *hypotheses = g_array_new(FALSE, FALSE, sizeof(Hypothesis));
    g_array_set_clear_func(hypotheses, clear_hypothesis);
    return hypotheses;
}

/* Keeps a secondary finding only if the top one explains under 90% of the mismatches, or if it
 * adds a location that the top one lacks. */
static bool adds_to(const Hypothesis *lead, const Hypothesis *hypothesis)
{
    FindingKind kind = hypothesis->finding->kind;
    if (kind == FINDING_DEPENDENCE && lead->strength == STRENGTH_CONFINED)
        return true;
    if (kind == FINDING_REGION || kind == FINDING_PERIODIC)
        return !lead->located && hypothesis->strength == STRENGTH_CONFINED &&
               lead->finding->kind != FINDING_MISPLACED;
    return kind != FINDING_UNEXPLAINED && kind != FINDING_DATA_DEPENDENT &&
           lead->share < MATCH_THRESHOLD;
}

static Hypothesis detect(DiagnosisContext *diagnosis, const Detector *detector)
{
    int64_t misses = handle_misses();
    Hypothesis hypothesis =
        detector->pattern ? detector->pattern(diagnosis->sample) : detector->experiment(diagnosis);
    if (handle_misses() != misses) {
        g_clear_pointer(&hypothesis.finding, finding_unref);
        diagnosis->cut_short = true;
    }
    hypothesis.detector = (int)(detector - detectors);
    return hypothesis;
}

/* Leaves the context's hypotheses sorted. The detector numbered `done` has run already. */
static void run_detectors(DiagnosisContext *diagnosis, int done)
{
    for (const Detector *next = detectors; next < detectors + G_N_ELEMENTS(detectors); next++) {
        if (context_strength(diagnosis) >= next->until || next - detectors == done)
            continue;
        Hypothesis hypothesis = detect(diagnosis, next);
        if (hypothesis.finding)
            g_array_append_val(diagnosis->hypotheses, hypothesis);
    }
    g_clear_pointer(&diagnosis->dependences, g_array_unref);
    g_array_sort(diagnosis->hypotheses, hypothesis_by_score);
}

static bool is_huge(const Problem *problem)
{
    for (int i = 0; i < problem->tensor_count; i++)
        if (layout_elements(&problem->tensors[i].layout) > HUGE_ELEMENTS)
            return true;
    return false;
}

/* Diagnoses the smaller case, and runs only the detector that explains it on the original. If the
 * original is too large for that, the smaller case's finding stands. Returns that detector's
 * number, or -1. */
static int learn_from(DiagnosisContext *diagnosis, SmallerCase *smaller)
{
    const Comparison *output = rerun_output(smaller->rerun, diagnosis->sample->name);
    if (!output || !output->mismatches)
        return -1;
    g_autofree MismatchSample *sample = mismatch_sample_new(output);
    g_autoptr(GArray) hypotheses = hypotheses_new();
    DiagnosisContext small = context_begin(&smaller->rerun->session, smaller->rerun->result);
    small.spec = diagnosis->spec;
    small.sample = sample;
    small.hypotheses = hypotheses;
    run_detectors(&small, -1);
    diagnosis->experiments += small.experiments;
    diagnosis->has_smaller = true;
    context_begin(diagnosis->session, diagnosis->result);
    const Hypothesis *lead = &g_array_index(hypotheses, Hypothesis, 0);
    if (!hypotheses->len || !detectors[lead->detector].experiment ||
        lead->strength <= STRENGTH_PLACE)
        return -1;

    double budget = diagnosis->budget;
    /* An experiment would bring a huge case's inputs to the host as doubles. */
    if (!is_huge(diagnosis->session->problem))
        diagnosis->budget = MAX(budget, CHECK_EXPERIMENTS);
    diagnosis->hint = &small.found;
    diagnosis->cause = small.cause;
    Hypothesis checked = detect(diagnosis, &detectors[lead->detector]);
    diagnosis->hint = NULL;
    diagnosis->budget = MIN(diagnosis->budget, budget);
    bool undecided = diagnosis->cut_short ||
                     (lead->finding->kind == FINDING_DEPENDENCE && !context_is_small(diagnosis));
    if (undecided && (!checked.finding || checked.finding->kind != lead->finding->kind)) {
        finding_unref(checked.finding);
        checked = *lead;
        smaller_case_carry_over(smaller, finding_ref(checked.finding));
        checked.tried = true;
    }
    if (diagnosis->placement == PLACEMENT_UNKNOWN)
        diagnosis->placement = small.placement;
    if (checked.finding)
        g_array_append_val(diagnosis->hypotheses, checked);
    return checked.finding ? lead->detector : -1;
}

static void explain_output(DiagnosisContext *diagnosis, SmallerCase *smaller,
                           const Comparison *output, GArray *all)
{
    g_assert(output->mismatches > 0);
    int64_t misses = handle_misses();
    g_autofree MismatchSample *sample = mismatch_sample_new(output);
    if (handle_misses() != misses)
        return;
    g_autoptr(GArray) hypotheses = hypotheses_new();
    diagnosis->spec = (int)(output->spec - diagnosis->session->problem->tensors);
    diagnosis->sample = sample;
    diagnosis->hypotheses = hypotheses;
    diagnosis->cause = CAUSE_UNKNOWN;
    diagnosis->has_smaller = false;
    diagnosis->placement = PLACEMENT_UNTRIED;
    run_detectors(diagnosis, smaller ? learn_from(diagnosis, smaller) : -1);
    for (guint i = 0; i < hypotheses->len; i++) {
        Hypothesis hypothesis = g_array_index(hypotheses, Hypothesis, i);
        if (i > 0 && !adds_to(&g_array_index(hypotheses, Hypothesis, 0), &hypothesis))
            continue;
        finding_ref(hypothesis.finding);
        g_array_append_val(all, hypothesis);
    }
    diagnosis->sample = NULL;
    diagnosis->hypotheses = NULL;
}

static void remark_on(DiagnosisContext *diagnosis, const Comparison *output, GArray *hypotheses)
{
    const Session *session = diagnosis->session;
    const TensorHandle *start =
        input_data_at(session->values, (int)(output->spec - session->problem->tensors))->handle;
    int64_t misses = handle_misses();
    guint before = hypotheses->len;
    hypothesis_add(hypotheses, weak_test_find(output, start), STRENGTH_REMARK);
    hypothesis_add(hypotheses, rounding_find_bias(output), STRENGTH_REMARK);
    hypothesis_add(hypotheses, tolerance_advice_find_param(diagnosis, output), STRENGTH_REMARK);
    if (handle_misses() != misses)
        g_array_set_size(hypotheses, before);
}

/* An experiment that only repeats the case's own settings would teach nothing. */
static void drop_repeated_experiment(const Result *result, Finding *finding)
{
    Experiment *next = &finding->next;
    for (char **setting = next->settings; setting && *setting; setting++) {
        bool has = false;
        for (int i = 0; i < case_setting_count(result->origin); i++) {
            Setting own = case_setting(result->origin, i);
            g_autofree char *text = g_strconcat(own.key, "=", own.value, NULL);
            has |= g_str_equal(text, *setting);
        }
        if (!has)
            return;
    }
    g_clear_pointer(&next->settings, g_strfreev);
}

bool diagnosis_run(Session *session, Result *result)
{
    DiagnosisContext diagnosis = context_begin(session, result);
    g_autoptr(GArray) hypotheses = hypotheses_new();
    for (guint i = 0; i < result->findings->len; i++)
        hypothesis_add_observed(hypotheses, result->findings->pdata[i]);
    bool traced =
        hypotheses->len && g_array_index(hypotheses, Hypothesis, 0).strength == STRENGTH_TRACE;
    for (int i = 0; i < session->problem->tensor_count; i++)
        hypothesis_add(hypotheses, detect_range_file_overflow(session, i), STRENGTH_REMARK);
    for (int i = 0; i < session->problem->tensor_count && result->verdict == VERDICT_PASS; i++)
        hypothesis_add(hypotheses, weak_test_find_unchecked(&session->problem->tensors[i]),
                       STRENGTH_REMARK);
    if (traced)
        failure_trace_lead(result, hypotheses);
    bool crashed = result->verdict == VERDICT_FAULT && result->reason->kind != ERROR_TIMEOUT;
    bool is_large = context_cost(session->problem, &result->device) > TINY_COST;
    g_autoptr(SmallerCase) smaller = is_large && !traced && (crashed || result_mismatches(result))
                                         ? smaller_case_find(&diagnosis)
                                         : NULL;
    for (guint i = 0; i < result->outputs->len && !traced; i++) {
        const Comparison *output = result->outputs->pdata[i];
        if (output->mismatches)
            explain_output(&diagnosis, smaller, output, hypotheses);
        else if (result->verdict == VERDICT_PASS)
            remark_on(&diagnosis, output, hypotheses);
        if (result->verdict == VERDICT_PASS && !result->stronger)
            result->stronger = stronger_inputs_find(&diagnosis, output);
    }
    if (crashed)
        hypothesis_add(hypotheses, detect_range_index_width(&diagnosis).finding, STRENGTH_TRACE);
    g_array_sort(hypotheses, hypothesis_by_score);
    if (crashed || result->verdict == VERDICT_FAIL)
        failure_trace_try(&diagnosis, context_is_small(&diagnosis) ? NULL : smaller, hypotheses);
    if (hypotheses->len && result->verdict == VERDICT_FAIL &&
        !g_array_index(hypotheses, Hypothesis, 0).tried)
        rerun_follow_up(&diagnosis, &g_array_index(hypotheses, Hypothesis, 0));
    if (diagnosis.cut_short && !smaller && result->verdict == VERDICT_FAIL && hypotheses->len &&
        hypothesis_score(&g_array_index(hypotheses, Hypothesis, 0)) < STRENGTH_NON_FINITE)
        finding_append(g_array_index(hypotheses, Hypothesis, 0).finding,
                       "The budget ran out after %s experiment%s; a smaller case gets more.",
                       text_count(diagnosis.experiments).text, text_plural(diagnosis.experiments));

    g_ptr_array_set_size(result->findings, 0);
    for (guint i = 0; i < hypotheses->len; i++) {
        Finding *finding = g_array_index(hypotheses, Hypothesis, i).finding;
        drop_repeated_experiment(result, finding);
        if (diagnosis.trace_is_clean && finding->next.trace && !finding->next.settings)
            finding->next.trace = false;
        g_ptr_array_add(result->findings, finding_ref(finding));
    }
    if (result->stronger)
        drop_repeated_experiment(result, result->stronger);
    return !device_is_cancelled(session->device);
}
