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
#define REDUCE(name, T, both) \
    REPLACE("__ockl_wfred_" name, T, (T value)) { return reduce(value, [](T a, T b) { return T(both); }); }
REDUCE("add_i32", u32, a + b) REDUCE("min_i32", int, a < b ? a : b) REDUCE("max_i32", int, a > b ? a : b)
REDUCE("add_u32", u32, a + b) REDUCE("min_u32", u32, a < b ? a : b) REDUCE("max_u32", u32, a > b ? a : b)
REDUCE("and_u32", u32, a & b) REDUCE("or_u32", u32, a | b) REDUCE("xor_u32", u32, a ^ b)

REPLACE("llvm.amdgcn.ballot.i32", u32, (bool yes)) { return ballot(yes); }
REPLACE("llvm.amdgcn.ballot.i64", u64, (bool yes)) { return ballot(yes); }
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
