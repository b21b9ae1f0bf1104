/* Finds a source's headers by reading its #include lines, since run-time compilers do not say what
 * they read. Conditions are not evaluated, so the list may be too long, which costs nothing. */
#pragma once

#include "config/source.h"

typedef struct {
    GPtrArray *files; /* the source, then each header found in the folders searched */
    GString *outside; /* the names of the others: the system's headers */
    bool incomplete;  /* a macro or a flag chooses a header, so only a compiler can tell */
} Includes;

/* `options` is a command line, of which the -I options count. */
Includes includes_scan(const char *path, const GPtrArray *options);
void includes_clear(Includes *includes);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Includes, includes_clear)
