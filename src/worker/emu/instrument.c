#include "worker/emu/instrument.h"

#include "device/trace.h"
#include "device/wire.h"
#include "worker/emu/link.h"

#include <string.h>

typedef struct {
    Ir *ir;
    GHashTable *placed;
    GHashTable *updated; /* the pointers that the function changes atomically */
    json_t *sites;
} Instrumenter;

static LLVMValueRef add_site(Instrumenter *pass, LLVMValueRef at, int flags, size_t array)
{
    json_array_append_new(pass->sites,
                          json_pack("{so si si}", "place", wire_pack_place(ir_place(pass->ir, at)),
                                    "flags", flags, "array", (int)array - 1));
    return LLVMConstInt(pass->ir->word, json_array_size(pass->sites) - 1, false);
}

static LLVMValueRef without_casts(LLVMValueRef pointer)
{
    while (LLVMIsAAddrSpaceCastInst(pointer))
        pointer = LLVMGetOperand(pointer, 0);
    return pointer;
}

/* Local variables, constants and the kernel's arguments are no other thread's concern. */
static bool is_private(LLVMValueRef access, LLVMValueRef base)
{
    LLVMValueRef function = LLVMGetBasicBlockParent(LLVMGetInstructionParent(access));
    return ir_space(base) == SPACE_PRIVATE || ir_space(base) == SPACE_CONSTANT ||
           (LLVMIsAGlobalVariable(base) && LLVMIsGlobalConstant(base)) ||
           (LLVMIsAArgument(base) && g_str_has_prefix(ir_name(function), "body."));
}

static void watch(Instrumenter *pass, LLVMValueRef at, int operand, LLVMValueRef size, int flags)
{
    Ir *ir = pass->ir;
    LLVMValueRef pointer = LLVMGetOperand(at, operand);
    LLVMValueRef base = ir_base(pointer);
    if (is_private(at, base) || link_is_internal(ir, at))
        return;
    bool quick = flags == SITE_READS && LLVMIsALoadInst(at) && ir_space(base) == SPACE_SHARED;
    ir_before(ir, at);
    LLVMValueRef arguments[] = {
        ir_coerce(ir, pointer, ir->pointer),
        ir_coerce(ir, size, ir->wide),
        add_site(pass, at, flags, GPOINTER_TO_SIZE(g_hash_table_lookup(pass->placed, base))),
    };
    LLVMValueRef checked =
        ir_call(ir, quick ? LINK_SUPPORT "read_shared" : LINK_SUPPORT "access", arguments, 3);
    LLVMSetOperand(at, operand, ir_coerce(ir, checked, LLVMTypeOf(pointer)));
}

static LLVMValueRef size_of(const Ir *ir, LLVMValueRef value)
{
    LLVMTargetDataRef layout = LLVMGetModuleDataLayout(ir->module);
    return LLVMConstInt(ir->wide, LLVMStoreSizeOfType(layout, LLVMTypeOf(value)), false);
}

static int ordering_flags(LLVMAtomicOrdering ordering)
{
    if (ordering == LLVMAtomicOrderingNotAtomic)
        return 0;
    return SITE_ATOMIC | (ordering >= LLVMAtomicOrderingRelease ? SITE_RELEASES : 0);
}

static int plain_flags(LLVMValueRef at)
{
    return ordering_flags(LLVMGetOrdering(at)) | (LLVMGetVolatile(at) ? SITE_VOLATILE : 0);
}

static int load_flags(const Instrumenter *pass, LLVMValueRef load)
{
    /* A look at a value before it is changed atomically may be out of date, by design. */
    if (g_hash_table_contains(pass->updated, without_casts(LLVMGetOperand(load, 0))))
        return SITE_READS | SITE_ATOMIC;
    int flags = plain_flags(load) & ~SITE_RELEASES;
    return SITE_READS | flags | (flags ? SITE_ACQUIRES : 0);
}

static int update_flags(LLVMValueRef at, LLVMAtomicOrdering ordering)
{
    bool replaces = LLVMIsAAtomicRMWInst(at) && !LLVMGetFirstUse(at) &&
                    LLVMGetAtomicRMWBinOp(at) == LLVMAtomicRMWBinOpXchg;
    return (replaces ? 0 : SITE_READS) | SITE_WRITES | ordering_flags(ordering) |
           (LLVMGetFirstUse(at) ? SITE_ACQUIRES : 0);
}

static void instrument(Instrumenter *pass, LLVMValueRef at)
{
    Ir *ir = pass->ir;
    if (LLVMIsALoadInst(at)) {
        watch(pass, at, 0, size_of(ir, at), load_flags(pass, at));
    } else if (LLVMIsAStoreInst(at)) {
        watch(pass, at, 1, size_of(ir, LLVMGetOperand(at, 0)), SITE_WRITES | plain_flags(at));
    } else if (LLVMIsAAtomicRMWInst(at) || LLVMIsAAtomicCmpXchgInst(at)) {
        watch(pass, at, 0, size_of(ir, LLVMGetOperand(at, 1)),
              update_flags(at, LLVMIsAAtomicRMWInst(at) ? LLVMGetOrdering(at)
                                                        : LLVMGetCmpXchgSuccessOrdering(at)));
    } else if (LLVMIsAMemIntrinsic(at)) {
        if (!LLVMIsAMemSetInst(at))
            watch(pass, at, 1, LLVMGetOperand(at, 2), SITE_READS);
        watch(pass, at, 0, LLVMGetOperand(at, 2), SITE_WRITES);
    } else if (LLVMIsAFenceInst(at)) {
        ir_before(ir, at);
        LLVMValueRef arguments[] = {LLVMConstNull(ir->pointer), LLVMConstNull(ir->wide),
                                    add_site(pass, at, SITE_RELEASES, 0)};
        ir_call(ir, LINK_SUPPORT "access", arguments, 3);
    }
}

static void instrument_function(Instrumenter *pass, LLVMValueRef function, bool traced)
{
    g_autoptr(GPtrArray) instructions = ir_instructions(function);
    g_hash_table_remove_all(pass->updated);
    for (guint i = 0; i < instructions->len; i++) {
        LLVMValueRef at = instructions->pdata[i];
        if (LLVMIsAAtomicRMWInst(at) || LLVMIsAAtomicCmpXchgInst(at))
            g_hash_table_add(pass->updated, without_casts(LLVMGetOperand(at, 0)));
    }
    for (guint i = 0; i < instructions->len; i++) {
        LLVMValueRef at = instructions->pdata[i];
        if (strcmp(ir_callee(at), INSTRUMENT_SITE) == 0)
            ir_replace(at, traced ? add_site(pass, at, 0, 0) : LLVMConstNull(pass->ir->word));
        else if (traced)
            instrument(pass, at);
    }
}

void instrument_accesses(Ir *ir, GHashTable *placed, bool traced)
{
    g_autoptr(GHashTable) updated = g_hash_table_new(NULL, NULL);
    Instrumenter pass = {ir, placed, updated, json_pack("[{}]")};
    json_object_set_new(ir->manifest, "sites", pass.sites);
    EACH_FUNCTION (function, ir)
        instrument_function(&pass, function,
                            traced && !g_str_has_prefix(ir_name(function), LINK_SUPPORT));
}
