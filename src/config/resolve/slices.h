/* A reference's `slices`: the sizes along which it can compute a part of its answer at a time. */
#pragma once

#include "config/resolve/resolver.h"

/* Fills in the problem's slices, and gives each size its length in `scope`, the reference's. */
bool slices_resolve(Resolver *resolver, Scope *scope, const Node *reference);
