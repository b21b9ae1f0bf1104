/* A library's one connection to its worker. If the worker has gone, the program ends. */
#pragma once

#include "worker/preload/wire.h"

#define EXPORTED __attribute__((visibility("default")))

/* `variable` names the worker's folder. False if there is none, as in a program that has outlived
 * hiplens. */
bool link_open(const char *variable);

/* Sends the message and returns the answer. Any thread may call it. */
WireMessage link_call(WireMessage message, const void *bytes, int descriptor);

/* Returns a second socket, for dispatches. They take long, and other calls must not wait. */
int link_open_queue(void);

/* The thread takes none of the program's signals. */
void link_start_thread(void *(*run)(void *unused));

/* Prints "hiplens: " and the reason, and ends the process. Its status and hiplens's are 2. */
_Noreturn void link_give_up(const char *reason);
_Noreturn void link_lost(void);
