/* What a compiled source declares: its kernels' parameters and its variables. */
#pragma once

#include "tensor/format.h"

typedef enum {
    SLOT_NUMBER,
    SLOT_BOOLEAN,
    SLOT_POINTER,
} SlotKind;

/* One scalar inside a parameter. */
typedef struct {
    SlotKind kind;
    int offset; /* bytes from the start of the parameter */
    int member; /* which of the struct's own members it is in, or which lane of a vector */
    /* The number's format, or the format pointed to: NULL for void, a vector or a struct. */
    const Format *format;
} Slot;

typedef struct {
    char *type; /* as C++ spells it: const float * */
    int offset; /* bytes from the start of the argument block */
    int size;
    bool compound; /* a struct or a vector, which a list fills */
    Slot *slots;   /* its scalars in order, flattened; they end at a class that is opaque */
    int slot_count;
} Parameter;

typedef struct {
    Parameter *parameters;
    int parameter_count;
    int size; /* of the argument block */
} Signature;

typedef struct {
    Parameter element; /* an array's element, or else the variable */
    int64_t count;
} Symbol;

/* Belongs to the caller. It stays loaded in the worker while it is among the most recent 32. */
typedef struct {
    int64_t id;
    Signature *signatures; /* one for each of the source's entries */
    int signature_count;
    Symbol *symbols; /* one for each of the source's symbols */
    int symbol_count;
    char **files;   /* the source and the headers that it includes, system ones aside */
    char *compiler; /* name and version */
    char *hash;     /* of those files' contents */
} Program;

void program_free(Program *program);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Program, program_free)
