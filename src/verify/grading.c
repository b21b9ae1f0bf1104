#include "verify/grading.h"

#include "tensor/simd.h"
#include "verify/drift.h"
#include "verify/power.h"

#include <float.h>

enum {
    CHUNK = HANDLE_CHUNK,
    PARALLEL_ELEMENTS = 1 << 17,
};

/* The fast path. Nearly every element is finite, of moderate magnitude, and within the derived
 * bound even without its noise. This grades those and sets their ratio of error to allowed. Any
 * other element gets a ratio of 2, which sends it to tally_grade. Returns the greatest
 * ratio. */
VECTORIZED static double grade_plain(const Bound *shared, const double *got, const double *want,
                                     const double *magnitudes, int count, double *restrict ratios,
                                     int32_t *restrict grades)
{
    const Bound bound = *shared;
    const double *sizes = magnitudes ? magnitudes : want;
    const double range = bound.compute->kind == FORMAT_FLOAT ? bound.compute->max : DBL_MAX;
    const double most_magnitude = MIN(range, bound.ceiling);
    /* Under a tolerance that is not derived, only an exact value is plain. */
    const double most_error = bound.tolerance.kind == TOLERANCE_DERIVED ? DBL_MAX : 0;
    double greatest = 0;
#pragma omp simd reduction(max : greatest)
    for (int i = 0; i < count; i++) {
        double error = fabs(got[i] - want[i]), ulp = bound_ulp(&bound, want[i]);
        double magnitude = fabs(sizes[i]) + bound.typical;
        double firm = bound_firm(&bound, want[i], magnitude);
        double ratio = error / (firm + bound_noise(&bound, magnitude));
        ratio = error <= MIN(firm, most_error) ? ratio : 2;
        ratios[i] = magnitude <= most_magnitude ? ratio : 2;
        grades[i] = (error > ulp / 2) * grade_within(ratios[i]);
        greatest = ratios[i] > greatest ? ratios[i] : greatest;
    }
    return greatest;
}

VECTORIZED static void narrow_grades(const int32_t *wide, int count, uint8_t *restrict grades)
{
#pragma omp simd
    for (int i = 0; i < count; i++)
        grades[i] = (uint8_t)wide[i];
}

/* NULL for no tensor. */
static const double *read_optional(const TensorHandle *tensor, int64_t first, int count,
                                   double *scratch)
{
    return tensor ? handle_range(tensor, first, count, scratch) : NULL;
}

/* A chunk of plain elements that are no worse than the tally's worst has nothing to add to it. */
static void grade_chunk(const Comparison *comparison, uint8_t *grades, int64_t first, int count,
                        Tally *tally)
{
    double scratch[5][CHUNK], ratios[CHUNK];
    int32_t plain[CHUNK];
    const Expected *expected = &comparison->expected;
    const double *got = handle_range(comparison->got, first, count, scratch[0]);
    const double *want = handle_range(expected->want, first, count, scratch[1]);
    const double *magnitudes = read_optional(expected->magnitude, first, count, scratch[2]);
    double greatest = grade_plain(&comparison->bound, got, want, magnitudes, count, ratios, plain);
    if (greatest <= MIN(tally->worst_ratio, 1) && !memchr(grades + first, GRADE_UNWRITTEN, count)) {
        narrow_grades(plain, count, grades + first);
        return;
    }
    const double *flushed = read_optional(expected->flushed, first, count, scratch[3]);
    const double *finite = read_optional(expected->finite, first, count, scratch[4]);
    for (int i = 0; i < count; i++) {
        bool unwritten = grades[first + i] == GRADE_UNWRITTEN;
        if (ratios[i] <= 1 && !unwritten) {
            grades[first + i] = plain[i];
            tally_note_ratio(tally, first + i, ratios[i]);
            continue;
        }
        ElementValues values = {.got = got[i],
                                .want = want[i],
                                .magnitude = magnitudes ? &magnitudes[i] : NULL,
                                .flushed = flushed ? &flushed[i] : NULL,
                                .finite = finite ? &finite[i] : NULL,
                                .unwritten = unwritten};
        grades[first + i] = tally_grade(tally, &comparison->bound, first + i, &values);
    }
}

static Tally grade_all(const Comparison *comparison, uint8_t *grades)
{
    Tally sum = tally_empty();
    int64_t elements = comparison->elements;
    bool missed = false;
#pragma omp parallel reduction(| : missed) if (elements > PARALLEL_ELEMENTS)
    {
        Tally own = tally_empty();
        int64_t misses = handle_misses();
#pragma omp for schedule(dynamic, 16) nowait
        for (int64_t first = 0; first < elements; first += CHUNK)
            if (handle_misses() == misses)
                grade_chunk(comparison, grades, first, MIN(CHUNK, elements - first), &own);
        missed = handle_misses() != misses;
#pragma omp critical
        tally_add(&sum, &own);
    }
    if (missed)
        handle_note_miss();
    return sum;
}

void grading_mark_unwritten(const TensorHandle *first, const Relaunch *relaunch, uint8_t mark,
                            uint8_t *marks)
{
    int64_t elements = handle_elements(first);
    const uint64_t first_poison = relaunch->poisons[0], second_poison = relaunch->poisons[1];
    bool missed = false;
#pragma omp parallel for reduction(| : missed) if (elements > PARALLEL_ELEMENTS)
    for (int64_t start = 0; start < elements; start += CHUNK) {
        uint64_t a[CHUNK], b[CHUNK];
        int64_t count = MIN(CHUNK, elements - start), misses = handle_misses();
        handle_read_codes(first, start, count, a);
        handle_read_codes(relaunch->second, start, count, b);
        for (int64_t i = 0; i < count; i++)
            marks[start + i] = a[i] == first_poison && b[i] == second_poison ? mark : 0;
        missed |= handle_misses() != misses;
    }
    if (missed)
        handle_note_miss();
}

static Tally grade(Comparison *comparison, const Relaunch *relaunch)
{
    Tally tally;
    comparison->remote_grades = remote_grading_run(comparison, relaunch, &tally);
    if (comparison->remote_grades)
        return tally;
    comparison->host_grades = g_malloc0(comparison->elements + 1);
    if (relaunch)
        grading_mark_unwritten(comparison->got, relaunch, GRADE_UNWRITTEN, comparison->host_grades);
    return grade_all(comparison, comparison->host_grades);
}

/* What could not be read must never pass. */
static Tally fail_all(Comparison *comparison)
{
    if (!comparison->host_grades)
        comparison->host_grades = g_malloc(comparison->elements + 1);
    memset(comparison->host_grades, GRADE_FAR, comparison->elements);
    return (Tally){.mismatches = comparison->elements};
}

static void note_tally(Comparison *comparison, const Tally *tally)
{
    comparison->mismatches = tally->mismatches;
    comparison->non_finite = tally->non_finite;
    comparison->unwritten = tally->unwritten;
    comparison->excused = tally->excused;
    comparison->noisy = tally->noisy;
    comparison->first = comparison->worst = (Element){.flat = -1};
    if (tally->worst == NO_FLAT)
        return;
    const int64_t flats[] = {tally->worst, tally->first};
    comparison_prefetch(comparison, flats, tally->first == NO_FLAT ? 1 : 2);
    comparison->worst = comparison_element(comparison, tally->worst);
    if (tally->first != NO_FLAT)
        comparison->first = comparison_element(comparison, tally->first);
}

/* `rules` is the output, or a copy of it with another tolerance. */
static Comparison *compare(Comparison fields, const TensorSpec *rules, const Format *compute,
                           const Relaunch *relaunch)
{
    int64_t misses = handle_misses();
    const Expected *expected = &fields.expected;
    Comparison *comparison = g_atomic_rc_box_new(Comparison);
    *comparison = (Comparison){
        .problem = problem_ref(fields.problem),
        .spec = fields.spec,
        .got = handle_ref(fields.got),
        .want = expected->want,
        .elements = layout_elements(&rules->layout),
        .bound = bound_new(rules, compute, expected->want, expected->magnitude),
        .expected = {.want = handle_ref(expected->want),
                     .magnitude = handle_ref(expected->magnitude),
                     .flushed = handle_ref(expected->flushed),
                     .finite = handle_ref(expected->finite),
                     .persistent = expected->persistent},
    };
    if (expected->persistent)
        comparison->bound.noise = 0;
    Tally tally = grade(comparison, relaunch);
    if (handle_misses() != misses)
        tally = fail_all(comparison);
    note_tally(comparison, &tally);
    if (!comparison->mismatches) {
        comparison->drift = drift_measure(comparison);
        comparison->power = power_measure(comparison);
    }
    return comparison;
}

Comparison *grading_compare(Problem *problem, const TensorSpec *output, TensorHandle *got,
                            const Expected *expected, const Relaunch *relaunch)
{
    Comparison fields = {.problem = problem, .spec = output, .got = got, .expected = *expected};
    return compare(fields, output, problem->compute, relaunch);
}

Comparison *grading_regrade(const Comparison *comparison, Tolerance tolerance,
                            const Format *compute)
{
    TensorSpec changed = *comparison->spec;
    changed.tolerance = tolerance;
    Comparison fields = {.problem = comparison->problem,
                         .spec = comparison->spec,
                         .got = comparison->got,
                         .expected = comparison->expected};
    return compare(fields, &changed, compute, NULL);
}
