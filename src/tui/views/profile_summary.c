#include "tui/views/profile_summary.h"

#include "report/profile_record.h"
#include "report/profile_text.h"
#include "run/profile/changes.h"
#include "tui/model/live_profile.h"
#include "tui/views/line_cost.h"

enum {
    LABEL_WIDTH = 13,
    MAX_LINES = 12,
    BAR_WIDTH = 16,
};

/* One line of the screen. */
typedef struct {
    const char *label; /* static; NULL for a heading, whose text starts at the left */
    char *text;
    Style style;
    double bar; /* from 0 to 1, drawn before the text; 0 for none */
    SourceLocation location;
} Row;

typedef struct {
    GArray *rows;
    int width;
} Page;

static void clear_row(void *row)
{
    g_free(((Row *)row)->text);
}

/* Wraps `text` into as many rows like `row` as it takes. */
static void add(Page *page, Row row, const char *text)
{
    int width = page->width - (row.label ? LABEL_WIDTH : 0) - (row.bar > 0 ? BAR_WIDTH + 1 : 0);
    g_auto(GStrv) lines = draw_wrap(MAX(width, 8), text ? text : "");
    for (char **line = lines; *line; line++) {
        row.text = g_strdup(*line);
        g_array_append_val(page->rows, row);
        row.label = row.label ? "" : NULL;
        row.bar = 0;
    }
}

static void add_heading(Page *page, const char *text)
{
    add(page, (Row){0}, " ");
    add(page, (Row){.style = STYLE_HEADING}, text);
}

/* The waves that each resource would allow by itself, for those that do not fill the SIMD. */
static void add_limits(Page *page, const Occupancy *occupancy)
{
    for (Limiter limiter = LIMITER_WAVE_SLOTS + 1; limiter < LIMITER_COUNT; limiter++) {
        int waves = occupancy->limits[limiter];
        if (waves > 0 && waves < occupancy->max_waves)
            add(page,
                (Row){.label = "",
                      .style = limiter == occupancy->limiter ? STYLE_WARNING : STYLE_PLAIN,
                      .bar = (double)waves / occupancy->max_waves},
                text_short("%d by %s", waves, occupancy_limiter_label(limiter)).text);
    }
}

/* Its loops go on a page of their own, which comes after what is more pressing. */
static void add_kernel(Page *page, Page *loops, const ProfileKernel *kernel, const json_t *record,
                       const Profile *previous)
{
    g_autofree char *heading = profile_text_launches(record);
    add_heading(page, heading);
    const ProfileKernel *before = changes_find_kernel(previous, kernel);
    g_autofree char *changes = before ? changes_text(before, kernel) : NULL;
    if (changes)
        add(page, (Row){.label = "last change", .style = STYLE_EDITED},
            *changes ? changes : "no figure changed");
    g_autoptr(GArray) facts = profile_text_facts(record);
    for (guint i = 0; i < facts->len; i++) {
        const ProfileFact *fact = &g_array_index(facts, ProfileFact, i);
        add(g_str_equal(fact->label, "loop") ? loops : page,
            (Row){.label = fact->label, .location = fact->location}, fact->text);
        if (g_str_equal(fact->label, "occupancy"))
            add_limits(page, &kernel->occupancy);
    }
}

typedef struct {
    const ProfileLine *line;
    LineCost cost;
} CostlyLine;

/* Lines that waste something come before those that are only busy. */
static int compare_costs(const void *left, const void *right)
{
    const CostlyLine *a = left, *b = right;
    const Counts *first = &a->line->counts, *second = &b->line->counts;
    const int64_t margins[] = {
        (*b->cost.note.text != 0) - (*a->cost.note.text != 0),
        second->of[METRIC_LDS_CONFLICTS] - first->of[METRIC_LDS_CONFLICTS],
        *a->cost.note.text ? profile_bytes_wasted(second) - profile_bytes_wasted(first) : 0,
        second->of[METRIC_INSTRUCTIONS] - first->of[METRIC_INSTRUCTIONS],
    };
    for (size_t i = 0; i < G_N_ELEMENTS(margins); i++)
        if (margins[i])
            return margins[i] > 0 ? 1 : -1;
    return 0;
}

static void add_costly_lines(Page *page, const Profile *profile)
{
    g_autoptr(GArray) lines = g_array_new(FALSE, FALSE, sizeof(CostlyLine));
    for (guint i = 0; i < profile->lines->len; i++) {
        const ProfileLine *line = &g_array_index(profile->lines, ProfileLine, i);
        CostlyLine costly = {.line = line, .cost = line_cost_of(&line->counts, &profile->counts)};
        if (line->location.file && *costly.cost.mark.text)
            g_array_append_val(lines, costly);
    }
    g_array_sort(lines, compare_costs);
    if (lines->len)
        add(page, (Row){0}, " ");
    for (guint i = 0; i < MIN(lines->len, MAX_LINES); i++) {
        const CostlyLine *costly = &g_array_index(lines, CostlyLine, i);
        SourceLocation at = costly->line->location;
        g_autofree char *name = g_path_get_basename(at.file);
        ShortString share = text_short("%s of the instructions", costly->cost.mark.text);
        g_autofree char *text =
            g_strdup_printf("%s:%d: %s", name, at.line,
                            *costly->cost.note.text ? costly->cost.note.text : share.text);
        add(page,
            (Row){.label = i ? "" : "costly lines", .style = costly->cost.style, .location = at},
            text);
    }
    if (lines->len > MAX_LINES)
        add(page, (Row){.label = "", .style = STYLE_FAINT},
            text_short("and %u more, which Source marks", lines->len - MAX_LINES).text);
}

static void add_profile(Page *page, const Profile *profile, const Profile *previous)
{
    json_t *record = profile_record(profile);
    g_autoptr(GArray) loop_rows = g_array_new(FALSE, FALSE, sizeof(Row));
    Page loops = {.rows = loop_rows, .width = page->width};
    for (guint i = 0; i < profile->kernels->len; i++)
        add_kernel(page, &loops, profile->kernels->pdata[i],
                   json_array_get(json_object_get(record, "kernels"), i), previous);
    add_costly_lines(page, profile);
    for (guint i = 0; i < profile->advice->len; i++) {
        const ProfileAdvice *advice = &g_array_index(profile->advice, ProfileAdvice, i);
        add(page, (Row){.label = advice->kind, .style = STYLE_GOOD, .location = advice->location},
            advice->message);
    }
    add(page, (Row){0}, " ");
    g_autofree char *intensity = profile_text_intensity(record);
    add(page, (Row){.label = "intensity"}, intensity);
    g_array_append_vals(page->rows, loop_rows->data, loop_rows->len);
    for (RuleEvidence evidence = EVIDENCE_DISPUTED; evidence <= EVIDENCE_UNMEASURED; evidence++) {
        g_autofree char *rules = profile_text_rules(record, evidence);
        add(page, (Row){.label = "rules", .style = STYLE_FAINT}, rules);
    }
    json_decref(record);
}

static void add_status(Page *page, const State *state)
{
    const Result *result = state_result(state);
    const Profile *profile = live_profile_get(state);
    if (result->device.emulated && result->timing.samples && result->timing.samples->len)
        add(page, (Row){.label = "CPU time", .style = STYLE_FAINT},
            text_short("%s, which is not a GPU's", text_duration(result->timing.median).text).text);
    bool current = profile && !live_profile_is_stale(state);
    g_autofree char *text = current ? g_strdup_printf("counts for %s", profile->arch->name)
                                    : live_profile_excuse(state);
    add(page, (Row){.label = "profile", .style = current ? STYLE_FAINT : STYLE_WARNING}, text);
}

void profile_summary_draw(ProfileSummary *summary, State *state, Rect area, bool focused)
{
    live_profile_request(state);
    profile_summary_clear(summary);
    summary->rows = g_array_new(FALSE, FALSE, sizeof(Row));
    g_array_set_clear_func(summary->rows, clear_row);
    Page page = {.rows = summary->rows, .width = area.width - 2};
    add_status(&page, state);
    guint status_rows = page.rows->len;
    if (live_profile_get(state))
        add_profile(&page, live_profile_get(state), state->profile->previous);

    int64_t end = list_frame(&summary->list, area, page.rows->len);
    for (int64_t number = summary->list.top; number < end; number++) {
        const Row *row = &g_array_index(page.rows, Row, number);
        Pen pen = list_pen(&summary->list, number, focused && row->location.file);
        if (row->label)
            pen_column(&pen, STYLE_FAINT, LABEL_WIDTH, row->label);
        if (row->bar > 0) {
            pen_progress(&pen, BAR_WIDTH, row->bar);
            pen_skip(&pen, 1);
        }
        bool stale = number >= status_rows && live_profile_is_stale(state);
        pen_text(&pen, stale ? STYLE_FAINT : row->style, row->text);
    }
}

static int64_t row_count(const ProfileSummary *summary)
{
    return summary->rows ? summary->rows->len : 0;
}

static SourceLocation location_at(const ProfileSummary *summary, int64_t number)
{
    return number < row_count(summary) ? g_array_index(summary->rows, Row, number).location
                                       : NO_LOCATION;
}

SourceLocation profile_summary_location(const ProfileSummary *summary)
{
    return location_at(summary, summary->list.cursor);
}

/* From a row that names no line, Enter goes to the first costly one. */
static SourceLocation location_to_open(const ProfileSummary *summary)
{
    SourceLocation location = profile_summary_location(summary);
    for (int64_t number = 0; !location.file && number < row_count(summary); number++) {
        if (g_strcmp0(g_array_index(summary->rows, Row, number).label, "costly lines") == 0)
            location = location_at(summary, number);
    }
    return location;
}

Request profile_summary_handle(ProfileSummary *summary, Command command)
{
    SourceLocation location = location_to_open(summary);
    if (command == DO_OPEN && location.file)
        return (Request){.kind = REQUEST_SHOW_SOURCE, .location = location, .pane = "profile"};
    return handled_if(list_move(&summary->list, command, row_count(summary)));
}

bool profile_summary_click(ProfileSummary *summary, int y)
{
    return list_click(&summary->list, y, row_count(summary)) &&
           profile_summary_location(summary).file;
}

void profile_summary_clear(ProfileSummary *summary)
{
    g_clear_pointer(&summary->rows, g_array_unref);
}
