/* The detectors that read only the numbers, on outputs with a planted fault. Each fault is shown to
 * every detector, and those that it is not meant for must stay silent. */
#include "unit.h"

#include "diagnose/patterns/patterns.h"
#include "verify/grading.h"

#include <glib/gstdio.h>

enum {
    SIDE = 32,
    ELEMENTS = SIDE * SIDE,
};

static const char config[] = "inputs: {x: {type: f32, shape: [32, 32], generator: ones}}\n"
                             "outputs: {y: {type: %s, shape: [32, 32], terms: 1, %s}}\n"
                             "kernel: {source: k.hip, entry: k, grid: [1], block: [1], args: []}\n"
                             "reference: {command: [unused]}\n";

/* The reference's values, and errors that have nothing to do with them. */
static double want[ELEMENTS], noise[ELEMENTS];

static void draw_values(guint32 seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    for (int i = 0; i < ELEMENTS; i++) {
        want[i] = g_rand_double_range(random, 2, 9);
        noise[i] = g_rand_double_range(random, -1, 1);
    }
}

static Problem *problem_of(const char *type, const char *more)
{
    g_autofree char *folder = g_dir_make_tmp("hiplens-XXXXXX", NULL);
    g_autofree char *path = g_build_filename(folder, "made-up.yaml", NULL);
    g_autofree char *source = g_build_filename(folder, "k.hip", NULL);
    g_autofree char *text = g_strdup_printf(config, type, more);
    ck_assert(g_file_set_contents(path, text, -1, NULL) &&
              g_file_set_contents(source, "", 0, NULL));
    g_autoptr(Error) error = NULL;
    g_autoptr(GPtrArray) configs = config_load(path, &error);
    g_autoptr(Case) selected = configs ? case_new(configs->pdata[0], 0) : NULL;
    Target target = {.arch = "gfx90a", .wave = 64, .units = 1};
    Problem *problem = selected ? problem_resolve(selected, &target, &error) : NULL;
    g_remove(path);
    g_remove(source);
    g_rmdir(folder);
    ck_assert_msg(problem, "%s", error ? error->message : "");
    return problem;
}

static TensorHandle *tensor_of(const Format *format, const Layout *layout, const double *values)
{
    g_autoptr(ShmBuffer) storage = shm_buffer_new(format_bytes(format, ELEMENTS), NULL);
    Tensor view = {.format = format, .layout = *layout, .data = storage->data};
    tensor_write_all(&view, values);
    return handle_new(storage, &view);
}

/* `more` adds keys to the output in the config. */
static Comparison *compare(const char *type, const char *more, double (*kernel)(int flat))
{
    g_autoptr(Problem) problem = problem_of(type, more);
    const TensorSpec *spec = problem_tensor(problem, "y");
    double values[ELEMENTS];
    for (int flat = 0; flat < ELEMENTS; flat++)
        values[flat] = kernel(flat);
    g_autoptr(TensorHandle) got = tensor_of(spec->format, &spec->layout, values);
    g_autoptr(TensorHandle) reference = tensor_of(format_find("f64"), &spec->layout, want);
    return grading_compare(problem, spec, got, &(Expected){.want = reference}, NULL);
}

static double right(int flat)
{
    return want[flat];
}

static double transposed(int flat)
{
    return want[flat % SIDE * SIDE + flat / SIDE];
}

static double pairs_swapped(int flat)
{
    return want[flat ^ 1];
}

static double shifted(int flat)
{
    return want[(flat + 3) % ELEMENTS];
}

static double times_three(int flat)
{
    return 3 * want[flat];
}

static double plus_five(int flat)
{
    return want[flat] + 5;
}

static double squared(int flat)
{
    return want[flat] * want[flat];
}

static double clamped(int flat)
{
    return MIN(want[flat], 6);
}

static double rows_scaled(int flat)
{
    return want[flat] * (2 + noise[flat / SIDE] / 2);
}

static double noisy(int flat)
{
    return want[flat] + noise[flat];
}

static double a_few_noisy(int flat)
{
    return flat % 97 == 5 ? 20 + noise[flat] : want[flat];
}

static double through_f16(int flat)
{
    return format_nearest(format_find("f16"), want[flat]);
}

static double truncated_to_bf16(int flat)
{
    return float_of_bits(bits_of_float((float)want[flat]) & 0xFFFF0000);
}

typedef Hypothesis Detector(const MismatchSample *sample);

static Detector *const detectors[] = {misplaced_detect, scaled_detect, rounding_detect_impossible,
                                      rounding_detect_truncation};

static const struct {
    double (*kernel)(int flat);
    const char *type, *more;
    Detector *detector; /* the only one that may speak; NULL if none may */
    Detector *skipped;  /* one that would speak too, and that diagnosis does not run after it */
    const char *says;
    double factor, offset;
} faults[] = {
    {.kernel = transposed, .detector = misplaced_detect, .says = "transposed"},
    {.kernel = pairs_swapped,
     .detector = misplaced_detect,
     .says = "neighbouring columns are swapped"},
    {.kernel = shifted, .detector = misplaced_detect, .says = "3 elements later"},
    {.kernel = times_three,
     .detector = scaled_detect,
     .says = "3 times the reference",
     .factor = 3},
    {.kernel = plus_five, .detector = scaled_detect, .says = "plus 5", .factor = 1, .offset = 5},
    {.kernel = squared, .detector = scaled_detect, .says = "squared"},
    {.kernel = clamped, .detector = scaled_detect, .says = "are 6, where the reference is higher"},
    {.kernel = right,
     .type = "f16",
     .more = "tolerance: {rtol: 1e-6}",
     .detector = rounding_detect_impossible,
     .says = "finer than f16"},
    {.kernel = truncated_to_bf16,
     .type = "bf16",
     .more = "tolerance: exact",
     .detector = rounding_detect_truncation,
     .skipped = scaled_detect, /* sees a factor of 0.996 */

     .says = "towards zero"},
    {.kernel = rows_scaled},
    {.kernel = noisy},
    {.kernel = a_few_noisy},
    {.kernel = through_f16},
};

START_TEST(only_the_detector_for_a_fault_speaks)
{
    int row = _i % (int)G_N_ELEMENTS(faults);
    draw_values(_i);
    g_autoptr(Comparison) output =
        compare(faults[row].type ? faults[row].type : "f32",
                faults[row].more ? faults[row].more : "", faults[row].kernel);
    ck_assert_int_gt(output->mismatches, 0);
    g_autofree MismatchSample *sample = mismatch_sample_new(output);
    for (size_t i = 0; i < G_N_ELEMENTS(detectors); i++) {
        if (detectors[i] == faults[row].skipped)
            continue;
        g_autoptr(Finding) finding = detectors[i](sample).finding;
        if (detectors[i] != faults[row].detector) {
            ck_assert_msg(!finding, "%s", finding ? finding->message : "");
            continue;
        }
        ck_assert_ptr_nonnull(finding);
        ck_assert_msg(strstr(finding->message, faults[row].says), "%s", finding->message);
        ck_assert_double_eq_tol(finding->evidence.factor, faults[row].factor, 1e-5);
        ck_assert_double_eq_tol(finding->evidence.offset, faults[row].offset, 1e-5);
        ck_assert_int_ge(comparison_grades(output)[finding->flat], GRADE_WRONG);
    }
}
END_TEST

static Finding *detect_lines(double (*kernel)(int flat))
{
    g_autoptr(Comparison) output = compare("f32", "", kernel);
    g_autofree MismatchSample *sample = mismatch_sample_new(output);
    return scaled_detect_lines(sample).finding;
}

START_TEST(a_factor_for_each_row_is_told_from_noise)
{
    draw_values(1);
    g_autoptr(Finding) finding = detect_lines(rows_scaled);
    ck_assert(finding && g_str_has_prefix(finding->message, "Each wrong row of y"));
    ck_assert_ptr_null(detect_lines(noisy));
    ck_assert_ptr_null(detect_lines(transposed));
}
END_TEST

static ErrorSize measure(double (*kernel)(int flat))
{
    g_autoptr(Comparison) output = compare("f32", "", kernel);
    g_autofree MismatchSample *sample = mismatch_sample_new(output);
    return rounding_measure(sample);
}

START_TEST(a_narrow_temporary_is_told_from_large_errors)
{
    draw_values(1);
    ErrorSize narrow = measure(through_f16), large = measure(times_three);
    ck_assert(narrow.small && narrow.held == format_find("f16"));
    ck_assert(!large.small && !large.held);
}
END_TEST

START_TEST(a_pass_gets_a_remark_only_if_it_is_biased_or_weak)
{
    draw_values(1);
    g_autoptr(Comparison) sound = compare("bf16", "", right);
    g_autoptr(Comparison) biased = compare("bf16", "", truncated_to_bf16);
    g_autoptr(Comparison) loose = compare("bf16", "tolerance: {atol: 10}", right);
    ck_assert_int_eq(sound->mismatches + biased->mismatches + loose->mismatches, 0);
    ck_assert_ptr_null(rounding_find_bias(sound));
    ck_assert_ptr_null(weak_test_find(sound, NULL));

    g_autoptr(Finding) bias = rounding_find_bias(biased);
    g_autoptr(Finding) zeros = weak_test_find(loose, NULL);
    g_autoptr(Finding) idle = weak_test_find(sound, sound->want);
    ck_assert(bias && bias->kind == FINDING_ROUNDING_BIAS);
    ck_assert(zeros && strstr(zeros->message, "wrote only zeros"));
    ck_assert(idle && strstr(idle->message, "never touched"));
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, only_the_detector_for_a_fault_speaks, 0, 3 * G_N_ELEMENTS(faults));
    tcase_add_test(tests, a_factor_for_each_row_is_told_from_noise);
    tcase_add_test(tests, a_narrow_temporary_is_told_from_large_errors);
    tcase_add_test(tests, a_pass_gets_a_remark_only_if_it_is_biased_or_weak);
}
