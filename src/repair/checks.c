#include "repair/checks.h"

#include "config/resolve/fingerprint.h"
#include "search/audit_plan.h"
#include "search/search.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    MAX_ELEMENTS = 1 << 18,  /* of a case that is varied, or traced unasked */
    FREE_ELEMENTS = 1 << 14, /* a shape may have this many, or three times the varied case's */
    MAX_VARIED_DIMENSIONS = 6,
    MAX_VARIED_PARAMETERS = 3,
    MAX_OTHER_BUILDS = 3,
    OTHER_SEEDS = 2,
    SAMPLES = 64,
    FAR_FACTOR = 11,
    FAR_ELEMENTS = 1 << 17,
    OTHER_TIMEOUT = 10, /* seconds */
};

static Result *run(Runner *runner, Case *selected, RunOptions options, const GArray *edits,
                   bool of_reference)
{
    SourceEdits all = {.items = edits ? (const SourceEdit *)(void *)edits->data : NULL,
                       .count = edits ? (int)edits->len : 0,
                       .of_reference = of_reference};
    options.edits = edits ? &all : NULL;
    options.verdict_only = true;
    return runner_run(runner, selected, &options);
}

static bool passes(Runner *runner, Case *selected, RunOptions options, const GArray *edits,
                   bool of_reference)
{
    g_autoptr(Result) result = run(runner, selected, options, edits, of_reference);
    return result && result->verdict == VERDICT_PASS;
}

static RunOptions options_of(const Failure *failure, bool trace)
{
    double timeout = failure->run.timeout > 0 ? failure->run.timeout : DEFAULT_TIMEOUT;
    return (RunOptions){
        .engine = failure->run.engine, .timeout = MIN(timeout, OTHER_TIMEOUT), .trace = trace};
}

bool failure_is_mended(const Failure *failure, const GArray *edits)
{
    const Result *small = failure->small;
    bool trace = small->traced && small->verdict == VERDICT_FAIL && !result_mismatches(small);
    RunOptions options = options_of(failure, trace);
    options.repeat = small->repeat;
    return passes(failure->runner, small->origin, options, edits, false);
}

bool checks_show_promise(Checks *checks, const GArray *edits)
{
    const Failure *failure = &checks->failure;
    const CheckedCase *failing = checks_case(checks, 0);
    checks->runs++;
    if (failure_is_mended(failure, edits))
        return true;
    if (failing->passed_before || !failing->shares_build ||
        failing->selected == failure->small->origin)
        return false;
    checks->runs++;
    return passes(failure->runner, failing->selected, options_of(failure, false), edits, false);
}

static char *build_of(const Problem *problem)
{
    GString *text = g_string_new(NULL);
    for (int i = 0; i < problem->kernel.source_count; i++)
        fingerprint_source(&problem->kernel.sources[i], text);
    return g_string_free(text, FALSE);
}

typedef struct {
    Checks *checks;
    GHashTable *seen; /* the problems' fingerprints */
    char *build;      /* the small case's */
    double most_elements;
    int other_builds;
} Plan;

/* NULL unless the same kernel takes the case. */
static Problem *resolve(const Plan *plan, Case *selected)
{
    const Failure *failure = &plan->checks->failure;
    Target target = device_target(&failure->small->device);
    target.engine = failure->run.engine;
    g_autoptr(Problem) problem = problem_resolve(selected, &target, NULL);
    if (!problem || problem->choices[problem->chosen].unsupported ||
        !g_str_equal(problem->choices[problem->chosen].name, result_kernel(failure->small)))
        return NULL;
    return g_steal_pointer(&problem);
}

bool checks_want_non_finite(const GPtrArray *outputs)
{
    for (guint i = 0; i < outputs->len; i++) {
        const Comparison *output = outputs->pdata[i];
        for (int64_t n = 0, count = MIN(output->elements, SAMPLES); n < count; n++)
            if (!isfinite(comparison_sample(output, n, count).want))
                return true;
    }
    return false;
}

static void add_case(Plan *plan, CheckedCase checked)
{
    const Failure *failure = &plan->checks->failure;
    g_autoptr(Problem) problem = resolve(plan, checked.selected);
    if (!problem || (!checked.is_required && audit_plan_elements(problem) > plan->most_elements) ||
        !g_hash_table_add(plan->seen, fingerprint_problem(problem)))
        return;
    g_autofree char *build = build_of(problem);
    checked.shares_build = g_str_equal(build, plan->build);
    if (!checked.shares_build && !checked.is_required &&
        (checked.is_stress || plan->other_builds++ >= MAX_OTHER_BUILDS))
        return;
    const Error *reason = failure->small->reason;
    if (!checked.is_stress && (!reason || reason->kind != ERROR_TIMEOUT)) {
        g_autoptr(Result) before =
            run(failure->runner, checked.selected, options_of(failure, false), NULL, false);
        plan->checks->runs++;
        if (!before || before->verdict == VERDICT_ERROR || before->verdict == VERDICT_UNSUPPORTED)
            return;
        checked.passed_before = before->verdict == VERDICT_PASS;
        checked.is_stress = checked.has_other_values &&
                            (!checked.passed_before || checks_want_non_finite(before->outputs));
    }
    checked.selected = case_ref(checked.selected);
    checked.what = g_strdup(checked.what);
    g_array_append_val(plan->checks->cases, checked);
}

/* A kernel that is not told of a size cannot follow it. */
static GArray *free_dimensions(const Problem *problem)
{
    GArray *dimensions = search_dimensions(problem);
    g_autoptr(GHashTable) names = problem_launch_names(problem);
    g_autoptr(GArray) all = g_array_copy(dimensions);
    g_array_set_size(dimensions, 0);
    for (guint i = 0; i < all->len; i++)
        if (g_hash_table_contains(names, g_array_index(all, Dimension, i).param->name))
            g_array_append_vals(dimensions, &g_array_index(all, Dimension, i), 1);
    return dimensions;
}

static void add_shape(Plan *plan, const Problem *start, const GArray *dimensions, int varied)
{
    g_autoptr(Case) selected = search_with_dimensions(start->origin, dimensions);
    g_autoptr(GString) what = g_string_new(NULL);
    for (guint i = 0; i < dimensions->len; i++) {
        const Dimension *dimension = &g_array_index(dimensions, Dimension, i);
        if (varied < 0 || varied == (int)i)
            g_string_append_printf(what, "%s%s = %" PRId64, what->len ? ", " : "",
                                   search_dimension_name(dimension).text, dimension->value);
    }
    add_case(plan, (CheckedCase){.selected = selected, .what = what->str, .dimension = varied});
}

static bool is_supported(const Plan *plan, const Problem *start, const GArray *dimensions)
{
    g_autoptr(Case) selected = search_with_dimensions(start->origin, dimensions);
    g_autoptr(Problem) problem = resolve(plan, selected);
    g_autofree char *build = problem ? build_of(problem) : NULL;
    g_autofree char *own = build_of(start);
    return g_strcmp0(build, own) == 0;
}

/* Sizes that all differ tell one name from another, which sizes of 1 cannot. One that the config
 * refuses is tried as a multiple, and else stays as it is. */
static void add_distinct(Plan *plan, const Problem *start, int factor, int first)
{
    static const int steps[] = {2, 4, 1, 6, 3, 10, 5};
    g_autoptr(GArray) dimensions = free_dimensions(start);
    for (guint i = 0; i < dimensions->len; i++) {
        Dimension *dimension = &g_array_index(dimensions, Dimension, i);
        int64_t own = dimension->value;
        dimension->value = own * factor + steps[(i + first) % G_N_ELEMENTS(steps)];
        if (!is_supported(plan, start, dimensions))
            dimension->value = own * (factor + 1);
        if (!is_supported(plan, start, dimensions))
            dimension->value = own;
    }
    add_shape(plan, start, dimensions, -1);
}

static void add_neighbours(Plan *plan, const Problem *start)
{
    g_autoptr(GArray) dimensions = free_dimensions(start);
    for (guint i = 0; i < MIN(dimensions->len, MAX_VARIED_DIMENSIONS); i++) {
        Dimension *dimension = &g_array_index(dimensions, Dimension, i);
        int64_t own = dimension->value;
        const int64_t values[] = {own / 2, own - 1, own * 2, own + 1};
        for (size_t n = 0; n < G_N_ELEMENTS(values); n++) {
            dimension->value = values[n];
            if (values[n] >= MAX(dimension->param->min, 1))
                add_shape(plan, start, dimensions, (int)i);
        }
        dimension->value = own;
    }
}

static bool passed_at_another(const Checks *checks, int dimension)
{
    for (guint i = 0; i < checks->cases->len; i++)
        if (checks_case(checks, i)->dimension == dimension && checks_case(checks, i)->passed_before)
            return true;
    return false;
}

/* Where the fault comes and goes with a size, an edit may only move it to larger ones. */
static void add_far_sizes(Plan plan, const Problem *start)
{
    g_autoptr(GArray) dimensions = free_dimensions(start);
    plan.most_elements = FAR_ELEMENTS;
    plan.other_builds = MAX_OTHER_BUILDS;
    for (guint i = 0; i < MIN(dimensions->len, MAX_VARIED_DIMENSIONS); i++) {
        Dimension *dimension = &g_array_index(dimensions, Dimension, i);
        int64_t own = dimension->value;
        dimension->value = own * FAR_FACTOR;
        if (passed_at_another(plan.checks, (int)i))
            add_shape(&plan, start, dimensions, (int)i);
        dimension->value = own;
    }
}

typedef enum {
    INPUTS_ORDINARY,
    INPUTS_STRESS,
    INPUTS_ONE_SIDED, /* also a stress: the first is negative, and the rest are positive */
} InputKind;

/* An edit that suits only the failing case's values breaks a kernel that takes ordinary ones. */
static void add_inputs(Plan *plan, const Problem *start, double limit, InputKind kind)
{
    bool is_stress = kind != INPUTS_ORDINARY;
    g_autoptr(Case) selected = case_ref(start->origin);
    for (const TensorSpec *spec = start->tensors; spec < start->tensors + start->tensor_count;
         spec++) {
        if (spec->role != ROLE_INPUT || !spec->generator || spec->format->kind != FORMAT_FLOAT)
            continue;
        const char *own = generator_text(spec->generator);
        g_autofree char *generator = NULL;
        bool is_random = g_regex_match_simple("^(?:uniform|normal) ", own, 0, 0);
        if (is_random && kind == INPUTS_ONE_SIDED)
            generator = g_strdup_printf(
                selected == start->origin ? "uniform -%g 0" : "uniform 0 %g", limit);
        else if (is_random)
            generator = g_strdup_printf("uniform -%g %g", limit, limit);
        else if (kind == INPUTS_STRESS && g_str_has_prefix(own, "expr "))
            generator = g_strdup_printf("expr (%s) * %g", own + strlen("expr "), limit);
        else
            continue;
        g_autoptr(Case) before = selected;
        selected = search_with_generator(before, spec, generator);
    }
    add_case(plan, (CheckedCase){.selected = selected,
                                 .what = "other inputs",
                                 .dimension = -1,
                                 .has_other_values = true,
                                 .is_stress = is_stress});
}

/* A limit on a value spoils larger or smaller ones. They are tried at a shape that passes, if there
 * is one. */
static void add_scaled_inputs(Plan *plan, const Problem *base)
{
    g_autoptr(Problem) passing = NULL;
    for (guint i = 0; i < plan->checks->cases->len && !passing; i++)
        if (checks_case(plan->checks, i)->passed_before &&
            !checks_case(plan->checks, i)->has_other_values)
            passing = resolve(plan, checks_case(plan->checks, i)->selected);
    add_inputs(plan, passing ? passing : base, 1000, INPUTS_ORDINARY);
    /* With these a sum of products, or one input, overflows exp in float but not in double. */
    add_inputs(plan, passing ? passing : base, 20, INPUTS_STRESS);
    add_inputs(plan, passing ? passing : base, 200, INPUTS_STRESS);
    add_inputs(plan, passing ? passing : base, 0.01, INPUTS_STRESS);
    /* These are below a floor or an epsilon that an edit brings in. */
    add_inputs(plan, passing ? passing : base, 1e-7, INPUTS_STRESS);
    /* An edit may rely on some of many values, or of their products, being positive. */
    add_inputs(plan, passing ? passing : base, 20, INPUTS_ONE_SIDED);
}

/* An edit may have a constant for what should be a parameter. The kernel may take no other value,
 * so these cases only choose among edits. */
static void add_parameters(Plan *plan, const Problem *base)
{
    g_autoptr(GHashTable) names = problem_launch_names(base);
    for (int i = 0, count = 0; i < base->param_count && count < MAX_VARIED_PARAMETERS; i++) {
        const Param *param = &base->params[i];
        const Value *own = &param->value;
        if (param->is_size || param->is_fixed || param->choices ||
            (own->kind != VALUE_INTEGER && own->kind != VALUE_REAL) ||
            !g_hash_table_contains(names, param->name))
            continue;
        ShortString value = own->kind == VALUE_REAL ? text_short("%e", 1.5 * own->real)
                                                    : text_short("%" PRId64, own->integer + 1);
        g_autoptr(Case) selected = case_with(base->origin, param->name, value.text);
        add_case(plan, (CheckedCase){.selected = selected,
                                     .what = "another parameter",
                                     .dimension = -1,
                                     .has_other_values = true,
                                     .is_stress = true});
        count++;
    }
}

static void clear_case(void *data)
{
    CheckedCase *checked = data;
    case_unref(checked->selected);
    g_free(checked->what);
}

static bool is_affordable(const Problem *problem)
{
    double span = 0;
    for (int i = 0; i < problem->tensor_count; i++)
        span += (double)layout_span(&problem->tensors[i].layout);
    return span <= MAX_ELEMENTS;
}

Checks *checks_new(const Failure *failure)
{
    Checks *checks = g_new(Checks, 1);
    *checks =
        (Checks){.failure = *failure, .cases = g_array_new(FALSE, FALSE, sizeof(CheckedCase))};
    g_array_set_clear_func(checks->cases, clear_case);
    const Problem *small = failure->small->problem;
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree char *build = build_of(small);
    Plan plan = {.checks = checks, .seen = seen, .build = build};
    bool is_original = is_affordable(failure->original->problem) &&
                       g_str_equal(result_kernel(failure->original), result_kernel(failure->small));
    const Problem *base = is_original ? failure->original->problem : small;
    plan.most_elements = MAX(FREE_ELEMENTS, 3 * MIN(audit_plan_elements(base), MAX_ELEMENTS));
    CheckedCase own = {
        .selected = base->origin, .what = "the failing case", .dimension = -1, .is_required = true};
    add_case(&plan, own);
    add_case(&plan, (CheckedCase){
                        .selected = small->origin, .what = "the smallest sizes", .dimension = -1});
    add_distinct(&plan, small, 1, 0);
    add_distinct(&plan, small, 3, 1);
    for (guint i = 1; i < checks->cases->len; i++)
        g_array_index(checks->cases, CheckedCase, i).is_near_small = true;
    add_neighbours(&plan, base);
    add_far_sizes(plan, base);
    add_inputs(&plan, base, 1, INPUTS_ORDINARY);
    add_scaled_inputs(&plan, base);
    add_parameters(&plan, base);
    add_distinct(&plan, base, 1, 2);
    for (int i = 1; i <= OTHER_SEEDS; i++) {
        g_autoptr(Case) seeded =
            case_with(base->origin, "seed", text_short("%" PRIu64, base->seed % 1000000 + i).text);
        own.selected = seeded;
        add_case(&plan, own);
    }
    /* The rest is built on the failing case. */
    if (checks->cases->len && !checks_case(checks, 0)->is_required)
        g_array_set_size(checks->cases, 0);
    g_assert(checks->cases->len <= 64);
    return checks;
}

void checks_free(Checks *checks)
{
    g_array_unref(checks->cases);
    g_free(checks);
}

/* Fills in the outcome's counts. */
static bool passes_others(Checks *checks, const GArray *edits, CheckOutcome *outcome)
{
    const Failure *failure = &checks->failure;
    unsigned varied = 0, mended = 0;
    for (guint i = 0; i < checks->cases->len; i++) {
        const CheckedCase *checked = checks_case(checks, i);
        if (checked->is_stress)
            continue;
        unsigned bit = checked->dimension < 0 ? 0 : 1U << checked->dimension;
        varied |= bit;
        checks->runs++;
        if (passes(failure->runner, checked->selected, options_of(failure, false), edits, false)) {
            outcome->passed++;
            mended |= bit;
            continue;
        }
        outcome->failed |= UINT64_C(1) << i;
        if (checked->is_required || checked->passed_before ||
            2 * ++outcome->unmended > (int)checks->cases->len)
            return false;
        if (!outcome->first_unmended)
            outcome->first_unmended = checked->what;
    }
    return outcome->passed > 0 && mended == varied;
}

CheckOutcome checks_run(Checks *checks, const GArray *edits)
{
    const Failure *failure = &checks->failure;
    const Result *original = failure->original;
    CheckOutcome outcome = {.verdict = CHECK_FAILED};
    if (!passes_others(checks, edits, &outcome))
        return outcome;
    /* The file may hold the reference too, which the edit must then leave right. */
    Case *base = checks_case(checks, 0)->selected;
    RunOptions as_given = {
        .engine = failure->run.engine, .timeout = failure->run.timeout, .repeat = original->repeat};
    checks->runs += 3;
    if (!passes(failure->runner, base, options_of(failure, false), edits, true) ||
        !passes(failure->original_runner, original->origin, as_given, edits, false))
        return outcome;
    bool is_new = base != original->origin || failure->runner != failure->original_runner;
    outcome.passed += is_new;
    as_given.trace = true;
    g_autoptr(Result) traced =
        run(failure->runner, original->traced ? original->origin : base, as_given, edits, false);
    /* A launcher's host code cannot run on the emulator, so nothing can trace it. */
    bool is_clean = traced && (traced->verdict == VERDICT_PASS ||
                               (traced->verdict == VERDICT_UNSUPPORTED && !failure->small->traced));
    outcome.verdict = is_clean ? CHECK_PASSED : CHECK_FAILED_TRACE;
    return outcome;
}
