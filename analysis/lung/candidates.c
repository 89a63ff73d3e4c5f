#include "analysis/lung/candidates.h"

#include "analysis/core/peaks.h"
#include "analysis/core/resample.h"
#include "analysis/lung/dots.h"
#include "analysis/lung/kernels.h"

// Six scales, each 1.5 times the last. With sigma a quarter of the diameter they span 4 to 30 mm, and the scanner's
// blur makes a 3 mm nodule look like 4. The upper three run at half the resolution, for a sixteenth of the work.
enum { OCTAVE_SCALES = 3 };
static const double SIGMAS_MM[TILE_LEVELS][OCTAVE_SCALES] = {{1, 1.5, 2.25}, {3.375, 5.0625, 7.59375}};
static const double DIAMETER_PER_SIGMA = 4;
static const double VOTE_SIGMA_MM = 1.5;

// A solid ball in the lung answers about 250 HU, and ground glass a tenth of that. Noise answers the fine scales most.
// A flat wall gets about one vote per voxel.
static const float DOT_LEAST_HU[TILE_LEVELS] = {8, 4}, VOTES_LEAST = 1.5F;

void candidates_destroy(Candidates *candidates)
{
    if (candidates)
        free(candidates->items);
    free(candidates);
}

const char *candidate_kind_name(CandidateKind kind)
{
    return kind == CANDIDATE_DOT ? "dot" : "pleural";
}

typedef struct {
    const Backend *backend;
    const Tile *tile;
    const Lungs *lungs;
    Candidates *candidates;
} Proposal;

// `sigmas_mm` are the scales of a dot response, and NULL for votes.
static bool add_peaks(const Proposal *proposal, const Volume *response, float least, const double *sigmas_mm,
                      Error *error)
{
    int count = 0;
    AUTO_FREE Peak *peaks = volume_find_peaks(proposal->backend, response, least, &count, error);
    Candidates *candidates = proposal->candidates;
    if (!peaks || !GROW(candidates->items, candidates->count + count, error))
        return false;
    const int slices_per_voxel = (int)lround(response->grid.step_mm[2].z / SEARCH_VOXEL_MM);
    for (const Peak *peak = peaks; peak < peaks + count; peak++) {
        const Int3 at = peak->voxel;
        const Vec3 centre_mm =
            grid_position(&response->grid, vec3((double)at.x + peak->shift[0], (double)at.y + peak->shift[1],
                                                (double)at.z + peak->shift[2]));
        const int slice = at.z * slices_per_voxel;
        if (slice < proposal->tile->own_first || slice >= proposal->tile->own_end
            || !lungs_searchable(proposal->lungs, centre_mm))
            continue;
        // The normals of a half ball of radius r, smoothed, peak at (r / sigma)^2.
        const double guess_mm = sigmas_mm ? DIAMETER_PER_SIGMA * sigmas_mm[dot_scale_of(peak->value)]
                                          : 2 * VOTE_SIGMA_MM * sqrtf(peak->value);
        candidates->items[candidates->count++] = (Candidate){.kind = sigmas_mm ? CANDIDATE_DOT : CANDIDATE_PLEURAL,
                                                             .centre_mm = centre_mm,
                                                             .guess_mm = (float)guess_mm,
                                                             .strength = peak->value};
    }
    return true;
}

static bool propose_dots(const Proposal *proposal, int level, Error *error)
{
    const Volume *scan = proposal->tile->levels[level];
    const double voxel_mm = scan->grid.step_mm[0].x, blurred_mm = level ? TILE_HALVING_SIGMA_MM : 0;
    double sigmas[OCTAVE_SCALES];
    for (int i = 0; i < OCTAVE_SCALES; i++)
        sigmas[i] = SIGMAS_MM[level][i] / voxel_mm;
    AUTO(Volume) response = dots_enhance(proposal->backend, scan, sigmas, OCTAVE_SCALES, blurred_mm / voxel_mm, error);
    return response && add_peaks(proposal, response, DOT_LEAST_HU[level], SIGMAS_MM[level], error);
}

static bool propose_pleural(const Proposal *proposal, Error *error)
{
    const Backend *backend = proposal->backend;
    const Volume *scan = proposal->tile->levels[0], *mask = proposal->lungs->mask;
    AUTO(Volume) votes = volume_create(backend, &scan->grid, VOXEL_F32, error);
    if (!votes
        || !backend->lung->vote_normals(backend, scan, mask, grid_nearest(&mask->grid, scan->grid.origin_mm), votes,
                                        error))
        return false;
    AUTO(Volume) density = volume_halve(backend, votes, VOTE_SIGMA_MM / SEARCH_VOXEL_MM, error);
    return density && add_peaks(proposal, density, VOTES_LEAST, NULL, error);
}

bool candidates_propose(const Backend *backend, const Tile *tile, const Lungs *lungs, Candidates *candidates,
                        Steps *steps, Error *error)
{
    const Proposal proposal = {backend, tile, lungs, candidates};
    steps_begin(steps, "dots", 0.25);
    if (!propose_dots(&proposal, 0, error) || !propose_dots(&proposal, 1, error))
        return false;
    steps_begin(steps, "pleura", 0.6);
    return propose_pleural(&proposal, error);
}
