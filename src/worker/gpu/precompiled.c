#include "worker/gpu/precompiled.h"

#include "base/paths.h"
#include "worker/common/cache.h"
#include "worker/common/includes.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    /* Files stay in the folder only if a worker is killed while it makes one. */
    KEPT_FILES = 2,
};

static struct {
    char *key;      /* of the last compilation that could have used one */
    char *making;   /* the path that NVRTC is writing to; or NULL */
    int descriptor; /* of the file that was made for that key, and has no name now; or -1 */
    bool disabled;
} last = {.descriptor = -1};

/* The #include lines at the source's start, among comments, up to the first of a user's file. */
static char *leading_includes(const Source *source)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents(source->path, &text, NULL, NULL))
        return g_strdup("");
    g_auto(Includes) includes = includes_scan(source, NULL);
    for (guint i = 0; i < includes.inclusions->len; i++) {
        const Inclusion *inclusion = &g_array_index(includes.inclusions, Inclusion, i);
        if (inclusion->includer == 0)
            text[MIN((size_t)inclusion->start, strlen(text))] = '\0';
    }
    g_autoptr(GRegex) piece = g_regex_new("\\s+|//[^\\n\\\\]*\\n|(?s:/\\*.*?\\*/)|#pragma once\\b|"
                                          "(#include *<[\\w./]+>)",
                                          G_REGEX_RAW, G_REGEX_MATCH_ANCHORED, NULL);
    GString *lines = g_string_new(NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(piece, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *line = g_match_info_fetch(match, 1);
        /* The job's head has that one already. */
        if (line && *line && !strstr(line, "<hip/hip_runtime.h>"))
            g_string_append_printf(lines, "%s\n", line);
    }
    return g_string_free(lines, FALSE);
}

/* Of hiplens's own HIP headers, which stand in for the system's. */
static char *hash_stand_ins(const Source *source)
{
    const char *name = "kernels/include/cuda";
    g_autofree char *folder = paths_data(name);
    g_auto(Includes) includes = includes_scan(source, name);
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    for (guint i = 0; i < includes.files->len; i++)
        if (g_str_has_prefix(includes.files->pdata[i], folder))
            g_ptr_array_add(files, includes.files->pdata[i]);
    g_ptr_array_add(files, NULL);
    return cache_hash_files((const char *const *)files->pdata);
}

static char *make_key(const Job *job, const char *start, const GPtrArray *options)
{
    g_autofree char *hash = hash_stand_ins(job->unit->source);
    GString *key = g_string_new(hash);
    for (guint i = 0; i < options->len; i++)
        g_string_append_printf(key, "\n%s", (char *)options->pdata[i]);
    g_string_append_printf(key, "\n%s", start);
    return g_string_free(key, FALSE);
}

static char *new_path(void)
{
    g_autofree char *folder = paths_cache("precompiled");
    cache_trim(folder, G_MAXINT64, KEPT_FILES);
    g_autofree char *name = g_uuid_string_random();
    return g_strdup_printf("%s/%s.pch", folder, name);
}

char *precompiled_prepare(const Job *job, GPtrArray *options)
{
    g_autofree char *lines = leading_includes(job->unit->source);
    if (!*lines || last.disabled)
        return NULL;
    g_autofree char *start = g_strdup_printf("%.*s%s", job->source_offset, job->text, lines);
    g_autofree char *key = make_key(job, start, options);
    if (g_strcmp0(key, last.key) != 0) {
        if (last.descriptor >= 0)
            close(last.descriptor);
        last.descriptor = -1;
        g_free(last.key);
        last.key = g_steal_pointer(&key);
        return NULL;
    }
    if (last.descriptor >= 0) {
        g_ptr_array_add(options, g_strdup_printf("--use-pch=/proc/self/fd/%d", last.descriptor));
    } else {
        last.making = new_path();
        g_ptr_array_add(options, g_strconcat("--create-pch=", last.making, NULL));
    }
    g_ptr_array_add(options, g_strdup("--pch-messages=false"));
    return g_strconcat(start, "#pragma nv_hdrstop\n", job->text + job->source_offset, NULL);
}

void precompiled_finish(void)
{
    if (!last.making)
        return;
    last.descriptor = open(last.making, O_RDONLY | O_CLOEXEC);
    unlink(last.making);
    g_clear_pointer(&last.making, g_free);
}

void precompiled_disable(void)
{
    last.disabled = true;
}
