#include "tui/save_edits.h"

#include "base/paths.h"
#include "config/edit/save.h"
#include "tui/share_result.h"
#include "tui/widgets/menu.h"
#include "tui/widgets/prompt.h"
#include "tui/widgets/status.h"

#include <stdio.h>
#include <string.h>

/* `saved` has just been written to the file of `to`. Undoing a step of `from` there sets the values
 * that the file had before. */
static void carry_steps(const EditBuffer *from, const Case *saved, const Target *target,
                        EditBuffer *to)
{
    GPtrArray *const stacks[][2] = {{from->undo, to->undo}, {from->redo, to->redo}};
    for (size_t i = 0; i < G_N_ELEMENTS(stacks); i++) {
        gsize count;
        g_autofree Case **steps = (Case **)g_ptr_array_steal(stacks[i][0], &count);
        for (gsize n = 0; n < count; n++) {
            g_autoptr(Case) step = steps[n];
            g_ptr_array_add(stacks[i][1], save_carry_over(step, saved, target));
        }
    }
}

static bool save_to(void *context, const char *typed, Error **error)
{
    State *state = context;
    EditBuffer *edits = state->edits;
    if (!edits || !*typed)
        return error_set(error, NO_LOCATION, edits ? "type a file name" : "no case is selected");
    g_autofree char *expanded = paths_expand_home(typed);
    g_autofree char *path = g_canonicalize_filename(expanded, NULL);
    if (share_result_is_wanted(path)) {
        if (!share_result_write(state, path, error))
            return false;
        status_show(STYLE_GOOD, "Saved the result as %s.", typed);
        return true;
    }
    Target target = state_target(state);
    if (!save_as(edits->selected, &target, path, error))
        return false;
    edit_buffer_mark_saved(edits);
    g_autofree char *label = paths_display(path);
    TreeNode *file = tree_add_file(state->root, &(CatalogEntry){.path = path, .label = label});
    file->live = edits->file->live;
    state_reveal(state, file, -1);
    if (state->edits)
        carry_steps(edits, edits->selected, &target, state->edits);
    state_case_changed(state);
    status_show(STYLE_GOOD, "Saved as %s.", file->label);
    return true;
}

static ShortString stem_of(const EditBuffer *edits)
{
    ShortString stem = text_short("%.100s", config_name(case_config(edits->selected)));
    g_strcanon(stem.text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-", '-');
    return stem;
}

void save_edits_as(State *state)
{
    if (!state_require_problem(state))
        return;
    ShortString stem = stem_of(state->edits);
    ShortString name = text_short("%s-case.yaml", stem.text);
    for (int number = 2; g_file_test(name.text, G_FILE_TEST_EXISTS); number++)
        name = text_short("%s-case-%d.yaml", stem.text, number);
    prompt_open(
        &(Prompt){.label = "Save as:", .text = name.text, .accept = save_to, .context = state});
    if (state_result(state))
        status_show(STYLE_FAINT, "NAME.html saves the result as a page, and NAME.tar as a bundle.");
}

/* After a save the file contains the edits, so the settings are dropped. */
static void drop_settings(State *state)
{
    EditBuffer *edits = state->edits;
    g_autoptr(Case) fresh = case_new(case_config(edits->selected), case_index(edits->selected));
    g_autoptr(Case) plain = case_with_device(fresh, case_saved_device(edits->selected));
    case_unref(edits->selected);
    edits->selected = case_with_kernel(plain, case_kernel(state->problem->origin));
    edit_buffer_mark_saved(edits);
    tree_reload(edits->file);
    state_reveal(state, edits->file, edits->number);
}

void save_edits(State *state)
{
    if (!state_require_problem(state))
        return;
    EditBuffer *edits = state->edits;
    g_autoptr(Error) error = NULL;
    Target target = state_target(state);
    if (edits->file->shipped) {
        save_edits_as(state);
        status_show(
            STYLE_FAINT,
            "This config comes with hiplens, so your edits go in a new file that extends it.");
    } else if (!case_setting_count(edits->selected) && !case_kernel(edits->selected)) {
        status_show(STYLE_FAINT, "There are no edits to save.");
    } else if (save_in_place(edits->selected, &target, &error)) {
        carry_steps(edits, edits->selected, &target, edits);
        drop_settings(state);
        status_show(STYLE_GOOD, "Saved %s.", edits->file->label);
    } else {
        status_error(error);
    }
}

static GPtrArray *list_unsaved(const State *state)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    tree_list_files(state->root, files);
    GPtrArray *unsaved = g_ptr_array_new();
    for (guint i = 0; i < files->len; i++) {
        const GPtrArray *edit_buffers = ((TreeNode *)files->pdata[i])->edit_buffers;
        for (guint j = 0; edit_buffers && j < edit_buffers->len; j++)
            if (edit_buffer_is_unsaved(edit_buffers->pdata[j]))
                g_ptr_array_add(unsaved, edit_buffers->pdata[j]);
    }
    return unsaved;
}

/* The selected edit buffer if it is unsaved, else the first unsaved one. */
static EditBuffer *find_unsaved(const State *state, int *count)
{
    g_autoptr(GPtrArray) unsaved = list_unsaved(state);
    *count = (int)unsaved->len;
    if (g_ptr_array_find(unsaved, state->edits, NULL))
        return state->edits;
    return unsaved->len ? unsaved->pdata[0] : NULL;
}

static void answer_quit(void *context, const char *answer)
{
    State *state = context;
    int count, left;
    EditBuffer *edits = find_unsaved(state, &count);
    state->quitting = g_str_equal(answer, "Quit") || !edits;
    if (state->quitting || !g_str_equal(answer, "Save"))
        return;
    state_reveal(state, edits->file, edits->number);
    save_edits(state);
    find_unsaved(state, &left);
    if (left < count)
        save_edits_and_quit(state);
}

void save_edits_and_quit(State *state)
{
    int count;
    const EditBuffer *edits = find_unsaved(state, &count);
    state->quitting = !edits;
    if (!edits)
        return;
    g_autofree char *detail = g_strdup_printf("write %s, then quit", edits->file->label);
    menu_open(text_short("Unsaved edits in %d case%s", count, text_plural(count)).text, answer_quit,
              state);
    menu_add((MenuItem){.value = "Stay", .detail = "do not quit", .key = 'n'});
    menu_add((MenuItem){.value = "Save",
                        .detail = edits->file->shipped ? "write a new config" : detail,
                        .key = 'w'});
    menu_add((MenuItem){.value = "Quit", .detail = "discard the edits", .key = 'y'});
}

void save_edits_autosave(const State *state)
{
    g_autoptr(GPtrArray) unsaved = list_unsaved(state);
    g_autofree char *folder = paths_state(NULL);
    g_autofree char *marker = paths_state(".new");
    Target target = state_target(state);
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *moment = g_date_time_format(now, "%F-%H%M%S-%f");
    for (guint i = 0; i < unsaved->len && g_mkdir_with_parents(folder, 0700) == 0; i++) {
        const EditBuffer *edits = unsaved->pdata[i];
        g_autofree char *stem =
            paths_state(text_short("%s-%s-%u", stem_of(edits).text, moment, i).text);
        g_autofree char *config = g_strconcat(stem, ".yaml", NULL);
        /* save_as fails while the parent config has an error. Then save the command line
         * instead. */
        g_autofree char *note = g_strconcat(stem, ".txt", NULL);
        g_autofree char *command = result_reproduce(edits->selected, NULL, ENGINE_AUTO);
        if (save_as(edits->selected, &target, config, NULL) ||
            g_file_set_contents(note, command, -1, NULL))
            g_file_set_contents(marker, "", 0, NULL);
    }
}

void save_edits_report_autosave(void)
{
    g_autofree char *folder = paths_state(NULL);
    g_autofree char *marker = paths_state(".new");
    if (remove(marker) == 0)
        status_show(STYLE_WARNING,
                    "The explorer was interrupted last time. Your unsaved edits are in %s.",
                    folder);
}
