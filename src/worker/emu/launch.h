/* Runs a grid on all cores. A core takes whole blocks. It runs the threads of a block in a plain
 * loop if they never wait for each other, and otherwise as fibers, a wave at a time. */
#pragma once

#include "base/text.h"
#include "emulator/abi.h"
#include "worker/emu/code.h"

enum {
    LAUNCH_MAX_SHARED = 64 << 10,
};

typedef struct {
    const Code *code;
    const Step *step;
    int wave;
    bool traced; /* so on one core, in order */
} Launch;

/* Why the lowest block that stopped did so. */
typedef struct {
    int64_t block; /* -1 if none did */
    int thread;    /* -1 if unknown */
    ErrorKind kind;
    Place place;
    Label reason;
} Crash;

/* Once, before any launch. */
void launch_start(void);

/* False if the launch is refused. A crash is reported in *crash. */
bool launch_run(const Launch *launch, Crash *crash, Error **error);

/* "(1, 2, 0)" for a linear index, without the axes that have one element. */
Label launch_coordinates(int64_t index, const int64_t extents[3]);

/* For code that a kernel has called. */
_Noreturn void launch_stop(ErrorKind kind, Place place, const char *reason);
EmuLane *launch_lane(void);
bool launch_is_private(const void *pointer);
