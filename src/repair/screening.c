#include "repair/screening.h"

#include "repair/flaws.h"

#include <math.h>

enum {
    MAX_ENTRANTS = 4000, /* of a round, on any one case after the first */
    MIN_ENTRANTS = 6,
    MAX_TRACES = 600,
    MAX_CLEAN = 24, /* of a round */
    MAX_SURVEYS = 300,
    SURVEY_FACTOR = 4, /* a survey's work, in trials */
    MAX_REFUTERS = 5,
    SOUND_ON_LINE = 3,
    FLAWED_ON_LINE = 10,
    MIN_MENDED = 8,    /* elements */
    SPOILED_PART = 16, /* one element in this many */
};

#define FILTER_WORK 0.15e9
#define TRACED_WORK 2e7

/* What each of these adds to an entrant's cost. */
#define UNMENDED_COST 2.0
#define FLAW_COST 3.0
#define CROWDING_COST 0.5

/* An error this large, and ten times a rival's, is not that of rounding. */
#define NOTABLE_ERROR 0.1
#define GROSS_ERROR 100.0

Screening *screening_new(Candidates *candidates)
{
    Checks *checks = candidates->options->checks;
    Screening screening = {.checks = checks,
                           .candidates = candidates,
                           .cases = g_new0(TrialCase *, checks->cases->len),
                           .is_closed = g_new0(bool, checks->cases->len),
                           .survivors = g_array_new(FALSE, FALSE, sizeof(Entrant)),
                           .near = g_array_new(FALSE, FALSE, sizeof(Entrant))};
    return g_memdup2(&screening, sizeof screening);
}

void screening_free(Screening *screening)
{
    for (guint i = 0; i < screening->checks->cases->len; i++)
        trial_case_free(screening->cases[i]);
    g_free(screening->cases);
    g_free(screening->is_closed);
    g_array_unref(screening->survivors);
    g_array_unref(screening->near);
    g_free(screening);
}

TrialCase *screening_open(Screening *screening, guint index, Error **error)
{
    TrialCase **own = &screening->cases[index];
    if (*own && !trial_case_is_loaded(*own))
        g_clear_pointer(own, trial_case_free);
    if (!*own && !screening->is_closed[index])
        *own = candidates_open(screening->candidates,
                               checks_case(screening->checks, index)->selected, error);
    screening->is_closed[index] = !*own;
    return *own;
}

bool screening_is_spent(const Screening *screening, guint screen)
{
    return screening->traces >= MAX_TRACES ||
           (screening->cases[screen] && trial_case_is_spent(screening->cases[screen]));
}

double entrant_merit(const Entrant *entrant)
{
    return entrant->cost + UNMENDED_COST * __builtin_popcountll(entrant->unmended) +
           (entrant->flaw ? FLAW_COST : 0);
}

int entrant_by_merit(const void *left, const void *right)
{
    double a = entrant_merit(left), b = entrant_merit(right);
    return (a > b) - (a < b);
}

int entrant_by_turn(const void *left, const void *right)
{
    const Entrant *a = left, *b = right;
    return (a->turn > b->turn) - (a->turn < b->turn);
}

static bool share_line(const Entrant *a, const Entrant *b)
{
    return location_same_line(a->mutant->location, b->mutant->location);
}

/* Best first, but so that the many edits of one line do not crowd out another's. */
static void sort_fairly(GArray *entrants)
{
    g_array_sort(entrants, entrant_by_merit);
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < entrants->len; i++) {
        Entrant *entrant = entrant_at(entrants, i);
        void *line = GINT_TO_POINTER(entrant->mutant->location.line);
        int count = GPOINTER_TO_INT(g_hash_table_lookup(counts, line));
        g_hash_table_insert(counts, line, GINT_TO_POINTER(count + 1));
        entrant->turn = entrant_merit(entrant) + CROWDING_COST * count;
    }
    g_array_sort(entrants, entrant_by_turn);
}

static void note_near(Screening *screening, Entrant entrant, Trial unedited, Trial trial)
{
    screening->wrong = unedited.wrong;
    entrant.mended = unedited.wrong - trial.wrong;
    if (!trial.finished || trial.broken || entrant.mended < MIN_MENDED ||
        2 * entrant.mended < unedited.wrong)
        return;
    for (guint i = 0; i < screening->near->len; i++) {
        Entrant *known = entrant_at(screening->near, i);
        if (!share_line(known, &entrant))
            continue;
        if (entrant.mended > known->mended ||
            (entrant.mended == known->mended && entrant.cost < known->cost))
            *known = entrant;
        return;
    }
    g_array_append_val(screening->near, entrant);
}

/* Rounding may tip a few elements either way, so it takes many to count against an edit. */
static bool bears_stress(Entrant *entrant, Trial unedited, Trial trial)
{
    if (!trial.ruined || SPOILED_PART * trial.ruined < unedited.elements)
        return true;
    entrant->flaw = g_intern_static_string("ruins right elements on other values");
    int64_t mended = unedited.wrong - (trial.wrong - trial.broken);
    return 2 * trial.ruined <= mended;
}

static bool survives(const Screening *screening, guint index, Entrant *entrant, Trial trial,
                     bool must_pass)
{
    const CheckedCase *checked = checks_case(screening->checks, index);
    if (index == 0)
        entrant->error = trial.error;
    if (trial.finished && !trial.wrong && (trial.acted || !must_pass)) {
        entrant->passed |= UINT64_C(1) << index;
        return true;
    }
    if (checked->is_stress && trial.error > GROSS_ERROR &&
        !checks_want_non_finite(screening->cases[index]->outputs))
        entrant->missed |= UINT64_C(1) << index;
    if (checked->is_stress)
        return bears_stress(entrant, screening->cases[index]->unedited, trial);
    entrant->unmended |= UINT64_C(1) << index;
    return !must_pass && !checked->is_required && !checked->passed_before &&
           2 * __builtin_popcountll(entrant->unmended) <= (int)screening->checks->cases->len;
}

/* Drops the entrants that a case refutes. With `must_pass`, any failure does. */
static void try_on(Screening *screening, guint index, GArray *entrants, bool must_pass)
{
    TrialCase *trial_case = entrants->len ? screening_open(screening, index, NULL) : NULL;
    if (!trial_case || trial_case_is_spent(trial_case))
        return;
    g_autofree const Mutant **mutants = g_new(const Mutant *, entrants->len);
    g_autofree Trial *trials = g_new0(Trial, entrants->len);
    for (guint i = 0; i < entrants->len; i++)
        mutants[i] = entrant_at(entrants, i)->mutant;
    trial_case->counts_ruin = checks_case(screening->checks, index)->is_stress;
    trial_case_run(trial_case, mutants, (int)entrants->len, trials, NULL);
    screening->launches += entrants->len;
    screening->work += (double)trial_case->work * entrants->len;
    guint kept = 0;
    for (guint i = 0; i < entrants->len; i++) {
        Entrant entrant = *entrant_at(entrants, i);
        if (index == 0)
            note_near(screening, entrant, trial_case->unedited, trials[i]);
        if (survives(screening, index, &entrant, trials[i], must_pass))
            *entrant_at(entrants, kept++) = entrant;
    }
    g_array_set_size(entrants, kept);
}

static TrialCase *open_alike(Screening *screening, guint index)
{
    return checks_case(screening->checks, index)->shares_build
               ? screening_open(screening, index, NULL)
               : NULL;
}

static void filter_on(Screening *screening, guint index, GArray *entrants)
{
    const TrialCase *trial_case = entrants->len ? open_alike(screening, index) : NULL;
    if (!trial_case)
        return;
    sort_fairly(entrants);
    double affordable =
        CLAMP(FILTER_WORK * (index ? 1 : 4) / (double)trial_case->work, MIN_ENTRANTS, MAX_ENTRANTS);
    g_array_set_size(entrants, (guint)MIN(entrants->len, affordable));
    try_on(screening, index, entrants, false);
}

static bool is_clean_on(Screening *screening, guint index, const Mutant *mutant)
{
    TrialCase *trial_case =
        screening->traces < MAX_TRACES ? screening_open(screening, index, NULL) : NULL;
    if (!trial_case)
        return false;
    screening->traces++;
    screening->launches++;
    return trial_case_trace(trial_case, mutant);
}

/* At the smallest sizes many an edit hides a fault by chance, so the failing case is traced too. */
static void keep_clean(Screening *screening, guint screen, GArray *entrants)
{
    const TrialCase *failing = screen && entrants->len ? open_alike(screening, 0) : NULL;
    const bool traces_both = failing && (double)failing->work < TRACED_WORK;
    guint kept = 0;
    sort_fairly(entrants);
    for (guint i = 0; i < MIN(entrants->len, MAX_TRACES / 4) && kept < MAX_CLEAN; i++) {
        Entrant *entrant = entrant_at(entrants, i);
        entrant->is_traced =
            entrant->is_traced || (is_clean_on(screening, screen, entrant->mutant) &&
                                   (!traces_both || is_clean_on(screening, 0, entrant->mutant)));
        if (entrant->is_traced)
            *entrant_at(entrants, kept++) = *entrant;
    }
    g_array_set_size(entrants, kept);
}

/* If the reference saturates at a limit, no other will do. A clamp that only averts an overflow
 * throws away values, unless it saturates a conversion to f16. */
static bool has_arbitrary_limit(Screening *screening, const Mutant *mutant)
{
    if (!mutant->part.code || !g_str_has_suffix(mutant->part.code, "Mnm") || mutant->second)
        return false;
    const SyntaxNode *user = mutant->part.site->node->parent;
    if (mutant->part.number == format_find("f16")->max && user->children->len == 1 &&
        (user->kind == SYNTAX_CALL || user->kind == SYNTAX_CAST))
        return false;
    TrialCase *failing = open_alike(screening, 0);
    Mutant tighter = *mutant;
    tighter.part.number = floor(tighter.part.number * 3 / 4);
    Trial trial = {0};
    if (!failing || !trial_case_run(failing, &(const Mutant *){&tighter}, 1, &trial, NULL))
        return false;
    screening->launches++;
    return trial.finished && !trial.wrong;
}

/* The failing case comes first. Another shape can only clear the mutant. */
static const char *find_flaw(Screening *screening, const Mutant *mutant)
{
    const char *flaw = flaws_in_text(mutant);
    if (flaw)
        return flaw;
    if (has_arbitrary_limit(screening, mutant))
        return g_intern_static_string("clamps at a limit that the answer does not depend on");
    g_autoptr(GArray) surveys = g_array_new(FALSE, FALSE, sizeof(Surveys));
    g_autoptr(GPtrArray) logs = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < screening->checks->cases->len && (flaw || !surveys->len); i++) {
        bool is_wanted = !i || checks_case(screening->checks, i)->is_near_small;
        TrialCase *trial_case = is_wanted ? open_alike(screening, i) : NULL;
        HiplensSchemaLog *log = trial_case ? trial_case_survey(trial_case, mutant) : NULL;
        if (!log)
            continue;
        g_ptr_array_add(logs, log);
        screening->surveys++;
        screening->launches++;
        screening->work += SURVEY_FACTOR * (double)trial_case->work;
        g_array_append_vals(surveys, &(Surveys){.before = trial_case->survey, .after = log}, 1);
        flaw = flaws_in_surveys(screening->candidates->schema, mutant,
                                (const Surveys *)(void *)surveys->data, (int)surveys->len);
    }
    return flaw;
}

static bool has_room(const Screening *screening, const Entrant *entrant)
{
    const GArray *survivors = screening->survivors;
    int sound = 0, flawed = 0;
    for (guint i = 0; i < survivors->len; i++) {
        const Entrant *other = entrant_at(survivors, i);
        if (share_line(other, entrant) && !(other->missed & entrant->passed) &&
            !(other->unmended & ~entrant->unmended & ~screening->refuters))
            *(other->flaw ? &flawed : &sound) += 1;
    }
    return sound < SOUND_ON_LINE && flawed < FLAWED_ON_LINE;
}

/* Another edit may show that the errors could be smaller, or that other values could be taken. */
static void mark_outdone(Screening *screening)
{
    GArray *survivors = screening->survivors;
    double least = INFINITY;
    for (guint i = 0; i < survivors->len; i++) {
        const Entrant *entrant = entrant_at(survivors, i);
        if (entrant->flaw || entrant->unmended)
            continue;
        least = MIN(least, entrant->error);
        screening->passable |= entrant->passed;
    }
    for (guint i = 0; i < survivors->len; i++) {
        Entrant *entrant = entrant_at(survivors, i);
        if (!entrant->flaw && entrant->error > MAX(NOTABLE_ERROR, 10 * least))
            entrant->flaw = g_intern_static_string("leaves ten times the error of another edit");
        if (!entrant->flaw && entrant->missed & screening->passable)
            entrant->flaw = g_intern_static_string("fails on values that another edit passes on");
    }
}

/* The shapes near the small case go before the failing case itself, as they are cheaper. */
void screening_run(Screening *screening, guint screen, GArray *entrants)
{
    const Checks *checks = screening->checks;
    try_on(screening, screen, entrants, true);
    for (guint i = 0; i < entrants->len; i++)
        entrant_at(entrants, i)->cost +=
            candidates_line_cost(screening->candidates, entrant_at(entrants, i)->mutant);
    for (guint index = 1; index < checks->cases->len; index++)
        if (index != screen && checks_case(checks, index)->is_near_small)
            filter_on(screening, index, entrants);
    if (screen)
        filter_on(screening, 0, entrants);
    if (screening->needs_trace)
        keep_clean(screening, screen, entrants);
    for (guint index = 1; index < checks->cases->len; index++)
        if (screening->refuters >> index & 1 || checks_case(checks, index)->has_other_values)
            filter_on(screening, index, entrants);
    sort_fairly(entrants);
    for (guint i = 0; i < entrants->len && screening->surveys < MAX_SURVEYS; i++) {
        Entrant *entrant = entrant_at(entrants, i);
        if (!has_room(screening, entrant))
            continue;
        if (!entrant->flaw)
            entrant->flaw = find_flaw(screening, entrant->mutant);
        g_array_append_vals(screening->survivors, entrant, 1);
    }
    mark_outdone(screening);
}

void screening_add_refuters(Screening *screening, uint64_t failed)
{
    for (guint index = 1; index < screening->checks->cases->len; index++) {
        const CheckedCase *checked = checks_case(screening->checks, index);
        if (!((failed & ~screening->refuters) >> index & 1) || checked->is_near_small ||
            checked->has_other_values || __builtin_popcountll(screening->refuters) == MAX_REFUTERS)
            continue;
        screening->refuters |= UINT64_C(1) << index;
        filter_on(screening, index, screening->survivors);
    }
}

void screening_require_trace(Screening *screening, guint screen)
{
    screening->needs_trace = true;
    keep_clean(screening, screen, screening->survivors);
}
