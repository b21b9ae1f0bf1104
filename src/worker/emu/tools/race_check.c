/* Two accesses to a cell of shadow memory race if one of them writes, they are not both atomic, and
 * neither happens-before the other. Happens-before comes from program order in a thread, a wave
 * operation within one wave, a barrier within one block, the end of a launch, and a release and an
 * acquire on one flag (happens_before.h).
 *
 * Every cell records its last write. What else it must record depends on the kernel:
 *
 * - If no access is atomic or volatile, a thread can wait for another only at a barrier, and waves
 *   and blocks run one after another. One read is then enough: the earliest that does not
 *   happen-before the current access. If that read happens-before a write, so do all later ones.
 *
 * - Otherwise a flag can order any of the earlier accesses and leave the others unordered, so the
 *   cell has a History. A new access replaces those at the head of its list that happen-before it,
 *   which leaves about one entry for each wave. A plain write checks both lists and empties them.
 *
 * Two writes of the same value are not reported. The earlier one is then kept among the reads,
 * since it does still race with a later write of another value. */
#include "worker/emu/tools/race_check.h"

#include "worker/emu/tools/happens_before.h"

#include <string.h>

enum {
    /* A list is not read beyond this many races, or a racy kernel would take quadratic time. */
    MAX_RACES_IN_LIST = 256,
};

static inline EpochNode *head_of(const RaceCheck *check, EpochList list)
{
    return epoch_list_head(&check->trace->lists, list);
}

static EpochList pop(const RaceCheck *check, EpochList list)
{
    return epoch_list_pop(&check->trace->lists, list);
}

static inline int flags_of(const RaceCheck *check, Epoch epoch)
{
    return trace_state_site(check->trace, epoch)->flags;
}

static inline bool same_wave(const RaceCheck *check, Epoch a, Epoch b)
{
    return (epoch_thread(a) ^ epoch_thread(b)) < check->trace->wave;
}

/* Happens-before by program order, a wave operation, a barrier or the end of a launch. An epoch of
 * 0 stands for no access, and counts as ordered. */
static inline bool ordered_without_flags(const RaceCheck *check, const ShadowMemory *memory,
                                         Epoch earlier, Epoch now)
{
    int64_t clock = epoch_clock(earlier);
    if (clock < check->trace->block->start)
        return memory->lds || clock < check->trace->launch_start;
    if (!memory->lds && !trace_state_in_running_block(check->trace, earlier))
        return false;
    return clock < check->trace->block->barrier || epoch_thread(earlier) == epoch_thread(now) ||
           (clock < check->trace->clock && same_wave(check, earlier, now));
}

static bool happens_before(const RaceCheck *check, const ShadowMemory *memory, Epoch earlier,
                           Epoch now)
{
    return ordered_without_flags(check, memory, earlier, now) ||
           happens_before_order(check->trace, earlier, now) != ORDER_NONE;
}

static void add_conflict(RaceCheck *check, Epoch other, bool unacquired)
{
    for (int i = 0; i < check->conflict_count; i++)
        if (epoch_site(check->conflicts[i]) == epoch_site(other))
            return;
    check->conflicts_with_write |= flags_of(check, other) & SITE_WRITES;
    if (check->conflict_count < RACE_MAX_CONFLICTS) {
        check->unacquired[check->conflict_count] = unacquired;
        check->conflicts[check->conflict_count++] = other;
    }
}

static G_GNUC_NO_INLINE bool check_through_flags(RaceCheck *check, Epoch earlier, Epoch now)
{
    Order order = happens_before_order(check->trace, earlier, now);
    bool may_be_stale = flags_of(check, now) == SITE_READS;
    if (order == ORDER_ACQUIRED || (order == ORDER_SEEN && !may_be_stale)) {
        check->trace->buffer->handed_over = true;
        return false;
    }
    add_conflict(check, earlier, order == ORDER_SEEN);
    return true;
}

/* For two accesses that conflict. True if they race. */
static inline bool check_pair(RaceCheck *check, const ShadowMemory *memory, Epoch earlier,
                              Epoch now)
{
    return !ordered_without_flags(check, memory, earlier, now) &&
           check_through_flags(check, earlier, now);
}

/* A volatile access counts as atomic where it is used for a flag. In LDS, volatile more often marks
 * code that relies on lockstep, which races across waves. So there it counts only if the kernel
 * also has a release fence. */
static bool is_atomic(const RaceCheck *check, const ShadowMemory *memory, int flags)
{
    return flags & SITE_ATOMIC || (flags & SITE_VOLATILE && flags & (SITE_WRITES | SITE_OBSERVES) &&
                                   (!memory->lds || check->trace->site_flags & SITE_RELEASES));
}

/* Whether the thread has seen the cell's last atomic write, through a read that has one of the
 * `wanted` flags. It then comes after all the atomic writes, as when it has drawn a counter's last
 * ticket or has waited for a count. */
static bool has_seen_atomics(const RaceCheck *check, const ShadowMemory *memory,
                             const History *history, Epoch now, int wanted)
{
    for (EpochList at = history->atomics; at; at = head_of(check, at)->next) {
        Epoch epoch = head_of(check, at)->epoch;
        if (flags_of(check, epoch) & wanted && happens_before(check, memory, epoch, now)) {
            check->trace->buffer->handed_over = true;
            return true;
        }
        if (flags_of(check, epoch) & SITE_WRITES)
            break;
    }
    return false;
}

/* Checks the entries whose sites have any of the flags. Returns the oldest that races, or 0. */
static Epoch check_list(RaceCheck *check, const ShadowMemory *memory, EpochList list, Epoch now,
                        int flags)
{
    Epoch racing = 0;
    for (int races = 0; list && races < MAX_RACES_IN_LIST; list = head_of(check, list)->next) {
        Epoch epoch = head_of(check, list)->epoch;
        if (epoch_clock(epoch) < check->trace->launch_start)
            break;
        if (flags_of(check, epoch) & flags && check_pair(check, memory, epoch, now)) {
            racing = epoch;
            races++;
        }
    }
    return racing;
}

/* Whether another lane of this wave has checked the `other` list at this site, and that list has
 * not changed since. `own` is the list that the access belongs in. */
static bool is_checked(const RaceCheck *check, EpochList own, EpochList other, Epoch now)
{
    Epoch last = head_of(check, own)->epoch;
    return !other || (epoch_site(last) == epoch_site(now) && same_wave(check, last, now) &&
                      epoch_clock(last) > epoch_clock(head_of(check, other)->epoch) &&
                      trace_state_in_running_block(check->trace, last));
}

/* Without fences, nothing can order a finished block's accesses. One from each site is then enough
 * to report every race. */
static void keep_one_for_each_site(const RaceCheck *check, EpochList list)
{
    for (EpochList kept = list; kept; kept = head_of(check, kept)->next)
        for (EpochList *at = &head_of(check, kept)->next; *at;)
            if (epoch_site(head_of(check, *at)->epoch) == epoch_site(head_of(check, kept)->epoch))
                *at = pop(check, *at);
            else
                at = &head_of(check, *at)->next;
}

static bool supersedes(const RaceCheck *check, const ShadowMemory *memory, Epoch now, Epoch earlier)
{
    bool weaker =
        !(flags_of(check, now) & SITE_WRITES) && flags_of(check, earlier) & ~flags_of(check, now) &
                                                     (SITE_WRITES | SITE_OBSERVES | SITE_SPINS);
    return !weaker && happens_before(check, memory, earlier, now);
}

static bool same_instruction(Epoch a, Epoch b)
{
    return epoch_clock(a) == epoch_clock(b) && epoch_site(a) == epoch_site(b);
}

static EpochList remember(const RaceCheck *check, const ShadowMemory *memory, EpochList list,
                          Epoch now)
{
    while (list && supersedes(check, memory, now, head_of(check, list)->epoch))
        list = pop(check, list);
    const EpochNode *head = head_of(check, list);
    if (!(check->trace->site_flags & SITE_RELEASES) && check->trace->unfinished == 1 &&
        !trace_state_in_running_block(check->trace, head->epoch))
        keep_one_for_each_site(check, list);
    /* Two lanes are enough for one instruction: any later thread differs from at least one. */
    if (same_instruction(head->epoch, now) &&
        same_instruction(head_of(check, head->next)->epoch, now))
        list = pop(check, list);
    return epoch_list_push(&check->trace->lists, list, now);
}

static void check_plain(RaceCheck *check, const ShadowMemory *memory, History *history, Epoch now)
{
    if (!(flags_of(check, now) & SITE_WRITES)) {
        if (!is_checked(check, history->reads, history->atomics, now) &&
            !has_seen_atomics(check, memory, history, now, SITE_OBSERVES))
            check_list(check, memory, history->atomics, now, SITE_WRITES);
        history->reads = remember(check, memory, history->reads, now);
        return;
    }
    Epoch racing = check_list(check, memory, history->reads, now, SITE_READS | SITE_WRITES);
    if (has_seen_atomics(check, memory, history, now, SITE_OBSERVES)) {
        /* Threads that are still polling for the last value may miss it. */
        for (EpochList at = history->atomics;
             !(flags_of(check, head_of(check, at)->epoch) & SITE_WRITES) && at;
             at = head_of(check, at)->next)
            check_pair(check, memory, head_of(check, at)->epoch, now);
    } else {
        check_list(check, memory, history->atomics, now, SITE_READS | SITE_WRITES);
    }
    while (history->reads)
        history->reads = pop(check, history->reads);
    while (history->atomics)
        history->atomics = pop(check, history->atomics);
    if (!happens_before(check, memory, history->plain_write, now))
        racing = history->plain_write;
    if (flags_of(check, racing) & SITE_WRITES)
        history->reads = epoch_list_push(&check->trace->lists, 0, racing);
    history->plain_write = now;
}

/* A volatile store is not an atomic update. It can overwrite another thread's store, unless its
 * thread has first spun on the cell until its turn came. */
static void check_volatile_store(RaceCheck *check, const ShadowMemory *memory, History *history,
                                 Epoch now)
{
    if (has_seen_atomics(check, memory, history, now, SITE_SPINS)) {
        while (flags_of(check, head_of(check, history->reads)->epoch) & SITE_VOLATILE)
            history->reads = pop(check, history->reads);
        return;
    }
    EpochList at = history->atomics;
    for (int count = 0; at && count < MAX_RACES_IN_LIST; at = head_of(check, at)->next, count++) {
        int flags = flags_of(check, head_of(check, at)->epoch);
        if (flags & SITE_WRITES && flags & SITE_ATOMIC)
            break;
        if (flags & SITE_WRITES)
            check_pair(check, memory, head_of(check, at)->epoch, now);
    }
}

static void check_atomic(RaceCheck *check, const ShadowMemory *memory, History *history,
                         Epoch write, Epoch now)
{
    int flags = flags_of(check, now);
    if ((flags | flags_of(check, write)) & SITE_NARROW && !memory->lds &&
        !trace_state_in_running_block(check->trace, write))
        check_pair(check, memory, write, now);
    if (flags & SITE_WRITES && !(flags & SITE_ATOMIC))
        check_volatile_store(check, memory, history, now);
    if (flags & SITE_WRITES && !is_checked(check, history->atomics, history->reads, now))
        check_list(check, memory, history->reads, now, SITE_READS | SITE_WRITES);
    history->atomics = remember(check, memory, history->atomics, now);
}

static void check_history(RaceCheck *check, const ShadowMemory *memory, int64_t cell, Epoch now)
{
    History *history = &memory->histories[cell];
    check_pair(check, memory, history->plain_write, now);
    if (is_atomic(check, memory, flags_of(check, now)))
        check_atomic(check, memory, history, memory->writes[cell], now);
    else
        check_plain(check, memory, history, now);
}

static inline bool is_unwritten(const RaceCheck *check, const ShadowMemory *memory, Epoch write)
{
    if (memory->lds)
        return epoch_clock(write) < check->trace->block->start;
    return !write && memory->tensor && !memory->tensor->initialized;
}

static void report_unwritten(const RaceCheck *check, const ShadowMemory *memory, int64_t cell,
                             Epoch epoch)
{
    Range range = {.offset = cell << memory->shift, .size = 1 << memory->shift};
    int fill = shadow_memory_report(check->trace, memory, EVENT_UNWRITTEN, epoch, range);
    if (fill >= 0)
        memset(memory->start + range.offset, fill, MIN(range.size, memory->size - range.offset));
}

/* Further reads of this LDS at this site can find nothing new until the next write, wave or
 * barrier. That holds from the first reader if a barrier has followed the write, and otherwise from
 * the second. */
static inline void add_to_filter(const RaceCheck *check, const ShadowMemory *memory, Range range,
                                 Epoch now, bool after_barrier)
{
    int64_t cell = (range.offset + range.size - 1) >> memory->shift;
    Epoch reader = memory->reads ? memory->reads[cell] : now;
    if (!after_barrier && epoch_thread(reader) == epoch_thread(now))
        return;
    const char *address = memory->start + range.offset;
    check->trace->filter.entries[READ_FILTER_INDEX(address, range.size)] =
        READ_FILTER_KEY(address, epoch_site(now) - check->trace->first_site) ^
        (same_wave(check, reader, now) ? check->trace->filter.within_wave
                                       : check->trace->filter.across_waves);
}

static void check_read(RaceCheck *check, const ShadowMemory *memory, Epoch epoch, Range range)
{
    int64_t end = (range.offset + range.size - 1) >> memory->shift;
    bool unwritten = false, after_barrier = true;
    for (int64_t cell = range.offset >> memory->shift; cell <= end; cell++) {
        Epoch write = memory->writes[cell];
        if (is_unwritten(check, memory, write)) {
            report_unwritten(check, memory, cell, epoch);
            unwritten = true;
        }
        after_barrier &= epoch_clock(write) < check->trace->block->barrier;
        if (memory->reads) {
            check_pair(check, memory, write, epoch);
            if (ordered_without_flags(check, memory, memory->reads[cell], epoch))
                memory->reads[cell] = epoch;
        } else if (!(flags_of(check, epoch) & SITE_WRITES)) {
            check_history(check, memory, cell, epoch);
        }
    }
    if (memory->lds && !unwritten && !check->conflict_count)
        add_to_filter(check, memory, range, epoch, after_barrier);
}

static inline void record_write(const RaceCheck *check, const ShadowMemory *memory, int64_t cell,
                                Epoch now)
{
    if (memory->repeats && memory->writes[cell])
        memory->repeats[cell]++;
    memory->writes[cell] = now;
    if (memory->lds)
        trace_state_clear_filter(check->trace);
}

static void check_write(RaceCheck *check, const ShadowMemory *memory, Epoch epoch, Range range)
{
    int64_t end = (range.offset + range.size - 1) >> memory->shift;
    for (int64_t cell = range.offset >> memory->shift; cell <= end; cell++) {
        Epoch write = memory->writes[cell];
        if (memory->reads) {
            bool overwrites = check_pair(check, memory, write, epoch);
            if (!check_pair(check, memory, memory->reads[cell], epoch) && overwrites)
                memory->reads[cell] = write;
        } else {
            check_history(check, memory, cell, epoch);
        }
        record_write(check, memory, cell, epoch);
    }
}

static void finish_conflicts(RaceCheck *check, bool harmful)
{
    for (int i = 0; harmful && i < check->conflict_count; i++) {
        check->event.other = check->conflicts[i];
        check->event.unacquired = check->unacquired[i];
        int own = flags_of(check, check->event.epoch), other = flags_of(check, check->event.other);
        check->event.both_wrote = own & other & SITE_WRITES && !((own | other) & SITE_ATOMIC);
        trace_state_report(check->trace, &check->event);
    }
    check->pending_store = NULL;
    check->conflict_count = 0;
    check->conflicts_with_write = false;
}

/* Applies the stores of the event's lower lanes to `before`, since none has reached memory yet. */
static void apply_lower_lanes(char *before, const WaveAccess *access, int lane)
{
    int64_t size = access->size;
    for (uint64_t rest = access->mask & ((UINT64_C(1) << lane) - 1); rest; rest &= rest - 1) {
        int lower = __builtin_ctzl(rest);
        const char *value = (const char *)access->values + lower * size;
        int64_t offset =
            (int64_t)((Address)access->addresses[lower] - (Address)access->addresses[lane]);
        if (offset >= 0 && offset < size)
            memcpy(before + offset, value, size - offset);
        else if (offset < 0 && offset > -size)
            memcpy(before, value - offset, size + offset);
    }
}

static G_GNUC_NO_INLINE void report_conflicts(RaceCheck *check, const ShadowMemory *memory,
                                              Epoch now, const WaveAccess *access, int lane)
{
    g_assert(check->conflict_count > 0 && !check->pending_store);
    const char *address = access->addresses[lane];
    Range range = {.offset = address - memory->start, .size = access->size};
    check->event = shadow_memory_event(check->trace, memory, EVENT_RACE, now, range);
    bool only_stores = (flags_of(check, now) & (SITE_READS | SITE_WRITES)) == SITE_WRITES;
    bool value_knowable = access->values || access->mask == UINT64_C(1) << lane;
    if (!only_stores || !check->conflicts_with_write || range.size > RACE_WIDEST_STORE ||
        !value_knowable) {
        finish_conflicts(check, true);
        return;
    }
    memcpy(check->before, address, range.size);
    if (!access->values) {
        check->pending_store = address;
        return;
    }
    apply_lower_lanes(check->before, access, lane);
    const char *value = (const char *)access->values + lane * range.size;
    finish_conflicts(check, memcmp(value, check->before, range.size) != 0);
}

static G_GNUC_NO_INLINE void check_cells(RaceCheck *check, ShadowMemory *memory, Epoch now,
                                         int flags, const WaveAccess *access, int lane)
{
    Range range = {.offset = access->addresses[lane] - memory->start, .size = access->size};
    int shift = __builtin_ctzll(range.offset | range.size);
    if (shift < memory->shift)
        shadow_memory_split_cells(check->trace, memory, shift);
    if (flags & SITE_READS)
        check_read(check, memory, now, range);
    if (flags & SITE_WRITES)
        check_write(check, memory, now, range);
    if (check->conflict_count)
        report_conflicts(check, memory, now, access, lane);
}

/* Most accesses are plain, cover one cell and find nothing. Records such an access and returns
 * true; for any other, changes nothing. */
static inline bool record_if_harmless(const RaceCheck *check, const ShadowMemory *memory, Epoch now,
                                      int flags, Range range)
{
    int64_t cell = range.offset >> memory->shift;
    if (!memory->reads || range.size != 1 << memory->shift || range.offset & (range.size - 1))
        return false;
    Epoch write = memory->writes[cell];
    if (!ordered_without_flags(check, memory, write, now))
        return false;
    bool after_read = ordered_without_flags(check, memory, memory->reads[cell], now);
    if (flags == SITE_WRITES && after_read) {
        record_write(check, memory, cell, now);
        return true;
    }
    if (flags != SITE_READS || is_unwritten(check, memory, write))
        return false;
    if (after_read)
        memory->reads[cell] = now;
    if (memory->lds)
        add_to_filter(check, memory, range, now, epoch_clock(write) < check->trace->block->barrier);
    return true;
}

void race_check_access(RaceCheck *check, ShadowMemory *memory, Epoch now, int flags,
                       const WaveAccess *access, int lane)
{
    Range range = {.offset = access->addresses[lane] - memory->start, .size = access->size};
    if (!record_if_harmless(check, memory, now, flags, range))
        check_cells(check, memory, now, flags, access, lane);
}

void race_check_finish_store(RaceCheck *check)
{
    if (check->pending_store)
        finish_conflicts(check,
                         memcmp(check->pending_store, check->before, check->event.range.size) != 0);
}
