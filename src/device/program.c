#include "device/program.h"

static void clear_parameter(Parameter *parameter)
{
    g_free(parameter->type);
    g_free(parameter->slots);
}

void program_free(Program *program)
{
    if (!program)
        return;
    for (int i = 0; i < program->signature_count; i++) {
        for (int j = 0; j < program->signatures[i].parameter_count; j++)
            clear_parameter(&program->signatures[i].parameters[j]);
        g_free(program->signatures[i].parameters);
    }
    for (int i = 0; i < program->symbol_count; i++)
        clear_parameter(&program->symbols[i].element);
    g_free(program->signatures);
    g_free(program->symbols);
    g_strfreev(program->files);
    g_free(program->compiler);
    g_free(program->hash);
    g_free(program);
}
