/* Writes the selected case's result as an HTML page or as a bundle, whichever a file's name asks
 * for. */
#pragma once

#include "tui/model/state.h"

bool share_result_is_wanted(const char *path);
bool share_result_write(const State *state, const char *path, Error **error);
