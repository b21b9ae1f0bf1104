#include "scaffold/launch_guess.h"

#include "base/text.h"
#include "scaffold/param_names.h"

enum {
    AXES = 3,
    MAX_THREADS = 1024,
    USUAL_THREADS = 256,
    FAR_BLOCK = 1024, /* an index that shows a step smaller than 1 too */
};

static const char AS_LAUNCHED[] = "as the file launches it";

static ShortString index_id(const char *index, int axis)
{
    return text_short("%s.%c", index, "xyz"[axis]);
}

static bool reads_index(const Usage *usage, const char *index, int axis)
{
    return json_object_get(usage->indices, index_id(index, axis).text);
}

static bool depends_on(const json_t *formula, const char *index, int axis)
{
    return formula_uses(formula, index_id(index, axis).text);
}

static int block_rank(const Usage *usage)
{
    return 1 + reads_index(usage, "threadIdx", 1);
}

/* How far an index moves from one block to the next along an axis, in blocks with these extents;
 * 0 if that is not a number, or if it moves with another axis too. */
static double find_step(const json_t *index, int axis, const int64_t *block)
{
    double at[2];
    for (int far = 0; far < 2; far++) {
        g_autoptr(Meanings) location = meanings_new();
        meanings_add_id(location, index_id("blockIdx", axis).text,
                        text_short("%d", far * FAR_BLOCK).text);
        for (int each = 0; each < AXES; each++) {
            meanings_add_id(location, index_id("threadIdx", each).text, "0");
            if (block)
                meanings_add_id(location, index_id("blockDim", each).text,
                                text_short("%" G_GINT64_FORMAT, block[each]).text);
        }
        if (!formula_evaluate(index, location, &at[far]))
            return 0;
    }
    return MAX(at[1] - at[0], 0) / FAR_BLOCK;
}

static bool suits(const Usage *usage, double edge)
{
    double most = usage->most_threads ? (double)usage->most_threads : MAX_THREADS;
    return block_rank(usage) == 1 ? edge >= 32 && edge <= most : edge >= 4 && edge * edge <= most;
}

/* Guesses a tile's edge: the factor that multiplies the block index, else the extent of an LDS
 * array, else a common size. */
int launch_guess_edge(const Usage *usage)
{
    for (size_t i = 0; i < json_array_size(usage->positions); i++) {
        double step =
            find_step(json_object_get(json_array_get(usage->positions, i), "index"), 0, NULL);
        if (suits(usage, step))
            return (int)step;
    }
    if (suits(usage, (double)usage->shared_extent))
        return (int)usage->shared_extent;
    int most = usage->most_threads ? (int)MIN(usage->most_threads, MAX_THREADS) : USUAL_THREADS;
    if (block_rank(usage) == 1)
        return most;
    return most < USUAL_THREADS ? 8 : 16;
}

/* Translates the extents of the file's own launch, dropping trailing 1s. Gives none unless all of
 * them translate. */
static bool translate_extents(Size *size, const json_t *dim3, const Meanings *meanings,
                              bool *varies)
{
    for (int axis = 0; axis < AXES; axis++) {
        char *extent = formula_translate(formula_field(dim3, text_short("%c", "xyz"[axis]).text),
                                         meanings, varies);
        if (!extent) {
            g_ptr_array_set_size(size->extents, 0);
            return false;
        }
        g_ptr_array_add(size->extents, extent);
    }
    while (size->extents->len > 1 && g_str_equal(size->extents->pdata[size->extents->len - 1], "1"))
        g_ptr_array_remove_index(size->extents, size->extents->len - 1);
    size->comment = AS_LAUNCHED;
    return true;
}

/* An extent that the caller chooses gets a usual value, which the grid can then follow. */
static void draft_block(Size *block, const Kernel *kernel, Meanings *meanings, bool *varies)
{
    const json_t *launched = json_object_get(kernel->launch, "block");
    if (translate_extents(block, launched, meanings, varies))
        return;
    ShortString edge = text_short("%d", launch_guess_edge(&kernel->usage));
    for (int axis = 0; axis < block_rank(&kernel->usage); axis++) {
        const json_t *extent = formula_field(launched, axis ? "y" : "x");
        g_autofree char *known = formula_translate(extent, meanings, NULL);
        if (!known)
            meanings_add(meanings, extent, edge.text);
    }
    if (!translate_extents(block, launched, meanings, varies))
        for (int axis = 0; axis < block_rank(&kernel->usage); axis++)
            g_ptr_array_add(block->extents, g_strdup(edge.text));
    block->comment = "guess";
}

/* The product of the extents, each of which is also stored; 0 unless all are numbers. */
static int64_t count_threads(const Size *size, int64_t *extents)
{
    int64_t product = 1;
    for (guint axis = 0; axis < AXES; axis++) {
        guint64 number = 0;
        const char *text = axis < size->extents->len ? size->extents->pdata[axis] : "1";
        g_ascii_string_to_unsigned(text, 10, 1, G_MAXUINT16, &number, NULL);
        product *= (int64_t)number;
        extents[axis] = number ? (int64_t)number : USUAL_THREADS;
    }
    return product;
}

static char *cover(const char *extent, double step, const json_t *index, const Size *block)
{
    if (step == 1)
        return g_strdup(extent);
    g_autofree char *dividend =
        g_strdup_printf(g_regex_match_simple(" [^*]* ", extent, 0, 0) ? "(%s)" : "%s", extent);
    /* count_threads put a number in the place of an extent that is an expression. */
    const char *own = block->extents->pdata[0];
    if (step == USUAL_THREADS && !g_ascii_isdigit(*own) && depends_on(index, "blockDim", 0))
        return g_strdup_printf("ceil(%s / (%s))", dividend, own);
    return g_strdup_printf("ceil(%s / %.10g)", dividend, step);
}

static char *guess_blocks(const Usage *usage, int axis, const Size *block, const Bindings *binding)
{
    int64_t extents[AXES];
    count_threads(block, extents);
    if (!reads_index(usage, "blockIdx", axis))
        return g_strdup("1");
    for (size_t i = 0; i < json_array_size(usage->bounds); i++) {
        const json_t *bound = json_array_get(usage->bounds, i);
        const json_t *index = json_object_get(bound, "index");
        bool varies = false;
        double step = find_step(index, axis, extents);
        g_autofree char *limit =
            formula_translate(json_object_get(bound, "limit"), binding->in_body, &varies);
        if (step > 0 && limit && varies)
            return cover(limit, step, index, block);
    }
    for (size_t i = 0; i < json_array_size(usage->positions); i++) {
        const json_t *position = json_array_get(usage->positions, i);
        const Param *size =
            param_named(binding->operation, json_string_value(json_object_get(position, "name")));
        if (size && size->is_size &&
            find_step(json_object_get(position, "index"), axis, extents) == 1)
            return g_strdup(size->name);
    }
    if (axis == 2)
        return g_strdup("1");

    /* With no bound to go by, the grid covers the output. */
    const json_t *index = NULL;
    const char *name = "";
    double step = 1;
    for (size_t i = 0; step == 1 && i < json_array_size(usage->positions); i++) {
        const json_t *position = json_array_get(usage->positions, i);
        if (find_step(json_object_get(position, "index"), axis, extents) <= 0)
            continue;
        index = json_object_get(position, "index");
        name = json_string_value(json_object_get(position, "name"));
        step = find_step(index, axis, extents);
    }
    bool is_flat = !reads_index(usage, "blockIdx", 1);
    if (!index && !is_flat)
        step = (double)extents[axis];
    bool over_rows = is_flat ? step == 1 : axis == 1;
    if (!is_flat && g_regex_match_simple("row|col", name, G_REGEX_CASELESS, 0))
        over_rows = g_regex_match_simple("row", name, G_REGEX_CASELESS, 0);
    const char *form = is_flat ? "prod(NAME.shape)" : "NAME.shape[-1]";
    g_autoptr(GString) whole = g_string_new(over_rows ? "prod(NAME.shape[:-1])" : form);
    g_string_replace(whole, "NAME", binding->output, 1);
    return cover(whole->str, step, index, block);
}

static void guess_grid(Sizes *sizes, const Usage *usage, const Bindings *binding)
{
    g_ptr_array_set_size(sizes->grid.extents, 0);
    sizes->grid.comment = "guess";
    if (sizes->block.comment == AS_LAUNCHED)
        sizes->block.comment = "from the file's launch";
    /* Without libclang nothing is known about the body, so one thread for each element is
     * assumed. */
    if (!usage->indices) {
        g_ptr_array_add(sizes->grid.extents, g_strdup_printf("ceil(prod(%s.shape) / %d)",
                                                             binding->output, USUAL_THREADS));
        return;
    }
    int rank = AXES;
    while (rank > 1 && !reads_index(usage, "blockIdx", rank - 1))
        rank--;
    for (int axis = 0; axis < rank; axis++)
        g_ptr_array_add(sizes->grid.extents, guess_blocks(usage, axis, &sizes->block, binding));
}

static void draft_shared(Sizes *sizes, const Kernel *kernel, const Meanings *meanings)
{
    char *bytes = formula_translate(json_object_get(kernel->launch, "shared"), meanings, NULL);
    if (!kernel->usage.has_dynamic_shared && (!bytes || g_str_equal(bytes, "0"))) {
        g_free(bytes);
        return;
    }
    int64_t extents[AXES];
    count_threads(&sizes->block, extents);
    sizes->shared.comment = AS_LAUNCHED;
    if (!bytes || g_str_equal(sizes->block.comment, "guess"))
        sizes->shared.comment = "guess: bytes of dynamic shared memory";
    if (!bytes)
        bytes = g_strdup_printf("%" G_GINT64_FORMAT, 8 * extents[0] * extents[1] * extents[2]);
    g_ptr_array_add(sizes->shared.extents, bytes);
}

Sizes launch_guess_sizes(const Kernel *kernel, Bindings *binding)
{
    Sizes sizes = {.block.extents = g_ptr_array_new_with_free_func(g_free),
                   .grid.extents = g_ptr_array_new_with_free_func(g_free),
                   .shared.extents = g_ptr_array_new_with_free_func(g_free)};
    /* A grid of a fixed size suits other shapes only if the kernel strides over it. */
    bool adapts = binding->is_shapeless || reads_index(&kernel->usage, "gridDim", 0);
    draft_block(&sizes.block, kernel, binding->in_launch, &adapts);
    const json_t *grid = json_object_get(kernel->launch, "grid");
    if (!translate_extents(&sizes.grid, grid, binding->in_launch, &adapts) || !adapts)
        guess_grid(&sizes, &kernel->usage, binding);
    else if (sizes.block.comment != AS_LAUNCHED)
        sizes.grid.comment = "guess: the file's own, for that block";
    draft_shared(&sizes, kernel, binding->in_launch);
    int64_t extents[AXES];
    if (count_threads(&sizes.block, extents) <= MAX_THREADS)
        sizes.threads = count_threads(&sizes.block, extents) * count_threads(&sizes.grid, extents);
    return sizes;
}

void launch_guess_clear(Sizes *sizes)
{
    g_ptr_array_unref(sizes->block.extents);
    g_ptr_array_unref(sizes->grid.extents);
    g_ptr_array_unref(sizes->shared.extents);
}
