/* A bundle is a tar file of regular files:
 *
 *     hiplens-bundle.json   the manifest
 *     results.jsonl         the results, as --json prints them
 *     files/PATH            each file that the cases read, under its absolute path
 *
 * Since files/ mirrors the tree that it came from, relative paths lead where they did. Other paths
 * are redirected when the bundle is unpacked; see relocation.h. The manifest has:
 *
 *     format, hiplens       BUNDLE_FORMAT, and the version that wrote it
 *     made                  the time, which is also that of every file
 *     files                 by path: its `splices`, and its name if it is `shipped` with hiplens
 *     folders, links        the others that those paths go through; a link maps to its target
 *     environment           the folders of search paths such as CPATH that hold any of the files
 *     cases                 for each result: the `name` of its config, its `index`
 *                           there, and the splices of its `settings`
 */
#pragma once

#include <stdint.h>

#define BUNDLE_MANIFEST "hiplens-bundle.json"
#define BUNDLE_RESULTS "results.jsonl"
#define BUNDLE_FILES "files"
#define BUNDLE_MAX_BYTES (INT64_C(4) << 30)

enum {
    BUNDLE_FORMAT = 1,
    BUNDLE_MAX_ENTRIES = 20000,
    BUNDLE_MAX_TEXT = 64 << 20, /* bytes of the manifest, or of a file that has splices */
};

static const char *const bundle_search_paths[] = {"CPATH", "CPLUS_INCLUDE_PATH", "PYTHONPATH", 0};
