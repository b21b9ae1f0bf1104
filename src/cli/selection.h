/* The cases that a command line names: PATHs, narrowed by --case, with --set and --kernel.
 * A file of saved results stands for the cases that gave them.
 * What goes wrong is printed, and added to the array `errors` as a record. */
#pragma once

#include "cli/options.h"

#include <jansson.h>

/* The files that the PATHs name, or with no PATH the current folder's and the shipped ones. */
GPtrArray *selection_catalog(const Options *options, json_t *errors);

/* Every config in them. */
GPtrArray *selection_configs(const Options *options, json_t *errors);

/* Adds the config's selected cases to an array of Case. With `--kernel all` a case is added for
 * each of its kernels. */
void selection_add_cases(GPtrArray *cases, Config *config, const Options *options);

/* The selected cases of all the configs; it is an error if --case matches none. */
GPtrArray *selection_cases(const Options *options, json_t *errors);
