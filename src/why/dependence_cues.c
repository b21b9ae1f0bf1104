/* Cues from comparing what a wrong element depends on in the kernel and in the reference
 * (diagnose/dependence.h), and from which loads read the elements that differ. */
#include "diagnose/dependence.h"
#include "why/cues.h"

#define MECHANISM "dependence"

/* Which of an input's differing indices one site read, in the block that wrote the element. */
typedef struct {
    bool missing, extra;
} Reads;

typedef struct {
    Locator *locator;
    const AxisUse *use;
    const char *difference; /* the sentence on it */
    GArray *loads;
    Reads *reads; /* for each site */
} Difference;

/* With a block of -1 for all. False if nothing was read. */
static bool gather_reads(const Difference *difference, int64_t block)
{
    const Census *census = difference->locator->census;
    const AxisUse *use = difference->use;
    Layout packed = layout_packed(&census->trace->problem->tensors[use->spec].layout);
    int64_t count;
    const TraceTouch *touches = census_touches(census, &count);
    bool any = false;
    for (const TraceTouch *touch = touches; touch < touches + count; touch++) {
        if (touch->tensor != use->spec || (block >= 0 && touch->block != block) ||
            !(census_site(census, touch->site)->flags & SITE_READS))
            continue;
        Reads *reads = &difference->reads[touch->site];
        any = true;
        int64_t flat;
        for (int nth = 0; (flat = census_element(census, touch, nth)) > -2; nth++) {
            Use found =
                flat < 0 ? USE_UNKNOWN : use->uses[flat / packed.strides[use->axis] % use->extent];
            reads->missing |= found == USE_MISSING;
            reads->extra |= found == USE_EXTRA;
        }
    }
    return any;
}

static bool has_choice(const Outline *outline, int statement)
{
    return slice_has(outline, outline_statement(outline, statement)->span, "? min max");
}

static bool crosses_lanes(const Outline *outline, int statement)
{
    Span span = outline_statement(outline, statement)->span;
    for (int at = span.first; at < span.end; at++)
        if (g_regex_match_simple("shfl|permute|swizzle|dpp|readlane|ballot",
                                 outline_token(outline, at)->text, 0, 0))
            return true;
    return false;
}

/* Whether it assigns a variable without reading it, as a sum must not inside its loop. */
static bool overwrites_in_loop(const Outline *outline, int statement)
{
    const Statement *own = outline_statement(outline, statement);
    const Lexeme *first = outline_token(outline, own->span.first);
    if (own->kind != STATEMENT_PLAIN || own->parent < 0 ||
        outline_statement(outline, own->parent)->kind != STATEMENT_LOOP ||
        !slice_has(outline, (Span){own->span.first + 1, own->span.first + 2}, "="))
        return false;
    return !slice_has(outline, (Span){own->span.first + 1, own->span.end}, first->text);
}

/* Marks the statements that load an input. */
static uint8_t *mark_loads(const Locator *locator)
{
    const Problem *problem = locator->census->trace->problem;
    uint8_t *marks = g_malloc0(locator->statement_count + 1);
    for (int spec = 0; spec < problem->tensor_count; spec++) {
        if (problem->tensors[spec].role != ROLE_INPUT)
            continue;
        g_autoptr(GArray) loads = cue_accesses(locator, spec, false);
        for (guint i = 0; i < loads->len; i++)
            marks[g_array_index(loads, TensorAccess, i).statement] = 1;
    }
    return marks;
}

/* The way from the loads to the store: what is masked, combined, or passed through LDS. */
static void add_path(const Locator *locator, double weight, Cue *cue)
{
    const Outline *outline = locator->outline;
    g_autofree uint8_t *is_load = mark_loads(locator);
    for (int i = 0; i < locator->statement_count; i++) {
        if (locator->computes[i] == 0)
            continue;
        double own = has_choice(outline, i) ? 0.5 : 0.25;
        if (crosses_lanes(outline, i) || overwrites_in_loop(outline, i))
            own = crosses_lanes(outline, i) ? 0.6 : 1;
        cue_raise(cue, i, weight * own);
        bool loads = is_load[i];
        slice_control(outline, i, weight * (loads ? 0.3 : 0.9), cue->scores);
        slice_indices(outline, i, weight * (loads ? 0.25 : 0.5), cue->scores);
    }
}

static void add_load(const Locator *locator, const TensorAccess *load, double address,
                     double control, Cue *cue)
{
    bool is_guarded = has_choice(locator->outline, load->statement);
    cue_raise(cue, load->statement, MAX(address, is_guarded ? 0.8 * control : 0));
    slice_address(locator->outline, load->span, 0.9 * address, cue->scores);
    slice_control(locator->outline, load->statement, control, cue->scores);
    if (is_guarded)
        slice_address(locator->outline, outline_statement(locator->outline, load->statement)->span,
                      0.5 * control, cue->scores);
}

static void add_missing(const Difference *difference, Cue *cue)
{
    const Locator *locator = difference->locator;
    int blind = -1;
    for (guint i = 0; i < difference->loads->len; i++) {
        const TensorAccess *load = &g_array_index(difference->loads, TensorAccess, i);
        bool reads = false;
        /* The compiler may make several sites of one load. */
        for (guint n = 0; n < difference->loads->len; n++) {
            const TensorAccess *other = &g_array_index(difference->loads, TensorAccess, n);
            reads |= other->statement == load->statement && difference->reads[other->site].missing;
        }
        if (!reads) {
            add_load(locator, load, 0.4, 1, cue);
            blind = blind < 0 ? load->statement : blind;
        }
    }
    add_path(locator, blind < 0 ? 1 : 0.1, cue);
    if (blind >= 0)
        cue_say(cue, "%s The load at %s never reads that, and this line decides what it reads.",
                difference->difference, cue_line(locator, blind).text);
    else
        cue_say(cue, "%s It is loaded, and this line is on its way to the result.",
                difference->difference);
}

static void add_extra(const Difference *difference, Cue *cue)
{
    const Locator *locator = difference->locator;
    bool replaces = difference->use->counts[USE_MISSING] > 0, reads_missing = false;
    for (guint i = 0; i < difference->loads->len; i++)
        reads_missing |=
            difference->reads[g_array_index(difference->loads, TensorAccess, i).site].missing;
    int first = -1;
    for (guint i = 0; i < difference->loads->len; i++) {
        const TensorAccess *load = &g_array_index(difference->loads, TensorAccess, i);
        if (!difference->reads[load->site].extra)
            continue;
        add_load(locator, load, 1, replaces ? 0.3 : 1, cue);
        first = first < 0 ? load->statement : first;
    }
    add_path(locator, reads_missing && replaces ? 0.7 : 0.35, cue);
    if (first >= 0)
        cue_say(cue,
                "%s The load at %s reads that, and this line decides what it reads or what "
                "is kept.",
                difference->difference, cue_line(locator, first).text);
    else
        cue_say(cue, "%s This line is on its way to the result.", difference->difference);
}

static void add_difference(Locator *locator, int64_t flat, const AxisUse *use)
{
    const Census *census = locator->census;
    g_autofree char *sentence = dependence_describe(locator->output, flat, use);
    g_autoptr(GArray) loads = cue_accesses(locator, use->spec, false);
    g_autofree Reads *reads = g_new0(Reads, census_site_count(census) + 1);
    Difference difference = {
        .locator = locator, .use = use, .difference = sentence, .loads = loads, .reads = reads};
    Writer writer =
        trace_writer(census->trace, &census->trace->problem->tensors[locator->spec], flat);
    if (!writer.count || !gather_reads(&difference, census_block(census, &writer)))
        gather_reads(&difference, -1);
    Cue *cue = cue_add(locator, MECHANISM, BASIS_EXPERIMENT, 0.02);
    if (use->counts[USE_EXTRA]) {
        add_extra(&difference, cue);
    } else if (use->counts[USE_MISSING]) {
        add_missing(&difference, cue);
    } else {
        for (guint i = 0; i < loads->len; i++)
            add_load(locator, &g_array_index(loads, TensorAccess, i), 0.8, 1, cue);
        add_path(locator, 0.8, cue);
        cue_say(cue, "%s This line decides how often they are counted.", sentence);
    }
}

static bool has_use(const GArray *axes, int spec, Use wanted)
{
    for (guint i = 0; i < axes->len; i++) {
        const AxisUse *use = &g_array_index(axes, AxisUse, i);
        if ((spec < 0 || use->spec == spec) && use->counts[wanted])
            return true;
    }
    return false;
}

/* The right elements are used, so the indices are probably right and the arithmetic is not. If
 * nothing could be compared, this only clears what has no part in the output. */
static void add_arithmetic(Locator *locator, int64_t flat, const GArray *axes)
{
    bool compared = has_use(axes, -1, USE_WEIGHT) || has_use(axes, -1, USE_SAME);
    Cue *cue = cue_add(locator, MECHANISM, BASIS_PATTERN, 0.02);
    for (int i = 0; i < locator->statement_count; i++) {
        if (locator->computes[i] == 0)
            continue;
        cue_raise(cue, i, 0.5 + locator->computes[i] / 2);
        slice_control(locator->outline, i, compared ? 0.3 : 0.7, cue->scores);
        slice_indices(locator->outline, i, compared ? 0.1 : 0.3, cue->scores);
    }
    const TensorSpec *spec = locator->output->spec;
    if (compared)
        cue_say(cue,
                "%s%s depends on the right input elements, as far as was tried, so the fault "
                "is in how they are combined. This line is part of that.",
                spec->name, layout_index_text(&spec->layout, flat).text);
}

/* An input that counts just as it should was loaded from the right places. */
static void clear_by_right_inputs(Locator *locator, const GArray *axes)
{
    const Problem *problem = locator->output->problem;
    g_autofree double *right = g_new0(double, locator->statement_count + 1);
    for (int spec = 0; spec < problem->tensor_count; spec++) {
        bool is_used = has_use(axes, spec, USE_SAME) || has_use(axes, spec, USE_WEIGHT);
        if (!is_used || has_use(axes, spec, USE_MISSING) || has_use(axes, spec, USE_EXTRA))
            continue;
        g_autoptr(GArray) loads = cue_accesses(locator, spec, false);
        for (guint i = 0; i < loads->len; i++)
            slice_address(locator->outline, g_array_index(loads, TensorAccess, i).span, 1, right);
    }
    cue_clear(locator, right, 0.4);
}

/* Empty if the output has no finite wrong element, or the case cannot run. */
static GArray *compare(Locator *locator, const Result *result, const Comparison *output,
                       int64_t *flat)
{
    Inquiry *inquiry = locator->inquiry;
    g_autofree MismatchSample *sample = mismatch_sample_new(output);
    *flat = dependence_probe(sample);
    g_auto(Session) session = {0};
    if (*flat < 0 ||
        !inquiry_open_case(inquiry, result->origin, result->engine_choice, &session, NULL))
        return g_array_new(FALSE, FALSE, sizeof(AxisUse));
    DiagnosisContext context = context_begin(&session, inquiry->small);
    context.spec = locator->spec;
    context.sample = sample;
    GArray *axes = dependence_compare(&context, *flat, true);
    inquiry->explanation->experiments += context.experiments;
    if (context.cut_short && result == inquiry->small)
        inquiry_ran_out(inquiry, "Comparing dependences", context.experiments);
    return axes;
}

/* Whether the original's own diagnosis has found an input misread. */
static bool is_confirmed(const Inquiry *inquiry)
{
    const GPtrArray *findings = inquiry->original->findings;
    for (guint i = 0; i < findings->len; i++)
        if (((const Finding *)findings->pdata[i])->evidence.input)
            return true;
    return false;
}

static void add_cues(Locator *locator, int64_t flat, const GArray *axes)
{
    const AxisUse *use = dependence_lead(axes);
    if (use) {
        add_difference(locator, flat, use);
    } else if (!locator->has_unread) {
        add_arithmetic(locator, flat, axes);
        symptom_cues_add_factor(locator);
    }
    clear_by_right_inputs(locator, axes);
}

/* In the smallest case, sums have one term and terms cancel, which can hide a difference or make
 * one. So unless the two agree that there is one, the original decides, if it is cheap enough. */
void dependence_cues_add(Locator *locator)
{
    Inquiry *inquiry = locator->inquiry;
    const Result *original = inquiry->original;
    if (locator->output->unwritten)
        return;
    int64_t flat, other_flat;
    g_autoptr(GArray) axes = compare(locator, inquiry->small, locator->output, &flat);
    Locator larger = *locator;
    larger.output = cue_original_output(locator);
    bool checks = !(dependence_lead(axes) && is_confirmed(inquiry)) &&
                  inquiry->explanation->changes && larger.output && original->device.emulated &&
                  context_cost(original->problem, &original->device) < TINY_COST / 4;
    g_autoptr(GArray) others =
        checks ? compare(locator, original, larger.output, &other_flat) : NULL;
    bool differs = others && others->len && !dependence_lead(others) != !dependence_lead(axes);
    g_autoptr(Census) census = differs ? census_take(inquiry, original) : NULL;
    larger.census = census;
    if (census)
        add_cues(&larger, other_flat, others);
    else
        add_cues(locator, flat, axes);
}
