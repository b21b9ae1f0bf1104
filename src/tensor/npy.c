#include "tensor/npy.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

static const char magic[] = "\x93NUMPY";

enum {
    MAGIC_BYTES = sizeof magic - 1,
    PREFIX_BYTES = MAGIC_BYTES + 4, /* with the version, and version 1's header length */
    HEADER_ALIGNMENT = 64,
};

/* The first group of `pattern` in the header's dictionary, or NULL. */
static char *header_field(const char *header, const char *key, const char *pattern)
{
    g_autofree char *whole = g_strdup_printf("['\"]%s['\"]\\s*:\\s*%s", key, pattern);
    g_autoptr(GRegex) regex = g_regex_new(whole, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, header, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

static bool parse_type(StoredArray *array, const char *header, Error **error)
{
    g_autofree char *type = header_field(header, "descr", "['\"]([<>|=]?[^'\"]+)['\"]");
    if (type) {
        const char *kind = type + (strchr("<>|=", type[0]) != NULL);
        const char *family = "ui";
        if (*kind == 'f' || *kind == 'i')
            family = *kind == 'f' ? "f" : "i";
        guint64 bytes;
        /* A one-byte float is ml_dtypes's, and the file does not say which. */
        if (*kind && strchr("fiub", *kind) &&
            g_ascii_string_to_unsigned(kind + 1, 10, 1, 8, &bytes, NULL))
            array->tensor.format = format_find(text_short("%s%d", family, (int)bytes * 8).text);
        array->swapped = type[0] == (G_BYTE_ORDER == G_LITTLE_ENDIAN ? '>' : '<');
    }
    if (array->tensor.format)
        return true;
    g_autofree char *escaped = g_strescape(type ? type : "", NULL);
    error_set(error, NO_LOCATION, "%s holds %s%.40s, not plain real numbers", array->name,
              type ? "the dtype " : "records", escaped);
    return error_advise(error, "save it as numpy.save(path, array.astype(numpy.float64))");
}

static bool parse_shape(StoredArray *array, const char *header, Error **error)
{
    g_autofree char *shape = header_field(header, "shape", "\\(([0-9L,\\s]*)\\)");
    g_autofree char *order = header_field(header, "fortran_order", "(True|False)");
    if (!shape || !order)
        return error_set(error, NO_LOCATION, "%s has a damaged header", array->name);

    g_auto(GStrv) extents = g_strsplit(shape, ",", -1);
    for (char **extent = extents; *extent && *g_strstrip(*extent); extent++)
        if (!stored_array_add_axis(array, g_ascii_strtoll(*extent, NULL, 10), error))
            return false;

    Layout *layout = &array->tensor.layout;
    if (g_str_equal(order, "True"))
        for (int axis = 0; axis < layout->rank; axis++)
            layout->strides[axis] = axis ? layout->strides[axis - 1] * layout->shape[axis - 1] : 1;
    return true;
}

bool npy_parse(StoredArray *array, GBytes *head, int64_t size, int64_t *start, Error **error)
{
    g_assert((int64_t)g_bytes_get_size(head) >= MIN(size, NPY_HEAD_BYTES));
    const uint8_t *bytes = g_bytes_get_data(head, NULL);
    if (size < PREFIX_BYTES + 2 || memcmp(bytes, magic, MAGIC_BYTES) != 0) {
        bool archive = size >= 2 && memcmp(bytes, "PK", 2) == 0;
        error_set(error, NO_LOCATION, "%s is %snot a .npy file", array->name,
                  archive ? "a zip archive, such as .npz or .pt, " : "");
        return error_advise(error, "save one array with numpy.save, or name it as FILE.npz:KEY or "
                                   "FILE.safetensors:KEY");
    }
    int version = bytes[MAGIC_BYTES];
    if (version < 1 || version > 3)
        return error_set(error, NO_LOCATION, "%s has .npy version %d; versions 1 to 3 can be read",
                         array->name, version);

    int64_t prefix = version == 1 ? PREFIX_BYTES : PREFIX_BYTES + 2;
    int64_t length = 0;
    for (int64_t i = prefix - 1; i >= MAGIC_BYTES + 2; i--)
        length = length << 8 | bytes[i];
    *start = prefix + length;
    if (*start > size)
        return error_set(error, NO_LOCATION, "%s is cut short within its header", array->name);
    if (*start > NPY_HEAD_BYTES)
        return error_set(error, NO_LOCATION, "the header of %s is past the limit of %d KiB",
                         array->name, NPY_HEAD_BYTES >> 10);
    g_autofree char *header = g_strndup((const char *)bytes + prefix, (gsize)length);
    if (!parse_type(array, header, error) || !parse_shape(array, header, error))
        return false;

    int64_t held = (size - *start) / (array->tensor.format->bits / 8);
    int64_t elements = layout_elements(&array->tensor.layout);
    return held >= elements ||
           error_set(error, NO_LOCATION, "%s is cut short: it holds %s of %s elements", array->name,
                     text_count(held).text, text_count(elements).text);
}

static GString *header_for(const Layout *layout)
{
    GString *header = g_string_new(NULL);
    g_string_printf(header, "{'descr': '%cf8', 'fortran_order': False, 'shape': (",
                    G_BYTE_ORDER == G_LITTLE_ENDIAN ? '<' : '>');
    for (int axis = 0; axis < layout->rank; axis++)
        g_string_append_printf(header, "%" PRId64 ", ", layout->shape[axis]);
    g_string_append(header, ")}");
    while ((PREFIX_BYTES + header->len + 1) % HEADER_ALIGNMENT)
        g_string_append_c(header, ' ');
    g_string_append_c(header, '\n');

    const char version_and_length[] = {1, 0, (char)(header->len & 0xff), (char)(header->len >> 8)};
    g_string_prepend_len(header, version_and_length, sizeof version_and_length);
    return g_string_prepend(header, magic);
}

static bool write_values(FILE *file, const TensorHandle *tensor, int64_t elements)
{
    for (int64_t first = 0; first < elements; first += HANDLE_CHUNK) {
        double scratch[HANDLE_CHUNK];
        int64_t count = MIN(HANDLE_CHUNK, elements - first);
        int64_t misses = handle_misses();
        const double *values = handle_range(tensor, first, count, scratch);
        if (handle_misses() != misses ||
            fwrite(values, sizeof *values, count, file) != (size_t)count)
            return false;
    }
    return true;
}

bool npy_fill(int descriptor, const Layout *layout, const TensorHandle *tensor, Error **error)
{
    g_autoptr(GString) header = header_for(layout);
    int64_t misses = handle_misses();
    int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    FILE *file = copy < 0 ? NULL : fdopen(copy, "wb");
    bool written = file && fwrite(header->str, 1, header->len, file) == header->len &&
                   write_values(file, tensor, layout_elements(layout));
    if (file && fclose(file) == 0 && written)
        return true;
    if (handle_misses() == misses)
        return error_set(error, NO_LOCATION, "%s", g_strerror(errno));
    error_set(error, NO_LOCATION, "the device has not kept its values");
    return error_advise(error, "use a smaller shape");
}

bool npy_write(const char *path, const Layout *layout, const TensorHandle *tensor, Error **error)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return error_set(error, NO_LOCATION, "cannot write %s: %s", path, g_strerror(errno));
    bool written = npy_fill(descriptor, layout, tensor, error);
    close(descriptor);
    return written || error_prefix(error, "cannot write %s: ", path);
}
