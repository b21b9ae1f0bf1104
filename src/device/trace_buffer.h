/* The sheet on which hiplens asks the emulator for a trace and the emulator fills it in. It is one
 * buffer that both map, large and mostly untouched; its arrays are at offsets from its start.
 *
 * A trace runs on one core, so it is the same every time. A block keeps the core until it ends or
 * waits for another block. The clock ticks whenever a group of a wave's lanes resumes. */
#pragma once

#include "base/call_stack.h"
#include "base/shm_buffer.h"
#include "device/array_shape.h"
#include "device/device_info.h"
#include "device/step.h"
#include "target/source.h"
#include "tensor/layout.h"

enum {
    /* A trace that needs more events or slices than these stops with an error. */
    TRACE_MAX_EVENTS = 1 << 20,
    TRACE_SPARE_SLICES = 1 << 24, /* beyond one for each block */
    TRACE_MAX_READS = 1 << 24,
    TRACE_MAX_TOUCHES = 1 << 21,
    TRACE_MAX_COUNTS = 1 << 26,
    EPOCH_SITE_BITS = 18,
    EPOCH_THREAD_BITS = 10,
};

/* One access or stop: when, by which thread of its block, and at which site. The clock starts at 1,
 * and tells the block. */
typedef uint64_t Epoch;

static inline Epoch epoch_make(int64_t clock, int thread, int site)
{
    return ((Epoch)clock << EPOCH_THREAD_BITS | thread) << EPOCH_SITE_BITS | site;
}

static inline int64_t epoch_clock(Epoch epoch)
{
    return (int64_t)(epoch >> (EPOCH_THREAD_BITS + EPOCH_SITE_BITS));
}

static inline int epoch_thread(Epoch epoch)
{
    return (int)(epoch >> EPOCH_SITE_BITS) & ((1 << EPOCH_THREAD_BITS) - 1);
}

static inline int epoch_site(Epoch epoch)
{
    return (int)epoch & ((1 << EPOCH_SITE_BITS) - 1);
}

enum {
    SITE_READS = 1,
    SITE_WRITES = 2,
    SITE_ATOMIC = 4,
    SITE_VOLATILE = 8,
    SITE_ACQUIRES = 16, /* a fence or an atomic with that order; a fence neither reads nor writes */
    SITE_RELEASES = 32,
    SITE_NARROW = 64,    /* an atomic or a fence whose scope is no wider than its block */
    SITE_OBSERVES = 128, /* an atomic or volatile read whose value the thread acts on */
    SITE_SPINS = 256,    /* one of those, in a loop that does nothing else */
    SITE_LINE = 512,     /* no access: it marks a line of a basic block */
};

/* A source that defines this gets a SITE_LINE for each line, on the source engine. */
#define TRACE_COUNT_LINES "HIPLENS_COUNT_LINES"

/* An instruction of the kernel. */
typedef struct {
    SourceLocation location;
    const CallStack *callers;
    uint32_t address; /* in the code object, if it has no line; otherwise 0 */
    int flags;
} Site;

typedef enum {
    EVENT_OUTSIDE,       /* of a tensor or an array */
    EVENT_PADDING_WRITE, /* between a tensor's elements */
    EVENT_MISALIGNED,    /* the range's size is the alignment that its type needs */
    EVENT_RACE,          /* with `other` */
    EVENT_INPUT_WRITE,   /* which may have left the value as it was */
    EVENT_OTHER_BARRIER, /* `other` waits at another */
    EVENT_SKIPPED,       /* `other` has gone past this barrier without waiting */
    EVENT_MISSING_WAIT,  /* `other` is in flight to LDS, or to the register that `array` names */

    /* These give a thread a value that means nothing, which is harmless if it is discarded. */
    EVENT_UNWRITTEN,
    EVENT_PADDING_READ,
    EVENT_UNSET_LOCAL,
    EVENT_INACTIVE,  /* the range's offset is the lane */
    EVENT_OVERHANG,  /* a load that the compiler may have widened starts inside, and ends outside */
    EVENT_IN_FLIGHT, /* a read of LDS that `other` may not have reached yet */
    EVENT_KIND_COUNT,
} EventKind;

static inline bool event_is_undefined_value(EventKind kind)
{
    return kind >= EVENT_UNWRITTEN;
}

/* All that happened of one kind, to one memory, at one line or pair of lines. The details are those
 * of the first time. */
typedef struct {
    EventKind kind;
    Epoch epoch;
    Epoch other;
    int64_t count;
    int tensor;     /* or -1 */
    char array[64]; /* the name of a __shared__ or __device__ variable; "" for a local one */
    bool shared;
    ArrayShape shape; /* of a __shared__ variable */
    int64_t extent;   /* bytes */
    bool is_buffer;   /* `array` describes an allocation of a whole program */
    Range range;
    bool unacquired; /* of a race: a flag was seen, and only the fence after it is missing */
    bool both_wrote; /* of a race, any of the times: both accesses were plain writes */
    bool spoiled;    /* of a doubt, set beforehand: its values are to be made of `junk` */
} Event;

/* The time from when a block gets the core until another does. */
typedef struct {
    int64_t clock;
    int64_t block; /* counted on from one launch to the next */
} TimeSlice;

typedef struct {
    Address address;
    int64_t bytes;
    int bits; /* of an element */
    Layout layout;
    bool padded;
    bool input;
    bool initialized;

    /* Not of an input. Each has room for a byte's worth, and holds one for every 1 << shift. */
    int64_t epochs;  /* of the last write; 0 if there was none */
    int64_t repeats; /* uint32_t: the writes after the first */
    int shift;
} TraceTensor;

typedef struct {
    int tensor;
    Range range;
} TraceRead;

/* An access to a tensor. */
typedef struct {
    int64_t offset;
    int32_t size;
    int32_t block; /* counted over all launches */
    int32_t site;
    int16_t thread;
    int16_t tensor;
} TraceTouch;

/* What each thread did. It is asked for by giving the room. */
typedef struct {
    int64_t blocks; /* the first so many are counted */
    int threads;
    int sites;
    int64_t counts;  /* uint32_t, by block, thread and site */
    int64_t ran;     /* uint8_t for each site: whether any thread of any block passed it */
    int64_t touches; /* TraceTouch */
    int64_t touch_count;
    int64_t last_block; /* with the next, the thread that was last seen */
    int last_thread;
} TraceVisits;

typedef struct {
    /* What is asked. */
    int64_t watched_block; /* with the next, the thread whose reads are wanted; or -1 */
    int watched_thread;
    int junk;        /* the byte for the spoiled events that the sheet starts with */
    bool reversed;   /* later waves and blocks run first */
    int64_t budget;  /* accesses, after which the trace gives up */
    int64_t ignored; /* a bool for each site: whether the race check leaves it out */
    TraceVisits visits;

    /* What is found. */
    bool cut_short;   /* by the budget, so the outputs mean nothing */
    bool handed_over; /* a flag ordered two accesses, as it might not if others ran first */
    int64_t slices;   /* TimeSlice */
    int64_t slice_count, slice_room;
    int64_t reads; /* TraceRead */
    int64_t read_count;
    int64_t events; /* Event */
    int event_count;
    int tensor_count;
    TraceTensor tensors[];
} TraceBuffer;

static inline void *trace_buffer_at(const TraceBuffer *buffer, int64_t offset)
{
    return (char *)buffer + offset;
}

/* How often a thread passed each site; NULL if it was not counted. */
static inline uint32_t *trace_buffer_counts(const TraceBuffer *buffer, int64_t block, int thread)
{
    const TraceVisits *visits = &buffer->visits;
    if (block >= visits->blocks || thread >= visits->threads)
        return NULL;
    return (uint32_t *)trace_buffer_at(buffer, visits->counts) +
           (block * visits->threads + thread) * visits->sites;
}

/* Which block, counted over all launches, was running at a tag's time. */
static inline int64_t trace_buffer_block(const TraceBuffer *buffer, Epoch epoch)
{
    const TimeSlice *slices = trace_buffer_at(buffer, buffer->slices);
    int64_t low = 0;
    for (int64_t count = buffer->slice_count; count > 1; count -= count / 2)
        low += slices[low + count / 2].clock <= epoch_clock(epoch) ? count / 2 : 0;
    return slices[low].block;
}
