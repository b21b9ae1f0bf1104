#include "worker/channels.h"

#include "device/channel_protocol.h"
#include "device/protocol.h"
#include "worker/program_cache.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

typedef struct {
    const Backend *backend;
    int socket;
    void *window;
    Address scratch; /* of the query socket */
} Server;

static Server reads, queries = {.socket = -1};

static bool run_query(const Server *server, ChannelRequest *request)
{
    const Backend *backend = server->backend;
    memcpy(request->argument, &server->scratch, sizeof server->scratch);
    Step steps[] = {
        {.kind = STEP_FILL, .to = server->scratch, .size = request->has_input ? 0 : request->size},
        {.kind = STEP_LAUNCH,
         .program = request->program,
         .entry = request->entry,
         .grid = {request->blocks, 1, 1},
         .block = {request->threads, 1, 1},
         .arguments = request->argument,
         .size = request->argument_size},
    };
    if (request->has_input &&
        !backend->upload(server->scratch, server->window, request->size, NULL))
        return false;
    g_autoptr(Error) error = NULL;
    bool submitted = program_cache_submit(
        backend, (Steps){.items = steps, .count = G_N_ELEMENTS(steps)}, &error);
    return backend->finish(&error) && submitted &&
           (!request->size ||
            backend->download(server->window, server->scratch, request->size, NULL));
}

static uint64_t answer_to(const Server *server, ChannelRequest *request)
{
    const Backend *backend = server->backend;
    switch (request->call) {
    case CHANNEL_READ:
        return backend->read(server->window, request->address, request->size);
    case CHANNEL_ALLOCATE:
        return backend->allocate(request->size, request->argument,
                                 (Range){.offset = 0, .size = request->size}, NULL);
    case CHANNEL_RELEASE:
        backend->release(request->address);
        return 0;
    case CHANNEL_QUERY:
        return run_query(server, request);
    }
    return 0;
}

/* False once hiplens has closed the socket. */
static bool serve_one(const Server *server)
{
    ChannelRequest request;
    if (TEMP_FAILURE_RETRY(recv(server->socket, &request, sizeof request, 0)) <= 0)
        return false;
    uint64_t answer = answer_to(server, &request);
    if (request.call != CHANNEL_RELEASE)
        send(server->socket, &answer, sizeof answer, MSG_NOSIGNAL);
    return true;
}

static void *serve_reads(void *server)
{
    while (serve_one(server))
        continue;
    return NULL;
}

bool channels_open(const Backend *backend, int socket, bool for_reads, Error **error)
{
    int shared = -1;
    json_decref(protocol_receive(socket, &shared));
    Server server = {.backend = backend,
                     .window =
                         mmap(NULL, CHANNEL_WINDOW, PROT_READ | PROT_WRITE, MAP_SHARED, shared, 0)};
    if (server.window == MAP_FAILED)
        return error_set(error, NO_LOCATION, "cannot map shared memory: %s", g_strerror(errno));
    close(shared);
    if (!for_reads &&
        !(server.scratch = backend->allocate(CHANNEL_WINDOW, "hiplens's scratch memory",
                                             (Range){.offset = 0, .size = CHANNEL_WINDOW}, error)))
        return false;
    server.socket = fcntl(socket, F_DUPFD_CLOEXEC, 0);
    *(for_reads ? &reads : &queries) = server;
    if (for_reads)
        g_thread_unref(g_thread_new("reads", serve_reads, &reads));
    return true;
}

static void serve_until(int socket, int milliseconds)
{
    for (;;) {
        struct pollfd waits[] = {{.fd = queries.socket, .events = POLLIN},
                                 {.fd = socket, .events = POLLIN}};
        if (queries.socket < 0 || TEMP_FAILURE_RETRY(poll(waits, 2, milliseconds)) <= 0 ||
            !waits[0].revents)
            return;
        if (!serve_one(&queries))
            queries.socket = -1;
    }
}

void channels_serve(void)
{
    serve_until(-1, 0);
}

void channels_serve_until(int socket)
{
    serve_until(socket, -1);
}
