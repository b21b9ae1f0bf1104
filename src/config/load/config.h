/* A config is one YAML document, merged with those that it extends. It is immutable and
 * reference-counted, so threads may share it. Loading one compiles and runs nothing. */
#pragma once

#include "base/error.h"

#include <stdint.h>

typedef struct Config Config;

/* Every document in a file, in an array that unrefs them. */
GPtrArray *config_load(const char *path, Error **error);

/* As config_load, for a file that holds `bytes` or is about to. An unused param is no error. */
GPtrArray *config_parse(const char *path, const char *bytes, size_t size, Error **error);

Config *config_ref(Config *config);
void config_unref(Config *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Config, config_unref)

const char *config_name(const Config *config);
const char *config_description(const Config *config); /* or NULL */
const char *config_path(const Config *config);        /* absolute */
int config_document_count(const Config *config);      /* in its file */

/* Its `device`, or NULL. `location` may be NULL. */
const char *config_device(const Config *config, SourceLocation *location);

/* "matmul/small", or NULL for a user's config. */
const char *config_builtin_name(const Config *config);

/* The name of the config at the root of its `extends`. */
const char *config_operation(const Config *config);

/* Its file and those that it extends, NULL-terminated. */
const char *const *config_files(const Config *config);

/* `cases` times `sweep`: at least 1. */
int64_t config_case_count(const Config *config);
