#include "diagnose/dependence.h"

#include "verify/region.h"

enum {
    VARIANTS = 4 /* of the other values that a slice is given */
};

/* A change counts as certain once it is this many times the allowed error. */
#define CERTAIN 4.0

static bool can_change(const Problem *problem, int spec)
{
    const TensorSpec *own = &problem->tensors[spec];
    return own->generator && own->role != ROLE_WORKSPACE && layout_elements(&own->layout) > 0 &&
           !mutation_may_be_indices(own);
}

/* In variant 0 a float goes beyond all the others, so that it also gets through a maximum.
 * Otherwise a value stays within their range. */
static double other_value(const Format *format, double value, double least, double most,
                          int64_t flat, int variant)
{
    double share = (double)((uint64_t)(flat + 1) * 2654435761U >> (8 + 6 * variant) & 63) / 64;
    double spread = most > least ? most - least : MAX(fabs(most), 1);
    double other = least + share * spread;
    if (variant == 0 && format->kind == FORMAT_FLOAT)
        other = most + (0.25 + share / 2) * spread;
    other = format_nearest(format, MIN(other, format->max));
    if (other != value)
        return other;
    return value - least > most - value ? least : most;
}

/* The session's values, with indices `first` up to `end` along the axis changed; or NULL. */
static GArray *with_slice_changed(const Session *session, int spec, int axis, int64_t first,
                                  int64_t end, int variant)
{
    const TensorSpec *own = &session->problem->tensors[spec];
    Layout packed = layout_packed(&own->layout);
    int64_t elements = layout_elements(&packed);
    g_autoptr(ShmBuffer) doubles =
        handle_doubles(input_data_at(session->values, spec)->handle, NULL);
    ShmBuffer *buffer = doubles ? shm_buffer_new(doubles->size, NULL) : NULL;
    if (!buffer)
        return NULL;
    const double *old = doubles->data;
    double *new = memcpy(buffer->data, old, elements * sizeof(double));
    double least = INFINITY, most = -INFINITY;
    for (int64_t flat = 0; flat < elements; flat++) {
        least = isfinite(old[flat]) ? MIN(least, old[flat]) : least;
        most = isfinite(old[flat]) ? MAX(most, old[flat]) : most;
    }
    int64_t stride = packed.strides[axis];
    for (int64_t base = 0; least <= most && base < elements; base += stride * packed.shape[axis])
        for (int64_t flat = base + first * stride; flat < base + end * stride; flat++)
            new[flat] = other_value(own->format, old[flat], least, most, flat, variant);
    GArray *values = input_data_copy(session->values);
    input_data_replace(values, spec, buffer);
    return values;
}

static GArray *reference_with(DiagnosisContext *diagnosis, const GArray *values)
{
    return values && context_can_run(diagnosis)
               ? reference_compute(diagnosis->session->reference, values, NULL, NULL)
               : NULL;
}

static bool kernel_gives(DiagnosisContext *diagnosis, const GArray *values, int64_t flat,
                         double *got)
{
    Harness *harness = diagnosis->session->harness;
    g_autoptr(GArray) launch = harness_load(harness, values, NULL, NULL)
                                   ? harness_launch(harness, POISON_FIRST, NULL, NULL)
                                   : NULL;
    if (launch)
        *got = handle_at(harness_actual(launch, diagnosis->spec)->tensor, flat);
    return launch;
}

static Use classify(const Element *before, double got, double want, double epsilon)
{
    double own = got - before->got, right = want - before->want;
    if (!isfinite(own + right))
        return USE_UNKNOWN;
    if (own == 0 && right == 0)
        return USE_NEITHER;
    /* The kernel's value may be far larger than the reference's, and round more coarsely. */
    double noise = MAX(before->allowed, epsilon * MAX(fabs(before->got), fabs(got)));
    if (own == 0)
        return fabs(right) > CERTAIN * noise ? USE_MISSING : USE_UNKNOWN;
    if (right == 0)
        return fabs(own) > CERTAIN * noise ? USE_EXTRA : USE_UNKNOWN;
    if (fabs(own - right) > CERTAIN * noise + 0.02 * fabs(right))
        return USE_WEIGHT;
    return fabs(right) > CERTAIN * noise ? USE_SAME : USE_UNKNOWN;
}

typedef struct {
    DiagnosisContext *diagnosis;
    Element element;
    AxisUse *use;
    int left; /* experiments; negative once it must stop */
} Survey;

typedef struct {
    int64_t first, end;
    Use use;
    double ratio;
    bool moved[2]; /* the kernel's element, and the reference's; both if it is not known */
} Slice;

/* `kernel_ignores` saves a launch, within a slice that the kernel is known not to use. */
static void try_slice(Survey *survey, Slice *slice, int variant, bool kernel_ignores)
{
    DiagnosisContext *diagnosis = survey->diagnosis;
    const Element *element = &survey->element;
    slice->use = USE_UNKNOWN;
    slice->moved[0] = slice->moved[1] = true;
    if (--survey->left < 0)
        return;
    g_autoptr(GArray) values =
        with_slice_changed(diagnosis->session, survey->use->spec, survey->use->axis, slice->first,
                           slice->end, variant);
    g_autoptr(GArray) expected = reference_with(diagnosis, values);
    double got = element->got;
    if (!expected || (!kernel_ignores && !kernel_gives(diagnosis, values, element->flat, &got))) {
        survey->left = -1;
        return;
    }
    double want = handle_at(expected_at(expected, diagnosis->spec)->want, element->flat);
    slice->use = classify(element, got, want, diagnosis->sample->output->bound.epsilon);
    slice->moved[0] = got != element->got;
    slice->moved[1] = want != element->want;
    slice->ratio = (got - element->got) / (want - element->want);
}

static Slice measure(Survey *survey, int64_t first, int64_t end, Use whole)
{
    Slice slice = {.first = first, .end = end};
    try_slice(survey, &slice, 0, whole == USE_MISSING);
    /* A rounded result, a maximum or a choice can stay the same by chance, but hardly under each of
     * these changes. */
    for (int variant = 1; variant < VARIANTS && slice.use != whole &&
                          (slice.use == USE_MISSING || slice.use == USE_EXTRA);
         variant++) {
        Slice again = slice;
        try_slice(survey, &again, variant, false);
        if (again.moved[slice.use == USE_EXTRA])
            slice.use = USE_WEIGHT;
    }
    return slice;
}

enum {
    AT_START = 1,
    AT_END = 2,
    EVERYWHERE = 4,
};

static void record(AxisUse *use, const Slice *slice)
{
    for (int64_t i = slice->first; i < slice->end; i++) {
        use->uses[i] = slice->use;
        use->ratios[i] = slice->ratio;
    }
}

/* Halves a slice to find the indices where the two differ. Where they agree on a slice, they are
 * taken to agree within it. In a formula that is not linear all weights differ, so there it follows
 * only the first and last indices that are used, unless `where` has EVERYWHERE. */
static void bisect(Survey *survey, const Slice *slice, int where)
{
    record(survey->use, slice);
    if (slice->end - slice->first == 1 || slice->use == USE_NEITHER || slice->use == USE_SAME)
        return;
    bool one_sided = slice->use == USE_MISSING || slice->use == USE_EXTRA;
    if ((!where && !one_sided) || survey->left <= 0) {
        survey->use->is_coarse = true;
        if (one_sided)
            memset(survey->use->uses + slice->first, USE_UNKNOWN, slice->end - slice->first);
        return;
    }
    int64_t middle = slice->first + (slice->end - slice->first) / 2;
    Slice low = measure(survey, slice->first, middle, slice->use);
    Slice high = measure(survey, middle, slice->end, slice->use);
    int both = where & EVERYWHERE;
    if (slice->end - slice->first <= 4)
        both = EVERYWHERE;
    bool low_is_all = high.use == USE_NEITHER || high.use == USE_SAME;
    bool high_is_all = low.use == USE_NEITHER || low.use == USE_SAME;
    bisect(survey, &low, both | (low_is_all ? where : where & AT_START));
    bisect(survey, &high, both | (high_is_all ? where : where & AT_END));
}

static void count_uses(AxisUse *use)
{
    memset(use->counts, 0, sizeof use->counts);
    for (int64_t i = 0; i < use->extent; i++)
        use->counts[use->uses[i]]++;
}

static void survey_axis(Survey *survey, const Slice *whole, bool in_detail)
{
    AxisUse *use = survey->use;
    Slice all = {.end = use->extent, .use = whole->use, .ratio = whole->ratio};
    if (whole->use == USE_MISSING) {
        record(use, &all);
        count_uses(use);
        return;
    }
    bisect(survey, &all, AT_START | AT_END);
    count_uses(use);
    bool differs = use->counts[USE_MISSING] || use->counts[USE_EXTRA] || use->counts[USE_SAME];
    if (!in_detail || !differs || !use->is_coarse || 2 * use->extent > survey->left)
        return;
    use->is_coarse = false;
    bisect(survey, &all, EVERYWHERE);
    count_uses(use);
}

static void clear_use(void *use)
{
    g_free(((AxisUse *)use)->uses);
    g_free(((AxisUse *)use)->ratios);
}

static int telling(const AxisUse *use);

GArray *dependence_compare(DiagnosisContext *diagnosis, int64_t flat, bool every_axis)
{
    const Problem *problem = diagnosis->session->problem;
    GArray *axes = g_array_new(FALSE, FALSE, sizeof(AxisUse));
    g_array_set_clear_func(axes, clear_use);
    Survey survey = {.diagnosis = diagnosis,
                     .element = comparison_element(diagnosis->sample->output, flat),
                     .left = DEPENDENCE_EXPERIMENTS};
    const Comparison *output = diagnosis->sample->output;
    /* An index or a rank stays the same under many changes that it does depend on. */
    bool is_choice = output->spec->format->kind != FORMAT_FLOAT &&
                     output->spec->format->bits > 16 && !comparison_has_separate_sums(output);
    double again;
    if (output->spec->expected || is_choice || !context_can_run(diagnosis) ||
        !kernel_gives(diagnosis, diagnosis->session->values, flat, &again) ||
        !(fabs(again - survey.element.got) <= survey.element.allowed))
        return axes;
    bool found = false;
    for (int spec = 0; spec < problem->tensor_count && (every_axis || !found); spec++) {
        const Layout *layout = &problem->tensors[spec].layout;
        Slice whole = {0};
        for (int axis = 0; can_change(problem, spec) && axis < layout->rank && survey.left > 0;
             axis++) {
            AxisUse use = {.spec = spec, .axis = axis, .extent = layout->shape[axis]};
            use.uses = g_malloc0(use.extent);
            use.ratios = g_new0(double, use.extent);
            survey.use = &use;
            if (axis == 0)
                whole = measure(&survey, 0, use.extent, USE_UNKNOWN);
            survey_axis(&survey, &whole, !found);
            found |= telling(&use) > 2;
            g_array_append_val(axes, use);
        }
    }
    diagnosis->cut_short |= survey.left <= 0 && !found;
    context_restore(diagnosis);
    return axes;
}

int64_t dependence_probe(const MismatchSample *sample)
{
    const Element *best = NULL;
    for (int i = 0; i < sample->wrong_count; i++) {
        const Element *element = &sample->wrong[i];
        if (isfinite(element->got + element->want) &&
            (!best || fabs(element->got - element->want) > fabs(best->got - best->want)))
            best = element;
    }
    return best ? best->flat : -1;
}

const GArray *dependence_of_sample(DiagnosisContext *diagnosis)
{
    int64_t flat = dependence_probe(diagnosis->sample);
    if (!diagnosis->dependences)
        diagnosis->dependences = flat < 0 ? g_array_new(FALSE, FALSE, sizeof(AxisUse))
                                          : dependence_compare(diagnosis, flat, false);
    return diagnosis->dependences;
}

/* The one factor by which some indices count, while the others count as they should; or NAN. */
static double common_ratio(const AxisUse *use)
{
    double ratio = NAN;
    for (int64_t i = 0; i < use->extent; i++) {
        if (use->uses[i] != USE_WEIGHT)
            continue;
        if (fabs(use->ratios[i] - ratio) > 0.05 * fabs(ratio))
            return NAN;
        ratio = isnan(ratio) ? use->ratios[i] : ratio;
    }
    return !use->is_coarse && use->counts[USE_SAME] > use->counts[USE_WEIGHT] ? ratio : NAN;
}

/* Higher for an axis that says more. An input that is ignored whole shows on every axis. */
static int telling(const AxisUse *use)
{
    bool used = use->counts[USE_SAME] || use->counts[USE_WEIGHT];
    if (use->counts[USE_EXTRA])
        return 4;
    if (use->counts[USE_MISSING])
        return used ? 3 : 2;
    return isfinite(common_ratio(use));
}

const AxisUse *dependence_lead(const GArray *axes)
{
    const AxisUse *best = NULL;
    for (guint i = 0; i < axes->len; i++) {
        const AxisUse *use = &g_array_index(axes, AxisUse, i);
        if (telling(use) > (best ? telling(best) : 0))
            best = use;
    }
    return best;
}

static ShortString indices_text(const TensorSpec *input, const AxisUse *use, Use wanted)
{
    g_autofree uint8_t *hit = g_malloc0(use->extent);
    for (int64_t i = 0; i < use->extent; i++)
        hit[i] = use->uses[i] == wanted;
    return region_index_text(input, use->axis, hit);
}

char *dependence_describe(const Comparison *output, int64_t flat, const AxisUse *use)
{
    const TensorSpec *input = &output->problem->tensors[use->spec];
    ShortString element =
        text_short("%s%s", output->spec->name, layout_index_text(&output->spec->layout, flat).text);
    ShortString missing = indices_text(input, use, USE_MISSING);
    ShortString extra = indices_text(input, use, USE_EXTRA);
    if (use->counts[USE_MISSING] && use->counts[USE_EXTRA])
        return g_strdup_printf("%s depends on %s, where the reference has %s.", element.text,
                               extra.text, missing.text);
    if (use->counts[USE_EXTRA])
        return g_strdup_printf("%s depends on %s, and in the reference it does not.", element.text,
                               extra.text);
    if (use->counts[USE_MISSING])
        return g_strdup_printf("%s does not depend on %s, and in the reference it does.",
                               element.text, telling(use) > 2 ? missing.text : input->name);
    return g_strdup_printf("%s counts %s %.3g times as much as the reference does.", element.text,
                           indices_text(input, use, USE_WEIGHT).text, common_ratio(use));
}

static bool changes_same_element(const Comparison *output, const Expected *a, const Expected *b)
{
    for (int64_t flat = 0; flat < output->elements; flat++) {
        double want = handle_at(output->want, flat);
        if (isfinite(want) && handle_at(a->want, flat) != want && handle_at(b->want, flat) != want)
            return true;
    }
    return false;
}

unsigned dependence_summed_axes(DiagnosisContext *diagnosis, int spec)
{
    const Session *session = diagnosis->session;
    const Layout *layout = &session->problem->tensors[spec].layout;
    unsigned summed = 0;
    for (int axis = 0; can_change(session->problem, spec) && axis < layout->rank; axis++) {
        int64_t extent = layout->shape[axis];
        if (extent < 2)
            continue;
        g_autoptr(GArray) low = with_slice_changed(session, spec, axis, 0, extent / 2, 0);
        g_autoptr(GArray) high = with_slice_changed(session, spec, axis, extent / 2, extent, 0);
        g_autoptr(GArray) first = reference_with(diagnosis, low);
        g_autoptr(GArray) second = reference_with(diagnosis, high);
        if (first && second &&
            changes_same_element(diagnosis->sample->output, expected_at(first, diagnosis->spec),
                                 expected_at(second, diagnosis->spec)))
            summed |= 1U << axis;
    }
    return summed;
}
