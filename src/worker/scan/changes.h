/* Where a function may change its variables, by their order in the text. */
#pragma once

#include "worker/scan/cursor.h"

typedef struct {
    const char *field; /* the variable's member that changes, or NULL for all of it */
    /* What is assigned, if the assignment always runs before the use that was asked about;
     * otherwise the null cursor. */
    CXCursor value;
} Change;

/* The changes to a local variable or a parameter that come before one use of it, in order. The
 * array is the caller's. */
GArray *changes_before(CXCursor variable, CXCursor use);

/* The left side of an assignment, ++ or --, whether built in or overloaded; else the null cursor.
 * *value is the right side of a plain `=`, and the null cursor for any other. */
CXCursor changes_target(CXCursor expression, CXCursor *value);
