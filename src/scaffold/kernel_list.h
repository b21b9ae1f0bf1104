/* The kernels that a HIP, CUDA or Triton file defines, as a compiler sees them. With libclang that
 * is everything below; without it, only their entries and their parameters' types.
 *
 * Text is interned. Formulas (scaffold/formula.h) belong to the kernel that they are in. */
#pragma once

#include "device/device.h"
#include "target/source.h"

#include <jansson.h>

/* A parameter, or a member of one. */
typedef struct {
    const char *name; /* "" if it has none */
    const char *type; /* as the file spells it */
    const char *id;   /* of the unknown that it is in the body's formulas: @2, or @2.rows */
    bool failed;      /* its type's declaration has an error, so only `pointer` is known */
    bool pointer;
    bool constant;        /* what is pointed to */
    bool boolean;         /* the number, or what is pointed to */
    const Format *format; /* of the same; NULL if it is not one format throughout */
    int64_t lanes;        /* numbers in what is pointed to */
    int64_t bytes;        /* in what is pointed to; 0 if that is not known */
    GPtrArray *members;   /* of Variable, for a struct, an array or a vector; else NULL */
    bool is_list;         /* its members go by position, and not by name */

    /* What the body is seen to do with a pointer. */
    bool reads_first; /* before any write */
    bool writes;
    bool tests; /* whether it is null */

    const json_t *given; /* by the launch, or NULL */
} Variable;

/* What the body does with the thread and block indices. */
typedef struct {
    const json_t *indices;   /* an object whose keys are those it reads: threadIdx.x, gridDim.y */
    const json_t *positions; /* variables that depend on blockIdx: "name" and "index" of each */
    const json_t *bounds;    /* comparisons of such a value: "index" and "limit" of each */
    int64_t most_threads;    /* from __launch_bounds__, or 0 */
    int64_t shared_extent;   /* the first of its first __shared__ array, or 0 */
    bool has_dynamic_shared;
} Usage;

typedef struct {
    const char *entry; /* a template has no arguments here */
    SourceLocation location;
    /* Of a template, and else NULL: "type", "integer", "bool" or "other" for each parameter that
     * has no default. */
    const json_t *template_parameters;
    /* Of an instance: the "name" and "value" of each argument that is an integer or a bool, and its
     * "position" among them all. */
    const json_t *constants;
    /* Of a Triton kernel, and else NULL: its constexprs and options. Each has a "name" and a "text"
     * that may be marked "is_guess" or "is_set" by the user, and may have the launch's "formula".
     * One that is "in_grid" is the variable #NAME there. */
    const json_t *defines;
    GPtrArray *parameters; /* of Variable; NULL for a template, or until kernel_list_complete */
    Usage usage;
    /* The file's first, or NULL: "grid", "block", "shared", and as "instance" any template
     * arguments that it spells out. */
    const json_t *launch;
    Error *error; /* the first inside it, or NULL */
    int wanted;   /* from 1, which of the source's entries it is; or 0 */
    json_t *record;
} Kernel;

typedef struct {
    GPtrArray *kernels; /* the file's own first; a template's instances follow it */
    GPtrArray *missing; /* headers that were not found */
    Error *error;       /* the first in the file, or NULL */
    bool has_names;     /* libclang read it */
} KernelList;

/* The source's entries are instances of templates to make besides those that the file makes. The
 * device gives the target, and without libclang the compiler too. */
KernelList *kernel_list_read(Device *device, const Source *source, Error **error);
void kernel_list_free(KernelList *list);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KernelList, kernel_list_free)

/* Gives a kernel that lacks its parameters those that the device's compiler sees. */
bool kernel_list_complete(Device *device, const Source *source, Kernel *kernel, Error **error);
