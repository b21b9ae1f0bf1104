/* Checks `requires`, and locates a broken rule at the value that broke it. */
#include "config/resolve/requires.h"

#include "config/expr/cause.h"

static bool check_rule(Scope *scope, const Node *condition, const Node *reason, Error **broken)
{
    bool holds;
    if (!evaluate_boolean(scope, condition, &holds))
        return false;
    if (holds)
        return true;
    const char *text = node_is_null(reason) ? "a requirement is not met"
                                            : evaluate_template(scope, reason, SPELL_PLAIN);
    if (!text)
        return false;
    const Node *cause = cause_find(&(Failure){.scope = scope, .node = condition}, text);
    error_set(broken, NO_LOCATION, "%s", text);
    /* A kernel that does not support a setting is no mistake in the setting. */
    bool is_of_kernel = scope->parent != NULL;
    if (cause && !(cause->setting && is_of_kernel))
        node_blame(cause, 0, broken);
    else
        error_locate(broken, condition->location);
    const char *file = condition->location.file;
    g_autofree char *base = g_path_get_basename(file ? file : "a setting");
    error_advise(broken, "%s:%d requires %s", base, condition->location.line, condition->text);
    arena_own(scope->evaluation->arena, *broken, (GDestroyNotify)error_free);
    return true;
}

bool requires_check(Scope *scope, const Node *rules, Error **broken)
{
    if (node_is_null(rules) || *broken)
        return true;
    if (rules->kind == NODE_SCALAR)
        return check_rule(scope, rules, NULL, broken);
    for (int i = 0; i < rules->count && !*broken; i++) {
        bool checked = node_is_list(rules)
                           ? requires_check(scope, rules->items[i], broken)
                           : check_rule(scope, rules->keys[i], rules->items[i], broken);
        if (!checked)
            return false;
    }
    return true;
}
