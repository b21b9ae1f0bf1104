#include "worker/application/capture_config.h"

#include "base/paths.h"
#include "base/text.h"
#include "target/arch.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <string.h>

typedef struct {
    CaptureFolder *folder;
    const Snapshot *snapshot;
    GHashTable *formats; /* of each SavedBuffer's tensor */
    GString *text;
    Error **error;
} Writing;

static bool has_changed(const SavedBuffer *saved)
{
    return saved->after && memcmp(saved->before, saved->after, saved->buffer.size) != 0;
}

static bool survives_double(const Format *format, uint64_t code)
{
    return format_encode(format, format_decode(format, code)) == code;
}

/* A tensor's values pass through doubles, which hold neither every integer nor a NaN's payload. A
 * float that the kernel has replaced was most likely never set, so its payload does not matter. */
static bool keeps_bits(const SavedBuffer *saved, const Format *format)
{
    const bool is_float = format->kind == FORMAT_FLOAT;
    for (int64_t i = 0;
         (is_float || format->bits > 32) && i < saved->buffer.size * 8 / format->bits; i++) {
        uint64_t before = format_load(format, saved->before, i);
        uint64_t after = saved->after ? format_load(format, saved->after, i) : before;
        if (is_float ? before == after && !survives_double(format, before)
                     : !survives_double(format, before) || !survives_double(format, after))
            return false;
    }
    return true;
}

static bool divides(const Snapshot *snapshot, const SavedBuffer *saved, const Format *format)
{
    if (format->bits < 8)
        return false;
    uint64_t offsets = saved->buffer.size;
    for (guint i = 0; i < snapshot->arguments->len; i++) {
        const SavedArgument *argument = &g_array_index(snapshot->arguments, SavedArgument, i);
        offsets |= argument->target == saved ? argument->bits - saved->buffer.address : 0;
    }
    return offsets % (format->bits / 8) == 0;
}

static const Format *choose_format(const Snapshot *snapshot, const SavedBuffer *saved)
{
    const Format *own = saved->is_mixed ? NULL : saved->format, *words = format_find("u32");
    if (own && divides(snapshot, saved, own) && keeps_bits(saved, own))
        return own;
    return divides(snapshot, saved, words) ? words : format_find("u8");
}

static const Format *format_of(const Writing *writing, const SavedBuffer *saved)
{
    return g_hash_table_lookup(writing->formats, saved);
}

static bool is_input(const Snapshot *snapshot, const SavedBuffer *saved)
{
    bool has_output = false;
    for (guint i = 0; i < snapshot->buffers->len && !has_output; i++)
        has_output = !((const SavedBuffer *)snapshot->buffers->pdata[i])->is_const;
    return has_output && saved->is_const && !has_changed(saved);
}

static bool write_tensor(Writing *writing, const SavedBuffer *saved, bool is_output)
{
    const Format *format = format_of(writing, saved);
    const int64_t count = saved->buffer.size * 8 / format->bits;
    ShortString before = text_short("%s.npy", saved->name);
    ShortString after = has_changed(saved) ? text_short("%s.after.npy", saved->name) : before;
    g_string_append_printf(
        writing->text, "  %s:\n    type: %s\n    shape: [%" PRId64 "]\n    generator: file %s\n",
        saved->name, format->name, count, before.text);
    if (is_output && !writing->snapshot->has_run)
        g_string_append(writing->text, "    check: false\n");
    else if (is_output)
        g_string_append_printf(writing->text, "    expected: %s\n    tolerance: exact\n",
                               after.text);
    return capture_folder_write_array(writing->folder, before.text, format, saved->before, count,
                                      writing->error) &&
           (!has_changed(saved) || capture_folder_write_array(writing->folder, after.text, format,
                                                              saved->after, count, writing->error));
}

static bool write_places(Writing *writing, guint index)
{
    const GArray *places = g_array_index(writing->snapshot->pointers, SavedPointers, index).places;
    ShortString name = text_short("places%u", index + 1);
    g_string_append_printf(writing->text,
                           "  %s: {type: ui32, shape: [%u], generator: file %s.npy}\n", name.text,
                           places->len, name.text);
    return capture_folder_write_array(writing->folder, text_short("%s.npy", name.text).text,
                                      format_find("u32"), places->data, places->len,
                                      writing->error);
}

/* A config must check some output, and a launch that did not finish has left none to expect. */
static bool write_empty_output(Writing *writing)
{
    if (writing->snapshot->has_run)
        return true;
    g_string_append(writing->text, "  nothing: {type: ui8, shape: [0], expected: nothing.npy}\n");
    return capture_folder_write_array(writing->folder, "nothing.npy", format_find("u8"), "", 0,
                                      writing->error);
}

static bool write_tensors(Writing *writing, bool are_outputs)
{
    const Snapshot *snapshot = writing->snapshot;
    const gsize start = writing->text->len;
    for (guint i = 0; i < snapshot->buffers->len; i++)
        if (is_input(snapshot, snapshot->buffers->pdata[i]) != are_outputs &&
            !write_tensor(writing, snapshot->buffers->pdata[i], are_outputs))
            return false;
    for (guint i = 0; !are_outputs && i < snapshot->pointers->len; i++)
        if (!write_places(writing, i))
            return false;
    if (writing->text->len > start)
        g_string_insert(writing->text, (gssize)start, are_outputs ? "outputs:\n" : "inputs:\n");
    return true;
}

/* The shortest that reads back as the same bits. */
static ShortString real_text(const Format *format, uint64_t bits)
{
    ShortString text;
    for (int digits = 6; digits <= DBL_DECIMAL_DIG; digits++) {
        g_ascii_formatd(text.text, sizeof text.text, text_short("%%.%dg", digits).text,
                        format_decode(format, bits));
        if (format_encode(format, g_ascii_strtod(text.text, NULL)) == bits)
            break;
    }
    return strpbrk(text.text, ".e") ? text : text_short("%.100s.0", text.text);
}

/* What an expression cannot spell, such as NaN, is given as an integer with its bits. */
static ShortString number_text(const SavedArgument *argument, ShortString *type)
{
    const Format *format = argument->format;
    const double value = format_decode(format, argument->bits);
    *type = text_short("%s", format->name);
    if (format->kind == FORMAT_FLOAT && isfinite(value) && (value != 0 || !argument->bits))
        return real_text(format, argument->bits);
    if (format->kind == FORMAT_UNSIGNED)
        return text_short("%" PRIu64, argument->bits);
    *type = text_short("i%d", format->bits);
    const int64_t whole = (int64_t)(argument->bits << (64 - format->bits)) >> (64 - format->bits);
    return whole == INT64_MIN ? text_short("%" PRId64 " - 1", whole + 1)
                              : text_short("%" PRId64, whole);
}

static ShortString argument_text(const Writing *writing, const SavedArgument *argument,
                                 ShortString *type)
{
    const SavedBuffer *target = argument->target;
    if (argument->format)
        return number_text(argument, type);
    *type = text_short("%s*", target ? format_of(writing, target)->name : "void");
    if (!target)
        return text_short("null");
    uint64_t offset =
        (argument->bits - target->buffer.address) * 8 / format_of(writing, target)->bits;
    return offset ? text_short("%s + %" PRIu64, target->name, offset)
                  : text_short("%s", target->name);
}

/* JSON's strings are YAML's too. */
static char *quote(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    json_auto_t *string = json_string(valid);
    return json_dumps(string, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
}

static void append_launch(Writing *writing, const char *first_indent, const char *indent)
{
    const Snapshot *snapshot = writing->snapshot;
    const DispatchPacket *packet = &snapshot->packet;
    g_autoptr(GString) types = g_string_new(NULL);
    g_autoptr(GString) values = g_string_new(NULL);
    for (guint i = 0; i < snapshot->arguments->len; i++) {
        ShortString type,
            value = argument_text(writing, &g_array_index(snapshot->arguments, SavedArgument, i),
                                  &type);
        g_string_append_printf(types, "%s%s", i ? ", " : "", type.text);
        g_string_append_printf(values, "%s%s", i ? ", " : "", value.text);
    }
    GString *text = writing->text;
    g_autofree char *entry = quote(snapshot->kernel->name);
    g_string_append_printf(text, "%sobject: kernel.hsaco\n%sentry: %s\n%stypes: [%s]\n",
                           first_indent, indent, entry, indent, types->str);
    g_string_append_printf(text, "%sblock: [%d, %d, %d]\n", indent, packet->block[0],
                           packet->block[1], packet->block[2]);
    g_string_append_printf(
        text, "%sgrid: [%u, %u, %u]\n", indent, packet->threads[0] / packet->block[0],
        packet->threads[1] / packet->block[1], packet->threads[2] / packet->block[2]);
    if (packet->lds_size > snapshot->kernel->lds_size)
        g_string_append_printf(text, "%sshared: %" PRId64 "\n", indent,
                               packet->lds_size - snapshot->kernel->lds_size);
    g_string_append_printf(text, "%sargs: [%s]\n", indent, values->str);
}

static void append_pointer_steps(Writing *writing, bool are_after)
{
    const Snapshot *snapshot = writing->snapshot;
    for (guint i = 0; i < snapshot->pointers->len; i++) {
        const SavedPointers *pointers = &g_array_index(snapshot->pointers, SavedPointers, i);
        if (pointers->is_after != are_after)
            continue;
        g_string_append_printf(writing->text,
                               "    - {source: pointers.hip, entry: %s, block: [64], grid: [%u],\n"
                               "       args: [%s, places%u, %u, %s, %" PRIu64 "]}\n",
                               are_after ? "to_captured" : "to_replayed",
                               (pointers->places->len + 63) / 64, pointers->holder->name, i + 1,
                               pointers->places->len, pointers->target->name,
                               pointers->target->buffer.address);
    }
}

static bool write_kernel(Writing *writing)
{
    const Snapshot *snapshot = writing->snapshot;
    g_string_append(writing->text, "kernel:\n");
    if (!capture_folder_write(writing->folder, "kernel.hsaco", snapshot->object->data,
                              snapshot->object->len, writing->error))
        return false;
    if (!snapshot->pointers->len) {
        append_launch(writing, "  ", "  ");
        return true;
    }
    g_string_append(writing->text,
                    "  # The other steps translate the pointers that are in buffers.\n"
                    "  steps:\n");
    append_pointer_steps(writing, false);
    append_launch(writing, "    - ", "      ");
    append_pointer_steps(writing, true);
    g_autofree char *path = paths_data("kernels/include/worker/pointers.hip");
    g_autofree char *source = NULL;
    gsize size = 0;
    if (!g_file_get_contents(path, &source, &size, NULL))
        return error_set(writing->error, NO_LOCATION, "cannot read %s", path);
    return capture_folder_write(writing->folder, "pointers.hip", source, (int64_t)size,
                                writing->error);
}

static void append_comment(GString *text, const char *sentence)
{
    g_autofree char *escaped = g_strescape(sentence, "\"");
    g_string_append_printf(text, "# %s\n", escaped);
}

static void append_heading(Writing *writing, const char *declaration)
{
    const Snapshot *snapshot = writing->snapshot;
    GString *text = writing->text;
    append_comment(text, declaration);
    append_comment(text,
                   text_short("A launch on a %s, saved by hiplens capture.", snapshot->arch).text);
    bool changes = false;
    for (guint i = 0; i < snapshot->buffers->len; i++)
        changes |= has_changed(snapshot->buffers->pdata[i]);
    if (!snapshot->has_run)
        append_comment(text, "It did not finish, so a replay checks only that it does not fault.");
    else if (!changes)
        append_comment(text, "It changed no buffer, so a kernel that does nothing would pass too.");
    for (guint i = 0; i < snapshot->warnings->len; i++)
        append_comment(text, snapshot->warnings->pdata[i]);
    g_string_append_printf(text, "version: 1\nname: \"%s%s\"\n", writing->folder->name,
                           snapshot->has_run ? "" : "-unfinished");
    g_string_append_printf(text, "device: %s\n",
                           arch_find(snapshot->arch) ? text_short("emu:%s", snapshot->arch).text
                                                     : "hip");
}

bool capture_config_write(CaptureFolder *folder, const Snapshot *snapshot, const char *declaration,
                          Error **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GHashTable) formats = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < snapshot->buffers->len; i++)
        g_hash_table_insert(formats, snapshot->buffers->pdata[i],
                            (void *)choose_format(snapshot, snapshot->buffers->pdata[i]));
    Writing writing = {
        .folder = folder, .snapshot = snapshot, .formats = formats, .text = text, .error = error};
    append_heading(&writing, declaration);
    return write_tensors(&writing, false) && write_tensors(&writing, true) &&
           write_empty_output(&writing) && write_kernel(&writing) &&
           capture_folder_write(folder, CAPTURE_CONFIG, text->str, (int64_t)text->len, error) &&
           capture_folder_finish(folder, error);
}
