#include "run/faults.h"

#include <inttypes.h>

typedef struct {
    const Trace *trace;
    const Event *event;
    const Operand *operand; /* or NULL */
    Writer own, other;
    Label who, whom;
} Fault;

static int flags_of(const Fault *fault, Tag tag)
{
    return g_array_index(fault->trace->sites, Site, tag_site(tag)).flags;
}

static const char *verb_of(const Fault *fault, Tag tag)
{
    int flags = flags_of(fault, tag);
    if (!(flags & SITE_WRITES))
        return "reads";
    return flags & SITE_ATOMIC ? "atomically changes" : "writes";
}

static int64_t element_offset(const Fault *fault, int64_t byte)
{
    return byte * 8 / fault->operand->format->bits;
}

static int64_t flat_of(const Fault *fault)
{
    return fault->operand ? layout_flat_at_offset(&fault->operand->layout,
                                                  element_offset(fault, fault->event->range.offset))
                          : -1;
}

static Label memory_text(const Fault *fault)
{
    if (fault->operand)
        return text_label("%s", fault->operand->name);
    if (!*fault->event->array)
        return text_label("a local array");
    return text_label("__%s__ %s", fault->event->shared ? "shared" : "device", fault->event->array);
}

/* "c[3, 4]", "byte 64 of __shared__ tile" */
static Label place_text(const Fault *fault)
{
    int64_t flat = flat_of(fault);
    if (flat >= 0)
        return text_label("%s%s", fault->operand->name,
                          layout_index_text(&fault->operand->layout, flat).text);
    return text_label("byte %s of %s", text_count(fault->event->range.offset).text,
                      memory_text(fault).text);
}

static char *outside(const Fault *fault)
{
    const Event *event = fault->event;
    bool before = event->range.offset < 0;
    int64_t bytes =
        before ? -event->range.offset : event->range.offset + event->range.size - event->extent;
    int64_t count = fault->operand ? MAX(element_offset(fault, bytes), 1) : bytes;
    Label size = fault->operand ? layout_shape_text(&fault->operand->layout)
                                : text_label("%s bytes", text_count(event->extent).text);
    return g_strdup_printf(
        "%s %s %s %s%s %s of %s, which is %s. %s", fault->who.text, verb_of(fault, event->tag),
        text_count(count).text, fault->operand ? "element" : "byte", text_plural(count),
        before ? "before the start" : "past the end", memory_text(fault).text, size.text,
        event->shared && !event->extent
            ? "Give the launch its bytes of dynamic shared memory, as `shared`."
            : "Check that index and the test that guards it.");
}

static char *padding(const Fault *fault)
{
    const Layout *layout = &fault->operand->layout;
    int64_t offset = element_offset(fault, fault->event->range.offset), back = 1;
    while (back < MIN(offset, 1 << 16) && layout_flat_at_offset(layout, offset - back) < 0)
        back++;
    int64_t flat = layout_flat_at_offset(layout, offset - back);
    Label after = flat < 0 ? text_label("at offset %" PRId64, offset)
                           : text_label("%" PRId64 " after %s%s", back, fault->operand->name,
                                        layout_index_text(layout, flat).text);
    return g_strdup_printf("%s %s the stride padding of %s, %s. Check that the index uses the "
                           "stride, and stops at the end of a row.",
                           fault->who.text, verb_of(fault, fault->event->tag), fault->operand->name,
                           after.text);
}

static char *race(const Fault *fault)
{
    const Event *event = fault->event;
    const char *remedy = "Put a __syncthreads() between them.";
    int both = flags_of(fault, event->tag) & flags_of(fault, event->other);
    int either = flags_of(fault, event->tag) | flags_of(fault, event->other);
    if (both & SITE_ATOMIC)
        remedy = "An atomic whose scope is one block is not atomic between blocks: widen it.";
    else if (both & SITE_WRITES && !(either & SITE_ATOMIC) &&
             fault->own.place.line == fault->other.place.line)
        remedy = "Give each thread its own place, or combine with an atomic.";
    else if (fault->own.block != fault->other.block)
        remedy = "No barrier orders blocks: use atomics for both, a __threadfence() and a flag, or "
                 "a second launch.";
    else if (fault->own.wave == fault->other.wave)
        remedy = "Put a __syncthreads() between them; even in one wave the compiler may reorder "
                 "accesses that are not volatile.";
    return g_strdup_printf("%s %s %s, which %s %s at %s, and nothing orders the two. %s",
                           fault->who.text, verb_of(fault, event->tag), place_text(fault).text,
                           fault->whom.text, verb_of(fault, event->other),
                           trace_line_text(fault->other.place).text, remedy);
}

static char *input_write(const Fault *fault)
{
    return g_strdup_printf("%s writes %s, which is an input. If the kernel works in place, list "
                           "%s under outputs, with a generator.",
                           fault->who.text, place_text(fault).text, fault->operand->name);
}

static char *other_barrier(const Fault *fault)
{
    return g_strdup_printf("%s waits at this barrier while %s waits at another, at %s. Every "
                           "thread of a block must reach the same one: move it out of the branch.",
                           fault->who.text, fault->whom.text,
                           trace_line_text(fault->other.place).text);
}

static char *skipped(const Fault *fault)
{
    return g_strdup_printf("%s waits at this barrier, but %s has gone round it and on to %s. Move "
                           "the barrier out of the branch, or give every thread as many turns of "
                           "the loop.",
                           fault->who.text, fault->whom.text,
                           trace_line_text(fault->other.place).text);
}

static char *unwritten(const Fault *fault)
{
    return g_strdup_printf("%s reads %s before anything has written it, and the result depends on "
                           "that. %s",
                           fault->who.text, place_text(fault).text,
                           fault->operand ? "Assign to it first, or clear it with a fill step."
                                          : "Write it first, with zeros where there is no data.");
}

static char *unset_local(const Fault *fault)
{
    return g_strdup_printf("%s reads a local variable that was never set, and the result depends "
                           "on it. Give it a first value.",
                           fault->who.text);
}

static char *inactive(const Fault *fault)
{
    return g_strdup_printf("%s takes a value from lane %" PRId64 " of its wave, which is not "
                           "active here, and the result depends on it. Keep every lane running, "
                           "with a neutral value, or ignore what comes from that lane.",
                           fault->who.text, fault->event->range.offset);
}

/* A thread that strays or skips a barrier goes on to race, so those come first. */
static const struct {
    EventKind event;
    FindingKind kind;
    char *(*describe)(const Fault *fault);
} kinds[] = {
    {EVENT_OTHER_BARRIER, FINDING_DIVERGENT_BARRIER, other_barrier},
    {EVENT_SKIPPED, FINDING_DIVERGENT_BARRIER, skipped},
    {EVENT_PADDING, FINDING_OUT_OF_BOUNDS, padding},
    {EVENT_OUTSIDE, FINDING_OUT_OF_BOUNDS, outside},
    {EVENT_RACE, FINDING_RACE, race},
    {EVENT_INPUT_WRITE, FINDING_INPUT_MODIFIED, input_write},
    {EVENT_UNSET_LOCAL, FINDING_UNINITIALIZED, unset_local},
    {EVENT_UNWRITTEN, FINDING_UNINITIALIZED, unwritten},
    {EVENT_INACTIVE, FINDING_INACTIVE_LANE, inactive},
};

static Finding *describe(const Trace *trace, const Event *event, size_t row)
{
    Fault fault = {trace, event,
                   event->tensor < 0 ? NULL : &trace->problem->operands[event->tensor],
                   trace_decode(trace, event->tag)};
    fault.who = trace_thread_text(trace, &fault.own);
    fault.who.text[0] = 'T';
    if (event->other) {
        fault.other = trace_decode(trace, event->other);
        fault.whom = trace_thread_text(trace, &fault.other);
    }
    g_autofree char *message = kinds[row].describe(&fault);
    Finding *finding =
        finding_new(kinds[row].kind, fault.operand ? fault.operand->name : NULL, "%s", message);
    if (event->count > 1)
        finding_append(finding, "It happened %s times.", text_count(event->count).text);
    finding->flat = flat_of(&fault);
    finding->place = fault.own.place;
    finding->count = event->count;
    finding->culprit = fault.own.at;
    finding->other_place = fault.other.place;
    finding->other_culprit = fault.other.at;
    return finding;
}

void faults_describe(const Trace *trace, const GPtrArray *events, GPtrArray *findings)
{
    for (size_t row = 0; row < G_N_ELEMENTS(kinds); row++)
        for (guint i = 0; i < events->len; i++)
            if (((const Event *)events->pdata[i])->kind == kinds[row].event)
                g_ptr_array_add(findings, describe(trace, events->pdata[i], row));
}
