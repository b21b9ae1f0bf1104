#include "tui/screen.h"

#include "tui/commands.h"
#include "tui/header.h"
#include "tui/help.h"
#include "tui/model/live_why.h"
#include "tui/views/placeholder.h"
#include "tui/views/view_table.h"
#include "tui/widgets/menu.h"
#include "tui/widgets/prompt.h"

#include <string.h>

static const Hint failure_hints[] = {{DO_WHY, "why"}, {DO_SHRINK, "shrink"}};
static const Hint common_hints[] = {
    {DO_TRACE, "trace"}, {DO_EDIT, "edit"}, {DO_SAVE, "save"}, {DO_NEXT_PANE, "pane"}};

typedef enum {
    FOCUS_CONFIGS,
    FOCUS_CASE,
    FOCUS_VIEW,
    FOCUS_COUNT,
} Focus;

enum {

    SIDE_BY_SIDE = 64, /* a narrower terminal shows the side panes or the main pane, not both */
    BUTTON_LIMIT = 48,
};

/* A tab or a hint, which runs its command when clicked. */
typedef struct {
    Rect area;
    Command command;
    int tab;
} Button;

static struct {
    GPtrArray *views;  /* one View for each row of view_table */
    View *main_view;   /* the one in the main pane */
    View *return_view; /* the one that Esc goes back to, or NULL */
    Focus focus;
    bool wide; /* the pane that has the focus takes the whole screen */
    Rect areas[FOCUS_COUNT];
    Button buttons[BUTTON_LIMIT];
    int button_count;
} screen;

static View *view_at(guint index)
{
    g_assert(index < screen.views->len);
    return screen.views->pdata[index];
}

static View *view_in(Focus pane)
{
    if (pane == FOCUS_VIEW)
        return screen.main_view;
    return view_at(pane == FOCUS_CONFIGS ? VIEW_CONFIGS : VIEW_CASE);
}

static View *view_shown_by(RequestKind kind)
{
    for (guint i = 0; i < screen.views->len; i++) {
        if (view_at(i)->ops->shown_by == kind)
            return view_at(i);
    }
    g_assert_not_reached();
}

/* The view that lists `command` in its `global_commands`, or NULL. */
static View *view_handling(Command command)
{
    for (guint i = 0; i < screen.views->len; i++) {
        for (const Command *listed = view_at(i)->ops->global_commands; *listed; listed++) {
            if (*listed == command)
                return view_at(i);
        }
    }
    return NULL;
}

static void set_main_view(View *view)
{
    screen.main_view->shown = false;
    screen.main_view = view;
    view->shown = true;
}

/* Also gives it the focus. Esc then goes back to the previous view. */
static void show(View *view)
{
    if (view != screen.main_view)
        screen.return_view = screen.main_view;
    set_main_view(view);
    screen.focus = FOCUS_VIEW;
}

static void free_view(void *data)
{
    View *view = data;
    if (view->ops->clear)
        view->ops->clear(view);
    g_free(view);
}

void screen_open(State *state)
{
    screen.views = g_ptr_array_new_with_free_func(free_view);
    for (int i = 0; view_table[i]; i++) {
        g_assert(view_table[i]->size >= sizeof(View));
        View *view = g_malloc0(view_table[i]->size);
        *view = (View){.ops = view_table[i], .state = state, .shown = i <= VIEW_FIRST_TAB};
        g_ptr_array_add(screen.views, view);
        if (view->ops->start)
            view->ops->start(view, state);
    }
    screen.main_view = view_at(VIEW_FIRST_TAB);
}

void screen_close(void)
{
    g_clear_pointer(&screen.views, g_ptr_array_unref);
}

bool screen_update(State *state)
{
    bool busy = false;
    for (guint i = 0; i < screen.views->len; i++) {
        View *view = view_at(i);
        busy |= view->ops->update && view->ops->update(view, state);
    }
    return busy;
}

static void add_button(int from, const Pen *pen, Command command, int tab)
{
    if (screen.button_count < BUTTON_LIMIT)
        screen.buttons[screen.button_count++] =
            (Button){.area = {.x = from, .y = pen->y, .width = pen->x - from, .height = 1},
                     .command = command,
                     .tab = tab};
}

static int tabs_width(int padding)
{
    int width = 0;
    for (int i = 0; i < VIEW_TAB_COUNT; i++)
        width += strlen(view_table[VIEW_FIRST_TAB + i]->title) + 2 + padding;
    return width;
}

static void draw_tabs(const State *state, Pen pen)
{
    const Result *result = state_result(state);
    bool roomy = tabs_width(2) <= pen_room(&pen), named = tabs_width(1) <= pen_room(&pen);
    for (int i = 0; i < VIEW_TAB_COUNT; i++) {
        int from = pen.x;
        const View *view = view_at(VIEW_FIRST_TAB + i);
        bool shown = view->shown;
        bool highlighted = result && view->ops->has_content && view->ops->has_content(result);
        Style hidden = highlighted ? STYLE_WARNING : STYLE_FAINT;
        Style tab = screen.focus == FOCUS_VIEW ? STYLE_BADGE_ACCENT : STYLE_BADGE_QUIET;
        pen_text(&pen, shown && roomy ? tab : STYLE_PLAIN, " ");
        pen_print(&pen, shown ? tab : STYLE_ACCENT, "%d", i + 1);
        if (shown || named)
            pen_print(&pen, shown ? tab : hidden, " %s%s", view->ops->title, roomy ? " " : "");
        add_button(from, &pen, DO_VIEW, i);
    }
}

static void draw_hint(Pen *pen, Hint hint, unsigned scopes)
{
    const char *name = keys_name(hint.command, scopes);
    ShortString keys = text_short("%s", name ? name : "");
    if (hint.command == DO_INCREASE)
        keys = text_short("%s/%s", name, keys_name(DO_DECREASE, scopes));
    for (int i = 0; i < screen.button_count; i++) {
        if (screen.buttons[i].command == hint.command)
            return;
    }
    if (!name || (int)(strlen(keys.text) + strlen(hint.word)) + 3 > pen_room(pen))
        return;
    int from = pen->x;
    pen_print(pen, STYLE_KEY, " %s", keys.text);
    pen_print(pen, STYLE_PLAIN, " %s ", hint.word);
    add_button(from, pen, hint.command, 0);
}

/* Leaves it out if the part that has the focus uses its key for something else. */
static void draw_view_hint(Pen *pen, const View *view, Hint hint, unsigned scopes)
{
    const char *name = keys_name(hint.command, scopes);
    if (!name || name[1] || !keys_find(name[0], view->part_scopes))
        draw_hint(pen, hint, scopes);
}

static void draw_view_hints(Pen *pen, const View *view, unsigned more_scopes)
{
    unsigned scopes = view->ops->scopes | more_scopes;
    for (const Hint *hint = view->part_hints; hint && hint->word; hint++) {
        if (keys_name(hint->command, view->part_scopes))
            draw_hint(pen, *hint, view->part_scopes);
        else
            draw_view_hint(pen, view, *hint, scopes);
    }
    for (const Hint *hint = view->ops->hints; hint->word; hint++)
        draw_view_hint(pen, view, *hint, scopes);
}

static const char *widen_word(void)
{
    return view_in(screen.focus)->has_parts ? "only this" : "all panes";
}

static void draw_hints(const State *state, Rect line)
{
    Pen pen = pen_at(line, 0);
    pen_background(&pen, STYLE_BAR);
    Pen end = pen;
    end.x = pen.right = MAX(pen.right - (int)strlen(" ? help  q quit "), pen.x);
    draw_hint(&end, (Hint){.command = DO_HELP, .word = "help"}, SCOPE_EVERYWHERE);
    draw_hint(&end, (Hint){.command = DO_QUIT, .word = "quit"}, SCOPE_EVERYWHERE);

    const Job *job = job_queue_current(state->jobs);
    if (job && (job->title || state_looks_stale(state) || !state_result(state)))
        draw_hint(&pen, (Hint){.command = DO_CANCEL, .word = "cancel"}, SCOPE_EVERYWHERE);
    if (screen.wide)
        draw_hint(&pen, (Hint){.command = DO_WIDEN, .word = widen_word()}, SCOPE_MOVE);
    bool failed = live_why_has_failure(state);
    if (failed && !view_in(screen.focus)->part_scopes)
        draw_hint(&pen, failure_hints[0], SCOPE_EVERYWHERE);
    draw_view_hints(&pen, view_in(screen.focus), SCOPE_EVERYWHERE);
    draw_hint(&pen, (Hint){.command = DO_OPEN, .word = "run"}, SCOPE_EVERYWHERE);
    draw_hint(&pen, (Hint){.command = DO_INCREASE, .word = "step"}, SCOPE_CASE);
    if (state_result(state))
        draw_view_hints(&pen, screen.main_view, 0);
    for (size_t i = 0; failed && i < G_N_ELEMENTS(failure_hints); i++)
        draw_hint(&pen, failure_hints[i], SCOPE_EVERYWHERE);
    for (size_t i = 0; i < G_N_ELEMENTS(common_hints); i++)
        draw_hint(&pen, common_hints[i], SCOPE_EVERYWHERE);
}

static void lay_out(Rect body)
{
    bool narrow = body.width < SIDE_BY_SIDE;
    int side_width = narrow ? body.width : CLAMP(body.width / 4, 27, 44);
    if (narrow && screen.focus == FOCUS_VIEW)
        side_width = 0;
    Rect side = rect_take_left(&body, side_width);
    int share = side.height * (screen.focus == FOCUS_CONFIGS ? 5 : 3) / 10;
    if (side.height < 10)
        share = screen.focus == FOCUS_CONFIGS ? side.height : 0;
    else if (side.height >= 36)
        share = side.height * 4 / 10;
    View *upper = view_in(FOCUS_CONFIGS);
    int64_t wanted = MAX(upper->ops->height(upper), 1) + 2;
    screen.areas[FOCUS_CONFIGS] = rect_take_top(&side, MIN(wanted, share));
    screen.areas[FOCUS_CASE] = side;
    screen.areas[FOCUS_VIEW] = body;
}

/* Nothing that was drawn from a missed read may stay on the screen. */
static void draw_view(View *view, State *state, Rect area, bool focused)
{
    int64_t misses = handle_misses();
    view->ops->draw(view, state, area, focused);
    if (handle_misses() == misses)
        return;
    draw_clear(area);
    placeholder_draw_missed(state, area);
}

/* The main view loses its border, all but the column of its scroll bar. */
static void draw_one_pane(State *state, Rect body)
{
    View *view = view_in(screen.focus);
    memset(screen.areas, 0, sizeof screen.areas);
    if (screen.focus == FOCUS_VIEW) {
        draw_tabs(state, pen_next(&body));
        body = rect_take_left(&body, body.width - 1);
    } else {
        body = draw_box(body, view->ops->title, true);
    }
    screen.areas[screen.focus] = body;
    if (body.width && body.height)
        draw_view(view, state, body, true);
}

static void draw_panes(State *state, Rect body)
{
    lay_out(body);
    /* The tabs sit on the view's border where they fit, and otherwise take a line. */
    bool inline_tabs = tabs_width(2) + 2 <= screen.areas[FOCUS_VIEW].width;
    if (!inline_tabs) {
        draw_tabs(state, pen_next(&body));
        lay_out(body);
    }
    for (Focus focus = 0; focus < FOCUS_COUNT; focus++) {
        View *view = view_in(focus);
        bool focused = focus == screen.focus, tabbed = inline_tabs && focus == FOCUS_VIEW;
        Rect inside = draw_box(screen.areas[focus], tabbed ? NULL : view->ops->title, focused);
        if (tabbed)
            draw_tabs(state, pen_at(rect_inset(screen.areas[focus], 1, 0), 0));
        if (inside.width && inside.height)
            draw_view(view, state, inside, focused);
    }
    Rect view = rect_inset(screen.areas[FOCUS_VIEW], 2, 0);
    Pen border = pen_at(view, view.height - 1);
    pen_skip(&border, MAX(view.width - (int)strlen(" f whole screen "), 0));
    draw_hint(&border, (Hint){.command = DO_WIDEN, .word = "whole screen"}, SCOPE_MOVE);
}

void screen_draw(State *state)
{
    Rect whole = {.width = COLS, .height = LINES}, body = whole;
    screen.button_count = 0;
    erase();
    header_draw(state, rect_take_top(&body, 1));
    Rect bottom = rect_take_bottom(&body, 1);
    if (help_is_open()) {
        help_draw((Rect){.y = body.y, .width = body.width, .height = body.height + bottom.height});
    } else {
        (screen.wide ? draw_one_pane : draw_panes)(state, body);
        draw_hints(state, bottom);
    }
    if (menu_is_open())
        menu_draw(body);
    status_draw(whole, prompt_is_open());
    if (prompt_is_open())
        prompt_draw(bottom);
    curs_set(prompt_is_open());
    refresh();
}

static void carry_out(State *state, View *sender, const Request *request)
{
    if (request->kind == REQUEST_SHOW_SELF) {
        show(sender);
    } else if (request->kind != REQUEST_NONE) {
        View *view = view_shown_by(request->kind);
        if (view->ops->open)
            view->ops->open(view, state, request);
        show(view);
    }
    commands_perform(state, request->then);
}

/* Returns false if the view does not handle the command. */
static bool offer(State *state, View *view, Command command)
{
    Request request = view->ops->handle ? view->ops->handle(view, state, command) : UNHANDLED;
    if (request.kind == REQUEST_UNHANDLED)
        return false;
    carry_out(state, view, &request);
    return true;
}

static void set_wide(bool wide)
{
    screen.wide = wide;
    for (guint i = 0; i < screen.views->len; i++)
        view_at(i)->whole = wide;
}

static void go_back(State *state)
{
    if (screen.focus == FOCUS_VIEW && screen.return_view)
        set_main_view(screen.return_view);
    else if (screen.wide)
        set_wide(false);
    else if (!offer(state, view_at(VIEW_CONFIGS), DO_BACK))
        screen.focus = FOCUS_CONFIGS;
    screen.return_view = NULL;
}

static SourceLocation location_in(View *view, State *state)
{
    return view->ops->location ? view->ops->location(view, state) : NO_LOCATION;
}

static SourceLocation location_to_edit(State *state)
{
    const Error *error = state_error(state);
    SourceLocation location = location_in(view_in(screen.focus), state);
    if (!location.file && error)
        location = error->location;
    if (!location.file && state->problem)
        location = location_in(view_shown_by(REQUEST_SHOW_SOURCE), state);
    if (!location.file && state->node)
        location.file = state->node->path;
    return location;
}

/* The Configs view runs a selection of many cases. */
static void run_selection(State *state)
{
    if (state->edits || !state->node)
        state_run_uncached(state);
    else
        offer(state, view_at(VIEW_CONFIGS), DO_OPEN);
}

static void perform(State *state, Command command, int tab)
{
    /* The main view gets the first offer of "run all", wherever the focus is. */
    if ((command == DO_RUN_ALL && offer(state, screen.main_view, command)) ||
        offer(state, view_in(screen.focus), command))
        return;
    if (command == DO_NEXT_PANE || command == DO_PREVIOUS_PANE) {
        screen.focus = (screen.focus + (command == DO_NEXT_PANE ? 1 : 2)) % FOCUS_COUNT;
    } else if (command == DO_VIEW) {
        show(view_at(VIEW_FIRST_TAB + tab));
        screen.return_view = NULL;
    } else if (command == DO_WIDEN) {
        screen.focus = screen.wide ? screen.focus : FOCUS_VIEW;
        set_wide(!screen.wide);
    } else if (command == DO_BACK) {
        go_back(state);
    } else if (command == DO_SEARCH || command == DO_RUN_ALL) {
        if (command == DO_SEARCH && screen.focus != FOCUS_CONFIGS) {
            screen.focus = FOCUS_CONFIGS;
            set_wide(false);
        }
        offer(state, view_at(VIEW_CONFIGS), command);
    } else if (command == DO_OPEN || command == DO_RUN) {
        run_selection(state);
    } else if (command == DO_CANCEL) {
        commands_cancel(state, offer(state, view_at(VIEW_CONFIGS), DO_CANCEL));
    } else if (command == DO_HELP) {
        help_open(view_in(screen.focus)->part_scopes,
                  screen.focus == FOCUS_VIEW ? screen.main_view->ops->scopes : 0);
    } else if (command == DO_EDIT) {
        commands_edit(location_to_edit(state));
    } else if (view_handling(command)) {
        offer(state, view_handling(command), command);
    } else {
        commands_perform(state, command);
    }
}

/* A view's keys work whenever it is shown, even without the focus. For example, + steps a value in
 * the Case view while the Map has the focus. */
static void route(State *state, Key key, Command clicked)
{
    View *shown[] = {view_in(screen.focus), screen.main_view, view_at(VIEW_CASE),
                     view_at(VIEW_CONFIGS)};
    for (size_t i = 0; i < G_N_ELEMENTS(shown); i++) {
        const KeyBinding *binding = keys_find(key, shown[i]->part_scopes);
        if (!binding)
            binding = keys_find(key, shown[i]->ops->scopes);
        if (binding || keys_name(clicked, shown[i]->ops->scopes | shown[i]->part_scopes)) {
            offer(state, shown[i], binding ? binding->command : clicked);
            return;
        }
    }
    const KeyBinding *binding = keys_find(key, SCOPE_EVERYWHERE);
    perform(state, binding ? binding->command : clicked, key - '1');
}

static void handle_mouse(State *state, const Input *input)
{
    for (int i = 0; input->kind == INPUT_CLICK && i < screen.button_count; i++) {
        Button button = screen.buttons[i];
        if (rect_contains(button.area, input->x, input->y)) {
            route(state, button.command == DO_VIEW ? '1' + button.tab : 0, button.command);
            return;
        }
    }
    for (Focus focus = 0; focus < FOCUS_COUNT; focus++) {
        View *view = view_in(focus);
        bool up = input->kind == INPUT_WHEEL_UP, had_focus = screen.focus == focus;
        if (!rect_contains(screen.areas[focus], input->x, input->y))
            continue;
        if (input->kind == INPUT_CLICK) {
            screen.focus = focus;
            if (view->ops->click && view->ops->click(view, state, input->x, input->y) && had_focus)
                perform(state, DO_OPEN, 0);
        } else if (view->ops->wheel_zooms) {
            view->ops->click(view, state, input->x, input->y);
            offer(state, view, up ? DO_ZOOM_IN : DO_ZOOM_OUT);
        } else {
            offer(state, view, up ? DO_UP : DO_DOWN);
        }
    }
}

void screen_input(State *state, const Input *input)
{
    bool key = input->kind == INPUT_KEY;
    const KeyBinding *general = key ? keys_find(input->key, SCOPE_GENERAL) : NULL;
    status_clear();
    if (general && (general->command == DO_SUSPEND || general->command == DO_REDRAW))
        commands_perform(state, general->command);
    else if (prompt_is_open())
        prompt_input(key ? input->key : ESCAPE);
    else if (menu_is_open())
        menu_input(input);
    else if (help_is_open())
        commands_perform(state, help_input(input));
    else if (key)
        route(state, input->key, DO_NOTHING);
    else
        handle_mouse(state, input);
}
