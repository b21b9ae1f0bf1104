#include "config/expr/scope.h"

#include <string.h>

static GHashTable *new_table(Arena *arena, GHashFunc hash, GEqualFunc equal)
{
    return arena_own(arena, g_hash_table_new(hash, equal), (GDestroyNotify)g_hash_table_unref);
}

Scope *scope_new(Arena *arena, Error **error)
{
    Evaluation *evaluation = ARENA_NEW(arena, Evaluation, 1);
    *evaluation = (Evaluation){.arena = arena,
                               .error = error,
                               .parsed = new_table(arena, NULL, NULL),
                               .results = new_table(arena, NULL, NULL)};
    return arena_copy(arena, &(Scope){.evaluation = evaluation}, sizeof(Scope));
}

Scope *scope_nest(Scope *parent)
{
    Scope scope = {.evaluation = parent->evaluation, .parent = parent};
    return arena_copy(parent->evaluation->arena, &scope, sizeof scope);
}

Slot *scope_define(Scope *scope, Slot slot)
{
    Arena *arena = scope->evaluation->arena;
    if (!scope->slots)
        scope->slots = new_table(arena, g_str_hash, g_str_equal);
    slot.scope = scope;
    Slot *defined = arena_copy(arena, &slot, sizeof slot);
    g_hash_table_replace(scope->slots, (char *)slot.name, defined);
    scope->evaluation->work += 4;
    return defined;
}

Slot *scope_find(const Scope *scope, const char *name)
{
    for (; scope; scope = scope->parent) {
        if (scope->variable && !strcmp(scope->variable->name, name))
            return scope->variable;
        Slot *slot = scope->slots ? g_hash_table_lookup(scope->slots, name) : NULL;
        if (slot)
            return slot;
    }
    return NULL;
}

bool slot_force(Slot *slot)
{
    if (!slot->compute)
        return true;
    Error **error = slot->scope->evaluation->error;
    if (slot->busy) {
        error_set(error, NO_LOCATION, "'%s' depends on itself", slot->name);
        return error_advise(error, "give one of the names in the cycle a plain value");
    }
    slot->busy = true;
    bool computed = slot->compute(slot);
    slot->busy = false;
    if (computed)
        slot->compute = NULL;
    return computed;
}
