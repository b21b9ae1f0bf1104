/* The arrays that one worker keeps on its device for hiplens, and the kernels that work on them.
 * It is reference-counted and outlives the worker. Any thread may use it.
 *
 * A kernel under test can write anywhere on its device, the reference's answer included. So each
 * array is sealed with a digest that the host keeps, and is checked after every launch. */
#pragma once

#include "../kernels/include/utility/queries.h"
#include "base/error.h"
#include "device/step.h"

typedef struct Connection Connection;
typedef struct RemoteStore RemoteStore;
typedef struct RemoteArray RemoteArray;

/* The entries of queries.hip, in the order of QueryKind; NULL-terminated. */
extern const char *const remote_store_entries[];

RemoteStore *remote_store_open(Connection *connection, Error **error);
RemoteStore *remote_store_ref(RemoteStore *store);
void remote_store_unref(RemoteStore *store);

/* Says which program has those entries. It must come before the first query. */
void remote_store_set_program(RemoteStore *store, int64_t program);

/* While it is held, no array is dropped. Hold it from remote_array_address to the last use of that
 * address. It may be taken again, and may have to wait as long as a query does. */
GRecMutexLocker *remote_store_hold(RemoteStore *store);

typedef struct {
    QueryKind kind;
    int64_t items; /* that the kernel visits */
    const void *argument;
    size_t argument_size;
    void *answer; /* of `size` bytes, or NULL */
    size_t size;
    bool has_input; /* the scratch memory starts as `answer` */
} Query;

/* The members of a Query for one of the structs in queries.h. */
#define QUERY_ARGUMENT(value) .argument = &(value), .argument_size = sizeof(value)

/* How many blocks a query of this many items has. */
int64_t remote_store_blocks(int64_t items);

/* Runs a kernel. It waits while the worker compiles or runs another, so it is not for a thread that
 * draws. */
bool remote_store_query(RemoteStore *store, const Query *query, Error **error);

bool remote_store_digest(RemoteStore *store, Address address, int64_t size, uint8_t byte,
                         Digest *digest, Error **error);

bool remote_store_is_empty(RemoteStore *store);

/* Checks every sealed array, and drops those that have changed. If any has, the error is a fault of
 * the kernel that ran last. */
bool remote_store_check(RemoteStore *store, Error **error);

/* From now on, the arrays so far are those of earlier runs. */
void remote_store_begin_run(RemoteStore *store);

/* Drops the arrays of earlier runs, to make room; false if there are none. */
bool remote_store_make_room(RemoteStore *store);

/* Call this before lent memory is written or freed. */
void remote_store_recall(RemoteStore *store);

/* With unspecified contents. `name` says what it holds, for an error. */
RemoteArray *remote_array_new(RemoteStore *store, const char *name, int64_t size, Error **error);

/* One over memory that is not its own. It is gone after the next remote_store_recall. */
RemoteArray *remote_array_lent(RemoteStore *store, const char *name, Address address, int64_t size);

void remote_array_free(RemoteArray *array);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RemoteArray, remote_array_free)

/* Call this once its contents are final. */
bool remote_array_seal(RemoteArray *array, Error **error);

/* Of two sealed arrays, by their digests. */
bool remote_array_same(const RemoteArray *one, const RemoteArray *other);

/* Whether it has been dropped, or its worker has ended. */
bool remote_array_is_gone(RemoteArray *array);

/* Makes it this run's. */
void remote_array_renew(RemoteArray *array);

/* 0 once it has been dropped. */
Address remote_array_address(RemoteArray *array);

/* Whether a kernel wrote to it, so that what was read since that launch may be wrong. */
bool remote_array_is_damaged(const RemoteArray *array);

/* Copies bytes to the host, without waiting for a compiler or a kernel; false if they are gone. */
bool remote_array_read(RemoteArray *array, int64_t offset, int64_t size, void *to);
