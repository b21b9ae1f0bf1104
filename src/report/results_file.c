#include "report/results_file.h"

#include "base/paths.h"

#include <errno.h>
#include <inttypes.h>

static bool check_record(const json_t *record, SourceLocation location, Error **error)
{
    json_int_t schema = json_integer_value(json_object_get(record, "schema"));
    if (schema > RECORD_SCHEMA) {
        error_set(error, location, "this result has schema %lld, which is newer than this hiplens",
                  schema);
        return error_advise(error, "upgrade hiplens");
    }
    if (schema >= 1 && *record_text(record, "case") && record_verdict(record) != VERDICT_COUNT)
        return true;
    error_set(error, location, "this is not a result");
    return error_advise(error, "results are what `hiplens run --json` prints");
}

static json_t *cut_short(SourceLocation location)
{
    g_autoptr(Error) error = NULL;
    error_set(&error, location, "this result was cut short");
    error_advise(&error, "run its case again; --resume does");
    return record_from_error(location.file, error);
}

bool results_file_read_verbatim(const char *path, json_t *records, int64_t *whole, Error **error)
{
    SourceLocation location = {.file = g_intern_string(path)};
    FILE *stream = fopen(path, "re");
    if (!stream)
        return error_set(error, location, "%s", g_strerror(errno));
    g_autofree char *line = NULL;
    size_t room = 0;
    int64_t complete = 0;
    bool valid = true;
    for (ssize_t length; valid && (length = getline(&line, &room, stream)) > 0;) {
        location.line++;
        const char *text = line + (g_str_has_prefix(line, "\xEF\xBB\xBF") ? 3 : 0);
        if (!text[strspn(text, " \t\r\n")])
            continue;
        json_error_t failure;
        json_auto_t *record = json_loads(text, 0, &failure);
        if (!record && line[length - 1] != '\n' && *text == '{') {
            json_array_append_new(records, cut_short(location));
            break;
        }
        if (!record) {
            error_set(error, location, "this line is not JSON: %s", failure.text);
            error_advise(error, "save results with `hiplens run --json >FILE`, in UTF-8 and "
                                "without standard error");
        }
        valid = record && check_record(record, location, error);
        json_array_append(records, record);
        if (record_verdict(record) != VERDICT_ERROR || json_object_get(record, "config"))
            complete = ftello(stream);
    }
    valid = valid && (!ferror(stream) || error_set(error, location, "%s", g_strerror(errno)));
    fclose(stream);
    if (whole)
        *whole = complete;
    return valid;
}

/* A config that is gone may have moved along with the results, or be in a checkout at another
 * place. So the longest end of its path is sought below the results' folder, below each folder
 * above that, and below the current one. */
static char *find_moved(const char *config, const char *results)
{
    for (const char *end = config; end; end = strchr(end + 1, '/')) {
        g_autofree char *folder = paths_absolute(results, NULL);
        for (char *slash; (slash = strrchr(folder, '/')) > folder;) {
            *slash = '\0';
            g_autofree char *path = g_strconcat(folder, end, NULL);
            if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
                return paths_absolute(path, NULL);
        }
        if (g_file_test(end + 1, G_FILE_TEST_IS_REGULAR))
            return paths_absolute(end + 1, NULL);
    }
    return NULL;
}

/* `places` has what became of each path so far. */
static void follow_config(json_t *record, const char *results, json_t *places)
{
    const char *config = record_text(record, "config");
    if (*config != '/')
        return;
    if (!json_object_get(places, config)) {
        g_autofree char *moved =
            g_file_test(config, G_FILE_TEST_EXISTS) ? NULL : find_moved(config, results);
        json_object_set_new(places, config, record_string(moved ? moved : config));
    }
    json_object_set(record, "config", json_object_get(places, config));
}

bool results_file_read(const char *path, json_t *records, int64_t *whole, Error **error)
{
    size_t first = json_array_size(records);
    if (!results_file_read_verbatim(path, records, whole, error))
        return false;
    json_auto_t *places = json_object();
    for (size_t i = first; i < json_array_size(records); i++)
        follow_config(json_array_get(records, i), path, places);
    return true;
}

static char *key_with(const json_t *record, const char *kernel, bool with_device)
{
    g_autofree char *settings = json_dumps(json_object_get(record, "settings"), JSON_COMPACT);
    return g_strjoin("\n", record_text(record, "case"), settings ? settings : "", kernel,
                     with_device ? record_text(record, "config") : "",
                     with_device ? record_text(record, "model") : "", NULL);
}

char *results_file_key(const json_t *record, bool with_device)
{
    return key_with(record, record_text(record, "kernel"), with_device);
}

json_t *results_file_merge(const json_t *records)
{
    json_auto_t *by_key = json_object();
    size_t index;
    json_t *record;
    json_array_foreach(records, index, record)
    {
        g_autofree char *key = results_file_key(record, true);
        /* An error may have come before a kernel was chosen. */
        g_autofree char *unchosen = key_with(record, "", true);
        if (!g_str_equal(unchosen, key))
            json_object_del(by_key, unchosen);
        json_object_set(by_key, key, record);
    }
    json_t *merged = json_array();
    const char *key;
    json_object_foreach(by_key, key, record) json_array_append(merged, record);
    return merged;
}

char **results_file_gaps(const json_t *records)
{
    json_int_t shards = 0, cases = 0;
    g_autofree int64_t *found = NULL;
    g_autoptr(GStrvBuilder) gaps = g_strv_builder_new();
    size_t position;
    json_t *record;
    json_array_foreach(records, position, record)
    {
        json_int_t index, count, total;
        if (json_unpack(record, "{s{sI sI sI}}", "shard", "index", &index, "count", &count, "cases",
                        &total) != 0 ||
            count > SHARD_LIMIT || index < 0 || index >= count)
            continue;
        if (!found) {
            found = g_new0(int64_t, count);
            shards = count;
            cases = total;
        }
        if (count != shards || total != cases) {
            g_strv_builder_add(
                gaps, "these shards are from different sweeps; start a changed sweep in new files");
            return g_strv_builder_end(gaps);
        }
        found[index]++;
    }
    for (json_int_t index = 0; index < shards; index++) {
        int64_t expected = cases / shards + (index < cases % shards);
        if (found[index] < expected)
            g_strv_builder_add(
                gaps, found[index] ? text_short("shard %lld/%lld has only %" PRId64
                                                " of its %" PRId64 " cases",
                                                index, shards, found[index], expected)
                                         .text
                                   : text_short("shard %lld/%lld is missing", index, shards).text);
    }
    return g_strv_builder_end(gaps);
}

Case *results_file_case(const json_t *record, const Case *plain, const char *device)
{
    Case *selected = case_with_device(plain, device);
    const char *key;
    json_t *value;
    json_object_foreach(json_object_get(record, "settings"), key, value)
    {
        g_autoptr(Case) before = selected;
        selected = case_with(before, key, json_string_value(value));
    }
    if (!json_is_true(json_object_get(record, "kernel_named")))
        return selected;
    g_autoptr(Case) before = selected;
    return case_with_kernel(before, record_text(record, "kernel"));
}
