/* A problem's kernel, compiled and with its tensors on the device, ready to be launched any number
 * of times from the same start. */
#pragma once

#include "run/exec/launch_plan.h"
#include "verify/comparison.h"

/* What one tensor starts from. */
typedef struct {
    TensorHandle *values; /* NULL if it is poisoned */
    ShmBuffer *host_copy; /* NULL too if the values are computed as they are read */
    uint64_t digest;      /* of a large input's bytes, by which a change to them is found */
    bool stays;           /* what a launch leaves in this output stays on the device */
} TensorStart;

typedef struct {
    Device *device;
    const Problem *problem;
    LaunchPlan *plan;
    GPtrArray *device_tensors; /* one for each tensor; the reference's workspaces are empty */
    TensorStart *starts;       /* and one of these */
    RemoteStore *store;        /* NULL if no tensor suits the device */
    GArray *first_launch;  /* since it was loaded; later ones share its large outputs if equal */
    bool inputs_changed;   /* a launch has written to an input */
    bool keeps_workspaces; /* a launch returns them, as it does outputs */
} Harness;

/* What a launch left in one output or workspace. */
typedef struct {
    ShmBuffer *host_copy; /* with the guard bytes; NULL if the tensor stays on the device */
    uint64_t hash;        /* of a large host copy */
    TensorHandle *tensor;
} Actual;

typedef enum {
    POISON_FIRST, /* NaN, where the format has one */
    POISON_SECOND,
} Poison;

/* Adds the files that it reads to `files`, which may be NULL, even if it fails. */
Harness *harness_compile(Device *device, const Problem *problem, GPtrArray *files, Error **error);
void harness_free(Harness *harness);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Harness, harness_free)

/* Puts these values on the device, and checks the arguments. It may be called again. */
bool harness_load(Harness *harness, const GArray *values, BufferCache *cache, Error **error);

/* From now on, leaves each output on the device if its Expected is there. */
void harness_follow(Harness *harness, const GArray *expected_outputs);

/* A new reference to the bytes that a tensor with values starts from. */
ShmBuffer *harness_host_copy(const Harness *harness, int spec, Error **error);

/* Puts every tensor back as it started, with poison in those that have no values. */
bool harness_reset(Harness *harness, Poison poison, Error **error);

/* Resets, launches, and returns an Actual for each tensor, empty but for outputs, in an array
 * that clears them. If `findings` is not NULL, findings of out-of-bounds writes are added to it. */
GArray *harness_launch(Harness *harness, Poison poison, GPtrArray *findings, Error **error);

static inline const Actual *harness_actual(const GArray *actual_outputs, int spec)
{
    g_assert((guint)spec < actual_outputs->len);
    return &g_array_index(actual_outputs, Actual, spec);
}

/* The code that an element of a poisoned tensor starts with. */
uint64_t harness_poison_code(const Harness *harness, int spec, Poison poison);

/* Whether an output has the same bytes after two launches. */
bool harness_same(const Harness *harness, int spec, const GArray *first, const GArray *second);

/* Timing samples. Only a kernel that `passed` is trusted not to read its poisoned outputs.
 * `before`, if not NULL, is the last step before each sample. */
GArray *harness_time(Harness *harness, bool passed, const Step *before, Error **error);
