#include "tui/views/source/counted_listing.h"

#include "run/profile/changes.h"
#include "tui/views/line_cost.h"
#include "tui/widgets/highlight.h"

#include <inttypes.h>

enum {
    COUNT_WIDTH = 6,
    LINE_WIDTH = 5,
    MAX_DEPTH = 4, /* of the loops that get a bar */
};

static const ListingRow *row_at(const CountedListing *listing, int64_t number)
{
    g_assert(number >= 0 && number < listing->rows->len);
    return &g_array_index(listing->rows, ListingRow, number);
}

/* NULL for a label, and for an instruction that is gone. */
static const ProfiledInstruction *instruction_at(const CountedListing *listing, int64_t number)
{
    const ListingRow *row = row_at(listing, number);
    if (row->kind == ROW_LABEL || row->kind == ROW_REMOVED)
        return NULL;
    return kernel_profile_instruction(listing->kernel->data, row->index);
}

/* The innermost loop that holds an instruction, or NULL. */
static const ProfileLoop *loop_around(const ProfileKernel *kernel, int index)
{
    const ProfileLoop *innermost = NULL;
    for (guint i = 0; i < kernel->loops->len; i++) {
        const ProfileLoop *loop = &g_array_index(kernel->loops, ProfileLoop, i);
        if (loop->first <= index && index <= loop->last)
            innermost = loop;
    }
    return innermost;
}

static const ProfileLoop *loop_starting_at(const ProfileKernel *kernel, int index)
{
    const ProfileLoop *loop = loop_around(kernel, index);
    return loop && loop->first == index ? loop : NULL;
}

static char *loop_text(const ProfileLoop *loop)
{
    if (!loop->iterations)
        return g_strdup("loop, never run");
    g_autofree char *summary = loops_summary(loop);
    return g_strdup_printf("loop, %s time%s: %s", text_count(loop->iterations).text,
                           text_plural(loop->iterations), summary);
}

/* For each instruction, the number of its label from 1, or 0 if nothing branches to it. */
static int *number_labels(const KernelProfile *data)
{
    int *labels = g_new0(int, data->instructions->len + 1), count = 0;
    for (guint i = 0; i < data->instructions->len; i++) {
        int target = kernel_profile_instruction(data, (int)i)->target;
        if (target >= 0)
            labels[target] = 1;
    }
    for (guint i = 0; i < data->instructions->len; i++)
        labels[i] = labels[i] ? ++count : 0;
    return labels;
}

static void add_row(CountedListing *listing, ListingRowKind kind, int index)
{
    g_array_append_val(listing->rows, ((ListingRow){.kind = kind, .index = index}));
}

static void add_instruction(CountedListing *listing, GString *text, const int *labels,
                            ListingRowKind kind, int index)
{
    if (labels[index]) {
        const ProfileLoop *loop = loop_starting_at(listing->kernel, index);
        g_autofree char *summary = loop ? loop_text(loop) : NULL;
        g_string_append_printf(text, "L%d: %s\n", labels[index], summary ? summary : "");
        add_row(listing, ROW_LABEL, index);
    }
    const ProfiledInstruction *instruction =
        kernel_profile_instruction(listing->kernel->data, index);
    if (instruction->target >= 0)
        g_string_append_printf(text, "%.*s L%d\n", (int)strcspn(instruction->text, " "),
                               instruction->text, labels[instruction->target]);
    else
        g_string_append_printf(text, "%s\n", instruction->text);
    add_row(listing, kind, index);
}

static char *describe_changes(const CountedListing *listing, const ProfileKernel *before,
                              bool aligned)
{
    int counts[ROW_LABEL + 1] = {0};
    for (guint i = 0; i < listing->rows->len; i++)
        counts[row_at(listing, i)->kind]++;
    ShortString code = text_short("+%d -%d instructions", counts[ROW_ADDED], counts[ROW_REMOVED]);
    if (!counts[ROW_ADDED] && !counts[ROW_REMOVED])
        code = text_short(aligned ? "the same instructions" : "too many changes to mark");
    g_autofree char *figures = changes_text(before, listing->kernel);
    return g_strdup_printf("Last change: %s%s%s", code.text, *figures ? "; " : "", figures);
}

void counted_listing_set(CountedListing *listing, Profile *profile, const ProfileKernel *kernel,
                         const Profile *previous)
{
    Pager pager = listing->pager;
    listing->pager = (Pager){0};
    profile_ref(profile);
    counted_listing_clear(listing);
    *listing = (CountedListing){.profile = profile,
                                .kernel = kernel,
                                .rows = g_array_new(FALSE, FALSE, sizeof(ListingRow)),
                                .pager = pager};
    const ProfileKernel *before = changes_find_kernel(previous, kernel);
    g_autoptr(GArray) pairs = before ? changes_align(before->data, kernel->data) : NULL;
    g_autofree int *labels = number_labels(kernel->data);
    g_autoptr(GString) text = g_string_new(NULL);
    int next = 0;
    for (guint i = 0; i < (pairs ? pairs : kernel->data->instructions)->len; i++) {
        InstructionPair pair = pairs ? g_array_index(pairs, InstructionPair, i)
                                     : (InstructionPair){.before = next, .after = next};
        if (pair.after >= 0) {
            add_instruction(listing, text, labels, pair.before < 0 ? ROW_ADDED : ROW_KEPT, next++);
            continue;
        }
        g_string_append_printf(text, "%s\n",
                               kernel_profile_instruction(before->data, pair.before)->text);
        add_row(listing, ROW_REMOVED, next);
    }
    pager_set(&listing->pager, text->str);
    g_assert(listing->pager.count == listing->rows->len);
    listing->changes = before ? describe_changes(listing, before, pairs != NULL) : NULL;
}

void counted_listing_clear(CountedListing *listing)
{
    g_clear_pointer(&listing->profile, profile_unref);
    g_clear_pointer(&listing->rows, g_array_unref);
    g_clear_pointer(&listing->changes, g_free);
    pager_clear(&listing->pager);
}

SourceLocation counted_listing_location(const CountedListing *listing)
{
    const ProfiledInstruction *instruction = instruction_at(listing, listing->pager.list.cursor);
    return instruction && instruction->location.line ? instruction->location : NO_LOCATION;
}

static bool is_same_line(SourceLocation a, SourceLocation b)
{
    return a.file == b.file && a.line == b.line;
}

static bool comes_from(const ProfiledInstruction *instruction, SourceLocation line)
{
    if (!instruction || !line.file)
        return false;
    for (const CallStack *caller = instruction->callers; caller; caller = caller->outer) {
        if (is_same_line(caller->location, line))
            return true;
    }
    return is_same_line(instruction->location, line);
}

bool counted_listing_go_to(CountedListing *listing, SourceLocation line)
{
    const ProfileLine *own = profile_find_line(listing->profile, line.file, line.line);
    int64_t best = -1, most = -1;
    for (int64_t number = 0; number < listing->pager.count; number++) {
        const ProfiledInstruction *instruction = instruction_at(listing, number);
        if (!comes_from(instruction, line))
            continue;
        int64_t count = own && instruction == own->costliest
                            ? INT64_MAX
                            : instruction->counts.of[METRIC_INSTRUCTIONS];
        best = count > most ? number : best;
        most = MAX(most, count);
    }
    if (best >= 0)
        pager_centre(&listing->pager, best);
    return best >= 0;
}

static bool is_change(const CountedListing *listing, int64_t number)
{
    return number >= 0 && (row_at(listing, number)->kind == ROW_ADDED ||
                           row_at(listing, number)->kind == ROW_REMOVED);
}

bool counted_listing_step(CountedListing *listing, int step)
{
    Pager *pager = &listing->pager;
    for (int64_t distance = 1; distance <= pager->count; distance++) {
        int64_t number = (pager->list.cursor + step * distance + pager->count) % pager->count;
        const ListingRow *row = row_at(listing, number);
        if ((row->kind == ROW_LABEL && loop_starting_at(listing->kernel, row->index)) ||
            (is_change(listing, number) && !is_change(listing, number - 1))) {
            pager_centre(pager, number);
            return true;
        }
    }
    return false;
}

static ShortString short_count(int64_t count)
{
    static const char units[] = "kMGTPE";
    if (count < 100000)
        return text_short("%" PRId64, count);
    int unit = 0;
    for (count /= 1000; count >= 10000; count /= 1000)
        unit++;
    return text_short("%" PRId64 "%c", count, units[unit]);
}

/* The sign of a change, the count, the source line, and a bar for each loop around the row. */
static void draw_margin(const CountedListing *listing, int64_t number, SourceLocation line,
                        Pen *pen)
{
    const ListingRow *row = row_at(listing, number);
    const ProfiledInstruction *instruction = instruction_at(listing, number);
    const char *sign = row->kind == ROW_ADDED ? "+" : "-";
    pen_column(pen, row->kind == ROW_ADDED ? STYLE_GOOD : STYLE_BAD, 1,
               is_change(listing, number) ? sign : "");
    pen_column(pen, STYLE_PLAIN, 1 - COUNT_WIDTH,
               instruction ? short_count(instruction->counts.of[METRIC_INSTRUCTIONS]).text : "");
    bool own = comes_from(instruction, line);
    ShortString place = {""};
    if (instruction && instruction->location.line)
        place = text_short(":%d", instruction->location.line);
    pen_skip(pen, 1);
    pen_column(pen, own ? STYLE_HEADING : STYLE_COMMENT, LINE_WIDTH, place.text);
    pen_column(pen, STYLE_HEADING, 1, own ? theme_glyphs()->pointer : "");
    const ProfileLoop *loop = loop_around(listing->kernel, row->index);
    int bars = loop ? loop->depth + 1 : 0;
    if (loop && loop->first == row->index && !instruction)
        bars--;
    pen_repeat(pen, STYLE_ACCENT, theme_glyphs()->down, MIN(bars, MAX_DEPTH));
    pen_skip(pen, row->kind != ROW_LABEL);
}

static void draw_row(const CountedListing *listing, int64_t number, SourceLocation line, bool stale)
{
    const Pager *pager = &listing->pager;
    const ProfiledInstruction *instruction = instruction_at(listing, number);
    Pen pen = list_pen(&pager->list, number, false);
    draw_margin(listing, number, line, &pen);
    const int64_t *of = instruction ? instruction->counts.of : (Counts){0}.of;
    ShortString waste = {""};
    if (of[METRIC_LDS_CONFLICTS])
        waste = text_short(" %s conflicts", short_count(of[METRIC_LDS_CONFLICTS]).text);
    else if (of[METRIC_GLOBAL_BYTES_USED] < of[METRIC_GLOBAL_BYTES_MOVED])
        waste = text_short(" %.0f%% used", 100.0 * (double)of[METRIC_GLOBAL_BYTES_USED] /
                                               (double)of[METRIC_GLOBAL_BYTES_MOVED]);
    else if (of[METRIC_SCRATCH_BYTES])
        waste = text_short(" scratch");
    pen_right(&pen, stale ? STYLE_FAINT : STYLE_WARNING, waste.text);
    pager_scroll_pen(pager, &pen);
    Pen start = pen;
    if (row_at(listing, number)->kind == ROW_LABEL && !stale)
        pen_text(&pen, STYLE_ACCENT, pager->lines[number]);
    else if (stale || !of[METRIC_INSTRUCTIONS])
        pen_text(&pen, STYLE_COMMENT, pager->lines[number]);
    else
        highlight_draw(&pen, SYNTAX_ASSEMBLY, pager->lines[number], false);
    pager_highlight_matches(pager, start, number);
}

/* What the cursor's instruction did, unless it has a loop to sum up and there is room for one only.
 */
static void draw_footer(const CountedListing *listing, Rect *area)
{
    int64_t cursor = listing->pager.list.cursor;
    const ProfiledInstruction *instruction = instruction_at(listing, cursor);
    const ProfileLoop *loop = loop_around(listing->kernel, row_at(listing, cursor)->index);
    Rect footer = rect_inset(rect_take_bottom(area, CLAMP(area->height / 7, 1, 5)), 1, 0);
    if (footer.height > 2)
        draw_rule(&footer);
    g_autofree char *summary = loop ? loop_text(loop) : NULL;
    g_autofree char *counts =
        instruction ? line_cost_text(&instruction->counts, &listing->profile->counts) : NULL;
    draw_paragraph(&footer, STYLE_ACCENT, summary ? summary : "");
    draw_paragraph(&footer, STYLE_FAINT, counts ? counts : "");
}

void counted_listing_draw(CountedListing *listing, SourceLocation line, Rect area, bool stale)
{
    Pager *pager = &listing->pager;
    if (listing->changes) {
        int height = MIN(draw_paragraph_height(area.width - 2, listing->changes), area.height / 5);
        Rect top = rect_inset(rect_take_top(&area, height), 1, 0);
        draw_paragraph(&top, stale ? STYLE_FAINT : STYLE_EDITED, listing->changes);
    }
    draw_footer(listing, &area);
    int64_t end = list_frame(&pager->list, area, pager->count);
    for (int64_t number = pager->list.top; number < end; number++)
        draw_row(listing, number, line, stale);
}
