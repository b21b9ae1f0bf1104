/* One worker process at a time: starting it, calling it, keeping what it prints, and explaining
 * its death. */
#pragma once

#include "device/protocol.h"

typedef struct Connection Connection;

typedef struct {
    const char *doing;  /* completes "while ...": compiling */
    double timeout;     /* seconds of silence before the worker is killed */
    const char *remedy; /* optional: the advice after a timeout */
    bool kernels;       /* a crash or a hang is the kernel's, and so a fault */
    bool quiet;         /* what is printed meanwhile is dropped */
    bool lasting;       /* the answer carries a resource, so it is returned even after a cancel */
    const ShmBuffer *buffer;
} Call;

Connection *connection_new(void);
void connection_free(Connection *connection);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Connection, connection_free)

/* See device_wrap. */
void connection_wrap(Connection *connection, const char *const *command);

/* See device_watch. */
void connection_watch(Connection *connection, void (*on_stage)(const char *stage, void *context),
                      void *context);

bool connection_running(Connection *connection);

/* Does nothing if the worker is running. */
bool connection_start(Connection *connection, Error **error);
void connection_stop(Connection *connection);

/* Takes ownership of the request. Returns the answer, which the caller owns, or NULL if none came.
 * An answer that holds an error is returned too, with *error set: test it with
 * connection_succeeded. */
json_t *connection_call(Connection *connection, Call call, json_t *request, Error **error);
bool connection_succeeded(const json_t *answer);

/* Takes a request that gets no answer. */
void connection_tell(Connection *connection, json_t *request);

/* From any thread. */
void connection_cancel(Connection *connection);
void connection_resume(Connection *connection);
bool connection_cancelled(const Connection *connection);

char *connection_take_log(Connection *connection);

/* The log so far, to add to or to cut. */
GString *connection_log(Connection *connection);
