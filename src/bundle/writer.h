/* Writes results as a bundle, with all that it takes to run their cases again elsewhere. */
#pragma once

#include "report/whole_file.h"
#include "run/result.h"

#include <jansson.h>

typedef struct BundleWriter BundleWriter;

extern const FileKind bundle_kind;

/* `timeout` is the run's, or 0 for the default. */
BundleWriter *bundle_writer_new(double timeout);
void bundle_writer_free(BundleWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(BundleWriter, bundle_writer_free)

/* `record` is the result's. Neither is kept. */
void bundle_writer_add(BundleWriter *writer, const Result *result, const json_t *record);

/* Fails if a file has changed since it was run. A name that ends in gz gets gzip. */
bool bundle_writer_save(BundleWriter *writer, const char *path, Error **error);
