#include "worker/supervisor.h"

#include "base/paths.h"

#include <errno.h>
#include <glib.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

static char *own_scratch;

/* NULL if no folder can be made; cached code still runs without one. g_dir_make_tmp will not do:
 * GLib would remember the parent as its temporary folder, and ignore the TMPDIR that is set
 * below. */
static char *make_scratch(void)
{
    const char *parents[] = {getenv("TMPDIR"), "/tmp"};
    for (size_t i = 0; i < G_N_ELEMENTS(parents); i++) {
        if (!parents[i] || !g_path_is_absolute(parents[i]))
            continue;
        g_autofree char *folder = g_build_filename(parents[i], "hiplens-XXXXXX", NULL);
        if (mkdtemp(folder))
            return g_steal_pointer(&folder);
    }
    return NULL;
}

static void await_end(int socket, pid_t worker, const sigset_t *signals)
{
    struct pollfd waits[] = {{.fd = socket, .events = POLLRDHUP},
                             {.fd = signalfd(-1, signals, 0), .events = POLLIN}};
    struct signalfd_siginfo signal;
    while (TEMP_FAILURE_RETRY(poll(waits, 2, -1)) > 0 && !waits[0].revents &&
           read(waits[1].fd, &signal, sizeof signal) > 0 && signal.ssi_signo == SIGCHLD) {
        siginfo_t ended = {0};
        if (waitid(P_PID, worker, &ended, WEXITED | WNOHANG | WNOWAIT) != 0 || ended.si_pid)
            return;
    }
}

static _Noreturn void supervise(int socket, pid_t worker, const sigset_t *signals,
                                const char *scratch)
{
    prctl(PR_SET_NAME, "hiplens-super");
    setpgid(worker, worker);
    await_end(socket, worker, signals);
    kill(-worker, SIGKILL);
    int status = 0;
    waitpid(worker, &status, 0);
    while (waitpid(-worker, NULL, 0) > 0)
        continue;
    if (scratch)
        paths_remove_tree(scratch);
    _exit(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
}

void supervisor_start(int socket)
{
    /* Leaves the terminal's process group, so that Ctrl-C and Ctrl-Z reach only hiplens. */
    setpgid(0, 0);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    signal(SIGCHLD, SIG_DFL);
    sigset_t signals;
    sigemptyset(&signals);
    for (const int *ending = (const int[]){SIGCHLD, SIGTERM, SIGINT, SIGHUP, 0}; *ending; ending++)
        sigaddset(&signals, *ending);
    sigprocmask(SIG_SETMASK, &signals, NULL);

    g_autofree char *scratch = make_scratch();
    pid_t worker = fork();
    if (worker < 0) {
        perror("cannot fork");
        if (scratch)
            rmdir(scratch);
        _exit(1);
    }
    if (worker > 0)
        supervise(socket, worker, &signals, scratch);
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigprocmask(SIG_UNBLOCK, &signals, NULL);
    if (scratch)
        setenv("TMPDIR", scratch, 1);
}

static void remove_own_scratch(void)
{
    paths_remove_tree(own_scratch);
}

void supervisor_skip(void)
{
    own_scratch = make_scratch();
    if (own_scratch && setenv("TMPDIR", own_scratch, 1) == 0)
        atexit(remove_own_scratch);
}
