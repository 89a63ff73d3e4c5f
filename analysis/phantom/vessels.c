// A tree grows by halving: a branch heads for the middle of the points that it must feed, and splits them between two
// branches. Its radius follows from their number, so it tapers as real vessels do.
#include "analysis/phantom/vessels.h"

#include "analysis/phantom/random.h"

enum { TRIES_AT_SCALE_1 = 9000, BRANCH_PIECES = 4 };

static const double REACH_MM = 150;            // At scale 1, the lungs lie within this of the origin on each axis.
static const double BELOW_PLEURA_MM = 4;       // Nearer to the pleura, real vessels are too thin to see.
static const double TWIG_RADIUS_MM = 0.42;     // Of a branch that feeds one point.
static const double RADIUS_EXPONENT = 1.0 / 3; // Murray's law.
static const double BRANCH_SHARE = 0.45;       // Of the way to the middle of its points.
static const double NODULE_CLEARANCE_MM = 3;

typedef struct {
    Vec3 position_mm, heading;
    double radius_mm;
} Joint;

typedef struct {
    Vec3 *at;
    size_t count;
} Points;

static Vec3 middle_of(Points points)
{
    Vec3 sum = vec3(0, 0, 0);
    for (size_t i = 0; i < points.count; i++)
        sum = vec3_add(sum, points.at[i]);
    return vec3_scale(sum, 1.0 / points.count);
}

// The direction across `heading` in which the points spread most, by power iteration.
static Vec3 widest_across(Points points, Vec3 middle, Vec3 heading)
{
    Vec3 direction = vec3_sub(points.at[0], middle);
    for (int round = 0; round < 4; round++) {
        Vec3 next = vec3(0, 0, 0);
        for (size_t i = 0; i < points.count; i++) {
            Vec3 offset = vec3_sub(points.at[i], middle);
            offset = vec3_along(offset, heading, -vec3_dot(offset, heading));
            next = vec3_along(next, offset, vec3_dot(offset, direction));
        }
        direction = vec3_unit(next);
    }
    return direction;
}

// Moves the points on one side of a plane to the front, and returns their number.
static size_t partition(Points points, Vec3 middle, Vec3 normal)
{
    size_t front = 0;
    for (size_t i = 0; i < points.count; i++) {
        const Vec3 point = points.at[i];
        if (vec3_dot(vec3_sub(point, middle), normal) > 0) {
            points.at[i] = points.at[front];
            points.at[front++] = point;
        }
    }
    return front;
}

static Vec3 clear_of_nodules(Vec3 position_mm, double radius_mm, const PhantomOptions *options)
{
    for (const PhantomNodule *nodule = options->nodules; nodule < options->nodules + options->nodule_count; nodule++) {
        const Vec3 away = vec3_sub(position_mm, nodule->centre_mm);
        const double distance_mm = vec3_length(away);
        const double least_mm = nodule->diameter_mm / 2 + radius_mm + NODULE_CLEARANCE_MM;
        if (distance_mm > 0)
            position_mm = vec3_along(position_mm, away, least_mm * exp(-distance_mm / least_mm) / distance_mm);
    }
    return position_mm;
}

// A quadratic Bézier curve that leaves in the heading of its parent. Returns its end.
static Joint add_branch(Scene *scene, Joint from, Vec3 to_mm, double to_radius_mm, const PhantomOptions *options)
{
    const Vec3 bend = vec3_along(from.position_mm, from.heading, 0.2 * vec3_distance(from.position_mm, to_mm));
    Tube piece = {0};
    for (int i = 0; i <= BRANCH_PIECES; i++) {
        const double t = (double)i / BRANCH_PIECES, s = 1 - t;
        const Vec3 at = vec3_along(vec3_along(vec3_scale(from.position_mm, s * s), bend, 2 * s * t), to_mm, t * t);
        const double radius_mm = s * from.radius_mm + t * to_radius_mm;
        piece = (Tube){{piece.end_mm[1], clear_of_nodules(at, radius_mm, options)}, {piece.radius_mm[1], radius_mm}};
        if (i > 0)
            scene_add_tube(scene, (Ink){INK_HOLE, 0}, piece);
    }
    return (Joint){to_mm, vec3_unit(vec3_sub(to_mm, bend)), to_radius_mm};
}

static void grow(Scene *scene, Joint from, Points points, const PhantomOptions *options)
{
    const Vec3 middle = middle_of(points);
    const double radius_mm = TWIG_RADIUS_MM * pow(points.count, RADIUS_EXPONENT);
    from.radius_mm = fmin(from.radius_mm, 1.15 * radius_mm);
    if (points.count == 1) {
        add_branch(scene, from, middle, 0, options);
        return;
    }
    const Vec3 fork_mm = vec3_along(from.position_mm, vec3_sub(middle, from.position_mm), BRANCH_SHARE);
    const Joint fork = add_branch(scene, from, fork_mm, radius_mm, options);
    const size_t front = partition(points, middle, widest_across(points, middle, fork.heading));
    const size_t half = front > 0 && front < points.count ? front : points.count / 2;
    grow(scene, fork, (Points){points.at, half}, options);
    grow(scene, fork, (Points){points.at + half, points.count - half}, options);
}

static size_t scatter_in_lungs(const Scene *scene, double scale, Vec3 *points, size_t tries)
{
    size_t count = 0;
    for (uint32_t try = 0; try < tries; try++) {
        for (int axis = 0; axis < 3; axis++)
            points[count].at[axis] = (2 * random_share(3 * try + axis + 1) - 1) * REACH_MM * scale;
        count += scene_lung_depth_mm(scene, points[count]) > BELOW_PLEURA_MM;
    }
    return count;
}

bool vessels_grow(Scene *scene, const Vec3 hila_mm[2], const PhantomOptions *options, Error *error)
{
    const size_t tries = TRIES_AT_SCALE_1 * pow(options->scale, 3);
    AUTO_FREE Vec3 *points = allocate(tries, sizeof *points, error);
    if (!points)
        return false;
    const Points all = {points, scatter_in_lungs(scene, options->scale, points, tries)};
    const size_t on_right = partition(all, vec3(0, 0, 0), vec3(-1, 0, 0));
    const Points lungs[] = {{points, on_right}, {points + on_right, all.count - on_right}};
    for (int side = 0; side < 2; side++)
        if (lungs[side].count > 0)
            grow(scene, (Joint){hila_mm[side], vec3(side ? 1 : -1, 0, 0), INFINITY}, lungs[side], options);
    return true;
}
