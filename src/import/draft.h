/* Drafts a commented config for a kernel, with each guess marked. */
#pragma once

#include "import/scan.h"

/* `source` is the kernel's file as the config should name it. `operation` is what the config
 * extends; with NULL, a shipped one whose name is in the kernel's, or else it stands alone. */
char *draft_config(const Scan *scan, const Declaration *kernel, const char *source,
                   const char *operation, Error **error);
