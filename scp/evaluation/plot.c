#include "scp/evaluation/plot.h"

#include "scp/results/pictures/canvas.h"

// Lengths are in points: the figure is six inches wide, at 300 pixels to the inch.
static const double PIXELS_PER_POINT = 300.0 / 72;
static const double WIDTH = 432, LEFT = 50, RIGHT = 414, TOP = 42, BOTTOM = 292;
static const double LEGEND_TOP = 346, LEGEND_ROW = 14, TICK = 3.5;

#define PAPER ((Colour)0xffffff)
#define INK ((Colour)0x1a1a1a)
#define MUTED ((Colour)0x616161)
#define GRID ((Colour)0xe3e3e3)

// Okabe and Ito's colours, which stay apart with any kind of colour vision. Markers tell the curves apart in grey.
static const Colour COLOURS[] = {0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7, 0xe69f00, 0x56b4e9, 0x000000};
static const struct {
    int corners;
    double turn, radius;
} MARKERS[] = {{24, 0, 2.7}, {4, 0.125, 3.3}, {3, 0, 3.7}, {4, 0, 3.5}, {3, 0.5, 3.7}};

static const Pen TITLE = {.size = 10.5, .colour = INK, .bold = true}, AXIS = {.size = 10, .colour = INK},
                 BODY = {.size = 8.5, .colour = INK}, NOTE = {.size = 8, .colour = MUTED};

// One line, centred on y, and shortened if it is longer than `room`. The canvas lays text out in pixels.
static void draw_text(Canvas *canvas, Pen pen, double x, double y, PangoAlignment align, double room, const char *text)
{
    const double left = x - (align == PANGO_ALIGN_RIGHT ? room : align == PANGO_ALIGN_CENTER ? room / 2 : 0);
    pen.size *= PIXELS_PER_POINT;
    pen.align = align;
    cairo_save(canvas->cairo);
    cairo_scale(canvas->cairo, 1 / PIXELS_PER_POINT, 1 / PIXELS_PER_POINT);
    canvas_text(canvas, (Box){left * PIXELS_PER_POINT, y * PIXELS_PER_POINT, room * PIXELS_PER_POINT, 0}, pen, "%s",
                text);
    cairo_restore(canvas->cairo);
}

static void draw_line(Canvas *canvas, Colour colour, double width, double x0, double y0, double x1, double y1)
{
    canvas_colour(canvas, colour);
    cairo_set_line_width(canvas->cairo, width);
    cairo_move_to(canvas->cairo, x0, y0);
    cairo_line_to(canvas->cairo, x1, y1);
    cairo_stroke(canvas->cairo);
}

static double x_of(int sample)
{
    return LEFT + (RIGHT - LEFT) * sample / (CURVE_SAMPLES - 1);
}

static double y_of(double sensitivity)
{
    return BOTTOM - (BOTTOM - TOP) * sensitivity;
}

static void draw_axes(Canvas *canvas)
{
    char label[16];
    for (int tenths = 0; tenths <= 10; tenths++) {
        const double y = y_of(tenths / 10.0);
        draw_line(canvas, GRID, 0.5, LEFT, y, RIGHT, y);
        draw_line(canvas, INK, 0.7, LEFT - TICK, y, LEFT, y);
        snprintf(label, sizeof label, "%.1f", tenths / 10.0);
        draw_text(canvas, BODY, LEFT - 2 * TICK, y, PANGO_ALIGN_RIGHT, WIDTH, label);
    }
    for (int rate = 0; rate < FROC_RATE_COUNT; rate++) {
        const double x = x_of(rate * SAMPLES_PER_DOUBLING);
        draw_line(canvas, GRID, 0.5, x, TOP, x, BOTTOM);
        draw_line(canvas, INK, 0.7, x, BOTTOM, x, BOTTOM + TICK);
        snprintf(label, sizeof label, "%g", FROC_RATES[rate]);
        draw_text(canvas, BODY, x, BOTTOM + 11, PANGO_ALIGN_CENTER, WIDTH, label);
    }
    draw_line(canvas, INK, 0.7, LEFT, TOP, LEFT, BOTTOM);
    draw_line(canvas, INK, 0.7, LEFT, BOTTOM, RIGHT, BOTTOM);
    draw_text(canvas, AXIS, (LEFT + RIGHT) / 2, BOTTOM + 26, PANGO_ALIGN_CENTER, WIDTH, "False positives per scan");
    cairo_save(canvas->cairo);
    cairo_rotate(canvas->cairo, -G_PI / 2);
    draw_text(canvas, AXIS, -(TOP + BOTTOM) / 2, LEFT - 34, PANGO_ALIGN_CENTER, WIDTH, "Sensitivity");
    cairo_restore(canvas->cairo);
}

static Colour colour_of(size_t detector)
{
    return COLOURS[detector % COUNT_OF(COLOURS)];
}

static void draw_marker(Canvas *canvas, size_t detector, double x, double y)
{
    const size_t shape = detector % COUNT_OF(MARKERS);
    for (int corner = 0; corner < MARKERS[shape].corners; corner++) {
        const double angle = 2 * G_PI * (MARKERS[shape].turn + (double)corner / MARKERS[shape].corners);
        cairo_line_to(canvas->cairo, x + MARKERS[shape].radius * sin(angle), y - MARKERS[shape].radius * cos(angle));
    }
    cairo_close_path(canvas->cairo);
    canvas_colour(canvas, PAPER);
    cairo_set_line_width(canvas->cairo, 1);
    cairo_stroke_preserve(canvas->cairo);
    canvas_colour(canvas, colour_of(detector));
    cairo_fill(canvas->cairo);
}

static void draw_band(Canvas *canvas, size_t detector, const CurveEstimate *curve)
{
    for (int i = 0; i < CURVE_SAMPLES; i++)
        cairo_line_to(canvas->cairo, x_of(i), y_of(curve->sensitivity[i].high));
    for (int i = CURVE_SAMPLES; i-- > 0;)
        cairo_line_to(canvas->cairo, x_of(i), y_of(curve->sensitivity[i].low));
    canvas_colour(canvas, colour_of(detector));
    cairo_clip(canvas->cairo);
    cairo_paint_with_alpha(canvas->cairo, 0.14);
    cairo_reset_clip(canvas->cairo);
}

static const double CURVE_WIDTH = 1.4;

static void draw_curve(Canvas *canvas, size_t detector, const CurveEstimate *curve)
{
    for (int i = 0; i < CURVE_SAMPLES; i++)
        cairo_line_to(canvas->cairo, x_of(i), y_of(curve->sensitivity[i].value));
    canvas_colour(canvas, colour_of(detector));
    cairo_set_line_width(canvas->cairo, CURVE_WIDTH);
    cairo_stroke(canvas->cairo);
    for (int i = 0; i < CURVE_SAMPLES; i += SAMPLES_PER_DOUBLING)
        draw_marker(canvas, detector, x_of(i), y_of(curve->sensitivity[i].value));
}

// The legend is a table below the axes, where it can hide no curve.
static void draw_legend_row(Canvas *canvas, size_t detector, const Score *score, ScoreKind kind)
{
    const double y = LEGEND_TOP + LEGEND_ROW * (double)(detector + 1), label_x = LEFT + 28;
    const double nodules_x = RIGHT - 128;
    const Estimate *mean = &score->curves[kind].score;
    AUTO_FREE char *figures = g_strdup_printf("%.3f (%.3f–%.3f)", mean->value, mean->low, mean->high);
    AUTO_FREE char *nodules = g_strdup_printf("%u", score->found[kind]->nodules->len);
    draw_line(canvas, colour_of(detector), CURVE_WIDTH, LEFT, y, LEFT + 22, y);
    draw_marker(canvas, detector, LEFT + 11, y);
    draw_text(canvas, BODY, label_x, y, PANGO_ALIGN_LEFT, nodules_x - label_x - 36, score->detector->label);
    draw_text(canvas, BODY, nodules_x, y, PANGO_ALIGN_RIGHT, WIDTH, nodules);
    draw_text(canvas, BODY, RIGHT, y, PANGO_ALIGN_RIGHT, WIDTH, figures);
    if (detector == 0) {
        draw_text(canvas, NOTE, LEFT, LEGEND_TOP - 2, PANGO_ALIGN_LEFT, WIDTH, "Detector");
        draw_text(canvas, NOTE, nodules_x, LEGEND_TOP - 2, PANGO_ALIGN_RIGHT, WIDTH, "Nodules");
        draw_text(canvas, NOTE, RIGHT, LEGEND_TOP - 2, PANGO_ALIGN_RIGHT, WIDTH, "Score (95% interval)");
        draw_line(canvas, MUTED, 0.4, LEFT, LEGEND_TOP + 5, RIGHT, LEGEND_TOP + 5);
    }
}

static void draw_heading(Canvas *canvas, const Score *score, ScoreKind kind)
{
    const unsigned scans = score->whole->scans->len;
    AUTO_FREE char *note = g_strdup_printf("%s %u scan%s; bands are 95%% bootstrap intervals",
                                           kind == SCORE_POOLED ? "False positives counted on" : "LUNA16's rules on",
                                           scans, scans == 1 ? "" : "s");
    draw_text(canvas, TITLE, LEFT, 14, PANGO_ALIGN_LEFT, WIDTH,
              kind == SCORE_POOLED ? "Lung nodule detection: pooled FROC" : "Lung nodule detection: FROC");
    draw_text(canvas, NOTE, LEFT, 28, PANGO_ALIGN_LEFT, RIGHT - LEFT, note);
}

bool plot_write(const GPtrArray *scores, ScoreKind kind, const char *path, Error *error)
{
    const double height = LEGEND_TOP + LEGEND_ROW * (scores->len + 1);
    AUTO(Canvas) canvas = canvas_create((int)lround(WIDTH * PIXELS_PER_POINT), (int)lround(height * PIXELS_PER_POINT));
    cairo_scale(canvas->cairo, PIXELS_PER_POINT, PIXELS_PER_POINT);
    canvas_colour(canvas, PAPER);
    cairo_paint(canvas->cairo);

    Score *const *each = (Score *const *)scores->pdata;
    draw_heading(canvas, each[0], kind);
    draw_axes(canvas);
    for (size_t i = 0; i < scores->len; i++)
        draw_band(canvas, i, &each[i]->curves[kind]);
    for (size_t i = scores->len; i-- > 0;) { // The first detector ends up on top.
        draw_curve(canvas, i, &each[i]->curves[kind]);
        draw_legend_row(canvas, i, each[i], kind);
    }
    const cairo_status_t status = cairo_surface_write_to_png(cairo_get_target(canvas->cairo), path);
    return status == CAIRO_STATUS_SUCCESS
           || FAIL(error, ERROR_SYSTEM, "cannot write %s: %s", path, cairo_status_to_string(status));
}
