#include "tui/heatmap/error_stats.h"

#include "device/remote_tensor.h"
#include "tui/jobs/task.h"
#include "verify/axis_names.h"
#include "verify/remote_grading.h"

#include <inttypes.h>
#include <math.h>

enum {
    QUICK_ELEMENTS = 1 << 18,
    BINS_PER_DECADE = 2,
    BINS_WITHIN = 2 * BINS_PER_DECADE, /* on each side of zero */
    BINS_BEYOND = 3 * BINS_PER_DECADE + 1,
    SIDE_BINS = BINS_WITHIN + BINS_BEYOND,
    BINS = 2 * SIDE_BINS + 1,
    BUCKETS = 2048, /* histogram buckets along one tensor axis */
    BAR_LIMIT = 256,
};

struct ErrorStats {
    Task task;
    Comparison *comparison;
    bool missed; /* a read did, so the counts are not to be shown */
    int64_t bins[BINS];
    int shifts[RANK_LIMIT];
    int64_t along[RANK_LIMIT][BUCKETS];
};

/* The number of bins between a grade's bin and the middle one: 0 if exact, at most SIDE_BINS. */
static int distance_of(uint8_t grade)
{
    int width = GRADES_PER_DECADE / BINS_PER_DECADE;
    if (grade >= GRADE_WRONG)
        return MIN(BINS_WITHIN + 1 + (grade - GRADE_LIMIT - 1) / width, SIDE_BINS);
    return grade ? MAX(BINS_WITHIN - MAX(GRADE_LIMIT - grade, 0) / width, 1) : 0;
}

static void count_on_host(const ErrorStats *stats, int64_t counts[2][GRADE_COUNT])
{
    const Comparison *comparison = stats->comparison;
    const int64_t misses = handle_misses();
    const uint8_t *grades = comparison_grades(comparison);
    HandleWindow got = {.tensor = comparison->got}, want = {.tensor = comparison->want};
    for (int64_t flat = 0; flat < comparison->elements; flat++) {
        if (flat % HANDLE_CHUNK == 0 && (stats->task.cancelled || handle_misses() != misses))
            return;
        counts[handle_window_at(&got, flat) < handle_window_at(&want, flat)][grades[flat]]++;
    }
}

static void count_along_axes(ErrorStats *stats)
{
    const Comparison *comparison = stats->comparison;
    const Layout *layout = &comparison->spec->layout;
    for (int axis = 0; axis < layout->rank; axis++) {
        while ((layout->shape[axis] - 1) >> stats->shifts[axis] >= BUCKETS)
            stats->shifts[axis]++;
    }
    const uint8_t *grades = comparison_grades(comparison);
    int64_t index[RANK_LIMIT] = {0};
    for (int64_t flat = 0; flat < comparison->elements && !stats->task.cancelled; flat++) {
        for (int axis = 0; grades[flat] >= GRADE_WRONG && axis < layout->rank; axis++)
            stats->along[axis][index[axis] >> stats->shifts[axis]]++;
        for (int axis = layout->rank - 1; axis >= 0 && ++index[axis] == layout->shape[axis]; axis--)
            index[axis] = 0;
    }
}

static void count_errors(Task *task)
{
    ErrorStats *stats = (ErrorStats *)task;
    int64_t counts[2][GRADE_COUNT] = {0}, misses = handle_misses();
    if (remote_tensor_is_in_parts(stats->comparison->want))
        handle_note_miss();
    else if (!remote_grading_count(stats->comparison, counts))
        count_on_host(stats, counts);
    for (int grade = 0; grade < GRADE_NON_FINITE; grade++) {
        stats->bins[SIDE_BINS + distance_of(grade)] += counts[0][grade];
        stats->bins[SIDE_BINS - distance_of(grade)] += counts[1][grade];
    }
    if (stats->comparison->mismatches && handle_misses() == misses)
        count_along_axes(stats);
    stats->missed = handle_misses() != misses;
}

static void release(void *data)
{
    comparison_unref(((ErrorStats *)data)->comparison);
}

void error_stats_free(ErrorStats *stats)
{
    task_release(stats);
}

static void draw_tick(Rect line, int x, const char *text)
{
    Pen pen = pen_at(line, 0);
    pen_skip(&pen, MAX(x - draw_width(text) / 2, 0));
    pen_text(&pen, STYLE_FAINT, text);
}

static void draw_histogram(const ErrorStats *stats, Rect area)
{
    int64_t tallest = 1, below = 0, above = 0;
    for (int bin = 0; bin < BINS; bin++) {
        tallest = MAX(tallest, stats->bins[bin]);
        below += bin < SIDE_BINS ? stats->bins[bin] : 0;
        above += bin > SIDE_BINS ? stats->bins[bin] : 0;
    }
    int width = CLAMP(area.width / BINS, 1, 5);
    area.width = MIN(area.width, MAX(width * BINS, 48));
    Pen title = pen_next(&area);
    pen_text(&title, STYLE_HEADING, "Signed error / allowed  ");
    pen_print(&title, STYLE_FAINT, "%s low, %s high", text_count(below).text,
              text_count(above).text);
    pen_right(&title, STYLE_FAINT, "  log counts");
    Rect ticks = rect_take_bottom(&area, 1);
    for (int bin = 0; bin < BINS; bin++) {
        Rect bar = rect_take_left(&area, width);
        bar.width -= bar.width > 2;
        draw_bar(bar, ABS(bin - SIDE_BINS) > BINS_WITHIN ? STYLE_WARNING : STYLE_ACCENT,
                 log1p(stats->bins[bin]) / log1p(tallest));
    }
    draw_tick(ticks, SIDE_BINS * width + (width - 1) / 2, "0");
    for (int decade = 0; decade <= 3; decade += width > 2 ? 1 : 2) {
        int bins = BINS_WITHIN + decade * BINS_PER_DECADE;
        draw_tick(ticks, (SIDE_BINS - bins) * width, text_short("-%.0f", pow(10, decade)).text);
        draw_tick(ticks, (SIDE_BINS + 1 + bins) * width, text_short("+%.0f", pow(10, decade)).text);
    }
}

static void draw_axis(const ErrorStats *stats, int axis, Pen pen)
{
    const TensorSpec *spec = stats->comparison->spec;
    int64_t extent = spec->layout.shape[axis];
    int shift = stats->shifts[axis], buckets = ((extent - 1) >> shift) + 1;
    int widest = 0;
    for (int other = 0; other < spec->layout.rank; other++)
        widest = MAX(widest, draw_width(axis_label(spec, other).text));
    pen_column(&pen, STYLE_FAINT, widest + 2, axis_label(spec, axis).text);
    pen_text(&pen, STYLE_FAINT, "0 ");
    int room = CLAMP(pen_room(&pen) - (pen_room(&pen) > 60 ? 40 : 24), 1, BAR_LIMIT);
    int per_bar = (buckets + room - 1) / room, bars = (buckets + per_bar - 1) / per_bar, peak = 0;
    double heights[BAR_LIMIT] = {0};
    const int64_t *counts = stats->along[axis];
    for (int bucket = 0; bucket < buckets; bucket++)
        peak = counts[bucket] > counts[peak] ? bucket : peak;
    for (int bucket = 0; bucket < buckets; bucket++)
        heights[bucket / per_bar] =
            fmax(heights[bucket / per_bar], (double)counts[bucket] / counts[peak]);
    pen_bars(&pen, STYLE_WARNING, heights, bars);
    pen_print(&pen, STYLE_FAINT, " %" PRId64 "  ", extent - 1);
    pen_print(&pen, STYLE_PLAIN, "%s %s %" PRId64, text_count(counts[peak]).text,
              shift ? "near" : "at", (int64_t)peak << shift);
}

static int axes_height(const Comparison *comparison)
{
    int rank = comparison->spec->layout.rank;
    return comparison->mismatches && rank ? rank + 1 : 0;
}

int error_stats_height(const Comparison *comparison, int bar_rows)
{
    return bar_rows + 2 + axes_height(comparison) + (bar_rows > 3);
}

void error_stats_draw(ErrorStats **cache, Comparison *comparison, Rect area)
{
    ErrorStats *stats = *cache;
    if (!stats || stats->comparison != comparison) {
        error_stats_free(stats);
        stats = *cache = g_atomic_rc_box_new0(ErrorStats);
        stats->task = (Task){.work = count_errors, .clear = release};
        stats->comparison = comparison_ref(comparison);
        task_start(&stats->task,
                   !comparison->remote_grades && comparison->elements <= QUICK_ELEMENTS);
    }
    if (!stats->task.done) {
        draw_paragraph(&area, STYLE_FAINT, "Counting errors.");
        return;
    }
    if (stats->missed) {
        draw_paragraph(&area, STYLE_FAINT,
                       "The GPU does not hold the values to count errors from.");
        return;
    }
    Rect axes = rect_take_bottom(&area, MIN(axes_height(comparison), area.height - 3));
    rect_take_bottom(&area, area.height > 6);
    draw_histogram(stats, area);
    Pen title = pen_next(&axes);
    pen_text(&title, STYLE_HEADING, "Mismatches along each axis  ");
    pen_text(&title, STYLE_FAINT, "with the peak count");
    for (int axis = 0; axes.height; axis++)
        draw_axis(stats, axis, pen_next(&axes));
}
