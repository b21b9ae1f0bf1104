/* A TensorHandle whose elements stay on a device, as codes in flat order. The host keeps the last
 * few ranges that it read, and every element that was prefetched. */
#pragma once

#include "device/remote_store.h"
#include "tensor/handle.h"

/* Elements that lie together on the device. `codes` points at the one that was asked for. */
typedef struct {
    Codes codes;
    int64_t count;
} RemoteSpan;

/* With unspecified contents: write them through its span, and then seal it. */
TensorHandle *remote_tensor_new(RemoteStore *store, const char *name, const Format *format,
                                int64_t elements, Error **error);
bool remote_tensor_seal(TensorHandle *tensor, Error **error);

/* The same over codes that are there already, as remote_array_lent. */
TensorHandle *remote_tensor_lent(RemoteStore *store, const char *name, const Format *format,
                                 int64_t elements, Address address);

/* Makes doubles on the device, a part at a time, in memory that the next call may reuse. */
typedef struct {
    bool (*make)(void *data, int64_t flat, RemoteSpan *span);
    GDestroyNotify free;
} RemoteMaker;

/* Doubles that do not fit on the device together. A query or a prefetch makes the parts that it
 * needs. A read of an element that was not prefetched is a miss. It takes over `data`. */
TensorHandle *remote_tensor_in_parts(RemoteStore *store, int64_t elements, const RemoteMaker *maker,
                                     void *data);

/* NULL for a tensor that is not remote, and for NULL. */
RemoteStore *remote_tensor_store(const TensorHandle *tensor);

bool remote_tensor_is_in_parts(const TensorHandle *tensor);

/* The elements from `flat` on that lie together; false if they are gone. The caller holds the
 * store. */
bool remote_tensor_span(const TensorHandle *tensor, int64_t flat, RemoteSpan *span);

/* Whether two sealed tensors have the same codes. */
bool remote_tensor_same(const TensorHandle *one, const TensorHandle *other);

/* Whether it is remote, and the device does not hold it, as is so of a tensor in parts. */
bool remote_tensor_is_gone(const TensorHandle *tensor);

/* Keeps a tensor of an earlier run for this one; false if it is remote and gone. */
bool remote_tensor_renew(const TensorHandle *tensor);

/* Copies every code to the host, at its own width; false if they are gone. */
bool remote_tensor_fetch(const TensorHandle *tensor, void *codes);
