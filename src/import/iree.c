/* IREE's generator of matmul tests. Its sets of shapes are shipped under the same names. */
#include "import/importers.h"

#include "tensor/format.h"

static const Translation sets[] = {
    {"default", "matmul/default"}, {"small", "matmul/small"},
    {"large", "matmul/large"},     {"easy_large_static", "matmul/easy_large_static"},
    {"custom_mnk", "matmul"},      {0},
};

static const Translation dynamicities[] = {{"dynamic", "dynamic"}, {"static", "static"}, {0}};

/* Its types are spelled as ours are. */
static void set_type(Request *request, const char *key, const char *name)
{
    const char *text = request_text(request, name, "");
    const Format *format = format_find(text);
    if (format)
        request_set(request, key, "%s", format->name);
    else
        request_object(request, "--%s needs a type, not '%.40s'", name, text);
}

static void set_types(Request *request)
{
    set_type(request, "type", "lhs_rhs_type");
    set_type(request, "out_type", "acc_type");
    if (request_flag(request, "transpose_rhs"))
        request_set(request, "transpose_rhs", "true");
}

/* NULL unless it has three parts. */
static char **split_in_three(Request *request, const char *name, const char *text)
{
    char **parts = arena_own(request->arena, g_strsplit(text, ",", 4), (GDestroyNotify)g_strfreev);
    if (g_strv_length(parts) == 3)
        return parts;
    request_object(request, "--%s needs three values with commas between, for m, n and k", name);
    return NULL;
}

static void import_shape(Request *request, const char *shape, const char *chosen)
{
    static const char *const keys[] = {"m", "n", "k"};
    char **sizes = split_in_three(request, "mnk", shape);
    char **words = chosen ? split_in_three(request, "mnk_dynamicities", chosen) : NULL;
    const char *choices[2] = {"dynamic", "static"};
    if (words) {
        const char *ours[3];
        for (int i = 0; i < 3; i++)
            ours[i] = request_translate(request, "--mnk_dynamicities", dynamicities, words[i]);
        choices[0] =
            arena_printf(request->arena, "{m: %s, n: %s, k: %s}", ours[0], ours[1], ours[2]);
    }
    int most = request_flag(request, "no-accumulate") ? 0 : 1;
    for (int accumulate = most; sizes && accumulate >= 0; accumulate--) {
        for (int choice = 0; choice < (words ? 1 : 2); choice++) {
            request_begin(request, "matmul");
            for (int i = 0; i < 3; i++)
                request_set_integer(request, keys[i],
                                    request_parse_integer(request, "--mnk", sizes[i]));
            set_types(request);
            if (accumulate)
                request_set(request, "accumulate", "true");
            request_set(request, "dynamicity", "%s", choices[choice]);
        }
    }
}

void import_iree(Request *request)
{
    const char *base = request_choice(request, "shapes", sets, "matmul/default");
    const char *shape = request_text(request, "mnk", NULL);
    const char *chosen = request_text(request, "mnk_dynamicities", NULL);
    request_ignore(request, "accumulate compilation_info requirements output_matmul_mlir "
                            "output_matmuls_mlir output_calls_mlir");
    if (g_str_equal(base, "matmul")) {
        import_shape(request, shape ? shape : "", chosen);
    } else {
        request_ignore(request, "no-accumulate");
        if (shape || chosen)
            request_object(request, "--mnk and --mnk_dynamicities need --shapes=custom_mnk");
        request_begin(request, base);
        set_types(request);
    }
}
