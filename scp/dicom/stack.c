#include "scp/dicom/stack.h"

#include "scp/dicom/passes.h"

static const double AXIAL_COSINE = 0.766;     // 40 degrees; gantries tilt by up to 30.
static const double SAME_PLANE_SHARE = 0.002; // Of a pixel's edge: a pixel in all across a 512 matrix.
static const double ROUNDING_MM = 0.11;       // Some scanners give positions to a tenth of a millimetre.
static const double OFF_LINE_MM = 0.75;
static const double GAP_FACTOR = 1.5;         // Halfway between no missing slice and one.
static const double LONE_SLICE_MM = 30;       // An end slice this far from the next is no part of the stack.
static const double FINEST_SPACING_MM = 0.25; // Of a resampled grid.
static const double LONGEST_MM = 3000, WIDEST_MM = 1500;
static const double MOST_VOXELS = 4e9;
enum { MOST_COLUMNS = 2048, GAP_WINDOW = 5 };
enum { MOST_PLANES_PER_SLICE = 16 }; // Of a resampled grid, so that a few slices far apart fill no memory.

static bool is_axial(Vec3 normal)
{
    return normal.z >= AXIAL_COSINE;
}

static bool same_layout(const Grid *a, const Grid *b)
{
    for (int axis = 0; axis < 2; axis++)
        if (a->size[axis] != b->size[axis]
            || vec3_distance(a->step_mm[axis], b->step_mm[axis]) > SAME_PLANE_SHARE * vec3_length(a->step_mm[axis]))
            return false;
    return true;
}

// Any order will do that does not depend on the order of the files.
static int compare_places(const void *left, const void *right)
{
    const StackSlice *a = left, *b = right;
    int order = ORDER(a->image->grid.origin_mm.z, b->image->grid.origin_mm.z);
    order = order ? order : strcmp(a->instance->sop_instance_uid, b->instance->sop_instance_uid);
    return order ? order : ORDER(a->image->frame, b->image->frame);
}

static GArray *collect_slices(const GPtrArray *instances, Stack *stack)
{
    GArray *slices = g_array_new(FALSE, FALSE, sizeof(StackSlice));
    for (guint source = 0; source < instances->len; source++) {
        const Instance *instance = instances->pdata[source];
        for (guint i = 0; i < instance->images->len; i++) {
            const StackSlice slice = {instance, &g_array_index(instance->images, CtImage, i), source, 0};
            stack->images_of_kind[slice.image->kind]++;
            if (slice.image->kind == IMAGE_SLICE && slices->len < CT_IMAGES_MOST)
                g_array_append_val(slices, slice);
        }
    }
    g_array_sort(slices, compare_places);
    return slices;
}

// Moves the slices that share the layout of the first out of `rest`.
static GArray *take_layout(GArray *rest)
{
    StackSlice *list = (StackSlice *)rest->data;
    const Grid *layout = &list[0].image->grid;
    GArray *taken = g_array_new(FALSE, FALSE, sizeof(StackSlice));
    guint left = 0;
    for (guint i = 0; i < rest->len; i++) {
        list[i].height_mm = vec3_dot(list[i].image->grid.origin_mm, layout->step_mm[2]);
        if (same_layout(layout, &list[i].image->grid))
            g_array_append_val(taken, list[i]);
        else
            list[left++] = list[i];
    }
    g_array_set_size(rest, left);
    return taken;
}

static void take_best_layout(GArray *rest, Stack *stack)
{
    enum { AXIAL_WEIGHT = 8 }; // Reformats outnumber their axial slices, but a few axial key images are no stack.
    guint best_weight = 0;
    while (rest->len > 0) {
        const Vec3 normal = g_array_index(rest, StackSlice, 0).image->grid.step_mm[2];
        AUTO(GArray) slices = take_layout(rest);
        const guint weight = slices->len * (is_axial(normal) ? AXIAL_WEIGHT : 1);
        if (weight > best_weight) {
            best_weight = weight;
            stack->normal = normal;
            g_array_unref(stack->slices);
            stack->slices = STEAL(slices);
        }
    }
}

static double step_after(const Stack *stack, guint index)
{
    return stack_slice(stack, index + 1)->height_mm - stack_slice(stack, index)->height_mm;
}

static void drop_lone_ends(Stack *stack)
{
    if (stack->slices->len > GAP_WINDOW && step_after(stack, stack->slices->len - 2) > LONE_SLICE_MM)
        g_array_remove_index(stack->slices, stack->slices->len - 1);
    if (stack->slices->len > GAP_WINDOW && step_after(stack, 0) > LONE_SLICE_MM)
        g_array_remove_index(stack->slices, 0);
}

static int compare_numbers(const void *a, const void *b)
{
    return ORDER(*(const double *)a, *(const double *)b);
}

// Sorts the values.
static double quantile(double *values, guint count, double share)
{
    qsort(values, count, sizeof *values, compare_numbers);
    return values[(guint)(share * (count - 1))];
}

static double step_quantile(const Stack *stack, guint first, guint count, double share)
{
    AUTO_FREE double *steps = g_new(double, count);
    for (guint i = 0; i < count; i++)
        steps[i] = step_after(stack, first + i);
    return quantile(steps, count, share);
}

// A wide step is a change of spacing if the steps before it or those after it are as wide, and else a gap.
static bool is_gap(const Stack *stack, guint index)
{
    const guint steps = stack->slices->len - 1;
    const double before = index >= GAP_WINDOW ? step_quantile(stack, index - GAP_WINDOW, GAP_WINDOW, 0.5) : 0;
    const double after = index + GAP_WINDOW < steps ? step_quantile(stack, index + 1, GAP_WINDOW, 0.5) : 0;
    return step_after(stack, index) > GAP_FACTOR * fmax(stack->spacing_mm, fmax(before, after));
}

static void measure(Stack *stack)
{
    const guint count = stack->slices->len;
    stack->spacing_mm = step_quantile(stack, 0, count - 1, 0.5);
    for (guint i = 0; i + 1 < count; i++) {
        const StackSlice *below = stack_slice(stack, i), *above = below + 1;
        const StackGap gap = {below->height_mm, above->height_mm, below->image->number, above->image->number};
        if (is_gap(stack, i))
            g_array_append_val(stack->gaps, gap);
        else
            stack->widest_spacing_mm = fmax(stack->widest_spacing_mm, step_after(stack, i));
    }
    AUTO_FREE double *thickness_mm = g_new(double, count);
    for (guint i = 0; i < count; i++) {
        const StackSlice *slice = stack_slice(stack, i);
        thickness_mm[i] = slice->image->thickness_mm > 0 ? slice->image->thickness_mm : stack->spacing_mm;
        stack->greatest_thickness_mm = fmax(stack->greatest_thickness_mm, thickness_mm[i]);
        stack->lossy |= slice->instance->lossy;
    }
    stack->thickness_mm = quantile(thickness_mm, count, 0.5);
}

Stack *stack_select(const GPtrArray *instances)
{
    Stack *stack = g_new0(Stack, 1);
    stack->slices = g_array_new(FALSE, FALSE, sizeof(StackSlice));
    stack->gaps = g_array_new(FALSE, FALSE, sizeof(StackGap));
    AUTO(GArray) candidates = collect_slices(instances, stack);
    take_best_layout(candidates, stack);
    if (stack->slices->len < 2)
        return stack;
    stack->rival_images = passes_keep_one(stack->slices);
    drop_lone_ends(stack);
    if (stack->slices->len >= 2)
        measure(stack);
    return stack;
}

void stack_destroy(Stack *stack)
{
    if (!stack)
        return;
    g_array_unref(stack->slices);
    g_array_unref(stack->gaps);
    g_free(stack);
}

bool stack_is_axial(const Stack *stack)
{
    return is_axial(stack->normal);
}

double stack_length_mm(const Stack *stack)
{
    return stack->slices->len ? stack_slice(stack, stack->slices->len - 1)->height_mm - stack_slice(stack, 0)->height_mm
                              : 0;
}

// `travel` leads from the first slice's origin to the last one's.
static bool check_slices(const Stack *stack, Vec3 travel_mm, Error *error)
{
    const StackSlice *first = stack_slice(stack, 0);
    for (const StackSlice *slice = first; slice < first + stack->slices->len; slice++) {
        if (!slice->image->hounsfield)
            return FAIL(error, ERROR_INPUT,
                        "the values of image %d are not Hounsfield units, by its Rescale Type or Slope",
                        slice->image->number);
        const double share = (slice->height_mm - first->height_mm) / stack_length_mm(stack);
        const double off_mm =
            vec3_distance(slice->image->grid.origin_mm, vec3_along(first->image->grid.origin_mm, travel_mm, share));
        if (off_mm > OFF_LINE_MM)
            return FAIL(error, ERROR_INPUT,
                        "the slices do not form a straight stack: image %d lies %.1f mm to the side",
                        slice->image->number, off_mm);
    }
    return true;
}

static bool is_evenly_spaced(const Stack *stack)
{
    const double step_mm = stack_length_mm(stack) / (stack->slices->len - 1);
    for (guint i = 0; i < stack->slices->len; i++)
        if (fabs(stack_slice(stack, i)->height_mm - stack_slice(stack, 0)->height_mm - i * step_mm) > ROUNDING_MM)
            return false;
    return true;
}

static bool check_extent(const Grid *image, double length_mm, Error *error)
{
    if (MAX(image->size[0], image->size[1]) > MOST_COLUMNS)
        return FAIL(error, ERROR_INPUT, "its images have %d x %d pixels, and the limit is %d x %d", image->size[0],
                    image->size[1], MOST_COLUMNS, MOST_COLUMNS);
    const double width_mm =
        fmax(image->size[0] * vec3_length(image->step_mm[0]), image->size[1] * vec3_length(image->step_mm[1]));
    return (width_mm <= WIDEST_MM && length_mm <= LONGEST_MM)
           || FAIL(error, ERROR_INPUT, "it is %.0f mm wide and %.0f mm long, and the limits are %.0f and %.0f mm",
                   width_mm, length_mm, WIDEST_MM, LONGEST_MM);
}

bool stack_grid(const Stack *stack, Grid *grid, bool *resampled, Error *error)
{
    const guint count = stack->slices->len;
    if (stack->images_of_kind[IMAGE_SLICE] > CT_IMAGES_MOST)
        return FAIL(error, ERROR_INPUT, "it has %d images, and the limit is %d", stack->images_of_kind[IMAGE_SLICE],
                    CT_IMAGES_MOST);
    if (count < 2)
        return FAIL(error, ERROR_INPUT, "it holds no stack of CT slices");
    *grid = stack_slice(stack, 0)->image->grid;
    const Vec3 travel_mm = vec3_sub(stack_slice(stack, count - 1)->image->grid.origin_mm, grid->origin_mm);
    if (!check_extent(grid, vec3_length(travel_mm), error) || !check_slices(stack, travel_mm, error))
        return false;

    *resampled = !is_evenly_spaced(stack);
    // The finest spacing that is more than an odd step at a seam.
    const double fine_mm = fmax(step_quantile(stack, 0, count - 1, 0.1), FINEST_SPACING_MM);
    const double steps = fmin(round(stack_length_mm(stack) / fine_mm), count * MOST_PLANES_PER_SLICE);
    grid->size[2] = *resampled ? (int)fmax(steps, 1) + 1 : (int)count;
    grid->step_mm[2] = vec3_scale(travel_mm, 1.0 / (grid->size[2] - 1));
    return (double)grid_voxels(grid) <= MOST_VOXELS
           || FAIL(error, ERROR_INPUT, "it has %d x %d x %d voxels, and the limit is %.0f million", grid->size[0],
                   grid->size[1], grid->size[2], MOST_VOXELS / 1e6);
}
