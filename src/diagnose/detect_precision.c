/* Small errors: are they rounding, or a small fault?
 *
 * Their size cannot tell, since a term dropped from a long sum is as small as rounding. Two
 * experiments can. When every input moves by a few per cent, each step of the kernel rounds anew,
 * while a wrong term, count or constant gives much the same error again. And on small whole numbers
 * a sum is exact in any type and order. Only errors that both call rounding get advice. */
#include "diagnose/detectors.h"
#include "diagnose/patterns/patterns.h"
#include "diagnose/rerun.h"
#include "run/replay/replay_run.h"
#include "run/replay/shadow.h"
#include "run/traced_run.h"
#include "verify/drift.h"

enum {
    PERTURBATIONS = 3,
};

/* The mean is 1 for a fault, and for rounding 0, as nearly as so many elements can show. */
static bool error_recurs(const Recurrence *recurrence)
{
    return recurrence->count &&
           recurrence->sum / recurrence->count > CLAMP(1.25 / sqrt(recurrence->count), 0.2, 0.7);
}

static Element further_out(Element one, Element other)
{
    return fabs(other.got - other.want) > fabs(one.got - one.want) ? other : one;
}

/* Of the sample alone, if the output is huge. */
static Element largest_error(const MismatchSample *sample)
{
    const Comparison *output = sample->output;
    Element largest = output->worst;
    for (int i = 0; output->elements > MAX_SCANNED && i < sample->wrong_count; i++)
        largest = further_out(largest, sample->wrong[i]);
    for (int64_t flat = 0; output->elements <= MAX_SCANNED && flat < output->elements; flat++)
        if (comparison_grades(output)[flat] >= GRADE_WRONG)
            largest = further_out(largest, comparison_element(output, flat));
    return largest;
}

Cause detect_precision_perturb(DiagnosisContext *diagnosis)
{
    const MismatchSample *sample = diagnosis->sample;
    /* A fault in a few elements must not hide among many that are only rounded. */
    Element extremes[] = {sample->output->worst, largest_error(sample)};
    Recurrence sampled = {0}, extreme[G_N_ELEMENTS(extremes)] = {{0}};
    int rounds = context_is_small(diagnosis) || sample->wrong_count < 8 ? PERTURBATIONS : 1;
    for (int round = 1; round <= rounds && context_can_run(diagnosis); round++) {
        g_autoptr(Comparison) again =
            session_perturb(diagnosis->session, diagnosis->spec, 1 - 0.011 * round);
        context_restore(diagnosis);
        for (int i = 0; again && i < sample->wrong_count; i++)
            drift_add_recurrence(&sampled, again, &sample->wrong[i]);
        for (size_t i = 0; again && i < G_N_ELEMENTS(extremes); i++)
            drift_add_recurrence(&extreme[i], again, &extremes[i]);
    }
    if (error_recurs(&sampled))
        return CAUSE_LOGIC;
    /* Errors that vanish depended on the exact input values, and rounding errors do not. */
    bool vanish = sampled.squares <= 0.005 * sampled.count;
    return vanish || error_recurs(&extreme[0]) || error_recurs(&extreme[1]) ? CAUSE_UNKNOWN
                                                                            : CAUSE_ROUNDING;
}

/* CAUSE_UNKNOWN unless the reference gives whole numbers for whole inputs. */
static Cause try_whole_numbers(DiagnosisContext *diagnosis)
{
    if (!comparison_has_separate_sums(diagnosis->sample->output))
        return CAUSE_UNKNOWN;
    g_auto(GStrv) settings = rerun_generators(diagnosis, "integers -1 2");
    g_autoptr(Rerun) rerun = rerun_run(diagnosis, &(Experiment){.settings = settings});
    const Comparison *output = rerun_output(rerun, diagnosis->sample->name);
    if (!output || !comparison_is_whole(output))
        return CAUSE_UNKNOWN;
    /* Even bf16 holds the partial sums on the way to a result this small. */
    const double most_exact = 64;
    for (int64_t flat = 0; flat < output->elements; flat++) {
        if (comparison_grades(output)[flat] == GRADE_EXACT ||
            fabs(handle_at(output->want, flat)) > most_exact)
            continue;
        Element element = comparison_element(output, flat);
        if (!(fabs(element.got - element.want) < 0.5) &&
            format_nearest(output->spec->format, element.want) == element.want)
            return CAUSE_LOGIC;
    }
    return CAUSE_ROUNDING;
}

/* Whether the worst element is as wrong when its operations are done in double. That takes a build
 * for the machine engine, so a plain run on the source engine does without. */
static bool is_wrong_in_double(DiagnosisContext *diagnosis)
{
    const Result *result = diagnosis->result;
    const Session *session = diagnosis->session;
    Comparison *output = (Comparison *)diagnosis->sample->output;
    if (!(result->traced || result->engine == ENGINE_MACHINE) || !traced_run_is_small(session) ||
        !context_can_run(diagnosis))
        return false;
    Target target = device_target(&result->device);
    target.engine = ENGINE_MACHINE;
    g_autoptr(Problem) problem = problem_resolve(session->problem->origin, &target, NULL);
    const ReplaySubject subject = {.device = session->device,
                                   .cache = session->cache,
                                   .problem = problem,
                                   .code = result->engine == ENGINE_MACHINE ? REPLAY_SAME_CODE
                                                                            : REPLAY_UNPACKED};
    g_autoptr(Origin) origin =
        problem ? replay_run_origin(&subject, output->spec->name, output->worst.flat, NULL) : NULL;
    if (!origin || !origin_is_written(origin))
        return false;
    origin->output = comparison_ref(output);
    return shadow_evaluate(origin).verdict == SHADOW_AS_WRONG;
}

/* Sets the context's cause, and returns a sentence on what showed it. */
static const char *separate(DiagnosisContext *diagnosis)
{
    const Comparison *output = diagnosis->sample->output;
    static const char persist[] = "They stay when the inputs move a little, so they are not "
                                  "rounding.";
    if (!drift_can_be_tested(output))
        return "Without a reference and real inputs, no experiment tells rounding from a fault.";
    diagnosis->cause =
        output->expected.persistent ? CAUSE_LOGIC : detect_precision_perturb(diagnosis);
    if (diagnosis->cause == CAUSE_LOGIC)
        return persist;
    Cause whole = diagnosis->cause == CAUSE_ROUNDING ? try_whole_numbers(diagnosis) : CAUSE_UNKNOWN;
    if (whole == CAUSE_LOGIC) {
        diagnosis->cause = CAUSE_LOGIC;
        return "It is wrong on inputs of -1, 0 and 1 too, so they are not only rounding.";
    }
    if (whole == CAUSE_ROUNDING)
        return "They change when the inputs move a little, and it is exact on whole numbers, so "
               "they are rounding.";
    if (is_wrong_in_double(diagnosis)) {
        diagnosis->cause = CAUSE_LOGIC;
        return "The same operations in double are as wrong, so they are not rounding.";
    }
    if (diagnosis->cut_short) {
        diagnosis->cause = CAUSE_UNKNOWN;
        return "The experiments ran out before they told rounding from a fault.";
    }
    return diagnosis->cause == CAUSE_ROUNDING
               ? "They change when the inputs move a little, as rounding errors do."
               : "Moving the inputs a little did not tell rounding from a fault.";
}

Hypothesis detect_precision(DiagnosisContext *diagnosis)
{
    const MismatchSample *sample = diagnosis->sample;
    const Comparison *output = sample->output;
    ErrorSize size = rounding_measure(sample);
    if (!size.small)
        return (Hypothesis){0};
    const char *reason = separate(diagnosis);
    bool rounding = diagnosis->cause == CAUSE_ROUNDING;
    bool narrow = size.held && diagnosis->cause != CAUSE_LOGIC;
    Finding *finding = hypothesis_finding(
        sample, rounding || narrow ? FINDING_PRECISION : FINDING_UNEXPLAINED, sample->wrong_count);
    finding->evidence.format = size.held;
    finding_append(
        finding,
        "%s %s out by about %.2g of the size of the values, and by %.2g at worst: up to %.3g times "
        "what is allowed. %s",
        finding_subject(finding).text, finding_verb(finding, "is", "are"), size.usual, size.worst,
        output->worst.ratio, reason);
    if (size.held)
        finding_append(finding,
                       "Each of them is exactly a value of %s, so it was held in that type.",
                       finding->evidence.format->name);
    Strength strength = STRENGTH_HINT;
    if (rounding) {
        tolerance_advice_give(diagnosis, finding);
        strength = narrow ? STRENGTH_MODEL : STRENGTH_ROUNDING;
    } else if (diagnosis->cause == CAUSE_LOGIC) {
        finding_append(finding, "Look for a missing term, a wrong count or constant, or an "
                                "approximate formula.");
    }
    Hypothesis hypothesis = hypothesis_from_sample(sample, finding, strength, sample->wrong_count);
    hypothesis.tried = rounding;
    finding->flat = output->worst.flat;
    return hypothesis;
}
