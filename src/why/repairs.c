/* The two mechanisms that edit the source. An edit that makes the case pass is also the strongest
 * experiment that there is against its line. */
#include "why/mechanisms.h"

#include "repair/mutant_search.h"
#include "repair/regression.h"
#include "why/flow.h"

#include <math.h>
#include <string.h>

enum {
    QUOTED_LENGTH = 100,
    /* Undoing more lines than this gives up on an edit, so a smaller repair is still sought. */
    SMALL_UNDOING = 1,
};

/* An edit that costs this much more than the best has 1/e of the weight. */
#define RIVAL_SCALE 3.0

static Failure failure_of(const Inquiry *inquiry)
{
    return (Failure){
        .original_runner = inquiry->original_runner,
        .original = inquiry->original,
        .runner = inquiry->runner,
        .small = inquiry->small,
        .run = {.engine = inquiry->options->run.engine, .timeout = inquiry->options->run.timeout}};
}

static void add_repair(Inquiry *inquiry, const Patch *patch, SourceLocation location,
                       CheckOutcome outcome)
{
    Repair repair = {.location = location, .patch = *patch, .cases_passed = outcome.passed};
    if (outcome.unmended) {
        g_autofree char *caveat =
            outcome.unmended == 1
                ? g_strdup_printf("With %s, the kernel fails both with and without it.",
                                  outcome.first_unmended)
                : g_strdup_printf("%d other shapes fail both with and without it, such as %s.",
                                  outcome.unmended, outcome.first_unmended);
        repair.caveat = g_intern_string(caveat);
    }
    g_array_append_val(inquiry->explanation->repairs, repair);
}

static SourceLocation location_of(const Change *change)
{
    LineRange now = change->hunk.old;
    return (SourceLocation){.file = change->file->path, .line = MAX(now.line + (now.count > 0), 1)};
}

static void blame_change(Inquiry *inquiry, const Regression *regression, const Change *change)
{
    guint count = regression->changes->len;
    g_autofree char *old =
        g_strstrip(g_strndup(change->passed, MIN(strcspn(change->passed, "\n"), QUOTED_LENGTH)));
    const char *more = change->hunk.new.count > 1 ? " ..." : "";
    g_autofree char *then =
        !change->hunk.new.count
            ? g_strdup("It did not have this line.")
            : g_strdup_printf("%s: %s%s",
                              change->hunk.old.count ? "It had" : "After this line it had", old,
                              more);
    g_autofree char *scope =
        count > 1
            ? g_strdup_printf("this and %u more of the %d changes", count - 1, regression->total)
        : regression->total > 1
            ? g_strdup_printf("only this one of the %d changes", regression->total)
            : g_strdup("the one change");
    Evidence evidence = {.location = location_of(change),
                         .basis = BASIS_EXPERIMENT,
                         .weight = 0.98 / count / MAX(change->hunk.old.count, 1)};
    inquiry_add_evidence(inquiry, evidence,
                         "Undoing %s since a version that passed makes the case pass. %s", scope,
                         then);
}

static void offer_undoing(Inquiry *inquiry, const Failure *failure, const GArray *changes)
{
    const Change *first = &g_array_index(changes, Change, 0);
    if (g_array_index(changes, Change, changes->len - 1).file != first->file)
        return;
    g_autoptr(GArray) edits = regression_edits(changes);
    g_autoptr(Checks) checks = checks_new(failure);
    CheckOutcome outcome = checks_run(checks, edits);
    inquiry->explanation->experiments += checks->runs;
    Patch patch = patch_new(first->file, edits);
    if (outcome.verdict == CHECK_PASSED && code_file_is_current(first->file))
        add_repair(inquiry, &patch, location_of(first), outcome);
}

void repairs_undo_changes(Inquiry *inquiry)
{
    if (inquiry->options->no_repair)
        return;
    Failure failure = failure_of(inquiry);
    g_auto(Regression) regression = regression_find(&failure, inquiry_is_users);
    inquiry->explanation->experiments += regression.runs;
    if (regression.ran_out)
        inquiry_ran_out(inquiry, "The comparison with a version that passed", regression.runs);
    if (!regression.changes->len)
        return;
    for (guint i = 0; i < regression.changes->len; i++)
        blame_change(inquiry, &regression, &g_array_index(regression.changes, Change, i));
    inquiry_publish(inquiry);
    offer_undoing(inquiry, &failure, regression.changes);
}

static int count_lines(const char *text)
{
    int count = 0;
    for (; *text; text++)
        count += *text == '\n';
    return count;
}

static bool has_small_repair(const Explanation *explanation)
{
    const Repair *first = (const Repair *)(void *)explanation->repairs->data;
    return explanation->repairs->len && count_lines(first->patch.replaced) <= SMALL_UNDOING &&
           count_lines(first->patch.edit.text) <= SMALL_UNDOING;
}

static GArray *list_suspects(const Explanation *explanation)
{
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(SuspectLine));
    for (guint i = 0; i < explanation->suspects->len; i++) {
        const Suspect *suspect = &g_array_index(explanation->suspects, Suspect, i);
        SuspectLine line = {.location = suspect->location, .weight = suspect_lead(suspect)->weight};
        g_array_append_val(lines, line);
    }
    return lines;
}

static GArray *list_lines(const Inquiry *inquiry)
{
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(SuspectLine));
    for (int i = 0; i < (int)inquiry->outline->statements->len; i++) {
        SuspectLine line = {.location = outline_location(inquiry->outline, i),
                            .weight = inquiry->plausibility[i]};
        g_array_append_val(lines, line);
    }
    return lines;
}

/* If the trace found no fault with the edit, it has removed the cause of any that it saw before. */
static Basis basis_of(const Inquiry *inquiry, const FoundEdit *edit)
{
    const GArray *suspects = inquiry->explanation->suspects;
    bool was_observed = suspects->len &&
                        suspect_lead(&g_array_index(suspects, Suspect, 0))->basis == BASIS_OBSERVED;
    return was_observed && edit->is_traced && !edit->flaw ? BASIS_OBSERVED : BASIS_EXPERIMENT;
}

static double weight_of(const MutantSearch *search, const FoundEdit *edit)
{
    const FoundEdit *first = &g_array_index(search->edits, FoundEdit, 0);
    double rivalry = exp(-MAX(edit->cost - first->cost, 0) / RIVAL_SCALE);
    if (edit->success == EDIT_MENDS)
        return 0.6 * rivalry * (double)edit->mended / (double)search->wrong;
    if (edit->flaw)
        return 0.25 * rivalry;
    if (edit == first)
        return edit->success == EDIT_REPAIRS ? 0.99 : 0.6;
    return (first->success == EDIT_REPAIRS ? 0.8 : 0.5) * rivalry;
}

static char *describe_success(const MutantSearch *search, const FoundEdit *edit)
{
    int passed = edit->outcome.passed;
    if (edit->success == EDIT_REPAIRS)
        return g_strdup_printf("makes %d cases pass", passed);
    if (edit->success == EDIT_MENDS)
        return g_strdup_printf(
            "is not a repair, but it mends %s of %s wrong elements and spoils none",
            text_count(edit->mended).text, text_count(search->wrong).text);
    return g_strdup_printf("passes %d case%s, but %s%s", passed, text_plural(passed),
                           edit->flaw ? "it is no repair, since it "
                                      : "it was not checked as a repair",
                           edit->flaw ? edit->flaw : "");
}

static void blame_edit(Inquiry *inquiry, const MutantSearch *search, const FoundEdit *edit)
{
    g_autofree char *success = describe_success(search, edit);
    Evidence evidence = {.location = edit->location,
                         .basis = basis_of(inquiry, edit),
                         .weight = weight_of(search, edit)};
    bool has_twin = edit->twin.file && !location_same_line(edit->twin, edit->location);
    inquiry_add_evidence(inquiry, evidence, "One edit here%s %s: %.*s",
                         has_twin ? text_short(", repeated at line %d,", edit->twin.line).text : "",
                         success, 2 * QUOTED_LENGTH, edit->patch.summary);
    evidence.location = edit->twin;
    evidence.weight *= 0.8;
    if (has_twin)
        inquiry_add_evidence(inquiry, evidence, "The edit at line %d is repeated here.",
                             edit->location.line);
}

static void report_search(Inquiry *inquiry, const MutantSearch *search)
{
    const GArray *repairs = inquiry->explanation->repairs;
    for (guint i = 0; i < search->edits->len; i++) {
        const FoundEdit *found = &g_array_index(search->edits, FoundEdit, i);
        bool is_known = false;
        for (guint n = 0; n < repairs->len; n++)
            is_known |= g_array_index(repairs, Repair, n).patch.after == found->patch.after;
        if (found->success == EDIT_REPAIRS && !is_known)
            add_repair(inquiry, &found->patch, found->location, found->outcome);
        blame_edit(inquiry, search, found);
    }
    const FoundEdit *first =
        search->edits->len ? &g_array_index(search->edits, FoundEdit, 0) : NULL;
    if (first && first->code)
        flow_add_neighbours(inquiry, first, first->success == EDIT_MENDS ? 0.3 : 0.6);
    if (first && first->success == EDIT_REPAIRS)
        return;
    if (search->obstacle)
        inquiry_add_note(inquiry, "No repair was sought: %s.", search->obstacle->message);
    else if (search->ran_out)
        inquiry_ran_out(inquiry, "The search for a repair", search->mutants);
    else if (search->mutants)
        inquiry_add_note(inquiry, "None of %s small edits is a repair.",
                         text_count(search->mutants).text);
}

void repairs_search(Inquiry *inquiry)
{
    const WhyOptions *asked = inquiry->options;
    if (asked->no_repair || has_small_repair(inquiry->explanation))
        return;
    if (asked->on_search)
        asked->on_search(inquiry->explanation, asked->context);
    Failure failure = failure_of(inquiry);
    g_autoptr(Checks) checks = checks_new(&failure);
    g_autoptr(GArray) suspects = list_suspects(inquiry->explanation);
    g_autoptr(GArray) lines = list_lines(inquiry);
    MutantSearchOptions options = {
        .checks = checks, .suspects = suspects, .lines = lines, .is_editable = inquiry_is_users};
    g_auto(MutantSearch) search = mutant_search_run(&options);
    inquiry->explanation->experiments += checks->runs + search.launches;
    report_search(inquiry, &search);
}
