/* The narrowest setting that takes in errors which are known to be rounding. */
#include "diagnose/detectors.h"
#include "diagnose/rerun.h"
#include "verify/drift.h"
#include "verify/grading.h"

enum {
    RTOLS = 48,
    REFITS = 16,
    SAMPLES = 1023,
};

/* Other inputs of the same kind give a somewhat different worst error. */
#define HEADROOM 1.25

/* From the finest to the coarsest. */
static const char *const narrow_types[] = {"f32", "f16", "bf16"};

static bool is_coarser(const Format *format, const Format *than)
{
    return than && than->kind == FORMAT_FLOAT && format->mantissa_bits < than->mantissa_bits;
}

/* Whether only the reference's view of the case changed. */
static bool keeps_formats(const Problem *problem, const Problem *other)
{
    if (!other || other->tensor_count != problem->tensor_count ||
        other->compute != problem->compute)
        return false;
    for (int i = 0; i < problem->tensor_count; i++)
        if (other->tensors[i].format != problem->tensors[i].format)
            return false;
    return true;
}

/* An operation may have a param for the type of one temporary, which widens the bound only by what
 * that temporary can do. */
static bool advise_param(DiagnosisContext *diagnosis, const Comparison *own, Finding *finding)
{
    const Problem *problem = diagnosis->session->problem;
    for (size_t t = 0; t < G_N_ELEMENTS(narrow_types); t++) {
        /* A pass has shown no temporary coarser than its output. */
        if (!own->mismatches && format_find(narrow_types[t]) != own->spec->format)
            continue;
        for (int i = 0; i < problem->param_count; i++) {
            const Param *param = &problem->params[i];
            if (param->value.kind != VALUE_WORD ||
                !is_coarser(format_find(narrow_types[t]), format_find(param->value.word)))
                continue;
            ShortString setting = text_short("%s=%s", param->name, narrow_types[t]);
            g_autoptr(Problem) other = rerun_resolve(diagnosis, setting.text);
            if (!keeps_formats(problem, other))
                continue;
            g_autoptr(Rerun) rerun =
                rerun_run(diagnosis, &(Experiment){.settings = (char *[]){setting.text, NULL}});
            const Comparison *output = rerun_output(rerun, own->spec->name);
            if (!output || output->mismatches || (output->noisy && !own->mismatches))
                continue;
            finding_append(finding, "They fit %s: %s. State that if it is meant.", param->name,
                           narrow_types[t]);
            finding_set(finding, "%s", setting.text);
            return true;
        }
    }
    return false;
}

static int by_size(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* The median of |want|, or else of what a comparison allows. */
static double median_of(const Comparison *output, bool allowed)
{
    double sizes[SAMPLES] = {0};
    int64_t count = MIN(output->elements, SAMPLES), finite = 0;
    for (int64_t i = 0; i < count; i++) {
        Element element = comparison_sample(output, i, count);
        if (isfinite(element.want) && element.want != 0)
            sizes[finite++] = allowed ? element.allowed : fabs(element.want);
    }
    qsort(sizes, (size_t)finite, sizeof *sizes, by_size);
    return sizes[finite / 2];
}

static double rounded_up(double value)
{
    double unit = value > 0 ? pow(10, floor(log10(value)) - 1) : 1;
    return ceil(value / unit) * unit;
}

/* For each of a series of rtols, the atol that the errors so far need. */
typedef struct {
    double rtols[RTOLS], atols[RTOLS];
} Needs;

static void needs_add(Needs *needs, const Comparison *output, double got, double want)
{
    double error = fabs(got - want), size = fabs(want);
    if (!isfinite(error) || size > output->spec->format->max)
        return;
    for (int r = 0; r < RTOLS; r++)
        needs->atols[r] = MAX(needs->atols[r], error - needs->rtols[r] * size);
}

/* The pair that allows least to an element of the usual size. */
static Tolerance needs_best(const Needs *needs, double usual)
{
    const double *rtols = needs->rtols, *atols = needs->atols;
    int best = 0;
    for (int r = 1; r < RTOLS; r++)
        if (atols[r] + rtols[r] * usual < atols[best] + rtols[best] * usual)
            best = r;
    return (Tolerance){.kind = TOLERANCE_GIVEN,
                       .rtol = rounded_up(HEADROOM * rtols[best]),
                       .atol = rounded_up(HEADROOM * atols[best])};
}

/* Starts from the sample, and adds the worst element that the device finds outside the fit. False
 * if some still are. */
static bool fit_on_device(Needs *needs, const MismatchSample *sample, double usual)
{
    const Comparison *output = sample->output;
    for (int i = 0; i < sample->wrong_count; i++)
        needs_add(needs, output, sample->wrong[i].got, sample->wrong[i].want);
    for (int round = 0; round < REFITS; round++) {
        g_autoptr(Comparison) other =
            grading_regrade(output, needs_best(needs, usual), output->bound.compute);
        if (!other->mismatches)
            return true;
        needs_add(needs, output, other->worst.got, other->worst.want);
    }
    return false;
}

static Tolerance fit_tolerance(const MismatchSample *sample, double usual)
{
    const Comparison *output = sample->output;
    Needs needs = {0};
    double step = pow(0.25 / (output->bound.epsilon / 2), 1.0 / (RTOLS - 2));
    for (int r = 1; r < RTOLS; r++)
        needs.rtols[r] = output->bound.epsilon / 2 * pow(step, r - 1);
    if (output->remote_grades && output->elements > MAX_SCANNED &&
        fit_on_device(&needs, sample, usual))
        return needs_best(&needs, usual);
    HandleWindow got = {.tensor = output->got}, want = {.tensor = output->want};
    for (int64_t flat = 0, misses = handle_misses(); flat < output->elements; flat++) {
        needs_add(&needs, output, handle_window_at(&got, flat), handle_window_at(&want, flat));
        if (flat % HANDLE_CHUNK == 0 && handle_misses() != misses)
            break;
    }
    return needs_best(&needs, usual);
}

/* The finest compute type under which it passes, and what that allows a usual element; or NULL. */
static const Format *fit_compute(const Comparison *output, double *allowed)
{
    for (size_t t = 0; t < G_N_ELEMENTS(narrow_types); t++) {
        const Format *format = format_find(narrow_types[t]);
        if (output->bound.tolerance.kind != TOLERANCE_DERIVED ||
            !is_coarser(format, output->bound.compute))
            continue;
        g_autoptr(Comparison) other = grading_regrade(output, output->bound.tolerance, format);
        if (other->mismatches || drift_is_evident(&other->drift))
            continue;
        *allowed = median_of(other, true);
        return format;
    }
    return NULL;
}

static void advise_steps(const Comparison *output, Finding *finding)
{
    g_autoptr(Comparison) other = grading_regrade(
        output, (Tolerance){.kind = TOLERANCE_STEPS, .steps = 1}, output->bound.compute);
    if (other->mismatches)
        return;
    finding_append(finding, "A tolerance of {steps: 1} allows them.");
    finding_set(finding, "%s.tolerance={steps: 1}", output->spec->name);
}

void tolerance_advice_give(DiagnosisContext *diagnosis, Finding *finding)
{
    g_assert(diagnosis->cause == CAUSE_ROUNDING);
    const Comparison *output = diagnosis->sample->output;
    if (advise_param(diagnosis, output, finding))
        return;
    if (output->spec->format->kind != FORMAT_FLOAT) {
        advise_steps(output, finding);
        return;
    }
    double usual = median_of(output, false), by_compute = INFINITY;
    Tolerance fit = fit_tolerance(diagnosis->sample, usual);
    double by_tolerance = fit.atol + fit.rtol * usual;
    const Format *compute = fit_compute(output, &by_compute);
    if (by_compute < 16 * by_tolerance)
        finding_append(finding,
                       "They are as large as arithmetic in %s gives, and the kernel states %s.",
                       compute->name, output->bound.compute->name);
    finding_append(finding, "Look for a narrow sum or temporary, or a formula that cancels.");
    if (by_compute <= by_tolerance) {
        finding_append(finding, "State compute: %s if that is meant.", compute->name);
        finding_set(finding, "kernel.compute=%s", compute->name);
        return;
    }
    ShortString text = text_short("{rtol: %.2g, atol: %.2g}", fit.rtol, fit.atol);
    finding_append(finding, "If that is meant, %s is the narrowest tolerance for these inputs.",
                   text.text);
    finding_set(finding, "%s.tolerance=%s", output->spec->name, text.text);
}

Finding *tolerance_advice_find_param(DiagnosisContext *diagnosis, const Comparison *output)
{
    if (!output->noisy || output->bound.compute->bits <= 16)
        return NULL;
    g_autoptr(Finding) finding = finding_new(
        FINDING_PRECISION, output->spec->name,
        "Some errors of %s pass only because the bound allows for temporaries in %s. On other "
        "inputs they may exceed it.",
        output->spec->name, output->spec->format->name);
    return advise_param(diagnosis, output, finding) ? g_steal_pointer(&finding) : NULL;
}
