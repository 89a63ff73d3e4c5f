#include "scp/evaluation/plot.h"

#include <pango/pangocairo.h>

DEFINE_AUTO(cairo_t, cairo_destroy)
DEFINE_AUTO(cairo_surface_t, cairo_surface_destroy)
DEFINE_AUTO(PangoLayout, g_object_unref)
DEFINE_AUTO(PangoFontDescription, pango_font_description_free)

// Lengths are in points: the figure is six inches wide, at 300 pixels to the inch.
static const double PIXELS_PER_POINT = 300.0 / 72;
static const double WIDTH = 432, LEFT = 50, RIGHT = 414, TOP = 42, BOTTOM = 292;
static const double LEGEND_TOP = 346, LEGEND_ROW = 14, TICK = 3.5;

typedef struct {
    double red, green, blue;
} Colour;

static const Colour INK = {0.1, 0.1, 0.1}, MUTED = {0.38, 0.38, 0.38}, GRID = {0.89, 0.89, 0.89};

// Okabe and Ito's colours, which stay apart with any kind of colour vision. Markers tell the curves apart in grey.
static const Colour COLOURS[] = {{0, 0.45, 0.7}, {0.84, 0.37, 0},    {0, 0.62, 0.45}, {0.8, 0.47, 0.65},
                                 {0.9, 0.62, 0}, {0.34, 0.71, 0.91}, {0, 0, 0}};
static const struct {
    int corners;
    double turn, radius;
} MARKERS[] = {{24, 0, 2.7}, {4, 0.125, 3.3}, {3, 0, 3.7}, {4, 0, 3.5}, {3, 0.5, 3.7}};

typedef struct {
    double size;
    bool bold;
    const Colour *colour;
} Font;

static const Font TITLE = {10.5, true, &INK}, AXIS = {10, false, &INK}, BODY = {8.5, false, &INK},
                  NOTE = {8, false, &MUTED};

static const double FLUSH_LEFT = 0, CENTRED = 0.5, FLUSH_RIGHT = 1;

static void use_colour(cairo_t *canvas, const Colour *colour, double opacity)
{
    cairo_set_source_rgba(canvas, colour->red, colour->green, colour->blue, opacity);
}

// One line, centred on y, and shortened if it is longer than `room`.
static void draw_text(cairo_t *canvas, const Font *font, double x, double y, double alignment, double room,
                      const char *text)
{
    AUTO(PangoFontDescription) description = pango_font_description_from_string("DejaVu Sans, sans");
    pango_font_description_set_absolute_size(description, font->size * PANGO_SCALE);
    pango_font_description_set_weight(description, font->bold ? PANGO_WEIGHT_BOLD : PANGO_WEIGHT_NORMAL);
    AUTO(PangoLayout) layout = pango_cairo_create_layout(canvas);
    pango_context_set_round_glyph_positions(pango_layout_get_context(layout), FALSE);
    pango_layout_set_font_description(layout, description);
    pango_layout_set_single_paragraph_mode(layout, TRUE);
    pango_layout_set_width(layout, pango_units_from_double(room));
    pango_layout_set_ellipsize(layout, PANGO_ELLIPSIZE_MIDDLE);
    pango_layout_set_text(layout, text, -1);
    int width = 0, height = 0;
    pango_layout_get_size(layout, &width, &height);
    use_colour(canvas, font->colour, 1);
    cairo_move_to(canvas, x - alignment * pango_units_to_double(width), y - pango_units_to_double(height) / 2);
    pango_cairo_show_layout(canvas, layout);
    cairo_new_path(canvas);
}

static void draw_line(cairo_t *canvas, const Colour *colour, double width, double x0, double y0, double x1, double y1)
{
    use_colour(canvas, colour, 1);
    cairo_set_line_width(canvas, width);
    cairo_move_to(canvas, x0, y0);
    cairo_line_to(canvas, x1, y1);
    cairo_stroke(canvas);
}

static double x_of(int sample)
{
    return LEFT + (RIGHT - LEFT) * sample / (CURVE_SAMPLES - 1);
}

static double y_of(double sensitivity)
{
    return BOTTOM - (BOTTOM - TOP) * sensitivity;
}

static void draw_axes(cairo_t *canvas)
{
    char label[16];
    for (int tenths = 0; tenths <= 10; tenths++) {
        const double y = y_of(tenths / 10.0);
        draw_line(canvas, &GRID, 0.5, LEFT, y, RIGHT, y);
        draw_line(canvas, &INK, 0.7, LEFT - TICK, y, LEFT, y);
        snprintf(label, sizeof label, "%.1f", tenths / 10.0);
        draw_text(canvas, &BODY, LEFT - 2 * TICK, y, FLUSH_RIGHT, WIDTH, label);
    }
    for (int rate = 0; rate < FROC_RATE_COUNT; rate++) {
        const double x = x_of(rate * SAMPLES_PER_DOUBLING);
        draw_line(canvas, &GRID, 0.5, x, TOP, x, BOTTOM);
        draw_line(canvas, &INK, 0.7, x, BOTTOM, x, BOTTOM + TICK);
        snprintf(label, sizeof label, "%g", FROC_RATES[rate]);
        draw_text(canvas, &BODY, x, BOTTOM + 11, CENTRED, WIDTH, label);
    }
    draw_line(canvas, &INK, 0.7, LEFT, TOP, LEFT, BOTTOM);
    draw_line(canvas, &INK, 0.7, LEFT, BOTTOM, RIGHT, BOTTOM);
    draw_text(canvas, &AXIS, (LEFT + RIGHT) / 2, BOTTOM + 26, CENTRED, WIDTH, "False positives per scan");
    cairo_save(canvas);
    cairo_rotate(canvas, -G_PI / 2);
    draw_text(canvas, &AXIS, -(TOP + BOTTOM) / 2, LEFT - 34, CENTRED, WIDTH, "Sensitivity");
    cairo_restore(canvas);
}

static const Colour *colour_of(size_t detector)
{
    return &COLOURS[detector % COUNT_OF(COLOURS)];
}

static void draw_marker(cairo_t *canvas, size_t detector, double x, double y)
{
    const size_t shape = detector % COUNT_OF(MARKERS);
    for (int corner = 0; corner < MARKERS[shape].corners; corner++) {
        const double angle = 2 * G_PI * (MARKERS[shape].turn + (double)corner / MARKERS[shape].corners);
        cairo_line_to(canvas, x + MARKERS[shape].radius * sin(angle), y - MARKERS[shape].radius * cos(angle));
    }
    cairo_close_path(canvas);
    cairo_set_source_rgb(canvas, 1, 1, 1);
    cairo_set_line_width(canvas, 1);
    cairo_stroke_preserve(canvas);
    use_colour(canvas, colour_of(detector), 1);
    cairo_fill(canvas);
}

static void draw_band(cairo_t *canvas, size_t detector, const CurveEstimate *curve)
{
    for (int i = 0; i < CURVE_SAMPLES; i++)
        cairo_line_to(canvas, x_of(i), y_of(curve->sensitivity[i].high));
    for (int i = CURVE_SAMPLES; i-- > 0;)
        cairo_line_to(canvas, x_of(i), y_of(curve->sensitivity[i].low));
    use_colour(canvas, colour_of(detector), 0.14);
    cairo_fill(canvas);
}

static const double CURVE_WIDTH = 1.4;

static void draw_curve(cairo_t *canvas, size_t detector, const CurveEstimate *curve)
{
    for (int i = 0; i < CURVE_SAMPLES; i++)
        cairo_line_to(canvas, x_of(i), y_of(curve->sensitivity[i].value));
    use_colour(canvas, colour_of(detector), 1);
    cairo_set_line_width(canvas, CURVE_WIDTH);
    cairo_stroke(canvas);
    for (int i = 0; i < CURVE_SAMPLES; i += SAMPLES_PER_DOUBLING)
        draw_marker(canvas, detector, x_of(i), y_of(curve->sensitivity[i].value));
}

// The legend is a table below the axes, where it can hide no curve.
static void draw_legend_row(cairo_t *canvas, size_t detector, const Score *score, ScoreKind kind)
{
    const double y = LEGEND_TOP + LEGEND_ROW * (double)(detector + 1), label_x = LEFT + 28;
    const double nodules_x = RIGHT - 128;
    const Estimate *mean = &score->curves[kind].score;
    AUTO_FREE char *figures = g_strdup_printf("%.3f (%.3f–%.3f)", mean->value, mean->low, mean->high);
    AUTO_FREE char *nodules = g_strdup_printf("%u", score->found[kind]->nodules->len);
    draw_line(canvas, colour_of(detector), CURVE_WIDTH, LEFT, y, LEFT + 22, y);
    draw_marker(canvas, detector, LEFT + 11, y);
    draw_text(canvas, &BODY, label_x, y, FLUSH_LEFT, nodules_x - label_x - 36, score->detector->label);
    draw_text(canvas, &BODY, nodules_x, y, FLUSH_RIGHT, WIDTH, nodules);
    draw_text(canvas, &BODY, RIGHT, y, FLUSH_RIGHT, WIDTH, figures);
    if (detector == 0) {
        draw_text(canvas, &NOTE, LEFT, LEGEND_TOP - 2, FLUSH_LEFT, WIDTH, "Detector");
        draw_text(canvas, &NOTE, nodules_x, LEGEND_TOP - 2, FLUSH_RIGHT, WIDTH, "Nodules");
        draw_text(canvas, &NOTE, RIGHT, LEGEND_TOP - 2, FLUSH_RIGHT, WIDTH, "Score (95% interval)");
        draw_line(canvas, &MUTED, 0.4, LEFT, LEGEND_TOP + 5, RIGHT, LEGEND_TOP + 5);
    }
}

static void draw_heading(cairo_t *canvas, const Score *score, ScoreKind kind)
{
    const unsigned scans = score->whole->scans->len;
    AUTO_FREE char *note = g_strdup_printf("%s %u scan%s; bands are 95%% bootstrap intervals",
                                           kind == SCORE_POOLED ? "False positives counted on" : "LUNA16's rules on",
                                           scans, scans == 1 ? "" : "s");
    draw_text(canvas, &TITLE, LEFT, 14, FLUSH_LEFT, WIDTH,
              kind == SCORE_POOLED ? "Lung nodule detection: pooled FROC" : "Lung nodule detection: FROC");
    draw_text(canvas, &NOTE, LEFT, 28, FLUSH_LEFT, RIGHT - LEFT, note);
}

bool plot_write(const GPtrArray *scores, ScoreKind kind, const char *path, Error *error)
{
    const double height = LEGEND_TOP + LEGEND_ROW * (scores->len + 1);
    AUTO(cairo_surface_t) surface = cairo_image_surface_create(
        CAIRO_FORMAT_RGB24, (int)lround(WIDTH * PIXELS_PER_POINT), (int)lround(height * PIXELS_PER_POINT));
    AUTO(cairo_t) canvas = cairo_create(surface);
    cairo_scale(canvas, PIXELS_PER_POINT, PIXELS_PER_POINT);
    cairo_set_line_join(canvas, CAIRO_LINE_JOIN_ROUND);
    cairo_set_source_rgb(canvas, 1, 1, 1);
    cairo_paint(canvas);

    Score *const *each = (Score *const *)scores->pdata;
    draw_heading(canvas, each[0], kind);
    draw_axes(canvas);
    for (size_t i = 0; i < scores->len; i++)
        draw_band(canvas, i, &each[i]->curves[kind]);
    for (size_t i = scores->len; i-- > 0;) { // The first detector ends up on top.
        draw_curve(canvas, i, &each[i]->curves[kind]);
        draw_legend_row(canvas, i, each[i], kind);
    }
    const cairo_status_t status = cairo_surface_write_to_png(surface, path);
    return status == CAIRO_STATUS_SUCCESS
           || FAIL(error, ERROR_SYSTEM, "cannot write %s: %s", path, cairo_status_to_string(status));
}
