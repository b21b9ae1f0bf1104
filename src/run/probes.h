/* The variations that an audit tries. */
#pragma once

#include "run/audit.h"

typedef struct {
    AuditFamily family;
    Case *selected;
    char *what; /* for people: "n = 257", "special" */
} Probe;

/* An array of Probe that clears them. Each family's most telling come first, and the families take
 * turns, so that a short budget covers them all. */
GArray *probes_plan(const Problem *start, const Target *target);
