#include "run/diagnosis.h"

bool diagnosis_run(Session *session, Result *result, Error **error)
{
    for (guint i = 0; i < result->outputs->len; i++) {
        const Comparison *output = result->outputs->pdata[i];
        const char *name = output->operand->name;
        if (output->unwritten)
            g_ptr_array_add(result->findings,
                            finding_new(FINDING_UNWRITTEN, name,
                                        "%s element%s of %s kept the poison that it started with.",
                                        text_count(output->unwritten).text,
                                        text_plural(output->unwritten), name));
    }
    return !device_is_cancelled(session->device) ||
           error_set_kind(error, ERROR_CANCELLED, NOWHERE, "cancelled");
}
