/* The device on this machine that stands for the one that a saved result ran on. Only the main
 * thread uses this. */
#pragma once

#include <jansson.h>

/* That device if it is here. Else a GPU of the same model or architecture, else the emulated target
 * that is most like it. The name is interned; NULL means the default device. If the device is of
 * another kind, *note is set to a sentence that says so, which is interned too. */
const char *saved_device_choose(const json_t *record, const char **note);
