/* What a device means to a config's expressions. */
#pragma once

#include "config/resolve/problem.h"
#include "device/device.h"

/* The result points into `device`. NULL gives the emulator's default target, for resolving cases
 * before any device has started. */
Target device_target(const DeviceInfo *device);

/* For a device that has not started: the emulated target that `name` gives, else the default one.
 * `name` may be NULL. */
Target device_target_named(const char *name);

/* An emulated device with waves of this many lanes, as --device takes it. The string is static. */
const char *device_target_with_wave(int wave);

/* The same, for the wave size that `device` does not have. */
const char *device_target_with_other_wave(const DeviceInfo *device);

/* The emulated device that is most like this one: the same architecture if the emulator has it. */
const char *device_target_nearest(const DeviceInfo *device);
