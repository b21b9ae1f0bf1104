/* Runs a reference kernel, whole or a slice at a time, and delivers ranges of its outputs. */
#pragma once

#include "run/exec/launch_plan.h"
#include "run/reference/slicing.h"

/* Where `count` of an output's doubles go, from flat index `first`. */
typedef struct {
    int spec;
    bool magnitude;
    int64_t first, count;
    Address address;  /* on the device; or else */
    ShmBuffer *host;  /* for all of the output */
    bool as_floats;   /* on the host, each rounded towards zero */
    int64_t poisoned; /* is set to the first element that was not written on the host, or NO_FLAT */
} Destination;

typedef struct {
    const Problem *problem;
    LaunchPlan *plan; /* of the whole */
    const Slicing *slicing;
    const GArray *values;
} ReferenceLaunch;

/* Runs each slice that has elements for an array of Destination. An element that the reference does
 * not write has every bit set. */
bool reference_launch_run(const ReferenceLaunch *launch, GArray *destinations, Error **error);
