#include "analysis/lung/measure/section.h"

// How far the outline lies beyond the centre of the last pixel. That is half a pixel on average, but the longest line
// finds the pixels that lie nearest to the true edge.
static const double OUTLINE_PIXELS = 0.25;

int section_key_slice(const Volume *mask)
{
    const size_t pixels = (size_t)mask->grid.size[0] * mask->grid.size[1];
    size_t largest = 0;
    int key = 0;
    for (int k = 0; k < mask->grid.size[2]; k++) {
        size_t area = 0;
        for (size_t p = 0; p < pixels; p++)
            area += mask->u8[k * pixels + p];
        if (area > largest) {
            largest = area;
            key = k;
        }
    }
    return key;
}

// Both ends of every row and of every column, on the outer side of their pixels. Returns their number.
static int find_outline(const Volume *mask, int slice, Vec3 *points_mm)
{
    const int *size = mask->grid.size, stride[2] = {1, size[0]};
    const uint8_t *pixels = mask->u8 + (size_t)slice * size[0] * size[1];
    int count = 0;
    for (int along = 0; along < 2; along++)
        for (int line = 0; line < size[!along]; line++) {
            const uint8_t *start = pixels + line * stride[!along];
            int first = 0, last = size[along] - 1;
            while (first <= last && !start[first * stride[along]])
                first++;
            if (first > last)
                continue;
            while (!start[last * stride[along]])
                last--;
            Vec3 index = vec3(line, line, slice);
            index.at[along] = first - OUTLINE_PIXELS;
            points_mm[count++] = grid_position(&mask->grid, index);
            index.at[along] = last + OUTLINE_PIXELS;
            points_mm[count++] = grid_position(&mask->grid, index);
        }
    return count;
}

// The longest line between two of the points that goes at most `slack_mm` in the direction `barred`, with that part
// taken out of it.
static Axis longest_line(const Vec3 *points_mm, int count, Vec3 barred, double slack_mm)
{
    Axis axis = {0};
    double longest_mm2 = 0;
    for (int a = 0; a < count; a++)
        for (int b = 0; b < a; b++) {
            const Vec3 line = vec3_sub(points_mm[a], points_mm[b]);
            const double aside_mm = vec3_dot(line, barred), length_mm2 = vec3_dot(line, line) - aside_mm * aside_mm;
            if (length_mm2 > longest_mm2 && fabs(aside_mm) <= slack_mm) {
                longest_mm2 = length_mm2;
                axis.ends_mm[0] = vec3_along(points_mm[a], barred, -aside_mm / 2);
                axis.ends_mm[1] = vec3_along(points_mm[b], barred, aside_mm / 2);
            }
        }
    axis.length_mm = sqrt(longest_mm2);
    return axis;
}

bool section_measure(const Volume *mask, int slice, Section *section, Error *error)
{
    const Grid *grid = &mask->grid;
    AUTO_FREE Vec3 *points_mm = allocate(2 * (grid->size[0] + grid->size[1]), sizeof *points_mm, error);
    if (!points_mm)
        return false;
    const int count = find_outline(mask, slice, points_mm);
    *section = (Section){.long_axis = longest_line(points_mm, count, vec3(0, 0, 0), 0)};
    if (count) {
        const Vec3 along = vec3_unit(vec3_sub(section->long_axis.ends_mm[1], section->long_axis.ends_mm[0]));
        const double pixel_mm = fmax(vec3_length(grid->step_mm[0]), vec3_length(grid->step_mm[1]));
        section->short_axis = longest_line(points_mm, count, along, pixel_mm);
    }
    return true;
}
