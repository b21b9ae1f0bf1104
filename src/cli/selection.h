/* The cases that a command line names: PATHs, narrowed by --case, with --set and --kernel. */
#pragma once

#include "cli/options.h"

/* The files that the PATHs name, or with no PATH the current folder's and the shipped ones. A PATH
 * that names nothing is printed as an error and counted. */
GPtrArray *selection_catalog(const Options *options, int64_t *errors);

/* Every config in them. A file that does not load is printed as an error and counted. */
GPtrArray *selection_configs(const Options *options, int64_t *errors);

/* Adds the config's selected cases to an array of Case. With `--kernel all` a case is added for
 * each of its kernels. */
void selection_add_cases(GPtrArray *cases, Config *config, const Options *options);

/* The selected cases of all the configs; it is an error if --case matches none. */
GPtrArray *selection_cases(const Options *options, int64_t *errors);
