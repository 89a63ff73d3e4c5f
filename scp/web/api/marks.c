#include "scp/web/api/marks.h"

#include <math.h>

#include "analysis/core/outline.h"
#include "scp/node/review/items.h"
#include "scp/results/mask_json.h"

// To a hundredth of a millimetre, which halves the text.
static json_t *describe_loops(const Outline *outline)
{
    json_t *loops = json_array();
    for (const Loop *loop = outline->loops; loop < outline->loops + outline->count; loop++) {
        json_t *points = json_array();
        for (const Vec3 *at = loop->points_mm; at < loop->points_mm + loop->count; at++)
            json_array_append_new(points, point_to_json(vec3(round(100 * at->x) / 100, round(100 * at->y) / 100,
                                                             round(100 * at->z) / 100)));
        json_array_append_new(loops, points);
    }
    return loops;
}

// Appends nothing if the plane misses the item.
static bool add_outline(json_t *marks, const Item *item, Vec3 point_mm, Vec3 normal, Error *error)
{
    if (!item->mask)
        return true;
    AUTO(Outline) outline = outline_trace(item->mask, point_mm, normal, error);
    if (outline && outline->count)
        json_array_append_new(marks, json_pack("{ss so}", "key", item->key, "loops", describe_loops(outline)));
    return outline != NULL;
}

json_t *marks_trace(const Findings *findings, Vec3 point_mm, Vec3 normal, Error *error)
{
    AUTO(json_t) marks = json_array();
    AUTO(GArray) items = items_list(findings);
    for (guint i = 0; i < items->len; i++)
        if (!add_outline(marks, &g_array_index(items, Item, i), point_mm, normal, error))
            return NULL;
    return STEAL(marks);
}

static guint find_nearest(const Stack *stack, Vec3 position_mm)
{
    const double height_mm = vec3_dot(position_mm, stack->normal);
    guint nearest = 0;
    while (nearest + 1 < stack->slices->len
           && stack_slice(stack, nearest)->height_mm + stack_slice(stack, nearest + 1)->height_mm < 2 * height_mm)
        nearest++;
    return nearest;
}

static bool may_cut(const Volume *mask, const Stack *stack, guint index)
{
    Vec3 low_mm, high_mm;
    grid_bounds(&mask->grid, &low_mm, &high_mm);
    const double middle_mm = vec3_dot(vec3_add(low_mm, high_mm), stack->normal) / 2;
    return fabs(stack_slice(stack, index)->height_mm - middle_mm) <= vec3_length(vec3_sub(high_mm, low_mm));
}

static bool add_item(json_t *slices, const Stack *stack, const Item *item, bool trace, Error *error)
{
    const guint central = find_nearest(stack, item->centre_mm);
    for (guint k = 0; k < stack->slices->len; k++) {
        json_t *slice = json_array_get(slices, stack->slices->len - 1 - k), *marks = json_object_get(slice, "marks");
        const size_t others = json_array_size(marks);
        if (!trace && item->mask && may_cut(item->mask, stack, k))
            json_object_set_new(slice, "untraced", json_true());
        if (trace && !add_outline(marks, item, stack_slice(stack, k)->image->grid.origin_mm, stack->normal, error))
            return false;
        if (k == central && json_array_size(marks) == others)
            json_array_append_new(marks,
                                  json_pack("{ss so}", "key", item->key, "centre_mm", point_to_json(item->centre_mm)));
    }
    return true;
}

bool marks_add(json_t *slices, const Stack *stack, const Findings *findings, bool trace, Error *error)
{
    AUTO(GArray) items = items_list(findings);
    for (guint i = 0; i < items->len; i++)
        if (!add_item(slices, stack, &g_array_index(items, Item, i), trace, error))
            return false;
    return true;
}
