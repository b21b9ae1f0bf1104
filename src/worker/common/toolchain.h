/* The clang, HIP headers and device libraries that hiplens was configured with. The emulator
 * compiles with them, and so does anything else that must see a source as the emulator does.
 *
 * The headers are the system's, or else bundled: brought by bootstrap and installed with hiplens,
 * because the system's are too old for most production kernels. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* The folder that holds include/hip. */
const char *toolchain_rocm(void);
bool toolchain_is_bundled(void);

/* The release of the HIP headers under a folder, as "HIP 7.2"; NULL if there are none. */
char *toolchain_describe_headers(const char *rocm);

#ifdef HAVE_EMULATOR
/* The folder that holds ocml.bc; "" if there is none that LLVM can read. */
const char *toolchain_device_libraries(void);

/* Whether NAME.bc is among them. */
bool toolchain_has_device_library(const char *name);

/* These append clang's options for device code to an array that frees them. toolchain_add_target
 * adds the options that need no header. toolchain_add_headers adds HIP's headers and hiplens's
 * stand-ins. `flags` are the user's flags, which may choose the wave size; they are not
 * appended. */
void toolchain_add_target(GPtrArray *arguments, const char *arch, const char *const *flags);
void toolchain_add_headers(GPtrArray *arguments);
#endif
