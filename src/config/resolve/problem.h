/* A problem is a case with every expression evaluated for one device: concrete tensors and
 * launches. It is immutable and reference-counted, and owns all that it points to. */
#pragma once

#include "../kernels/include/utility/tolerance.h"
#include "config/expr/value.h"
#include "config/load/case.h"
#include "config/yaml/node.h"
#include "target/source.h"
#include "tensor/generator.h"

/* What `device.*` means in expressions, and the engine of the kernel under test. */
typedef struct {
    const char *arch; /* gfx90a, sm_90 */
    int wave;
    int units;
    EngineChoice engine;
} Target;

typedef struct {
    const char *name;
    Value value;
    const char *help;           /* or NULL */
    const char *const *choices; /* NULL-terminated, or NULL */
    int64_t min;                /* of a size */
    bool is_size;
    bool is_static; /* a size that is compiled in */
    bool is_fixed;  /* by `size: false` */
} Param;

typedef enum {
    ROLE_INPUT,
    ROLE_OUTPUT,
    ROLE_WORKSPACE,
} Role;

typedef struct {
    const char *name;
    SourceLocation location;
    Role role;
    const Format *format;
    Layout layout;
    const char *axes[RANK_LIMIT]; /* their names; NULL for an axis that has none */
    const Generator *generator;   /* NULL for a poisoned output or workspace */
    const Node *generator_node;   /* to blame for its file; NULL for the default generator */
    bool of_reference;            /* a reference's workspace: packed f64, named reference.NAME */
    bool unchecked; /* declared as an output, but compared with nothing: its role is workspace */

    /* The remaining fields are for outputs only. */
    Tolerance tolerance;
    int64_t terms;             /* -1 if not given */
    int64_t temporaries;       /* that a kernel may round to its format */
    bool has_magnitude;        /* the reference takes NAME.magnitude */
    const char *expected;      /* the absolute path of a tensor file, with any :KEY; or NULL */
    const char *got;           /* the same, in a case that has no kernel */
    const Node *expected_node; /* to blame for that file */
} TensorSpec;

typedef enum {
    STEP_SPEC_LAUNCH,
    STEP_SPEC_FILL,
} StepSpecKind;

/* One launch or fill, after each `for` is unrolled and each `when` is decided. */
typedef struct {
    StepSpecKind kind;
    SourceLocation location; /* of a launch's `args` */

    int source; /* indexes the procedure's sources */
    int entry;  /* indexes that source's entries */
    int64_t grid[3];
    int64_t block[3];
    int64_t shared;
    Value arguments; /* a list */

    const char *tensor; /* what a fill fills, and with what */
    double value;
} StepSpec;

typedef struct {
    int source;  /* indexes the procedure's sources */
    int symbol;  /* indexes that source's symbols */
    Value value; /* a tensor, a number or a list */
} Binding;

/* How a kernel or a reference is run. Launches with the same file and build options share one
 * Source, and so share its __device__ variables. */
typedef struct {
    SourceLocation location;
    const Source *sources;
    int source_count;
    const StepSpec *steps;
    int step_count;
    const Binding *bindings;
    int binding_count;
    const char *const *command; /* a reference's command line, in place of steps; or NULL */
    const char *folder;         /* where the command runs */
} KernelSpec;

typedef struct {
    const char *name;          /* its key in `kernels`, or a lone kernel's entry */
    const Setting *descriptor; /* every field, with its value as text */
    int descriptor_count;
    const Error *unsupported; /* the rule that this case breaks, or NULL */
} KernelChoice;

/* Allows one kind of trace finding at one source line, so that it does not fail the case. */
typedef struct {
    const char *kind;
    const char *file; /* absolute, or the end of a path: sync.h */
    int line;
    SourceLocation location; /* in the config */
} Waiver;

enum {
    SLICE_LIMIT = 4
};

/* A size along which the reference can compute a part of its answer from a part of its inputs. */
typedef struct {
    const char *name;
    int64_t size;
    const int64_t *strides; /* in flat order, for each input and output; 0 if it is passed whole */
} SliceSize;

typedef struct {
    Case *origin;
    uint64_t seed;
    int wave; /* device.wave: the target's, or on RDNA what the kernel's flags choose */
    const Param *params;
    int param_count;
    const TensorSpec
        *tensors; /* in the order inputs, outputs, workspace; those whose `when` holds */
    int tensor_count;
    const KernelChoice *choices; /* best first; at least one */
    int choice_count;
    int chosen;           /* the one asked for, else the first that is supported, else 0 */
    KernelSpec kernel;    /* empty if the chosen one is unsupported */
    KernelSpec reference; /* empty if every output has `expected`, or with a baseline */
    const char *baseline; /* the one of the choices that stands in for the reference, or NULL */
    SliceSize slices[SLICE_LIMIT]; /* only from problem_resolve_slice */
    int slice_count;
    const Waiver *waivers;
    int waiver_count;
    const Format *compute;
    double flops; /* 0 if not given */
    double bytes;
    bool audit_non_finite; /* a difference that needs NaN or infinite inputs fails an audit */
} Problem;

Problem *problem_resolve(Case *selected, const Target *target, Error **error);

/* The same problem with its slices listed. If `lengths` is not NULL it has one for each of them,
 * and the reference is that of a slice so long. The tensors keep their whole shapes. */
Problem *problem_resolve_slice(const Problem *problem, const int64_t *lengths, Error **error);

Problem *problem_ref(Problem *problem);
void problem_unref(Problem *problem);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Problem, problem_unref)

/* What it owns, for code that changes a problem before anything else has seen it. */
struct Arena *problem_arena(Problem *problem);

/* Whether the case compares files and has no kernel, so that it needs no device. */
bool problem_is_stored(const Case *selected);

/* NULL if the problem has none of that name. */
const TensorSpec *problem_tensor(const Problem *problem, const char *name);
const Param *problem_param(const Problem *problem, const char *name);

/* Locates an error about a tensor that is too large at the user's size that makes it so. Returns
 * false. */
bool problem_blame_size(const Problem *problem, const TensorSpec *spec, Error **error);

/* The names that the expressions which build and launch the chosen kernel may use, as a set of
 * strings that the caller owns. */
GHashTable *problem_launch_names(const Problem *problem);
