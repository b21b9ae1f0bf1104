#include "diagnose/detectors.h"
#include "diagnose/rerun.h"
#include "verify/region.h"

#include <inttypes.h>

/* The launch that most likely stores the output: the last. */
static const StepSpec *last_launch(const DiagnosisContext *diagnosis)
{
    const KernelSpec *kernel = &diagnosis->session->problem->kernel;
    for (int i = kernel->step_count - 1; i >= 0; i--)
        if (kernel->steps[i].kind == STEP_SPEC_LAUNCH)
            return &kernel->steps[i];
    return NULL;
}

/* Whether some axis of the grid, at a block's width or a few times that, ends at `end`. */
static bool blame_grid(const StepSpec *launch, int64_t end, int64_t extent, const char *nouns,
                       Finding *finding)
{
    for (int factor = 1; factor <= 16; factor *= 2) {
        for (int axis = 0; axis < 3; axis++) {
            int64_t width = launch->block[axis] * factor;
            if (launch->grid[axis] * width != end || (launch->grid[axis] == 1 && width == factor))
                continue;
            finding_append(finding,
                           "Along %c the grid covers %" PRId64 " x %" PRId64 " = %s of %s %s.",
                           "xyz"[axis], launch -> grid[axis], width, text_count(end).text,
                           text_count(extent).text, nouns);
            return true;
        }
    }
    return false;
}

/* A tile that `start` is the last multiple of, preferring the block's own sizes; or 0. */
static int64_t partial_tile(const StepSpec *launch, int64_t start, int64_t extent)
{
    bool flat_block = launch->block[1] * launch->block[2] == 1;
    for (int axis = 0; axis < 3; axis++) {
        int64_t width = launch->block[axis], whole = start / width;
        /* Of a block's several axes, the grid tells which runs along this one. */
        bool along = flat_block || launch->grid[axis] == whole || launch->grid[axis] == whole + 1;
        if (along && start % width == 0 && extent - start < width)
            return width;
    }
    int64_t tile = INT64_C(1) << g_bit_storage(extent - start);
    return start % tile == 0 ? tile : 0;
}

/* Errors in everything past some index look like a partial tile, until that tile is filled up. */
static bool fails_with_whole_tile(DiagnosisContext *diagnosis, const AxisRange *range, int64_t tile)
{
    g_autoptr(Finding) trial = finding_from_evidence(FINDING_REGION, NULL, &(FindingEvidence){0});
    if (range->axis != AXIS_FLAT)
        rerun_resize(diagnosis, trial, diagnosis->spec, range->axis, range->first + tile);
    return trial->next.settings && rerun_verdict(diagnosis, &trial->next) == VERDICT_FAIL;
}

static void relate_tail(DiagnosisContext *diagnosis, const Region *region, Hypothesis *hypothesis)
{
    const StepSpec *launch = last_launch(diagnosis);
    ShortString nouns = axis_noun(diagnosis->sample->output->spec, region->range.axis, true);
    int64_t tile = partial_tile(launch, region->range.first, region->range.extent);
    bool unwritten = hypothesis->finding->kind == FINDING_UNWRITTEN;
    bool short_grid = unwritten && blame_grid(launch, region->range.first, region->range.extent,
                                              nouns.text, hypothesis->finding);
    if (!short_grid && tile && fails_with_whole_tile(diagnosis, &region->range, tile))
        tile = 0;
    if (!short_grid && tile)
        finding_append(hypothesis->finding,
                       "That is what is left of %s %s after whole tiles of %" PRId64 ".",
                       text_count(region->range.extent).text, nouns.text, tile);
    if (region->range.axis != AXIS_FLAT)
        rerun_resize(diagnosis, hypothesis->finding, diagnosis->spec, region->range.axis,
                     region->range.first);
    if (tile && !short_grid) {
        hypothesis->if_passes = "check how a partial tile is handled";
        hypothesis->if_fails = "a partial tile is not the cause: check the bounds test";
    }
}

/* Where all but one index of each period is wrong, that one is right by chance: its offset or its
 * angle is 0. So the period says nothing of the cause. */
static bool spares_one_index(const MismatchSample *sample, const AxisRange *range)
{
    g_autofree bool *hit = g_new0(bool, range->period);
    int64_t stride = range->axis == AXIS_FLAT ? 1 : sample->shape.strides[range->axis], hits = 0;
    for (int i = 0; i < sample->wrong_count; i++) {
        int64_t residue = sample->wrong[i].flat / stride % range->extent % range->period;
        hits += !hit[residue];
        hit[residue] = true;
    }
    return range->period > 4 && hits == range->period - 1;
}

static void relate_period(const DiagnosisContext *diagnosis, const Region *region, Finding *finding)
{
    if (spares_one_index(diagnosis->sample, &region->range))
        return;
    const Problem *problem = diagnosis->session->problem;
    const StepSpec *launch = last_launch(diagnosis);
    for (int axis = 0; axis < 3; axis++) {
        if (launch->block[axis] == region->range.period) {
            finding_append(finding,
                           "A block has %" PRId64 " threads along %c, so it is the same "
                           "threads of each block.",
                           region->range.period, "xyz"[axis]);
            return;
        }
    }
    for (int i = 0; i < problem->param_count; i++) {
        const Value *value = &problem->params[i].value;
        if (value->kind == VALUE_INTEGER && value->integer == region->range.period) {
            finding_append(finding, "That period equals %s.", problem->params[i].name);
            return;
        }
    }
    if (region->range.period == problem->wave)
        finding_append(finding,
                       "That is the width of a wave, so it may be the same lanes of each.");
}

/* Adds how the region relates to the launch's sizes, and an experiment at a size without it. */
static Hypothesis relate(DiagnosisContext *diagnosis, Finding *finding, Strength strength)
{
    const Region *region = &finding->evidence.region;
    double share = (double)region->count / (double)diagnosis->sample->output->mismatches;
    Hypothesis hypothesis = {
        .finding = finding, .strength = strength, .share = share, .located = true};
    if (!region->range.extent || !last_launch(diagnosis))
        return hypothesis;
    if (region->range.period)
        relate_period(diagnosis, region, finding);
    else if (region->range.first > 0 && region->range.last == region->range.extent - 1)
        relate_tail(diagnosis, region, &hypothesis);
    return hypothesis;
}

static Hypothesis explain_nothing_written(DiagnosisContext *diagnosis, const Region *region)
{
    const char *name = diagnosis->sample->name;
    if (last_launch(diagnosis) && context_facts(diagnosis).has_no_stores) {
        Finding *finding = finding_in_region(FINDING_EMPTY_KERNEL, name, region);
        finding_append(finding,
                       "The kernel has no store instruction when it is compiled for %s. If an #if "
                       "leaves its body out, add a branch for this target, an #error, or a rule "
                       "on device.arch under requires.",
                       diagnosis->result->device.arch);
        return (Hypothesis){
            .finding = finding, .strength = STRENGTH_PROOF, .share = 1, .located = true};
    }
    Finding *finding = finding_in_region(FINDING_UNWRITTEN, name, region);
    finding_append(finding, "No element of %s was written.", finding->tensor);
    if (last_launch(diagnosis))
        finding_append(finding, "Check the order of args, any test that makes every thread return "
                                "early, and any #if that leaves the stores out.");
    else
        finding_append(finding, "Nothing was launched: the grid is empty, or no step applies.");
    return (Hypothesis){
        .finding = finding, .strength = STRENGTH_EXACT_MODEL, .share = 1, .located = true};
}

/* An output with starting values is not poisoned, so a wrong element that still has its starting
 * value counts as unwritten. */
static uint8_t *mark_untouched(const DiagnosisContext *diagnosis)
{
    const Comparison *output = diagnosis->sample->output;
    const TensorHandle *start = input_data_at(diagnosis->session->values, diagnosis->spec)->handle;
    uint8_t *marks = g_malloc0(output->elements);
    HandleWindow got = {.tensor = output->got}, before = {.tensor = start};
    for (int64_t flat = 0; flat < output->elements; flat++)
        if (comparison_grades(output)[flat] >= GRADE_WRONG &&
            handle_window_at(&got, flat) == handle_window_at(&before, flat))
            marks[flat] = GRADE_UNWRITTEN;
    return marks;
}

Hypothesis detect_region_unwritten(DiagnosisContext *diagnosis)
{
    const Comparison *output = diagnosis->sample->output;
    bool poisoned = !input_data_at(diagnosis->session->values, diagnosis->spec)->handle;
    if (poisoned && !output->unwritten)
        return (Hypothesis){0};
    g_autofree uint8_t *marks = poisoned ? NULL : mark_untouched(diagnosis);
    Region region = region_of(output->spec, poisoned ? comparison_grades(output) : marks,
                              GRADE_UNWRITTEN, GRADE_UNWRITTEN);
    if (!poisoned && (double)region.count < MATCH_THRESHOLD * (double)output->mismatches)
        return (Hypothesis){0};
    if (region.kind == REGION_EVERYWHERE)
        return explain_nothing_written(diagnosis, &region);
    Finding *finding = finding_in_region(FINDING_UNWRITTEN, output->spec->name, &region);
    const char *what = finding_verb(finding, "was never written", "were never written");
    finding_append(finding, "%s %s.", finding_elements(finding).text,
                   poisoned ? what : "kept the starting value");
    if (finding->evidence.elements == 1)
        finding_append(finding, "It is at %s.",
                       axis_names_tell(output->spec)
                           ? axis_position(output->spec, finding->flat).text
                           : layout_index_text(&output->spec->layout, finding->flat).text);
    else
        finding_append(finding, "They are %s.", finding->evidence.region.text);
    return relate(diagnosis, finding, STRENGTH_EXACT_MODEL);
}

static Region region_wrong(const DiagnosisContext *diagnosis)
{
    const Comparison *output = diagnosis->sample->output;
    return region_of(output->spec, comparison_grades(output), GRADE_WRONG, GRADE_NON_FINITE);
}

/* A store that is wider than what is left of a row lands on the start of the next. */
Hypothesis detect_region_spill(DiagnosisContext *diagnosis)
{
    const MismatchSample *sample = diagnosis->sample;
    const Layout *layout = &sample->output->spec->layout;
    if (layout->rank < 2 || !layout_is_packed(layout) || sample->wrong_count < 2)
        return (Hypothesis){0};
    int64_t columns = layout->shape[layout->rank - 1], reach = 0;
    for (int i = 0; i < sample->wrong_count; i++)
        reach = MAX(reach, sample->wrong[i].flat % columns + 1);
    int64_t width = INT64_C(1) << g_bit_storage(reach);
    if (sample->output->first.flat < columns || width >= columns || (columns + reach) % width)
        return (Hypothesis){0};
    Region region = region_wrong(diagnosis);
    /* One element too many could as well be a row 0 that is right by chance. */
    if (region.kind == REGION_SCATTERED || region.count < 4)
        return (Hypothesis){0};
    ShortString row = axis_noun(sample->output->spec, layout->rank - 2, false);
    Finding *finding = finding_in_region(FINDING_REGION, sample->name, &region);
    finding_append(finding,
                   "%s are %s; the first %s is right. Each %s has %s elements, %" PRId64
                   " short of a multiple of %" PRId64
                   ", so a store that wide at the end of each would spoil just these at the start "
                   "of the next. Guard the last store of each %s.",
                   finding_subject(finding).text, finding->evidence.region.text, row.text, row.text,
                   text_count(columns).text, reach, width, row.text);
    rerun_resize(diagnosis, finding, diagnosis->spec, layout->rank - 1, columns + reach - width);
    if (!finding->next.settings || rerun_verdict(diagnosis, &finding->next) != VERDICT_PASS) {
        finding_unref(finding);
        return (Hypothesis){0};
    }
    finding_append(finding, "With %s it passes.", finding->next.settings[0]);
    Hypothesis hypothesis =
        hypothesis_from_sample(sample, finding, STRENGTH_EXACT_MODEL, sample->wrong_count);
    hypothesis.located = hypothesis.tried = true;
    return hypothesis;
}

/* Nearly all of the output is no region, unless it has a period, or its first slices are right,
 * however many follow them. */
static bool says_little(const Region *region, int64_t elements)
{
    const AxisRange *range = &region->range;
    double span = range->axis == AXIS_FLAT ? (double)(range->last - range->first + 1) : 0;
    bool starts_right =
        range->axis != AXIS_FLAT && range->first > 0 && elements / range->extent >= 16;
    return (region->is_union || !(range->period || starts_right)) &&
           MAX(span / (double)elements, region->coverage) > 0.95;
}

Hypothesis detect_region_pattern(DiagnosisContext *diagnosis)
{
    const MismatchSample *sample = diagnosis->sample;
    if (diagnosis->placement == PLACEMENT_BY_VALUE)
        return (Hypothesis){0};
    Region region = region_wrong(diagnosis);
    if ((region.kind != REGION_BOUNDED && region.kind != REGION_PERIODIC) ||
        says_little(&region, sample->output->elements))
        return (Hypothesis){0};
    int zeros = 0;
    for (int i = 0; i < sample->wrong_count; i++)
        zeros += sample->wrong[i].got == 0;
    Finding *finding = finding_in_region(
        region.kind == REGION_BOUNDED ? FINDING_REGION : FINDING_PERIODIC, sample->name, &region);
    finding_append(finding, "%s %s %s%s.", finding_subject(finding).text,
                   finding_verb(finding, "is", "are"), finding->evidence.region.text,
                   zeros == sample->wrong_count ? finding_verb(finding, ", and is 0", ", and are 0")
                                                : "");
    /* Errors kept to a small part of the output say more than their size does, unless they are so
     * small that it is only where rounding is worst. */
    const Element *worst = &sample->output->worst;
    bool rounding =
        fabs(worst->got - worst->want) < 1e-3 * (fabs(worst->want) + sample->output->bound.typical);
    bool confined = worst->ratio > 8 && !rounding &&
                    (double)region.count <= (region.range.period ? MATCH_THRESHOLD : 2.0 / 3) *
                                                (double)sample->output->elements;
    return relate(diagnosis, finding, confined ? STRENGTH_CONFINED : STRENGTH_PLACE);
}

Hypothesis detect_region_none(DiagnosisContext *diagnosis)
{
    const MismatchSample *sample = diagnosis->sample;
    const Comparison *output = sample->output;
    Finding *finding = finding_new(
        FINDING_UNEXPLAINED, sample->name,
        "No pattern fits the %s wrong element%s of %s: not where they are, nor a moved or scaled "
        "reference, nor rounding, nor any misread input that was tried.",
        text_count(output->mismatches).text, text_plural(output->mismatches), sample->name);
    finding->flat = output->worst.flat;
    finding->evidence.elements = output->mismatches;
    return (Hypothesis){.finding = finding, .strength = STRENGTH_NONE, .share = 1, .located = true};
}
