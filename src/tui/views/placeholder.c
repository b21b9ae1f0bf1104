#include "tui/views/placeholder.h"

#include "device/remote_tensor.h"
#include "tui/term/keys.h"
#include "verify/power.h"

#include <string.h>

enum {
    LABEL_WIDTH = 11,
    TEXT_WIDTH_LIMIT = 100, /* paragraphs wrap at this width */
};

void placeholder_draw_text(Rect area, const char *text)
{
    int width = MIN(draw_width(text), MIN(area.width - 2, 64));
    rect_take_top(&area, (area.height - draw_paragraph_height(width, text)) * 2 / 5);
    area = rect_inset(area, (area.width - width) / 2, 0);
    draw_paragraph(&area, STYLE_FAINT, text);
}

void placeholder_draw_missed(const State *state, Rect area)
{
    const Result *result = state_result(state);
    bool gone = false, in_parts = false;
    for (guint i = 0; result && i < result->outputs->len; i++) {
        const Comparison *output = result->outputs->pdata[i];
        gone |= remote_tensor_is_gone(output->got);
        in_parts |= remote_tensor_is_in_parts(output->want);
    }
    if (gone)
        placeholder_draw_text(area, "This result's tensors were kept on the GPU, and are gone. Run "
                                    "the case again to see them.");
    else if (in_parts)
        placeholder_draw_text(area, "The reference's answer was too large to keep. The map shows "
                                    "the errors and what the kernel wrote.");
    else
        placeholder_draw_text(area, "Waiting for the GPU.");
}

static void draw_advice(Rect *area, Command command, const char *text)
{
    Pen pen = pen_next(area);
    pen_column(&pen, STYLE_KEY, 7, keys_name(command, ~0U));
    pen_text(&pen, STYLE_PLAIN, text);
}

static void draw_error(const State *state, const Error *error, Rect area)
{
    const Result *result = state_result(state);
    bool ran = result && error == result->reason;
    bool stale = ran && state_looks_stale(state);
    const VerdictStyle *verdict_style = result_summary_style(ran ? result->verdict : VERDICT_ERROR);
    g_autofree char *text = error_format(error);
    Style style = verdict_style->text == STYLE_FAINT ? STYLE_STRONG : verdict_style->text;
    draw_paragraph(&area, stale ? STYLE_FAINT : style, text);
    rect_take_top(&area, 1);
    if (ran && result->verdict == VERDICT_UNSUPPORTED)
        draw_advice(&area, DO_KERNEL, "choose another kernel");
    if (ran && result->verdict == VERDICT_FAULT)
        draw_advice(&area, DO_TRACE, "trace it, to find the thread and the line");
    if (error->location.file)
        draw_advice(&area, DO_EDIT, "edit that line; saving reruns the case");
    if (state->error && state->edits->undo->len)
        draw_advice(&area, DO_UNDO, "undo the last edit");
    rect_take_top(&area, 1);
    for (const char *line = ran ? result->log : NULL; line && *line && area.height;) {
        size_t length = strcspn(line, "\n");
        Pen pen = pen_next(&area);
        pen_print(&pen, STYLE_FAINT, "%.*s", (int)MIN(length, 1000), line);
        line += length + (line[length] != '\0');
    }
}

static Pen labelled(Rect *area, const char *label)
{
    Pen pen = pen_next(area);
    pen_column(&pen, STYLE_FAINT, LABEL_WIDTH, label);
    return pen;
}

static const char *role_label(const TensorSpec *spec)
{
    static const char *const labels[] = {"inputs", "outputs", "workspace", "unchecked"};
    return labels[spec->unchecked ? G_N_ELEMENTS(labels) - 1 : spec->role];
}

static void draw_specs(const Problem *problem, Rect *area)
{
    int names = 0, shapes = 0, formats = 0;
    for (int i = 0; i < problem->tensor_count; i++) {
        const TensorSpec *spec = &problem->tensors[i];
        names = MAX(names, draw_width(spec->name));
        formats = MAX(formats, draw_width(spec->format->name));
        shapes = MAX(shapes, draw_width(layout_shape_text(&spec->layout).text));
    }
    for (int i = 0; i < problem->tensor_count; i++) {
        const TensorSpec *spec = &problem->tensors[i];
        Pen pen =
            labelled(area, i && role_label(spec - 1) == role_label(spec) ? "" : role_label(spec));
        pen_column(&pen, STYLE_STRONG, names + 2, spec->name);
        pen_column(&pen, STYLE_ACCENT, formats + 2, spec->format->name);
        pen_column(&pen, STYLE_PLAIN, shapes + 2, layout_shape_text(&spec->layout).text);
        pen_text(&pen, STYLE_FAINT, spec->generator ? generator_text(spec->generator) : "");
        ShortString axes = axis_list(spec, spec->layout.rank);
        if (axis_names_tell(spec) && draw_width(axes.text) + 4 <= pen_room(&pen))
            pen_print(&pen, STYLE_FAINT, "%s[%s]", spec->generator ? "  " : "", axes.text);
    }
}

static void draw_kernel(const Problem *problem, Rect *area)
{
    const KernelChoice *choice = &problem->choices[problem->chosen];
    Pen pen = labelled(area, "kernel");
    pen_text(&pen, STYLE_STRONG, choice->name);
    if (problem->choice_count > 1)
        pen_print(&pen, STYLE_FAINT, "  one of %d", problem->choice_count);
    if (choice->unsupported) {
        pen = labelled(area, "");
        pen_print(&pen, STYLE_WARNING, "unsupported: %s", choice->unsupported->message);
    }
    for (int i = 0; i < MIN(problem->kernel.step_count, 4); i++) {
        const StepSpec *step_spec = &problem->kernel.steps[i];
        if (step_spec->kind != STEP_SPEC_LAUNCH)
            continue;
        Layout grid = {.rank = 3}, block = {.rank = 3};
        memcpy(grid.shape, step_spec->grid, sizeof step_spec->grid);
        memcpy(block.shape, step_spec->block, sizeof step_spec->block);
        pen = labelled(area, "launch");
        pen_print(&pen, STYLE_PLAIN, "%s blocks of %s", layout_shape_text(&grid).text,
                  layout_shape_text(&block).text);
    }
}

static void draw_config(const Config *config, Rect *area)
{
    Pen pen = pen_next(area);
    pen_text(&pen, STYLE_HEADING, config_name(config));
    if (!g_str_equal(config_name(config), config_operation(config)))
        pen_print(&pen, STYLE_FAINT, "  extends %s", config_operation(config));
    if (config_description(config))
        draw_paragraph(area, STYLE_PLAIN, config_description(config));
    rect_take_top(area, 1);
}

static void draw_case(const State *state, Rect area)
{
    draw_config(case_config(state->edits->selected), &area);
    draw_specs(state->problem, &area);
    draw_kernel(state->problem, &area);
    rect_take_top(&area, 1);
    const ResultSummary *summary = tree_summary(state->node, state->edits->number);
    if (summary && summary->explanation) {
        draw_paragraph(&area,
                       result_summary_is_bad(summary->verdict) && !summary->stale ? STYLE_WARNING
                                                                                  : STYLE_FAINT,
                       summary->explanation);
        rect_take_top(&area, 1);
    }
    if (summary && summary->has_power) {
        ShortString text = text_short("This pass %s.", power_text(&summary->power).text);
        draw_paragraph(&area, power_is_weak(&summary->power) ? STYLE_WARNING : STYLE_FAINT,
                       text.text);
        rect_take_top(&area, 1);
    }
    draw_advice(&area, DO_OPEN, summary ? "run it again, to see its tensors" : "run this case");
    draw_advice(&area, DO_NEXT_PANE, "edit its parameters");
    draw_advice(&area, DO_HELP, "list every key");
}

static void draw_failures(const TreeNode *node, Rect *area)
{
    for (guint i = 0; node->children && i < node->children->len && area->height; i++)
        draw_failures(node->children->pdata[i], area);
    if (node->error) {
        Pen pen = pen_next(area);
        pen_column(&pen, STYLE_WARNING, 7, result_summary_style(VERDICT_ERROR)->mark);
        pen_print(&pen, STYLE_STRONG, "%s  ", node->name);
        pen_text(&pen, STYLE_FAINT, node->error->message);
    }
    bool any = node->summaries && result_summary_is_bad(tree_verdict(node));
    for (int64_t number = 0; any && number < node->case_count && area->height; number++) {
        const ResultSummary *summary = tree_summary(node, number);
        if (!summary || !result_summary_is_bad(summary->verdict))
            continue;
        Pen pen = pen_next(area);
        const VerdictStyle *verdict_style = result_summary_style(summary->verdict);
        pen_column(&pen, summary->stale ? STYLE_FAINT : verdict_style->text, 7,
                   verdict_style->mark);
        pen_print(&pen, STYLE_STRONG, "%s  ", case_label(summary->origin));
        pen_text(&pen, STYLE_FAINT, summary->explanation ? summary->explanation : "");
    }
}

static void draw_group(const TreeNode *node, Rect area)
{
    if (node->children) {
        Pen pen = pen_next(&area);
        pen_print(&pen, STYLE_HEADING, "%s/", node->name);
        rect_take_top(&area, 1);
    } else {
        draw_config(node->configs->pdata[0], &area);
    }
    ShortString all = text_short("run its %s cases", text_count(node->case_count).text);
    draw_advice(&area, DO_OPEN, node->children ? "run every case in this folder" : all.text);
    draw_advice(&area, DO_FOLD, "fold or unfold it");
    if (tree_verdict(node) < VERDICT_COUNT && result_summary_is_bad(tree_verdict(node))) {
        draw_advice(&area, DO_NEXT_FAILURE, "open the next case that failed");
        draw_advice(&area, DO_RUN_FAILURES, "run every failed case again");
    }
    rect_take_top(&area, 1);
    draw_failures(node, &area);
}

void placeholder_draw(State *state, Rect area)
{
    const Error *error = state_error(state);
    area = rect_inset(area, area.width > 60 ? 2 : 1, area.height > 20);
    if (state->problem && !error)
        area.width = MIN(area.width, TEXT_WIDTH_LIMIT);
    if (error)
        draw_error(state, error, area);
    else if (state->problem)
        draw_case(state, area);
    else if (state->node)
        draw_group(state->node, area);
    else
        placeholder_draw_text(area, "No config is selected.");
}
