/* The alignment that an access promises is dropped on the way to the host, so that a kernel which
 * breaks the promise still runs. For a trace it is first copied into an llvm.assume, which inlining
 * keeps with the pointer and which does not stop a local variable from becoming registers. */
#include "worker/emu/instrument.h"

#include <string.h>

#define ASSUME "llvm.assume"
#define BUNDLE "align"

static bool is_aligned_by_its_types(const Ir *ir, LLVMValueRef pointer, unsigned alignment)
{
    LLVMValueRef base = ir_base(pointer);
    if (!LLVMIsAGlobalVariable(base))
        return false;
    for (; pointer != base; pointer = LLVMGetOperand(pointer, 0)) {
        LLVMOpcode opcode = LLVMIsAConstantExpr(pointer) ? LLVMGetConstOpcode(pointer)
                                                         : LLVMGetInstructionOpcode(pointer);
        if (opcode != LLVMGetElementPtr)
            continue;
        LLVMTypeRef type = LLVMGetGEPSourceElementType(pointer);
        while (LLVMGetTypeKind(type) == LLVMArrayTypeKind)
            type = LLVMGetElementType(type);
        if (LLVMGetTypeKind(type) == LLVMStructTypeKind ||
            LLVMGetTypeKind(type) == LLVMVectorTypeKind || ir_size(ir, type) % alignment)
            return false;
    }
    return true;
}

static void note(Ir *ir, LLVMValueRef at, unsigned operand, unsigned alignment)
{
    LLVMValueRef pointer = LLVMGetOperand(at, operand);
    if (alignment < 2 || ir_space(ir_base(pointer)) == SPACE_PRIVATE ||
        is_aligned_by_its_types(ir, pointer, alignment))
        return;
    LLVMValueRef assume = LLVMGetIntrinsicDeclaration(
        ir->module, LLVMLookupIntrinsicID(ASSUME, strlen(ASSUME)), NULL, 0);
    LLVMValueRef truth = LLVMConstInt(LLVMInt1TypeInContext(ir->context), 1, false);
    LLVMValueRef promise[] = {pointer, LLVMConstInt(ir->wide, alignment, false)};
    LLVMOperandBundleRef bundle = LLVMCreateOperandBundle(BUNDLE, strlen(BUNDLE), promise, 2);
    ir_before(ir, at);
    LLVMBuildCallWithOperandBundles(ir->builder, LLVMGlobalGetValueType(assume), assume, &truth, 1,
                                    &bundle, 1, "");
    LLVMDisposeOperandBundle(bundle);
}

static void note_argument(Ir *ir, LLVMValueRef call, unsigned index)
{
    LLVMAttributeRef align =
        LLVMGetCallSiteEnumAttribute(call, index + 1, ir_attribute_kind("align"));
    if (align)
        note(ir, call, index, (unsigned)LLVMGetEnumAttributeValue(align));
}

void instrument_alignments(Ir *ir)
{
    g_autoptr(GPtrArray) instructions = ir_all_instructions(ir);
    for (guint i = 0; i < instructions->len; i++) {
        LLVMValueRef at = instructions->pdata[i];
        if (LLVMIsAMemIntrinsic(at)) {
            note_argument(ir, at, 0);
            note_argument(ir, at, 1);
        } else if (LLVMIsAStoreInst(at)) {
            note(ir, at, 1, LLVMGetAlignment(at));
        } else if (LLVMIsALoadInst(at) || LLVMIsAAtomicRMWInst(at) ||
                   LLVMIsAAtomicCmpXchgInst(at)) {
            note(ir, at, 0, LLVMGetAlignment(at));
        }
    }
}

bool instrument_read_alignment(LLVMValueRef at, LLVMValueRef *pointer, LLVMValueRef *alignment)
{
    if (strcmp(ir_callee(at), ASSUME) != 0 || LLVMGetNumOperandBundles(at) != 1)
        return false;
    LLVMOperandBundleRef bundle = LLVMGetOperandBundleAtIndex(at, 0);
    size_t length = 0;
    const char *tag = LLVMGetOperandBundleTag(bundle, &length);
    bool found = length == strlen(BUNDLE) && memcmp(tag, BUNDLE, length) == 0 &&
                 LLVMGetNumOperandBundleArgs(bundle) == 2;
    if (found) {
        *pointer = LLVMGetOperandBundleArgAtIndex(bundle, 0);
        *alignment = LLVMGetOperandBundleArgAtIndex(bundle, 1);
    }
    LLVMDisposeOperandBundle(bundle);
    return found;
}
