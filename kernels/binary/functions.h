// The choices of `fn`. The prefix is there because `and` and `or` are C++ keywords.
#pragma once

enum Function {
    fn_add,
    fn_sub,
    fn_mul,
    fn_div,
    fn_and,
    fn_or,
    fn_shl,
    fn_shr,
};
