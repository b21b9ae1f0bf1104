#include "scaffold/entry_choice.h"

#include "base/text.h"
#include "scaffold/launch_guess.h"

#include <string.h>

enum {
    MAX_SHOWN = 12 /* entries in an error */
};

static const char *without_arguments(const char *entry)
{
    g_autofree char *name = g_strndup(entry, strcspn(entry, "<"));
    return g_intern_string(g_strstrip(name));
}

static char *without_spaces(const char *text)
{
    GString *packed = g_string_new(text);
    g_string_replace(packed, " ", "", 0);
    return g_string_free(packed, FALSE);
}

GPtrArray *entry_choice_offered(const KernelList *list)
{
    g_autoptr(GHashTable) instantiated = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < list->kernels->len; i++) {
        const Kernel *kernel = list->kernels->pdata[i];
        if (strchr(kernel->entry, '<'))
            g_hash_table_add(instantiated, (char *)without_arguments(kernel->entry));
    }
    GPtrArray *offered = g_ptr_array_new();
    for (guint i = 0; i < list->kernels->len; i++) {
        Kernel *kernel = list->kernels->pdata[i];
        if (!kernel->template_parameters || !g_hash_table_contains(instantiated, kernel->entry))
            g_ptr_array_add(offered, kernel);
    }
    return offered;
}

/* The closest first. */
typedef enum {
    MATCH_ENTRY,
    MATCH_TEMPLATE, /* whose first instance is meant */
    MATCH_UNQUALIFIED_ENTRY,
    MATCH_UNQUALIFIED_TEMPLATE,
    MATCH_START, /* a whole name, and the start of its arguments */
    MATCH_PART,
    MATCH_NONE,
} Match;

static Match match(const char *spaced_entry, const char *spaced_name)
{
    g_autofree char *entry = without_spaces(spaced_entry), *name = without_spaces(spaced_name);
    g_autofree char *tail = g_strconcat("::", name, NULL);
    if (g_str_equal(entry, name))
        return MATCH_ENTRY;
    if (g_str_equal(without_arguments(entry), name))
        return MATCH_TEMPLATE;
    if (g_str_has_suffix(entry, tail))
        return MATCH_UNQUALIFIED_ENTRY;
    if (g_str_has_suffix(without_arguments(entry), tail))
        return MATCH_UNQUALIFIED_TEMPLATE;
    if (strchr(name, '<') && (g_str_has_prefix(entry, name) || strstr(entry, tail)))
        return MATCH_START;
    return strstr(entry, name) ? MATCH_PART : MATCH_NONE;
}

/* Sets *found, unless nothing has the name. Fails if several do. */
static bool find_kernel(const GPtrArray *offered, const char *name, Kernel **found, Error **error)
{
    Match best = MATCH_NONE;
    for (guint i = 0; i < offered->len; i++)
        best = MIN(best, match(((Kernel *)offered->pdata[i])->entry, name));
    g_autoptr(GString) entries = g_string_new(NULL);
    int count = 0;
    bool is_ambiguous = false;
    for (guint i = 0; best != MATCH_NONE && i < offered->len; i++) {
        Kernel *kernel = offered->pdata[i];
        if (match(kernel->entry, name) != best)
            continue;
        if (!count++)
            *found = kernel;
        is_ambiguous |= best >= MATCH_START ? count > 1
                                            : without_arguments(kernel->entry) !=
                                                  without_arguments((*found)->entry);
        if (count <= MAX_SHOWN)
            g_string_append_printf(entries, "\n    %s", kernel->entry);
    }
    if (!is_ambiguous)
        return true;
    error_set(error, NO_LOCATION, "'%s' is part of %d kernels' names", name, count);
    return error_advise(error, "give a longer part of one of these:%s%s", entries->str,
                        count > MAX_SHOWN ? "\n    ..." : "");
}

static bool fail_unknown(const GPtrArray *offered, const char *name, Error **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < offered->len; i++) {
        const char *known = without_arguments(((Kernel *)offered->pdata[i])->entry);
        if (!g_ptr_array_find(names, known, NULL))
            g_ptr_array_add(names, (char *)known);
    }
    g_ptr_array_add(names, NULL);
    error_set(error, NO_LOCATION, "the file has no kernel named '%s'", name);
    return error_suggest(error, name, (const char *const *)names->pdata);
}

static bool fail_empty(const KernelList *list, const Source *source, Error **error)
{
    error_set(error, (SourceLocation){.file = g_intern_string(source->path)},
              "this file defines no %s function",
              source->kind == SOURCE_TRITON ? "@triton.jit" : "__global__");
    if (source->kind == SOURCE_TRITON)
        return false;
    if (!list->has_names)
        return error_advise(error,
                            "if it has a template, name an instance: --kernel 'name<float>'");
    g_autofree char *first = list->error ? error_format(list->error) : NULL;
    return error_advise(
        error,
        "name the file that holds the kernel's body, or give the macros and folders "
        "that it needs with --set kernel.defines.NAME=1 and --set kernel.include=DIR%s%s",
        first ? "; its first error is " : "", first ? first : "");
}

/* Reads the file again, and takes the first of the entries that can be made. */
static bool instantiate(Choice *choice, Device *device, const Source *source,
                        const char *const *entries, Error **error)
{
    Source asking = *source;
    asking.entries = entries;
    choice->kernel = NULL;
    choice->instances = kernel_list_read(device, &asking, error);
    for (guint i = 0; choice->instances && i < choice->instances->kernels->len; i++) {
        Kernel *kernel = choice->instances->kernels->pdata[i];
        if (kernel->wanted && (!choice->kernel || kernel->wanted < choice->kernel->wanted))
            choice->kernel = kernel;
    }
    return choice->kernel != NULL;
}

static char *spell_instance(const Kernel *pattern, const char *type, int number)
{
    GString *entry = g_string_new(pattern->entry);
    g_string_append_c(entry, '<');
    for (size_t i = 0; i < json_array_size(pattern->template_parameters); i++) {
        const char *kind = json_string_value(json_array_get(pattern->template_parameters, i));
        g_string_append(entry, i ? ", " : "");
        if (g_str_equal(kind, "type") || g_str_equal(kind, "bool"))
            g_string_append(entry, *kind == 't' ? type : "false");
        else if (g_str_equal(kind, "integer"))
            g_string_append_printf(entry, "%d", number);
        else
            g_string_append(entry, "{}");
    }
    return g_string_free(g_string_append_c(entry, '>'), FALSE);
}

/* clang makes no instance for a launch whose arguments need a missing header, so the one that the
 * launch spells out comes before the guesses. */
static bool guess_instance(Choice *choice, Device *device, const Source *source, Error **error)
{
    static const char *const types[] = {"float", "__half", "int"};
    const Kernel *pattern = choice->kernel;
    const int numbers[] = {launch_guess_edge(&pattern->usage), 4, 1, 0};
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(g_free);
    const char *written = json_string_value(json_object_get(pattern->launch, "instance"));
    if (written)
        g_ptr_array_add(entries, g_strconcat(pattern->entry, written, NULL));
    const int first_guess = (int)entries->len;
    for (size_t type = 0; type < G_N_ELEMENTS(types); type++)
        for (size_t number = 0; number < G_N_ELEMENTS(numbers); number++)
            g_ptr_array_add(entries, spell_instance(pattern, types[type], numbers[number]));
    g_ptr_array_add(entries, NULL);
    if (instantiate(choice, device, source, (const char *const *)entries->pdata, error)) {
        int guess = choice->kernel->wanted - 1 - first_guess;
        if (guess >= 0)
            choice->guessed_entry =
                spell_instance(pattern, "${ctype(type)}", numbers[guess % G_N_ELEMENTS(numbers)]);
        return true;
    }
    if (!choice->instances)
        return false;
    if (pattern->error)
        error_set(error, pattern->error->location, "cannot make an instance of %s: %s",
                  pattern->entry, pattern->error->message);
    error_set(error, pattern->location, "cannot guess the template arguments of %s",
              pattern->entry);
    return error_advise(error, "name an instance, as in --kernel '%s'",
                        (char *)entries->pdata[first_guess]);
}

/* An instance that the file does not make itself. */
static bool name_instance(Choice *choice, Device *device, const Source *source, const char *name,
                          Error **error)
{
    g_autoptr(GPtrArray) offered = entry_choice_offered(choice->listed);
    Kernel *relative = NULL;
    if (!find_kernel(offered, without_arguments(name), &relative, error))
        return false;
    if (!relative && choice->listed->has_names)
        return fail_unknown(offered, without_arguments(name), error);
    g_autofree char *entry =
        g_strconcat(without_arguments(relative ? relative->entry : name), strchr(name, '<'), NULL);
    if (instantiate(choice, device, source, (const char *const[]){entry, NULL}, error))
        return true;
    if (!choice->instances)
        return false;
    error_set(error, NO_LOCATION, "%s is not an instance that the file's template can make", entry);
    return error_advise(error, "write each of its arguments as C++ would");
}

bool entry_choice_make(Choice *choice, Device *device, const Source *source, const char *name,
                       Error **error)
{
    *choice = (Choice){.listed = kernel_list_read(device, source, error)};
    if (!choice->listed)
        return false;
    g_autoptr(GPtrArray) offered = entry_choice_offered(choice->listed);
    bool is_instance = name && strchr(name, '<');
    if (!offered->len && (choice->listed->has_names || !is_instance))
        return fail_empty(choice->listed, source, error);
    for (guint i = offered->len; !name && i-- > 0;)
        if (!strstr(without_arguments(((Kernel *)offered->pdata[i])->entry), "reference"))
            choice->kernel = offered->pdata[i];
    if (!name && !choice->kernel)
        choice->kernel = offered->pdata[0];
    if (name && !find_kernel(offered, name, &choice->kernel, error))
        return false;
    if (!choice->kernel && !is_instance)
        return fail_unknown(offered, name, error);
    if (!choice->kernel && !name_instance(choice, device, source, name, error))
        return false;
    if (choice->kernel->template_parameters && !guess_instance(choice, device, source, error))
        return false;
    return kernel_list_complete(device, source, choice->kernel, error);
}

void entry_choice_clear(Choice *choice)
{
    g_clear_pointer(&choice->listed, kernel_list_free);
    g_clear_pointer(&choice->instances, kernel_list_free);
    g_clear_pointer(&choice->guessed_entry, g_free);
}
