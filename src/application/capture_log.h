/* Turns the reports of a capture's worker into what the user should be told. */
#pragma once

#include "application/application_options.h"

#include <jansson.h>

typedef struct CaptureLog CaptureLog;

CaptureLog *capture_log_new(const ApplicationOptions *options);
void capture_log_free(CaptureLog *log);

/* `kernel` is the report's. */
void capture_log_hear(CaptureLog *log, const json_t *report, const char *kernel);

/* Once the program and the worker have ended. It removes what is half written. False if no launch
 * was saved. */
bool capture_log_sum_up(CaptureLog *log);
