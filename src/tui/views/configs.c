/* The Configs view: the tree of configs and cases. It folds, searches, and runs all cases under a
 * row. */
#include "tui/model/batch.h"
#include "tui/model/filter.h"
#include "tui/model/staleness.h"
#include "tui/views/view.h"
#include "tui/widgets/prompt.h"

#include <string.h>

enum {
    SLICE_US = 8000,    /* time for indexing between frames */
    ROW_LIMIT = 100000, /* cases of one file that are listed */
    BATCH_LIMIT = 1000000,
};

typedef struct {
    TreeNode *node;
    int64_t number; /* a case, or -1 for the node itself */
    int depth;
} Row;

/* An iteration over files and their cases, which continues across frames. */
typedef struct {
    GPtrArray *files; /* NULL when no walk is in progress */
    guint file;
    int64_t number;
    bool changed; /* the current file changed since it was last read */
} Walk;

typedef struct {
    View view;
    GArray *rows;
    List list;
    int64_t saves; /* the State's counters when the rows were built */
    int64_t reveals;
    char *text; /* the search as typed */
    char **query;
    Walk indexing;
    Walk collecting;
    bool failures_only;
    GPtrArray *cases; /* collected so far for the next batch */
    GArray *members;  /* the Row of each case of the batch */
} ConfigsView;

static Row *cursor_row(const ConfigsView *configs)
{
    return configs->list.cursor < configs->rows->len
               ? &g_array_index(configs->rows, Row, configs->list.cursor)
               : NULL;
}

static bool folds(const Row *row)
{
    return row->number < 0 && (row->node->children || row->node->case_count > 1);
}

static void add_rows(const ConfigsView *configs, TreeNode *node, int depth)
{
    guint start = configs->rows->len;
    if (node->parent)
        g_array_append_val(configs->rows, ((Row){.node = node, .number = -1, .depth = depth}));
    bool named = !configs->query || (!node->children && filter_matches_file(node, configs->query));
    bool open = node->expanded || !named;
    for (guint i = 0; open && node->children && i < node->children->len; i++)
        add_rows(configs, node->children->pdata[i], depth + 1);
    if (node->case_count == 1)
        named = named || filter_matches_case(node, 0, configs->query);
    for (int64_t i = 0; open && node->case_count > 1 && i < MIN(node->case_count, ROW_LIMIT); i++) {
        if (named || filter_matches_case(node, i, configs->query))
            g_array_append_val(configs->rows,
                               ((Row){.node = node, .number = i, .depth = depth + 1}));
    }
    if (!named && node->parent && configs->rows->len == start + 1)
        g_array_set_size(configs->rows, start);
}

static void select_cursor(const ConfigsView *configs, State *state)
{
    const Row *row = cursor_row(configs);
    state_select(state, row ? row->node : NULL, row ? row->number : -1);
}

/* Rebuilds the rows. The cursor stays on the selection if it is still listed, and otherwise moves
 * to the first case. */
static void rebuild(ConfigsView *configs, State *state)
{
    if (!configs->rows)
        configs->rows = g_array_new(FALSE, FALSE, sizeof(Row));
    g_array_set_size(configs->rows, 0);
    add_rows(configs, state->root, -1);
    configs->saves = state->saves;
    bool several = state->edits && state->node->case_count > 1;
    int64_t number = several ? state->edits->number : -1, fallback = -1;
    for (guint i = 0; i < configs->rows->len; i++) {
        const Row *row = &g_array_index(configs->rows, Row, i);
        if (row->node == state->node && row->number == number) {
            configs->list.cursor = i;
            return;
        }
        if (fallback < 0 && !row->node->children &&
            (i + 1 == configs->rows->len || row[1].depth <= row->depth))
            fallback = i;
    }
    configs->list.cursor = MAX(fallback, 0);
    select_cursor(configs, state);
}

static void set_query(ConfigsView *configs, const char *text)
{
    g_strfreev(configs->query);
    g_free(configs->text);
    configs->query = text ? filter_parse(text) : NULL;
    configs->text = configs->query ? g_strdup(text) : NULL;
}

/* After state_reveal, ends any search and moves the cursor to the selection. */
static void follow_reveal(ConfigsView *configs, State *state)
{
    if (configs->reveals == state->reveals)
        return;
    configs->reveals = state->reveals;
    set_query(configs, NULL);
    rebuild(configs, state);
}

static void reveal(ConfigsView *configs, State *state, TreeNode *node, int64_t number)
{
    state_reveal(state, node, number);
    follow_reveal(configs, state);
}

static int64_t height(void *self)
{
    ConfigsView *configs = self;
    return configs->rows->len + (configs->query != NULL);
}

static void start_walk(Walk *walk, TreeNode *node)
{
    g_clear_pointer(&walk->files, g_ptr_array_unref);
    *walk = (Walk){.files = g_ptr_array_new()};
    tree_list_files(node, walk->files);
}

static void follow_search(void *self, const char *text)
{
    ConfigsView *configs = self;
    State *state = configs->view.state;
    set_query(configs, text);
    if (!configs->query) {
        reveal(configs, state, state->node, state->edits ? state->edits->number : -1);
        return;
    }
    if (!configs->indexing.files)
        start_walk(&configs->indexing, state->root);
    rebuild(configs, state);
}

static bool accept_search(void *self, const char *text, Error **error G_GNUC_UNUSED)
{
    ConfigsView *configs = self;
    follow_search(configs, text);
    return true;
}

static void report(Job *job, State *state, int64_t index, ResultSummary *summary)
{
    ConfigsView *configs = job->context;
    g_assert(index < configs->members->len);
    const Row *member = &g_array_index(configs->members, Row, index);
    member->node->live = true;
    staleness_track(state->staleness_watch, member->node, member->number, summary);
}

static void finish(Job *job, State *state G_GNUC_UNUSED)
{
    ConfigsView *configs = job->context;
    int64_t bad = 0;
    for (guint i = 0; i < configs->members->len; i++) {
        const Row *member = &g_array_index(configs->members, Row, i);
        const ResultSummary *summary = tree_summary(member->node, member->number);
        bad += summary && result_summary_is_bad(summary->verdict);
    }
    ShortString ran =
        text_short("Ran %s case%s", text_count(job->total).text, text_plural(job->total));
    if (bad)
        status_show(STYLE_WARNING, "%s: %s did not pass. Press %s for the next failure.", ran.text,
                    text_count(bad).text, keys_name(DO_NEXT_FAILURE, SCOPE_CONFIGS));
    else if (job->total)
        status_show(STYLE_GOOD, "%s, and none failed.", ran.text);
    else
        status_show(STYLE_FAINT, "There are no matching cases to run.");
}

static bool stop_collecting(ConfigsView *configs)
{
    bool was = configs->collecting.files != NULL;
    g_clear_pointer(&configs->collecting.files, g_ptr_array_unref);
    g_clear_pointer(&configs->cases, g_ptr_array_unref);
    return was;
}

static void run_all(ConfigsView *configs, State *state, TreeNode *node, bool failures_only)
{
    configs->failures_only = failures_only;
    job_queue_cancel(state->jobs);
    stop_collecting(configs);
    start_walk(&configs->collecting, node);
    g_clear_pointer(&configs->members, g_array_unref);
    configs->members = g_array_new(FALSE, FALSE, sizeof(Row));
    configs->cases = batch_cases_new();
    if (!configs->query && !failures_only)
        tree_clear_summaries(node);
}

/* One step of collecting the cases to run. During a search, only matching cases are collected. */
static void collect_next_case(ConfigsView *configs, State *state)
{
    Walk *walk = &configs->collecting;
    if (walk->file == walk->files->len) {
        batch_start(
            state, g_steal_pointer(&configs->cases),
            (BatchOptions){
                .title = "running", .report = report, .finish = finish, .context = configs});
        stop_collecting(configs);
        return;
    }
    TreeNode *file = walk->files->pdata[walk->file];
    /* Reloading a changed file clears its verdicts, so all its cases count as possible failures. */
    if (!walk->number &&
        (!configs->failures_only || (file->summaries && result_summary_is_bad(tree_verdict(file)))))
        walk->changed = state_refresh(state, file);
    if (configs->cases->len + file->case_count - walk->number > BATCH_LIMIT) {
        status_show(STYLE_WARNING, "That is more than %s cases: use 'hiplens run --shard'.",
                    text_count(BATCH_LIMIT).text);
        stop_collecting(configs);
    } else if (walk->number >= file->case_count) {
        *walk = (Walk){.files = walk->files, .file = walk->file + 1};
    } else {
        const ResultSummary *summary = tree_summary(file, walk->number);
        if (configs->failures_only
                ? walk->changed || (summary && result_summary_is_bad(summary->verdict))
                : !configs->query || filter_matches_case(file, walk->number, configs->query)) {
            g_ptr_array_add(configs->cases, tree_case(file, walk->number));
            g_array_append_val(configs->members, ((Row){.node = file, .number = walk->number}));
        }
        walk->number++;
    }
}

static void index_more(ConfigsView *configs, const State *state)
{
    Walk *walk = &configs->indexing;
    Target target = state_target(state);
    if (walk->file == walk->files->len || !configs->query)
        g_clear_pointer(&walk->files, g_ptr_array_unref);
    else if (filter_index(walk->files->pdata[walk->file], &target))
        walk->file++;
}

static bool update(void *self, State *state)
{
    ConfigsView *configs = self;
    follow_reveal(configs, state);
    bool changed = configs->indexing.files;
    int64_t deadline = g_get_monotonic_time() + SLICE_US;
    while ((configs->indexing.files || configs->collecting.files) &&
           g_get_monotonic_time() < deadline) {
        if (configs->indexing.files)
            index_more(configs, state);
        else
            collect_next_case(configs, state);
    }
    /* rebuild may select a row and so reload its file, which needs another rebuild. */
    for (; changed || configs->saves != state->saves; changed = false)
        rebuild(configs, state);
    return configs->indexing.files || configs->collecting.files;
}

static void next_failure(ConfigsView *configs, State *state)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    tree_list_files(state->root, files);
    guint start = 0;
    TreeNode *first = state->node;
    while (first && first->children)
        first = first->children->pdata[0];
    g_ptr_array_find(files, first, &start);
    for (guint step = 0; files->len && step <= files->len; step++) {
        TreeNode *file = files->pdata[(start + step) % files->len];
        int64_t number = !step && state->edits ? state->edits->number + 1 : 0;
        for (; file->summaries && number < file->case_count; number++) {
            const ResultSummary *summary = tree_summary(file, number);
            if (summary && result_summary_is_bad(summary->verdict)) {
                reveal(configs, state, file, number);
                state_run(state);
                return;
            }
        }
    }
    status_show(STYLE_FAINT, "No case has failed so far.");
}

static void fold(ConfigsView *configs, State *state, const Row *row, Command command)
{
    if (folds(row) && (command != DO_LEFT || row->node->expanded)) {
        row->node->expanded = command == DO_FOLD ? !row->node->expanded : command != DO_LEFT;
    } else if (command == DO_LEFT && (row->number >= 0 || row->node->parent->parent)) {
        state_select(state, row->number >= 0 ? row->node : row->node->parent, -1);
    }
    rebuild(configs, state);
}

static bool handle_row(ConfigsView *configs, State *state, Row row, Command command)
{
    if (command == DO_LEFT || command == DO_RIGHT || command == DO_FOLD) {
        fold(configs, state, &row, command);
    } else if (command == DO_OPEN && folds(&row)) {
        run_all(configs, state, row.node, false);
        fold(configs, state, &row, DO_RIGHT);
    } else if (command == DO_OPEN) {
        if (row.node->error) {
            tree_reload(row.node);
            reveal(configs, state, row.node, -1);
        }
        state_run_uncached(state);
    } else if (command == DO_RUN_ALL) {
        bool whole = folds(&row) || row.number >= 0;
        TreeNode *node = whole ? row.node : row.node->parent;
        run_all(configs, state, configs->query ? state->root : node, false);
    } else {
        return false;
    }
    return true;
}

static Request handle(void *self, State *state, Command command)
{
    ConfigsView *configs = self;
    follow_reveal(configs, state);
    if (list_move(&configs->list, command, configs->rows->len)) {
        select_cursor(configs, state);
    } else if (command == DO_SEARCH) {
        prompt_open(&(Prompt){.label = "/",
                              .text = configs->text,
                              .accept = accept_search,
                              .on_change = follow_search,
                              .context = configs});
    } else if (command == DO_BACK && configs->query) {
        follow_search(configs, NULL);
    } else if (command == DO_NEXT_FAILURE) {
        next_failure(configs, state);
    } else if (command == DO_RUN_FAILURES) {
        run_all(configs, state, state->root, true);
    } else if (command == DO_CANCEL) {
        return handled_if(stop_collecting(configs));
    } else {
        return handled_if(cursor_row(configs) &&
                          handle_row(configs, state, *cursor_row(configs), command));
    }
    return HANDLED;
}

static void draw_row(Pen pen, const Row *row, bool open)
{
    TreeNode *node = row->node;
    tree_load(node);
    const Glyphs *glyphs = theme_glyphs();
    const ResultSummary *summary = row->number < 0 ? NULL : tree_summary(node, row->number);
    Verdict verdict = summary ? summary->verdict : VERDICT_COUNT;
    if (row->number < 0)
        verdict = tree_verdict(node);
    bool stale = summary ? summary->stale : node->stale > 0;
    if (verdict < VERDICT_COUNT)
        pen_right(&pen, stale ? STYLE_FAINT : result_summary_style(verdict)->text,
                  text_short(" %s%s", result_summary_style(verdict)->mark, stale ? "?" : "").text);
    int64_t marked = verdict < VERDICT_COUNT ? node->verdicts[verdict] : 0;
    if (row->number < 0 && marked && marked < node->case_count)
        pen_right(
            &pen, STYLE_FAINT,
            text_short(" %s/%s", text_count(marked).text, text_count(node->case_count).text).text);
    else if (row->number < 0 && node->case_count > 1)
        pen_right(&pen, STYLE_FAINT, text_short(" %s", text_count(node->case_count).text).text);

    pen_skip(&pen, MIN(row->depth, 6) * (pen_room(&pen) < 28 ? 1 : 2));
    const char *arrow = open ? glyphs->open : glyphs->closed;
    /* A config at the top of the tree gives up the arrow's room before it is cut. */
    if (folds(row) || row->depth || draw_width(node->name) + 2 <= pen_room(&pen))
        pen_column(&pen, STYLE_ACCENT, 2, folds(row) ? arrow : "");
    const EditBuffer *edits = folds(row) ? NULL : tree_find_edit_buffer(node, MAX(row->number, 0));
    bool unsaved = edits && edit_buffer_is_unsaved(edits);
    g_autoptr(Case) selected = row->number < 0 ? NULL : tree_case(node, row->number);
    const char *name =
        selected ? tree_case_name(node, edits ? edits->selected : selected) : node->name;
    if (name[0] == '/' && draw_width(name) > pen_room(&pen))
        name = strrchr(name, '/') + 1;
    Style style = node->children ? STYLE_STRONG : STYLE_PLAIN;
    g_autofree char *label = g_strconcat(name, unsaved ? "*" : "", NULL);
    pen_abridge(&pen, unsaved ? STYLE_EDITED : style, label);
}

static void draw(void *self, State *state G_GNUC_UNUSED, Rect area, bool focused)
{
    ConfigsView *configs = self;
    if (configs->query) {
        Pen pen = pen_next(&area);
        if (configs->indexing.files)
            pen_right(&pen, STYLE_FAINT, "searching ");
        else if (!configs->rows->len)
            pen_right(&pen, STYLE_FAINT, "no match ");
        pen_print(&pen, STYLE_EDITED, " /%s", configs->text);
    }
    int64_t end = list_frame(&configs->list, area, configs->rows->len);
    for (int64_t i = configs->list.top; i < end; i++) {
        const Row *row = &g_array_index(configs->rows, Row, i);
        bool open = i + 1 < configs->rows->len && row[1].depth > row->depth;
        draw_row(list_pen(&configs->list, i, focused), row, open);
    }
}

static bool click(void *self, State *state, int x G_GNUC_UNUSED, int y)
{
    ConfigsView *configs = self;
    follow_reveal(configs, state);
    bool again = list_click(&configs->list, y, configs->rows->len);
    select_cursor(configs, state);
    if (!cursor_row(configs) || !folds(cursor_row(configs)))
        return again;
    handle(configs, state, DO_FOLD);
    return false;
}

static SourceLocation location(void *self G_GNUC_UNUSED, State *state)
{
    return state_config_location(state);
}

static void clear_view(void *self)
{
    ConfigsView *configs = self;
    stop_collecting(configs);
    set_query(configs, NULL);
    g_clear_pointer(&configs->indexing.files, g_ptr_array_unref);
    g_clear_pointer(&configs->members, g_array_unref);
    g_clear_pointer(&configs->rows, g_array_unref);
}

const ViewOps configs_view = {
    .title = "Configs",
    .size = sizeof(ConfigsView),
    .scopes = SCOPE_CONFIGS,
    .hints = {{DO_OPEN, "run"}, {DO_SEARCH, "search"}, {DO_NEXT_PANE, "pane"}},
    .draw = draw,
    .handle = handle,
    .click = click,
    .update = update,
    .location = location,
    .height = height,
    .clear = clear_view,
};
