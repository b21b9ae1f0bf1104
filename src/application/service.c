#include "application/service.h"

#include "base/paths.h"
#include "device/simulated_gpu.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static bool spawn(Service *service, Error **error)
{
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        return error_set(error, NO_LOCATION, "cannot start the worker: %s", g_strerror(errno));
    g_autofree char *path = paths_helper("hiplens-worker");
    /* Between launches the program needs the cores, so OpenMP must not spin on them. */
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "GOMP_SPINCOUNT", "3000", FALSE);
    g_autoptr(GError) failure = NULL;
    g_spawn_async_with_pipes_and_fds(
        NULL, (const char *const[]){path, NULL}, (const char *const *)environment,
        G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, -1, -1, -1, &sockets[1],
        (int[]){PROTOCOL_SOCKET}, 1, &service->process, NULL, NULL, NULL, &failure);
    close(sockets[1]);
    service->socket = sockets[0];
    if (!failure)
        return true;
    close(sockets[0]);
    service->process = 0;
    error_set(error, NO_LOCATION, "cannot start the worker: %s", failure->message);
    return error_advise(error, "%s", paths_remedy(path, X_OK));
}

bool service_start(Service *service, json_t *request, Error **error)
{
    g_autoptr(json_t) owned = request;
    if (!spawn(service, error))
        return false;
    json_object_set_new(owned, "call", json_string("application"));
    protocol_send(service->socket, owned, -1);
    g_autoptr(json_t) answer = protocol_receive(service->socket, NULL);
    service->folder = protocol_text(json_object_get(answer, "folder"));
    if (service->folder)
        return true;
    if (!json_object_get(answer, "error"))
        return error_set(error, NO_LOCATION, "the worker ended before the program could start");
    Error *failure = protocol_error(json_object_get(answer, "error"));
    return error_pass(error, &failure);
}

bool service_was_given_up(const Service *service)
{
    if (!service->folder)
        return false;
    g_autofree char *mark = g_build_filename(service->folder, GAVE_UP_FILE, NULL);
    return access(mark, F_OK) == 0;
}

void service_clear(Service *service)
{
    if (service->process) {
        close(service->socket);
        TEMP_FAILURE_RETRY(waitpid(service->process, NULL, 0));
    }
    g_free(service->folder);
    *service = (Service){0};
}

char *service_library(const Service *service, const char *name, Error **error)
{
    static const char separators[] = " :\"\\";
    g_autofree char *helper = paths_helper(name);
    g_autofree char *path = paths_absolute(helper, NULL);
    if (access(path, R_OK) != 0) {
        error_set(error, NO_LOCATION, "cannot read %s: %s", path, g_strerror(errno));
        error_advise(error, "%s", paths_remedy(path, R_OK));
        return NULL;
    }
    if (!strpbrk(path, separators))
        return g_steal_pointer(&path);
    g_autofree char *link = g_build_filename(service->folder, name, NULL);
    if (!strpbrk(link, separators) && symlink(path, link) == 0)
        return g_steal_pointer(&link);
    error_set(error, NO_LOCATION, "%s cannot be preloaded, because of a character in its path",
              path);
    error_advise(error, "set TMPDIR to a folder with no spaces or colons in its path");
    return NULL;
}
