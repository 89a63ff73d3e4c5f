// The first page: the outcome, a table of what was found, where it lies, and what limits the result.
#include "scp/results/lung_json.h"
#include "scp/results/pictures/pages.h"

enum { ROWS_A_PAGE = 15, ROW_HEIGHT = 33, PADDING = 16, TYPE_COLUMN = 3, DIAMETER_COLUMN = 4 };

static const Box BANNER = {PAGE_MARGIN, PAGE_TOP, PAGE_WIDTH - 2 * PAGE_MARGIN, 104};
static const Box TABLE = {PAGE_MARGIN, 180, 792, 560};
static const Box OVERVIEW = {816, 180, 448, 560};
static const Box NOTES = {PAGE_MARGIN, 756, PAGE_WIDTH - 2 * PAGE_MARGIN, 210};

static const Window OVERVIEW_WINDOW = {-380, 1200};

// Outcomes differ in brightness, sign and words too, as many reading monitors show no colour.
static const struct {
    Colour ground, ink;
    const char *sign;
} LOOKS[] = {
    [OUTCOME_FINDINGS] = {PALE_BLUE, BLACK, "◉"},
    [OUTCOME_NONE] = {DEEP_GREEN, WHITE, "✓"},
    [OUTCOME_NONE_BUT_LIMITED] = {ORANGE, BLACK, "⚠"},
    [OUTCOME_NOT_ANALYSED] = {RED, WHITE, "✕"},
};

static const struct {
    const char *title, *unit;
    double width;
    PangoAlignment align;
} COLUMNS[] = {
    {"No.", "", 36, PANGO_ALIGN_LEFT},         {"Lung", "", 88, PANGO_ALIGN_LEFT},
    {"Image", "", 56, PANGO_ALIGN_LEFT},       {"Type", "", 162, PANGO_ALIGN_LEFT},
    {"Diameter", "mm", 72, PANGO_ALIGN_RIGHT}, {"Core", "mm", 56, PANGO_ALIGN_RIGHT},
    {"Axes", "mm", 128, PANGO_ALIGN_RIGHT},    {"Volume", "mm³", 80, PANGO_ALIGN_RIGHT},
    {"Certainty", "%", 82, PANGO_ALIGN_RIGHT},
};

static Box inset(Box box)
{
    return (Box){box.x + PADDING, box.y + PADDING, box.width - 2 * PADDING, box.height - 2 * PADDING};
}

static void draw_banner(Canvas *canvas, const Subject *subject, int index)
{
    const Outcome outcome = findings_outcome(subject->findings);
    const Colour ink = LOOKS[outcome].ink;
    const double sign_width = 96, left = BANNER.x + sign_width, width = BANNER.width - sign_width - PADDING;
    canvas_fill(canvas, BANNER, LOOKS[outcome].ground);
    canvas_text(canvas, (Box){BANNER.x, BANNER.y, sign_width, BANNER.height},
                (Pen){.size = 56, .colour = ink, .align = PANGO_ALIGN_CENTER}, "%s", LOOKS[outcome].sign);
    const Box above = {left, BANNER.y + 12, width, 24};
    canvas_text(canvas, above, (Pen){.size = 17, .colour = ink}, "Computer-aided detection of lung nodules");
    if (summary_page_count(subject) > 1)
        canvas_text(canvas, above, (Pen){.size = 17, .colour = ink, .align = PANGO_ALIGN_RIGHT}, "Summary %d of %d",
                    index + 1, summary_page_count(subject));
    canvas_text(canvas, (Box){left, BANNER.y + 40, width, 52},
                (Pen){.size = 40, .colour = ink, .bold = true, .wrap = true}, "%s",
                subject->series ? subject->headline : "NOT ANALYSED");
}

static void draw_refusal(Canvas *canvas, const Subject *subject)
{
    const double left = 112, width = PAGE_WIDTH - 2 * left;
    canvas_text(canvas, (Box){left, 230, width, 100}, (Pen){.size = 32, .colour = WHITE, .bold = true, .wrap = true},
                "This series was not searched for nodules.\nThis page does not mean that the lungs are clear.");
    canvas_text(canvas, (Box){left, 370, width, 540}, (Pen){.size = 28, .colour = WHITE, .wrap = true}, "%s",
                subject->headline);
    cairo_rectangle(canvas->cairo, BANNER.x + 4, BANNER.y + 4, BANNER.width - 8, NOTES.y + NOTES.height - BANNER.y - 8);
    canvas_colour(canvas, RED);
    cairo_set_line_width(canvas->cairo, 8);
    cairo_stroke(canvas->cairo);
}

static Box cell(size_t column, double y, double height)
{
    Box box = {TABLE.x + PADDING, y, COLUMNS[column].width, height};
    for (size_t before = 0; before < column; before++)
        box.x += COLUMNS[before].width;
    return box;
}

static void append_measurements(GString *row, const Nodule *nodule)
{
    g_string_append_printf(row, "\t%s%s\t%.1f\t", page_type_word(nodule), nodule_is_mass(nodule) ? " mass" : "",
                           nodule->diameter_mm);
    if (nodule->type == NODULE_PART_SOLID)
        g_string_append_printf(row, "%.1f", nodule->core_diameter_mm);
    g_string_append_printf(row, "\t%.1f × %.1f\t%.0f", nodule->long_axis_mm, nodule->short_axis_mm, nodule->volume_mm3);
    if (!nodule_is_mass(nodule))
        g_string_append_printf(row, "\t%d", certainty_percent(nodule));
}

static void draw_row(Canvas *canvas, const Spot *spot, double y)
{
    AUTO(GString) row = g_string_new(NULL);
    g_string_printf(row, "%s\t%s\t%d", spot->label, side_name(spot->side), spot->slice->image_number);
    if (spot->nodule)
        append_measurements(row, spot->nodule);
    AUTO(Strings) texts = g_strsplit(row->str, "\t", COUNT_OF(COLUMNS));
    for (size_t i = 0; texts[i]; i++) {
        const Pen pen = {17, i ? WHITE : spot_colour(spot), .bold = i == 0 || i == DIAMETER_COLUMN,
                         .align = COLUMNS[i].align};
        canvas_text(canvas, cell(i, y, ROW_HEIGHT), pen, "%s", texts[i]);
    }
    if (!spot->nodule) {
        Box rest = cell(TYPE_COLUMN, y, ROW_HEIGHT);
        rest.width = TABLE.x + TABLE.width - rest.x;
        canvas_text(canvas, rest, (Pen){.size = 17, .colour = WHITE, .bold = true},
                    "large opacity, not measured; a mass is not excluded");
    }
}

static void draw_table(Canvas *canvas, const Subject *subject, int index)
{
    for (size_t i = 0; i < COUNT_OF(COLUMNS); i++) {
        const Pen pen = {.size = 15, .colour = GREY, .align = COLUMNS[i].align};
        canvas_text(canvas, cell(i, TABLE.y + 10, 20), pen, "%s", COLUMNS[i].title);
        canvas_text(canvas, cell(i, TABLE.y + 30, 20), pen, "%s", COLUMNS[i].unit);
    }
    const size_t first = (size_t)index * ROWS_A_PAGE;
    for (size_t row = 0; row < ROWS_A_PAGE && first + row < subject->spot_count; row++) {
        const double y = TABLE.y + 58 + row * ROW_HEIGHT;
        canvas_fill(canvas, (Box){TABLE.x, y, TABLE.width, 1}, BLACK);
        draw_row(canvas, &subject->spots[first + row], y);
    }
}

static void draw_nothing_found(Canvas *canvas, const Subject *subject)
{
    const bool limited = findings_are_limited(subject->findings);
    canvas_text(canvas, inset(inset(TABLE)), (Pen){.size = 28, .colour = limited ? ORANGE : WHITE, .wrap = true}, "%s",
                limited
                    ? "This result is incomplete.\n\nNothing was found in what could be searched. That does not "
                      "clear the lungs: see the limits below."
                    : "No nodule was found in the aerated lung.\n\nCollapsed or consolidated lung, effusions and the "
                      "mediastinum are not searched, and a mass that merges with them or with a hilum can be missed.");
}

// Shows where the scan ends inside the lungs.
static void draw_cut(const View *view, Canvas *canvas, double z_mm, double label_offset)
{
    const double y = CLAMP(view_point(view, vec3(0, 0, z_mm)).y, OVERVIEW.y + 2, OVERVIEW.y + OVERVIEW.height - 2);
    canvas_fill(canvas, (Box){OVERVIEW.x, y - 2, OVERVIEW.width, 4}, ORANGE);
    canvas_text(canvas, (Box){OVERVIEW.x, y + label_offset - 12, OVERVIEW.width, 24},
                (Pen){.size = 17, .colour = ORANGE, .bold = true, .halo = true, .align = PANGO_ALIGN_CENTER},
                "the scan ends inside the lungs");
}

static void draw_overview(Canvas *canvas, const Subject *subject)
{
    const LungFindings *lung = subject->findings->lung;
    Vec3 centre_mm, size_mm;
    page_chest_bounds(subject, &centre_mm, &size_mm);
    const View view = view_coronal(OVERVIEW, centre_mm, fmax(size_mm.x * OVERVIEW.height / OVERVIEW.width, size_mm.z));
    // Only as deep as the lungs: the chest wall would veil them.
    const double depth_mm = lung->lungs_high_mm.y - lung->lungs_low_mm.y;
    view_draw_slab(&view, canvas, subject->series->volume, OVERVIEW_WINDOW, depth_mm);
    view_draw_sides(&view, canvas, 20);
    if (lung->cuts & LUNGS_CUT_ABOVE)
        draw_cut(&view, canvas, centre_mm.z + size_mm.z / 2, 44);
    if (lung->cuts & LUNGS_CUT_BELOW)
        draw_cut(&view, canvas, centre_mm.z - size_mm.z / 2, -44);
    marks_draw_projected(&view, canvas, subject);
}

static void draw_notes(Canvas *canvas, const Subject *subject)
{
    const GPtrArray *limits = subject->findings->limits;
    const double legend_height = 44;
    canvas_text(canvas, (Box){NOTES.x, NOTES.y, NOTES.width, legend_height},
                (Pen){.size = 15, .colour = GREY, .wrap = true},
                "Diameter is the mean of the long and the short axis on the image named. Certainty is how likely a "
                "mark is a nodule, not how likely it is malignant.\nNodules are reported from a certainty of %.0f%%. A "
                "mass is over %d mm and is given no certainty. The core is the solid part of a part-solid nodule.",
                100 * subject->findings->lung->threshold, LARGEST_NODULE_MM);
    if (!limits->len)
        return;
    AUTO(GString) text = g_string_new("Limits of this result");
    for (guint i = 0; i < limits->len; i++)
        g_string_append_printf(text, "\n•  %s", (const char *)limits->pdata[i]);
    const Box box = {NOTES.x, NOTES.y + legend_height, NOTES.width, NOTES.height - legend_height};
    canvas_fill(canvas, box, PANEL);
    canvas_fill(canvas, (Box){box.x, box.y, 5, box.height}, ORANGE);
    canvas_text(canvas, inset(box), (Pen){.size = 20, .colour = ORANGE, .wrap = true}, "%s", text->str);
}

int summary_page_count(const Subject *subject)
{
    return MAX(1, ((int)subject->spot_count + ROWS_A_PAGE - 1) / ROWS_A_PAGE);
}

void summary_page_draw(Canvas *canvas, const Subject *subject, int index)
{
    page_draw_frame(canvas, subject);
    draw_banner(canvas, subject, index);
    if (!subject->series) {
        draw_refusal(canvas, subject);
        return;
    }
    canvas_fill(canvas, TABLE, PANEL);
    if (subject->spot_count)
        draw_table(canvas, subject, index);
    else
        draw_nothing_found(canvas, subject);
    draw_overview(canvas, subject);
    draw_notes(canvas, subject);
}
