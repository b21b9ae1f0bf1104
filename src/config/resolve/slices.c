#include "config/resolve/slices.h"

#include <inttypes.h>

/* A config that changes what it inherits of a launch may have broken what `slices` promises. */
static bool describes_the_launch(const Node *reference, const Node *slices)
{
    static const char *const keys[] = {"entry", "args", "grid", "steps", "let", "defines"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const Node *node = node_get(reference, keys[i]);
        if (node && g_strcmp0(node->location.file, slices->location.file) != 0)
            return false;
    }
    return true;
}

static const TensorSpec *tensor_at(const Resolver *resolver, guint index)
{
    return &g_array_index(resolver->tensors, TensorSpec, index);
}

/* Whether one size's whole extent lies within a step of the other. */
static bool nests(int64_t stride, int64_t size, int64_t outer_stride)
{
    return outer_stride % stride == 0 && outer_stride / stride % size == 0;
}

static bool check_stride(Resolver *resolver, const Node *node, const SliceSize *own, guint tensor)
{
    const TensorSpec *spec = tensor_at(resolver, tensor);
    int64_t stride = own->strides[tensor];
    bool fits = nests(stride, own->size, layout_elements(&spec->layout));
    for (int i = 0; i < resolver->problem.slice_count; i++) {
        const SliceSize *other = &resolver->problem.slices[i];
        int64_t theirs = other->strides[tensor];
        fits &= !theirs || nests(stride, own->size, theirs) || nests(theirs, other->size, stride);
    }
    if (fits)
        return true;
    error_set(&resolver->error, NO_LOCATION,
              "%s, of shape %s, has no axis of %s = %" PRId64 " with a stride of %" PRId64,
              spec->name, layout_shape_text(&spec->layout).text, own->name, own->size, stride);
    error_advise(&resolver->error, "give the stride that it has in row-major order");
    return node_blame(node, 0, &resolver->error);
}

static bool check_names(Resolver *resolver, const Node *strides)
{
    for (int i = 0; i < node_count(strides); i++) {
        const char *name = strides->keys[i]->text;
        if (!node_get(node_get(resolver->root, "inputs"), name) &&
            !node_get(node_get(resolver->root, "outputs"), name))
            return node_fail(strides->keys[i], &resolver->error,
                             "'%s' is not an input or an output", name);
    }
    return true;
}

/* Leaves out a size of 1, and one that has a stride of 0 in any tensor. */
static bool add_size(Resolver *resolver, const Node *key, const Node *node)
{
    Problem *problem = &resolver->problem;
    int64_t *strides = ARENA_NEW(resolver->arena, int64_t, resolver->tensors->len);
    SliceSize own = {.name = key->text, .strides = strides};
    if (!node_is_map(node))
        return node_fail(node, &resolver->error, "give each tensor's stride, as {x: n, y: n}");
    if (!check_names(resolver, node) || !evaluate_integer(resolver->scope, key, 0, &own.size))
        return false;
    for (guint i = 0; i < resolver->tensors->len && own.size > 1; i++) {
        const TensorSpec *spec = tensor_at(resolver, i);
        const Node *stride = node_get(node, spec->name);
        /* What is the same for every index of an output is no slice of it. */
        if (!stride && spec->role == ROLE_OUTPUT && !spec->expected)
            return true;
        if (!evaluate_integer(resolver->scope, stride, 0, &strides[i]))
            return false;
        if (stride && !strides[i])
            return true;
        if (stride && !check_stride(resolver, stride, &own, i))
            return false;
    }
    if (own.size > 1)
        problem->slices[problem->slice_count++] = own;
    return true;
}

bool slices_resolve(Resolver *resolver, Scope *scope, const Node *reference)
{
    const Node *slices = node_get(reference, "slices");
    if (!slices || !describes_the_launch(reference, slices))
        return true;
    if (node_count(slices) > SLICE_LIMIT)
        return node_fail(slices, &resolver->error, "a reference has at most %d sizes to slice",
                         SLICE_LIMIT);
    for (int i = 0; i < node_count(slices); i++)
        if (!node_is_null(slices->items[i]) &&
            !add_size(resolver, slices->keys[i], slices->items[i]))
            return false;
    const Problem *problem = &resolver->problem;
    for (int i = 0; resolver->slice_lengths && i < problem->slice_count; i++)
        scope_define(scope, (Slot){.name = problem->slices[i].name,
                                   .value = INTEGER(resolver->slice_lengths[i])});
    return true;
}
