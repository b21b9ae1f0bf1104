#include "device/remote_store.h"

#include "base/text.h"
#include "device/channel.h"

#include <stdatomic.h>
#include <string.h>

enum {
    /* In seconds. A query may wait for a compiler, and a read holds up the screen. */
    QUERY_TIMEOUT = 1800,
    READ_TIMEOUT = 10,

    ITEMS_PER_THREAD = 8,
};

struct RemoteStore {
    Channel *reads, *queries;
    atomic_int_least64_t program;
    GRecMutex held;
    GMutex lock; /* over the next two, and each array's `run`; taken after `held` */
    GQueue arrays;
    int64_t run;
};

struct RemoteArray {
    RemoteStore *store;
    char *name;
    int64_t size;
    int64_t run;
    GMutex lock;     /* over `address`; taken last */
    Address address; /* 0 once it is dropped */
    bool lent;
    bool sealed;
    uint64_t digest;
    atomic_bool damaged;
};

const char *const remote_store_entries[] = {
    [QUERY_DIGEST] = "digest",
    [QUERY_PACK] = "pack",
    [QUERY_SPREAD] = "spread",
    [QUERY_GATHER] = "gather",
    [QUERY_ZERO] = "zero",
    [QUERY_CUT] = "cut",
    [QUERY_OVERVIEW] = "overview",
    [QUERY_GRADE] = "grade",
    [QUERY_COUNT_GRADES] = "count_grades",
    [QUERY_REDUCE] = "reduce",
    NULL,
};

RemoteStore *remote_store_open(Connection *connection, Error **error)
{
    Channel *queries = channel_open(connection, false, error);
    Channel *reads = queries ? channel_open(connection, true, error) : NULL;
    if (!reads) {
        g_clear_pointer(&queries, channel_free);
        return NULL;
    }
    RemoteStore *store = g_atomic_rc_box_new0(RemoteStore);
    store->reads = reads;
    store->queries = queries;
    g_rec_mutex_init(&store->held);
    g_mutex_init(&store->lock);
    return store;
}

RemoteStore *remote_store_ref(RemoteStore *store)
{
    return g_atomic_rc_box_acquire(store);
}

static void clear(void *box)
{
    RemoteStore *store = box;
    channel_free(store->reads);
    channel_free(store->queries);
    g_rec_mutex_clear(&store->held);
    g_mutex_clear(&store->lock);
}

void remote_store_unref(RemoteStore *store)
{
    g_atomic_rc_box_release_full(store, clear);
}

void remote_store_set_program(RemoteStore *store, int64_t program)
{
    store->program = program;
}

GRecMutexLocker *remote_store_hold(RemoteStore *store)
{
    return g_rec_mutex_locker_new(&store->held);
}

int64_t remote_store_blocks(int64_t items)
{
    return CLAMP(items / ITEMS_PER_THREAD / QUERY_THREADS, 1, QUERY_BLOCKS);
}

bool remote_store_query(RemoteStore *store, const Query *query, Error **error)
{
    g_assert(query->argument_size <= CHANNEL_ARGUMENT);
    ChannelRequest request = {.call = CHANNEL_QUERY,
                              .size = (int64_t)query->size,
                              .has_input = query->has_input,
                              .program = store->program,
                              .entry = query->kind,
                              .blocks = remote_store_blocks(query->items),
                              .threads = QUERY_THREADS,
                              .argument_size = (int64_t)query->argument_size};
    memcpy(request.argument, query->argument, query->argument_size);
    return channel_call(store->queries, &request, query->answer, QUERY_TIMEOUT) ||
           error_set(error, NO_LOCATION, "the device could not run hiplens's kernel '%s'",
                     remote_store_entries[query->kind]);
}

bool remote_store_digest(RemoteStore *store, Address address, int64_t size, uint8_t byte,
                         Digest *digest, Error **error)
{
    DigestQuery argument = {.address = address, .size = size, .byte = byte};
    Query query = {.kind = QUERY_DIGEST,
                   .items = size / 8,
                   QUERY_ARGUMENT(argument),
                   .answer = digest,
                   .size = sizeof *digest};
    return remote_store_query(store, &query, error);
}

static bool drop(RemoteArray *array)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&array->lock);
    if (!array->address)
        return false;
    if (!array->lent)
        channel_tell(array->store->queries,
                     &(ChannelRequest){.call = CHANNEL_RELEASE, .address = array->address});
    array->address = 0;
    return true;
}

bool remote_store_is_empty(RemoteStore *store)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&store->lock);
    return g_queue_is_empty(&store->arrays);
}

bool remote_store_check(RemoteStore *store, Error **error)
{
    g_autoptr(GRecMutexLocker) held = remote_store_hold(store);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&store->lock);
    const RemoteArray *damaged = NULL;
    for (GList *link = store->arrays.head; link; link = link->next) {
        RemoteArray *array = link->data;
        Digest digest;
        if (!array->sealed || !array->address)
            continue;
        if (!remote_store_digest(store, array->address, array->size, 0, &digest, error))
            return false;
        if (digest.sum == array->digest)
            continue;
        array->damaged = true;
        drop(array);
        damaged = array;
    }
    if (!damaged)
        return true;
    error_set_kind(error, ERROR_FAULT, NO_LOCATION,
                   "the kernel wrote far outside its tensors, where hiplens keeps %s",
                   damaged->name);
    return error_advise(error, "look for an index that overflows, or for a pointer that is kept "
                               "from an earlier launch");
}

void remote_store_begin_run(RemoteStore *store)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&store->lock);
    store->run++;
}

bool remote_store_make_room(RemoteStore *store)
{
    g_autoptr(GRecMutexLocker) held = remote_store_hold(store);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&store->lock);
    bool dropped = false;
    for (GList *link = store->arrays.head; link; link = link->next)
        if (((RemoteArray *)link->data)->run < store->run)
            dropped |= drop(link->data);
    return dropped;
}

void remote_store_recall(RemoteStore *store)
{
    g_autoptr(GRecMutexLocker) held = remote_store_hold(store);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&store->lock);
    for (GList *link = store->arrays.head; link; link = link->next)
        if (((RemoteArray *)link->data)->lent)
            drop(link->data);
}

static RemoteArray *add_array(RemoteArray fields, const char *name)
{
    RemoteArray *array = g_memdup2(&fields, sizeof fields);
    RemoteStore *store = remote_store_ref(array->store);
    array->name = g_strdup(name);
    g_mutex_init(&array->lock);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&store->lock);
    array->run = store->run;
    g_queue_push_head(&store->arrays, array);
    return array;
}

RemoteArray *remote_array_lent(RemoteStore *store, const char *name, Address address, int64_t size)
{
    return add_array((RemoteArray){.store = store, .size = size, .address = address, .lent = true},
                     name);
}

RemoteArray *remote_array_new(RemoteStore *store, const char *name, int64_t size, Error **error)
{
    ChannelRequest request = {.call = CHANNEL_ALLOCATE, .size = MAX(size, 1)};
    g_strlcpy(request.argument, name, sizeof request.argument);
    request.argument_size = (int64_t)strlen(request.argument) + 1;
    Address address = channel_call(store->queries, &request, NULL, QUERY_TIMEOUT);
    if (!address && remote_store_make_room(store))
        address = channel_call(store->queries, &request, NULL, QUERY_TIMEOUT);
    if (!address) {
        error_set(error, NO_LOCATION, "the device has no room for %s, which takes %s", name,
                  text_bytes((double)size).text);
        error_advise(error, "use a smaller shape");
        return NULL;
    }
    return add_array((RemoteArray){.store = store, .size = size, .address = address}, name);
}

void remote_array_free(RemoteArray *array)
{
    RemoteStore *store = array->store;
    g_mutex_lock(&store->lock);
    g_queue_remove(&store->arrays, array);
    g_mutex_unlock(&store->lock);
    drop(array);
    g_mutex_clear(&array->lock);
    g_free(array->name);
    g_free(array);
    remote_store_unref(store);
}

bool remote_array_seal(RemoteArray *array, Error **error)
{
    g_autoptr(GRecMutexLocker) held = remote_store_hold(array->store);
    Digest digest = {0};
    array->sealed =
        remote_store_digest(array->store, array->address, array->size, 0, &digest, error);
    array->digest = digest.sum;
    return array->sealed;
}

bool remote_array_same(const RemoteArray *one, const RemoteArray *other)
{
    g_assert(one->sealed && other->sealed);
    return one->size == other->size && one->digest == other->digest;
}

bool remote_array_is_gone(RemoteArray *array)
{
    return !remote_array_address(array) || !channel_is_open(array->store->queries);
}

void remote_array_renew(RemoteArray *array)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&array->store->lock);
    array->run = array->store->run;
}

Address remote_array_address(RemoteArray *array)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&array->lock);
    return array->address;
}

bool remote_array_is_damaged(const RemoteArray *array)
{
    return array->damaged;
}

bool remote_array_read(RemoteArray *array, int64_t offset, int64_t size, void *to)
{
    g_assert(offset >= 0 && offset + size <= array->size);
    for (int64_t done = 0; done < size; done += CHANNEL_WINDOW) {
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&array->lock);
        ChannelRequest request = {.call = CHANNEL_READ,
                                  .address = array->address + offset + done,
                                  .size = MIN(CHANNEL_WINDOW, size - done)};
        if (!array->address ||
            !channel_call(array->store->reads, &request, (char *)to + done, READ_TIMEOUT))
            return false;
    }
    return true;
}
