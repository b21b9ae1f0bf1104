#include "run/exec/device_generate.h"

#include "../kernels/include/utility/generate.h"
#include "run/exec/utility.h"

typedef enum {
    ENTRY_GENERATE,
    ENTRY_DECODE,
} Entry;

Elements device_elements(const DeviceTensor *device_tensor)
{
    Layout merged = layout_merged(&device_tensor->spec.layout);
    Elements elements = {.address = device_tensor_address(device_tensor),
                         .coding = format_coding(device_tensor->spec.format),
                         .rank = merged.rank};
    memcpy(elements.shape, merged.shape, sizeof elements.shape);
    memcpy(elements.strides, merged.strides, sizeof elements.strides);
    return elements;
}

bool device_generate_supports(const TensorSpec *spec)
{
    double span = (double)format_bytes(spec->format, layout_span(&spec->layout));
    return spec->generator && generator_recipe(spec->generator)->kind != RECIPE_NONE &&
           !layout_overlaps(&spec->layout) && device_tensor_footprint(spec) >= span;
}

static bool launch(Device *device, Entry entry, Generation job, Error **error)
{
    static const char *const entries[] = {
        [ENTRY_GENERATE] = "generate", [ENTRY_DECODE] = "decode", NULL};
    const Program *program = utility_load(device, "generate.hip", entries, error);
    if (!program)
        return false;
    Step step = utility_step(program, entry, utility_blocks(job.count), &job, sizeof job);
    return device_run(device, (Steps){.items = &step, .count = 1}, error);
}

/* The spare bits of a packed tensor's last byte are zeros. That byte is not filled by itself,
 * because ROCm 5 faults on a short fill at an odd address. */
static bool fill_guard_bytes(const DeviceTensor *device_tensor, Error **error)
{
    Address start = device_tensor_address(device_tensor);
    int64_t bytes = device_tensor->bytes, guard = device_tensor->guard;
    bool spare = device_tensor_has_spare_bits(device_tensor);
    int64_t padded = device_tensor_is_dense(device_tensor) ? 0 : bytes - spare;
    uint8_t byte = device_tensor->guard_byte;
    Step fills[] = {
        {.kind = STEP_FILL, .to = start, .size = spare ? bytes : 0},
        {.kind = STEP_FILL, .to = start - guard, .size = guard + padded, .byte = byte},
        {.kind = STEP_FILL, .to = start + bytes, .size = guard, .byte = byte},
    };
    return device_run(device_tensor->device, (Steps){.items = fills, .count = G_N_ELEMENTS(fills)},
                      error);
}

bool device_generate(const DeviceTensor *device_tensor, Error **error)
{
    const TensorSpec *spec = &device_tensor->spec;
    g_assert(device_generate_supports(spec));
    /* A packed format is stored a word at a time, and the last word may reach into the band. */
    g_assert(spec->format->bits >= 8 || device_tensor->guard > 0);
    Generation job = {.tensor = device_elements(device_tensor),
                      .recipe = *generator_recipe(spec->generator),
                      .count = layout_elements(&spec->layout)};
    return fill_guard_bytes(device_tensor, error) &&
           launch(device_tensor->device, ENTRY_GENERATE, job, error);
}

bool device_generate_values(Device *device, const TensorSpec *spec, int64_t first, int64_t count,
                            Address to, Error **error)
{
    g_assert(device_generate_supports(spec) && to);
    g_assert(first >= 0 && first + count <= layout_elements(&spec->layout));
    Generation job = {.tensor.coding = format_coding(spec->format),
                      .recipe = *generator_recipe(spec->generator),
                      .first = first,
                      .count = count,
                      .doubles = to};
    return launch(device, ENTRY_GENERATE, job, error);
}

bool device_decode(const DeviceTensor *device_tensor, int64_t first, int64_t count, Address to,
                   Error **error)
{
    g_assert(first >= 0 && first + count <= layout_elements(&device_tensor->spec.layout));
    Generation job = {
        .tensor = device_elements(device_tensor), .first = first, .count = count, .doubles = to};
    return launch(device_tensor->device, ENTRY_DECODE, job, error);
}
