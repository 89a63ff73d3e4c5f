#include "analysis/liver/measure.h"

#include "analysis/core/cpu/cpu.h"
#include "analysis/core/resample.h"

enum { BELIEVED = 1, LIVER = 2, NOT_LIVER = 4, OUTSIDE = 8, CORE = 16 };

// Attenuation is taken this many voxels clear of the surface, where nothing else shares a voxel.
enum { RIND_VOXELS = 3 };

// A liver that meets an end of the scan with a smaller section than this loses a few millilitres at the most.
static const double CUT_LEAST_MM2 = 400;

// Padding beyond the field of view reads as air, and no lung reads as low as this.
enum { PADDING_MOST_HU = -995 };
static const double RIM_PIXELS = 3;

// Sets `to` in the largest connected part of the voxels with `from`.
static bool keep_largest(Volume *mask, uint8_t from, uint8_t to, Error *error)
{
    enum { PARTS_MOST = 4096 };
    const int least_voxels = (int)(grid_voxels(&mask->grid) / PARTS_MOST) + 1;
    AUTO(Volume) labels = volume_create(NULL, &mask->grid, VOXEL_I32, error);
    AUTO_FREE Component *parts = labels ? allocate(PARTS_MOST, sizeof *parts, error) : NULL;
    Found found = {parts, PARTS_MOST, 0};
    if (!parts || !cpu_label(NULL, mask, from, 0, least_voxels, labels, &found, error))
        return false;
    const Component *largest = parts;
    for (const Component *part = parts; part < parts + found.count; part++)
        if (part->voxels > largest->voxels || (part->voxels == largest->voxels && part->label < largest->label))
            largest = part;
    return cpu_select_labels(NULL, labels, &largest->label, found.count > 0, to, mask, error);
}

// One piece without holes: a cyst or a tumour inside the liver counts as liver.
static Volume *one_piece(const Volume *belief, Error *error)
{
    AUTO(Volume) mask = volume_create(NULL, &belief->grid, VOXEL_U8, error);
    if (!mask)
        return NULL;
    const size_t count = grid_voxels(&mask->grid);
#pragma omp parallel for simd
    for (size_t i = 0; i < count; i++)
        mask->u8[i] = belief->f32[i] > 0.5F ? BELIEVED : 0;
    if (!keep_largest(mask, BELIEVED, LIVER, error))
        return NULL;
#pragma omp parallel for simd
    for (size_t i = 0; i < count; i++)
        mask->u8[i] |= mask->u8[i] & LIVER ? 0 : NOT_LIVER;
    if (!keep_largest(mask, NOT_LIVER, OUTSIDE, error))
        return NULL;
#pragma omp parallel for simd
    for (size_t i = 0; i < count; i++)
        mask->u8[i] = (mask->u8[i] & BELIEVED) | (mask->u8[i] & OUTSIDE ? 0 : LIVER);
    const Morph peel = {.from = LIVER, .to = CORE, .erode = true, .radius = RIND_VOXELS};
    return cpu_morph(NULL, mask, &peel, error) ? STEAL(mask) : NULL;
}

// NAN if the piece has no core.
static bool core_mean(const Volume *piece, const Volume *values, double *mean, Error *error)
{
    AUTO(Volume) near = volume_bring(NULL, values, error);
    double sum = 0, core = 0;
    for (size_t i = 0, count = grid_voxels(&piece->grid); near && i < count; i++)
        if (piece->u8[i] & CORE) {
            sum += near->f32[i];
            core++;
        }
    *mean = core ? sum / core : NAN;
    return near;
}

static bool agreement_with(const Volume *piece, const Volume *shape, double *dice, Error *error)
{
    AUTO(Volume) near = volume_bring(NULL, shape, error);
    size_t both = 0, each = 0;
    for (size_t i = 0, count = grid_voxels(&piece->grid); near && i < count; i++) {
        const bool liver = piece->u8[i] & LIVER, inside = near->f32[i] < 0;
        both += liver && inside;
        each += liver + inside;
    }
    *dice = each ? 2.0 * (double)both / (double)each : 0;
    return near;
}

// The voxels of the scan that hold the piece.
static Grid part_of_scan(const Volume *piece, const Grid *scan)
{
    const Int3 size = volume_size(piece);
    const IndexMap to_scan = index_map_between(&piece->grid, scan);
    float low[3] = {INFINITY, INFINITY, INFINITY}, high[3] = {-INFINITY, -INFINITY, -INFINITY};
#pragma omp parallel for reduction(min : low) reduction(max : high)
    for (int z = 0; z < size.z; z++)
        for (int y = 0; y < size.y; y++)
            for (int x = 0; x < size.x; x++)
                for (int c = 0; c < 3 && piece->u8[voxel_offset(size, x, y, z)] & LIVER; c++) {
                    low[c] = lesser(low[c], index_map_apply(&to_scan, c, x, y, z));
                    high[c] = greater(high[c], index_map_apply(&to_scan, c, x, y, z));
                }
    int first[3], count[3];
    for (int c = 0; c < 3; c++) {
        const double margin = SETTLE_VOXEL_MM / vec3_length(scan->step_mm[c]);
        first[c] = clamp_index((int)floor(low[c] - margin), scan->size[c]);
        count[c] = clamp_index((int)ceil(high[c] + margin), scan->size[c]) - first[c] + 1;
    }
    return grid_part(scan, first, count);
}

// The belief places the surface between voxels, wherever it agrees with the piece.
static Volume *mask_on_scan(const Backend *backend, const Volume *piece, const Volume *belief, const Grid *scan,
                            Error *error)
{
    AUTO(Volume) level = volume_create(NULL, &piece->grid, VOXEL_F32, error);
    if (!level)
        return NULL;
#pragma omp parallel for simd
    for (size_t i = 0; i < grid_voxels(&piece->grid); i++) {
        const bool liver = piece->u8[i] & LIVER, believed = piece->u8[i] & BELIEVED;
        level->f32[i] = liver == believed ? belief->f32[i] : (float)liver;
    }
    const Grid grid = part_of_scan(piece, scan);
    AUTO(Volume) fine = volume_resample(backend, level, &grid, error);
    AUTO(Volume) near = fine ? volume_bring(NULL, fine, error) : NULL;
    Volume *mask = near ? volume_create(NULL, &grid, VOXEL_U8, error) : NULL;
    const size_t count = mask ? grid_voxels(&grid) : 0;
#pragma omp parallel for simd
    for (size_t i = 0; i < count; i++)
        mask->u8[i] = near->f32[i] > 0.5F;
    return mask;
}

// Whether the image ends just beyond a voxel: at its frame, or at the rim of a round field of view.
static bool is_at_rim(const Volume *scan, int x, int y, int z)
{
    const Int3 size = volume_size(scan);
    if (x == 0 || y == 0 || x == size.x - 1 || y == size.y - 1)
        return true;
    const double across = x - (size.x - 1) / 2.0, down = y - (size.y - 1) / 2.0, inner = size.x / 2.0 - RIM_PIXELS;
    if (across * across + down * down < inner * inner)
        return false;
    const double beyond = 2 * RIM_PIXELS / hypot(across, down);
    const size_t outer =
        voxel_offset_clamped(size, x + (int)lround(across * beyond), y + (int)lround(down * beyond), z);
    return scan->i16[outer] <= PADDING_MOST_HU;
}

static void measure_mask(const Volume *scan, LiverFindings *findings)
{
    const Volume *mask = findings->mask;
    const Int3 size = volume_size(mask), first = grid_nearest(&scan->grid, mask->grid.origin_mm);
    double total = 0, first_slice = 0, last_slice = 0, rim = 0;
#pragma omp parallel for reduction(+ : total, first_slice, last_slice, rim)
    for (int z = 0; z < size.z; z++) {
        int in_slice = 0;
        for (int y = 0; y < size.y; y++)
            for (int x = 0; x < size.x; x++)
                if (mask->u8[voxel_offset(size, x, y, z)]) {
                    in_slice++;
                    rim += is_at_rim(scan, first.x + x, first.y + y, first.z + z);
                }
        total += in_slice;
        first_slice += first.z + z == 0 ? in_slice : 0;
        last_slice += first.z + z == scan->grid.size[2] - 1 ? in_slice : 0;
    }
    const Vec3 *step_mm = scan->grid.step_mm;
    const double voxel_mm3 = grid_voxel_mm3(&scan->grid), pixel_mm2 = vec3_length(vec3_cross(step_mm[0], step_mm[1]));
    const bool upward = step_mm[2].z > 0;
    findings->scanned_ml = total * voxel_mm3 / 1000;
    if ((upward ? last_slice : first_slice) * pixel_mm2 > CUT_LEAST_MM2)
        findings->cuts |= LIVER_CUT_ABOVE;
    if ((upward ? first_slice : last_slice) * pixel_mm2 > CUT_LEAST_MM2)
        findings->cuts |= LIVER_CUT_BELOW;
    if (rim * voxel_mm3 / sqrt(pixel_mm2) > CUT_LEAST_MM2)
        findings->cuts |= LIVER_CUT_AT_SIDE;
}

bool liver_measure(const Settling *settling, const Volume *scan, LiverFindings *findings, Credibility *credibility,
                   Error *error)
{
    AUTO(Volume) belief = volume_bring(NULL, settling->belief, error);
    AUTO(Volume) piece = belief ? one_piece(belief, error) : NULL;
    if (!piece || !core_mean(piece, settling->hu, &findings->mean_hu, error)
        || !core_mean(piece, settling->clues[CLUE_LIKE], &credibility->evenness, error)
        || !agreement_with(piece, settling->clues[CLUE_DISTANCE], &credibility->agreement, error))
        return false;
    if (isnan(findings->mean_hu))
        return true;
    findings->mask = mask_on_scan(settling->backend, piece, belief, &scan->grid, error);
    if (findings->mask)
        measure_mask(scan, findings);
    return findings->mask;
}
