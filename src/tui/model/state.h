/* The state that the views share: the selected case and its latest result. A config that has run
 * once is "live": it runs again whenever it is edited or one of its files is saved. Only the main
 * thread uses the State. */
#pragma once

#include "config/edit/field.h"
#include "tui/jobs/file_watch.h"
#include "tui/jobs/job_queue.h"
#include "tui/model/debugger.h"
#include "tui/model/tree.h"

typedef struct LiveProfile LiveProfile;
typedef struct LiveWhy LiveWhy;

struct State {
    JobQueue *jobs;
    LiveProfile *profile;
    LiveWhy *why;
    FileWatch *watch;           /* the files of the selected case and of the latest result */
    FileWatch *staleness_watch; /* the files that any verdict in the tree depends on */
    bool is_unwatched;          /* the system refused one of those watches */
    TreeNode *root;
    RunOptions run;
    const char *chosen_device; /* interned: the user's choice for every case, or NULL */
    const char *device;        /* interned: the selected case's; NULL for the default */
    DeviceInfo device_info;    /* zeros until the device has started */
    bool quitting;

    TreeNode *node;    /* the selected folder or file, or NULL */
    EditBuffer *edits; /* NULL unless one case is selected */
    Problem *problem;  /* NULL if `edits` is, or if the case does not resolve */
    Error *error;      /* why the case does not resolve */
    GPtrArray *fields; /* the problem's editable fields; empty without a problem */

    /* Only the latest result keeps its tensors. */
    Result *result;
    EditBuffer *result_edits;
    int64_t result_serial; /* counts runs that gave a result */
    int64_t stale_since;   /* when an input of the result changed, or 0 */
    int64_t reveals;       /* counts calls of state_reveal */
    int64_t saves;         /* counts changes to watched files */
    int64_t edited_at;     /* when the latest edit to a live config came */
    int64_t edited_before; /* and the one before that */
    GPtrArray *sources;    /* the files that recent runs read */

    Debugger debugger;
};

void state_close(State *state);

/* Loads a file, or reloads it if it changed while it was not watched. Returns true if it
 * reloaded. */
bool state_refresh(State *state, TreeNode *file);

/* Selects case `number` of a file, or the whole node if `number` is -1. Runs nothing. */
void state_select(State *state, TreeNode *node, int64_t number);

/* Selects as state_select does, and has the Configs view unfold the tree and move its cursor there.
 */
void state_reveal(State *state, TreeNode *node, int64_t number);

/* The selected config file, for the editor. NO_LOCATION if there is an error to go to instead. */
SourceLocation state_config_location(const State *state);

/* The latest result if it is the selected case's, else NULL. */
Result *state_result(const State *state);

/* Why the selected case has no tensors to show, or NULL. */
const Error *state_error(const State *state);

/* Whether to grey the result out. A short delay keeps a quick rerun from flickering. */
bool state_looks_stale(const State *state);

/* True if a case is selected and resolves. Otherwise it shows the reason in the status line. */
bool state_require_problem(State *state);

Target state_target(const State *state);
Problem *state_resolve(const State *state, Case *selected, Error **error);

/* Empty if the case does not resolve. */
GPtrArray *state_fields(const State *state, Case *selected);

/* Makes an undoable edit, and reruns a live config. Fails if the new case does not resolve. */
bool state_change(State *state, Case *selected, Error **error);
bool state_set(State *state, const char *key, const char *value, Error **error);

/* Like state_change, but always runs the case, and at once. */
bool state_open(State *state, Case *selected, Error **error);

/* Like state_open, with the device, trace and repeat count of `how`, whose settings are ignored.
 * The repeat count applies to this run only. An error is shown in the status line. */
bool state_open_with(State *state, Case *selected, const Experiment *how);

/* Call after changing the edit buffer directly, as undo does. */
void state_case_changed(State *state);

/* Call for each frame. Gives up on a slow run that an edit has overtaken, and runs the edit. */
void state_poll(State *state);

void state_run(State *state);

/* Manual rerun. Reloads the config and drops cached inputs and reference outputs, in case inotify
 * missed a change. */
void state_run_uncached(State *state);

void state_set_device(State *state, const char *device);

/* Call from a job's `work`. Starts the device, and sends its description to the main thread. */
void state_start_device(Job *job, Runner *runner);

/* Reloads and reruns whatever depends on these interned paths, which were just saved. */
void state_files_changed(State *state, const GPtrArray *paths);
