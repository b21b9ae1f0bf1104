/* A diff is a config with no kernel, so the reports and the explorer need nothing of their own. */
#include "cli/command.h"

#include "base/paths.h"
#include "cli/exports.h"
#include "cli/output.h"
#include "report/record.h"
#include "tensor/tensor_file.h"

#include <glib/gstdio.h>
#include <inttypes.h>

/* As YAML text, in which an expression may be written as ${...}. */
static void append_path(GString *text, const char *key, const char *path)
{
    g_autofree char *file = tensor_file_path(path);
    g_autofree char *absolute = paths_absolute(file, NULL);
    g_autoptr(GString) plain = g_string_append(g_string_new(absolute), path + strlen(file));
    g_string_replace(plain, "${", "${'$'}{", 0);
    json_auto_t *string = record_string(plain->str);
    g_autofree char *quoted = json_dumps(string, JSON_ENCODE_ANY);
    g_string_append_printf(text, "    %s: %s\n", key, quoted);
}

static bool check_shapes(const Options *options, const Layout *got, const Layout *want,
                         Error **error)
{
    if (got->rank == want->rank && !memcmp(got->shape, want->shape, got->rank * sizeof *got->shape))
        return true;
    error_set(error, NO_LOCATION, "the shapes differ: %s is %s, and %s is %s", options->paths[0],
              layout_shape_text(got).text, options->paths[1], layout_shape_text(want).text);
    return error_advise(error, "reshape one of them");
}

static char *write_config(const Options *options, Error **error)
{
    Tensor got, want;
    if (!tensor_file_describe(options->paths[0], &got, error) ||
        !tensor_file_describe(options->paths[1], &want, error) ||
        !check_shapes(options, &got.layout, &want.layout, error) ||
        (options->type && !(got.format = format_parse(options->type, NO_LOCATION, error))))
        return NULL;
    /* In a narrower integer type, a value that has wrapped or been rounded would pass. */
    if (!options->type && got.format->kind != FORMAT_FLOAT && got.format != want.format)
        got.format = format_find(want.format->kind == FORMAT_FLOAT ? "f64" : "i64");
    GString *text = g_string_new("name: diff\noutputs:\n  x:\n");
    g_string_append_printf(text, "    type: %s\n    shape: [", got.format->name);
    for (int axis = 0; axis < got.layout.rank; axis++)
        g_string_append_printf(text, "%s%" PRId64, axis ? ", " : "", got.layout.shape[axis]);
    g_string_append(text, "]\n");
    append_path(text, "got", options->paths[0]);
    append_path(text, "expected", options->paths[1]);
    if (options->terms)
        g_string_append_printf(text, "    terms: %d\n", options->terms);
    if (options->rtol || options->atol)
        g_string_append_printf(text, "    tolerance: {rtol: %s, atol: %s}\n",
                               options->rtol ? options->rtol : "0",
                               options->atol ? options->atol : "0");
    return g_string_free(text, FALSE);
}

static char *command_line(const Options *options)
{
    GString *text = g_string_new("hiplens diff");
    const char *words[][2] = {{"", options->paths[0]},
                              {"", options->paths[1]},
                              {"--type ", options->type},
                              {"--rtol ", options->rtol},
                              {"--atol ", options->atol}};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        g_autofree char *word = words[i][1] ? text_shell_word(words[i][1]) : NULL;
        if (word)
            g_string_append_printf(text, " %s%s%s", words[i][0], *word == '-' ? "./" : "", word);
    }
    if (options->terms)
        g_string_append_printf(text, " --terms %d", options->terms);
    return g_string_free(text, FALSE);
}

static json_t *compare(const Options *options, const char *text, bool *exported, Error **error)
{
    g_autofree char *path = paths_absolute("diff.yaml", NULL);
    g_autoptr(GPtrArray) configs = config_parse(path, text, strlen(text), error);
    if (!configs)
        return NULL;
    g_autoptr(Case) selected = case_new(configs->pdata[0], 0);
    g_autoptr(Runner) runner = runner_new(NULL);
    g_autoptr(Result) result = runner_run(runner, selected, &(RunOptions){0});
    if (result->reason) {
        error_pass(error, &result->reason);
        return NULL;
    }
    json_t *record = record_from_result(result);
    g_autofree char *command = command_line(options);
    json_object_set_new(record, "reproduce", record_string(command));
    json_object_del(record, "config");
    *exported = exports_write(options, record, result);
    return record;
}

/* The explorer opens files, so the config is one while it runs. */
static bool explore(const Options *options, const char *text, Error **error)
{
    g_autoptr(GError) failure = NULL;
    g_autofree char *folder = g_dir_make_tmp("hiplens-XXXXXX", &failure);
    g_autofree char *path = folder ? g_build_filename(folder, "diff.yaml", NULL) : NULL;
    if (!path || !g_file_set_contents(path, text, -1, &failure))
        return error_set(error, NO_LOCATION, "%s", failure->message);
    Options opened = *options;
    opened.paths = (char *[]){path, NULL};
    opened.path_count = 1;
    bool explored = command_explore(&opened) == STATUS_PASSED;
    g_remove(path);
    g_rmdir(folder);
    return explored;
}

int command_diff(const Options *options)
{
    g_autoptr(Error) error = NULL;
    g_autofree char *text = write_config(options, &error);
    bool exported = false;
    json_auto_t *record = text ? compare(options, text, &exported, &error) : NULL;
    if (!record) {
        error->location = NO_LOCATION;
        json_auto_t *refusal = record_from_error("diff", error);
        if (options->json)
            record_print(refusal, stdout);
        return output_error(error);
    }
    if (options->explore && !explore(options, text, &error))
        return error ? output_error(error) : STATUS_ERROR;
    if (!options->explore || options->json)
        output_record(record, options);
    if (record_verdict(record) != VERDICT_PASS)
        return STATUS_FAILED;
    return exported ? STATUS_PASSED : STATUS_ERROR;
}
