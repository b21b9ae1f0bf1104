/* A GPU's memory, and copies to and from it. These are the backend's functions of the same names.
 */
#pragma once

#include "worker/common/backend.h"

static inline void *memory_pointer(Address address)
{
    return (void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr): only the GPU follows it
}

Address memory_allocate(int64_t size, const char *label, Range data, Error **error);
void memory_release(Address address);
bool memory_upload(Address to, const void *from, int64_t size, Error **error);
bool memory_download(void *to, Address from, int64_t size, Error **error);
bool memory_read(void *to, Address from, int64_t size);
