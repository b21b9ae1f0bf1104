/* A mutant schema is a copy of a kernel that holds many edits at once; repair/schema.c writes it.
 * Each place that an edit can change is a site. The host says which sites are on before a launch.
 *
 * Some sites only choose between two pieces of code. The others pass a value through a formula,
 * whose operands are that value and the variables in scope. A statement with such a site first
 * copies those variables to its function's frame. So one site serves thousands of edits.
 *
 * The first part is also read by hiplens, as C. */
#ifndef HIPLENS_SCHEMA_H
#define HIPLENS_SCHEMA_H

enum {
    HIPLENS_SCHEMA_SITES = 4096,
    HIPLENS_SCHEMA_OPERANDS = 80, /* in one function */
    HIPLENS_SCHEMA_FORMULAS = 2,
    HIPLENS_SCHEMA_WATCHED = HIPLENS_SCHEMA_FORMULAS + 1, /* a site that is off, in a survey */
};

/* `code` is in postfix. Its operands are e, the site's value; a to d, from the frame; n, the
 * number, and k, its complement; and digits. Its operators are in `compute`. */
typedef struct {
    char code[12];
    unsigned char operands[4];
    double number;
} HiplensFormula;

typedef struct {
    long long changed; /* some formula gave another value than its site had */
    long long most_turns;
    long long overruns; /* in a survey, some index was outside its array */

    /* In a survey. The last two are of the values that a site gave. */
    long long visits[HIPLENS_SCHEMA_SITES];
    double last[HIPLENS_SCHEMA_SITES];
    unsigned char varies[HIPLENS_SCHEMA_SITES];
} HiplensSchemaLog;

typedef struct {
    HiplensSchemaLog *log; /* or null */
    int is_survey;         /* every site logs its visits */
    int turn_limit;        /* of all the loops in one call of a function */
    int checks_indices;    /* one outside its array ends the launch */
    HiplensFormula formulas[HIPLENS_SCHEMA_FORMULAS];
    unsigned char sites[HIPLENS_SCHEMA_SITES]; /* 0 for off, or a formula's index plus 1 */
} HiplensChoice;

#ifdef __cplusplus
#define HIPLENS_SCHEMA_INLINE static inline __attribute__((host, device, always_inline, nodebug))
#define HIPLENS_SCHEMA_CALLED static __attribute__((device, noinline, nodebug))

__attribute__((device)) HiplensChoice hiplens_choice;

namespace hiplens_schema
{

enum {
    SURVEY_TURNS = 1 << 22
};

struct Frame {
    double values[HIPLENS_SCHEMA_OPERANDS];
};

HIPLENS_SCHEMA_CALLED bool visit(int site)
{
    if (hiplens_choice.is_survey)
        hiplens_choice.log->visits[site]++;
    return hiplens_choice.sites[site] != HIPLENS_SCHEMA_WATCHED;
}

HIPLENS_SCHEMA_CALLED void note(int site, double value)
{
    HiplensSchemaLog *log = hiplens_choice.log;
    log->varies[site] |= log->visits[site] > 1 && value != log->last[site];
    log->last[site] = value;
}

HIPLENS_SCHEMA_CALLED void pass_limit(int turns)
{
    if (!hiplens_choice.is_survey || turns > SURVEY_TURNS)
        __builtin_trap();
    if (turns > hiplens_choice.log->most_turns)
        hiplens_choice.log->most_turns = turns;
}

HIPLENS_SCHEMA_CALLED void overrun()
{
    if (hiplens_choice.checks_indices)
        __builtin_trap();
    if (hiplens_choice.is_survey)
        hiplens_choice.log->overruns = 1;
}

HIPLENS_SCHEMA_CALLED double compute(int site, double own, bool is_real, const Frame *frame)
{
    const HiplensFormula &formula = hiplens_choice.formulas[hiplens_choice.sites[site] - 1];
    double stack[sizeof formula.code + 2] = {};
    double *top = stack + 1;
    for (const char *code = formula.code; *code; code++) {
        double left = top[-1], right = *top;
        long long whole = (long long)left, other = (long long)right;
        switch (*code) {
            /* clang-format off */
        case 'e': *++top = own; break;
        case 'n': *++top = formula.number; break;
        case 'k': *++top = -formula.number - 1; break;
        case 'a' ... 'd': *++top = frame->values[formula.operands[*code - 'a']]; break;
        case '~': *top = -right; break;
        case '!': *top = !right; break;
        case 'A': *top = __builtin_fabs(right); break;
        case 'E': *top = __builtin_expf((float)right); break;
        case 'L': *top = __builtin_logf((float)right); break;
        case 'R': *top = __builtin_rint(right); break;
        case 'N': *top = __builtin_round(right); break;
        case 'F': *top = __builtin_floor(right); break;
        case 'S': *top = __builtin_sqrt(right); break;
        case 'Q': *top = 1 / __builtin_sqrt(right); break;
        case '+': *--top = left + right; break;
        case '-': *--top = left - right; break;
        case '*': *--top = left * right; break;
        case '/': *--top = is_real ? left / right : other ? (double)(whole / other) : 0; break;
        case '%': *--top = other ? (double)(whole % other) : 0; break;
        case '<': *--top = left < right; break;
        case 'g': *--top = left >= right; break;
        case '=': *--top = left == right; break;
        case '#': *--top = left != right; break;
        case '&': *--top = left && right; break;
        case '|': *--top = left || right; break;
        /* Unlike fmin and fmax these keep a NaN, so no edit passes by hiding one. */
        case 'm': *--top = right < left ? right : left; break;
        case 'M': *--top = right > left ? right : left; break;
        case '?': top -= 2; *top = *top ? left : right; break;
        default: *++top = *code - '0';
            /* clang-format on */
        }
    }
    if (hiplens_choice.log && *top != own && (*top == *top || own == own))
        hiplens_choice.log->changed = 1;
    return *top;
}

/* A site is off where C++ needs a constant. */
HIPLENS_SCHEMA_INLINE constexpr bool is_set(int site)
{
    return !__builtin_is_constant_evaluated() && __builtin_expect(hiplens_choice.sites[site], 0);
}

HIPLENS_SCHEMA_INLINE constexpr bool is_on(int site)
{
    return is_set(site) && visit(site);
}

HIPLENS_SCHEMA_CALLED double edit_number(int site, double own, bool is_real, const Frame *frame)
{
    double value = visit(site) ? compute(site, own, is_real, frame) : own;
    if (hiplens_choice.is_survey)
        note(site, value);
    return value;
}

HIPLENS_SCHEMA_CALLED long long edit_integer(int site, long long own, const Frame *frame)
{
    long long value = visit(site) ? (long long)compute(site, (double)own, false, frame) : own;
    if (hiplens_choice.is_survey)
        note(site, (double)value);
    return value;
}

/* Another instance of the user's template may have a type that is not a number. */
template <typename Value>
HIPLENS_SCHEMA_INLINE constexpr Value edit(int site, const Frame *frame, Value own)
{
    if constexpr (__is_floating_point(Value))
        return is_set(site) ? (Value)edit_number(site, (double)own, true, frame) : own;
    else if constexpr (__is_integral(Value))
        return is_set(site) ? (Value)edit_integer(site, (long long)own, frame) : own;
    else
        return own;
}

template <typename Value> HIPLENS_SCHEMA_INLINE constexpr double number(const Value &value)
{
    if constexpr (__is_arithmetic(Value))
        return (double)value;
    else
        return 0;
}

/* An operand that reads memory is evaluated only for a formula that uses it. */
HIPLENS_SCHEMA_INLINE bool is_wanted(int operand)
{
    return hiplens_choice.formulas[0].operands[0] == operand;
}

HIPLENS_SCHEMA_INLINE constexpr void turn(int &turns, int weight)
{
    if (!__builtin_is_constant_evaluated() && (turns += weight) > hiplens_choice.turn_limit)
        pass_limit(turns);
}

HIPLENS_SCHEMA_INLINE constexpr long long within(long long extent, long long index)
{
    if (!__builtin_is_constant_evaluated() && (index < 0 || index >= extent))
        overrun();
    return index;
}

} // namespace hiplens_schema
#endif
#endif
