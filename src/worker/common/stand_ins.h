/* Stand-ins: replacements for headers that are not installed. For each library that hiplens knows,
 * the stand-in declares only what device code uses of it, which is usually nothing. */
#pragma once

#include <stdbool.h>

/* The library that a header belongs to, such as "PyTorch"; NULL if hiplens does not know it. */
const char *stand_ins_library(const char *header);

/* Whether it is one of HIP's headers without its folder, as hip_bf16.h is. Its stand-in includes
 * the real one, so nothing is lost. */
bool stand_ins_is_short_name(const char *header);

/* The text to compile in its place; "" if there is none. */
const char *stand_ins_text(const char *header);

/* Whether the real header could define this macro, or declare this name. */
bool stand_ins_could_define(const char *header, const char *name);

/* Whether one of the libraries has a namespace of this name. */
bool stand_ins_is_namespace(const char *name);

/* Whether a folder holds NVIDIA's CUDA headers. */
bool stand_ins_is_cuda_folder(const char *folder);

/* Whether an AMD build would find one of NVIDIA's headers by this name in a system folder. */
bool stand_ins_must_hide(const char *header);
