#include "device/connection.h"

#include "base/paths.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    LOG_HEAD = 128 << 10, /* bytes kept from the start of the log, */
    LOG_TAIL = 8 << 10,   /* and from its end, where a crash has its say */
    GRACE = 250000,       /* microseconds for a cancelled call to end by itself */
};

struct Connection {
    GPid process; /* 0 when there is none */
    int socket;
    int output;
    int cancelled;  /* an eventfd, readable from cancel to resume */
    char **wrapper; /* or NULL */
    GString *log;
    int64_t dropped;                                    /* bytes cut from the log, after its head */
    char *last_line;                                    /* the last line printed during this call */
    void (*on_stage)(const char *stage, void *context); /* or NULL */
    void *context;
};

Connection *connection_new(void)
{
    Connection *connection = g_new(Connection, 1);
    *connection = (Connection){.cancelled = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
                               .log = g_string_new(NULL)};
    return connection;
}

void connection_free(Connection *connection)
{
    if (!connection)
        return;
    connection_stop(connection);
    close(connection->cancelled);
    g_string_free(connection->log, TRUE);
    g_free(connection->last_line);
    g_strfreev(connection->wrapper);
    g_free(connection);
}

void connection_wrap(Connection *connection, const char *const *command)
{
    g_strfreev(connection->wrapper);
    connection->wrapper = g_strdupv((char **)command);
}

void connection_watch(Connection *connection, void (*on_stage)(const char *stage, void *context),
                      void *context)
{
    connection->on_stage = on_stage;
    connection->context = context;
}

static bool readable(int descriptor)
{
    return poll(&(struct pollfd){.fd = descriptor, .events = POLLIN}, 1, 0) > 0;
}

static void note_last_line(Connection *connection, char *text)
{
    /* ROCm follows this line with a map of memory, or with news of a core dump, and then aborts. */
    static const char gpu_fault[] = "Memory access fault by GPU";
    if (!*g_strchomp(text) ||
        (connection->last_line && g_str_has_prefix(connection->last_line, gpu_fault)))
        return;
    const char *newline = strrchr(text, '\n'), *line = strstr(text, gpu_fault);
    if (!line)
        line = newline ? newline + 1 : text;
    g_free(connection->last_line);
    connection->last_line = g_strndup(line, MIN(strcspn(line, "\n"), 300));
}

/* Reads the pipe once, with no loop, so that a kernel that prints endlessly cannot keep the caller
 * here. */
static void read_output(Connection *connection, bool quiet)
{
    char text[(64 << 10) + 1];
    ssize_t size = read(connection->output, text, sizeof text - 1);
    if (size <= 0)
        return;
    for (ssize_t i = 0; i < size; i++)
        if (!text[i])
            text[i] = ' ';
    text[size] = '\0';
    GString *log = connection->log;
    if (!quiet)
        g_string_append_len(log, text, size);
    gssize excess = (gssize)log->len - LOG_HEAD - LOG_TAIL;
    if (excess > 0) {
        g_string_erase(log, LOG_HEAD, excess);
        connection->dropped += excess;
    }
    note_last_line(connection, text);
}

GString *connection_log(Connection *connection)
{
    return connection->log;
}

char *connection_take_log(Connection *connection)
{
    if (connection->dropped) {
        ShortString cut =
            text_short("\n[%s left out]\n", text_bytes((double)connection->dropped).text);
        g_string_insert(connection->log, LOG_HEAD, cut.text);
    }
    /* Shortens compiler output: paths become relative, and the worker's temporary wrapper file is
     * dropped from include stacks. */
    g_autofree char *folder = g_get_current_dir();
    g_autofree char *escaped = g_regex_escape_string(folder, -1);
    g_autofree char *pattern = g_strdup_printf(
        "^In file included from .*/hiplens-\\w{6}/.*\\n|^(?:In file included from )?\\K%s/",
        escaped);
    g_autoptr(GRegex) clutter = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    char *log = g_regex_replace_literal(clutter, connection->log->str, -1, 0, "", 0, NULL);
    g_string_truncate(connection->log, 0);
    connection->dropped = 0;
    return log;
}

/* Closes the socket, which makes the worker exit, just as it does if hiplens dies. Returns its wait
 * status. */
static int hang_up(Connection *connection, bool quiet)
{
    int status = 0;
    shutdown(connection->socket, SHUT_RDWR);
    /* A stopped process would never notice. */
    kill(connection->process, SIGCONT);
    TEMP_FAILURE_RETRY(waitpid(connection->process, &status, 0));
    read_output(connection, quiet);
    close(connection->socket);
    close(connection->output);
    connection->process = 0;
    return status;
}

void connection_stop(Connection *connection)
{
    if (connection->process)
        hang_up(connection, false);
}

bool connection_running(Connection *connection)
{
    /* A worker sends nothing between calls, so a readable socket means that it has exited. */
    if (connection->process && readable(connection->socket))
        connection_stop(connection);
    return connection->process != 0;
}

static bool spawn(Connection *connection, int socket, int output, Error **error)
{
    g_autofree char *path = paths_helper("hiplens-worker");
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (char **word = connection->wrapper; word && *word; word++)
        g_strv_builder_add(builder, *word);
    g_strv_builder_add(builder, path);
    GSpawnFlags flags = G_SPAWN_DO_NOT_REAP_CHILD;
    if (connection->wrapper) {
        g_strv_builder_add(builder, PROTOCOL_WRAPPED);
        flags |= G_SPAWN_SEARCH_PATH | G_SPAWN_CHILD_INHERITS_STDIN;
    }
    g_auto(GStrv) arguments = g_strv_builder_end(builder);
    /* A wrapped worker prints to standard error. It still inherits the log's pipe, so that the pipe
     * stays open. */
    int printed = connection->wrapper ? STDERR_FILENO : output;
    /* On a busy machine, OpenMP's usual long spin costs every launch a time slice or two. */
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "GOMP_SPINCOUNT", "3000", FALSE);
    g_autoptr(GError) failure = NULL;
    if (g_spawn_async_with_pipes_and_fds(NULL, (const char *const *)arguments,
                                         (const char *const *)environment, flags, NULL, NULL, -1,
                                         printed, printed, (int[]){socket, output},
                                         (int[]){PROTOCOL_SOCKET, PROTOCOL_SOCKET + 1}, 2,
                                         &connection->process, NULL, NULL, NULL, &failure))
        return true;
    connection->process = 0;
    error_set(error, NO_LOCATION, "cannot start the worker: %s", failure->message);
    return error_advise(error, "%s",
                        connection->wrapper ? "check the command given to --wrap"
                                            : paths_remedy(path, X_OK));
}

bool connection_start(Connection *connection, Error **error)
{
    if (connection_running(connection))
        return true;
    int sockets[2] = {-1, -1};
    int output[2] = {-1, -1};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0 ||
        pipe2(output, O_CLOEXEC) != 0)
        error_set(error, NO_LOCATION, "cannot start the worker: %s", g_strerror(errno));
    else if (spawn(connection, sockets[1], output[1], error))
        fcntl(output[0], F_SETFL, O_NONBLOCK);
    close(sockets[1]);
    close(output[1]);
    connection->socket = sockets[0];
    connection->output = output[0];
    if (!connection->process) {
        close(sockets[0]);
        close(output[0]);
    }
    return connection->process != 0;
}

static void explain_death(Connection *connection, Call call, Error **error)
{
    /* The worker's supervisor reports a signal as a shell does: 128 plus its number. */
    int status = hang_up(connection, call.quiet);
    int code = WEXITSTATUS(status);
    int signal = WIFSIGNALED(status) ? WTERMSIG(status) : MAX(code - 128, 0);
    if (signal == SIGKILL || signal == SIGTERM) {
        error_set(error, NO_LOCATION, "the worker was killed (SIG%s) while %s",
                  sigabbrev_np(signal), call.doing);
        error_advise(error, "unless someone killed it, the machine may be out of memory");
        return;
    }
    ShortString how = signal ? text_short("crashed (%s)", g_strsignal(signal))
                             : text_short("exited with status %d", code);
    const char *words = connection->last_line;
    error_set_kind(error, call.kernels ? ERROR_FAULT : ERROR_INVALID, NO_LOCATION,
                   "the worker %s while %s%s%s", how.text, call.doing, words ? ": " : "",
                   words ? words : "");
}

static void explain_timeout(Call call, Error **error)
{
    if (!call.kernels) {
        error_set(error, NO_LOCATION, "gave up after %g s of %s", call.timeout, call.doing);
        if (call.remedy)
            error_advise(error, "%s", call.remedy);
        return;
    }
    error_set_kind(error, ERROR_TIMEOUT, NO_LOCATION, "the kernel timed out after %g s",
                   call.timeout);
    error_advise(error, "look for a loop that never ends, or raise --timeout");
}

static json_t *fail_cancelled(Error **error)
{
    error_set_kind(error, ERROR_CANCELLED, NO_LOCATION, "cancelled");
    return NULL;
}

static gint64 deadline_after(double seconds)
{
    return g_get_monotonic_time() + (gint64)(MIN(seconds, 1e9) * G_USEC_PER_SEC);
}

static json_t *await_answer(Connection *connection, Call call, Error **error)
{
    /* The worker may be stopped in a debugger. */
    if (connection->wrapper && !call.kernels)
        call.timeout = 1e6;
    gint64 deadline = deadline_after(call.timeout);
    bool cancelled = false;
    struct pollfd waits[] = {{.fd = connection->socket, .events = POLLIN},
                             {.fd = connection->output, .events = POLLIN},
                             {.fd = connection->cancelled, .events = POLLIN}};
    for (gint64 left; (left = deadline - g_get_monotonic_time()) > 0;) {
        if (poll(waits, cancelled ? 2 : 3, (int)MIN(left / 1000 + 1, G_MAXINT)) <= 0)
            continue;
        if (waits[1].revents)
            read_output(connection, call.quiet);
        if (waits[0].revents) {
            json_t *answer = protocol_receive(connection->socket, NULL);
            if (!answer)
                explain_death(connection, call, error);
            if (!json_object_get(answer, "alive"))
                return answer;
            const char *stage = json_string_value(json_object_get(answer, "stage"));
            if (stage && connection->on_stage)
                connection->on_stage(stage, connection->context);
            json_decref(answer);
            if (!cancelled)
                deadline = deadline_after(call.timeout);
        } else if (!cancelled && waits[2].revents) {
            cancelled = true;
            deadline = g_get_monotonic_time() + GRACE;
            connection_tell(connection, json_pack("{ss}", "call", "interrupt"));
        }
    }
    if (connection->wrapper)
        kill(connection->process, SIGTERM);
    hang_up(connection, call.quiet);
    if (cancelled)
        return fail_cancelled(error);
    explain_timeout(call, error);
    return NULL;
}

json_t *connection_call(Connection *connection, Call call, json_t *request, Error **error)
{
    g_autoptr(json_t) taken = request;
    if (readable(connection->cancelled))
        return fail_cancelled(error);
    if (!connection->process) {
        error_set(error, NO_LOCATION, "the worker stopped before %s", call.doing);
        return NULL;
    }
    g_clear_pointer(&connection->last_line, g_free);
    if (!protocol_send(connection->socket, taken, call.buffer ? call.buffer->descriptor : -1)) {
        explain_death(connection, call, error);
        return NULL;
    }
    g_autoptr(json_t) answer = await_answer(connection, call, error);
    if (!answer)
        return NULL;
    read_output(connection, call.quiet);
    if (json_object_get(answer, "fatal"))
        hang_up(connection, call.quiet);
    if (!call.lasting && readable(connection->cancelled))
        return fail_cancelled(error);
    if (!connection_succeeded(answer) && error && !*error)
        *error = protocol_error(json_object_get(answer, "error"));
    return g_steal_pointer(&answer);
}

bool connection_succeeded(const json_t *answer)
{
    return answer && !json_object_get(answer, "error");
}

void connection_tell(Connection *connection, json_t *request)
{
    if (connection->process)
        protocol_send(connection->socket, request, -1);
    json_decref(request);
}

void connection_cancel(Connection *connection)
{
    eventfd_write(connection->cancelled, 1);
}

void connection_resume(Connection *connection)
{
    eventfd_read(connection->cancelled, &(eventfd_t){0});
}

bool connection_cancelled(const Connection *connection)
{
    return readable(connection->cancelled);
}
