#include "tui/heatmap/mipmap.h"

#include "device/remote_tensor.h"
#include "tui/heatmap/palette.h"
#include "tui/heatmap/remote_cells.h"
#include "tui/jobs/task.h"

#include <math.h>
#include <string.h>

enum {
    CHUNK = 1024,
    BLOCK_ELEMENTS = 16,      /* a level has at most one value for this many elements */
    QUICK_ELEMENTS = 1 << 19, /* up to this many, a level is built on the main thread */
    LEVEL_LIMIT = 8,
    DEVICE_PATIENCE = 20000, /* microseconds that a frame waits for a device's level */
};

/* A float and its bits. With the sign bit cleared, the bits sort by magnitude, with NaN highest. */
typedef union {
    float value;
    int32_t bits;
} Sample;

typedef struct {
    Task task;
    Mipmap mipmap;
    Cells blocks;
    Sample *values;
    bool missed; /* a read did, so the values are not to be shown */
} Level;

/* An iterator over the elements that some cells cover. Each step reads one run along the last
 * axis. */
typedef struct {
    const Mipmap *mipmap;
    int64_t low[RANK_LIMIT];
    int64_t high[RANK_LIMIT];
    int64_t index[RANK_LIMIT];
    int last;
    int64_t flat;
    int count; /* elements in this run; 0 before the first */
    Sample run[CHUNK];
} Scan;

static GQueue levels;

static void narrow(const double *wide, int count, float *values)
{
    for (int i = 0; i < count; i++)
        values[i] = plotted_value(wide[i]);
}

static void read_grades(const Layer *layer, int64_t first, int count, float *values)
{
    if (!comparison_has_grades(layer->data)) {
        double scratch[CHUNK];
        narrow(handle_range(layer->remote, first, count, scratch), count, values);
        return;
    }
    const uint8_t *grades = comparison_grades(layer->data) + first;
#pragma omp simd
    for (int i = 0; i < count; i++)
        values[i] = grades[i];
}

static bool is_on_host(const Layer *layer)
{
    return !layer->remote || (layer->read == read_grades && comparison_has_grades(layer->data));
}

static void read_tensor(const Layer *layer, int64_t first, int count, float *values)
{
    double scratch[CHUNK];
    narrow(handle_range(layer->data, first, count, scratch), count, values);
}

static void read_intermediate(const Layer *layer, int64_t first, int count, float *values)
{
    const Intermediate *intermediate = layer->data;
    double scratch[CHUNK];
    narrow(handle_range(intermediate->values, first, count, scratch), count, values);
    if (!intermediate->unwritten)
        return;
    const double *marks = handle_range(intermediate->marks, first, count, scratch);
    for (int i = 0; i < count; i++) {
        if (marks[i] != 0)
            values[i] = (Sample){.bits = PALETTE_UNWRITTEN_BITS}.value;
        else if (isnan(values[i]))
            values[i] = NAN;
    }
}

Layer mipmap_layer_of_intermediate(const Intermediate *intermediate)
{
    return (Layer){.read = read_intermediate, .data = intermediate};
}

Layer mipmap_layer_of_grades(const Comparison *comparison)
{
    return (Layer){.read = read_grades, .data = comparison, .remote = comparison->remote_grades};
}

Layer mipmap_layer_of_tensor(const TensorHandle *tensor)
{
    return (Layer){
        .read = read_tensor, .data = tensor, .remote = remote_tensor_store(tensor) ? tensor : NULL};
}

static inline int32_t magnitude(Sample sample)
{
    return sample.bits & INT32_MAX;
}

static inline void merge(Sample *cell, Sample sample)
{
    cell->bits = magnitude(sample) > magnitude(*cell) ? sample.bits : cell->bits;
}

int64_t mipmap_extent(const Mipmap *mipmap, int side)
{
    return mipmap->axes[side] < 0 ? 1 : mipmap->layout.shape[mipmap->axes[side]];
}

int64_t mipmap_depth(const Mipmap *mipmap)
{
    int64_t slice_elements = mipmap_extent(mipmap, DOWN) * mipmap_extent(mipmap, ACROSS);
    return mipmap->project ? layout_elements(&mipmap->layout) / slice_elements : 1;
}

static void scan_start(Scan *scan, const Mipmap *mipmap, const Cells *cells)
{
    scan->mipmap = mipmap;
    scan->count = 0;
    scan->last = MAX(mipmap->layout.rank - 1, 0);
    for (int axis = 0; axis <= scan->last; axis++) {
        bool whole = mipmap->project && mipmap->layout.rank;
        scan->low[axis] = whole ? 0 : mipmap->index[axis];
        scan->high[axis] = whole ? mipmap->layout.shape[axis] : mipmap->index[axis] + 1;
    }
    for (int side = 0; side < SIDES; side++) {
        int axis = mipmap->axes[side];
        if (axis < 0)
            continue;
        scan->low[axis] = cells->first[side] << cells->shift[side];
        scan->high[axis] = MIN((cells->first[side] + cells->count[side]) << cells->shift[side],
                               mipmap->layout.shape[axis]);
    }
    memcpy(scan->index, scan->low, sizeof scan->index);
}

static bool scan_next(Scan *scan)
{
    int axis = scan->last;
    for (scan->index[axis] += scan->count; scan->index[axis] == scan->high[axis];) {
        scan->index[axis] = scan->low[axis];
        if (--axis < 0)
            return false;
        scan->index[axis]++;
    }
    const Mipmap *mipmap = scan->mipmap;
    scan->count = MIN(scan->high[scan->last] - scan->index[scan->last], CHUNK);
    scan->flat = layout_flat(&mipmap->layout, scan->index);
    mipmap->layer.read(&mipmap->layer, scan->flat, scan->count, &scan->run[0].value);
    return true;
}

/* Merges a run of samples into one row or column of cells. `start` is the position of the run's
 * first sample along that line, and `step` is the stride between the line's cells. */
static void merge_run(Sample *line, int64_t step, const Sample *run, int64_t start, int64_t count,
                      int shift)
{
    for (int64_t i = 0; i < count;) {
        int64_t cell = (start + i) >> shift, end = MIN(((cell + 1) << shift) - start, count);
        Sample worst = line[cell * step];
        for (; i < end; i++)
            merge(&worst, run[i]);
        line[cell * step] = worst;
    }
}

static void reduce(const Mipmap *mipmap, const Cells *cells, Sample *values, const Task *task)
{
    const int64_t steps[SIDES] = {cells->count[ACROSS], 1};
    const int64_t misses = handle_misses();
    Scan scan;
    for (scan_start(&scan, mipmap, cells);
         !(task && task->cancelled) && handle_misses() == misses && scan_next(&scan);) {
        Sample *line = values;
        int along = -1;
        for (int side = 0; side < SIDES; side++) {
            int axis = mipmap->axes[side];
            if (axis == scan.last)
                along = side;
            else if (axis >= 0)
                line += ((scan.index[axis] - scan.low[axis]) >> cells->shift[side]) * steps[side];
        }
        if (along < 0)
            merge_run(line, 0, scan.run, 0, scan.count, g_bit_storage(CHUNK));
        else
            merge_run(line, steps[along], scan.run, scan.index[scan.last] - scan.low[scan.last],
                      scan.count, cells->shift[along]);
    }
}

int64_t mipmap_worst(const Mipmap *mipmap, const Cells *cells)
{
    Cells one = *cells;
    one.count[DOWN] = one.count[ACROSS] = 1;
    int64_t flat = 0;
    int32_t worst = -1;
    const int64_t misses = handle_misses();
    Scan scan;
    for (scan_start(&scan, mipmap, &one); handle_misses() == misses && scan_next(&scan);) {
        for (int i = 0; i < scan.count; i++) {
            if (magnitude(scan.run[i]) > worst) {
                worst = magnitude(scan.run[i]);
                flat = scan.flat + i;
            }
        }
    }
    return flat;
}

static bool reduce_on_device(const Mipmap *mipmap, const Cells *cells, Sample *values)
{
    Scan scan;
    scan_start(&scan, mipmap, cells);
    CellBox box = {.layout = &mipmap->layout,
                   .low = scan.low,
                   .high = scan.high,
                   .cells = cells->count[DOWN] * cells->count[ACROSS]};
    for (int side = 0; side < SIDES; side++) {
        if (mipmap->axes[side] < 0)
            continue;
        box.shifts[mipmap->axes[side]] = cells->shift[side];
        box.steps[mipmap->axes[side]] = side == DOWN ? cells->count[ACROSS] : 1;
    }
    return remote_cells_reduce(mipmap->layer.remote, &box, &values->value);
}

static void build_level(Task *task)
{
    Level *level = (Level *)task;
    level->values = g_new0(Sample, level->blocks.count[DOWN] * level->blocks.count[ACROSS]);
    if (level->mipmap.layer.remote &&
        reduce_on_device(&level->mipmap, &level->blocks, level->values))
        return;
    int64_t misses = handle_misses();
    reduce(&level->mipmap, &level->blocks, level->values, task);
    level->missed = handle_misses() != misses;
}

static void clear_level(void *data)
{
    Level *level = data;
    result_unref(level->mipmap.result);
    g_clear_pointer(&level->mipmap.layer.kept, g_array_unref);
    g_free(level->values);
}

void mipmap_clear_cache(void)
{
    g_queue_clear_full(&levels, task_release);
}

static bool is_small(const Mipmap *mipmap, int down, int across)
{
    return down + across < 8 && mipmap_depth(mipmap) << (down + across) < BLOCK_ELEMENTS;
}

/* The cell size of the level to build: the finest that zooming in from `cells` reaches before cells
 * become small enough to read directly. */
static Cells blocks_for(const Mipmap *mipmap, const Cells *cells)
{
    int down = cells->shift[DOWN], across = cells->shift[ACROSS];
    while ((down || across) && !is_small(mipmap, down - !!down, across - !!across)) {
        down -= !!down;
        across -= !!across;
    }
    return (Cells){.shift = {down, across},
                   .count = {((mipmap_extent(mipmap, DOWN) - 1) >> down) + 1,
                             ((mipmap_extent(mipmap, ACROSS) - 1) >> across) + 1}};
}

/* The cells in view, and half as many again on each side. */
static Cells cells_around(const Mipmap *mipmap, const Cells *cells)
{
    Cells around = *cells;
    for (int side = 0; side < SIDES; side++) {
        int64_t all = ((mipmap_extent(mipmap, side) - 1) >> cells->shift[side]) + 1;
        int64_t margin = cells->count[side] / 2;
        around.first[side] = MAX(cells->first[side] - margin, 0);
        around.count[side] =
            MIN(cells->first[side] + cells->count[side] + margin, all) - around.first[side];
    }
    return around;
}

static bool blocks_cover(const Mipmap *mipmap, const Cells *blocks, const Cells *cells, int side)
{
    int64_t end = MIN((cells->first[side] + cells->count[side]) << cells->shift[side],
                      mipmap_extent(mipmap, side));
    return blocks->shift[side] <= cells->shift[side] &&
           blocks->first[side] << blocks->shift[side] <= cells->first[side] << cells->shift[side] &&
           (blocks->first[side] + blocks->count[side]) << blocks->shift[side] >= end;
}

static bool level_covers(const Level *level, const Mipmap *mipmap, const Cells *cells)
{
    const Mipmap *cached = &level->mipmap;
    for (int axis = 0; !mipmap->project && axis < mipmap->layout.rank; axis++) {
        bool shown = axis == mipmap->axes[DOWN] || axis == mipmap->axes[ACROSS];
        if (!shown && cached->index[axis] != mipmap->index[axis])
            return false;
    }
    return cached->layer.read == mipmap->layer.read && cached->layer.data == mipmap->layer.data &&
           cached->layer.variant == mipmap->layer.variant && cached->project == mipmap->project &&
           memcmp(cached->axes, mipmap->axes, sizeof cached->axes) == 0 &&
           blocks_cover(mipmap, &level->blocks, cells, DOWN) &&
           blocks_cover(mipmap, &level->blocks, cells, ACROSS);
}

static const Level *level_for(const Mipmap *mipmap, const Cells *cells)
{
    for (GList *link = levels.head; link; link = link->next) {
        if (level_covers(link->data, mipmap, cells)) {
            g_queue_unlink(&levels, link);
            g_queue_push_head_link(&levels, link);
            return link->data;
        }
    }
    if (levels.length == LEVEL_LIMIT)
        task_release(g_queue_pop_tail(&levels));
    Level *level = g_atomic_rc_box_new0(Level);
    level->task = (Task){.work = build_level, .clear = clear_level};
    level->mipmap = *mipmap;
    if (is_on_host(&mipmap->layer) && remote_tensor_is_gone(mipmap->layer.remote))
        level->mipmap.layer.remote = NULL;
    bool remote = level->mipmap.layer.remote;
    level->blocks = remote ? cells_around(mipmap, cells) : blocks_for(mipmap, cells);
    result_ref(mipmap->result);
    if (mipmap->layer.kept)
        g_array_ref(mipmap->layer.kept);
    g_queue_push_head(&levels, level);
    int64_t elements =
        mipmap_extent(mipmap, DOWN) * mipmap_extent(mipmap, ACROSS) * mipmap_depth(mipmap);
    task_start(&level->task, !remote && elements <= QUICK_ELEMENTS);
    gint64 deadline = g_get_monotonic_time() + DEVICE_PATIENCE;
    while (remote && !level->task.done && g_get_monotonic_time() < deadline)
        g_usleep(DEVICE_PATIENCE / 100);
    return level;
}

static void read_level(const Level *level, const Cells *cells, Sample *values)
{
    const Cells *blocks = &level->blocks;
    int shift[SIDES];
    int64_t first[SIDES], count[SIDES];
    for (int side = 0; side < SIDES; side++) {
        g_assert(cells->shift[side] >= blocks->shift[side]);
        shift[side] = cells->shift[side] - blocks->shift[side];
        first[side] = (cells->first[side] << shift[side]) - blocks->first[side];
        count[side] = MIN(cells->count[side] << shift[side], blocks->count[side] - first[side]);
    }
    for (int64_t row = 0; row < count[DOWN]; row++) {
        merge_run(values + (row >> shift[DOWN]) * cells->count[ACROSS], 1,
                  level->values + (first[DOWN] + row) * blocks->count[ACROSS] + first[ACROSS], 0,
                  count[ACROSS], shift[ACROSS]);
    }
}

static void read_samples(const Mipmap *mipmap, const Cells *cells, float *values)
{
    int64_t index[RANK_LIMIT];
    memcpy(index, mipmap->index, sizeof index);
    for (int64_t i = 0; i < cells->count[DOWN] * cells->count[ACROSS]; i++) {
        const int64_t at[SIDES] = {i / cells->count[ACROSS], i % cells->count[ACROSS]};
        for (int side = 0; side < SIDES; side++) {
            if (mipmap->axes[side] >= 0)
                index[mipmap->axes[side]] = (cells->first[side] + at[side]) << cells->shift[side];
        }
        mipmap->layer.read(&mipmap->layer, layout_flat(&mipmap->layout, index), 1, &values[i]);
    }
}

bool mipmap_read(const Mipmap *mipmap, const Cells *cells, float *values)
{
    g_assert(cells->count[DOWN] > 0 && cells->count[ACROSS] > 0);
    memset(values, 0, cells->count[DOWN] * cells->count[ACROSS] * sizeof *values);
    bool small = is_small(mipmap, cells->shift[DOWN], cells->shift[ACROSS]);
    bool on_host = is_on_host(&mipmap->layer);
    const Level *level = small && on_host ? NULL : level_for(mipmap, cells);
    if (level && level->task.done && !level->missed) {
        read_level(level, cells, (Sample *)values);
        return true;
    }
    if (small)
        reduce(mipmap, cells, (Sample *)values, NULL);
    else if (on_host)
        read_samples(mipmap, cells, values);
    else
        handle_note_miss();
    return small;
}
