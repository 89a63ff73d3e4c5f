#include "analysis/lung/measure/section.h"

static int key_slice(const Volume *mask)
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

static void keep_longer(Axis *axis, Vec3 a, Vec3 b)
{
    if (vec3_distance(a, b) > axis->length_mm)
        *axis = (Axis){vec3_distance(a, b), {a, b}};
}

Section section_measure(const Volume *mask)
{
    enum { MOST_ENDS = 1024 };
    const Grid *grid = &mask->grid;
    const int k = key_slice(mask);
    Vec3 ends[MOST_ENDS];
    int count = 0;
    for (int j = 0; j < grid->size[1] && count < MOST_ENDS; j++) {
        const uint8_t *row = mask->u8 + ((size_t)k * grid->size[1] + j) * grid->size[0];
        int first = 0, last = grid->size[0] - 1;
        while (first <= last && !row[first])
            first++;
        while (last > first && !row[last])
            last--;
        if (first <= last) {
            ends[count++] = grid_position(grid, vec3(first - 0.5, j, k));
            ends[count++] = grid_position(grid, vec3(last + 0.5, j, k));
        }
    }
    Section section = {0};
    for (int a = 0; a < count; a++)
        for (int b = 0; b < a; b++)
            keep_longer(&section.long_axis, ends[a], ends[b]);
    const Vec3 along = vec3_unit(vec3_sub(section.long_axis.ends_mm[1], section.long_axis.ends_mm[0]));
    for (int a = 0; a < count; a++)
        for (int b = 0; b < a; b++)
            if (fabs(vec3_dot(vec3_sub(ends[a], ends[b]), along)) <= vec3_length(grid->step_mm[0]))
                keep_longer(&section.short_axis, ends[a], ends[b]);
    return section;
}
