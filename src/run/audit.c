#include "run/audit.h"

#include "run/probes.h"

#include <inttypes.h>

enum {
    REPEATS = 8
};

const char *audit_family_name(AuditFamily family)
{
    static const char *const names[AUDIT_FAMILY_COUNT] = {"sizes", "inputs", "repeats", "trace",
                                                          "waves"};
    return names[family];
}

static bool is_failure(const Result *result)
{
    return result->verdict == VERDICT_FAIL || result->verdict == VERDICT_FAULT;
}

/* Where a family runs; NULL, with the reason, if it cannot. */
static Runner *runner_for(Runner *runner, const DeviceInfo *device, AuditFamily family,
                          char **detail)
{
    const char *same_wave = device->wave == 64 ? "emu:gfx90a" : "emu:gfx1100";
    const char *other_wave = device->wave == 64 ? "emu:gfx1100" : "emu:gfx90a";
    if (family == AUDIT_REPEATS)
        *detail = g_strdup_printf("%d launches each", REPEATS);
    if (family != AUDIT_TRACE && family != AUDIT_WAVES)
        return runner;
    const char *name = family == AUDIT_WAVES ? other_wave
                       : device->emulated    ? device->name
                                             : same_wave;
    runner = runner_companion(runner, name);
    g_autoptr(Error) error = NULL;
    const DeviceInfo *other = runner_start(runner, &error);
    *detail = other ? g_strdup_printf("on %s, with %d-wide waves", other->name, other->wave)
                    : g_strdup(error->message);
    return other ? runner : NULL;
}

static void note_tried(char **detail, const char *what)
{
    g_autofree char *before = *detail;
    *detail = g_strconcat(before ? before : "", before ? ", " : "", what, NULL);
}

/* Widens each size's range, kept as a pair of Dimension, by the problem's. */
static void widen(GArray *least, GArray *most, const Problem *problem)
{
    for (guint i = 0; i < least->len; i++) {
        Dimension *low = &g_array_index(least, Dimension, i);
        Dimension *high = &g_array_index(most, Dimension, i);
        const Value *value = &problem_param(problem, low->param->name)->value;
        int64_t size = (low->item < 0 ? value : &value->list.items[low->item])->integer;
        low->value = MIN(low->value, size);
        high->value = MAX(high->value, size);
    }
}

static char *describe_ranges(const GArray *least, const GArray *most)
{
    GString *text = g_string_new(least->len ? NULL : "the config has no sizes");
    for (guint i = 0; i < least->len; i++) {
        const Dimension *low = &g_array_index(least, Dimension, i);
        g_string_append_printf(text, "%s%s %" PRId64 " to %" PRId64, i ? ", " : "",
                               search_dimension_name(low).text, low->value,
                               g_array_index(most, Dimension, i).value);
    }
    return g_string_free(text, FALSE);
}

static Result *run_probe(Search *search, Runner *runner, const Probe *probe, Case *selected,
                         double progress)
{
    RunOptions options = search->options->run;
    options.trace |= probe->family == AUDIT_TRACE;
    options.repeat = probe->family == AUDIT_REPEATS ? MAX(options.repeat, REPEATS) : options.repeat;
    g_autofree char *what =
        g_strdup_printf("%s: %s", audit_family_name(probe->family), probe->what);
    return search_try(search, runner, selected, options, what, progress);
}

static void run_probes(Search *search, Audit *audit, const Result *start)
{
    Target target = runner_target(&start->device);
    g_autoptr(GArray) probes = probes_plan(start->problem, &target);
    g_autoptr(GArray) least = search_dimensions(start->problem);
    g_autoptr(GArray) most = g_array_copy(least);
    Runner *runners[AUDIT_FAMILY_COUNT];
    for (int family = 0; family < AUDIT_FAMILY_COUNT; family++)
        runners[family] =
            runner_for(search->runner, &start->device, family, &audit->detail[family]);
    for (guint i = 0; i < probes->len; i++)
        audit->coverage[g_array_index(probes, Probe, i).family].planned++;

    for (guint i = 0; i < probes->len && !audit->what && search_spent(search) < 1; i++) {
        const Probe *probe = &g_array_index(probes, Probe, i);
        Coverage *coverage = &audit->coverage[probe->family];
        if (!runners[probe->family])
            continue;
        /* Another of `kernels` must not take over where this one is unsupported. */
        g_autoptr(Case) selected = case_with_kernel(
            probe->selected, start->problem->choice_count > 1 ? result_kernel(start) : NULL);
        g_autoptr(Problem) allowed = problem_resolve(selected, &target, NULL);
        g_autoptr(Result) result = allowed && !allowed->choices[allowed->chosen].unsupported
                                       ? run_probe(search, runners[probe->family], probe, selected,
                                                   (i + 1.0) / probes->len)
                                       : NULL;
        if (result && result->verdict == VERDICT_ERROR) {
            coverage->errors++;
            audit->error = audit->error ? audit->error : error_format(result->reason);
            continue;
        }
        if (!result || result->verdict == VERDICT_UNSUPPORTED) {
            coverage->excluded++;
            continue;
        }
        coverage->ran++;
        widen(least, most, result->problem);
        if (probe->family == AUDIT_INPUTS)
            note_tried(&audit->detail[AUDIT_INPUTS], probe->what);
        if (is_failure(result)) {
            audit->what = g_strdup_printf("%s: %s", audit_family_name(probe->family), probe->what);
            audit->answer = search_explain(search, result);
        }
    }
    audit->detail[AUDIT_SIZES] = describe_ranges(least, most);
}

Audit *audit_run(Runner *runner, Case *start, const SearchOptions *options)
{
    Search search = search_begin(runner, options);
    g_autoptr(Audit) audit = g_new0(Audit, 1);
    g_autoptr(Result) first =
        search_try(&search, runner, start, options->run, "the starting case", 0);
    if (!first)
        return NULL;
    if (first->verdict == VERDICT_PASS) {
        run_probes(&search, audit, first);
    } else if (is_failure(first)) {
        audit->what = g_strdup("the starting case");
        audit->answer = search_explain(&search, first);
    }
    if (!audit->answer)
        audit->answer = result_ref(first);
    audit->seconds = (double)(g_get_monotonic_time() - search.started) / 1e6;
    return search.cancelled ? NULL : g_steal_pointer(&audit);
}

void audit_free(Audit *audit)
{
    if (!audit)
        return;
    result_unref(audit->answer);
    g_free(audit->what);
    g_free(audit->error);
    for (int family = 0; family < AUDIT_FAMILY_COUNT; family++)
        g_free(audit->detail[family]);
    g_free(audit);
}

char *audit_describe(const Audit *audit)
{
    int ran = 1, planned = 0;
    g_autoptr(GString) table = g_string_new(NULL);
    for (int family = 0; family < AUDIT_FAMILY_COUNT; family++) {
        const Coverage *coverage = &audit->coverage[family];
        ran += coverage->ran;
        planned += coverage->planned;
        g_string_append_printf(table, "  %-8s %3d of %3d run", audit_family_name(family),
                               coverage->ran, coverage->planned);
        if (coverage->excluded)
            g_string_append_printf(table, ", %d not allowed", coverage->excluded);
        if (coverage->errors)
            g_string_append_printf(table, ", %d ended in an error", coverage->errors);
        if (audit->detail[family])
            g_string_append_printf(table, "; %s", audit->detail[family]);
        g_string_append_c(table, '\n');
    }
    if (audit->error)
        g_string_append_printf(table, "The first error: %s\n", audit->error);
    if (!planned)
        return g_strdup(audit->what ? "The starting case fails already.\n"
                                    : "The starting case does not run, so nothing was audited.\n");
    if (audit->what)
        return g_strdup_printf("Found a failure (%s) after %d cases in %.1f s.\n%s", audit->what,
                               ran, audit->seconds, table->str);
    return g_strdup_printf("No failure in %d case%s, in %.1f s.\n%s", ran, text_plural(ran),
                           audit->seconds, table->str);
}
