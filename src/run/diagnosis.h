/* Explains a verdict. */
#pragma once

#include "run/session.h"

/* Adds findings to a verified result and ranks them, running further experiments on the session.
 * It fails only if the run is cancelled. */
bool diagnosis_run(Session *session, Result *result, Error **error);
