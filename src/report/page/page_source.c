#include "report/page/page_source.h"

#include "base/paths.h"
#include "report/page/markup.h"
#include "report/record_parts.h"

#include <string.h>

enum {
    MAX_LINE_BYTES = 240,
    MAX_NOTE_BYTES = 400,
    MAX_FILE_BYTES = 16 << 20,
};

typedef struct {
    const char *quoted; /* the line's text as the record has it, or NULL */
    const json_t *counts;
    GString *notes;
} Line;

typedef struct {
    const char *path;
    GTree *lines; /* by number */
} File;

static void free_line(void *data)
{
    g_string_free(((Line *)data)->notes, TRUE);
    g_free(data);
}

static void clear_file(void *file)
{
    g_tree_unref(((File *)file)->lines);
}

static int compare_numbers(const void *a, const void *b, void *context G_GNUC_UNUSED)
{
    return GPOINTER_TO_INT(a) - GPOINTER_TO_INT(b);
}

static File *file_at(GArray *files, const char *path)
{
    for (guint i = 0; i < files->len; i++)
        if (g_str_equal(g_array_index(files, File, i).path, path))
            return &g_array_index(files, File, i);
    File file = {.path = path, .lines = g_tree_new_full(compare_numbers, NULL, NULL, free_line)};
    g_array_append_val(files, file);
    return &g_array_index(files, File, files->len - 1);
}

/* NULL if the record names no line. */
static Line *line_of(GArray *files, const json_t *place)
{
    json_int_t number = record_integer(place, "line");
    if (!*record_text(place, "file") || number < 1 || number > G_MAXINT / 2)
        return NULL;
    GTree *lines = file_at(files, record_text(place, "file"))->lines;
    Line *line = g_tree_lookup(lines, GINT_TO_POINTER(number));
    if (!line) {
        line = g_new(Line, 1);
        *line = (Line){.notes = g_string_new(NULL)};
        g_tree_insert(lines, GINT_TO_POINTER(number), line);
    }
    if (*record_text(place, "source"))
        line->quoted = record_text(place, "source");
    return line;
}

static void add_note(GArray *files, const json_t *place, const char *style, const char *label,
                     const char *text)
{
    Line *line = line_of(files, place);
    if (!line)
        return;
    markup_append(line->notes, "<div class=\"note %s\"><b>%s</b> ", style, label);
    markup_append_text(line->notes, "span", text, MAX_NOTE_BYTES);
    g_string_append(line->notes, "</div>");
}

static void add_marks(GArray *files, const json_t *record)
{
    size_t index;
    json_t *item;
    json_array_foreach(json_object_get(record, "suspects"), index, item)
        add_note(files, item, "suspect", text_short("suspect %zu", index + 1).text,
                 record_text(item, "evidence"));
    json_array_foreach(json_object_get(record, "repairs"), index, item)
        add_note(files, item, "repair", "repair", record_text(item, "summary"));
    add_note(files, record, "suspect", record_text(record, "verdict"),
             record_text(record, "reason"));
    json_array_foreach(json_object_get(record, "findings"), index, item)
    {
        add_note(files, item, "finding", record_text(item, "kind"), record_text(item, "message"));
        add_note(files, json_object_get(item, "other"), "finding", record_text(item, "kind"),
                 "The other access.");
    }
    const json_t *profile = json_object_get(record, "profile");
    json_array_foreach(json_object_get(profile, "advice"), index, item)
        add_note(files, item, "repair", record_text(item, "kind"), record_text(item, "message"));
    json_array_foreach(json_object_get(profile, "lines"), index, item)
    {
        Line *line = line_of(files, item);
        if (line)
            line->counts = item;
    }
}

/* NULL unless the file is text, and is as it was when the case ran. */
static char **read_lines(const char *path, const Result *result)
{
    if (!result || paths_change_time(path) >= result->begun ||
        !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return NULL;
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    size_t size = file ? g_mapped_file_get_length(file) : 0;
    if (!size || size > MAX_FILE_BYTES || memchr(g_mapped_file_get_contents(file), '\0', size))
        return NULL;
    g_autofree char *text = g_strndup(g_mapped_file_get_contents(file), size);
    return g_strsplit(g_strchomp(text), "\n", -1);
}

static const Metric columns[] = {METRIC_INSTRUCTIONS, METRIC_LDS_CONFLICTS,
                                 METRIC_GLOBAL_BYTES_USED, METRIC_GLOBAL_BYTES_MOVED};

/* Each count has a bar for its share of the total. */
static void append_counts(GString *html, const json_t *counts, const json_t *totals)
{
    for (size_t i = 0; totals && i < G_N_ELEMENTS(columns); i++) {
        json_int_t count = record_integer(counts, metric_key(columns[i]));
        json_int_t total = record_integer(totals, metric_key(columns[i]));
        if (count > 0 && total > 0)
            markup_append(html, "<td class=count style=\"--share:%.0f%%\">%s",
                          100.0 * (double)count / (double)total, text_count(count).text);
        else
            g_string_append(html, "<td>");
    }
}

static void append_line(GString *html, int number, char *text, const Line *line,
                        const json_t *totals)
{
    bool has_notes = line && line->notes->len;
    markup_append(html, has_notes ? "<tr class=marked><th>%d" : "<tr><th>%d", number);
    append_counts(html, line ? line->counts : NULL, totals);
    g_string_append(html, "<td>");
    const char *quoted = line && line->quoted ? line->quoted : "";
    markup_append_text(html, "code", text ? g_strchomp(text) : quoted, MAX_LINE_BYTES);
    g_string_append_printf(html, "%s\n", has_notes ? line->notes->str : "");
}

static bool is_near_mark(GTree *lines, int number, int context)
{
    GTreeNode *node = g_tree_lower_bound(lines, GINT_TO_POINTER(number - context));
    return node ? GPOINTER_TO_INT(g_tree_node_key(node)) <= number + context
                : !g_tree_nnodes(lines);
}

/* `room` counts down the lines that may still be shown. Lines with notes always are. */
static void append_file(GString *html, const File *file, char **texts, const json_t *totals,
                        int context, int *room)
{
    g_autofree char *shown = paths_display(file->path);
    markup_append_text(html, "h4", shown, MAX_NOTE_BYTES);
    g_string_append(html, "<div class=scroll><table class=source>");
    if (totals) {
        g_string_append(html, "<thead><tr><th>");
        for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
            markup_append(html, "<th>%s", metric_label(columns[i]));
        g_string_append(html, "<th></thead>");
    }
    int count = texts ? (int)g_strv_length(texts) : 0, last = 0;
    GTreeNode *next = g_tree_node_first(file->lines);
    for (int number = 1; number <= count || next; number++) {
        if (number > count)
            number = GPOINTER_TO_INT(g_tree_node_key(next));
        const Line *line = g_tree_lookup(file->lines, GINT_TO_POINTER(number));
        if (line)
            next = g_tree_node_next(next);
        if (!(line && line->notes->len) &&
            (*room <= 0 || !is_near_mark(file->lines, number, context)))
            continue;
        if (number > last + 1)
            g_string_append(html, "<tr class=gap><th>&#8942;\n");
        append_line(html, number, number <= count ? texts[number - 1] : NULL, line, totals);
        last = number;
        --*room;
    }
    g_string_append(html, last < count ? "<tr class=gap><th>&#8942;</table></div>\n"
                                       : "</table></div>\n");
}

void page_source_append(GString *html, const json_t *record, const Result *result,
                        SourceExtent extent)
{
    g_autoptr(GArray) files = g_array_new(FALSE, FALSE, sizeof(File));
    g_array_set_clear_func(files, clear_file);
    add_marks(files, record);
    const KernelSpec *kernel = result && result->problem ? &result->problem->kernel : NULL;
    if (!files->len && kernel && kernel->source_count && extent.shows_unmarked)
        file_at(files, kernel->sources[0].path);
    const json_t *totals = json_object_get(json_object_get(record, "profile"), "totals");
    for (guint i = 0; i < files->len; i++) {
        const File *file = &g_array_index(files, File, i);
        g_auto(GStrv) texts = read_lines(file->path, result);
        if (!texts && !g_tree_nnodes(file->lines))
            continue;
        if (i == 0)
            g_string_append(html, "<h3>Source</h3>");
        append_file(html, file, texts, totals, extent.context, &extent.lines);
    }
}
