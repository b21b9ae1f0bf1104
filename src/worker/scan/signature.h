/* Describes a kernel's parameters and template parameters. */
#pragma once

#include "worker/scan/cursor.h"

#include <jansson.h>

/* An array with the members of scaffold/kernel_list.h's Variable by their names, and "element", the
 * name of the type that a number is or that a pointer points to. */
json_t *signature_parameters(CXCursor kernel);

/* An array with "type", "bool", "integer" or "other" for each that has no default. */
json_t *signature_template_parameters(CXCursor kernel);

/* An instance's arguments that are integers or bools, as scaffold/kernel_list.h has them. */
json_t *signature_constants(CXCursor kernel);
