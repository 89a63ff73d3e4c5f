#include "scp/results/segmentation/frames.h"

// Just under a half, so that a slice midway between two of the mask's takes in both.
static const double LEVEL = 0.499;

Frames *frames_create(const CtSeries *series)
{
    Frames *frames = g_new(Frames, 1);
    *frames = (Frames){series, g_array_new(FALSE, FALSE, sizeof(Frame)), g_array_new(FALSE, TRUE, 1)};
    return frames;
}

void frames_destroy(Frames *frames)
{
    if (!frames)
        return;
    g_array_unref(frames->list);
    g_array_unref(frames->bits);
    g_free(frames);
}

static const Grid *grid_of(const Frames *frames, guint slice)
{
    return &g_array_index(frames->series->slices, CtSlice, slice).grid;
}

static void begin_frame(Frames *frames, Frame frame)
{
    g_array_append_val(frames->list, frame);
    g_array_set_size(frames->bits, (frames->list->len * grid_voxels(grid_of(frames, frame.slice)) + 7) / 8);
}

// In the last frame.
static void set_pixel(Frames *frames, const Grid *image, int column, int row)
{
    const size_t bit = (frames->list->len - 1) * grid_voxels(image) + (size_t)row * image->size[0] + column;
    g_array_index(frames->bits, uint8_t, bit / 8) |= 1U << bit % 8;
}

// The box around the outer faces of a mask, in the indices of an image.
static void bounds_in_image(const Grid *mask, const Grid *image, Vec3 *low, Vec3 *high)
{
    *low = vec3(INFINITY, INFINITY, INFINITY);
    *high = vec3_scale(*low, -1);
    for (int corner = 0; corner < 8; corner++) {
        Vec3 index;
        for (int axis = 0; axis < 3; axis++)
            index.at[axis] = (corner >> axis & 1) * mask->size[axis] - 0.5;
        index = grid_index(image, grid_position(mask, index));
        for (int axis = 0; axis < 3; axis++) {
            low->at[axis] = fmin(low->at[axis], index.at[axis]);
            high->at[axis] = fmax(high->at[axis], index.at[axis]);
        }
    }
}

// Whether the image's pixels are voxels of the mask, as for a mask on the scan's own grid. Then `first` is the mask's
// index of pixel (0, 0).
static bool shares_voxels(const Grid *mask, const Grid *image, Int3 *first)
{
    static const double STRAY_MOST = 0.01;
    *first = grid_nearest(mask, image->origin_mm);
    for (int corner = 0; corner < 3; corner++) {
        const Vec3 pixel = vec3(corner == 1 ? image->size[0] : 0, corner == 2 ? image->size[1] : 0, 0);
        const Vec3 voxel = vec3_add(pixel, vec3(first->x, first->y, first->z));
        if (vec3_length(vec3_sub(grid_index(mask, grid_position(image, pixel)), voxel)) > STRAY_MOST)
            return false;
    }
    return true;
}

static bool holds_voxel(const Volume *mask, int x, int y, int z)
{
    const Int3 size = volume_size(mask);
    return x >= 0 && x < size.x && y >= 0 && y < size.y && z >= 0 && z < size.z
           && mask->u8[voxel_offset(size, x, y, z)];
}

static void add_section(Frames *frames, Frame frame, const Volume *mask)
{
    const Grid *image = grid_of(frames, frame.slice);
    Vec3 low, high;
    bounds_in_image(&mask->grid, image, &low, &high);
    if (low.z > 0 || high.z < 0)
        return;
    const int left = (int)CLAMP(low.x, 0, image->size[0]), right = (int)CLAMP(high.x + 1, 0, image->size[0]);
    const int top = (int)CLAMP(low.y, 0, image->size[1]), bottom = (int)CLAMP(high.y + 1, 0, image->size[1]);
    const guint before = frames->list->len;
    Int3 first;
    const bool shared = mask->type == VOXEL_U8 && shares_voxels(&mask->grid, image, &first);
    for (int row = top; row < bottom; row++)
        for (int column = left; column < right; column++) {
            const bool inside = shared ? holds_voxel(mask, first.x + column, first.y + row, first.z)
                                       : volume_sample(mask, grid_position(image, vec3(column, row, 0)), 0) > LEVEL;
            if (!inside)
                continue;
            if (frames->list->len == before)
                begin_frame(frames, frame);
            set_pixel(frames, image, column, row);
        }
}

static void add_speck(Frames *frames, int segment, const Grid *mask)
{
    const Vec3 middle_mm =
        grid_position(mask, vec3_scale(vec3(mask->size[0] - 1, mask->size[1] - 1, mask->size[2] - 1), 0.5));
    const CtSlice *slice = ct_series_nearest_slice(frames->series, middle_mm);
    const Int3 pixel = grid_nearest(&slice->grid, middle_mm);
    begin_frame(frames, (Frame){segment, slice - &g_array_index(frames->series->slices, CtSlice, 0)});
    set_pixel(frames, &slice->grid, clamp_index(pixel.x, slice->grid.size[0]),
              clamp_index(pixel.y, slice->grid.size[1]));
}

void frames_add(Frames *frames, int segment, const Volume *mask)
{
    const guint before = frames->list->len, slices = frames->series->slices->len;
    if (!mask) {
        begin_frame(frames, (Frame){segment, slices / 2});
        return;
    }
    for (guint slice = 0; slice < slices; slice++)
        add_section(frames, (Frame){segment, slice}, mask);
    if (frames->list->len == before)
        add_speck(frames, segment, &mask->grid);
}
