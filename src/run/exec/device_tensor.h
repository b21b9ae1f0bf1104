/* A tensor in a device's memory, between two guard bands.
 *
 *     [guard band][elements, with any stride padding][guard band]
 *
 * The guard bytes are all that is not an element: both bands, and the padding. They hold a known
 * value, so that an out-of-bounds write changes it and an out-of-bounds read spoils the result.
 * A host copy is a buffer with the same layout. */
#pragma once

#include "config/resolve/problem.h"
#include "device/device.h"
#include "tensor/handle.h"

typedef struct {
    Device *device;
    int64_t generation; /* -1 if the memory is not its own */
    TensorSpec spec;    /* its name is borrowed */
    int64_t guard;      /* bytes in each band */
    int64_t bytes;      /* between them */
    uint8_t guard_byte; /* the value of the guard bytes */
    Address base;
    /* The parts that are filled and checked: everything, unless the strides leave the allocation
     * huge and nearly empty; then only the pages that hold elements. */
    GArray *ranges;
} DeviceTensor;

/* Bytes that make every element NaN, or an odd number in a format that has no NaN. */
uint8_t device_tensor_poison(const Format *format);

/* A byte that makes every element a small number, different from the first poison. */
enum {
    SECOND_POISON = 0xAA
};

/* Whether the strides leave it huge and nearly empty. */
bool device_tensor_is_sparse(const TensorSpec *spec);

/* The memory that its ranges take, at most. */
double device_tensor_footprint(const TensorSpec *spec);

/* An empty tensor that holds the place of a workspace which only the kernel, or only the
 * reference, uses. */
static inline TensorSpec device_tensor_placeholder(const TensorSpec *workspace)
{
    return (TensorSpec){
        .name = "", .role = ROLE_WORKSPACE, .format = workspace->format, .layout.rank = 1};
}

/* An array that frees its device tensors. */
GPtrArray *device_tensor_array_new(void);

/* Allocates, and leaves the contents unspecified. Without guards, flat doubles are the host copy of
 * a packed f64 tensor. */
DeviceTensor *device_tensor_new(Device *device, const TensorSpec *spec, bool guarded,
                                Error **error);
void device_tensor_free(DeviceTensor *device_tensor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DeviceTensor, device_tensor_free)

/* One without guards, in memory that it does not own. */
DeviceTensor *device_tensor_over(Device *device, const TensorSpec *spec, Address address);

/* Call this before making a host copy. `position` is the tensor's index in the problem. */
void device_tensor_choose_guard_byte(DeviceTensor *device_tensor, int position);

static inline Address device_tensor_address(const DeviceTensor *device_tensor)
{
    return device_tensor->base + device_tensor->guard;
}

/* Whether every place between the bands is an element's. */
bool device_tensor_is_dense(const DeviceTensor *device_tensor);

/* Whether a packed tensor ends inside a byte. */
bool device_tensor_has_spare_bits(const DeviceTensor *device_tensor);

Tensor device_tensor_view(const DeviceTensor *device_tensor, const ShmBuffer *host_copy);

/* A host copy of these values, or of this code in every element. */
ShmBuffer *device_tensor_encode(const DeviceTensor *device_tensor, const TensorHandle *values,
                                Error **error);
ShmBuffer *device_tensor_encode_uniform(const DeviceTensor *device_tensor, uint64_t code,
                                        Error **error);

/* The code that `byte`, repeated, gives an element. */
uint64_t device_tensor_code(const DeviceTensor *device_tensor, uint8_t byte);

/* Whether two host copies have the same bytes, or in a packed format the same elements. */
bool device_tensor_same(const DeviceTensor *device_tensor, const ShmBuffer *first,
                        const ShmBuffer *second);

bool device_tensor_upload(const DeviceTensor *device_tensor, const ShmBuffer *host_copy,
                          Error **error);
ShmBuffer *device_tensor_download(const DeviceTensor *device_tensor, Error **error);

/* A hash of all its bytes, which are downloaded a few at a time. It must not be sparse. */
bool device_tensor_hash(const DeviceTensor *device_tensor, uint64_t *hash, Error **error);

/* A host copy with only its guard bands filled in. */
ShmBuffer *device_tensor_download_bands(const DeviceTensor *device_tensor, Error **error);

/* Adds to an array of Step those that give it a spare tensor's contents again and again. Returns
 * that tensor, which is added to `spares`, for the caller to fill. */
const DeviceTensor *device_tensor_add_restore(const DeviceTensor *device_tensor, GArray *steps,
                                              GPtrArray *spares, Error **error);

/* The same, with `code` in every element. */
bool device_tensor_add_fill(const DeviceTensor *device_tensor, uint64_t code, GArray *steps,
                            GPtrArray *spares, Error **error);

/* The tensor of that name in the array, or NULL. */
const DeviceTensor *device_tensor_find(const GPtrArray *device_tensors, const char *name);
