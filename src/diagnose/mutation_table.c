/* The mutations that are worth trying on a problem. */
#include "diagnose/mutation.h"
#include "verify/axis_names.h"
#include "verify/region.h"

#include <inttypes.h>

enum {
    LARGEST_TILE = 2048
};

/* Low enough to vanish from a maximum or under exp. */
#define VERY_LOW (-1e30)

typedef struct {
    const Problem *problem;
    const TensorSpec *output;
    int wave;
    const unsigned *summed;
    GArray *list;

    int spec;
    const TensorSpec *input;
    int axis;
    int64_t extent;
} Builder;

static void add(const Builder *builder, InputMutation mutation)
{
    mutation.spec = mutation.spec == EVERY_INPUT ? EVERY_INPUT : builder->spec;
    mutation.axis = builder->axis;
    mutation.extent = builder->extent;
    g_array_append_val(builder->list, mutation);
}

static bool same_shape(const Layout *a, const Layout *b)
{
    return a->rank == b->rank && memcmp(a->shape, b->shape, a->rank * sizeof *a->shape) == 0;
}

static bool is_listed(const Builder *builder, const InputMutation *fill)
{
    for (guint i = 0; i < builder->list->len; i++) {
        const InputMutation *other = &g_array_index(builder->list, InputMutation, i);
        if (other->kind == MUTATE_FILL && other->spec == builder->spec &&
            other->axis == builder->axis && other->period == fill->period &&
            other->from == fill->from && other->to == fill->to)
            return true;
    }
    return false;
}

/* Leaves out the indices whose residue is from `from` up to `to`. */
static void add_omission(const Builder *builder, int64_t period, int64_t from, int64_t to,
                         const char *advice)
{
    if (period >= builder->extent) {
        period = builder->extent;
        to = MIN(to, period);
    }
    InputMutation omission = {
        .kind = MUTATE_FILL, .period = period, .from = from, .to = to, .advice = advice};
    if (period < 1 || from < 0 || from >= to || to - from == period ||
        is_listed(builder, &omission))
        return;
    const char *name = builder->input->name;
    ShortString range =
        text_short(to - from > 1 ? "%" PRId64 " to %" PRId64 : "%" PRId64, from, to - 1);
    ShortString noun =
        axis_noun(builder->input, builder->axis, to - from > 1 && period == builder->extent);
    omission.text = period == builder->extent
                        ? text_short("%s %s of %s", noun.text, range.text, name)
                        : text_short("the elements of %s where %s %% %" PRId64 " is %s", name,
                                     noun.text, period, range.text);
    add(builder, omission);
    if (same_shape(&builder->input->layout, &builder->output->layout)) {
        omission.fill = VERY_LOW;
        add(builder, omission);
    }
}

static void add_tails(const Builder *builder)
{
    static const char bounds[] = "Check the bounds of the loop over them.";
    int64_t extent = builder->extent;
    for (int64_t tile = 2; tile <= LARGEST_TILE; tile *= 2)
        add_omission(builder, extent, extent - extent % tile, extent,
                     "That is the remainder after whole tiles: look for a loop count that is "
                     "rounded down.");
    add_omission(builder, extent, extent - 1, extent, bounds);
    add_omission(builder, extent, 0, 1, bounds);
}

/* The widths that threads are grouped by. */
static void add_lanes(const Builder *builder)
{
    static const char lanes[] =
        "Look for a loop that stops halfway, or a reduction that lacks a step.";
    for (int64_t period = 64; period <= LARGEST_TILE; period *= 2)
        add_omission(builder, period, period / 2, period, lanes);
    for (int64_t period = 2; period < 64; period *= 2)
        add_omission(builder, period, period / 2, period,
                     "Look for a loop that steps too far, or a reduction that lacks a step.");
}

static void add_blocks(const Builder *builder)
{
    static const char partial[] =
        "Look for partial results that are overwritten or never combined.";
    static const char count[] = "Check the count of the loop over tiles.";
    int64_t extent = builder->extent;
    for (int64_t tile = 2; tile < extent && tile <= LARGEST_TILE; tile *= 2) {
        int64_t last = (extent - 1) / tile * tile;
        add_omission(builder, extent, last, extent, count);
        add_omission(builder, extent, extent / tile * tile - tile, extent, count);
        add_omission(builder, extent, 0, tile, count);
        add_omission(builder, extent, tile, extent, partial);
        add_omission(builder, extent, 0, last, partial);
    }
    for (int64_t parts = 2; parts <= 8; parts *= 2) {
        int64_t part = (extent + parts - 1) / parts;
        add_omission(builder, extent, part, extent, partial);
        add_omission(builder, extent, 0, part * (parts - 1), partial);
        add_omission(builder, extent, part * (parts - 1), extent, partial);
    }
}

static void add_threads(const Builder *builder)
{
    static const char threads[] = "Check which threads' partial results are combined.";
    const KernelSpec *kernel = &builder->problem->kernel;
    for (int i = 0; i < MIN(kernel->step_count, 3); i++) {
        int64_t block = kernel->steps[i].block[0], wave = builder->wave;
        for (int64_t width = 1; block > 1 && width <= 8; width *= 2) {
            add_omission(builder, block * width, wave * width, block * width, threads);
            add_omission(builder, block * width, (block - wave) * width, block * width, threads);
        }
        int64_t power = block > 1 ? INT64_C(1) << (g_bit_storage(block) - 1) : block;
        add_omission(builder, block, power, block, threads);
        int64_t odd = block > 0 ? block / (block & -block) : 1;
        add_omission(builder, odd, odd - 1, odd,
                     "A tree that halves its width loses a slot when that is odd: start it from a "
                     "power of two.");
        add_omission(builder, block, 32, block, threads);
        add_omission(builder, block, 1, block, threads);
        add_omission(builder, block, 0, 1, threads);
        add_omission(builder, block, 0, block - wave, threads);
        add_omission(builder, block, block - 1, block, threads);
    }
    for (int64_t period = 4; period <= 64; period *= 2) {
        add_omission(builder, period, period - 1, period, "Check the bounds of the inner loop.");
        add_omission(builder, period, 0, 1, "Check the bounds of the inner loop.");
        add_omission(builder, period, 1, period, "Check the step of the loop.");
    }
}

static void add_restride(const Builder *builder, const Layout *layout, int64_t start,
                         ShortString text, const char *advice)
{
    const Layout *own = &builder->input->layout;
    if (start || memcmp(layout->strides, own->strides, own->rank * sizeof *own->strides) != 0)
        add(builder, (InputMutation){.kind = MUTATE_RESTRIDE,
                                     .from = start,
                                     .layout = *layout,
                                     .text = text,
                                     .advice = advice});
}

static void add_wrong_indices(const Builder *builder)
{
    static const char index[] = "Check that index in the load.";
    const char *name = builder->input->name;
    Layout layout = builder->input->layout;
    int axis = builder->axis;
    int64_t stride = layout.strides[axis];
    ShortString noun = axis_noun(builder->input, axis, false),
                nouns = axis_noun(builder->input, axis, true);
    add_restride(builder, &layout, stride, text_short("%s is read one %s late", name, noun.text),
                 index);
    add_restride(builder, &layout, -stride, text_short("%s is read one %s early", name, noun.text),
                 index);
    layout.strides[axis] = -stride;
    add_restride(builder, &layout, (builder->extent - 1) * stride,
                 text_short("the %s of %s are read in reverse", nouns.text, name), index);
    layout.strides[axis] = 0;
    add_restride(builder, &layout, 0, text_short("only %s 0 of %s is ever read", noun.text, name),
                 "Look for an offset that the load lacks.");
}

static bool is_first_summed(const Builder *builder)
{
    int first = 0;
    while (first < builder->spec && !builder->summed[first])
        first++;
    return first == builder->spec;
}

static void add_repeats(const Builder *builder)
{
    static const char advice[] = "Look for a tile offset that the load lacks.";
    const TensorSpec *input = builder->input;
    ShortString nouns = axis_noun(builder->input, builder->axis, true);
    for (int64_t tile = 4; tile < builder->extent && tile <= 512; tile *= 2) {
        add(builder, (InputMutation){.kind = MUTATE_REPEAT,
                                     .period = tile,
                                     .advice = advice,
                                     .text = text_short("the first %" PRId64 " %s of %s are read "
                                                        "again and again",
                                                        tile, nouns.text, input->name)});
        if (is_first_summed(builder))
            add(builder, (InputMutation){.kind = MUTATE_REPEAT,
                                         .spec = EVERY_INPUT,
                                         .period = tile,
                                         .advice = advice,
                                         .text = text_short("the first %" PRId64 " of the %" PRId64
                                                            " terms of "
                                                            "each input are read again and again",
                                                            tile, builder->extent)});
    }
    int rank = input->layout.rank;
    ShortString row = rank > 1 ? axis_noun(input, rank - 2, false) : text_short("row");
    int64_t before = 0;
    for (int64_t tile = 1; builder->axis == rank - 1 && tile <= 1024; tile *= 2) {
        int64_t more = tile == 1 ? 1 : (tile - builder->extent % tile) % tile;
        if (more > before)
            add(builder,
                (InputMutation){.kind = MUTATE_OVERREAD,
                                .to = more,
                                .text = text_short("each %s of %s is read %" PRId64 " past its end",
                                                   row.text, input->name, more),
                                .advice = "Check the bounds of the loop along a row."});
        before = MAX(before, more);
    }
}

static void add_pitch(const Builder *builder, int64_t pitch, int number)
{
    guint before = builder->list->len;
    Layout layout = builder->input->layout;
    int64_t stride = layout.strides[layout.rank - 2];
    layout.strides[layout.rank - 2] = pitch;
    add_restride(builder, &layout, 0,
                 text_short("the %s of %s are read %" PRId64 " elements apart; their stride is "
                            "%" PRId64,
                            axis_noun(builder->input, layout.rank - 2, true).text,
                            builder->input->name, pitch, stride),
                 "Check which stride the load multiplies the row by.");
    if (builder->list->len > before) {
        g_array_index(builder->list, InputMutation, before).is_pitch = true;
        g_array_index(builder->list, InputMutation, before).other = number;
    }
}

static void add_layouts(const Builder *builder)
{
    const Layout *own = &builder->input->layout;
    const char *name = builder->input->name;
    int rank = own->rank;
    if (rank < 2)
        return;
    Layout layout = layout_packed(own);
    add_restride(builder, &layout, 0,
                 text_short("%s is read as if packed, not by its strides", name),
                 "Pass the strides to the kernel, and use them.");
    for (int axis = rank - 2; axis >= 0; axis--) {
        Layout turned = *own;
        turned.shape[axis] = own->shape[axis + 1];
        turned.shape[axis + 1] = own->shape[axis];
        turned = layout_packed(&turned);
        layout = turned;
        layout.strides[axis] = turned.strides[axis + 1];
        layout.strides[axis + 1] = turned.strides[axis];
        add_restride(builder, &layout, 0,
                     axis == rank - 2 ? text_short("%s is read transposed", name)
                                      : text_short("%s is read with %s exchanged", name,
                                                   axis_pair(builder->input, axis, axis + 1).text),
                     "Check which index is multiplied by the stride.");
    }
    layout = *own;
    int64_t start = 0;
    for (int axis = rank - 2; axis < rank; axis++) {
        start += (own->shape[axis] - 1) * own->strides[axis];
        layout.strides[axis] = -own->strides[axis];
    }
    add_restride(builder, &layout, start, text_short("%s is flipped both ways", name),
                 "Check whether its indices should count up or down.");
    for (int i = 0; i < builder->problem->tensor_count; i++) {
        const Layout *other = &builder->problem->tensors[i].layout;
        for (int axis = MAX(other->rank - 2, 0); axis < other->rank; axis++)
            add_pitch(builder, other->shape[axis], i * RANK_LIMIT + axis);
    }
}

static void add_whole(const Builder *builder)
{
    const TensorSpec *input = builder->input;
    InputMutation fill = {
        .kind = MUTATE_FILL,
        .period = builder->extent,
        .to = builder->extent,
        .text = text_short(input->role == ROLE_INPUT ? "%s" : "what %s started with", input->name),
        .advice = "Check that term of the formula, and its load."};
    add(builder, fill);
    fill.fill = 1;
    add(builder, fill);
    for (int i = 0; i < builder->problem->tensor_count; i++) {
        const TensorSpec *other = &builder->problem->tensors[i];
        if (i == builder->spec || !other->generator ||
            mutation_may_be_indices(input) != mutation_may_be_indices(other) ||
            layout_elements(&other->layout) != builder->extent)
            continue;
        if (i > builder->spec)
            add(builder, (InputMutation){.kind = MUTATE_SWAP,
                                         .other = i,
                                         .advice = "Check the order of args.",
                                         .text = text_short("%s and %s change places", input->name,
                                                            other->name)});
        add(builder, (InputMutation){.kind = MUTATE_REPLACE,
                                     .other = i,
                                     .advice = "Check which pointer the load uses.",
                                     .text = text_short("%s is read in place of %s", other->name,
                                                        input->name)});
    }
    add(builder, (InputMutation){
                     .kind = MUTATE_PAIRS,
                     .advice = "Check which half of a pair, or of a byte, comes first.",
                     .text = text_short("neighbouring elements of %s change places", input->name)});
}

/* Inside a function that is not linear, a factor does not show as one on the output. */
static void add_factors(const Builder *builder)
{
    static const struct {
        double factor;
        const char *name, *advice;
    } factors[] = {
        {G_LN2, "ln 2", "Look for an exp2 whose argument lacks the factor log2(e)."},
        {1 / G_LN2, "log2(e)", "Look for that factor before an exp, or twice before an exp2."},
        {-1, "-1", "Check the sign of the argument."},
    };
    const TensorSpec *input = builder->input;
    for (size_t i = 0; input->format->kind == FORMAT_FLOAT && i < G_N_ELEMENTS(factors); i++)
        add(builder, (InputMutation){.kind = MUTATE_SCALE,
                                     .factor = factors[i].factor,
                                     .advice = factors[i].advice,
                                     .text = text_short("%s is multiplied by %s", input->name,
                                                        factors[i].name)});
}

typedef enum {
    EACH_TENSOR,
    EACH_SUMMED_AXIS,
    EACH_OTHER_AXIS,
} Scope;

static void add_each(Builder *builder, void (*family)(const Builder *), Scope scope)
{
    for (builder->spec = 0; builder->spec < builder->problem->tensor_count; builder->spec++) {
        builder->input = &builder->problem->tensors[builder->spec];
        const Layout *layout = &builder->input->layout;
        builder->axis = AXIS_FLAT;
        builder->extent = layout_elements(layout);
        if (!builder->input->generator || builder->extent == 0)
            continue;
        if (scope == EACH_TENSOR)
            family(builder);
        for (int axis = layout->rank - 1; scope != EACH_TENSOR && axis >= 0; axis--) {
            builder->axis = axis;
            builder->extent = layout->shape[axis];
            bool summed = builder->summed[builder->spec] >> axis & 1;
            if (builder->extent > 1 && summed == (scope == EACH_SUMMED_AXIS))
                family(builder);
        }
    }
}

GArray *mutation_table_indices(const Problem *problem, const TensorSpec *output, int wave,
                               const unsigned *summed)
{
    static const struct {
        void (*family)(const Builder *);
        Scope scope;
    } families[] = {
        {add_tails, EACH_SUMMED_AXIS},
        {add_lanes, EACH_SUMMED_AXIS},
        {add_whole, EACH_TENSOR},
        {add_layouts, EACH_TENSOR},
        {add_factors, EACH_TENSOR},
        {add_wrong_indices, EACH_SUMMED_AXIS},
        {add_wrong_indices, EACH_OTHER_AXIS},
        {add_blocks, EACH_SUMMED_AXIS},
        {add_threads, EACH_SUMMED_AXIS},
        {add_repeats, EACH_SUMMED_AXIS},
        {add_tails, EACH_OTHER_AXIS},
        {add_repeats, EACH_OTHER_AXIS},
    };
    Builder builder = {.problem = problem,
                       .summed = summed,
                       .output = output,
                       .wave = wave,
                       .list = g_array_new(FALSE, FALSE, sizeof(InputMutation))};
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++)
        add_each(&builder, families[i].family, families[i].scope);
    return builder.list;
}

static void add_formats(const Builder *builder)
{
    const Format *format = builder->input->format, *other;
    int sharing = 0, first = -1;
    for (int i = builder->problem->tensor_count - 1; i >= 0; i--) {
        const TensorSpec *spec = &builder->problem->tensors[i];
        if (spec->role == ROLE_INPUT && spec->format == format) {
            sharing++;
            first = i;
        }
    }
    for (int i = 0; builder->input->role == ROLE_INPUT && (other = format_at(i)); i++) {
        if (other == format || other->bits != format->bits ||
            (format->bits > 8 && (other->kind == FORMAT_FLOAT) != (format->kind == FORMAT_FLOAT)))
            continue;
        InputMutation recode = {.kind = MUTATE_RECODE, .format = format, .other_format = other};
        recode.advice = format->bits == 8 && other->kind == FORMAT_FLOAT
                            ? "gfx942 has the FNUZ family of fp8, and other GPUs the OCP one; a "
                              "byte is worth half as much under FNUZ."
                            : "Check the type that the load converts from.";
        recode.text = text_short("the bits of %s, which are %s, are read as %s",
                                 builder->input->name, format->name, other->name);
        add(builder, recode);
        recode.spec = EVERY_INPUT;
        recode.text =
            text_short("the bits of every %s input are read as %s", format->name, other->name);
        if (sharing > 1 && first == builder->spec)
            add(builder, recode);
    }
    static const struct {
        int bits;
        const char *name;
    } narrow[] = {{23, "f32"}, {10, "f16 or TF32"}, {7, "bf16"}};
    for (size_t i = 0; first == builder->spec && i < 2 * G_N_ELEMENTS(narrow); i++)
        if (narrow[i / 2].bits < format->mantissa_bits)
            add(builder,
                (InputMutation){.kind = MUTATE_ROUND,
                                .spec = EVERY_INPUT,
                                .to = narrow[i / 2].bits,
                                .cut = i % 2,
                                .format = format,
                                .text = text_short("every %s input is %s to the precision of %s",
                                                   format->name, i % 2 ? "cut" : "rounded",
                                                   narrow[i / 2].name),
                                .advice = "Check the type that holds them."});
}

GArray *mutation_table_formats(const Problem *problem)
{
    Builder builder = {.problem = problem,
                       .list = g_array_new(FALSE, FALSE, sizeof(InputMutation))};
    add_each(&builder, add_formats, EACH_TENSOR);
    return builder.list;
}
