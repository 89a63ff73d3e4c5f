#include "scp/dicom/passes.h"

static const double SAME_POSITION_MM = 0.05;
static const double SEAM_MM = 10;        // Passes that share no more than this merely meet.
static const double LENGTH_STEP_MM = 20; // Passes are as long as each other if they round to the same multiple.
enum {
    SEAM_SLICES = 2,
    LEAST_MEAN_RUN = 8, // Shorter runs show that instance numbers do not follow the table.
};

// Slices that are next to each other in the order of acquisition.
typedef struct {
    guint first, count;
    double length_mm;
    bool derived;
} Pass;

static int compare_acquisition(const void *left, const void *right)
{
    const StackSlice *a = left, *b = right;
    int order = ORDER(a->image->derived, b->image->derived);
    order = order ? order : ORDER(a->image->acquisition, b->image->acquisition);
    order = order ? order : ORDER(a->image->thickness_mm, b->image->thickness_mm);
    order = order ? order : strcmp(a->instance->kernel, b->instance->kernel);
    order = order ? order : ORDER(a->image->time, b->image->time);
    order = order ? order : ORDER(a->image->number, b->image->number);
    order = order ? order : ORDER(a->height_mm, b->height_mm);
    order = order ? order : ORDER(a->instance->lossy, b->instance->lossy);
    return order ? order : strcmp(a->instance->sop_instance_uid, b->instance->sop_instance_uid);
}

static bool same_acquisition(const StackSlice *a, const StackSlice *b)
{
    return a->image->derived == b->image->derived && a->image->acquisition == b->image->acquisition
           && a->image->thickness_mm == b->image->thickness_mm && strcmp(a->instance->kernel, b->instance->kernel) == 0;
}

// The same image may have been saved twice.
static void drop_copies(GArray *slices)
{
    StackSlice *list = (StackSlice *)slices->data;
    guint kept = 0;
    for (guint i = 0; i < slices->len; i++)
        if (kept == 0 || list[i].height_mm != list[kept - 1].height_mm
            || strcmp(list[i].instance->sop_instance_uid, list[kept - 1].instance->sop_instance_uid) != 0)
            list[kept++] = list[i];
    g_array_set_size(slices, kept);
}

static double step_before(const StackSlice *slice)
{
    return slice->height_mm - slice[-1].height_mm;
}

// Where the table stops, jumps or turns back.
static guint run_end(const StackSlice *list, guint first, guint end)
{
    guint i = first + 1;
    while (i < end
           && fabs(step_before(&list[i]) - step_before(&list[first + 1])) < fabs(step_before(&list[first + 1])) / 2)
        i++;
    return i;
}

static void add_pass(GArray *passes, const StackSlice *list, guint first, guint end)
{
    double low_mm = INFINITY, high_mm = -INFINITY;
    for (guint i = first; i < end; i++) {
        low_mm = fmin(low_mm, list[i].height_mm);
        high_mm = fmax(high_mm, list[i].height_mm);
    }
    const Pass pass = {first, end - first, high_mm - low_mm, list[first].image->derived};
    g_array_append_val(passes, pass);
}

static void add_acquisition(GArray *passes, const StackSlice *list, guint first, guint end)
{
    guint runs = 0;
    for (guint i = first; i < end; i = run_end(list, i, end))
        runs++;
    if (end - first < runs * LEAST_MEAN_RUN)
        add_pass(passes, list, first, end);
    else
        for (guint i = first; i < end; i = run_end(list, i, end))
            add_pass(passes, list, i, run_end(list, i, end));
}

static int compare_passes(const void *left, const void *right)
{
    const Pass *a = left, *b = right;
    int order = ORDER(round(b->length_mm / LENGTH_STEP_MM), round(a->length_mm / LENGTH_STEP_MM));
    order = order ? order : ORDER(a->derived, b->derived);
    order = order ? order : ORDER(b->count, a->count);
    return order ? order : ORDER(a->first, b->first);
}

// Best first.
static GArray *find_passes(const GArray *slices)
{
    const StackSlice *list = (const StackSlice *)slices->data;
    GArray *passes = g_array_new(FALSE, FALSE, sizeof(Pass));
    for (guint first = 0, end = 0; first < slices->len; first = end) {
        while (end < slices->len && same_acquisition(&list[first], &list[end]))
            end++;
        add_acquisition(passes, list, first, end);
    }
    g_array_sort(passes, compare_passes);
    return passes;
}

static int compare_heights(const void *left, const void *right)
{
    return ORDER(((const StackSlice *)left)->height_mm, ((const StackSlice *)right)->height_mm);
}

// Whether `slice` lies at the position of a kept one or, if `in_slab`, anywhere within its thickness.
static bool is_covered(GTree *kept, const StackSlice *slice, bool in_slab)
{
    GTreeNode *above = g_tree_lower_bound(kept, slice);
    GTreeNode *neighbours[] = {above, above ? g_tree_node_previous(above) : g_tree_node_last(kept)};
    for (size_t i = 0; i < COUNT_OF(neighbours); i++) {
        const StackSlice *other = neighbours[i] ? g_tree_node_key(neighbours[i]) : NULL;
        if (other
            && fabs(other->height_mm - slice->height_mm)
                   <= SAME_POSITION_MM + (in_slab ? other->image->thickness_mm / 2 : 0))
            return true;
    }
    return false;
}

static bool is_rival(GTree *kept, const StackSlice *list, const Pass *pass)
{
    guint covered = 0;
    for (guint i = 0; i < pass->count; i++)
        covered += is_covered(kept, &list[pass->first + i], true);
    return covered > SEAM_SLICES && (covered - 1) * pass->length_mm / (pass->count - 1) > SEAM_MM;
}

int passes_keep_one(GArray *slices)
{
    g_array_sort(slices, compare_acquisition);
    drop_copies(slices);
    AUTO(GArray) passes = find_passes(slices);
    AUTO(GArray) all = g_array_copy(slices);
    StackSlice *list = (StackSlice *)all->data;

    GTree *kept = g_tree_new(compare_heights);
    int rival_images = 0;
    for (guint p = 0; p < passes->len; p++) {
        const Pass *pass = &g_array_index(passes, Pass, p);
        if (is_rival(kept, list, pass)) {
            rival_images += (int)pass->count;
            continue;
        }
        for (guint i = pass->first; i < pass->first + pass->count; i++)
            if (!is_covered(kept, &list[i], false))
                g_tree_insert(kept, &list[i], NULL);
    }
    g_array_set_size(slices, 0);
    for (GTreeNode *node = g_tree_node_first(kept); node; node = g_tree_node_next(node))
        g_array_append_vals(slices, g_tree_node_key(node), 1);
    g_tree_unref(kept);
    return rival_images;
}
