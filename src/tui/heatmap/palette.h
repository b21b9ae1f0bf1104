/* Maps a layer's numbers to tones and symbols, and draws the legend. */
#pragma once

#include "tui/term/draw.h"

typedef enum {
    PALETTE_GRADES,
    PALETTE_VALUES,
    PALETTE_WRITERS, /* the block, wave or lane number plus 1; NaN if unwritten */
    PALETTE_READS,   /* 1 where an element was read */
    PALETTE_USES,    /* 1 where an origin used one */
} PaletteKind;

/* The float that stands for an unwritten element. It is the NaN that sorts above every other. */
enum {
    PALETTE_UNWRITTEN_BITS = 0x7fffffff
};

typedef struct {
    PaletteKind kind;
    double low; /* the range, for PALETTE_VALUES */
    double high;
    bool has_unwritten; /* some of those values are PALETTE_UNWRITTEN_BITS */
    unsigned grades;    /* for PALETTE_GRADES: a bit for each tone that is in view */
} Palette;

/* A palette whose range covers the finite values. */
Palette palette_for_values(const float *values, int64_t count);

Palette palette_for_grades(const float *grades, int64_t count);

Tone palette_tone(const Palette *palette, float value);

/* The character that shows the value on terminals with few or no colours. */
char palette_symbol(const Palette *palette, float value);

/* The legend names every colour that is in view, on as many lines as that takes. */
int palette_legend_height(const Palette *palette, int width);

/* Removes the lines that it used from `area`. */
void palette_draw_legend(const Palette *palette, Rect *area);
