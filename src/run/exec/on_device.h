/* Makes and checks large tensors on the device, so that they never pass through the host. */
#pragma once

#include "device/remote_tensor.h"
#include "run/exec/device_tensor.h"

/* Whether a tensor stays on this device: it is large and not sparse, its elements do not overlap or
 * end within a byte, and the device is a GPU. HIPLENS_LARGE_ELEMENTS makes the
 * emulator count as one. */
bool on_device_suits(Device *device, const TensorSpec *spec);

/* The device's store, with its kernels loaded; borrowed. */
RemoteStore *on_device_store(Device *device, Error **error);

/* Call this after a kernel under test has run. It fails as remote_store_check does. */
bool on_device_check(Device *device, Error **error);

/* Whether the device can make the tensor's values itself, as device_generate does. */
bool on_device_generates(const DeviceTensor *device_tensor, const TensorHandle *values);

/* Writes `count` values from flat index `first` at `to`, as doubles. The device makes them if it
 * can, and else they are uploaded a part at a time. */
bool on_device_write_doubles(Device *device, const TensorHandle *values, int64_t first,
                             int64_t count, Address to, Error **error);

/* Sets the guard bytes, and gives every element the code. */
bool on_device_fill(RemoteStore *store, const DeviceTensor *device_tensor, uint64_t code,
                    Error **error);

/* Of all its bytes, the guard bytes among them. */
bool on_device_digest(RemoteStore *store, const DeviceTensor *device_tensor, Digest *digest,
                      Error **error);

/* A sealed copy of its elements, or `earlier` again if that has the same; `earlier` may be NULL.
 * A huge tensor that differs from `earlier` is lent, and not copied.
 * If `guarded` is not NULL, it tells whether every guard byte is as it was set. */
TensorHandle *on_device_snapshot(RemoteStore *store, const DeviceTensor *device_tensor,
                                 TensorHandle *earlier, bool *guarded, Error **error);
