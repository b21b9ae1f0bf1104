/* The suspects and repairs of the latest failure, which fill in for as long as a view asks for
 * them, and the repairs that have been applied. They are sought in a queue and a worker of their
 * own, so they delay no run. Only the main thread uses this. */
#pragma once

#include "tui/model/state.h"
#include "why/explanation.h"

struct LiveWhy {
    JobQueue *jobs;
    int64_t result_serial;    /* of the result that the latest search was for */
    Explanation *explanation; /* so far, or NULL */
    bool is_finished;
    bool is_manual;  /* a search starts only when the user asks for it */
    bool is_asked;   /* and the user has, though the result is not ready */
    GArray *applied; /* Patch, oldest first */
};

LiveWhy *live_why_new(void);
void live_why_free(LiveWhy *live);

/* Call before each frame. Takes what has been found, and ends a search that is no longer of use. */
void live_why_poll(State *state);

/* Starts a search unless the result has had one, or is not ready. `by_user` also restarts
 * one that was cancelled, and is the only way to start one while the search is manual. */
void live_why_request(State *state, bool by_user);

/* Making the search manual also cancels it. */
void live_why_set_manual(State *state, bool manual);

/* Returns true if a search was running. What it had found stays. */
bool live_why_cancel(State *state);

/* Whether the selected case has a failure that no edit or save has overtaken. */
bool live_why_has_failure(const State *state);

/* These are for that failure, and are NULL without one. The stage is NULL when nothing is running.
 */
const Explanation *live_why_get(const State *state);
const char *live_why_stage(const State *state);

/* Each writes the user's file, and the case then runs again as after any save. */
bool live_why_apply(State *state, const Patch *patch, Error **error);
bool live_why_undo(State *state, Error **error);
