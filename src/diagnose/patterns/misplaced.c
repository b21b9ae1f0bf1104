/* A move says where the value that an element holds belongs. Families of moves are tried on a
 * sample: first those that one formula gives, then any reordering of an axis. */
#include "device/remote_tensor.h"
#include "diagnose/patterns/patterns.h"
#include "verify/region.h"

#include <inttypes.h>

enum {
    LARGEST_TILE = 256,
    LOOKUPS = 4,
    MATCHES = 24,
    LONGEST_MAPPED_AXIS = 4096,
    MAPPED_SLICES = 64,
    SLICE_SAMPLES = 12,
    PREFETCHED = 128, /* at a time; about as many as rule a move out */
};

typedef struct Move Move;
struct Move {
    int64_t (*source)(const Move *move, const MismatchSample *sample, int64_t flat);
    int axis, other;
    int64_t amount;
    const int64_t *map;
    bool moves_stores; /* it leaves some places unwritten, too */
    ShortString text;
    const char *advice;
};

typedef struct {
    const MismatchSample *sample;
    Move move;
    int hits;
} Search;

static int64_t index_along(const MismatchSample *sample, int axis, int64_t flat)
{
    const Layout *shape = &sample->shape;
    return axis == AXIS_FLAT ? flat : flat / shape->strides[axis] % shape->shape[axis];
}

/* The element like `flat` but for its index along one axis, or -1. */
static int64_t with_index(const MismatchSample *sample, int axis, int64_t flat, int64_t index)
{
    const Layout *shape = &sample->shape;
    if (axis == AXIS_FLAT)
        return index;
    if (flat < 0 || index < 0 || index >= shape->shape[axis])
        return -1;
    return flat + (index - index_along(sample, axis, flat)) * shape->strides[axis];
}

static int64_t swap_within(const Move *move, const MismatchSample *sample, int64_t flat)
{
    int64_t i = index_along(sample, move->axis, flat), tile = move->amount;
    int64_t j = index_along(sample, move->other, flat);
    flat = with_index(sample, move->axis, flat, i - i % tile + j % tile);
    return with_index(sample, move->other, flat, j - j % tile + i % tile);
}

static int64_t swap_tiles(const Move *move, const MismatchSample *sample, int64_t flat)
{
    int64_t i = index_along(sample, move->axis, flat), tile = move->amount;
    int64_t j = index_along(sample, move->other, flat);
    flat = with_index(sample, move->axis, flat, j - j % tile + i % tile);
    return with_index(sample, move->other, flat, i - i % tile + j % tile);
}

/* Memory holds the tensor as if two axes had changed places in its shape. */
static int64_t swap_layout(const Move *move, const MismatchSample *sample, int64_t flat)
{
    Layout stored = sample->shape;
    stored.shape[move->axis] = sample->shape.shape[move->other];
    stored.shape[move->other] = sample->shape.shape[move->axis];
    stored.strides[move->axis] = sample->shape.strides[move->other];
    stored.strides[move->other] = sample->shape.strides[move->axis];
    return layout_offset(&stored, flat);
}

/* Memory holds rows that start `amount` apart. */
static int64_t repitch(const Move *move, const MismatchSample *sample, int64_t flat)
{
    int64_t offset = layout_offset(&sample->output->spec->layout, flat);
    int64_t columns = sample->shape.shape[sample->shape.rank - 1];
    int64_t row = offset / move->amount, column = offset % move->amount;
    /* Rows that overlap leave the element to whichever was stored last. */
    double got = comparison_element(sample->output, flat).got;
    while (row > 0 && column + move->amount < columns &&
           !mismatch_sample_fits(sample, got, NULL, row * columns + column)) {
        row--;
        column += move->amount;
    }
    return column < columns ? row * columns + column : -1;
}

static int64_t shift(const Move *move, const MismatchSample *sample G_GNUC_UNUSED, int64_t flat)
{
    return flat + move->amount;
}

static int64_t flip_bits(const Move *move, const MismatchSample *sample, int64_t flat)
{
    int64_t index = index_along(sample, move->axis, flat);
    return with_index(sample, move->axis, flat, index ^ move->amount);
}

static int64_t repeat(const Move *move, const MismatchSample *sample, int64_t flat)
{
    int64_t index = index_along(sample, move->axis, flat);
    return with_index(sample, move->axis, flat, index % move->amount);
}

static int64_t reverse(const Move *move, const MismatchSample *sample, int64_t flat)
{
    int64_t index = index_along(sample, move->axis, flat);
    return with_index(sample, move->axis, flat, move->amount - 1 - index);
}

static int64_t look_up(const Move *move, const MismatchSample *sample, int64_t flat)
{
    return with_index(sample, move->axis, flat, move->map[index_along(sample, move->axis, flat)]);
}

static void prefetch_sources(const MismatchSample *sample, const Move *move, int first)
{
    int64_t flats[PREFETCHED], count = 0;
    for (int i = first; i < MIN(first + PREFETCHED, sample->wrong_count); i++) {
        flats[count] = move->source(move, sample, sample->wrong[i].flat);
        count += flats[count] >= 0 && flats[count] < sample->output->elements;
    }
    comparison_prefetch(sample->output, flats, count);
}

/* How many of the sample the move explains; 0 unless that is most of them, and more than luck. */
static int count_hits(const MismatchSample *sample, const Move *move)
{
    int misses = 0;
    double evidence_bits = 0;
    for (int i = 0; i < sample->wrong_count; i++) {
        if (i % PREFETCHED == 0 && sample->output->remote_grades)
            prefetch_sources(sample, move, i);
        const Element *element = &sample->wrong[i];
        int64_t source = move->source(move, sample, element->flat);
        if (!mismatch_sample_fits(sample, element->got, NULL, source)) {
            if (++misses > (1 - MATCH_THRESHOLD) * sample->wrong_count)
                return 0;
        } else if (element->got != 0 && isfinite(element->got)) {
            /* A fit is weak evidence where the bound is wider than the error. */
            double width = comparison_element(sample->output, source).allowed;
            double ratio = MIN(element->ratio, fabs(element->got - element->want) / width);
            evidence_bits += log2(MIN(ratio, 1e6) + 1);
        }
    }
    return evidence_bits > 16 ? sample->wrong_count - misses : 0;
}

static void consider(Search *search, Move move)
{
    if (search->hits == search->sample->wrong_count)
        return;
    int hits = count_hits(search->sample, &move);
    if (hits > search->hits) {
        search->hits = hits;
        search->move = move;
    }
}

static void try_transposes(Search *search)
{
    static const char advice[] = "Look for two indices that changed places in a load or a store.";
    const Layout *shape = &search->sample->shape;
    for (int axis = shape->rank - 2; axis >= 0; axis--) {
        for (int other = shape->rank - 1; other > axis; other--) {
            ShortString axes = axis_pair(search->sample->output->spec, axis, other);
            Move move = {.source = swap_layout, .axis = axis, .other = other, .advice = advice};
            move.text = text_short("it is stored transposed, with %s exchanged", axes.text);
            consider(search, move);
            for (move.amount = 1; move.amount <= LARGEST_TILE; move.amount *= 2) {
                int tile = (int)move.amount;
                move.source = swap_tiles;
                move.text = tile == 1 ? text_short("%s are transposed", axes.text)
                                      : text_short("whole %d x %d tiles are at their transposed "
                                                   "positions, each the right way round",
                                                   tile, tile);
                consider(search, move);
                move.source = swap_within;
                move.text = text_short("each %d x %d tile is transposed, so only its diagonal "
                                       "agrees",
                                       tile, tile);
                consider(search, move);
            }
        }
    }
}

static void try_pitch(Search *search, int64_t pitch)
{
    const Layout *layout = &search->sample->output->spec->layout;
    int64_t stride = layout->strides[layout->rank - 2];
    if (pitch > 0 && pitch != stride)
        consider(search,
                 (Move){.source = repitch,
                        .amount = pitch,
                        .moves_stores = true,
                        .text = text_short(
                            "its %s were stored %" PRId64 " elements apart, and "
                            "their stride is %" PRId64,
                            axis_noun(search->sample->output->spec, layout->rank - 2, true).text,
                            pitch, stride),
                        .advice = "Check which stride the store multiplies the row by."});
}

static void try_pitches(Search *search)
{
    const Problem *problem = search->sample->output->problem;
    const Layout *shape = &search->sample->shape;
    if (shape->rank < 2)
        return;
    for (int i = 0; i < problem->tensor_count; i++) {
        const Layout *layout = &problem->tensors[i].layout;
        for (int axis = 0; axis < layout->rank; axis++) {
            try_pitch(search, layout->shape[axis]);
            try_pitch(search, layout->strides[axis]);
        }
    }
    int64_t columns = shape->shape[shape->rank - 1];
    try_pitch(search, columns - 1);
    try_pitch(search, columns + 1);
    for (int64_t tile = 2; tile <= LARGEST_TILE; tile *= 2)
        try_pitch(search, (columns + tile - 1) / tile * tile);
}

static void try_shift(Search *search, int64_t distance)
{
    const Layout *shape = &search->sample->shape;
    int axis = 0;
    while (axis < shape->rank - 1 && (shape->shape[axis] == 1 || distance % shape->strides[axis]))
        axis++;
    int64_t steps = llabs(distance) / shape->strides[axis];
    ShortString noun = axis == shape->rank - 1
                           ? text_short("element%s", text_plural(steps))
                           : axis_noun(search->sample->output->spec, axis, steps > 1);
    consider(search,
             (Move){.source = shift,
                    .amount = distance,
                    .moves_stores = steps <= 4,
                    .text = text_short("each holds the value that belongs %" PRId64 " %s %s", steps,
                                       noun.text, distance > 0 ? "later" : "earlier"),
                    .advice = "Look for an index or a base pointer that is off by that."});
}

/* A few wrong values are looked up in the reference, nearest first, to learn distances. */
static void try_shifts(Search *search)
{
    const MismatchSample *sample = search->sample;
    const Comparison *output = sample->output;
    HandleWindow later = {.tensor = output->want}, earlier = {.tensor = output->want};
    for (int i = 0; i < LOOKUPS && !search->hits; i++) {
        const Element *element = &sample->wrong[(2 * i + 1) * sample->wrong_count / 2 / LOOKUPS];
        double near = 4 * element->allowed + fabs(element->got) * output->bound.epsilon;
        int64_t reach = MIN(MAX(element->flat, output->elements - 1 - element->flat), MAX_SCANNED);
        for (int64_t distance = 1, matches = 0; distance <= reach && matches < MATCHES;
             distance++) {
            for (int sign = 1; sign >= -1; sign -= 2) {
                int64_t at = element->flat + sign * distance;
                if (at >= 0 && at < output->elements &&
                    fabs(handle_window_at(sign > 0 ? &later : &earlier, at) - element->got) <=
                        near) {
                    try_shift(search, sign * distance);
                    matches++;
                }
            }
        }
    }
}

static void try_formulas(Search *search)
{
    const Layout *shape = &search->sample->shape;
    for (int axis = shape->rank - 1; axis >= AXIS_FLAT; axis--) {
        int64_t extent = axis == AXIS_FLAT ? search->sample->output->elements : shape->shape[axis];
        ShortString noun = axis_noun(search->sample->output->spec, axis, false);
        ShortString nouns = axis_noun(search->sample->output->spec, axis, true);
        consider(search, (Move){.source = reverse,
                                .axis = axis,
                                .amount = extent,
                                .text = text_short("the %s are in reverse order", nouns.text),
                                .advice = "Look for an index that counts from the wrong end."});
        for (int64_t size = 1; size < extent; size *= 2) {
            Move move = {.source = repeat, .axis = axis, .amount = size};
            move.text = size == 1
                            ? text_short("they are copies of %s 0", noun.text)
                            : text_short("they repeat the first %" PRId64 " %s", size, nouns.text);
            move.advice = "Look for a block or batch offset that the loads lack.";
            consider(search, move);
            move.source = flip_bits;
            move.text = size == 1 ? text_short("neighbouring %s are swapped", nouns.text)
                                  : text_short("neighbouring blocks of %" PRId64 " %s are swapped",
                                               size, nouns.text);
            move.advice = "Check how lanes, registers and blocks map to that index.";
            consider(search, move);
            move.amount = 2 * size - 1;
            move.text =
                text_short("each group of %" PRId64 " %s is reversed", 2 * size, nouns.text);
            consider(search, move);
        }
    }
}

static void prefetch_line(const MismatchSample *sample, int axis, int64_t flat)
{
    int64_t extent = sample->shape.shape[axis];
    g_autofree int64_t *flats = g_new(int64_t, extent);
    for (int64_t index = 0; index < extent; index++)
        flats[index] = with_index(sample, axis, flat, index);
    handle_prefetch(sample->output->want, flats, extent);
    handle_prefetch(sample->output->expected.magnitude, flats, extent);
}

/* The index of the slice that the slice through `flat` holds, or -1. */
static int64_t match_slice(const MismatchSample *sample, int axis, int64_t flat)
{
    const Layout *shape = &sample->shape;
    int64_t extent = shape->shape[axis], inner = shape->strides[axis];
    int64_t size = sample->output->elements / extent, own = index_along(sample, axis, flat);
    Element samples[SLICE_SAMPLES] = {comparison_element(sample->output, flat)};
    int count = 1;
    for (int64_t i = 0; i < size && count < SLICE_SAMPLES; i += size / 64 + 1) {
        int64_t at = (i / inner * extent + own) * inner + i % inner;
        if (at != flat && comparison_grades(sample->output)[at] >= GRADE_WRONG)
            samples[count++] = comparison_element(sample->output, at);
    }
    if (count >= 3 && inner > 1 && sample->output->remote_grades)
        prefetch_line(sample, axis, flat);
    for (int64_t index = 0; index < extent && count >= 3; index++) {
        int fitted = 0;
        while (fitted < count &&
               mismatch_sample_fits(sample, samples[fitted].got, NULL,
                                    with_index(sample, axis, samples[fitted].flat, index)))
            fitted++;
        if (fitted == count)
            return index;
    }
    return -1;
}

/* "rows 16 to 31 hold rows 32 to 47", for the first few runs. */
static ShortString describe_map(const TensorSpec *spec, int axis, const int64_t *map)
{
    const Layout *shape = &spec->layout;
    g_autoptr(GString) text = g_string_new(NULL);
    int64_t extent = shape->shape[axis];
    for (int64_t start = 0, runs = 0; start < extent; start++) {
        if (map[start] < 0)
            continue;
        if (++runs > 3) {
            g_string_append(text, ", and so on");
            break;
        }
        int64_t more = 0;
        while (start + more + 1 < extent && map[start + more + 1] == map[start] + more + 1)
            more++;
        ShortString noun = axis_noun(spec, axis, more);
        g_string_append_printf(text, "%s%s %" PRId64, runs > 1 ? ", " : "", noun.text, start);
        if (more)
            g_string_append_printf(text, " to %" PRId64 " hold %" PRId64 " to %" PRId64,
                                   start + more, map[start], map[start] + more);
        else
            g_string_append_printf(text, " holds %" PRId64, map[start]);
        start += more;
    }
    return text_short("%s", text->str);
}

static void try_map(Search *search, int axis, int64_t *map)
{
    enum {
        UNMATCHED = -1,
        UNSEEN = -2
    };
    const MismatchSample *sample = search->sample;
    const Comparison *output = sample->output;
    int64_t extent = sample->shape.shape[axis], slices = 0, unmatched = 0;
    for (int64_t i = 0; i < extent; i++)
        map[i] = UNSEEN;
    for (int64_t flat = 0; flat < output->elements; flat++) {
        if (comparison_grades(output)[flat] < GRADE_WRONG ||
            comparison_grades(output)[flat] > GRADE_FAR)
            continue;
        int64_t index = index_along(sample, axis, flat);
        if (map[index] != UNSEEN)
            continue;
        map[index] = match_slice(sample, axis, flat);
        unmatched += map[index] == UNMATCHED;
        if (unmatched > MAPPED_SLICES / 8 + ++slices / 8)
            return;
    }
    consider(search, (Move){.source = look_up,
                            .axis = axis,
                            .map = map,
                            .text = describe_map(sample->output->spec, axis, map),
                            .advice = "Check how lanes, registers and blocks map to that index."});
}

static int compare_doubles(const void *a, const void *b)
{
    double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

/* With no formula: sorted, the wrong values are the values that are missing. */
static bool is_shuffled(const MismatchSample *sample)
{
    enum {
        MAX_SORTED = 1 << 20
    };
    const Comparison *output = sample->output;
    if (output->unwritten || output->non_finite || output->mismatches > MAX_SORTED)
        return false;
    /* Scattered reads from a device would take too long. */
    if (output->elements > 64 * (int64_t)MAX_SCANNED && output->mismatches > 16 * WRONG_SAMPLES)
        return false;
    g_autofree double *got = g_new(double, output->mismatches);
    g_autofree double *want = g_new(double, output->mismatches);
    double allowed = 0, errors = 0, left = 0;
    int64_t count = 0;
    for (int64_t flat = 0; flat < output->elements; flat++) {
        if (comparison_grades(output)[flat] < GRADE_WRONG)
            continue;
        Element element = comparison_element(output, flat);
        got[count] = element.got;
        want[count++] = element.want;
        allowed += element.allowed;
        errors += fabs(element.got - element.want);
    }
    qsort(got, count, sizeof *got, compare_doubles);
    qsort(want, count, sizeof *want, compare_doubles);
    for (int64_t i = 0; i < count; i++)
        left += fabs(got[i] - want[i]);
    return left <= allowed / 2 && left < errors / 1000;
}

Hypothesis misplaced_detect(const MismatchSample *sample)
{
    const Layout *shape = &sample->shape;
    if (shape->rank == 0 || sample->wrong_count == 0 ||
        remote_tensor_is_in_parts(sample->output->want))
        return (Hypothesis){0};
    Search search = {.sample = sample};
    try_transposes(&search);
    try_pitches(&search);
    try_formulas(&search);
    try_shifts(&search);
    g_autofree int64_t *map = g_new(int64_t, LONGEST_MAPPED_AXIS);
    for (int axis = 0; axis < shape->rank && !search.hits; axis++)
        if (shape->shape[axis] <= LONGEST_MAPPED_AXIS && mismatch_sample_varies(sample))
            try_map(&search, axis, map);
    if (!search.hits && is_shuffled(sample)) {
        search.hits = sample->wrong_count;
        search.move.text = text_short("sorted, they equal the values that are missing");
        search.move.advice = "Check the index of the store; inputs that count up show the order.";
    }
    if (!search.hits)
        return (Hypothesis){0};

    Finding *finding = hypothesis_finding(sample, FINDING_MISPLACED, search.hits);
    finding_append(finding, "%s %s in the wrong place: %s. %s", finding_subject(finding).text,
                   finding_verb(finding, "is a right value", "are right values"),
                   search.move.text.text, search.move.advice);
    Hypothesis hypothesis =
        hypothesis_from_sample(sample, finding, STRENGTH_EXACT_MODEL, search.hits);
    if (search.move.moves_stores && sample->written > sample->output->unwritten / 4)
        hypothesis.share = (double)search.hits / sample->wrong_count;
    hypothesis.located = search.move.map;
    return hypothesis;
}
