#include "diagnose/diagnosis.h"

#include "diagnose/detectors.h"
#include "diagnose/patterns/patterns.h"
#include "diagnose/smaller_case.h"

enum {
    CHECK_EXPERIMENTS = 3 /* on a large case, of what a smaller one has shown */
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
    {.experiment = near_miss_detect_tails, .until = STRENGTH_MODEL},
    {.experiment = detect_precision, .until = STRENGTH_MODEL},
    {.experiment = near_miss_detect_formats, .until = STRENGTH_MEMORY},
    {.pattern = scaled_detect, .until = STRENGTH_EXACT_MODEL},
    {.experiment = near_miss_detect_params, .until = STRENGTH_MODEL},
    {.experiment = detect_factor, .until = STRENGTH_MODEL},
    {.experiment = near_miss_detect_inputs, .until = STRENGTH_MODEL},
    {.experiment = detect_range_cancellation, .until = STRENGTH_MODEL},
    {.experiment = detect_range_non_finite, .until = STRENGTH_NON_FINITE},
    {.experiment = detect_dependence, .until = STRENGTH_NON_FINITE},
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

static double score_of(const Hypothesis *hypothesis)
{
    return hypothesis->share >= 0.5
               ? hypothesis->strength
               : hypothesis->strength * hypothesis->share / STRENGTH_TRACE + STRENGTH_NONE;
}

static int by_score(const void *left, const void *right)
{
    double a = score_of(left), b = score_of(right);
    return (a < b) - (a > b);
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
    return kind != FINDING_UNEXPLAINED && lead->share < MATCH_THRESHOLD;
}

static Hypothesis detect(DiagnosisContext *diagnosis, const Detector *detector)
{
    Hypothesis hypothesis =
        detector->pattern ? detector->pattern(diagnosis->sample) : detector->experiment(diagnosis);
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
    g_array_sort(diagnosis->hypotheses, by_score);
}

/* Makes a finding of the smaller case one of the original, in which its indices mean nothing. */
static void carry_over(Finding *finding, const SmallerCase *smaller)
{
    g_autofree char *sizes = g_strjoinv(" ", smaller->settings);
    g_autofree char *message = finding->message;
    finding->message =
        g_strdup_printf("It fails in the same way with %s. There: %s", sizes, message);
    g_auto(GStrv) own = finding->next.settings;
    finding->next.settings = g_strdupv(smaller->settings);
    for (char **setting = own; setting && *setting; setting++)
        finding_set(finding, "%s", *setting);
    finding->flat = -1;
    if (!finding->count)
        finding->evidence = (FindingEvidence){0};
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
        carry_over(finding_ref(checked.finding), smaller);
        checked.tried = true;
    }
    if (checked.finding)
        g_array_append_val(diagnosis->hypotheses, checked);
    return checked.finding ? lead->detector : -1;
}

static void explain_output(DiagnosisContext *diagnosis, SmallerCase *smaller,
                           const Comparison *output, GArray *all)
{
    g_assert(output->mismatches > 0);
    g_autofree MismatchSample *sample = mismatch_sample_new(output);
    g_autoptr(GArray) hypotheses = hypotheses_new();
    diagnosis->spec = (int)(output->spec - diagnosis->session->problem->tensors);
    diagnosis->sample = sample;
    diagnosis->hypotheses = hypotheses;
    diagnosis->cause = CAUSE_UNKNOWN;
    diagnosis->has_smaller = false;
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

static void add_hypothesis(GArray *hypotheses, Finding *finding, Strength strength)
{
    if (finding)
        g_array_append_val(hypotheses, ((Hypothesis){.finding = finding,
                                                     .strength = strength,
                                                     .share = 1,
                                                     .located = true,
                                                     .tried = true}));
}

static void remark_on(DiagnosisContext *diagnosis, const Comparison *output, GArray *hypotheses)
{
    const Session *session = diagnosis->session;
    const TensorHandle *start =
        input_data_at(session->values, (int)(output->spec - session->problem->tensors))->handle;
    add_hypothesis(hypotheses, weak_test_find(output, start), STRENGTH_REMARK);
    add_hypothesis(hypotheses, rounding_find_bias(output), STRENGTH_REMARK);
    add_hypothesis(hypotheses, tolerance_advice_find_param(diagnosis, output), STRENGTH_REMARK);
}

static Strength strength_of(const Finding *finding)
{
    if (finding->harmless)
        return STRENGTH_REMARK;
    if (finding->count)
        return STRENGTH_TRACE;
    return finding->kind == FINDING_UNSTABLE ? STRENGTH_PROOF : STRENGTH_OVERRUN;
}

/* Whether no trace could say more. What reads undefined values or races can look like any of the
 * others. */
static bool is_settled(const Hypothesis *lead)
{
    FindingKind kind = lead->finding->kind;
    return score_of(lead) >= STRENGTH_OVERRUN && kind != FINDING_SCALED &&
           (kind != FINDING_UNSTABLE || lead->finding->harmless);
}

/* A line and a thread say more than a pattern does, and on the emulator they are cheap. */
static void try_trace(DiagnosisContext *diagnosis, const SmallerCase *smaller, GArray *hypotheses)
{
    const Result *result = diagnosis->result;
    if ((hypotheses->len && is_settled(&g_array_index(hypotheses, Hypothesis, 0))) ||
        result->traced || !result->device.emulated || (!smaller && !context_is_small(diagnosis)))
        return;
    /* The budget keeps room for this one. */
    diagnosis->budget++;
    g_autoptr(Rerun) traced = rerun_run(
        diagnosis, &(Experiment){.trace = true, .settings = smaller ? smaller->settings : NULL});
    guint before = hypotheses->len;
    for (guint i = 0; i < traced->result->findings->len; i++) {
        Finding *finding = traced->result->findings->pdata[i];
        if (!finding->count)
            continue;
        if (smaller) {
            carry_over(finding, smaller);
            finding->next.trace = true;
        }
        add_hypothesis(hypotheses, finding_ref(finding), strength_of(finding));
    }
    /* A mere pattern is then an effect of the fault. So is anything that an undefined value gives,
     * which changes from run to run. */
    bool undefined =
        before < hypotheses->len &&
        g_array_index(hypotheses, Hypothesis, before).finding->kind == FINDING_UNINITIALIZED;
    for (guint i = before < hypotheses->len ? before : 0; i-- > 0;) {
        Strength strength = g_array_index(hypotheses, Hypothesis, i).strength;
        if (strength > STRENGTH_REMARK && (undefined || strength < STRENGTH_NON_FINITE))
            g_array_remove_index(hypotheses, i);
    }
    g_array_sort(hypotheses, by_score);
}

static bool is_store_fault(const Finding *finding, const Comparison *output)
{
    return finding->count && !finding->harmless &&
           g_strcmp0(finding->tensor, output->spec->name) == 0 &&
           (finding->kind == FINDING_OUT_OF_BOUNDS ||
            (finding->kind == FINDING_RACE &&
             finding->location.line == finding->other_location.line));
}

/* A store with the wrong index collides with itself, or leaves the tensor. Where the right values
 * are found in the wrong places, that finding takes the trace's line and its place. */
static void merge_misplaced(const Comparison *output, GArray *hypotheses)
{
    const Finding *lead = g_array_index(hypotheses, Hypothesis, 0).finding;
    if (!output->mismatches || !is_store_fault(lead, output))
        return;
    g_autofree MismatchSample *sample = mismatch_sample_new(output);
    Hypothesis misplaced = misplaced_detect(sample);
    if (!misplaced.finding)
        return;
    misplaced.finding->location = lead->location;
    misplaced.finding->callers = lead->callers;
    finding_append(misplaced.finding, "So the store at this line %s.",
                   lead->kind == FINDING_RACE ? "races with itself" : "goes out of bounds");
    for (guint i = hypotheses->len; i-- > 0;) {
        const Finding *other = g_array_index(hypotheses, Hypothesis, i).finding;
        if (is_store_fault(other, output) &&
            other->location.line == misplaced.finding->location.line)
            g_array_remove_index(hypotheses, i);
    }
    misplaced.strength = STRENGTH_TRACE;
    misplaced.share = 1;
    misplaced.tried = true;
    g_array_prepend_val(hypotheses, misplaced);
}

bool diagnosis_run(Session *session, Result *result)
{
    DiagnosisContext diagnosis = context_begin(session, result);
    g_autoptr(GArray) hypotheses = hypotheses_new();
    for (guint i = 0; i < result->findings->len; i++)
        add_hypothesis(hypotheses, finding_ref(result->findings->pdata[i]),
                       strength_of(result->findings->pdata[i]));
    bool traced =
        hypotheses->len && g_array_index(hypotheses, Hypothesis, 0).strength == STRENGTH_TRACE;
    for (int i = 0; i < session->problem->tensor_count; i++)
        add_hypothesis(hypotheses, detect_range_file_overflow(session, i), STRENGTH_REMARK);
    for (int i = 0; i < session->problem->tensor_count && result->verdict == VERDICT_PASS; i++)
        add_hypothesis(hypotheses, weak_test_find_unchecked(&session->problem->tensors[i]),
                       STRENGTH_REMARK);
    for (guint i = 0; i < result->outputs->len && traced; i++)
        merge_misplaced(result->outputs->pdata[i], hypotheses);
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
        add_hypothesis(hypotheses, detect_range_index_width(&diagnosis).finding, STRENGTH_TRACE);
    g_array_sort(hypotheses, by_score);
    if (crashed || result->verdict == VERDICT_FAIL)
        try_trace(&diagnosis, context_is_small(&diagnosis) ? NULL : smaller, hypotheses);
    if (hypotheses->len && result->verdict == VERDICT_FAIL &&
        !g_array_index(hypotheses, Hypothesis, 0).tried)
        rerun_follow_up(&diagnosis, &g_array_index(hypotheses, Hypothesis, 0));
    if (diagnosis.cut_short && !smaller && result->verdict == VERDICT_FAIL && hypotheses->len &&
        score_of(&g_array_index(hypotheses, Hypothesis, 0)) < STRENGTH_NON_FINITE)
        finding_append(g_array_index(hypotheses, Hypothesis, 0).finding,
                       "The budget ran out after %s experiment%s; a smaller case gets more.",
                       text_count(diagnosis.experiments).text, text_plural(diagnosis.experiments));

    g_ptr_array_set_size(result->findings, 0);
    for (guint i = 0; i < hypotheses->len; i++)
        g_ptr_array_add(result->findings,
                        finding_ref(g_array_index(hypotheses, Hypothesis, i).finding));
    return !device_is_cancelled(session->device);
}
