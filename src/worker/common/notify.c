#include "worker/common/notify.h"

#include "device/protocol.h"

#include <stdio.h>
#include <unistd.h>

void worker_announce(const char *stage)
{
    g_autoptr(json_t) message = json_pack("{sb ss}", "alive", true, "stage", stage);
    protocol_send(PROTOCOL_SOCKET, message, -1);
}

static void (*before_abort)(void *context);
static void *abort_context;

void worker_before_abort(void (*call)(void *context), void *context)
{
    before_abort = call;
    abort_context = context;
}

_Noreturn void worker_abort(const Error *error)
{
    static GMutex first;
    g_mutex_lock(&first);
    if (before_abort)
        before_abort(abort_context);
    /* The crashed thread may hold the stream's lock. */
    if (ftrylockfile(stdout) == 0)
        fflush(stdout);
    protocol_send(PROTOCOL_SOCKET,
                  json_pack("{so sb}", "error", protocol_pack_error(error), "fatal", true), -1);
    _exit(1);
}
