#include "config/load/sweep.h"

#include "base/text.h"
#include "config/expr/eval.h"
#include "config/yaml/limits.h"

#include <string.h>

enum {
    LONGEST_LABEL = 160
};

/* Spells a value with characters that need no quoting: [2, 3] is 2x3. */
static void append_value(GString *label, const Node *value)
{
    for (int i = 0; i < value->count; i++) {
        if (i > 0)
            g_string_append(label, node_is_list(value) ? "x" : "+");
        if (node_is_map(value)) {
            append_value(label, value->keys[i]);
            g_string_append_c(label, ':');
        }
        append_value(label, value->items[i]);
    }
    for (const char *at = value->text; at && *at; at++) {
        if (g_ascii_isalnum(*at) || strchr("_-+./%", *at))
            g_string_append_c(label, *at);
        else if (at[1] && label->len && !strchr("_=", label->str[label->len - 1]))
            g_string_append_c(label, '_');
    }
}

static char *describe(const Node *root, const GArray *overrides)
{
    GString *label = g_string_new(NULL);
    for (guint i = 0; i < overrides->len; i++) {
        const Override *override = &g_array_index(overrides, Override, i);
        if (i && override[-1].value == override->value)
            continue;
        g_autofree char *key = override_key(root, override->path);
        g_string_append(label, label->len ? "," : "");
        append_value(label, &(Node){.text = key});
        g_string_append_c(label, '=');
        append_value(label, override->value);
    }
    if (label->len > LONGEST_LABEL) {
        g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, label->str, -1);
        g_string_append_printf(g_string_truncate(label, LONGEST_LABEL - 9), "+%.8s", sum);
    }
    return g_string_free(label->len ? label : g_string_assign(label, "default"), FALSE);
}

char *sweep_label(const Config *config, const Variant *variant, const GArray *settings)
{
    bool named = node_is_map(variant->node) && node_get(variant->node, "name");
    g_autoptr(GArray) shown = g_array_new(FALSE, FALSE, sizeof(Override));
    bool changed = false;
    for (guint i = 0; i < variant->overrides->len; i++) {
        const Override *own = &g_array_index(variant->overrides, Override, i), *last = own;
        for (guint n = 0; n < settings->len; n++)
            if (override_covers(&g_array_index(settings, Override, n), own))
                last = &g_array_index(settings, Override, n);
        changed |= last != own;
        if (!named || last != own)
            g_array_append_vals(shown, last, 1);
    }
    if (!changed)
        return g_strdup(variant->label);
    g_autofree char *values = describe(config->root, shown);
    return g_strconcat(named ? variant->label : "", named ? "," : "", values, NULL);
}

static void label_axis(Config *config, Axis *axis)
{
    g_autoptr(GHashTable) uses = g_hash_table_new(g_str_hash, g_str_equal);
    for (int i = 0; i < axis->count; i++) {
        Variant *variant = &axis->variants[i];
        const Node *name = axis->key ? NULL : node_get(variant->node, "name");
        const char *base =
            name ? name->text
                 : arena_take(config->arena, describe(config->root, variant->overrides));
        int use = GPOINTER_TO_INT(g_hash_table_lookup(uses, base));
        variant->label = base;
        while (g_hash_table_contains(uses, variant->label))
            variant->label = arena_printf(config->arena, "%s@%d", base, ++use);
        g_hash_table_insert(uses, (char *)base, GINT_TO_POINTER(use));
        g_hash_table_insert(uses, (char *)variant->label, GINT_TO_POINTER(1));
    }
}

static bool parse_variant(Config *config, const Node *key, Variant *variant, Error **error)
{
    const Node *node = variant->node;
    variant->overrides = arena_array(config->arena, sizeof(Override));
    if (key)
        return override_parse(config->arena, config->root, key, node, variant->overrides, error);
    for (int i = 0; i < node->count; i++) {
        bool parsed = !strcmp(node->keys[i]->text, "name")
                          ? schema_validate(node->items[i], (Form){.kind = FORM_TEXT}, error)
                          : override_parse(config->arena, config->root, node->keys[i],
                                           node->items[i], variant->overrides, error);
        if (!parsed)
            return false;
    }
    return true;
}

static bool add_axis(Config *config, const Node *key, const Node *list, Error **error)
{
    config->case_count *= list->count;
    if (config->case_count > LIMIT_CASES || list->count > LIMIT_VARIANTS) {
        bool in_all = config->case_count > LIMIT_CASES;
        error_set(error, list->location, "this is past the limit of %s cases%s",
                  text_count(in_all ? LIMIT_CASES : LIMIT_VARIANTS).text,
                  in_all ? "" : " written out");
        return error_advise(error, "sweep fewer values, or split the config");
    }
    Axis *axis = &config->axes[config->axis_count++];
    *axis = (Axis){.key = key,
                   .variants = ARENA_NEW(config->arena, Variant, list->count),
                   .count = list->count};
    for (int i = 0; i < list->count; i++) {
        axis->variants[i].node = list->items[i];
        if (!parse_variant(config, key, &axis->variants[i], error))
            return false;
    }
    label_axis(config, axis);
    return true;
}

static const Node *node_of_value(Arena *arena, const Value *value, const Node *origin)
{
    if (value->kind != VALUE_LIST) {
        g_autofree char *text = value_text(value);
        Node *scalar = node_scalar(arena, text, origin);
        scalar->quoted = value->kind == VALUE_WORD;
        return scalar;
    }
    Node *list = node_copy(arena, node_new(arena, NODE_LIST, origin), (int)value->list.count);
    for (; list->count < value->list.count; list->count++)
        list->items[list->count] = node_of_value(arena, &value->list.items[list->count], origin);
    return list;
}

/* A list as it is written, or made by an expression such as range(1, 65). */
static const Node *swept_values(Arena *arena, Scope *scope, const Node *node)
{
    Error **error = scope->evaluation->error;
    Value value;
    if (node->kind == NODE_SCALAR && strpbrk(node->text, "([")) {
        if (!evaluate_node(scope, node, &value))
            return NULL;
        if (value_weight(&value) <= 2 * LIMIT_LIST)
            node = node_of_value(arena, &value, node);
    }
    if (node_is_list(node) && node->count)
        return schema_validate(node, (Form){.kind = FORM_ANY}, error) ? node : NULL;
    error_set(error, node->location, "a sweep takes a list of at least one value for each key");
    error_advise(error, "write it as m: [1, 2, 3] or a.generator: [ones, index]");
    return NULL;
}

bool sweep_load(Config *config, Error **error)
{
    const Node *cases = node_get(config->root, "cases");
    const Node *sweep = node_get(config->root, "sweep");
    config->case_count = 1;
    config->axes = ARENA_NEW(config->arena, Axis, 1 + node_count(sweep));
    if (node_count(cases) && !add_axis(config, NULL, cases, error))
        return false;
    g_autoptr(Arena) scratch = arena_new();
    Scope *scope = scope_new(scratch, error);
    for (int i = 0; i < node_count(sweep); i++) {
        if (node_is_null(sweep->items[i]))
            continue;
        const Node *values = swept_values(config->arena, scope, sweep->items[i]);
        if (!values || !add_axis(config, sweep->keys[i], values, error))
            return false;
    }
    return true;
}

int sweep_pick(const Config *config, int64_t index, int axis)
{
    g_assert(axis >= 0 && axis < config->axis_count);
    for (int later = config->axis_count - 1; later > axis; later--)
        index /= config->axes[later].count;
    return (int)(index % config->axes[axis].count);
}

static bool is_covered(const Override *override, const GArray *settings)
{
    for (guint i = 0; i < settings->len; i++) {
        const Override *setting = &g_array_index(settings, Override, i);
        bool merges =
            node_is_map(setting->value) && !schema_replaces_parent(setting->value, setting->form);
        if (!merges && override_covers(setting, override))
            return true;
    }
    return false;
}

static int compare_lines(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* The variant's overrides that the settings do not replace, as text for comparing variants. */
static char *remainder_of(const Variant *variant, const GArray *settings, bool *changed)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < variant->overrides->len; i++) {
        const Override *override = &g_array_index(variant->overrides, Override, i);
        if (is_covered(override, settings)) {
            *changed = true;
            continue;
        }
        g_autofree char *key = g_strjoinv(".", (char **) override->path);
        g_autofree char *value = node_text(override->value, false);
        g_ptr_array_add(lines, g_strconcat(key, "=", value, NULL));
    }
    g_ptr_array_sort(lines, compare_lines);
    g_ptr_array_add(lines, NULL);
    return g_strjoinv("\n", (char **)lines->pdata);
}

/* For each variant of each axis, in order: whether the settings make it equal to an earlier
 * variant. */
static bool *find_repeats(const Config *config, const GArray *settings)
{
    GArray *repeats = g_array_new(TRUE, TRUE, sizeof(bool));
    for (int i = 0; i < config->axis_count; i++) {
        g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        for (int j = 0; j < config->axes[i].count; j++) {
            bool changed = false;
            char *remainder = remainder_of(&config->axes[i].variants[j], settings, &changed);
            changed = changed || g_hash_table_lookup(seen, remainder);
            bool repeat =
                !g_hash_table_replace(seen, remainder, GINT_TO_POINTER(changed)) && changed;
            g_array_append_val(repeats, repeat);
        }
    }
    return (bool *)g_array_free(repeats, FALSE);
}

bool sweep_is_repeat(Config *config, int64_t index, const GArray *settings)
{
    g_autoptr(GString) keys = g_string_new(NULL);
    for (guint i = 0; i < settings->len; i++) {
        const Override *setting = &g_array_index(settings, Override, i);
        g_string_append_printf(keys, "%s %d\n", setting->key->text, setting->value->kind);
        for (const char *const *part = setting->path; *part; part++)
            g_string_append_printf(keys, "%s.", *part);
    }
    g_mutex_lock(&config->lock);
    if (!config->repeats)
        config->repeats = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    bool *repeats = g_hash_table_lookup(config->repeats, keys->str);
    if (!repeats) {
        repeats = find_repeats(config, settings);
        g_hash_table_insert(config->repeats, g_strdup(keys->str), repeats);
    }
    g_mutex_unlock(&config->lock);
    for (int i = 0; i < config->axis_count; repeats += config->axes[i++].count)
        if (repeats[sweep_pick(config, index, i)])
            return true;
    return false;
}
