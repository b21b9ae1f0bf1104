#include "diagnose/smaller_case.h"

#include "config/edit/field.h"

#include <inttypes.h>

/* A size is `tile` plus its remainder after whole tiles, and shrinks as the tile is halved. */
typedef struct {
    const Param *param;
    int64_t item;
    int64_t original;
    int64_t tile; /* a power of two */
    int64_t value;
} Size;

/* Those that the launch sees: with any other changed, it would fail for that reason. One that
 * follows from others is left to follow. */
static GArray *list_sizes(const Problem *problem)
{
    g_autoptr(GHashTable) seen = problem_launch_names(problem);
    g_autoptr(GPtrArray) fields = field_list(problem);
    GArray *sizes = g_array_new(FALSE, FALSE, sizeof(Size));
    for (int i = 0; i < problem->param_count; i++) {
        const Param *param = &problem->params[i];
        const Field *field = field_find(fields, param->name);
        if (!param->is_size || !g_hash_table_contains(seen, param->name) ||
            (field && g_regex_match_simple("\\b[[:alpha:]_]", field->written, 0, 0)))
            continue;
        const int64_t *number;
        for (int64_t item = 0; (number = rerun_number(param, item)); item++) {
            Size size = {.param = param, .item = item, .original = *number, .value = *number};
            size.tile = *number > 0 ? INT64_C(1) << (g_bit_storage(*number) - 1) : 1;
            g_array_append_val(sizes, size);
        }
    }
    return sizes;
}

static char **settings_of(const GArray *sizes)
{
    g_autoptr(GStrvBuilder) settings = g_strv_builder_new();
    const Size *all = (const Size *)sizes->data;
    for (guint first = 0, end = 0; first < sizes->len; first = end) {
        Param changed = *all[first].param;
        Value *value = &changed.value;
        g_autofree Value *items =
            value->kind == VALUE_LIST
                ? g_memdup2(value->list.items, value->list.count * sizeof(Value))
                : NULL;
        if (items)
            value->list.items = items;
        bool differs = false;
        for (; end < sizes->len && all[end].param == all[first].param; end++) {
            (items ? &items[all[end].item] : value)->integer = all[end].value;
            differs |= all[end].value != all[end].original;
        }
        g_autofree char *setting = rerun_setting(&changed, all[first].item, all[first].value);
        if (differs)
            g_strv_builder_add(settings, setting);
    }
    return g_strv_builder_end(settings);
}

/* Whether every axis of a grid that has several blocks still has, so that they can race. */
static bool keeps_grid_axes(const KernelSpec *own, const KernelSpec *other)
{
    for (int i = 0; i < MIN(own->step_count, other->step_count); i++)
        for (int axis = 0; axis < 3; axis++)
            if (own->steps[i].grid[axis] > 1 && other->steps[i].grid[axis] <= 1)
                return false;
    return own->step_count == other->step_count;
}

/* Infinite if the config's rules exclude these sizes. A pass has no symptom that could show that
 * its fault was lost. */
static double cost_of(const DiagnosisContext *diagnosis, const GArray *sizes)
{
    g_auto(GStrv) settings = settings_of(sizes);
    g_autoptr(Problem) problem = rerun_resolve_all(diagnosis, settings);
    const Problem *own = diagnosis->result->problem;
    return problem && problem->chosen == own->chosen &&
                   problem->tensor_count == own->tensor_count &&
                   (diagnosis->result->verdict != VERDICT_PASS ||
                    keeps_grid_axes(&own->kernel, &problem->kernel))
               ? context_cost(problem, &diagnosis->result->device)
               : INFINITY;
}

static void halve(Size *size)
{
    size->tile /= 2;
    size->value = MAX(size->tile + size->original % size->tile, size->param->min);
}

/* Halves the largest size, alone or else with those that equal it. A size that cannot be halved
 * gets a tile of 1. False if none is left. */
static bool halve_largest(const DiagnosisContext *diagnosis, GArray *sizes, double *cost)
{
    Size *all = (Size *)sizes->data, *largest = NULL;
    for (guint i = 0; i < sizes->len; i++)
        if (all[i].tile > 1 && (!largest || all[i].value > largest->value))
            largest = &all[i];
    if (!largest)
        return false;
    g_autofree Size *before = g_memdup2(all, sizes->len * sizeof *all);
    int64_t value = largest->value;
    for (int together = 0; together < 2; together++) {
        for (guint i = 0; i < sizes->len; i++)
            if (&all[i] == largest || (together && all[i].value == value && all[i].tile > 1))
                halve(&all[i]);
        double after = cost_of(diagnosis, sizes);
        if (after < *cost) {
            *cost = after;
            return true;
        }
        memcpy(all, before, sizes->len * sizeof *all);
    }
    largest->tile = 1;
    return true;
}

static bool ends_alike(const Result *result, const Result *other)
{
    if (result->verdict != other->verdict || result->outputs->len != other->outputs->len)
        return false;
    for (guint i = 0; i < result->outputs->len; i++) {
        const Comparison *a = result->outputs->pdata[i], *b = other->outputs->pdata[i];
        if (!a->mismatches != !b->mismatches || !a->unwritten != !b->unwritten ||
            !a->non_finite != !b->non_finite)
            return false;
    }
    return true;
}

/* With the size numbered `kept` left as it is, unless that is -1. */
static SmallerCase *try_keeping(DiagnosisContext *diagnosis, const GArray *start, int kept)
{
    g_autoptr(GArray) sizes = g_array_copy((GArray *)start);
    if (kept >= 0)
        g_array_index(sizes, Size, kept).tile = 1;
    double cost = context_cost(diagnosis->result->problem, &diagnosis->result->device);
    double most = MIN(SMALL_COST, cost / 2);
    while (cost >= TINY_COST / 3 && halve_largest(diagnosis, sizes, &cost))
        continue;
    if (cost >= most)
        return NULL;
    g_autoptr(SmallerCase) smaller = g_new0(SmallerCase, 1);
    smaller->settings = settings_of(sizes);
    smaller->rerun = rerun_run(diagnosis, &(Experiment){.settings = smaller->settings});
    return ends_alike(diagnosis->result, smaller->rerun->result) ? g_steal_pointer(&smaller) : NULL;
}

SmallerCase *smaller_case_find(DiagnosisContext *diagnosis)
{
    g_autoptr(GArray) sizes = list_sizes(diagnosis->result->problem);
    SmallerCase *smaller = try_keeping(diagnosis, sizes, -1);
    /* A fault may need one size to be large. */
    for (guint kept = 0; !smaller && kept < sizes->len; kept++)
        if (g_array_index(sizes, Size, kept).tile > 1)
            smaller = try_keeping(diagnosis, sizes, (int)kept);
    return smaller;
}

void smaller_case_carry_over(const SmallerCase *smaller, Finding *finding)
{
    g_autofree char *sizes = g_strjoinv(" ", smaller->settings);
    g_autofree char *message = finding->message;
    finding->message =
        smaller->rerun->result->verdict == VERDICT_PASS
            ? g_strdup_printf("In a smaller case, with %s: %s", sizes, message)
            : g_strdup_printf("It fails in the same way with %s. There: %s", sizes, message);
    g_auto(GStrv) own = finding->next.settings;
    finding->next.settings = g_strdupv(smaller->settings);
    for (char **setting = own; setting && *setting; setting++)
        finding_set(finding, "%s", *setting);
    finding->flat = -1;
    if (!finding->count)
        finding->evidence = (FindingEvidence){0};
}

void smaller_case_free(SmallerCase *smaller)
{
    rerun_free(smaller->rerun);
    g_strfreev(smaller->settings);
    g_free(smaller);
}
