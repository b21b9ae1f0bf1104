#include "worker/gpu/install.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char *setting(const char *name)
{
    const char *value = g_getenv(name);
    return value && *value ? value : NULL;
}

const char *install_root(Vendor vendor)
{
    if (vendor == VENDOR_AMD)
        return setting("ROCM_PATH") ? setting("ROCM_PATH") : "/opt/rocm";
    if (setting("CUDA_HOME") || setting("CUDA_PATH"))
        return setting(setting("CUDA_HOME") ? "CUDA_HOME" : "CUDA_PATH");
    g_autofree char *nvcc = g_find_program_in_path("nvcc");
    g_autofree char *real = nvcc ? realpath(nvcc, NULL) : NULL;
    if (!real)
        return "/usr/local/cuda";
    g_autofree char *root = g_canonicalize_filename("../..", real);
    return g_intern_string(root);
}

char *install_program(Vendor vendor, const char *name)
{
    g_autofree char *path = g_build_filename(install_root(vendor), "bin", name, NULL);
    return g_file_test(path, G_FILE_TEST_IS_EXECUTABLE) ? g_steal_pointer(&path)
                                                        : g_find_program_in_path(name);
}

void *install_library(Vendor vendor, const char *const *names, const char *symbol, char **why)
{
    const char *folders[] = {"lib", "lib64", NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        for (const char *const *name = names; *name; name++) {
            g_autofree char *path =
                folders[i] ? g_build_filename(install_root(vendor), folders[i], *name, NULL)
                           : g_strdup(*name);
            void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
            if (library && dlsym(library, symbol))
                return library;
            /* A library that is there but does not load says more than one that is missing. */
            const char *failure = dlerror();
            bool missing =
                !failure || (g_str_has_prefix(failure, path) && strstr(failure, "No such file"));
            if (why && !*why && !missing)
                *why = g_strdup(failure);
        }
    }
    return NULL;
}

void install_append_identity(GString *key, const char *path)
{
    struct stat status;
    if (path && stat(path, &status) == 0)
        g_string_append_printf(key, "%s %jd %jd\n", path, (intmax_t)status.st_size,
                               (intmax_t)status.st_mtime);
}
