/* The watch pane: the values of a variable or an expression at a line, in each thread of a block.
 */
#include "run/watch/scope.h"
#include "tui/views/source/pane.h"
#include "tui/views/source/watch_table.h"
#include "tui/widgets/menu.h"
#include "tui/widgets/prompt.h"

#include <inttypes.h>

#define TYPE_EXPRESSION "an expression"

enum {
    NOTICE_LINES = 4
};

typedef struct {
    Pane pane;
    WatchList list;
    Spot cursor; /* shared by the watches, so that one thread can be followed through them */
    Grid grid;
    const WatchValues *drawn; /* only compared, to notice new content */
    int width;

    SourceLocation asked; /* where the open menu or prompt adds a watch */
    GArray *variables;    /* in scope there */
} WatchPane;

static WatchTable table_of(const WatchPane *watch)
{
    const WatchEntry *entry = watch->list.shown;
    return watch_table_new(entry, watch->cursor, watch->width,
                           watch_list_is_stale(entry, watch->pane.state));
}

static bool accept_expression(void *self, const char *text, Error **error)
{
    WatchPane *watch = self;
    /* A variable that the line declares has its value after the line. */
    SourceLocation location = watch->asked;
    for (guint i = watch->variables->len; i-- > 0;) {
        const Variable *variable = &g_array_index(watch->variables, Variable, i);
        if (g_str_equal(variable->name, text))
            location.line = variable->watch_line;
    }
    return !*text || watch_list_add(&watch->list, watch->pane.state, location, text, error);
}

static void ask_expression(WatchPane *watch, const char *text)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (guint i = 0; i < watch->variables->len; i++)
        g_strv_builder_add(builder, g_array_index(watch->variables, Variable, i).name);
    g_auto(GStrv) names = g_strv_builder_end(builder);
    prompt_open(&(Prompt){.label = text_short("Watch at line %d:", watch->asked.line).text,
                          .text = watch->list.refused ? watch->list.refused : text,
                          .completions = *names ? (const char *const *)names : NULL,
                          .accept = accept_expression,
                          .context = watch});
}

static void choose_variable(void *self, const char *name)
{
    WatchPane *watch = self;
    g_autoptr(Error) error = NULL;
    if (g_str_equal(name, TYPE_EXPRESSION))
        ask_expression(watch, NULL);
    else if (!accept_expression(watch, name, &error))
        status_error(error);
}

static void look_at(WatchPane *watch, SourceLocation location)
{
    g_autofree char *text = NULL;
    g_file_get_contents(location.file, &text, NULL, NULL);
    watch->asked = location;
    g_clear_pointer(&watch->variables, g_array_unref);
    watch->variables = scope_variables(text ? text : "", location.line);
}

static Request ask_variable(WatchPane *watch, State *state)
{
    const SourceFile *file = watch->pane.file;
    if (!state_require_problem(state))
        return HANDLED;
    if (!file->pager.count || file->syntax != SYNTAX_HIP) {
        status_show(STYLE_WARNING, "Move to a line of the kernel, or of a header, first.");
        return HANDLED;
    }
    watch_list_prepare(&watch->list, state);
    look_at(watch, source_file_cursor(file));
    menu_open(text_short("Watch at line %d", watch->asked.line).text, choose_variable, watch);
    menu_add((MenuItem){.value = TYPE_EXPRESSION, .detail = "type any C++", .key = '='});
    for (guint i = 0; i < watch->variables->len; i++) {
        const Variable *variable = &g_array_index(watch->variables, Variable, i);
        g_autofree char *detail =
            g_strconcat(variable->type,
                        variable->watch_line == watch->asked.line ? "" : ", after this line", NULL);
        menu_add((MenuItem){.value = variable->name, .detail = detail});
    }
    return (Request){.kind = REQUEST_SHOW_SELF};
}

static bool accept_block(void *self, const char *text, Error **error)
{
    WatchPane *watch = self;
    return watch_list_set_block(&watch->list, watch->pane.state, text, error);
}

static void ask_block(WatchPane *watch)
{
    const int64_t *block = watch->list.shown->values->block;
    prompt_open(&(Prompt){
        .label = "Block X,Y,Z (empty for the default):",
        .text = text_short("%" PRId64 ",%" PRId64 ",%" PRId64, block[0], block[1], block[2]).text,
        .accept = accept_block,
        .context = watch});
}

static bool accept_place(void *self, const char *text, Error **error)
{
    WatchPane *watch = self;
    if (!watch->list.shown)
        return true;
    Spot extent = table_of(watch).extent;
    g_auto(GStrv) parts = g_strsplit(text, ",", 2);
    gint64 thread = 0, hit = watch->cursor.hit;
    if (!parts[0] ||
        !g_ascii_string_to_signed(g_strstrip(parts[0]), 10, 0, extent.thread - 1, &thread, NULL) ||
        (parts[1] && !g_ascii_string_to_signed(g_strstrip(parts[1]), 10, 0, MAX(extent.hit - 1, 0),
                                               &hit, NULL)))
        return error_set(error, NO_LOCATION,
                         "give a thread from 0 to %" PRId64
                         ", and perhaps a hit from 0 to %" PRId64,
                         extent.thread - 1, MAX(extent.hit - 1, 0));
    watch->cursor.thread = thread;
    watch->cursor.hit = hit;
    return true;
}

static void choose_layout(void *self, const char *name)
{
    WatchPane *watch = self;
    if (watch->list.shown)
        watch->list.shown->layout = g_intern_string(name);
    watch->drawn = NULL;
}

static void step_watch(WatchPane *watch, State *state, int direction)
{
    g_autoptr(GPtrArray) active = watch_list_active(&watch->list, state);
    guint index = 0;
    if (!g_ptr_array_find(active, watch->list.shown, &index))
        return;
    watch->list.shown = active->pdata[(index + active->len + direction) % active->len];
    source_file_go_to(watch->pane.file, state, watch->list.shown->location);
}

static bool move_cursor(WatchPane *watch, WatchTable *table, Command command)
{
    if (command == DO_FORWARD || command == DO_BACKWARD) {
        watch_table_step_slice(table, command == DO_FORWARD ? 1 : -1);
    } else if (command == DO_NEXT || command == DO_PREVIOUS) {
        if (!watch_table_step_notable(table, command == DO_NEXT ? 1 : -1))
            status_show(STYLE_PLAIN, "No value is NaN, unset or changed.");
    } else if (command == DO_NEXT_WAVE || command == DO_PREVIOUS_WAVE) {
        int wave = table->entry->values->wave;
        int64_t thread = table->cursor.thread + (command == DO_NEXT_WAVE ? wave : -wave);
        if (thread >= 0 && thread < table->extent.thread)
            table->cursor.thread = thread;
    } else {
        GridContent content = watch_table_content(table);
        watch_table_place_cursor(table, &watch->grid);
        if (!grid_move(&watch->grid, &content, command))
            return false;
        watch_table_take_cursor(table, &watch->grid);
    }
    watch->cursor = table->cursor;
    return true;
}

static Request handle(void *self, State *state, Command command)
{
    WatchPane *watch = self;
    if (command == DO_WATCH)
        return ask_variable(watch, state);
    const WatchEntry *entry = watch->list.shown;
    if (!entry)
        return UNHANDLED;
    WatchTable table = table_of(watch);
    switch (command) {
    case DO_MODE:
        menu_open("Show the values as", choose_layout, watch);
        watch_table_offer_layouts(&table);
        break;
    case DO_BLOCK:
        ask_block(watch);
        break;
    case DO_GO_TO:
        prompt_open(&(Prompt){.label = "Thread[,hit]:", .accept = accept_place, .context = watch});
        break;
    case DO_TYPE:
        look_at(watch, entry->location);
        ask_expression(watch, entry->expression);
        break;
    case DO_NEXT_TENSOR:
    case DO_PREVIOUS_TENSOR:
        step_watch(watch, state, command == DO_NEXT_TENSOR ? 1 : -1);
        break;
    case DO_RESET:
        watch_list_remove_shown(&watch->list, state);
        break;
    default:
        return handled_if(move_cursor(watch, &table, command));
    }
    return HANDLED;
}

static bool click(void *self, State *state G_GNUC_UNUSED, int x, int y)
{
    WatchPane *watch = self;
    if (!watch->list.shown)
        return false;
    WatchTable table = table_of(watch);
    GridContent content = watch_table_content(&table);
    if (grid_click(&watch->grid, &content, x, y)) {
        watch_table_take_cursor(&table, &watch->grid);
        watch->cursor = table.cursor;
    }
    return false;
}

static ShortString title(void *self, State *state)
{
    WatchPane *watch = self;
    const WatchEntry *entry = watch->list.shown;
    g_autoptr(GPtrArray) active = watch_list_active(&watch->list, state);
    guint index = 0;
    if (!g_ptr_array_find(active, entry, &index))
        return text_short("Watch");
    bool here = entry->location.file == watch->pane.file->path;
    g_autofree char *file = g_path_get_basename(entry->location.file);
    g_autofree char *expression = g_utf8_make_valid(entry->expression, -1);
    g_autofree char *shortened =
        g_utf8_substring(expression, 0, MIN(g_utf8_strlen(expression, -1), 40));
    return text_short("Watch%s: %s%s at %s%s%d, %s",
                      active->len > 1 ? text_short(" %u/%u", index + 1, active->len).text : "",
                      shortened, g_str_equal(shortened, expression) ? "" : theme_glyphs()->ellipsis,
                      here ? "line " : file, here ? "" : ":", entry->location.line,
                      watch_values_block_text(entry->values).text);
}

/* What the user must know before trusting the values; NULL if there is nothing. */
static char *notice_of(const WatchPane *watch)
{
    const WatchEntry *entry = watch->list.shown;
    if (!entry && watch->list.added)
        return g_strdup_printf("Recording %s.", watch->list.added->expression);
    if (!entry)
        return g_strdup_printf("Press %s on a line to watch a variable or an expression.",
                               keys_name(DO_WATCH, SCOPE_SOURCE));
    if (entry->error)
        return g_strdup_printf("%s. These values are from an earlier run.", entry->error->message);
    ShortString shortfall = watch_values_shortfall(entry->values);
    if (!entry->warning)
        return *shortfall.text ? g_strdup(shortfall.text) : NULL;
    return g_strdup_printf("%s%s%s", shortfall.text, *shortfall.text ? " " : "", entry->warning);
}

static int notice_height(const char *notice, int width)
{
    return notice ? MIN(draw_paragraph_height(width, notice), NOTICE_LINES) : 0;
}

static int height(void *self, State *state G_GNUC_UNUSED, int width)
{
    WatchPane *watch = self;
    watch->width = width - 2;
    g_autofree char *notice = notice_of(watch);
    int64_t rows = 0;
    if (watch->list.shown) {
        WatchTable table = table_of(watch);
        rows = watch_table_content(&table).rows;
    }
    /* The summary, the columns' labels and the cursor's line. */
    return notice_height(notice, watch->width) + (rows ? (int)MIN(rows, LINES) + 3 : 0);
}

static void draw_count(Pen *pen, Style style, int64_t count, const char *word)
{
    if (!count)
        return;
    pen_skip(pen, 2);
    pen_print(pen, style, "%s %s", text_count(count).text, word);
}

static void draw_summary(const WatchPane *watch, const WatchTable *table, Pen pen)
{
    const WatchEntry *entry = table->entry;
    const WatchValues *values = entry->values;
    if (watch->list.added)
        pen_right(&pen, STYLE_ACCENT, " recording");
    pen_text(&pen, STYLE_PLAIN, watch_table_slice_text(table).text);
    draw_count(&pen, STYLE_BAD, values->nan_count, "NaN");
    draw_count(&pen, STYLE_WARNING, values->unset_count, "unset");
    draw_count(&pen, STYLE_EDITED, entry->changes, "changed*");
    if (entry->before && !entry->changes)
        pen_text(&pen, STYLE_FAINT, "  no change");
    if (table->layout == LAYOUT_MATRIX)
        pen_print(&pen, STYLE_FAINT, "  %s", fragment_text(&table->fragment).text);
    else if (values->types->len)
        pen_print(&pen, STYLE_FAINT, "  %s", ((const WatchType *)values->types->pdata[0])->name);
    const char *reason = watch->list.block_reason;
    if (reason && *reason && !table->stale)
        pen_right(&pen, STYLE_FAINT,
                  text_short("  %s%s", watch_values_block_text(values).text, reason).text);
}

static void draw(void *self, State *state G_GNUC_UNUSED, Rect area, bool focused)
{
    WatchPane *watch = self;
    const WatchEntry *entry = watch->list.shown;
    area = rect_inset(area, 1, 0);
    g_autofree char *notice = notice_of(watch);
    Rect lines = rect_take_top(&area, notice_height(notice, area.width));
    Style style = entry && entry->changed_verdict ? STYLE_BAD : STYLE_WARNING;
    if (notice)
        draw_paragraph(&lines, entry ? style : STYLE_FAINT, notice);
    if (!entry)
        return;
    WatchTable table = table_of(watch);
    GridContent content = watch_table_content(&table);
    if (watch->drawn != entry->values)
        watch->grid.cell_width = 0;
    watch->drawn = entry->values;
    if (content.rows) {
        draw_summary(watch, &table, pen_next(&area));
        watch_table_draw_cursor(&table, pen_at(rect_take_bottom(&area, 1), 0));
    }
    watch_table_place_cursor(&table, &watch->grid);
    grid_draw(&watch->grid, &content, area, focused);
}

static void annotate(void *self, State *state, Annotations *annotations)
{
    WatchPane *watch = self;
    g_autoptr(GPtrArray) active = watch_list_active(&watch->list, state);
    for (guint i = 0; i < active->len; i++) {
        const WatchEntry *entry = active->pdata[i];
        g_autofree char *note = g_strconcat("watch ", entry->expression, NULL);
        Style style = entry == watch->list.shown ? STYLE_KEY : STYLE_ACCENT;
        annotations_add(annotations, (Annotation){.location = entry->location,
                                                  .style = entry->error ? STYLE_WARNING : style,
                                                  .mark = entry->changes ? "w*" : "w",
                                                  .note = note});
    }
}

static bool update(void *self, State *state)
{
    watch_list_update(&((WatchPane *)self)->list, state);
    return false;
}

static void clear_pane(void *self)
{
    WatchPane *watch = self;
    watch_list_clear(&watch->list);
    g_clear_pointer(&watch->variables, g_array_unref);
}

const PaneOps watch_pane = {
    .name = "watch",
    .size = sizeof(WatchPane),
    .place = PLACE_LOWER,
    .takes_focus = true,
    .toggle = {.command = DO_SHOW_WATCHES},
    .commands = {DO_WATCH},
    .scopes = SCOPE_WATCH,
    .hints = {{DO_WATCH, "watch"},
              {DO_MODE, "layout"},
              {DO_FORWARD, "hit"},
              {DO_BLOCK, "block"},
              {DO_NEXT_TENSOR, "next watch"},
              {DO_RESET, "remove"}},
    .annotate = annotate,
    .title = title,
    .draw = draw,
    .height = height,
    .handle = handle,
    .click = click,
    .update = update,
    .clear = clear_pane,
};
