#include "cli/command.h"

#include "cli/output.h"
#include "cli/saved_paths.h"
#include "config/load/catalog.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <locale.h>
#include <stdlib.h>
#include <unistd.h>

static ShortString usage_of(const Command *command)
{
    return text_short("hiplens %s%s%s", command->name, *command->name ? " " : "", command->tensors);
}

static void print_help(const Command *chosen)
{
    for (const Command *command = commands; command->name; command++)
        if (chosen == commands || chosen == command)
            printf("%-28s %s\n", usage_of(command).text, command->help);
    if (strstr(chosen->tensors, "PATH"))
        puts(
            "\nA PATH is a config file, a folder, a bundle or a shipped name from `hiplens list`.");
    puts("");
    options_print_help(chosen->groups);
    puts(chosen == commands ? "\nSee `hiplens COMMAND --help` and `man hiplens`."
                            : "\nSee `man hiplens`.");
}

/* A first word that is not a command is a PATH, unless no such file exists and it looks like a
 * misspelled command. */
static const Command *find_command(const char *word, Error **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (const Command *command = commands + 1; command->name; command++) {
        if (g_str_equal(word, command->name))
            return command;
        g_strv_builder_add(builder, command->name);
    }
    g_auto(GStrv) known = g_strv_builder_end(builder);
    const char *const *names = (const char *const *)known;
    g_autoptr(GPtrArray) catalog = catalog_new();
    if (*word == '-' || !text_nearest(word, names) || catalog_add(catalog, word, NULL))
        return commands;
    error_set(error, NO_LOCATION, "unknown command '%s'", word);
    error_suggest(error, word, names);
    return NULL;
}

/* Jansson would leave out, in silence, whatever it has no memory for. */
static void *allocate_or_end(size_t size)
{
    void *memory = malloc(size);
    if (memory)
        return memory;
    fputs("hiplens: out of memory\n", stderr);
    _exit(STATUS_ERROR);
}

static int perform(const Command *command, Options *options)
{
    bool explores = command == commands;
    /* The explorer has a terminal to restore. */
    if (!explores && !options->explore)
        json_set_alloc_funcs(allocate_or_end, free);
    g_autoptr(Error) error = NULL;
    if ((strstr(command->tensors, "PATH") || command->run == command_report) &&
        !saved_paths_open(options, command->groups & GROUP_DEVICE, explores, &error))
        return output_error(error);
    if (options->notes && !explores)
        output_note(options->notes);
    return command->run(options);
}

static int dispatch(int argc, char **argv)
{
    g_autoptr(Error) error = NULL;
    const Command *command = argc > 1 ? find_command(argv[1], &error) : commands;
    if (!command)
        return output_error(error);
    int skipped = command != commands;
    g_auto(Options) options = {0};
    if (!options_parse(&options, command->groups, argc - skipped, argv + skipped, &error))
        return output_error(error);
    if (options.help)
        print_help(command);
    else if (options.version)
        puts(PACKAGE_STRING);
    if (options.help || options.version)
        return STATUS_PASSED;
    if (options.path_count >= command->least &&
        (command->most < 0 || options.path_count <= command->most))
        return perform(command, &options);
    error_set(&error, NO_LOCATION, "usage: %s", usage_of(command).text);
    error_advise(&error, "see `hiplens %s --help`", command->name);
    return output_error(error);
}

/* Or the next file opened would get a closed stream's number, and its text. Each stand-in is open
 * in the other direction, so that using it still fails. */
static void reserve_closed_streams(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

static bool has_finished;

/* OpenMP exits with 1 when it cannot start a thread, which would mean that a case failed. */
static void check_exit(void)
{
    if (has_finished)
        return;
    fputs("hiplens: cannot go on; check the limits on memory and threads\n", stderr);
    _exit(STATUS_ERROR);
}

int main(int argc, char **argv)
{
    /* Only the character set: numbers keep their decimal point. */
    setlocale(LC_CTYPE, "");
    reserve_closed_streams();
    atexit(check_exit);
    int status = dispatch(argc, argv);
    has_finished = true;
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    fprintf(stderr, "hiplens: cannot write to standard output: %s\n", g_strerror(errno));
    return STATUS_ERROR;
}
