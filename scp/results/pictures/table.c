// The table of findings: a row for each, with a second line for its change.
#include "scp/results/pictures/blocks.h"

enum { HEAD_HEIGHT = 54, LINE_HEIGHT = 32, SECOND_LINE_HEIGHT = 22, TEXT_SIZE = 16 };
enum { PLACE_COLUMN = 1, TYPE_COLUMN = 3, DIAMETER_COLUMN = 4 };

static const struct {
    const char *title, *unit;
    double width;
    PangoAlignment align;
} COLUMNS[] = {
    {"No.", "", 40, PANGO_ALIGN_LEFT},         {"Place", "", 198, PANGO_ALIGN_LEFT},
    {"Image", "", 56, PANGO_ALIGN_LEFT},       {"Type", "", 154, PANGO_ALIGN_LEFT},
    {"Diameter", "mm", 72, PANGO_ALIGN_RIGHT}, {"Core", "mm", 52, PANGO_ALIGN_RIGHT},
    {"Axes", "mm", 118, PANGO_ALIGN_RIGHT},    {"Volume", "mm³", 76, PANGO_ALIGN_RIGHT},
    {"Certainty", "%", 82, PANGO_ALIGN_RIGHT},
};

static Box cell(Box line, size_t column)
{
    Box box = {line.x + BLOCK_PADDING, line.y, COLUMNS[column].width, line.height};
    for (size_t before = 0; before < column; before++)
        box.x += COLUMNS[before].width;
    return box;
}

static Box cells_from(Box line, size_t column)
{
    Box box = cell(line, column);
    box.width = line.x + line.width - box.x;
    return box;
}

static void append_measurements(GString *row, const Nodule *nodule)
{
    g_string_append_printf(row, "\t%s%s\t%.1f\t", nodule_type_word(nodule), nodule_is_mass(nodule) ? " mass" : "",
                           nodule->diameter_mm);
    if (nodule->type == NODULE_PART_SOLID)
        g_string_append_printf(row, "%.1f", nodule->core_diameter_mm);
    g_string_append_printf(row, "\t%.1f × %.1f\t%.0f", nodule->long_axis_mm, nodule->short_axis_mm, nodule->volume_mm3);
    if (!nodule_is_mass(nodule))
        g_string_append_printf(row, "\t%d", certainty_percent(nodule));
}

static void draw_figures(Canvas *canvas, Box line, const Spot *spot)
{
    const Theme *theme = canvas->theme;
    AUTO(GString) row = g_string_new(spot->label);
    if (!spot_is_absent(spot))
        g_string_append_printf(row, "\t%s\t%d", spot_place(spot), spot->slice->image_number);
    if (spot->nodule)
        append_measurements(row, spot->nodule);
    AUTO(Strings) texts = g_strsplit(row->str, "\t", COUNT_OF(COLUMNS));
    for (size_t i = 0; texts[i]; i++) {
        const Pen pen = {TEXT_SIZE, i == 0 && theme->dark ? spot_colour(spot) : theme->ink,
                         .bold = i == 0 || i == DIAMETER_COLUMN, .align = COLUMNS[i].align};
        canvas_text(canvas, cell(line, i), pen, "%s", texts[i]);
    }
    if (!spot->track)
        canvas_text(canvas, cells_from(line, TYPE_COLUMN), (Pen){TEXT_SIZE, theme->ink, .bold = true},
                    "large opacity: maybe a mass, airless lung or fluid");
}

static bool has_second_line(const Spot *spot)
{
    return spot->change && spot->nodule;
}

static double row_height(const Spot *spot)
{
    return LINE_HEIGHT + (has_second_line(spot) ? SECOND_LINE_HEIGHT : 0);
}

size_t table_rows_within(double height, const Spot *spots, size_t count)
{
    size_t rows = 0;
    for (height -= HEAD_HEIGHT; rows < count && row_height(&spots[rows]) <= height; rows++)
        height -= row_height(&spots[rows]);
    return rows;
}

static void draw_row(Canvas *canvas, Box line, const Spot *spot)
{
    const Theme *theme = canvas->theme;
    canvas_fill(canvas, (Box){line.x, line.y, line.width, 1}, theme->rule);
    draw_figures(canvas, line, spot);
    // It wraps so that it shrinks to its line, and no figure is cut off.
    const bool worrying = spot_has_progressed(spot);
    const Box last = {line.x, line.y + row_height(spot) - SECOND_LINE_HEIGHT - 3, line.width, SECOND_LINE_HEIGHT};
    canvas_text(canvas, cells_from(last, PLACE_COLUMN),
                (Pen){TEXT_SIZE - 1, worrying ? theme->warning : theme->ink, .bold = worrying, .wrap = true}, "%s",
                spot->since);
}

void table_draw(Canvas *canvas, Box *room, const Spot *spots, size_t count)
{
    if (!count)
        return;
    double height = HEAD_HEIGHT;
    for (size_t i = 0; i < count; i++)
        height += row_height(&spots[i]);
    const Box table = room_take(room, height);
    canvas_fill(canvas, table, canvas->theme->panel);
    for (size_t i = 0; i < COUNT_OF(COLUMNS); i++) {
        const Pen pen = {.size = 15, .colour = canvas->theme->faint, .align = COLUMNS[i].align};
        canvas_text(canvas, cell((Box){table.x, table.y + 8, table.width, 20}, i), pen, "%s", COLUMNS[i].title);
        canvas_text(canvas, cell((Box){table.x, table.y + 28, table.width, 20}, i), pen, "%s", COLUMNS[i].unit);
    }
    Box line = {table.x, table.y + HEAD_HEIGHT, table.width, LINE_HEIGHT};
    for (size_t i = 0; i < count; i++) {
        draw_row(canvas, line, &spots[i]);
        line.y += row_height(&spots[i]);
    }
}
