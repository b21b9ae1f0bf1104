#include "worker/emu/tools/trace_state.h"

#include "base/text.h"

/* Events with equal keys are one fault, which is reported once. */
typedef struct {
    const Event *event;
    SourceLocation lines[2]; /* of its two epochs */
} EventKey;

static EventKey key_of(const TraceState *trace, const Event *event)
{
    return (EventKey){
        .event = event,
        .lines = {trace_state_site(trace, event->epoch)->location,
                  trace_state_site(trace, event->other)->location},
    };
}

static bool same_line(SourceLocation a, SourceLocation b)
{
    return a.file == b.file && a.line == b.line;
}

static gboolean same_key(const void *left, const void *right)
{
    const EventKey *a = left, *b = right;
    /* One line may load many registers. */
    bool names_register = a->event->kind == EVENT_MISSING_WAIT && !a->event->shared;
    return a->event->kind == b->event->kind && a->event->tensor == b->event->tensor &&
           (names_register ? !b->event->shared : g_str_equal(a->event->array, b->event->array)) &&
           ((same_line(a->lines[0], b->lines[0]) && same_line(a->lines[1], b->lines[1])) ||
            (same_line(a->lines[0], b->lines[1]) && same_line(a->lines[1], b->lines[0])));
}

static guint hash_key(const void *item)
{
    const EventKey *key = item;
    guint line = key->lines[0].line, other = key->lines[1].line;
    return (MAX(line, other) * 65599 + MIN(line, other)) * EVENT_KIND_COUNT + key->event->kind;
}

static Event *event_at(const TraceState *trace, int index)
{
    return (Event *)trace_buffer_at(trace->buffer, trace->buffer->events) + index;
}

static void index_event(TraceState *trace, Event *event)
{
    EventKey key = key_of(trace, event);
    g_hash_table_replace(trace->events, g_memdup2(&key, sizeof key), event);
}

void trace_state_start(TraceState *trace, TraceBuffer *buffer)
{
    g_assert(!trace->buffer);
    trace->buffer = buffer;
    trace->budget = buffer->budget;
    trace->clock = trace->first_block = trace->blocks = 0;
    trace->lists = epoch_list_new_pool();
    for (guint i = 0; i < trace->sites->len; i++) {
        TracedSite *site = &g_array_index(trace->sites, TracedSite, i);
        site->barrier = 0;
        site->ignored = ((const bool *)trace_buffer_at(buffer, buffer->ignored))[i];
    }
    trace->events = g_hash_table_new_full(hash_key, same_key, g_free, NULL);
    for (int i = 0; i < buffer->event_count; i++)
        index_event(trace, event_at(trace, i));
}

void trace_state_stop(TraceState *trace)
{
    trace->buffer->cut_short = trace->budget < 0;
    trace->buffer = NULL;
    g_clear_pointer(&trace->events, g_hash_table_unref);
    g_clear_pointer(&trace->error, error_free);
    epoch_list_clear_pool(&trace->lists);
}

void trace_state_fail(TraceState *trace, ErrorKind kind, const char *message)
{
    error_set_kind(&trace->error, kind, NO_LOCATION, "%s", message);
    trace->budget = -1;
}

void trace_state_switch_block(TraceState *trace, TracedBlock *block)
{
    TraceBuffer *buffer = trace->buffer;
    trace->block = block;
    trace->slice_start = ++trace->clock;
    trace_state_clear_filter(trace);
    if (buffer->slice_count == buffer->slice_room) {
        ShortString message = text_short("blocks still wait for each other after %s turns",
                                         text_count(TRACE_SPARE_SLICES).text);
        trace_state_fail(trace, ERROR_TIMEOUT, message.text);
        return;
    }
    ((TimeSlice *)trace_buffer_at(buffer, buffer->slices))[buffer->slice_count++] =
        (TimeSlice){.clock = trace->slice_start, .block = block->number};
}

int trace_state_report(TraceState *trace, const Event *event)
{
    TraceBuffer *buffer = trace->buffer;
    /* Accesses are no longer checked, so what happens-before what is not known. */
    if (trace->budget < 0)
        return -1;
    EventKey key = key_of(trace, event);
    Event *known = g_hash_table_lookup(trace->events, &key);
    if (!known && buffer->event_count == TRACE_MAX_EVENTS) {
        trace_state_fail(trace, ERROR_INVALID, "the trace has too many different faults to follow");
        return -1;
    }
    if (!known) {
        known = event_at(trace, buffer->event_count++);
        *known = *event;
        index_event(trace, known);
    }
    known->count++;
    known->both_wrote |= event->both_wrote;
    return known->spoiled ? buffer->junk : -1;
}
