/* Quotes text for a draft. */
#pragma once

#include <glib.h>

/* Appends the text as a YAML scalar that may stand inside brackets. */
void scalar_append(GString *yaml, const char *text);
