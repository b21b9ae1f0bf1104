/* Reads the symbols of a code object or a cubin; both are ELF. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The name of what the variable `pointer` was initialised to point at, or NULL. This is how a C++
 * name becomes a mangled one under every compiler. Names belong to `code`. */
const char *object_pointee(GBytes *code, const char *pointer);

typedef struct {
    const char *name;
    bool zero; /* it starts as zeros */
} ObjectVariable;

/* An ObjectVariable for each symbol in writable memory. */
GArray *object_variables(GBytes *code);

/* The names of its kernels, NULL-terminated; the caller's. */
char **object_kernels(GBytes *code);
