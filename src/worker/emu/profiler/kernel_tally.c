#include "worker/emu/profiler/kernel_tally.h"

#include "worker/emu/profiler/flops.h"
#include "worker/emu/profiler/layout_search.h"

#include <math.h>

enum {
    RSRC1_VGPR_GRANULES = 0x3f,
    RSRC1_WHOLE_UNIT = 1 << 29, /* WGP_MODE */
};

static const Metric kind_metrics[INSTRUCTION_KIND_COUNT] = {
    [INSTRUCTION_OTHER] = METRIC_OTHER, [INSTRUCTION_SALU] = METRIC_SALU,
    [INSTRUCTION_VALU] = METRIC_VALU,   [INSTRUCTION_MATRIX] = METRIC_MATRIX,
    [INSTRUCTION_SMEM] = METRIC_SMEM,   [INSTRUCTION_VMEM] = METRIC_VMEM,
    [INSTRUCTION_LDS] = METRIC_LDS,     [INSTRUCTION_BRANCH] = METRIC_BRANCH,
    [INSTRUCTION_WAIT] = METRIC_WAIT,   [INSTRUCTION_BARRIER] = METRIC_BARRIER,
};

KernelTally *kernel_tally_new(const Launch *launch)
{
    const MachineCode *code = (const MachineCode *)launch->code;
    KernelTally *tally = g_new(KernelTally, 1);
    *tally = (KernelTally){.arch = launch->arch,
                           .code = code,
                           .step = *launch->step,
                           .threads = launch->threads,
                           .instructions = g_new0(InstructionTally, code->text.count),
                           .lds = lds_log_new(launch->arch, code->code.wave)};
    tally->step.arguments = NULL;
    return tally;
}

void kernel_tally_free(KernelTally *tally)
{
    for (int i = 0; i < tally->code->text.count; i++)
        g_free(tally->instructions[i].worst);
    g_free(tally->instructions);
    lds_log_free(tally->lds);
    g_free(tally);
}

bool kernel_tally_matches(const KernelTally *tally, const Launch *launch)
{
    return &tally->code->code == launch->code && tally->step.entry == launch->step->entry &&
           tally->threads == launch->threads && tally->step.shared == launch->step->shared;
}

void kernel_tally_end_launch(KernelTally *tally, int64_t blocks, int64_t observed_blocks)
{
    double scale = (double)blocks / (double)MAX(observed_blocks, 1);
    for (int i = 0; i < tally->code->text.count; i++) {
        InstructionTally *instruction = &tally->instructions[i];
        if (!instruction->pending.of[METRIC_INSTRUCTIONS])
            continue;
        for (Metric metric = 0; metric < METRIC_COUNT; metric++)
            instruction->total.of[metric] +=
                llround((double)instruction->pending.of[metric] * scale);
        instruction->pending = (Counts){0};
    }
    lds_log_end_launch(tally->lds, scale);
    tally->launches++;
    tally->blocks += blocks;
    tally->observed_blocks += observed_blocks;
}

static KernelResources resources_of(const KernelTally *tally)
{
    const MachineKernel *kernel = &tally->code->kernels[tally->step.entry];
    const CodeKernel *metadata = kernel->metadata;
    const Isa isa = tally->arch->isa;
    const int wave = tally->code->code.wave;
    /* From CDNA 2 on, the AGPRs follow the VGPRs in one file, and the metadata gives the sum. */
    const bool is_unified = isa & ISA_CDNA & ~ISA_CDNA1;
    const int granules = (int)(kernel->descriptor.rsrc1 & RSRC1_VGPR_GRANULES) + 1;
    return (KernelResources){
        .wave = wave,
        .threads = tally->threads,
        .max_threads = tally->code->code.kernels[tally->step.entry].threads,
        .half_unit = isa & ISA_RDNA && !(kernel->descriptor.rsrc1 & RSRC1_WHOLE_UNIT),
        .registers = (int)metadata->vgprs,
        .vgprs = (int)(metadata->vgprs - (is_unified ? metadata->agprs : 0)),
        .agprs = (int)metadata->agprs,
        .reserved_registers = granules * (is_unified || wave == 32 ? 8 : 4),
        .sgprs = (int)metadata->sgprs,
        .vgpr_spills = (int)metadata->vgpr_spills,
        .sgpr_spills = (int)metadata->sgpr_spills,
        .static_lds = kernel->descriptor.lds_size,
        .dynamic_lds = tally->step.shared,
        .scratch = kernel->descriptor.scratch_size,
    };
}

static bool was_executed(const KernelTally *tally, int index)
{
    return tally->instructions[index].total.of[METRIC_INSTRUCTIONS] > 0;
}

/* For each instruction of the text, its index in the listing, or -1. The listing has the whole of
 * every function that was entered. */
static int *number_instructions(const KernelTally *tally)
{
    const Text *text = &tally->code->text;
    const CodeObject *object = tally->code->object;
    g_autofree bool *listed = g_new0(bool, text->count);
    for (int i = 0; i < object->symbol_count; i++) {
        const CodeSymbol *symbol = &object->symbols[i];
        const Instruction *start = symbol->is_function ? text_find(text, symbol->address) : NULL;
        int first = start ? (int)(start - text->instructions) : text->count, end = first;
        bool entered = false;
        while (end < text->count && text->instructions[end].offset < symbol->address + symbol->size)
            entered |= was_executed(tally, end++);
        for (int index = first; entered && index < end; index++)
            listed[index] = true;
    }
    int *numbers = g_new(int, text->count);
    for (int index = 0, count = 0; index < text->count; index++)
        numbers[index] = listed[index] || was_executed(tally, index) ? count++ : -1;
    return numbers;
}

static bool has_lanes(Metric kind)
{
    return kind == METRIC_VALU || kind == METRIC_MATRIX || kind == METRIC_VMEM ||
           kind == METRIC_LDS;
}

/* Fills in the counts that follow from how often it ran and with how many lanes. */
static void derive_counts(const Instruction *instruction, int wave, ProfiledInstruction *profiled)
{
    int64_t *counts = profiled->counts.of;
    const int64_t executions = counts[METRIC_INSTRUCTIONS];
    counts[profiled->kind] = executions;
    if (g_str_has_prefix(instruction->text, "v_accvgpr_"))
        counts[METRIC_ACCUMULATOR_MOVES] = executions;
    if (has_lanes(profiled->kind))
        counts[METRIC_LANES] = executions * wave;
    counts[METRIC_ACTIVE_LANES] = MIN(counts[METRIC_ACTIVE_LANES], counts[METRIC_LANES]);
    Flops flops = flops_of(instruction, wave);
    counts[METRIC_FLOPS] =
        flops.per_wave * executions + flops.per_lane * counts[METRIC_ACTIVE_LANES];
    profiled->pipe = flops.pipe;
}

static const Kernel *kernel_of(const KernelTally *tally)
{
    return &tally->code->code.kernels[tally->step.entry];
}

/* With the size that the launch gave it, if it is the dynamic one. */
static LdsArray array_at(const KernelTally *tally, int index)
{
    LdsArray array = kernel_of(tally)->arrays[index];
    if (array.size < 0)
        array.size = kernel_of(tally)->shared + tally->step.shared - array.offset;
    return array;
}

static void name_array(const KernelTally *tally, AccessSample *sample)
{
    int64_t offset = (int64_t)sample->addresses[__builtin_ctzll(sample->mask)];
    for (int i = 0; i < kernel_of(tally)->array_count; i++) {
        LdsArray array = array_at(tally, i);
        if (offset < array.offset || offset >= array.offset + array.size)
            continue;
        g_strlcpy(sample->memory, array.name, sizeof sample->memory);
        sample->origin = array.offset;
    }
}

static void add_layouts(const KernelTally *tally, const int *numbers, GArray *layouts)
{
    int64_t spare = tally->arch->lds_per_block - kernel_of(tally)->shared - tally->step.shared;
    for (int i = 0; i < kernel_of(tally)->array_count; i++) {
        LdsArray array = array_at(tally, i);
        layout_search(tally->lds, &array, spare, layouts);
    }
    for (guint i = 0; i < layouts->len; i++) {
        LdsLayout *layout = &g_array_index(layouts, LdsLayout, i);
        layout->instruction = numbers[layout->instruction];
    }
}

static ProfiledInstruction describe(const KernelTally *tally, int index, const int *numbers)
{
    const Instruction *first = tally->code->text.instructions, *instruction = first + index;
    const InstructionTally *counted = &tally->instructions[index];
    const CodeSite *site = &tally->code->code.sites[instruction->site];
    ProfiledInstruction profiled = {
        .address = instruction->offset,
        .text = g_strdup(instruction->text),
        .location = site->location,
        .callers = site->callers,
        .kind = kind_metrics[instruction->kind],
        .target = instruction->target ? numbers[instruction->target - first] : -1,
        .counts = counted->total,
        .worst = g_memdup2(counted->worst, sizeof *counted->worst),
    };
    derive_counts(instruction, tally->code->code.wave, &profiled);
    if (profiled.worst && profiled.worst->is_lds)
        name_array(tally, profiled.worst);
    return profiled;
}

KernelProfile *kernel_tally_profile(const KernelTally *tally)
{
    KernelProfile *profile = kernel_profile_new();
    profile->program = tally->step.program;
    profile->entry = tally->step.entry;
    profile->resources = resources_of(tally);
    profile->launches = tally->launches;
    profile->blocks = tally->blocks;
    profile->observed_blocks = tally->observed_blocks;
    g_autofree int *numbers = number_instructions(tally);
    g_autofree bool *divides =
        flops_find_integer_divisions(tally->code->text.instructions, tally->code->text.count);
    for (int index = 0; index < tally->code->text.count; index++)
        if (numbers[index] >= 0) {
            ProfiledInstruction profiled = describe(tally, index, numbers);
            if (divides[index])
                profiled.counts.of[METRIC_FLOPS] = 0;
            g_array_append_val(profile->instructions, profiled);
        }
    add_layouts(tally, numbers, profile->layouts);
    return profile;
}
