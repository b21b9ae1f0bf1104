/* Resolves a case into a problem, one part of the config at a time, and owns the result. */
#include "config/resolve/resolver.h"

#include "config/expr/free_names.h"
#include "config/load/builtin_paths.h"
#include "config/resolve/kernel_choice.h"
#include "config/resolve/params.h"
#include "config/resolve/requires.h"
#include "config/resolve/slices.h"
#include "config/resolve/steps.h"
#include "config/resolve/tensors.h"
#include "config/resolve/unchecked.h"
#include "target/arch.h"

#include <string.h>

static bool is_shipped(const char *file)
{
    g_autofree char *name = builtin_name(file);
    return name != NULL;
}

static bool define_names(Resolver *resolver, const Target *target)
{
    Scope *scope = resolver->scope = scope_new(resolver->arena, &resolver->error);
    scope->evaluation->is_shipped = is_shipped;
    const char *arch = arena_take(resolver->arena, g_strdup(target->arch));
    scope_define(scope, (Slot){.name = "device.arch", .value = WORD(arch)});
    scope_define(scope, (Slot){.name = "device.wave", .value = INTEGER(target->wave)});
    scope_define(scope, (Slot){.name = "device.units", .value = INTEGER(target->units)});
    const Node *lets = node_get(resolver->root, "let"),
               *params = node_get(resolver->root, "params");
    for (int i = 0; i < node_count(params); i++) {
        const Node *let = node_get(lets, params->keys[i]->text);
        if (!let)
            continue;
        error_set(&resolver->error, NO_LOCATION,
                  "'%s' is derived under 'let', so it cannot be a param", params->keys[i]->text);
        error_advise(&resolver->error, "rename the param");
        return node_blame(params->keys[i], 0, &resolver->error);
    }
    scope_define_lets(scope, lets);
    params_define(resolver);
    return tensors_define(resolver);
}

static bool check_requirements(Resolver *resolver)
{
    Error *broken = NULL;
    if (!requires_check(resolver->scope, node_get(resolver->root, "requires"), &broken))
        return false;
    if (broken)
        resolver->error = error_copy(broken);
    return !broken;
}

static void mark_magnitudes(Resolver *resolver, const Value *value)
{
    for (int64_t i = 0; value->kind == VALUE_LIST && i < value->list.count; i++)
        mark_magnitudes(resolver, &value->list.items[i]);
    if (value->kind != VALUE_TENSOR || !value->tensor.magnitude)
        return;
    for (guint i = 0; i < resolver->tensors->len; i++) {
        TensorSpec *spec = &g_array_index(resolver->tensors, TensorSpec, i);
        if ((spec->role == ROLE_OUTPUT || spec->unchecked) &&
            !strcmp(spec->name, value->tensor.name))
            spec->has_magnitude = true;
    }
}

static bool resolve_reference(Resolver *resolver)
{
    const TensorSpec *unanswered = NULL;
    for (guint i = 0; i < resolver->tensors->len; i++) {
        const TensorSpec *spec = &g_array_index(resolver->tensors, TensorSpec, i);
        if (spec->role == ROLE_OUTPUT && !spec->expected)
            unanswered = spec;
    }
    if (!unanswered || resolver->problem.baseline)
        return true;
    const Node *node = node_get(resolver->root, "reference");
    if (!node) {
        error_set(&resolver->error, unanswered->location, "there is nothing to compare '%s' with",
                  unanswered->name);
        return error_advise(&resolver->error, "add a 'reference' or a 'baseline', give the output "
                                              "an 'expected' file, or extend an operation");
    }
    Scope *scope = scope_nest(resolver->scope);
    tensors_define_for_reference(resolver, scope);
    scope_define_lets(scope, node_get(node, "let"));
    KernelSpec *reference = &resolver->problem.reference;
    if ((resolver->lists_slices && !slices_resolve(resolver, scope, node)) ||
        !tensors_define_workspace(scope, node, true) ||
        !steps_resolve(resolver, scope, node, true, reference))
        return false;
    for (int i = 0; i < reference->step_count; i++)
        mark_magnitudes(resolver, &reference->steps[i].arguments);
    return true;
}

/* LINE, FILE:LINE, or ../FILE:LINE for a path from the config's folder. */
static bool resolve_waived_line(Resolver *resolver, const Node *node, Waiver *waiver)
{
    const KernelSpec *kernel = &resolver->problem.kernel;
    const char *colon = strrchr(node->text, ':');
    guint64 line = 0;
    if (colon == node->text ||
        !g_ascii_string_to_unsigned(colon ? colon + 1 : node->text, 10, 1, G_MAXINT, &line, NULL)) {
        error_set(&resolver->error, NO_LOCATION, "'%s' is not a line", node->text);
        error_advise(&resolver->error,
                     "write a line of the kernel's source, as 12, or a file and a "
                     "line, as sync.h:40");
        return node_blame(node, 0, &resolver->error);
    }
    bool one_source = kernel->source_count > 0;
    for (int i = 1; i < kernel->source_count; i++)
        one_source &= g_str_equal(kernel->sources[i].path, kernel->sources[0].path);
    if (!colon && !one_source) {
        error_set(&resolver->error, NO_LOCATION, "line %s could be in any of the kernel's sources",
                  node->text);
        error_advise(&resolver->error, "name the file, as FILE:%s", node->text);
        return node_blame(node, 0, &resolver->error);
    }
    g_autofree char *file =
        colon ? g_strndup(node->text, colon - node->text) : g_strdup(kernel->sources[0].path);
    g_autofree char *folder = node_folder(node);
    bool whole = *file == '/' || *file == '.';
    waiver->file =
        arena_take(resolver->arena, whole ? g_canonicalize_filename(file, folder) : g_strdup(file));
    waiver->line = (int)line;
    return true;
}

static bool resolve_waivers(Resolver *resolver)
{
    static const char *const kinds[] = {
        "race",       "out-of-bounds", "uninitialized",  "divergent-barrier",
        "misaligned", "inactive-lane", "input-modified", "missing-wait",
        NULL,
    };
    const Node *waive = node_get(resolver->kernel, "waive");
    GArray *waivers = arena_array(resolver->arena, sizeof(Waiver));
    for (int i = 0; i < node_count(waive); i++) {
        const Node *key = waive->keys[i], *lines = node_get(waive, key->text), *line;
        if (!g_strv_contains(kinds, key->text)) {
            error_set(&resolver->error, NO_LOCATION,
                      "'%s' is not a finding of the trace, so it cannot be waived", key->text);
            error_suggest(&resolver->error, key->text, kinds);
            return node_blame(key, 0, &resolver->error);
        }
        for (int n = 0; lines && (line = node_item(lines, n)); n++) {
            /* A value from --set has no location, so the config's file is named instead. */
            SourceLocation config = {
                .file = g_intern_string(config_path(case_config(resolver->problem.origin)))};
            Waiver waiver = {.kind = key->text,
                             .location = line->location.file ? line->location : config};
            if (!resolve_waived_line(resolver, line, &waiver))
                return false;
            g_array_append_val(waivers, waiver);
        }
    }
    resolver->problem.waivers = (const Waiver *)waivers->data;
    resolver->problem.waiver_count = (int)waivers->len;
    return true;
}

static bool resolve_kernel(Resolver *resolver)
{
    Problem *problem = &resolver->problem;
    g_assert(problem->chosen >= 0 && problem->chosen < problem->choice_count);
    problem->compute = format_find("f32");
    return problem->choices[problem->chosen].unsupported ||
           (evaluate_format(resolver->kernel_scope, node_get(resolver->kernel, "compute"),
                            &problem->compute) &&
            steps_resolve(resolver, resolver->kernel_scope, resolver->kernel, false,
                          &problem->kernel) &&
            resolve_waivers(resolver));
}

static bool has_kernel(const Node *root)
{
    return node_get(root, "kernel") || node_get(root, "kernels");
}

static bool has_stored_output(const Node *root)
{
    const Node *outputs = node_get(root, "outputs");
    for (int i = 0; i < node_count(outputs); i++)
        if (node_get(outputs->items[i], "got"))
            return true;
    return false;
}

bool problem_is_stored(const Case *selected)
{
    Arena *arena = arena_new();
    g_autoptr(Error) error = NULL;
    const Node *root = case_tree(arena, selected, NULL, &error);
    bool stored = root && has_stored_output(root);
    arena_free(arena);
    return stored;
}

static bool resolve_stored(Resolver *resolver)
{
    static const KernelChoice none = {.name = ""};
    Problem *problem = &resolver->problem;
    problem->choices = &none;
    problem->choice_count = 1;
    problem->compute = format_find("f32");
    for (guint i = 0; i < resolver->tensors->len; i++) {
        const TensorSpec *spec = &g_array_index(resolver->tensors, TensorSpec, i);
        if (spec->format->kind == FORMAT_FLOAT && spec->format->bits > problem->compute->bits)
            problem->compute = spec->format;
        if (spec->got && spec->expected && !spec->generator && !has_kernel(resolver->root))
            continue;
        error_set(&resolver->error, spec->location,
                  "a config that uses 'got' compares files, and has no kernel, input or generator");
        return error_advise(&resolver->error, "give each output both 'got' and 'expected'");
    }
    return true;
}

static bool resolve_work(Resolver *resolver)
{
    Problem *problem = &resolver->problem;
    for (int i = 0; i < problem->tensor_count; i++) {
        const TensorSpec *spec = &problem->tensors[i];
        int64_t elements = MIN(layout_elements(&spec->layout), layout_span(&spec->layout));
        int passes =
            (spec->role == ROLE_OUTPUT) + (spec->role != ROLE_WORKSPACE && spec->generator);
        problem->bytes += passes * (double)format_bytes(spec->format, elements);
    }
    return evaluate_real(resolver->scope, node_get(resolver->root, "flops"), 0, &problem->flops) &&
           evaluate_real(resolver->scope, node_get(resolver->root, "bytes"), 0, &problem->bytes);
}

static bool resolve(Resolver *resolver, const Target *target)
{
    Problem *problem = &resolver->problem;
    resolver->root =
        case_tree(resolver->arena, problem->origin, resolver->changes, &resolver->error);
    int64_t seed = 1;
    if (!resolver->root || !define_names(resolver, target) ||
        !evaluate_integer(resolver->scope, node_get(resolver->root, "seed"), 0, &seed) ||
        !evaluate_boolean(resolver->scope, node_get(resolver->root, "audit_non_finite"),
                          &problem->audit_non_finite))
        return false;
    problem->seed = (uint64_t)seed;
    if (!params_resolve(resolver) || !check_requirements(resolver) || !tensors_resolve(resolver))
        return false;
    if (has_stored_output(resolver->root)
            ? !resolve_stored(resolver)
            : !kernel_choice_resolve(resolver) || !resolve_kernel(resolver) ||
                  !resolve_reference(resolver) || !unchecked_resolve(resolver))
        return false;
    problem->tensors = (const TensorSpec *)resolver->tensors->data;
    problem->tensor_count = (int)resolver->tensors->len;
    return resolve_work(resolver);
}

/* `kernel` names the one to choose, or is NULL. */
static Resolver *resolver_new(Case *selected, const Target *target, const char *kernel)
{
    Resolver *resolver = g_atomic_rc_box_new0(Resolver);
    resolver->problem.origin = case_ref(selected);
    resolver->problem.wave = target->wave;
    resolver->asked_kernel = kernel ? g_intern_string(kernel) : case_kernel(selected);
    resolver->arena = arena_new();
    resolver->engine = target->engine;
    resolver->changes = arena_array(resolver->arena, sizeof(Override));
    resolver->tensors = arena_array(resolver->arena, sizeof(TensorSpec));
    resolver->target = *target;
    resolver->target.arch = g_intern_string(target->arch);
    return resolver;
}

/* Takes over the resolver. */
static Problem *run(Resolver *resolver, Error **error)
{
    if (resolve(resolver, &resolver->target))
        return &resolver->problem;
    error_pass(error, &resolver->error);
    problem_unref(&resolver->problem);
    return NULL;
}

static Problem *resolve_case(Case *selected, const Target *target, const char *kernel,
                             Error **error)
{
    return run(resolver_new(selected, target, kernel), error);
}

Problem *problem_resolve_slice(const Problem *problem, const int64_t *lengths, Error **error)
{
    const Resolver *whole = (const Resolver *)problem;
    Resolver *resolver = resolver_new(problem->origin, &whole->target, whole->asked_kernel);
    resolver->lists_slices = true;
    resolver->slice_lengths = lengths;
    return run(resolver, error);
}

static bool is_built_for_wave64(const Problem *problem, const char *arch)
{
    if (!problem)
        return false;
    for (int i = 0; i < problem->kernel.source_count; i++)
        if (arch_wave(arch, problem->kernel.sources[i].flags) != 64)
            return false;
    return problem->kernel.source_count > 0;
}

/* On RDNA the kernel's flags choose the wave size, and they are known only once the case has been
 * resolved. A case that cannot run in waves of 32 may also be one that asks for 64. */
Problem *problem_resolve(Case *selected, const Target *target, Error **error)
{
    if (!arch_is_amd(target->arch) || target->wave == 64)
        return resolve_case(selected, target, NULL, error);
    Target wide = *target;
    wide.wave = 64;
    g_autoptr(Error) failure = NULL;
    g_autoptr(Problem) first = resolve_case(selected, target, NULL, &failure);
    if (is_built_for_wave64(first, target->arch))
        return resolve_case(selected, &wide, first->choices[first->chosen].name, error);
    if (!first || first->choices[first->chosen].unsupported) {
        g_autoptr(Error) ignored = NULL;
        g_autoptr(Problem) second = resolve_case(selected, &wide, NULL, &ignored);
        if (is_built_for_wave64(second, target->arch))
            return g_steal_pointer(&second);
    }
    if (!first)
        error_pass(error, &failure);
    return g_steal_pointer(&first);
}

Problem *problem_ref(Problem *problem)
{
    return problem ? g_atomic_rc_box_acquire(problem) : NULL;
}

static void clear_resolver(void *data)
{
    Resolver *resolver = data;
    g_clear_pointer(&resolver->error, error_free);
    arena_free(resolver->arena);
    case_unref(resolver->problem.origin);
}

void problem_unref(Problem *problem)
{
    if (problem)
        g_atomic_rc_box_release_full(problem, clear_resolver);
}

Arena *problem_arena(Problem *problem)
{
    return ((Resolver *)problem)->arena;
}

GHashTable *problem_launch_names(const Problem *problem)
{
    return free_names_of_launch(((const Resolver *)problem)->kernel);
}
