#include "report/dump.h"

#include "report/whole_file.h"
#include "tensor/npy.h"

#include <errno.h>

typedef struct {
    const Layout *layout;
    const TensorHandle *values;
} Dumped;

static bool fill(int descriptor, void *context, Error **error)
{
    const Dumped *dumped = context;
    return npy_fill(descriptor, dumped->layout, dumped->values, error);
}

static bool dump(const char *folder, const TensorSpec *spec, const char *suffix,
                 const TensorHandle *values, Error **error)
{
    g_autofree char *path = g_strdup_printf("%s/%s%s.npy", folder, spec->name, suffix);
    return whole_file_write(path, &(FileKind){.noun = "a regular file"}, fill,
                            &(Dumped){.layout = &spec->layout, .values = values}, error);
}

bool dump_result(const Result *result, const char *folder, Error **error)
{
    if (result->outputs->len == 0)
        return true;
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return error_set(error, NO_LOCATION, "cannot make the folder %s: %s", folder,
                         g_strerror(errno));
    for (guint i = 0; i < result->inputs->len; i++) {
        const TensorHandle *values = result->inputs->pdata[i];
        if (values && !dump(folder, &result->problem->tensors[i], "", values, error))
            return false;
    }
    for (guint i = 0; i < result->outputs->len; i++) {
        const Comparison *output = result->outputs->pdata[i];
        if (!dump(folder, output->spec, "", output->got, error) ||
            !dump(folder, output->spec, ".expected", output->want, error))
            return false;
    }
    for (guint i = 0; i < result->intermediates->len; i++) {
        const Intermediate *intermediate = result->intermediates->pdata[i];
        if (!dump(folder, intermediate->spec, "", intermediate->values, error) ||
            (intermediate->marks &&
             !dump(folder, intermediate->spec, ".unwritten", intermediate->marks, error)))
            return false;
    }
    return true;
}
