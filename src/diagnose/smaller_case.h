/* A large case at sizes where experiments are cheap. Unlike `hiplens shrink`, it wants the
 * largest such case and not the least, so that the errors keep their pattern: each size keeps its
 * remainder after whole tiles. */
#pragma once

#include "diagnose/rerun.h"

typedef struct {
    Rerun *rerun;
    char **settings; /* of the sizes that differ */
} SmallerCase;

/* NULL if none that was tried has the same verdict and the same kinds of wrong element. */
SmallerCase *smaller_case_find(DiagnosisContext *diagnosis);

/* Makes a finding of the smaller case one of the original, in which its indices mean nothing. */
void smaller_case_carry_over(const SmallerCase *smaller, Finding *finding);

void smaller_case_free(SmallerCase *smaller);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SmallerCase, smaller_case_free)
