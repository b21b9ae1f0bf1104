"""Small kernels, each right or with one fault, and what a checker should say of each.

A body runs in thread `t` of block `b`, of 128 threads. `s` and `f` are in LDS, and `g` and `c` in
global memory; all start as zeros. `zero` is an argument, which the compiler cannot see through.
"""

from typing import NamedTuple


class Litmus(NamedTuple):
    fault: str | None
    body: str
    blocks: int = 1
    tool: str | None = None  # of compute-sanitizer, where that applies too


def right(body, blocks=1, tool=None):
    return Litmus(None, body, blocks, tool)


def racy(body, blocks=1, tool=None):
    return Litmus("race", body, blocks, tool)


PRELUDE = """
#include <hip/hip_runtime.h>
#define SYNC __syncthreads()
#define FENCE __threadfence()
#define BLOCK_FENCE __threadfence_block()
#define V(x) (*(volatile int *)&(x))
#define PEEK(x) atomicAdd(&(x), 0)
#define LOAD(x, order) __hip_atomic_load(&(x), __ATOMIC_##order, __HIP_MEMORY_SCOPE_AGENT)
#define STORE(x, v, order) __hip_atomic_store(&(x), v, __ATOMIC_##order, __HIP_MEMORY_SCOPE_AGENT)
#define USE(x) (out[b * 128 + t] = (x))
#define EXPECT(holds) do { if (!(holds)) *y = 1; } while (0)
#define N int(gridDim.x)
"""


def message(send, receive, sender="b == 0", receiver="b == 1"):
    """One thread writes g[0] and sets c[0]; another waits, and reads."""
    return f"if (!t && {sender}) {{ {send} }} if (!t && {receiver}) {{ {receive} }}"


SEND = "g[0] = 7; FENCE; atomicExch(c, 1);"
RECEIVE = "while (!PEEK(*c)); FENCE; EXPECT(g[0] == 7);"
USED = "while (!PEEK(*c)); FENCE; USE(g[0]);"


def ticket(before="FENCE;", after="", parts="g"):
    return f"""if (!t) {{ {parts}[b] = b; {before} f[0] = atomicAdd(c, 1) == N - 1; {after} }}
        SYNC; if (f[0] && t < N) USE({parts}[t]);"""


def gathered(last, combine):
    """Each block leaves a part, and the one that takes itself to be the last combines them."""
    return f"""if (!t) {{ V(g[b]) = b; FENCE; f[0] = {last}; FENCE; }} SYNC;
        if (f[0]) {{ int x = 0; {combine} USE(x); }}"""


TICKET = "atomicAdd(c, 1) == N - 1"
HIGHEST = "b == N - 1"
BY_SHUFFLES = "if (t < N) x = V(g[t]); for (int d = 1; d < 4; d *= 2) x += __shfl_xor(x, d);"
BY_BRANCHES = "for (int i = 0; i < N; i++) { int part = V(g[i]); if (part > x) x = part; }"


def grid_barrier(phase, release="FENCE;", acquire="FENCE;", enter="SYNC;", leave="SYNC;"):
    wait = f"atomicAdd(c, 1); while (PEEK(*c) < {phase} * N);"
    return f"{enter} if (!t) {{ {release} {wait} {acquire} }} {leave}"


def exchange(barrier):
    return f"g[b * 128 + t] = b; {barrier} USE(g[(b + 1) % N * 128 + 127 - t]);"


def locked(acquire="FENCE;", release="FENCE;", lock="c[0]"):
    return f"""if (!t) {{ while (atomicCAS(&{lock}, 0, 1)); {acquire} g[0] += 1; {release}
        atomicExch(&{lock}, 0); }}"""


TREE = "s[t] = 1; for (int d = 64; d; d /= 2) { SYNC; if (t < d) s[t] += s[t + d]; }"

BARRIERS = {
    "exchange": right("s[t] = t; SYNC; EXPECT(s[127 - t] == 127 - t);", tool="racecheck"),
    "exchange with no barrier": racy("s[t] = t; USE(s[127 - t]);", tool="racecheck"),
    "tile reused": right(
        "for (int i = 0; i < 3; i++) { s[t] = t + i; SYNC; out[t] += s[127 - t]; SYNC; }",
        tool="racecheck",
    ),
    "tile reused with one barrier": racy(
        "for (int i = 0; i < 3; i++) { s[t] = t + i; SYNC; out[t] += s[127 - t]; }",
        tool="racecheck",
    ),
    "two tiles in turn with one barrier": right(
        """for (int i = 0; i < 4; i++) { s[i % 2 * 128 + t] = t + i; SYNC;
        out[t] += s[i % 2 * 128 + 127 - t]; }""",
        tool="racecheck",
    ),
    # NVRTC has every thread load s[0], ahead of the test of t, and discard it. racecheck sees the
    # machine code, and so reports a race that the source does not have.
    "tree": right(f"{TREE} if (!t) EXPECT(s[0] == 128);"),
    "tree, and a barrier after it": right(f"{TREE} SYNC; EXPECT(s[0] == 128);", tool="racecheck"),
    "scan in place": racy(
        "s[t] = t; SYNC; if (t) s[t] += s[t - 1]; SYNC; USE(s[t]);", tool="racecheck"
    ),
    "all store to one word": racy("s[0] = t; SYNC; USE(s[0]);", tool="racecheck"),
    "all store one value": right("s[0] = 5; SYNC; EXPECT(s[0] == 5);"),
    "all store one value and read it": right("s[0] = 5 + zero; EXPECT(s[zero] == 5);"),
    "all store one value, then one another": racy("s[0] = 5; if (t == 127) s[zero] = 6;"),
    "neighbouring bytes": right("((char *)s)[t] = t; SYNC; USE(s[t / 4]);", tool="racecheck"),
    "a byte of another's word": racy(
        "if (!t) s[0] = 259 + zero; if (t == 127) USE(((char *)s)[1]);", tool="racecheck"
    ),
    "the last of many readers": racy(
        "USE(s[0]); if (t == 127) s[0] = 1 + zero; SYNC; out[t] += s[0];", tool="racecheck"
    ),
    "a shuffle is no barrier": racy(
        "s[t] = t; int x = __shfl_xor(t, 1); USE(x + s[127 - t]);", tool="racecheck"
    ),
    "split sum with a plain add": racy("g[t] += b + 1;", 4),
    "a barrier does not order blocks": racy(exchange("SYNC;"), 2),
    "global memory across a barrier": right("g[t] = t; SYNC; EXPECT(g[127 - t] == 127 - t);"),
}

ATOMICS = {
    "histogram": right("atomicAdd(&s[t % 4], 1); SYNC; EXPECT(s[t % 4] == 32);", tool="racecheck"),
    # The results of these two depend on the order of the waves, and their PTX has no barrier
    # between the plain access and the atomic. racecheck reports no hazard for such a pair.
    "histogram read early": racy("atomicAdd(&s[t % 4], 1); USE(s[t % 4]);"),
    "histogram cleared late": racy("if (t == 127) s[0] = 9; atomicAdd(s, 1); SYNC; USE(s[0]);"),
    "compaction": right("s[atomicAdd(f, 1)] = t; SYNC; USE(s[t]);", tool="racecheck"),
    "a ticket is no barrier": racy(
        "s[t] = t; int x = atomicAdd(f, 1); USE(x + (t < 64 ? 0 : s[t - 64]));", tool="racecheck"
    ),
    "split sum with atomics": right("atomicAdd((float *)g + t, 1.0f);", 4),
    "the last block assumed": racy(
        "if (!t) { USE(atomicAdd(c, 1)); if (b == N - 1) out[1] = *c; }", 4
    ),
    "a slot taken from a plain look": racy("int i = *c; atomicAdd(c, 1); USE(i);"),
    "a look at whether there is room": right("if (*c < 50) atomicAdd(c, 1);"),
    "a sum through volatile in a loop": racy("if (!t) for (int i = 0; i < 9; i++) V(*g) += i;", 4),
    "a sum through volatile in LDS": racy(
        "if (t % 64 == 0) V(*s) += 1; SYNC; USE(*s);", tool="racecheck"
    ),
    "a sum through volatile": racy("if (!t) V(*g) += 1;", 4),
    "a maximum through volatile": racy("if (!t && V(*g) < b + 1) V(*g) = b + 1;", 4),
    "a volatile look before a maximum": right("if (V(*g) < t + b) atomicMax(g, t + b);", 4),
    "a volatile stop sign": right(
        "for (int i = 0; i < 4 && !V(*c); i++) if (t == 9) V(*c) = 1;", 3
    ),
    "lockstep through volatile": right(
        "V(s[t]) = t; int x = V(s[t ^ 1]); EXPECT(x == (t ^ 1));",
    ),
    "volatile across waves": racy("V(s[t]) = t; USE(V(s[t ^ 64]));", tool="racecheck"),
    "a flag with no fence": racy(
        message("g[0] = 7; atomicExch(c, 1);", "while (!PEEK(*c)); USE(g[0]);"), 2
    ),
    "a value in the flag itself": right(
        "if (!t) { int x = 1; if (b < N - 1) while (!(x = V(c[b + 1]))); V(c[b]) = x + 1; "
        "EXPECT(x == N - b); }",
        8,
    ),
    "a value in the flag, read before the loop too": right(
        "if (!t && !b) V(*g) = 7; if (!t && b) { int x = V(*g); while (!x) x = V(*g); USE(x); }", 2
    ),
    "a value in the flag, and a break": right(
        "if (!t && b) V(*g) = 7; if (!t && !b) for (;;) if (int x = V(*g)) { USE(x); break; }", 2
    ),
    "a value in the flag, and a variable that ends the wait": right(
        """if (!t && b) V(*g) = 7; if (!t && !b) for (bool done = false; !done;)
        if (int x = V(*g)) { USE(x); done = true; }""",
        2,
    ),
    "a value in the flag, and a vote": right(
        """if (t < 32 && b) V(g[t]) = 7;
        if (t < 32 && !b) { int x; do x = V(g[t]); while (__any(!x)); USE(x); }""",
        2,
    ),
    "turns taken by compare-and-swap": right(
        "if (!t) while (atomicCAS(c, N - 1 - b, N - b) != N - 1 - b);", 8
    ),
}

FENCES = {
    "message": right(message(SEND, RECEIVE), 2),
    "message to an earlier block": right(message(SEND, RECEIVE, "b == 5", "b == 0"), 6),
    "message by release and acquire": right(
        message(
            "g[0] = 7; STORE(*c, 1, RELEASE);", "while (!LOAD(*c, ACQUIRE)); EXPECT(g[0] == 7);"
        ),
        2,
    ),
    "message by a volatile flag": right(
        message("g[0] = 7; FENCE; V(*c) = 1;", "while (!V(*c)); FENCE; EXPECT(g[0] == 7);"), 2
    ),
    "volatile data needs no acquire": right(
        message(SEND, "while (!PEEK(*c)); EXPECT(V(g[0]) == 7);"), 2
    ),
    "relayed message": right(
        message(SEND, "while (!PEEK(*c)); FENCE; atomicExch(c + 1, 1);")
        + "if (!t && b == 2) { while (!PEEK(c[1])); FENCE; EXPECT(g[0] == 7); }",
        3,
    ),
    "release after the flag": racy(message("g[0] = 7; atomicExch(c, 1); FENCE;", USED), 2),
    "release before the data": racy(message("FENCE; g[0] = 7; atomicExch(c, 1);", USED), 2),
    "data after the flag": racy(message("FENCE; atomicExch(c, 1); g[0] = 7;", USED), 2),
    "data after a release store": racy(message("STORE(*c, 1, RELEASE); g[0] = 7;", USED), 2),
    "no acquire": racy(message(SEND, "while (!PEEK(*c)); USE(g[0]);"), 2),
    "acquire before the flag": racy(message(SEND, "FENCE; while (!PEEK(*c)); USE(g[0]);"), 2),
    "read before the flag": racy(message(SEND, "USE(g[0]); while (!PEEK(*c)); FENCE;"), 2),
    "relaxed store, acquire load": racy(
        message("g[0] = 7; STORE(*c, 1, RELAXED);", "while (!LOAD(*c, ACQUIRE)); USE(g[0]);"), 2
    ),
    "an acquire fence does not release": racy(
        message(
            'g[0] = 7; __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "agent"); atomicExch(c, 1);', USED
        ),
        2,
    ),
    "release to the block alone": racy(
        message("g[0] = 7; BLOCK_FENCE; atomicExch(c, 1);", USED), 2
    ),
    "another flag": racy(
        "if (!t && b == 2) atomicExch(c + 1, 1);"
        + message(SEND, "while (!PEEK(c[1])); FENCE; USE(g[0]);"),
        3,
    ),
    "a look at the flag, and no wait": racy(
        message(SEND, "if (PEEK(*c) >= 0) { FENCE; USE(g[0]); }"), 2
    ),
    "a plain flag": racy(message("g[0] = 7; FENCE; *c = 1;", "if (*c) { FENCE; USE(g[0]); }"), 2),
    "another wave's data": racy(
        "if (t == 64 && !b) g[0] = 7;" + message("FENCE; atomicExch(c, 1);", USED), 2
    ),
    "another wave's data, after a barrier": right(
        "if (t == 64 && !b) g[0] = 7; SYNC;" + message("FENCE; atomicExch(c, 1);", RECEIVE), 2
    ),
    "all fence, then one signals": right(
        "if (t == 64 && !b) g[0] = 7; FENCE; SYNC;" + message("atomicExch(c, 1);", RECEIVE), 2
    ),
    "another wave reads": racy(
        message(SEND, "while (!PEEK(*c)); FENCE;") + "if (t == 64 && b) USE(g[0]);", 2
    ),
    "all readers are waited for": right(
        """if (!t && b < 3) { USE(g[0]); FENCE; atomicAdd(c, 1); }
        if (!t && b == 3) { while (PEEK(*c) < 3); FENCE; g[0] = 7; }""",
        4,
    ),
    "one reader is not waited for": racy(
        """if (!t && b < 3) { USE(g[0]); FENCE; atomicExch(c + b, 1); }
        if (!t && b == 3) { while (!PEEK(c[0]) || !PEEK(c[2])); FENCE; g[0] = 7; }""",
        4,
    ),
    "one adder is not waited for": racy(
        """if (!t && b < 3) { atomicAdd(g, 1); FENCE; atomicExch(c + b, 1); }
        if (!t && b == 3) { while (!PEEK(c[0]) || !PEEK(c[2])); FENCE; USE(g[0]); }""",
        4,
    ),
    "last ticket": right(ticket(), 40),
    "last ticket, volatile": right(ticket(parts="((volatile int *)g)"), 4),
    "last ticket resets the counter": right(ticket(after="if (f[0]) *c = 0;"), 4),
    "last ticket, fence late": racy(ticket("", "FENCE;"), 4),
    "last ticket, volatile, fence late": racy(ticket("", "FENCE;", "((volatile int *)g)"), 4),
    "volatile parts, summed after the last ticket": right(gathered(TICKET, BY_SHUFFLES), 4),
    "volatile parts, summed by the highest block": racy(gathered(HIGHEST, BY_SHUFFLES), 4),
    "volatile parts, compared after the last ticket": right(gathered(TICKET, BY_BRANCHES), 4),
    "volatile parts, compared by the highest block": racy(gathered(HIGHEST, BY_BRANCHES), 4),
    "last ticket, one too early": racy(ticket().replace("N - 1", "N - 2"), 4),
    "a common counter is no barrier": racy(
        "g[b * 128 + t] = 1; FENCE; if (atomicAdd(c, 1) < 0) return; FENCE; "
        "if (b) USE(g[b * 128 + t - 128]);",
        3,
    ),
    "a fence is no barrier": racy("s[t] = t; FENCE; USE(s[127 - t]);", tool="racecheck"),
    "a fence and a counter are no barrier": racy(
        "s[t] = t; FENCE; int x = atomicAdd(c, 1); USE(x + (t < 64 ? 0 : s[t - 64]));",
        tool="racecheck",
    ),
    "a fence does not make lockstep wider": racy("FENCE; V(s[t]) = t; USE(V(s[t ^ 64]));"),
    "message in LDS": right(
        """if (t == 64) { s[0] = 7; BLOCK_FENCE; V(*f) = 1; }
        if (!t) { while (!V(*f)); BLOCK_FENCE; EXPECT(s[0] == 7); }"""
    ),
    "message in LDS, fence late": racy(
        """if (!t) { s[0] = 7; V(*f) = 1; BLOCK_FENCE; }
        if (t == 64) { while (!V(*f)); BLOCK_FENCE; USE(s[0]); }"""
    ),
    "lock": right(locked(), 6),
    "lock with no release": racy(locked(release=""), 6),
    "lock with no acquire": racy(locked(acquire=""), 6),
    "a lock each": racy(locked(lock="c[b]"), 6),
    "lock for every thread": right(
        """for (bool done = t % 32; !done;) if (!atomicCAS(c, 0, 1)) {
        FENCE; g[0] += 1; FENCE; atomicExch(c, 0); done = true; }""",
        3,
    ),
    "ticket lock": right(
        """if (!t) { int mine = atomicAdd(c, 1); while (V(c[1]) != mine); FENCE;
        EXPECT(g[0]++ == mine); FENCE; V(c[1]) += 1; }""",
        6,
    ),
    "chained scan": right(
        """if (!t) { if (b) { while (!PEEK(c[b - 1])); FENCE; } g[b] = (b ? g[b - 1] : 0) + 1;
        EXPECT(g[b] == b + 1); FENCE; atomicExch(c + b, 1); }""",
        70,
    ),
    "grid barrier": right(
        f"""s[t] = b; for (int i = 0; i < 2; i++) {{ g[b * 128 + t] = b + i;
        {grid_barrier("(2 * i + 1)")} EXPECT(g[(b + 1) % N * 128 + 127 - t] == (b + 1) % N + i);
        {grid_barrier("(2 * i + 2)")} }} EXPECT(s[127 - t] == b);""",
        104,
    ),
    "grid barrier with no release": racy(exchange(grid_barrier(1, release="")), 4),
    "grid barrier with no acquire": racy(exchange(grid_barrier(1, acquire="")), 4),
    "grid barrier entered alone": racy(exchange(grid_barrier(1, enter="")), 4),
    "grid barrier left alone": racy(exchange(grid_barrier(1, leave="")), 4),
    "grid barrier by generation": right(
        """for (int i = 0; i < 3; i++) { g[i * 1024 + b * 128 + t] = 1; SYNC;
        if (!t) { int old = V(c[1]); FENCE;
            if (atomicAdd(c, 1) == N - 1) { *c = 0; FENCE; V(c[1]) = old + 1; }
            else while (V(c[1]) == old);
            FENCE; }
        SYNC; EXPECT(g[i * 1024 + (b + 1) % N * 128 + t] == 1); }""",
        5,
    ),
    "a look back by a whole wave": right(
        """if (t < 32) { int i = b - 1 - t, ready;
        do ready = i < 0 || V(c[i]); while (!__all(ready));
        FENCE; if (i >= 0) EXPECT(g[i] == 1); if (!t) { g[b] = 1; FENCE; V(c[b]) = 1; } }""",
        40,
    ),
    "a wait by a vote of the block": right(
        f"""if (!t && b == 2) {{ {SEND} }} while (!__syncthreads_or(!t && V(*c)));
        FENCE; EXPECT(g[0] == 7);""",
        3,
    ),
    "a buffer used in turns": right(
        """if (!t) for (int i = 0; i < 4; i++) { while (LOAD(*c, ACQUIRE) != 2 * i + b);
        if (b) EXPECT(g[0] == i); else g[0] = i; STORE(*c, 2 * i + b + 1, RELEASE); }""",
        2,
    ),
    "a buffer refilled too soon": racy(
        """if (!t) for (int i = 0; i < 4; i++) {
        if (b) { while (LOAD(*c, ACQUIRE) <= i); USE(g[0]); }
        else { g[0] = i; STORE(*c, i + 1, RELEASE); } }""",
        2,
    ),
    "a tile refilled too soon": racy(
        """if (t % 64 == 0) for (int i = 0; i < 4; i++) {
        if (t) { while (PEEK(*f) <= i); BLOCK_FENCE; USE(s[0]); }
        else { s[0] = i + 1; BLOCK_FENCE; atomicExch(f, i + 1); } }"""
    ),
    "a queue of work": right(
        """for (;;) { SYNC; if (!t) *f = atomicAdd(c, 1); SYNC; if (*f >= 9) break;
        g[*f * 128 + t] += 1; }""",
        4,
    ),
    "tickets for each tile": right(
        """g[b * 128 + t] = 1; FENCE; SYNC; if (!t) *f = atomicAdd(c + b / 3, 1); SYNC;
        if (*f == 2) for (int i = 0; i < 3; i++)
            EXPECT(g[(b / 3 * 3 + i) * 128 + 127 - t] == 1);""",
        9,
    ),
    "tickets for the wrong tile": racy(
        """g[b * 128 + t] = 1; FENCE; SYNC; if (!t) *f = atomicAdd(c + b % 3, 1); SYNC;
        if (*f == 2) for (int i = 0; i < 3; i++) USE(g[(b / 3 * 3 + i) * 128 + t]);""",
        9,
    ),
    "a ticket drawn before the other waves write": racy(
        """g[b * 128 + t] = 1; FENCE; if (!t) *f = atomicAdd(c, 1); SYNC;
        if (*f == N - 1) for (int i = 0; i < N; i++) USE(g[i * 128 + t]);""",
        3,
    ),
    "a lock in LDS": right(
        """if (t % 64 == 0) { while (atomicCAS(f, 0, 1)); BLOCK_FENCE; *s += 1; BLOCK_FENCE;
        atomicExch(f, 0); } SYNC; EXPECT(*s == 2);"""
    ),
    "a read outside the lock": racy(locked() + "if (!t) USE(g[0]);", 3),
    "a wait with a barrier in it": right(
        f"""if (!t && b == 3) {{ {SEND} }}
        do {{ SYNC; if (!t) *f = PEEK(*c); SYNC; }} while (!*f);
        FENCE; EXPECT(g[0] == 7);""",
        4,
    ),
}


def memory(fault, body):
    return Litmus(fault, body, tool="memcheck")


MEMORY = {
    "aligned float4": memory(None, "((float4 *)g)[128 + t] = ((float4 *)g)[t];"),
    "float4 loaded a word off": memory(
        "misaligned", "((float4 *)out)[t] = ((float4 *)(g + 1 + zero))[t];"
    ),
    "float4 stored two words off": memory(
        "misaligned", "((float4 *)(g + 2 + zero))[t] = make_float4(t, 1, 2, 3);"
    ),
    "int4 in rows of 6": memory(
        "misaligned", "int4 v = *(int4 *)(g + t * (6 + zero)); USE(v.x + v.y + v.z + v.w);"
    ),
    "int2 in rows of 6": memory(None, "int2 v = *(int2 *)(g + t * (6 + zero)); USE(v.x + v.y);"),
    "int2 in LDS a word off": memory(
        "misaligned",
        "s[t] = t; SYNC; int2 v = *(int2 *)(s + 1 + zero + t / 2 * 2); USE(v.x + v.y);",
    ),
    "int4 stored to LDS in rows of 5": memory(
        "misaligned", "if (t < 32) *(int4 *)&s[t * (5 + zero)] = ((int4 *)g)[t]; SYNC; USE(s[t]);"
    ),
    "int4 stored to LDS in rows of 8": memory(
        None, "if (t < 32) *(int4 *)&s[t * (8 + zero)] = ((int4 *)g)[t]; SYNC; USE(s[t]);"
    ),
    "int4 from LDS to a local array": memory(
        "misaligned",
        """alignas(16) int r[4]; s[t] = t; SYNC; ((int4 *)r)[0] = ((int4 *)&s[t + zero])[0];
        USE(r[0] + r[1] + r[2] + r[3]);""",
    ),
    "int4 from LDS by memcpy": right("int4 v; __builtin_memcpy(&v, &s[t], 16); USE(v.x + v.w);"),
    "a struct of words from LDS": memory(
        None, "struct Pair { int a, b; } p = *(Pair *)&s[t + zero]; USE(p.a + p.b);"
    ),
    "a word at an odd byte": memory("misaligned", "USE(*(int *)((char *)g + 1 + zero));"),
    "memcpy at an odd byte": memory(None, "int x; memcpy(&x, (char *)g + 1 + zero, 4); USE(x);"),
    "a vector only where it is aligned": memory(
        None,
        "int *p = g + t + zero; if ((size_t)p % 8) USE(p[0] + p[1]); "
        "else { int2 v = *(int2 *)p; USE(v.x + v.y); }",
    ),
    "a read far past a tensor": memory("out-of-bounds", "USE(g[(1 << 29) + t + zero]);"),
    "a write far before a tensor": memory("out-of-bounds", "g[zero - (1 << 29)] = 1;"),
    "a write far past LDS": memory("out-of-bounds", "s[(1 << 16) + zero] = 1; SYNC; USE(s[t]);"),
}

# Each group is one build, since the check depends on whether a kernel has atomics or fences.
GROUPS = {"barriers": BARRIERS | MEMORY, "atomics": ATOMICS, "fences": FENCES}
