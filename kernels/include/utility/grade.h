/* One byte for each element, which says how wrong it is, and the tally of an output's grades. The
 * host and a device share all of it. */
#pragma once

#include "bound.h"

/* A larger grade is worse. Between the named ones, a grade
 * is about GRADE_LIMIT + GRADES_PER_DECADE log10(error / allowed). */
enum {
    GRADES_PER_DECADE = 16,
    GRADE_EXACT = 0,        /* the reference, rounded to the output's format */
    GRADE_LIMIT = 64,       /* the worst that is within the bound */
    GRADE_EXCUSED = 65,     /* beyond it, but overflow or a flushed subnormal explains that */
    GRADE_WRONG = 66,       /* the least mismatch */
    GRADE_FAR = 253,        /* the worst finite one */
    GRADE_NON_FINITE = 254, /* got or want is NaN or infinite, and the other is not the same */
    GRADE_UNWRITTEN = 255,
    GRADE_COUNT = 256,
};

/* The index of no element, in a tally. It sorts after every other. */
#define NO_FLAT 0x7fffffffffffffffLL

/* A float's bits are close enough to its logarithm for choosing a colour. */
PORTABLE int grade_between(double ratio, int least, int most)
{
    float octaves = (float)(int32_t)bits_of_float((float)ratio) / (1 << 23) - 127;
    const float per_octave = 0.30102999566398120 * GRADES_PER_DECADE;
    int grade = GRADE_LIMIT + 1 + (int)(octaves * per_octave + 1024) - 1024;
    return grade > most ? most : grade < least ? least : grade;
}

PORTABLE int grade_within(double ratio)
{
    return grade_between(ratio, GRADE_EXACT + 1, GRADE_LIMIT);
}

/* All that decides an element's grade. A pointer is NULL where the reference has no such value;
 * src/verify/comparison.h says what each is. */
typedef struct {
    double got;
    double want;
    const double *magnitude;
    const double *flushed;
    const double *finite;
    bool unwritten;
} ElementValues;

typedef struct {
    double allowed;
    double ratio; /* error over allowed; infinite if there is no number to compare */
    int grade;
} Graded;

/* Whether the inputs excuse a mismatch. Hardware may read a subnormal input as zero. And where an
 * infinite term meets finite ones that overflow, the result may be either NaN or infinite. */
PORTABLE bool inputs_excuse(const Bound *bound, const ElementValues *values)
{
    if (values->finite && !is_finite_double(values->got) && !is_finite_double(values->want) &&
        bound_overflows(bound, fabs(*values->finite)))
        return true;
    return values->flushed &&
           bound_judge(bound, values->got, *values->flushed, values->magnitude).outcome <=
               JUDGED_EXCUSED;
}

PORTABLE Graded grade_element(const Bound *bound, const ElementValues *values)
{
    Judgement judged = bound_judge(bound, values->got, values->want, values->magnitude);
    Graded graded = {judged.allowed, judged.ratio, GRADE_NON_FINITE};
    if (values->unwritten) {
        graded.grade = GRADE_UNWRITTEN;
        graded.ratio = INFINITY;
    } else if (judged.outcome == JUDGED_EXACT) {
        graded.grade = GRADE_EXACT;
    } else if (judged.outcome == JUDGED_WITHIN) {
        graded.grade = grade_within(judged.ratio);
    } else if (judged.outcome == JUDGED_EXCUSED || inputs_excuse(bound, values)) {
        graded.grade = GRADE_EXCUSED;
        graded.ratio = 0;
    } else if (judged.outcome == JUDGED_WRONG) {
        graded.grade = grade_between(judged.ratio, GRADE_WRONG, GRADE_FAR);
    }
    return graded;
}

typedef struct {
    int64_t graded; /* every element that was looked at */
    int64_t mismatches, non_finite, unwritten, excused;
    int64_t first, worst; /* or NO_FLAT */
    double worst_ratio;
    int64_t noisy; /* elements that are within the bound only by its allowance for noise */
} Tally;

PORTABLE Tally tally_empty(void)
{
    Tally tally = {0, 0, 0, 0, 0, NO_FLAT, NO_FLAT, -1, 0};
    return tally;
}

/* Ties go to the lower index, so that the answer does not depend on the threads. */
PORTABLE void tally_note_ratio(Tally *tally, int64_t flat, double ratio)
{
    if (ratio > tally->worst_ratio || (ratio == tally->worst_ratio && flat < tally->worst)) {
        tally->worst = flat;
        tally->worst_ratio = ratio;
    }
}

PORTABLE bool needs_noise(const Bound *bound, const ElementValues *values, const Graded *graded)
{
    if (bound->noise == 0 || graded->grade == GRADE_EXACT || graded->grade > GRADE_LIMIT)
        return false;
    double given = values->magnitude ? *values->magnitude : values->want;
    double noise = bound_noise(bound, bound_magnitude(bound, values->want, given));
    return fabs(values->got - values->want) > graded->allowed - noise;
}

/* Grades the element, adds it to the tally, and returns its grade. */
PORTABLE uint8_t tally_grade(Tally *tally, const Bound *bound, int64_t flat,
                             const ElementValues *values)
{
    Graded graded = grade_element(bound, values);
    tally->graded++;
    tally->noisy += needs_noise(bound, values, &graded);
    tally_note_ratio(tally, flat, graded.ratio);
    if (graded.grade > GRADE_LIMIT) {
        tally->excused += graded.grade == GRADE_EXCUSED;
        tally->non_finite += graded.grade == GRADE_NON_FINITE;
        tally->unwritten += graded.grade == GRADE_UNWRITTEN;
        tally->mismatches += graded.grade >= GRADE_WRONG;
        if (graded.grade >= GRADE_WRONG && flat < tally->first)
            tally->first = flat;
    }
    return (uint8_t)graded.grade;
}

PORTABLE void tally_add(Tally *sum, const Tally *part)
{
    sum->graded += part->graded;
    sum->mismatches += part->mismatches;
    sum->non_finite += part->non_finite;
    sum->unwritten += part->unwritten;
    sum->excused += part->excused;
    sum->noisy += part->noisy;
    sum->first = part->first < sum->first ? part->first : sum->first;
    tally_note_ratio(sum, part->worst, part->worst_ratio);
}

/* What one pass over a reference's doubles finds. */
typedef struct {
    int64_t poisoned;       /* elements with every bit set, which the reference never wrote */
    int64_t first_poisoned; /* or NO_FLAT */
    int64_t counted;        /* the elements in `squares` */
    double squares;
    int64_t largest; /* the first element of the greatest size below the limit, or NO_FLAT */
    double largest_size;
} Overview;

PORTABLE Overview overview_empty(void)
{
    Overview overview = {0, NO_FLAT, 0, 0, NO_FLAT, -1};
    return overview;
}

PORTABLE void overview_add(Overview *sum, const Overview *part)
{
    sum->poisoned += part->poisoned;
    if (part->first_poisoned < sum->first_poisoned)
        sum->first_poisoned = part->first_poisoned;
    sum->counted += part->counted;
    sum->squares += part->squares;
    if (part->largest_size > sum->largest_size ||
        (part->largest_size == sum->largest_size && part->largest < sum->largest)) {
        sum->largest = part->largest;
        sum->largest_size = part->largest_size;
    }
}

/* Elements come in flat order. */
PORTABLE void overview_note(Overview *overview, int64_t flat, double value, double limit)
{
    double size = fabs(value);
    /* Leaves out NaN, infinity and whatever could overflow the sum. */
    if (size < 1e140) {
        overview->squares += size * size;
        overview->counted++;
    } else if (bits_of_double(value) == ~0ULL && !overview->poisoned++) {
        overview->first_poisoned = flat;
    }
    if (size > overview->largest_size && size < limit) {
        overview->largest = flat;
        overview->largest_size = size;
    }
}
