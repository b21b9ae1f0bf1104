#include "verify/finding.h"

static const char *const names[FINDING_KIND_COUNT] = {
    [FINDING_UNWRITTEN] = "unwritten",
    [FINDING_STALE_OUTPUT] = "stale-output",
    [FINDING_OVERRUN] = "overrun",
    [FINDING_INPUT_MODIFIED] = "input-modified",
    [FINDING_NON_FINITE] = "non-finite",
    [FINDING_REGION] = "region",
    [FINDING_PERIODIC] = "periodic",
    [FINDING_MISPLACED] = "misplaced",
    [FINDING_SCALED] = "scaled",
    [FINDING_NEAR_MISS] = "near-miss",
    [FINDING_DEPENDENCE] = "dependence",
    [FINDING_DATA_DEPENDENT] = "data-dependent",
    [FINDING_PRECISION] = "precision",
    [FINDING_FLUSHED_SUBNORMAL] = "flushed-subnormal",
    [FINDING_UNSTABLE] = "unstable",
    [FINDING_ROUNDING_BIAS] = "rounding-bias",
    [FINDING_WEAK_TEST] = "weak-test",
    [FINDING_EMPTY_KERNEL] = "empty-kernel",
    [FINDING_INDEX_WIDTH] = "index-width",
    [FINDING_OUT_OF_BOUNDS] = "out-of-bounds",
    [FINDING_RACE] = "race",
    [FINDING_UNINITIALIZED] = "uninitialized",
    [FINDING_DIVERGENT_BARRIER] = "divergent-barrier",
    [FINDING_INACTIVE_LANE] = "inactive-lane",
    [FINDING_MISALIGNED] = "misaligned",
    [FINDING_MISSING_WAIT] = "missing-wait",
    [FINDING_UNEXPLAINED] = "unexplained",
};

const char *finding_kind_name(FindingKind kind)
{
    return names[kind];
}

const char *finding_qualifier(const Finding *finding)
{
    if (finding->waiver.file)
        return " (waived)";
    return finding->harmless && finding->count ? " (warning)" : "";
}

Finding *finding_from_evidence(FindingKind kind, const char *tensor,
                               const FindingEvidence *evidence)
{
    g_assert(kind < FINDING_KIND_COUNT && evidence->matched <= evidence->sampled);
    Finding *finding = g_atomic_rc_box_new(Finding);
    *finding = (Finding){
        .kind = kind,
        .evidence = *evidence,
        .message = g_strdup(""),
        .tensor = g_strdup(tensor),
        .flat = evidence->region.count ? evidence->region.first_flat : -1,
    };
    return finding;
}

Finding *finding_in_region(FindingKind kind, const char *tensor, const Region *region)
{
    return finding_from_evidence(kind, tensor,
                                 &(FindingEvidence){.elements = region->count, .region = *region});
}

Finding *finding_new(FindingKind kind, const char *tensor, const char *format, ...)
{
    Finding *finding = finding_from_evidence(kind, tensor, &(FindingEvidence){0});
    g_free(finding->message);
    va_list arguments;
    va_start(arguments, format);
    finding->message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return finding;
}

ShortString finding_elements(const Finding *finding)
{
    int64_t elements = finding->evidence.elements;
    return text_short("%s element%s of %s", text_count(elements).text, text_plural(elements),
                      finding->tensor);
}

ShortString finding_subject(const Finding *finding)
{
    const FindingEvidence *evidence = &finding->evidence;
    ShortString total = text_count(evidence->elements);
    if (evidence->elements == 1)
        return text_short("The one wrong element of %s", finding->tensor);
    if (!evidence->sampled || evidence->matched == evidence->elements)
        return text_short("All %s wrong elements of %s", total.text, finding->tensor);
    if (evidence->matched == evidence->sampled)
        return text_short("All %s sampled of the %s wrong elements of %s",
                          text_count(evidence->sampled).text, total.text, finding->tensor);
    return text_short("%d%% of the %s wrong elements of %s",
                      100 * evidence->matched / evidence->sampled, total.text, finding->tensor);
}

const char *finding_verb(const Finding *finding, const char *one, const char *many)
{
    return finding->evidence.elements == 1 ? one : many;
}

void finding_append(Finding *finding, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *sentence = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *before = finding->message;
    finding->message = g_strconcat(before, *before ? " " : "", sentence, NULL);
}

void finding_set(Finding *finding, const char *format, ...)
{
    char ***settings = &finding->next.settings;
    guint count = *settings ? g_strv_length(*settings) : 0;
    *settings = g_renew(char *, *settings, count + 2);
    va_list arguments;
    va_start(arguments, format);
    (*settings)[count] = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    (*settings)[count + 1] = NULL;
}

bool finding_has_experiment(const Finding *finding)
{
    const Experiment *next = &finding->next;
    return next->settings || next->device || next->trace || next->repeat;
}

Finding *finding_ref(Finding *finding)
{
    return g_atomic_rc_box_acquire(finding);
}

static void clear(void *box)
{
    Finding *finding = box;
    g_free(finding->message);
    g_free(finding->tensor);
    g_strfreev(finding->next.settings);
    g_free(finding->next.device);
}

void finding_unref(Finding *finding)
{
    if (finding)
        g_atomic_rc_box_release_full(finding, clear);
}
