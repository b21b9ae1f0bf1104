#include "worker/common/toolchain.h"

#include "base/paths.h"
#include "target/arch.h"
#include "worker/common/compiler.h"

#include <hip/hip_version.h>

const char *toolchain_rocm(void)
{
#ifdef TOOLCHAIN_ROCM
    return TOOLCHAIN_ROCM;
#else
    g_autofree char *folder = paths_data("rocm");
    return g_intern_string(folder);
#endif
}

bool toolchain_is_bundled(void)
{
#ifdef TOOLCHAIN_ROCM
    return false;
#else
    return true;
#endif
}

char *toolchain_describe_headers(const char *rocm)
{
    g_autofree char *path = g_build_filename(rocm, "include/hip/hip_version.h", NULL);
    int major = compiler_read_macro(path, "HIP_VERSION_MAJOR");
    return major
               ? g_strdup_printf("HIP %d.%d", major, compiler_read_macro(path, "HIP_VERSION_MINOR"))
               : NULL;
}

#ifdef HAVE_EMULATOR
const char *toolchain_device_libraries(void)
{
#ifdef TOOLCHAIN_DEVICE_LIBRARIES
    return TOOLCHAIN_DEVICE_LIBRARIES;
#else
    g_autofree char *folder = paths_data("rocm/amdgcn/bitcode");
    return g_intern_string(folder);
#endif
}

bool toolchain_has_device_library(const char *name)
{
    g_autofree char *path = g_strdup_printf("%s/%s.bc", toolchain_device_libraries(), name);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

void toolchain_add_target(GPtrArray *arguments, const char *arch, const char *const *flags)
{
    compiler_add_words(arguments, "-x hip --cuda-device-only --no-gpu-bundle-output "
                                  "-fno-color-diagnostics -Wno-unused-command-line-argument");
    g_ptr_array_add(arguments, g_strconcat("--offload-arch=", arch, NULL));
    /* clang 22 no longer defines these macros. Code that tests them would silently take the wrong
     * branch. */
    if (g_ascii_strtoll(EMULATOR_CLANG_VERSION, NULL, 10) < 22)
        return;
    int wave = arch_wave(arch, flags);
    g_ptr_array_add(arguments, g_strdup_printf("-D__AMDGCN_WAVEFRONT_SIZE=%d", wave));
    g_ptr_array_add(arguments, g_strdup_printf("-D__AMDGCN_WAVEFRONT_SIZE__=%d", wave));
}

void toolchain_add_headers(GPtrArray *arguments)
{
    const char *rocm = toolchain_rocm();
    g_ptr_array_add(arguments, g_strconcat("--rocm-path=", rocm, NULL));
    g_ptr_array_add(arguments, g_strdup_printf("--hip-version=%d.%d.%d", HIP_VERSION_MAJOR,
                                               HIP_VERSION_MINOR, HIP_VERSION_PATCH));
    compiler_add_words(arguments, "-std=c++17 -D__HIP_PLATFORM_AMD__");
    compiler_add_amd_stand_ins(arguments);
    /* clang searches ROCm's folder after /usr/include, where another release may be. */
    if (!g_str_equal(rocm, "/usr"))
        g_ptr_array_add(arguments, g_strconcat("-isystem", rocm, "/include", NULL));
    if (toolchain_is_bundled())
        compiler_add_words(arguments, "-DHIPLENS_BUNDLED_ROCM");
}
#endif
