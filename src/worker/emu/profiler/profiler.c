#include "worker/emu/profiler/profiler.h"

#include "worker/emu/profiler/kernel_tally.h"

enum {
    /* The sample is as many blocks as would run this many instructions, if all were like the
     * first. */
    SAMPLE_INSTRUCTIONS = 1 << 20,
    MIN_SAMPLE_BLOCKS = 4,
    MAX_SAMPLE_BLOCKS = 1024,
    PAGE_BYTES = 4096,
};

typedef struct {
    const char *lds;
    int64_t index;
} ObservedBlock;

struct Profiler {
    GPtrArray *tallies; /* KernelTally */

    /* Of the launch that is running. */
    const Launch *launch;
    KernelTally *tally;
    const Instruction *text;
    int64_t stride; /* one block is observed in each run of this many; 0 until the first has run */
    int64_t observed_blocks;

    const ObservedBlock *block;
    const Instruction *instruction;
};

Profiler *profiler_new(void)
{
    Profiler *profiler = g_new0(Profiler, 1);
    profiler->tallies = g_ptr_array_new_with_free_func((GDestroyNotify)kernel_tally_free);
    return profiler;
}

bool profiler_saw_conflicts(const Profiler *profiler, const Code *code)
{
    for (guint i = 0; i < profiler->tallies->len; i++) {
        const KernelTally *tally = profiler->tallies->pdata[i];
        for (int index = 0; &tally->code->code == code && index < tally->code->text.count; index++)
            if (tally->instructions[index].total.of[METRIC_LDS_CONFLICTS])
                return true;
    }
    return false;
}

json_t *profiler_finish(Profiler *profiler)
{
    json_t *packed = json_array();
    for (guint i = 0; i < profiler->tallies->len; i++) {
        KernelProfile *profile = kernel_tally_profile(profiler->tallies->pdata[i]);
        json_array_append_new(packed, kernel_profile_pack(profile));
        kernel_profile_free(profile);
    }
    g_ptr_array_unref(profiler->tallies);
    g_free(profiler);
    return packed;
}

static KernelTally *tally_for(Profiler *profiler, const Launch *launch)
{
    for (guint i = 0; i < profiler->tallies->len; i++)
        if (kernel_tally_matches(profiler->tallies->pdata[i], launch))
            return profiler->tallies->pdata[i];
    KernelTally *tally = kernel_tally_new(launch);
    g_ptr_array_add(profiler->tallies, tally);
    return tally;
}

static void launch_begin(void *self, const Launch *launch)
{
    Profiler *profiler = self;
    profiler->launch = launch;
    profiler->tally = tally_for(profiler, launch);
    profiler->text = profiler->tally->code->text.instructions;
    profiler->stride = 0;
    profiler->observed_blocks = 0;
}

static bool launch_end(void *self, G_GNUC_UNUSED Error **error)
{
    Profiler *profiler = self;
    kernel_tally_end_launch(profiler->tally, profiler->launch->blocks, profiler->observed_blocks);
    return true;
}

/* The place in each run is scattered, because a fixed one could fall on one column of the grid. */
static bool observes_block(const void *self, int64_t index)
{
    const Profiler *profiler = self;
    if (!profiler->stride)
        return true;
    int64_t run = index / profiler->stride, first = run * profiler->stride;
    int64_t length = MIN(profiler->stride, profiler->launch->blocks - first);
    uint64_t scattered = (uint64_t)run * UINT64_C(0x9e3779b97f4a7c15) >> 32;
    return index == first + (int64_t)(scattered * length >> 32);
}

static void *block_new(G_GNUC_UNUSED void *self, char *lds)
{
    return g_memdup2(&(ObservedBlock){.lds = lds}, sizeof(ObservedBlock));
}

static void block_free(G_GNUC_UNUSED void *self, void *state)
{
    g_free(state);
}

static void block_resume(void *self, void *state)
{
    ((Profiler *)self)->block = state;
}

static void block_begin(void *self, void *state, int64_t index)
{
    ((ObservedBlock *)state)->index = index;
    ((Profiler *)self)->observed_blocks++;
    block_resume(self, state);
}

static void block_leave(void *self, G_GNUC_UNUSED bool finished)
{
    Profiler *profiler = self;
    if (profiler->stride)
        return;
    int64_t instructions = 1;
    for (int i = 0; i < profiler->tally->code->text.count; i++)
        instructions += profiler->tally->instructions[i].pending.of[METRIC_INSTRUCTIONS];
    int64_t sample =
        CLAMP(SAMPLE_INSTRUCTIONS / instructions, MIN_SAMPLE_BLOCKS, MAX_SAMPLE_BLOCKS);
    profiler->stride = (profiler->launch->blocks + sample - 1) / sample;
}

static InstructionTally *current_tally(const Profiler *profiler)
{
    return &profiler->tally->instructions[profiler->instruction - profiler->text];
}

static void count_instruction(void *self, const Wave *wave, const Instruction *instruction)
{
    Profiler *profiler = self;
    profiler->instruction = instruction;
    int64_t *counts = current_tally(profiler)->pending.of;
    uint64_t exec = wave_exec(wave);
    counts[METRIC_INSTRUCTIONS]++;
    counts[METRIC_ACTIVE_LANES] +=
        exec == wave->all_lanes ? wave->lanes : __builtin_popcountll(exec);
}

static AccessKind kind_of(const Profiler *profiler, const WaveAccess *access)
{
    int flags = profiler->launch->code->sites[access->site].flags;
    if (flags & SITE_READS && flags & SITE_WRITES)
        return ACCESS_ATOMIC;
    return flags & SITE_WRITES ? ACCESS_WRITE : ACCESS_READ;
}

/* Names the tensor at `address`, and returns the base that the sample's addresses count from. */
static uint64_t name_tensor(const Profiler *profiler, uint64_t address, AccessSample *sample)
{
    const Allocation *allocation = heap_near(profiler->launch->heap, address);
    if (!allocation)
        return address / PAGE_BYTES * PAGE_BYTES;
    g_strlcpy(sample->memory, allocation->label, sizeof sample->memory);
    sample->origin = allocation->data.offset;
    return (uint64_t)allocation->start;
}

/* Blocks run in no fixed order, so of two that tie the lower is kept. */
static void keep_if_worst(const Profiler *profiler, const WaveAccess *access, int cost)
{
    InstructionTally *tally = current_tally(profiler);
    const AccessSample *worst = tally->worst;
    int64_t block = profiler->block->index;
    if (worst && (cost < worst->cost || (cost == worst->cost && block >= worst->block)))
        return;
    AccessSample sample = {.is_lds = access->space == SPACE_LDS,
                           .kind = kind_of(profiler, access),
                           .size = (int)access->size,
                           .cost = cost,
                           .block = block,
                           .first_thread = access->first_thread,
                           .mask = access->mask};
    uint64_t first = (uint64_t)access->addresses[__builtin_ctzll(access->mask)];
    uint64_t base =
        sample.is_lds ? (uint64_t)profiler->block->lds : name_tensor(profiler, first, &sample);
    EACH_ACTIVE_LANE (lane, access->mask)
        sample.addresses[lane] = (uint64_t)access->addresses[lane] - base;
    g_free(tally->worst);
    tally->worst = g_memdup2(&sample, sizeof sample);
}

/* A lane whose address is outside the block's LDS is in no bank. */
static uint64_t lanes_in_lds(const Profiler *profiler, const WaveAccess *access)
{
    const Launch *launch = profiler->launch;
    uint64_t size = (uint64_t)(launch->kernel->shared + launch->step->shared), mask = 0;
    EACH_ACTIVE_LANE (lane, access->mask)
        if ((uint64_t)access->addresses[lane] - (uint64_t)profiler->block->lds < size)
            mask |= UINT64_C(1) << lane;
    return mask;
}

static void count_lds(Profiler *profiler, const WaveAccess *access, int64_t *counts)
{
    LdsAccess event = {.instruction = (int32_t)(profiler->instruction - profiler->text),
                       .size = access->size,
                       .kind = kind_of(profiler, access),
                       .mask = access->mask};
    EACH_ACTIVE_LANE (lane, access->mask)
        event.offsets[lane] = (uint32_t)(access->addresses[lane] - profiler->block->lds);
    const LoggedAccess *logged = lds_log_add(profiler->tally->lds, &event);
    counts[METRIC_LDS_CONFLICTS] += logged->conflicts;
    counts[METRIC_LDS_CYCLES] += logged->cycles;
    /* The sample of a load straight into LDS is its global half. */
    if (!profiler->instruction->loads_to_lds)
        keep_if_worst(profiler, access, logged->conflicts);
}

static void count_global(Profiler *profiler, const WaveAccess *access, int64_t *counts)
{
    uint64_t addresses[ACCESS_MAX_LANES];
    EACH_ACTIVE_LANE (lane, access->mask)
        addresses[lane] = (uint64_t)access->addresses[lane];
    AccessKind kind = kind_of(profiler, access);
    int line_bytes = access_cost_line_bytes(profiler->launch->arch, kind);
    LineUse use = access_cost_lines(line_bytes, access->mask, addresses, (int)access->size);
    int moved = use.lines * line_bytes;
    counts[METRIC_GLOBAL_BYTES_USED] += use.bytes_used;
    counts[METRIC_GLOBAL_BYTES_MOVED] += moved;
    counts[kind == ACCESS_READ ? METRIC_GLOBAL_READ_REQUESTS : METRIC_GLOBAL_WRITE_REQUESTS] +=
        use.lines;
    keep_if_worst(profiler, access, moved - use.bytes_used);
}

/* A scalar load goes through another cache, and counts only as an instruction. */
static void count_access(void *self, WaveAccess *access)
{
    Profiler *profiler = self;
    if (!access->size || !access->mask || profiler->instruction->kind == INSTRUCTION_SMEM)
        return;
    int64_t *counts = current_tally(profiler)->pending.of;
    if (access->space == SPACE_LDS) {
        WaveAccess inside = *access;
        inside.mask = lanes_in_lds(profiler, access);
        if (inside.mask)
            count_lds(profiler, &inside, counts);
    } else if (access->space == SPACE_GLOBAL) {
        count_global(profiler, access, counts);
    } else {
        counts[METRIC_SCRATCH_BYTES] += access->size * __builtin_popcountll(access->mask);
    }
}

const Tool profiler_tool = {
    .name = "profiler",
    .launch_begin = launch_begin,
    .launch_end = launch_end,
    .observes_block = observes_block,
    .block_new = block_new,
    .block_free = block_free,
    .block_begin = block_begin,
    .block_resume = block_resume,
    .block_leave = block_leave,
    .instruction = count_instruction,
    .access = count_access,
};
