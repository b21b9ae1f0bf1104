#include "run/replay/replay.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    LANE_BITS = 6,
    OWNER_SHIFT = 24,     /* past the words of any LDS or scratch */
    GUARD_BITS = 8 << 20, /* an address this near to a tensor is taken for its own */
};

static guint hash_word(const void *key)
{
    return (guint)(GPOINTER_TO_SIZE(key) * UINT64_C(0x9E3779B97F4A7C15) >> 32);
}

static void *word_key(const Replay *replay, Thread thread, MemoryKind memory, uint64_t word)
{
    uint64_t owner = 0;
    if (memory == MEMORY_LDS)
        owner = replay_wave(replay, thread.wave)->first_wave;
    if (memory == MEMORY_SCRATCH)
        owner = (uint64_t)thread.wave << LANE_BITS | thread.lane;
    return GSIZE_TO_POINTER((uint64_t)memory << 60 | (word + (owner << OWNER_SHIFT)));
}

static void append_index(GArray **list, guint index)
{
    if (!*list)
        *list = g_array_new(FALSE, FALSE, sizeof(guint));
    g_array_append_val(*list, index);
}

uint64_t replay_address(const FlowOp *flow, int lane)
{
    return ((const uint64_t *)flow_table(flow))[flow_is_scalar(flow) ? 0 : lane];
}

static void index_store(Replay *replay, const FlowOp *flow, guint op, int wave)
{
    for (uint64_t rest = flow->mask; rest; rest &= rest - 1) {
        const Thread thread = {.wave = wave, .lane = __builtin_ctzll(rest)};
        const uint64_t address = replay_address(flow, thread.lane);
        for (uint64_t word = address / 32; word * 32 < address + flow->bits; word++) {
            void *key = word_key(replay, thread, flow->memory, word);
            GArray *known = g_hash_table_lookup(replay->stores, key), *list = known;
            append_index(&list, op << LANE_BITS | thread.lane);
            if (!known)
                g_hash_table_insert(replay->stores, key, list);
        }
    }
}

static void add_op(Replay *replay, const FlowOp *flow)
{
    const ReplayOp op = {.flow = flow, .step = (int)replay->steps->len - 1};
    const int wave = replay_step(replay, op.step)->wave;
    ReplayWave *own = replay->waves->pdata[wave];
    for (int i = 0; i < flow_register_count(flow); i++)
        append_index(&own->writes[flow_first_register(flow) + i], replay->ops->len);
    if (flow->kind == FLOW_STORE)
        index_store(replay, flow, replay->ops->len, wave);
    g_array_append_val(replay->ops, op);
}

static void add_step(Replay *replay, const LogStep *logged)
{
    const ReplayStep step = {.site = logged->site,
                             .wave = logged->wave,
                             .exec = logged->exec,
                             .first_op = (int)replay->ops->len};
    if (step.site >= 0)
        g_array_append_val(replay_wave(replay, step.wave)->steps, replay->steps->len);
    g_array_append_val(replay->steps, step);
}

static void add_site(Replay *replay, const LogSite *logged, GHashTable *lines)
{
    const char *file = g_intern_string(logged->texts + strlen(logged->texts) + 1);
    char *line = g_strdup_printf("%d %s", logged->line, file);
    if (!g_hash_table_contains(lines, line))
        g_hash_table_insert(lines, g_strdup(line), GINT_TO_POINTER(replay->line_count++));
    const ReplaySite site = {
        .location = {.file = file, .line = logged->line, .column = logged->column},
        .assembly = logged->texts,
        .is_guessed = logged->is_guessed,
        .is_branch = logged->is_branch,
        .is_barrier = logged->is_barrier,
        .line_number = GPOINTER_TO_INT(g_hash_table_lookup(lines, line)),
    };
    g_free(line);
    g_array_append_val(replay->sites, site);
}

static void add_block(Replay *replay, const LogBlock *block)
{
    const int first = (int)replay->waves->len;
    for (int i = 0; i < block->wave_count; i++) {
        ReplayWave *wave = g_new0(ReplayWave, 1);
        wave->block = block;
        wave->first_wave = first;
        wave->steps = g_array_new(FALSE, FALSE, sizeof(guint));
        g_ptr_array_add(replay->waves, wave);
    }
}

/* A compiler interleaves neighbouring lines. Each counts as starting once between two branches. */
static void mark_lines(Replay *replay, const ReplayWave *wave)
{
    g_autofree int *seen_in = g_new0(int, replay->line_count);
    int run = 1, current = -1, last_site = -1;
    for (guint i = 0; i < wave->steps->len; i++) {
        ReplayStep *step =
            &g_array_index(replay->steps, ReplayStep, g_array_index(wave->steps, int, i));
        const ReplaySite *site = replay_site(replay, step->site),
                         *last = replay_site(replay, last_site);
        run += last->is_branch || last->is_barrier;
        /* Sites are numbered as they first run, so a loop goes back to a lower one. */
        if (last->is_branch && step->site <= last_site)
            current = -1;
        step->starts_line = seen_in[site->line_number] != run && site->line_number != current;
        if (step->starts_line)
            current = site->line_number;
        seen_in[site->line_number] = run;
        last_site = step->site;
    }
}

static void free_wave(void *data)
{
    ReplayWave *wave = data;
    for (int i = 0; i < REGISTER_COUNT; i++)
        g_clear_pointer(&wave->writes[i], g_array_unref);
    g_array_unref(wave->steps);
    g_free(wave);
}

Replay *replay_new(Problem *problem, const char *device, const Address *addresses,
                   ShmBuffer *buffer, Error *fault)
{
    const RecordingLog *log = buffer->data;
    Replay *replay = g_atomic_rc_box_new(Replay);
    *replay = (Replay){
        .problem = problem_ref(problem),
        .addresses = g_memdup2(addresses, problem->tensor_count * sizeof *addresses),
        .buffer = shm_buffer_ref(buffer),
        .fault = fault,
        .is_full = log->is_full,
        .sites = g_array_new(FALSE, FALSE, sizeof(ReplaySite)),
        .steps = g_array_new(FALSE, FALSE, sizeof(ReplayStep)),
        .ops = g_array_new(FALSE, FALSE, sizeof(ReplayOp)),
        .waves = g_ptr_array_new_with_free_func(free_wave),
        .stores = g_hash_table_new_full(hash_word, NULL, NULL, (GDestroyNotify)g_array_unref),
    };
    g_strlcpy(replay->device, device, sizeof replay->device);
    g_autoptr(GHashTable) lines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (int64_t at = 0; at < log->used;) {
        const LogRecord *record = (const LogRecord *)(log->data + at);
        g_assert(record->size >= sizeof *record);
        at += record->size;
        if (record->kind == LOG_FLOW)
            add_op(replay, (const FlowOp *)record);
        else if (record->kind == LOG_STEP)
            add_step(replay, (const LogStep *)record);
        else if (record->kind == LOG_SITE)
            add_site(replay, (const LogSite *)record, lines);
        else
            add_block(replay, (const LogBlock *)record);
    }
    for (guint i = 0; i < replay->waves->len; i++)
        mark_lines(replay, replay->waves->pdata[i]);
    return replay;
}

Replay *replay_ref(Replay *replay)
{
    return replay ? g_atomic_rc_box_acquire(replay) : NULL;
}

static void clear_replay(void *data)
{
    Replay *replay = data;
    problem_unref(replay->problem);
    g_free(replay->addresses);
    shm_buffer_unref(replay->buffer);
    g_clear_pointer(&replay->fault, error_free);
    g_array_unref(replay->sites);
    g_array_unref(replay->steps);
    g_array_unref(replay->ops);
    g_ptr_array_unref(replay->waves);
    g_hash_table_unref(replay->stores);
}

void replay_unref(Replay *replay)
{
    if (replay)
        g_atomic_rc_box_release_full(replay, clear_replay);
}

const ReplaySite *replay_site(const Replay *replay, int site)
{
    static const ReplaySite none = {.assembly = ""};
    return site < 0 ? &none : &g_array_index(replay->sites, ReplaySite, site);
}

/* How many of a sorted list's entries are less than `limit`. */
static guint count_below(const GArray *list, uint64_t limit)
{
    guint low = 0, high = list ? list->len : 0;
    while (low < high) {
        const guint middle = low + (high - low) / 2;
        if (g_array_index(list, guint, middle) < limit)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The bits of a word that a range covers. */
static uint32_t bits_in_word(uint64_t word, uint64_t start, int bits)
{
    const int64_t first = (int64_t)(start - word * 32);
    const int64_t low = CLAMP(first, 0, 32), high = CLAMP(first + bits, 0, 32);
    return (uint32_t)((UINT64_C(1) << high) - (UINT64_C(1) << low));
}

typedef struct {
    uint64_t start; /* of what was asked for */
    Piece *pieces;
    int count;
} Split;

/* `origin` is where what the op wrote starts. */
static void add_pieces(Split *split, uint64_t word, uint32_t taken, Piece writer, uint64_t origin)
{
    for (uint64_t rest = taken; rest;) {
        const int first = __builtin_ctzll(rest);
        writer.bits = __builtin_ctzll(~(rest >> first));
        writer.at = (int)(word * 32 + first - split->start);
        writer.first = (int)(word * 32 + first - origin);
        int slot = split->count++;
        for (; slot > 0 && split->pieces[slot - 1].at > writer.at; slot--)
            split->pieces[slot] = split->pieces[slot - 1];
        split->pieces[slot] = writer;
        rest &= UINT64_MAX << (first + writer.bits);
    }
}

static int merge_pieces(const Split *split)
{
    int count = 0;
    for (const Piece *next = split->pieces; next < split->pieces + split->count; next++) {
        Piece *last = &split->pieces[MAX(count - 1, 0)];
        if (count && last->op == next->op && last->lane == next->lane &&
            last->first + last->bits == next->first)
            last->bits += next->bits;
        else
            split->pieces[count++] = *next;
    }
    return count;
}

int replay_register_pieces(const Replay *replay, Thread thread, int place, int bits, int before,
                           Piece pieces[PIECE_LIMIT])
{
    g_assert(bits <= PIECE_LIMIT);
    Split split = {.start = place, .pieces = pieces};
    for (int word = place / 32; word * 32 < place + bits && word < REGISTER_COUNT; word++) {
        const GArray *writes = replay_wave(replay, thread.wave)->writes[word];
        const int lane = register_is_scalar(word) ? 0 : thread.lane;
        uint32_t rest = bits_in_word(word, place, bits);
        for (guint i = count_below(writes, before); rest && i-- > 0;) {
            const int op = (int)g_array_index(writes, guint, i);
            const FlowOp *flow = replay_op(replay, op)->flow;
            if (!(flow->mask >> lane & 1))
                continue;
            const uint32_t taken = rest & bits_in_word(word, flow->place, flow->bits);
            add_pieces(&split, word, taken, (Piece){.op = op, .lane = lane}, flow->place);
            rest &= flow->pads ? 0 : ~taken;
        }
        add_pieces(&split, word, rest, (Piece){.op = -1}, place);
    }
    return merge_pieces(&split);
}

int replay_memory_pieces(const Replay *replay, Thread thread, MemoryKind memory, uint64_t address,
                         int bits, int before, Piece pieces[PIECE_LIMIT])
{
    g_assert(bits <= PIECE_LIMIT);
    Split split = {.start = address, .pieces = pieces};
    for (uint64_t word = address / 32; word * 32 < address + bits; word++) {
        const GArray *stores =
            g_hash_table_lookup(replay->stores, word_key(replay, thread, memory, word));
        uint32_t rest = bits_in_word(word, address, bits);
        for (guint i = count_below(stores, (uint64_t)before << LANE_BITS); rest && i-- > 0;) {
            const guint entry = g_array_index(stores, guint, i);
            const Piece writer = {.op = (int)(entry >> LANE_BITS),
                                  .lane = (int)(entry % (1 << LANE_BITS))};
            const FlowOp *flow = replay_op(replay, writer.op)->flow;
            const uint64_t start = replay_address(flow, writer.lane);
            const uint32_t taken = rest & bits_in_word(word, start, flow->bits);
            add_pieces(&split, word, taken, writer, start);
            rest &= ~taken;
        }
        add_pieces(&split, word, rest, (Piece){.op = -1}, address);
    }
    return merge_pieces(&split);
}

int replay_register_writer(const Replay *replay, int wave, int number, int before)
{
    const GArray *writes =
        number < REGISTER_COUNT ? replay_wave(replay, wave)->writes[number] : NULL;
    const guint count = count_below(writes, before);
    return count ? (int)g_array_index(writes, guint, count - 1) : -1;
}

static uint32_t word_after(const Replay *replay, int op, Thread thread, int number)
{
    if (op < 0)
        return UINT32_MAX;
    const FlowOp *flow = replay_op(replay, op)->flow;
    const uint32_t *values = (const uint32_t *)((const char *)flow + flow->values);
    const int index = number - flow_first_register(flow);
    if (flow_is_scalar(flow))
        return values[index];
    return values[index * replay_wave(replay, thread.wave)->block->lanes + thread.lane];
}

/* From the registers as `op` left them, or if that is -1 as they were `before`. */
static uint64_t read_bits(const Replay *replay, Thread thread, int place, int bits, int op,
                          int before)
{
    uint64_t code = 0;
    for (int word = place / 32; word * 32 < place + bits; word++) {
        const int writer = op >= 0 ? op : replay_register_writer(replay, thread.wave, word, before);
        const uint64_t value = word_after(replay, writer, thread, word);
        const int shift = word * 32 - place;
        code |= shift < 0 ? value >> -shift : value << shift;
    }
    return bits < 64 ? code & ((UINT64_C(1) << bits) - 1) : code;
}

uint64_t replay_register_bits(const Replay *replay, Thread thread, int place, int bits, int before)
{
    return read_bits(replay, thread, place, bits, -1, before);
}

int replay_source_time(const Replay *replay, int op, int place)
{
    return place >= 32 * REGISTER_TEMPORARIES ? op : replay_step_of(replay, op)->first_op;
}

uint64_t replay_piece_bits(const Replay *replay, const Piece *piece)
{
    const FlowOp *flow = replay_op(replay, piece->op)->flow;
    const Thread thread = {.wave = replay_step_of(replay, piece->op)->wave, .lane = piece->lane};
    if (flow->kind != FLOW_STORE)
        return read_bits(replay, thread, flow->place + piece->first, piece->bits, piece->op, 0);
    const int place = flow->sources[0].place + piece->first;
    return replay_register_bits(replay, thread, place, piece->bits,
                                replay_source_time(replay, piece->op, place));
}

const TensorSpec *replay_tensor_at(const Replay *replay, uint64_t address, int64_t *offset)
{
    for (int i = 0; i < replay->problem->tensor_count; i++) {
        const TensorSpec *spec = &replay->problem->tensors[i];
        *offset = (int64_t)(address - 8 * replay->addresses[i]);
        if (!spec->of_reference && *offset > -GUARD_BITS &&
            *offset < layout_span(&spec->layout) * spec->format->bits + GUARD_BITS)
            return spec;
    }
    return NULL;
}

const LogArray *replay_array_at(const LogBlock *block, int64_t byte)
{
    for (const LogArray *array = block->arrays; array < block->arrays + block->array_count; array++)
        if (byte >= array->offset && byte < array->offset + array->size)
            return array;
    return NULL;
}
