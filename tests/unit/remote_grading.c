/* Grading on the default device against grading on the host. */
#include "device_fixture.h"

#include "run/exec/on_device.h"
#include "verify/grading.h"

enum {
    ROWS = 24,
    COLUMNS = 96, /* so that there is more than one chunk */
    ELEMENTS = ROWS * COLUMNS,
};

static const Layout layouts[] = {
    {.rank = 2, .shape = {ROWS, COLUMNS}, .strides = {COLUMNS, 1}},
    {.rank = 2, .shape = {ROWS, COLUMNS}, .strides = {1, ROWS + 4}},
};

static const Tolerance tolerances[] = {
    {.kind = TOLERANCE_DERIVED},
    {.kind = TOLERANCE_EXACT},
    {.kind = TOLERANCE_GIVEN, .rtol = 0.01, .atol = 1e-3},
    {.kind = TOLERANCE_STEPS, .steps = 1},
};

/* The same values on the host and on the device. */
typedef struct {
    TensorHandle *host, *remote;
} Pair;

static void pair_clear(Pair *pair)
{
    handle_unref(pair->host);
    handle_unref(pair->remote);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pair, pair_clear)

static RemoteStore *store(void)
{
    Error *error = NULL;
    RemoteStore *opened =
        device_store(device) ? device_store(device) : on_device_store(device, &error);
    ck_assert_msg(opened, "%s\n%s", error ? error->message : "", device_take_log(device));
    return opened;
}

/* `stray` is the offset of a guard byte to change, or -1. */
static Pair pair_of_codes(const TensorSpec *spec, const uint64_t *codes, int64_t stray)
{
    g_autoptr(DeviceTensor) tensor = device_tensor_new(device, spec, true, NULL);
    device_tensor_choose_guard_byte(tensor, 0);
    g_autoptr(ShmBuffer) copy = device_tensor_encode_uniform(tensor, 0, NULL);
    Tensor view = device_tensor_view(tensor, copy);
    for (int flat = 0; flat < ELEMENTS; flat++)
        format_store(spec->format, view.data, layout_offset(&spec->layout, flat), codes[flat]);
    if (stray >= 0)
        ((uint8_t *)copy->data)[stray] ^= 1;
    SUCCEEDS(device_tensor_upload, tensor, copy);
    bool guarded = false;
    Pair pair = {handle_new(copy, &view),
                 on_device_snapshot(store(), tensor, NULL, &guarded, NULL)};
    ck_assert(pair.remote && guarded == (stray < 0));
    return pair;
}

static Pair pair_of_doubles(const double *values)
{
    uint64_t codes[ELEMENTS];
    memcpy(codes, values, sizeof codes);
    return pair_of_codes(&(TensorSpec){.name = "want",
                                       .role = ROLE_OUTPUT,
                                       .format = format_find("f64"),
                                       .layout = layouts[0]},
                         codes, -1);
}

typedef struct {
    uint64_t first[ELEMENTS], second[ELEMENTS];
    double want[ELEMENTS], magnitude[ELEMENTS], flushed[ELEMENTS], finite[ELEMENTS];
} Values;

static const uint64_t poisons[2] = {1, 2};

static double special_value(GRand *random, const Format *format)
{
    const double values[] = {0,           NAN,   INFINITY,         format->max, format->max * 1.5,
                             0x1p31,      1e300, format->smallest, 0x1p-140,    format->min_normal,
                             256 + 0x1p8, 1e39};
    return values[g_rand_int_range(random, 0, G_N_ELEMENTS(values))] *
           (g_rand_boolean(random) ? 1 : -1);
}

/* Any code, and a reference that is near it, far from it, or special. */
static void draw(Values *values, const Format *format, GRand *random)
{
    for (int i = 0; i < ELEMENTS; i++) {
        uint64_t code =
            ((uint64_t)g_rand_int(random) << 32 | g_rand_int(random)) >> (64 - format->bits);
        if (i % 7 == 0)
            code = format_encode(format, special_value(random, format));
        values->first[i] = values->second[i] = i % 97 < 2 ? poisons[0] : code;
        if (i % 97 == 0)
            values->second[i] = poisons[1];
        double got = format_decode(format, values->first[i]);
        double off =
            ldexp(g_rand_double_range(random, -1, 1), g_rand_int_range(random, -3, i % 2 ? 3 : 14));
        values->want[i] =
            i % 5 ? got + off * format_ulp(format, got) : special_value(random, format);
        values->magnitude[i] = i % 11 ? fabs(values->want[i]) * g_rand_double_range(random, 1, 9)
                                      : special_value(random, format);
        values->flushed[i] = i % 3 ? values->want[i] : got;
        values->finite[i] = special_value(random, format);
    }
}

static void assert_alike(const Comparison *host, const Comparison *remote, int seen[GRADE_COUNT])
{
    const char *name = host->spec->format->name;
    ck_assert(!host->remote_grades && remote->remote_grades);
    const uint8_t *ours = comparison_grades(host), *theirs = comparison_grades(remote);
    for (int i = 0; i < ELEMENTS; i++) {
        if (ours[i] != theirs[i] || (i % 16 == 0 && comparison_element(remote, i).grade != ours[i]))
            ck_abort_msg("%s: %s is graded %d and %d", name, comparison_describe(host, i), ours[i],
                         theirs[i]);
        seen[ours[i]]++;
    }
    ck_assert_msg(host->mismatches == remote->mismatches && host->unwritten == remote->unwritten &&
                      host->non_finite == remote->non_finite && host->excused == remote->excused &&
                      host->noisy == remote->noisy && host->first.flat == remote->first.flat &&
                      host->worst.flat == remote->worst.flat,
                  "%s: the tallies differ", name);
}

static void compare_format(Problem *problem, const Format *format, GRand *random, int *seen)
{
    g_autofree Values *values = g_new(Values, 1);
    draw(values, format, random);
    g_auto(Pair) want = pair_of_doubles(values->want),
                 magnitude = pair_of_doubles(values->magnitude),
                 flushed = pair_of_doubles(values->flushed),
                 finite = pair_of_doubles(values->finite);
    for (size_t variant = 0; variant < 2 * G_N_ELEMENTS(layouts); variant++) {
        TensorSpec spec = {.name = "y",
                           .role = ROLE_OUTPUT,
                           .format = format,
                           .layout = layouts[variant % 2],
                           .terms = 16,
                           .temporaries = 3};
        g_auto(Pair) first = pair_of_codes(&spec, values->first, -1),
                     second = pair_of_codes(&spec, values->second, -1);
        Expected on_host = {want.host, magnitude.host, flushed.host, finite.host};
        Expected on_device = {want.remote, magnitude.remote, flushed.remote, finite.remote};
        if (variant == 3) {
            on_host = (Expected){.want = want.host};
            on_device = (Expected){.want = want.remote};
        }
        problem->compute = format_find(variant == 2 ? "f16" : "f32");
        for (size_t t = 0; t < (variant ? 1 : G_N_ELEMENTS(tolerances)); t++) {
            spec.tolerance = tolerances[t];
            g_autoptr(Comparison) host =
                grading_compare(problem, &spec, first.host, &on_host,
                                &(Relaunch){second.host, {poisons[0], poisons[1]}});
            g_autoptr(Comparison) remote =
                grading_compare(problem, &spec, first.remote, &on_device,
                                &(Relaunch){second.remote, {poisons[0], poisons[1]}});
            assert_alike(host, remote, seen);
        }
    }
}

START_TEST(every_format_is_graded_alike)
{
    if (!device)
        return;
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    Problem *problem = g_atomic_rc_box_new0(Problem);
    int seen[GRADE_COUNT] = {0};
    for (int i = 0; format_at(i); i++)
        compare_format(problem, format_at(i), random, seen);
    g_atomic_rc_box_release(problem);
    const int kinds[] = {GRADE_EXACT, GRADE_LIMIT,      GRADE_EXCUSED,  GRADE_WRONG,
                         GRADE_FAR,   GRADE_NON_FINITE, GRADE_UNWRITTEN};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        ck_assert_int_gt(seen[kinds[i]], 100);
}
END_TEST

START_TEST(a_changed_guard_bit_is_seen)
{
    static const uint64_t codes[ELEMENTS] = {3, 0, 1};
    static const char *const names[] = {"f16", "f4E2M1FN", "f6E2M3FN"};
    for (size_t i = 0; device && i < G_N_ELEMENTS(names); i++) {
        TensorSpec spec = {.name = "y",
                           .role = ROLE_OUTPUT,
                           .format = format_find(names[i]),
                           .layout = layouts[1]};
        g_autoptr(DeviceTensor) like = device_tensor_new(device, &spec, true, NULL);
        g_auto(Pair) before = pair_of_codes(&spec, codes, like->guard - 1),
                     padding =
                         pair_of_codes(&spec, codes, like->guard + format_bytes(spec.format, ROWS)),
                     after = pair_of_codes(&spec, codes, like->guard + like->bytes);
        ck_assert(remote_tensor_same(before.remote, padding.remote) &&
                  remote_tensor_same(before.remote, after.remote));
    }
}
END_TEST

static int64_t mismatches_of(const Pair *got, const Pair *want)
{
    Problem *problem = g_atomic_rc_box_new0(Problem);
    problem->compute = format_find("f64");
    TensorSpec spec = {.name = "y", .format = problem->compute, .layout = layouts[0]};
    Comparison *comparison =
        grading_compare(problem, &spec, got->remote, &(Expected){.want = want->remote}, NULL);
    int64_t mismatches = comparison->mismatches;
    comparison_unref(comparison);
    g_atomic_rc_box_release(problem);
    return mismatches;
}

START_TEST(what_is_overwritten_or_lost_never_passes)
{
    if (!device)
        return;
    static const double zeros[ELEMENTS], one[ELEMENTS] = {[77] = 1};
    g_auto(Pair) got = pair_of_doubles(zeros), same = pair_of_doubles(zeros),
                 want = pair_of_doubles(one);
    ck_assert_int_eq(mismatches_of(&got, &same), 0);
    ck_assert_int_eq(mismatches_of(&got, &want), 1);
    SUCCEEDS(on_device_check, device);

    RemoteSpan span;
    ck_assert(remote_tensor_span(want.remote, 77, &span));
    Step wild = {.kind = STEP_FILL, .to = span.codes.address, .size = sizeof(double)};
    SUCCEEDS(device_run, device, ((Steps){.items = &wild, .count = 1}));
    g_autoptr(Error) fault = NULL;
    ck_assert(!on_device_check(device, &fault) && fault->kind == ERROR_FAULT);
    ck_assert_int_eq(mismatches_of(&got, &want), ELEMENTS);

    g_auto(Pair) unread = pair_of_doubles(zeros);
    g_clear_pointer(&device, device_free);
    int64_t misses = handle_misses();
    ck_assert(isnan(handle_at(unread.remote, 5)) && handle_misses() == misses + 1);
    ck_assert(remote_tensor_is_gone(unread.remote));
    ck_assert_int_eq(mismatches_of(&unread, &unread), ELEMENTS);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    add_device_fixture(tests);
    tcase_add_test(tests, every_format_is_graded_alike);
    tcase_add_test(tests, a_changed_guard_bit_is_seen);
    tcase_add_test(tests, what_is_overwritten_or_lost_never_passes);
}
