#include "cli/cmd_exec.h"

#include "application/program_targets.h"
#include "base/paths.h"
#include "cli/command.h"
#include "cli/output.h"
#include "report/details.h"

void exec_note(const char *text)
{
    g_autofree char *printable = text_printable(text);
    fprintf(stderr, "hiplens: %s\n", printable);
}

static void print_finding(const char *kernel, const Finding *finding)
{
    g_autofree char *file = paths_display(finding->location.file);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s in %s", finding_kind_name(finding->kind), kernel);
    if (finding->location.line)
        g_string_append_printf(text, ", at %s:%d\n", file, finding->location.line);
    else
        g_string_append(text, "; build with -g to see the line\n");
    details_append_paragraph(text, finding->message);
    exec_note(g_strchomp(text->str));
}

static void print_error(const Error *error)
{
    output_error(error);
}

const char *exec_device(const char *option)
{
    const char *setting = g_getenv("HIPLENS_DEVICE");
    return option || !setting || !g_str_has_prefix(setting, "emu") ? option : setting;
}

int exec_program(ApplicationOptions *options)
{
    static const ApplicationListener listener = {
        .finding = print_finding, .error = print_error, .note = exec_note};
    options->listener = &listener;
    g_autoptr(Error) error = NULL;
    ApplicationOutcome outcome;
    if (!application_run(options, &outcome, &error))
        return output_error(error);
    if (options->is_guessed && outcome.status && outcome.has_opened && !outcome.has_launched)
        exec_note(text_short("the program failed before its first kernel. The GPU was a %s; if its "
                             "code is for another, use --device emu:TARGET",
                             options->simulated->name)
                      .text);
    if (options->trace) {
        ShortString faults = text_count(outcome.faults);
        exec_note(text_short("the trace %sfound %s fault%s in %s launch%s",
                             outcome.failed ? "is incomplete: it " : "",
                             outcome.faults ? faults.text : "no", text_plural(outcome.faults),
                             text_count(outcome.launches).text, outcome.launches == 1 ? "" : "es")
                      .text);
    }
    if (outcome.faults)
        return STATUS_FAILED;
    if (outcome.failed || (options->capture && !outcome.has_saved && !outcome.status))
        return STATUS_ERROR;
    return outcome.status;
}

int command_exec(const Options *options)
{
    g_autoptr(Error) error = NULL;
    ApplicationOptions run = {.command = options->paths, .trace = options->trace};
    return program_targets_choose(&run, exec_device(options->device), &error) ? exec_program(&run)
                                                                              : output_error(error);
}
