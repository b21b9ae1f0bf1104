/* Ways in which a kernel may misread its inputs. The reference, run on inputs mutated in the same
 * way, gives that kernel's output. */
#pragma once

#include "run/session.h"

enum {
    EVERY_INPUT = -1
};

typedef enum {
    MUTATE_FILL,     /* indices whose residue is from `from` up to `to` become `fill` */
    MUTATE_REPEAT,   /* an index wraps round at `period` */
    MUTATE_OVERREAD, /* the last element of a row gains the `to` that follow it in memory */
    MUTATE_RESTRIDE, /* memory is read through `layout`, from offset `from` */
    MUTATE_PAIRS,    /* neighbouring elements change places */
    MUTATE_RECODE,   /* codes of `format` are read as `other_format` */
    MUTATE_ROUND,    /* values are rounded, or cut, to `to` bits of fraction */
    MUTATE_SCALE,    /* values are multiplied by `factor` */
    MUTATE_REPLACE,  /* the values are those of tensor `other` */
    MUTATE_SWAP,     /* and the other way round too */
} MutationKind;

typedef struct {
    MutationKind kind;
    int spec;       /* or EVERY_INPUT: all that have an axis of `extent`, or are of `format` */
    int axis;       /* AXIS_FLAT for the whole tensor */
    int64_t extent; /* of that axis */
    int64_t period, from, to;
    double fill, factor;
    bool cut;
    Layout layout;
    const Format *format, *other_format;
    int other;
    bool is_pitch; /* of MUTATE_RESTRIDE: `other` then numbers the extent that is the stride */

    ShortString text; /* follows "the reference gives when" */
    const char *advice;
} InputMutation;

/* Wide integers may be indices or offsets, for which other values could send a kernel anywhere. */
static inline bool mutation_may_be_indices(const TensorSpec *spec)
{
    return spec->format->kind != FORMAT_FLOAT && spec->format->bits > 16;
}

/* Arrays of InputMutation, the likeliest first: those that change a format, and the rest. */
GArray *mutation_table_formats(const Problem *problem);
/* `summed` has for each tensor a bit for each axis that one output element reads along. */
GArray *mutation_table_indices(const Problem *problem, const TensorSpec *output, int wave,
                               const unsigned *summed);

/* Whether two mutations, of problems that differ in size, stand for the same fault. */
bool mutation_is_like(const InputMutation *mutation, const InputMutation *other);

/* The session's values, mutated; NULL if there is no memory for them. */
GArray *mutation_apply(const InputMutation *mutation, const Session *session);

/* Whether an element of a tensor shaped like the mutated input is at an mutated position. */
bool mutation_touches(const InputMutation *mutation, const Layout *packed, int64_t flat);
