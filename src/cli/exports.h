/* The files that --csv and --junit name. While they are open, they are always well formed: they
 * hold every record so far, and end with an error that says the run was cut short. So stopping
 * hiplens, even by SIGKILL, never leaves a report that looks complete.
 *
 * Also those of --html and --bundle, which appear only when they are whole. */
#pragma once

#include "cli/options.h"

#include <jansson.h>

typedef struct Exports Exports;

/* NULL if one cannot be written. With none of the options, the other calls do nothing. */
Exports *exports_open(const Options *options, Error **error);

/* `result` is the record's, or NULL if it did not run now. */
void exports_add(Exports *exports, const json_t *record, const Result *result);

/* Ends the files and frees `exports`. False if any write failed. */
bool exports_close(Exports *exports, Error **error);

/* All three, for a command with one answer. It prints any error. */
bool exports_write(const Options *options, const json_t *record, const Result *result);

/* Prints an error unless --html and --bundle could be written. */
bool exports_can_share(const Options *options);
