#include "run/exec/memory_check.h"

#include "run/exec/computed_input.h"
#include "run/exec/device_tensor.h"

#include <unistd.h>

static bool fits(const Problem *problem, double needed, double available, const char *whose,
                 const TensorSpec *largest, Error **error)
{
    if (!largest || needed <= available)
        return true;
    error_set(error, NO_LOCATION, "this case needs about %s of memory, and %s has %s",
              text_bytes(needed).text, whose, text_bytes(available).text);
    error_advise(error, "use a smaller shape; the largest tensor is %s, %s", largest->name,
                 layout_shape_text(&largest->layout).text);
    return problem_blame_size(problem, largest, error);
}

typedef struct {
    double own;     /* the kernel's tensors */
    double doubles; /* the reference's */
    double on_host; /* if no tensor stays on the device */
    const Problem *problem;
    const TensorSpec *largest;
} Needs;

static Needs needs_of(const Problem *problem)
{
    Needs needs = {.problem = problem};
    double most = -1;
    for (int i = 0; i < problem->tensor_count; i++) {
        const TensorSpec *spec = &problem->tensors[i];
        double elements = (double)layout_elements(&spec->layout);
        double own = device_tensor_footprint(spec);
        double doubles = elements * sizeof(double) * (1 + spec->has_magnitude);
        needs.own += spec->of_reference ? 0 : own;
        needs.doubles += doubles;
        needs.on_host += 2 * own;
        if (spec->role != ROLE_INPUT)
            needs.on_host += doubles + elements;
        if (spec->generator && !computed_input_suits(spec))
            needs.on_host += elements * sizeof(double);
        if (own + doubles > most) {
            most = own + doubles;
            needs.largest = spec;
        }
    }
    return needs;
}

static bool fits_host(double needed, const Needs *needs, Error **error)
{
    double host = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    return fits(needs->problem, needed, host, "this machine", needs->largest, error);
}

bool memory_check_on_host(const Problem *problem, Error **error)
{
    Needs needs = needs_of(problem);
    return fits_host(needs.on_host, &needs, error);
}

bool memory_check(const Problem *problem, const DeviceInfo *device, Error **error)
{
    Needs needs = needs_of(problem);
    if (device->emulated)
        return fits_host(needs.on_host + needs.own + needs.doubles, &needs, error);
    return fits(problem, needs.own, (double)device->memory, device->name, needs.largest, error) &&
           (problem->reference.source_count || fits_host(needs.on_host, &needs, error));
}
