#include "run/probes.h"

#include <inttypes.h>

enum {
    MIXED_CASES = 96,
    RERUN_CASES = 12, /* of the mixed ones, for each of repeats, the trace and the other wave */
    SMALL = 5,        /* what the other sizes are while one is large */
    ROOMY = 1 << 20,  /* elements that a probe may have, however small the start */
    LARGEST_MIXED = 300,
};

typedef struct {
    const Problem *start;
    const Target *target;
    GArray *dimensions;
    GArray *edges; /* of int64_t: sizes worth trying, most telling first */
    GRand *random;
    GHashTable *seen;
    GArray *families[AUDIT_FAMILY_COUNT];
} Planner;

static void add_edge(GArray *edges, int64_t size)
{
    for (guint i = 0; i < edges->len; i++)
        if (g_array_index(edges, int64_t, i) == size)
            return;
    if (size > 0)
        g_array_append_val(edges, size);
}

static void add_around(GArray *edges, int64_t tile)
{
    add_edge(edges, tile + 1);
    add_edge(edges, tile - 1);
    add_edge(edges, tile);
    add_edge(edges, 2 * tile + 1);
}

static GArray *edges_of(const Problem *problem, const Target *target)
{
    GArray *edges = g_array_new(FALSE, FALSE, sizeof(int64_t));
    add_edge(edges, 1);
    for (int i = 0; i < MIN(problem->kernel.action_count, 4); i++)
        for (int axis = 0; axis < 3; axis++)
            add_around(edges, problem->kernel.actions[i].block[axis]);
    add_around(edges, target->wave);
    const int64_t primes[] = {7, 13, 101, 251};
    for (size_t i = 0; i < G_N_ELEMENTS(primes); i++)
        add_edge(edges, primes[i]);
    for (int64_t tile = 4; tile <= 4096; tile *= 2)
        add_around(edges, tile);
    return edges;
}

static double total_elements(const Problem *problem)
{
    double sum = 0;
    for (int i = 0; i < problem->operand_count; i++)
        sum += (double)layout_elements(&problem->operands[i].layout);
    return sum;
}

/* Whether the kernel takes the case, and it is not much more work than the start. */
static bool is_worth_running(const Planner *planner, Case *selected, bool *valid)
{
    g_autoptr(Problem) problem = problem_resolve(selected, planner->target, NULL);
    *valid = problem && !problem->choices[problem->chosen].unsupported;
    return *valid && total_elements(problem) <= MAX(2 * total_elements(planner->start), ROOMY);
}

static char *describe_sizes(const GArray *dimensions, const GArray *before)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < dimensions->len; i++) {
        const Dimension *dimension = &g_array_index(dimensions, Dimension, i);
        if (dimension->value != g_array_index(before, Dimension, i).value)
            g_string_append_printf(text, "%s%s = %" PRId64, text->len ? ", " : "",
                                   search_dimension_name(dimension).text, dimension->value);
    }
    return g_string_free(text, FALSE);
}

static void add(Planner *planner, AuditFamily family, Case *selected, const char *what)
{
    Probe probe = {family, case_ref(selected), g_strdup(what)};
    g_array_append_val(planner->families[family], probe);
}

/* Returns false if it is too large. One that the rules exclude is added, to be counted. */
static bool add_sizes(Planner *planner, const GArray *dimensions)
{
    g_autoptr(Case) selected = search_with_dimensions(planner->start->origin, dimensions);
    bool valid;
    if (!is_worth_running(planner, selected, &valid) && valid)
        return false;
    char *what = describe_sizes(dimensions, planner->dimensions);
    if (g_hash_table_add(planner->seen, what) && *what)
        add(planner, AUDIT_SIZES, selected, what);
    return true;
}

static void add_one_size(Planner *planner, guint index, int64_t size)
{
    g_autoptr(GArray) dimensions = g_array_copy(planner->dimensions);
    Dimension *all = (Dimension *)dimensions->data;
    if (size < all[index].param->min)
        return;
    all[index].value = size;
    if (add_sizes(planner, dimensions))
        return;
    for (guint i = 0; i < dimensions->len; i++)
        if (i != index)
            all[i].value = MAX(MIN(all[i].value, SMALL), all[i].param->min);
    add_sizes(planner, dimensions);
}

/* Changes the sizes one after another, keeping each change that the rules allow. */
static Case *mix_sizes(Planner *planner, char **what)
{
    g_autoptr(GArray) dimensions = g_array_copy(planner->dimensions);
    guint first = g_rand_int_range(planner->random, 0, (int)dimensions->len);
    for (guint step = 0; step < dimensions->len; step++) {
        Dimension *dimension =
            &g_array_index(dimensions, Dimension, (first + step) % dimensions->len);
        int64_t before = dimension->value;
        for (int attempt = 0; attempt < 4 && dimension->value == before; attempt++) {
            int pick = g_rand_int_range(planner->random, 0, (int)planner->edges->len);
            int64_t size = g_array_index(planner->edges, int64_t, pick);
            if (size > LARGEST_MIXED || size < dimension->param->min)
                continue;
            dimension->value = size;
            g_autoptr(Case) selected = search_with_dimensions(planner->start->origin, dimensions);
            bool valid;
            if (!is_worth_running(planner, selected, &valid))
                dimension->value = before;
        }
    }
    *what = describe_sizes(dimensions, planner->dimensions);
    return search_with_dimensions(planner->start->origin, dimensions);
}

static void plan_sizes(Planner *planner)
{
    for (guint i = 0; i < planner->dimensions->len; i++) {
        int64_t size = g_array_index(planner->dimensions, Dimension, i).value;
        add_one_size(planner, i, size + 1);
        add_one_size(planner, i, size - 1);
    }
    for (guint edge = 0; edge < planner->edges->len; edge++)
        for (guint i = 0; i < planner->dimensions->len; i++)
            add_one_size(planner, i, g_array_index(planner->edges, int64_t, edge));
    for (int i = 0; planner->dimensions->len > 0 && i < MIXED_CASES; i++) {
        g_autofree char *what = NULL;
        g_autoptr(Case) selected = mix_sizes(planner, &what);
        if (*what && g_hash_table_add(planner->seen, g_strdup(what)))
            add(planner, AUDIT_SIZES, selected, what);
        for (int family = AUDIT_REPEATS; *what && i < RERUN_CASES && family <= AUDIT_WAVES;
             family++)
            add(planner, family, selected, what);
    }
}

/* Far enough from zero to ruin a one-pass variance or a bare exp, and within the format. */
static const char *offset_generator(const Format *format)
{
    if (format->kind != FORMAT_FLOAT || format->bits < 16)
        return NULL;
    return format->bits > 16 ? "normal 1000 1" : "normal 100 1";
}

static void plan_inputs(Planner *planner)
{
    static const char *const names[] = {"exact", "index", "diagonal", "large offset", "special"};
    const Problem *start = planner->start;
    /* An absolute tolerance was chosen for the config's own inputs, and holds only at their scale.
     * A relative one cannot be met where a result underflows. */
    bool absolute = false, given = false;
    for (int i = 0; i < start->operand_count; i++) {
        absolute |= start->operands[i].tolerance.atol > 0;
        given |= start->operands[i].tolerance.kind == TOLERANCE_GIVEN;
    }
    for (size_t n = 0; n < G_N_ELEMENTS(names); n++) {
        if ((absolute && !g_str_equal(names[n], "exact") && !g_str_equal(names[n], "diagonal")) ||
            (given && g_str_equal(names[n], "special")))
            continue;
        g_autoptr(Case) selected = case_ref(start->origin);
        for (const Operand *input = start->operands; input < start->operands + start->operand_count;
             input++) {
            const char *generator =
                strchr(names[n], ' ') ? offset_generator(input->format) : names[n];
            if (!search_input_is_free(input) || !generator ||
                (g_str_equal(generator, "diagonal") && input->layout.rank < 2) ||
                (g_str_equal(generator, "index") &&
                 (double)layout_elements(&input->layout) > input->format->max))
                continue;
            g_autoptr(Case) before = selected;
            selected = search_with_generator(before, input, generator);
        }
        if (selected != start->origin)
            add(planner, AUDIT_INPUTS, selected, names[n]);
    }
    for (uint64_t seed = start->seed + 1; seed != start->seed + 4; seed++) {
        g_autoptr(Case) selected =
            case_with(start->origin, "seed", text_label("%" PRIu64, seed).text);
        add(planner, AUDIT_INPUTS, selected, text_label("seed %" PRIu64, seed).text);
    }
}

static void clear_probe(void *item)
{
    Probe *probe = item;
    case_unref(probe->selected);
    g_free(probe->what);
}

static GArray *take_turns(GArray *const families[AUDIT_FAMILY_COUNT])
{
    static const guint shares[AUDIT_FAMILY_COUNT] = {6, 2, 1, 1, 1};
    GArray *probes = g_array_new(FALSE, FALSE, sizeof(Probe));
    g_array_set_clear_func(probes, clear_probe);
    for (guint round = 0, before = G_MAXUINT; probes->len != before; round++) {
        before = probes->len;
        for (int family = 0; family < AUDIT_FAMILY_COUNT; family++)
            for (guint i = round * shares[family];
                 i < MIN((round + 1) * shares[family], families[family]->len); i++)
                g_array_append_val(probes, g_array_index(families[family], Probe, i));
    }
    return probes;
}

GArray *probes_plan(const Problem *start, const Target *target)
{
    g_autoptr(GArray) dimensions = search_dimensions(start);
    g_autoptr(GArray) edges = edges_of(start, target);
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)start->seed);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Planner planner = {start, target, dimensions, edges, random, seen};
    for (int family = 0; family < AUDIT_FAMILY_COUNT; family++) {
        planner.families[family] = g_array_new(FALSE, FALSE, sizeof(Probe));
        /* The emulator would spend the whole budget on a case that was sized for a GPU. */
        if (family == AUDIT_REPEATS || (family > AUDIT_REPEATS && total_elements(start) <= ROOMY))
            add(&planner, family, start->origin, "the starting case");
    }
    plan_sizes(&planner);
    plan_inputs(&planner);
    GArray *probes = take_turns(planner.families);
    for (int family = 0; family < AUDIT_FAMILY_COUNT; family++)
        g_array_unref(planner.families[family]);
    return probes;
}
