#include "tui/heatmap/palette.h"

#include "verify/comparison.h"

#include <math.h>
#include <string.h>

/* Each row gives the lowest grade of a tone. */
static const struct {
    uint8_t grade;
    Tone tone;
    const char *name;
} grade_tones[] = {
    {GRADE_EXACT, TONE_EXACT, "exact"},
    {GRADE_EXACT + 1, TONE_WITHIN, "within"},
    {GRADE_LIMIT - GRADES_PER_DECADE / 3, TONE_CLOSE, "close"},
    {GRADE_EXCUSED, TONE_EXCUSED, "excused"},
    {GRADE_WRONG, TONE_OVER_1, "over 1x"},
    {GRADE_LIMIT + 1 + GRADES_PER_DECADE, TONE_OVER_10, "10x"},
    {GRADE_LIMIT + 1 + 2 * GRADES_PER_DECADE, TONE_OVER_100, "100x"},
    {GRADE_LIMIT + 1 + 3 * GRADES_PER_DECADE, TONE_OVER_1000, "1000x"},
    {GRADE_NON_FINITE, TONE_NON_FINITE, "NaN or Inf"},
    {GRADE_UNWRITTEN, TONE_UNWRITTEN, "unwritten"},
};

static const char rising_symbols[] = ".:-=+*#%@", signed_symbols[] = "V=~-.+*#@";
static const char writer_symbols[] = G_CSET_DIGITS G_CSET_a_2_z;

Palette palette_for_values(const float *values, int64_t count)
{
    float low = INFINITY, high = -INFINITY;
    for (int64_t i = 0; i < count; i++) {
        if (isfinite(values[i])) {
            low = MIN(low, values[i]);
            high = MAX(high, values[i]);
        }
    }
    if (low > high)
        low = high = 0;
    if (low < 0 && high > 0)
        low = -(high = MAX(high, -low));
    return (Palette){.kind = PALETTE_VALUES, .low = low, .high = high};
}

Palette palette_for_grades(const float *grades, int64_t count)
{
    Palette palette = {.kind = PALETTE_GRADES};
    for (int64_t i = 0; i < count; i++) {
        Tone tone = palette_tone(&palette, grades[i]);
        /* Without colours, the passing grades share one symbol. */
        palette.grades |= 1U << (tone < TONE_OVER_1 && !theme_is_rich() ? TONE_WITHIN : tone);
    }
    return palette;
}

static bool is_signed(const Palette *palette)
{
    return palette->low < 0 && palette->high > 0;
}

static bool is_unwritten(const Palette *palette, float value)
{
    return palette->has_unwritten && bits_of_float(value) == PALETTE_UNWRITTEN_BITS;
}

static int ramp_step(const Palette *palette, float value)
{
    double span = palette->high - palette->low;
    double step = span > 0 ? (value - palette->low) / span * RAMP_STEPS : RAMP_STEPS * (value != 0);
    return (int)CLAMP(step, 0, RAMP_STEPS - 1);
}

Tone palette_tone(const Palette *palette, float value)
{
    int row = 0;
    switch (palette->kind) {
    case PALETTE_GRADES:
        while (row + 1 < (int)G_N_ELEMENTS(grade_tones) && value >= grade_tones[row + 1].grade)
            row++;
        return grade_tones[row].tone;
    case PALETTE_WRITERS:
        /* Each pass through the tones shifts by 5, so that blocks a multiple of WRITER_TONES apart,
         * as in neighbouring rows of a grid, differ in colour. */
        row = isnan(value) ? 0 : (int)value - 1;
        return isnan(value) ? TONE_UNWRITTEN
                            : TONE_WRITER + (row + row / WRITER_TONES * 5) % WRITER_TONES;
    case PALETTE_READS:
    case PALETTE_USES:
        return value ? TONE_READ : TONE_EXACT;
    default:
        if (!isfinite(value))
            return is_unwritten(palette, value) ? TONE_UNWRITTEN : TONE_NON_FINITE;
        return (is_signed(palette) ? TONE_SIGNED : TONE_RISING) + ramp_step(palette, value);
    }
}

char palette_symbol(const Palette *palette, float value)
{
    switch (palette->kind) {
    case PALETTE_GRADES:
        return comparison_grade_symbol((uint8_t)value);
    case PALETTE_WRITERS:
        return isnan(value) ? 'U' : writer_symbols[((int)value - 1) % strlen(writer_symbols)];
    case PALETTE_READS:
    case PALETTE_USES:
        return value ? 'R' : '.';
    default:
        if (!isfinite(value))
            return is_unwritten(palette, value) ? 'U' : 'N';
        return (is_signed(palette) ? signed_symbols : rising_symbols)[ramp_step(palette, value)];
    }
}

static void draw_swatch(const Palette *palette, Pen *pen, float value, int width)
{
    char symbol[] = {theme_is_rich() ? ' ' : palette_symbol(palette, value), 0};
    for (int i = 0; i < width; i++)
        pen_ink(pen, theme_tone(palette_tone(palette, value), false), symbol);
}

static void draw_entry(const Palette *palette, Pen *pen, float value, const char *name, bool roomy)
{
    draw_swatch(palette, pen, value, roomy && theme_is_rich() ? 2 : 1);
    pen_print(pen, STYLE_FAINT, roomy || !theme_is_rich() ? " %s" : "%s", name);
    pen_skip(pen, 1 + roomy);
}

/* Returns the number of lines. Nothing is drawn below `area`, so an empty one measures. */
static int draw_grades(const Palette *palette, Rect area)
{
    int lines = 1, used = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(grade_tones); i++) {
        if (!(palette->grades & 1U << grade_tones[i].tone))
            continue;
        int width = 2 + theme_is_rich() + (int)strlen(grade_tones[i].name);
        if (used && used + width > area.width) {
            lines++;
            used = 0;
        }
        Pen pen = pen_at(area, lines - 1);
        pen_skip(&pen, used);
        draw_entry(palette, &pen, grade_tones[i].grade, grade_tones[i].name, true);
        used += width + 2;
    }
    return lines;
}

static void draw_values(const Palette *palette, Pen *pen)
{
    bool roomy = pen_room(pen) >= (palette->has_unwritten ? 68 : 54);
    pen_print(pen, STYLE_FAINT, "%s ", draw_number(palette->low, 3, 10).text);
    double step = (palette->high - palette->low) / RAMP_STEPS;
    for (int i = 0; i < RAMP_STEPS; i++)
        draw_swatch(palette, pen, (float)(palette->low + step * (i + 0.5)),
                    1 + (roomy && theme_is_rich()));
    pen_print(pen, STYLE_FAINT, " %s  ", draw_number(palette->high, 3, 10).text);
    draw_entry(palette, pen, NAN, roomy ? "NaN or Inf" : "NaN", roomy);
    if (palette->has_unwritten)
        draw_entry(&(Palette){.kind = PALETTE_GRADES}, pen, GRADE_UNWRITTEN, "unwritten", roomy);
}

int palette_legend_height(const Palette *palette, int width)
{
    return draw_grades(palette, (Rect){.width = width});
}

void palette_draw_legend(const Palette *palette, Rect *area)
{
    Rect lines = rect_take_top(area, palette_legend_height(palette, area->width));
    Pen pen = pen_at(lines, 0);
    if (palette->kind == PALETTE_GRADES) {
        draw_grades(palette, lines);
    } else if (palette->kind == PALETTE_READS) {
        draw_entry(palette, &pen, 1, "read by that thread", true);
        draw_entry(palette, &pen, 0, "not read", true);
    } else if (palette->kind == PALETTE_USES) {
        draw_entry(palette, &pen, 1, "used", true);
        draw_entry(palette, &pen, 0, "not used", true);
    } else if (palette->kind == PALETTE_WRITERS) {
        for (int writer = 0; writer < 4; writer++)
            draw_entry(palette, &pen, writer + 1, text_short("%d", writer).text, true);
        pen_text(&pen, STYLE_FAINT, "and so on  ");
        draw_entry(palette, &pen, NAN, "none", true);
    } else {
        draw_values(palette, &pen);
    }
}
