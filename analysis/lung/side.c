#include "analysis/lung/side.h"

#include "analysis/lung/air_math.h"

// In a sagittal profile of the lungs, the mediastinum is a valley below this share of the lesser hill.
static const double VALLEY_SHARE = 0.65;
static const double HILL_LEAST_SHARE = 0.03;
static const double LONE_LUNG_OFF_CENTRE_MM = 20;

enum {
    PROFILE_EVERY = 3,    // Slices.
    CROSSING_VOXELS = 16, // No lung reaches further across the midline.
    WALK_REACH = 2 * CROSSING_VOXELS + 4,
    WALK_SIDE = 2 * WALK_REACH + 1,
};

static double mean_column(const int *profile, int width)
{
    double sum = 0, weighted = 0;
    for (int x = 0; x < width; x++) {
        sum += profile[x];
        weighted += (double)profile[x] * x;
    }
    return weighted / fmax(sum, 1);
}

static int highest(const int *profile, int count)
{
    int most = 0;
    for (int x = 0; x < count; x++)
        most = profile[x] > most ? profile[x] : most;
    return most;
}

// The middle of the deepest valley, or -1.
static int find_valley(const int *profile, int width)
{
    int first = -1, last = -1;
    double deepest = HILL_LEAST_SHARE * highest(profile, width);
    for (int x = 0; x < width; x++) {
        const double hill = fmin(highest(profile, x), highest(profile + x, width - x)), depth = hill - profile[x];
        if (profile[x] >= VALLEY_SHARE * hill || depth < deepest)
            continue;
        first = depth > deepest || first < 0 ? x : first;
        last = x;
        deepest = depth;
    }
    return first < 0 ? -1 : (first + last) / 2;
}

static double balance_at(const int *profile, int width, int midline)
{
    double halves[2] = {0};
    for (int x = 0; x < width; x++)
        halves[x > midline] += profile[x];
    return fmin(halves[0], halves[1]) / fmax(halves[0], halves[1]);
}

bool sides_find(const Lungs *lungs, Sides *sides, Error *error)
{
    *sides = (Sides){.lungs = lungs, .balance = lungs->crop};
    const Int3 size = volume_size(lungs->host_mask);
    AUTO_FREE int *lung = allocate(size.x, sizeof *lung, error);
    AUTO_FREE int *body = allocate(size.x, sizeof *body, error);
    if (!lung || !body)
        return false;
    if (lungs->crop)
        return true;
    for (int z = lungs->first[2]; z <= lungs->last[2]; z += PROFILE_EVERY)
        for (int y = 0; y < size.y; y++) {
            const uint8_t *bits = lungs->host_mask->u8 + voxel_offset(size, 0, y, z);
            for (int x = 0; x < size.x; x++) {
                lung[x] += (bits[x] & MASK_LUNG) != 0;
                body[x] += (bits[x] & MASK_LUNG) || !(bits[x] & (MASK_AIR | MASK_OUTSIDE));
            }
        }
    sides->midline = find_valley(lung, size.x);
    sides->paired = sides->midline >= 0;
    if (sides->paired)
        sides->balance = balance_at(lung, size.x, sides->midline);
    else
        sides->midline = (int)mean_column(body, size.x);
    const double off_centre_mm = (mean_column(lung, size.x) - mean_column(body, size.x)) * LUNG_MASK_VOXEL_MM;
    if (fabs(off_centre_mm) >= LONE_LUNG_OFF_CENTRE_MM)
        sides->lone_side = off_centre_mm > 0 ? SIDE_LEFT : SIDE_RIGHT;
    return true;
}

// Spreads from `start` through the tissue around it to the nearest air, and on through air alone, until it is clear of
// the midline. Gives the column reached, or that of `start` if there is no way out.
static int walk_off_midline(const Sides *sides, Int3 start, Int3 *queue, bool *seen)
{
    static const Int3 FACES[] = {{1, 0, 0}, {-1, 0, 0}, {0, 1, 0}, {0, -1, 0}, {0, 0, 1}, {0, 0, -1}};
    const Volume *mask = sides->lungs->host_mask;
    const Int3 box = {WALK_SIDE, WALK_SIDE, WALK_SIDE};
    bool in_air = false;
    queue[0] = int3_of(0, 0, 0);
    for (int head = 0, tail = 1; head < tail; head++) {
        const Int3 at = queue[head];
        const bool air =
            mask->u8[voxel_offset_clamped(volume_size(mask), start.x + at.x, start.y + at.y, start.z + at.z)]
            & MASK_LUNG;
        if (in_air && !air)
            continue;
        in_air = air;
        if (air && abs(start.x + at.x - sides->midline) > CROSSING_VOXELS)
            return start.x + at.x;
        for (size_t face = 0; face < COUNT_OF(FACES); face++) {
            const Int3 next = {at.x + FACES[face].x, at.y + FACES[face].y, at.z + FACES[face].z};
            bool *visited =
                &seen[voxel_offset_clamped(box, next.x + WALK_REACH, next.y + WALK_REACH, next.z + WALK_REACH)];
            if (!*visited && abs(next.x) <= WALK_REACH && abs(next.y) <= WALK_REACH && abs(next.z) <= WALK_REACH) {
                *visited = true;
                queue[tail++] = next;
            }
        }
    }
    return start.x;
}

bool sides_at(const Sides *sides, Vec3 position_mm, Side *side, Error *error)
{
    *side = sides->lone_side;
    if (!sides->paired)
        return true;
    const Int3 voxel = grid_nearest(&sides->lungs->host_mask->grid, position_mm);
    int column = voxel.x;
    if (abs(column - sides->midline) <= CROSSING_VOXELS) {
        const size_t voxels = (size_t)WALK_SIDE * WALK_SIDE * WALK_SIDE;
        AUTO_FREE Int3 *queue = allocate(voxels + 1, sizeof *queue, error);
        AUTO_FREE bool *seen = allocate(voxels, sizeof *seen, error);
        if (!queue || !seen)
            return false;
        column = walk_off_midline(sides, voxel, queue, seen);
    }
    *side = column > sides->midline ? SIDE_LEFT : SIDE_RIGHT;
    return true;
}
