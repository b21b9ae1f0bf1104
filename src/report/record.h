/* A result as the JSON object that scripts read. hiplens-results(5) describes its keys. */
#pragma once

#include "report/record_parts.h"
#include "run/result.h"

#include <jansson.h>
#include <stdio.h>

enum {
    RECORD_SCHEMA = 1,
    SHARD_LIMIT = 100000,
};

json_t *record_from_result(const Result *result);

/* For a file that gave no case to run. */
json_t *record_from_error(const char *name, const Error *error);

/* Takes any record, or NULL. VERDICT_COUNT if it has no verdict. */
Verdict record_verdict(const json_t *record);

/* One of the outputs' counts, summed over them. */
json_int_t record_total(const json_t *record, const char *key);

/* False if the record states none. */
bool record_power(const json_t *record, Power *power);

/* One line, flushed, in ASCII so that it is safe on a terminal. */
void record_print(const json_t *record, FILE *stream);
