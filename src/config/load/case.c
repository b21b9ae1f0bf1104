#include "config/load/case.h"

#include "config/load/sweep.h"

#include <string.h>

struct Case {
    Arena *arena;
    Config *config;
    int64_t index;
    const char *id;
    char *label; /* made when it is first needed */
    const char *kernel;
    const char *device; /* interned */
    GArray *settings;
};

static const Variant *variant_of(const Case *selected, int axis)
{
    const Config *config = selected->config;
    return &config->axes[axis].variants[sweep_pick(config, selected->index, axis)];
}

static const char *keep(Case *selected, const char *text)
{
    return arena_take(selected->arena, g_strdup(text));
}

Case *case_new(Config *config, int64_t index)
{
    g_assert(index >= 0 && index < config->case_count);
    Case *selected = g_atomic_rc_box_new0(Case);
    *selected = (Case){.arena = arena_new(), .config = config_ref(config), .index = index};
    selected->settings = arena_array(selected->arena, sizeof(Setting));
    GString *id = g_string_new(config->id);
    for (int axis = 0; config->case_count > 1 && axis < config->axis_count; axis++)
        g_string_append_printf(id, "%c%s", axis ? ',' : ':', variant_of(selected, axis)->label);
    selected->id = arena_take(selected->arena, g_string_free(id, FALSE));
    return selected;
}

static void add_setting(Case *selected, const char *key, const char *value)
{
    Setting setting = {.key = keep(selected, key), .value = keep(selected, value)};
    g_array_append_val(selected->settings, setting);
}

static Case *copy_without(const Case *base, const char *key, const char *kernel)
{
    Case *copy = case_new(base->config, base->index);
    copy->kernel = keep(copy, kernel);
    copy->device = base->device;
    for (int i = 0; i < case_setting_count(base); i++) {
        Setting setting = case_setting(base, i);
        if (g_strcmp0(setting.key, key))
            add_setting(copy, setting.key, setting.value);
    }
    return copy;
}

Case *case_with(const Case *base, const char *key, const char *value)
{
    Case *copy = copy_without(base, key, base->kernel);
    if (value)
        add_setting(copy, key, value);
    return copy;
}

Case *case_with_kernel(const Case *base, const char *kernel)
{
    return copy_without(base, NULL, kernel);
}

Case *case_with_device(const Case *base, const char *device)
{
    Case *copy = copy_without(base, NULL, base->kernel);
    copy->device = g_intern_string(device);
    return copy;
}

Case *case_ref(Case *selected)
{
    return selected ? g_atomic_rc_box_acquire(selected) : NULL;
}

static void clear_case(void *data)
{
    Case *selected = data;
    g_free(selected->label);
    arena_free(selected->arena);
    config_unref(selected->config);
}

void case_unref(Case *selected)
{
    if (selected)
        g_atomic_rc_box_release_full(selected, clear_case);
}

Config *case_config(const Case *selected)
{
    return selected->config;
}

int64_t case_index(const Case *selected)
{
    return selected->index;
}

const char *case_kernel(const Case *selected)
{
    return selected->kernel;
}

const char *case_saved_device(const Case *selected)
{
    return selected->device;
}

const char *case_device(const Case *selected, const char *option)
{
    if (option || selected->device)
        return option ? option : selected->device;
    const char *variable = g_getenv("HIPLENS_DEVICE");
    return variable && *variable ? NULL : g_intern_string(config_device(selected->config, NULL));
}

const char *case_id(const Case *selected)
{
    return selected->id;
}

int case_setting_count(const Case *selected)
{
    return (int)selected->settings->len;
}

Setting case_setting(const Case *selected, int index)
{
    g_assert(index >= 0 && index < case_setting_count(selected));
    return g_array_index(selected->settings, Setting, index);
}

const char *case_setting_value(const Case *selected, const char *key)
{
    for (int i = 0; i < case_setting_count(selected); i++) {
        if (g_str_equal(case_setting(selected, i).key, key))
            return case_setting(selected, i).value;
    }
    return NULL;
}

static const Node *apply_from(Arena *arena, const Node *root, const GArray *overrides, guint first)
{
    for (guint i = first; i < overrides->len; i++)
        root = override_apply(arena, root, &g_array_index(overrides, Override, i));
    return root;
}

const Node *case_tree(Arena *arena, const Case *selected, GArray *changes, Error **error)
{
    const Node *root = selected->config->root;
    for (int axis = 0; axis < selected->config->axis_count; axis++)
        root = apply_from(arena, root, variant_of(selected, axis)->overrides, 0);
    if (!changes)
        changes = arena_array(arena, sizeof(Override));
    for (int i = 0; i < case_setting_count(selected); i++) {
        Setting setting = case_setting(selected, i);
        const Node *value = reader_setting(arena, setting.key, setting.value, error);
        guint first = changes->len;
        if (!value || !override_parse(arena, root, node_scalar(arena, setting.key, value), value,
                                      changes, error))
            return NULL;
        root = apply_from(arena, root, changes, first);
    }
    return root;
}

static char *make_label(const Case *selected)
{
    const Config *config = selected->config;
    g_autoptr(Arena) arena = arena_new();
    GArray *changes = arena_array(arena, sizeof(Override));
    if (!case_tree(arena, selected, changes, NULL))
        return g_strdup(selected->id);
    GString *text = g_string_new(config->id);
    for (int axis = 0; axis < config->axis_count; axis++) {
        g_autofree char *label = sweep_label(config, variant_of(selected, axis), changes);
        g_string_append_printf(text, "%c%s", axis ? ',' : ':', label);
    }
    return g_string_free(text, FALSE);
}

const char *case_label(const Case *selected)
{
    if (selected->config->case_count == 1 || !case_setting_count(selected))
        return selected->id;
    char **label = &((Case *)selected)->label;
    if (g_once_init_enter(label))
        g_once_init_leave(label, make_label(selected));
    return *label;
}

char **case_kernel_names(const Case *selected)
{
    g_autoptr(Arena) arena = arena_new();
    const Node *kernels = node_get(case_tree(arena, selected, NULL, NULL), "kernels");
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (int i = 0; node_is_map(kernels) && i < kernels->count; i++)
        if (!node_is_null(kernels->items[i]))
            g_strv_builder_add(names, kernels->keys[i]->text);
    return g_strv_builder_end(names);
}

bool case_is_repeat(const Case *selected)
{
    if (!selected->index || !case_setting_count(selected))
        return false;
    g_autoptr(Arena) arena = arena_new();
    GArray *changes = arena_array(arena, sizeof(Override));
    return case_tree(arena, selected, changes, NULL) &&
           sweep_is_repeat(selected->config, selected->index, changes);
}
