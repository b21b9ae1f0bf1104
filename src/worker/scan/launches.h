/* Finds where host code launches kernels, itself or through functions that it hands them to. */
#pragma once

#include "worker/scan/cursor.h"

#include <jansson.h>

typedef struct {
    /* Each is keyed by a function's canonical cursor. */
    GHashTable *first;  /* a kernel's first launch: "grid", "block", "shared" and "arguments" */
    GHashTable *failed; /* instances that are named with a type whose declaration failed */
} Launches;

Launches launches_new(void);
void launches_clear(Launches *launches);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Launches, launches_clear)

/* Adds those in one function. */
void launches_read(Launches *launches, CXCursor function);
