/* Finds the files that the verdicts of a results file depend on. */
#include "tui/model/staleness.h"

#include "run/exec/device_target.h"

#include <sys/stat.h>

typedef struct {
    FileWatch *watch;
    int64_t written;      /* when the results file was */
    GRegex *include;      /* matches an #include line */
    GHashTable *includes; /* by interned path: the names that the file includes */
} SavedWalk;

/* Unlike the change time, this survives a move of the folder. */
static int64_t write_time(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return INT64_MAX;
    return status.st_mtim.tv_sec * G_USEC_PER_SEC + status.st_mtim.tv_nsec / 1000;
}

static const GPtrArray *included_names(SavedWalk *walk, const char *path)
{
    GPtrArray *names = g_hash_table_lookup(walk->includes, path);
    if (names)
        return names;
    names = g_ptr_array_new_with_free_func(g_free);
    g_hash_table_insert(walk->includes, (char *)path, names);
    g_autofree char *text = NULL;
    g_autoptr(GMatchInfo) match = NULL;
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR) && g_file_get_contents(path, &text, NULL, NULL))
        g_regex_match(walk->include, text, 0, &match);
    for (; match && g_match_info_matches(match); g_match_info_next(match, NULL))
        g_ptr_array_add(names, g_match_info_fetch(match, 1));
    return names;
}

/* A saved result does not list the headers that it read, so this follows the #include lines. */
static void add_with_headers(SavedWalk *walk, const Source *source, const char *path,
                             GPtrArray *files)
{
    path = g_intern_string(path);
    if (g_ptr_array_find(files, path, NULL))
        return;
    g_ptr_array_add(files, (char *)path);
    g_autofree char *own = g_path_get_dirname(path);
    const GPtrArray *names = included_names(walk, path);
    for (guint i = 0; i < names->len; i++) {
        const char *const *more = source->includes;
        for (const char *folder = own; folder; folder = more ? *more++ : NULL) {
            g_autofree char *header = g_canonicalize_filename(names->pdata[i], folder);
            if (g_file_test(header, G_FILE_TEST_IS_REGULAR))
                add_with_headers(walk, source, header, files);
        }
    }
}

static void list_saved_files(SavedWalk *walk, ResultSummary *summary)
{
    Target target = device_target(NULL);
    g_autoptr(Case) ran = case_with_kernel(summary->origin, summary->kernel);
    g_autoptr(Problem) problem = problem_resolve(ran, &target, NULL);
    if (!problem)
        problem = problem_resolve(summary->origin, &target, NULL);
    for (int side = 0; problem && side < 2; side++) {
        const KernelSpec *kernel = side ? &problem->reference : &problem->kernel;
        for (int i = 0; i < kernel->source_count; i++)
            add_with_headers(walk, &kernel->sources[i], kernel->sources[i].path, summary->files);
    }
}

static void track_saved(SavedWalk *walk, TreeNode *node)
{
    for (guint i = 0; node->children && i < node->children->len; i++)
        track_saved(walk, node->children->pdata[i]);
    if (!node->summaries)
        return;
    g_autoptr(GHashTable) newer = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    GHashTableIter each;
    g_hash_table_iter_init(&each, node->summaries);
    for (void *number, *value; g_hash_table_iter_next(&each, &number, &value);) {
        ResultSummary *summary = value;
        list_saved_files(walk, summary);
        g_autoptr(GPtrArray) paths = g_ptr_array_copy(summary->files, NULL, NULL);
        tree_list_paths(node, paths);
        for (guint i = 0; i < paths->len; i++) {
            char *path = paths->pdata[i];
            if (g_hash_table_add(seen, path)) {
                file_watch_add(walk->watch, path);
                if (write_time(path) > walk->written)
                    g_hash_table_add(newer, path);
            }
            if (g_hash_table_contains(newer, path))
                tree_mark_stale(node, (int64_t)GPOINTER_TO_SIZE(number));
        }
    }
}

void staleness_track_saved(FileWatch *watch, TreeNode *node, const char *path)
{
    g_autoptr(GRegex) include = g_regex_new("^[ \\t]*#[ \\t]*include[ \\t]*[\"<]([^\">\\n]+)",
                                            G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GHashTable) includes =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    track_saved(
        &(SavedWalk){
            .watch = watch, .written = write_time(path), .include = include, .includes = includes},
        node);
}
