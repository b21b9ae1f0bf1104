#include "search/audit_triage.h"

#include "search/conditioning.h"
#include "search/visibility.h"
#include "search/wave_probe.h"

enum {
    MAX_TIES = 4
};

static const double WHOLE_TOLERANCE = 0.25;

static const Variable *variable_at(const AuditContext *context, guint index)
{
    return &g_array_index(context->variables, Variable, index);
}

Result *audit_triage_run(AuditContext *context, const AuditCase *audit_case, Case *selected)
{
    RunOptions options = context->search.options->run;
    options.trace |= audit_case->family == AUDIT_TRACE;
    options.repeat =
        audit_case->family == AUDIT_REPEATS ? MAX(options.repeat, AUDIT_LAUNCHES) : options.repeat;
    return search_run(&context->search, context->runners[audit_case->family], selected, options);
}

/* Whether the output is off by a quarter or more where it should be a small whole number, which
 * any order of sums gives exactly. Matrix units that truncate are off by far less. */
static bool lacks_a_term(const Comparison *output)
{
    HandleWindow want_window = {.tensor = output->want};
    const Format *format = output->spec->format, *compute = output->problem->compute;
    ToleranceKind kind = output->spec->tolerance.kind;
    if ((kind != TOLERANCE_DERIVED && kind != TOLERANCE_EXACT) || format->kind != FORMAT_FLOAT ||
        compute->kind != FORMAT_FLOAT || output->worst.ratio == 0)
        return false;
    double limit = ldexp(1, MIN(format->mantissa_bits - 1, compute->mantissa_bits - 3));
    bool lacks = false;
    for (int64_t flat = 0; flat < output->elements; flat++) {
        double want = handle_window_at(&want_window, flat);
        if (want != floor(want) || fabs(want) > limit)
            return false;
        lacks = lacks || (comparison_grades(output)[flat] != GRADE_EXACT &&
                          fabs(comparison_element(output, flat).got - want) > WHOLE_TOLERANCE);
    }
    return lacks;
}

/* Values far from zero can make a derived bound wider than the answer itself. Returns a tolerance
 * that only a gross error is past, if the output has one; else 0. */
static double gross_tolerance(const Comparison *output)
{
    HandleWindow want_window = {.tensor = output->want};
    const Format *format = output->spec->format;
    if (output->spec->tolerance.kind != TOLERANCE_DERIVED || format->kind != FORMAT_FLOAT ||
        output->excused)
        return 0;
    double largest = 0;
    for (int64_t flat = 0; flat < output->elements; flat++)
        largest = fmax(largest, fabs(handle_window_at(&want_window, flat)));
    if (largest > format->max)
        return 0;
    double tolerance = fmax(largest / 4, 2 * format_ulp(format, largest));
    for (int64_t flat = 0; flat < output->elements; flat++)
        if (comparison_grades(output)[flat] != GRADE_EXACT &&
            fabs(comparison_element(output, flat).got - handle_window_at(&want_window, flat)) >
                tolerance)
            return tolerance;
    return 0;
}

Case *audit_triage_tighten(const AuditCase *audit_case, const Result *result)
{
    if (result->verdict != VERDICT_PASS || !(audit_case->traits & TRAIT_OTHER_VALUES) ||
        audit_case->traits & TRAIT_NON_FINITE)
        return NULL;
    for (guint i = 0; i < result->outputs->len; i++) {
        const Comparison *output = result->outputs->pdata[i];
        double tolerance = audit_case->traits & TRAIT_WHOLE ? lacks_a_term(output) * WHOLE_TOLERANCE
                                                            : gross_tolerance(output);
        if (tolerance > 0)
            return case_with(result->origin,
                             text_short("outputs.%s.tolerance", output->spec->name).text,
                             text_short("{atol: %.3g}", tolerance).text);
    }
    return NULL;
}

/* A param that the kernel is not passed, and the new value of another param that it equalled at
 * the start. */
typedef struct {
    const Variable *variable;
    int64_t value;
} Tie;

static int find_ties(const AuditContext *context, const Problem *problem, Tie ties[MAX_TIES])
{
    int count = 0;
    for (guint i = 0; i < context->variables->len; i++) {
        const Variable *unseen = variable_at(context, i);
        for (guint j = 0; unseen->inexact && j < context->variables->len; j++) {
            const Variable *other = variable_at(context, j);
            int64_t value = audit_variables_value_in(other, problem);
            /* Many things are 0 or 1 by chance. */
            bool alike = unseen->at.value == other->at.value &&
                         (unseen->at.value > 1 || unseen->at.param == other->at.param);
            if (alike && count < MAX_TIES && value != other->at.value &&
                value != audit_variables_value_in(unseen, problem))
                ties[count++] = (Tie){.variable = unseen, .value = value};
        }
    }
    return count;
}

/* A kernel that is passed only one side of a square assumes that the other is the same. Tries
 * each subset of the ties, and returns whether the case passes with one of them. */
static bool passes_when_tied(AuditContext *context, const AuditCase *audit_case,
                             const Result *result)
{
    Tie ties[MAX_TIES];
    int count = find_ties(context, result->problem, ties);
    for (int set = 1; set < 1 << count; set++) {
        g_autoptr(Problem) problem = problem_ref(result->problem);
        for (int i = 0; problem && i < count; i++) {
            if (!(set & 1 << i))
                continue;
            g_autoptr(Problem) before = problem;
            g_autoptr(Case) selected =
                audit_variables_case_with(ties[i].variable, before, ties[i].value);
            problem = problem_resolve(selected, &context->target, NULL);
        }
        g_autoptr(Result) tied =
            problem ? audit_triage_run(context, audit_case, problem->origin) : NULL;
        if (tied && tied->verdict == VERDICT_PASS)
            return true;
    }
    return false;
}

static double seconds_running(const Result *result)
{
    for (const Stage *stage = result->stages; stage->name; stage++)
        if (g_str_equal(stage->name, "running"))
            return stage->seconds;
    return 0;
}

/* Whether a kernel that does not hang could have run out of time, were its work cubic. */
static bool is_merely_slow(const AuditContext *context, const Result *result)
{
    double timeout = context->search.options->run.timeout;
    double growth =
        audit_plan_elements(result->problem) / audit_plan_elements(context->start->problem);
    double slowdown =
        result->traced || result->device.emulated != context->start->device.emulated ? 1000 : 4;
    return result->reason && result->reason->kind == ERROR_TIMEOUT &&
           slowdown * seconds_running(context->start) * pow(MAX(growth, 1), 3) >
               (timeout > 0 ? timeout : DEFAULT_TIMEOUT);
}

const char *audit_triage_exclusion(AuditContext *context, const AuditCase *audit_case,
                                   const Result *result)
{
    if (audit_case->traits & TRAIT_ONLY_NULLS &&
        (result->verdict == VERDICT_FAULT || result->traced))
        return "the kernel needs a tensor that would be null";
    if (result->problem && passes_when_tied(context, audit_case, result))
        return "the kernel assumes that it equals another param, which it is not passed";
    return NULL;
}

static bool has_only_wrong_values(const Result *result)
{
    for (guint i = 0; i < result->findings->len; i++)
        if (!((const Finding *)result->findings->pdata[i])->harmless)
            return false;
    return result->verdict == VERDICT_FAIL;
}

static bool ignores_wave_size(const AuditContext *context, const Result *result)
{
    Device *device = runner_device(runner_secondary(context->search.runner, result->device.name));
    return !visibility_launch_varies(result->problem, &context->target) &&
           wave_probe_is_ignored(device, &result->problem->kernel, result->device.arch);
}

const char *audit_triage_excuse(const AuditContext *context, const AuditCase *audit_case,
                                const Result *result)
{
    if (result->problem && is_merely_slow(context, result))
        return "the case may only be slow";
    if (audit_case->family == AUDIT_WAVES && result->problem && ignores_wave_size(context, result))
        return "the kernel never asks for the wave size; say in requires which device.wave it "
               "needs";
    if (audit_case->traits & TRAIT_NON_FINITE && !context->start->problem->audit_non_finite)
        return "the inputs have NaN, infinities and extremes; audit_non_finite: true fails this";
    if (audit_case->traits & TRAIT_OUT_OF_RANGE)
        return "the config's generator keeps that input to another range";
    if (!has_only_wrong_values(result))
        return NULL;
    bool given = false;
    int64_t non_finite = 0;
    for (guint i = 0; i < result->outputs->len; i++) {
        const Comparison *output = result->outputs->pdata[i];
        if (audit_case->traits & TRAIT_WHOLE && lacks_a_term(output))
            return NULL;
        given |= output->spec->tolerance.kind == TOLERANCE_GIVEN;
        non_finite += output->non_finite;
    }
    if (audit_case->traits & TRAIT_NON_FINITE && (non_finite || !given))
        return NULL;
    if (audit_case->traits & TRAIT_MAY_OVERFLOW && non_finite)
        return "a temporary of the input's own format would overflow";
    Conditions conditions = {.start = context->start,
                             .other_values = audit_case->traits & TRAIT_OTHER_VALUES,
                             .whole = audit_case->traits & TRAIT_WHOLE,
                             .offsets = audit_case->traits & TRAIT_OFFSETS};
    return conditioning_excuse(runner_secondary(context->search.runner, result->device.name),
                               result, conditions);
}
