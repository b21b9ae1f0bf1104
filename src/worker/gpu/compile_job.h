/* One compilation for a GPU, by a run-time compiler (rtc.c) or a full one (offline.c). */
#pragma once

#include "worker/common/backend.h"
#include "worker/gpu/toolkit.h"

typedef struct {
    Vendor vendor;
    const char *target; /* as the compiler takes it: gfx90a:xnack-, sm_90a */
    const Unit *unit;
    const char *text;          /* the translation unit, which includes the source */
    const char *head;          /* its start, which includes the runtime's headers */
    int source_offset;         /* where in it the source is included, after the defines */
    GPtrArray *options;        /* those that every compiler of the vendor takes */
    const char *const *wanted; /* the entries and then the symbols */
    bool listing;              /* wanted for reading and not for running */
    bool library;              /* with its host code */
} Job;

/* The caller frees every member that is set, even after a failure. */
typedef struct {
    GBytes *code;   /* NULL for AMD's listing */
    char *assembly; /* for a listing: AMD's assembly, or PTX */
    char *output;   /* what the compiler printed */
    char *compiler; /* name and version */
    char **names;   /* the mangled names of `wanted`, if the compiler reports them */
    char **files;   /* as a full compiler reports them */
} CompileResult;

/* False if there is no run-time compiler, or if it rejects the code. */
bool rtc_compile(const Job *job, CompileResult *result);
char *rtc_describe(Vendor vendor); /* name and version; NULL if there is none */
void rtc_append_identity(GString *key, Vendor vendor);

/* If this fails without setting `error`, the result's `output` has the reason. */
bool offline_compile(const Job *job, CompileResult *result, Error **error);
void offline_append_identity(GString *key, Vendor vendor);

/* A program beside the clang that builds for AMD, or NULL. */
char *offline_llvm_tool(const char *name);

/* NVIDIA's machine code as text; NULL without nvdisasm. */
char *offline_disassemble(GBytes *cubin);
