#include "cli/resume.h"

#include "base/paths.h"
#include "config/resolve/fingerprint.h"
#include "report/results_file.h"

#include <errno.h>
#include <unistd.h>
#include <xxhash.h>

struct Journal {
    const char *path;
    FILE *stream;
    json_t *by_key;
    json_t *hashes; /* by time and path, so that a sweep reads each file once */
    const Target *target;
    char *conditions;
};

static bool report_io_error(const Journal *journal, Error **error)
{
    return error_set(error, NO_LOCATION, "cannot write %s: %s", journal->path, g_strerror(errno));
}

/* Keeps the first `whole` bytes, which drops the partial line or the errors that the last run
 * ended with. Adds a final newline if one is missing. */
static bool make_whole(const Journal *journal, int64_t whole, Error **error)
{
    int descriptor = fileno(journal->stream);
    char last = '\n';
    if (ftruncate(descriptor, whole) != 0 || (whole && pread(descriptor, &last, 1, whole - 1) != 1))
        return report_io_error(journal, error);
    if (last != '\n')
        fputc('\n', journal->stream);
    return true;
}

Journal *resume_open(const char *path, Error **error)
{
    g_autoptr(Journal) journal = g_new(Journal, 1);
    *journal = (Journal){.path = path,
                         .stream = fopen(path, "a+e"),
                         .by_key = json_object(),
                         .hashes = json_object()};
    json_auto_t *records = json_array();
    int64_t whole = 0;
    if (!journal->stream)
        report_io_error(journal, error);
    if (!journal->stream || !results_file_read(path, records, &whole, error) ||
        !make_whole(journal, whole, error))
        return NULL;
    size_t index;
    json_t *record;
    json_auto_t *standing = results_file_merge(records);
    json_array_foreach(standing, index, record)
    {
        const char *key = record_text(json_object_get(record, "resume"), "key");
        /* An error is not a verdict on the kernel, and its cause may have been fixed since. */
        if (record_verdict(record) != VERDICT_ERROR)
            json_object_set(journal->by_key, key, record);
    }
    return g_steal_pointer(&journal);
}

void resume_free(Journal *journal)
{
    if (journal->stream)
        fclose(journal->stream);
    json_decref(journal->by_key);
    json_decref(journal->hashes);
    g_free(journal->conditions);
    g_free(journal);
}

void resume_begin(Journal *journal, const Target *target, const char *conditions)
{
    journal->target = target;
    journal->conditions = g_strdup(conditions);
}

static ShortString hash_of(const void *bytes, size_t size)
{
    return text_short("%016" G_GINT64_MODIFIER "x", XXH3_64bits(bytes, size));
}

static char *describe_case(const Journal *journal, Case *selected)
{
    g_autoptr(Problem) problem = problem_resolve(selected, journal->target, NULL);
    g_autofree char *own = problem ? fingerprint_problem(problem) : NULL;
    if (!problem || !problem->baseline || !g_strcmp0(case_kernel(selected), problem->baseline))
        return g_steal_pointer(&own);
    g_autoptr(Case) baseline = case_with_kernel(selected, problem->baseline);
    g_autofree char *other = describe_case(journal, baseline);
    return g_strconcat(own, other, NULL);
}

static ShortString key_of(const Journal *journal, Case *selected)
{
    g_autofree char *described = describe_case(journal, selected);
    g_autoptr(Result) planned = result_new(selected);
    json_auto_t *record = record_from_result(planned);
    g_autofree char *identity = results_file_key(record, true);
    g_autofree char *text = g_strjoin("\n", journal->conditions, identity, described, NULL);
    return hash_of(text, strlen(text));
}

static json_t *hash_file(Journal *journal, const char *path)
{
    g_autofree char *version =
        g_strdup_printf("%" G_GINT64_FORMAT "%s", paths_change_time(path), path);
    if (!json_object_get(journal->hashes, version)) {
        g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
        ShortString hash =
            file ? hash_of(g_mapped_file_get_contents(file), g_mapped_file_get_length(file))
                 : text_short("missing");
        json_object_set_new_nocheck(journal->hashes, version, json_string(hash.text));
    }
    return json_object_get(journal->hashes, version);
}

static void describe_programs(Device *device, const KernelSpec *kernel_spec, GString *text)
{
    for (int i = 0; i < kernel_spec->source_count; i++) {
        g_autoptr(Error) error = NULL;
        g_autoptr(Program) program = device_start(device, &error)
                                         ? device_compile(device, &kernel_spec->sources[i], &error)
                                         : NULL;
        if (program) {
            g_string_append_printf(text, "%s %s %s\n", program->compiler ? program->compiler : "",
                                   program->hash, program->surroundings);
        } else {
            g_string_append_printf(text, "%s\n", error->message);
            /* The log is dropped: the run compiles the case again, and prints the same messages. */
            g_free(device_take_log(device));
        }
    }
}

char *resume_code(Runner *runner, Case *selected, EngineChoice engine)
{
    const DeviceInfo *device = runner_start(runner, NULL);
    Target target = device_target(device);
    target.engine = engine;
    g_autoptr(Problem) problem = problem_resolve(selected, &target, NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    /* The journal's key is for the run's device, which this case may not be on. */
    if (device && problem && case_device(selected, NULL)) {
        g_autofree char *described = fingerprint_problem(problem);
        g_string_printf(text, "%s\n%s\n", device->model, described);
    }
    if (problem && !problem->choices[problem->chosen].unsupported) {
        describe_programs(runner_device(runner), &problem->kernel, text);
        describe_programs(runner_device(runner), &problem->reference, text);
    }
    if (problem && problem->baseline && g_strcmp0(case_kernel(selected), problem->baseline) != 0) {
        g_autoptr(Case) baseline = case_with_kernel(selected, problem->baseline);
        g_autofree char *other = resume_code(runner, baseline, ENGINE_AUTO);
        g_string_append(text, other);
    }
    return g_strdup(hash_of(text->str, text->len).text);
}

void resume_stamp(Journal *journal, const Result *result, int64_t begun, const char *code,
                  json_t *record)
{
    /* A timeout is never reused, because a later run may have a longer limit. */
    if (result->reason && result->reason->kind == ERROR_TIMEOUT)
        return;
    json_auto_t *files = json_object();
    for (guint i = 0; i < result->files->len; i++) {
        const char *path = result->files->pdata[i];
        /* Config files are not hashed, because the resolved case is in the key. So adding other
         * cases to a config keeps its results valid. */
        if (g_strv_contains(config_files(case_config(result->origin)), path))
            continue;
        json_object_set(files, path, hash_file(journal, path));
        if (paths_change_time(path) >= begun)
            return;
    }
    json_object_set_new(record, "resume",
                        json_pack("{ss ss sO}", "key", key_of(journal, result->origin).text, "code",
                                  code, "files", files));
}

json_t *resume_find(Journal *journal, Case *selected, const char *code)
{
    json_t *record = json_object_get(journal->by_key, key_of(journal, selected).text);
    if (!g_str_equal(record_text(json_object_get(record, "resume"), "code"), code))
        return NULL;
    const char *path;
    json_t *hash;
    json_object_foreach(json_object_get(json_object_get(record, "resume"), "files"), path, hash)
    {
        if (!json_equal(hash, hash_file(journal, path)))
            return NULL;
    }
    return record;
}

bool resume_append(Journal *journal, const json_t *record, Error **error)
{
    record_print(record, journal->stream);
    return !ferror(journal->stream) || report_io_error(journal, error);
}
