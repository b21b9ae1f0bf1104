/* The client of one of the sockets in channel_protocol.h. It outlives the worker, and every call
 * then fails. */
#pragma once

#include "device/channel_protocol.h"
#include "device/connection.h"

typedef struct Channel Channel;

/* Opens the read socket, or else the query socket, on a running worker. */
Channel *channel_open(Connection *connection, bool for_reads, Error **error);
void channel_free(Channel *channel);

/* Sends the request, and waits up to `seconds` for its answer; 0 for a failure. `data` has the
 * request's `size` bytes, or is NULL. Calls from several threads take turns. */
uint64_t channel_call(Channel *channel, const ChannelRequest *request, void *data, int seconds);

/* Sends a request that has no answer, without waiting for a turn. */
void channel_tell(Channel *channel, const ChannelRequest *request);

/* False once the worker has gone. */
bool channel_is_open(const Channel *channel);
