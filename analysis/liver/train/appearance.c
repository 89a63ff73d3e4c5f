// Trains each point's classifier: its cube in every scan, against the cubes of other particles.
#include "analysis/core/linear.h"
#include "analysis/core/parallel.h"
#include "analysis/liver/train/train.h"

// A few scans give too few cubes, so a point also learns from those near it that face the same way.
enum { POSITIVES = 150, NEGATIVES_EACH = 3, SAMPLES = POSITIVES * (1 + NEGATIVES_EACH) };
static const double TURNED_MM = 40; // What a unit of difference between two normals counts as.
static const double COST = 0.002;

// A negative lies at least so far off the surface, or else anywhere on it that is far from the point.
static const double OFF_SURFACE_MM = 5, ELSEWHERE_MM = 35;

typedef struct {
    const LiverExamples *examples;
    LiverModel *model;
    Looks **looks;
    int count;
} Lessons;

static void lessons_destroy(Lessons *lessons)
{
    for (int i = 0; i < lessons->count; i++)
        looks_destroy(lessons->looks[i]);
    free(lessons->looks);
    free(lessons);
}

DEFINE_AUTO(Lessons, lessons_destroy)

typedef struct {
    double gap_mm;
    int point;
} Kin;

static int compare_kin(const void *one, const void *other)
{
    const Kin *a = one, *b = other;
    return a->gap_mm != b->gap_mm ? (a->gap_mm > b->gap_mm ? 1 : -1) : a->point - b->point;
}

static void rank_kin(const LiverModel *model, int point, Kin kin[LIVER_POINTS])
{
    for (int other = 0; other < LIVER_POINTS; other++) {
        const double apart_mm = vec3_distance(vec3_of(model->mean_mm[point]), vec3_of(model->mean_mm[other]));
        const double turned = vec3_distance(vec3_of(model->normal[point]), vec3_of(model->normal[other]));
        kin[other] = (Kin){hypot(apart_mm, TURNED_MM * turned), other};
    }
    qsort(kin, LIVER_POINTS, sizeof *kin, compare_kin);
}

typedef struct {
    float cubes[SAMPLES][CUBE_TAPS];
    LinearSample samples[SAMPLES];
    int count, positives;
} Cubes;

static bool holds_cube(const Grid *grid, Int3 at)
{
    const int index[3] = {at.x, at.y, at.z};
    for (int axis = 0; axis < 3; axis++)
        if (index[axis] < CUBE_REACH || index[axis] >= grid->size[axis] - CUBE_REACH)
            return false;
    return true;
}

static bool add_cube(Cubes *cubes, const Looks *looks, Vec3 position_mm, bool positive)
{
    const Int3 at = grid_nearest(&looks->standard, position_mm), size = volume_size(looks->channels);
    if (!holds_cube(&looks->standard, at) || !in_sight(&looks->sight, at.x, at.y, at.z))
        return false;
    float *cube = cubes->cubes[cubes->count];
    const float *centre = looks->channels->f32 + voxel_offset(size, at.x, at.y, at.z);
    for (int tap = 0; tap < CUBE_TAPS; tap++)
        cube[tap] = centre[cube_tap_offset(size, tap)];
    cubes->samples[cubes->count++] = (LinearSample){cube, positive};
    cubes->positives += positive;
    return true;
}

// Most lie near the point, where the sampler has to tell them from it.
static void add_negatives(Cubes *cubes, const Looks *looks, const LiverExample *example, int point, uint32_t key)
{
    enum { TRIES = 8 * NEGATIVES_EACH };
    const Volume shape = liver_example_standard_shape(example);
    for (int try = 0, added = 0; try < TRIES && added < NEGATIVES_EACH; try++) {
        const double reach_mm = added == 0 ? 12 : added == 1 ? 25 : 45;
        Vec3 way_mm;
        for (int axis = 0; axis < 3; axis++)
            way_mm.at[axis] = reach_mm * (scramble(key + 3 * try + axis) * 0x1p-31 - 1);
        const Vec3 position_mm = vec3_add(example->points_mm[point], way_mm);
        if (fabs(volume_sample(&shape, position_mm, INFINITY)) > OFF_SURFACE_MM || vec3_length(way_mm) > ELSEWHERE_MM)
            added += add_cube(cubes, looks, position_mm, false);
    }
}

static bool train_point(const void *context, int point, UNUSED void *scratch, Error *error)
{
    const Lessons *lessons = context;
    Appearance *appearance = &lessons->model->appearance[point];
    AUTO_FREE Cubes *cubes = allocate(1, sizeof *cubes, error);
    if (!cubes)
        return false;
    Kin kin[LIVER_POINTS];
    rank_kin(lessons->model, point, kin);
    // With few scans, more cubes would have to come from points that are not alike.
    const int scans = lessons->count, wanted = 10 * scans < POSITIVES ? 10 * scans : POSITIVES;
    for (int pair = 0; pair < LIVER_POINTS * scans && cubes->positives < wanted; pair++) {
        const int scan = (pair + point) % scans, other = kin[pair / scans].point;
        const LiverExample *example = lessons->examples->all[scan];
        if (add_cube(cubes, lessons->looks[scan], example->points_mm[other], true))
            add_negatives(cubes, lessons->looks[scan], example, other, draw_key(0, scan, other, point));
    }
    const LinearSettings settings = {LINEAR_LOGISTIC, CUBE_TAPS, COST * POSITIVES / wanted, NEGATIVES_EACH};
    return linear_train(cubes->samples, cubes->count, &settings, appearance->weights, &appearance->bias, error);
}

bool liver_train_appearance(const Backend *cpu, const LiverExamples *examples, LiverModel *model, Error *error)
{
    AUTO(Lessons) lessons = allocate(1, sizeof *lessons, error);
    if (!lessons || !(lessons->looks = allocate(examples->scans, sizeof(Looks *), error)))
        return false;
    lessons->examples = examples;
    lessons->model = model;
    for (; lessons->count < examples->scans; lessons->count++) {
        Placing placing;
        if (!liver_example_place(examples->all[lessons->count], model, &placing, error)
            || !(lessons->looks[lessons->count] = looks_take(cpu, &placing, error)))
            return false;
    }
    return parallel_try(LIVER_POINTS, train_point, lessons, 0, error);
}
