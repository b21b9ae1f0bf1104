#include "tui/model/edit_buffer.h"

enum {
    UNDO_LIMIT = 500
};

EditBuffer *edit_buffer_new(TreeNode *file, int64_t number, Case *selected)
{
    EditBuffer *edits = g_new(EditBuffer, 1);
    *edits = (EditBuffer){.file = file,
                          .number = number,
                          .selected = selected,
                          .saved = case_ref(selected),
                          .undo = g_ptr_array_new_with_free_func((GDestroyNotify)case_unref),
                          .redo = g_ptr_array_new_with_free_func((GDestroyNotify)case_unref)};
    return edits;
}

void edit_buffer_free(EditBuffer *edits)
{
    case_unref(edits->selected);
    case_unref(edits->saved);
    g_ptr_array_unref(edits->undo);
    g_ptr_array_unref(edits->redo);
    g_free(edits);
}

void edit_buffer_change(EditBuffer *edits, Case *selected)
{
    if (edits->undo->len == UNDO_LIMIT)
        g_ptr_array_remove_index(edits->undo, 0);
    g_ptr_array_add(edits->undo, edits->selected);
    g_ptr_array_set_size(edits->redo, 0);
    edits->selected = case_ref(selected);
}

bool edit_buffer_step(EditBuffer *edits, int direction)
{
    GPtrArray *from = direction < 0 ? edits->undo : edits->redo;
    if (!from->len)
        return false;
    g_ptr_array_add(direction < 0 ? edits->redo : edits->undo, edits->selected);
    Case *step = g_ptr_array_steal_index(from, from->len - 1);
    edits->selected = edit_buffer_copy_edits(step, edits->selected);
    case_unref(step);
    return true;
}

Case *edit_buffer_copy_edits(const Case *edited, const Case *base)
{
    g_autoptr(Case) plain = case_new(case_config(base), case_index(base));
    g_autoptr(Case) placed = case_with_device(plain, case_saved_device(edited));
    Case *built = case_with_kernel(placed, case_kernel(edited));
    for (int i = 0; i < case_setting_count(edited); i++) {
        g_autoptr(Case) before = built;
        Setting setting = case_setting(edited, i);
        built = case_with(before, setting.key, setting.value);
    }
    return built;
}

void edit_buffer_rebase(EditBuffer *edits, int64_t number, const Case *base)
{
    g_autoptr(Case) selected = edits->selected;
    edits->selected = edit_buffer_copy_edits(selected, base);
    edits->number = number;
}

void edit_buffer_mark_saved(EditBuffer *edits)
{
    case_unref(edits->saved);
    edits->saved = case_ref(edits->selected);
}

bool edit_buffer_is_unsaved(const EditBuffer *edits)
{
    return case_setting_count(edits->selected) &&
           !edit_buffer_same_settings(edits->selected, edits->saved);
}

bool edit_buffer_same_settings(const Case *a, const Case *b)
{
    for (int i = 0; i < case_setting_count(a); i++) {
        Setting setting = case_setting(a, i);
        if (g_strcmp0(setting.value, case_setting_value(b, setting.key)) != 0)
            return false;
    }
    return case_setting_count(a) == case_setting_count(b);
}

bool edit_buffer_same_case(const Case *a, const Case *b)
{
    return edit_buffer_same_settings(a, b) && g_strcmp0(case_kernel(a), case_kernel(b)) == 0;
}
