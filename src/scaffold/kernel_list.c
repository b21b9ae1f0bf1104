#include "scaffold/kernel_list.h"

#include "base/paths.h"
#include "base/text.h"
#include "runner/runner.h"
#include "scaffold/formula.h"
#include "target/arch.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>

enum {
    MAX_ITEMS = 16 /* of an array that is listed */
};

static const char *text_of(const json_t *object, const char *key)
{
    return g_intern_string(json_string_value(json_object_get(object, key)));
}

static int64_t number_of(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static bool flag_of(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

static SourceLocation location_of(const json_t *object)
{
    const char *file = text_of(object, "file");
    g_autofree char *path = file ? g_canonicalize_filename(file, NULL) : NULL;
    return (SourceLocation){.file = g_intern_string(path),
                            .line = (int)number_of(object, "line"),
                            .column = (int)number_of(object, "column")};
}

static void read_error(const json_t *record, Error **error)
{
    if (record)
        error_set(error, location_of(record), "%s", text_of(record, "message"));
    if (text_of(record, "advice"))
        error_advise(error, "%s", text_of(record, "advice"));
}

static void variable_free(void *item)
{
    Variable *variable = item;
    g_clear_pointer(&variable->members, g_ptr_array_unref);
    g_free(variable);
}

static void kernel_free(void *item)
{
    Kernel *kernel = item;
    g_clear_pointer(&kernel->parameters, g_ptr_array_unref);
    g_clear_pointer(&kernel->error, error_free);
    json_decref(kernel->record);
    g_free(kernel);
}

void kernel_list_free(KernelList *list)
{
    g_ptr_array_unref(list->kernels);
    g_ptr_array_unref(list->missing);
    g_clear_pointer(&list->error, error_free);
    g_free(list);
}

/* Without its namespace and HIP's prefix, a number type's name is one of its format's. */
static const Format *format_of(const char *type)
{
    static const char *const others[][2] = {{"_Float16", "f16"}, {"bool", "ui8"}};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        if (g_str_equal(type, others[i][0]))
            return format_find(others[i][1]);
    g_autoptr(GRegex) prefix = g_regex_new("^(\\w+::)*(__)?(hip_)?", 0, 0, NULL);
    g_autofree char *name = g_regex_replace_literal(prefix, type, -1, 0, "", 0, NULL);
    return format_find(name);
}

static Variable *read_variable(const json_t *record, const char *id, const json_t *given,
                               const json_t *pointers)
{
    const char *element = text_of(record, "element");
    const json_t *uses = json_object_get(pointers, id);
    Variable *variable = g_new(Variable, 1);
    *variable = (Variable){.name = text_of(record, "name"),
                           .type = text_of(record, "type"),
                           .id = g_intern_string(id),
                           .failed = flag_of(record, "failed"),
                           .pointer = flag_of(record, "pointer"),
                           .constant = flag_of(record, "constant"),
                           .boolean = g_strcmp0(element, "bool") == 0,
                           .format = element ? format_of(element) : NULL,
                           .lanes = MAX(number_of(record, "lanes"), 1),
                           .bytes = number_of(record, "bytes"),
                           .is_list = flag_of(record, "is_list"),
                           .reads_first = flag_of(uses, "reads_first"),
                           .writes = flag_of(uses, "writes"),
                           .tests = flag_of(uses, "tests"),
                           .given = given};
    const json_t *members = json_object_get(record, "members");
    if (members)
        variable->members = g_ptr_array_new_with_free_func(variable_free);
    for (size_t i = 0; i < json_array_size(members); i++) {
        const json_t *member = json_array_get(members, i);
        const char *name = text_of(member, "name");
        g_autofree char *path = g_strconcat(id, ".", name, NULL);
        g_ptr_array_add(variable->members,
                        read_variable(member, path, formula_field(given, name), pointers));
    }
    return variable;
}

static Kernel *read_kernel(json_t *record)
{
    const json_t *usage = json_object_get(record, "usage");
    Kernel *kernel = g_new(Kernel, 1);
    *kernel = (Kernel){.entry = text_of(record, "entry"),
                       .location = location_of(record),
                       .template_parameters = json_object_get(record, "template"),
                       .constants = json_object_get(record, "constants"),
                       .defines = json_object_get(record, "defines"),
                       .usage = {.indices = json_object_get(usage, "indices"),
                                 .positions = json_object_get(usage, "positions"),
                                 .bounds = json_object_get(usage, "bounds"),
                                 .most_threads = number_of(usage, "most_threads"),
                                 .shared_extent = number_of(usage, "shared_extent"),
                                 .has_dynamic_shared = flag_of(usage, "has_dynamic_shared")},
                       .launch = json_object_get(record, "launch"),
                       .wanted = (int)number_of(record, "wanted"),
                       .record = json_incref(record)};
    read_error(json_object_get(record, "error"), &kernel->error);
    const json_t *parameters = json_object_get(record, "parameters");
    const json_t *arguments = json_object_get(kernel->launch, "arguments");
    if (parameters)
        kernel->parameters = g_ptr_array_new_with_free_func(variable_free);
    for (size_t i = 0; i < json_array_size(parameters); i++)
        g_ptr_array_add(kernel->parameters,
                        read_variable(json_array_get(parameters, i), text_short("@%zu", i).text,
                                      json_array_get(arguments, i),
                                      json_object_get(usage, "pointers")));
    return kernel;
}

static int compare_locations(const void *left, const void *right, void *own_file)
{
    SourceLocation a = (*(Kernel *const *)left)->location, b = (*(Kernel *const *)right)->location;
    if (a.file == b.file)
        return a.line - b.line;
    if (a.file == own_file || b.file == own_file)
        return a.file == own_file ? -1 : 1;
    return g_strcmp0(a.file, b.file);
}

static void add_arguments(GPtrArray *command, const char *key, const char *const *values)
{
    for (; *values; values++)
        g_ptr_array_add(command, g_strconcat(key, "=", *values, NULL));
}

static json_t *run_helper(const char *helper, const char *arch, const Source *source, Error **error)
{
    g_autoptr(GPtrArray) command = g_ptr_array_new_with_free_func(g_free);
    bool is_triton = source->kind == SOURCE_TRITON;
    g_ptr_array_add(command, is_triton ? paths_python() : g_strdup(helper));
    g_ptr_array_add(command, g_strdup(is_triton ? helper : arch));
    g_ptr_array_add(command, g_strdup(source->path));
    add_arguments(command, "include", source->includes);
    add_arguments(command, "define", source->defines);
    add_arguments(command, "flag", source->flags);
    add_arguments(command, "entry", source->entries);
    g_ptr_array_add(command, NULL);
    g_autofree char *output = NULL, *printed = NULL;
    g_autoptr(GError) failure = NULL;
    int status = 0;
    bool ran = g_spawn_sync(NULL, (char **)command->pdata, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL,
                            &output, &printed, &status, &failure);
    json_t *answer = ran && status == 0 ? json_loads(output, 0, NULL) : NULL;
    if (answer)
        return answer;
    const char *reason = ran ? g_strchomp(printed) : failure->message;
    if (ran && WIFSIGNALED(status))
        reason = WTERMSIG(status) == SIGALRM ? "it took too long" : g_strsignal(WTERMSIG(status));
    error_set(error, (SourceLocation){.file = g_intern_string(source->path)},
              "%s could not read this file: %.300s", is_triton ? "Python" : "libclang",
              *reason ? reason : "it gave no reason");
    error_advise(error, "write the config by hand (man hiplens-config)");
    return NULL;
}

static bool scan(KernelList *list, const char *helper, Device *device, const Source *source,
                 Error **error)
{
    /* clang reads the file as HIP for an AMD target, whatever the device is. */
    const DeviceInfo *info = device_start(device, NULL);
    Target target = device_target(info && arch_is_amd(info->arch) ? info : NULL);
    json_auto_t *answer = run_helper(helper, target.arch, source, error);
    read_error(json_object_get(answer, "failure"), error);
    const json_t *records = json_object_get(answer, "kernels");
    const json_t *missing = json_object_get(answer, "missing");
    for (size_t i = 0; i < json_array_size(records); i++)
        g_ptr_array_add(list->kernels, read_kernel(json_array_get(records, i)));
    g_ptr_array_sort_with_data(list->kernels, compare_locations,
                               (char *)g_intern_string(source->path));
    for (size_t i = 0; i < json_array_size(missing); i++)
        g_ptr_array_add(list->missing,
                        (char *)g_intern_string(json_string_value(json_array_get(missing, i))));
    read_error(json_object_get(answer, "error"), &list->error);
    list->has_names = true;
    return records != NULL;
}

static void add_entry(KernelList *list, const char *entry, int wanted)
{
    Kernel *kernel = g_new(Kernel, 1);
    *kernel = (Kernel){.entry = g_intern_string(entry), .wanted = wanted};
    g_ptr_array_add(list->kernels, kernel);
}

static bool ask_device(KernelList *list, Device *device, const Source *source, Error **error)
{
    if (!device_start(device, error))
        return false;
    for (int i = 0; source->entries[i]; i++)
        add_entry(list, source->entries[i], i + 1);
    if (list->kernels->len)
        return true;
    g_autoptr(GPtrArray) entries = device_list_kernels(device, source, error);
    for (guint i = 0; entries && i < entries->len; i++)
        add_entry(list, entries->pdata[i], 0);
    return entries != NULL;
}

KernelList *kernel_list_read(Device *device, const Source *source, Error **error)
{
    g_autoptr(KernelList) list = g_new(KernelList, 1);
    *list = (KernelList){.kernels = g_ptr_array_new_with_free_func(kernel_free),
                         .missing = g_ptr_array_new()};
    g_autofree char *helper =
        paths_helper(source->kind == SOURCE_TRITON ? "triton_scan.py" : "hiplens-scan");
    bool read = g_file_test(helper, G_FILE_TEST_EXISTS) ? scan(list, helper, device, source, error)
                                                        : ask_device(list, device, source, error);
    return read ? g_steal_pointer(&list) : NULL;
}

static Variable *from_member(const Member *member, const char *id)
{
    const char *type = member->type ? member->type : "";
    Variable *variable = g_new(Variable, 1);
    *variable = (Variable){.name = g_intern_string(member->name ? member->name : ""),
                           .type = g_intern_string(type),
                           .id = g_intern_string(id),
                           .pointer = member->kind == MEMBER_POINTER,
                           .constant = g_str_has_prefix(type, "const "),
                           .boolean = member->kind == MEMBER_BOOLEAN,
                           .format = member->format,
                           .lanes = 1,
                           .is_list = true};
    if (member->kind == MEMBER_NUMBER || variable->boolean || variable->pointer)
        return variable;
    variable->members = g_ptr_array_new_with_free_func(variable_free);
    bool is_array = member->kind == MEMBER_ARRAY;
    int64_t count = is_array ? MIN(member->length, MAX_ITEMS) : member->member_count;
    for (int i = 0; member->member_count && i < count; i++) {
        const Member *part = &member->members[is_array ? 0 : i];
        if (!part->unlisted)
            g_ptr_array_add(variable->members, from_member(part, text_short("%s.%d", id, i).text));
    }
    return variable;
}

bool kernel_list_complete(Device *device, const Source *source, Kernel *kernel, Error **error)
{
    if (kernel->parameters)
        return true;
    Source named = *source;
    named.entries = (const char *const[]){kernel->entry, NULL};
    g_autoptr(Program) program = device_compile(device, &named, error);
    if (!program)
        return false;
    kernel->parameters = g_ptr_array_new_with_free_func(variable_free);
    for (int i = 0; i < program->signatures[0].parameter_count; i++)
        g_ptr_array_add(kernel->parameters, from_member(&program->signatures[0].parameters[i],
                                                        text_short("@%d", i).text));
    return true;
}
