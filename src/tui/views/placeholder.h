/* What a view draws when it has no content of its own. */
#pragma once

#include "tui/model/state.h"

/* Describes the selection: its error, the case that would be run, or a folder's failures. */
void placeholder_draw(State *state, Rect area);

/* A short text in the middle of an empty view. */
void placeholder_draw_text(Rect area, const char *text);

/* Says why the result's tensors could not be read. */
void placeholder_draw_missed(const State *state, Rect area);
