/* Decides what a draft passes for each of a kernel's parameters: an operation's tensors and sizes,
 * or else tensors and params of the draft's own. A struct is bound member by member. */
#pragma once

#include "scaffold/leaf.h"

/* `operation` may be NULL. Fails if the kernel does not fit it. */
Bindings *binding_new(const Kernel *kernel, const Problem *operation, Error **error);
void binding_free(Bindings *binding);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bindings, binding_free)

const Leaf *binding_find(const Bindings *binding, const Variable *variable);
