#include "scp/results/pictures/pages.h"

#include "scp/results/lung_json.h"

static const double CHEST_WALL_MM = 20;

void page_draw_frame(Canvas *canvas, const Subject *subject)
{
    const double width = canvas->width - 2 * PAGE_MARGIN, foot = canvas->height - PAGE_FOOT;
    canvas_text(canvas, (Box){PAGE_MARGIN, 6, width, 26}, (Pen){.size = 20, .colour = WHITE}, "%s", subject->patient);
    canvas_text(canvas, (Box){PAGE_MARGIN, 32, width, 22}, (Pen){.size = 15, .colour = GREY}, "%s%s%s", subject->study,
                *subject->study && *subject->described ? "  ·  " : "", subject->described);

    AUTO_FREE char *created = g_date_time_format(subject->created, "%Y-%m-%d %H:%M");
    canvas_text(canvas, (Box){PAGE_MARGIN, foot + 6, width, 22}, (Pen){.size = 15, .colour = WHITE}, DISCLAIMER);
    canvas_text(canvas, (Box){PAGE_MARGIN, foot + 28, width, 22}, (Pen){.size = 15, .colour = GREY}, "%s  ·  %s%s",
                subject->software, created, subject->findings->replaces_uid ? "  ·  replaces an earlier result" : "");
}

void page_chest_bounds(const Subject *subject, Vec3 *centre_mm, Vec3 *size_mm)
{
    const LungFindings *lung = subject->findings->lung;
    Vec3 low, high;
    grid_bounds(&subject->series->volume->grid, &low, &high);
    for (int axis = 0; axis < 3; axis++) {
        double from = lung->lungs_low_mm.at[axis], to = lung->lungs_high_mm.at[axis];
        if (to <= from)
            continue;
        // A mass can lie outside the box of the air in the lungs.
        for (size_t i = 0; i < subject->spot_count; i++) {
            from = fmin(from, subject->spots[i].centre_mm.at[axis]);
            to = fmax(to, subject->spots[i].centre_mm.at[axis]);
        }
        low.at[axis] = fmax(low.at[axis], from - CHEST_WALL_MM);
        high.at[axis] = fmin(high.at[axis], to + CHEST_WALL_MM);
    }
    *centre_mm = vec3_scale(vec3_add(low, high), 0.5);
    *size_mm = vec3_sub(high, low);
}

const char *page_type_word(const Nodule *nodule)
{
    return nodule->calcified ? "calcified" : nodule_type_name(nodule->type);
}
