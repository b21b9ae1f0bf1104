#include "cli/options.h"

#include "base/paths.h"
#include "report/record.h"
#include "run/watch/fragment.h"

#include <getopt.h>
#include <math.h>
#include <stddef.h>

typedef struct Option Option;
struct Option {
    const char *name;
    const char *argument; /* or NULL */
    unsigned group;
    bool (*take)(const Option *option, char *text, void *member, Error **error);
    size_t member;
    const char *help;
};

static bool take_flag(const Option *option G_GNUC_UNUSED, char *text G_GNUC_UNUSED, void *member,
                      Error **error G_GNUC_UNUSED)
{
    *(bool *)member = true;
    return true;
}

static bool take_text(const Option *option, char *text, void *member, Error **error)
{
    /* A shell leaves the ~ of --csv=~/out.csv as it is. */
    bool is_path = g_str_equal(option->argument, "FILE") || g_str_equal(option->argument, "DIR");
    g_autofree char *path = is_path ? paths_expand_home(text) : NULL;
    *(const char **)member = path ? g_intern_string(path) : text;
    return *text || error_set(error, NO_LOCATION, "--%s needs %s", option->name, option->argument);
}

static bool take_positive(const Option *option, char *text, void *member, Error **error)
{
    char *end;
    double number = *(double *)member = g_ascii_strtod(text, &end);
    return (!*end && number > 0 && isfinite(number)) ||
           error_set(error, NO_LOCATION, "--%s needs a positive number, not '%s'", option->name,
                     text);
}

static bool take_tolerance(const Option *option, char *text, void *member, Error **error)
{
    *(const char **)member = text;
    return (g_regex_match_simple("^(\\d+\\.?\\d*|\\.\\d+)([eE][-+]?\\d+)?\\z", text, G_REGEX_RAW,
                                 0) &&
            isfinite(g_ascii_strtod(text, NULL))) ||
           error_set(error, NO_LOCATION, "--%s needs a number that is 0 or more, not '%s'",
                     option->name, text);
}

static bool take_count(const Option *option, char *text, void *member, Error **error)
{
    gint64 count = 0;
    bool valid = g_ascii_string_to_signed(text, 10, 1, MAX_OPTION_COUNT, &count, NULL);
    *(int *)member = (int)count;
    return valid ||
           error_set(error, NO_LOCATION, "--%s needs a whole number from 1 to %d, not '%s'",
                     option->name, MAX_OPTION_COUNT, text);
}

static bool take_engine(const Option *option G_GNUC_UNUSED, char *text, void *member, Error **error)
{
    return engine_choice_parse(text, member, error);
}

static bool take_limits(const Option *option, char *text, void *member, Error **error)
{
    return count_change_parse_limits(text, member, error) ||
           error_prefix(error, "--%s: ", option->name);
}

static bool take_shard(const Option *option, char *text, void *member, Error **error)
{
    g_auto(GStrv) parts = g_strsplit(text, "/", 2);
    gint64 index = 0, count = 0;
    if (parts[0] && parts[1] &&
        g_ascii_string_to_signed(parts[1], 10, 1, SHARD_LIMIT, &count, NULL) &&
        g_ascii_string_to_signed(parts[0], 10, 0, count - 1, &index, NULL)) {
        *(Shard *)member = (Shard){.index = (int)index, .count = (int)count};
        return true;
    }
    error_set(error, NO_LOCATION, "--%s needs %s, not '%s'", option->name, option->argument, text);
    return error_advise(error, "I counts from 0 to N - 1, as in 0/4; N is at most %d", SHARD_LIMIT);
}

static bool take_setting(const Option *option, char *text, void *member, Error **error)
{
    char *equals = strchr(text, '=');
    if (!equals || equals == text) {
        error_set(error, NO_LOCATION, "--%s needs %s, not '%s'", option->name, option->argument,
                  text);
        return error_advise(error, "write it like --set m=64, with no spaces around the =");
    }
    *equals = '\0';
    g_array_append_val(*(GArray **)member,
                       ((Setting){.key = g_strstrip(text), .value = equals + 1}));
    return true;
}

static bool take_watch(const Option *option, char *text, void *member, Error **error)
{
    g_autoptr(GRegex) regex =
        g_regex_new("^(.+?):([1-9]\\d{0,8}):\\s*(\\S.*)$", G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    GArray *watches = *(GArray **)member;
    if (!g_regex_match(regex, text, 0, &match)) {
        error_set(error, NO_LOCATION, "--%s needs %s, not '%s'", option->name, option->argument,
                  text);
        return error_advise(error, "write it like --watch 'gemm.hip:21:sum'");
    }
    g_autofree char *file = g_match_info_fetch(match, 1);
    int start = 0;
    g_match_info_fetch_pos(match, 3, &start, NULL);
    Watch watch = {.location = {.file = g_intern_string(file),
                                .line = (int)g_ascii_strtoll(text + strlen(file) + 1, NULL, 10)},
                   .expression = text + start};
    g_array_append_val(watches, watch);
    return watches->len <= WATCH_LIMIT ||
           error_set(error, NO_LOCATION, "a run takes at most %d watches", WATCH_LIMIT);
}

static bool take_block(const Option *option G_GNUC_UNUSED, char *text, void *member, Error **error)
{
    return watch_request_set_block(member, text, error) || error_prefix(error, "--block: ");
}

static bool take_matrix(const Option *option, char *text, void *member, Error **error)
{
    *(const char **)member = text;
    if (g_strv_contains(fragment_names, text))
        return true;
    error_set(error, NO_LOCATION, "--%s: '%s' is not an operand", option->name, text);
    return error_suggest(error, text, fragment_names);
}

static bool take_command(const Option *option, char *text, void *member, Error **error)
{
    g_clear_pointer((char ***)member, g_strfreev);
    return g_shell_parse_argv(text, NULL, member, NULL) ||
           error_set(error, NO_LOCATION, "--%s needs a command, with no unclosed quote",
                     option->name);
}

#define AT(member) offsetof(Options, member)

static const Option table[] = {
    {"set", "KEY=VALUE", GROUP_SELECT | GROUP_DRAFT, take_setting, AT(settings),
     "override a param or any key: m=64, a.generator=ones"},
    {"case", "ID", GROUP_SELECT, take_text, AT(case_id), "select only the case with this id"},
    {"kernel", "NAME", GROUP_SELECT | GROUP_KERNEL, take_text, AT(kernel),
     "which of the config's kernels to use, or 'all'"},
    {"op", "NAME", GROUP_DRAFT, take_text, AT(operation),
     "the operation that a drafted config extends"},
    {"device", "DEVICE", GROUP_DEVICE | GROUP_DRAFT | GROUP_PROGRAM, take_text, AT(device),
     "emu[:gfx90a], hip[:N] or cuda[:N]"},
    {"engine", "ENGINE", GROUP_RUN, take_engine, AT(engine),
     "the emulator's: auto, source or machine"},
    {"timeout", "SECONDS", GROUP_DEVICE, take_positive, AT(timeout),
     "how long a kernel may run (default 60)"},
    {"no-timing", NULL, GROUP_TIMING, take_flag, AT(no_timing), "verify only"},
    {"trace", NULL, GROUP_RUN | GROUP_EXEC, take_flag, AT(trace),
     "check for races and bad accesses, on the emulator"},
    {"repeat", "N", GROUP_RUN, take_count, AT(repeat), "launch N times and compare bit for bit"},
    {"watch", "FILE:LINE:EXPR", GROUP_WATCH, take_watch, AT(watches),
     "record an expression just before that line runs"},
    {"matrix", "OPERAND", GROUP_WATCH, take_matrix, AT(matrix),
     "show watched fragments as the matrix of an MFMA or WMMA"},
    {"block", "X[,Y[,Z]]", GROUP_WATCH | GROUP_STEP, take_block, AT(watch),
     "the block to watch or to step through"},
    {"launch", "N", GROUP_STEP, take_count, AT(launch), "the launch of that block, from 1"},
    {"element", "ELEMENT", GROUP_ELEMENT, take_text, AT(element),
     "the element to follow: 'c[0, 256]'"},
    {"no-repair", NULL, GROUP_REPAIR, take_flag, AT(no_repair), "name suspects, and try no edits"},
    {"do", "COMMANDS", GROUP_STEP, take_text, AT(script),
     "moves and questions: 'barrier; lds tile'"},
    {"wrap", "COMMAND", GROUP_BATCH, take_command, AT(wrap),
     "start the worker under a debugger or a profiler"},
    {"dump", "DIR", GROUP_BATCH, take_text, AT(dump), "write the tensors as .npy files"},
    {"shard", "I/N", GROUP_BATCH, take_shard, AT(shard),
     "run every Nth case, starting at case I (from 0)"},
    {"resume", "FILE", GROUP_BATCH, take_text, AT(resume),
     "append results to FILE; skip cases already there"},
    {"fail-unsupported", NULL, GROUP_STRICT, take_flag, AT(fail_unsupported),
     "exit with 2 if a case is unsupported"},
    {"csv", "FILE", GROUP_EXPORT, take_text, AT(csv), "write a CSV report"},
    {"junit", "FILE", GROUP_EXPORT, take_text, AT(junit), "write a JUnit report"},
    {"html", "FILE", GROUP_PAGE, take_text, AT(html), "write a report that opens in a browser"},
    {"bundle", "FILE", GROUP_BUNDLE, take_text, AT(bundle),
     "write one file that reproduces the cases anywhere"},
    {"baseline", "FILE", GROUP_BASELINE, take_text, AT(baseline),
     "compare times or counts with the results in FILE"},
    {"max-slowdown", "PERCENT", GROUP_BASELINE, take_positive, AT(max_slowdown),
     "fail if a case is this much slower than baseline"},
    {"max-rise", "LIMITS", GROUP_BASELINE, take_limits, AT(max_rise),
     "fail if counts rise: lds_conflicts,instructions=5"},
    {"rank", "COUNT", GROUP_RANK, take_text, AT(rank),
     "'time', or a profile's count: lds_conflicts"},
    {"budget", "SECONDS", GROUP_BUDGET, take_positive, AT(budget),
     "how long to search (default 30)"},
    {"save", "FILE", GROUP_SAVE, take_text, AT(save), "save the resulting case as a new config"},
    {"out", "DIR", GROUP_CAPTURE, take_text, AT(out), "the new folder to save the launches in"},
    {"match", "REGEX", GROUP_CAPTURE, take_text, AT(match),
     "save only the kernels whose names match"},
    {"max-count", "N", GROUP_CAPTURE, take_count, AT(max_count),
     "save at most N launches (default 16)"},
    {"max-size", "MIB", GROUP_CAPTURE, take_positive, AT(max_size),
     "write at most this much in all (default 1024)"},
    {"arch", "TARGET", GROUP_COMPILE, take_text, AT(arch), "gfx90a, gfx942, sm_90, ..."},
    {"assembly", NULL, GROUP_LISTING, take_flag, AT(assembly), "print the assembly too"},
    {"type", "FORMAT", GROUP_DIFF, take_text, AT(type), "the type that GOT was computed in: bf16"},
    {"terms", "N", GROUP_DIFF, take_count, AT(terms), "the length of each sum (default 256)"},
    {"rtol", "NUMBER", GROUP_DIFF, take_tolerance, AT(rtol),
     "allow an error of atol + rtol |want|"},
    {"atol", "NUMBER", GROUP_DIFF, take_tolerance, AT(atol),
     "with rtol, in place of the derived bound"},
    {"explore", NULL, GROUP_DIFF, take_flag, AT(explore), "open the comparison in the explorer"},
    {"cases", NULL, GROUP_LIST, take_flag, AT(cases), "list the id of every case"},
    {"json", NULL, GROUP_JSON, take_flag, AT(json), "print one JSON object per line"},
    {"help", NULL, GROUP_ALWAYS, take_flag, AT(help), "show this"},
    {"version", NULL, GROUP_ALWAYS, take_flag, AT(version), "show the version"},
};

enum {
    OPTION_COUNT = G_N_ELEMENTS(table),
    FIRST_CODE = 256,
};

static bool applies(const Option *option, unsigned groups)
{
    return option->group & (groups | GROUP_ALWAYS);
}

static bool reject_option(const char *word, unsigned groups, Error **error)
{
    g_autofree char *name = g_strndup(word, strcspn(word, "="));
    g_autoptr(GPtrArray) known = g_ptr_array_new_with_free_func(g_free);
    bool elsewhere = false;
    for (const Option *option = table; option < table + OPTION_COUNT; option++) {
        bool named = g_str_has_prefix(name, "--") && g_str_equal(name + 2, option->name);
        if (named && applies(option, groups))
            return error_set(error, NO_LOCATION, "%s takes %s", name,
                             option->argument ? option->argument : "no value");
        elsewhere |= named;
        if (applies(option, groups))
            g_ptr_array_add(known, g_strconcat("--", option->name, NULL));
    }
    g_ptr_array_add(known, NULL);
    error_set(error, NO_LOCATION, elsewhere ? "this command does not take %s" : "unknown option %s",
              name);
    return error_suggest(error, name, (const char *const *)known->pdata);
}

bool options_parse(Options *options, unsigned groups, int argc, char **argv, Error **error)
{
    *options = (Options){.settings = g_array_new(FALSE, FALSE, sizeof(Setting)),
                         .watches = g_array_new(FALSE, FALSE, sizeof(Watch))};
    const char *engine = groups & GROUP_RUN ? g_getenv("HIPLENS_ENGINE") : NULL;
    if (engine && *engine && !engine_choice_parse(engine, &options->engine, error))
        return error_prefix(error, "HIPLENS_ENGINE: ");
    struct option longs[OPTION_COUNT + 1] = {0};
    for (int i = 0, count = 0; i < OPTION_COUNT; i++)
        if (applies(&table[i], groups))
            longs[count++] = (struct option){table[i].name, !!table[i].argument, 0, FIRST_CODE + i};
    opterr = 0;
    /* What follows a program's name is the program's. */
    const char *letters = groups & GROUP_PROGRAM ? "+h" : "h";
    for (int code; (code = getopt_long(argc, argv, letters, longs, NULL)) != -1;) {
        if (code == 'h') {
            options->help = true;
            continue;
        }
        if (code < FIRST_CODE) {
            bool letter = optopt > 0 && optopt < FIRST_CODE;
            return reject_option(letter ? text_short("-%c", optopt).text : argv[optind - 1], groups,
                                 error);
        }
        const Option *option = &table[code - FIRST_CODE];
        if (!option->take(option, optarg, (char *)options + option->member, error))
            return false;
        options->has_engine |= option->take == take_engine;
    }
    options->paths = argv + optind;
    options->path_count = argc - optind;
    options->watch.watches = (const Watch *)(void *)options->watches->data;
    options->watch.count = (int)options->watches->len;
    return options->watch.count || groups & GROUP_STEP ||
           (!options->watch.has_block && !options->matrix) ||
           error_set(error, NO_LOCATION, "--%s needs a --watch",
                     options->matrix ? "matrix" : "block");
}

void options_clear(Options *options)
{
    g_clear_pointer(&options->settings, g_array_unref);
    g_clear_pointer(&options->watches, g_array_unref);
    g_clear_pointer(&options->wrap, g_strfreev);
}

void options_print_help(unsigned groups)
{
    for (const Option *option = table; option < table + OPTION_COUNT; option++) {
        ShortString usage =
            text_short("--%s %s", option->name, option->argument ? option->argument : "");
        if (applies(option, groups))
            printf("  %-24s %s\n", usage.text, option->help);
    }
}

void options_list(unsigned groups, GStrvBuilder *names)
{
    for (const Option *option = table; option < table + OPTION_COUNT; option++)
        if (applies(option, groups))
            g_strv_builder_add(names, text_short("--%s", option->name).text);
}

const char *options_argument(const char *word)
{
    for (const Option *option = table; option < table + OPTION_COUNT; option++)
        if (g_str_has_prefix(word, "--") && g_str_equal(word + 2, option->name))
            return option->argument;
    return NULL;
}

RunOptions options_for_run(const Options *options)
{
    return (RunOptions){.engine = options->engine,
                        .timing = !options->no_timing && !options->profile,
                        .profile = options->profile,
                        .trace = options->trace,
                        .repeat = options->repeat,
                        .timeout = options->timeout};
}
