/* Where one element's value came from: a graph from the store that wrote it, back through every
 * instruction whose result it used, to loads, constants and arguments. Addresses and conditions are
 * not followed, and of a selection only the side that was chosen is.
 *
 * It is reference-counted, and immutable once it is handed over. */
#pragma once

#include "run/replay/replay.h"
#include "verify/comparison.h"

enum {
    ORIGIN_NODE_LIMIT = 1 << 21,

    /* The kinds of node that are no FlowKind. */
    ORIGIN_CONSTANT = FLOW_MATRIX + 1,
    ORIGIN_UNSET, /* a register or memory that nothing wrote */
    ORIGIN_CUT,   /* past the limit on nodes */
};

/* A number, or some bits, that one lane's instruction wrote. A FLOW_LOAD with no edges read what no
 * recorded block wrote. A matrix instruction's results are FLOW_SUMs. */
typedef struct {
    uint8_t kind;
    int8_t number;
    uint8_t bits;
    uint8_t lane;
    uint8_t factors; /* of a sum: its first edges are `products` groups of this many */
    uint8_t products;
    uint16_t first; /* its place in what the op wrote */
    int op;         /* for a constant, or bits that several ops wrote, the op that read it */
    int first_edge;
    int edge_count;
    bool is_read; /* it is one of those two */
    uint64_t code;
    double value;
} OriginNode;

typedef struct {
    int node;
    int8_t number;
    bool absolute; /* these two apply to `value`, in this order */
    bool negate;
    double value; /* as the instruction read it */
} OriginEdge;

/* An element that the value used, and one line that loaded it. */
typedef struct {
    const TensorSpec *spec; /* an input, or another tensor that no recorded block had written */
    int64_t flat;           /* -1 for padding or for memory outside the tensor */
    SourceLocation location;
    double weight; /* the value's derivative by the element, through the loads of this line */
} OriginUse;

typedef struct {
    Replay *replay;
    const TensorSpec *spec;
    int64_t flat;

    GArray *nodes; /* the first is the element's; ORIGIN_UNSET if no block wrote it */
    GArray *edges;
    GArray *order; /* of int: every node, after all that it uses */
    const char *
        *calls;   /* for each site, the function that it is one of several steps of; or NULL */
    GArray *uses; /* by tensor, element and line */

    /* Why `uses` may lack elements or have too many, or NULL. */
    char *shortfall;

    /* In the run that was asked about, which may have had another engine or device. */
    double reported;
    Comparison *output; /* a reference; NULL for a tensor that is not checked */
} Origin;

/* Both take NULL. */
Origin *origin_ref(Origin *origin);
void origin_unref(Origin *origin);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Origin, origin_unref)

static inline const OriginNode *origin_node(const Origin *origin, int node)
{
    g_assert((guint)node < origin->nodes->len);
    return &g_array_index(origin->nodes, OriginNode, node);
}

static inline const OriginEdge *origin_edges(const Origin *origin, const OriginNode *node)
{
    return (const OriginEdge *)(void *)origin->edges->data + node->first_edge;
}

static inline bool origin_is_move(const OriginNode *node)
{
    return node->kind <= FLOW_LOAD;
}

static inline bool origin_is_written(const Origin *origin)
{
    return origin_node(origin, 0)->kind != ORIGIN_UNSET;
}

/* Whether it has the reported value, but for rounding that is small beside the element's error. */
bool origin_agrees_with_run(const Origin *origin);

/* These three are of the node's op. Only an element that nothing wrote has none. The location has
 * line 0 if the compiler gave the instruction none. */
const ReplaySite *origin_site(const Origin *origin, const OriginNode *node);
SourceLocation origin_location(const Origin *origin, const OriginNode *node);
Thread origin_thread(const Origin *origin, const OriginNode *node);

/* Of a load or a store, in bits. */
uint64_t origin_address(const Origin *origin, const OriginNode *node);

/* The tensor that a load or a store is in or near, or NULL. *flat is -1 if it is in no element. */
const TensorSpec *origin_element(const Origin *origin, const OriginNode *node, int64_t *flat);
