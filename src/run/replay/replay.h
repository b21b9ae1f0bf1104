/* The instructions that some blocks ran on the machine engine, indexed so that any register or
 * memory can be read as it was at any time. Time is an index into `ops`: a question `before` some
 * op sees the effects of all earlier ones.
 *
 * It needs no worker. It is reference-counted and immutable, and any thread may ask. */
#pragma once

#include "base/shm_buffer.h"
#include "config/resolve/problem.h"
#include "device/recording_log.h"

typedef struct {
    SourceLocation location;
    const char *assembly;
    bool is_guessed; /* its location is a neighbour's, which serves only for stepping */
    bool is_branch;
    bool is_barrier;
    int line_number; /* the same for all sites of one line, from 0 */
} ReplaySite;

/* One instruction that a wave ran. */
typedef struct {
    int site; /* -1 for the launch, which sets the first registers */
    int wave;
    uint64_t exec;
    int first_op;
    bool starts_line; /* the wave has come from another line, and not run this since a branch */
} ReplayStep;

typedef struct {
    const FlowOp *flow;
    int step;
} ReplayOp;

typedef struct {
    const LogBlock *block;
    int first_wave;                 /* of its block */
    GArray *steps;                  /* its indices into Replay.steps, without the launch */
    GArray *writes[REGISTER_COUNT]; /* the ops that wrote each register; or NULL */
} ReplayWave;

typedef struct {
    Problem *problem;
    char device[64];
    Address *addresses; /* of each of the problem's tensors */
    ShmBuffer *buffer;  /* the RecordingLog, which the ops point into */
    Error *fault;       /* that ended the run, or NULL */
    bool is_full;       /* the memory limit ended it */

    GArray *sites;
    int line_count;
    GArray *steps;
    GArray *ops;
    GPtrArray *waves;
    GHashTable *stores; /* for each word of memory, the ops and lanes that wrote it */
} Replay;

/* Indexes the log. It copies `addresses`, and takes `fault`. */
Replay *replay_new(Problem *problem, const char *device, const Address *addresses,
                   ShmBuffer *buffer, Error *fault);

/* Both take NULL. */
Replay *replay_ref(Replay *replay);
void replay_unref(Replay *replay);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Replay, replay_unref)

static inline const ReplayOp *replay_op(const Replay *replay, int op)
{
    g_assert((guint)op < replay->ops->len);
    return &g_array_index(replay->ops, ReplayOp, op);
}

static inline const ReplayStep *replay_step(const Replay *replay, int step)
{
    g_assert((guint)step < replay->steps->len);
    return &g_array_index(replay->steps, ReplayStep, step);
}

static inline const ReplayStep *replay_step_of(const Replay *replay, int op)
{
    return replay_step(replay, replay_op(replay, op)->step);
}

static inline const ReplayWave *replay_wave(const Replay *replay, int wave)
{
    g_assert((guint)wave < replay->waves->len);
    return replay->waves->pdata[wave];
}

/* For -1, a site with no location. */
const ReplaySite *replay_site(const Replay *replay, int site);

/* A lane of a wave. */
typedef struct {
    int wave;
    int lane;
} Thread;

/* A run of bits in a register or in memory, and where they came from. */
typedef struct {
    int at; /* in what was asked for */
    int bits;
    int op; /* that wrote them, or -1 */
    int lane;
    int first; /* their place in what that op wrote */
} Piece;

enum {
    PIECE_LIMIT = 64
};

/* These split up to 64 bits by their last writers, in order, and return the count. Bits that an op
 * padded with zeros or a sign are left out. */
int replay_register_pieces(const Replay *replay, Thread thread, int place, int bits, int before,
                           Piece pieces[PIECE_LIMIT]);
int replay_memory_pieces(const Replay *replay, Thread thread, MemoryKind memory, uint64_t address,
                         int bits, int before, Piece pieces[PIECE_LIMIT]);

/* The last op that wrote any of the register, or -1. */
int replay_register_writer(const Replay *replay, int wave, int number, int before);

/* Up to 64 bits. A register that nothing has written has all its bits set. */
uint64_t replay_register_bits(const Replay *replay, Thread thread, int place, int bits, int before);

/* The bits that a piece's op wrote, to a register or to memory. */
uint64_t replay_piece_bits(const Replay *replay, const Piece *piece);

/* The `before` at which an op reads a source at `place`. */
int replay_source_time(const Replay *replay, int op, int place);

/* A load's or a store's, in bits. */
uint64_t replay_address(const FlowOp *flow, int lane);

/* The tensor that an address of global memory, in bits, is in or near; or NULL. *offset gets the
 * distance from its start, in bits. */
const TensorSpec *replay_tensor_at(const Replay *replay, uint64_t address, int64_t *offset);

/* The array at a byte of LDS, or NULL. */
const LogArray *replay_array_at(const LogBlock *block, int64_t byte);
