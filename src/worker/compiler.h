/* Running an external compiler, and reading what any compiler says. */
#pragma once

#include "config/source.h"

/* The file that generated code claims to be in, by #line, where it names an entry or a symbol. */
#define COMPILER_ENTRY_FILE "hiplens-entry"

/* Appends the source's -I, -D and own flags, and kernels/include, to an array that frees them. */
void compiler_add_options(GPtrArray *arguments, const Source *source);

/* Appends the folders of hiplens's headers that give an AMD build what CUDA and newer ROCm have. */
void compiler_add_amd_stand_ins(GPtrArray *arguments);

/* Appends each of the words, which spaces separate. */
void compiler_add_words(GPtrArray *arguments, const char *words);

/* The number that a header defines a macro as; 0 if it does not. */
int compiler_read_macro(const char *header, const char *name);

/* Runs the NULL-terminated command line. What it prints is the caller's, in *output. */
bool compiler_capture(const char *const *arguments, char **output);

/* Sets the error from the first diagnostic in clang's or NVIDIA's output. One about the entry
 * itself is placed in the config. Returns false. */
bool compiler_error(const char *output, const Source *source, Error **error);

/* Has clang list the user's files that it reads. clang 22 ignores -MMD for device code alone. */
void compiler_add_dependency_file(GPtrArray *arguments, const char *path);

/* The files named in a Makefile rule, as -MMD writes one; NULL-terminated, and the caller's. */
char **compiler_read_dependencies(const char *path);
