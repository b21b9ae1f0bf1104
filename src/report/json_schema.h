/* The config format as a JSON Schema, for editors. It is made from the table of keys, and knows
 * which keys stand where but not what expressions mean. */
#pragma once

#include <jansson.h>

json_t *json_schema_of_configs(void);
