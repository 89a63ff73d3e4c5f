// Learns correspondence: registers a template to every liver, and makes their mean the next template.
#include "analysis/core/parallel.h"
#include "analysis/liver/shape.h"
#include "analysis/liver/train/surface.h"
#include "analysis/liver/train/train.h"

enum { ROUNDS = 2 };

// Where no liver was scanned, the template's own shape stands in.
static const float TEMPLATE_WEIGHT = 0.2F;

// The first template is the liver that is cut off least.
static void start_template(const LiverExamples *examples, Volume *mean)
{
    const LiverExample *fullest = examples->all[0];
    for (int i = 1; i < examples->count; i++)
        if (examples->all[i]->cut_mm2 < fullest->cut_mm2)
            fullest = examples->all[i];
    const Volume shape = liver_example_standard_shape(fullest);
    const Int3 size = volume_size(mean);
    for (int z = 0; z < size.z; z++)
        for (int y = 0; y < size.y; y++)
            for (int x = 0; x < size.x; x++)
                mean->f32[voxel_offset(size, x, y, z)] =
                    (float)volume_sample(&shape, grid_position(&mean->grid, vec3(x, y, z)), SHAPE_FAR_MM);
}

typedef struct {
    const LiverExamples *examples;
    const Oriented *points;
} Registering;

static bool register_one(const void *context, int index, UNUSED void *scratch, Error *error)
{
    const Registering *job = context;
    LiverExample *example = job->examples->all[index];
    const Volume shape = liver_example_standard_shape(example);
    if (!surface_register(job->points, &shape, example->points_mm, error))
        return false;
    for (int point = 0; point < LIVER_POINTS; point++)
        example->seen[point] = grid_sees(&shape.grid, example->points_mm[point]);
    return true;
}

// The mean of the livers' distances, each bent so that its points lie on the mean points.
static bool average(const LiverExamples *examples, const Oriented *points, Volume *mean, Error *error)
{
    Vec3 template_mm[LIVER_POINTS], mean_mm[LIVER_POINTS] = {0};
    for (int point = 0; point < LIVER_POINTS; point++) {
        template_mm[point] = points[point].position_mm;
        for (int i = 0; i < examples->count; i++)
            mean_mm[point] = vec3_along(mean_mm[point], examples->all[i]->points_mm[point], 1.0 / examples->count);
    }
    AUTO(Volume) sums = shape_bend(mean, template_mm, mean_mm, &mean->grid, SHAPE_FAR_MM, error);
    AUTO_FREE float *weights = sums ? allocate(SHAPE_VOXELS, sizeof *weights, error) : NULL;
    if (!weights)
        return false;
    for (int voxel = 0; voxel < SHAPE_VOXELS; voxel++)
        sums->f32[voxel] *= weights[voxel] = TEMPLATE_WEIGHT;
    for (int i = 0; i < examples->count; i++) {
        const Volume shape = liver_example_standard_shape(examples->all[i]);
        AUTO(Volume) bent = shape_bend(&shape, examples->all[i]->points_mm, mean_mm, &mean->grid, NAN, error);
        if (!bent)
            return false;
        for (int voxel = 0; voxel < SHAPE_VOXELS; voxel++)
            if (!isnan(bent->f32[voxel])) {
                sums->f32[voxel] += bent->f32[voxel];
                weights[voxel] += 1;
            }
    }
    for (int voxel = 0; voxel < SHAPE_VOXELS; voxel++)
        mean->f32[voxel] = lesser(sums->f32[voxel] / weights[voxel], SHAPE_FAR_MM);
    return true;
}

bool liver_train_points(const LiverExamples *examples, LiverModel *model, Error *error)
{
    Volume mean = shape_of_model(model, &(BodyFrame){.scale = vec3(1, 1, 1)});
    start_template(examples, &mean);
    Oriented points[LIVER_POINTS];
    for (int round = 0; round <= ROUNDS; round++)
        if (!surface_spread(&mean, points, error)
            || !parallel_try(examples->count, register_one, &(Registering){examples, points}, 0, error)
            || (round < ROUNDS && !average(examples, points, &mean, error)))
            return false;
    for (int point = 0; point < LIVER_POINTS; point++)
        for (int axis = 0; axis < 3; axis++) {
            model->mean_mm[point][axis] = (float)points[point].position_mm.at[axis];
            model->normal[point][axis] = (float)points[point].normal.at[axis];
        }
    return true;
}
