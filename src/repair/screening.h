/* Tries mutants on the checks' cases, in the schema, and keeps those that no case refutes. */
#pragma once

#include "repair/candidates.h"

typedef struct {
    const Mutant *mutant;
    double cost;
    double turn;       /* the lower, the sooner it is tried */
    uint64_t passed;   /* a bit for each case */
    uint64_t unmended; /* the same, for those that fail with it as they did without */
    uint64_t missed;   /* and for the cases of stress on which it is far from right */
    double error;      /* the failing case's largest, as a part of what is allowed */
    int64_t mended;   /* of a near repair: wrong elements of the failing case that it makes right */
    const char *flaw; /* see flaws.h */
    bool is_traced;
} Entrant;

typedef struct {
    Checks *checks;
    Candidates *candidates;
    TrialCase **cases; /* for each of the checks' cases, once it is open */
    bool *is_closed;   /* it cannot be opened */
    uint64_t refuters; /* a bit for each more case that survivors must face */
    uint64_t passable; /* a bit for each that some survivor with no flaw has passed */
    GArray *survivors; /* Entrant: the best few on each line */
    GArray *near;      /* Entrant: on each line, the one that mends most and spoils nothing */
    int64_t wrong;     /* elements of the failing case */
    int64_t launches;
    double work; /* in the units of TrialCase.work */
    int traces;  /* since the case that screens was chosen */
    int surveys;
    bool needs_trace;
} Screening;

Screening *screening_new(Candidates *candidates);
void screening_free(Screening *screening);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Screening, screening_free)

/* NULL if it cannot be opened. */
TrialCase *screening_open(Screening *screening, guint index, Error **error);

/* Whether trials on the case have come to an end, by hangs or for want of traces. */
bool screening_is_spent(const Screening *screening, guint screen);

/* Tries each entrant on the case `screen`, and those that pass on others. It adds to `survivors`.
 */
void screening_run(Screening *screening, guint screen, GArray *entrants);

/* A case that an edit has failed in its checks is likely to catch its rivals too. */
void screening_add_refuters(Screening *screening, uint64_t failed);

/* From now on survivors must have a clean trace, as must those so far. */
void screening_require_trace(Screening *screening, guint screen);

/* The lower, the likelier it is to be the edit that the author would make. */
double entrant_merit(const Entrant *entrant);

/* Orders for an array of Entrant, lowest first. */
int entrant_by_merit(const void *left, const void *right);
int entrant_by_turn(const void *left, const void *right);

static inline Entrant *entrant_at(const GArray *entrants, guint index)
{
    g_assert(index < entrants->len);
    return &g_array_index(entrants, Entrant, index);
}
