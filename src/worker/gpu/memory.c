/* Large copies pass through two pinned buffers in turn, so that the bus works on one while several
 * cores copy the other and share the cost of its page faults. */
#include "worker/gpu/memory.h"

#include "base/text.h"
#include "device/channel_protocol.h"
#include "worker/gpu/api.h"

#include <string.h>

enum {
    CHUNK = 8 << 20,
    SLICE = 1 << 20, /* one core's share, and the most that is not worth staging */
};

static struct {
    char *data;
    hipEvent_t done;
} stages[2];

Address memory_allocate(int64_t size, const char *label, Range data G_GNUC_UNUSED, Error **error)
{
    void *pointer = NULL;
    hipError_t status = api.hipMalloc(&pointer, size);
    if (status != hipErrorOutOfMemory)
        return api_check(status, "allocate GPU memory", error) ? (Address)pointer : 0;
    size_t available = 0;
    size_t total = 0;
    api.hipMemGetInfo(&available, &total);
    error_set(error, NO_LOCATION, "the GPU is out of memory: %s needs %s, and %s of %s is free",
              label, text_bytes((double)size).text, text_bytes((double)available).text,
              text_bytes((double)total).text);
    error_advise(error, "use a smaller shape");
    return 0;
}

void memory_release(Address address)
{
    api.hipFree(memory_pointer(address));
}

static bool can_stage(int64_t size)
{
    if (size <= SLICE)
        return false;
    for (int i = 0; i < 2; i++) {
        if (!stages[i].done && api.hipEventCreateWithFlags(&stages[i].done, hipEventDisableTiming))
            return false;
        if (!stages[i].data && api.hipHostMalloc((void **)&stages[i].data, CHUNK, 0))
            return false;
    }
    return true;
}

static void copy_in_parallel(char *to, const char *from, int64_t size)
{
#pragma omp parallel for num_threads(MIN(CHUNK / SLICE, (int)g_get_num_processors()))
    for (int64_t at = 0; at < size; at += SLICE)
        memcpy(to + at, from + at, MIN(SLICE, size - at));
}

static hipError_t upload_staged(Address to, const char *from, int64_t size)
{
    hipError_t status = hipSuccess;
    for (int64_t at = 0; at < size && !status; at += CHUNK) {
        int turn = (int)(at / CHUNK % 2);
        int64_t length = MIN(CHUNK, size - at);
        if (at / CHUNK >= 2)
            status = api.hipEventSynchronize(stages[turn].done);
        copy_in_parallel(stages[turn].data, from + at, length);
        if (!status)
            status = api.hipMemcpyHtoDAsync(memory_pointer(to + at), stages[turn].data, length,
                                            api.stream);
        if (!status)
            status = api.hipEventRecord(stages[turn].done, api.stream);
    }
    return status;
}

static hipError_t request_chunk(Address from, int64_t at, int64_t size)
{
    int turn = (int)(at / CHUNK % 2);
    hipError_t status = api.hipMemcpyDtoHAsync(stages[turn].data, memory_pointer(from + at),
                                               MIN(CHUNK, size - at), api.stream);
    return status ? status : api.hipEventRecord(stages[turn].done, api.stream);
}

static hipError_t download_staged(char *to, Address from, int64_t size)
{
    hipError_t status = request_chunk(from, 0, size);
    for (int64_t at = 0; at < size && !status; at += CHUNK) {
        int turn = (int)(at / CHUNK % 2);
        if (at + CHUNK < size)
            status = request_chunk(from, at + CHUNK, size);
        if (!status)
            status = api.hipEventSynchronize(stages[turn].done);
        copy_in_parallel(to + at, stages[turn].data, MIN(CHUNK, size - at));
    }
    return status;
}

bool memory_upload(Address to, const void *from, int64_t size, Error **error)
{
    hipError_t status = can_stage(size) ? upload_staged(to, from, size)
                                        : api.hipMemcpyHtoDAsync(memory_pointer(to), (void *)from,
                                                                 size, api.stream);
    return api_check(status ? status : api.hipStreamSynchronize(api.stream), "copy to the GPU",
                     error);
}

bool memory_download(void *to, Address from, int64_t size, Error **error)
{
    hipError_t status = can_stage(size)
                            ? download_staged(to, from, size)
                            : api.hipMemcpyDtoHAsync(to, memory_pointer(from), size, api.stream);
    return api_check(status ? status : api.hipStreamSynchronize(api.stream), "copy from the GPU",
                     error);
}

/* A failure is left for the main thread to report. The buffer is pinned, since a copy to pageable
 * memory may wait for a kernel. */
bool memory_read(void *to, Address from, int64_t size)
{
    static hipStream_t stream;
    static char *pinned;
    g_assert(size <= CHANNEL_WINDOW);
    if ((!stream && api_open_thread(&stream)) ||
        (!pinned && api.hipHostMalloc((void **)&pinned, CHANNEL_WINDOW, 0)) ||
        api.hipMemcpyDtoHAsync(pinned, memory_pointer(from), size, stream) ||
        api.hipStreamSynchronize(stream))
        return false;
    memcpy(to, pinned, size);
    return true;
}
