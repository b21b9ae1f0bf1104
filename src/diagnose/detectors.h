/* Detectors that need the launch, the source or an experiment. diagnosis.c's table lists them. */
#pragma once

#include "diagnose/context.h"

/* detect_region.c: where the mismatches are, and how that relates to the launch. */
Hypothesis detect_region_unwritten(DiagnosisContext *diagnosis);
Hypothesis detect_region_spill(DiagnosisContext *diagnosis);
Hypothesis detect_region_pattern(DiagnosisContext *diagnosis);
Hypothesis detect_region_none(DiagnosisContext *diagnosis);

/* detect_poison.c: results that depend on more than the inputs. */
Hypothesis detect_poison_unstable(DiagnosisContext *diagnosis);
Hypothesis detect_poison_stale(DiagnosisContext *diagnosis);
Hypothesis detect_poison_guard(DiagnosisContext *diagnosis);

/* detect_range.c: numbers too large for their type. The first needs no sample of mismatches, so
 * it can also explain a crash. */
Hypothesis detect_range_index_width(DiagnosisContext *diagnosis);
Hypothesis detect_range_non_finite(DiagnosisContext *diagnosis);
Hypothesis detect_range_offset(DiagnosisContext *diagnosis);
Finding *detect_range_file_overflow(const Session *session, int spec);

/* near_miss.c: a wrong reference that gives the same output. */
Hypothesis near_miss_detect_formats(DiagnosisContext *diagnosis);
Hypothesis near_miss_detect_tails(DiagnosisContext *diagnosis);
Hypothesis near_miss_detect_inputs(DiagnosisContext *diagnosis);
Hypothesis near_miss_detect_params(DiagnosisContext *diagnosis);

/* detect_precision.c: whether small errors are rounding. It sets the context's cause, which the
 * next two read. */
Hypothesis detect_precision(DiagnosisContext *diagnosis);

/* Whether errors of any size change as rounding does, when the inputs move a little. */
Cause detect_precision_perturb(DiagnosisContext *diagnosis);

/* detect_dependence.c: input elements that only the kernel, or only the reference, uses. */
Hypothesis detect_dependence(DiagnosisContext *diagnosis);

/* detect_values.c: errors that move when the inputs' values change. The second runs its experiment
 * once for each output. */
Hypothesis detect_values(DiagnosisContext *diagnosis);
Placement detect_values_placement(DiagnosisContext *diagnosis);

/* detect_subnormals.c: matrix and dot instructions that read subnormals as zero. */
Hypothesis detect_subnormals(DiagnosisContext *diagnosis);

/* detect_factor.c: a small fault that is one factor. */
Hypothesis detect_factor(DiagnosisContext *diagnosis);

/* tolerance_advice.c: adds to a finding the narrowest setting that allows its rounding errors.
 * For a pass, the second finds a param that states the type of the kernel's temporaries. */
void tolerance_advice_give(DiagnosisContext *diagnosis, Finding *finding);
Finding *tolerance_advice_find_param(DiagnosisContext *diagnosis, const Comparison *output);

/* stronger_inputs.c: for a pass whose power is weak, a stronger test; or NULL. */
Finding *stronger_inputs_find(DiagnosisContext *diagnosis, const Comparison *output);
