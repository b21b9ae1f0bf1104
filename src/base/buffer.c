#include "base/buffer.h"

#include "base/text.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

Buffer *buffer_new(int64_t size, Error **error)
{
    int64_t mapped = MAX(size, 1);
    int descriptor = memfd_create("hiplens", MFD_CLOEXEC);
    void *data = MAP_FAILED;
    if (descriptor >= 0 && ftruncate(descriptor, mapped) == 0)
        data = mmap(NULL, mapped, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (data == MAP_FAILED) {
        error_set(error, NOWHERE, "cannot allocate %s: %s", text_bytes((double)size).text,
                  g_strerror(errno));
        error_advise(error, "use a smaller shape");
        if (descriptor >= 0)
            close(descriptor);
        return NULL;
    }
    Buffer *buffer = g_atomic_rc_box_new(Buffer);
    *buffer = (Buffer){.data = data, .size = size, .descriptor = descriptor};
    return buffer;
}

Buffer *buffer_ref(Buffer *buffer)
{
    return buffer ? g_atomic_rc_box_acquire(buffer) : NULL;
}

static void clear(void *box)
{
    Buffer *buffer = box;
    munmap(buffer->data, MAX(buffer->size, 1));
    close(buffer->descriptor);
}

void buffer_unref(Buffer *buffer)
{
    if (buffer)
        g_atomic_rc_box_release_full(buffer, clear);
}
