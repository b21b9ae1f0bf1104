/* The buffer in which hiplens asks the emulator to record some blocks, and the emulator logs what
 * they do. Both map it, so it survives a kernel's crash.
 *
 * The log is a list of records. Each instruction that a wave runs is a LogStep, followed by the
 * FlowOps that say, in terms of no instruction set, which bits it wrote and from what. Registers
 * are numbered in one series, and a place in them is 32 times that number plus a bit. */
#pragma once

#include "device/array_shape.h"
#include "device/step.h"

enum {
    RECORDED_BLOCK_LIMIT = 64,

    REGISTER_ACCUMULATORS = 256,
    REGISTER_SCALARS = 512,
    /* These hold what one FlowOp passes to the next of the same instruction. */
    REGISTER_TEMPORARIES = 672,
    REGISTER_COUNT = 680,

    NO_LANE = 0xff,
    OUTSIDE_LDS = 1 << 23, /* the address of a read that is not within LDS */
};

typedef struct {
    int launch;    /* among the steps' launches, from 0 */
    int64_t index; /* in the grid, x fastest */
} BlockNumber;

typedef struct {
    int64_t size; /* of the whole buffer */

    /* A search logs nothing. It adds to `blocks` those that write to the `range_count` sorted
     * Ranges of addresses that `data` starts with. */
    bool searches;
    int64_t range_count;
    BlockNumber running; /* the last that a search began or resumed */

    int block_count;
    BlockNumber blocks[RECORDED_BLOCK_LIMIT];

    _Atomic bool is_full; /* `data`, or in a search `blocks`, had no room */
    int64_t used;         /* bytes of `data` */
    _Alignas(8) char data[];
} RecordingLog;

typedef enum {
    LOG_BLOCK,
    LOG_SITE,
    LOG_STEP,
    LOG_FLOW,
} LogKind;

typedef struct {
    uint32_t kind;
    uint32_t size; /* with this header; a multiple of 8 */
} LogRecord;

typedef struct {
    char name[64];
    int64_t offset;
    int64_t size;
    ArrayShape shape;
} LogArray;

/* Its waves take the next numbers. */
typedef struct {
    LogRecord record;
    BlockNumber number;
    int64_t grid[3];
    int64_t extents[3];
    int lanes;
    int wave_count;
    int array_count;
    LogArray arrays[];
} LogBlock;

/* An instruction, before its first step. Sites are numbered in the order of their records. */
typedef struct {
    LogRecord record;
    int line;
    int column;
    bool is_guessed; /* the compiler gave it no line, so it has a neighbour's */
    bool is_branch;
    bool is_barrier;
    char texts[]; /* the assembly, and after its NUL the file */
} LogSite;

typedef struct {
    LogRecord record;
    int site;
    int wave;
    uint64_t exec;
} LogStep;

typedef enum {
    /* These move bits, and each source gives those from its `at` on. */
    FLOW_BITS,
    FLOW_SELECT, /* the side that was chosen, and then the other, which gives no bits */
    FLOW_SHUFFLE,
    FLOW_STORE,
    FLOW_LOAD,

    /* These have no sources. */
    FLOW_LAUNCH, /* what a wave starts with; they come before its first step */
    FLOW_ARGUMENT,
    FLOW_OUT_OF_RANGE, /* the zeros that a buffer load gives */
    FLOW_CONDITION,    /* a lane mask or a flag */

    /* These compute one number. */
    FLOW_SUM, /* of `products` pairs of sources, and of the rest */
    FLOW_CONVERT,
    FLOW_MAX,
    FLOW_MIN,
    FLOW_MEDIAN,
    FLOW_DIVIDE,
    FLOW_RECIPROCAL,
    FLOW_INVERSE_ROOT,
    FLOW_ROOT,
    FLOW_EXP2,
    FLOW_LOG2,
    FLOW_SINE, /* these two take turns */
    FLOW_COSINE,
    FLOW_LDEXP,
    FLOW_MANTISSA,
    FLOW_WHOLE, /* floor and the like, or a float's exponent */
    FLOW_OTHER,

    FLOW_MATRIX, /* its sources are A, B and C, and then any scales or positions */
} FlowKind;

/* What bits stand for: an index for format_at, which is a float's, or one of these. */
enum {
    NUMBER_UNSIGNED = -1,
    NUMBER_SIGNED = -2,
    NUMBER_BITS = -3, /* the instruction does not say */
};

typedef struct {
    uint64_t constant;
    uint16_t place;
    uint8_t bits;
    uint8_t at;
    int8_t number;
    bool is_constant;
    bool crosses; /* it is read in the lane that the op's table gives */
    bool absolute : 1;
    bool negate : 1;
} FlowSource;

typedef enum {
    MEMORY_GLOBAL,
    MEMORY_LDS,
    MEMORY_SCRATCH,
} MemoryKind;

/* Sources are read as they were before the instruction, and temporaries and memory as they are
 * before the op. Where two ops write the same bits, the later one holds. */
typedef struct {
    LogRecord record;
    uint64_t mask; /* the lanes that it writes; all, in a scalar register */
    uint8_t kind;  /* FlowKind */
    int8_t number;
    uint8_t products;
    uint8_t source_count;
    uint16_t place; /* of the result; a store has only `bits` */
    uint16_t bits;
    bool pads;   /* the rest of the result's register becomes zeros or a sign */
    bool clamps; /* to [0, 1] */
    uint8_t memory;

    /* Bytes from the op's start, or 0. */
    uint16_t table;  /* uint8_t source lanes or NO_LANE; or addresses, in bits; or a FlowMatrix */
    uint16_t values; /* each register that it wrote, afterwards; for every lane if it is a vector */
    FlowSource sources[];
} FlowOp;

/* Element e of lane l is at position e * 64 + l of its operand. */
typedef struct {
    int size;
    int depth; /* that A holds */
    int blocks;
    int first; /* a lane's sums are every `step`th element from this one on */
    int step;
    bool is_sparse;
    bool is_scaled;
    uint8_t b_quarters[4]; /* the 16 lanes that stand in for each 16 of B's */
    uint16_t a_at[128], a_block_at[16];
    uint16_t b_at[128], b_block_at[16];
    uint16_t row_at[64];
} FlowMatrix;

static inline bool register_is_scalar(int number)
{
    return number >= REGISTER_SCALARS && number < REGISTER_TEMPORARIES;
}

static inline int flow_first_register(const FlowOp *op)
{
    return op->place / 32;
}

static inline int flow_register_count(const FlowOp *op)
{
    return op->kind == FLOW_STORE ? 0 : (op->place % 32 + op->bits + 31) / 32;
}

static inline bool flow_is_scalar(const FlowOp *op)
{
    return op->kind != FLOW_STORE && register_is_scalar(flow_first_register(op));
}

static inline const void *flow_table(const FlowOp *op)
{
    return (const char *)op + op->table;
}
