/* The Search view, for an audit or a shrink: each case as it is tried, and then the conclusion. */
#include "search/audit.h"
#include "search/shrink.h"
#include "tui/views/view.h"

enum {
    ROW_LIMIT = 2000
};

typedef struct {
    ResultSummary *summary;
    char *what;
    const char *excuse; /* static; see Attempt */
    double progress;
} Row;

typedef struct {
    Job job;
    Case *start;
    char *conclusion; /* this and `answer` are set when the work ends */
    ResultSummary *answer;
} SearchJob;

typedef struct {
    View view;
    const char *title;
    EditBuffer *edits;
    Case *start;
    int64_t saves;

    GQueue rows; /* newest first; the final result is added last */
    int64_t tried;
    char *conclusion;
    int hidden_lines; /* lines of the conclusion that are scrolled off */
    bool more_lines;  /* the conclusion was cut short in the last frame */
    List list;
} SearchView;

static void free_row(void *data)
{
    Row *row = data;
    result_summary_unref(row->summary);
    g_free(row->what);
    g_free(row);
}

static Row *row_new(ResultSummary *summary, Attempt attempt)
{
    Row row = {.summary = summary,
               .what = g_strdup(attempt.what),
               .excuse = attempt.excuse,
               .progress = attempt.progress};
    return g_memdup2(&row, sizeof row);
}

static void clear_view(void *self)
{
    SearchView *search = self;
    g_queue_clear_full(&search->rows, free_row);
    g_clear_pointer(&search->conclusion, g_free);
    g_clear_pointer(&search->start, case_unref);
}

static void deliver(Job *job, State *state G_GNUC_UNUSED, void *data)
{
    SearchView *search = job->context;
    const Row *row = data;
    Attempt attempt = {.what = row->what, .excuse = row->excuse, .progress = row->progress};
    g_queue_push_head(&search->rows, row_new(result_summary_ref(row->summary), attempt));
    if (search->rows.length > ROW_LIMIT)
        free_row(g_queue_pop_tail(&search->rows));
    search->tried++;
    search->list.cursor += search->list.cursor > 0;
}

static void post_row(Result *result, const Attempt *attempt, void *job)
{
    job_queue_post(job, deliver, row_new(result_summary_new(result), *attempt), free_row);
}

static SearchOptions options_of(Job *job)
{
    return (SearchOptions){.run = job->options, .on_case = post_row, .context = job};
}

static void audit(Job *job, Runner *runner)
{
    SearchJob *search_job = (SearchJob *)job;
    SearchOptions options = options_of(job);
    state_start_device(job, runner);
    g_autoptr(Audit) done = audit_run(runner, search_job->start, &options);
    search_job->conclusion = done ? audit_describe(done, false) : NULL;
    search_job->answer = done ? result_summary_new(done->answer) : NULL;
}

static void shrink(Job *job, Runner *runner)
{
    SearchJob *search_job = (SearchJob *)job;
    SearchOptions options = options_of(job);
    state_start_device(job, runner);
    g_autoptr(Shrunk) done = shrink_run(runner, search_job->start, &options);
    search_job->conclusion = done ? shrink_describe(done) : NULL;
    search_job->answer = done ? result_summary_new(done->answer) : NULL;
}

static int severity(const Row *row)
{
    if (row->summary->verdict != VERDICT_FAIL && row->summary->verdict != VERDICT_FAULT)
        return 0;
    return row->excuse ? 1 : 2;
}

static int most_severe_first(const void *a, const void *b, void *unused G_GNUC_UNUSED)
{
    return severity(b) - severity(a);
}

static void finish(Job *job, State *state G_GNUC_UNUSED)
{
    SearchView *search = job->context;
    SearchJob *search_job = (SearchJob *)job;
    if (!search_job->answer)
        return;
    search->conclusion = g_steal_pointer(&search_job->conclusion);
    if (job->work == audit) {
        g_queue_reverse(&search->rows);
        g_queue_sort(&search->rows, most_severe_first, NULL);
    }
    Attempt last = {.what = "final result", .progress = 1};
    g_queue_push_head(&search->rows, row_new(g_steal_pointer(&search_job->answer), last));
    search->list.cursor = search->hidden_lines = 0;
    if (!search->view.shown)
        status_show(STYLE_STRONG, "The %s has finished. Press %s to see the result.", job->title,
                    keys_name(job->work == audit ? DO_AUDIT : DO_SHRINK, SCOPE_RUN));
}

static void release(Job *job)
{
    SearchJob *search_job = (SearchJob *)job;

    case_unref(search_job->start);
    result_summary_unref(search_job->answer);
    g_free(search_job->conclusion);
}

static bool is_running(const SearchView *search)
{
    return job_queue_find(search->view.state->jobs, search) != NULL;
}

/* If the view is hidden and already holds this search, it is only shown again. */
static Request start(SearchView *search, State *state, const char *title,
                     void (*work)(Job *job, Runner *runner))
{
    if (!state_require_problem(state))
        return HANDLED;
    bool same = search->start == state->edits->selected && search->saves == state->saves &&
                g_str_equal(search->title, title) && (is_running(search) || search->conclusion);
    if (same && !search->view.shown)
        return (Request){.kind = REQUEST_SHOW_SELF};
    clear_view(search);
    SearchJob *search_job = g_new0(SearchJob, 1);
    search_job->job = (Job){.title = title,
                            .work = work,
                            .finish = finish,
                            .clear = release,
                            .context = search,
                            .options = state->run};
    search_job->job.options.timing = false;
    search_job->start = case_ref(state->edits->selected);
    search->title = title;
    search->edits = state->edits;
    search->start = case_ref(search_job->start);
    search->saves = state->saves;

    search->tried = search->list.cursor = 0;
    job_queue_submit(state->jobs, &search_job->job, state->device);
    return (Request){.kind = REQUEST_SHOW_SELF};
}

/* Leaves at least a third of the view for the list. A longer conclusion scrolls. */
static void draw_conclusion(SearchView *search, Rect *area)
{
    const char *shown = search->conclusion;
    for (int i = 0; i < search->hidden_lines && strchr(shown, '\n'); i++)
        shown = strchr(shown, '\n') + 1;
    int height = draw_paragraph_height(area->width, shown);
    int room = MAX(area->height - MAX(area->height / 3, 3), 0);
    search->more_lines = height > room;
    Rect text = rect_take_top(area, MIN(height, room));
    if (search->more_lines) {
        Rect footer = rect_take_bottom(&text, 1);
        Pen pen = pen_next(&footer);
        pen_print(&pen, STYLE_FAINT, "(more: scroll with Right and Left)");
    }
    draw_paragraph(&text, STYLE_PLAIN, shown);
}

static void draw_heading(SearchView *search, Rect *area)
{
    const Row *newest = g_queue_peek_head(&search->rows);
    Pen pen = pen_next(area);
    pen_right(&pen, STYLE_FAINT, text_short("  %s tried", text_count(search->tried).text).text);
    pen_print(&pen, STYLE_HEADING, "%s of %s  ", search->title, case_label(search->start));
    if (is_running(search))
        pen_progress(&pen, MIN(pen_room(&pen), 40), newest ? newest->progress : 0);
    else if (!search->conclusion)
        pen_text(&pen, STYLE_WARNING, "cancelled");
    if (search->conclusion)
        draw_conclusion(search, area);
    draw_rule(area);
}

static void draw(void *self, State *state G_GNUC_UNUSED, Rect area, bool focused)
{
    SearchView *search = self;
    g_assert(search->start);
    Rect heading = rect_inset(area, 1, 0);
    draw_heading(search, &heading);
    area = rect_take_bottom(&area, heading.height);
    int64_t end = list_frame(&search->list, area, search->rows.length);
    for (int64_t line = search->list.top; line < end; line++) {
        const Row *row = g_queue_peek_nth(&search->rows, line);
        const ResultSummary *summary = row->summary;
        Pen pen = list_pen(&search->list, line, focused);
        const VerdictStyle *verdict_style = result_summary_style(summary->verdict);
        if (row->excuse)
            pen_column(&pen, STYLE_WARNING, 6, "warn");
        else
            pen_column(&pen, verdict_style->text, 6, verdict_style->mark);
        pen_print(&pen, search->conclusion && !line ? STYLE_STRONG : STYLE_PLAIN, "%s  ",
                  row->what);
        if (summary->mismatches)
            pen_print(&pen, STYLE_FAINT, "%s  ",
                      result_summary_count_text(summary->mismatches, summary->elements).text);
        if (row->excuse)
            pen_text(&pen, STYLE_FAINT, row->excuse);
        else if (summary->verdict != VERDICT_PASS && summary->explanation)
            pen_text(&pen, STYLE_FAINT, summary->explanation);
    }
}

static Request handle(void *self, State *state, Command command)
{
    SearchView *search = self;
    if (command == DO_AUDIT)
        return start(search, state, "audit", audit);
    if (command == DO_SHRINK)
        return start(search, state, "shrink", shrink);
    if (search->conclusion && (command == DO_LEFT || command == DO_RIGHT)) {
        search->hidden_lines +=
            command == DO_LEFT ? -(search->hidden_lines > 0) : search->more_lines;
        return HANDLED;
    }
    const Row *row = g_queue_peek_nth(&search->rows, search->list.cursor);
    bool saving = command == DO_SAVE || command == DO_SAVE_AS;
    if (!row || (command != DO_OPEN && !saving))
        return handled_if(list_move(&search->list, command, search->rows.length));
    Experiment how = result_summary_conditions(row->summary);
    state_reveal(state, search->edits->file, search->edits->number);
    if (!state_open_with(state, row->summary->origin, &how))
        return HANDLED;
    return (Request){.kind = REQUEST_SHOW_MAP, .then = saving ? DO_SAVE_AS : DO_NOTHING};
}

static bool click(void *self, State *state G_GNUC_UNUSED, int x G_GNUC_UNUSED, int y)
{
    SearchView *search = self;
    return list_click(&search->list, y, search->rows.length);
}

const ViewOps search_view = {
    .title = "Search",
    .size = sizeof(SearchView),
    .hints = {{DO_OPEN, "open"}, {DO_SAVE, "save as"}, {DO_BACK, "back"}},
    .global_commands = {DO_AUDIT, DO_SHRINK},
    .draw = draw,
    .handle = handle,
    .click = click,
    .clear = clear_view,
};
