#include "run/exec/utility.h"

#include "base/paths.h"

enum {
    /* Several times what the largest GPU runs at once. */
    MAX_BLOCKS = 1 << 14
};

const Program *utility_load(Device *device, const char *file, const char *const *entries,
                            Error **error)
{
    g_autofree char *folder = paths_data("kernels/include/utility");
    g_autofree char *path = g_build_filename(folder, file, NULL);
    const char *const none[] = {NULL};
    Source source = {.path = path,
                     .entries = entries,
                     .symbols = none,
                     .includes = none,
                     .defines = none,
                     .flags = (const char *const[]){"-ffp-contract=off", NULL},
                     .types = none};
    return device_compile_own(device, &source, error);
}

Step utility_step(const Program *program, int entry, int64_t blocks, void *argument, size_t size)
{
    g_assert(entry < program->signature_count);
    const Signature *signature = &program->signatures[entry];
    g_assert(signature->parameter_count == 1 && (size_t)signature->size == size);
    return (Step){.kind = STEP_LAUNCH,
                  .program = program->id,
                  .entry = entry,
                  .grid = {blocks, 1, 1},
                  .block = {UTILITY_THREADS, 1, 1},
                  .arguments = argument,
                  .size = (int64_t)size};
}

int64_t utility_blocks(int64_t count)
{
    return MIN((count + UTILITY_THREADS - 1) / UTILITY_THREADS, MAX_BLOCKS);
}
