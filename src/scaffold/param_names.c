#include "scaffold/param_names.h"

#include <string.h>

static char *replace(const char *text, const char *pattern, const char *replacement)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    return g_regex_replace(regex, text, -1, 0, replacement, 0, NULL);
}

static char *snake_case(const char *name)
{
    g_autofree char *split = replace(name, "([a-z])([A-Z])", "\\1_\\2");
    return g_ascii_strdown(split, -1);
}

/* Without the words that say what kind of number it is, its plural and its underscores. */
static char *stem(const char *name)
{
    return replace(name, "^(n|num|is|use|has|cur|pid)_|s?_(id|idx|index|count)$|(?<=\\w\\w)s$|_",
                   "");
}

static const Param *number_param(const Problem *operation, const char *name)
{
    const Param *param = problem_param(operation, name);
    return param && param->value.kind != VALUE_LIST && param->value.kind != VALUE_WORD ? param
                                                                                       : NULL;
}

const Param *param_named(const Problem *operation, const char *name)
{
    /* Each pattern is of stems. */
    static const char *const usual[][2] = {
        {"batch", "^(b|bs|bsz|batch(e|size))$"},
        {"eps", "^eps|epsilon$"},
        {"head_dim", "^(d|hd|dim|dhead|headsize)$"},
        {"heads", "^(h|nh|hq|[nq]head|headq)$"},
        {"keys", "^(kv?(seq)?len(gth)?|(seq)?len(gth)?kv?|[lns]kv?|kv)$"},
        {"kv_heads", "^(hkv?|khead|n?heads?kv?)$"},
        {"page_size", "^blocksize$"},
        {"queries", "^(q?(seq)?len(gth)?q?|[lns]q|[lnqst]|ctx|query)$"},
        {"rotary_dim", "^rotdim$"},
        {"scale", "^(softmax|sm|attn|qk)scale$"},
        {"sequences", "^seq$"},
    };
    if (!operation)
        return NULL;
    g_autofree char *snake = snake_case(name), *own = stem(snake);
    const Param *found = number_param(operation, snake);
    for (int i = 0; !found && i < operation->param_count; i++) {
        g_autofree char *other = stem(operation->params[i].name);
        if (g_str_equal(own, other))
            found = number_param(operation, operation->params[i].name);
    }
    for (size_t i = 0; !found && i < G_N_ELEMENTS(usual); i++)
        if (g_regex_match_simple(usual[i][1], own, G_REGEX_RAW, 0))
            found = number_param(operation, usual[i][0]);
    return found;
}

const char *param_choice_in(const Param *param, const char *entry)
{
    g_autofree char *snake = snake_case(entry), *words = replace(snake, "^|$|[^a-z0-9]+", "_");
    const char *found = NULL;
    for (const char *const *choice = param->choices; choice && *choice; choice++) {
        g_autofree char *whole = g_strconcat("_", *choice, "_", NULL);
        if (strstr(words, whole) && (!found || strlen(*choice) > strlen(found)))
            found = *choice;
    }
    return found;
}
