/* An array of records in other tools' formats. */
#pragma once

#include "report/record.h"

char *export_csv(const json_t *records);
char *export_junit(const json_t *records);
