#include "run/exec/buffer_cache.h"

#include "device/remote_tensor.h"
#include "tensor/tensor_file.h"

#include <sys/stat.h>

struct BufferCache {
    GHashTable *used;
    GHashTable *unused;
};

/* One of the two is NULL. */
typedef struct {
    ShmBuffer *buffer;
    TensorHandle *tensor;
} Entry;

static void free_entry(void *data)
{
    Entry *entry = data;
    shm_buffer_unref(entry->buffer);
    handle_unref(entry->tensor);
    g_free(entry);
}

static GHashTable *table_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_entry);
}

BufferCache *buffer_cache_new(void)
{
    BufferCache *cache = g_new(BufferCache, 1);
    *cache = (BufferCache){.used = table_new(), .unused = table_new()};
    return cache;
}

void buffer_cache_free(BufferCache *cache)
{
    g_hash_table_unref(cache->used);
    g_hash_table_unref(cache->unused);
    g_free(cache);
}

static void keep(BufferCache *cache, const char *key, Entry entry)
{
    if (!cache || !(entry.buffer || entry.tensor))
        return;
    shm_buffer_ref(entry.buffer);
    handle_ref(entry.tensor);
    g_hash_table_insert(cache->used, g_strdup(key), g_memdup2(&entry, sizeof entry));
}

static Entry find(BufferCache *cache, const char *key)
{
    if (!cache)
        return (Entry){0};
    const Entry *earlier = g_hash_table_lookup(cache->unused, key);
    if (earlier && !g_hash_table_contains(cache->used, key))
        keep(cache, key, *earlier);
    const Entry *entry = g_hash_table_lookup(cache->used, key);
    return entry ? *entry : (Entry){0};
}

ShmBuffer *buffer_cache_find(BufferCache *cache, const char *key)
{
    return shm_buffer_ref(find(cache, key).buffer);
}

void buffer_cache_keep(BufferCache *cache, const char *key, ShmBuffer *buffer)
{
    keep(cache, key, (Entry){.buffer = buffer});
}

TensorHandle *buffer_cache_find_tensor(BufferCache *cache, const char *key)
{
    TensorHandle *tensor = find(cache, key).tensor;
    return remote_tensor_renew(tensor) ? handle_ref(tensor) : NULL;
}

void buffer_cache_keep_tensor(BufferCache *cache, const char *key, TensorHandle *tensor)
{
    keep(cache, key, (Entry){.tensor = tensor});
}

void buffer_cache_end_run(BufferCache *cache)
{
    /* A run that stopped at a compiler error should not cost the next one its inputs. */
    if (g_hash_table_size(cache->used) == 0)
        return;
    g_hash_table_unref(cache->unused);
    *cache = (BufferCache){.used = table_new(), .unused = cache->used};
}

void buffer_cache_describe_file(GString *key, const char *path)
{
    struct stat status;
    g_autofree char *file = tensor_file_path(path);
    if (stat(file, &status) == 0)
        g_string_append_printf(key, " %s %ju %jd %jd.%ld", path, (uintmax_t)status.st_ino,
                               (intmax_t)status.st_size, (intmax_t)status.st_ctim.tv_sec,
                               status.st_ctim.tv_nsec);
}
