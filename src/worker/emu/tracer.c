#include "worker/emu/tracer.h"

#include "device/wire.h"
#include "worker/emu/launch.h"

Tracer tracer;

void tracer_reset(void)
{
    g_clear_pointer(&tracer.sites, g_array_unref);
    tracer.sites = g_array_new(FALSE, TRUE, sizeof(TracedSite));
}

int tracer_add_sites(const Code *code)
{
    int first = (int)tracer.sites->len;
    const json_t *sites = json_object_get(code->manifest, "sites");
    for (size_t i = 0; i < json_array_size(sites); i++) {
        const json_t *packed = json_array_get(sites, i);
        TracedSite site = {wire_place(json_object_get(packed, "place")),
                           (int)wire_integer(packed, "flags"), (int)wire_integer(packed, "array")};
        g_array_append_val(tracer.sites, site);
    }
    return first;
}

void tracer_use_sheet(TraceSheet *sheet)
{
    tracer.sheet = sheet;
    tracer.clock = tracer.device.released = tracer.within_block.released = 0;
    for (guint i = 0; i < tracer.sites->len; i++)
        g_array_index(tracer.sites, TracedSite, i).barrier = 0;
    memset(tracer.latest, 0, sizeof tracer.latest);
    memset(tracer.waiting, 0, sizeof tracer.waiting);
}

/* Multiples of an odd constant lie far apart, so no key makes one of them look like another. */
static uint64_t fresh_stamp(void)
{
    static uint64_t last;
    return last += UINT64_C(0x9E3779B97F4A7C15);
}

void tracer_forget_repeats(void)
{
    tracer.repeats.within_wave = fresh_stamp();
    tracer.repeats.across_waves = fresh_stamp();
}

void tracer_start_launch(int first_site, int wave)
{
    tracer.first_site = first_site;
    tracer.wave = wave;
    tracer.launch = tracer.clock + 1;
}

void tracer_start_block(void)
{
    TraceSheet *sheet = tracer.sheet;
    tracer.block = tracer.barrier = ++tracer.clock;
    tracer.device.acquired = tracer.within_block.acquired = 0;
    ((int64_t *)sheet_at(sheet, sheet->starts))[sheet->block_count++] = tracer.block;
    tracer_forget_repeats();
}

void tracer_resume_lanes(void)
{
    tracer.clock++;
    tracer.repeats.within_wave = fresh_stamp();
}

void tracer_wait(const EmuLane *lane, int site)
{
    tracer.waiting[lane->index] = tracer_tag(lane, site);
}

/* A thread that left while others waited is harmless, unless it first ran code that they run after
 * the barrier. That is known only when they get there. */
static void compare_with_waiter(Tag waiter, int thread)
{
    Tag waiting = tracer.waiting[thread], latest = tracer.latest[thread];
    if (tag_clock(waiting) >= tracer.barrier) {
        if (tag_site(waiting) != tag_site(waiter))
            tracer_report(&(Event){EVENT_OTHER_BARRIER, waiter, waiting, .tensor = -1});
    } else if (tag_clock(latest) >= tracer.barrier && tag_site(latest) > tag_site(waiter)) {
        tracer_site(latest)->passed = latest;
        tracer_site(latest)->barrier = waiter;
    }
}

void tracer_pass_barrier(int threads)
{
    int first = 0;
    while (first < threads && tag_clock(tracer.waiting[first]) < tracer.barrier)
        first++;
    for (int thread = 0; first < threads && thread < threads; thread++)
        compare_with_waiter(tracer.waiting[first], thread);
    tracer.barrier = ++tracer.clock;
    tracer_forget_repeats();
}

void tracer_leave_local(const EmuLane *lane, int64_t offset, int64_t size, int64_t extent, int site)
{
    Tag tag = tracer_tag(lane, site);
    tracer_report(
        &(Event){EVENT_OUTSIDE, tag, .tensor = -1, .extent = extent, .range = {offset, size}});
    launch_stop(ERROR_FAULT, tracer_site(tag)->place, "an access outside a local array");
}

Place tracer_place(int thread)
{
    bool seen = thread >= 0 && tag_clock(tracer.latest[thread]) >= tracer.block;
    return seen ? tracer_site(tracer.latest[thread])->place : NOWHERE;
}

static bool same_line(Tag a, Tag b)
{
    Place left = tracer_site(a)->place, right = tracer_site(b)->place;
    return left.file == right.file && left.line == right.line;
}

static bool same_fault(const Event *a, const Event *b)
{
    return a->kind == b->kind && a->tensor == b->tensor && g_str_equal(a->array, b->array) &&
           ((same_line(a->tag, b->tag) && same_line(a->other, b->other)) ||
            (same_line(a->tag, b->other) && same_line(a->other, b->tag)));
}

int tracer_report(const Event *event)
{
    TraceSheet *sheet = tracer.sheet;
    Event *known = sheet->events;
    while (known < sheet->events + sheet->event_count && !same_fault(known, event))
        known++;
    if (known == sheet->events + sheet->event_count && sheet->event_count < TRACE_MOST_EVENTS)
        sheet->events[sheet->event_count++] = *event;
    if (known < sheet->events + sheet->event_count)
        known->count++;
    return !sheet->junk_event.count || same_fault(&sheet->junk_event, event) ? sheet->junk : -1;
}

static uint64_t doubt(const Event *event, uint64_t value)
{
    int junk = tracer_report(event);
    return junk < 0 ? value : junk * UINT64_C(0x0101010101010101);
}

uint64_t tracer_unset(const EmuLane *lane, uint64_t value, int site)
{
    return doubt(&(Event){EVENT_UNSET_LOCAL, tracer_tag(lane, site), .tensor = -1}, value);
}

uint64_t tracer_inactive(const EmuLane *lane, int from, int site)
{
    return doubt(&(Event){EVENT_INACTIVE, tracer_tag(lane, site), .tensor = -1, .range = {from}},
                 0);
}
