/* Tensors: the names that expressions know them by, and their layouts, generators and bounds. */
#include "config/resolve/tensors.h"

#include "config/expr/cause.h"
#include "config/resolve/axes.h"
#include "config/resolve/index_formula.h"
#include "config/resolve/unchecked.h"

#include <string.h>

enum {
    DEFAULT_TEMPORARIES = 3
};

/* So that a size in bits, or as doubles, never overflows. */
static const int64_t MAX_ELEMENTS = (int64_t)1 << 52;

/* A name may be declared as both an input and an output. */
typedef struct {
    const char *name;
    const Node *keys[2];
    const Node *nodes[2];
    Role roles[2];
    int count;
    bool of_reference;
} Tensor;

static Error **error_of(const Scope *scope)
{
    return scope->evaluation->error;
}

/* Finds which of the name's declarations has a `when` that is true; -1 if none has. */
static bool find_active(Scope *scope, const Tensor *tensor, int *active)
{
    *active = -1;
    for (int i = 0; i < tensor->count; i++) {
        bool holds = true;
        if (!evaluate_boolean(scope, node_get(tensor->nodes[i], "when"), &holds))
            return false;
        if (holds && *active >= 0) {
            error_set(error_of(scope), NO_LOCATION, "'%s' is both an input and an output",
                      tensor->name);
            error_advise(error_of(scope), "for a tensor that is updated in place, keep the output "
                                          "and give it a generator");
            return node_blame(tensor->keys[i], 0, error_of(scope));
        }
        *active = holds ? i : *active;
    }
    return true;
}

/* Finds `key` in the active declaration of the slot's tensor. A tensor whose `when` is false still
 * has a shape. */
static bool find_key(const Slot *slot, const char *key, bool required, const Node **node)
{
    const Tensor *tensor = slot->data;
    int active;
    if (!find_active(slot->scope, tensor, &active))
        return false;
    *node = node_get(tensor->nodes[MAX(active, 0)], key);
    if (*node || !required)
        return true;
    error_set(error_of(slot->scope), NO_LOCATION, "the tensor '%s' has no %s", tensor->name, key);
    error_advise(error_of(slot->scope), "write it as %s: {type: f32, shape: [64, 64]}",
                 tensor->name);
    return node_blame(tensor->keys[MAX(active, 0)], 0, error_of(slot->scope));
}

static bool attribute(Scope *scope, const char *name, const char *key, Value *value)
{
    g_autofree char *dotted = g_strconcat(name, ".", key, NULL);
    Slot *slot = scope_find(scope, dotted);
    if (!slot_force(slot))
        return false;
    *value = slot->value;
    return true;
}

static bool shape_of(Scope *scope, const char *name, Layout *layout)
{
    Value shape;
    if (!attribute(scope, name, "shape", &shape))
        return false;
    *layout = (Layout){.rank = (int)shape.list.count};
    for (int axis = 0; axis < layout->rank; axis++)
        layout->shape[axis] = shape.list.items[axis].integer;
    *layout = layout_packed(layout);
    return true;
}

static bool fail_size(const Slot *slot, const Node *node)
{
    const Tensor *tensor = slot->data;
    error_set(error_of(slot->scope), NO_LOCATION, "'%s' spans more than the limit of 2^52 elements",
              tensor->name);
    error_advise(error_of(slot->scope), "make its sizes smaller");
    return cause_blame(&(Failure){.scope = slot->scope, .node = node, .is_too_large = true}, 0,
                       error_of(slot->scope));
}

static bool compute_type(Slot *slot)
{
    const Node *node;
    const Format *format;
    if (!find_key(slot, "type", true, &node) || !evaluate_format(slot->scope, node, &format))
        return false;
    slot->value = WORD(format->name);
    return true;
}

static bool compute_shape(Slot *slot)
{
    const Node *node;
    Layout layout;
    if (!find_key(slot, "shape", true, &node) ||
        !evaluate_integers(slot->scope, node, 0, RANK_LIMIT, layout.shape, &layout.rank))
        return false;
    slot->node = node;
    double elements = 1;
    for (int axis = 0; axis < layout.rank; axis++)
        elements *= (double)MAX(layout.shape[axis], 1);
    slot->value = value_from_integers(slot->scope->evaluation->arena, layout.shape, layout.rank);
    return elements <= (double)MAX_ELEMENTS || fail_size(slot, node);
}

static bool compute_packed_strides(Slot *slot)
{
    Layout layout;
    if (!shape_of(slot->scope, ((const Tensor *)slot->data)->name, &layout))
        return false;
    slot->value = value_from_integers(slot->scope->evaluation->arena, layout.strides, layout.rank);
    return true;
}

static bool compute_strides(Slot *slot)
{
    const Tensor *tensor = slot->data;
    const Node *node;
    if (!find_key(slot, "strides", false, &node))
        return false;
    if (!node || tensor->of_reference)
        return compute_packed_strides(slot);
    Layout layout;
    int count;
    if (!shape_of(slot->scope, tensor->name, &layout) ||
        !evaluate_integers(slot->scope, node, 0, RANK_LIMIT, layout.strides, &count))
        return false;
    if (count != layout.rank) {
        error_set(error_of(slot->scope), NO_LOCATION, "'%s' has %d ax%ss but %d stride%s",
                  tensor->name, layout.rank, layout.rank == 1 ? "i" : "e", count,
                  text_plural(count));
        error_advise(error_of(slot->scope), "give one stride for each axis, in elements");
        return cause_blame(&(Failure){.scope = slot->scope, .node = node}, 0,
                           error_of(slot->scope));
    }
    slot->node = node;
    double span = 0;
    for (int axis = 0; axis < count; axis++)
        span += (double)MAX(layout.shape[axis] - 1, 1) * (double)layout.strides[axis];
    slot->value = value_from_integers(slot->scope->evaluation->arena, layout.strides, count);
    return span <= (double)MAX_ELEMENTS || fail_size(slot, node);
}

static Slot *define_attribute(Scope *scope, const Tensor *tensor, const char *key,
                              bool (*compute)(Slot *))
{
    const char *name = arena_printf(scope->evaluation->arena, "%s.%s", tensor->name, key);
    return scope_define(scope,
                        (Slot){.name = name, .compute = compute, .node = NULL, .data = tensor});
}

static bool declare(Scope *scope, const Node *section, Role role, bool of_reference)
{
    Arena *arena = scope->evaluation->arena;
    for (int i = 0; i < node_count(section); i++) {
        const Node *key = section->keys[i];
        if (node_is_null(section->items[i]))
            continue;
        const Slot *known = scope_find(scope, key->text);
        bool pairs = known && role == ROLE_OUTPUT && known->value.kind == VALUE_TENSOR;
        if (known && !pairs) {
            error_set(error_of(scope), NO_LOCATION,
                      "the name '%s' is taken by a param, a let or "
                      "another tensor",
                      key->text);
            error_advise(error_of(scope), "rename one of them");
            return node_blame(key, 0, error_of(scope));
        }
        Tensor *tensor = pairs ? (Tensor *)known->data : ARENA_NEW(arena, Tensor, 1);
        tensor->name = key->text;
        tensor->of_reference = of_reference;
        tensor->keys[tensor->count] = key;
        tensor->nodes[tensor->count] = section->items[i];
        tensor->roles[tensor->count++] = role;
        const char *name =
            of_reference ? arena_printf(arena, "reference.%s", key->text) : key->text;
        scope_define(
            scope,
            (Slot){.name = key->text, .data = tensor, .value = {VALUE_TENSOR, .tensor = {name}}});
        define_attribute(scope, tensor, "type", compute_type);
        define_attribute(scope, tensor, "shape", compute_shape);
        define_attribute(scope, tensor, "strides", compute_strides);
    }
    return true;
}

bool tensors_define(Resolver *resolver)
{
    return declare(resolver->scope, node_get(resolver->root, "inputs"), ROLE_INPUT, false) &&
           declare(resolver->scope, node_get(resolver->root, "outputs"), ROLE_OUTPUT, false);
}

bool tensors_define_workspace(Scope *scope, const Node *kernel_spec, bool of_reference)
{
    return declare(scope, node_get(kernel_spec, "workspace"), ROLE_WORKSPACE, of_reference);
}

void tensors_define_for_reference(Resolver *resolver, Scope *scope)
{
    for (int output = 0; output < 2; output++) {
        const Node *section = node_get(resolver->root, output ? "outputs" : "inputs");
        for (int i = 0; i < node_count(section); i++) {
            if (node_is_null(section->items[i]))
                continue;
            const Tensor *tensor = scope_find(resolver->scope, section->keys[i]->text)->data;
            define_attribute(scope, tensor, "strides", compute_packed_strides);
            if (output)
                define_attribute(scope, tensor, "magnitude", NULL)->value =
                    (Value){.kind = VALUE_TENSOR, .tensor = {tensor->name, .magnitude = true}};
        }
    }
}

static bool resolve_generator(Resolver *resolver, Scope *scope, const Node *node, TensorSpec *spec)
{
    const char *text = "none";
    if (node)
        text = evaluate_template(scope, node, SPELL_PLAIN);
    else if (spec->role == ROLE_INPUT)
        text = spec->format->kind == FORMAT_FLOAT ? "uniform -1 1" : "exact";
    if (!text)
        return false;
    if (!g_ascii_strcasecmp(text, "none"))
        return spec->role != ROLE_INPUT ||
               node_fail(node, &resolver->error, "an input needs values; try 'uniform -1 1'");
    GeneratorTarget target = {.name = spec->name,
                              .format = spec->format,
                              .layout = spec->layout,
                              .seed = resolver->problem.seed};
    const char *expression = generator_expression(text);
    if (expression) {
        Node *expanded = node_copy(resolver->arena, node, 0);
        expanded->text = text;
        target.formula = index_formula_new(scope, expanded, (int)(expression - text), spec);
        if (!target.formula)
            return false;
    }
    Generator *generator =
        generator_new(text, node ? node->location : NO_LOCATION, &target, &resolver->error);
    spec->generator = arena_own(resolver->arena, generator, (GDestroyNotify)generator_free);
    return generator || node_blame(node, 0, &resolver->error);
}

static bool resolve_tolerance(Scope *scope, const Node *node, Tolerance *tolerance)
{
    bool holds = true;
    if (!evaluate_boolean(scope, node_get(node, "when"), &holds))
        return false;
    if (node_is_word(node, "exact"))
        tolerance->kind = TOLERANCE_EXACT;
    if (!holds || !node_is_map(node))
        return true;
    const Node *rtol = node_get(node, "rtol"), *atol = node_get(node, "atol");
    const Node *steps = node_get(node, "steps");
    if (steps && (rtol || atol))
        return node_fail(steps, error_of(scope),
                         "a tolerance has steps, or rtol and atol: not both");
    if (steps)
        tolerance->kind = TOLERANCE_STEPS;
    else
        tolerance->kind = rtol || atol ? TOLERANCE_GIVEN : TOLERANCE_DERIVED;
    return evaluate_real(scope, rtol, 0, &tolerance->rtol) &&
           evaluate_real(scope, atol, 0, &tolerance->atol) &&
           evaluate_integer(scope, steps, 0, &tolerance->steps);
}

static bool resolve_layout(Scope *scope, const Tensor *tensor, TensorSpec *spec)
{
    Value type = WORD("f64"), strides;
    if ((!tensor->of_reference && !attribute(scope, tensor->name, "type", &type)) ||
        !shape_of(scope, tensor->name, &spec->layout) ||
        !attribute(scope, tensor->name, "strides", &strides))
        return false;
    spec->format = format_find(type.word);
    for (int axis = 0; axis < spec->layout.rank; axis++)
        spec->layout.strides[axis] = strides.list.items[axis].integer;
    return true;
}

static bool add_spec(Resolver *resolver, Scope *scope, const char *name, Role role)
{
    const Slot *slot = scope_find(scope, name);
    const Tensor *tensor = slot->data;
    int active;
    if (!find_active(scope, tensor, &active))
        return false;
    if (active < 0 || tensor->roles[active] != role)
        return true;
    const Node *node = tensor->nodes[active], *expected = node_get(node, "expected");
    TensorSpec spec = {.name = slot->value.tensor.name,
                       .location = tensor->keys[active]->location,
                       .role = role,
                       .generator_node = node_get(node, "generator"),
                       .expected_node = expected,
                       .of_reference = tensor->of_reference,
                       .terms = -1,
                       .temporaries = DEFAULT_TEMPORARIES};
    if (!resolve_layout(scope, tensor, &spec) ||
        !axes_resolve(scope, node_get(node, "axes"), &spec))
        return false;
    if (role != ROLE_INPUT && layout_overlaps(&spec.layout)) {
        error_set(&resolver->error, NO_LOCATION, "with these strides, elements of '%s' overlap",
                  name);
        error_advise(&resolver->error, "only an input may overlap itself; make each stride at "
                                       "least the span of the faster axes");
        return cause_blame(&(Failure){.scope = scope, .node = node_get(node, "strides")}, 0,
                           &resolver->error);
    }
    if (!resolve_generator(resolver, scope, node_get(node, "generator"), &spec) ||
        !resolve_tolerance(scope, node_get(node, "tolerance"), &spec.tolerance) ||
        !evaluate_integer(scope, node_get(node, "terms"), 0, &spec.terms) ||
        !evaluate_integer(scope, node_get(node, "temporaries"), 0, &spec.temporaries))
        return false;
    spec.expected = expected ? evaluate_path(scope, expected, G_FILE_TEST_EXISTS) : NULL;
    const Node *got = node_get(node, "got");
    spec.got = got ? evaluate_path(scope, got, G_FILE_TEST_EXISTS) : NULL;
    if ((expected && !spec.expected) || (got && !spec.got) || !unchecked_read(scope, node, &spec))
        return false;
    g_array_append_val(resolver->tensors, spec);
    return true;
}

static bool add_section(Resolver *resolver, Scope *scope, const Node *section, Role role)
{
    for (int i = 0; i < node_count(section); i++)
        if (!node_is_null(section->items[i]) &&
            !add_spec(resolver, scope, section->keys[i]->text, role))
            return false;
    return true;
}

bool tensors_resolve(Resolver *resolver)
{
    if (!add_section(resolver, resolver->scope, node_get(resolver->root, "inputs"), ROLE_INPUT))
        return false;
    guint inputs = resolver->tensors->len;
    if (!add_section(resolver, resolver->scope, node_get(resolver->root, "outputs"), ROLE_OUTPUT))
        return false;
    if (resolver->tensors->len > inputs)
        return true;
    error_set(&resolver->error, case_config(resolver->problem.origin)->own->location,
              "this case has no output, so nothing would be checked");
    return error_advise(&resolver->error,
                        "add 'outputs', or extend an operation that `hiplens list` shows");
}

bool problem_blame_size(const Problem *problem, const TensorSpec *spec, Error **error)
{
    const Resolver *resolver = (const Resolver *)problem;
    g_autofree char *name = g_strconcat(spec->name, ".shape", NULL);
    const Slot *slot =
        scope_find(resolver->kernel_scope ? resolver->kernel_scope : resolver->scope, name);
    if (!slot || !slot->node)
        return error_locate(error, spec->location);
    return cause_blame(&(Failure){.scope = slot->scope, .node = slot->node, .is_too_large = true},
                       0, error);
}

bool tensors_add_workspace(Resolver *resolver, Scope *scope, const Node *kernel_spec)
{
    return add_section(resolver, scope, node_get(kernel_spec, "workspace"), ROLE_WORKSPACE);
}
