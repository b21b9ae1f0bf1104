/* The interface that each kind of device implements. A worker opens one device, once, so a backend
 * may keep its state in static variables. Kernels and compilers print to standard output and
 * standard error, which become the log. */
#pragma once

#include "device/program.h"
#include "device/recording_log.h"
#include "device/trace_buffer.h"
#include "worker/common/notify.h"

#include <jansson.h>

/* Loaded code; each backend defines it. */
typedef struct Module Module;

typedef struct {
    const Source *source;
    /* Device code to compile after the source's text, in the same translation unit. It defines the
     * reflection kernel (reflect.h), which is the last of the source's entries. */
    const char *epilogue;
    GString *notes;   /* gets what the log should say each time the code is used; or NULL */
    GString *printed; /* the compiler's last output, which another compilation does not repeat; or
                         NULL */
    GBytes *object;   /* the code of a SOURCE_OBJECT, whose entries are spelled as it spells them */
} Unit;

/* What a compilation read and used. The caller frees it, after a failure too. */
typedef struct {
    char **files; /* the source and its headers, system ones aside */
    char *compiler;
} Provenance;

typedef struct {
    const char *name;

    /* Optional. A quick test for such a device: if it is false, choosing the default device skips
     * the slower `list`. */
    bool (*likely)(void);

    /* Appends a DeviceInfo for each device, or says why there is none. */
    bool (*list)(GArray *found, Error **error);

    /* `which` is what follows the colon in the device's name, or NULL. */
    bool (*open)(const char *which, DeviceInfo *info, Error **error);

    Module *(*compile)(const Unit *unit, Provenance *provenance, Error **error);
    void (*unload)(Module *module);

    /* Optional: what the code of the first `entry_count` entries shows. */
    CodeFacts (*facts)(const Module *module, int entry_count);

    Address (*allocate)(int64_t size, const char *label, Range data, Error **error);
    void (*release)(Address address);
    bool (*upload)(Address to, const void *from, int64_t size, Error **error);
    bool (*download)(void *to, Address from, int64_t size, Error **error);

    /* A download by a second thread, which does not wait for what was submitted. */
    bool (*read)(void *to, Address from, int64_t size);

    /* Runs or queues a step of any kind. `module` is the step's program, if it has one. */
    bool (*submit)(Module *module, const Step *step, Error **error);

    /* Waits for all that was submitted. */
    bool (*finish)(Error **error);

    /* These time the steps that are submitted between them. stop_timer waits for those steps. */
    bool (*start_timer)(Error **error);
    bool (*stop_timer)(double *microseconds, Error **error);

    /* The emulator's. `instrument` readies these modules for traces, and lists their sites. Steps
     * are traced from a call of `trace` until one with NULL. */
    bool (*instrument)(const GPtrArray *modules, json_t *sites, Error **error);
    void (*trace)(TraceBuffer *buffer);

    /* The emulator's too. The steps between these calls are profiled, and they use these modules.
     * `end_profile` returns an array of each packed KernelProfile. */
    bool (*begin_profile)(const GPtrArray *modules, Error **error);
    json_t *(*end_profile)(void);

    /* And the same for a recording, which goes to `log`. */
    bool (*begin_recording)(const GPtrArray *modules, RecordingLog *log, Error **error);
    void (*end_recording)(void);

    /* The emulator's too. From now on a kernel's crash is only an error, though the kernel may have
     * overwritten any memory of this process. */
    void (*outlive_faults)(void);
} Backend;

extern const Backend hip_backend;
extern const Backend cuda_backend;
extern const Backend emu_backend;
