#include "repair/mutant_search.h"

#include "repair/screening.h"

#include <math.h>

enum {
    MAX_MUTANTS = 60000,
    FEW_MUTANTS = 20000,
    MIN_MUTANTS = 200,
    FIRST_ROUND = 1000,
    MAX_ROUND = 16000,
    MAX_CHECKED = 6,    /* survivors that are compiled as real edits */
    MAX_UNSCREENED = 8, /* and mutants that no schema can run */
    MAX_REPAIRS = 2,
};

/* In the units of TrialCase.work. */
#define SEARCH_WORK 14e9
#define RIVAL_WORK 3e9

/* Twice what is taken off the cost of the first suspect's mutants, for their order. */
#define HEAD_START 6.0

/* A second repair may cost this much more than the first, and a rival that is sought this much. */
#define COST_MARGIN 0.6
#define RIVAL_MARGIN 3.0

typedef struct {
    Checks *checks;
    Candidates *candidates;
    Screening *screening;
    MutantSearch *found; /* until the end, its edits are all repairs */
    int checked;
} State;

static bool is_cancelled(const State *state)
{
    return device_is_cancelled(runner_device(state->checks->failure.runner));
}

static int by_soundness(const void *left, const void *right)
{
    const Entrant *a = left, *b = right;
    if (!a->flaw != !b->flaw)
        return a->flaw ? 1 : -1;
    int more = __builtin_popcountll(a->unmended) - __builtin_popcountll(b->unmended);
    return more ? more : entrant_by_merit(left, right);
}

static int by_mended(const void *left, const void *right)
{
    const Entrant *a = left, *b = right;
    int more = (a->mended < b->mended) - (a->mended > b->mended);
    return more ? more : entrant_by_merit(left, right);
}

static const FoundEdit *best_repair(const State *state)
{
    const GArray *repairs = state->found->edits;
    if (!repairs->len)
        return NULL;
    g_assert(repairs->data);
    return &g_array_index(repairs, FoundEdit, 0);
}

static bool is_done(const State *state)
{
    const FoundEdit *best = best_repair(state);
    return (best && !best->outcome.unmended) || is_cancelled(state);
}

static bool has_edit(const State *state, SourceLocation location)
{
    for (guint i = 0; i < state->found->edits->len; i++)
        if (location_same_line(g_array_index(state->found->edits, FoundEdit, i).location, location))
            return true;
    return false;
}

static FoundEdit describe(const State *state, const Entrant *entrant, EditSuccess success)
{
    const Mutant *mutant = entrant->mutant;
    return (FoundEdit){.success = success,
                       .patch = candidates_patch(state->candidates, mutant),
                       .location = mutant->location,
                       .twin = mutant->twin,
                       .code = mutant_context(mutant),
                       .flaw = entrant->flaw,
                       .cost = success == EDIT_REPAIRS ? entrant->cost : entrant_merit(entrant),
                       .outcome.passed = __builtin_popcountll(entrant->passed),
                       .is_traced = entrant->is_traced || success == EDIT_REPAIRS,
                       .mended = entrant->mended};
}

static CheckVerdict check(State *state, const Entrant *entrant)
{
    FoundEdit repair = describe(state, entrant, EDIT_REPAIRS);
    if (!repair.patch.diff)
        return CHECK_FAILED;
    g_autoptr(GArray) edits = g_array_new(FALSE, FALSE, sizeof(SourceEdit));
    g_array_append_val(edits, repair.patch.edit);
    repair.outcome = checks_run(state->checks, edits);
    screening_add_refuters(state->screening, repair.outcome.failed);
    const FoundEdit *best = best_repair(state);
    if (repair.outcome.verdict != CHECK_PASSED ||
        (best && repair.outcome.unmended > best->outcome.unmended))
        return repair.outcome.verdict;
    if (best && repair.outcome.unmended < best->outcome.unmended)
        g_array_set_size(state->found->edits, 0);
    if (state->found->edits->len < MAX_REPAIRS && !has_edit(state, repair.location))
        g_array_append_val(state->found->edits, repair);
    return CHECK_PASSED;
}

/* Unless `is_last`, one that leaves some case failing waits for later rounds to beat it. */
static void check_survivors(State *state, guint screen, bool is_last)
{
    GArray *survivors = state->screening->survivors;
    double least = INFINITY; /* the cost of the first that passed */
    while (survivors->len && state->checked < MAX_CHECKED && !is_cancelled(state)) {
        g_array_sort(survivors, by_soundness);
        Entrant next = *entrant_at(survivors, 0);
        bool is_settled = is_done(state) || (best_repair(state) && next.unmended);
        if (next.flaw || (next.unmended && (!is_last || is_done(state))) ||
            (is_settled && (next.cost > least + COST_MARGIN || isinf(least) ||
                            state->found->edits->len == MAX_REPAIRS)))
            return;
        g_array_remove_index(survivors, 0);
        if (is_settled && has_edit(state, next.mutant->location))
            continue;
        state->checked++;
        CheckVerdict verdict = check(state, &next);
        if (verdict == CHECK_PASSED && !is_settled)
            least = next.cost;
        if (verdict == CHECK_FAILED_TRACE && !state->screening->needs_trace && !is_settled)
            screening_require_trace(state->screening, screen);
    }
}

static bool is_visited(const Mutant *mutant, const long long *visits)
{
    const GPtrArray *others = mutant->part.others;
    for (guint i = 0; others && i < others->len; i++)
        if (visits[((const EditSite *)others->pdata[i])->number])
            return true;
    return mutant->part.site && visits[mutant->part.site->number];
}

/* Those that a schema can run on a case with these visits; or for NULL, those that none can. */
static GArray *list_entrants(const State *state, const long long *visits)
{
    GArray *entrants = g_array_new(FALSE, FALSE, sizeof(Entrant));
    const GArray *items = state->candidates->mutants->items;
    for (guint i = 0; i < items->len; i++) {
        const Mutant *mutant = &g_array_index(items, Mutant, i);
        Entrant entrant = {.mutant = mutant, .cost = candidates_cost(state->candidates, mutant)};
        entrant.turn = entrant.cost;
        if (visits ? is_visited(mutant, visits) : !mutant->part.site)
            g_array_append_val(entrants, entrant);
    }
    g_array_sort(entrants, entrant_by_turn);
    return entrants;
}

/* Where a launch is dear, the few that there can be go mostly to the suspects' lines. */
static void favour_suspects(const State *state, GArray *entrants)
{
    for (guint i = 0; i < entrants->len; i++) {
        Entrant *entrant = entrant_at(entrants, i);
        int rank = candidates_rank(state->candidates, entrant->mutant);
        entrant->turn = entrant->mutant->cost - (rank < 0 ? 0 : HEAD_START / (rank + 2));
    }
    g_array_sort(entrants, entrant_by_turn);
}

/* The survivor that is to be checked next, if nothing is known against it. */
static const Entrant *find_leader(const State *state)
{
    GArray *survivors = state->screening->survivors;
    g_array_sort(survivors, by_soundness);
    const Entrant *first = survivors->len ? entrant_at(survivors, 0) : NULL;
    return first && !first->flaw && !first->unmended ? first : NULL;
}

/* How many of the `most` entrants from `first` on could rival the leader. */
static guint count_rivals(const GArray *entrants, guint first, guint most, const Entrant *leader)
{
    guint count = 0;
    while (count < most &&
           entrant_at(entrants, first + count)->turn < leader->mutant->cost + RIVAL_MARGIN)
        count++;
    return count;
}

/* Runs rounds on one case until the work done in all reaches `work`. */
static void run_rounds(State *state, guint screen, double work, bool trusts_suspects)
{
    Screening *screening = state->screening;
    const TrialCase *trial_case = screening_open(screening, screen, NULL);
    if (!trial_case)
        return;
    screening->traces = 0;
    g_autoptr(GArray) entrants = list_entrants(state, trial_case->survey->visits);
    double each = (double)trial_case->work, rival_work = RIVAL_WORK;
    if (trusts_suspects && (work - screening->work) / each < FEW_MUTANTS)
        favour_suspects(state, entrants);
    guint first = 0, size = FIRST_ROUND, count = MIN(entrants->len, MAX_MUTANTS);
    while (first < count && screening->work < work && !is_done(state) &&
           state->checked < MAX_CHECKED && !screening_is_spent(screening, screen)) {
        guint taken =
            (guint)MIN(MIN(size, count - first), MAX((work - screening->work) / each, MIN_MUTANTS));
        const Entrant *leader = find_leader(state);
        if (leader)
            taken =
                count_rivals(entrants, first, (guint)CLAMP(rival_work / each, 0, taken), leader);
        if (!taken) {
            check_survivors(state, screen, false);
            continue;
        }
        g_autoptr(GArray) round = g_array_new(FALSE, FALSE, sizeof(Entrant));
        g_array_append_vals(round, entrant_at(entrants, first), taken);
        first += taken;
        size = MIN(2 * size, MAX_ROUND);
        double before = screening->work;
        screening_run(screening, screen, round);
        rival_work -= leader ? screening->work - before : 0;
    }
    if (!is_done(state))
        check_survivors(state, screen, false);
    int64_t tried =
        (int64_t)first - (screening->cases[screen] ? screening->cases[screen]->skipped : 0);
    if (tried < state->found->mutants)
        return;
    state->found->mutants = tried;
    state->found->ran_out =
        !is_done(state) && (first < entrants->len || state->candidates->is_cut ||
                            screening_is_spent(screening, screen));
}

static guint find_small(const Checks *checks)
{
    for (guint i = 0; i < checks->cases->len; i++)
        if (checks_case(checks, i)->selected == checks->failure.small->origin)
            return i;
    return 0;
}

static bool has_hope(const State *state)
{
    const GArray *survivors = state->screening->survivors;
    for (guint i = 0; i < survivors->len; i++)
        if (!entrant_at(survivors, i)->flaw)
            return true;
    return best_repair(state);
}

static void add_lesser_edits(State *state, GArray *entrants, GCompareFunc order,
                             EditSuccess success)
{
    g_array_sort(entrants, order);
    for (guint i = 0; i < entrants->len; i++) {
        if (has_edit(state, entrant_at(entrants, i)->mutant->location))
            continue;
        FoundEdit edit = describe(state, entrant_at(entrants, i), success);
        if (edit.patch.diff)
            g_array_append_val(state->found->edits, edit);
    }
}

static void search_schema(State *state)
{
    Screening *screening = state->screening;
    guint screen = find_small(state->checks);
    if (checks_case(state->checks, screen)->passed_before &&
        !checks_case(state->checks, 0)->passed_before)
        screen = 0;
    const TrialCase *trial_case = screening_open(screening, screen, &state->found->obstacle);
    if (!trial_case)
        return;
    screening->needs_trace = trial_case->unedited.finished && !trial_case->unedited.wrong;
    candidates_add_formulas(state->candidates, trial_case->survey->visits, 2 * MAX_MUTANTS);
    run_rounds(state, screen, SEARCH_WORK, true);
    /* Shrinking may have led to a shape that even the right kernel does not take, and so to
     * the wrong suspects. */
    if (screen && !has_hope(state) && checks_case(state->checks, 0)->shares_build)
        run_rounds(state, 0, MAX(screening->work, SEARCH_WORK / 2) + SEARCH_WORK / 2, false);
    if (!is_done(state))
        check_survivors(state, screen, true);
    /* A shape that the repair fails too does not count against its rivals. */
    for (guint i = 0; best_repair(state) && i < screening->survivors->len; i++)
        entrant_at(screening->survivors, i)->unmended &= ~best_repair(state)->outcome.failed;
    add_lesser_edits(state, screening->survivors, entrant_by_merit, EDIT_PASSES);
    if (!state->found->edits->len)
        add_lesser_edits(state, screening->near, by_mended, EDIT_MENDS);
    state->found->wrong = screening->wrong;
}

static void search_unscreened(State *state)
{
    g_autoptr(GArray) entrants = list_entrants(state, NULL);
    for (guint i = 0;
         i < MIN(entrants->len, MAX_UNSCREENED) && !best_repair(state) && !is_cancelled(state);
         i++) {
        g_autoptr(GArray) edits = mutant_edits(entrant_at(entrants, i)->mutant);
        state->found->mutants++;
        if (checks_show_promise(state->checks, edits))
            check(state, entrant_at(entrants, i));
    }
}

MutantSearch mutant_search_run(const MutantSearchOptions *options)
{
    MutantSearch found = {.edits = g_array_new(FALSE, FALSE, sizeof(FoundEdit))};
    g_autoptr(Candidates) candidates =
        options->checks->cases->len ? candidates_new(options, &found.obstacle) : NULL;
    if (!candidates)
        return found;
    g_autoptr(Screening) screening = screening_new(candidates);
    State state = {.checks = options->checks,
                   .candidates = candidates,
                   .screening = screening,
                   .found = &found};
    search_unscreened(&state);
    if (!best_repair(&state))
        search_schema(&state);
    found.launches = screening->launches;
    for (guint i = 0; i < candidates->syntax->files->len; i++) {
        if (!code_file_is_current(candidates->syntax->files->pdata[i])) {
            g_array_set_size(found.edits, 0);
            error_set(&found.obstacle, NO_LOCATION, "the source was saved meanwhile");
        }
    }
    return found;
}

void mutant_search_clear(MutantSearch *search)
{
    g_clear_pointer(&search->edits, g_array_unref);
    g_clear_pointer(&search->obstacle, error_free);
}
