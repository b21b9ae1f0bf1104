#include "base/shm_buffer.h"

#include "base/text.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MIN_SPARE = 1 << 20,
    MAX_SPARES = 16,
};

/* Freed buffers that are kept for reuse. Faulting in fresh shared pages, and freeing them, costs
 * more than all the work that is done on them. */
static struct {
    GMutex lock;
    GQueue buffers; /* copies of those let go, the latest first */
    int64_t bytes;
} spares;

static void destroy(const ShmBuffer *buffer)
{
    munmap(buffer->data, MAX(buffer->size, 1));
    close(buffer->descriptor);
}

ShmBuffer *shm_buffer_new(int64_t size, Error **error)
{
    int64_t mapped = MAX(size, 1);
    int descriptor = memfd_create("hiplens", MFD_CLOEXEC);
    void *data = MAP_FAILED;
    if (descriptor >= 0 && ftruncate(descriptor, mapped) == 0)
        data = mmap(NULL, mapped, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (data == MAP_FAILED) {
        error_set(error, NO_LOCATION, "cannot allocate %s: %s", text_bytes((double)size).text,
                  g_strerror(errno));
        error_advise(error, descriptor < 0 ? "check the limit on open files (ulimit -n)"
                                           : "use a smaller shape");
        if (descriptor >= 0)
            close(descriptor);
        return NULL;
    }
    ShmBuffer *buffer = g_atomic_rc_box_new(ShmBuffer);
    *buffer = (ShmBuffer){.data = data, .size = size, .descriptor = descriptor};
    return buffer;
}

static ShmBuffer *take_spare(int64_t size)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&spares.lock);
    ShmBuffer *best = NULL;
    for (GList *link = spares.buffers.head; link; link = link->next) {
        ShmBuffer *spare = link->data;
        if (llabs(spare->size - size) <= (best ? llabs(best->size - size) - 1 : size / 3))
            best = spare;
    }
    if (best && g_queue_remove(&spares.buffers, best))
        spares.bytes -= best->size;
    return best;
}

ShmBuffer *shm_buffer_new_unset(int64_t size, Error **error)
{
    g_autofree ShmBuffer *spare = take_spare(size);
    void *data = spare && ftruncate(spare->descriptor, size) == 0
                     ? mremap(spare->data, spare->size, size, MREMAP_MAYMOVE)
                     : MAP_FAILED;
    if (data != MAP_FAILED)
        return g_atomic_rc_box_dup(
            sizeof(ShmBuffer),
            &((ShmBuffer){
                .data = data, .size = size, .descriptor = spare->descriptor, .reusable = true}));
    if (spare)
        destroy(spare);
    ShmBuffer *buffer = shm_buffer_new(size, error);
    if (buffer)
        buffer->reusable = size >= MIN_SPARE;
    return buffer;
}

ShmBuffer *shm_buffer_ref(ShmBuffer *buffer)
{
    return buffer ? g_atomic_rc_box_acquire(buffer) : NULL;
}

static void clear(void *box)
{
    ShmBuffer *buffer = box;
    if (!buffer->reusable) {
        destroy(buffer);
        return;
    }
    int64_t most = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 32;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&spares.lock);
    g_queue_push_head(&spares.buffers, g_memdup2(buffer, sizeof *buffer));
    spares.bytes += buffer->size;
    while (spares.buffers.length > MAX_SPARES || spares.bytes > most) {
        g_autofree ShmBuffer *oldest = g_queue_pop_tail(&spares.buffers);
        spares.bytes -= oldest->size;
        destroy(oldest);
    }
}

void shm_buffer_unref(ShmBuffer *buffer)
{
    if (buffer)
        g_atomic_rc_box_release_full(buffer, clear);
}
