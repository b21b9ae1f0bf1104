/* The commands, one file each. Each returns the exit status. */
#pragma once

#include "cli/options.h"

enum {
    STATUS_PASSED = 0,
    STATUS_FAILED = 1,
    STATUS_ERROR = 2,
};

int command_explore(const Options *options);
int command_run(const Options *options);
int command_check(const Options *options);
int command_list(const Options *options);
int command_devices(const Options *options);
int command_new(const Options *options);
int command_compile(const Options *options);
int command_audit(const Options *options);
int command_shrink(const Options *options);
int command_tune(const Options *options);
int command_report(const Options *options);
