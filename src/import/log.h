/* Finds other tools' calls among pasted lines or in a log. */
#pragma once

#include "import/collection.h"

#include <stdio.h>

/* `name` stands for the stream in messages. */
Collection *log_import(FILE *stream, const char *name, Error **error);
