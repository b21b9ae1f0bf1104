/* Serves the read socket and the query socket of device/channel_protocol.h. */
#pragma once

#include "worker/common/backend.h"

/* Starts to serve a copy of `socket`. */
bool channels_open(const Backend *backend, int socket, bool for_reads, Error **error);

/* Serves the queries that are waiting. */
void channels_serve(void);

/* Serves queries until `socket` is readable and none is waiting. */
void channels_serve_until(int socket);
