/* Reads the kernels that a HIP or CUDA file defines, from its text. The compiler knows their
 * types but not their parameters' names, and the names are what a draft is guessed from. */
#pragma once

#include "tensor/format.h"

typedef struct {
    char *name;
    char *type;           /* its words, without qualifiers */
    const Format *format; /* of the number or of what is pointed to; NULL if unknown */
    bool pointer;
    bool constant;
} Variable;

typedef struct {
    char *name; /* with its namespaces */
    int line;
    GArray *template_parameters; /* of Variable; a type parameter's type is "typename" */
    GArray *parameters;          /* of Variable */
    char *head;                  /* these two are tokens with one space between them */
    char *body;
} Declaration;

typedef struct {
    GPtrArray *kernels;    /* of Declaration */
    GHashTable *constants; /* names that are defined as one whole number, and its digits */
    char *text;            /* all its tokens, with one space between them */
} Scan;

Scan *scan_file(const char *path, Error **error);
void scan_free(Scan *scan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scan, scan_free)

/* Of a C++ type, or of a vector's lanes; NULL if it is not known. */
const Format *scan_format(const char *type);

/* The first group of the first match of the pattern, or NULL. */
char *scan_capture(const char *text, const char *pattern);
