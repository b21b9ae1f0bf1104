/* Printing for the commands. Nothing that a user or a kernel wrote reaches the terminal raw. */
#pragma once

#include "cli/options.h"
#include "report/record.h"

/* To standard output. */
void output_text(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* To standard error. Returns STATUS_ERROR. */
int output_error(const Error *error);

/* To standard error: each line of `lines`, under hiplens's name. */
void output_note(const char *lines);

/* As JSON or as prose; an error goes to standard error. */
void output_record(const json_t *record, const Options *options);
void output_result(const Result *result, const Options *options);

/* Prints how many cases did not run. Prints nothing for a single case whose error was printed
 * already. */
void output_not_run(const int64_t counts[VERDICT_COUNT], const Options *options);

/* The exit status for so many cases of each verdict. */
int output_status(const int64_t counts[VERDICT_COUNT], const Options *options);
