/* Votes and shuffles. */
#pragma once

#include "core.h"

struct Vote {
    bool yes;
    u64 result;
};

OUTLINE void count_votes(Wave<Vote> wave)
{
    u64 mask = 0;
    wave.each([&](int lane, Vote &vote) { mask |= u64(vote.yes) << lane; });
    wave.each([&](int, Vote &vote) { vote.result = mask; });
}

INLINE u64 ballot(bool yes)
{
    Vote mine = {yes};
    collective(mine, count_votes);
    return mine.result;
}

struct Fetch {
    u32 value;
    int from; /* a lane, or FIRST_LANE */
    u32 result;
    bool found;
};

constexpr int FIRST_LANE = -1;

OUTLINE void fetch_values(Wave<Fetch> wave)
{
    wave.each([&](int, Fetch &fetch) {
        int from = fetch.from == FIRST_LANE ? wave.first() : fetch.from;
        fetch.found = wave.has(from);
        fetch.result = fetch.found ? wave[from].value : 0;
    });
}

extern "C" DEVICE u64 hiplens_trace_inactive(EmuLane *lane, int from, u32 site);

/* The `value` of lane `from`. An inactive lane gives 0, as it does on hardware. */
INLINE u32 shuffle(u32 value, int from)
{
    Fetch mine = {value, from};
    collective(mine, fetch_values);
    u32 site = __hiplens_site();
    return site && !mine.found ? hiplens_trace_inactive(self(), from, site) : mine.result;
}

/* `predicate` is numbered as LLVM's integer comparisons are. */
template <class Unsigned, class Signed> INLINE bool compare(Unsigned a, Unsigned b, int predicate)
{
    switch (predicate) {
    case 32:
        return a == b;
    case 33:
        return a != b;
    case 34:
        return a > b;
    case 35:
        return a >= b;
    case 36:
        return a < b;
    case 37:
        return a <= b;
    case 38:
        return Signed(a) > Signed(b);
    case 39:
        return Signed(a) >= Signed(b);
    case 40:
        return Signed(a) < Signed(b);
    default:
        return Signed(a) <= Signed(b);
    }
}

INLINE u32 count_below(u64 mask)
{
    return __builtin_popcountl(mask & ((1ul << lane_id()) - 1));
}

/* The `value` of every active lane, combined from the lowest lane up. */
template <class T, class Combine> INLINE T reduce(T value, Combine combine)
{
    collective(value, [&](Wave<T> wave) {
        T all = wave[wave.first()];
        wave.each([&](int lane, T &own) { all = lane == wave.first() ? all : combine(all, own); });
        wave.each([&](int, T &own) { own = all; });
    });
    return value;
}

// clang-format off
#define REDUCE(name, T, ...) \
    REPLACE(name, T, (T value)) { return reduce(value, [](T a, T b) { return T(__VA_ARGS__); }); }
#define REDUCE_NUMBERS(add, min, max, T) \
    REDUCE(add, T, a + b) REDUCE(min, T, __builtin_elementwise_min(a, b)) REDUCE(max, T, __builtin_elementwise_max(a, b))
#define REDUCE_BITS(prefix, suffix, T) \
    REDUCE(prefix "and" suffix, T, a & b) REDUCE(prefix "or" suffix, T, a | b) REDUCE(prefix "xor" suffix, T, a ^ b)
#define OCKL_NUMBERS(suffix, T) REDUCE_NUMBERS("__ockl_wfred_add" suffix, "__ockl_wfred_min" suffix, "__ockl_wfred_max" suffix, T)
#define OCKL_INTEGERS(suffix, T) OCKL_NUMBERS(suffix, T) REDUCE_BITS("__ockl_wfred_", suffix, T)
OCKL_INTEGERS("_i32", int) OCKL_INTEGERS("_u32", u32) OCKL_INTEGERS("_i64", long) OCKL_INTEGERS("_u64", u64)
OCKL_NUMBERS("_f16", f16) OCKL_NUMBERS("_f32", float) OCKL_NUMBERS("_f64", double)

#define WAVE_REDUCE "llvm.amdgcn.wave.reduce."
#define LLVM_INTEGERS(suffix, Unsigned, Signed) \
    REDUCE_NUMBERS(WAVE_REDUCE "add" suffix, WAVE_REDUCE "umin" suffix, WAVE_REDUCE "umax" suffix, Unsigned) \
    REDUCE(WAVE_REDUCE "min" suffix, Signed, a < b ? a : b) REDUCE(WAVE_REDUCE "max" suffix, Signed, a > b ? a : b) \
    REDUCE_BITS(WAVE_REDUCE, suffix, Unsigned)
LLVM_INTEGERS(".i32", u32, int) LLVM_INTEGERS(".i64", u64, long)
REDUCE_NUMBERS(WAVE_REDUCE "fadd.f32", WAVE_REDUCE "fmin.f32", WAVE_REDUCE "fmax.f32", float)

REPLACE("llvm.amdgcn.ballot.i32", u32, (bool yes)) { return ballot(yes); }
REPLACE("llvm.amdgcn.ballot.i64", u64, (bool yes)) { return ballot(yes); }
REPLACE("llvm.amdgcn.inverse.ballot.i32", bool, (u32 mask)) { return mask >> lane_id() % 32 & 1; }
REPLACE("llvm.amdgcn.inverse.ballot.i64", bool, (u64 mask)) { return mask >> lane_id() & 1; }
REPLACE("llvm.amdgcn.icmp.i64.i32", u64, (u32 a, u32 b, int how)) { return ballot(compare<u32, int>(a, b, how)); }
REPLACE("llvm.amdgcn.icmp.i64.i64", u64, (u64 a, u64 b, int how)) { return ballot(compare<u64, long>(a, b, how)); }
REPLACE("__ockl_wfany_i32", bool, (int yes)) { return ballot(yes) != 0; }
REPLACE("__ockl_wfall_i32", bool, (int yes)) { return ballot(!yes) == 0; }
REPLACE("__ockl_activelane_u32", u32, ()) { return count_below(ballot(true)); }

REPLACE("llvm.amdgcn.mbcnt.lo", u32, (u32 mask, u32 base)) { return base + count_below(mask); }
REPLACE("llvm.amdgcn.mbcnt.hi", u32, (u32 mask, u32 base)) { return base + count_below(u64(mask) << 32); }

REPLACE("llvm.amdgcn.ds.bpermute", u32, (u32 address, u32 value)) { return shuffle(value, address / 4 % WAVE); }
REPLACE("llvm.amdgcn.readfirstlane.b32", u32, (u32 value)) { return shuffle(value, FIRST_LANE); }
REPLACE("llvm.amdgcn.readlane.b32", u32, (u32 value, u32 lane)) { return shuffle(value, lane % WAVE); }
// clang-format on
