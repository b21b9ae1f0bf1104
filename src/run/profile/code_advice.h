/* Advice that a kernel's instructions give by themselves: narrow accesses, IEEE divisions, and f64
 * arithmetic that no tensor asks for. */
#pragma once

#include "run/profile/profile.h"

/* Appends to an array of ProfileAdvice. The profile must have its counts and its intensity. */
void code_advice_add(const Profile *profile, const ProfileKernel *kernel, const Problem *problem,
                     GArray *advice);
