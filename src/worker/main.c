/* The worker: answers hiplens's requests (device/protocol.h) with one backend. */
#include "base/text.h"
#include "device/protocol.h"
#include "worker/application.h"
#include "worker/channels.h"
#include "worker/common/toolchain.h"
#include "worker/gpu/build.h"
#include "worker/instances.h"
#include "worker/probe/edited_copy.h"
#include "worker/probe/probed_copy.h"
#include "worker/program_cache.h"
#include "worker/sampling.h"
#include "worker/supervisor.h"
#include "worker/syntax_reader.h"
#include "worker/trial_pool.h"
#include "worker/triton.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>

/* The worker frees nothing before it exits, and tracking LLVM's many allocations is slow. A
 * simulated GPU's addresses are in the shadow gap. */
const char *__asan_default_options(void)
{
    return "detect_leaks=0:malloc_context_size=0:quarantine_size_mb=8:protect_shadow_gap=0";
}
#endif

#pragma weak emu_backend

/* In the order of preference. */
static const Backend *const backends[] = {
    &hip_backend,
    &cuda_backend,
#ifdef HAVE_EMULATOR
    &emu_backend,
#endif
    NULL,
};

static const Backend *backend;
static DeviceInfo info;

typedef struct {
    const json_t *request;
    int descriptor;
    json_t *answer;
} Exchange;

static const Backend *find_backend(const char *kind, Error **error)
{
    for (int i = 0; backends[i]; i++)
        if (g_ascii_strcasecmp(backends[i]->name, kind) == 0)
            return backends[i];
    if (g_ascii_strcasecmp(kind, "emu") == 0) {
        error_set(error, NO_LOCATION, "this hiplens was built without the emulator");
        error_advise(error,
                     "install LLVM and clang, 19 or later (Debian: llvm-22-dev clang-22), then "
                     "configure with --enable-emulator and build again");
    } else {
        error_set(error, NO_LOCATION, "unknown device '%s'", kind);
        error_suggest(error, kind, (const char *const[]){"hip", "cuda", "emu", NULL});
    }
    return NULL;
}

static const Backend *default_backend(Error **error)
{
    g_autoptr(GArray) found = g_array_new(FALSE, TRUE, sizeof(DeviceInfo));
    for (int i = 0; backends[i]; i++)
        if ((!backends[i]->likely || backends[i]->likely()) && backends[i]->list(found, NULL))
            return backends[i];
    find_backend("emu", error);
    error_prefix(error, "no GPU was found ('hiplens devices' says why), and ");
    return NULL;
}

static json_t *pack_info(DeviceInfo *device)
{
#ifdef HAVE_EMULATOR
    if (device->emulated) {
        g_autofree char *headers = toolchain_describe_headers(toolchain_rocm());
        g_strlcpy(device->compiler, "clang " EMULATOR_CLANG_VERSION, sizeof device->compiler);
        g_strlcpy(device->headers, headers ? headers : "", sizeof device->headers);
    }
#endif
    if (!device->emulated)
        build_describe(device);
    return protocol_pack_info(device);
}

static bool serve_list(Exchange *exchange, Error **error)
{
    const Backend *kind =
        find_backend(json_string_value(json_object_get(exchange->request, "kind")), error);
    g_autoptr(GArray) found = g_array_new(FALSE, TRUE, sizeof(DeviceInfo));
    if (!kind || !kind->list(found, error))
        return false;
    json_t *devices = json_array();
    for (guint i = 0; i < found->len; i++)
        json_array_append_new(devices, pack_info(&g_array_index(found, DeviceInfo, i)));
    json_object_set_new(exchange->answer, "devices", devices);
    return true;
}

static bool serve_open(Exchange *exchange, Error **error)
{
    g_autofree char *name = protocol_text(json_object_get(exchange->request, "name"));
    char *which = name ? strchr(name, ':') : NULL;
    if (which)
        *which++ = '\0';
    backend = name ? find_backend(name, error) : default_backend(error);
    if (!backend || !backend->open(which, &info, error))
        return false;
    json_object_set_new(exchange->answer, "info", pack_info(&info));
    return true;
}

static Source *requested_source(const Exchange *exchange, Error **error)
{
    Source *source = protocol_source(json_object_get(exchange->request, "source"),
                                     json_object_get(exchange->request, "place"));
    if (access(source->path, R_OK) == 0)
        return source;
    error_set(error, source->location, "cannot read %s: %s", source->path, g_strerror(errno));
    protocol_source_free(source);
    return NULL;
}

static bool serve_compile(Exchange *exchange, Error **error)
{
    Source *source = requested_source(exchange, error);
    if (!source)
        return false;
    g_auto(GStrv) files = NULL;
    const Program *program = program_cache_load(backend, &info, source, &files, error);
    protocol_source_free(source);
    json_object_set_new(exchange->answer, "files", protocol_pack_texts((const char *const *)files));
    if (program && json_is_true(json_object_get(exchange->request, "pin")))
        program_cache_pin(program->id);
    if (program)
        json_object_set_new(exchange->answer, "program", protocol_pack_program(program));
    return program != NULL;
}

static bool serve_kernels(Exchange *exchange, Error **error)
{
    Source *source = requested_source(exchange, error);
    if (!source)
        return false;
    g_auto(GStrv) names = instances_list(&info, source, error);
    protocol_source_free(source);
    json_object_set_new(exchange->answer, "names", protocol_pack_texts((const char *const *)names));
    return names != NULL;
}

static bool serve_probe(Exchange *exchange, Error **error)
{
    Source *source = requested_source(exchange, error);
    if (!source)
        return false;
    const json_t *asked = json_object_get(exchange->request, "probes");
    int count = (int)json_array_size(asked);
    g_autofree Probe *probes = g_new(Probe, count);
    for (int i = 0; i < count; i++) {
        const json_t *packed = json_array_get(asked, i);
        probes[i] = (Probe){.location = protocol_location(json_object_get(packed, "place")),
                            .expression = protocol_text(json_object_get(packed, "expression")),
                            .number = (int)protocol_integer(packed, "number")};
    }
    g_auto(GStrv) paths = probed_copy_write(source, probes, count, error);
    protocol_source_free(source);
    json_t *outcomes = json_array();
    for (Probe *probe = probes; probe < probes + count; probe++) {
        json_array_append_new(outcomes, probe->error ? protocol_pack_error(probe->error)
                                                     : json_boolean(probe->placed));
        error_free(probe->error);
        g_free((char *)probe->expression);
    }
    json_object_set_new(exchange->answer, "outcomes", outcomes);
    json_object_set_new(exchange->answer, "paths", protocol_pack_texts((const char *const *)paths));
    return paths != NULL;
}

static char **write_edited(const Source *source, const json_t *request, Error **error)
{
    g_autoptr(EditedCopy) copy = edited_copy_new(source, error);
    if (!copy)
        return NULL;
    const json_t *edits = json_object_get(request, "edits");
    bool is_touched = false;
    for (size_t i = 0; i < json_array_size(edits); i++) {
        const json_t *packed = json_array_get(edits, i);
        g_autofree char *file = protocol_text(json_object_get(packed, "file"));
        g_autofree char *text = protocol_text(json_object_get(packed, "text"));
        SourceEdit edit = {.file = file,
                           .start = (int)protocol_integer(packed, "start"),
                           .end = (int)protocol_integer(packed, "end"),
                           .text = text};
        is_touched |= edited_copy_replace(copy, &edit);
    }
    bool is_schema = json_is_true(json_object_get(request, "schema"));
    if (!is_touched)
        return g_new0(char *, 1);
    return edited_copy_write(copy, is_schema ? "kernels/include/worker/schema.h" : NULL, error);
}

static bool serve_edit(Exchange *exchange, Error **error)
{
    Source *source = requested_source(exchange, error);
    if (!source)
        return false;
    g_auto(GStrv) paths = write_edited(source, exchange->request, error);
    protocol_source_free(source);
    json_object_set_new(exchange->answer, "paths", protocol_pack_texts((const char *const *)paths));
    return paths != NULL;
}

static bool serve_syntax(Exchange *exchange, Error **error)
{
    Source *source = requested_source(exchange, error);
    if (!source)
        return false;
    json_t *syntax = syntax_reader_run(info.arch, source, error);
    protocol_source_free(source);
    return json_object_set_new(exchange->answer, "syntax", syntax) == 0;
}

static bool answer_listing(const Source *source, void *context, Error **error)
{
    const Exchange *exchange = context;
    g_autofree char *arch = protocol_text(json_object_get(exchange->request, "arch"));
    Provenance provenance = {0};
    g_auto(GStrv) names = NULL;
    Unit unit = {.source = source, .epilogue = source->aliases ? source->aliases : ""};
    g_autoptr(GBytes) text = build_source(&unit, arch, PRODUCT_LISTING, &names, &provenance, error);
    g_autofree char *listing =
        text ? g_strndup(g_bytes_get_data(text, NULL), g_bytes_get_size(text)) : NULL;
    json_object_set_new(exchange->answer, "files",
                        protocol_pack_texts((const char *const *)provenance.files));
    json_object_set_new(exchange->answer, "compiler", protocol_pack_text(provenance.compiler));
    json_object_set_new(exchange->answer, "listing", protocol_pack_text(listing));
    json_object_set_new(exchange->answer, "names", protocol_pack_texts((const char *const *)names));
    g_strfreev(provenance.files);
    g_free(provenance.compiler);
    return listing != NULL;
}

static bool answer_triton_listing(const Source *source, const char *arch, json_t *answer,
                                  Error **error)
{
    g_auto(TritonKernel) kernel = {0};
    bool listed = triton_compile(&kernel, source, arch, true, error);
    json_object_set_new(answer, "files", protocol_pack_texts((const char *const *)kernel.files));
    if (!listed)
        return false;
    g_autofree char *listing =
        g_strndup(g_bytes_get_data(kernel.code, NULL), g_bytes_get_size(kernel.code));
    json_object_set_new(answer, "compiler", protocol_pack_text(kernel.compiler));
    json_object_set_new(answer, "listing", protocol_pack_text(listing));
    json_object_set_new(answer, "names",
                        protocol_pack_texts((const char *[]){kernel.symbol, NULL}));
    return true;
}

static bool serve_inspect(Exchange *exchange, Error **error)
{
    Source *source = requested_source(exchange, error);
    if (!source)
        return false;
    DeviceInfo target = {0};
    g_autofree char *arch = protocol_text(json_object_get(exchange->request, "arch"));
    g_strlcpy(target.arch, arch, sizeof target.arch);
    g_autoptr(GString) notes = g_string_new(NULL);
    bool listed = source->kind == SOURCE_TRITON
                      ? answer_triton_listing(source, arch, exchange->answer, error)
                      : instances_build(&target, source, answer_listing, exchange, notes, error);
    protocol_source_free(source);
    return listed;
}

static bool serve_allocate(Exchange *exchange, Error **error)
{
    const json_t *request = exchange->request;
    g_autofree char *label = protocol_text(json_object_get(request, "label"));
    Range data = {.offset = protocol_integer(request, "data_offset"),
                  .size = protocol_integer(request, "data_size")};
    Address address =
        backend->allocate(MAX(protocol_integer(request, "size"), 1), label, data, error);
    json_object_set_new(exchange->answer, "address", json_integer((json_int_t)address));
    return address != 0;
}

static bool serve_release(Exchange *exchange, Error **error G_GNUC_UNUSED)
{
    backend->release(protocol_integer(exchange->request, "address"));
    return true;
}

static bool serve_channel(Exchange *exchange, Error **error)
{
    return channels_open(backend, exchange->descriptor,
                         json_is_true(json_object_get(exchange->request, "reads")), error);
}

static void *map_buffer(const Exchange *exchange, size_t *size, Error **error)
{
    *size = MAX(protocol_integer(exchange->request, "size"), 1);
    void *data = mmap(NULL, *size, PROT_READ | PROT_WRITE, MAP_SHARED, exchange->descriptor, 0);
    if (data == MAP_FAILED)
        error_set(error, NO_LOCATION, "the worker cannot map %s of memory: %s",
                  text_bytes((double)*size).text, g_strerror(errno));
    return data == MAP_FAILED ? NULL : data;
}

static bool transfer(const Exchange *exchange, bool upload, Error **error)
{
    Address address = protocol_integer(exchange->request, "address");
    size_t size;
    char *data = map_buffer(exchange, &size, error);
    if (!data)
        return false;
    gsize length = 0;
    g_autofree Range *ranges = (Range *)(void *)g_base64_decode(
        json_string_value(json_object_get(exchange->request, "ranges")), &length);
    bool copied = true;
    for (size_t i = 0; copied && i < length / sizeof *ranges; i++) {
        Range range = ranges[i];
        if (range.size)
            copied = upload ? backend->upload(address + range.offset, data + range.offset,
                                              range.size, error)
                            : backend->download(data + range.offset, address + range.offset,
                                                range.size, error);
    }
    munmap(data, size);
    return copied;
}

static bool serve_upload(Exchange *exchange, Error **error)
{
    return transfer(exchange, true, error);
}

static bool serve_download(Exchange *exchange, Error **error)
{
    return transfer(exchange, false, error);
}

static Steps as_steps(const GArray *array)
{
    return (Steps){.items = (const Step *)(void *)array->data, .count = (int)array->len};
}

static bool serve_run(Exchange *exchange, Error **error)
{
    g_autoptr(GArray) steps = protocol_steps(json_object_get(exchange->request, "steps"));
    bool submitted = program_cache_submit(backend, as_steps(steps), error);
    return backend->finish(error) && submitted;
}

static void download_remains(void *exchange)
{
    transfer(exchange, false, NULL);
}

static bool serve_run_and_download(Exchange *exchange, Error **error)
{
    worker_before_abort(download_remains, exchange);
    bool ran = serve_run(exchange, error);
    worker_before_abort(NULL, NULL);
    return ran && serve_download(exchange, error);
}

static bool serve_instrument(Exchange *exchange, Error **error)
{
    g_autoptr(GArray) steps = protocol_steps(json_object_get(exchange->request, "steps"));
    g_autoptr(GPtrArray) modules = program_cache_modules(as_steps(steps));
    json_t *sites = json_array();
    json_object_set_new(exchange->answer, "sites", sites);
    return backend->instrument && backend->instrument(modules, sites, error);
}

static bool serve_trace(Exchange *exchange, Error **error)
{
    size_t size;
    TraceBuffer *buffer = map_buffer(exchange, &size, error);
    if (!buffer)
        return false;
    backend->trace(buffer);
    bool ran = serve_run(exchange, error);
    backend->trace(NULL);
    munmap(buffer, size);
    return ran;
}

static bool serve_profile(Exchange *exchange, Error **error)
{
    g_autoptr(GArray) steps = protocol_steps(json_object_get(exchange->request, "steps"));
    g_autoptr(GPtrArray) modules = program_cache_modules(as_steps(steps));
    if (!backend->begin_profile || !backend->begin_profile(modules, error))
        return false;
    bool ran = serve_run(exchange, error);
    json_object_set_new(exchange->answer, "kernels", backend->end_profile());
    return ran;
}

static bool serve_record(Exchange *exchange, Error **error)
{
    g_autoptr(GArray) steps = protocol_steps(json_object_get(exchange->request, "steps"));
    g_autoptr(GPtrArray) modules = program_cache_modules(as_steps(steps));
    size_t size;
    RecordingLog *log = map_buffer(exchange, &size, error);
    if (!log)
        return false;
    bool ran = backend->begin_recording && backend->begin_recording(modules, log, error);
    if (ran) {
        ran = serve_run(exchange, error);
        backend->end_recording();
    }
    munmap(log, size);
    return ran;
}

/* Tells hiplens periodically that sampling continues, and returns false if hiplens has asked to
 * stop. An interrupt is the only message that hiplens sends during a call. */
static bool still_wanted(void)
{
    static gint64 last_heard;
    if (g_get_monotonic_time() - last_heard > G_USEC_PER_SEC / 10) {
        g_autoptr(json_t) alive = json_pack("{sb}", "alive", true);
        protocol_send(PROTOCOL_SOCKET, alive, -1);
        last_heard = g_get_monotonic_time();
    }
    channels_serve();
    return poll(&(struct pollfd){.fd = PROTOCOL_SOCKET, .events = POLLIN}, 1, 0) <= 0;
}

static bool serve_trials(Exchange *exchange, Error **error)
{
    size_t size;
    TrialSheet *sheet = map_buffer(exchange, &size, error);
    if (!sheet)
        return false;
    g_autoptr(GArray) steps = protocol_steps(json_object_get(exchange->request, "steps"));
    bool ran = trial_pool_run(backend, as_steps(steps), sheet, still_wanted, error);
    munmap(sheet, size);
    return ran;
}

static bool serve_time(Exchange *exchange, Error **error)
{
    g_autoptr(GArray) restore = protocol_steps(json_object_get(exchange->request, "restore"));
    g_autoptr(GArray) steps = protocol_steps(json_object_get(exchange->request, "steps"));
    SamplingJob job = {.backend = backend,
                       .emulated = info.emulated,
                       .restore = as_steps(restore),
                       .steps = as_steps(steps),
                       .proceed = still_wanted};
    g_autoptr(GArray) samples = sampling_measure(&job, error);
    if (!samples)
        return false;
    json_t *packed = json_array();
    for (guint i = 0; i < samples->len; i++)
        json_array_append_new(packed, json_real(g_array_index(samples, double, i)));
    json_object_set_new(exchange->answer, "samples", packed);
    return true;
}

static bool serve_application(Exchange *exchange, Error **error)
{
    return application_serve(exchange->request, error);
}

/* An "interrupt" that arrives after its call has ended matches nothing here. */
static const struct {
    const char *name;
    bool (*serve)(Exchange *exchange, Error **error);
    bool unanswered;
} calls[] = {
    {"list", serve_list},
    {"open", serve_open},
    {"application", serve_application},
    {"compile", serve_compile},
    {"kernels", serve_kernels},
    {"probe", serve_probe},
    {"edit", serve_edit},
    {"syntax", serve_syntax},
    {"inspect", serve_inspect},
    {"allocate", serve_allocate},
    {"release", serve_release, .unanswered = true},
    {"channel", serve_channel},
    {"upload", serve_upload},
    {"download", serve_download},
    {"run", serve_run},
    {"run_and_download", serve_run_and_download},
    {"trials", serve_trials},
    {"time", serve_time},
    {"instrument", serve_instrument},
    {"trace", serve_trace},
    {"profile", serve_profile},
    {"record", serve_record},
};

static void serve(const json_t *request, int descriptor)
{
    const char *name = json_string_value(json_object_get(request, "call"));
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++) {
        if (g_strcmp0(name, calls[i].name) != 0)
            continue;
        g_autoptr(json_t) answer = json_object();
        g_autoptr(Error) error = NULL;
        if (!calls[i].serve(
                &(Exchange){.request = request, .descriptor = descriptor, .answer = answer},
                &error)) {
            error_set(&error, NO_LOCATION, "the device could not %s", name);
            json_object_set_new(answer, "error", protocol_pack_error(error));
        }
        fflush(stdout);
        if (!calls[i].unanswered)
            protocol_send(PROTOCOL_SOCKET, answer, -1);
    }
}

int main(int argc, char **argv)
{
    struct stat status;
    if (fstat(PROTOCOL_SOCKET, &status) != 0 || !S_ISSOCK(status.st_mode)) {
        fputs("hiplens-worker is started by hiplens\n", stderr);
        return 2;
    }
    fcntl(PROTOCOL_SOCKET, F_SETFD, FD_CLOEXEC);
    bool wrapped = argc > 1 && g_str_equal(argv[1], PROTOCOL_WRAPPED);
    if (wrapped)
        supervisor_skip();
    else
        supervisor_start(PROTOCOL_SOCKET);
    /* Line buffering keeps what a kernel printed just before a crash or a hang. */
    setvbuf(stdout, NULL, _IOLBF, 0);
    /* Exceeding a file size limit should fail one cache write, and not kill the worker. */
    signal(SIGXFSZ, SIG_IGN);
    for (;;) {
        int descriptor = -1;
        channels_serve_until(PROTOCOL_SOCKET);
        g_autoptr(json_t) request = protocol_receive(PROTOCOL_SOCKET, &descriptor);
        /* A profiler writes its report only if the process exits normally. */
        if (!request && wrapped)
            return 0;
        if (!request)
            _exit(0);
        serve(request, descriptor);
        if (descriptor >= 0)
            close(descriptor);
    }
}
