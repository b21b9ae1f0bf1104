#include "worker/emu/shadow.h"

#include "device/wire.h"
#include "worker/emu/heap.h"

#include <sys/mman.h>

enum {
    /* How far outside its memory an access is still carried out: within any guard band. */
    NEAR = 4096,
    WIDEST_STORE = 64,
};

/* A tensor or a variable. Its cells are as wide as the narrowest access so far. */
typedef struct {
    char *start;
    int64_t size;
    TraceTensor *tensor; /* or NULL */
    const char *name;    /* of a variable */
    bool shared;
    int shift;
    Tag *writes; /* NULL for an input */
    Tag *older;  /* the oldest read that is not yet in order with what runs now, or see outlasts */
    uint32_t *repeats;
} Region;

static struct {
    GArray *regions; /* the tensors, then the launch's __shared__ and __device__ variables */
    guint shared_count;
    bool atomics; /* the kernel has some, or volatile accesses; without, the checks are quicker */
    bool fenced;  /* the kernel has a fence, so it may use volatile shared memory for flags */

    /* Threads that store the same value do no harm, which shows only after the store. */
    Event race;
    const char *raced;
    char before[WIDEST_STORE];
} shadow;

static Region *region_at(guint index)
{
    return &g_array_index(shadow.regions, Region, index);
}

static Tag *map_tags(int64_t bytes)
{
    Tag *tags = mmap(NULL, (bytes + 1) * sizeof(Tag), PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    Error *error = NULL;
    if (tags != MAP_FAILED)
        return tags;
    error_set(&error, NOWHERE, "there is no memory for the trace");
    worker_abort(error);
}

static void clear_region(void *item)
{
    Region *region = item;
    if (region->older)
        munmap(region->older, (region->size + 1) * sizeof(Tag));
    if (!region->tensor)
        munmap(region->writes, (region->size + 1) * sizeof(Tag));
}

void shadow_start(void)
{
    TraceSheet *sheet = tracer.sheet;
    shadow.regions = g_array_new(FALSE, TRUE, sizeof(Region));
    g_array_set_clear_func(shadow.regions, clear_region);
    for (TraceTensor *tensor = sheet->tensors; tensor < sheet->tensors + sheet->tensor_count;
         tensor++) {
        Region region = {(char *)tensor->address, tensor->bytes, tensor, "", false, tensor->shift};
        if (!tensor->input) {
            region.writes = sheet_at(sheet, tensor->tags);
            region.older = map_tags(region.size);
            region.repeats = sheet_at(sheet, tensor->repeats);
        }
        g_array_append_val(shadow.regions, region);
    }
    int flags = 0;
    for (guint i = 0; i < tracer.sites->len; i++)
        flags |= g_array_index(tracer.sites, TracedSite, i).flags;
    shadow.atomics = flags & (SITE_ATOMIC | SITE_VOLATILE);
    shadow.fenced = flags & SITE_RELEASES;
}

void shadow_end(void)
{
    g_clear_pointer(&shadow.regions, g_array_unref);
}

static void add_variable(const json_t *entry, char *start, int64_t size, bool shared)
{
    const char *name = json_string_value(json_object_get(entry, "name"));
    Region region = {start, size, NULL, name, shared, 4, map_tags(size), map_tags(size)};
    g_array_append_val(shadow.regions, region);
}

void shadow_start_launch(const Code *code, char *shared, int64_t dynamic)
{
    g_array_set_size(shadow.regions, tracer.sheet->tensor_count);
    const json_t *arrays = json_object_get(code->manifest, "shared");
    shadow.shared_count = json_array_size(arrays);
    for (guint i = 0; i < shadow.shared_count; i++) {
        const json_t *entry = json_array_get(arrays, i);
        int64_t size = wire_integer(entry, "size");
        add_variable(entry, shared + wire_integer(entry, "offset"), size < 0 ? dynamic : size,
                     true);
    }
    for (int i = 0; i < code->variable_count; i++)
        add_variable(json_array_get(json_object_get(code->manifest, "variables"), i),
                     code->variables[i].address, code->variables[i].size, false);
}

static void settle_race(void)
{
    if (shadow.raced && memcmp(shadow.raced, shadow.before, shadow.race.range.size) != 0)
        tracer_report(&shadow.race);
    shadow.raced = NULL;
}

void shadow_end_block(void)
{
    settle_race();
}

void shadow_fill(Address address, int64_t size)
{
    for (int i = 0; i < tracer.sheet->tensor_count; i++) {
        TraceTensor *tensor = &tracer.sheet->tensors[i];
        tensor->initialized |=
            address < tensor->address + tensor->bytes && tensor->address < address + size;
    }
}

static int64_t distance(const Region *region, const char *address)
{
    return MAX(region->start - address, address - (region->start + region->size) + 1);
}

static Region *nearest(guint first, guint end, const char *address)
{
    Region *best = NULL;
    for (guint i = first; i < end; i++)
        if (!best || distance(region_at(i), address) < distance(best, address))
            best = region_at(i);
    return best;
}

/* NULL for memory that is not followed: the stack, the heap, and what is far from everything. */
static Region *find_region(const TracedSite *site, const char *address)
{
    guint tensors = tracer.sheet->tensor_count, variables = tensors + shadow.shared_count;
    if (site->array >= 0) {
        /* Every extern __shared__ array is the same memory, so the first stands for all. */
        guint array = tensors + site->array;
        while (array > tensors && region_at(array - 1)->start == region_at(array)->start)
            array--;
        return region_at(array);
    }
    if ((Address)address >> 32 == 0)
        return (Address)address > 1 << 20 ? nearest(tensors, variables, address) : NULL;
    for (guint i = 0; i < shadow.regions->len; i++)
        if ((uint64_t)(address - region_at(i)->start) < (uint64_t)region_at(i)->size)
            return region_at(i);
    return heap_near((Address)address) ? nearest(0, tensors, address) : NULL;
}

static Event event_in(const Region *region, EventKind kind, Tag tag, Range range)
{
    Event event = {kind, tag, .shared = region->shared, .extent = region->size, .range = range};
    event.tensor = region->tensor ? (int)(region->tensor - tracer.sheet->tensors) : -1;
    g_strlcpy(event.array, region->name, sizeof event.array);
    return event;
}

static int report(const Region *region, EventKind kind, Tag tag, Range range)
{
    Event event = event_in(region, kind, tag, range);
    return tracer_report(&event);
}

static void check_padding(const Region *region, Tag tag, Range range)
{
    const TraceTensor *tensor = region->tensor;
    int64_t last = ((range.offset + range.size) * 8 - 1) / tensor->bits;
    for (int64_t offset = range.offset * 8 / tensor->bits; offset <= last; offset++) {
        if (layout_flat_at_offset(&tensor->layout, offset) < 0) {
            report(region, EVENT_PADDING, tag, (Range){offset * tensor->bits / 8, range.size});
            return;
        }
    }
}

static void note_read(const Region *region, const EmuLane *lane, Range range)
{
    TraceSheet *sheet = tracer.sheet;
    if (sheet->watched_block == sheet->block_count - 1 &&
        sheet->watched_thread == (int)lane->index && sheet->read_count < TRACE_MOST_READS)
        ((TraceRead *)sheet_at(sheet, sheet->reads))[sheet->read_count++] =
            (TraceRead){(int)(region->tensor - sheet->tensors), range};
}

static void split_cells(Region *region, int shift)
{
    int64_t cells = (region->size + (1 << shift) - 1) >> shift;
    /* Only cells that differ are stored to, so that untouched pages stay so. */
    for (int64_t cell = cells - 1; cell > 0; cell--) {
        int64_t whole = cell >> (region->shift - shift);
        if (region->writes[cell] != region->writes[whole])
            region->writes[cell] = region->writes[whole];
        if (region->older[cell] != region->older[whole])
            region->older[cell] = region->older[whole];
        if (region->repeats && region->repeats[cell] != region->repeats[whole])
            region->repeats[cell] = region->repeats[whole];
    }
    region->shift = shift;
    if (region->tensor)
        region->tensor->shift = shift;
}

static inline bool same_wave(Tag a, Tag b)
{
    return (tag_thread(a) ^ tag_thread(b)) < tracer.wave;
}

static inline bool in_order(const Region *region, Tag earlier, Tag now)
{
    int64_t clock = tag_clock(earlier);
    if (clock < tracer.block)
        return region->shared || clock < tracer.launch || clock <= tracer.device.acquired;
    return clock < tracer.barrier || clock <= tracer.within_block.acquired ||
           tag_thread(earlier) == tag_thread(now) ||
           (clock < tracer.clock && same_wave(earlier, now));
}

static inline bool is_atomic(const Region *region, Tag tag)
{
    return tracer_site(tag)->flags &
           (SITE_ATOMIC | (!region->shared || shadow.fenced ? SITE_VOLATILE : 0));
}

static inline bool conflicts(const Region *region, Tag earlier, Tag now)
{
    if (in_order(region, earlier, now))
        return false;
    return !is_atomic(region, earlier) || !is_atomic(region, now) ||
           (tag_clock(earlier) < tracer.block &&
            (tracer_site(earlier)->flags | tracer_site(now)->flags) & SITE_NARROW);
}

/* An atomic access does not stand in for a plain one, with which other atomics could still race. */
static inline bool outlasts(const Region *region, Tag earlier, Tag now)
{
    return is_atomic(region, now) && !is_atomic(region, earlier) &&
           tag_clock(earlier) >= (region->shared ? tracer.barrier : tracer.launch);
}

static inline bool follows_look(const Region *region, Tag look, Tag now)
{
    return tracer_site(look)->flags & SITE_ACQUIRES && is_atomic(region, look) &&
           in_order(region, look, now);
}

/* Whoever has seen the result of a cell's last atomic comes after all its atomics: the block that
 * draws the last ticket, or one that waits for a count. */
static bool has_seen_atomics(const Region *region, int64_t cell, Tag now)
{
    Tag older = region->older[cell], write = region->writes[cell];
    return !is_atomic(region, now) && is_atomic(region, write) &&
           (follows_look(region, write, now) ||
            (tag_clock(older) > tag_clock(write) && follows_look(region, older, now)));
}

static inline bool races(const Region *region, int64_t cell, Tag earlier, Tag now)
{
    return conflicts(region, earlier, now) &&
           !(is_atomic(region, earlier) && has_seen_atomics(region, cell, now));
}

/* Whether a read takes the place of the cell's older access. */
static inline bool displaces(const Region *region, int64_t cell, Tag now)
{
    Tag older = region->older[cell];
    int flags = tracer_site(now)->flags;
    if (flags & SITE_ACQUIRES && !(flags & SITE_WRITES) && tracer_site(older)->flags & SITE_ATOMIC)
        return true;
    return in_order(region, older, now) && !outlasts(region, older, now) &&
           !has_seen_atomics(region, cell, now);
}

static inline bool is_unwritten(const Region *region, Tag write)
{
    return region->shared ? tag_clock(write) < tracer.block
                          : !write && region->tensor && !region->tensor->initialized;
}

static void report_race(const Region *region, Tag tag, Tag other, Range range, bool overwrites)
{
    shadow.race = event_in(region, EVENT_RACE, tag, range);
    shadow.race.other = other;
    if (overwrites && range.size <= WIDEST_STORE)
        shadow.raced = region->start + range.offset;
    if (shadow.raced)
        memcpy(shadow.before, shadow.raced, range.size);
    else
        tracer_report(&shadow.race);
}

static void stamp_repeat(const Region *region, Range range, int site, Tag now, Tag reader)
{
    const char *address = region->start + range.offset;
    tracer.repeats.stamps[EMU_STAMP_INDEX(address, range.size)] =
        EMU_STAMP_KEY(address, site) ^
        (same_wave(reader, now) ? tracer.repeats.within_wave : tracer.repeats.across_waves);
}

static void check_read(Region *region, Tag tag, Range range, int site)
{
    int64_t end = (range.offset + range.size - 1) >> region->shift;
    Tag other = 0;
    bool unwritten = false, settled = true;
    for (int64_t cell = range.offset >> region->shift; cell <= end; cell++) {
        Tag write = region->writes[cell];
        if (is_unwritten(region, write)) {
            int64_t offset = cell << region->shift, size = 1 << region->shift;
            int junk = report(region, EVENT_UNWRITTEN, tag, (Range){offset, size});
            if (junk >= 0)
                memset(region->start + offset, junk, MIN(size, region->size - offset));
            unwritten = true;
        } else if (races(region, cell, write, tag)) {
            other = write;
        } else if (shadow.atomics && tracer_site(region->older[cell])->flags & SITE_WRITES &&
                   !(tracer_site(tag)->flags & SITE_WRITES) &&
                   races(region, cell, region->older[cell], tag)) {
            other = region->older[cell];
        }
        settled &= tag_clock(write) < tracer.barrier;
        if (shadow.atomics ? displaces(region, cell, tag)
                           : in_order(region, region->older[cell], tag))
            region->older[cell] = tag;
    }
    /* More readers change nothing until the next write, wave or barrier: after the first if a
     * barrier has followed the write, and otherwise after the second. */
    Tag reader = region->older[end];
    if (other)
        report_race(region, tag, other, range, false);
    else if (region->shared && !unwritten && (settled || tag_thread(reader) != tag_thread(tag)))
        stamp_repeat(region, range, site, tag, reader);
}

static void check_write(Region *region, Tag tag, Range range)
{
    int64_t end = (range.offset + range.size - 1) >> region->shift;
    Tag writer = 0, reader = 0;
    for (int64_t cell = range.offset >> region->shift; cell <= end; cell++) {
        Tag write = region->writes[cell];
        writer = races(region, cell, write, tag) ? write : writer;
        reader = races(region, cell, region->older[cell], tag) ? region->older[cell] : reader;
        if (shadow.atomics && outlasts(region, write, tag))
            region->older[cell] = write;
        if (write && region->repeats)
            region->repeats[cell]++;
        region->writes[cell] = tag;
    }
    if (writer || reader)
        report_race(region, tag, writer ? writer : reader, range, writer);
    if (region->shared)
        tracer_forget_repeats();
}

static void synchronise(TracedSite *site)
{
    Handover *scopes[] = {&tracer.within_block, &tracer.device};
    for (int i = 0; i < (site->flags & SITE_NARROW ? 1 : 2); i++) {
        if (site->flags & SITE_RELEASES)
            scopes[i]->released = tracer.clock;
        if (site->flags & SITE_ACQUIRES)
            scopes[i]->acquired = scopes[i]->released;
    }
    if (tag_clock(site->barrier) >= tracer.block) {
        tracer_report(&(Event){EVENT_SKIPPED, site->barrier, site->passed, .tensor = -1});
        site->barrier = 0;
    }
}

static void *stray(const Region *region, Tag tag, Range range)
{
    static char nowhere[NEAR];
    report(region, EVENT_OUTSIDE, tag, range);
    bool near = range.offset >= -NEAR && range.offset + range.size <= region->size + NEAR;
    return near || range.size > NEAR ? region->start + range.offset
                                     : memset(nowhere, 0xff, range.size);
}

void *shadow_access(const EmuLane *lane, char *address, int64_t size, int number)
{
    Tag tag = tracer.latest[lane->index] = tracer_tag(lane, number);
    TracedSite *site = tracer_site(tag);
    if (shadow.raced)
        settle_race();
    if (site->flags > (SITE_READS | SITE_WRITES) || site->barrier)
        synchronise(site);
    Region *region = size ? find_region(site, address) : NULL;
    if (!region)
        return address;
    Range range = {address - region->start, size};
    if (range.offset < 0 || range.offset + size > region->size)
        return stray(region, tag, range);
    if (region->tensor && region->tensor->padded)
        check_padding(region, tag, range);
    if (region->tensor && site->flags & SITE_READS)
        note_read(region, lane, range);
    if (!region->writes) {
        if (site->flags & SITE_WRITES)
            report(region, EVENT_INPUT_WRITE, tag, range);
        return address;
    }
    int shift = __builtin_ctzll(range.offset | size);
    if (shift < region->shift)
        split_cells(region, shift);
    if (site->flags & SITE_READS)
        check_read(region, tag, range, number);
    if (site->flags & SITE_WRITES)
        check_write(region, tag, range);
    return address;
}
