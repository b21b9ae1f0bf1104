/* The expected outputs: from a reference kernel, a command, a baseline kernel or stored files. */
#pragma once

#include "run/reference/baseline.h"
#include "verify/comparison.h"

typedef struct {
    Device *device;
    const Problem *problem;
    LaunchPlan *plan;
    double timeout;     /* for a command */
    Baseline *baseline; /* or NULL */
    struct Slicing *slicing;
    bool *alive; /* see kernel_answer.h */
} Reference;

/* Compiles it, and adds the files that it depends on to `files`, which may be NULL. */
Reference *reference_new(Device *device, const Problem *problem, double timeout, GPtrArray *files,
                         Error **error);
void reference_free(Reference *reference);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reference, reference_free)

/* An Expected for each of the problem's tensors, empty but for outputs, in an array that clears
 * them. A failure is reported as the reference's, and never as the kernel's. */
GArray *reference_compute(const Reference *reference, const GArray *values, BufferCache *cache,
                          Error **error);
