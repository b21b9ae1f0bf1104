#include "cli/command.h"

#include "cli/output.h"
#include "config/catalog.h"

#include <errno.h>
#include <locale.h>

typedef struct {
    const char *name;
    const char *operands;
    int least, most; /* how many; -1 for any number */
    unsigned groups;
    int (*run)(const Options *options);
    const char *help;
} Command;

enum {
    SEARCHING = GROUP_SELECT | GROUP_DEVICE | GROUP_RUN | GROUP_JSON | GROUP_SAVE
};

/* The first has no name, and is the default. */
static const Command commands[] = {
    {"", "[PATH...]", 0, -1, GROUP_SELECT | GROUP_DEVICE | GROUP_RUN | GROUP_TIMING | GROUP_DRAFT,
     command_explore, "open the explorer"},
    {"run", "PATH...", 1, -1,
     GROUP_SELECT | GROUP_DEVICE | GROUP_RUN | GROUP_TIMING | GROUP_BATCH | GROUP_EXPORT |
         GROUP_JSON,
     command_run, "verify and time"},
    {"check", "PATH...", 1, -1, GROUP_SELECT | GROUP_JSON, command_check,
     "validate without running"},
    {"list", "[PATH...]", 0, -1, GROUP_LIST | GROUP_JSON, command_list,
     "configs, with their case counts"},
    {"devices", "", 0, 0, GROUP_JSON, command_devices,
     "each device found, and why the others were not"},
    {"new", "FILE.hip", 1, 1, GROUP_DRAFT | GROUP_KERNEL | GROUP_SAVE, command_new,
     "draft a config from the kernel's signature"},
    {"compile", "PATH...", 1, -1, GROUP_SELECT | GROUP_DEVICE | GROUP_COMPILE | GROUP_JSON,
     command_compile, "registers, shared memory, spills and assembly"},
    {"audit", "PATH", 1, 1, SEARCHING | GROUP_TIMING | GROUP_BUDGET, command_audit,
     "look for a failing case"},
    {"shrink", "PATH", 1, 1, SEARCHING | GROUP_TIMING | GROUP_BUDGET, command_shrink,
     "the smallest case that still fails"},
    {"tune", "PATH", 1, 1, SEARCHING, command_tune, "the fastest case that passes"},
    {"report", "FILE...", 1, -1, GROUP_EXPORT | GROUP_BASELINE | GROUP_JSON, command_report,
     "merge saved results, or compare two runs"},
};

enum {
    COMMAND_COUNT = G_N_ELEMENTS(commands)
};

static Label usage_of(const Command *command)
{
    return text_label("hiplens %s%s%s", command->name, *command->name ? " " : "",
                      command->operands);
}

static void print_help(const Command *chosen)
{
    for (const Command *command = commands; command < commands + COMMAND_COUNT; command++)
        if (chosen == commands || chosen == command)
            printf("%-28s %s\n", usage_of(command).text, command->help);
    if (strstr(chosen->operands, "PATH"))
        puts("\nA PATH is a config file, a folder or a shipped name such as matmul/small.");
    puts("");
    options_print_help(chosen->groups);
    puts(chosen == commands ? "\nSee `hiplens COMMAND --help` and `man hiplens`."
                            : "\nSee `man hiplens`.");
}

/* A first word that is no command is a PATH, unless it is nearly a command and names nothing. */
static const Command *find_command(const char *word, Error **error)
{
    const char *names[COMMAND_COUNT] = {0};
    for (int i = 1; i < COMMAND_COUNT; i++) {
        if (g_str_equal(word, commands[i].name))
            return &commands[i];
        names[i - 1] = commands[i].name;
    }
    g_autoptr(GPtrArray) catalog = catalog_new();
    if (*word == '-' || !text_nearest(word, names) || catalog_add(catalog, word, NULL))
        return commands;
    error_set(error, NOWHERE, "unknown command '%s'", word);
    error_suggest(error, word, names);
    return NULL;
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
        return command->run(&options);
    error_set(&error, NOWHERE, "usage: %s", usage_of(command).text);
    error_advise(&error, "see `hiplens %s --help`", command->name);
    return output_error(error);
}

int main(int argc, char **argv)
{
    /* Only the character set: numbers keep their decimal point. */
    setlocale(LC_CTYPE, "");
    int status = dispatch(argc, argv);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    fprintf(stderr, "hiplens: cannot write to standard output: %s\n", g_strerror(errno));
    return STATUS_ERROR;
}
