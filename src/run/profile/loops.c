#include "run/profile/loops.h"

#include <string.h>

static bool falls_through(const ProfiledInstruction *instruction)
{
    return !g_str_has_prefix(instruction->text, "s_branch") &&
           !g_str_has_prefix(instruction->text, "s_endpgm");
}

/* The edges of the control flow graph. Those into an instruction that is cut are left out. */
typedef struct {
    const KernelProfile *kernel;
    int count;
    int *first_branch; /* to each instruction, or -1 */
    int *next_branch;  /* with the same target as each branch, or -1 */
    bool *cut;
    int *depths; /* the loops that hold each instruction */
} Flow;

static const ProfiledInstruction *at(const Flow *flow, int index)
{
    return kernel_profile_instruction(flow->kernel, index);
}

static void add_neighbours(const Flow *flow, int index, bool forward, GArray *found)
{
    int next = index + 1, previous = index - 1, target = at(flow, index)->target;
    if (forward && next < flow->count && falls_through(at(flow, index)) && !flow->cut[next])
        g_array_append_val(found, next);
    if (forward && target >= 0 && !flow->cut[target])
        g_array_append_val(found, target);
    if (forward || flow->cut[index])
        return;
    if (previous >= 0 && falls_through(at(flow, previous)))
        g_array_append_val(found, previous);
    for (int branch = flow->first_branch[index]; branch >= 0; branch = flow->next_branch[branch])
        g_array_append_val(found, branch);
}

/* The instructions of the region that one or more edges in it lead to from `start`, or lead from.
 */
static bool *reach(const Flow *flow, const bool *region, int start, bool forward)
{
    bool *reached = g_new0(bool, flow->count);
    g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(int));
    add_neighbours(flow, start, forward, open);
    while (open->len) {
        int index = g_array_index(open, int, open->len - 1);
        g_array_set_size(open, open->len - 1);
        if (!region[index] || reached[index])
            continue;
        reached[index] = true;
        add_neighbours(flow, index, forward, open);
    }
    return reached;
}

static bool is_entry(const Flow *flow, const bool *members, int index)
{
    g_autoptr(GArray) sources = g_array_new(FALSE, FALSE, sizeof(int));
    add_neighbours(flow, index, false, sources);
    for (guint i = 0; i < sources->len; i++)
        if (!members[g_array_index(sources, int, i)])
            return true;
    return false;
}

static bool leaves(const Flow *flow, const bool *members, int index)
{
    const ProfiledInstruction *branch = at(flow, index);
    return branch->target >= 0 &&
           (!members[branch->target] ||
            (falls_through(branch) && index + 1 < flow->count && !members[index + 1]));
}

static void keep_earlier(SourceLocation *kept, SourceLocation other)
{
    if (other.line && (!kept->line || (other.file == kept->file && other.line < kept->line)))
        *kept = other;
}

/* A branch may have the line of whatever was scheduled before it, and then the comparison has that
 * of the `for`. */
static SourceLocation locate(const Flow *flow, const bool *members, const ProfileLoop *loop)
{
    SourceLocation location = NO_LOCATION, any = NO_LOCATION;
    SourceLocation comparison = NO_LOCATION, scalar = NO_LOCATION; /* the latest of each */
    for (int index = loop->first; index <= loop->last; index++) {
        const ProfiledInstruction *instruction = at(flow, index);
        if (!members[index] || flow->depths[index] != loop->depth + 1)
            continue;
        keep_earlier(&any, instruction->location);
        if (strstr(instruction->text, "_cmp"))
            comparison = instruction->location;
        if (g_str_has_prefix(instruction->text, "s_cmp"))
            scalar = instruction->location;
        if (leaves(flow, members, index)) {
            keep_earlier(&location, instruction->location);
            keep_earlier(&location, strstr(instruction->text, "_scc") ? scalar : comparison);
        }
    }
    return location.line ? location : any;
}

static void find_loops(Flow *flow, const bool *region, int depth, GArray *loops);

/* Inner loops are the cycles that are left once the ways into this one are cut. A compiler may
 * enter a loop in its middle, so the iterations are those of its own busiest instruction. */
static void add_loop(Flow *flow, const bool *members, int depth, GArray *loops)
{
    ProfileLoop loop = {.first = -1, .depth = depth};
    bool has_entry = false;
    for (int index = 0; index < flow->count; index++) {
        if (!members[index])
            continue;
        loop.first = loop.first < 0 ? index : loop.first;
        loop.last = index;
        flow->depths[index]++;
        flow->cut[index] = is_entry(flow, members, index);
        has_entry |= flow->cut[index];
    }
    g_assert(loop.first >= 0);
    flow->cut[loop.first] |= !has_entry;
    find_loops(flow, members, depth + 1, loops);
    for (int index = loop.first; index <= loop.last; index++) {
        const Counts *counts = &at(flow, index)->counts;
        if (members[index])
            counts_add(&loop.counts, counts);
        if (members[index] && flow->depths[index] == depth + 1)
            loop.iterations = MAX(loop.iterations, counts->of[METRIC_INSTRUCTIONS]);
    }
    loop.location = locate(flow, members, &loop);
    g_array_append_val(loops, loop);
}

/* A loop is a strongly connected component, and each has a backward branch. */
static void find_loops(Flow *flow, const bool *region, int depth, GArray *loops)
{
    for (int index = 0; index < flow->count; index++) {
        int target = at(flow, index)->target;
        if (!region[index] || target < 0 || target > index || flow->depths[index] > depth)
            continue;
        g_autofree bool *ahead = reach(flow, region, index, true);
        if (!ahead[index])
            continue;
        g_autofree bool *members = reach(flow, ahead, index, false);
        add_loop(flow, members, depth, loops);
    }
}

static int compare_loops(const void *left, const void *right)
{
    const ProfileLoop *a = left, *b = right;
    return a->first != b->first ? a->first - b->first : a->depth - b->depth;
}

GArray *loops_find(const KernelProfile *kernel)
{
    const int count = (int)kernel->instructions->len;
    g_autofree int *first_branch = g_new(int, count), *next_branch = g_new(int, count);
    g_autofree int *depths = g_new0(int, count);
    g_autofree bool *cut = g_new0(bool, count), *all = g_new(bool, count);
    for (int index = 0; index < count; index++) {
        first_branch[index] = -1;
        all[index] = true;
    }
    for (int index = 0; index < count; index++) {
        int target = kernel_profile_instruction(kernel, index)->target;
        if (target < 0)
            continue;
        next_branch[index] = first_branch[target];
        first_branch[target] = index;
    }
    Flow flow = {.kernel = kernel,
                 .count = count,
                 .first_branch = first_branch,
                 .next_branch = next_branch,
                 .cut = cut,
                 .depths = depths};
    GArray *loops = g_array_new(FALSE, FALSE, sizeof(ProfileLoop));
    find_loops(&flow, all, 0, loops);
    g_array_sort(loops, compare_loops);
    return loops;
}

static void append_average(GString *text, const char *before, const ProfileLoop *loop,
                           Metric metric)
{
    double average = (double)loop->counts.of[metric] / (double)loop->iterations;
    ShortString amount =
        average < 100 ? text_short("%.3g", average) : text_count((int64_t)(average + 0.5));
    g_string_append_printf(text, "%s%s %s", before, amount.text, metric_label(metric));
    if (g_str_equal(amount.text, "1") && g_str_has_suffix(text->str, "s"))
        g_string_truncate(text, text->len - 1);
}

char *loops_summary(const ProfileLoop *loop)
{
    static const Metric shown[] = {METRIC_MATRIX,  METRIC_VALU, METRIC_SALU,
                                   METRIC_LDS,     METRIC_VMEM, METRIC_SMEM,
                                   METRIC_BARRIER, METRIC_WAIT, METRIC_LDS_CONFLICTS};
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(shown); i++) {
        if (!loop->counts.of[shown[i]])
            continue;
        append_average(text, text->len ? ", " : "", loop, shown[i]);
        if (shown[i] == METRIC_VALU && loop->counts.of[METRIC_ACCUMULATOR_MOVES]) {
            append_average(text, " (", loop, METRIC_ACCUMULATOR_MOVES);
            g_string_append_c(text, ')');
        }
    }
    return g_string_free(text, FALSE);
}
