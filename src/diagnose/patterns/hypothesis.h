/* What a detector returns: a finding, and how much of the failure it explains. */
#pragma once

#include "verify/finding.h"
#include "verify/mismatch_sample.h"

/* A pattern holds if it fits this share of a sample. */
#define MATCH_THRESHOLD 0.9

/* How close a hypothesis comes to naming the cause, weakest first. */
typedef enum {
    STRENGTH_REMARK,      /* advice that explains no failure */
    STRENGTH_NONE,        /* no pattern fits */
    STRENGTH_HINT,        /* true of many bugs */
    STRENGTH_PLACE,       /* where the errors are */
    STRENGTH_SHAPE,       /* what the errors look like */
    STRENGTH_ROUNDING,    /* rounding, and the setting that would allow it */
    STRENGTH_STRUCTURE,   /* a relation to the reference that rounding would not give */
    STRENGTH_DEPENDENCE,  /* input elements that are wrongly used, or wrongly left out */
    STRENGTH_CONFINED,    /* a region that leaves most of the output right */
    STRENGTH_NON_FINITE,  /* NaN or infinity, which hides any other pattern */
    STRENGTH_OVERRUN,     /* an out-of-bounds write, which may not be the cause */
    STRENGTH_MODEL,       /* a wrong computation that reproduces the output */
    STRENGTH_MEMORY,      /* an out-of-bounds read, without which the output is right */
    STRENGTH_EXACT_MODEL, /* a wrong computation, and no other would fit */
    STRENGTH_PROOF,       /* the fault was observed */
    STRENGTH_TRACE,       /* the fault was observed at a line */
} Strength;

typedef struct {
    Finding *finding; /* owned; NULL if the detector found nothing */
    Strength strength;
    int detector; /* its place in diagnosis.c's table */
    double share; /* of the output's mismatches that it accounts for */
    bool located; /* its message says where they are */
    bool tried;   /* its message already has the outcome of its experiment */

    /* What it means if the finding's experiment passes or fails; or NULL. */
    const char *if_passes;
    const char *if_fails;
} Hypothesis;

/* Takes over a finding that `hits` of the wrong sample bear out, and points it at one of them. */
Hypothesis hypothesis_from_sample(const MismatchSample *sample, Finding *finding, Strength strength,
                                  int hits);

/* A finding with no message yet, about a pattern that `hits` of the wrong sample fit. */
Finding *hypothesis_finding(const MismatchSample *sample, FindingKind kind, int hits);

/* For g_array_sort: the one to report first has the highest score. */
double hypothesis_score(const Hypothesis *hypothesis);
int hypothesis_by_score(const void *left, const void *right);

/* Takes over a finding, or NULL, that needs no experiment. */
void hypothesis_add(GArray *hypotheses, Finding *finding, Strength strength);

/* The same with a new reference to a finding that a launch or a trace made. */
void hypothesis_add_observed(GArray *hypotheses, Finding *finding);
