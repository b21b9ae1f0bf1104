#include "run/repeat.h"

#include "verify/region.h"

enum {
    CHUNK = 2048,

    /* What has been seen of an element. */
    SEEN_RIGHT = 1,
    SEEN_WRONG = 2,
    SEEN_DIFFERENT = 4,
    SEEN_FAR = 8, /* from the first launch's value, by more than rounding could make it */
};

typedef struct {
    int spec;
    uint8_t *seen; /* NULL until a launch differs */
    int differing_launches;
    double worst_ratio;
} History;

static void clear_history(void *history)
{
    g_free(((History *)history)->seen);
}

static void note_grades(History *history, const Comparison *output)
{
    const uint8_t *grades = comparison_grades(output);
    for (int64_t flat = 0; flat < output->elements; flat++)
        history->seen[flat] |= grades[flat] >= GRADE_WRONG ? SEEN_WRONG : SEEN_RIGHT;
    history->worst_ratio = MAX(history->worst_ratio, output->worst.ratio);
}

static void note_differences(History *history, const TensorHandle *first, const Comparison *output)
{
    for (int64_t start = 0; start < output->elements; start += CHUNK) {
        uint64_t before[CHUNK], after[CHUNK];
        int64_t count = MIN(CHUNK, output->elements - start);
        handle_read_codes(first, start, count, before);
        handle_read_codes(output->got, start, count, after);
        for (int64_t i = 0; i < count; i++) {
            if (before[i] == after[i])
                continue;
            history->seen[start + i] |= SEEN_DIFFERENT;
            if (!(history->seen[start + i] & SEEN_WRONG))
                continue;
            Element element = comparison_element(output, start + i);
            double was = format_decode(output->spec->format, before[i]);
            if (!(fabs(element.got - was) <= 2 * element.allowed) &&
                !(isnan(was) && isnan(element.got)))
                history->seen[start + i] |= SEEN_FAR;
        }
    }
}

static void note_launch(const Session *session, const GArray *launch, History *history,
                        Comparison **shown)
{
    const GArray *first = session->launches[POISON_FIRST];
    if (harness_same(session->harness, history->spec, first, launch))
        return;
    if (!history->seen) {
        g_autoptr(Comparison) original = session_compare(session, first, history->spec);
        history->seen = g_malloc0(original->elements + 1);
        note_grades(history, original);
    }
    g_autoptr(Comparison) output = session_compare(session, launch, history->spec);
    history->differing_launches++;
    note_grades(history, output);
    note_differences(history, harness_actual(first, history->spec)->tensor, output);
    if (output->mismatches && !(*shown)->mismatches) {
        comparison_unref(*shown);
        *shown = g_steal_pointer(&output);
    }
}

static Region region_seen(const Comparison *output, const History *history, int mask, int value)
{
    g_autofree uint8_t *marks = g_malloc(output->elements + 1);
    for (int64_t flat = 0; flat < output->elements; flat++)
        marks[flat] = (history->seen[flat] & mask) == value;
    return region_of(output->spec, marks, 1, 1);
}

static void describe_group(Finding *finding, const Region *group, const char *when)
{
    if (group->count)
        finding_append(finding, "%s %s wrong %s (%s).", text_count(group->count).text,
                       group->count == 1 ? "is" : "are", when, group->text);
}

static Finding *describe(const Comparison *output, const History *history, int count)
{
    const int either = SEEN_RIGHT | SEEN_WRONG;
    Region different = region_seen(output, history, SEEN_DIFFERENT, SEEN_DIFFERENT);
    if (!different.count)
        return NULL;
    Region always = region_seen(output, history, either, SEEN_WRONG);
    Region sometimes = region_seen(output, history, either, either);
    const char *name = output->spec->name;
    Finding *finding = finding_in_region(FINDING_UNSTABLE, name, &different);
    finding_append(finding, "%d of %d launches from the same start differed from the first, in %s.",
                   history->differing_launches, count, finding_elements(finding).text);
    finding->flat = sometimes.count ? sometimes.first_flat : different.first_flat;
    finding->harmless = !region_seen(output, history, SEEN_FAR, SEEN_FAR).count &&
                        (always.count || !sometimes.count);
    if (finding->harmless) {
        finding_append(finding, "The differences are no more than rounding, as when atomics add "
                                "in another order.");
        if (!always.count)
            finding_append(finding, "The worst error is %.2g of what is allowed.",
                           history->worst_ratio);
        return finding;
    }
    describe_group(finding, &always, "every time");
    describe_group(finding, &sometimes, "only sometimes");
    finding_append(finding, "Look for a missing barrier or atomic, or for memory that is read "
                            "before it is written.");
    finding->next.trace = true;
    return finding;
}

bool repeat_launch(Session *session, int count, GPtrArray *outputs, GPtrArray *findings,
                   Error **error)
{
    g_autoptr(GArray) histories = g_array_new(FALSE, FALSE, sizeof(History));
    g_array_set_clear_func(histories, clear_history);
    for (guint i = 0; i < outputs->len; i++) {
        const Comparison *output = outputs->pdata[i];
        History history = {.spec = (int)(output->spec - session->problem->tensors)};
        g_array_append_val(histories, history);
    }
    for (int done = 1; done < count; done++) {
        g_autoptr(GArray) launch = harness_launch(session->harness, POISON_FIRST, NULL, error);
        if (!launch)
            return error_prefix(error, "in launch %d of %d: ", done + 1, count);
        for (guint i = 0; i < outputs->len; i++)
            note_launch(session, launch, &g_array_index(histories, History, i),
                        (Comparison **)&outputs->pdata[i]);
    }
    for (guint i = 0; i < outputs->len; i++) {
        const History *history = &g_array_index(histories, History, i);
        Finding *finding = history->seen ? describe(outputs->pdata[i], history, count) : NULL;
        if (finding)
            g_ptr_array_add(findings, finding);
    }
    return true;
}

bool repeat_run(Session *session, Result *result, Error **error)
{
    if (session->options->repeat < 2)
        return true;
    session_announce(session, "repeating");
    int64_t misses = handle_misses();
    if (!repeat_launch(session, session->options->repeat, result->outputs, result->findings,
                       error) ||
        !session_check_reads(result, misses, error))
        return false;
    if (result_mismatches(result))
        result->verdict = VERDICT_FAIL;
    for (guint i = result->findings->len; session->options->verdict_only && i-- > 0;)
        if (((const Finding *)result->findings->pdata[i])->harmless)
            g_ptr_array_remove_index(result->findings, i);
    return true;
}
