#include "tui/explorer.h"

#include "tui/commands.h"
#include "tui/heatmap/mipmap.h"
#include "tui/heatmap/selection.h"
#include "tui/jobs/task.h"
#include "tui/model/history.h"
#include "tui/model/live_profile.h"
#include "tui/model/live_why.h"
#include "tui/model/load_results.h"
#include "tui/model/staleness.h"
#include "tui/save_edits.h"
#include "tui/screen.h"
#include "tui/widgets/menu.h"
#include "tui/widgets/prompt.h"
#include "tui/widgets/status.h"

#include <poll.h>
#include <signal.h>
#include <unistd.h>

enum {
    TICK_MS = 100, /* time between frames while a job runs */
    INPUTS_PER_FRAME = 256,
};

/* Finds the file and the case to start on. */
static bool find_start(State *state, const char *id, TreeNode **file, int64_t *number,
                       Error **error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    tree_list_files(state->root, files);
    for (guint i = 0; i < files->len; i++) {
        *file = files->pdata[i];
        tree_load(*file);
        *number = id ? tree_find_case(*file, id) : 0;
        if (*number >= 0)
            return true;
    }
    if (!id)
        return true;
    error_set(error, NO_LOCATION, "there is no case '%s'", id);
    return error_advise(error, "'hiplens list --cases' shows the ids");
}

/* The command line's settings become one undo step. They do not count as unsaved edits. */
static void apply_options(EditBuffer *edits, const ExplorerOptions *options)
{
    if (!options->setting_count && !options->kernel)
        return;
    g_autoptr(Case) selected = case_with_kernel(
        edits->selected, options->kernel ? options->kernel : case_kernel(edits->selected));
    for (int i = 0; i < options->setting_count; i++) {
        g_autoptr(Case) before = selected;
        selected = case_with(before, options->settings[i].key, options->settings[i].value);
    }
    edit_buffer_change(edits, selected);
    edit_buffer_mark_saved(edits);
}

static void take_events(State *state)
{
    int64_t serial = state->result_serial;
    job_queue_deliver(state->jobs, state);
    /* Cached mipmap levels hold a reference to the previous result. */
    if (state->result_serial != serial)
        mipmap_clear_cache();
    file_watch_read(state->watch);
    g_autoptr(GPtrArray) saved = file_watch_take(state->watch);
    if (saved)
        state_files_changed(state, saved);
    file_watch_read(state->staleness_watch);
    g_autoptr(GPtrArray) changed = file_watch_take(state->staleness_watch);
    if (changed)
        staleness_files_changed(state->root, changed);
}

/* Says so once. The top line goes on saying it. */
static void report_refused_watch(State *state)
{
    const char *refusal = file_watch_refusal(state->watch);
    if (!refusal)
        refusal = file_watch_refusal(state->staleness_watch);
    if (refusal && !state->is_unwatched)
        status_show(STYLE_WARNING, "Saves will go unnoticed: %s. Press %s to run after a save.",
                    refusal, keys_name(DO_RUN, SCOPE_RUN));
    state->is_unwatched = refusal != NULL;
}

/* Milliseconds until the next frame is due if no input arrives, or -1 to wait indefinitely. */
static int poll_timeout(const State *state)
{
    int selection = file_watch_timeout(state->watch),
        staleness = file_watch_timeout(state->staleness_watch);
    int wait =
        selection < 0 || staleness < 0 ? MAX(selection, staleness) : MIN(selection, staleness);
    return wait < 0 && job_queue_current(state->jobs) ? TICK_MS : wait;
}

/* Handles all pending input before the next frame is drawn. Returns true if more may be waiting. */
static bool take_input(State *state)
{
    Input input;
    for (int count = 0; count < INPUTS_PER_FRAME; count++) {
        if (state->quitting || !terminal_read(&input))
            return false;
        screen_input(state, &input);
    }
    return true;
}

/* Returns the signal that ended the loop, or 0. */
static int main_loop(State *state)
{
    struct pollfd sources[] = {
        {.fd = STDIN_FILENO, .events = POLLIN},
        {.fd = terminal_signal_descriptor(), .events = POLLIN},
        {.fd = job_queue_descriptor(state->jobs), .events = POLLIN},
        {.fd = job_queue_descriptor(state->profile->jobs), .events = POLLIN},
        {.fd = job_queue_descriptor(state->why->jobs), .events = POLLIN},
        {.fd = file_watch_descriptor(state->watch), .events = POLLIN},
        {.fd = file_watch_descriptor(state->staleness_watch), .events = POLLIN},
    };
    for (;;) {
        int ending = terminal_take_signals();
        if (ending || sources[0].revents & (POLLHUP | POLLERR | POLLNVAL))
            return ending;
        take_events(state);
        bool busy = take_input(state);
        if (state->quitting)
            return 0;
        state_poll(state);
        report_refused_watch(state);
        live_profile_poll(state);
        live_why_poll(state);
        busy |= screen_update(state);
        commands_poll(state);
        screen_draw(state);
        poll(sources, G_N_ELEMENTS(sources), busy ? 0 : poll_timeout(state));
    }
}

static void close_all(State *state)
{
    job_queue_cancel(state->jobs);
    prompt_close();
    menu_close();
    status_clear();
    screen_close();
    commands_close();
    selection_close();
    mipmap_clear_cache();
    task_pool_close();
    live_profile_free(state->profile);
    live_why_free(state->why);
    job_queue_free(state->jobs);
    history_close();
    state_close(state);
    file_watch_free(state->watch);
    file_watch_free(state->staleness_watch);
}

bool explorer_run(const ExplorerOptions *options, Error **error)
{
    State state = {
        .root = tree_new(options->catalog),
        .run = options->run,
        .chosen_device = g_intern_string(options->device),
        .device = g_intern_string(options->device),
    };
    TreeNode *file = NULL;
    int64_t number = -1;
    LoadedResults loaded = {0};
    if ((options->saved && !load_results(state.root, options->saved, &loaded, error)) ||
        !find_start(&state, options->case_id, &file, &number, error) || !terminal_open(error)) {
        tree_free(state.root);
        return false;
    }
    state.jobs = job_queue_new();
    state.profile = live_profile_new();
    state.why = live_why_new();
    state.watch = file_watch_new();
    state.staleness_watch = file_watch_new();
    state.sources = g_ptr_array_new();
    task_pool_open(state.jobs);
    if (options->saved)
        staleness_track_saved(state.staleness_watch, state.root, options->saved);
    if (loaded.file && !options->case_id) {
        file = loaded.file;
        number = loaded.number;
    }
    if (file && file->case_count)
        apply_options(tree_edit_buffer(file, number), options);
    screen_open(&state);
    state_reveal(&state, file, number);
    if (options->runs_at_once)
        state_run(&state);
    if (options->device)
        loaded.device_note = NULL;
    if (options->saved)
        load_results_show_status(&loaded, options->notes);
    save_edits_report_autosave();

    int ending = main_loop(&state);
    terminal_close();
    if (!state.quitting)
        save_edits_autosave(&state);
    close_all(&state);
    tree_free(state.root);
    if (ending)
        raise(ending);
    return true;
}
