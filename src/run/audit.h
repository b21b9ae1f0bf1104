/* Looks for a failing case near a passing one. */
#pragma once

#include "run/search.h"

typedef enum {
    AUDIT_SIZES,
    AUDIT_INPUTS,
    AUDIT_REPEATS,
    AUDIT_TRACE,
    AUDIT_WAVES,
    AUDIT_FAMILY_COUNT,
} AuditFamily;

typedef struct {
    int planned;
    int ran;      /* to a verdict of pass, fail or fault */
    int excluded; /* by `requires`, or refused by the device */
    int errors;   /* of the compiler or the reference */
} Coverage;

typedef struct {
    Result *answer; /* the first failure, explained; else the starting case */
    char *what;     /* what was being tried, if it is a failure */
    char *error;    /* the first of the errors, or NULL */
    Coverage coverage[AUDIT_FAMILY_COUNT];
    char *detail[AUDIT_FAMILY_COUNT]; /* the values that were tried, or why none was */
    double seconds;
} Audit;

/* NULL if it is cancelled, by runner_cancel. */
Audit *audit_run(Runner *runner, Case *start, const SearchOptions *options);
void audit_free(Audit *audit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Audit, audit_free)

const char *audit_family_name(AuditFamily family);

/* A few lines on what it found and what it covered. */
char *audit_describe(const Audit *audit);
