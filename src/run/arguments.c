#include "run/arguments.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

const Resident *arguments_find(const GPtrArray *residents, const char *name)
{
    for (guint i = 0; i < residents->len; i++) {
        const Resident *resident = residents->pdata[i];
        if (g_str_equal(resident->operand.name, name))
            return resident;
    }
    return NULL;
}

/* Bytes and integers of the element's width are how kernels carry formats that C++ lacks. */
static bool may_point_at(const Format *pointee, const Format *format)
{
    if (!pointee || pointee == format)
        return true;
    if (pointee->kind == FORMAT_FLOAT)
        return false;
    return pointee->bits == 8 || pointee->bits == format->bits || format->bits < 8;
}

static bool pack_pointer(const Value *value, const Slot *slot, const GPtrArray *residents, char *to,
                         Error **error)
{
    if (value->kind != VALUE_TENSOR) {
        g_autofree char *text = value_text(value);
        return error_set(error, value->place, "needs a tensor, not %s", text);
    }
    g_autofree char *name =
        g_strconcat(value->tensor.name, value->tensor.magnitude ? ".magnitude" : "", NULL);
    const Resident *resident = arguments_find(residents, name);
    if (!resident)
        return true;
    const Format *format = resident->operand.format;
    bool bytes = resident->operand.role == ROLE_WORKSPACE && format->kind != FORMAT_FLOAT &&
                 format->bits == 8;
    if (!bytes && !may_point_at(slot->format, format))
        return error_set(error, value->place, "points to %s, but %s holds %s", slot->format->name,
                         name, format->name);
    int64_t offset = value->tensor.offset;
    if (offset < 0 || offset > layout_span(&resident->operand.layout))
        return error_set(error, value->place, "is %s + %" PRId64 ", which is outside %s", name,
                         offset, name);
    if (offset * format->bits % 8)
        return error_set(error, value->place, "is %s + %" PRId64 ", which is inside a byte", name,
                         offset);
    Address address = resident_address(resident) + offset * format->bits / 8;
    memcpy(to, &address, sizeof address);
    return true;
}

static bool integer_fits(const Format *format, int64_t integer)
{
    if (format->bits == 64)
        return format->kind == FORMAT_SIGNED || integer >= 0;
    return integer >= (int64_t)format->lowest && integer <= (int64_t)format->max;
}

static bool pack_number(const Value *value, const Slot *slot, char *to, Error **error)
{
    if (value->kind == VALUE_TENSOR)
        return error_set(error, value->place, "needs a number, not the tensor %s",
                         value->tensor.name);
    g_autofree char *text = value->kind == VALUE_WORD ? value_text(value) : NULL;
    if (text)
        return error_set(error, value->place, "needs a number, not the word %s", text);
    int64_t integer = value->kind == VALUE_BOOLEAN ? value->boolean : value->integer;
    double real = value->kind == VALUE_REAL ? value->real : (double)integer;
    if (slot->kind == SLOT_BOOLEAN) {
        *to = (char)(real == 1);
        return real == 0 || real == 1 ||
               error_set(error, value->place, "needs true or false, not %.15g", real);
    }

    const Format *format = slot->format;
    uint64_t code = format_encode(format, real);
    bool fits = !isfinite(real) || (real >= format->lowest && real <= format->max) ||
                (format->has_infinity && isfinite(format_decode(format, code)));
    if (format->kind != FORMAT_FLOAT && value->kind == VALUE_REAL) {
        if (real != floor(real))
            return error_set(error, value->place,
                             "needs a whole number, not %.15g (round it with ceil or floor)", real);
        fits = real >= format->lowest && real < format->max + 1;
    } else if (format->kind != FORMAT_FLOAT) {
        fits = integer_fits(format, integer);
        code = (uint64_t)integer;
    }
    if (!fits)
        return error_set(error, value->place, "cannot hold %.17g", real);
    memcpy(to, &code, format_bytes(format, 1));
    return true;
}

/* Walks the scalars of `count` parameters that lie end to end. */
typedef struct {
    const Parameter *parameter;
    int64_t count;
    char *block;
    int64_t next;
    const GPtrArray *residents;
} Cursor;

static bool pack(Cursor *cursor, const Value *value, Error **error)
{
    if (value->kind == VALUE_LIST) {
        for (int64_t i = 0; i < value->list.count; i++)
            if (!pack(cursor, &value->list.items[i], error))
                return error_locate(error, value->place);
        return true;
    }
    const Parameter *parameter = cursor->parameter;
    int64_t room = cursor->count * parameter->slot_count;
    if (cursor->next == room)
        return error_set(error, value->place, "holds %" PRId64 " value%s, and is given more%s",
                         room, text_plural(room),
                         parameter->compound
                             ? " (a list stops at a bit-field, or at a class with constructors)"
                             : "");
    const Slot *slot = &parameter->slots[cursor->next % parameter->slot_count];
    char *to =
        cursor->block + cursor->next / parameter->slot_count * parameter->size + slot->offset;
    cursor->next++;
    if (slot->kind == SLOT_POINTER ? pack_pointer(value, slot, cursor->residents, to, error)
                                   : pack_number(value, slot, to, error))
        return true;
    return room > 1 && error_prefix(error, "has a member (number %" PRId64 ") that ", cursor->next);
}

/* An inner list fills the rest of one member, with zeros after its end. */
static bool pack_member(Cursor *cursor, const Value *value, Error **error)
{
    const Parameter *parameter = cursor->parameter;
    int64_t start = cursor->next, end = start;
    while (end < parameter->slot_count &&
           parameter->slots[end].member == parameter->slots[start].member)
        end++;
    if (!pack(cursor, value, error))
        return false;
    if (value->kind != VALUE_LIST)
        return true;
    if (cursor->next > end)
        return error_set(error, value->place,
                         "has a member of %" PRId64 " value%s, and gives it more", end - start,
                         text_plural(end - start));
    cursor->next = end;
    return true;
}

static bool pack_parameter(const Value *value, const Parameter *parameter,
                           const GPtrArray *residents, char *block, Error **error)
{
    bool list = value->kind == VALUE_LIST;
    if (list && !parameter->compound)
        return error_set(error, value->place, "needs one value, not a list");
    if (!list && parameter->slot_count != 1)
        return error_set(error, value->place, "is a struct or vector: give its members as a list");
    if (g_str_equal(parameter->type, "dim3"))
        memcpy(block + parameter->offset, (uint32_t[]){1, 1, 1}, 3 * sizeof(uint32_t));
    Cursor cursor = {parameter, 1, block + parameter->offset, 0, residents};
    if (!list || !parameter->slot_count || parameter->slots[parameter->slot_count - 1].member == 0)
        return pack(&cursor, value, error);
    for (int64_t i = 0; i < value->list.count; i++)
        if (!pack_member(&cursor, &value->list.items[i], error))
            return error_locate(error, value->place);
    return true;
}

static void show_signature(const char *entry, const Signature *signature, Error **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; i < signature->parameter_count; i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "", signature->parameters[i].type);
    error_advise(error, "make args match %s(%s)", entry, text->str);
}

void *arguments_pack(const Action *launch, const char *entry, const Signature *signature,
                     const GPtrArray *residents, Error **error)
{
    g_autofree char *block = g_malloc0(signature->size + 1);
    int count = signature->parameter_count;
    bool packed = launch->arguments.list.count == count ||
                  error_set(error, launch->place, "%s takes %d argument%s, and args gives %" PRId64,
                            entry, count, text_plural(count), launch->arguments.list.count);
    for (int i = 0; packed && i < count; i++) {
        const Parameter *parameter = &signature->parameters[i];
        packed =
            pack_parameter(&launch->arguments.list.items[i], parameter, residents, block, error) ||
            error_prefix(error, "argument %d of %s (%s) ", i + 1, entry, parameter->type);
    }
    if (packed)
        return g_steal_pointer(&block);
    error_locate(error, launch->place);
    show_signature(entry, signature, error);
    return NULL;
}

void *arguments_pack_symbol(const Value *value, const char *name, const Symbol *symbol,
                            const GPtrArray *residents, Error **error)
{
    g_autofree char *block = g_malloc0(symbol->count * symbol->element.size + 1);
    Cursor cursor = {&symbol->element, symbol->count, block, 0, residents};
    if (pack(&cursor, value, error))
        return g_steal_pointer(&block);
    error_locate(error, value->place);
    error_prefix(error, "the symbol %s ", name);
    error_advise(error, "it is declared as %" PRId64 " of %s", symbol->count, symbol->element.type);
    return NULL;
}
