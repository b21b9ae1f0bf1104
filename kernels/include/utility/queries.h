/* The arguments of the kernels in queries.hip, which work on tensors that stay on a device. Each
 * starts with `scratch`, which the worker sets to the memory that carries the query's answer. */
#pragma once

#include "elements.h"
#include "grade.h"

enum {
    QUERY_THREADS = 256,
    QUERY_BLOCKS = 2048, /* at most */
};

/* In the order of the entries that remote_store.c lists. */
typedef enum {
    QUERY_DIGEST,
    QUERY_PACK,
    QUERY_SPREAD,
    QUERY_GATHER,
    QUERY_ZERO,
    QUERY_CUT,
    QUERY_OVERVIEW,
    QUERY_GRADE,
    QUERY_COUNT_GRADES,
    QUERY_REDUCE,
} QueryKind;

/* Codes in flat order, each in `width` bytes. An address of 0 stands for none. */
typedef struct {
    uint64_t address;
    int64_t width;
} Codes;

typedef struct {
    uint64_t sum;        /* changes when any byte does */
    uint64_t other_bits; /* that differ from those of a byte, repeated */
} Digest;

/* Answers with a Digest. `address` is a multiple of 8. */
typedef struct {
    uint64_t scratch;
    uint64_t address;
    int64_t size;
    uint64_t byte;
} DigestQuery;

typedef struct {
    uint64_t differing;  /* elements, from those of `compared` */
    uint64_t other_bits; /* of the elements, that differ from those of `code` */
} Packed;

/* Copies a tensor's codes to `to`, or compares them with `compared`. Answers with a Packed. */
typedef struct {
    uint64_t scratch;
    Elements from;
    int64_t count;
    Codes to, compared;
    uint64_t code;
} PackQuery;

/* Gives every element the code, and leaves the padding alone. */
typedef struct {
    uint64_t scratch;
    Elements to;
    int64_t count;
    uint64_t code;
} SpreadQuery;

/* Replaces each of `count` indices in the scratch memory with that element's code. */
typedef struct {
    uint64_t scratch;
    Codes from;
    int64_t count;
} GatherQuery;

/* Makes a double zero if its size is below `least`, or above a `most` that is finite. */
typedef struct {
    uint64_t scratch;
    uint64_t address;
    int64_t count;
    double least, most;
} ZeroQuery;

PORTABLE bool size_is_outside(double value, double least, double most)
{
    return value != 0 && (fabs(value) < least || (most < INFINITY && !(fabs(value) <= most)));
}

enum {
    CUT_LIMIT = 4
};

/* Keeps the elements whose index along one axis, flat / stride % size, is in a range. */
typedef struct {
    int64_t stride, size;
    int64_t first, length;
} Cut;

typedef struct {
    int64_t count;
    Cut items[CUT_LIMIT]; /* the largest stride first */
} Cuts;

/* Copies the doubles that the cuts keep, from or into `slice`, which holds just those. */
typedef struct {
    uint64_t scratch;
    uint64_t whole; /* `count` elements from flat index `first` */
    int64_t first, count;
    uint64_t slice;
    Cuts cuts;
    bool into_slice;
} CutQuery;

/* The next two take `count` elements from flat index `first`, at which each address points. */

/* Answers with an Overview for each block. */
typedef struct {
    uint64_t scratch;
    uint64_t address;
    int64_t first, count;
    double limit;
} OverviewQuery;

/* Answers with a Tally for each block. An element is unwritten if there is a `second` launch, and
 * it has the poison of each. */
typedef struct {
    uint64_t scratch;
    Bound bound;
    int64_t first, count;
    Codes got, second;
    uint64_t poisons[2];
    uint64_t want, magnitude, flushed, finite;
    uint64_t grades;
} GradeQuery;

/* Answers with two rows of GRADE_COUNT counts. The second is of elements below their `want`. */
typedef struct {
    uint64_t scratch;
    Coding coding;
    int64_t count;
    Codes got;
    uint64_t want, grades;
} CountGradesQuery;

/* Reduces a box of elements to cells. Along each axis, 2^shift elements share a cell, and the next
 * cell is `steps` further on. A cell is the float of largest magnitude, with its bits rotated left
 * by one so that they sort. */
typedef struct {
    uint64_t scratch;
    Coding coding;
    Codes from; /* at the box's first element */
    int64_t count, rank;
    int64_t extents[ELEMENTS_RANK_LIMIT], strides[ELEMENTS_RANK_LIMIT];
    int64_t shifts[ELEMENTS_RANK_LIMIT], steps[ELEMENTS_RANK_LIMIT];
} ReduceQuery;

/* A double as the map shows it: one that is too large for a float stays finite. */
PORTABLE float plotted_value(double value)
{
    const double most = 0x1.fffffep127;
    return (float)(fabs(value) > most && is_finite_double(value) ? copysign(most, value) : value);
}
