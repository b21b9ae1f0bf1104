/* The state of one `why`, which each mechanism reads and adds to. A mechanism works on `small`, and
 * checks what it finds on `original`. It counts its budget in experiments and never reads a clock,
 * so a case always gets the same answer. */
#pragma once

#include "run/session.h"
#include "runner/runner.h"
#include "why/explanation.h"
#include "why/outline.h"

typedef struct {
    RunOptions run; /* its engine, time-out and `on_stage` apply to every experiment */
    bool no_repair; /* no edit is tried */

    /* Optional, and called on the runner's thread. Lends the explanation so far, whenever it has
     * changed. */
    void (*on_update)(Explanation *explanation, void *context);
    void (*on_search)(const Explanation *explanation, void *context); /* as edits are tried */
    void *context;
} WhyOptions;

typedef struct {
    const WhyOptions *options;
    Runner *original_runner;
    Result *original;

    /* On the emulator if the case fails there in the same way, and then it is traced if it can be.
     * Its only findings are the trace's, or those that decide its verdict. */
    Runner *runner;
    Result *small;

    Explanation *explanation; /* the mechanisms' own copy, which they may change */
    GArray *evidence;
    const char *mechanism; /* that is running */
    GPtrArray *problems;   /* of the sessions that were opened */

    /* Once locate_add has run: the kernel's statements, and for each, from 0 to 1, how well a fault
     * there would fit. The scale is mild, as the fit is only a guide. */
    Outline *outline;
    double *plausibility;
} Inquiry;

bool inquiry_is_cancelled(const Inquiry *inquiry);

/* Whether the case ran out of time, as every experiment on it would. */
bool inquiry_hangs(const Inquiry *inquiry);

/* One experiment: runs a case on `runner` for its verdict alone. NULL if it is cancelled. */
Result *inquiry_run(Inquiry *inquiry, Runner *runner, Case *selected, bool trace);

/* Compiles and loads `small` in a session of the caller's, for experiments on its harness and its
 * reference. The caller clears the session, whatever this returns, and counts the experiments. */
bool inquiry_open(Inquiry *inquiry, EngineChoice engine, Session *session, Error **error);

/* The same for a variation of it. */
bool inquiry_open_case(Inquiry *inquiry, Case *selected, EngineChoice engine, Session *session,
                       Error **error);

/* Whether a file is the user's, and not one of hiplens's or the system's headers. */
bool inquiry_is_users(const char *file);

/* Adds evidence; the caller gives its location, callers, basis and weight. A line in one of
 * hiplens's or the system's headers is replaced by its innermost caller in the user's own files. */
void inquiry_add_evidence(Inquiry *inquiry, Evidence evidence, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

void inquiry_add_note(Inquiry *inquiry, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Notes that a budget ran out. `what` is the subject: "The search for a repair". */
void inquiry_ran_out(Inquiry *inquiry, const char *what, int64_t experiments);

/* Ranks the evidence so far into the explanation's suspects, and tells `on_update`. It is called
 * after each mechanism; a slow one also calls it as it goes. */
void inquiry_publish(Inquiry *inquiry);
