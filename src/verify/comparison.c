#include "verify/comparison.h"

#include "device/remote_tensor.h"
#include "verify/sample.h"

#include <stdatomic.h>

const char comparison_grade_legend[] =
    ". within  1 2 3 up to 10x 100x 1000x over  # more  N NaN/Inf  U unwritten";

void expected_clear(Expected *expected)
{
    g_clear_pointer(&expected->want, handle_unref);
    g_clear_pointer(&expected->magnitude, handle_unref);
    g_clear_pointer(&expected->flushed, handle_unref);
    g_clear_pointer(&expected->finite, handle_unref);
}

/* NULL for no tensor, and else `value`. */
static const double *read_optional(const TensorHandle *tensor, int64_t flat, double *value)
{
    return tensor ? handle_range(tensor, flat, 1, value) : NULL;
}

int comparison_outcome(const Comparison *comparison, const Expected *expected, int64_t flat,
                       double got)
{
    double magnitude;
    return bound_judge(&comparison->bound, got, handle_at(expected->want, flat),
                       read_optional(expected->magnitude, flat, &magnitude))
        .outcome;
}

Comparison *comparison_ref(Comparison *comparison)
{
    return g_atomic_rc_box_acquire(comparison);
}

static void clear(void *box)
{
    Comparison *comparison = box;
    g_free(comparison->host_grades);
    g_free(comparison->stand_in_grades);
    handle_unref(comparison->remote_grades);
    expected_clear(&comparison->expected);
    handle_unref(comparison->got);
    problem_unref(comparison->problem);
}

void comparison_unref(Comparison *comparison)
{
    if (comparison)
        g_atomic_rc_box_release_full(comparison, clear);
}

/* Sets a member that is written once, unless another thread has. Takes over `grades`. */
static const uint8_t *publish(uint8_t *_Atomic const *member, uint8_t *grades)
{
    uint8_t *none = NULL;
    if (!atomic_compare_exchange_strong((uint8_t *_Atomic *)member, &none, grades))
        g_free(grades);
    return *member;
}

const uint8_t *comparison_fetch_grades(const Comparison *comparison)
{
    const uint8_t *kept = comparison->stand_in_grades;
    if (!kept) {
        uint8_t *grades = g_malloc(comparison->elements + 1);
        if (remote_tensor_fetch(comparison->remote_grades, grades))
            return publish(&comparison->host_grades, grades);
        /* They agree with the counts, for loops that rely on those. */
        memset(grades, GRADE_LIMIT, comparison->elements);
        memset(grades, GRADE_FAR, comparison->mismatches);
        memset(grades, GRADE_UNWRITTEN, comparison->unwritten);
        kept = publish(&comparison->stand_in_grades, grades);
    }
    handle_note_miss();
    return kept;
}

uint8_t comparison_grade(const Comparison *comparison, int64_t flat)
{
    const uint8_t *kept = comparison->host_grades;
    if (kept)
        return kept[flat];
    uint64_t grade;
    handle_read_codes(comparison->remote_grades, flat, 1, &grade);
    return (uint8_t)grade;
}

void comparison_prefetch(const Comparison *comparison, const int64_t *flats, int64_t count)
{
    const Expected *expected = &comparison->expected;
    handle_prefetch(comparison->got, flats, count);
    handle_prefetch(comparison->unwritten ? comparison->remote_grades : NULL, flats, count);
    const TensorHandle *tensors[] = {expected->want, expected->magnitude, expected->flushed,
                                     expected->finite};
    /* So that each part of a reference is computed once for all of them. */
    int64_t step = remote_tensor_is_in_parts(expected->want) ? 1 : count;
    for (int64_t done = 0; done < count; done += step)
        for (size_t i = 0; i < G_N_ELEMENTS(tensors); i++)
            handle_prefetch(tensors[i], flats + done, step);
}

Element comparison_element(const Comparison *comparison, int64_t flat)
{
    if (flat == comparison->first.flat || flat == comparison->worst.flat)
        return flat == comparison->first.flat ? comparison->first : comparison->worst;
    const Expected *expected = &comparison->expected;
    uint64_t code;
    handle_read_codes(comparison->got, flat, 1, &code);
    double magnitude, flushed, finite;
    ElementValues values = {
        .got = coding_decode(&comparison->bound.own.coding, code),
        .want = handle_at(expected->want, flat),
        .magnitude = read_optional(expected->magnitude, flat, &magnitude),
        .flushed = read_optional(expected->flushed, flat, &flushed),
        .finite = read_optional(expected->finite, flat, &finite),
        .unwritten = comparison->unwritten && comparison_grade(comparison, flat) == GRADE_UNWRITTEN,
    };
    Graded graded = grade_element(&comparison->bound, &values);
    return (Element){.flat = flat,
                     .code = code,
                     .got = values.got,
                     .want = values.want,
                     .allowed = graded.allowed,
                     .ratio = graded.ratio,
                     .grade = (uint8_t)graded.grade};
}

bool comparison_knows(const Comparison *comparison, int64_t flat)
{
    return !remote_tensor_is_in_parts(comparison->want) || flat == comparison->first.flat ||
           flat == comparison->worst.flat;
}

Element comparison_sample(const Comparison *comparison, int64_t index, int64_t count)
{
    if (index == 0) {
        g_autofree int64_t *flats = sample_flats(comparison->elements, count);
        comparison_prefetch(comparison, flats, count);
    }
    return comparison_element(comparison, sample_flat(comparison->elements, index, count));
}

double comparison_magnitude(const Comparison *comparison, int64_t flat)
{
    const TensorHandle *magnitude = comparison->expected.magnitude;
    double want = handle_at(comparison->want, flat);
    return bound_magnitude(&comparison->bound, want, magnitude ? handle_at(magnitude, flat) : want);
}

bool comparison_is_checked(const Comparison *comparison, const Element *element)
{
    const Format *format = comparison->bound.format;
    return element->grade != GRADE_EXCUSED && isfinite(element->got) &&
           element->want >= format->lowest && element->want <= format->max;
}

bool comparison_is_whole(const Comparison *comparison)
{
    HandleWindow want_window = {.tensor = comparison->want};
    bool any = false;
    for (int64_t flat = 0; flat < comparison->elements; flat++) {
        double want = handle_window_at(&want_window, flat);
        if (want != floor(want))
            return false;
        any |= want != 0;
    }
    return any;
}

int64_t comparison_next_mismatch(const Comparison *comparison, int64_t flat, int direction)
{
    g_assert(direction == 1 || direction == -1);
    int64_t last = comparison->elements - 1;
    const uint8_t *grades = comparison->mismatches ? comparison_grades(comparison) : NULL;
    for (int64_t left = grades ? last + 1 : 0; left > 0; left--) {
        flat += direction;
        if (flat > last)
            flat = 0;
        else if (flat < 0)
            flat = last;
        if (grades[flat] >= GRADE_WRONG)
            return flat;
    }
    return -1;
}

/* The fewest digits, from six, that tell the two apart. */
static int telling_digits(const Element *element, const Format *format)
{
    if (format->kind != FORMAT_FLOAT)
        return 17;
    int digits = 6;
    while (element->grade >= GRADE_WRONG && digits < 17 &&
           g_str_equal(text_short("%.*g", digits - 1, element->got).text,
                       text_short("%.*g", digits - 1, element->want).text))
        digits++;
    return digits;
}

static ShortString number_text(double value, int digits)
{
    return isnan(value) ? text_short("nan") : text_short("%.*g", digits, value);
}

char *comparison_describe(const Comparison *comparison, int64_t flat)
{
    Element element = comparison_element(comparison, flat);
    int digits =
        element.grade >= GRADE_NON_FINITE ? 6 : telling_digits(&element, comparison->spec->format);
    ShortString got = element.grade == GRADE_UNWRITTEN ? text_short("unwritten")
                                                       : number_text(element.got, digits);
    return g_strdup_printf("%s%s  got %s  want %s  allowed %.2g", comparison->spec->name,
                           layout_index_text(&comparison->spec->layout, flat).text, got.text,
                           number_text(element.want, digits).text, element.allowed);
}

char comparison_grade_symbol(uint8_t grade)
{
    if (grade >= GRADE_NON_FINITE)
        return grade == GRADE_UNWRITTEN ? 'U' : 'N';
    if (grade < GRADE_WRONG)
        return '.';
    int decade = (grade - GRADE_LIMIT - 1) / GRADES_PER_DECADE;
    return "123#"[MIN(decade, 3)];
}

bool comparison_has_separate_sums(const Comparison *output)
{
    const Problem *problem = output->problem;
    double inputs = 0;
    for (int i = 0; i < problem->tensor_count; i++) {
        const TensorSpec *spec = &problem->tensors[i];
        if (spec->role == ROLE_INPUT)
            inputs += (double)layout_elements(&spec->layout);
        else if (spec->role == ROLE_OUTPUT && spec != output->spec)
            return false;
    }
    return MAX(problem->flops, inputs) > 0.5 * (double)output->elements * output->bound.terms;
}
