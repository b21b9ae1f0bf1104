#include "verify/mismatch_sample.h"

#include "verify/region.h"

/* One from each of `count` equal parts of `total`. The jitter keeps a sample from falling in step
 * with a tile. */
static int64_t pick(int index, int count, int64_t total)
{
    int64_t start = total * index / count, end = total * (index + 1) / count;
    return start + (int64_t)(((index + 1) * UINT64_C(0x9E3779B97F4A7C15)) >> 20) % (end - start);
}

/* Of the `total` elements whose grade is from `least` to `most`. */
static int take_sample(const Comparison *output, uint8_t least, uint8_t most, int64_t total,
                       int room, Element *elements)
{
    enum {
        STRIDE = 4096
    };
    const uint8_t *grades = comparison_grades(output);
    int count = (int)MIN(total, room);
    int64_t flats[WRONG_SAMPLES], next = 0, seen = 0;
    for (int i = 0; i < count; i++) {
        int64_t wanted = pick(i, count, total);
        for (; next + STRIDE < output->elements; next += STRIDE) {
            int64_t skipped = region_count(grades + next, STRIDE, least, most);
            if (seen + skipped > wanted)
                break;
            seen += skipped;
        }
        for (; seen <= wanted; next++)
            seen += grades[next] >= least && grades[next] <= most;
        flats[i] = next - 1;
    }
    comparison_prefetch(output, flats, count);
    for (int i = 0; i < count; i++)
        elements[i] = comparison_element(output, flats[i]);
    return count;
}

MismatchSample *mismatch_sample_new(const Comparison *output)
{
    MismatchSample *sample = g_new(MismatchSample, 1);
    sample->output = output;
    sample->name = output->spec->name;
    sample->shape = layout_packed(&output->spec->layout);
    sample->written = output->mismatches - output->unwritten;
    sample->wrong_count = take_sample(output, GRADE_WRONG, GRADE_NON_FINITE, sample->written,
                                      WRONG_SAMPLES, sample->wrong);
    sample->right_count =
        take_sample(output, GRADE_EXACT, GRADE_EXCUSED, output->elements - output->mismatches,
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
