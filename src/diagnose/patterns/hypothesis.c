#include "diagnose/patterns/hypothesis.h"

Hypothesis hypothesis_from_sample(const MismatchSample *sample, Finding *finding, Strength strength,
                                  int hits)
{
    g_assert(sample->wrong_count > 0 && hits <= sample->wrong_count);
    finding->flat = sample->wrong[0].flat;
    double written = (double)sample->written / (double)sample->output->mismatches;
    return (Hypothesis){
        .finding = finding, .strength = strength, .share = written * hits / sample->wrong_count};
}

Finding *hypothesis_finding(const MismatchSample *sample, FindingKind kind, int hits)
{
    FindingEvidence evidence = {
        .elements = sample->written, .sampled = sample->wrong_count, .matched = hits};
    return finding_from_evidence(kind, sample->name, &evidence);
}

double hypothesis_score(const Hypothesis *hypothesis)
{
    return hypothesis->share >= 0.5
               ? hypothesis->strength
               : hypothesis->strength * hypothesis->share / STRENGTH_TRACE + STRENGTH_NONE;
}

int hypothesis_by_score(const void *left, const void *right)
{
    double a = hypothesis_score(left), b = hypothesis_score(right);
    return (a < b) - (a > b);
}

void hypothesis_add(GArray *hypotheses, Finding *finding, Strength strength)
{
    if (finding)
        g_array_append_val(hypotheses, ((Hypothesis){.finding = finding,
                                                     .strength = strength,
                                                     .share = 1,
                                                     .located = true,
                                                     .tried = true}));
}

void hypothesis_add_observed(GArray *hypotheses, Finding *finding)
{
    Strength strength = finding->kind == FINDING_UNSTABLE ? STRENGTH_PROOF : STRENGTH_OVERRUN;
    if (finding->count)
        strength = STRENGTH_TRACE;
    hypothesis_add(hypotheses, finding_ref(finding),
                   finding->harmless ? STRENGTH_REMARK : strength);
}
