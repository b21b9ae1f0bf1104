#include "tui/help.h"

enum {
    KEYS_WIDTH = 10,
    COLUMN_WIDTH = 47,
};

static struct {
    bool open;
    int top;
    int page;
    unsigned scopes[3]; /* in the order in which they are listed */
} help;

void help_open(unsigned pane_scopes, unsigned view_scopes)
{
    help.scopes[0] = pane_scopes;
    help.scopes[1] = view_scopes & ~pane_scopes;
    help.scopes[2] = ~(pane_scopes | view_scopes);
    help.open = true;
    help.top = 0;
}

bool help_is_open(void)
{
    return help.open;
}

Command help_input(const Input *input)
{
    const KeyBinding *binding = keys_find(input->key, SCOPE_EVERYWHERE);
    Command command = binding ? binding->command : DO_NOTHING;
    if (command == DO_UP || input->kind == INPUT_WHEEL_UP)
        help.top--;
    else if (command == DO_DOWN || input->kind == INPUT_WHEEL_DOWN)
        help.top++;
    else if (command == DO_PAGE_UP || command == DO_FIRST)
        help.top = command == DO_FIRST ? 0 : help.top - help.page;
    else if (command == DO_PAGE_DOWN || command == DO_LAST || input->key == ' ')
        help.top += command == DO_LAST ? G_MAXSHORT : help.page;
    else if (command == DO_MANUAL)
        return command;
    else
        help.open = false;
    return DO_NOTHING;
}

/* The height of the section that starts at binding `first`, including its title and a blank
 * line. */
static int section_height(int first)
{
    int last = first;
    while (keys_at(last) && keys_at(last)->scope == keys_at(first)->scope)
        last++;
    return last - first + 2;
}

/* Draws the sections in columns of `height` lines, and returns the number of columns used. */
static int flow(Rect area, int height, int width)
{
    int column = 0, line = 0, count = 0;
    while (keys_at(count))
        count++;
    for (int turn = 0; turn < count * (int)G_N_ELEMENTS(help.scopes); turn++) {
        int i = turn % count;
        const KeyBinding *binding = keys_at(i);
        if (!(binding->scope & help.scopes[turn / count]))
            continue;
        bool first = !i || keys_at(i - 1)->scope != binding->scope;
        if (first && line && line + section_height(i) > height) {
            column++;
            line = 0;
        }
        Rect strip = {.x = area.x + column * width,
                      .y = area.y,
                      .width = MIN(width, area.width),
                      .height = area.height};
        line += first && line;
        if (first) {
            Pen title = pen_at(strip, line++ - help.top);
            pen_text(&title, STYLE_HEADING, keys_scope_title(binding->scope));
        }
        Pen pen = pen_at(strip, line++ - help.top);
        pen_skip(&pen, 1);
        pen_column(&pen, STYLE_KEY, KEYS_WIDTH, binding->keys);
        pen_text(&pen, STYLE_PLAIN, binding->help);
    }
    return column + 1;
}

void help_draw(Rect area)
{
    Pen hints = pen_at(rect_take_bottom(&area, 1), 0);
    pen_background(&hints, STYLE_BAR);
    pen_print(&hints, STYLE_PLAIN, " %s/%s scroll  %s man pages  %s close",
              keys_name(DO_UP, SCOPE_MOVE), keys_name(DO_DOWN, SCOPE_MOVE),
              keys_name(DO_MANUAL, SCOPE_GENERAL), keys_name(DO_BACK, SCOPE_MOVE));

    Rect inside = rect_inset(draw_box(area, "Keys", true), 1, 0);
    int columns = MAX(inside.width / COLUMN_WIDTH, 1), height = 24;
    while (flow((Rect){0}, height, 0) > columns)
        height++;
    help.page = MAX(inside.height - 1, 1);
    help.top = MAX(MIN(help.top, height - inside.height), 0);
    flow(inside, height, inside.width / columns);
    if (help.top + inside.height < height)
        pen_right(&hints, STYLE_WARNING, "more below ");
}
