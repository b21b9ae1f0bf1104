#include "worker/preload/link.h"

#include "device/simulated_gpu.h"

#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int worker = -1;
static pid_t owner;
static char mark[PATH_MAX];

bool link_open(const char *variable)
{
    const char *folder = getenv(variable);
    if (worker < 0 && folder) {
        worker = wire_connect(folder);
        owner = getpid();
        snprintf(mark, sizeof mark, "%s/" GAVE_UP_FILE, folder);
    }
    return worker >= 0;
}

WireMessage link_call(WireMessage message, const void *bytes, int descriptor)
{
    if (getpid() != owner)
        link_give_up("a process cannot use the GPU that it opened before it forked");
    pthread_mutex_lock(&lock);
    if (!wire_send(worker, message, bytes, descriptor) || !wire_receive(worker, &message, NULL))
        link_lost();
    pthread_mutex_unlock(&lock);
    if (message.kind == WIRE_UNSUPPORTED)
        _exit(2);
    return message;
}

int link_open_queue(void)
{
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        link_give_up("the program has no file descriptors left");
    link_call((WireMessage){.kind = WIRE_QUEUE}, NULL, sockets[1]);
    close(sockets[1]);
    return sockets[0];
}

void link_start_thread(void *(*run)(void *unused))
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    if (pthread_create(&thread, NULL, run, NULL) != 0)
        link_give_up("cannot start a thread");
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_detach(thread);
}

_Noreturn void link_give_up(const char *reason)
{
    dprintf(STDERR_FILENO, "hiplens: %s\n", reason);
    /* This takes no file descriptor, of which there may be none left. */
    mknod(mark, S_IFREG | 0600, 0);
    _exit(2);
}

_Noreturn void link_lost(void)
{
    link_give_up("the worker that serves this program has ended");
}
