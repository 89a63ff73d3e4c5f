#include <omp.h>

#include "analysis/liver/cpu/cpu.h"

// A plane of the lattice is searched in strips along y, each a vector wide.
enum { STRIP_X = 8 };
_Static_assert(LATTICE_X % STRIP_X == 0 && LATTICE_Y == 32, "a strip's rows are the bits of a word");

typedef struct {
    const int16_t *scores;
    const int32_t *noise;
    uint32_t key;
    Int3 nearest;
    int32_t pulls[3][LATTICE_Z];
    int32_t ranks[2][LATTICE_Z]; // The pulls along x and y, by ranks_worth.
    int32_t best_score;
    int64_t best;
} Draw;

// No fewer than the ranks of luck that a score stands for, by the slope of noise_ceiling.
SHARED_INLINE int32_t ranks_worth(int32_t score)
{
    return (int32_t)(score * ((double)NOISE_RANKS / (noise_ceiling(0) - 1))) + 2;
}

SHARED_INLINE void bid(Draw *draw, int x, int y, int z)
{
    const int particle = particle_at(x, y, z);
    const int32_t score = draw->scores[particle] + draw->pulls[0][x] + draw->pulls[1][y] + draw->pulls[2][z]
                          + draw->noise[noise_rank(draw->key, particle)];
    if (bid_of(score, particle) > draw->best) {
        draw->best = bid_of(score, particle);
        draw->best_score = score;
    }
}

// Few particles have the luck to beat the best so far. A vector pass finds those, and reads neither their scores nor
// the table of noise.
SHARED_INLINE void bid_in_strip(Draw *draw, int left, int top, int bottom, int z)
{
    const int32_t plane_rank = NOISE_RANKS + ranks_worth(draw->pulls[2][z] - draw->best_score);
    int32_t particles[STRIP_X], column_ranks[STRIP_X];
#pragma omp simd
    for (int i = 0; i < STRIP_X; i++) {
        particles[i] = particle_at(left + i, top, z);
        column_ranks[i] = plane_rank + draw->ranks[0][left + i];
    }
    uint32_t lucky[STRIP_X] = {0}; // A bit for each row, with the last one lowest.
    for (int y = top; y < bottom; y++)
#pragma omp simd
        for (int i = 0; i < STRIP_X; i++) {
            lucky[i] = 2 * lucky[i] + (noise_rank(draw->key, particles[i]) < column_ranks[i] + draw->ranks[1][y]);
            particles[i] += LATTICE_X;
        }
    uint32_t columns = 0;
#pragma omp simd reduction(| : columns)
    for (int i = 0; i < STRIP_X; i++)
        columns |= (uint32_t)(lucky[i] != 0) << i;
    for (; columns; columns &= columns - 1) {
        const int i = __builtin_ctz(columns);
        for (uint32_t rows = lucky[i]; rows; rows &= rows - 1)
            bid(draw, left + i, bottom - 1 - __builtin_ctz(rows), z);
    }
}

// Rows that the luckiest noise could not lift to the best so far are passed over, which changes no draw.
SHARED_INLINE void bid_in_plane(Draw *draw, int z)
{
    for (int left = 0; left < LATTICE_X; left += STRIP_X) {
        const int likeliest = left + clamp_index(draw->nearest.x - left, STRIP_X);
        const int32_t needed = draw->best_score - draw->noise[0] - draw->pulls[0][likeliest] - draw->pulls[2][z];
        if (draw->pulls[1][draw->nearest.y] < needed)
            continue;
        uint32_t rows = 0;
#pragma omp simd reduction(| : rows)
        for (int y = 0; y < LATTICE_Y; y++)
            rows |= (uint32_t)(draw->pulls[1][y] >= needed) << y;
        bid_in_strip(draw, left, __builtin_ctz(rows), LATTICE_Y - __builtin_clz(rows), z);
    }
}

// From the nearest particle outward, so that a good bid comes early.
SHARED_INLINE int draw_particle(Draw *draw, const Pull pulls[3])
{
    for (int axis = 0; axis < 3; axis++)
        for (int index = 0; index < LATTICE_Z; index++)
            draw->pulls[axis][index] = pull_score(pulls[axis], index);
    for (int axis = 0; axis < 2; axis++)
        for (int index = 0; index < LATTICE_Z; index++)
            draw->ranks[axis][index] = ranks_worth(draw->pulls[axis][index]);
    const Int3 nearest = {pull_nearest(pulls[0], 0), pull_nearest(pulls[1], 1), pull_nearest(pulls[2], 2)};
    draw->nearest = nearest;
    for (int z = clamp_index(nearest.z - 1, LATTICE_Z); z <= clamp_index(nearest.z + 1, LATTICE_Z); z++)
        for (int y = clamp_index(nearest.y - 1, LATTICE_Y); y <= clamp_index(nearest.y + 1, LATTICE_Y); y++)
            bid(draw, nearest.x, y, z);
    for (int turn = 0; turn < 2 * LATTICE_Z; turn++) {
        const int z = nearest.z + (turn % 2 ? (turn + 1) / 2 : -turn / 2);
        if (z >= 0 && z < LATTICE_Z && draw->pulls[2][z] + draw->noise[0] >= draw->best_score)
            bid_in_plane(draw, z);
    }
    return bid_particle(draw->best);
}

typedef struct {
    const GibbsField *field;
    const Volume *scores;
    const GibbsRun *run;
} Sampling;

VECTORISED static void draw_point(const Sampling *job, int sweep, int chain, int index)
{
    const GibbsField *field = job->field;
    const GibbsPoint *point = &field->points[index];
    const size_t state = (size_t)job->run->chains * field->count;
    int32_t *before = job->run->trace + sweep * state + (size_t)chain * field->count, *after = before + state;
    Pull pulls[3];
    for (int axis = 0; axis < 3; axis++) {
        double neighbours[GIBBS_DEGREE_MOST];
        for (int n = 0; n < point->degree; n++)
            neighbours[n] = neighbour_displacement(field->points, point, n, axis, before, after);
        pulls[axis] = gibbs_pull(point, axis, neighbours);
    }
    Draw draw = {.scores = job->scores->i16 + (size_t)index * LATTICE_PARTICLES,
                 .noise = field->noise,
                 .key = draw_key(job->run->seed, chain, job->run->first + sweep, index),
                 .best = INT64_MIN};
    after[index] = draw_particle(&draw, pulls);
}

// Each thread has chains of its own, and never waits for another. Its chains keep step, as they read the same scores.
static void sweep_by_chains(const Sampling *job)
{
#pragma omp parallel
    for (int sweep = 0; sweep < job->run->sweeps; sweep++)
        for (int i = 0; i < job->field->count; i++)
            for (int chain = omp_get_thread_num(); chain < job->run->chains; chain += omp_get_num_threads())
                draw_point(job, sweep, chain, job->field->order[i]);
}

// The points of one colour do not depend on each other. The threads share them, and wait for each other after them.
static void sweep_by_colours(const Sampling *job)
{
    const GibbsField *field = job->field;
#pragma omp parallel
    for (int sweep = 0; sweep < job->run->sweeps; sweep++)
        for (int colour = 0, first = 0, end = 0; colour < field->colours; colour++, first = end) {
            while (end < field->count && field->points[field->order[end]].colour == colour)
                end++;
#pragma omp for schedule(dynamic)
            for (int i = first; i < end; i++)
                for (int chain = 0; chain < job->run->chains; chain++)
                    draw_point(job, sweep, chain, field->order[i]);
        }
}

bool cpu_sweep(UNUSED const Backend *backend, const GibbsField *field, const Volume *scores, const GibbsRun *run,
               UNUSED Error *error)
{
    const Sampling job = {field, scores, run};
    // Waiting is dear on a busy machine, so it is kept for threads that the chains alone would leave idle.
    if (run->chains % omp_get_max_threads() == 0)
        sweep_by_chains(&job);
    else
        sweep_by_colours(&job);
    return true;
}
