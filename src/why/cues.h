/* Narrowing a fault down to statements. A cue is something that was seen, with a score for each
 * statement: how well a fault there would account for it. locate.c multiplies the cues, so that a
 * statement must fit them all. */
#pragma once

#include "why/census.h"
#include "why/slice.h"

typedef struct {
    const char *mechanism;
    Basis basis;
    double floor;   /* the score of a statement that does not fit: less for a surer cue */
    double *scores; /* from 0 to 1 */
    char *sentence; /* NULL for a cue that only clears statements */
} Cue;

/* An access to a tensor, or one that never ran. */
typedef struct {
    int site;
    int statement;
    Span span;
} TensorAccess;

typedef struct {
    Inquiry *inquiry;
    const Outline *outline;
    int statement_count;
    const Census *census; /* NULL if there is none; then only the trace's faults are cues */

    const Comparison *output; /* the small case's first wrong one, or NULL */
    int spec;
    double *computes; /* its slice of values */
    bool has_unread;  /* some statement may keep an input that matters from being read */
    GPtrArray *cues;
} Locator;

/* The locator keeps it. Its scores start at 0. */
Cue *cue_add(Locator *locator, const char *mechanism, Basis basis, double floor);
void cue_free(Cue *cue);
void cue_say(Cue *cue, const char *format, ...) G_GNUC_PRINTF(2, 3);
void cue_raise(Cue *cue, int statement, double score);

/* Adds a cue against the statements that `scores` does not reach. */
void cue_clear(Locator *locator, const double *scores, double floor);

/* An array of TensorAccess: the sites that read the tensor, or those that wrote it. If none did,
 * those that never ran and name it, or else all that never ran. */
GArray *cue_accesses(const Locator *locator, int spec, bool stores);

/* Raises the statements that compute what is stored in a tensor. */
void cue_add_values(const Locator *locator, int spec, double *scores);

/* The same output of the original case, if it is wrong there; or NULL. */
const Comparison *cue_original_output(const Locator *locator);

/* "line 20", or "line 20 of gemm.h" for another file than the kernel's. */
ShortString cue_line(const Locator *locator, int statement);

/* The sources of cues, one file each. */
void symptom_cues_add(Locator *locator);
void dependence_cues_add(Locator *locator);
void contrast_cues_add(Locator *locator);
void unread_cues_add(Locator *locator);

/* For an output that uses the right elements, if one input's part of it has a wrong factor. */
void symptom_cues_add_factor(Locator *locator);
