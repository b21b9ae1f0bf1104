/* Gives each test the default device, and all of them one cache of compiled code. */
#pragma once

#include "unit.h"

#include "device/device.h"

#include <ftw.h>
#include <stdio.h>

static char *cache;
static Device *device; /* NULL in a build without the emulator, on a machine without a GPU */

static int remove_file(const char *path, G_GNUC_UNUSED const struct stat *status,
                       G_GNUC_UNUSED int kind, G_GNUC_UNUSED struct FTW *place)
{
    return remove(path);
}

static void make_cache(void)
{
    cache = g_dir_make_tmp("hiplens-test-XXXXXX", NULL);
    g_setenv("XDG_CACHE_HOME", cache, TRUE);
}

static void remove_cache(void)
{
    nftw(cache, remove_file, 8, FTW_DEPTH | FTW_PHYS);
    g_free(cache);
}

static void open_device(void)
{
    device = device_new(NULL);
    if (!device_start(device, NULL))
        g_clear_pointer(&device, device_free);
#ifdef HAVE_EMULATOR
    ck_assert(device);
#endif
}

static void close_device(void)
{
    device_free(device);
}

#define SUCCEEDS(function, ...)                                                                    \
    do {                                                                                           \
        Error *error = NULL;                                                                       \
        if (!function(__VA_ARGS__, &error))                                                        \
            ck_abort_msg("%s\n%s", error_format(error), device_take_log(device));                  \
    } while (0)

static void add_device_fixture(TCase *tests)
{
    tcase_add_unchecked_fixture(tests, make_cache, remove_cache);
    tcase_add_checked_fixture(tests, open_device, close_device);
}
