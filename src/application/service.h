/* A worker that serves one of the libraries that are loaded into a program. */
#pragma once

#include "device/protocol.h"

typedef struct {
    GPid process; /* 0 when there is none */
    int socket;   /* on which its reports come */
    char *folder; /* the worker's own, in which the library finds it */
} Service;

/* Takes the request. */
bool service_start(Service *service, json_t *request, Error **error);

/* Ends the worker and all that it has started. */
void service_clear(Service *service);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Service, service_clear)

/* A path to one of hiplens's libraries that can be put in a list of paths. */
char *service_library(const Service *service, const char *name, Error **error);

/* Whether a library had to end one of the program's processes, which a script's status may hide. */
bool service_was_given_up(const Service *service);
