/* Writes a case's settings to YAML. Files are replaced atomically. `target` describes the device in
 * use, because the choice of kernel may depend on it. */
#pragma once

#include "config/resolve/problem.h"

/* Edits the config's own file so that it gives this case without any settings. Comments and layout
 * are kept. Fails for a built-in config, and for a file that has changed since it was loaded. */
bool save_in_place(const Case *selected, const Target *target, Error **error);

/* `other` is a case of the same config as `saved`, such as an earlier step of its edits. Returns it
 * with the settings that it needs to mean the same once `saved` has been written to the file. */
Case *save_carry_over(const Case *other, const Case *saved, const Target *target);

/* Writes a config that extends this one and has only this case. Refuses to replace a file. */
bool save_as(const Case *selected, const Target *target, const char *path, Error **error);
