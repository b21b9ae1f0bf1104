/* The Case view: the fields of the selected case, edited in place. */
#include "tui/model/step_value.h"
#include "tui/views/generator_preview.h"
#include "tui/views/placeholder.h"
#include "tui/views/view.h"
#include "tui/widgets/prompt.h"

#include <string.h>

enum {
    USUAL_NAME_WIDTH = 10
};

typedef struct {
    View view;
    List list;
    const char *key;  /* the field under the cursor, kept across cases; interned */
    int item;         /* the selected item, if the field is a list */
    Problem *preview; /* resolved with the value being typed */
} CaseView;

static const Field *field_at(const State *state, int64_t index)
{
    return index >= 0 && index < state->fields->len ? state->fields->pdata[index] : NULL;
}

static int64_t cursor_index(const CaseView *form, const State *state)
{
    for (guint i = 0; form->key && i < state->fields->len; i++) {
        if (g_str_equal(field_at(state, i)->key, form->key))
            return i;
    }
    return 0;
}

static const Field *cursor_field(const CaseView *form, const State *state)
{
    return field_at(state, cursor_index(form, state));
}

static void put_cursor(CaseView *form, const Field *field)
{
    if (field && g_strcmp0(field->key, form->key) != 0)
        form->item = 0;
    if (field)
        form->key = g_intern_string(field->key);
}

static const char *group_of(const Field *field)
{
    return field->spec ? field->spec : field->section;
}

static const char *short_name(const Field *field)
{
    const char *dot = strrchr(field->key, '.');
    return dot ? dot + 1 : field->key;
}

/* A field whose name and value do not fit on one line takes two. */
typedef struct {
    int field;
    enum {
        ROW_HEADING,
        ROW_WHOLE,
        ROW_NAME,
        ROW_VALUE,
    } kind;
} Row;

static int item_count(const Field *field)
{
    g_auto(GStrv) items = step_value_split_list(field->value);
    return field->kind == FIELD_INTEGERS && !field->choices ? g_strv_length(items) : 0;
}

/* The width of a value whose list has no spaces. */
static int tight_width(const Field *field)
{
    return draw_width(field->value) - MAX(item_count(field) - 1, 0);
}

static GArray *list_rows(CaseView *form, const State *state, int width)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(Row));
    for (int i = 0, current = cursor_index(form, state); i < (int)state->fields->len; i++) {
        const Field *field = field_at(state, i);
        if (i && !g_str_equal(group_of(field_at(state, i - 1)), group_of(field)))
            g_array_append_val(rows, ((Row){.field = i, .kind = ROW_HEADING}));
        bool fits = draw_width(short_name(field)) + 1 + tight_width(field) <= width;
        if (!fits)
            g_array_append_val(rows, ((Row){.field = i, .kind = ROW_NAME}));
        if (i == current)
            form->list.cursor = rows->len;
        g_array_append_val(rows, ((Row){.field = i, .kind = fits ? ROW_WHOLE : ROW_VALUE}));
    }
    return rows;
}

static void draw_heading(const State *state, Pen pen, const Field *field)
{
    const Problem *problem = state->problem;
    const TensorSpec *spec = field->spec ? problem_tensor(problem, field->spec) : NULL;
    pen_print(&pen, STYLE_HEADING, "%s ", group_of(field));
    if (spec)
        pen_text(&pen, STYLE_FAINT, spec->role == ROLE_INPUT ? "input " : "output ");
    else if (g_str_equal(field->section, "kernel"))
        pen_print(&pen, STYLE_FAINT, "%s ", problem->choices[problem->chosen].name);
    pen_repeat(&pen, STYLE_RULE, theme_glyphs()->across, pen_room(&pen));
}

/* Highlights item number `selected`, unless that is -1. */
static void draw_items(Pen *pen, Style style, const Field *field, int selected)
{
    g_auto(GStrv) items = step_value_split_list(field->value);
    const char *comma = draw_width(field->value) > pen_room(pen) ? "," : ", ";
    pen_text(pen, style, "[");
    for (int i = 0; items[i]; i++) {
        pen_text(pen, style, i ? comma : "");
        pen_text(pen, i == selected ? STYLE_BADGE_ACCENT : style, items[i]);
    }
    pen_text(pen, style, "]");
}

/* Values start at `column`, unless a long name pushes one right or its own length pulls it left. */
static void draw_field(const CaseView *form, Pen pen, const Field *field, const Row *row,
                       int column, bool current)
{
    Style style = current ? STYLE_STRONG : STYLE_PLAIN;
    if (field->edited)
        style = STYLE_EDITED;
    const char *name = row->kind == ROW_VALUE ? "" : short_name(field);
    column = MIN(column, pen_room(&pen) - 1 - draw_width(field->value));
    pen_column(&pen, STYLE_FAINT, MAX(column, draw_width(name)), name);
    if (row->kind == ROW_NAME)
        return;
    pen_text(&pen, STYLE_EDITED, field->edited ? "*" : " ");
    if (item_count(field) > 1)
        draw_items(&pen, style, field, current ? form->item : -1);
    else
        pen_abridge(&pen, style, field->value);
    bool derived = !g_str_equal(field->written, field->value) && *field->written;
    if (derived && draw_width(field->written) + 2 <= pen_room(&pen))
        pen_print(&pen, STYLE_FAINT, "  %s", field->written);
}

static void draw_footer(const CaseView *form, const State *state, const Field *field, Rect area)
{
    draw_rule(&area);
    area = rect_inset(area, 1, 0);
    const Problem *problem = form->preview ? form->preview : state->problem;
    const TensorSpec *spec = field->spec ? problem_tensor(problem, field->spec) : NULL;
    if (field->kind == FIELD_GENERATOR && spec) {
        generator_preview_draw(spec, area);
        return;
    }
    if (!g_str_equal(field->written, field->value) && *field->written) {
        g_autofree char *formula = g_strconcat("= ", field->written, NULL);
        draw_paragraph(&area, STYLE_PLAIN, formula);
    }
    if (field->help)
        draw_paragraph(&area, STYLE_FAINT, field->help);
    g_autofree char *choices = field->choices ? g_strjoinv(" ", field->choices) : NULL;
    if (choices)
        draw_paragraph(&area, STYLE_FAINT, choices);
}

/* Where the values of a field's group start. */
static int value_column(const State *state, const Field *field, int width)
{
    int column = MIN(USUAL_NAME_WIDTH, width * 2 / 5);
    for (guint i = 0; i < state->fields->len; i++) {
        const Field *other = field_at(state, i);
        int own = draw_width(short_name(other));
        if (g_str_equal(group_of(other), group_of(field)) && own <= width * 11 / 20)
            column = MAX(column, own);
    }
    return column;
}

static void draw(void *self, State *state, Rect area, bool focused)
{
    CaseView *form = self;
    const Field *current = cursor_field(form, state);
    if (!current) {
        placeholder_draw_text(area, state_error(state) ? "The config has an error."
                                                       : "Select a case to edit it.");
        return;
    }
    if (area.height >= (focused ? 8 : 20))
        draw_footer(form, state, current, rect_take_bottom(&area, PREVIEW_HEIGHT + 1));
    g_autoptr(GArray) rows = list_rows(form, state, area.width - 2);
    int64_t end = list_frame(&form->list, area, rows->len);
    for (int64_t i = form->list.top; i < end; i++) {
        const Row *row = &g_array_index(rows, Row, i);
        const Field *field = field_at(state, row->field);
        Pen pen = list_pen(&form->list, i, focused);
        if (row->kind == ROW_HEADING)
            draw_heading(state, pen, field);
        else
            draw_field(form, pen, field, row, value_column(state, field, area.width),
                       field == current);
    }
}

/* A value equal to the config's own removes the setting instead. */
static bool set(State *state, const char *key, const char *value, Error **error)
{
    if (!state->edits || !case_setting_value(state->edits->selected, key))
        return state_set(state, key, value, error);
    g_autoptr(Case) without = case_with(state->edits->selected, key, NULL);
    g_autoptr(Problem) problem = state_resolve(state, without, NULL);
    g_autoptr(GPtrArray) fields = problem ? field_list(problem) : g_ptr_array_new();
    for (guint i = 0; value && i < fields->len; i++) {
        const Field *field = fields->pdata[i];
        if (g_str_equal(field->key, key) && g_str_equal(field->written, value))
            value = NULL;
    }
    return state_set(state, key, value, error);
}

/* Skips choices with which the case does not resolve. */
static void step(const CaseView *form, State *state, const Field *field, Command command)
{
    g_autoptr(Error) error = NULL;
    for (int skip = 0;; skip++) {
        g_autofree char *value = step_value(field, form->item, command, skip);
        if (!value || (skip && g_str_equal(value, field->value)))
            break;
        if (set(state, form->key, value, &error))
            return;
        if (!skip)
            error_prefix(&error, "%s stays %s: ", field->key, field->value);
    }
    if (error) {
        error->location = NO_LOCATION;
        status_error(error);
    } else {
        status_show(STYLE_WARNING, "%s cannot be stepped. Press %s to type a value.", field->key,
                    keys_name(DO_TYPE, SCOPE_CASE));
    }
}

static void follow_value(void *self, const char *text)
{
    CaseView *form = self;
    State *state = form->view.state;
    g_clear_pointer(&form->preview, problem_unref);
    if (!text || !state->edits)
        return;
    g_autoptr(Case) typed = case_with(state->edits->selected, form->key, text);
    form->preview = state_resolve(state, typed, NULL);
}

static bool accept_value(void *self, const char *text, Error **error)
{
    CaseView *form = self;
    State *state = form->view.state;
    follow_value(form, NULL);
    return set(state, form->key, *text ? text : NULL, error);
}

static bool accept_setting(void *self, const char *text, Error **error)
{
    CaseView *form = self;
    State *state = form->view.state;
    g_auto(GStrv) parts = g_strsplit(text, "=", 2);
    if (g_strv_length(parts) != 2)
        return error_set(error, NO_LOCATION, "type KEY=VALUE, such as kernel.defines.UNROLL=4");
    const char *key = g_intern_string(g_strstrip(parts[0])), *value = g_strstrip(parts[1]);
    if (!set(state, key, *value ? value : NULL, error))
        return false;
    form->key = key;
    form->item = 0;
    return true;
}

static void ask_setting(CaseView *form, const State *state)
{
    g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < state->fields->len; i++)
        g_ptr_array_add(keys, g_strconcat(field_at(state, i)->key, "=", NULL));
    g_ptr_array_add(keys, NULL);
    prompt_open(&(Prompt){.label = "Set KEY=VALUE:",
                          .completions = (const char *const *)keys->pdata,
                          .accept = accept_setting,
                          .context = form});
}

static bool edit(CaseView *form, State *state, const Field *field, Command command)
{
    g_autoptr(Error) error = NULL;
    int items = item_count(field);
    put_cursor(form, field);
    form->item = MAX(MIN(form->item, items - 1), 0);
    if ((command == DO_LEFT || command == DO_RIGHT) && items > 1) {
        form->item = (form->item + items + (command == DO_LEFT ? -1 : 1)) % items;
    } else if (command == DO_LEFT || command == DO_RIGHT) {
        step(form, state, field, command == DO_LEFT ? DO_DECREASE : DO_INCREASE);
    } else if (command >= DO_INCREASE && command <= DO_HALVE) {
        step(form, state, field, command);
    } else if (command == DO_TYPE || command == DO_OPEN) {
        prompt_open(&(Prompt){.label = text_short("%s =", field->key).text,
                              .text = *field->written ? field->written : field->value,
                              .completions = (const char *const *)field->choices,
                              .accept = accept_value,
                              .on_change = follow_value,
                              .context = form});
    } else if (command == DO_RESET) {
        if (!state_set(state, form->key, NULL, &error))
            status_error(error);
    } else {
        return false;
    }
    return true;
}

static Request handle(void *self, State *state, Command command)
{
    CaseView *form = self;
    List fields = {.cursor = cursor_index(form, state), .area = form->list.area};
    if (list_move(&fields, command, state->fields->len)) {
        put_cursor(form, field_at(state, fields.cursor));
    } else if ((command == DO_UNDO || command == DO_REDO) && state->edits) {
        if (edit_buffer_step(state->edits, command == DO_UNDO ? -1 : 1))
            state_case_changed(state);
        else
            status_show(STYLE_FAINT, "Nothing to %s.", command == DO_UNDO ? "undo" : "redo");
    } else if (command == DO_SET && state->edits) {
        ask_setting(form, state);
    } else if (cursor_field(form, state)) {
        return handled_if(edit(form, state, cursor_field(form, state), command));
    } else {
        return handled_if(keys_name(command, SCOPE_CASE) && !state_require_problem(state));
    }
    return HANDLED;
}

static bool click(void *self, State *state, int x G_GNUC_UNUSED, int y)
{
    CaseView *form = self;
    g_autoptr(GArray) rows = list_rows(form, state, form->list.area.width - 2);
    bool again = list_click(&form->list, y, rows->len);
    if (rows->len)
        put_cursor(form, field_at(state, g_array_index(rows, Row, form->list.cursor).field));
    return again;
}

static SourceLocation location(void *self, State *state)
{
    CaseView *form = self;
    const Field *field = cursor_field(form, state);
    return field && field->location.file ? field->location : state_config_location(state);
}

static void clear_view(void *self)
{
    CaseView *form = self;
    g_clear_pointer(&form->preview, problem_unref);
}

const ViewOps case_view = {
    .title = "Case",
    .size = sizeof(CaseView),
    .scopes = SCOPE_CASE,
    .hints = {{DO_OPEN, "type"},
              {DO_INCREASE, "step"},
              {DO_DOUBLE, "double"},
              {DO_HALVE, "halve"},
              {DO_RUN, "run"},
              {DO_UNDO, "undo"},
              {DO_SAVE, "save"}},
    .draw = draw,
    .handle = handle,
    .click = click,
    .location = location,
    .clear = clear_view,
};
