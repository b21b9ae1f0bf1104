#include "device/remote_tensor.h"

#include "device/channel_protocol.h"

#include <string.h>

enum {
    KEPT_RANGES = 256, /* more than a screen has rows */
    LONGEST_RANGE = 1 << 17,
    GATHERED = CHANNEL_WINDOW / sizeof(uint64_t),
};

/* Codes that have been read. */
typedef struct {
    int64_t first, count;
    char codes[];
} Kept;

typedef struct {
    RemoteStore *store;
    RemoteArray *array; /* or else a maker */
    const RemoteMaker *maker;
    void *maker_data;
    int64_t elements;
    int width;

    GMutex lock;         /* over the rest */
    GQueue ranges;       /* of Kept, the latest first */
    GHashTable *singles; /* the code of each prefetched element, by its index */
} RemoteTensor;

static Kept *find_range(RemoteTensor *tensor, int64_t first, int64_t count)
{
    for (GList *link = tensor->ranges.head; link; link = link->next) {
        Kept *kept = link->data;
        if (first >= kept->first && first + count <= kept->first + kept->count) {
            g_queue_unlink(&tensor->ranges, link);
            g_queue_push_head_link(&tensor->ranges, link);
            return kept;
        }
    }
    return NULL;
}

/* A scan in either direction replaces the range that it leaves with one of twice the length. */
static void read_ahead(RemoteTensor *tensor, int64_t *first, int64_t *end)
{
    for (GList *link = tensor->ranges.head; link; link = link->next) {
        Kept *left = link->data;
        bool forwards = left->first + left->count == *first;
        if (!forwards && left->first != *end)
            continue;
        int64_t length = MAX(MIN(2 * left->count, LONGEST_RANGE), *end - *first);
        if (forwards)
            *end = *first + length;
        else
            *first = *end - length;
        if (left->count > HANDLE_CHUNK) {
            g_queue_delete_link(&tensor->ranges, link);
            g_free(left);
        }
        return;
    }
}

static Kept *read_range(RemoteTensor *tensor, int64_t first, int64_t end)
{
    first -= first % HANDLE_CHUNK;
    end += -end & (HANDLE_CHUNK - 1);
    read_ahead(tensor, &first, &end);
    first = MAX(first, 0);
    int64_t count = MIN(end, tensor->elements) - first;
    g_autofree Kept *kept = g_malloc(sizeof *kept + count * tensor->width);
    *kept = (Kept){.first = first, .count = count};
    if (!remote_array_read(tensor->array, first * tensor->width, count * tensor->width,
                           kept->codes))
        return NULL;
    if (tensor->ranges.length == KEPT_RANGES)
        g_free(g_queue_pop_tail(&tensor->ranges));
    g_queue_push_head(&tensor->ranges, kept);
    return g_steal_pointer(&kept);
}

static void widen(const char *from, int width, int64_t count, void *codes)
{
    uint64_t *to = codes;
    if (width == sizeof *to)
        memcpy(codes, from, count * sizeof *to);
    for (int64_t i = 0; width == 1 && i < count; i++)
        to[i] = ((const uint8_t *)from)[i];
    for (int64_t i = 0; width == 2 && i < count; i++)
        to[i] = ((const uint16_t *)(const void *)from)[i];
    for (int64_t i = 0; width == 4 && i < count; i++)
        to[i] = ((const uint32_t *)(const void *)from)[i];
}

static bool read_codes(void *data, int64_t first, int64_t count, void *codes)
{
    RemoteTensor *tensor = data;
    if (tensor->array && remote_array_is_damaged(tensor->array))
        return false;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&tensor->lock);
    void *single;
    if (count == 1 &&
        g_hash_table_lookup_extended(tensor->singles, GSIZE_TO_POINTER(first), NULL, &single)) {
        memcpy(codes, &(uint64_t){GPOINTER_TO_SIZE(single)}, sizeof(uint64_t));
        return true;
    }
    const Kept *kept = find_range(tensor, first, count);
    if (!kept && !(tensor->array && (kept = read_range(tensor, first, first + count))))
        return false;
    widen(kept->codes + (first - kept->first) * tensor->width, tensor->width, count, codes);
    return true;
}

static bool find_span(const RemoteTensor *tensor, int64_t flat, RemoteSpan *span)
{
    if (tensor->maker)
        return tensor->maker->make(tensor->maker_data, flat, span);
    Address address = remote_array_address(tensor->array);
    *span = (RemoteSpan){.codes = {address + flat * tensor->width, tensor->width},
                         .count = tensor->elements - flat};
    return address;
}

static int by_index(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

/* In rising order. */
static GArray *list_missing(RemoteTensor *tensor, const int64_t *flats, int64_t count)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&tensor->lock);
    GArray *missing = g_array_sized_new(FALSE, FALSE, sizeof *flats, count);
    for (int64_t i = 0; i < count; i++)
        if (!g_hash_table_contains(tensor->singles, GSIZE_TO_POINTER(flats[i])))
            g_array_append_val(missing, flats[i]);
    g_array_sort(missing, by_index);
    return missing;
}

/* Gathers those of `flats` that are in the first one's span, and says how many; 0 on failure. */
static int64_t gather(RemoteTensor *tensor, const int64_t *flats, int64_t most)
{
    g_autoptr(GRecMutexLocker) held = remote_store_hold(tensor->store);
    RemoteSpan span;
    if (!find_span(tensor, flats[0], &span))
        return 0;
    g_autofree uint64_t *items = g_new(uint64_t, most);
    GatherQuery argument = {.from = span.codes};
    for (; argument.count < most && flats[argument.count] - flats[0] < span.count; argument.count++)
        items[argument.count] = flats[argument.count] - flats[0];
    Query query = {.kind = QUERY_GATHER,
                   .items = argument.count,
                   QUERY_ARGUMENT(argument),
                   .answer = items,
                   .size = argument.count * sizeof *items,
                   .has_input = true};
    if (!remote_store_query(tensor->store, &query, NULL))
        return 0;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&tensor->lock);
    for (int64_t i = 0; i < argument.count; i++)
        g_hash_table_insert(tensor->singles, GSIZE_TO_POINTER(flats[i]),
                            GSIZE_TO_POINTER(items[i]));
    return argument.count;
}

static void prefetch(void *data, const int64_t *flats, int64_t count)
{
    g_autoptr(GArray) missing = list_missing(data, flats, count);
    for (int64_t done = 0, more = 1; more && done < missing->len; done += more)
        more = gather(data, &g_array_index(missing, int64_t, done),
                      MIN(missing->len - done, GATHERED));
}

static void free_tensor(void *data)
{
    RemoteTensor *tensor = data;
    g_clear_pointer(&tensor->array, remote_array_free);
    if (tensor->maker)
        tensor->maker->free(tensor->maker_data);
    remote_store_unref(tensor->store);
    g_mutex_clear(&tensor->lock);
    g_queue_clear_full(&tensor->ranges, g_free);
    g_hash_table_unref(tensor->singles);
    g_free(tensor);
}

static const HandleSource source = {.read = read_codes, .prefetch = prefetch, .free = free_tensor};

static TensorHandle *handle_of(const Format *format, const RemoteTensor *fields)
{
    RemoteTensor *tensor = g_memdup2(fields, sizeof *fields);
    remote_store_ref(tensor->store);
    g_mutex_init(&tensor->lock);
    tensor->singles = g_hash_table_new(NULL, NULL);
    return handle_of_source(format, tensor->elements, &source, tensor);
}

TensorHandle *remote_tensor_new(RemoteStore *store, const char *name, const Format *format,
                                int64_t elements, Error **error)
{
    RemoteTensor tensor = {.store = store, .elements = elements, .width = MAX(format->bits / 8, 1)};
    tensor.array = remote_array_new(store, name, elements * tensor.width, error);
    return tensor.array ? handle_of(format, &tensor) : NULL;
}

TensorHandle *remote_tensor_lent(RemoteStore *store, const char *name, const Format *format,
                                 int64_t elements, Address address)
{
    RemoteTensor tensor = {.store = store, .elements = elements, .width = format->bits / 8};
    tensor.array = remote_array_lent(store, name, address, elements * tensor.width);
    return handle_of(format, &tensor);
}

TensorHandle *remote_tensor_in_parts(RemoteStore *store, int64_t elements, const RemoteMaker *maker,
                                     void *data)
{
    return handle_of(format_find("f64"), &(RemoteTensor){.store = store,
                                                         .maker = maker,
                                                         .maker_data = data,
                                                         .elements = elements,
                                                         .width = sizeof(double)});
}

static RemoteTensor *remote_of(const TensorHandle *tensor)
{
    return handle_source_data(tensor, &source);
}

bool remote_tensor_seal(TensorHandle *tensor, Error **error)
{
    return remote_array_seal(remote_of(tensor)->array, error);
}

RemoteStore *remote_tensor_store(const TensorHandle *tensor)
{
    return remote_of(tensor) ? remote_of(tensor)->store : NULL;
}

bool remote_tensor_is_in_parts(const TensorHandle *tensor)
{
    return remote_of(tensor) && remote_of(tensor)->maker;
}

bool remote_tensor_span(const TensorHandle *tensor, int64_t flat, RemoteSpan *span)
{
    return find_span(remote_of(tensor), flat, span);
}

bool remote_tensor_same(const TensorHandle *one, const TensorHandle *other)
{
    return remote_array_same(remote_of(one)->array, remote_of(other)->array);
}

bool remote_tensor_is_gone(const TensorHandle *tensor)
{
    const RemoteTensor *remote = remote_of(tensor);
    return remote && (!remote->array || remote_array_is_gone(remote->array));
}

bool remote_tensor_renew(const TensorHandle *tensor)
{
    if (remote_tensor_is_gone(tensor))
        return false;
    if (remote_of(tensor))
        remote_array_renew(remote_of(tensor)->array);
    return true;
}

bool remote_tensor_fetch(const TensorHandle *tensor, void *codes)
{
    const RemoteTensor *remote = remote_of(tensor);
    int64_t size = remote->elements * remote->width;
    /* Fresh pages cost more than the copy does, so all cores fault them in first. */
#pragma omp parallel for if (size > 16 * (int64_t)CHANNEL_WINDOW)
    for (int64_t done = 0; done < size; done += CHANNEL_WINDOW)
        memset((char *)codes + done, 0, MIN(CHANNEL_WINDOW, size - done));
    return remote_array_read(remote->array, 0, size, codes);
}
