#include "run/watch/recording.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

__extension__ typedef unsigned __int128 Wide;

static void clear_thread(void *data)
{
    WatchThread *thread = data;
    g_array_unref(thread->hits);
    g_free(thread->log);
}

static void free_type(void *data)
{
    WatchType *type = data;
    g_free(type->name);
    g_array_unref(type->components);
    g_free(type);
}

WatchValues *watch_values_new(const Watch *watch)
{
    WatchValues *values = g_atomic_rc_box_new(WatchValues);
    *values = (WatchValues){.location = watch->location,
                            .expression = g_strdup(watch->expression),
                            .threads = g_array_new(FALSE, FALSE, sizeof(WatchThread)),
                            .types = g_ptr_array_new_with_free_func(free_type),
                            .tensors = g_array_new(FALSE, FALSE, sizeof(WatchTensor))};
    g_array_set_clear_func(values->threads, clear_thread);
    return values;
}

WatchValues *watch_values_ref(WatchValues *values)
{
    return values ? g_atomic_rc_box_acquire(values) : NULL;
}

static void clear_values(void *box)
{
    WatchValues *values = box;
    g_free(values->expression);
    error_free(values->error);
    g_array_unref(values->threads);
    g_ptr_array_unref(values->types);
    g_array_unref(values->tensors);
}

void watch_values_unref(WatchValues *values)
{
    if (values)
        g_atomic_rc_box_release_full(values, clear_values);
}

Recording *recording_new(void)
{
    Recording *recording = g_atomic_rc_box_new0(Recording);
    recording->watches = g_ptr_array_new_with_free_func((GDestroyNotify)watch_values_unref);
    return recording;
}

static void clear_recording(void *box)
{
    Recording *recording = box;
    g_ptr_array_unref(recording->watches);
    g_free(recording->warning);
}

void recording_unref(Recording *recording)
{
    if (recording)
        g_atomic_rc_box_release_full(recording, clear_recording);
}

static Wide low_bits(Wide value, int bits)
{
    return bits < 128 ? value & (((Wide)1 << bits) - 1) : value;
}

/* LDS, registers and outputs start as bytes of 0xff, and so do a watched kernel's floats: a NaN
 * that no arithmetic makes. Its integers and pointers start as bytes of 0xaa. Narrow and unsigned
 * integers are never taken for unset, since a byte or a lane mask may well have those bits. */
static bool is_unset(const Component *component, Wide bits)
{
    Wide ones = ~(Wide)0;
    if (component->kind == COMPONENT_FLOAT)
        return component->bits >= 16 && bits == low_bits(ones, component->bits);
    return (component->kind == COMPONENT_SIGNED || component->kind == COMPONENT_POINTER) &&
           component->bits >= 32 && bits == low_bits(ones / 3 * 2, component->bits);
}

Watched watch_values_at(const WatchValues *values, int64_t thread, int64_t hit, int64_t component)
{
    if (thread >= values->threads->len || hit >= watch_values_thread(values, thread)->reached)
        return (Watched){.state = WATCHED_INACTIVE};
    const GArray *hits = watch_values_thread(values, thread)->hits;
    if (hit >= hits->len)
        return (Watched){.state = WATCHED_UNRECORDED};
    const WatchHit *found = &g_array_index(hits, WatchHit, hit);
    if (component >= found->type->components->len)
        return (Watched){.state = WATCHED_INACTIVE};
    const Component *part = &g_array_index(found->type->components, Component, component);
    Wide bits = 0;
    memcpy(&bits, found->bytes + part->offset, (part->bits + 7) / 8);
    bits = low_bits(bits, part->bits);
    Watched watched = {.state = WATCHED_NUMBER, .component = part};
    if (is_unset(part, bits))
        watched.state = WATCHED_UNSET;
    else if (part->kind == COMPONENT_FLOAT && isnan(format_decode(part->format, (uint64_t)bits)))
        watched.state = WATCHED_NAN;
    if (part->kind == COMPONENT_SIGNED && bits >> (part->bits - 1))
        bits |= ~low_bits(~(Wide)0, part->bits);
    watched.low = (uint64_t)bits;
    watched.high = (uint64_t)(bits >> 64);
    return watched;
}

const char *watch_values_component_name(const WatchValues *values, int64_t component)
{
    for (guint i = 0; component < values->component_count && i < values->types->len; i++) {
        const GArray *components = ((const WatchType *)values->types->pdata[i])->components;
        if ((int)components->len == values->component_count)
            return g_array_index(components, Component, component).name;
    }
    return "";
}

const WatchTensor *watch_values_tensor(const WatchValues *values, Watched pointer, int64_t *bytes)
{
    for (guint i = 0; i < values->tensors->len; i++) {
        const WatchTensor *tensor = &g_array_index(values->tensors, WatchTensor, i);
        *bytes = (int64_t)(pointer.low - tensor->address);
        if (*bytes >= -tensor->margin && *bytes < tensor->bytes + tensor->margin)
            return tensor;
    }
    return NULL;
}

static ShortString pointer_text(const WatchValues *values, Watched pointer)
{
    int64_t bytes = 0;
    const WatchTensor *tensor = watch_values_tensor(values, pointer, &bytes);
    if (!tensor)
        return pointer.low ? text_short("0x%" PRIx64, pointer.low) : text_short("null");
    if (bytes * 8 % tensor->format->bits)
        return text_short("%s%+" PRId64 "B", tensor->name, bytes);
    return text_short("%s%+" PRId64, tensor->name, bytes * 8 / tensor->format->bits);
}

static ShortString integer_text(Watched watched)
{
    Wide bits = (Wide)watched.high << 64 | watched.low;
    bool negative = watched.component->kind == COMPONENT_SIGNED && watched.high >> 63;
    char digits[48] = {0}, *first = digits + sizeof digits - 1;
    bits = negative ? -bits : bits;
    do
        *--first = (char)('0' + (int)(bits % 10));
    while (bits /= 10);
    return text_short("%s%s", negative ? "-" : "", first);
}

static ShortString float_text(Watched watched, int most_digits)
{
    const Format *format = watched.component->format;
    double number = format_decode(format, watched.low);
    /* With fewer digits than its whole part has, %g would write 100 as 1e+02. */
    int digits = 1;
    while (digits < 7 && fabs(number) < 1e7 && fabs(number) >= pow(10, digits))
        digits++;
    for (;; digits++) {
        ShortString text = text_short("%.*g", digits, number);
        if (digits >= (most_digits ? most_digits : 17) ||
            format_nearest(format, g_ascii_strtod(text.text, NULL)) == number)
            return text;
    }
}

ShortString watch_values_text(const WatchValues *values, Watched watched, int digits)
{
    static const char *const states[] = {[WATCHED_NAN] = "NaN",
                                         [WATCHED_UNSET] = "unset",
                                         [WATCHED_INACTIVE] = ".",
                                         [WATCHED_UNRECORDED] = "?"};
    if (watched.state != WATCHED_NUMBER)
        return text_short("%s", states[watched.state]);
    switch (watched.component->kind) {
    case COMPONENT_FLOAT:
        return float_text(watched, digits);
    case COMPONENT_POINTER:
        return pointer_text(values, watched);
    case COMPONENT_BITS:
        return text_short("0x%0*" PRIx64, watched.component->bits / 4, watched.low);
    case COMPONENT_BOOL:
        return watched.low > 1 ? text_short("0x%02" PRIx64, watched.low)
                               : text_short("%s", watched.low ? "true" : "false");
    default:
        return integer_text(watched);
    }
}

bool watch_values_changed(const WatchValues *before, const WatchValues *after, int64_t thread,
                          int64_t hit, int64_t component)
{
    Watched old = watch_values_at(before, thread, hit, component);
    Watched new = watch_values_at(after, thread, hit, component);
    if (old.state == WATCHED_UNRECORDED || new.state == WATCHED_UNRECORDED)
        return old.state == WATCHED_INACTIVE || new.state == WATCHED_INACTIVE;
    if (old.state != WATCHED_NUMBER || new.state != WATCHED_NUMBER)
        return old.state != new.state;
    if (old.component->kind == COMPONENT_POINTER && new.component->kind == COMPONENT_POINTER) {
        /* Other addresses differ from run to run. */
        bool named = watch_values_tensor(before, old, &(int64_t){0}) ||
                     watch_values_tensor(after, new, &(int64_t){0});
        return named ? !g_str_equal(pointer_text(before, old).text, pointer_text(after, new).text)
                     : !old.low != !new.low;
    }
    if (old.component->kind != new.component->kind ||
        old.component->format != new.component->format)
        return !g_str_equal(watch_values_text(before, old, 0).text,
                            watch_values_text(after, new, 0).text);
    return old.low != new.low || old.high != new.high;
}

static int64_t recorded_hits(const WatchValues *values, int64_t thread)
{
    return thread < values->threads->len ? watch_values_thread(values, thread)->hits->len : 0;
}

int64_t watch_values_count_changes(const WatchValues *before, const WatchValues *after)
{
    int components = MAX(before->component_count, after->component_count);
    int64_t count = 0;
    for (int64_t thread = 0; thread < MAX(before->threads->len, after->threads->len); thread++) {
        int64_t hits = MAX(recorded_hits(before, thread), recorded_hits(after, thread));
        for (int64_t hit = 0; hit < hits; hit++)
            for (int component = 0; component < components; component++)
                count += watch_values_changed(before, after, thread, hit, component);
    }
    return count;
}

ShortString watch_values_block_text(const WatchValues *values)
{
    const int64_t *block = values->block;
    if (block[2])
        return text_short("block (%" PRId64 ", %" PRId64 ", %" PRId64 ")", block[0], block[1],
                          block[2]);
    return block[1] ? text_short("block (%" PRId64 ", %" PRId64 ")", block[0], block[1])
                    : text_short("block %" PRId64, block[0]);
}

ShortString watch_values_shortfall(const WatchValues *values)
{
    if (values->truncated)
        return text_short("Recording reached its limit of %s, at %s of a thread's %s hits.",
                          text_bytes(WATCH_MEMORY).text, text_count(values->hit_count).text,
                          text_count(values->reached).text);
    if (!values->reached)
        return text_short("No thread of %s reached this line.",
                          watch_values_block_text(values).text);
    return text_short("%s", values->component_count ? "" : "The value has no members.");
}

const char *recording_block_reason(const Recording *recording)
{
    static const char *const reasons[] = {
        [BLOCK_GIVEN] = "",
        [BLOCK_WRITER] = ", which wrote the first wrong element",
        [BLOCK_CRASHED] = ", which crashed",
        [BLOCK_FIRST] = "",
        [BLOCK_NO_WRITER] = ", since no block wrote the first wrong element",
        [BLOCK_UNTRACED] = ", since finding who wrote the first wrong element needs a trace",
    };
    return reasons[recording->block_choice];
}
