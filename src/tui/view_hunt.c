/* An audit or a shrink: each case as it is tried, and then the answer. */
#include "run/audit.h"
#include "run/shrink.h"
#include "tui/commands.h"
#include "tui/screen.h"

enum {
    ATTEMPT_LIMIT = 2000
};

typedef struct {
    Digest *digest;
    char *what;
    double progress;
} Attempt;

typedef struct {
    Job job;
    Case *start;
    char *summary; /* this and the rest are there once it has finished */
    Digest *answer;
} Hunt;

static struct {
    const char *title;
    Draft *draft;
    Case *start;
    int64_t saves;
    const Job *job;  /* while it runs */
    GQueue attempts; /* newest first; the answer is the last to come */
    int64_t tried;
    char *summary;
    List list;
} hunt;

static void free_attempt(void *data)
{
    Attempt *attempt = data;
    digest_unref(attempt->digest);
    g_free(attempt->what);
    g_free(attempt);
}

static Attempt *attempt_new(Digest *digest, const char *what, double progress)
{
    return g_memdup2(&(Attempt){digest, g_strdup(what), progress}, sizeof(Attempt));
}

static void close_view(void)
{
    g_queue_clear_full(&hunt.attempts, free_attempt);
    g_clear_pointer(&hunt.summary, g_free);
    g_clear_pointer(&hunt.start, case_unref);
}

static void deliver(Job *job G_GNUC_UNUSED, Explorer *explorer G_GNUC_UNUSED, void *data)
{
    const Attempt *attempt = data;
    g_queue_push_head(&hunt.attempts,
                      attempt_new(digest_ref(attempt->digest), attempt->what, attempt->progress));
    if (hunt.attempts.length > ATTEMPT_LIMIT)
        free_attempt(g_queue_pop_tail(&hunt.attempts));
    hunt.tried++;
    hunt.list.cursor += hunt.list.cursor > 0;
}

static void post_attempt(Result *result, const char *what, double progress, void *job)
{
    engine_post(job, deliver, attempt_new(digest_new(result), what, progress), free_attempt);
}

static SearchOptions options_of(Job *job)
{
    return (SearchOptions){.run = job->options, .on_case = post_attempt, .context = job};
}

static void audit(Job *job, Runner *runner)
{
    Hunt *own = (Hunt *)job;
    SearchOptions options = options_of(job);
    desk_prepare(job, runner);
    g_autoptr(Audit) done = audit_run(runner, own->start, &options);
    own->summary = done ? audit_describe(done) : NULL;
    own->answer = done ? digest_new(done->answer) : NULL;
}

static void shrink(Job *job, Runner *runner)
{
    Hunt *own = (Hunt *)job;
    SearchOptions options = options_of(job);
    desk_prepare(job, runner);
    g_autoptr(Shrunk) done = shrink_run(runner, own->start, &options);
    own->summary = done ? shrink_describe(done) : NULL;
    own->answer = done ? digest_new(done->answer) : NULL;
}

static void finish(Job *job, Explorer *explorer G_GNUC_UNUSED)
{
    Hunt *own = (Hunt *)job;
    if (!own->answer)
        return;
    hunt.summary = g_steal_pointer(&own->summary);
    g_queue_push_head(&hunt.attempts, attempt_new(g_steal_pointer(&own->answer), "the answer", 1));
    hunt.list.cursor = 0;
    if (screen_view() != &hunt_view)
        dialog_say(STYLE_STRONG, "The %s has finished; %s shows it.", job->title,
                   keys_name(job->work == audit ? DO_AUDIT : DO_SHRINK, SCOPE_RUN));
}

static void release(Job *job)
{
    Hunt *own = (Hunt *)job;
    if (hunt.job == job)
        hunt.job = NULL;
    case_unref(own->start);
    digest_unref(own->answer);
    g_free(own->summary);
}

static bool is_running(void)
{
    return hunt.job && !hunt.job->cancelled;
}

static void start(Explorer *explorer, const char *title, void (*work)(Job *job, Runner *runner))
{
    if (!desk_need_problem(explorer))
        return;
    bool same = hunt.start == explorer->draft->selected && hunt.saves == explorer->saves &&
                g_str_equal(hunt.title, title) && (is_running() || hunt.summary);
    bool away = screen_view() != &hunt_view;
    screen_show(&hunt_view);
    if (same && away)
        return;
    close_view();
    Hunt *own = g_new0(Hunt, 1);
    own->job = (Job){
        .title = title, .work = work, .finish = finish, .clear = release, .options = explorer->run};
    own->job.options.timing = false;
    own->start = case_ref(explorer->draft->selected);
    hunt.title = title;
    hunt.draft = explorer->draft;
    hunt.start = case_ref(own->start);
    hunt.saves = explorer->saves;
    hunt.job = &own->job;
    hunt.tried = hunt.list.cursor = 0;
    engine_submit(explorer->engine, &own->job, explorer->device);
}

void hunt_audit(Explorer *explorer)
{
    start(explorer, "audit", audit);
}

void hunt_shrink(Explorer *explorer)
{
    start(explorer, "shrink", shrink);
}

static void draw_head(Rect *area)
{
    const Attempt *newest = g_queue_peek_head(&hunt.attempts);
    Pen pen = pen_next(area);
    pen_right(&pen, STYLE_FAINT, text_label("  %s tried", text_count(hunt.tried).text).text);
    pen_print(&pen, STYLE_HEADING, "%s of %s  ", hunt.title, case_id(hunt.start));
    if (is_running())
        pen_progress(&pen, MIN(pen_room(&pen), 40), newest ? newest->progress : 0);
    else if (!hunt.summary)
        pen_text(&pen, STYLE_WARNING, "cancelled");
    if (hunt.summary) {
        Rect text = rect_take_top(
            area, MIN(draw_paragraph_height(area->width, hunt.summary), area->height - 3));
        draw_paragraph(&text, STYLE_PLAIN, hunt.summary);
    }
    draw_rule(area);
}

static void draw(Explorer *explorer G_GNUC_UNUSED, Rect area, bool focused)
{
    Rect head = rect_inset(area, 1, 0);
    draw_head(&head);
    area = rect_take_bottom(&area, head.height);
    int64_t end = list_frame(&hunt.list, area, hunt.attempts.length);
    for (int64_t row = hunt.list.top; row < end; row++) {
        const Attempt *attempt = g_queue_peek_nth(&hunt.attempts, row);
        const Digest *digest = attempt->digest;
        Pen pen = list_pen(&hunt.list, row, focused);
        pen_column(&pen, digest_look(digest->verdict)->text, 6, digest_look(digest->verdict)->mark);
        pen_print(&pen, hunt.summary && !row ? STYLE_STRONG : STYLE_PLAIN, "%s  ", attempt->what);
        if (digest->mismatches)
            pen_print(&pen, STYLE_FAINT, "%s  ",
                      digest_count_text(digest->mismatches, digest->elements).text);
        if (digest->verdict != VERDICT_PASS && digest->remark)
            pen_text(&pen, STYLE_FAINT, digest->remark);
    }
}

static bool handle(Explorer *explorer, Command command)
{
    const Attempt *attempt = g_queue_peek_nth(&hunt.attempts, hunt.list.cursor);
    bool saving = command == DO_SAVE || command == DO_SAVE_AS;
    if (!attempt || (command != DO_OPEN && !saving))
        return list_move(&hunt.list, command, hunt.attempts.length);
    Experiment how = digest_conditions(attempt->digest);
    configs_show(explorer, hunt.draft->file, hunt.draft->number);
    if (!desk_adopt(explorer, attempt->digest->origin, &how))
        return true;
    screen_show(&map_view);
    if (saving)
        keep_save_as(explorer);
    return true;
}

static bool click(Explorer *explorer G_GNUC_UNUSED, int x G_GNUC_UNUSED, int y)
{
    return list_click(&hunt.list, y, hunt.attempts.length);
}

const Pane hunt_view = {
    .title = "Search",
    .hints = {{DO_OPEN, "open"}, {DO_SAVE, "save as"}, {DO_BACK, "back"}},
    .draw = draw,
    .handle = handle,
    .click = click,
    .close = close_view,
};
