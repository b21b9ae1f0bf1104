#include "report/saved_device.h"

#include "device/device.h"
#include "report/record_parts.h"
#include "run/exec/device_target.h"
#include "target/arch.h"

typedef enum {
    LIKE_NOTHING,
    LIKE_ARCH,
    LIKE_MODEL,
    LIKE_NAME,
    LIKE_PREFERRED, /* among several of one model, HIPLENS_DEVICE says which is the user's */
} Likeness;

static Likeness likeness_of(const DeviceInfo *device, const json_t *record)
{
    bool same_name = g_str_equal(device->name, record_text(record, "device"));
    if (device->emulated)
        return same_name ? LIKE_NAME : LIKE_NOTHING;
    if (g_str_has_prefix(record_text(record, "device"), "emu"))
        return LIKE_NOTHING;
    if (!g_str_equal(device->model, record_text(record, "model")))
        return g_str_equal(device->arch, record_text(record, "arch")) ? LIKE_ARCH : LIKE_NOTHING;
    if (g_strcmp0(device->name, g_getenv("HIPLENS_DEVICE")) == 0)
        return LIKE_PREFERRED;
    return same_name ? LIKE_NAME : LIKE_MODEL;
}

static const char *nearest_emulator(const json_t *record)
{
    DeviceInfo device = {.wave = (int)record_integer(record, "wave")};
    g_strlcpy(device.arch, record_text(record, "arch"), sizeof device.arch);
    /* Older results name neither. */
    if (!device.wave)
        device.wave = g_str_has_prefix(record_text(record, "device"), "cuda") ? 32 : 64;
    return device_target_nearest(&device);
}

const char *saved_device_choose(const json_t *record, const char **note)
{
    static GPtrArray *devices;
    const char *name = record_text(record, "device");
    if (!*name)
        return NULL;
#ifdef HAVE_EMULATOR
    /* Listing the devices would start the GPUs' drivers. */
    if (g_str_has_prefix(name, "emu:") && arch_find(name + strlen("emu:")))
        return g_intern_string(name);
#endif
    if (!devices)
        devices = device_list();
    const char *best = NULL;
    Likeness most = LIKE_NOTHING;
    bool has_emulator = false;
    for (guint i = 0; i < devices->len; i++) {
        const DeviceEntry *entry = devices->pdata[i];
        Likeness likeness = entry->missing ? LIKE_NOTHING : likeness_of(&entry->info, record);
        has_emulator |= !entry->missing && entry->info.emulated;
        if (likeness > most)
            best = g_intern_string(entry->info.name);
        most = MAX(most, likeness);
    }
    if (most >= LIKE_MODEL)
        return best;
    if (!best && has_emulator)
        best = nearest_emulator(record);
    g_autofree char *sentence =
        g_strdup_printf("This ran on %s (%s), which is not here, so it now runs on %s.", name,
                        record_text(record, "model"), best ? best : "the default device");
    *note = g_intern_string(sentence);
    return best;
}
