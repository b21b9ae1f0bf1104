#include "verify/mismatch_sample.h"

static bool is_written_wrong(uint8_t grade)
{
    return grade >= GRADE_WRONG && grade != GRADE_UNWRITTEN;
}

/* One from each of `count` equal parts of `total`. The jitter keeps a sample from falling in step
 * with a tile. */
static int64_t pick(int index, int count, int64_t total)
{
    int64_t start = total * index / count, end = total * (index + 1) / count;
    return start + (int64_t)(((index + 1) * UINT64_C(0x9E3779B97F4A7C15)) >> 20) % (end - start);
}

static int take_sample(const Comparison *output, bool wrong, int64_t total, int most,
                       Element *elements)
{
    int count = (int)MIN(total, most);
    int64_t flat = -1, seen = 0;
    for (int i = 0; i < count; i++) {
        for (int64_t wanted = pick(i, count, total); seen <= wanted;) {
            uint8_t grade = comparison_grades(output)[++flat];
            seen += wrong ? is_written_wrong(grade) : grade < GRADE_WRONG;
        }
        elements[i] = comparison_element(output, flat);
    }
    return count;
}

MismatchSample *mismatch_sample_new(const Comparison *output)
{
    MismatchSample *sample = g_new(MismatchSample, 1);
    sample->output = output;
    sample->name = output->spec->name;
    sample->shape = layout_packed(&output->spec->layout);
    sample->written = output->mismatches - output->unwritten;
    sample->wrong_count = take_sample(output, true, sample->written, WRONG_SAMPLES, sample->wrong);
    sample->right_count = take_sample(output, false, output->elements - output->mismatches,
                                      RIGHT_SAMPLES, sample->right);
    return sample;
}

bool mismatch_sample_fits(const MismatchSample *sample, double got, const Expected *expected,
                          int64_t flat)
{
    if (flat < 0 || flat >= sample->output->elements)
        return false;
    expected = expected ? expected : &sample->output->expected;
    return comparison_outcome(sample->output, expected, flat, got) <= JUDGED_WITHIN;
}

bool mismatch_sample_varies(const MismatchSample *sample)
{
    double first = NAN;
    for (int i = 0; i < sample->wrong_count; i++) {
        double got = sample->wrong[i].got;
        if (isfinite(got) && isfinite(first) && got != first)
            return true;
        first = isfinite(got) ? got : first;
    }
    return false;
}
