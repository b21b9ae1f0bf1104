#include "worker/application/capture.h"

#include "base/text.h"
#include "worker/application/capture_config.h"
#include "worker/application/reports.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

/* In memory that the children share. */
typedef struct {
    _Atomic int64_t bytes, count; /* that are left */
    _Atomic int last_number;
} Budget;

struct Capture {
    int folder;
    GRegex *pattern; /* or NULL */
    Budget *budget;

    Inventory *inventory;
    int queue;
    GMutex naming;
    GHashTable *declarations; /* by symbol */
};

static int open_empty_folder(const char *path, Error **error)
{
    int folder = g_mkdir_with_parents(path, 0777) == 0 && access(path, W_OK) == 0
                     ? open(path, O_DIRECTORY | O_CLOEXEC)
                     : -1;
    if (folder < 0) {
        error_set(error, NO_LOCATION, "cannot write to %s: %s", path, g_strerror(errno));
        return -1;
    }
    g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);
    if (!listing || !g_dir_read_name(listing))
        return folder;
    close(folder);
    error_set(error, NO_LOCATION, "%s is not empty", path);
    error_advise(error, "name a new folder, so that two runs' captures are not mixed");
    return -1;
}

Capture *capture_new(const json_t *request, Error **error)
{
    g_autofree char *pattern = protocol_text(json_object_get(request, "match"));
    g_autofree char *path = protocol_text(json_object_get(request, "capture"));
    g_autoptr(GError) failure = NULL;
    Capture capture = {.pattern = pattern ? g_regex_new(pattern, G_REGEX_RAW, 0, &failure) : NULL};
    if (failure) {
        error_set(error, NO_LOCATION, "--match: %s", failure->message);
        return NULL;
    }
    if ((capture.folder = open_empty_folder(path, error)) < 0)
        return NULL;
    capture.budget =
        mmap(NULL, sizeof(Budget), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    g_assert(capture.budget != MAP_FAILED);
    capture.budget->bytes = protocol_integer(request, "max_bytes");
    capture.budget->count = protocol_integer(request, "max_count");
    return g_memdup2(&capture, sizeof capture);
}

/* False if the program has gone. */
static bool ask(const Capture *capture, WireMessage *message)
{
    return wire_send(capture->queue, *message, NULL, -1) &&
           wire_receive(capture->queue, message, NULL);
}

static uint8_t *read_memory(void *context, Address address, int64_t size)
{
    const Capture *capture = context;
    g_autofree uint8_t *bytes = g_try_malloc(size);
    WireMessage message = {.kind = WIRE_READ, .address = address, .size = size};
    return bytes && ask(capture, &message) && message.length == (uint64_t)size &&
                   wire_receive_bytes(capture->queue, bytes, size)
               ? g_steal_pointer(&bytes)
               : NULL;
}

/* `state` is "attached", "started", "saved", "count" or "size" for a limit, or "skipped". */
static void tell(const char *state, const char *declaration, const CaptureFolder *folder,
                 const char *text)
{
    g_autofree char *name = reports_name_in(declaration);
    reports_send("capture",
                 json_pack("{ss so so sI so}", "state", state, "kernel", protocol_pack_text(name),
                           "folder", protocol_pack_text(folder ? folder->name : NULL), "bytes",
                           (json_int_t)(folder ? folder->size : 0), "text",
                           protocol_pack_text(text)));
}

/* The launch is saved before it runs too, since a kernel that faults ends the program. */
static bool save(Capture *capture, const SnapshotRequest *request, CaptureFolder **folder,
                 Error **error)
{
    const char *declaration = request->declaration;
    g_autoptr(Snapshot) snapshot = snapshot_take(request, error);
    if (!snapshot)
        return false;
    g_autofree char *name = reports_name_in(declaration);
    *folder = capture_folder_new(capture->folder, ++capture->budget->last_number, name,
                                 &capture->budget->bytes, error);
    if (!*folder || !capture_config_write(*folder, snapshot, declaration, error))
        return false;
    g_ptr_array_add(snapshot->warnings, NULL);
    g_autofree char *warnings = g_strjoinv(" ", (char **)snapshot->warnings->pdata);
    g_ptr_array_set_size(snapshot->warnings, (int)snapshot->warnings->len - 1);
    tell("started", declaration, *folder, warnings);
    if (!ask(capture, &(WireMessage){.kind = WIRE_RUN}))
        reports_exit();
    if (!snapshot_complete(snapshot, &request->reader, error))
        return false;
    capture_folder_empty(*folder);
    return capture_config_write(*folder, snapshot, declaration, error);
}

static const char *declaration_of(Capture *capture, const char *symbol)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&capture->naming);
    char *declaration = g_hash_table_lookup(capture->declarations, symbol);
    if (!declaration) {
        declaration = reports_declaration(symbol);
        g_hash_table_insert(capture->declarations, g_strdup(symbol), declaration);
    }
    return declaration;
}

/* If so, it takes one of the captures that are left. */
static bool is_wanted(Capture *capture, Address descriptor)
{
    const CodeKernel *kernel = NULL;
    g_autoptr(LoadedObject) loaded = inventory_find_kernel(capture->inventory, descriptor, &kernel);
    if (loaded && !kernel)
        tell("skipped", "a kernel", NULL, loaded->error->message);
    if (!kernel || inventory_is_runtimes(kernel))
        return false;
    const char *declaration = declaration_of(capture, kernel->name);
    g_autofree char *name = reports_name_in(declaration);
    if (capture->pattern && !g_regex_match(capture->pattern, name, 0, NULL) &&
        !g_regex_match(capture->pattern, kernel->name, 0, NULL))
        return false;
    if (atomic_fetch_sub(&capture->budget->count, 1) > 0)
        return true;
    capture->budget->count++;
    tell("count", declaration, NULL, NULL);
    return false;
}

static void capture_dispatch(Capture *capture, const DispatchPacket *packet)
{
    const CodeKernel *kernel = NULL;
    g_autoptr(LoadedObject) loaded =
        inventory_find_kernel(capture->inventory, packet->descriptor, &kernel);
    if (!kernel) {
        tell("skipped", "a kernel", NULL, "the program unloaded it before it ran");
        return;
    }
    const char *declaration = declaration_of(capture, kernel->name);
    g_autoptr(GArray) buffers = inventory_buffers(capture->inventory);
    const SnapshotRequest request = {.loaded = loaded,
                                     .kernel = kernel,
                                     .declaration = declaration,
                                     .packet = packet,
                                     .buffers = buffers,
                                     .reader = {.read = read_memory, .context = capture},
                                     .room = capture->budget->bytes};
    g_autoptr(CaptureFolder) folder = NULL;
    g_autoptr(Error) error = NULL;
    if (save(capture, &request, &folder, &error)) {
        tell("saved", declaration, folder, NULL);
        return;
    }
    capture->budget->count++;
    if (folder)
        capture_folder_empty(folder);
    tell(error->kind == ERROR_CANCELLED ? "size" : "skipped", declaration, folder, error->message);
}

/* A thread of its own, since a program may allocate while a kernel runs. */
static void *serve_queue(void *context)
{
    Capture *capture = context;
    WireMessage message;
    DispatchPacket packet;
    while (wire_receive(capture->queue, &message, NULL) &&
           wire_receive_bytes(capture->queue, &packet, sizeof packet)) {
        capture_dispatch(capture, &packet);
        wire_send(capture->queue, (WireMessage){.kind = WIRE_DONE}, NULL, -1);
    }
    return NULL;
}

void capture_serve(Capture *capture, int socket)
{
    capture->inventory = inventory_new();
    capture->declarations = g_hash_table_new(g_str_hash, g_str_equal);
    tell("attached", "", NULL, NULL);
    WireMessage message;
    for (int descriptor = -1; wire_receive(socket, &message, &descriptor);) {
        WireMessage answer = {.kind = WIRE_DONE};
        if (message.kind == WIRE_OFFER) {
            answer.kind = is_wanted(capture, message.address) ? WIRE_RUN : WIRE_DONE;
        } else if (message.kind == WIRE_QUEUE) {
            capture->queue = descriptor;
            g_thread_unref(g_thread_new("queue", serve_queue, capture));
        } else if (!inventory_apply(capture->inventory, &message, socket)) {
            return;
        }
        wire_send(socket, answer, NULL, -1);
    }
}
