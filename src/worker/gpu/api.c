#include "worker/gpu/api.h"

#include "base/text.h"
#include "worker/common/backend.h"

#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

/* CUDA's attribute numbers. They are part of the driver's ABI, so CUDA's header is not needed. */
enum {
    CUDA_MAX_BLOCK_X = 2,
    CUDA_MAX_GRID_X = 5,
    CUDA_WARP_SIZE = 10,
    CUDA_MULTIPROCESSORS = 16,
    CUDA_CAPABILITY_MAJOR = 75,
    CUDA_CAPABILITY_MINOR = 76,
    CUDA_MAX_SHARED_OPT_IN = 97,
    CUDA_FUNCTION_MAX_DYNAMIC_SHARED = 8,
};

/* hipEventDisableSystemFence, which the first releases of ROCm 5 neither define nor accept. */
enum {
    EVENT_WITHOUT_FENCE = 0x20000000,
};

/* hipDeviceProp_t in the two layouts that ROCm has had. */
enum {
    ARCH_NAME_ROCM_5 = 396,
    ARCH_NAME_ROCM_6 = 1160,
    PROPERTIES_ROOM = 8192, /* well above the size of either */
};
G_STATIC_ASSERT(offsetof(hipDeviceProp_t, gcnArchName) == ARCH_NAME_ROCM_5 ||
                offsetof(hipDeviceProp_t, gcnArchName) == ARCH_NAME_ROCM_6);

Api api;

static const struct {
    const char *names[2]; /* by vendor */
    size_t offset;
} functions[] = {
#define API_ROW(hip, cuda) {{#hip, #cuda}, offsetof(Api, hip)},
    API_FUNCTIONS(API_ROW)
#undef API_ROW
};

static const struct {
    const char *const *libraries;
    const char *what;
    const char *remedy;
} runtimes[] = {
    [VENDOR_AMD] = {(const char *const[]){"libamdhip64.so.7", "libamdhip64.so.6",
                                          "libamdhip64.so.5", NULL},
                    "the HIP runtime (libamdhip64)",
                    "for an AMD GPU, install ROCm 5 to 7, or set ROCM_PATH"},
    [VENDOR_NVIDIA] = {(const char *const[]){"libcuda.so.1", NULL},
                       "the CUDA driver (libcuda.so.1)", "for an NVIDIA GPU, install its driver"},
};

static const char *status_text(hipError_t status)
{
    const char *text = NULL;
    if (api.vendor == VENDOR_AMD) {
        __typeof__(hipGetErrorString) *describe = dlsym(api.library, "hipGetErrorString");
        text = describe(status);
    } else {
        int (*describe)(int, const char **) = dlsym(api.library, "cuGetErrorString");
        describe(status, &text);
    }
    return text ? text : "unknown error";
}

static void advise_on_amd(Error **error)
{
    if (access("/dev/kfd", F_OK) != 0)
        error_advise(error,
                     "/dev/kfd is missing: the amdgpu driver is not loaded, or this container "
                     "was not given the GPU");
    else if (access("/dev/kfd", R_OK | W_OK) != 0)
        error_advise(error,
                     "you lack permission to open /dev/kfd: join the render and video groups");
    else
        error_advise(error, "check HIP_VISIBLE_DEVICES and ROCR_VISIBLE_DEVICES, and run rocminfo");
}

static bool fill_table(Vendor vendor, Error **error)
{
    g_autofree char *why = NULL;
    void *library =
        toolkit_library(vendor, runtimes[vendor].libraries, functions[0].names[vendor], &why);
    if (!library) {
        error_set(error, NO_LOCATION, "%s %s%s", runtimes[vendor].what,
                  why ? "does not load: " : "was not found", why ? why : "");
        return error_advise(error, "%s", runtimes[vendor].remedy);
    }
    bool amd = vendor == VENDOR_AMD;
    api = (Api){.vendor = vendor,
                .library = library,
                .end_of_extra = amd ? HIP_LAUNCH_PARAM_END : NULL,
                .coherent = hipHostMallocMapped | (amd ? hipHostMallocCoherent : 0)};
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
        void *function = dlsym(library, functions[i].names[vendor]);
        if (!function)
            return error_set(error, NO_LOCATION, "%s lacks %s", runtimes[vendor].what,
                             functions[i].names[vendor]);
        memcpy((char *)&api + functions[i].offset, &function, sizeof function);
    }
    return true;
}

int api_load(Vendor vendor, Error **error)
{
    if (!fill_table(vendor, error))
        return 0;
    int count = 0;
    hipError_t status = api.hipInit(0);
    /* With no GPU, hipInit's error varies between releases, and hipGetDeviceCount's does not. */
    if (status == hipSuccess || vendor == VENDOR_AMD)
        status = api.hipGetDeviceCount(&count);
    if (status == hipSuccess && count > 0)
        return count;
    error_set(error, NO_LOCATION, "%s finds no device: %s", runtimes[vendor].what,
              status_text(status ? status : hipErrorNoDevice));
    if (vendor == VENDOR_AMD)
        advise_on_amd(error);
    else
        error_advise(error, "check CUDA_VISIBLE_DEVICES, and run nvidia-smi");
    return 0;
}

/* Both vendors number these alike: 714 to 718 are CUDA's stack, instruction, alignment, address
 * space and program counter errors. */
static bool is_fault(hipError_t status)
{
    return status == hipErrorIllegalAddress || status == hipErrorLaunchTimeOut ||
           status == hipErrorAssert || (status >= 714 && status <= hipErrorLaunchFailure);
}

bool api_check(hipError_t status, const char *action, Error **error)
{
    if (status == hipSuccess)
        return true;
    if (is_fault(status)) {
        Error *fault = NULL;
        error_set_kind(&fault, ERROR_FAULT, NO_LOCATION, "the kernel faulted: %s",
                       status_text(status));
        error_advise(&fault, status == hipErrorAssert
                                 ? "the log has the assertion"
                                 : "--device emu --trace can name the line and the thread");
        worker_abort(fault);
    }
    return error_set_kind(
        error, status == hipErrorLaunchOutOfResources ? ERROR_UNSUPPORTED : ERROR_INVALID,
        NO_LOCATION, "cannot %s: %s", action, status_text(status));
}

static int attribute(int device, hipDeviceAttribute_t hip, int cuda)
{
    int value = 0;
    api.hipDeviceGetAttribute(&value, api.vendor == VENDOR_AMD ? hip : (hipDeviceAttribute_t)cuda,
                              device);
    return value;
}

/* Reads gcnArchName. ROCm 6 changed the layout of hipDeviceProp_t and added a function for the new
 * layout. The runtime need not match the header that hiplens was built with, so both are given
 * here. */
static void read_amd_target(int device, Traits *traits)
{
    static const struct {
        const char *function;
        size_t offset; /* of gcnArchName */
    } layouts[] = {
        {.function = "hipGetDevicePropertiesR0600", .offset = ARCH_NAME_ROCM_6},
        {.function = "hipGetDeviceProperties", .offset = ARCH_NAME_ROCM_5},
    };
    g_strlcpy(traits->target, "unknown", sizeof traits->target);
    for (size_t i = 0; i < G_N_ELEMENTS(layouts); i++) {
        hipError_t (*get)(void *, int) = dlsym(api.library, layouts[i].function);
        if (!get)
            continue;
        g_autofree char *properties = g_malloc0(PROPERTIES_ROOM);
        if (get(properties, device) == hipSuccess)
            g_strlcpy(traits->target, properties + layouts[i].offset, sizeof traits->target);
        return;
    }
}

Traits api_traits(int device)
{
    Traits traits = {
        .wave = attribute(device, hipDeviceAttributeWarpSize, CUDA_WARP_SIZE),
        .units = attribute(device, hipDeviceAttributeMultiprocessorCount, CUDA_MULTIPROCESSORS),
        .shared =
            attribute(device, hipDeviceAttributeMaxSharedMemoryPerBlock, CUDA_MAX_SHARED_OPT_IN),
    };
    for (int axis = 0; axis < 3; axis++) {
        traits.block[axis] =
            attribute(device, hipDeviceAttributeMaxBlockDimX + axis, CUDA_MAX_BLOCK_X + axis);
        traits.grid[axis] =
            attribute(device, hipDeviceAttributeMaxGridDimX + axis, CUDA_MAX_GRID_X + axis);
    }
    if (api.vendor == VENDOR_AMD)
        read_amd_target(device, &traits);
    else
        g_snprintf(
            traits.target, sizeof traits.target, "sm_%d%d",
            attribute(device, hipDeviceAttributeComputeCapabilityMajor, CUDA_CAPABILITY_MAJOR),
            attribute(device, hipDeviceAttributeComputeCapabilityMinor, CUDA_CAPABILITY_MINOR));
    return traits;
}

static hipError_t make_current(int device)
{
    if (api.vendor == VENDOR_AMD)
        return ((__typeof__(hipSetDevice) *)dlsym(api.library, "hipSetDevice"))(device);
    hipError_t (*retain)(hipCtx_t *, int) = dlsym(api.library, "cuDevicePrimaryCtxRetain");
    hipError_t (*set_current)(hipCtx_t) = dlsym(api.library, "cuCtxSetCurrent");
    hipCtx_t context = NULL;
    hipError_t status = retain(&context, device);
    return status ? status : set_current(context);
}

hipError_t api_open_thread(hipStream_t *stream)
{
    hipError_t status = make_current(api.device);
    return status ? status : api.hipStreamCreateWithFlags(stream, hipStreamNonBlocking);
}

bool api_open(int device, Error **error)
{
    api.device = device;
    return api_check(api_open_thread(&api.stream), "open the GPU", error);
}

bool api_create_event(hipEvent_t *event, Error **error)
{
    if (api.vendor == VENDOR_AMD && !api.hipEventCreateWithFlags(event, EVENT_WITHOUT_FENCE))
        return true;
    return api_check(api.hipEventCreateWithFlags(event, 0), "create an event", error);
}

bool api_allow_shared(hipFunction_t function, int bytes, Error **error)
{
    if (api.vendor == VENDOR_AMD)
        return true;
    hipError_t (*set)(hipFunction_t, int, int) = dlsym(api.library, "cuFuncSetAttribute");
    return api_check(set(function, CUDA_FUNCTION_MAX_DYNAMIC_SHARED, bytes),
                     "reserve shared memory", error);
}
