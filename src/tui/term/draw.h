/* Drawing that never leaves its rectangle, and never sends a control character to the terminal. */
#pragma once

#include "base/text.h"
#include "tui/term/theme.h"

typedef struct {
    int x;
    int y;
    int width;
    int height;
} Rect;

/* These remove a strip from `area`, clamped to its size, and return the strip. */
Rect rect_take_top(Rect *area, int height);
Rect rect_take_bottom(Rect *area, int height);
Rect rect_take_left(Rect *area, int width);

Rect rect_inset(Rect area, int columns, int rows);
bool rect_contains(Rect area, int x, int y);

/* A write position on one line, clipped to the columns from `left` up to `right`. */
typedef struct {
    int x;
    int y;
    int left;
    int right;
    Style background;
} Pen;

Pen pen_at(Rect area, int row);

/* Removes the top line from `area`, and returns a pen for it. */
Pen pen_next(Rect *area);

/* Fills the rest of the line with a background, which later text keeps. */
void pen_background(Pen *pen, Style background);

int pen_room(const Pen *pen);
void pen_skip(Pen *pen, int columns);
void pen_text(Pen *pen, Style style, const char *text);
void pen_ink(Pen *pen, Ink ink, const char *text);
void pen_print(Pen *pen, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);
void pen_repeat(Pen *pen, Style style, const char *glyph, int count);

/* Takes exactly `width` columns; a negative width aligns the text to the right. */
void pen_column(Pen *pen, Style style, int width, const char *text);

/* As pen_text, but a text that is too long loses its middle and keeps its end. */
void pen_abridge(Pen *pen, Style style, const char *text);

/* Writes at the right end, and shortens the line to exclude the text. Skips text that does not
 * fit. */
void pen_right(Pen *pen, Style style, const char *text);

/* One bar glyph for each height, from 0 to 1. */
void pen_bars(Pen *pen, Style style, const double *heights, int count);

int draw_width(const char *text);
void draw_cell(int x, int y, wchar_t character, Ink ink);
void draw_clear(Rect area);

/* Wraps `text` at spaces, and removes the lines that it used from `area`. */
void draw_paragraph(Rect *area, Style style, const char *text);
int draw_paragraph_height(int width, const char *text);

/* The lines that draw_paragraph would draw. The caller frees them with g_strfreev. */
char **draw_wrap(int width, const char *text);

/* Clears `area`, draws a border round it, and returns the inside. */
Rect draw_box(Rect area, const char *title, bool focused);

/* A bar as wide as `area`. `height`, from 0 to 1, is the share of the area that it fills. */
void draw_bar(Rect area, Style style, double height);

/* Removes the top line from `area`, and draws a horizontal rule there. */
void draw_rule(Rect *area);

/* An up arrow if `trend` is positive, a down arrow if it is negative, else a space. */
void pen_trend(Pen *pen, int trend);

/* A progress bar; `share` is from 0 to 1. */
void pen_progress(Pen *pen, int width, double share);

/* A number in at most `width` columns, with as many of `digits` significant digits as fit. */
ShortString draw_number(double value, int digits, int width);
