/* The sheet on which hiplens asks the emulator for a trace and the emulator fills it in. It is one
 * buffer that both map, large and mostly untouched; its arrays are at offsets from its start.
 *
 * A trace runs blocks one after another on one core, so it is the same every time. Its clock ticks
 * whenever a group of a wave's lanes resumes. */
#pragma once

#include "device/device.h"
#include "tensor/layout.h"

enum {
    TRACE_MOST_EVENTS = 64,
    TRACE_MOST_READS = 1 << 24,
    TAG_SITE_BITS = 18,
    TAG_THREAD_BITS = 10,
};

/* One access or stop: when, by which thread of its block, and at which site. The clock starts at 1,
 * and tells the block. */
typedef uint64_t Tag;

static inline Tag tag_make(int64_t clock, int thread, int site)
{
    return ((Tag)clock << TAG_THREAD_BITS | thread) << TAG_SITE_BITS | site;
}

static inline int64_t tag_clock(Tag tag)
{
    return (int64_t)(tag >> (TAG_THREAD_BITS + TAG_SITE_BITS));
}

static inline int tag_thread(Tag tag)
{
    return (int)(tag >> TAG_SITE_BITS) & ((1 << TAG_THREAD_BITS) - 1);
}

static inline int tag_site(Tag tag)
{
    return (int)tag & ((1 << TAG_SITE_BITS) - 1);
}

enum {
    SITE_READS = 1,
    SITE_WRITES = 2,
    SITE_ATOMIC = 4,
    SITE_VOLATILE = 8,
    SITE_ACQUIRES = 16, /* the thread acts on what it read from an atomic or a volatile */
    SITE_RELEASES = 32, /* a fence, or an atomic that is one too */
    SITE_NARROW = 64,   /* an atomic or a fence whose scope is no wider than its block */
};

/* An instruction of the kernel. */
typedef struct {
    Place place;
    int flags;
} Site;

typedef enum {
    EVENT_OUTSIDE,       /* of a tensor or an array */
    EVENT_PADDING,       /* between a tensor's elements */
    EVENT_RACE,          /* with `other` */
    EVENT_INPUT_WRITE,   /* which may have left the value as it was */
    EVENT_OTHER_BARRIER, /* `other` waits at another */
    EVENT_SKIPPED,       /* `other` has gone past this barrier without waiting */

    /* These give a thread a value that means nothing, which is harmless if it is discarded. */
    EVENT_UNWRITTEN,
    EVENT_UNSET_LOCAL,
    EVENT_INACTIVE, /* the range's offset is the lane */
    EVENT_KIND_COUNT,
} EventKind;

static inline bool event_is_doubt(EventKind kind)
{
    return kind >= EVENT_UNWRITTEN;
}

/* All that happened of one kind, to one memory, at one line or pair of lines. The details are those
 * of the first time. */
typedef struct {
    EventKind kind;
    Tag tag;
    Tag other;
    int64_t count;
    int tensor;     /* or -1 */
    char array[64]; /* the name of a __shared__ or __device__ variable; "" for a local one */
    bool shared;
    int64_t extent; /* bytes */
    Range range;
} Event;

typedef struct {
    Address address;
    int64_t bytes;
    int bits; /* of an element */
    Layout layout;
    bool padded;
    bool input;
    bool initialized;

    /* Not of an input. Each has room for a byte's worth, and holds one for every 1 << shift. */
    int64_t tags;    /* of the last write; 0 if there was none */
    int64_t repeats; /* uint32_t: the writes after the first */
    int shift;
} TraceTensor;

typedef struct {
    int tensor;
    Range range;
} TraceRead;

typedef struct {
    /* The thread whose reads are wanted. Blocks count on from one launch to the next; -1 is none.
     */
    int64_t watched_block;
    int watched_thread;

    /* If `junk` is not -1, meaningless values are made of that byte: those of one event's kind and
     * line, or all if its count is 0. */
    int junk;
    Event junk_event;

    int64_t starts; /* int64_t for each block: the clock when it started */
    int64_t block_count;
    int64_t reads; /* TraceRead */
    int64_t read_count;
    Event events[TRACE_MOST_EVENTS];
    int event_count;
    int tensor_count;
    TraceTensor tensors[];
} TraceSheet;

static inline void *sheet_at(const TraceSheet *sheet, int64_t offset)
{
    return (char *)sheet + offset;
}

/* Which block, counted over all launches, was running at a tag's time. */
static inline int64_t sheet_block(const TraceSheet *sheet, Tag tag)
{
    const int64_t *starts = sheet_at(sheet, sheet->starts);
    int64_t low = 0;
    for (int64_t count = sheet->block_count; count > 1; count -= count / 2)
        low += starts[low + count / 2] <= tag_clock(tag) ? count / 2 : 0;
    return low;
}

/* On an emulated device: compiles the steps' programs for a trace, and adds to `sites` each Site
 * that tags will number. */
bool device_instrument(Device *device, Steps steps, GArray *sites, Error **error);

/* Then as device_run, with what kernels print dropped. After a crash the sheet holds what came
 * before. */
bool device_trace(Device *device, Steps steps, const Buffer *sheet, Error **error);
