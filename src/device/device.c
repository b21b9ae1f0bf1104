#include "device/device.h"

#include "device/compile_retry.h"
#include "device/connection.h"
#include "device/kernel_profile.h"
#include "device/remote_store.h"
#include "device/resource_usage.h"
#include "device/trace_buffer.h"

/* Timeouts in seconds, for a driver or a compiler that hangs. */
enum {
    KERNEL_TIMEOUT = 60,
    DRIVER_TIMEOUT = 300,
    COMPILER_TIMEOUT = 1800,
};

struct Device {
    char *name;
    Connection *connection;
    bool open; /* a worker that only inspects has no device open */
    DeviceInfo info;
    int64_t generation;
    double timeout;
    char **files;
    bool wrapped;
    GHashTable *own_programs; /* of this generation, by path */
    RemoteStore *store;       /* of this generation, or NULL */
};

static void free_entry(void *entry)
{
    error_free(((DeviceEntry *)entry)->missing);
    g_free(entry);
}

static void list_kind(Connection *connection, const char *kind, GPtrArray *entries)
{
    DeviceEntry entry = {0};
    g_autoptr(json_t) answer = NULL;
    if (connection_start(connection, &entry.missing))
        answer = connection_call(
            connection, (Call){.doing = "looking for devices", .timeout = DRIVER_TIMEOUT},
            json_pack("{ss ss}", "call", "list", "kind", kind), &entry.missing);
    if (entry.missing) {
        g_strlcpy(entry.info.name, kind, sizeof entry.info.name);
        g_ptr_array_add(entries, g_memdup2(&entry, sizeof entry));
    }
    const json_t *found = json_object_get(answer, "devices");
    for (size_t i = 0; i < json_array_size(found); i++) {
        entry.info = protocol_info(json_array_get(found, i));
        g_ptr_array_add(entries, g_memdup2(&entry, sizeof entry));
    }
}

GPtrArray *device_list(void)
{
    GPtrArray *entries = g_ptr_array_new_with_free_func(free_entry);
    g_autoptr(Connection) connection = connection_new();
    list_kind(connection, "hip", entries);
    list_kind(connection, "cuda", entries);
    list_kind(connection, "emu", entries);
    return entries;
}

Device *device_new(const char *name)
{
    name = name ? name : g_getenv("HIPLENS_DEVICE");
    Device *device = g_new(Device, 1);
    *device = (Device){.name = name && *name ? g_strdup(name) : NULL,
                       .connection = connection_new(),
                       .timeout = KERNEL_TIMEOUT,
                       .files = g_new0(char *, 1),
                       .own_programs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                                             (GDestroyNotify)program_free)};
    return device;
}

void device_free(Device *device)
{
    if (!device)
        return;
    connection_free(device->connection);
    g_clear_pointer(&device->store, remote_store_unref);
    g_hash_table_unref(device->own_programs);
    g_strfreev(device->files);
    g_free(device->name);
    g_free(device);
}

void device_wrap(Device *device, const char *const *command)
{
    connection_wrap(device->connection, command);
    device->wrapped = command != NULL;
}

bool device_is_wrapped(const Device *device)
{
    return device->wrapped;
}

static void begin_generation(Device *device)
{
    device->open = false;
    device->generation++;
    g_hash_table_remove_all(device->own_programs);
    g_clear_pointer(&device->store, remote_store_unref);
}

const DeviceInfo *device_start(Device *device, Error **error)
{
    if (connection_running(device->connection) && device->open)
        return &device->info;
    device->open = false;
    if (!connection_start(device->connection, error))
        return NULL;
    begin_generation(device);
    g_autoptr(json_t) answer = connection_call(
        device->connection,
        (Call){.doing = "opening the device", .timeout = DRIVER_TIMEOUT, .lasting = true},
        json_pack("{ss so}", "call", "open", "name", protocol_pack_text(device->name)), error);
    if (!connection_succeeded(answer)) {
        connection_stop(device->connection);
        return NULL;
    }
    device->open = true;
    device->info = protocol_info(json_object_get(answer, "info"));
    /* Pins the name, so that a restarted worker cannot fall back to another device if this one has
     * hung. */
    g_free(device->name);
    device->name = g_strdup(device->info.name);
    return &device->info;
}

const DeviceInfo *device_info(const Device *device)
{
    return &device->info;
}

RemoteStore *device_open_store(Device *device, Error **error)
{
    if (!device->store)
        device->store = remote_store_open(device->connection, error);
    return device->store;
}

RemoteStore *device_store(const Device *device)
{
    return device->store;
}

int64_t device_generation(const Device *device)
{
    return device->generation;
}

void device_set_timeout(Device *device, double seconds)
{
    device->timeout = seconds > 0 ? seconds : KERNEL_TIMEOUT;
}

void device_watch(Device *device, void (*on_stage)(const char *stage, void *context), void *context)
{
    connection_watch(device->connection, on_stage, context);
}

void device_cancel(Device *device)
{
    connection_cancel(device->connection);
}

void device_resume(Device *device)
{
    connection_resume(device->connection);
}

bool device_is_cancelled(const Device *device)
{
    return connection_cancelled(device->connection);
}

char *device_take_log(Device *device)
{
    return connection_take_log(device->connection);
}

void device_note(Device *device, const char *text)
{
    compile_retry_note(connection_log(device->connection), text);
}

static Call compiler_call(const char *doing, bool quiet)
{
    const char *setting = g_getenv("HIPLENS_COMPILE_TIMEOUT");
    double seconds = setting ? g_ascii_strtod(setting, NULL) : 0;
    return (Call){.doing = doing,
                  .timeout = seconds > 0 ? seconds : COMPILER_TIMEOUT,
                  .remedy =
                      "if the compiler needs longer, set HIPLENS_COMPILE_TIMEOUT to more seconds",
                  .quiet = quiet};
}

static json_t *compile_once(void *data, json_t *request, const Source *source, Error **error)
{
    Device *device = data;
    json_object_set_new(request, "source", protocol_pack_source(source));
    json_object_set_new(request, "place", protocol_pack_location(source->location));
    json_t *answer =
        connection_call(device->connection, compiler_call("compiling", false), request, error);
    const json_t *files = json_object_get(answer, "files");
    g_strfreev(device->files);
    device->files = json_array_size(files) ? protocol_texts(files)
                                           : g_strdupv((char *[]){(char *)source->path, NULL});
    if (!connection_succeeded(answer))
        error_locate(error, source->location);
    return answer;
}

static json_t *call_compiler(Device *device, json_t *request, const Source *source, Error **error)
{
    Compilation compilation = {.compile = compile_once,
                               .data = device,
                               .request = request,
                               .files = &device->files,
                               .log = connection_log(device->connection)};
    return compile_retry_compile(compilation, source, error);
}

Program *device_compile(Device *device, const Source *source, Error **error)
{
    g_autoptr(json_t) answer =
        call_compiler(device, json_pack("{ss}", "call", "compile"), source, error);
    return connection_succeeded(answer) ? protocol_program(json_object_get(answer, "program"))
                                        : NULL;
}

const Program *device_compile_own(Device *device, const Source *source, Error **error)
{
    Program *program = g_hash_table_lookup(device->own_programs, source->path);
    if (program)
        return program;
    g_autoptr(json_t) answer =
        call_compiler(device, json_pack("{ss sb}", "call", "compile", "pin", true), source, error);
    if (!connection_succeeded(answer))
        return NULL;
    program = protocol_program(json_object_get(answer, "program"));
    g_hash_table_insert(device->own_programs, g_strdup(source->path), program);
    return program;
}

GPtrArray *device_list_kernels(Device *device, const Source *source, Error **error)
{
    g_autoptr(json_t) answer =
        call_compiler(device, json_pack("{ss}", "call", "kernels"), source, error);
    if (!connection_succeeded(answer))
        return NULL;
    g_autofree char **names = protocol_texts(json_object_get(answer, "names"));
    GPtrArray *kernels = g_ptr_array_new_with_free_func(g_free);
    for (char **name = names; *name; name++)
        g_ptr_array_add(kernels, *name);
    return kernels;
}

char **device_probe(Device *device, const Source *source, Probe *probes, int count, Error **error)
{
    json_t *packed = json_array();
    for (const Probe *probe = probes; probe < probes + count; probe++)
        json_array_append_new(packed, json_pack("{so so si}", "place",
                                                protocol_pack_location(probe->location),
                                                "expression", protocol_pack_text(probe->expression),
                                                "number", probe->number));
    g_autoptr(json_t) answer = compile_once(
        device, json_pack("{ss so}", "call", "probe", "probes", packed), source, error);
    if (!connection_succeeded(answer))
        return NULL;
    for (int i = 0; i < count; i++) {
        const json_t *outcome = json_array_get(json_object_get(answer, "outcomes"), i);
        probes[i].placed = json_is_true(outcome);
        probes[i].error = json_is_object(outcome) ? protocol_error(outcome) : NULL;
    }
    return protocol_texts(json_object_get(answer, "paths"));
}

char **device_edit(Device *device, const Source *source, const SourceEdits *edits, Error **error)
{
    json_t *packed = json_array();
    for (const SourceEdit *edit = edits->items; edit < edits->items + edits->count; edit++)
        json_array_append_new(packed,
                              json_pack("{so si si so}", "file", protocol_pack_text(edit->file),
                                        "start", edit->start, "end", edit->end, "text",
                                        protocol_pack_text(edit->text)));
    g_autoptr(json_t) answer = compile_once(
        device,
        json_pack("{ss so sb}", "call", "edit", "edits", packed, "schema", edits->is_schema),
        source, error);
    return connection_succeeded(answer) ? protocol_texts(json_object_get(answer, "paths")) : NULL;
}

json_t *device_read_syntax(Device *device, const Source *source, Error **error)
{
    g_autoptr(json_t) answer =
        compile_once(device, json_pack("{ss}", "call", "syntax"), source, error);
    return connection_succeeded(answer) ? json_incref(json_object_get(answer, "syntax")) : NULL;
}

bool device_inspect(Device *device, const Source *source, const char *arch, GPtrArray *usages,
                    Error **error)
{
    if (!connection_running(device->connection))
        begin_generation(device);
    if (!connection_start(device->connection, error))
        return false;
    g_autoptr(json_t) answer = call_compiler(
        device, json_pack("{ss so}", "call", "inspect", "arch", protocol_pack_text(arch)), source,
        error);
    if (!connection_succeeded(answer))
        return false;
    g_autofree char *listing = protocol_text(json_object_get(answer, "listing"));
    g_autofree char *compiler = protocol_text(json_object_get(answer, "compiler"));
    g_auto(GStrv) names = protocol_texts(json_object_get(answer, "names"));
    return resource_usage_read(listing, source, names, compiler, usages, error);
}

const char *const *device_files(const Device *device)
{
    return (const char *const *)device->files;
}

static Address allocate(Device *device, int64_t size, const char *label, Range data, Error **error)
{
    g_autoptr(json_t) answer = connection_call(
        device->connection,
        (Call){.doing = "allocating memory", .timeout = DRIVER_TIMEOUT, .lasting = true},
        json_pack("{ss sI so sI sI}", "call", "allocate", "size", (json_int_t)size, "label",
                  protocol_pack_text(label), "data_offset", (json_int_t)data.offset, "data_size",
                  (json_int_t)data.size),
        error);
    return protocol_integer(answer, "address");
}

Address device_allocate(Device *device, int64_t size, const char *label, Range data, Error **error)
{
    Error *failure = NULL;
    Address address = allocate(device, size, label, data, &failure);
    if (!address && failure->kind != ERROR_CANCELLED && device->store &&
        remote_store_make_room(device->store)) {
        g_clear_pointer(&failure, error_free);
        address = allocate(device, size, label, data, &failure);
    }
    if (!address)
        error_pass(error, &failure);
    return address;
}

void device_release(Device *device, Address address)
{
    if (address)
        connection_tell(device->connection,
                        json_pack("{ss sI}", "call", "release", "address", (json_int_t)address));
}

static bool transfer(Device *device, const char *call, Address address, const ShmBuffer *buffer,
                     const Range *ranges, int64_t range_count, Error **error)
{
    g_autofree char *packed = g_base64_encode((const guchar *)ranges, range_count * sizeof *ranges);
    g_autoptr(json_t) answer = connection_call(
        device->connection,
        (Call){.doing = "copying a tensor", .timeout = DRIVER_TIMEOUT, .buffer = buffer},
        json_pack("{ss sI sI ss}", "call", call, "address", (json_int_t)address, "size",
                  (json_int_t)buffer->size, "ranges", packed),
        error);
    return connection_succeeded(answer);
}

bool device_upload(Device *device, Address address, const ShmBuffer *buffer, const Range *ranges,
                   int64_t range_count, Error **error)
{
    return transfer(device, "upload", address, buffer, ranges, range_count, error);
}

bool device_download(Device *device, Address address, ShmBuffer *buffer, const Range *ranges,
                     int64_t range_count, Error **error)
{
    return transfer(device, "download", address, buffer, ranges, range_count, error);
}

bool device_run(Device *device, Steps steps, Error **error)
{
    if (!steps.count)
        return true;
    g_autoptr(json_t) answer = connection_call(
        device->connection,
        (Call){.doing = "running the kernel", .timeout = device->timeout, .kernels = true},
        json_pack("{ss so}", "call", "run", "steps", protocol_pack_steps(steps)), error);
    return connection_succeeded(answer);
}

bool device_run_and_download(Device *device, Steps steps, Address address, const ShmBuffer *buffer,
                             Error **error)
{
    g_autofree char *whole =
        g_base64_encode((const guchar *)&(Range){.size = buffer->size}, sizeof(Range));
    Call call = {.doing = "running the kernel",
                 .timeout = device->timeout,
                 .kernels = true,
                 .buffer = buffer};
    g_autoptr(json_t) answer =
        connection_call(device->connection, call,
                        json_pack("{ss so sI sI ss}", "call", "run_and_download", "steps",
                                  protocol_pack_steps(steps), "address", (json_int_t)address,
                                  "size", (json_int_t)buffer->size, "ranges", whole),
                        error);
    return connection_succeeded(answer);
}

bool device_run_trials(Device *device, Steps steps, const ShmBuffer *buffer, Error **error)
{
    Call call = {
        .doing = "trying edits", .timeout = DRIVER_TIMEOUT, .quiet = true, .buffer = buffer};
    g_autoptr(json_t) answer =
        connection_call(device->connection, call,
                        json_pack("{ss so sI}", "call", "trials", "steps",
                                  protocol_pack_steps(steps), "size", (json_int_t)buffer->size),
                        error);
    return connection_succeeded(answer);
}

bool device_instrument(Device *device, Steps steps, GArray *sites, Error **error)
{
    g_autoptr(json_t) answer = connection_call(
        device->connection, compiler_call("compiling for the trace", true),
        json_pack("{ss so}", "call", "instrument", "steps", protocol_pack_steps(steps)), error);
    const json_t *packed = json_object_get(answer, "sites");
    Site site = {0};
    for (size_t i = 0; i < json_array_size(packed); i++) {
        const json_t *entry = json_array_get(packed, i);
        /* A site with no place has that of the one before it. */
        if (json_object_get(entry, "place")) {
            site.location = protocol_location(json_object_get(entry, "place"));
            site.callers = protocol_call_stack(json_object_get(entry, "callers"));
        }
        site.address = (uint32_t)protocol_integer(entry, "address");
        site.flags = (int)protocol_integer(entry, "flags");
        g_array_append_val(sites, site);
    }
    return connection_succeeded(answer);
}

/* Runs the steps under a tool that writes to `buffer`. */
static bool observe(Device *device, const char *name, const char *doing, Steps steps,
                    const ShmBuffer *buffer, Error **error)
{
    Call call = {.doing = doing,
                 .timeout = device->timeout,
                 .kernels = true,
                 .quiet = true,
                 .buffer = buffer};
    g_autoptr(json_t) answer =
        connection_call(device->connection, call,
                        json_pack("{ss so sI}", "call", name, "steps", protocol_pack_steps(steps),
                                  "size", (json_int_t)buffer->size),
                        error);
    return connection_succeeded(answer);
}

bool device_trace(Device *device, Steps steps, const ShmBuffer *buffer, Error **error)
{
    return observe(device, "trace", "tracing the kernel", steps, buffer, error);
}

bool device_record(Device *device, Steps steps, const ShmBuffer *buffer, Error **error)
{
    return observe(device, "record", "recording the kernel", steps, buffer, error);
}

GPtrArray *device_profile(Device *device, Steps steps, Error **error)
{
    Call call = {.doing = "profiling the kernel",
                 .timeout = device->timeout,
                 .kernels = true,
                 .quiet = true};
    g_autoptr(json_t) answer = connection_call(
        device->connection, call,
        json_pack("{ss so}", "call", "profile", "steps", protocol_pack_steps(steps)), error);
    if (!connection_succeeded(answer))
        return NULL;
    const json_t *packed = json_object_get(answer, "kernels");
    GPtrArray *kernels = g_ptr_array_new_with_free_func((GDestroyNotify)kernel_profile_free);
    for (size_t i = 0; i < json_array_size(packed); i++)
        g_ptr_array_add(kernels, kernel_profile_unpack(json_array_get(packed, i)));
    return kernels;
}

GArray *device_time(Device *device, Steps restore, Steps steps, Error **error)
{
    /* The worker reports between samples that it is alive, but not after every short sample. */
    Call call = {.doing = "timing the kernel",
                 .timeout = device->timeout + 2,
                 .kernels = true,
                 .quiet = true};
    g_autoptr(json_t) answer = connection_call(device->connection, call,
                                               json_pack("{ss so so}", "call", "time", "restore",
                                                         protocol_pack_steps(restore), "steps",
                                                         protocol_pack_steps(steps)),
                                               error);
    if (!connection_succeeded(answer))
        return NULL;
    const json_t *packed = json_object_get(answer, "samples");
    GArray *samples = g_array_new(FALSE, FALSE, sizeof(double));
    for (size_t i = 0; i < json_array_size(packed); i++) {
        double sample = json_number_value(json_array_get(packed, i));
        g_array_append_val(samples, sample);
    }
    return samples;
}
