// The choices of `fn`.
#pragma once

enum Function {
    fn_sum,
    fn_mean,
    fn_max,
    fn_min,
};
