/* Printing for the commands. Nothing that a user or a kernel wrote reaches the terminal raw. */
#pragma once

#include "cli/options.h"
#include "report/record.h"

/* To standard output. */
void output_text(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* To standard error. Returns STATUS_ERROR. */
int output_error(const Error *error);

/* As JSON or as prose; an error goes to standard error. */
void output_record(const json_t *record, const Options *options);
void output_result(const Result *result, const Options *options);

/* Writes the files that --csv and --junit name, or says why it cannot. */
bool output_exports(const json_t *records, const Options *options);

/* The exit status for so many cases of each verdict. */
int output_status(const int64_t counts[VERDICT_COUNT]);
