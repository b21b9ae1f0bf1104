/* Running an external compiler, and reading what any compiler says. */
#pragma once

#include "config/source.h"

/* The file that generated code claims to be in, by #line, where it names an entry or a symbol. */
#define COMPILER_ENTRY_FILE "hiplens-entry"

/* Appends the source's -I, -D and own flags, and kernels/include, to an array that frees them. */
void compiler_add_options(GPtrArray *arguments, const Source *source);

/* Runs the NULL-terminated command line. What it prints is the caller's, in *output. */
bool compiler_capture(const char *const *arguments, char **output);

/* Sets the error from the first diagnostic in clang's or NVIDIA's output. One about the entry
 * itself is placed in the config. Returns false. */
bool compiler_error(const char *output, const Source *source, Error **error);

/* The files named in a Makefile rule, as -MMD writes one; NULL-terminated, and the caller's. */
char **compiler_read_dependencies(const char *path);
