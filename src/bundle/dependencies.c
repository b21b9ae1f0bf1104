#include "bundle/dependencies.h"

#include "bundle/relocation.h"
#include "config/project/compile_database.h"
#include "run/exec/device_target.h"
#include "run/reference/reference_command.h"
#include "tensor/tensor_file.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

/* The files of one source or script, which name one another. */
typedef struct {
    Contents *contents;
    GPtrArray *folders; /* that are searched */
    GPtrArray *files;   /* a queue */
    GHashTable *queued; /* their HeldFile */
} Walk;

static Walk walk_new(Contents *contents)
{
    return (Walk){.contents = contents,
                  .folders = g_ptr_array_new_with_free_func(g_free),
                  .files = g_ptr_array_new_with_free_func(g_free),
                  .queued = g_hash_table_new(NULL, NULL)};
}

static void walk_clear(Walk *walk)
{
    g_ptr_array_unref(walk->folders);
    g_ptr_array_unref(walk->files);
    g_hash_table_unref(walk->queued);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Walk, walk_clear)

static bool queue_file(Walk *walk, const char *folder, const char *name)
{
    g_autofree char *path = *name == '/' ? g_strdup(name) : g_build_filename(folder, name, NULL);
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return false;
    if (g_hash_table_add(walk->queued, contents_add(walk->contents, path, NULL)))
        g_ptr_array_add(walk->files, g_steal_pointer(&path));
    return true;
}

static void find_header(Walk *walk, const char *beside, const char *operand)
{
    bool found = *operand == '"' && queue_file(walk, beside, operand + 1);
    for (guint i = 0; !found && i < walk->folders->len; i++)
        found = queue_file(walk, walk->folders->pdata[i], operand + 1);
}

static void find_module(Walk *walk, const char *folder, const char *module)
{
    g_auto(GStrv) parts = g_strsplit(module, ".", -1);
    g_autoptr(GString) path = g_string_new(folder);
    for (char **part = parts; *part; part++) {
        /* Each leading dot after the first goes up a package. */
        if (**part || (part > parts && part[1]))
            g_string_append_printf(path, "/%s", **part ? *part : "..");
        g_autofree char *file = g_strconcat(path->str, ".py", NULL);
        queue_file(walk, path->str, "__init__.py");
        queue_file(walk, "", file);
    }
}

/* `statement` is "import a, b.c as d" or "from a import b, c", where b and c may be modules. */
static void find_modules(Walk *walk, const char *beside, const char *statement)
{
    g_auto(GStrv) words = g_regex_split_simple("[^\\w.]+", statement, G_REGEX_RAW, 0);
    const char *package = g_str_equal(words[0], "from") ? words[1] : "";
    const char *dot = *package && !g_str_has_suffix(package, ".") ? "." : "";
    for (char **word = words + 1; *word; word++) {
        g_autofree char *module = g_strconcat(package, dot, *word, NULL);
        if (*module == '.')
            find_module(walk, beside, module);
        for (guint i = 0; *module != '.' && i < walk->folders->len; i++)
            find_module(walk, walk->folders->pdata[i], module);
    }
}

/* Calls `find` on the first group of each match in each file. Conditions are not evaluated, so it
 * may find more than is needed. */
static void follow(Walk *walk, const char *pattern,
                   void (*find)(Walk *walk, const char *beside, const char *match))
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    for (guint i = 0; i < walk->files->len; i++) {
        g_autofree char *text = NULL;
        g_autofree char *beside = g_path_get_dirname(walk->files->pdata[i]);
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_file_get_contents(walk->files->pdata[i], &text, NULL, NULL))
            continue;
        for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
             g_match_info_next(match, NULL)) {
            g_autofree char *found = g_match_info_fetch(match, 1);
            find(walk, beside, found);
        }
    }
}

static void add_script(Contents *contents, const char *path)
{
    g_auto(Walk) walk = walk_new(contents);
    g_autofree char *real = realpath(path, NULL);
    g_ptr_array_add(walk.folders, g_path_get_dirname(real ? real : path));
    queue_file(&walk, "", path);
    follow(&walk, "^[ \\t]*((?:from[ \\t]+[\\w.]+[ \\t]+)?import\\b[ \\t]*(?:\\([^)]*|[^#\\n]*))",
           find_modules);
}

static void add_flags(Walk *walk, const char *const *flags)
{
    g_autofree char *current = g_get_current_dir();
    for (; *flags; flags++) {
        size_t option = relocation_path_option(*flags);
        const char *path = (*flags)[option] ? *flags + option : flags[1];
        if (!option || !path)
            continue;
        HeldFile *file = contents_add(walk->contents, path, NULL);
        if (file && **flags == '@')
            file->role = HELD_CONFIG;
        else if (!queue_file(walk, current, path))
            g_ptr_array_add(walk->folders, g_canonicalize_filename(path, current));
    }
}

/* A project's database may be huge, and tells of all its other files. So the bundle gets one with
 * only the commands that were used, each as the exact entry of its source. */
static void add_command(Contents *contents, const Source *source)
{
    g_auto(CompileCommand) command = {0};
    if (!compile_database_find(source->project.database, source->path, &command, NULL) ||
        command.match == MATCH_NONE)
        return;
    HeldFile *database = contents_add(contents, source->project.database, NULL);
    contents_add(contents, command.folder, NULL);
    json_t *words = json_array();
    for (char **word = command.words; *word; word++) {
        json_array_append_new(words, json_string(*word));
        contents_reach(contents, *word + relocation_path_option(*word), command.folder);
    }
    json_auto_t *entries = database->text ? json_loads(database->text, 0, NULL) : json_array();
    json_array_append_new(entries, json_pack("{ss ss so}", "directory", command.folder, "file",
                                             source->path, "arguments", words));
    g_free(database->text);
    *database = (HeldFile){.role = HELD_OPTIONS, .text = json_dumps(entries, JSON_INDENT(1))};
}

static bool is_database(const char *path)
{
    return g_str_has_suffix(path, "/compile_commands.json");
}

static void add_source(Contents *contents, const Source *source)
{
    g_auto(Walk) walk = walk_new(contents);
    queue_file(&walk, "", source->path);
    if (source->kind == SOURCE_TRITON)
        add_script(contents, source->path);
    for (const char *const *folder = source->includes; *folder; folder++) {
        contents_add(contents, *folder, NULL);
        g_ptr_array_add(walk.folders, g_strdup(*folder));
    }
    add_flags(&walk, source->flags);
    if (source->kind == SOURCE_KERNELS || source->kind == SOURCE_LAUNCHERS)
        follow(&walk, "(?:#[ \\t]*include\\w*|__has_include\\w*[ \\t]*\\()[ \\t]*([\"<][^\">\\n]+)",
               find_header);
    for (const char *const *path = source->project.files; path && *path; path++) {
        HeldFile *file = is_database(*path) ? NULL : contents_add(contents, *path, NULL);
        if (file)
            file->role = HELD_OPTIONS;
    }
    if (source->project.database)
        add_command(contents, source);
}

/* The other machine has its own interpreters. */
static bool is_installed_program(const char *path)
{
    g_autofree char *real = realpath(path, NULL);
    return g_regex_match_simple("^(/usr(/local)?)?/s?bin/|/python[\\d.]*$", real ? real : path,
                                G_REGEX_RAW, 0);
}

static void add_procedure(Contents *contents, const KernelSpec *spec, GHashTable *seen)
{
    for (const Source *source = spec->sources; source < spec->sources + spec->source_count;
         source++) {
        g_autofree char *includes = g_strjoinv("\n", (char **)source->includes);
        g_autofree char *flags = g_strjoinv("\n", (char **)source->flags);
        if (g_hash_table_add(seen, g_strjoin("\n", source->path, includes, flags,
                                             source->project.database, NULL)))
            add_source(contents, source);
    }
    if (spec->folder)
        contents_add(contents, spec->folder, NULL);
    g_auto(GStrv) files = reference_command_files(spec);
    for (char **path = files; *path; path++) {
        if (g_str_has_suffix(*path, ".py") && g_hash_table_add(seen, g_strdup(*path)))
            add_script(contents, *path);
        else if (!is_installed_program(*path))
            contents_add(contents, *path, NULL);
    }
}

static void add_data(Contents *contents, const char *source)
{
    g_autofree char *path = source ? tensor_file_path(source) : NULL;
    if (path)
        contents_add(contents, path, NULL);
}

static void add_problem(Contents *contents, const Problem *problem, GHashTable *seen)
{
    for (int i = 0; i < problem->tensor_count; i++) {
        const TensorSpec *spec = &problem->tensors[i];
        add_data(contents, spec->generator ? generator_file(spec->generator) : NULL);
        add_data(contents, spec->expected);
        add_data(contents, spec->got);
    }
    add_procedure(contents, &problem->kernel, seen);
    add_procedure(contents, &problem->reference, seen);
}

/* On another device, or with --kernel, the case may take another of the user's kernels. */
static void add_other_kernels(Contents *contents, const Result *result, GHashTable *seen)
{
    Target target = device_target(*result->device.name ? &result->device : NULL);
    g_auto(GStrv) names = case_kernel_names(result->origin);
    for (char **name = names; *name; name++) {
        g_autoptr(Case) other = case_with_kernel(result->origin, *name);
        g_autoptr(Problem) problem = problem_resolve(other, &target, NULL);
        if (problem)
            add_problem(contents, problem, seen);
    }
}

void dependencies_add(Contents *contents, const Result *result, GHashTable *seen)
{
    const Config *config = case_config(result->origin);
    if (result->problem)
        add_problem(contents, result->problem, seen);
    if (g_hash_table_add(seen, g_strconcat(config_path(config), "#", config_name(config), NULL))) {
        for (const char *const *path = config_files(config); *path; path++) {
            HeldFile *file = contents_add(contents, *path, NULL);
            if (file)
                file->role = HELD_CONFIG;
        }
        if (!config_builtin_name(config))
            add_other_kernels(contents, result, seen);
    }
    for (guint i = 0; i < result->files->len; i++) {
        const char *path = result->files->pdata[i];
        if (g_hash_table_add(seen, g_strconcat("read ", path, NULL)) && !is_database(path) &&
            !is_installed_program(path))
            contents_add(contents, path, NULL);
    }
}
