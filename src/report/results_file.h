/* Results read back from files of JSON lines. */
#pragma once

#include "report/record.h"

/* Appends the file's records to a JSON array. A last line that an interruption cut short becomes
 * an error. *whole, unless NULL, is the length of the file without that line, and without the
 * errors at its end that are of no case. A `config` that has moved gets its new path. */
bool results_file_read(const char *path, json_t *records, int64_t *whole, Error **error);

/* The same, but every `config` stays as it was written. */
bool results_file_read_verbatim(const char *path, json_t *records, int64_t *whole, Error **error);

/* What results of one case have in common: its id, settings, kernel and kind of device. */
char *results_file_key(const json_t *record, bool with_device);

/* The records with only the last of each key, in the order that the keys first came. */
json_t *results_file_merge(const json_t *records);

/* A sentence for each shard that is missing or cut short, NULL-terminated. */
char **results_file_gaps(const json_t *records);

/* The case that gave a record: `plain` with its settings and its kernel, on `device`. */
Case *results_file_case(const json_t *record, const Case *plain, const char *device);
