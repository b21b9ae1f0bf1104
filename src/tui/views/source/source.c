/* The Source view: the kernel, its headers, the reference and the config, with the panes of
 * pane.h. This file lays the panes out, and routes commands to them. */
#include "base/paths.h"
#include "tui/views/placeholder.h"
#include "tui/views/source/annotated_source.h"
#include "tui/views/source/pane_table.h"
#include "tui/widgets/menu.h"

enum {
    SIDE_BY_SIDE = 100,  /* in a narrower view, the side pane goes under the source */
    ROOM_FOR_THREE = 36, /* and in a lower one, it then takes turns with the lower pane */
    HINT_LIMIT = 24,
};

typedef struct {
    View view;
    SourceFile file;
    GPtrArray *panes; /* one Pane for each row of pane_table */
    Pane *placed[PLACE_COUNT];
    Rect areas[PLACE_COUNT]; /* where those were last drawn */
    Pane *focused;           /* NULL for the source itself */
    PanePlace latest;        /* whose pane was opened or had the focus last */
    bool alone;              /* the part that has the focus hides the others */
    Hint hints[HINT_LIMIT];
} SourceView;

static Pane *pane_at(const SourceView *source, guint index)
{
    g_assert(index < source->panes->len);
    return source->panes->pdata[index];
}

static void free_pane(void *data)
{
    Pane *pane = data;
    if (pane->ops->clear)
        pane->ops->clear(pane);
    g_free(pane);
}

static void set_focus(SourceView *source, Pane *pane)
{
    source->focused = pane;
    source->view.part_scopes = pane ? pane->ops->scopes : 0;
    int count = 0;
    if (pane) {
        source->latest = pane->ops->place;
        for (const Hint *hint = pane->ops->hints; hint->word; hint++)
            source->hints[count++] = *hint;
        source->hints[count++] = (Hint){.command = DO_BACK, .word = "close"};
    } else {
        source->hints[count++] = (Hint){.command = DO_WATCH, .word = "watch"};
    }
    if (source->placed[PLACE_LOWER] || source->placed[PLACE_SIDE])
        source->hints[count++] = (Hint){.command = DO_NEXT_PANE, .word = "pane"};
    for (int i = 0; pane_table[i]; i++) {
        if (pane_table[i]->toggle.word)
            source->hints[count++] = pane_table[i]->toggle;
    }
    g_assert(count < HINT_LIMIT);
    source->hints[count] = (Hint){0};
    source->view.part_hints = source->hints;
}

static void start(void *self, State *state)
{
    SourceView *source = self;
    source->panes = g_ptr_array_new_with_free_func(free_pane);
    for (int i = 0; pane_table[i]; i++) {
        g_assert(pane_table[i]->size >= sizeof(Pane));
        Pane *pane = g_malloc0(pane_table[i]->size);
        *pane = (Pane){.ops = pane_table[i], .state = state, .file = &source->file};
        g_ptr_array_add(source->panes, pane);
    }
    set_focus(source, NULL);
}

static void close_pane(SourceView *source, Pane *pane)
{
    g_assert(source->placed[pane->ops->place] == pane);
    pane->open = false;
    source->placed[pane->ops->place] = NULL;
    set_focus(source, source->focused == pane ? NULL : source->focused);
}

static void open_pane(SourceView *source, Pane *pane)
{
    g_assert(pane->ops->draw && pane->ops->title);
    PanePlace place = pane->ops->place;
    bool focus = pane->ops->takes_focus || source->focused == pane;
    if (source->placed[place])
        close_pane(source, source->placed[place]);
    pane->open = true;
    source->placed[place] = pane;
    source->latest = place;
    set_focus(source, focus ? pane : NULL);
}

static Annotations annotate(const SourceView *source, State *state)
{
    Annotations annotations = annotations_new();
    for (guint i = 0; i < source->panes->len; i++) {
        Pane *pane = pane_at(source, i);
        annotations.column = (int)i;
        if (pane->ops->annotate)
            pane->ops->annotate(pane, state, &annotations);
    }
    return annotations;
}

/* Takes the panes' areas out of `area`. */
static void lay_out(SourceView *source, State *state, Rect *area)
{
    Pane *lower = source->placed[PLACE_LOWER], *side = source->placed[PLACE_SIDE];
    source->alone &= source->view.whole && (lower || side);
    source->view.has_parts = (lower || side) && !source->alone;
    if (source->alone) {
        memset(source->areas, 0, sizeof source->areas);
        if (source->focused)
            source->areas[source->focused->ops->place] = rect_take_top(area, area->height);
        return;
    }
    bool stacked = area->width < SIDE_BY_SIDE;
    if (lower && side && stacked && area->height < ROOM_FOR_THREE)
        *(source->latest == PLACE_SIDE ? &lower : &side) = NULL;
    int height = area->height / 2, most = area->height * (side && stacked ? 1 : 2) / 3;
    if (lower && lower->ops->height)
        height = lower->ops->height(lower, state, area->width) + 1;
    source->areas[PLACE_LOWER] = rect_take_bottom(area, lower ? MIN(height, most) : 0);
    if (!side || stacked) {
        source->areas[PLACE_SIDE] = rect_take_bottom(area, side ? area->height * 3 / 5 : 0);
        return;
    }
    source->areas[PLACE_SIDE] = *area;
    *area = rect_take_left(&source->areas[PLACE_SIDE], area->width / 2);
    Rect divider = rect_take_left(&source->areas[PLACE_SIDE], 1);
    while (divider.height) {
        Pen pen = pen_next(&divider);
        pen_repeat(&pen, STYLE_RULE, theme_glyphs()->down, 1);
    }
}

static void draw_pane(Pane *pane, State *state, Rect area, bool focused)
{
    Pen title = pen_at(area, 0), rule = pen_next(&area);
    pen_repeat(&rule, focused ? STYLE_ACCENT : STYLE_RULE, theme_glyphs()->across, area.width);
    pen_skip(&title, 1);
    pen_print(&title, focused ? STYLE_HEADING : STYLE_STRONG, " %s ",
              pane->ops->title(pane, state).text);
    if (area.height)
        pane->ops->draw(pane, state, area, focused);
}

static void draw(void *self, State *state, Rect area, bool focused)
{
    SourceView *source = self;
    source_file_follow(&source->file, state);
    if (!source->file.pager.count) {
        placeholder_draw(state, area);
        return;
    }
    lay_out(source, state, &area);
    /* The panes come first, because one may move the source's cursor. */
    for (PanePlace place = 0; place < PLACE_COUNT; place++) {
        Pane *pane = source->placed[place];
        if (pane && source->areas[place].height)
            draw_pane(pane, state, source->areas[place], focused && pane == source->focused);
    }
    g_auto(Annotations) annotations = annotate(source, state);
    if (source->file.pager.count)
        annotated_source_draw(&source->file, state, &annotations, area,
                              focused && !source->focused);
    else
        placeholder_draw_text(area, "The file is empty, or cannot be read.");
}

static void open_request(void *self, State *state, const Request *request)
{
    SourceView *source = self;
    source_file_follow(&source->file, state);
    SourceLocation cursor = source_file_cursor(&source->file), wanted = request->location;
    bool there = cursor.file == wanted.file && cursor.line == wanted.line;
    source_file_go_to(&source->file, state,
                      there && request->other_location.file ? request->other_location : wanted);
    if (!request->pane) {
        set_focus(source, NULL);
        return;
    }
    guint index = 0;
    while (!g_str_equal(pane_at(source, index)->ops->name, request->pane))
        index++;
    Pane *pane = pane_at(source, index);
    open_pane(source, pane);
    if (pane->ops->open)
        pane->ops->open(pane, state, request);
}

static void choose_file(void *self, const char *shown)
{
    SourceView *source = self;
    g_autoptr(GPtrArray) files = source_file_list(&source->file, source->view.state);
    for (guint i = 0; i < files->len; i++) {
        g_autofree char *name = paths_display(files->pdata[i]);
        if (g_str_equal(name, shown) && files->pdata[i] != source->file.path)
            source_file_go_to(&source->file, source->view.state,
                              (SourceLocation){.file = files->pdata[i]});
    }
    set_focus(source, NULL);
}

static void ask_file(SourceView *source, State *state)
{
    g_autoptr(GPtrArray) files = source_file_list(&source->file, state);
    g_auto(Annotations) annotations = annotate(source, state);
    if (files->len)
        menu_open("File", choose_file, source);
    for (guint i = 0; i < files->len; i++) {
        g_autofree char *name = paths_display(files->pdata[i]);
        bool marked = annotations_next(&annotations, NULL, files->pdata[i], 0);
        menu_add((MenuItem){.value = name,
                            .detail = marked ? "has marked lines" : NULL,
                            .current = files->pdata[i] == source->file.path});
    }
}

static void step_file(SourceView *source, State *state, int step)
{
    g_autoptr(GPtrArray) files = source_file_list(&source->file, state);
    guint number = 0;
    if (files->len > 1 && g_ptr_array_find(files, source->file.path, &number))
        source_file_go_to(
            &source->file, state,
            (SourceLocation){.file = files->pdata[(number + files->len + step) % files->len]});
}

static int compare_locations(SourceLocation a, SourceLocation b)
{
    return a.file == b.file ? a.line - b.line : g_strcmp0(a.file, b.file);
}

/* Goes through the annotated lines of every file, and wraps round. */
static void step_mark(SourceView *source, State *state, int step)
{
    g_auto(Annotations) annotations = annotate(source, state);
    SourceLocation cursor = source_file_cursor(&source->file);
    SourceLocation next = NO_LOCATION, first = NO_LOCATION;
    for (guint i = 0; i < annotations.items->len; i++) {
        SourceLocation at = g_array_index(annotations.items, Annotation, i).location;
        SourceLocation *best = compare_locations(at, cursor) * step > 0 ? &next : &first;
        if (!best->file || compare_locations(at, *best) * step < 0)
            *best = at;
    }
    if (!annotations.items->len)
        status_show(STYLE_FAINT, "No line is marked.");
    source_file_go_to(&source->file, state, next.file ? next : first);
}

/* Returns false if the focus leaves the view. */
static bool step_focus(SourceView *source, int step)
{
    Pane *order[] = {NULL, source->placed[PLACE_SIDE], source->placed[PLACE_LOWER]};
    int at = 0;
    while (at + 1 < (int)G_N_ELEMENTS(order) && order[at] != source->focused)
        at++;
    do
        at += step;
    while (at > 0 && at < (int)G_N_ELEMENTS(order) && !order[at]);
    bool inside = at >= 0 && at < (int)G_N_ELEMENTS(order);
    set_focus(source, inside ? order[at] : NULL);
    return inside;
}

static Request offer(SourceView *source, Pane *pane, State *state, Command command)
{
    Request request = pane->ops->handle ? pane->ops->handle(pane, state, command) : UNHANDLED;
    if (request.kind == REQUEST_SHOW_SELF)
        open_pane(source, pane);
    return request;
}

static Request offer_to_panes(SourceView *source, State *state, Command command)
{
    Request request = source->focused ? offer(source, source->focused, state, command) : UNHANDLED;
    for (guint i = 0; request.kind == REQUEST_UNHANDLED && i < source->panes->len; i++) {
        Pane *pane = pane_at(source, i);
        if (command != DO_NOTHING && command == pane->ops->toggle.command) {
            (pane->open ? close_pane : open_pane)(source, pane);
            return HANDLED;
        }
        for (const Command *listed = pane->ops->commands; *listed; listed++) {
            if (*listed == command && pane != source->focused)
                request = offer(source, pane, state, command);
        }
    }
    return request;
}

static Request handle(void *self, State *state, Command command)
{
    SourceView *source = self;
    source_file_follow(&source->file, state);
    Request request = offer_to_panes(source, state, command);
    if (request.kind != REQUEST_UNHANDLED)
        return request;
    if (command == DO_NEXT_PANE || command == DO_PREVIOUS_PANE)
        return handled_if(step_focus(source, command == DO_NEXT_PANE ? 1 : -1));
    if (command == DO_WIDEN) {
        source->alone = source->view.whole && !source->alone &&
                        (source->placed[PLACE_LOWER] || source->placed[PLACE_SIDE]);
        return handled_if(source->alone);
    }
    if (command == DO_BACK && source->focused)
        close_pane(source, source->focused);
    else if (command == DO_FORWARD || command == DO_BACKWARD)
        step_file(source, state, command == DO_FORWARD ? 1 : -1);
    else if (command == DO_NEXT_MARK || command == DO_PREVIOUS_MARK)
        step_mark(source, state, command == DO_NEXT_MARK ? 1 : -1);
    else if (command == DO_FILE)
        ask_file(source, state);
    else
        return handled_if(pager_handle(&source->file.pager, command));
    return HANDLED;
}

static bool click(void *self, State *state, int x, int y)
{
    SourceView *source = self;
    for (PanePlace place = 0; place < PLACE_COUNT; place++) {
        Pane *pane = source->placed[place];
        if (pane && rect_contains(source->areas[place], x, y)) {
            bool had_focus = source->focused == pane;
            set_focus(source, pane);
            return pane->ops->click && pane->ops->click(pane, state, x, y) && had_focus;
        }
    }
    set_focus(source, NULL);
    list_click(&source->file.pager.list, y, source->file.pager.count);
    return false;
}

static bool update(void *self, State *state)
{
    SourceView *source = self;
    bool busy = false;
    for (guint i = 0; i < source->panes->len; i++) {
        Pane *pane = pane_at(source, i);
        busy |= pane->ops->update && pane->ops->update(pane, state);
    }
    return busy;
}

static SourceLocation location(void *self, State *state)
{
    SourceView *source = self;
    source_file_follow(&source->file, state);
    return source_file_cursor(&source->file);
}

static void clear_view(void *self)
{
    SourceView *source = self;
    g_ptr_array_unref(source->panes);
    source_file_clear(&source->file);
}

const ViewOps source_view = {
    .title = "Source",
    .size = sizeof(SourceView),
    .scopes = SCOPE_SOURCE | SCOPE_TEXT,
    .hints = {{DO_EDIT, "edit"},
              {DO_WATCH, "watch"},
              {DO_NEXT_MARK, "next mark"},
              {DO_FILE, "file"},
              {DO_SEARCH, "find"}},
    .global_commands = {DO_WHY},
    .shown_by = REQUEST_SHOW_SOURCE,
    .start = start,
    .draw = draw,
    .handle = handle,
    .click = click,
    .open = open_request,
    .update = update,
    .location = location,
    .clear = clear_view,
};
