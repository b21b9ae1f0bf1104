#include "device/channel.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    OPEN_TIMEOUT = 300 /* seconds */
};

struct Channel {
    int socket;
    ShmBuffer *window;
    GMutex turn;
    bool overdue; /* a call gave up, and its answer is still to come */
};

Channel *channel_open(Connection *connection, bool for_reads, Error **error)
{
    g_autoptr(ShmBuffer) window = shm_buffer_new(CHANNEL_WINDOW, error);
    int sockets[2];
    if (!window)
        return NULL;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0) {
        error_set(error, NO_LOCATION, "cannot connect to the worker: %s", g_strerror(errno));
        return NULL;
    }
    g_autoptr(json_t) greeting = json_object();
    protocol_send(sockets[0], greeting, window->descriptor);
    Call call = {.doing = "connecting",
                 .timeout = OPEN_TIMEOUT,
                 .lasting = true,
                 .buffer = &(ShmBuffer){.descriptor = sockets[1]}};
    g_autoptr(json_t) answer = connection_call(
        connection, call, json_pack("{ss sb}", "call", "channel", "reads", for_reads), error);
    close(sockets[1]);
    if (!connection_succeeded(answer)) {
        close(sockets[0]);
        return NULL;
    }
    Channel *channel = g_new(Channel, 1);
    *channel = (Channel){.socket = sockets[0], .window = g_steal_pointer(&window)};
    g_mutex_init(&channel->turn);
    return channel;
}

void channel_free(Channel *channel)
{
    close(channel->socket);
    shm_buffer_unref(channel->window);
    g_mutex_clear(&channel->turn);
    g_free(channel);
}

static bool send_request(const Channel *channel, const ChannelRequest *request)
{
    size_t size = offsetof(ChannelRequest, argument) + (size_t)request->argument_size;
    return TEMP_FAILURE_RETRY(send(channel->socket, request, size, MSG_NOSIGNAL)) == (ssize_t)size;
}

static uint64_t receive_answer(Channel *channel, int seconds)
{
    struct pollfd wait = {.fd = channel->socket, .events = POLLIN};
    uint64_t answer = 0;
    channel->overdue = TEMP_FAILURE_RETRY(poll(&wait, 1, seconds * 1000)) == 0;
    if (!channel->overdue)
        TEMP_FAILURE_RETRY(recv(channel->socket, &answer, sizeof answer, 0));
    return answer;
}

uint64_t channel_call(Channel *channel, const ChannelRequest *request, void *data, int seconds)
{
    g_assert(!data || request->size <= CHANNEL_WINDOW);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&channel->turn);
    if (channel->overdue)
        receive_answer(channel, 0);
    if (channel->overdue)
        return 0;
    if (data && request->has_input)
        memcpy(channel->window->data, data, request->size);
    uint64_t answer = send_request(channel, request) ? receive_answer(channel, seconds) : 0;
    if (answer && data)
        memcpy(data, channel->window->data, request->size);
    return answer;
}

void channel_tell(Channel *channel, const ChannelRequest *request)
{
    send_request(channel, request);
}

bool channel_is_open(const Channel *channel)
{
    return poll(&(struct pollfd){.fd = channel->socket, .events = POLLRDHUP}, 1, 0) <= 0;
}
