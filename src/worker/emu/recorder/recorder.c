#include "worker/emu/recorder/recorder.h"

#include "worker/emu/machine/isa/text.h"
#include "worker/emu/recorder/families.h"
#include "worker/emu/recorder/memory_flow.h"

#include <stdlib.h>

enum {
    INDEX_REGISTERS = 3, /* that a wave may start with its threads' indices in */
};

typedef struct {
    int number;
    const char *mnemonic; /* interned */
} KnownSite;

typedef struct {
    int first_wave;
    uint32_t started; /* a bit for each wave */
} BlockRecord;

struct Recorder {
    FlowLog out;
    MemoryFlow memory;
    const Launch *launch;
    int launch_number;
    GHashTable *sites; /* from an Instruction to its KnownSite */
    BlockRecord *block;
    int wave_count;
    _Atomic int finished; /* blocks */
};

static bool is_listed(const RecordingLog *log, BlockNumber block)
{
    for (int i = 0; i < log->block_count; i++)
        if (log->blocks[i].launch == block.launch && log->blocks[i].index == block.index)
            return true;
    return false;
}

static void on_launch_begin(void *self, const Launch *launch)
{
    Recorder *recorder = self;
    recorder->launch = launch;
    recorder->launch_number++;
}

static bool observes_block(const void *self, int64_t index)
{
    const Recorder *recorder = self;
    return is_listed(recorder->out.log,
                     (BlockNumber){.launch = recorder->launch_number, .index = index});
}

static bool wants_stop(void *self)
{
    const Recorder *recorder = self;
    return recorder->out.log->is_full || recorder->finished == recorder->out.log->block_count;
}

static void *on_block_new(G_GNUC_UNUSED void *self, G_GNUC_UNUSED char *lds)
{
    return g_new0(BlockRecord, 1);
}

static void on_block_free(G_GNUC_UNUSED void *self, void *state)
{
    g_free(state);
}

static void on_block_resume(void *self, void *state)
{
    ((Recorder *)self)->block = state;
}

static void on_block_begin(void *self, void *state, int64_t index)
{
    Recorder *recorder = self;
    const Launch *launch = recorder->launch;
    const Kernel *kernel = launch->kernel;
    recorder->block = state;
    *recorder->block = (BlockRecord){.first_wave = recorder->wave_count};
    LogBlock *block = flow_log_append(&recorder->out, LOG_BLOCK,
                                      sizeof *block + kernel->array_count * sizeof(LogArray));
    if (!block)
        return;
    block->number = (BlockNumber){.launch = recorder->launch_number, .index = index};
    memcpy(block->grid, launch->step->grid, sizeof block->grid);
    memcpy(block->extents, launch->step->block, sizeof block->extents);
    block->lanes = launch->code->wave;
    block->wave_count = (launch->threads + block->lanes - 1) / block->lanes;
    recorder->wave_count += block->wave_count;
    for (const LdsArray *array = kernel->arrays; array < kernel->arrays + kernel->array_count;
         array++) {
        LogArray *to = &block->arrays[block->array_count];
        *to = (LogArray){.offset = array->offset,
                         .size = array->size < 0 ? launch->step->shared : array->size,
                         .shape = array->shape};
        g_strlcpy(to->name, array->name, sizeof to->name);
        block->array_count += to->size > 0;
    }
}

static void end_step(Recorder *recorder)
{
    if (!recorder->out.wave)
        return;
    memory_flow_end(&recorder->out, &recorder->memory);
    flow_log_end(&recorder->out);
}

static void on_block_leave(void *self, bool finished)
{
    Recorder *recorder = self;
    end_step(recorder);
    recorder->finished += finished;
}

static const KnownSite *find_site(Recorder *recorder, const Instruction *instruction)
{
    KnownSite *known = g_hash_table_lookup(recorder->sites, instruction);
    if (known)
        return known;
    const char *text = instruction->text;
    known = g_new(KnownSite, 1);
    known->number = (int)g_hash_table_size(recorder->sites);
    known->mnemonic = g_intern_string(text_short("%.*s", (int)strcspn(text, " "), text).text);
    g_hash_table_insert(recorder->sites, (Instruction *)instruction, known);
    const CodeSite *own = &recorder->launch->code->sites[instruction->site];
    const SourceLocation location = own->location;
    const char *file = location.file ? location.file : "";
    LogSite *site =
        flow_log_append(&recorder->out, LOG_SITE, sizeof *site + strlen(text) + strlen(file) + 2);
    if (site) {
        site->line = location.line;
        site->column = location.column;
        site->is_guessed = !own->origin;
        site->is_branch = instruction->kind == INSTRUCTION_BRANCH;
        site->is_barrier = instruction->kind == INSTRUCTION_BARRIER;
        g_stpcpy(g_stpcpy(site->texts, text) + 1, file);
    }
    return known;
}

static void log_step(Recorder *recorder, const Wave *wave, int site)
{
    LogStep *step = flow_log_append(&recorder->out, LOG_STEP, sizeof *step);
    if (step) {
        step->site = site;
        step->wave = recorder->block->first_wave + wave->first_thread / wave->lanes;
        step->exec = wave_exec(wave);
    }
    flow_log_begin(&recorder->out, wave);
}

/* What a wave starts with is a step with no site. */
static void log_start(Recorder *recorder, const Wave *wave)
{
    log_step(recorder, wave, -1);
    Flow flow = {.kind = FLOW_LAUNCH,
                 .mask = wave->all_lanes,
                 .bits = 32 * INDEX_REGISTERS,
                 .number = NUMBER_BITS};
    flow_log_add(&recorder->out, &flow);
    flow.place = flow_place(OPERAND_SCALAR, 0);
    flow.bits = 32 * SCALAR_SINK;
    flow_log_add(&recorder->out, &flow);
    flow_log_end(&recorder->out);
}

static void on_instruction(void *self, const Wave *wave, const Instruction *instruction)
{
    Recorder *recorder = self;
    FlowLog *out = &recorder->out;
    end_step(recorder);
    if (out->log->is_full)
        return;
    const uint32_t bit = 1U << wave->first_thread / wave->lanes;
    if (!(recorder->block->started & bit))
        log_start(recorder, wave);
    recorder->block->started |= bit;
    const KnownSite *site = find_site(recorder, instruction);
    log_step(recorder, wave, site->number);
    recorder->memory = (MemoryFlow){
        .instruction = instruction, .mnemonic = site->mnemonic, .exec = wave_exec(wave)};
    if (text_is_supported(instruction) && !lane_flow_log(out, instruction, site->mnemonic) &&
        !matrix_flow_log(out, instruction, site->mnemonic))
        alu_flow_log(out, instruction, site->mnemonic);
}

static void on_access(void *self, WaveAccess *access)
{
    Recorder *recorder = self;
    if (recorder->out.wave)
        memory_flow_access(&recorder->out, &recorder->memory, access);
}

static const Tool recorder_tool = {
    .name = "recorder",
    .launch_begin = on_launch_begin,
    .observes_block = observes_block,
    .block_new = on_block_new,
    .block_free = on_block_free,
    .block_begin = on_block_begin,
    .block_resume = on_block_resume,
    .block_leave = on_block_leave,
    .instruction = on_instruction,
    .access = on_access,
    .wants_stop = wants_stop,
};

/* A search keeps each block's index as its state. */
static void *search_block_new(G_GNUC_UNUSED void *self, G_GNUC_UNUSED char *lds)
{
    return g_new(int64_t, 1);
}

static void search_block_resume(void *self, void *state)
{
    const Recorder *recorder = self;
    recorder->out.log->running =
        (BlockNumber){.launch = recorder->launch_number, .index = *(int64_t *)state};
}

static void search_block_begin(void *self, void *state, int64_t index)
{
    *(int64_t *)state = index;
    search_block_resume(self, state);
}

static int compare_ranges(const void *left, const void *right)
{
    const Range *a = left, *b = right;
    return (a->offset >= b->offset + b->size) - (a->offset + a->size <= b->offset);
}

static void search_access(void *self, WaveAccess *access)
{
    const Recorder *recorder = self;
    RecordingLog *log = recorder->out.log;
    if (access->space != SPACE_GLOBAL || !access->size ||
        !(recorder->launch->code->sites[access->site].flags & SITE_WRITES))
        return;
    EACH_ACTIVE_LANE (lane, access->mask) {
        const Range written = {.offset = (int64_t)access->addresses[lane], .size = access->size};
        if (!bsearch(&written, log->data, log->range_count, sizeof written, compare_ranges) ||
            is_listed(log, log->running))
            continue;
        if (log->block_count == RECORDED_BLOCK_LIMIT)
            log->is_full = true;
        else
            log->blocks[log->block_count++] = log->running;
    }
}

static const Tool search_tool = {
    .name = "search for writers",
    .launch_begin = on_launch_begin,
    .block_new = search_block_new,
    .block_free = on_block_free,
    .block_begin = search_block_begin,
    .block_resume = search_block_resume,
    .access = search_access,
};

Recorder *recorder_new(RecordingLog *log, Tools *tools)
{
    Recorder *recorder = aligned_alloc(_Alignof(Recorder), sizeof *recorder);
    *recorder = (Recorder){.out.log = log, .launch_number = -1};
    recorder->sites = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    tools_add(tools, log->searches ? &search_tool : &recorder_tool, recorder);
    return recorder;
}

void recorder_free(Recorder *recorder)
{
    g_hash_table_unref(recorder->sites);
    free(recorder);
}
