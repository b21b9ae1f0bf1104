#include "diagnose/failure_trace.h"

#include "diagnose/patterns/patterns.h"
#include "run/traced_run.h"

static Finding *finding_at(const GArray *hypotheses, guint index)
{
    return g_array_index(hypotheses, Hypothesis, index).finding;
}

static bool is_fault(const Finding *finding, FindingKind kind)
{
    return finding->kind == kind && finding->count && !finding->harmless;
}

static bool same_line(SourceLocation a, SourceLocation b)
{
    return a.file == b.file && a.line == b.line;
}

static bool is_store_fault(const Finding *finding, const Comparison *output)
{
    return g_strcmp0(finding->tensor, output->spec->name) == 0 &&
           (is_fault(finding, FINDING_OUT_OF_BOUNDS) ||
            (is_fault(finding, FINDING_RACE) &&
             same_line(finding->location, finding->other_location)));
}

/* A store with the wrong index collides with itself, or leaves the tensor. Where the right values
 * are found in the wrong places, that finding takes the trace's line and its place. */
static void merge_misplaced(const Comparison *output, GArray *hypotheses)
{
    const Finding *lead = finding_at(hypotheses, 0);
    /* A store that only runs on too far leaves nothing unwritten, and copies of a few values. */
    bool moved = output->unwritten || 4 * output->mismatches > output->elements;
    if (!moved || !is_store_fault(lead, output))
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
        const Finding *other = finding_at(hypotheses, i);
        if (is_store_fault(other, output) &&
            same_line(other->location, misplaced.finding->location))
            g_array_remove_index(hypotheses, i);
    }
    misplaced.strength = STRENGTH_TRACE;
    misplaced.share = 1;
    misplaced.tried = true;
    g_array_prepend_val(hypotheses, misplaced);
}

static void put_first(GArray *hypotheses, guint index)
{
    Hypothesis *all = &g_array_index(hypotheses, Hypothesis, 0), first = all[index];
    memmove(all + 1, all, index * sizeof *all);
    all[0] = first;
}

static bool races_with(const Finding *finding, const Finding *collision)
{
    return is_fault(finding, FINDING_RACE) && !finding->collides && collision->collides &&
           is_fault(collision, FINDING_RACE) &&
           g_strcmp0(finding->tensor, collision->tensor) == 0 &&
           (same_line(finding->location, collision->location) ||
            same_line(finding->other_location, collision->location));
}

void failure_trace_lead(const Result *result, GArray *hypotheses)
{
    /* A store that hits another thread's address also races with that thread's reads, and no
     * barrier would help. */
    for (guint i = 1; i < hypotheses->len; i++)
        if (races_with(finding_at(hypotheses, 0), finding_at(hypotheses, i)))
            put_first(hypotheses, i);
    for (guint i = 0; i < result->outputs->len; i++)
        merge_misplaced(result->outputs->pdata[i], hypotheses);
}

static void fold_line(GArray *hypotheses, guint index, GString *lines)
{
    const Finding *other = finding_at(hypotheses, index);
    bool is_own = other->kind != FINDING_RACE ||
                  !same_line(other->location, finding_at(hypotheses, 0)->location);
    g_string_prepend(lines, lines->len ? ", " : "");
    g_string_prepend(lines, trace_line_text(is_own ? other->location : other->other_location).text);
    g_array_remove_index(hypotheses, index);
}

/* Folds into the first finding the trace's others that have the same cause. */
static void merge_lines(GArray *hypotheses)
{
    Finding *lead = finding_at(hypotheses, 0);
    g_autoptr(GString) lines = g_string_new(NULL);
    for (guint i = hypotheses->len; i-- > 1;) {
        const Finding *other = finding_at(hypotheses, i);
        bool same_memory = is_fault(lead, FINDING_OUT_OF_BOUNDS) && is_fault(other, lead->kind) &&
                           g_strcmp0(lead->tensor, other->tensor) == 0;
        /* What leaves a tensor at its end also runs from each row into the next. */
        if (is_fault(lead, FINDING_OUT_OF_BOUNDS) && is_fault(other, FINDING_RACE) &&
            other->collides && same_line(lead->location, other->location))
            g_array_remove_index(hypotheses, i);
        else if (same_memory || races_with(other, lead))
            fold_line(hypotheses, i, lines);
    }
    if (lines->len)
        finding_append(lead, "%s %s.",
                       lead->kind == FINDING_RACE ? "So this store also races with"
                                                  : "Accesses also go out of bounds at",
                       lines->str);
}

/* An overrun was seen in the case itself, at any size and on any device. It replaces the trace's
 * finding, which may be of a smaller case, takes its line, and comes before the reads that go out
 * of bounds with it. */
static void merge_overrun(const SmallerCase *smaller, GArray *hypotheses, guint traced)
{
    Finding *outside = finding_at(hypotheses, traced);
    for (guint i = traced + 1; i < hypotheses->len; i++) {
        const Finding *seen = finding_at(hypotheses, i);
        if (!is_fault(outside, FINDING_OUT_OF_BOUNDS) || seen->kind != FINDING_OVERRUN ||
            g_strcmp0(seen->tensor, outside->tensor) != 0)
            continue;
        /* The result that was shown before the diagnosis shares `seen`. */
        Finding *overrun = finding_from_evidence(FINDING_OVERRUN, seen->tensor, &seen->evidence);
        overrun->flat = seen->flat;
        overrun->location = outside->location;
        overrun->callers = outside->callers;
        finding_append(overrun, "%s The trace%s first leaves %s at this line.", seen->message,
                       smaller ? " of a smaller case" : "", seen->tensor);
        g_array_index(hypotheses, Hypothesis, traced).finding = overrun;
        finding_unref(outside);
        g_array_remove_index(hypotheses, i);
        if (is_fault(finding_at(hypotheses, 0), FINDING_OUT_OF_BOUNDS))
            put_first(hypotheses, traced);
        return;
    }
}

/* An input that is read in the wrong place, or not at all, looks as if it held one value. */
static bool ignores_an_input(const Finding *finding)
{
    const AxisRange *range = &finding->evidence.input_range;
    return finding->kind == FINDING_NEAR_MISS && range->extent && range->axis == AXIS_FLAT;
}

/* Whether a hypothesis from before the trace is only an effect of the fault that it found. Anything
 * that an undefined value gives is one, since it changes from run to run. */
static bool is_effect(const Hypothesis *hypothesis, const Finding *fault)
{
    FindingKind kind = hypothesis->finding->kind;
    return hypothesis->strength > STRENGTH_REMARK &&
           (fault->kind == FINDING_UNINITIALIZED || hypothesis->strength < STRENGTH_OVERRUN ||
            kind == FINDING_UNSTABLE || ignores_an_input(hypothesis->finding));
}

/* Whether no trace could say more. What reads undefined values or races can look like any of the
 * others, and an overrun has no line. */
static bool is_settled(const Hypothesis *lead)
{
    FindingKind kind = lead->finding->kind;
    return hypothesis_score(lead) >= STRENGTH_OVERRUN && kind != FINDING_SCALED &&
           kind != FINDING_OVERRUN && !ignores_an_input(lead->finding) &&
           (kind != FINDING_UNSTABLE || lead->finding->harmless);
}

/* A case that is large and could not be made smaller has its first accesses traced. */
static GPtrArray *trace(DiagnosisContext *diagnosis, const SmallerCase *smaller)
{
    GPtrArray *found = g_ptr_array_new_with_free_func((GDestroyNotify)finding_unref);
    if (!smaller && !context_is_small(diagnosis)) {
        if (device_generation(diagnosis->session->device) == diagnosis->generation &&
            diagnosis->result->verdict == VERDICT_FAIL)
            traced_run_briefly(diagnosis->session, found);
        return found;
    }
    /* The budget keeps room for this one. */
    diagnosis->budget++;
    g_autoptr(Rerun) traced = rerun_run(
        diagnosis, &(Experiment){.trace = true, .settings = smaller ? smaller->settings : NULL});
    for (guint i = 0; i < traced->result->findings->len; i++) {
        Finding *finding = traced->result->findings->pdata[i];
        if (!finding->count)
            continue;
        if (smaller) {
            smaller_case_carry_over(smaller, finding);
            finding->next.trace = true;
        }
        g_ptr_array_add(found, finding_ref(finding));
    }
    diagnosis->trace_is_clean = !smaller && traced->result->trace && !found->len;
    return found;
}

void failure_trace_try(DiagnosisContext *diagnosis, const SmallerCase *smaller, GArray *hypotheses)
{
    const Result *result = diagnosis->result;
    if ((hypotheses->len && is_settled(&g_array_index(hypotheses, Hypothesis, 0))) ||
        result->traced || !result->device.emulated)
        return;
    g_autoptr(GPtrArray) found = trace(diagnosis, smaller);
    const Finding *first = found->len ? found->pdata[0] : NULL;
    /* On the emulator a misaligned access gives the right value, so it is not the cause. */
    bool is_cause = first && !first->harmless && first->kind != FINDING_MISALIGNED;
    for (guint i = is_cause ? hypotheses->len : 0; i-- > 0;)
        if (is_effect(&g_array_index(hypotheses, Hypothesis, i), first))
            g_array_remove_index(hypotheses, i);
    for (guint i = 0; i < found->len; i++)
        hypothesis_add_observed(hypotheses, found->pdata[i]);
    if (!is_cause)
        return;
    g_array_sort(hypotheses, hypothesis_by_score);
    failure_trace_lead(result, hypotheses);
    merge_lines(hypotheses);
    for (guint i = 0; i < hypotheses->len; i++)
        merge_overrun(smaller, hypotheses, i);
}
