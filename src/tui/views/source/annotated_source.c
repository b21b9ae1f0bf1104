#include "tui/views/source/annotated_source.h"

#include "base/paths.h"

#include <inttypes.h>
#include <string.h>

enum {
    COLUMN_LIMIT = 16,
    MARK_WIDTH_LIMIT = 12,
    NOTE_GAP = 2,
    ROOM_FOR_NOTES = 10, /* lines; a lower area repeats no note under the source */
    ROOM_FOR_FOOTER = 8,
};

/* A pane with no mark in the file takes no room. */
typedef struct {
    int widths[COLUMN_LIMIT];
    int digits;
    int width; /* of it all */
} Gutter;

#define EACH_ANNOTATION(each, annotations, file, line)                                             \
    for (const Annotation *(each) = NULL;                                                          \
         ((each) = annotations_next(annotations, each, file, line));)

static Gutter measure_gutter(const SourceFile *file, const Annotations *annotations)
{
    Gutter gutter = {.digits = (int)strlen(text_short("%" PRId64, file->pager.count).text)};
    EACH_ANNOTATION (each, annotations, file->path, 0) {
        g_assert(each->column < COLUMN_LIMIT);
        int width = each->mark ? MIN(draw_width(each->mark), MARK_WIDTH_LIMIT) : 0;
        gutter.widths[each->column] = MAX(gutter.widths[each->column], width);
    }
    gutter.width = gutter.digits + 2;
    for (int column = 0; column < COLUMN_LIMIT; column++)
        gutter.width += gutter.widths[column] + (gutter.widths[column] > 0);
    return gutter;
}

static void draw_gutter(const Gutter *gutter, const Annotations *annotations, SourceLocation at,
                        Pen *pen)
{
    const Annotation *marks[COLUMN_LIMIT] = {0}, *flag = NULL;
    EACH_ANNOTATION (each, annotations, at.file, at.line) {
        if (each->mark && !marks[each->column])
            marks[each->column] = each;
        if (each->flagged && !flag)
            flag = each;
    }
    for (int column = 0; column < COLUMN_LIMIT; column++) {
        const Annotation *mark = marks[column];
        if (!gutter->widths[column])
            continue;
        pen_column(pen, mark ? mark->style : STYLE_PLAIN, -gutter->widths[column],
                   mark ? mark->mark : "");
        pen_skip(pen, 1);
    }
    Style style = flag ? flag->style : STYLE_COMMENT;
    pen_print(pen, style == STYLE_BAD ? STYLE_BADGE_BAD : style, "%*d", gutter->digits, at.line);
    pen_column(pen, style, 2, flag ? theme_glyphs()->pointer : "");
}

/* The cursor line's details, and those of its notes that `room` columns cut short. */
static char *footer_text(const SourceFile *file, const Annotations *annotations, int room)
{
    GString *text = g_string_new(NULL);
    int line = source_file_cursor(file).line;
    room -= draw_width(file->pager.lines[line - 1]) - file->pager.left;
    EACH_ANNOTATION (each, annotations, file->path, line) {
        room -= each->note ? NOTE_GAP + draw_width(each->note) : 0;
        const char *shown = each->detail;
        if (!shown && room < 0)
            shown = each->note;
        if (shown)
            g_string_append_printf(text, "%s%s", text->len ? "\n" : "", shown);
    }
    return g_string_free(text, FALSE);
}

static void draw_footer(const char *text, Rect *area)
{
    int height = MIN(draw_paragraph_height(area->width - 2, text), area->height / 3);
    if (!height || area->height < ROOM_FOR_FOOTER)
        return;
    Rect footer = rect_inset(rect_take_bottom(area, height + 1), 1, 0);
    draw_rule(&footer);
    draw_paragraph(&footer, STYLE_WARNING, text);
}

static void draw_title(const SourceFile *file, const State *state, const char *status, Pen pen,
                       bool focused)
{
    g_autoptr(GPtrArray) files = source_file_list(file, state);
    guint number = 0;
    g_ptr_array_find(files, file->path, &number);
    g_autofree char *shown = paths_display(file->path);
    pen_skip(&pen, 1);
    /* The file's name comes before the status, and that before the file's number. */
    const char *slash = strrchr(shown, '/');
    int name_width = draw_width(slash ? slash + 1 : shown) + 6;
    ShortString place = text_short(" file %u of %u ", number + 1, files->len);
    bool has_status = *status && name_width + draw_width(status) + 1 <= pen_room(&pen);
    if (!has_status || name_width + draw_width(status) + draw_width(place.text) < pen_room(&pen))
        pen_right(&pen, STYLE_FAINT, place.text);
    if (has_status)
        pen_right(&pen, STYLE_ACCENT, text_short("%s ", status).text);
    bool long_path = slash && draw_width(shown) + 6 > pen_room(&pen);
    pen_text(&pen, focused ? STYLE_HEADING : STYLE_STRONG, long_path ? slash + 1 : shown);
    pen_print(&pen, STYLE_FAINT, ":%d", source_file_cursor(file).line);
}

void annotated_source_draw(SourceFile *file, const State *state, const Annotations *annotations,
                           Rect area, bool focused)
{
    Pager *pager = &file->pager;
    g_assert(pager->count);
    draw_title(file, state, annotations->status.text, pen_next(&area), focused);
    Gutter gutter = measure_gutter(file, annotations);
    int room = area.height < ROOM_FOR_NOTES ? G_MAXSHORT : area.width - gutter.width - 2;
    g_autofree char *footer = footer_text(file, annotations, room);
    draw_footer(footer, &area);
    int64_t end = list_frame(&pager->list, area, pager->count);
    for (int64_t line = pager->list.top; line < end; line++) {
        SourceLocation at = {.file = file->path, .line = (int)line + 1};
        Pen pen = list_pen(&pager->list, line, false);
        draw_gutter(&gutter, annotations, at, &pen);
        pager_scroll_pen(pager, &pen);
        Pen start = pen;
        highlight_draw(&pen, file->syntax, pager->lines[line], file->comments->data[line]);
        pager_highlight_matches(pager, start, line);
        EACH_ANNOTATION (each, annotations, at.file, at.line) {
            if (each->note)
                pen_print(&pen, each->style, "%*s%s", NOTE_GAP, "", each->note);
        }
    }
}
