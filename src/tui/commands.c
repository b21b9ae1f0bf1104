#include "tui/commands.h"

#include "base/paths.h"
#include "tui/jobs/task.h"
#include "tui/model/filter.h"
#include "tui/model/live_profile.h"
#include "tui/model/live_why.h"
#include "tui/save_edits.h"
#include "tui/widgets/menu.h"
#include "tui/widgets/prompt.h"
#include "tui/widgets/status.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    Task task;
    GPtrArray *entries;
} DeviceSearch;

static DeviceSearch *devices;
static bool devices_wanted;

void commands_cancel(State *state, bool view_was_busy)
{
    view_was_busy |= live_why_cancel(state);
    if (live_profile_cancel(state) || view_was_busy || job_queue_current(state->jobs))
        status_show(STYLE_WARNING, "Cancelled.");
    else
        status_show(STYLE_FAINT, "Nothing is running. Press %s to quit.",
                    keys_name(DO_QUIT, SCOPE_GENERAL));
    job_queue_cancel(state->jobs);
}

static void toggle_trace(State *state)
{
    if (!state->run.trace && !state_require_problem(state))
        return;
    state->run.trace = !state->run.trace;
    if (state->edits)
        state_run(state);
    status_show(STYLE_FAINT,
                state->run.trace ? "Tracing is on: runs use the emulator. Press %s to turn it off."
                                 : "Tracing is off. Press %s to turn it on.",
                keys_name(DO_TRACE, SCOPE_RUN));
}

static void find_devices(Task *task)
{
    ((DeviceSearch *)task)->entries = device_list();
}

static void clear_devices(void *data)
{
    g_clear_pointer(&((DeviceSearch *)data)->entries, g_ptr_array_unref);
}

static void ask_device(State *state G_GNUC_UNUSED)
{
    if (!devices) {
        devices = g_atomic_rc_box_new0(DeviceSearch);
        devices->task = (Task){.work = find_devices, .clear = clear_devices};
        task_start(&devices->task, false);
    }
    devices_wanted = true;
    status_show(STYLE_FAINT, "Looking for devices.");
}

static void choose_device(void *state, const char *name)
{
    state_set_device(state, name);
}

void commands_poll(State *state)
{
    if (!devices_wanted || !devices->task.done || prompt_is_open() || menu_is_open())
        return;
    devices_wanted = false;
    status_clear();
    menu_open("Device", choose_device, state);
    const char *current = state->device_info.name[0] ? state->device_info.name : state->device;
    for (guint i = 0; i < devices->entries->len; i++) {
        const DeviceEntry *entry = devices->entries->pdata[i];
        ShortString detail = text_short("%s, wave size %d", entry->info.model, entry->info.wave);
        menu_add((MenuItem){.value = entry->info.name,
                            .detail = entry->missing ? entry->missing->message : detail.text,
                            .current = g_strcmp0(current, entry->info.name) == 0,
                            .disabled = entry->missing != NULL});
    }
}

void commands_close(void)
{
    g_clear_pointer(&devices, task_release);
}

static void choose_engine(void *context, const char *name)
{
    State *state = context;
    engine_choice_parse(name, &state->run.engine, NULL);
    /* The verdicts of one engine do not stand for the other's, any more than another device's. */
    state_set_device(state, state->chosen_device);
}

static void ask_engine(State *state)
{
    static const char *const details[] = {
        [ENGINE_AUTO] = "source, unless the kernel needs machine",
        [ENGINE_SOURCE] = "runs what the source means",
        [ENGINE_MACHINE] = "runs the code object, as a GPU would",
    };
    menu_open("Engine", choose_engine, state);
    for (EngineChoice choice = 0; choice < G_N_ELEMENTS(details); choice++)
        menu_add((MenuItem){.value = engine_choice_names[choice],
                            .detail = details[choice],
                            .current = choice == state->run.engine});
}

static void choose_kernel(void *context, const char *name)
{
    State *state = context;
    if (!state_require_problem(state))
        return;
    g_autoptr(Error) error = NULL;
    bool automatic = g_str_equal(name, "(default)");
    g_autoptr(Case) selected = case_with_kernel(state->edits->selected, automatic ? NULL : name);
    if (!state_change(state, selected, &error))
        status_error(error);
}

static void ask_kernel(State *state)
{
    if (!state_require_problem(state))
        return;
    const Problem *problem = state->problem;
    bool pinned = case_kernel(problem->origin) != NULL;
    menu_open("Kernel", choose_kernel, state);
    menu_add((MenuItem){
        .value = "(default)", .detail = "the first that supports the case", .current = !pinned});
    for (int i = 0; i < problem->choice_count; i++) {
        const KernelChoice *choice = &problem->choices[i];
        g_autofree char *detail =
            choice->unsupported ? g_strconcat("unsupported: ", choice->unsupported->message, NULL)
                                : filter_descriptor_text(choice);
        menu_add((MenuItem){
            .value = choice->name, .detail = detail, .current = pinned && i == problem->chosen});
    }
}

void commands_edit(SourceLocation location)
{
    if (!location.file) {
        status_show(STYLE_WARNING, "Select a config first.");
        return;
    }
    const char *visual = getenv("VISUAL");
    const char *editor = visual && *visual ? visual : getenv("EDITOR");
    g_autofree char *file = text_shell_word(location.file);
    g_autofree char *command = g_strdup_printf("%s +%d %s", editor && *editor ? editor : "vi",
                                               MAX(location.line, 1), file);
    g_autoptr(Error) error = NULL;
    if (!terminal_run_external(command, &error)) {
        error_advise(&error, "set VISUAL or EDITOR to a command that takes +LINE FILE");
        status_error(error);
    }
}

static void copy(State *state)
{
    if (!state->edits) {
        state_require_problem(state);
        return;
    }
    const Result *result = state->stale_since ? NULL : state_result(state);
    g_autofree char *command =
        result && result->device.name[0]
            ? result_command(result, NULL)
            : result_reproduce(state->edits->selected, state->device, state->run.engine);
    g_autofree char *printable = text_printable(command);
    terminal_copy(printable);
    status_show(STYLE_STRONG, "Sent to the clipboard, if the terminal allows it:\n%s", printable);
}

static void read_page(void *context G_GNUC_UNUSED, const char *page)
{
    g_autofree char *folder = paths_manual();
    g_autofree char *root = text_shell_word(folder);
    g_autofree char *name = text_shell_word(page);
    g_autofree char *command = g_strdup_printf("MANPATH=%s man %s", root, name);
    g_autoptr(Error) error = NULL;
    if (!terminal_run_external(command, &error))
        status_error(error);
}

static void ask_page(State *state G_GNUC_UNUSED)
{
    static const MenuItem pages[] = {
        {.value = "hiplens-explorer", .detail = "this interface"},
        {.value = "hiplens-tutorial", .detail = "from a wrong result to a fix"},
        {.value = "hiplens", .detail = "commands and options"},
        {.value = "hiplens-config", .detail = "the YAML format"},
        {.value = "hiplens-ops", .detail = "operations, formats and headers"},
        {.value = "hiplens-findings", .detail = "the error bound, and what each finding means"},
        {.value = "hiplens-devices", .detail = "GPUs and compilers"},
        {.value = "hiplens-why", .detail = "how the faulty line is found"},
        {.value = "hiplens-emulator", .detail = "the emulator and the trace"},
        {.value = "hiplens-profile", .detail = "what a profile counts, and by which rules"},
        {.value = "hiplens-exec", .detail = "whole programs, and capturing their launches"},
        {.value = "hiplens-python", .detail = "the Python package, and Triton kernels"},
        {.value = "hiplens-debugger", .detail = "an element's origin, and stepping"},
        {.value = "hiplens-watch", .detail = "values inside a kernel, lane by lane"},
        {.value = "hiplens-results", .detail = "HTML pages, bundles and JSON"},
    };
    menu_open("Man page", read_page, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(pages); i++)
        menu_add(pages[i]);
}

static void flip_theme(State *state G_GNUC_UNUSED)
{
    theme_set_light(!theme_is_light());
}

static void redraw(State *state G_GNUC_UNUSED)
{
    clearok(curscr, TRUE);
}

static void suspend(State *state G_GNUC_UNUSED)
{
    terminal_suspend();
}

static void (*const handlers[])(State *state) = {

    [DO_DEVICE] = ask_device,  [DO_ENGINE] = ask_engine,        [DO_KERNEL] = ask_kernel,
    [DO_TRACE] = toggle_trace,

    [DO_SAVE] = save_edits,    [DO_SAVE_AS] = save_edits_as,    [DO_COPY] = copy,
    [DO_MANUAL] = ask_page,    [DO_THEME] = flip_theme,         [DO_REDRAW] = redraw,
    [DO_SUSPEND] = suspend,    [DO_QUIT] = save_edits_and_quit,
};

void commands_perform(State *state, Command command)
{
    if (command < G_N_ELEMENTS(handlers) && handlers[command])
        handlers[command](state);
}
