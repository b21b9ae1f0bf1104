#include "application/capture_log.h"

#include "base/paths.h"
#include "base/text.h"
#include "device/protocol.h"
#include "device/simulated_gpu.h"

#include <string.h>

typedef struct {
    char *kernel;
    int64_t bytes;
    bool is_finished;
} Saved;

struct CaptureLog {
    const ApplicationOptions *options;
    GTree *saved;     /* by folder */
    GHashTable *said; /* what need not be said again */
    int64_t left_out;
    bool is_attached;
};

static void free_saved(void *item)
{
    g_free(((Saved *)item)->kernel);
    g_free(item);
}

static int compare_names(const void *a, const void *b, G_GNUC_UNUSED void *unused)
{
    return strverscmp(a, b);
}

CaptureLog *capture_log_new(const ApplicationOptions *options)
{
    CaptureLog log = {.options = options,
                      .saved = g_tree_new_full(compare_names, NULL, g_free, free_saved),
                      .said = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    return g_memdup2(&log, sizeof log);
}

static G_GNUC_PRINTF(2, 3) void say_once(CaptureLog *log, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (g_hash_table_add(log->said, text))
        log->options->listener->note(text);
}

static void hear_left_out(CaptureLog *log, const char *state, const char *kernel,
                          const char *reason)
{
    const CaptureOptions *limits = log->options->capture;
    log->left_out++;
    if (g_str_equal(state, "count"))
        say_once(log, "the limit of %s capture%s is reached; --max-count raises it",
                 text_count(limits->max_count).text, text_plural(limits->max_count));
    else if (g_str_equal(state, "size"))
        say_once(log, "a launch of %s does not fit in the limit of %s; --max-size raises it",
                 kernel, text_bytes((double)limits->max_bytes).text);
    else
        say_once(log, "cannot save a launch of %s: %s", kernel, reason);
}

void capture_log_hear(CaptureLog *log, const json_t *report, const char *kernel)
{
    const char *state = json_string_value(json_object_get(report, "state"));
    g_autofree char *folder = protocol_text(json_object_get(report, "folder"));
    g_autofree char *text = protocol_text(json_object_get(report, "text"));
    if (g_str_equal(state, "attached")) {
        log->is_attached = true;
    } else if (g_str_equal(state, "started") || g_str_equal(state, "saved")) {
        Saved saved = {.kernel = g_strdup(kernel),
                       .bytes = protocol_integer(report, "bytes"),
                       .is_finished = g_str_equal(state, "saved")};
        g_tree_replace(log->saved, g_steal_pointer(&folder), g_memdup2(&saved, sizeof saved));
        if (text && *text)
            say_once(log, "%s: %s", kernel, text);
    } else {
        if (folder)
            g_tree_remove(log->saved, folder);
        hear_left_out(log, state, kernel, text);
    }
}

static void count_saved(CaptureLog *log)
{
    const char *out = log->options->capture->folder;
    int64_t bytes = 0, count = g_tree_nnodes(log->saved);
    for (GTreeNode *node = g_tree_node_first(log->saved); node; node = g_tree_node_next(node)) {
        const Saved *saved = g_tree_node_value(node);
        bytes += saved->bytes;
        g_autofree char *path = g_build_filename(out, g_tree_node_key(node), NULL);
        if (!saved->is_finished)
            say_once(log, "a launch of %s did not finish; %s has what it started with",
                     saved->kernel, path);
    }
    ShortString rest = {0};
    if (log->left_out)
        rest = text_short(", and left out %s", text_count(log->left_out).text);
    g_autofree char *word = text_shell_word(out);
    say_once(log, "saved %s launch%s (%s)%s\n  try: hiplens run %s", text_count(count).text,
             count == 1 ? "" : "es", text_bytes((double)bytes).text, rest.text, word);
}

static void remove_drafts(CaptureLog *log)
{
    const char *out = log->options->capture->folder;
    g_autoptr(GDir) listing = g_dir_open(out, 0, NULL);
    for (const char *entry; listing && (entry = g_dir_read_name(listing));) {
        if (!g_str_has_prefix(entry, CAPTURE_DRAFT))
            continue;
        g_autofree char *path = g_build_filename(out, entry, NULL);
        paths_remove_tree(path);
        const char *name = entry + strlen(CAPTURE_DRAFT);
        g_tree_remove(log->saved, name);
        log->left_out++;
        say_once(log, "the program ended while %s was being written, so it is left out", name);
    }
}

bool capture_log_sum_up(CaptureLog *log)
{
    remove_drafts(log);
    const bool has_saved = g_tree_nnodes(log->saved) > 0;
    if (has_saved)
        count_saved(log);
    else if (!log->is_attached)
        say_once(log, "nothing was saved: the program did not start an HSA runtime that loads "
                      "tools (HSA_TOOLS_LIB)");
    else if (log->left_out)
        say_once(log, "nothing was saved");
    else
        say_once(log, "nothing was saved: the program launched no kernel%s",
                 log->options->capture->match ? " that --match fits" : "");
    return has_saved;
}

void capture_log_free(CaptureLog *log)
{
    g_tree_unref(log->saved);
    g_hash_table_unref(log->said);
    g_free(log);
}
