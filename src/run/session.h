/* One problem being checked: its kernel and reference made ready, and what the launches showed.
 * Later stages run their experiments on it. */
#pragma once

#include "run/exec/device_target.h"
#include "run/exec/harness.h"
#include "run/options.h"
#include "run/reference/reference.h"

typedef struct {
    Device *device;
    BufferCache *cache; /* or NULL */
    const RunOptions *options;
    Problem *problem;
    Harness *harness;
    Reference *reference;
    GArray *values;           /* of InputData */
    GArray *expected_outputs; /* of Expected */
    GArray *launches[2];      /* of Actual, under each Poison */
    Stage *stages;            /* where their times go, or NULL */
    Stage *stage;
    gint64 stage_started;
} Session;

void session_clear(Session *session);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Session, session_clear)

/* Compiles the kernel and the reference, loads the inputs and computes the expected outputs. The
 * session needs its first four members, and the result its problem and device. */
bool session_prepare(Session *session, Result *result, Error **error);

/* Ends one stage and starts this one, unless it is NULL; tells the caller's on_stage. */
void session_announce(Session *session, const char *stage);

/* Fails, and takes the result's tensors and verdict away, if a read has missed since handle_misses
 * gave `misses`. */
bool session_check_reads(Result *result, int64_t misses, Error **error);

/* Runs the kernel and the reference on inputs perturbed by `factor`, and compares the output;
 * NULL if either failed. The harness is left holding the perturbed inputs. */
Comparison *session_perturb(Session *session, int spec, double factor);

/* The output's comparison for one launch, with no element marked unwritten. */
Comparison *session_compare(const Session *session, const GArray *launch, int spec);

/* The output's comparison for the launch under the first poison, unless only the second is wrong.
 * Elements that kept their poison in both are marked as unwritten. */
Comparison *session_compare_launches(const Session *session, int spec);

/* A workspace as the launch under the first poison left it. Both launches must have kept it. */
Intermediate *session_intermediate(const Session *session, int spec, Error **error);
