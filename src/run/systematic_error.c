#include "run/systematic_error.h"

#include "verify/drift.h"
#include "verify/mismatch_sample.h"

enum {
    MIN_ROW = 16,
    ROW_SAMPLES = 64,
};

/* One rounded temporary that the whole output shares repeats its error about one time in four. The
 * steps are uneven, so as not to fall in with the spacing of a format. */
static const double factors[] = {0.991, 0.977, 0.968, 0.947, 0.939,
                                 0.984, 0.923, 0.957, 0.962, 0.931};

/* Keeps the wrong elements that neither a rounded constant nor an absorbed term would give, since
 * both of those are rounding that comes again. */
static void keep_suspects(MismatchSample *sample, const Comparison *output)
{
    int kept = 0;
    for (int i = 0; i < sample->wrong_count; i++) {
        const Element *element = &sample->wrong[i];
        double error = element->got - element->want;
        double limit = output->drift.limit[error * element->want > 0] - output->bound.growth;
        if (fabs(error) > element->allowed + limit * fabs(element->want) &&
            !drift_may_be_absorbed(output, element))
            sample->wrong[kept++] = *element;
    }
    sample->wrong_count = kept;
}

static bool errors_recur(const MismatchSample *suspects, const Comparison *again)
{
    int64_t flats[WRONG_SAMPLES];
    for (int i = 0; i < suspects->wrong_count; i++)
        flats[i] = suspects->wrong[i].flat;
    comparison_prefetch(again, flats, suspects->wrong_count);
    Recurrence recurrence = {0};
    for (int i = 0; i < suspects->wrong_count; i++)
        drift_add_recurrence(&recurrence, again, &suspects->wrong[i]);
    return fabs(recurrence.sum - recurrence.count) < 0.5 * recurrence.count;
}

static bool is_in_row_of_zeros(const MismatchSample *sample, int64_t flat)
{
    int64_t length = sample->shape.rank ? sample->shape.shape[sample->shape.rank - 1] : 1;
    for (int64_t i = 0; i < length; i += length / ROW_SAMPLES + 1)
        if (handle_at(sample->output->got, flat - flat % length + i) != 0)
            return false;
    return length >= MIN_ROW;
}

/* On inputs far from zero the noise can be wider than the output. Rounding may then absorb single
 * values, as in exp(x) - 1. This keeps the large values that are lost with their whole row. */
static void keep_zeros(MismatchSample *sample)
{
    double largest = 0;
    for (int i = 0; i < sample->wrong_count; i++)
        largest = fmax(largest, fabs(sample->wrong[i].want));
    for (int i = 0; i < sample->right_count; i++)
        largest = fmax(largest, fabs(sample->right[i].want));
    int kept = 0;
    for (int i = 0; i < sample->wrong_count; i++)
        if (sample->wrong[i].got == 0 && fabs(sample->wrong[i].want) >= largest / 4 &&
            is_in_row_of_zeros(sample, sample->wrong[i].flat))
            sample->wrong[kept++] = sample->wrong[i];
    sample->wrong_count = kept;
}

static bool zeros_stay(const MismatchSample *zeros, const Comparison *again)
{
    int staying = 0;
    for (int i = 0; i < zeros->wrong_count; i++) {
        Element element = comparison_element(again, zeros->wrong[i].flat);
        staying += element.got == 0 && element.want != 0;
    }
    return 2 * staying > zeros->wrong_count;
}

bool systematic_error_test(Session *session, const Comparison *output, const Comparison *strict)
{
    g_assert(output->mismatches == 0 && output->spec == strict->spec);
    g_autofree MismatchSample *suspects = mismatch_sample_new(strict);
    keep_suspects(suspects, output);
    g_autofree MismatchSample *zeros = mismatch_sample_new(strict);
    keep_zeros(zeros);
    bool stuck = zeros->wrong_count > 0;
    bool drifting = strict->mismatches && drift_is_evident(&output->drift);
    bool recurring = suspects->wrong_count > 0;
    int spec = (int)(output->spec - session->problem->tensors);
    for (size_t i = 0; i < G_N_ELEMENTS(factors) && (drifting || recurring || stuck); i++) {
        g_autoptr(Comparison) again = session_perturb(session, spec, factors[i]);
        if (!again)
            return false;
        Drift drift = drift_measure(again);
        drifting &= drift_recurs(&output->drift, &drift);
        recurring &= errors_recur(suspects, again);
        stuck &= zeros_stay(zeros, again);
    }
    return drifting || recurring || stuck;
}
