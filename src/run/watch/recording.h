/* What the watches of one run recorded. A watch is a C++ expression at a source line. A hit is one
 * time that one thread reached that line; each thread counts its own, from 0.
 *
 * Both a Recording and a WatchValues are reference-counted, and immutable once handed over. */
#pragma once

#include "base/text.h"
#include "tensor/format.h"

enum {
    WATCH_LIMIT = 16,       /* in one run */
    WATCH_MEMORY = 8 << 20, /* bytes for each watch, shared evenly among the block's threads */
};

typedef struct {
    SourceLocation location; /* the file may be relative, or the end of a path */
    const char *expression;
} Watch;

typedef enum {
    COMPONENT_FLOAT,
    COMPONENT_SIGNED,
    COMPONENT_UNSIGNED,
    COMPONENT_BOOL,
    COMPONENT_POINTER,
    COMPONENT_BITS, /* a piece of a type that hiplens does not know */
} ComponentKind;

/* One number in a value. */
typedef struct {
    char *name; /* "" for a scalar; else as in [1][3] or .mean */
    ComponentKind kind;
    const Format *format; /* of a float */
    int offset;           /* bytes */
    int bits;             /* at most 128 */
} Component;

typedef struct {
    char *name;
    int size;
    GArray *components;
} WatchType;

typedef struct {
    const WatchType *type; /* a line in a template may give values of several types */
    const uint8_t *bytes;
} WatchHit;

typedef struct {
    int64_t index[3];
    int64_t reached; /* more than there are hits if its share of the memory ran out */
    GArray *hits;
    uint8_t *log; /* which the hits point into */
} WatchThread;

/* Where a tensor was on the device, for naming pointers. */
typedef struct {
    const char *name; /* interned */
    const Format *format;
    uint64_t address;
    int64_t bytes;
    int64_t margin; /* a pointer this near to it is still taken for its own */
} WatchTensor;

typedef struct {
    SourceLocation location;
    char *expression;
    Error *error; /* why it has no values, or NULL */
    int64_t block[3];
    const char *arch;    /* interned */
    int wave;            /* lanes */
    GArray *threads;     /* of WatchThread, x fastest */
    GPtrArray *types;    /* in the order in which they were met */
    GArray *tensors;     /* of WatchTensor */
    int64_t hit_count;   /* the most that one thread recorded */
    int64_t reached;     /* the most that one thread had */
    int component_count; /* the most in one type */
    int64_t nan_count;
    int64_t unset_count;
    bool truncated; /* some hit was not recorded, for lack of memory */
} WatchValues;

typedef enum {
    BLOCK_GIVEN,
    BLOCK_WRITER, /* of the first wrong element */
    BLOCK_CRASHED,
    BLOCK_FIRST, /* no element is wrong */
    BLOCK_NO_WRITER,
    BLOCK_UNTRACED, /* the case was too large or too slow to trace */
} BlockChoice;

typedef struct {
    GPtrArray *watches; /* a WatchValues for each watch */
    int64_t block[3];
    BlockChoice block_choice;
    char *warning; /* how the watches changed the outcome, or NULL */
    bool changed_verdict;
} Recording;

typedef enum {
    WATCHED_NUMBER,
    WATCHED_NAN,
    WATCHED_UNSET,      /* it has the bits that the emulator and the compiler fill memory with */
    WATCHED_INACTIVE,   /* the thread did not reach this hit */
    WATCHED_UNRECORDED, /* it did, but after the memory ran out */
    WATCHED_STATE_COUNT,
} WatchedState;

/* One component of one hit of one thread. */
typedef struct {
    WatchedState state;
    const Component *component; /* NULL if it is inactive or unrecorded */
    uint64_t low, high;         /* its bits; a signed integer's are extended */
} Watched;

WatchValues *watch_values_new(const Watch *watch);
WatchValues *watch_values_ref(WatchValues *values);
void watch_values_unref(WatchValues *values);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WatchValues, watch_values_unref)

Recording *recording_new(void);
void recording_unref(Recording *recording);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recording, recording_unref)

static inline const WatchThread *watch_values_thread(const WatchValues *values, int64_t thread)
{
    g_assert(thread >= 0 && thread < values->threads->len);
    return &g_array_index(values->threads, WatchThread, thread);
}

/* Any indices may be asked for: what is not there is inactive. */
Watched watch_values_at(const WatchValues *values, int64_t thread, int64_t hit, int64_t component);

/* Whether a value differs between two runs. Pointers are compared by tensor and offset. */
bool watch_values_changed(const WatchValues *before, const WatchValues *after, int64_t thread,
                          int64_t hit, int64_t component);
int64_t watch_values_count_changes(const WatchValues *before, const WatchValues *after);

/* The name of a component of the type that has the most; "" for a scalar. */
const char *watch_values_component_name(const WatchValues *values, int64_t component);

/* The tensor that a pointer points into, and how many bytes after its start; NULL if none. */
const WatchTensor *watch_values_tensor(const WatchValues *values, Watched pointer, int64_t *bytes);

/* With the fewest digits that identify a float, or at most `digits` if that is not 0. The states
 * other than a number are NaN, unset, . and ?. */
ShortString watch_values_text(const WatchValues *values, Watched watched, int digits);

/* "block (2, 1)" */
ShortString watch_values_block_text(const WatchValues *values);

/* Why a watch shows no values or not all, as a sentence; "" if it shows all. */
ShortString watch_values_shortfall(const WatchValues *values);

/* ", which wrote the first wrong element", or "". */
const char *recording_block_reason(const Recording *recording);
