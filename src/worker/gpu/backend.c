/* The hip and cuda backends, which differ only in the library that fills the table. */
#include "base/paths.h"
#include "base/text.h"
#include "worker/gpu/memory.h"
#include "worker/gpu/module.h"

#include <string.h>
#include <unistd.h>

static Traits traits;

/* A spinning kernel blocks the stream while the events and steps are queued behind it. The time
 * between the events then includes none of the host's launch overhead. */
static struct {
    Module *hold;
    volatile unsigned *released; /* the last ticket that may go */
    unsigned ticket;
    hipEvent_t start;
    hipEvent_t stop;
} timer;

static const char *kind(Vendor vendor)
{
    return vendor == VENDOR_AMD ? hip_backend.name : cuda_backend.name;
}

static DeviceInfo describe(int device)
{
    Traits found = api_traits(device);
    size_t memory = 0;
    api.hipDeviceTotalMem(&memory, device);
    DeviceInfo info = {.wave = found.wave, .units = found.units, .memory = (int64_t)memory};
    g_snprintf(info.name, sizeof info.name, "%s:%d", kind(api.vendor), device);
    g_snprintf(info.arch, sizeof info.arch, "%.*s", (int)strcspn(found.target, ":"), found.target);
    api.hipDeviceGetName(info.model, sizeof info.model - 1, device);
    if (!info.model[0])
        g_strlcpy(info.model, info.arch, sizeof info.model);
    return info;
}

static bool list(Vendor vendor, GArray *found, Error **error)
{
    int count = api_load(vendor, error);
    for (int device = 0; device < count; device++) {
        DeviceInfo info = describe(device);
        g_array_append_val(found, info);
    }
    return count > 0;
}

static bool open_device(Vendor vendor, const char *which, DeviceInfo *info, Error **error)
{
    int count = api_load(vendor, error);
    if (!count)
        return false;
    gint64 device = 0;
    if (which && !g_ascii_string_to_signed(which, 10, 0, count - 1, &device, NULL)) {
        error_set(error, NO_LOCATION, "there is no device %s:%s", kind(vendor), which);
        return error_advise(error, "the last device is %s:%d", kind(vendor), count - 1);
    }
    traits = api_traits((int)device);
    *info = describe((int)device);
    return api_open((int)device, error);
}

static Module *compile(const Unit *unit, Provenance *provenance, Error **error)
{
    return module_load(unit, &traits, provenance, error);
}

static bool submit(Module *module, const Step *step, Error **error)
{
    void *to = memory_pointer(step->to);
    switch (step->kind) {
    case STEP_LAUNCH:
        return module_launch(module, step, error);
    case STEP_FILL:
        return api_check(api.hipMemsetD8Async(to, step->byte, step->size, api.stream),
                         "fill memory", error);
    case STEP_COPY:
        return api_check(
            api.hipMemcpyDtoDAsync(to, memory_pointer(step->from), step->size, api.stream),
            "copy memory", error);
    case STEP_RESET:
        return module_reset(module, error);
    case STEP_SYMBOL:
        return module_fill_symbol(module, step, error);
    }
    return false;
}

/* A launcher may have used streams of its own. */
static bool finish(Error **error)
{
    return api_check(api.hipDeviceSynchronize(), "run the kernel", error);
}

static bool prepare_timer(Error **error)
{
    if (!api_check(
            api.hipHostMalloc((void **)&timer.released, sizeof *timer.released, api.coherent),
            "pin memory", error) ||
        !api_create_event(&timer.start, error) || !api_create_event(&timer.stop, error))
        return false;
    *timer.released = timer.ticket;
    g_autofree char *path = paths_data("kernels/include/worker/hold.hip");
    const char *const none[] = {NULL};
    Source source = {.path = path,
                     .entries = (const char *const[]){"hold", NULL},
                     .symbols = none,
                     .includes = none,
                     .defines = none,
                     .flags = none,
                     .types = none};
    Provenance provenance = {0};
    timer.hold = compile(&(Unit){.source = &source, .epilogue = ""}, &provenance, error);
    g_strfreev(provenance.files);
    g_free(provenance.compiler);
    return timer.hold != NULL;
}

static bool start_timer(Error **error)
{
    if (!timer.hold && !prepare_timer(error))
        return false;
    struct {
        volatile unsigned *released;
        uint64_t ticket;
    } arguments = {timer.released, ++timer.ticket};
    Step hold = {
        .grid = {1, 1, 1}, .block = {1, 1, 1}, .arguments = &arguments, .size = sizeof arguments};
    return module_launch(timer.hold, &hold, error) &&
           api_check(api.hipEventRecord(timer.start, api.stream), "start the timer", error);
}

static bool stop_timer(double *microseconds, Error **error)
{
    hipError_t status = api.hipEventRecord(timer.stop, api.stream);
    __atomic_store_n(timer.released, timer.ticket, __ATOMIC_SEQ_CST);
    float milliseconds = 0;
    if (!api_check(status, "stop the timer", error) || !finish(error) ||
        !api_check(api.hipEventElapsedTime(&milliseconds, timer.start, timer.stop),
                   "read the timer", error))
        return false;
    *microseconds = milliseconds * 1e3;
    return true;
}

/* /dev/dxg is the GPU device under WSL. */
static bool hip_likely(void)
{
    return access("/dev/kfd", F_OK) == 0 || access("/dev/dxg", F_OK) == 0;
}

static bool hip_list(GArray *found, Error **error)
{
    return list(VENDOR_AMD, found, error);
}

static bool hip_open(const char *which, DeviceInfo *info, Error **error)
{
    return open_device(VENDOR_AMD, which, info, error);
}

static bool cuda_list(GArray *found, Error **error)
{
    return list(VENDOR_NVIDIA, found, error);
}

static bool cuda_open(const char *which, DeviceInfo *info, Error **error)
{
    return open_device(VENDOR_NVIDIA, which, info, error);
}

#define SHARED_FUNCTIONS                                                                           \
    .compile = compile, .unload = module_unload, .allocate = memory_allocate,                      \
    .release = memory_release, .upload = memory_upload, .download = memory_download,               \
    .read = memory_read, .submit = submit, .finish = finish, .start_timer = start_timer,           \
    .stop_timer = stop_timer

const Backend hip_backend = {
    .name = "hip", .likely = hip_likely, .list = hip_list, .open = hip_open, SHARED_FUNCTIONS};
const Backend cuda_backend = {
    .name = "cuda", .list = cuda_list, .open = cuda_open, SHARED_FUNCTIONS};
