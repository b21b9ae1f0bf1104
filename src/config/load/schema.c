#include "config/load/schema.h"

#include <string.h>

enum {
    IN_TENSOR = IN_INPUT | IN_OUTPUT | IN_WORKSPACE,
    IN_KERNEL_OR_REFERENCE = IN_KERNEL | IN_REFERENCE,
    IN_LAUNCH = IN_KERNEL_OR_REFERENCE | IN_STEP,
};

/* clang-format off */
static const Key keys[] = {
    {"version", IN_CONFIG, {FORM_TEXT}, "the format's version, 1"},
    {"name", IN_CONFIG, {FORM_TEXT}, "shown in lists; the default is the file's stem"},
    {"description", IN_CONFIG | IN_KERNEL, {FORM_TEXT}, "what this config is for"},
    {"extends", IN_CONFIG, {FORM_TEXT}, "a shipped config's name, or a path relative to this file"},
    {"device", IN_CONFIG, {FORM_TEXT}, "where it runs, unless --device or HIPLENS_DEVICE says"},
    {"params", IN_CONFIG, {FORM_PARAM, IN_PARAM, NAMES_IDENTIFIERS}, "values that can be set"},
    {"let", IN_CONFIG | IN_LAUNCH, {FORM_EXPRESSION, 0, NAMES_IDENTIFIERS}, "derived values"},
    {"seed", IN_CONFIG, {FORM_EXPRESSION}, "seeds the generators"},
    {"inputs", IN_CONFIG, {FORM_MAPPING, IN_INPUT, NAMES_IDENTIFIERS}, "tensors that are read"},
    {"outputs", IN_CONFIG, {FORM_MAPPING, IN_OUTPUT, NAMES_IDENTIFIERS}, "tensors that are checked"},
    {"reference", IN_CONFIG, {FORM_MAPPING, IN_REFERENCE}, "computes the right answer"},
    {"kernel", IN_CONFIG, {FORM_MAPPING, IN_KERNEL}, "the kernel under test"},
    {"kernels", IN_CONFIG, {FORM_MAPPING, IN_KERNEL, NAMES_FREE}, "named kernels, best first"},
    {"default_kernel", IN_CONFIG, {FORM_TEXT}, "which of the kernels to run"},
    {"baseline", IN_CONFIG, {FORM_TEXT}, "which of the kernels to use as the reference"},
    {"requires", IN_CONFIG | IN_KERNEL | IN_DESCRIPTOR, {FORM_RULES}, "conditions, with reasons"},
    {"descriptor", IN_CONFIG, {FORM_MAPPING, IN_DESCRIPTOR}, "the fields that describe each kernel's abilities"},
    {"dynamicity", IN_CONFIG, {FORM_DYNAMICITY}, "which sizes are compile-time constants"},
    {"cases", IN_CONFIG, {FORM_CASES}, "a list of overrides, each one case"},
    {"sweep", IN_CONFIG, {FORM_SWEEP}, "lists of values, run in every combination"},
    {"audit_non_finite", IN_CONFIG, {FORM_EXPRESSION}, "whether NaN or Inf inputs can fail an audit"},
    {"flops", IN_CONFIG, {FORM_EXPRESSION}, "operations done, for rates"},
    {"bytes", IN_CONFIG, {FORM_EXPRESSION}, "bytes moved, for rates"},

    {"value", IN_PARAM | IN_FIELD, {FORM_VALUE}, "the value, unless another is given"},
    {"choices", IN_PARAM | IN_FIELD, {FORM_WORDS}, "the values that are allowed"},
    {"help", IN_PARAM | IN_FIELD | IN_TENSOR, {FORM_TEXT}, "what it means"},
    {"size", IN_PARAM, {FORM_EXPRESSION}, "whether audit and shrink vary it"},
    {"min", IN_PARAM, {FORM_EXPRESSION}, "the least value that is allowed"},

    {"type", IN_TENSOR, {FORM_EXPRESSION}, "the number format"},
    {"shape", IN_TENSOR, {FORM_EXPRESSION}, "the extent of each axis"},
    {"strides", IN_TENSOR, {FORM_EXPRESSION}, "the step along each axis, in elements"},
    {"axes", IN_TENSOR, {FORM_AXES}, "a name for each axis"},
    {"generator", IN_TENSOR, {FORM_GENERATOR}, "the values that it starts with"},
    {"when", IN_TENSOR | IN_STEP | IN_TOLERANCE, {FORM_EXPRESSION}, "skipped unless this condition is true"},
    {"tolerance", IN_OUTPUT, {FORM_TOLERANCE, IN_TOLERANCE}, "the error that is allowed"},
    {"terms", IN_OUTPUT, {FORM_EXPRESSION}, "how many terms are summed into an element"},
    {"temporaries", IN_OUTPUT, {FORM_EXPRESSION}, "how many temporaries may be rounded to its type"},
    {"expected", IN_OUTPUT, {FORM_PATH}, "a tensor file, in place of a reference"},
    {"got", IN_OUTPUT, {FORM_PATH}, "a tensor file, in place of a kernel"},
    {"check", IN_OUTPUT, {FORM_EXPRESSION}, "false if it is only shown and dumped"},

    {"rtol", IN_TOLERANCE, {FORM_EXPRESSION}, "relative to the expected value"},
    {"atol", IN_TOLERANCE, {FORM_EXPRESSION}, "absolute"},
    {"steps", IN_TOLERANCE, {FORM_EXPRESSION}, "representable values from the expected one"},

    {"source", IN_LAUNCH, {FORM_PATH}, "the HIP or Triton file"},
    {"entry", IN_LAUNCH, {FORM_TEMPLATE}, "the kernel, as C++ names it"},
    {"launcher", IN_LAUNCH, {FORM_TEMPLATE}, "a host function to call, in place of an entry"},
    {"object", IN_LAUNCH, {FORM_PATH}, "a prebuilt code object, in place of a source"},
    {"types", IN_LAUNCH, {FORM_WORDS}, "the types of an object's parameters, if it needs them"},
    {"include", IN_LAUNCH, {FORM_PATHS}, "folders to search for headers"},
    {"defines", IN_LAUNCH, {FORM_VALUE, 0, NAMES_IDENTIFIERS}, "macros for the compiler"},
    {"flags", IN_LAUNCH, {FORM_WORDS}, "other compiler options"},
    {"compiler", IN_LAUNCH, {FORM_TEMPLATE}, "which compiler builds it for a GPU: auto, rtc or full"},
    {"compile_commands", IN_LAUNCH, {FORM_PATH}, "the project's compile_commands.json, or false"},
    {"block", IN_LAUNCH, {FORM_EXPRESSION}, "threads in a block"},
    {"grid", IN_LAUNCH, {FORM_EXPRESSION}, "blocks in the grid"},
    {"shared", IN_LAUNCH, {FORM_EXPRESSION}, "bytes of dynamic shared memory (LDS)"},
    {"args", IN_LAUNCH, {FORM_ARGUMENT}, "the kernel's arguments"},
    {"steps", IN_LAUNCH, {FORM_STEPS, IN_STEP}, "launches and fills, timed together"},
    {"workspace", IN_KERNEL_OR_REFERENCE, {FORM_MAPPING, IN_WORKSPACE, NAMES_IDENTIFIERS}, "its own tensors"},
    {"symbols", IN_KERNEL_OR_REFERENCE, {FORM_ARGUMENT, 0, NAMES_FREE}, "device variables to fill"},
    {"compute", IN_KERNEL, {FORM_EXPRESSION}, "the format that it accumulates in"},
    {"descriptor", IN_KERNEL, {FORM_VALUE, 0, NAMES_IDENTIFIERS}, "the kernel's values for the descriptor fields"},
    {"waive", IN_KERNEL, {FORM_WORDS, 0, NAMES_FREE}, "lines where a kind of finding is accepted"},
    {"slices", IN_REFERENCE, {FORM_ARGUMENT, 0, NAMES_IDENTIFIERS}, "sizes along which it can run in parts"},
    {"command", IN_REFERENCE, {FORM_WORDS}, "a program that writes the outputs"},

    {"for", IN_STEP, {FORM_LOOP}, "repeats the step: NAME in LIST"},
    {"fill", IN_STEP, {FORM_EXPRESSION}, "a tensor to fill"},
    {"value", IN_STEP, {FORM_EXPRESSION}, "what to fill it with"},

    {"fields", IN_DESCRIPTOR, {FORM_MAPPING, IN_FIELD, NAMES_IDENTIFIERS}, "a descriptor's fields"},
    {"required", IN_FIELD, {FORM_EXPRESSION}, "whether every descriptor must give it"},
    {"aliases", IN_FIELD, {FORM_TEXT, 0, NAMES_FREE}, "other spellings of the choices"},
};
/* clang-format on */

const Key *schema_key_at(int index)
{
    return index < (int)G_N_ELEMENTS(keys) ? &keys[index] : NULL;
}

const Key *schema_key(Section section, const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if ((keys[i].sections & section) && !strcmp(keys[i].name, name))
            return &keys[i];
    return NULL;
}

void schema_list_keys(Section section, GPtrArray *names)
{
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (keys[i].sections & section)
            g_ptr_array_add(names, (char *)keys[i].name);
}

int schema_index(const char *name)
{
    guint64 index;
    return g_ascii_string_to_unsigned(name, 10, 0, G_MAXINT, &index, NULL) ? (int)index : -1;
}

bool schema_child(Form form, const char *name, Form *child)
{
    *child = (Form){.kind = FORM_ANY};
    if (form.names) {
        *child = (Form){.kind = form.kind, .section = form.section};
        return true;
    }
    if (form.kind == FORM_STEPS) {
        *child = (Form){.kind = FORM_MAPPING, .section = form.section};
        return schema_index(name) >= 0;
    }
    if (!form.section)
        return form.kind == FORM_RULES || form.kind == FORM_DYNAMICITY || form.kind == FORM_SWEEP;
    const Key *key = schema_key(form.section, name);
    if (key)
        *child = key->form;
    return key;
}

bool schema_replaces_parent(const Node *node, Form form)
{
    return !form.names && form.kind == FORM_MAPPING && (form.section & IN_KERNEL_OR_REFERENCE) &&
           node_is_map(node) && !node->dotted &&
           (node_get(node, "source") || node_get(node, "object") ||
            node_is_list(node_get(node, "steps")) || node_get(node, "command"));
}

static bool is_relative(const Node *tolerance)
{
    return node_get(tolerance, "rtol") || node_get(tolerance, "atol");
}

static bool replaces(const Node *parent, const Node *child, Form form)
{
    if (!node_is_map(parent) || !node_is_map(child))
        return true;
    if (form.kind == FORM_TOLERANCE)
        return (node_get(parent, "steps") && is_relative(child)) ||
               (node_get(child, "steps") && is_relative(parent));
    return schema_replaces_parent(child, form);
}

static const Node *merge_maps(Arena *arena, const Node *parent, const Node *child, Form form)
{
    Node *merged = node_copy(arena, parent, child->count);
    /* `kernels` is ordered best first. A child's new kernels go before the parent's, since the user
     * who adds one means to run it. */
    bool new_ones_first = form.names && form.section == IN_KERNEL;
    int added = 0;
    for (int i = 0; i < child->count; i++) {
        int index = node_find(merged, child->keys[i]->text);
        if (index < 0) {
            index = new_ones_first ? added++ : merged->count;
            size_t moved = (merged->count++ - index) * sizeof(Node *);
            memmove(&merged->keys[index + 1], &merged->keys[index], moved);
            memmove(&merged->items[index + 1], &merged->items[index], moved);
            merged->keys[index] = child->keys[i];
            merged->items[index] = NULL;
        }
        Form inner;
        schema_child(form, child->keys[i]->text, &inner);
        merged->items[index] = schema_merge(arena, merged->items[index], child->items[i], inner);
    }
    return merged;
}

/* A mapping keyed by position changes those steps of the list. If a position matches no step, the
 * mapping is kept, and resolving the case reports it. */
static const Node *merge_steps(Arena *arena, const Node *steps, const Node *changes)
{
    Node *merged = node_copy(arena, steps, 0);
    for (int i = 0; i < changes->count; i++) {
        int index = schema_index(changes->keys[i]->text);
        if (index < 0 || index >= steps->count)
            return changes;
        merged->items[index] = schema_merge(arena, steps->items[index], changes->items[i],
                                            (Form){.kind = FORM_MAPPING, .section = IN_STEP});
    }
    return merged;
}

static const Node *merge_param(Arena *arena, const Node *parent, const Node *child, Form form)
{
    if (node_is_map(child))
        return merge_maps(arena,
                          node_is_map(parent) ? parent : node_with(arena, NULL, "value", parent),
                          child, form);
    return node_is_map(parent) ? node_with(arena, parent, "value", child) : child;
}

/* A child's self-contained `kernel` removes the parent's `kernels`, and the other way round. */
static const Node *merge_configs(Arena *arena, const Node *parent, const Node *child)
{
    Form kernel = {.kind = FORM_MAPPING, .section = IN_KERNEL};
    const Node *nothing = node_scalar(arena, "null", NULL);
    if (schema_replaces_parent(node_get(child, "kernel"), kernel)) {
        if (node_get(parent, "kernels"))
            parent = node_with(arena, parent, "kernels", nothing);
        if (node_get(parent, "default_kernel"))
            parent = node_with(arena, parent, "default_kernel", nothing);
    }
    const Node *kernels = node_get(child, "kernels");
    if (kernels && !kernels->dotted && !node_get(parent, "kernels") && node_get(parent, "kernel"))
        parent = node_with(arena, parent, "kernel", nothing);
    return merge_maps(arena, parent, child, FORM_OF_CONFIG);
}

const Node *schema_merge(Arena *arena, const Node *parent, const Node *child, Form form)
{
    if (!child || node_is_null(parent))
        return child ? child : parent;
    /* A key with no value keeps the parent's mapping. This happens when its only line is commented
     * out. */
    if (node_is_map(parent) && node_is_null(child) && !*child->text && !child->setting)
        return parent;
    if (form.kind == FORM_PARAM && !form.names)
        return merge_param(arena, parent, child, form);
    if (form.kind == FORM_STEPS && node_is_list(parent) && node_is_map(child))
        return merge_steps(arena, parent, child);
    if (replaces(parent, child, form))
        return child;
    /* The parent's names describe the parent's shape. */
    if (!form.names && form.section & IN_TENSOR && node_get(child, "shape") &&
        node_get(parent, "axes"))
        parent = node_with(arena, parent, "axes", node_scalar(arena, "null", NULL));
    return form.section == IN_CONFIG ? merge_configs(arena, parent, child)
                                     : merge_maps(arena, parent, child, form);
}
