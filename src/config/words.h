/* The names that a document's expressions may use, found without evaluating them. */
#pragma once

#include "config/node.h"

/* A set of strings, which the caller owns. It may hold other words too, but none from prose: help,
 * descriptions and the reasons for rules. */
GHashTable *words_of(const Node *document);
