/* Rejects a problem that cannot fit, before anything is allocated for it. */
#pragma once

#include "config/resolve/problem.h"
#include "device/device.h"

bool memory_check(const Problem *problem, const DeviceInfo *device, Error **error);

/* For a case on a GPU whose reference kernel's answer must go to the host, which the other does not
 * assume. */
bool memory_check_on_host(const Problem *problem, Error **error);
