#include "unit.h"

#include "verify/bound.h"

typedef struct {
    const char *format;
    double got, want;
    int outcome;
} Example;

static Bound bound_for(const char *format, Tolerance tolerance)
{
    TensorSpec output = {.format = format_find(format),
                         .tolerance = tolerance,
                         .terms = 16,
                         .temporaries = 3,
                         .has_magnitude = true};
    return bound_new(&output, format_find("f32"), NULL, true);
}

static const Example examples[] = {
    {"f16", 1, 1.0001, JUDGED_EXACT},
    {"f16", 1, 1.0009, JUDGED_WITHIN}, /* truncated */
    {"f16", 1, 1.0024, JUDGED_WITHIN}, /* and three temporaries rounded */
    {"f16", 1, 1.0025, JUDGED_WRONG},
    {"f8E4M3FN", 1, 1.13, JUDGED_WRONG}, /* which no kernel has in 8 bits */
    {"f32", NAN, 1, JUDGED_NON_FINITE},
    {"f32", 1, NAN, JUDGED_NON_FINITE},
    {"f32", NAN, NAN, JUDGED_EXACT},
    {"f32", -INFINITY, INFINITY, JUDGED_NON_FINITE},
    {"f32", NAN, INFINITY, JUDGED_NON_FINITE},
    {"f16", 65504, INFINITY, JUDGED_NON_FINITE},
    {"f16", INFINITY, 70000, JUDGED_EXACT},
    {"f16", 65504, 70000, JUDGED_EXACT},
    {"f16", -INFINITY, 70000, JUDGED_NON_FINITE},
    {"f16", INFINITY, 60000, JUDGED_NON_FINITE},
    {"f16", INFINITY, 65504, JUDGED_NON_FINITE}, /* the reference has clamped */
    {"f8E4M3FN", NAN, 448, JUDGED_NON_FINITE},
    {"f8E4M3FN", NAN, 500, JUDGED_EXACT},
    {"f8E4M3FN", 448, INFINITY, JUDGED_EXACT},
    {"f16", 0, 3e-5, JUDGED_EXCUSED},
    {"f16", 1e-5, 3e-5, JUDGED_WRONG},
    {"f16", 0, 7e-5, JUDGED_WRONG},
    {"f64", INFINITY, 1e39, JUDGED_EXCUSED}, /* past what f32 sums can hold */
    {"f64", -7, 1e39, JUDGED_WRONG},
    {"f64", 0, 1e39, JUDGED_WRONG},
    {"i8", -56, 200, JUDGED_EXACT},
    {"i8", 127, 200, JUDGED_EXACT},
    {"i8", 126, 200, JUDGED_WRONG},
    {"ui8", 0, -3, JUDGED_EXACT},
    {"ui8", 253, -3, JUDGED_EXACT},
    {"ui8", 0, 3, JUDGED_WRONG},
    {"i32", 100000001, 100000000, JUDGED_WRONG},
};

START_TEST(edge_values_are_judged_in_kind)
{
    const Example *example = &examples[_i];
    Bound bound = bound_for(example->format, (Tolerance){0});
    ck_assert_int_eq(bound_judge(&bound, example->got, example->want, NULL).outcome,
                     example->outcome);
}
END_TEST

START_TEST(the_derived_bound_follows_its_formula)
{
    Bound bound = bound_for("f32", (Tolerance){0});
    double magnitude = 10;
    double allowed = 0x1p-22 + 0x1p-24 * magnitude * (4 * 4 + 16 / 4.0);
    ck_assert_double_eq(bound_judge(&bound, 3, 3, &magnitude).allowed, allowed);
    ck_assert_int_eq(bound_judge(&bound, 3 + allowed * 0.99, 3, &magnitude).outcome, JUDGED_WITHIN);
    ck_assert_int_eq(bound_judge(&bound, 3 + allowed * 1.01, 3, &magnitude).outcome, JUDGED_WRONG);
}
END_TEST

START_TEST(no_compute_type_or_length_allows_a_quarter_of_a_value)
{
    for (int i = 0; format_at(i); i++) {
        for (int64_t terms = 1; terms < INT64_C(1) << 40; terms *= 16) {
            TensorSpec output = {.format = format_find("f32"), .terms = terms};
            Bound bound = bound_new(&output, format_at(i), NULL, true);
            ck_assert_int_eq(bound_judge(&bound, 1.25, 1, NULL).outcome, JUDGED_WRONG);
        }
    }
}
END_TEST

START_TEST(a_stated_tolerance_replaces_it)
{
    Bound given = bound_for("f32", (Tolerance){TOLERANCE_GIVEN, .rtol = 0.25, .atol = 1});
    ck_assert_int_eq(bound_judge(&given, 11, 8, NULL).outcome, JUDGED_WITHIN);
    ck_assert_int_eq(bound_judge(&given, 11.5, 8, NULL).outcome, JUDGED_WRONG);
    Bound steps = bound_for("i8", (Tolerance){TOLERANCE_STEPS, .steps = 1});
    ck_assert_int_eq(bound_judge(&steps, 9, 9.6, NULL).outcome, JUDGED_WITHIN);
    ck_assert_int_eq(bound_judge(&steps, 8, 9.6, NULL).outcome, JUDGED_WRONG);
    Bound exact = bound_for("f16", (Tolerance){TOLERANCE_EXACT});
    ck_assert_int_eq(bound_judge(&exact, 1, 1.0001, NULL).outcome, JUDGED_EXACT);
    ck_assert_int_eq(bound_judge(&exact, 1, 1.0009, NULL).outcome, JUDGED_WRONG);
}
END_TEST

START_TEST(the_quick_ulp_is_the_formats)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; format_at(i); i++) {
        const Format *format = format_at(i);
        Bound bound = bound_for(format->name, (Tolerance){0});
        for (int n = 0; n < 200; n++) {
            double value =
                exp(g_rand_double_range(random, log(format->smallest), log(format->max)));
            ck_assert_double_eq(bound_ulp(&bound, value), format_ulp(format, value));
        }
    }
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, edge_values_are_judged_in_kind, 0, G_N_ELEMENTS(examples));
    tcase_add_test(tests, the_derived_bound_follows_its_formula);
    tcase_add_test(tests, no_compute_type_or_length_allows_a_quarter_of_a_value);
    tcase_add_test(tests, a_stated_tolerance_replaces_it);
    tcase_add_test(tests, the_quick_ulp_is_the_formats);
}
