#include "tui/model/tree.h"

#include "base/paths.h"
#include "runner/runner.h"

#include <string.h>

enum {
    SEARCH_LIMIT = 20000 /* cases searched for an id */
};

static TreeNode *add_node(TreeNode *parent, const char *name, size_t length, bool folder)
{
    TreeNode *node = g_new0(TreeNode, 1);
    node->parent = parent;
    node->name = g_strndup(name, length);
    if (folder)
        node->children = g_ptr_array_new_with_free_func((GDestroyNotify)tree_free);
    if (parent)
        g_ptr_array_add(parent->children, node);
    return node;
}

void tree_free(TreeNode *node)
{
    g_clear_pointer(&node->children, g_ptr_array_unref);
    g_clear_pointer(&node->configs, g_ptr_array_unref);
    g_clear_pointer(&node->edit_buffers, g_ptr_array_unref);
    g_clear_pointer(&node->words, g_ptr_array_unref);
    g_clear_pointer(&node->summaries, g_hash_table_unref);
    error_free(node->error);
    g_free(node->name);
    g_free(node->path);
    g_free(node->label);
    g_free(node);
}

static TreeNode *add_file(TreeNode *parent, const char *name, const CatalogEntry *entry)
{
    TreeNode *file = add_node(parent, name, strlen(name), false);
    file->path = g_strdup(entry->path);
    file->label = g_strdup(entry->label);
    file->shipped = entry->shipped;
    return file;
}

/* A shipped operation gets a folder of its name, which also holds its shipped cases. */
static void add_entry(TreeNode *root, GHashTable *folders, const CatalogEntry *entry)
{
    bool operation = entry->shipped && !strchr(entry->label, '/');
    g_autofree char *route =
        g_strconcat(entry->shipped ? "s" : "u", entry->label, operation ? "/default" : "", NULL);
    TreeNode *parent = root;
    const char *name = route + 1;
    for (const char *end; (end = strchr(name, '/')); name = end + 1) {
        char *key = g_strndup(route, end - route);
        TreeNode *folder = g_hash_table_lookup(folders, key);
        parent = folder ? folder : add_node(parent, name, end - name, true);
        g_hash_table_insert(folders, key, parent);
    }
    add_file(parent, name, entry);
}

/* Replaces each folder that has only one child with that child. */
static void compact(TreeNode *folder)
{
    for (guint i = 0; i < folder->children->len; i++) {
        TreeNode *child = folder->children->pdata[i];
        if (!child->children)
            continue;
        compact(child);
        if (child->children->len != 1)
            continue;
        TreeNode *only = folder->children->pdata[i] = g_ptr_array_steal_index(child->children, 0);
        g_autofree char *name = only->name;
        only->parent = folder;
        if (only->shipped)
            only->name = g_strdup(only->label);
        else if (!only->children && only->label[0] == '/')
            only->name = g_strdup(name);
        else
            only->name = g_strconcat(child->name, "/", name, NULL);
        tree_free(child);
    }
}

TreeNode *tree_new(const GPtrArray *catalog)
{
    TreeNode *root = add_node(NULL, "", 0, true);
    g_autoptr(GHashTable) folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < catalog->len; i++)
        add_entry(root, folders, catalog->pdata[i]);
    compact(root);
    root->expanded = true;
    return root;
}

TreeNode *tree_add_file(TreeNode *root, const CatalogEntry *entry)
{
    TreeNode *file = add_file(root, entry->label, entry);
    g_ptr_array_insert(root->children, 0,
                       g_ptr_array_steal_index(root->children, root->children->len - 1));
    return file;
}

void tree_list_files(TreeNode *node, GPtrArray *files)
{
    if (!node->children)
        g_ptr_array_add(files, node);
    for (guint i = 0; node->children && i < node->children->len; i++)
        tree_list_files(node->children->pdata[i], files);
}

static Case *plain_case(const TreeNode *file, int64_t number)
{
    g_assert(file->configs && number >= 0);
    Config **config = (Config **)file->configs->pdata;
    for (; number >= config_case_count(*config); config++)
        number -= config_case_count(*config);
    g_autoptr(Case) plain = case_new(*config, number);
    return file->device ? case_with_device(plain, file->device) : g_steal_pointer(&plain);
}

static bool resolves(const TreeNode *file)
{
    g_autoptr(Case) first = plain_case(file, 0);
    Target target = device_target(NULL);
    g_autoptr(Problem) problem = problem_resolve(first, &target, NULL);
    return problem != NULL;
}

static void read_configs(TreeNode *file)
{
    file->case_count = 0;
    g_clear_pointer(&file->error, error_free);
    g_clear_pointer(&file->words, g_ptr_array_unref);
    GPtrArray *configs = config_load(file->path, &file->error);
    if (configs && !configs->len) {
        g_clear_pointer(&configs, g_ptr_array_unref);
        error_set(&file->error, (SourceLocation){.file = g_intern_string(file->path)},
                  "the file holds no config");
    }
    if (!configs)
        return;
    g_clear_pointer(&file->configs, g_ptr_array_unref);
    file->configs = configs;
    for (guint i = 0; i < configs->len; i++)
        file->case_count += config_case_count(configs->pdata[i]);
    file->unresolved = !resolves(file);
}

static uint64_t hash_change_times(const TreeNode *file)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    tree_list_paths(file, paths);
    uint64_t change_hash = 0;
    for (guint i = 0; i < paths->len; i++)
        change_hash = change_hash * 31 + (uint64_t)paths_change_time(paths->pdata[i]);
    return change_hash;
}

void tree_load(TreeNode *file)
{
    if (file->loaded || file->children)
        return;
    file->loaded = true;
    read_configs(file);
    file->change_hash = hash_change_times(file);
}

static bool has_id(const TreeNode *file, int64_t number, const char *id)
{
    g_autoptr(Case) candidate = plain_case(file, number);
    return g_str_equal(case_id(candidate), id);
}

int64_t tree_find_case(const TreeNode *file, const char *id)
{
    for (int64_t number = 0; number < MIN(file->case_count, SEARCH_LIMIT); number++) {
        if (has_id(file, number, id))
            return number;
    }
    return -1;
}

void tree_reload(TreeNode *file)
{
    file->loaded = false;
    tree_load(file);
    tree_clear_summaries(file);
    for (guint i = 0; file->case_count && file->edit_buffers && i < file->edit_buffers->len; i++) {
        EditBuffer *edits = file->edit_buffers->pdata[i];
        int64_t number = MIN(edits->number, file->case_count - 1);
        if (!has_id(file, number, case_id(edits->selected))) {
            int64_t moved = tree_find_case(file, case_id(edits->selected));
            number = moved < 0 ? number : moved;
        }
        g_autoptr(Case) base = plain_case(file, number);
        edit_buffer_rebase(edits, number, base);
    }
}

bool tree_has_changed(const TreeNode *file)
{
    return file->loaded && hash_change_times(file) != file->change_hash;
}

bool tree_refresh(TreeNode *file)
{
    bool changed = tree_has_changed(file);
    if (changed)
        tree_reload(file);
    return changed;
}

void tree_list_paths(const TreeNode *file, GPtrArray *paths)
{
    g_ptr_array_add(paths, file->path);
    if (file->error && file->error->location.file)
        g_ptr_array_add(paths, (char *)file->error->location.file);
    for (guint i = 0; file->configs && i < file->configs->len; i++) {
        for (const char *const *path = config_files(file->configs->pdata[i]); *path; path++)
            if (!g_ptr_array_find_with_equal_func(paths, *path, g_str_equal, NULL))
                g_ptr_array_add(paths, (char *)*path);
    }
}

bool tree_reads(const TreeNode *file, const char *path)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    tree_list_paths(file, paths);
    return g_ptr_array_find_with_equal_func(paths, path, g_str_equal, NULL);
}

EditBuffer *tree_find_edit_buffer(const TreeNode *file, int64_t number)
{
    for (guint i = 0; file->edit_buffers && i < file->edit_buffers->len; i++) {
        EditBuffer *edits = file->edit_buffers->pdata[i];
        if (edits->number == number)
            return edits;
    }
    return NULL;
}

Case *tree_case(const TreeNode *file, int64_t number)
{
    const EditBuffer *edits = tree_find_edit_buffer(file, number);
    return edits ? case_ref(edits->selected) : plain_case(file, number);
}

EditBuffer *tree_edit_buffer(TreeNode *file, int64_t number)
{
    EditBuffer *edits = tree_find_edit_buffer(file, number);
    if (edits)
        return edits;
    if (!file->edit_buffers)
        file->edit_buffers = g_ptr_array_new_with_free_func((GDestroyNotify)edit_buffer_free);
    edits = edit_buffer_new(file, number, plain_case(file, number));
    g_ptr_array_add(file->edit_buffers, edits);
    return edits;
}

const char *tree_case_name(const TreeNode *file, const Case *selected)
{
    const char *id = case_label(selected);
    const Config *config = case_config(selected);
    const char *name =
        config_builtin_name(config) ? config_builtin_name(config) : config_name(config);
    if (file->configs->len > 1 || !g_str_has_prefix(id, name) || id[strlen(name)] != ':')
        return id;
    return id + strlen(name) + 1;
}

ResultSummary *tree_summary(const TreeNode *file, int64_t number)
{
    return file->summaries ? g_hash_table_lookup(file->summaries, GSIZE_TO_POINTER(number)) : NULL;
}

static void count_verdict(TreeNode *node, Verdict verdict, int64_t change)
{
    for (; node; node = node->parent) {
        node->verdicts[verdict] += change;
        g_assert(node->verdicts[verdict] >= 0);
    }
}

static void count_stale(TreeNode *node, int64_t change)
{
    for (; node; node = node->parent)
        node->stale += change;
}

void tree_set_summary(TreeNode *file, int64_t number, ResultSummary *summary)
{
    if (number >= file->case_count)
        return;
    const ResultSummary *before = tree_summary(file, number);
    if (before) {
        count_verdict(file, before->verdict, -1);
        count_stale(file, -before->stale);
    }
    count_verdict(file, summary->verdict, 1);
    if (!file->summaries)
        file->summaries = g_hash_table_new_full(NULL, NULL, NULL, result_summary_unref);
    g_hash_table_insert(file->summaries, GSIZE_TO_POINTER(number), result_summary_ref(summary));
}

void tree_clear_summaries(TreeNode *node)
{
    for (guint i = 0; node->children && i < node->children->len; i++)
        tree_clear_summaries(node->children->pdata[i]);
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
        count_verdict(node, verdict, -node->verdicts[verdict]);
    count_stale(node, -node->stale);
    g_clear_pointer(&node->summaries, g_hash_table_unref);
}

void tree_mark_stale(TreeNode *file, int64_t number)
{
    ResultSummary *summary = tree_summary(file, number);
    if (!summary || summary->stale)
        return;
    summary->stale = true;
    count_stale(file, 1);
}

Verdict tree_verdict(const TreeNode *node)
{
    static const Verdict most_severe_first[] = {VERDICT_FAIL, VERDICT_FAULT, VERDICT_ERROR,
                                                VERDICT_PASS, VERDICT_UNSUPPORTED};
    for (size_t i = 0; i < G_N_ELEMENTS(most_severe_first); i++) {
        if (node->verdicts[most_severe_first[i]])
            return most_severe_first[i];
    }
    return node->error || node->unresolved ? VERDICT_ERROR : VERDICT_COUNT;
}
