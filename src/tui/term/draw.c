#include "tui/term/draw.h"

#include <math.h>
#include <string.h>
#include <wchar.h>

Rect rect_take_top(Rect *area, int height)
{
    Rect strip = *area;
    strip.height = CLAMP(height, 0, area->height);
    area->y += strip.height;
    area->height -= strip.height;
    return strip;
}

Rect rect_take_bottom(Rect *area, int height)
{
    Rect strip = *area;
    *area = rect_take_top(&strip, strip.height - height);
    return strip;
}

Rect rect_take_left(Rect *area, int width)
{
    Rect strip = *area;
    strip.width = CLAMP(width, 0, area->width);
    area->x += strip.width;
    area->width -= strip.width;
    return strip;
}

Rect rect_inset(Rect area, int columns, int rows)
{
    return (Rect){.x = area.x + columns,
                  .y = area.y + rows,
                  .width = MAX(area.width - 2 * columns, 0),
                  .height = MAX(area.height - 2 * rows, 0)};
}

bool rect_contains(Rect area, int x, int y)
{
    return x >= area.x && x < area.x + area.width && y >= area.y && y < area.y + area.height;
}

Pen pen_at(Rect area, int row)
{
    int width = row >= 0 && row < area.height ? area.width : 0;
    return (Pen){.x = area.x, .y = area.y + row, .left = area.x, .right = area.x + width};
}

Pen pen_next(Rect *area)
{
    return pen_at(rect_take_top(area, 1), 0);
}

void pen_background(Pen *pen, Style background)
{
    pen->background = background;
    Pen filler = *pen;
    pen_repeat(&filler, STYLE_PLAIN, " ", pen_room(pen));
}

int pen_room(const Pen *pen)
{
    return MAX(pen->right - pen->x, 0);
}

void pen_skip(Pen *pen, int columns)
{
    pen->x += columns;
}

/* The character to display for the one at `at`. */
static wchar_t shown(const char *at)
{
    wchar_t character = g_utf8_get_char(at);
    if (character == '\n' || character == '\t')
        return ' ';
    return wcwidth(character) < 0 ? '?' : character;
}

int draw_width(const char *text)
{
    g_autofree char *printable = text_printable(text);
    int width = 0;
    for (const char *at = printable; *at; at = g_utf8_next_char(at))
        width += wcwidth(shown(at));
    return width;
}

void draw_cell(int x, int y, wchar_t character, Ink ink)
{
    cchar_t cell;
    setcchar(&cell, (wchar_t[]){character, 0}, ink.attributes, ink.pair, NULL);
    mvadd_wchnstr(y, x, &cell, 1);
}

void pen_ink(Pen *pen, Ink ink, const char *text)
{
    if (!pen_room(pen))
        return;
    g_autofree char *printable = text_printable(text);
    attr_set(ink.attributes, ink.pair, NULL);
    for (const char *at = printable; *at; at = g_utf8_next_char(at)) {
        wchar_t character = shown(at);
        int width = wcwidth(character);
        if (pen->x + width > pen->right) {
            mvaddstr(pen->y, MAX(pen->x - 1, pen->left), theme_glyphs()->ellipsis);
            pen->x = pen->right;
            break;
        }
        if (width && pen->x >= pen->left)
            mvaddnwstr(pen->y, pen->x, &character, 1);
        pen->x += width;
    }
    attr_set(A_NORMAL, 0, NULL);
}

void pen_text(Pen *pen, Style style, const char *text)
{
    pen_ink(pen, theme_ink(style, pen->background), text);
}

void pen_print(Pen *pen, Style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    pen_text(pen, style, text);
}

void pen_repeat(Pen *pen, Style style, const char *glyph, int count)
{
    Ink ink = theme_ink(style, pen->background);
    for (; count > 0 && pen_room(pen); count--)
        draw_cell(pen->x++, pen->y, g_utf8_get_char(glyph), ink);
}

void pen_column(Pen *pen, Style style, int width, const char *text)
{
    Pen column = *pen;
    column.right = MIN(pen->right, pen->x + ABS(width));
    if (width < 0)
        pen_skip(&column, MAX(-width - draw_width(text), 0));
    pen_text(&column, style, text);
    pen_skip(pen, ABS(width));
}

void pen_abridge(Pen *pen, Style style, const char *text)
{
    int excess = draw_width(text) - pen_room(pen);
    if (excess <= 0 || pen_room(pen) < 8) {
        pen_text(pen, style, text);
        return;
    }
    Pen end = *pen;
    pen_column(pen, style, pen_room(pen) / 3, text);
    end.left = pen->x;
    pen_skip(&end, -excess);
    pen_text(&end, style, text);
    pen->x = pen->right;
}

void pen_right(Pen *pen, Style style, const char *text)
{
    int width = draw_width(text);
    if (width > pen_room(pen))
        return;
    Pen end = *pen;
    end.x = pen->right -= width;
    pen_text(&end, style, text);
}

/* A bar's height in eighths of a row, rounded up so that any non-zero value is visible. */
static int eighths(double height, int rows)
{
    return (int)ceil(fmin(fmax(height, 0), 1) * 8 * rows);
}

void pen_bars(Pen *pen, Style style, const double *heights, int count)
{
    for (int i = 0; i < count; i++) {
        int level = eighths(heights[i], 1);
        pen_repeat(pen, level ? style : STYLE_RULE,
                   level ? theme_glyphs()->bars[level] : theme_glyphs()->dot, 1);
    }
}

void draw_bar(Rect area, Style style, double height)
{
    int level = eighths(height, area.height);
    for (int row = area.height - 1; level > 0; row--, level -= 8) {
        Pen pen = pen_at(area, row);
        pen_repeat(&pen, style, theme_glyphs()->bars[MIN(level, 8)], area.width);
    }
}

void draw_clear(Rect area)
{
    for (int row = 0; row < area.height; row++) {
        Pen pen = pen_at(area, row);
        pen_background(&pen, STYLE_PLAIN);
    }
}

/* Wraps one line: returns its end, and advances `*text` to the start of the next. */
static const char *wrap(const char **text, int width)
{
    const char *space = NULL;
    const char *at = *text;
    for (int used = 0; *at && *at != '\n'; at = g_utf8_next_char(at)) {
        if (*at == ' ' && at > *text)
            space = at;
        used += wcwidth(shown(at));
        if (used > width && at > *text) {
            *text = space ? space + strspn(space, " ") : at;
            return space ? space : at;
        }
    }
    *text = *at ? at + 1 : at;
    return at;
}

void draw_paragraph(Rect *area, Style style, const char *text)
{
    g_autofree char *printable = text_printable(text);
    for (const char *rest = printable; *rest && area->height;) {
        const char *start = rest;
        const char *end = wrap(&rest, area->width);
        g_autofree char *line = g_strndup(start, end - start);
        Pen pen = pen_next(area);
        pen_text(&pen, style, line);
        pen.x = MAX(MIN(pen.x, pen.right - 1), pen.left);
        if (*rest && !area->height)
            pen_text(&pen, style, theme_glyphs()->ellipsis);
    }
}

int draw_paragraph_height(int width, const char *text)
{
    g_autofree char *printable = text_printable(text);
    int height = 0;
    for (const char *rest = printable; *rest; height++)
        wrap(&rest, width);
    return height;
}

char **draw_wrap(int width, const char *text)
{
    g_autofree char *printable = text_printable(text);
    GPtrArray *lines = g_ptr_array_new();
    for (const char *rest = printable; *rest;) {
        const char *start = rest;
        g_ptr_array_add(lines, g_strndup(start, wrap(&rest, width) - start));
    }
    g_ptr_array_add(lines, NULL);
    return (char **)g_ptr_array_free(lines, FALSE);
}

Rect draw_box(Rect area, const char *title, bool focused)
{
    const Glyphs *glyphs = theme_glyphs();
    Style style = focused ? STYLE_ACCENT : STYLE_RULE;
    for (int row = 0; row < area.height; row++) {
        Pen pen = pen_at(area, row);
        bool edge = row == 0 || row == area.height - 1;
        const char *const *corners = glyphs->corners + (row ? 2 : 0);
        pen_repeat(&pen, style, edge ? corners[0] : glyphs->down, 1);
        pen_repeat(&pen, edge ? style : STYLE_PLAIN, edge ? glyphs->across : " ", area.width - 2);
        pen_repeat(&pen, style, edge ? corners[1] : glyphs->down, 1);
    }
    Pen pen = pen_at(rect_inset(area, 2, 0), 0);
    if (title)
        pen_print(&pen, focused ? STYLE_HEADING : STYLE_FAINT, " %s ", title);
    return rect_inset(area, 1, 1);
}

void draw_rule(Rect *area)
{
    Pen pen = pen_next(area);
    pen_repeat(&pen, STYLE_RULE, theme_glyphs()->across, area->width);
}

void pen_trend(Pen *pen, int trend)
{
    const Glyphs *glyphs = theme_glyphs();
    const char *arrow = trend > 0 ? glyphs->rise : glyphs->fall;
    pen_text(pen, trend > 0 ? STYLE_WARNING : STYLE_GOOD, trend ? arrow : " ");
}

void pen_progress(Pen *pen, int width, double share)
{
    int filled = (int)(fmin(fmax(share, 0), 1) * width);
    pen_repeat(pen, STYLE_ACCENT, theme_glyphs()->filled, filled);
    pen_repeat(pen, STYLE_RULE, theme_glyphs()->across, width - filled);
}

ShortString draw_number(double value, int digits, int width)
{
    if (isnan(value))
        return text_short("nan");
    ShortString label = text_short("%.*g", digits, value);
    while ((int)strlen(label.text) > width && digits > 1)
        label = text_short("%.*g", --digits, value);
    return label;
}
