/* A device is a GPU or the emulator, reached through a worker process, so that a crash, a hang or
 * a compiler abort costs one call. The worker starts when it is first needed, and again after it
 * has died; its memory and programs die with it.
 *
 * Calls block, and come from one thread at a time. Code or a launch that this device cannot take
 * is an ERROR_UNSUPPORTED. */
#pragma once

#include "base/shm_buffer.h"
#include "device/device_info.h"
#include "device/probe.h"
#include "device/program.h"
#include "device/source_edit.h"
#include "device/step.h"
#include "target/source.h"

#include <jansson.h>

typedef struct {
    DeviceInfo info; /* only `name` (hip, cuda, emu) if it is missing */
    Error *missing;  /* why there is no device of this kind, or NULL */
} DeviceEntry;

/* Every GPU, then every emulated target, in an array that frees them. */
GPtrArray *device_list(void);

typedef struct Device Device;
typedef struct RemoteStore RemoteStore;

/* `name` is as --device takes it; NULL means HIPLENS_DEVICE, else the first GPU, else the
 * emulator. Nothing is started yet. */
Device *device_new(const char *name);
void device_free(Device *device);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Device, device_free)

/* Runs the worker under `command`, such as a debugger, on the user's terminal. Call this before
 * device_start. */
void device_wrap(Device *device, const char *const *command);
bool device_is_wrapped(const Device *device);

/* During a long call, `on_stage` is told what the worker is doing ("preprocessing"). It may be
 * NULL. */
void device_watch(Device *device, void (*on_stage)(const char *stage, void *context),
                  void *context);

/* Starts the worker unless it is running. The other calls need it running. */
const DeviceInfo *device_start(Device *device, Error **error);

/* What the last device_start returned. */
const DeviceInfo *device_info(const Device *device);

/* The arrays that this generation keeps on the device; borrowed. The second is NULL until the first
 * has been called. */
RemoteStore *device_open_store(Device *device, Error **error);
RemoteStore *device_store(const Device *device);

/* A number that changes each time the worker starts. Addresses and programs from an earlier
 * generation are invalid. */
int64_t device_generation(const Device *device);

/* How long one call may run kernels before the worker is killed. */
void device_set_timeout(Device *device, double seconds);

/* From any thread: the call in progress and all later ones fail with ERROR_CANCELLED, until
 * device_resume. The worker is killed unless it answers within a moment. */
void device_cancel(Device *device);
void device_resume(Device *device);
bool device_is_cancelled(const Device *device);

/* What compilers and kernels have printed since the last call; long output is cut short. */
char *device_take_log(Device *device);

/* Adds a line to the log, unless the log has it already. */
void device_note(Device *device, const char *text);

/* Quick when the source and its headers have not changed. A compiler's error has the location and
 * the text of its first diagnostic; the rest is in the log. */
Program *device_compile(Device *device, const Source *source, Error **error);

/* The same for one of hiplens's own sources, which its path alone identifies. It is compiled once,
 * stays loaded, and is borrowed until the generation ends. */
const Program *device_compile_own(Device *device, const Source *source, Error **error);

/* The C++ names of the kernels that the source instantiates by itself, in an array that frees them.
 * Its entries are ignored. */
GPtrArray *device_list_kernels(Device *device, const Source *source, Error **error);

/* Writes a copy of the source with the probes in it, and sets their outcomes. Returns the copy's
 * path, and then the include folders that it needs besides the source's. */
char **device_probe(Device *device, const Source *source, Probe *probes, int count, Error **error);

/* Writes a copy of the source with the edits that are in its files. Returns the copy's path and any
 * more include folders that it needs, or an empty list if no edit is in those files. */
char **device_edit(Device *device, const Source *source, const SourceEdits *edits, Error **error);

/* Only on the emulator. The code that the entries reach, as worker/scan/syntax.h describes it. */
json_t *device_read_syntax(Device *device, const Source *source, Error **error);

/* Compiles for `arch` (gfx942, sm_90) with its vendor's compiler, and appends a ResourceUsage for
 * each entry. This needs no GPU and no device_start, and leaves a running device as it is. */
bool device_inspect(Device *device, const Source *source, const char *arch, GPtrArray *usages,
                    Error **error);

/* The files that the last device_compile read, whether or not it succeeded; NULL-terminated. */
const char *const *device_files(const Device *device);

/* Allocates device memory with unspecified contents, aligned to 256 bytes; 0 on failure. `data` is
 * the part that holds the tensor. It and `label` let a fault name the nearest tensor. The
 * arrays of earlier runs are dropped if that makes room. */
Address device_allocate(Device *device, int64_t size, const char *label, Range data, Error **error);
void device_release(Device *device, Address address);

/* Copy each range of `buffer` to or from the same offset after `address`. */
bool device_upload(Device *device, Address address, const ShmBuffer *buffer, const Range *ranges,
                   int64_t range_count, Error **error);
bool device_download(Device *device, Address address, ShmBuffer *buffer, const Range *ranges,
                     int64_t range_count, Error **error);

/* Runs the steps in order and waits for them. */
bool device_run(Device *device, Steps steps, Error **error);

/* Only on the emulator. `buffer` holds a TrialSheet (device/trials.h) and its records. */
bool device_run_trials(Device *device, Steps steps, const ShmBuffer *buffer, Error **error);

/* Times `steps` together, running `restore` before each sample and outside its span. Returns the
 * samples, as doubles in microseconds. What kernels print meanwhile is dropped. */
GArray *device_time(Device *device, Steps restore, Steps steps, Error **error);

/* Only on the emulator. Compiles the steps' programs with instrumentation, and appends to `sites`
 * a Site (device/trace_buffer.h) for each instrumented place in the code. */
bool device_instrument(Device *device, Steps steps, GArray *sites, Error **error);

/* As device_run, and then fills `buffer` from `address`. The emulator does so after a crash too. */
bool device_run_and_download(Device *device, Steps steps, Address address, const ShmBuffer *buffer,
                             Error **error);

/* As device_run, for instrumented steps. `buffer` holds a TraceBuffer, which after a crash has the
 * events up to the crash. What kernels print is dropped. */
bool device_trace(Device *device, Steps steps, const ShmBuffer *buffer, Error **error);

/* As device_trace, for steps whose programs are on the machine engine. `buffer` holds a
 * RecordingLog (device/recording_log.h). The run ends once the blocks that it lists have. */
bool device_record(Device *device, Steps steps, const ShmBuffer *buffer, Error **error);

/* As device_run, for steps whose programs are on the emulator's machine engine. Returns an array of
 * KernelProfile (device/kernel_profile.h) that frees them. What kernels print is dropped. */
GPtrArray *device_profile(Device *device, Steps steps, Error **error);
