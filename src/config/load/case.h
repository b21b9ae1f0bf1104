/* A case says what to run: one of a config's cases, the user's settings on top of it, and a choice
 * of kernel. It is immutable and reference-counted; an edit makes a new case. Nothing is evaluated
 * until the case is resolved into a problem. */
#pragma once

#include "config/load/config.h"

/* KEY=VALUE, as --set takes it: the value is YAML. */
typedef struct {
    const char *key;
    const char *value;
} Setting;

typedef struct Case Case;

/* Case number `index` of the config, with no settings and the default kernel. */
Case *case_new(Config *config, int64_t index);

/* A copy with `key` set, after all its other settings; a NULL value removes the setting. A bad
 * key or value is reported when the case is resolved. */
Case *case_with(const Case *base, const char *key, const char *value);

/* A copy that runs this one of `kernels`; NULL for the default. */
Case *case_with_kernel(const Case *base, const char *kernel);

/* A copy for a saved result, which runs again on the device that it ran on; NULL for none. */
Case *case_with_device(const Case *base, const char *device);

Case *case_ref(Case *selected);
void case_unref(Case *selected);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Case, case_unref)

Config *case_config(const Case *selected);
int64_t case_index(const Case *selected);
const char *case_kernel(const Case *selected);       /* or NULL */
const char *case_saved_device(const Case *selected); /* or NULL */

/* The device to run on, as device_new takes it. The first of these decides: `option`, which may be
 * NULL; a saved result's device; HIPLENS_DEVICE; the config's `device`. */
const char *case_device(const Case *selected, const char *option);

/* The keys of its `kernels`, on any device. The result is NULL-terminated, and the caller's. */
char **case_kernel_names(const Case *selected);

/* A stable id, made of the config's name and the case's overrides. It does not depend on the case's
 * position or on the settings. */
const char *case_id(const Case *selected);

/* For people: the id, with the values that the settings put in place of those that it names. */
const char *case_label(const Case *selected);

int case_setting_count(const Case *selected);
Setting case_setting(const Case *selected, int index);
const char *case_setting_value(const Case *selected, const char *key); /* or NULL */

/* Whether the settings make this case the same as an earlier one of its config, as --set m=64
 * does to a sweep over m. */
bool case_is_repeat(const Case *selected);

struct Arena;
struct Node;

/* The config's YAML tree with the case's own overrides applied, and then its settings. An Override
 * for each change that the settings make is appended to `changes`, which may be NULL. */
const struct Node *case_tree(struct Arena *arena, const Case *selected, GArray *changes,
                             Error **error);
