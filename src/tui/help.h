/* The list of key bindings, which covers the panes while it is open. */
#pragma once

#include "tui/term/draw.h"
#include "tui/term/terminal.h"

/* The keys of these scopes come first: those of the pane that has the focus, then its view's. */
void help_open(unsigned pane_scopes, unsigned view_scopes);
bool help_is_open(void);

/* Returns a global command for the caller to run, or DO_NOTHING. */
Command help_input(const Input *input);
void help_draw(Rect area);
