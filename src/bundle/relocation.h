/* Paths that would not lead into an unpacked bundle by themselves: absolute ones, those that start
 * with ~/, and those that are relative to the folder that hiplens ran in. They are found when the
 * bundle is written, while the file tree can still say which words are paths, and are changed when
 * it is unpacked. So the tar file has the files as they were.
 *
 * A splice is [offset, length, path]: that much of the text gives way to the bundle's copy of the
 * path, which may be "" for the root. */
#pragma once

#include "bundle/contents.h"

#include <jansson.h>

/* These return an array of splices for the paths that lead to something held, and add the links
 * that such paths go through. `path` is the file that has the text. */
json_t *relocation_in_file(Contents *contents, const char *text, const char *path, HeldRole role);
json_t *relocation_in_setting(Contents *contents, const char *key, const char *value);

/* The length of the option that `word` starts with, if a path follows that option; else 0. */
size_t relocation_path_option(const char *word);

/* `root` is where the bundle's copy of / is. NULL if the splices do not fit the text. */
char *relocation_apply(const char *text, const json_t *splices, const char *root);
