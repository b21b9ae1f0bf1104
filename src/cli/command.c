#include "cli/command.h"

enum {
    SHARING = GROUP_PAGE | GROUP_BUNDLE,
    SEARCHING = GROUP_SELECT | GROUP_DEVICE | GROUP_RUN | GROUP_JSON | GROUP_SAVE | GROUP_STRICT
};

const Command commands[] = {
    {"", "[PATH...]", 0, -1, GROUP_SELECT | GROUP_DEVICE | GROUP_RUN | GROUP_TIMING | GROUP_DRAFT,
     command_explore, "open the explorer"},
    {"run", "PATH...", 1, -1,
     GROUP_SELECT | GROUP_DEVICE | GROUP_RUN | GROUP_TIMING | GROUP_BATCH | GROUP_EXPORT |
         GROUP_STRICT | GROUP_JSON | GROUP_WATCH | SHARING,
     command_run, "verify and time"},
    {"profile", "PATH...", 1, -1,
     GROUP_SELECT | GROUP_DEVICE | GROUP_LISTING | SHARING | GROUP_EXPORT | GROUP_STRICT |
         GROUP_JSON,
     command_profile, "count LDS conflicts, coalescing and instructions"},
    {"diff", "GOT WANT", 2, 2, GROUP_DIFF | GROUP_JSON | GROUP_PAGE, command_diff,
     "compare two tensor files"},
    {"check", "PATH...", 1, -1, GROUP_SELECT | GROUP_STRICT | GROUP_JSON, command_check,
     "validate without running"},
    {"list", "[PATH...]", 0, -1, GROUP_LIST | GROUP_JSON, command_list,
     "list configs and their case counts"},
    {"devices", "", 0, 0, GROUP_JSON, command_devices,
     "list the devices, and say why any is missing"},
    {"new", "FILE.hip", 1, 1, GROUP_DRAFT | GROUP_KERNEL | GROUP_SAVE, command_new,
     "draft a config from the kernel's signature"},
    {"compile", "PATH...", 1, -1,
     GROUP_SELECT | GROUP_DEVICE | GROUP_COMPILE | GROUP_LISTING | GROUP_STRICT | GROUP_JSON,
     command_compile, "show registers, LDS, spills and assembly"},
    {"audit", "PATH", 1, 1, SEARCHING | GROUP_TIMING | GROUP_BUDGET | SHARING, command_audit,
     "search sizes and inputs for a failing case"},
    {"shrink", "PATH", 1, 1, SEARCHING | GROUP_TIMING | GROUP_BUDGET | SHARING, command_shrink,
     "find the smallest case that still fails"},
    {"why", "PATH...", 1, -1,
     GROUP_SELECT | GROUP_DEVICE | GROUP_RUN | GROUP_REPAIR | SHARING | GROUP_ELEMENT |
         GROUP_STRICT | GROUP_JSON,
     command_why, "name the lines that make a case fail"},
    {"step", "PATH", 1, 1,
     GROUP_SELECT | GROUP_DEVICE | GROUP_RUN | GROUP_ELEMENT | GROUP_STEP | GROUP_JSON,
     command_step, "move through one block, and see its LDS and registers"},
    {"tune", "PATH", 1, 1, SEARCHING | GROUP_RANK, command_tune,
     "rank the cases that pass by time or by a count"},
    {"report", "FILE...", 1, -1,
     GROUP_EXPORT | GROUP_PAGE | GROUP_BASELINE | GROUP_STRICT | GROUP_JSON, command_report,
     "merge saved results, or compare two runs"},
    {"import", "[FILE]", 0, 1, GROUP_COMPILE, command_import,
     "make configs from other tools' commands and logs"},
    {"exec", "-- PROGRAM...", 1, -1, GROUP_PROGRAM | GROUP_EXEC, command_exec,
     "run a HIP program on a simulated GPU"},
    {"capture", "-- PROGRAM...", 1, -1, GROUP_PROGRAM | GROUP_CAPTURE, command_capture,
     "save a HIP program's launches as configs"},
    {"serve", "", 0, 0, 0, command_serve, "run cases on request, for the Python package"},
    {"schema", "", 0, 0, 0, command_schema, "print the JSON Schema of configs, for editors"},
    {"complete", "LINE", 1, 1, 0, command_complete, "complete a command line, for shells"},
    {0},
};
