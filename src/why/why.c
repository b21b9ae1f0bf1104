#include "why/why.h"

#include "run/traced_run.h"
#include "search/shrink.h"
#include "why/mechanisms.h"

enum {
    SHRINK_RUNS = 120,
    SMALL_TIMEOUT = 10, /* seconds */
};

static const struct {
    const char *name;
    const char *stage; /* for `on_stage` */
    void (*run)(Inquiry *inquiry);
} mechanisms[] = {
    {.name = "finding", .stage = "ranking", .run = finding_lines_add},
    {.name = "slice", .stage = "comparing dependences", .run = locate_add},
    {.name = "last-pass", .stage = "comparing versions", .run = repairs_undo_changes},
    {.name = "shadow", .stage = "evaluating in double", .run = shadow_lines_add},
    {.name = "repair", .stage = "trying edits", .run = repairs_search},
};

static void announce(const Inquiry *inquiry, const char *stage)
{
    const RunOptions *run = &inquiry->options->run;
    if (run->on_stage)
        run->on_stage(stage, run->context);
}

static void replace_small(Inquiry *inquiry, Result *result)
{
    result_unref(inquiry->small);
    inquiry->small = result_ref(result);
}

/* A smaller case that takes much longer than the original has hung. */
static double patience(const Inquiry *inquiry)
{
    double seconds = SMALL_TIMEOUT + 2 * inquiry->original->seconds;
    double timeout = inquiry->options->run.timeout;
    return timeout > 0 ? MIN(timeout, seconds) : seconds;
}

/* The first that the trace found, at this place unless it is NULL. */
static const Finding *find_observed(const Result *result, const SourceLocation *place)
{
    for (guint i = 0; i < result->findings->len; i++) {
        const Finding *finding = result->findings->pdata[i];
        if (finding->count && !finding->harmless &&
            (!place ||
             (finding->location.file == place->file && finding->location.line == place->line)))
            return finding;
    }
    return NULL;
}

static void shrink(Inquiry *inquiry, Result *failed)
{
    SearchOptions options = {.run = {.engine = inquiry->options->run.engine,
                                     .timeout = patience(inquiry),
                                     .trace = failed->traced || find_observed(failed, NULL),
                                     .repeat = inquiry->original->repeat}};
    g_autoptr(Shrunk) shrunk = shrink_sizes_only(inquiry->runner, failed, &options, SHRINK_RUNS);
    if (!shrunk)
        return;
    inquiry->explanation->experiments += shrunk->runs;
    if (!shrunk->complete)
        inquiry_ran_out(inquiry, "Shrinking", SHRINK_RUNS);
    if (*shrunk->changes)
        inquiry->explanation->changes = g_strdup(shrunk->changes);
    replace_small(inquiry, shrunk->answer);
}

static void move_to_emulator(Inquiry *inquiry)
{
    const char *nearest = device_target_nearest(&inquiry->small->device);
    Runner *runner = runner_secondary(inquiry->original_runner, nearest);
    g_autoptr(Result) emulated = inquiry_run(inquiry, runner, inquiry->small->origin, false);
    if (emulated && shrink_fails_alike(inquiry->small, emulated)) {
        inquiry->runner = runner;
        replace_small(inquiry, emulated);
    } else if (emulated && emulated->verdict >= VERDICT_UNSUPPORTED) {
        inquiry_add_note(inquiry, "It does not run on %s: %s", nearest, emulated->reason->message);
    } else if (emulated) {
        inquiry_add_note(inquiry, "It does not fail in the same way on %s.", nearest);
    }
}

static bool fails(const Result *result)
{
    return result->verdict == VERDICT_FAIL || result->verdict == VERDICT_FAULT;
}

/* Gives the small case its trace. From a GPU, a race that the emulator's order of
 * threads hides is still seen by the trace. */
static void trace_small(Inquiry *inquiry)
{
    RunOptions options = {.engine = inquiry->options->run.engine,
                          .timeout = patience(inquiry),
                          .trace = true,
                          .verdict_only = true,
                          .repeat = inquiry->original->repeat};
    g_autoptr(Result) traced = runner_run(inquiry->runner, inquiry->small->origin, &options);
    inquiry->explanation->experiments++;
    if (!traced || !fails(traced))
        return;
    inquiry->runner = runner_secondary(inquiry->original_runner, traced->device.name);
    replace_small(inquiry, traced);
}

/* Shrinking may reach sizes that the kernel was never meant for, and so a fault of their own. */
static void confirm_small(Inquiry *inquiry)
{
    Result *original = inquiry->original;
    const Finding *lead = find_observed(inquiry->small, NULL);
    if (!lead || !inquiry->explanation->changes || !inquiry->small->device.emulated ||
        !traced_run_is_small(&(Session){.problem = original->problem}))
        return;
    g_autoptr(Result) traced = original->traced
                                   ? result_ref(original)
                                   : inquiry_run(inquiry, inquiry->runner, original->origin, true);
    if (!traced || !fails(traced) || find_observed(traced, &lead->location))
        return;
    const bool is_clean = !find_observed(traced, NULL);
    inquiry_add_note(inquiry, "Smaller sizes show another fault, at %s, so the case was %s.",
                     trace_line_text(lead->location).text,
                     is_clean ? "shrunk only as far as its trace stays clean" : "not shrunk");
    g_clear_pointer(&inquiry->explanation->changes, g_free);
    replace_small(inquiry, traced);
    if (is_clean)
        shrink(inquiry, traced);
}

static void inquire(Inquiry *inquiry)
{
    if (!inquiry_hangs(inquiry)) {
        announce(inquiry, "shrinking");
        shrink(inquiry, inquiry->original);
        if (!inquiry->small->device.emulated)
            move_to_emulator(inquiry);
        announce(inquiry, "tracing");
        trace_small(inquiry);
        confirm_small(inquiry);
    }
    inquiry->explanation->small = result_ref(inquiry->small);
    for (size_t i = 0; i < G_N_ELEMENTS(mechanisms) && !inquiry_is_cancelled(inquiry); i++) {
        announce(inquiry, mechanisms[i].stage);
        inquiry->mechanism = mechanisms[i].name;
        int64_t misses = handle_misses();
        guint before = inquiry->evidence->len;
        mechanisms[i].run(inquiry);
        if (handle_misses() != misses)
            g_array_set_size(inquiry->evidence, MIN(before, inquiry->evidence->len));
        inquiry_publish(inquiry);
    }
}

static void remark(Inquiry *inquiry)
{
    inquiry->mechanism = "finding";
    finding_lines_add_bias(inquiry);
    inquiry_publish(inquiry);
}

bool why_has_fault(const Result *result)
{
    for (guint i = 0; i < result->findings->len && result->verdict == VERDICT_PASS; i++) {
        const Finding *finding = result->findings->pdata[i];
        if (finding->count && finding->next.trace)
            return true;
    }
    return fails(result);
}

Explanation *why_explain(Runner *runner, Result *result, const WhyOptions *options)
{
    g_autoptr(Explanation) explanation = explanation_new(result);
    g_autoptr(GArray) evidence = g_array_new(FALSE, FALSE, sizeof(Evidence));
    g_autoptr(GPtrArray) problems = g_ptr_array_new_with_free_func((GDestroyNotify)problem_unref);
    Runner *own = runner_secondary(runner, result->device.name);
    Inquiry inquiry = {.options = options,
                       .original_runner = own,
                       .original = result,
                       .runner = own,
                       .small = result_ref(result),
                       .explanation = explanation,
                       .evidence = evidence,
                       .problems = problems};
    /* A fault that the automatic trace only warned of fails a traced run. */
    g_autoptr(Result) traced = why_has_fault(result) && !fails(result)
                                   ? inquiry_run(&inquiry, own, result->origin, true)
                                   : NULL;
    if (traced && fails(traced)) {
        inquiry.original = traced;
        replace_small(&inquiry, traced);
    }
    if (fails(inquiry.original))
        inquire(&inquiry);
    else if (result->verdict == VERDICT_PASS)
        remark(&inquiry);
    result_unref(inquiry.small);
    g_clear_pointer(&inquiry.outline, outline_free);
    g_free(inquiry.plausibility);
    return inquiry_is_cancelled(&inquiry) ? NULL : g_steal_pointer(&explanation);
}
