/* Finds the files that a case needs. A result lists those that its run read, but a run that stops
 * at an error has not read them all, and the list has neither folders nor what a script imports. */
#pragma once

#include "bundle/contents.h"
#include "run/result.h"

/* `seen` is a set of strings that it owns, which saves work from one call to the next. */
void dependencies_add(Contents *contents, const Result *result, GHashTable *seen);
