#include "run/profile/code_advice.h"

#include "base/text.h"

#include <string.h>

enum {
    WIDEST_ACCESS = 16, /* bytes a lane */
    NARROW_ACCESS = 4,
    DIVISION_INSTRUCTIONS = 10,
    NOTABLE_SHARE = 10, /* one part in this many */
    NOTABLE_F64_SHARE = 50,
};

typedef bool Test(const ProfiledInstruction *instruction);

typedef struct {
    const KernelProfile *kernel;
    Counts counts;
    const ProfiledInstruction *busiest; /* NULL if none ran */
} Selection;

static int64_t executions(const ProfiledInstruction *instruction)
{
    return instruction ? instruction->counts.of[METRIC_INSTRUCTIONS] : 0;
}

static Selection select_instructions(const KernelProfile *kernel, Test *test)
{
    Selection selection = {.kernel = kernel};
    for (guint i = 0; i < kernel->instructions->len; i++) {
        const ProfiledInstruction *instruction = kernel_profile_instruction(kernel, (int)i);
        if (!executions(instruction) || !test(instruction))
            continue;
        counts_add(&selection.counts, &instruction->counts);
        if (executions(instruction) > executions(selection.busiest))
            selection.busiest = instruction;
    }
    return selection;
}

/* Whether each run of lanes that one wide access would replace is contiguous. Only an instruction's
 * most wasteful execution is known, which may be a partial wave. */
static bool is_narrow(const ProfiledInstruction *instruction)
{
    const AccessSample *access = instruction->worst;
    if (!access || access->is_lds || access->kind == ACCESS_ATOMIC ||
        access->size > NARROW_ACCESS || !*access->memory)
        return false;
    int run = WIDEST_ACCESS / access->size, pairs = 0;
    for (int lane = 1; lane < ACCESS_MAX_LANES; lane++) {
        if (lane % run == 0 || (access->mask >> (lane - 1) & 3) != 3)
            continue;
        if (access->addresses[lane] != access->addresses[lane - 1] + (uint64_t)access->size)
            return false;
        pairs++;
    }
    return pairs >= run - 1;
}

static void append_narrow_tensors(GString *text, const KernelProfile *kernel)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < kernel->instructions->len; i++) {
        const ProfiledInstruction *instruction = kernel_profile_instruction(kernel, (int)i);
        if (is_narrow(instruction) &&
            !g_ptr_array_find_with_equal_func(names, instruction->worst->memory, g_str_equal, NULL))
            g_ptr_array_add(names, instruction->worst->memory);
    }
    for (guint i = 0; i < names->len; i++) {
        if (i)
            g_string_append(text, i + 1 == names->len ? " and " : ", ");
        g_string_append(text, names->pdata[i]);
    }
}

static char *advise_width(const Selection *narrow, const Counts *totals)
{
    int64_t bytes = narrow->counts.of[METRIC_GLOBAL_BYTES_USED];
    if (bytes * NOTABLE_SHARE < totals->of[METRIC_GLOBAL_BYTES_MOVED])
        return NULL;
    int size = narrow->busiest->worst->size;
    GString *text = g_string_new("Neighbouring lanes access neighbouring elements of ");
    append_narrow_tensors(text, narrow->kernel);
    g_string_append_printf(
        text,
        ", in %s instructions. This one moves %d byte%s a lane, and could move %d. Where the "
        "rows are aligned, give each thread %d bytes through a vector type.",
        text_count(narrow->counts.of[METRIC_INSTRUCTIONS]).text, size, text_plural(size),
        WIDEST_ACCESS, WIDEST_ACCESS);
    return g_string_free(text, FALSE);
}

/* The last instruction of a correctly rounded division. */
static bool is_division(const ProfiledInstruction *instruction)
{
    return g_str_has_prefix(instruction->text, "v_div_fixup_f32");
}

static char *advise_division(const Selection *divisions, const Counts *totals)
{
    int64_t count = divisions->counts.of[METRIC_INSTRUCTIONS];
    int64_t all = totals->of[METRIC_INSTRUCTIONS];
    if (count * DIVISION_INSTRUCTIONS * NOTABLE_SHARE < all)
        return NULL;
    return g_strdup_printf(
        "%s correctly rounded f32 division%s take%s about %d instructions each, or %.0f%% of all. "
        "Multiply by a reciprocal: compute it once, or with __builtin_amdgcn_rcpf() if its error "
        "of 1 ULP will do.",
        text_count(count).text, text_plural(count), count == 1 ? "s" : "", DIVISION_INSTRUCTIONS,
        100.0 * (double)(count * DIVISION_INSTRUCTIONS) / (double)all);
}

static bool is_f64(const ProfiledInstruction *instruction)
{
    return instruction->kind == METRIC_VALU && instruction->pipe == PIPE_VECTOR_F64 &&
           instruction->counts.of[METRIC_FLOPS];
}

static char *advise_f64(const Selection *wide, const Counts *totals)
{
    int64_t count = wide->counts.of[METRIC_INSTRUCTIONS];
    if (count * NOTABLE_F64_SHARE < totals->of[METRIC_INSTRUCTIONS])
        return NULL;
    return g_strdup_printf("%s instruction%s compute%s in f64, though no tensor is f64. If that is "
                           "not meant, look for a constant without an f, such as 0.5 or M_PI.",
                           text_count(count).text, text_plural(count), count == 1 ? "s" : "");
}

static bool wants_f64(const Problem *problem)
{
    const Format *f64 = format_find("f64");
    for (int i = 0; i < problem->tensor_count; i++)
        if (problem->tensors[i].format == f64 && !problem->tensors[i].of_reference)
            return true;
    return problem->compute == f64;
}

GArray *code_advice_find(const KernelProfile *kernel, const Counts *totals, const Problem *problem,
                         bool is_compute_bound)
{
    const struct {
        const char *kind;
        bool applies;
        Test *test;
        char *(*advise)(const Selection *selection, const Counts *totals);
    } kinds[] = {
        {"narrow", !is_compute_bound, is_narrow, advise_width},
        {"division", true, is_division, advise_division},
        {"f64", !wants_f64(problem), is_f64, advise_f64},
    };
    GArray *advice = g_array_new(FALSE, FALSE, sizeof(CodeAdvice));
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        Selection selection = select_instructions(kernel, kinds[i].test);
        char *message =
            kinds[i].applies && selection.busiest ? kinds[i].advise(&selection, totals) : NULL;
        if (message)
            g_array_append_val(advice, ((CodeAdvice){.kind = kinds[i].kind,
                                                     .location = selection.busiest->location,
                                                     .message = message}));
    }
    return advice;
}
