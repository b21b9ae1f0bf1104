/* The command line's options: one table, which also gives the help. */
#pragma once

#include "config/load/case.h"
#include "report/count_change.h"
#include "runner/runner.h"

#include <stdio.h>

/* A command takes the options of the groups that it names. */
typedef enum {
    GROUP_SELECT = 1 << 0,
    GROUP_DEVICE = 1 << 1,
    GROUP_RUN = 1 << 2,
    GROUP_JSON = 1 << 3,
    GROUP_BATCH = 1 << 4,
    GROUP_COMPILE = 1 << 5,
    GROUP_LIST = 1 << 6,
    GROUP_BUDGET = 1 << 7,
    GROUP_SAVE = 1 << 8,
    GROUP_TIMING = 1 << 9,
    GROUP_EXPORT = 1 << 10,
    GROUP_BASELINE = 1 << 11,
    GROUP_KERNEL = 1 << 12,
    GROUP_DRAFT = 1 << 13,
    GROUP_STRICT = 1 << 14,
    GROUP_PAGE = 1 << 15,
    GROUP_BUNDLE = 1 << 21,
    GROUP_DIFF = 1 << 16,
    GROUP_RANK = 1 << 17,
    GROUP_LISTING = 1 << 18,
    GROUP_WATCH = 1 << 19,
    GROUP_PROGRAM = 1 << 24,
    GROUP_EXEC = 1 << 25,
    GROUP_CAPTURE = 1 << 26,
    GROUP_ALWAYS = 1 << 20,
    GROUP_ELEMENT = 1 << 27,
    GROUP_STEP = 1 << 28,
    GROUP_REPAIR = 1 << 30,
} OptionGroup;

enum {
    MAX_OPTION_COUNT = 1000000
};

typedef struct {
    int index;
    int count; /* 0 for no sharding */
} Shard;

/* Strings point into argv. */
typedef struct {
    char **paths; /* NULL-terminated */
    int path_count;
    GArray *settings; /* of Setting */
    const char *case_id;
    const char *kernel;
    const char *operation;
    const char *device;
    const char *dump;
    const char *arch;
    const char *out;
    const char *match;
    const char *save;
    const char *csv;
    const char *junit;
    const char *html;
    const char *bundle;
    const char *resume;
    const char *baseline;
    const char *type;
    const char *rtol; /* these two are numbers, as they were written */
    const char *atol;
    int terms;
    bool explore;
    char **wrap; /* its own */
    EngineChoice engine;
    bool has_engine;    /* from --engine */
    GArray *watches;    /* of Watch */
    WatchRequest watch; /* those watches, and the block */
    const char *matrix;
    const char *element;
    const char *script;
    int launch; /* from 1; 0 if not given */
    Shard shard;
    const char *rank;
    RiseLimits max_rise;
    double max_slowdown;
    double max_size;
    double budget;
    double timeout;
    int repeat;
    int max_count;
    bool no_timing;
    bool no_repair;
    bool fail_unsupported;
    bool trace;
    bool profile; /* no option sets it: a command does */
    bool assembly;
    bool cases;
    bool json;
    bool help;
    bool version;

    /* These are for a PATH that was a bundle, and are otherwise NULL. */
    const char *bundle_folder;
    const char *notes; /* lines for the user */
} Options;

/* argv[0] is the command's name. */
bool options_parse(Options *options, unsigned groups, int argc, char **argv, Error **error);
void options_clear(Options *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

void options_print_help(unsigned groups);

/* Appends each option as --name. */
void options_list(unsigned groups, GStrvBuilder *names);

/* What the value of --name is called in the help; NULL if it takes none. */
const char *options_argument(const char *word);

RunOptions options_for_run(const Options *options);
