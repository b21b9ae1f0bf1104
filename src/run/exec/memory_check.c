#include "run/exec/memory_check.h"

#include "run/exec/device_tensor.h"

#include <unistd.h>

static bool fits(const Problem *problem, double needed, double available, const char *whose,
                 const TensorSpec *largest, Error **error)
{
    if (needed <= available)
        return true;
    error_set(error, NO_LOCATION, "this case needs about %s of memory, and %s has %s",
              text_bytes(needed).text, whose, text_bytes(available).text);
    error_advise(error, "use a smaller shape; the largest tensor is %s, %s", largest->name,
                 layout_shape_text(&largest->layout).text);
    return problem_blame_size(problem, largest, error);
}

bool memory_check(const Problem *problem, const DeviceInfo *device, Error **error)
{
    double on_host = 0, on_device = 0, most = -1;
    const TensorSpec *largest = NULL;
    for (int i = 0; i < problem->tensor_count; i++) {
        const TensorSpec *spec = &problem->tensors[i];
        double elements = (double)layout_elements(&spec->layout);
        double host_copy = device_tensor_footprint(spec);
        double doubles = elements * sizeof(double) * (1 + spec->has_magnitude);
        /* The host has two host copies, the doubles and a grade; the device has one host copy, and
         * the reference's doubles. */
        on_host += 2 * host_copy + doubles + (spec->role != ROLE_INPUT ? elements : 0);
        if (spec->role == ROLE_OUTPUT && spec->generator)
            on_host += host_copy + elements * sizeof(double);
        on_device += host_copy + doubles;
        if (host_copy + doubles > most) {
            most = host_copy + doubles;
            largest = spec;
        }
    }
    double host = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    if (!largest)
        return true;
    if (device->emulated)
        return fits(problem, on_host + on_device, host, "this machine", largest, error);
    return fits(problem, on_host, host, "this machine", largest, error) &&
           fits(problem, on_device, (double)device->memory, device->name, largest, error);
}
