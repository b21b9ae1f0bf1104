#include "scaffold/triton_defines.h"

#include "base/text.h"
#include "scaffold/param_names.h"
#include "scaffold/scalar.h"

static const char *text_of(const json_t *define, const char *key)
{
    return json_string_value(json_object_get(define, key));
}

static bool flag_of(const json_t *define, const char *key)
{
    return json_is_true(json_object_get(define, key));
}

static char *choose_value(const json_t *define, const Bindings *binding, bool *is_guess)
{
    const Param *param = param_named(binding->operation, text_of(define, "name"));
    *is_guess = param && !flag_of(define, "is_set");
    if (*is_guess)
        return g_strdup(param->name);
    char *launched =
        formula_translate(json_object_get(define, "formula"), binding->in_launch, NULL);
    *is_guess = !launched && flag_of(define, "is_guess");
    return launched ? launched : g_strdup(text_of(define, "text"));
}

static bool is_taken(const Bindings *binding, const char *name)
{
    return binding->operation &&
           (problem_param(binding->operation, name) || problem_tensor(binding->operation, name));
}

char *triton_defines_draft(const Kernel *kernel, Bindings *binding)
{
    GString *lines = g_string_new(json_array_size(kernel->defines) ? "  defines:\n" : "");
    for (size_t i = 0; i < json_array_size(kernel->defines); i++) {
        const json_t *define = json_array_get(kernel->defines, i);
        const char *name = text_of(define, "name");
        bool is_guess;
        g_autofree char *value = choose_value(define, binding, &is_guess);
        const char *comment = is_guess ? "  # guess" : "";
        bool is_param = flag_of(define, "in_grid") && !is_taken(binding, name) &&
                        g_ascii_string_to_unsigned(value, 10, 1, G_MAXINT, NULL, NULL);
        if (is_param)
            g_string_append_printf(binding->settings, "  %s: %s%s\n", name, value, comment);
        meanings_add_id(binding->in_launch, text_short("#%s", name).text, is_param ? name : value);
        g_string_append_printf(lines, "    %s: ", name);
        scalar_append(lines, is_param ? name : value);
        g_string_append_printf(lines, "%s\n", is_param ? "" : comment);
    }
    return g_string_free(lines, FALSE);
}
