#include "report/dump.h"

#include "tensor/npy.h"

#include <errno.h>

static bool dump(const char *folder, const Operand *operand, const char *suffix,
                 const double *values, Error **error)
{
    g_autofree char *path = g_strdup_printf("%s/%s%s.npy", folder, operand->name, suffix);
    return npy_write(path, &operand->layout, values, error);
}

bool dump_result(const Result *result, const char *folder, Error **error)
{
    if (result->outputs->len == 0)
        return true;
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return error_set(error, NOWHERE, "cannot make the folder %s: %s", folder,
                         g_strerror(errno));
    for (guint i = 0; i < result->inputs->len; i++) {
        const Buffer *values = result->inputs->pdata[i];
        if (values && !dump(folder, &result->problem->operands[i], "", values->data, error))
            return false;
    }
    for (guint i = 0; i < result->outputs->len; i++) {
        const Comparison *output = result->outputs->pdata[i];
        g_autoptr(Buffer) got = buffer_new(output->elements * (int64_t)sizeof(double), error);
        if (!got)
            return false;
        tensor_read_all(&output->got, got->data);
        if (!dump(folder, output->operand, "", got->data, error) ||
            !dump(folder, output->operand, ".expected", output->want, error))
            return false;
    }
    return true;
}
