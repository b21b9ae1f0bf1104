#include "scaffold/leaf.h"

bool leaf_name_matches(const char *name, const char *pattern)
{
    return g_regex_match_simple(pattern, name, G_REGEX_CASELESS, 0);
}

bool leaf_is_integer(const Leaf *leaf)
{
    const Variable *number = leaf->variable;
    return !number->pointer && !number->boolean && number->format &&
           number->format->kind != FORMAT_FLOAT;
}

bool leaf_may_be_size(const Leaf *leaf)
{
    return leaf_is_integer(leaf) &&
           !leaf_name_matches(leaf->name, STRIDE_NAMES "|offset|seed|" BLOCK_SIZE_NAMES);
}

void leaf_bind(Bindings *binding, Leaf *leaf, LeafKind kind, const char *argument)
{
    leaf->kind = kind;
    leaf->argument = g_intern_string(argument);
    if (leaf->variable->pointer)
        return;
    meanings_add_id(binding->in_body, leaf->variable->id, argument);
    if (!leaf->is_from_launch)
        meanings_add(binding->in_launch, leaf->variable->given, argument);
}

bool leaf_is_written(const Bindings *binding, const Leaf *pointer)
{
    const Variable *variable = pointer->variable;
    if (variable->constant || variable->writes || variable->reads_first)
        return !variable->constant && variable->writes;
    const Leaf *last = NULL;
    for (Leaf *leaf = leaf_first(binding); leaf < leaf_end(binding); leaf++) {
        if (leaf->variable->pointer && leaf->variable->constant)
            return true;
        if (leaf->variable->pointer)
            last = leaf;
    }
    for (Leaf *leaf = leaf_first(binding); leaf < leaf_end(binding); leaf++)
        if (leaf->variable->writes)
            return false;
    return pointer == last;
}

bool leaf_bind_as_launched(Bindings *binding, Leaf *leaf)
{
    bool varies = false;
    g_autofree char *given = formula_translate(leaf->variable->given, binding->in_launch, &varies);
    if (!given || !varies)
        return false;
    leaf->is_from_launch = true;
    leaf_bind(binding, leaf, LEAF_EXPRESSION, given);
    return true;
}
