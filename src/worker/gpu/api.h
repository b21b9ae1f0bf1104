/* One table of HIP's functions, filled from ROCm's runtime or from CUDA's driver, which mirror each
 * other call for call. Every run on NVIDIA thus exercises the code that runs on AMD. */
#pragma once

#include "base/error.h"
#include "worker/gpu/toolkit.h"

#include <hip/hip_runtime_api.h>

/* HIP's name, and the name of the CUDA function with the same arguments. */
#define API_FUNCTIONS(X)                                                                           \
    X(hipInit, cuInit)                                                                             \
    X(hipGetDeviceCount, cuDeviceGetCount)                                                         \
    X(hipDeviceGetName, cuDeviceGetName)                                                           \
    X(hipDeviceGetAttribute, cuDeviceGetAttribute)                                                 \
    X(hipDeviceSynchronize, cuCtxSynchronize)                                                      \
    X(hipDeviceTotalMem, cuDeviceTotalMem_v2)                                                      \
    X(hipMemGetInfo, cuMemGetInfo_v2)                                                              \
    X(hipMalloc, cuMemAlloc_v2)                                                                    \
    X(hipFree, cuMemFree_v2)                                                                       \
    X(hipHostMalloc, cuMemHostAlloc)                                                               \
    X(hipMemcpyHtoDAsync, cuMemcpyHtoDAsync_v2)                                                    \
    X(hipMemcpyDtoHAsync, cuMemcpyDtoHAsync_v2)                                                    \
    X(hipMemcpyDtoDAsync, cuMemcpyDtoDAsync_v2)                                                    \
    X(hipMemsetD8Async, cuMemsetD8Async)                                                           \
    X(hipStreamCreateWithFlags, cuStreamCreate)                                                    \
    X(hipStreamSynchronize, cuStreamSynchronize)                                                   \
    X(hipEventCreateWithFlags, cuEventCreate)                                                      \
    X(hipEventRecord, cuEventRecord)                                                               \
    X(hipEventSynchronize, cuEventSynchronize)                                                     \
    X(hipEventElapsedTime, cuEventElapsedTime)                                                     \
    X(hipModuleLoadData, cuModuleLoadData)                                                         \
    X(hipModuleUnload, cuModuleUnload)                                                             \
    X(hipModuleGetFunction, cuModuleGetFunction)                                                   \
    X(hipModuleGetGlobal, cuModuleGetGlobal_v2)                                                    \
    X(hipFuncGetAttribute, cuFuncGetAttribute)                                                     \
    X(hipModuleLaunchKernel, cuLaunchKernel)

typedef struct {
    Vendor vendor;
    void *library;
    int device;
    hipStream_t stream; /* all work goes here, once a device is open */
    void *end_of_extra; /* ends a launch's list of options */
    unsigned coherent;  /* hipHostMalloc's flags for memory that a running kernel sees change */
#define API_MEMBER(hip, cuda) __typeof__(hip) *(hip);
    API_FUNCTIONS(API_MEMBER)
#undef API_MEMBER
} Api;

/* The vendor last loaded. */
extern Api api;

/* Loads and initialises the runtime, and counts its devices; 0 with the reason if it has none. */
int api_load(Vendor vendor, Error **error);

/* Unless `status` is success, returns false with an error that names the `action`. A kernel's fault
 * leaves the GPU context unusable, so that ends the worker. */
bool api_check(hipError_t status, const char *action, Error **error);

/* The rest is where the vendors differ. */

typedef struct {
    char target[64]; /* for the compiler: gfx90a:sramecc+:xnack-, sm_90 */
    int wave;
    int units;
    int64_t shared; /* bytes for one block */
    int64_t block[3];
    int64_t grid[3];
} Traits;

Traits api_traits(int device);

/* Makes the device current, and creates the stream. */
bool api_open(int device, Error **error);

/* The same for another thread, with a stream of its own. */
hipError_t api_open_thread(hipStream_t *stream);

/* Creates an event for timing, which does not flush the GPU's caches. */
bool api_create_event(hipEvent_t *event, Error **error);

/* Lets the function be launched with this much dynamic shared memory. */
bool api_allow_shared(hipFunction_t function, int bytes, Error **error);
