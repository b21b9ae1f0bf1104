#include "worker/scan/launches.h"

#include "worker/scan/symbolic.h"

#include <string.h>

enum {
    MAX_CALLS = 4 /* that a kernel is followed through */
};

typedef struct {
    Launches *launches;
    const Frame *frame;
    int calls;
    bool failed; /* the function being read is an instance of that kind */
} Walk;

static enum CXChildVisitResult visit(CXCursor cursor, CXCursor parent, void *data);

static void free_launch(void *launch)
{
    json_decref(launch);
}

Launches launches_new(void)
{
    return (Launches){.first = cursor_table_new(free_launch), .failed = cursor_table_new(NULL)};
}

void launches_clear(Launches *launches)
{
    g_hash_table_unref(launches->first);
    g_hash_table_unref(launches->failed);
}

/* The template arguments as they are written after a name, with their brackets; or NULL. */
static json_t *written_arguments(CXCursor name)
{
    CXSourceRange range = clang_getCursorExtent(name);
    CXFile file;
    clang_getExpansionLocation(clang_getRangeStart(range), &file, NULL, NULL, NULL);
    size_t size = 0;
    const char *text = clang_getFileContents(clang_Cursor_getTranslationUnit(name), file, &size);
    size_t start = cursor_offset(clang_getRangeStart(range));
    size_t end = cursor_offset(clang_getRangeEnd(range));
    if (!text || start >= end || end > size || text[end - 1] != '>')
        return NULL;
    const char *open = memchr(text + start, '<', end - start);
    return open ? json_stringn(open, text + end - open) : NULL;
}

/* The three sizes are arguments of `sizes`, from `first` on; the bytes may come `gap` later. */
static json_t *read_launch(const Walk *walk, CXCursor callee, CXCursor sizes, int first, int gap)
{
    CXCursor name, kernel = symbolic_kernel(callee, walk->frame, &name);
    if (clang_Cursor_isNull(kernel))
        return NULL;
    kernel = clang_getCanonicalCursor(kernel);
    if (g_hash_table_contains(walk->launches->first, &kernel))
        return NULL;
    json_t *launch = json_pack(
        "{s:o, s:o, s:o, s:[]}", "grid",
        symbolic_read(clang_Cursor_getArgument(sizes, first), walk->frame), "block",
        symbolic_read(clang_Cursor_getArgument(sizes, first + 1), walk->frame), "shared",
        symbolic_read(clang_Cursor_getArgument(sizes, first + 2 + gap), walk->frame), "arguments");
    json_object_set_new(launch, "instance", written_arguments(name));
    cursor_table_insert(walk->launches->first, kernel, launch);
    return json_object_get(launch, "arguments");
}

/* hipLaunchKernel takes the arguments' addresses in an array. */
static void read_addresses(const Walk *walk, CXCursor array, json_t *arguments)
{
    CXCursor variable = clang_getCursorReferenced(cursor_bare(array));
    CXCursor braces = cursor_bare(clang_Cursor_getVarDeclInitializer(variable));
    g_autoptr(GArray) items = cursor_operands(braces);
    for (guint i = 0; braces.kind == CXCursor_InitListExpr && i < items->len; i++) {
        json_auto_t *address = symbolic_read(cursor_at(items, i), walk->frame);
        if (g_strcmp0(json_string_value(json_object_get(address, "operator")), "&") != 0)
            break;
        json_array_append(arguments, json_array_get(json_object_get(address, "operands"), 0));
    }
}

static void follow_call(const Walk *walk, CXCursor call)
{
    bool passes_kernel = false;
    for (int i = 0; !passes_kernel && i < clang_Cursor_getNumArguments(call); i++) {
        CXCursor name, argument = clang_Cursor_getArgument(call, i);
        passes_kernel = !clang_Cursor_isNull(symbolic_kernel(argument, walk->frame, &name));
    }
    Frame frame = {.function = clang_getCursorDefinition(clang_getCursorReferenced(call)),
                   .call = call,
                   .caller = walk->frame};
    Walk inner = {.launches = walk->launches, .frame = &frame, .calls = walk->calls + 1};
    if (passes_kernel && walk->calls < MAX_CALLS && !clang_Cursor_isNull(frame.function))
        clang_visitChildren(frame.function, visit, &inner);
}

static void read_call(const Walk *walk, CXCursor call)
{
    /* clang turns <<< >>> into a call of its own, which comes after the kernel. */
    CXCursor sizes = cursor_operand(call, 1);
    if (sizes.kind == CXCursor_CallExpr &&
        cursor_is_named(sizes, "^(__hipPushCallConfiguration|hipConfigureCall)$")) {
        json_t *arguments = read_launch(walk, cursor_operand(call, 0), sizes, 0, 0);
        for (int i = 0; arguments && i < clang_Cursor_getNumArguments(call); i++)
            json_array_append_new(arguments,
                                  symbolic_read(clang_Cursor_getArgument(call, i), walk->frame));
    } else if (cursor_is_named(call, "^hipLaunch(Cooperative)?Kernel$")) {
        json_t *arguments = read_launch(walk, clang_Cursor_getArgument(call, 0), call, 1, 1);
        if (arguments)
            read_addresses(walk, clang_Cursor_getArgument(call, 3), arguments);
    } else {
        follow_call(walk, call);
    }
}

static void read_name(const Walk *walk, CXCursor name)
{
    CXCursor function = clang_getCanonicalCursor(clang_getCursorReferenced(name));
    if (clang_Cursor_getNumTemplateArguments(function) <= 0)
        return;
    if (walk->failed || cursor_has_failed_type(name))
        cursor_table_insert(walk->launches->failed, function, NULL);
}

/* A template's arguments may be deduced from a variable whose type failed. */
static void read_deduction(const Walk *walk, CXCursor call)
{
    CXCursor function = clang_getCanonicalCursor(clang_getCursorReferenced(call));
    for (int i = 0; clang_Cursor_getNumTemplateArguments(function) > 0 &&
                    i < clang_Cursor_getNumArguments(call);
         i++) {
        CXCursor argument = cursor_bare(clang_Cursor_getArgument(call, i));
        CXCursor origin = clang_getCursorReferenced(argument);
        CXType type = cursor_plain_type(clang_getCursorType(argument));
        if (type.kind == CXType_Pointer)
            type = clang_getPointeeType(type);
        bool is_variable = origin.kind == CXCursor_VarDecl || origin.kind == CXCursor_ParmDecl ||
                           origin.kind == CXCursor_FieldDecl;
        if (type.kind == CXType_Int && cursor_has_failed_type(is_variable ? origin : argument))
            cursor_table_insert(walk->launches->failed, function, NULL);
    }
}

static enum CXChildVisitResult visit(CXCursor cursor, CXCursor parent G_GNUC_UNUSED, void *data)
{
    if (cursor.kind == CXCursor_CallExpr) {
        read_call(data, cursor);
        read_deduction(data, cursor);
    } else if (cursor.kind == CXCursor_DeclRefExpr) {
        read_name(data, cursor);
    }
    return CXChildVisit_Recurse;
}

void launches_read(Launches *launches, CXCursor function)
{
    CXCursor canonical = clang_getCanonicalCursor(function);
    Walk walk = {.launches = launches,
                 .failed = g_hash_table_contains(launches->failed, &canonical)};
    clang_visitChildren(function, visit, &walk);
}
