#include "cli/command.h"

#include "cli/output.h"
#include "cli/selection.h"
#include "cli/step_session.h"
#include "verify/axis_names.h"

#include <unistd.h>

static bool choose_block(const Result *result, const Options *options, ReplayRequest *request,
                         Error **error)
{
    *request = runner_default_replay(result);
    if (options->element && (options->watch.has_block || options->launch))
        return error_set(error, NO_LOCATION,
                         "--element chooses the block, so leave out --block and --launch");
    if (options->watch.has_block || options->launch) {
        *request = (ReplayRequest){.choice = REPLAY_INDEX, .launch = MAX(options->launch, 1) - 1};
        memcpy(request->block, options->watch.block, sizeof request->block);
    }
    if (!options->element)
        return true;
    const TensorSpec *spec = NULL;
    if (!axis_parse_element(result->problem, options->element, &spec, &request->flat, error))
        return error_prefix(error, "--element: ");
    request->choice = REPLAY_WRITER;
    request->tensor = spec->name;
    return true;
}

static bool perform_all(Moment *moment, const char *script, bool json, Error **error)
{
    g_auto(GStrv) each = g_strsplit_set(script, ";\n", -1);
    for (char **command = each; *command; command++)
        if (*g_strstrip(*command) && !step_session_perform(moment, *command, json, error))
            return false;
    return fflush(stdout) == 0 || error_set(error, NO_LOCATION, "cannot write the answer");
}

/* At a terminal a mistake costs only its command. */
static bool perform_input(Moment *moment, bool json, Error **error)
{
    const bool is_terminal = isatty(STDIN_FILENO);
    g_autofree char *line = NULL;
    for (size_t room = 0;;) {
        if (is_terminal)
            fputs("step> ", stderr);
        if (getline(&line, &room, stdin) < 0)
            return true;
        g_autoptr(Error) failure = NULL;
        if (perform_all(moment, line, json, &failure))
            continue;
        if (!is_terminal)
            return error_pass(error, &failure);
        output_error(failure);
    }
}

int command_step(const Options *options)
{
    json_auto_t *unread = json_array();
    g_autoptr(GPtrArray) cases = selection_cases(options, unread);
    g_autoptr(Error) error = NULL;
    if (json_array_size(unread) || cases->len == 0)
        return STATUS_ERROR;
    if (cases->len > 1) {
        error_set(&error, NO_LOCATION, "step takes one case, and this config has %u", cases->len);
        error_advise(&error, "choose one with --case; 'hiplens list --cases' lists them");
        return output_error(error);
    }
    g_autoptr(Runner) runner = runner_new(case_device(cases->pdata[0], options->device));
    RunOptions run = options_for_run(options);
    run.timing = false;
    run.verdict_only = true;
    g_autoptr(Result) result = runner_run(runner, cases->pdata[0], &run);
    if (result->verdict == VERDICT_ERROR || result->verdict == VERDICT_UNSUPPORTED) {
        output_result(result, options);
        return STATUS_ERROR;
    }
    ReplayRequest request;
    if (!choose_block(result, options, &request, &error))
        return output_error(error);
    g_autoptr(Replay) replay = runner_replay(runner, result, &request, &run, &error);
    Moment moment = {.replay = replay};
    if (!replay || !perform_all(&moment, "where", options->json, &error) ||
        !(options->script ? perform_all(&moment, options->script, options->json, &error)
                          : perform_input(&moment, options->json, &error)))
        return output_error(error);
    return STATUS_PASSED;
}
