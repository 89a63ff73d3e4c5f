#include "scp/results/liver/pages.h"

#include "analysis/core/parallel.h"
#include "scp/results/pictures/blocks.h"

// Where the posterior's deviation is more than this, the outline is drawn as uncertain.
static const double UNCERTAIN_MM = 5;
static const double SURROUNDINGS_MM = 50;
enum { SECTION_COLUMNS = 3, SECTION_ROWS = 2, SECTIONS = SECTION_COLUMNS * SECTION_ROWS };

typedef enum { AXIAL, CORONAL, SAGITTAL, PLANES } Plane;
static const char *const PLANE_NAMES[PLANES] = {"Axial", "Coronal", "Sagittal"};

// Across the plane, and its width and height, as axes of the patient.
static const int PLANE_AXES[PLANES][3] = {{2, 0, 1}, {1, 0, 2}, {0, 1, 2}};

typedef struct {
    Canvas *canvas;
    const Subject *subject;
    Vec3 low_mm, high_mm; // The liver's box.
} Sheet;

// What is drawn in one box.
typedef struct {
    Plane plane;
    View view;
    Outline *outline;
    double *deviations_mm; // At the points of one loop after another.
} Section;

static void section_clear(void *item)
{
    Section *section = item;
    outline_destroy(section->outline);
    g_free(section->deviations_mm);
}

static void trace(const View *view, cairo_t *cairo, const Loop *loop, size_t first, size_t last)
{
    for (size_t i = first; i <= last; i++) {
        const Point point = view_point(view, loop->points_mm[i % loop->count]);
        cairo_line_to(cairo, point.x, point.y);
    }
}

// An uncertain stretch is dashed, as many reading monitors show no colour, and lies on a band of one deviation to
// either side.
static void draw_loop(const View *view, Canvas *canvas, const Loop *loop, const double *deviations_mm)
{
    cairo_t *cairo = canvas->cairo;
    cairo_push_group(cairo);
    canvas_colour(canvas, ORANGE);
    for (size_t i = 0; i < loop->count; i++) {
        if (deviations_mm[i] <= UNCERTAIN_MM)
            continue;
        const Point point = view_point(view, loop->points_mm[i]);
        cairo_arc(cairo, point.x, point.y, deviations_mm[i] / view->pixel_mm, 0, 2 * G_PI);
        cairo_fill(cairo);
    }
    cairo_pop_group_to_source(cairo);
    cairo_paint_with_alpha(cairo, 0.3);
    for (size_t first = 0, end = 0; first < loop->count; first = end) {
        const bool uncertain = deviations_mm[first] > UNCERTAIN_MM;
        while (end < loop->count && (deviations_mm[end] > UNCERTAIN_MM) == uncertain)
            end++;
        trace(view, cairo, loop, first, end);
        cairo_set_dash(cairo, (double[]){6, 6}, uncertain ? 2 : 0, 0);
        canvas_stroke(canvas, uncertain ? ORANGE : YELLOW, 1.6);
    }
}

static View view_of(const Sheet *sheet, Box box, Plane plane, double share)
{
    const int *axes = PLANE_AXES[plane];
    const Vec3 size_mm = vec3_sub(sheet->high_mm, sheet->low_mm);
    Vec3 centre_mm = vec3_along(sheet->low_mm, size_mm, 0.5);
    centre_mm.at[axes[0]] = sheet->low_mm.at[axes[0]] + share * size_mm.at[axes[0]];
    const double span_mm =
        fmax(size_mm.at[axes[2]] + SURROUNDINGS_MM, (size_mm.at[axes[1]] + SURROUNDINGS_MM) * box.height / box.width);
    if (plane != AXIAL)
        return (plane == CORONAL ? view_coronal : view_sagittal)(box, centre_mm, span_mm);
    const CtSeries *series = sheet->subject->series;
    const Vec3 way_mm = vec3_sub(ct_series_nearest_slice(series, centre_mm)->grid.origin_mm, centre_mm);
    return view_axial(box, vec3_along(centre_mm, series->normal, vec3_dot(way_mm, series->normal)), series->normal,
                      span_mm);
}

static GArray *sections_create(void)
{
    GArray *sections = g_array_new(FALSE, FALSE, sizeof(Section));
    g_array_set_clear_func(sections, section_clear);
    return sections;
}

// It lies `share` of the way through the liver.
static void sections_add(GArray *sections, const Sheet *sheet, Box box, Plane plane, double share)
{
    const Section section = {.plane = plane, .view = view_of(sheet, box, plane, share)};
    g_array_append_val(sections, section);
}

static bool section_trace(Section *section, const LiverFindings *liver, Error *error)
{
    const Outline *outline = section->outline =
        outline_trace(liver->mask, section->view.centre_mm, view_normal(&section->view), error);
    if (!outline)
        return false;
    GArray *deviations_mm = g_array_new(FALSE, FALSE, sizeof(double));
    for (size_t loop = 0; loop < outline->count; loop++)
        for (size_t i = 0; i < outline->loops[loop].count; i++)
            g_array_append_vals(deviations_mm, &(double){liver_deviation_at(liver, outline->loops[loop].points_mm[i])},
                                1);
    section->deviations_mm = (double *)g_array_free(deviations_mm, FALSE);
    return true;
}

static void section_draw(const Section *section, const Sheet *sheet)
{
    Canvas *canvas = sheet->canvas;
    const CtSeries *series = sheet->subject->series;
    const View *view = &section->view;
    const Box box = view->box;
    view_draw_scan(view, canvas, series->volume, SOFT_TISSUE_WINDOW);
    cairo_save(canvas->cairo);
    cairo_rectangle(canvas->cairo, box.x, box.y, box.width, box.height);
    cairo_clip(canvas->cairo);
    const double *deviations_mm = section->deviations_mm;
    for (size_t i = 0; i < section->outline->count; i++) {
        draw_loop(view, canvas, &section->outline->loops[i], deviations_mm);
        deviations_mm += section->outline->loops[i].count;
    }
    cairo_restore(canvas->cairo);
    view_draw_sides(view, canvas, CAPTION.size);
    view_draw_scale(view, canvas);
    const Box caption = {box.x + GUTTER, box.y + GUTTER, box.width / 2 - 2 * GUTTER, 22};
    if (section->plane == AXIAL)
        canvas_text(canvas, caption, CAPTION, "Image %d",
                    ct_series_nearest_slice(series, view->centre_mm)->image_number);
    else
        canvas_text(canvas, caption, CAPTION, "%s", PLANE_NAMES[section->plane]);
}

static bool sections_draw(GArray *sections, const Sheet *sheet, Error *error)
{
    Failure failure = failure_none(error);
    // Pages are drawn side by side, and threads that have none help here.
#pragma omp taskloop grainsize(1) shared(failure)
    for (guint i = 0; i < sections->len; i++) {
        Error cause;
        if (!section_trace(&g_array_index(sections, Section, i), sheet->subject->findings->liver, &cause))
            failure_record(&failure, i, &cause);
    }
    if (failure_happened(&failure))
        return false;
    for (guint i = 0; i < sections->len; i++)
        section_draw(&g_array_index(sections, Section, i), sheet);
    return true;
}

static Box cell(Box room, int columns, int rows, int index)
{
    const double width = floor((room.width + GUTTER) / columns), height = floor((room.height + GUTTER) / rows);
    const int column = index % columns, row = index / columns;
    return (Box){room.x + column * width, room.y + row * height, width - GUTTER, height - GUTTER};
}

static void draw_legend(Canvas *canvas, Box box)
{
    canvas_text(
        canvas, box, (Pen){.size = 16, .colour = canvas->theme->faint, .wrap = true},
        "Solid outline: the shape model is sure of it to %.0f mm (one standard deviation). Dashed, on a band as "
        "wide as its doubt: check it there first.",
        UNCERTAIN_MM);
}

static bool draw_summary(const Sheet *sheet, Box room, Error *error)
{
    // The sagittal section passes through the right lobe.
    static const double SHARES[PLANES] = {0.6, 0.5, 0.3};
    Canvas *canvas = sheet->canvas;
    block_banner(canvas, &room, sheet->subject, "");
    AUTO(GArray) sections = sections_create();
    for (Plane plane = 0; plane < PLANES; plane++)
        sections_add(sections, sheet, cell(room, 2, 2, plane), plane, SHARES[plane]);
    if (!sections_draw(sections, sheet, error))
        return false;
    Box words = cell(room, 2, 2, PLANES);
    room_take(&words, GUTTER);
    AUTO_FREE char *notes = notes_join(sheet->subject->notes, NOTE_REVIEW | NOTE_FIGURES, "");
    block_warnings(canvas, &words, sheet->subject);
    const Pen pen = {.size = 20, .colour = canvas->theme->ink, .wrap = true};
    room_take(&words, canvas_text(canvas, (Box){words.x, words.y, words.width, words.height / 2}, pen, "%s", notes));
    draw_legend(canvas, words);
    return true;
}

// From the head down, from the front to the back, and from the right to the left.
static bool draw_plane(const Sheet *sheet, Box room, Plane plane, Error *error)
{
    canvas_text(sheet->canvas, room_take(&room, 30),
                (Pen){.size = 22, .colour = sheet->canvas->theme->ink, .bold = true}, "%s  ·  %s sections",
                sheet->subject->headline, PLANE_NAMES[plane]);
    draw_legend(sheet->canvas, room_take(&room, 22));
    AUTO(GArray) sections = sections_create();
    for (int i = 0; i < SECTIONS; i++) {
        const double share = (i + 0.5) / SECTIONS;
        sections_add(sections, sheet, cell(room, SECTION_COLUMNS, SECTION_ROWS, i), plane,
                     plane == AXIAL ? 1 - share : share);
    }
    return sections_draw(sections, sheet, error);
}

bool liver_page_draw(Canvas *canvas, const Subject *subject, int index, Error *error)
{
    Sheet sheet = {.canvas = canvas, .subject = subject};
    grid_bounds(&subject->findings->liver->mask->grid, &sheet.low_mm, &sheet.high_mm);
    const Box room = {PAGE_MARGIN, PAGE_TOP, PAGE_WIDTH - 2 * PAGE_MARGIN, PAGE_HEIGHT - PAGE_TOP - PAGE_FOOT};
    page_draw_frame(canvas, subject);
    return index == 0 ? draw_summary(&sheet, room, error) : draw_plane(&sheet, room, index - 1, error);
}
