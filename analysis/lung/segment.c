#include "analysis/lung/segment.h"

#include "analysis/core/resample.h"
#include "analysis/lung/extent.h"
#include "analysis/lung/kernels.h"

// Which connected parts of a set to keep, after eroding it.
typedef struct {
    uint8_t from, to;
    int erosion; // In voxels.
    double share_of_largest;
    uint8_t flag; // A part needs this bit in a share of its voxels.
    double flagged_share;
    uint8_t second_flag;   // If set, a part under half the largest needs this bit or the first in SURE_SHARE of it.
    double total_least_ml; // Below this, none.
} PartRule;

static const double PART_LEAST_ML = 10, SURE_SHARE = 0.5;
enum { PARTS_MOST = 4096 };

// Eroding takes away the table's shell, and parts its rails from the patient.
static const PartRule BODY = {.from = MASK_TISSUE, .to = MASK_BODY, .erosion = 1, .share_of_largest = 0.2};

// Eroding breaks the links between lung and bowel. The table's foam is not walled in. A lung is, at least in part, even
// where the field of view cuts the ribs.
static const PartRule CAVITIES = {
    .from = MASK_THIN, .to = MASK_CAVITY, .erosion = 2, .flag = MASK_WALLED, .flagged_share = 0.2};

// There is one part for both lungs, one for each, or more where disease divides them. Bowel, sinuses and the trachea
// hold pure gas. The air under a gown, between the breasts or the arms, is mostly gas and mostly open.
static const PartRule LUNG_CORES = {.from = MASK_CAVITY,
                                    .to = MASK_LUNG,
                                    .share_of_largest = 0.05,
                                    .flag = MASK_PARENCHYMA,
                                    .flagged_share = 0.25,
                                    .second_flag = MASK_WALLED,
                                    .total_least_ml = 40};

// Dependent lung and lung in expiration are too dense to be cores. They are the parenchyma that hangs on to one.
static const PartRule DENSE_CORES = {
    .from = MASK_PARENCHYMA, .to = MASK_DENSE, .erosion = 2, .flag = MASK_LUNG, .flagged_share = 0.02};

// Radii are in mask voxels of 2 mm.
static const Morph SHAPING[] = {
    // The chosen cores take back the air around them.
    {.from = MASK_LUNG | MASK_DENSE, .to = MASK_LUNG, .within = MASK_AIR, .radius = 3},
    {.from = MASK_LUNG, .to = MASK_LUNG, .within = MASK_AIR, .radius = 3},
    {.from = MASK_LUNG, .to = MASK_RIM, .radius = 2},
    // The paper's: dilating by 8 mm swallows the vessels, and eroding by 16 mm leaves the pleura's shape to the air.
    {.from = MASK_LUNG, .to = MASK_SCRATCH, .radius = 4},
    {.from = MASK_SCRATCH, .to = MASK_INTERIOR, .erode = true, .radius = 8},
    // A closing by 24 mm spans the bays that hilar and pleural nodules leave in the air. It keeps a margin of 4 mm.
    {.from = MASK_LUNG, .to = MASK_SCRATCH, .radius = 12},
    {.from = MASK_SCRATCH, .to = MASK_SEARCH, .erode = true, .radius = 10},
    {.from = MASK_LUNG, .to = MASK_NEAR, .radius = 5},
};

static int voxels_in(double ml)
{
    return (int)(1000 * ml / pow(LUNG_MASK_VOXEL_MM, 3));
}

static bool qualifies(const Component *part, const PartRule *rule)
{
    return part->flagged_voxels >= rule->flagged_share * part->voxels;
}

static int largest_of(const Component *parts, int count, const PartRule *rule)
{
    int largest = 0;
    for (int i = 0; i < count; i++)
        if (qualifies(&parts[i], rule) && parts[i].voxels > largest)
            largest = parts[i].voxels;
    return largest;
}

static int choose_parts(const Component *parts, int count, const PartRule *rule, int32_t *labels)
{
    const int largest = largest_of(parts, count, rule);
    int chosen = 0;
    long voxels = 0;
    for (int i = 0; i < count; i++)
        if (qualifies(&parts[i], rule) && parts[i].voxels >= rule->share_of_largest * largest) {
            labels[chosen++] = parts[i].label;
            voxels += parts[i].voxels;
        }
    return voxels >= voxels_in(rule->total_least_ml) ? chosen : 0;
}

// Of the voxels with MASK_SCRATCH.
static bool find_parts(const Backend *backend, const Volume *mask, uint8_t flag, Volume *labels, Found *found,
                       Error *error)
{
    return backend->volume->label(backend, mask, MASK_SCRATCH, flag, voxels_in(PART_LEAST_ML), labels, found, error)
           && (found->count <= found->capacity
               || FAIL(error, ERROR_INPUT, "the scan falls into %d separate parts, which no body does", found->count));
}

static bool is_unsure(const Component *part)
{
    return part->flagged_voxels < SURE_SHARE * part->voxels;
}

// Disqualifies a minor part that is unsure by both flags. Few scans have one that needs the second labelling.
static bool drop_unsure(const Backend *backend, const Volume *mask, Volume *labels, const PartRule *rule,
                        Component *parts, int count, Error *error)
{
    Component again[PARTS_MOST];
    Found found = {.items = again, .capacity = PARTS_MOST};
    const int largest = largest_of(parts, count, rule);
    for (Component *part = parts; rule->second_flag && part < parts + count; part++) {
        if (!qualifies(part, rule) || !is_unsure(part) || 2 * part->voxels >= largest)
            continue;
        if (found.count == 0 && !find_parts(backend, mask, rule->second_flag, labels, &found, error))
            return false;
        for (int i = 0; i < found.count; i++)
            if (again[i].label == part->label && is_unsure(&again[i]))
                part->flagged_voxels = 0;
    }
    return true;
}

static bool mark_parts(const Backend *backend, Volume *mask, Volume *labels, const PartRule *rule, Error *error)
{
    const VolumeKernels *kernels = backend->volume;
    Component parts[PARTS_MOST];
    Found found = {.items = parts, .capacity = PARTS_MOST};
    if (!kernels->morph(backend, mask,
                        &(Morph){.from = rule->from, .to = MASK_SCRATCH, .erode = true, .radius = rule->erosion}, error)
        || !find_parts(backend, mask, rule->flag, labels, &found, error)
        || !drop_unsure(backend, mask, labels, rule, parts, found.count, error))
        return false;
    int32_t chosen[PARTS_MOST];
    return kernels->select_labels(backend, labels, chosen, choose_parts(parts, found.count, rule, chosen), rule->to,
                                  mask, error);
}

static bool mark_lung_cores(const Backend *backend, Volume *mask, bool crop, Error *error)
{
    if (crop)
        return backend->volume->morph(backend, mask, &(Morph){.from = MASK_AIR, .to = MASK_LUNG}, error);
    AUTO(Volume) labels = volume_create(backend, &mask->grid, VOXEL_I32, error);
    return labels && mark_parts(backend, mask, labels, &BODY, error) && backend->lung->enclose_air(backend, mask, error)
           && mark_parts(backend, mask, labels, &CAVITIES, error)
           && mark_parts(backend, mask, labels, &LUNG_CORES, error)
           && mark_parts(backend, mask, labels, &DENSE_CORES, error);
}

static Volume *grade_density(const Backend *backend, const Volume *scan, Error *error)
{
    const Grid grid = grid_covering(&scan->grid, LUNG_MASK_VOXEL_MM);
    AUTO(Volume) coarse = volume_resample(backend, scan, &grid, error);
    AUTO(Volume) mask = coarse ? volume_create(backend, &grid, VOXEL_U8, error) : NULL;
    return mask && backend->lung->grade_density(backend, coarse, mask, error) ? STEAL(mask) : NULL;
}

Lungs *lungs_segment(const Backend *backend, const Volume *scan, bool crop, Error *error)
{
    AUTO(Lungs) lungs = allocate(1, sizeof *lungs, error);
    if (!lungs)
        return NULL;
    lungs->crop = crop;
    Volume *mask = lungs->mask = grade_density(backend, scan, error);
    if (!mask || !mark_lung_cores(backend, mask, crop, error))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(SHAPING); i++)
        if (!backend->volume->morph(backend, mask, &SHAPING[i], error))
            return NULL;
    lungs->host_mask = volume_bring(NULL, mask, error);
    return lungs->host_mask && lungs_measure_extent(lungs, &scan->grid, error) ? STEAL(lungs) : NULL;
}

void lungs_destroy(Lungs *lungs)
{
    if (!lungs)
        return;
    volume_destroy(lungs->host_mask);
    volume_destroy(lungs->mask);
    free(lungs);
}

bool lungs_searchable(const Lungs *lungs, Vec3 position_mm)
{
    const Volume *mask = lungs->host_mask;
    const Int3 voxel = grid_nearest(&mask->grid, position_mm);
    return lungs->crop || (mask->u8[voxel_offset_clamped(volume_size(mask), voxel.x, voxel.y, voxel.z)] & MASK_SEARCH);
}
