/* Ranks the suspect lines in the gutter. The pane lists them, with the evidence and the repair of
 * the one that is selected. */
#include "tui/model/live_why.h"
#include "tui/views/source/pane.h"

#include <string.h>

enum {
    INDENT = 4,
    TEXT_WIDTH_LIMIT = 140,
    LEAST_HEIGHT = 3,
};

static const char *const ranks[MAX_SUSPECTS] = {"1st", "2nd", "3rd", "4th", "5th"};

/* A suspect, a repair, or both if they are for one line. */
typedef struct {
    SourceLocation location;
    const char *rank;
    const Suspect *suspect;
    const Repair *repair;
} Entry;

/* One line of the list, or a paragraph under it. */
typedef struct {
    int entry; /* that the line is for; -1 for a paragraph */
    Style style;
    int indent;
    char *text;
} Row;

typedef struct {
    Pane pane;
    int64_t result_serial;
    int cursor;                  /* among the entries */
    int scroll;                  /* rows after the cursor's entry that are skipped */
    bool is_chosen;              /* by the user; until then the cursor is on the first repair */
    SourceLocation led;          /* where the source's cursor was last sent */
    int lines[MAX_SUSPECTS * 2]; /* of the screen, where the entries were drawn; or 0 */
} SuspectsPane;

static bool same_line(SourceLocation a, SourceLocation b)
{
    return a.file == b.file && a.line == b.line;
}

static GArray *list_entries(const Explanation *explanation)
{
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(Entry));
    for (guint i = 0; explanation && i < explanation->suspects->len; i++) {
        const Suspect *suspect = &g_array_index(explanation->suspects, Suspect, i);
        g_array_append_val(
            entries,
            ((Entry){.location = suspect->location, .rank = ranks[i], .suspect = suspect}));
    }
    for (guint n = 0; explanation && n < MIN(explanation->repairs->len, MAX_SUSPECTS); n++) {
        const Repair *repair = &g_array_index(explanation->repairs, Repair, n);
        guint i = 0;
        while (i < entries->len &&
               (g_array_index(entries, Entry, i).repair ||
                !same_line(g_array_index(entries, Entry, i).location, repair->location)))
            i++;
        if (i == entries->len)
            g_array_append_val(entries, ((Entry){.location = repair->location, .rank = ""}));
        g_array_index(entries, Entry, i).repair = repair;
    }
    return entries;
}

static GArray *follow(SuspectsPane *pane, const State *state)
{
    const Explanation *explanation = live_why_get(state);
    GArray *entries = list_entries(explanation);
    if (pane->result_serial != state->result_serial)
        *pane = (SuspectsPane){.pane = pane->pane, .result_serial = state->result_serial};
    for (guint i = 0; !pane->is_chosen && i < entries->len; i++)
        if (!i || (explanation->repairs->len &&
                   g_array_index(entries, Entry, i).repair == (void *)explanation->repairs->data))
            pane->cursor = (int)i;
    pane->cursor = CLAMP(pane->cursor, 0, MAX((int)entries->len - 1, 0));
    return entries;
}

static ShortString status_text(const State *state, const GArray *entries)
{
    const char *why = keys_name(DO_WHY, SCOPE_RUN), *live = keys_name(DO_LIVE_WHY, SCOPE_SOURCE);
    const Entry *first = entries->len ? &g_array_index(entries, Entry, 0) : NULL;
    if (live_why_stage(state) && !state->why->is_manual)
        return text_short("%s stops seeking suspects", live);
    if (first)
        return text_short("%s: %s at line %d", why, first->repair ? "repair" : "suspect",
                          first->location.line);
    if (live_why_has_failure(state) && state->why->is_manual)
        return text_short("%s starts seeking suspects", live);
    return (ShortString){""};
}

static void annotate(void *self, State *state, Annotations *annotations)
{
    SuspectsPane *pane = self;
    live_why_request(state, false);
    g_autoptr(GArray) entries = list_entries(live_why_get(state));
    if (!pane->pane.open)
        annotations->status = status_text(state, entries);
    for (guint i = 0; i < entries->len; i++) {
        const Entry *entry = &g_array_index(entries, Entry, i);
        /* A finding's own line has its message already. */
        bool is_explained =
            pane->pane.open ||
            annotations_next(annotations, NULL, entry->location.file, entry->location.line);
        g_autofree char *note =
            entry->repair ? g_strconcat("repair: ", entry->repair->patch.summary, NULL) : NULL;
        if (entry->suspect)
            annotations_add(annotations,
                            (Annotation){.location = entry->location,
                                         .style = i ? STYLE_WARNING : STYLE_BAD,
                                         .mark = entry->rank,
                                         .detail = is_explained
                                                       ? NULL
                                                       : suspect_lead(entry->suspect)->sentence});
        if (note && !pane->pane.open)
            annotations_add(annotations,
                            (Annotation){.location = entry->location,
                                         .style = STYLE_GOOD,
                                         .note = note,
                                         .detail = text_short("Press %s to see the repair.",
                                                              keys_name(DO_WHY, SCOPE_RUN))
                                                       .text});
    }
}

static void clear_row(void *row)
{
    g_free(((Row *)row)->text);
}

G_GNUC_PRINTF(4, 5)
static void add_row(GArray *rows, Style style, int indent, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Row row = {
        .entry = -1, .style = style, .indent = indent, .text = g_strdup_vprintf(format, arguments)};
    va_end(arguments);
    g_array_append_val(rows, row);
}

/* The source above the pane is the diff's context. */
static void add_diff(GArray *rows, const Patch *patch)
{
    g_auto(GStrv) lines = g_strsplit(patch->diff, "\n", -1);
    for (char **line = lines + 2; *line; line++)
        if (**line == '-' || **line == '+')
            add_row(rows, **line == '-' ? STYLE_BAD : STYLE_GOOD, INDENT, "%c %s", **line,
                    g_strstrip(*line + 1));
}

static void add_details(GArray *rows, const Entry *entry)
{
    const Repair *repair = entry->repair;
    if (repair) {
        add_diff(rows, &repair->patch);
        add_row(rows, STYLE_STRONG, INDENT, "This passed %s case%s. Press %s to apply it.",
                text_count(repair->cases_passed).text, text_plural(repair->cases_passed),
                keys_name(DO_APPLY, SCOPE_SUSPECTS));
    }
    if (repair && repair->caveat)
        add_row(rows, STYLE_WARNING, INDENT, "%s", repair->caveat);
    for (guint i = 0; entry->suspect && i < entry->suspect->evidence->len; i++) {
        const Evidence *evidence = &g_array_index(entry->suspect->evidence, Evidence, i);
        if (!repair || !g_str_equal(evidence->mechanism, "repair"))
            add_row(rows, STYLE_PLAIN, INDENT, "[%s] %s", basis_name(evidence->basis),
                    evidence->sentence);
    }
    for (const CallStack *caller = entry->suspect ? entry->suspect->callers : NULL; caller;
         caller = caller->outer)
        add_row(rows, STYLE_FAINT, INDENT, "called from %s",
                trace_line_text(caller->location).text);
}

static void add_progress(GArray *rows, const State *state, bool has_entries)
{
    const Explanation *explanation = live_why_get(state);
    if (live_why_stage(state)) {
        if (!has_entries)
            add_row(rows, STYLE_FAINT, 0, "Looking for the faulty line. %s cancels.",
                    keys_name(DO_CANCEL, SCOPE_RUN));
    } else if (!live_why_has_failure(state)) {
        if (!rows->len && state_result(state) && !state->stale_since)
            add_row(rows, STYLE_FAINT, 0, "Only a kernel that ran and failed has suspects.");
        else if (!rows->len)
            add_row(rows, STYLE_FAINT, 0, "Press %s to run the case. If it fails, it has suspects.",
                    keys_name(DO_RUN, SCOPE_RUN));
    } else if (!explanation && state->why->is_manual) {
        add_row(rows, STYLE_FAINT, 0, "The live search is off. Press %s to search once.",
                keys_name(DO_WHY, SCOPE_RUN));
    } else if (!state->why->is_finished) {
        add_row(rows, STYLE_FAINT, 0, "Cancelled. Press %s to start again.",
                keys_name(DO_WHY, SCOPE_RUN));
    } else if (!has_entries) {
        add_row(rows, STYLE_PLAIN, 0, "The evidence points to no line.");
    }
    for (guint i = 0; explanation && i < explanation->notes->len; i++)
        add_row(rows, STYLE_FAINT, 0, "%s", (const char *)explanation->notes->pdata[i]);
    if (explanation && explanation->changes && has_entries)
        add_row(rows, STYLE_FAINT, 0, "The evidence is from a smaller case: %s.",
                explanation->changes);
}

static GArray *list_rows(const SuspectsPane *pane, const State *state, const GArray *entries)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(Row));
    g_array_set_clear_func(rows, clear_row);
    for (int i = 0; i < (int)entries->len; i++) {
        g_array_append_val(rows, ((Row){.entry = i}));
        if (i == pane->cursor)
            add_details(rows, &g_array_index(entries, Entry, i));
    }
    const GArray *applied = state->why->applied;
    if (applied->len) {
        const Patch *patch = &g_array_index(applied, Patch, applied->len - 1);
        add_row(
            rows, STYLE_STRONG, 0, "Applied to %s. Press %s to undo it.",
            trace_line_text((SourceLocation){.file = patch->edit.file, .line = patch->line}).text,
            keys_name(DO_UNDO_REPAIR, SCOPE_SUSPECTS));
        add_diff(rows, patch);
    }
    add_progress(rows, state, entries->len);
    return rows;
}

static int text_width(const Row *row, int width)
{
    return CLAMP(width - row->indent - 2, 1, TEXT_WIDTH_LIMIT);
}

static int row_height(const Row *row, int width)
{
    return row->text ? draw_paragraph_height(text_width(row, width), row->text) : 1;
}

static int height(void *self, State *state, int width)
{
    g_autoptr(GArray) entries = follow(self, state);
    g_autoptr(GArray) rows = list_rows(self, state, entries);
    int total = 0;
    for (guint i = 0; i < rows->len; i++)
        total += row_height(&g_array_index(rows, Row, i), width);
    return MAX(total, LEAST_HEIGHT);
}

static void draw_entry(const Entry *entry, Pen pen, Style background)
{
    pen_background(&pen, background);
    pen_skip(&pen, 1);
    pen_column(&pen, entry->rank == ranks[0] ? STYLE_BAD : STYLE_WARNING, INDENT, entry->rank);
    pen_print(&pen, STYLE_STRONG, "%s  ", trace_line_text(entry->location).text);
    if (entry->repair)
        pen_text(&pen, STYLE_GOOD, "repair  ");
    if (entry->suspect)
        pen_text(&pen, STYLE_FAINT, basis_name(suspect_lead(entry->suspect)->basis));
}

static void lead_cursor(SuspectsPane *pane, State *state, const GArray *entries)
{
    SourceLocation location =
        entries->len ? g_array_index(entries, Entry, pane->cursor).location : NO_LOCATION;
    if (!same_line(location, pane->led))
        source_file_go_to(pane->pane.file, state, location);
    pane->led = location;
}

static void draw(void *self, State *state, Rect area, bool focused)
{
    SuspectsPane *pane = self;
    g_autoptr(GArray) entries = follow(pane, state);
    g_autoptr(GArray) rows = list_rows(pane, state, entries);
    if (focused)
        lead_cursor(pane, state, entries);
    memset(pane->lines, 0, sizeof pane->lines);
    int kept = entries->len ? pane->cursor + 1 : 0;
    pane->scroll = CLAMP(pane->scroll, 0, MAX((int)rows->len - kept - 1, 0));
    for (int i = 0; i < (int)rows->len && area.height; i++) {
        const Row *row = &g_array_index(rows, Row, i);
        if (i >= kept && i < kept + pane->scroll)
            continue;
        Rect own = rect_take_top(&area, row_height(row, area.width));
        if (row->text) {
            rect_take_left(&own, row->indent + 1);
            own.width = MIN(own.width, text_width(row, area.width));
            draw_paragraph(&own, row->style, row->text);
            continue;
        }
        Style selected = focused ? STYLE_SELECTED : STYLE_MARKED;
        pane->lines[row->entry] = own.y;
        draw_entry(&g_array_index(entries, Entry, row->entry), pen_at(own, 0),
                   row->entry == pane->cursor ? selected : STYLE_PLAIN);
    }
}

static ShortString title(void *self G_GNUC_UNUSED, State *state)
{
    live_why_request(state, false);
    const char *stage = live_why_stage(state);
    return stage ? text_short("Suspects: %s%s", stage, theme_glyphs()->ellipsis)
                 : text_short("Suspects");
}

static void apply(State *state, const Repair *repair)
{
    g_autoptr(Error) error = NULL;
    if (!repair)
        status_show(STYLE_FAINT, "There is no repair for this line.");
    else if (!live_why_apply(state, &repair->patch, &error))
        status_error(error);
}

static void undo(State *state)
{
    g_autoptr(Error) error = NULL;
    if (!state->why->applied->len)
        status_show(STYLE_FAINT, "No repair has been applied.");
    else if (!live_why_undo(state, &error))
        status_error(error);
}

static void switch_search(State *state)
{
    live_why_set_manual(state, !state->why->is_manual);
    if (state->why->is_manual)
        status_show(STYLE_FAINT, "The live search for suspects is off. Press %s to search once.",
                    keys_name(DO_WHY, SCOPE_RUN));
    else
        status_show(STYLE_FAINT, "The live search for suspects is on.");
}

static void choose(SuspectsPane *pane, int entry)
{
    pane->cursor = entry;
    pane->scroll = 0;
    pane->is_chosen = true;
    pane->led = NO_LOCATION;
}

static Request handle(void *self, State *state, Command command)
{
    SuspectsPane *pane = self;
    g_autoptr(GArray) entries = follow(pane, state);
    List list = {.cursor = pane->cursor};
    if (command == DO_WHY) {
        live_why_request(state, true);
        pane->led = NO_LOCATION;
        return (Request){.kind = REQUEST_SHOW_SELF};
    }
    if (command == DO_LIVE_WHY)
        switch_search(state);
    else if (command == DO_APPLY)
        apply(state, entries->len ? g_array_index(entries, Entry, pane->cursor).repair : NULL);
    else if (command == DO_UNDO_REPAIR)
        undo(state);
    else if (command == DO_PAGE_DOWN || command == DO_PAGE_UP)
        pane->scroll += command == DO_PAGE_DOWN ? 1 : -1;
    else if (list_move(&list, command, entries->len))
        choose(pane, (int)list.cursor);
    else
        return UNHANDLED;
    return HANDLED;
}

static bool click(void *self, State *state G_GNUC_UNUSED, int x G_GNUC_UNUSED, int y)
{
    SuspectsPane *pane = self;
    for (size_t i = 0; i < G_N_ELEMENTS(pane->lines); i++)
        if (pane->lines[i] == y)
            choose(pane, (int)i);
    return false;
}

const PaneOps suspects_pane = {
    .name = "suspects",
    .size = sizeof(SuspectsPane),
    .place = PLACE_LOWER,
    .takes_focus = true,
    .commands = {DO_WHY, DO_LIVE_WHY},
    .scopes = SCOPE_SUSPECTS,
    .hints = {{DO_APPLY, "apply"},
              {DO_UNDO_REPAIR, "undo"},
              {DO_EDIT, "edit"},
              {DO_LIVE_WHY, "live on/off"}},
    .annotate = annotate,
    .title = title,
    .draw = draw,
    .height = height,
    .handle = handle,
    .click = click,
};
