/* The programs that are loaded: the most recently used, each reused while its files are unchanged.
 */
#pragma once

#include "worker/common/backend.h"

/* The table owns the program. *files is the caller's, and is set after a failure too. */
const Program *program_cache_load(const Backend *backend, const DeviceInfo *device,
                                  const Source *source, char ***files, Error **error);

/* Submits each step with its program's module, and does not wait. */
bool program_cache_submit(const Backend *backend, Steps steps, Error **error);

/* The modules that the steps use, each once. */
GPtrArray *program_cache_modules(Steps steps);

/* Keeps a loaded program for good, apart from those that come and go. */
void program_cache_pin(int64_t id);
