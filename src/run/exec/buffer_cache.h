/* Buffers and tensors kept from one run for the next, by a key that says all that went into them.
 * What a run does not ask for is dropped when it ends. A NULL cache keeps nothing. */
#pragma once

#include "tensor/handle.h"

typedef struct BufferCache BufferCache;

BufferCache *buffer_cache_new(void);
void buffer_cache_free(BufferCache *cache);

/* A new reference, or NULL. */
ShmBuffer *buffer_cache_find(BufferCache *cache, const char *key);
void buffer_cache_keep(BufferCache *cache, const char *key, ShmBuffer *buffer);

/* The same for a tensor. One that a device has lost is not found. */
TensorHandle *buffer_cache_find_tensor(BufferCache *cache, const char *key);
void buffer_cache_keep_tensor(BufferCache *cache, const char *key, TensorHandle *tensor);

void buffer_cache_end_run(BufferCache *cache);

/* Adds to a key what changes when the file does. */
void buffer_cache_describe_file(GString *key, const char *path);
