#include "scaffold/build_options.h"

#include "runner/runner.h"
#include "scaffold/scalar.h"

#include <glib/gstdio.h>
#include <unistd.h>

bool build_options_has_key(const char *key)
{
    return g_regex_match_simple("^kernel\\.(defines(\\.|$)|(include|flags|compile_commands)$)", key,
                                G_REGEX_RAW, 0);
}

/* Loads a minimal config for the file, so that its options are resolved just as the draft's will
 * be. */
static GPtrArray *load_config(const char *path, Error **error)
{
    g_autoptr(GString) yaml = g_string_new("outputs: {y: {type: f32, shape: [1]}}\n"
                                           "reference: {command: [none]}\n"
                                           "kernel: {entry: none, grid: [1], source: ");
    scalar_append(yaml, path);
    g_string_append(yaml, g_str_has_suffix(path, ".py") ? "}\n" : ", block: [1]}\n");
    g_autoptr(GError) failure = NULL;
    g_autofree char *scratch = NULL;
    int descriptor = g_file_open_tmp("hiplens-new-XXXXXX.yaml", &scratch, &failure);
    if (descriptor >= 0)
        close(descriptor);
    GPtrArray *configs = NULL;
    if (descriptor >= 0 &&
        g_file_set_contents_full(scratch, yaml->str, -1, G_FILE_SET_CONTENTS_NONE, 0600, &failure))
        configs = config_load(scratch, error);
    else
        error_set(error, NO_LOCATION, "%s", failure->message);
    if (scratch)
        g_unlink(scratch);
    return configs;
}

Problem *build_options_resolve(const char *path, const GArray *settings, bool own_only,
                               Error **error)
{
    g_autoptr(GError) failure = NULL;
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, &failure)) {
        error_set(error, NO_LOCATION, "%s", failure->message);
        return NULL;
    }
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    g_autoptr(GPtrArray) configs = load_config(whole, error);
    if (!configs)
        return NULL;
    g_autoptr(Case) selected = case_new(configs->pdata[0], 0);
    for (guint i = 0; i < settings->len + own_only; i++) {
        Setting setting = i < settings->len
                              ? g_array_index(settings, Setting, i)
                              : (Setting){.key = "kernel.compile_commands", .value = "false"};
        if (!build_options_has_key(setting.key))
            continue;
        g_autoptr(Case) before = selected;
        selected = case_with(before, setting.key, setting.value);
    }
    Target target = device_target(NULL);
    return problem_resolve(selected, &target, error);
}
