/* A reference that is another program, which exchanges .npy files with us through a folder. */
#pragma once

#include "device/device.h"
#include "run/exec/input_data.h"
#include "verify/comparison.h"

typedef struct {
    const Problem *problem;
    double timeout;       /* seconds */
    const Device *device; /* cancelling it stops the command */
} ReferenceCommand;

/* Fills in the Expected of each output that has no `expected` file. */
bool reference_command_run(const ReferenceCommand *reference, const GArray *values, GArray *outputs,
                           Error **error);

/* An output's flat doubles from a .npy file. */
ShmBuffer *reference_command_read(const char *path, const TensorSpec *output, Error **error);

/* The words of the command that are files, such as its script, as absolute paths. */
char **reference_command_files(const KernelSpec *kernel_spec);

/* Adds to a key the command, its files and the params that it is told. */
void reference_command_describe(const Problem *problem, GString *key);
