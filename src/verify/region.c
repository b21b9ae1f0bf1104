#include "verify/region.h"

#include "tensor/simd.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    MAX_RUNS = 5,
    BLOCK = 1 << 14, /* of marks that are counted, or passed over, together */
    LONGEST_PERIOD = 1024,
    /* Enough indices to show any period. */
    PERIOD_SAMPLES = 1 << 18,
};

/* A pattern is reported only if randomly placed elements would form it with a probability below
 * about exp(-MIN_LOG_ODDS). */
#define MIN_LOG_ODDS 7.0

/* The elements, and how many of them have each index along each axis. */
typedef struct {
    const TensorSpec *spec;
    Layout shape;
    const uint8_t *marks;
    int least, most;
    int64_t elements, count;
    uint32_t *counts[RANK_LIMIT];
} Histogram;

/* Some of the indices along one axis. */
typedef struct {
    char text[256]; /* empty if they show no pattern */
    int64_t first, last, period, extent;
    int64_t gap;     /* the longest run of a period that the text leaves out */
    double coverage; /* the share of the axis that the text takes in */
} AxisPattern;

VECTORIZED static int count_block(const uint8_t *marks, int count, uint8_t least, uint8_t most)
{
    int members = 0;
#pragma omp simd reduction(+ : members)
    for (int i = 0; i < count; i++)
        members += (uint8_t)(marks[i] - least) <= (uint8_t)(most - least);
    return members;
}

int64_t region_count(const uint8_t *marks, int64_t count, int least, int most)
{
    int64_t members = 0;
    for (int64_t done = 0; done < count; done += BLOCK)
        members += count_block(marks + done, (int)MIN(BLOCK, count - done), least, most);
    return members;
}

static bool is_member(const Histogram *histogram, int64_t flat)
{
    return histogram->marks[flat] >= histogram->least && histogram->marks[flat] <= histogram->most;
}

static int64_t count_members(const Histogram *histogram, int64_t first, int64_t count)
{
    return region_count(histogram->marks + first, count, histogram->least, histogram->most);
}

/* The first index from `start` whose byte is `value`, or else `extent`. */
static int64_t find_byte(const uint8_t *hit, int64_t start, int64_t extent, int value)
{
    const uint8_t *found = memchr(hit + start, value, extent - start);
    return found ? found - hit : extent;
}

/* Writes "0, 4 to 7 and 9", or as much of it as MAX_RUNS allows. Counts the runs, up to one more
 * than that. */
static int64_t list_runs(const uint8_t *hit, int64_t extent, GString *text)
{
    int64_t runs = 0;
    gssize comma = -1;
    for (int64_t start, end = 0;
         (start = find_byte(hit, end, extent, 1)) < extent && ++runs <= MAX_RUNS;) {
        end = find_byte(hit, start, extent, 0);
        comma = runs > 1 ? (gssize)text->len : -1;
        g_string_append_printf(text, "%s%" PRId64, runs > 1 ? ", " : "", start);
        if (end - 1 > start)
            g_string_append_printf(text, " to %" PRId64, end - 1);
    }
    if (runs > MAX_RUNS)
        g_string_append(text, ", ...");
    else if (comma >= 0)
        g_string_insert(g_string_erase(text, comma, 1), comma, " and");
    return runs;
}

/* Marks the residues, modulo `period`, of the indices that are hit. Returns how many there are,
 * or 0 if chance could have left the other residues empty. */
static int64_t fold(const uint8_t *hit, const AxisPattern *range, int64_t count, int64_t period,
                    uint8_t *residues)
{
    g_assert(period >= 2 && period <= LONGEST_PERIOD);
    int64_t last = MIN(range->last, range->first + PERIOD_SAMPLES);
    int64_t hits = 0, used = 0, gaps = 0;
    memset(residues, 0, period);
    for (int64_t i = range->first; i <= last && used < period; i++) {
        hits += hit[i];
        used += hit[i] && !residues[i % period];
        residues[i % period] |= hit[i];
    }
    if (used == period || hits == used)
        return 0;
    int64_t excluded = 0;
    for (int64_t i = range->first; i <= last; i++) {
        gaps += !hit[i] && residues[i % period];
        excluded += !residues[i % period];
    }
    bool spans_axis = range->first < period && range->extent - range->last <= period;
    bool repeats = hits >= 2 * used || excluded >= 2 * (period - used);
    /* Two runs of indices would have a period whatever their distance. */
    if (gaps == 0 && repeats && count >= 4 && (hits >= 3 * used || spans_axis))
        return used;
    double choices =
        lgamma((double)period + 1) - lgamma((double)used + 1) - lgamma((double)(period - used) + 1);
    double log_odds = (double)hits * log((double)period / (double)used) - choices;
    return repeats && log_odds > MIN_LOG_ODDS + 3 ? used : 0;
}

static int64_t longest_gap(const uint8_t *residues, int64_t period)
{
    int64_t longest = 0;
    for (int64_t i = 0, run = 0; i < 2 * period; i++) {
        run = residues[i % period] ? 0 : run + 1;
        longest = MAX(longest, run);
    }
    return longest;
}

static void find_period(const uint8_t *hit, int64_t count, const char *noun, AxisPattern *pattern)
{
    double best = 1;
    for (int64_t period = 2; period <= MIN(pattern->last - pattern->first, LONGEST_PERIOD);
         period++) {
        int64_t odd = period >> __builtin_ctzll(period);
        uint8_t residues[LONGEST_PERIOD];
        int64_t used = period <= 34 || odd <= 3 ? fold(hit, pattern, count, period, residues) : 0;
        double coverage = (double)used / (double)period;
        if (!used || (pattern->period && coverage > 0.75 * best))
            continue;
        g_autoptr(GString) list = g_string_new(NULL);
        /* A long list of residues would fit anything that has only a few periods, or few gaps. */
        if (list_runs(residues, period, list) > MAX_RUNS &&
            (pattern->last - pattern->first < 8 * period || coverage > 0.5))
            continue;
        g_snprintf(pattern->text, sizeof pattern->text, "where %s %% %" PRId64 " is %s", noun,
                   period, list->str);
        pattern->period = period;
        pattern->gap = longest_gap(residues, period);
        pattern->coverage = best = coverage;
    }
}

/* `hit` marks the indices that `count` elements have. */
static AxisPattern pattern_of(const uint8_t *hit, int64_t extent, int64_t count,
                              const TensorSpec *spec, int axis)
{
    AxisPattern pattern = {.last = extent - 1, .extent = extent, .coverage = 1};
    int64_t hits = region_count(hit, extent, 1, 1);
    if (hits == 0 || hits == extent)
        return pattern;
    pattern.first = find_byte(hit, 0, extent, 1);
    pattern.last = (const uint8_t *)memrchr(hit, 1, extent) - hit;
    g_autoptr(GString) list = g_string_new(NULL);
    int64_t runs = list_runs(hit, extent, list);
    /* The two edges of an axis are no period. */
    if (runs > 2 || (runs == 2 && (pattern.first > 0 || pattern.last < extent - 1)))
        find_period(hit, count, axis_noun(spec, axis, false).text, &pattern);
    if (pattern.period)
        return pattern;

    double coverage = (double)hits / (double)extent;
    double choices = (double)(runs - 1) * log((double)extent);
    bool solid = runs == 1 && coverage <= 0.5 && (pattern.first == 0 || pattern.last == extent - 1);
    if (runs > MAX_RUNS || (!solid && -(double)count * log(coverage) < MIN_LOG_ODDS + choices)) {
        coverage = (double)(pattern.last - pattern.first + 1) / (double)extent;
        if (-(double)count * log(coverage) < MIN_LOG_ODDS)
            return pattern;
        g_string_printf(list, "%" PRId64 " to %" PRId64, pattern.first, pattern.last);
    }
    g_snprintf(pattern.text, sizeof pattern.text, "in %s %s", axis_noun(spec, axis, hits > 1).text,
               list->str);
    pattern.coverage = coverage;
    return pattern;
}

static void add_pattern(Region *region, const AxisPattern *pattern, const char *joint, int axis,
                        int64_t extent)
{
    if (*region->text)
        g_strlcat(region->text, joint, sizeof region->text);
    g_strlcat(region->text, pattern->text, sizeof region->text);
    region->axes |= axis == AXIS_FLAT ? 0 : 1U << axis;
    *(axis == AXIS_FLAT ? &region->flat_gap : &region->gaps[axis]) = pattern->gap;
    double width = (double)(pattern->last - pattern->first + 1) / (double)extent;
    double before = (double)(region->range.last - region->range.first + 1) /
                    (double)MAX(region->range.extent, 1);
    if (region->range.extent && (region->range.period || (!pattern->period && width > before)))
        return;
    region->kind = pattern->period ? REGION_PERIODIC : REGION_BOUNDED;
    region->range = (AxisRange){.axis = axis,
                                .extent = extent,
                                .first = pattern->first,
                                .last = pattern->last,
                                .period = pattern->period};
}

ShortString region_index_text(const TensorSpec *spec, int axis, const uint8_t *hit)
{
    int64_t extent = spec->layout.shape[axis], hits = 0;
    for (int64_t i = 0; i < extent; i++)
        hits += hit[i];
    g_autoptr(GString) list = g_string_new(NULL);
    int64_t runs = list_runs(hit, extent, list);
    AxisPattern pattern = runs > 2 ? pattern_of(hit, extent, hits, spec, axis) : (AxisPattern){0};
    if (pattern.period && pattern.first < pattern.period && extent - pattern.last <= pattern.period)
        return text_short("the elements of %s %s", spec->name, pattern.text);
    return text_short("%s %s of %s", axis_noun(spec, axis, hits > 1).text, list->str, spec->name);
}

/* The indices along an axis that more than `floor` of the elements have. */
static AxisPattern axis_pattern(const Histogram *histogram, int axis, uint32_t floor)
{
    int64_t extent = histogram->shape.shape[axis];
    g_autofree uint8_t *hit = g_malloc(extent);
    for (int64_t i = 0; i < extent; i++)
        hit[i] = histogram->counts[axis][i] > floor;
    return pattern_of(hit, extent, histogram->count, histogram->spec, axis);
}

/* Each of these describes the elements if it can, and returns the share of the tensor that the
 * description takes in. */

static double as_box(const Histogram *histogram, Region *region)
{
    double coverage = 1;
    for (int axis = 0; axis < histogram->shape.rank; axis++) {
        AxisPattern pattern = axis_pattern(histogram, axis, 0);
        if (*pattern.text)
            add_pattern(region, &pattern, " and ", axis, histogram->shape.shape[axis]);
        coverage *= pattern.coverage;
    }
    return coverage;
}

static double as_flat(const Histogram *histogram, Region *region)
{
    g_autofree uint8_t *hit = g_malloc0(histogram->elements);
#pragma omp parallel for if (histogram->elements > 64 * BLOCK)
    for (int64_t first = 0; first < histogram->elements; first += BLOCK) {
        int64_t count = MIN(BLOCK, histogram->elements - first);
        for (int64_t i = count_members(histogram, first, count) ? 0 : count; i < count; i++)
            hit[first + i] = is_member(histogram, first + i);
    }
    AxisPattern pattern =
        pattern_of(hit, histogram->elements, histogram->count, histogram->spec, AXIS_FLAT);
    if (*pattern.text)
        add_pattern(region, &pattern, "", AXIS_FLAT, histogram->elements);
    return pattern.coverage;
}

static uint32_t middle_count(const Histogram *histogram, int axis)
{
    uint32_t least = UINT32_MAX, most = 0;
    for (int64_t i = 0; i < histogram->shape.shape[axis]; i++) {
        least = MIN(least, histogram->counts[axis][i]);
        most = MAX(most, histogram->counts[axis][i]);
    }
    return least + (most - least) / 2;
}

/* Whole slices along several axes: a frame, the last tiles both ways, the seams between tiles. */
static double as_slices(const Histogram *histogram, Region *region)
{
    const Layout *shape = &histogram->shape;
    uint32_t floors[RANK_LIMIT] = {0};
    double clear = 1;
    for (int axis = 0; axis < shape->rank; axis++) {
        floors[axis] = middle_count(histogram, axis);
        double slice = (double)histogram->elements / (double)shape->shape[axis];
        AxisPattern pattern = axis_pattern(histogram, axis, floors[axis]);
        if (!*pattern.text || floors[axis] < slice / 4) {
            floors[axis] = UINT32_MAX;
            continue;
        }
        region->is_union = *region->text;
        add_pattern(region, &pattern, " or ", axis, shape->shape[axis]);
        clear *= 1 - pattern.coverage;
    }
    int last = shape->rank - 1;
    int64_t columns = shape->shape[last];
    for (int64_t start = 0; start < histogram->elements; start += columns) {
        int64_t index[RANK_LIMIT];
        bool covered = !count_members(histogram, start, columns);
        if (!covered)
            layout_index(shape, start, index);
        for (int axis = 0; !covered && axis < last; axis++)
            covered = histogram->counts[axis][index[axis]] > floors[axis];
        for (int64_t column = 0; !covered && column < columns; column++)
            if (is_member(histogram, start + column) &&
                histogram->counts[last][column] <= floors[last])
                return 1;
    }
    return 1 - clear;
}

static double as_triangle(const Histogram *histogram, Region *region)
{
    static const char *const sides[] = {NULL,    "below", "on",           "on and below",
                                        "above", "off",   "on and above", NULL};
    const Layout *shape = &histogram->shape;
    int64_t rows = shape->shape[shape->rank - 2], columns = shape->shape[shape->rank - 1];
    int64_t sizes[3] = {0};
    int seen = 0;
    for (int64_t line = 0; line < histogram->elements / columns && seen != 7; line++) {
        int64_t row = line % rows;
        const int64_t edges[] = {0, MIN(row, columns), MIN(row + 1, columns), columns};
        for (int side = 0; side < 3; side++) {
            int64_t length = edges[side + 1] - edges[side];
            sizes[side] += length;
            if (!(seen >> side & 1) &&
                count_members(histogram, line * columns + edges[side], length))
                seen |= 1 << side;
        }
    }
    int64_t size =
        (seen & 1 ? sizes[0] : 0) + (seen & 2 ? sizes[1] : 0) + (seen & 4 ? sizes[2] : 0);
    double coverage = (double)size / (double)histogram->elements;
    if (!sides[seen] || histogram->count < size / 2 ||
        -(double)histogram->count * log(coverage) < MIN_LOG_ODDS)
        return 1;
    region->kind = REGION_BOUNDED;
    g_snprintf(region->text, sizeof region->text, "%s the diagonal", sides[seen]);
    return coverage;
}

static int64_t fill_histogram(Histogram *histogram)
{
    const Layout *shape = &histogram->shape;
    int last = shape->rank - 1;
    int64_t first = -1, columns = shape->shape[last];
    for (int axis = 0; axis <= last; axis++)
        histogram->counts[axis] = g_new0(uint32_t, shape->shape[axis]);
    for (int64_t start = 0; start < histogram->elements; start += columns) {
        int64_t count = count_members(histogram, start, columns), index[RANK_LIMIT];
        if (!count)
            continue;
        uint32_t *along = histogram->counts[last];
        const uint8_t *marks = histogram->marks + start, least = histogram->least,
                      width = histogram->most - histogram->least;
#pragma omp simd
        for (int64_t column = 0; column < columns; column++)
            along[column] += (uint8_t)(marks[column] - least) <= width;
        for (int64_t column = 0; first < 0; column++)
            first = is_member(histogram, start + column) ? start + column : -1;
        layout_index(shape, start, index);
        for (int axis = 0; axis < last; axis++)
            histogram->counts[axis][index[axis]] += count;
        histogram->count += count;
    }
    return first;
}

Region region_of(const TensorSpec *spec, const uint8_t *marks, int least, int most)
{
    g_assert(least <= most);
    static double (*const views[])(const Histogram *, Region *) = {as_box, as_flat, as_slices,
                                                                   as_triangle};
    const Layout *layout = &spec->layout;
    Layout shape =
        layout->rank ? layout_packed(layout) : (Layout){.rank = 1, .shape = {1}, .strides = {1}};
    Histogram histogram = {.spec = spec,
                           .shape = shape,
                           .marks = marks,
                           .least = least,
                           .most = most,
                           .elements = layout_elements(&shape)};
    int64_t first = fill_histogram(&histogram);
    Region best = {.kind = REGION_SCATTERED, .text = "scattered"};
    double narrowest = 1;
    size_t view_count = shape.rank > 1 ? G_N_ELEMENTS(views) : 1;
    if (histogram.count == histogram.elements)
        best = (Region){.kind = REGION_EVERYWHERE, .text = "everywhere"};
    for (size_t i = 0; i < view_count && histogram.count && histogram.count < histogram.elements;
         i++) {
        Region region = {.kind = REGION_SCATTERED};
        double coverage = views[i](&histogram, &region);
        /* A later view has to be clearly tighter than a simpler one. */
        if (coverage < 1 && (narrowest == 1 || coverage < 0.8 * narrowest)) {
            best = region;
            narrowest = coverage;
        }
    }
    for (int axis = 0; axis < shape.rank; axis++)
        g_free(histogram.counts[axis]);
    best.count = histogram.count;
    best.coverage = narrowest;
    best.first_flat = first;
    return best;
}
