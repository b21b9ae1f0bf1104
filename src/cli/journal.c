#include "cli/journal.h"

#include "report/saved.h"

#include <errno.h>
#include <unistd.h>

struct Journal {
    const char *path;
    FILE *stream;
    json_t *by_key;
};

static bool complain(const Journal *journal, Error **error)
{
    return error_set(error, NOWHERE, "cannot write %s: %s", journal->path, g_strerror(errno));
}

/* Drops a line that was cut short, and ends one that lacks only its newline. */
static bool make_whole(const Journal *journal, int64_t whole, Error **error)
{
    int descriptor = fileno(journal->stream);
    char last = '\n';
    if (ftruncate(descriptor, whole) != 0 || (whole && pread(descriptor, &last, 1, whole - 1) != 1))
        return complain(journal, error);
    if (last != '\n')
        fputc('\n', journal->stream);
    return true;
}

Journal *journal_open(const char *path, Error **error)
{
    g_autoptr(Journal) journal = g_new(Journal, 1);
    *journal = (Journal){path, fopen(path, "a+e"), json_object()};
    json_auto_t *records = json_array();
    int64_t whole = 0;
    if (!journal->stream)
        complain(journal, error);
    if (!journal->stream || !saved_read(path, records, &whole, error) ||
        !make_whole(journal, whole, error))
        return NULL;
    size_t index;
    json_t *record;
    json_array_foreach(records, index, record)
    {
        g_autofree char *key = saved_key(record, false);
        /* An error says nothing of the kernel, and may since have been mended. */
        if (record_verdict(record) != VERDICT_ERROR)
            json_object_set(journal->by_key, key, record);
    }
    return g_steal_pointer(&journal);
}

void journal_free(Journal *journal)
{
    if (journal->stream)
        fclose(journal->stream);
    json_decref(journal->by_key);
    g_free(journal);
}

json_t *journal_find(const Journal *journal, Case *selected, const Target *target)
{
    g_autoptr(Result) planned = result_new(selected);
    planned->problem = problem_resolve(selected, target, NULL);
    json_auto_t *sought = record_from_result(planned);
    g_autofree char *key = saved_key(sought, false);
    json_t *record = json_object_get(journal->by_key, key);
    static const char *const same[] = {"params", "seed", "config"};
    for (size_t i = 0; record && i < G_N_ELEMENTS(same); i++)
        if (!json_equal(json_object_get(record, same[i]), json_object_get(sought, same[i])))
            return NULL;
    return record;
}

bool journal_append(Journal *journal, const json_t *record, Error **error)
{
    record_print(record, journal->stream);
    return !ferror(journal->stream) || complain(journal, error);
}
