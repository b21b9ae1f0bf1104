/* How to run a case. */
#pragma once

#include "run/result.h"

enum {
    DEFAULT_TIMEOUT = 60
};

typedef struct {
    EngineChoice engine; /* for the kernel under test; a reference is always on ENGINE_AUTO */
    bool timing;
    bool trace; /* from a GPU, the run moves to the emulated target that is most like it */
    /* It runs on the machine engine, to which it moves from an AMD GPU. A case that fails is
     * profiled too, but not one that faults. */
    bool profile;
    Writer watch;      /* from an earlier trace of the case: the thread to record the reads of */
    bool verdict_only; /* no findings but those that decide the verdict, for sweeps and searches */
    int repeat;        /* launches to compare bit for bit; 0 or 1 for none */
    const SourceEdits *edits; /* to run the kernel with, or NULL */
    double timeout;           /* seconds for one run of the kernel; 0 for the default */

    /* Optional, and called on the runner's thread. `on_stage` names what is starting
     * ("compiling"). `on_result` lends a result as soon as the verdict is known, when findings or
     * timing are still to come. `on_pass` lends a pass on the emulator, before the
     * trace that was not asked for. That only puts warnings before its findings. */
    void (*on_stage)(const char *stage, void *context);
    void (*on_result)(Result *result, void *context);
    void (*on_pass)(const Result *result, void *context);
    void *context;
} RunOptions;
