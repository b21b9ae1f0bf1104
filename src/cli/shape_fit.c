#include "cli/shape_fit.h"

#include "base/text.h"
#include "runner/runner.h"

/* A part of a tensor's shape: one extent, or with an axis of -1 the whole list. */
typedef struct {
    const char *tensor;
    int axis;
    const json_t *wanted;
} Part;

static char *text_of(const json_t *value)
{
    return json_dumps(value, JSON_ENCODE_ANY);
}

/* As a param's value is spelled; NULL if the case does not resolve or has no such part. The arrays'
 * own generators would refuse a case that they do not fit yet. */
static char *current_text(Case *selected, json_t *shapes, const Part *part, Problem **resolved)
{
    g_autoptr(Case) plain = case_ref(selected);
    for (void *each = json_object_iter(shapes); each; each = json_object_iter_next(shapes, each)) {
        g_autoptr(Case) before = plain;
        plain =
            case_with(before, text_short("%s.generator", json_object_iter_key(each)).text, "zeros");
    }
    Target target = device_target(NULL);
    *resolved = problem_resolve(plain, &target, NULL);
    const TensorSpec *spec = *resolved ? problem_tensor(*resolved, part->tensor) : NULL;
    if (!spec || part->axis >= spec->layout.rank)
        return NULL;
    json_auto_t *shape = json_array();
    for (int axis = 0; axis < spec->layout.rank; axis++)
        json_array_append_new(shape, json_integer(spec->layout.shape[axis]));
    return text_of(part->axis < 0 ? shape : json_array_get(shape, (size_t)part->axis));
}

static bool is_set(const Case *selected, const char *param)
{
    for (int i = 0; i < case_setting_count(selected); i++) {
        const char *key = case_setting(selected, i).key;
        if (g_str_equal(key, param) || g_str_equal(key, text_short("params.%s", param).text))
            return true;
    }
    return false;
}

/* A param whose default is another comes after that one, and changes less, so it is tried first. */
static void fit_part(Case **selected, json_t *shapes, const Part *part)
{
    g_autoptr(Problem) problem = NULL;
    g_autofree char *current = current_text(*selected, shapes, part, &problem);
    g_autofree char *wanted = text_of(part->wanted);
    for (int i = current && !g_str_equal(current, wanted) ? problem->param_count : 0; i-- > 0;) {
        const Param *param = &problem->params[i];
        g_autofree char *value = value_text(&param->value);
        if (!g_str_equal(value, current) || is_set(*selected, param->name))
            continue;
        g_autoptr(Case) changed = case_with(*selected, param->name, wanted);
        g_autoptr(Problem) after = NULL;
        g_autofree char *result = current_text(changed, shapes, part, &after);
        if (g_strcmp0(result, wanted) == 0) {
            case_unref(*selected);
            *selected = g_steal_pointer(&changed);
            return;
        }
    }
}

static void fit_tensors(Case **selected, json_t *shapes)
{
    for (void *each = json_object_iter(shapes); each; each = json_object_iter_next(shapes, each)) {
        const json_t *shape = json_object_iter_value(each);
        for (int axis = -1; axis < (int)MIN(json_array_size(shape), RANK_LIMIT); axis++)
            fit_part(selected, shapes,
                     &(Part){.tensor = json_object_iter_key(each),
                             .axis = axis,
                             .wanted = axis < 0 ? shape : json_array_get(shape, (size_t)axis)});
    }
}

Case *shape_fit(Case *selected, json_t *shapes)
{
    Case *fitted = case_ref(selected);
    fit_tensors(&fitted, shapes);
    /* An extent that fitted at first may have followed a param that was set later. */
    fit_tensors(&fitted, shapes);
    return fitted;
}
