#include "application/application.h"

#include "application/capture_log.h"
#include "application/launch_findings.h"
#include "application/service.h"
#include "base/text.h"
#include "device/simulated_gpu.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    const ApplicationOptions *options;
    ApplicationOutcome *outcome;
    GHashTable *said; /* what need not be said again */
    char **environment;
    CaptureLog *captures;
} Run;

static void set(Run *run, const char *name, const char *value)
{
    run->environment = g_environ_setenv(run->environment, name, value, TRUE);
}

static void prepend(Run *run, const char *name, const char *item, const char *separator)
{
    const char *old = g_environ_getenv(run->environment, name);
    g_autofree char *list = g_strjoin(separator, item, old && *old ? old : NULL, NULL);
    set(run, name, list);
}

/* With rocprofiler-register, ROCm 6.2 and later load no tools unless they are told to. */
static void add_tool(Run *run, const char *library)
{
    prepend(run, "HSA_TOOLS_LIB", library, " ");
    set(run, "HSA_TOOLS_ROCPROFILER_V1_TOOLS", "1");
}

static bool start_simulator(Run *run, Service *service, Error **error)
{
    const ApplicationOptions *options = run->options;
    if (!service_start(service,
                       json_pack("{ss so sb}", "arch", options->simulated->name, "program",
                                 protocol_pack_text(options->command[0]), "trace", options->trace),
                       error))
        return false;
    g_autofree char *library = service_library(service, "hiplens-driver.so", error);
    if (!library)
        return false;
    set(run, SIMULATOR_VARIABLE, service->folder);
    prepend(run, "LD_PRELOAD", library, ":");
    add_tool(run, library);
    /* Each allocation gets pages of its own, with unused addresses around them. */
    set(run, "HSA_DISABLE_FRAGMENT_ALLOCATOR", "1");
    set(run, "HSA_SVM_GUARD_PAGES", text_short("%d", SIMULATED_GUARD / SIMULATED_PAGE).text);
    /* There are no texture units, and no copy engines, so the runtime must copy with kernels. */
    set(run, "HSA_DISABLE_IMAGE", "1");
    set(run, "HSA_ENABLE_SDMA", "0");
    /* AddressSanitizer would refuse a library before its own, and keep the GPU's addresses. */
    prepend(run, "ASAN_OPTIONS", "verify_asan_link_order=0:protect_shadow_gap=0", ":");
    /* These are about the machine's real GPUs. */
    static const char *const others[] = {"ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES",
                                         "CUDA_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL",
                                         "HSA_OVERRIDE_GFX_VERSION"};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        run->environment = g_environ_unsetenv(run->environment, others[i]);
    return true;
}

static bool start_capture(Run *run, Service *service, Error **error)
{
    const CaptureOptions *options = run->options->capture;
    if (!service_start(service,
                       json_pack("{so so sI sI}", "capture", protocol_pack_text(options->folder),
                                 "match", protocol_pack_text(options->match), "max_count",
                                 (json_int_t)options->max_count, "max_bytes",
                                 (json_int_t)options->max_bytes),
                       error))
        return false;
    g_autofree char *library = service_library(service, "hiplens-capture.so", error);
    if (!library)
        return false;
    set(run, CAPTURE_VARIABLE, service->folder);
    add_tool(run, library);
    return true;
}

static void hear_trace(Run *run, const json_t *report, const char *kernel)
{
    run->outcome->launches++;
    g_autoptr(GPtrArray) findings = launch_findings_read(report);
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    for (guint i = 0; i < findings->len; i++) {
        const Finding *finding = findings->pdata[i];
        char *key =
            g_strdup_printf("%s %d %s:%d %s:%d", kernel, finding->kind, finding->location.file,
                            finding->location.line,
                            finding->other_location.file ? finding->other_location.file : "",
                            finding->other_location.line);
        g_ptr_array_add(keys, key);
        if (g_hash_table_contains(run->said, key))
            continue;
        run->outcome->faults++;
        run->options->listener->finding(kernel, finding);
    }
    for (guint i = 0; i < keys->len; i++)
        g_hash_table_add(run->said, keys->pdata[i]);
    if (!json_is_true(json_object_get(report, "undecided")))
        return;
    g_autofree char *note =
        g_strdup_printf("%s reads undefined values, which may be harmless. hiplens cannot tell, "
                        "because it cannot run a launch again that calls printf or malloc.",
                        kernel);
    if (g_hash_table_add(run->said, g_strdup(note)))
        run->options->listener->note(note);
}

static void hear_error(Run *run, const json_t *report, const char *kernel)
{
    g_autoptr(Error) error = protocol_error(json_object_get(report, "error"));
    if (kernel)
        error_prefix(&error,
                     error_is_the_kernels(error) ? "%s faulted: " : "cannot run %s: ", kernel);
    /* An assertion traps in a function of HIP's own, and has printed the user's line. */
    if (error->location.file && strstr(error->location.file, "/hip/amd_detail/"))
        error->location = NO_LOCATION;
    if (error->location.file && !error->location.line) {
        error->location = NO_LOCATION;
        if (!error->advice)
            error_advise(&error, "build with -g to see the line");
    }
    run->outcome->failed |= !error_is_the_kernels(error);
    run->outcome->faults += run->options->trace && error_is_the_kernels(error);
    run->options->listener->error(error);
}

/* False once the worker has gone. */
static bool hear(Run *run, int socket)
{
    g_autoptr(json_t) report = protocol_receive(socket, NULL);
    const char *kind = json_string_value(json_object_get(report, "report"));
    g_autofree char *kernel = protocol_text(json_object_get(report, "kernel"));
    if (g_strcmp0(kind, "trace") == 0)
        hear_trace(run, report, kernel);
    else if (g_strcmp0(kind, "error") == 0)
        hear_error(run, report, kernel);
    else if (g_strcmp0(kind, "capture") == 0)
        capture_log_hear(run->captures, report, kernel);
    run->outcome->has_opened |= g_strcmp0(kind, "opened") == 0;
    run->outcome->has_launched |= g_strcmp0(kind, "launched") == 0;
    return report != NULL;
}

static void restore_signals(void *mask)
{
    sigprocmask(SIG_SETMASK, mask, NULL);
}

/* The terminal sends its own signals to the program too, so only the others are passed on. */
static bool has_ended(Run *run, int signals, GPid program)
{
    struct signalfd_siginfo caught;
    if (read(signals, &caught, sizeof caught) > 0 && caught.ssi_signo != SIGCHLD &&
        caught.ssi_code != SI_KERNEL)
        kill(program, (int)caught.ssi_signo);
    int status = 0;
    if (waitpid(program, &status, WNOHANG) == 0)
        return false;
    run->outcome->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    return true;
}

/* A worker sends its report before it lets the program go on, so none is left once that has ended
 * and the sockets are quiet. */
static void attend(Run *run, const Service *services, int count, int signals, GPid program)
{
    g_autofree struct pollfd *waits = g_new(struct pollfd, count + 1);
    for (int i = 0; i < count; i++)
        waits[i] =
            (struct pollfd){.fd = services[i].process ? services[i].socket : -1, .events = POLLIN};
    struct pollfd *ending = &waits[count];
    *ending = (struct pollfd){.fd = signals, .events = POLLIN};
    while (TEMP_FAILURE_RETRY(poll(waits, count + 1, ending->fd < 0 ? 0 : -1)) > 0) {
        for (int i = 0; i < count; i++)
            if (waits[i].revents && !hear(run, waits[i].fd)) {
                waits[i].fd = -1;
                run->outcome->failed = true;
                run->options->listener->note("the worker ended before the program; unless someone "
                                             "killed it, the machine may be out of memory");
            }
        if (ending->revents && has_ended(run, signals, program))
            ending->fd = -1;
    }
}

static bool run_program(Run *run, const Service *services, int count, Error **error)
{
    sigset_t caught, before;
    sigemptyset(&caught);
    for (const int *number = (const int[]){SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP, 0}; *number;
         number++)
        sigaddset(&caught, *number);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &caught, &before);
    int signals = signalfd(-1, &caught, SFD_CLOEXEC);
    GPid program = 0;
    g_autoptr(GError) failure = NULL;
    if (g_spawn_async(NULL, run->options->command, run->environment,
                      G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD |
                          G_SPAWN_CHILD_INHERITS_STDIN | G_SPAWN_LEAVE_DESCRIPTORS_OPEN,
                      restore_signals, &before, &program, &failure))
        attend(run, services, count, signals, program);
    close(signals);
    restore_signals(&before);
    return !failure || error_set(error, NO_LOCATION, "%s", failure->message);
}

bool application_run(const ApplicationOptions *options, ApplicationOutcome *outcome, Error **error)
{
    *outcome = (ApplicationOutcome){0};
    g_autofree char *path = g_find_program_in_path(options->command[0]);
    if (!path) {
        error_set(error, NO_LOCATION, "there is no program '%s'", options->command[0]);
        return error_advise(error, "name an executable file, as in ./program");
    }
    g_autoptr(GHashTable) said = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Run run = {
        .options = options, .outcome = outcome, .said = said, .environment = g_get_environ()};
    run.captures = options->capture ? capture_log_new(options) : NULL;
    Service services[2] = {0};
    bool started = (!options->capture || start_capture(&run, &services[0], error)) &&
                   (!options->simulated || start_simulator(&run, &services[1], error)) &&
                   run_program(&run, services, G_N_ELEMENTS(services), error);
    for (size_t i = 0; i < G_N_ELEMENTS(services); i++) {
        outcome->failed |= service_was_given_up(&services[i]);
        service_clear(&services[i]);
    }
    outcome->has_saved = started && run.captures && capture_log_sum_up(run.captures);
    g_clear_pointer(&run.captures, capture_log_free);
    g_strfreev(run.environment);
    return started;
}
