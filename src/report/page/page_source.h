/* The source files of a case, with a note under each line that its record names, and the counts of
 * its profile beside the lines. */
#pragma once

#include "run/result.h"

#include <jansson.h>

typedef struct {
    int context;         /* lines on each side of a marked one */
    int lines;           /* in all, besides those with notes */
    bool shows_unmarked; /* the kernel's file, if the record names no line */
} SourceExtent;

/* Files are read only if they are as `result` ran them. Otherwise, or if `result` is NULL, it shows
 * the lines that the record quotes. */
void page_source_append(GString *html, const json_t *record, const Result *result,
                        SourceExtent extent);
