#include "run/reference/reference_command.h"

#include "base/paths.h"
#include "run/reference/params_json.h"
#include "run/reference/resident.h"
#include "tensor/npy.h"
#include "tensor/tensor_file.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>

char **reference_command_files(const KernelSpec *kernel_spec)
{
    g_autoptr(GStrvBuilder) files = g_strv_builder_new();
    for (const char *const *word = kernel_spec->command; word && *word; word++) {
        g_autofree char *path = g_canonicalize_filename(*word, kernel_spec->folder);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            g_strv_builder_add(files, path);
    }
    return g_strv_builder_end(files);
}

void reference_command_describe(const Problem *problem, GString *key)
{
    if (!problem->reference.command)
        return;
    g_auto(GStrv) files = reference_command_files(&problem->reference);
    for (char **file = files; *file; file++)
        buffer_cache_describe_file(key, *file);
    json_auto_t *params = params_to_json(problem);
    g_autofree char *text = json_dumps(params, JSON_COMPACT);
    g_string_append(key, text);
}

ShmBuffer *reference_command_read(const char *path, const TensorSpec *output, Error **error)
{
    int64_t count = layout_elements(&output->layout);
    g_autoptr(ShmBuffer) buffer = shm_buffer_new(count * (int64_t)sizeof(double), error);
    if (!buffer || !tensor_file_read(path, &output->layout, 0, count, buffer->data, error))
        return NULL;
    return g_steal_pointer(&buffer);
}

static char *npy_path(const char *folder, const TensorSpec *spec)
{
    return g_strdup_printf("%s/%s.npy", folder, spec->name);
}

static bool write_json(const json_t *json, const char *folder, const char *name, Error **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return json_dump_file(json, path, JSON_INDENT(1)) == 0 ||
           error_set(error, NO_LOCATION, "cannot write %s: %s", path, g_strerror(errno));
}

static void list_tensor(json_t *tensors, const char *list, const TensorSpec *spec)
{
    json_array_append_new(json_object_get(tensors, list),
                          json_pack("{ss ss}", "name", spec->name, "type", spec->format->name));
}

static bool write_inputs(const Problem *problem, const GArray *values, const char *folder,
                         Error **error)
{
    json_auto_t *tensors = json_pack("{s[] s[]}", "inputs", "outputs");
    for (int i = 0; i < problem->tensor_count; i++) {
        const TensorSpec *spec = &problem->tensors[i];
        const TensorHandle *input = input_data_at(values, i)->handle;
        g_autofree char *path = npy_path(folder, spec);
        if (input && !npy_write(path, &spec->layout, input, error))
            return false;
        if (input)
            list_tensor(tensors, "inputs", spec);
        if (spec->role == ROLE_OUTPUT && !spec->expected)
            list_tensor(tensors, "outputs", spec);
    }
    json_auto_t *params = params_to_json(problem);
    return write_json(params, folder, "params.json", error) &&
           write_json(tensors, folder, "tensors.json", error);
}

static bool execute(const ReferenceCommand *reference, const char *folder, Error **error)
{
    const KernelSpec *kernel_spec = &reference->problem->reference;
    ChildLimits limits = {.timeout = reference->timeout, .device = reference->device};
    if (resident_can_run(kernel_spec))
        return resident_run(kernel_spec, folder, limits, error);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (const char *const *word = kernel_spec->command; *word; word++)
        g_strv_builder_add(builder, *word);
    g_strv_builder_add(builder, folder);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    g_autoptr(ChildProcess) child =
        child_process_start(kernel_spec->folder, (const char *const *)words, false, error);
    return child && child_process_await(child, limits, error);
}

/* One that is NaN would excuse any value. */
static bool read_magnitudes(const char *path, const TensorSpec *output, const double *want,
                            Expected *expected, Error **error)
{
    g_autoptr(ShmBuffer) read = reference_command_read(path, output, error);
    if (!(expected->magnitude = handle_of_doubles(read, &output->layout)))
        return false;
    const double *magnitudes = read->data;
    for (int64_t flat = 0, count = layout_elements(&output->layout); flat < count; flat++) {
        if (!isfinite(want[flat]) || magnitudes[flat] >= 0)
            continue;
        error_set(error, NO_LOCATION, "%s.magnitude%s is %g", output->name,
                  layout_index_text(&output->layout, flat).text, magnitudes[flat]);
        return error_advise(error, "a magnitude is a sum of absolute values");
    }
    return true;
}

static bool read_outputs(const Problem *problem, const char *folder, GArray *outputs, Error **error)
{
    for (int i = 0; i < problem->tensor_count; i++) {
        const TensorSpec *output = &problem->tensors[i];
        if (output->role != ROLE_OUTPUT || output->expected)
            continue;
        g_autofree char *path = npy_path(folder, output);
        if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
            error_set(error, NO_LOCATION, "the command did not write %s.npy", output->name);
            return error_advise(error, "save it in the folder that is the command's last argument; "
                                       "an output that is only to be viewed takes check: false");
        }
        Expected *expected = expected_at(outputs, i);
        g_autofree char *sizes = g_strdup_printf("%s/%s.magnitude.npy", folder, output->name);
        g_autoptr(ShmBuffer) want = reference_command_read(path, output, error);
        if (!(expected->want = handle_of_doubles(want, &output->layout)) ||
            (g_file_test(sizes, G_FILE_TEST_EXISTS) &&
             !read_magnitudes(sizes, output, want->data, expected, error)))
            return false;
    }
    return true;
}

bool reference_command_run(const ReferenceCommand *reference, const GArray *values, GArray *outputs,
                           Error **error)
{
    g_autoptr(GError) failure = NULL;
    g_autofree char *folder = g_dir_make_tmp("hiplens-XXXXXX", &failure);
    if (!folder)
        return error_set(error, NO_LOCATION, "%s", failure->message);
    bool done = write_inputs(reference->problem, values, folder, error) &&
                execute(reference, folder, error) &&
                read_outputs(reference->problem, folder, outputs, error);
    paths_remove_tree(folder);
    return done;
}
