#include "run/trace/trace_findings.h"

#include <inttypes.h>

typedef struct {
    const Trace *trace;
    const Event *event;
    const TensorSpec *spec; /* or NULL */
    Writer own, other;
    ShortString who, whom;
} Fault;

static const Site *site_of(const Fault *fault, Epoch epoch)
{
    return &g_array_index(fault->trace->sites, Site, epoch_site(epoch));
}

static int flags_of(const Fault *fault, Epoch epoch)
{
    return site_of(fault, epoch)->flags;
}

static const char *verb_of(const Fault *fault, Epoch epoch)
{
    int flags = flags_of(fault, epoch);
    if (!(flags & SITE_WRITES))
        return "reads";
    return flags & SITE_ATOMIC ? "atomically changes" : "writes";
}

static int64_t element_offset(const Fault *fault, int64_t byte)
{
    return byte * 8 / fault->spec->format->bits;
}

static int64_t flat_of(const Fault *fault)
{
    return fault->spec ? layout_flat_at_offset(&fault->spec->layout,
                                               element_offset(fault, fault->event->range.offset))
                       : -1;
}

static ShortString memory_text(const Fault *fault)
{
    if (fault->spec)
        return text_short("%s", fault->spec->name);
    if (fault->event->is_buffer)
        return text_short("%s", fault->event->array);
    if (!*fault->event->array)
        return text_short("a local array");
    return text_short("__%s__ %s", fault->event->shared ? "shared" : "device", fault->event->array);
}

/* "c[3, 4]", "__shared__ tile[1][0]", "byte 64 of a local array" */
static ShortString place_text(const Fault *fault)
{
    int64_t flat = flat_of(fault);
    if (flat >= 0)
        return axis_element(fault->spec, flat);
    const ArrayShape *shape = &fault->event->shape;
    const int64_t byte = fault->event->range.offset;
    if (shape->element_size && byte >= 0) {
        const int64_t within = byte % shape->element_size;
        return text_short("%s%s%s", within ? text_short("byte %" PRId64 " of ", within).text : "",
                          memory_text(fault).text, array_shape_index_text(shape, byte).text);
    }
    return text_short("byte %s of %s", text_count(fault->event->range.offset).text,
                      memory_text(fault).text);
}

static char *outside(const Fault *fault)
{
    const Event *event = fault->event;
    bool before = event->range.offset < 0;
    int64_t bytes =
        before ? -event->range.offset : event->range.offset + event->range.size - event->extent;
    int64_t count = fault->spec ? MAX(element_offset(fault, bytes), 1) : bytes;
    ShortString size = fault->spec ? layout_shape_text(&fault->spec->layout)
                                   : text_short("%s bytes", text_count(event->extent).text);
    return g_strdup_printf(
        "%s %s %s %s%s %s of %s, which is %s. %s", fault->who.text, verb_of(fault, event->epoch),
        text_count(count).text, fault->spec ? "element" : "byte", text_plural(count),
        before ? "before the start" : "past the end", memory_text(fault).text, size.text,
        event->shared && !event->extent
            ? "Set the launch's `shared` to the bytes of dynamic LDS that it needs."
            : "Check that index and the test that guards it.");
}

static char *padding(const Fault *fault)
{
    const Layout *layout = &fault->spec->layout;
    int64_t offset = element_offset(fault, fault->event->range.offset), back = 1;
    while (back < MIN(offset, 1 << 16) && layout_flat_at_offset(layout, offset - back) < 0)
        back++;
    int64_t flat = layout_flat_at_offset(layout, offset - back);
    ShortString after = flat < 0 ? text_short("at offset %" PRId64, offset)
                                 : text_short("%" PRId64 " after %s%s", back, fault->spec->name,
                                              layout_index_text(layout, flat).text);
    return g_strdup_printf(
        "%s %s the stride padding of %s, %s%s. Check that the index uses the "
        "stride, and stops at the end of a row.",
        fault->who.text, verb_of(fault, fault->event->epoch), fault->spec->name, after.text,
        event_is_undefined_value(fault->event->kind) ? ", and the result depends on it" : "");
}

static char *misaligned(const Fault *fault)
{
    int64_t alignment = fault->event->range.size;
    int64_t past = (int64_t)((uint64_t)fault->event->range.offset % alignment);
    return g_strdup_printf("%s accesses %s through a type that must be aligned to %" PRId64
                           " bytes, at an address that is %" PRId64 " past a multiple of that. "
                           "NVIDIA's GPUs fault there. Use narrower accesses up to the first "
                           "aligned address, or pad each row.",
                           fault->who.text, place_text(fault).text, alignment, past);
}

static bool collides(const Fault *fault)
{
    return fault->event->both_wrote && fault->own.location.line == fault->other.location.line;
}

static const char *race_remedy(const Fault *fault)
{
    const Event *event = fault->event;
    int both = flags_of(fault, event->epoch) & flags_of(fault, event->other);
    if (event->unacquired)
        return "The writer's flag was seen, but this read may come from a stale cache: put a "
               "__threadfence() after the wait.";
    if (both & SITE_ATOMIC)
        return "An atomic whose scope is one block is not atomic between blocks: widen it.";
    if (collides(fault))
        return fault->own.block != fault->other.block
                   ? "Give each thread its own address, or combine with an atomic."
                   : "Give each thread its own address, or combine with an atomic. A barrier helps "
                     "only if they are meant to write it in turn.";
    if (fault->own.block != fault->other.block)
        return "No barrier orders blocks: use atomics for both, or a second launch, or a flag with "
               "a __threadfence() before it is set and another after it is seen.";
    if (fault->own.wave == fault->other.wave)
        return "Put a __syncthreads() between them; even in one wave the compiler may reorder "
               "accesses that are not volatile. If they should not share it, check the index.";
    return "Put a __syncthreads() between them. If they should not share it, check the index.";
}

static char *race(const Fault *fault)
{
    const Event *event = fault->event;
    return g_strdup_printf("%s %s %s, which %s %s at %s, and nothing orders the two. %s",
                           fault->who.text, verb_of(fault, event->epoch), place_text(fault).text,
                           fault->whom.text, verb_of(fault, event->other),
                           trace_line_text(fault->other.location).text, race_remedy(fault));
}

static char *input_write(const Fault *fault)
{
    return g_strdup_printf("%s writes %s, which is an input. If the kernel works in place, list "
                           "%s under outputs, with a generator.",
                           fault->who.text, place_text(fault).text, fault->spec->name);
}

static char *other_barrier(const Fault *fault)
{
    return g_strdup_printf("%s waits at this barrier while %s waits at another, at %s. Every "
                           "thread of a block must reach the same one: move it out of the branch.",
                           fault->who.text, fault->whom.text,
                           trace_line_text(fault->other.location).text);
}

static char *skipped(const Fault *fault)
{
    return g_strdup_printf("%s waits at this barrier, but %s has skipped it and reached %s. Move "
                           "the barrier out of the branch, or give every thread the same number of "
                           "loop iterations.",
                           fault->who.text, fault->whom.text,
                           trace_line_text(fault->other.location).text);
}

static char *unwritten(const Fault *fault)
{
    return g_strdup_printf("%s reads %s before anything has written it, and the result depends on "
                           "that. %s If it should not be read, check the index.",
                           fault->who.text, place_text(fault).text,
                           fault->spec ? "Assign to it first, or clear it with a fill step."
                                       : "Write it first, with zeros where there is no data.");
}

static char *unset_local(const Fault *fault)
{
    return g_strdup_printf("%s reads a local variable that was never set, and the result depends "
                           "on it. Initialise it.",
                           fault->who.text);
}

static char *inactive(const Fault *fault)
{
    return g_strdup_printf("%s takes a value from lane %" PRId64 " of its wave, which is not "
                           "active here, and the result depends on it. Keep every lane running, "
                           "with a neutral value, or ignore what comes from that lane.",
                           fault->who.text, fault->event->range.offset);
}

static char *missing_wait(const Fault *fault)
{
    const Event *event = fault->event;
    ShortString start = trace_line_text(fault->other.location);
    if (!event->shared)
        return g_strdup_printf("%s uses %s while the load into it, at %s, may still be in flight. "
                               "Put an s_waitcnt that covers that load between them.",
                               fault->who.text, event->array, start.text);
    bool same_wave = fault->own.wave == fault->other.wave;
    return g_strdup_printf(
        "%s %s %s while wave %d's write to it, at %s, may still be in flight. %s", fault->who.text,
        verb_of(fault, event->epoch), place_text(fault).text, fault->other.wave, start.text,
        same_wave ? "Put an s_waitcnt that covers that write between them."
                  : "A barrier does not wait for memory: put an s_waitcnt that "
                    "covers that write before the barrier.");
}

/* A thread that goes out of bounds or skips a barrier then races too, so those faults come
 * first. */
static const struct {
    EventKind event;
    FindingKind kind;
    char *(*describe)(const Fault *fault);
} kinds[] = {
    {EVENT_OTHER_BARRIER, FINDING_DIVERGENT_BARRIER, other_barrier},
    {EVENT_SKIPPED, FINDING_DIVERGENT_BARRIER, skipped},
    {EVENT_PADDING_WRITE, FINDING_OUT_OF_BOUNDS, padding},
    {EVENT_PADDING_READ, FINDING_OUT_OF_BOUNDS, padding},
    {EVENT_OUTSIDE, FINDING_OUT_OF_BOUNDS, outside},
    {EVENT_OVERHANG, FINDING_OUT_OF_BOUNDS, outside},
    {EVENT_MISSING_WAIT, FINDING_MISSING_WAIT, missing_wait},
    {EVENT_IN_FLIGHT, FINDING_MISSING_WAIT, missing_wait},
    {EVENT_RACE, FINDING_RACE, race},
    {EVENT_INPUT_WRITE, FINDING_INPUT_MODIFIED, input_write},
    {EVENT_UNSET_LOCAL, FINDING_UNINITIALIZED, unset_local},
    {EVENT_UNWRITTEN, FINDING_UNINITIALIZED, unwritten},
    {EVENT_INACTIVE, FINDING_INACTIVE_LANE, inactive},
    {EVENT_MISALIGNED, FINDING_MISALIGNED, misaligned},
};

G_STATIC_ASSERT(G_N_ELEMENTS(kinds) == EVENT_KIND_COUNT);

static bool is_at(const Waiver *waiver, SourceLocation location)
{
    if (!location.file || location.line != waiver->line ||
        !g_str_has_suffix(location.file, waiver->file))
        return false;
    size_t start = strlen(location.file) - strlen(waiver->file);
    return start == 0 || (*waiver->file != '/' && location.file[start - 1] == '/');
}

bool trace_findings_is_race_waived_at(const Problem *problem, SourceLocation location)
{
    for (int i = 0; i < problem->waiver_count; i++)
        if (trace_findings_waiver_fits(&problem->waivers[i],
                                       &(Finding){.kind = FINDING_RACE, .location = location}))
            return true;
    return false;
}

bool trace_findings_waiver_fits(const Waiver *waiver, const Finding *finding)
{
    /* The other line of a divergent barrier is only where another thread happened to be. */
    return g_str_equal(waiver->kind, finding_kind_name(finding->kind)) &&
           (is_at(waiver, finding->location) ||
            (finding->kind == FINDING_RACE && is_at(waiver, finding->other_location)));
}

/* Says which copy of an inlined line it was, or which instruction if there are no lines. */
static void append_whereabouts(Finding *finding, const Site *site, const char *subject)
{
    if (site->address)
        finding_append(finding, "%s instruction is at 0x%" PRIx32 " in the code object.", subject,
                       site->address);
    if (!site->callers)
        return;
    g_autoptr(GString) calls = g_string_new(NULL);
    for (const CallStack *call = site->callers; call; call = call->outer)
        g_string_append_printf(calls, "%sfrom %s", calls->len ? ", " : "",
                               trace_line_text(call->location).text);
    finding_append(finding, "%s line was called %s.", subject, calls->str);
}

static Finding *describe(const Trace *trace, const Event *event, size_t row)
{
    Fault fault = {.trace = trace,
                   .event = event,
                   .spec = event->tensor < 0 ? NULL : &trace->problem->tensors[event->tensor],
                   .own = trace_decode(trace, event->epoch)};
    fault.who = trace_thread_text(trace, &fault.own);
    fault.who.text[0] = 'T';
    if (event->other) {
        fault.other = trace_decode(trace, event->other);
        fault.whom = trace_thread_text(trace, &fault.other);
    }
    g_autofree char *message = kinds[row].describe(&fault);
    Finding *finding =
        finding_new(kinds[row].kind, fault.spec ? fault.spec->name : NULL, "%s", message);
    const Site *site = site_of(&fault, event->epoch), *other = site_of(&fault, event->other);
    append_whereabouts(finding, site, "This");
    finding->callers = site->callers;
    if (event->other) {
        append_whereabouts(finding, other, "The other");
        finding->other_callers = other->callers;
    }
    if (event->count > 1)
        finding_append(finding, "It happened %s times.", text_count(event->count).text);
    finding->flat = flat_of(&fault);
    finding->location = fault.own.location;
    finding->count = event->count;
    finding->thread = fault.own.at;
    finding->other_location = fault.other.location;
    finding->other_thread = fault.other.at;
    finding->collides = collides(&fault);
    for (int i = 0; i < trace->problem->waiver_count && !finding->harmless; i++) {
        const Waiver *waiver = &trace->problem->waivers[i];
        finding->harmless = trace_findings_waiver_fits(waiver, finding);
        if (finding->harmless) {
            finding->waiver = waiver->location;
            finding_append(finding, "It is waived %s.",
                           waiver->location.line
                               ? text_short("at %s", trace_line_text(waiver->location).text).text
                               : "by a setting");
        }
    }
    return finding;
}

bool trace_findings_is_waived(const Trace *trace, const Event *event)
{
    size_t row = 0;
    while (kinds[row].event != event->kind)
        row++;
    g_autoptr(Finding) finding = describe(trace, event, row);
    return finding->harmless;
}

void trace_findings_describe(const Trace *trace, const GPtrArray *events, GPtrArray *findings)
{
    for (size_t row = 0; row < G_N_ELEMENTS(kinds); row++)
        for (guint i = 0; i < events->len; i++)
            if (((const Event *)events->pdata[i])->kind == kinds[row].event)
                g_ptr_array_add(findings, describe(trace, events->pdata[i], row));
}
