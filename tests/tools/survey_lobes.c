// Prints in how much of each lung a nodule would get a lobe, for the scans under the paths. See docs/lobes.md.
#include <stdio.h>

#include "analysis/core/backend_open.h"
#include "analysis/lung/air_math.h"
#include "analysis/lung/lobes/lobes.h"
#include "scp/pipelines/inventory.h"

enum { PROBE_EVERY = 4 }; // Mask voxels.
static const double PROBE_MM = 8;

typedef struct {
    int lungs, oblique, right_lungs, horizontal;
    double shares;
} Totals;

static GArray *lay_probes(const Sides *sides)
{
    const Volume *mask = sides->lungs->host_mask;
    const Int3 size = volume_size(mask);
    GArray *probes = g_array_new(FALSE, FALSE, sizeof(Nodule));
    for (int z = 0; z < size.z; z += PROBE_EVERY)
        for (int y = 0; y < size.y; y += PROBE_EVERY)
            for (int x = 0; x < size.x; x += PROBE_EVERY) {
                const Nodule probe = {.centre_mm = grid_position(&mask->grid, vec3(x, y, z)),
                                      .side = x > sides->midline ? SIDE_LEFT : SIDE_RIGHT,
                                      .diameter_mm = PROBE_MM};
                if (mask->u8[voxel_offset(size, x, y, z)] & (MASK_LUNG | MASK_INTERIOR))
                    g_array_append_val(probes, probe);
            }
    return probes;
}

// A fissure was found if some place is named that lies below it.
static void tally(const LungFindings *findings, Side side, Totals *totals)
{
    double counts[LOBE_LOWER + 1] = {0}, all = 0;
    for (const Nodule *probe = findings->nodules; probe < findings->nodules + findings->nodule_count; probe++) {
        counts[probe->lobe] += probe->side == side;
        all += probe->side == side;
    }
    const double share = 1 - counts[LOBE_UNKNOWN] / all;
    printf("  %s %3.0f%%", place_name(side, LOBE_UNKNOWN, ZONE_UNKNOWN), 100 * share);
    totals->lungs++;
    totals->oblique += counts[LOBE_LOWER] > 0;
    totals->right_lungs += side == SIDE_RIGHT;
    totals->horizontal += counts[LOBE_MIDDLE] > 0;
    totals->shares += share;
}

static bool survey(const Backend *cpu, const Scan *scan, Totals *totals, Error *error)
{
    AUTO(Volume) volume = scan_read(scan, error);
    AUTO(Lungs) lungs = volume ? lungs_segment(cpu, volume, false, error) : NULL;
    Sides sides = {0};
    if (!lungs || (lungs->found && !sides_find(lungs, &sides, error)))
        return false;
    if (!sides.paired)
        return FAIL(error, ERROR_INPUT, "%s does not show two lungs", scan->series_uid);
    AUTO(GArray) probes = lay_probes(&sides);
    LungFindings findings = {.nodules = (Nodule *)probes->data, .nodule_count = probes->len};
    if (!lobes_report(&sides, volume, &findings, error))
        return false;
    tally(&findings, SIDE_RIGHT, totals);
    tally(&findings, SIDE_LEFT, totals);
    printf("  %s\n", scan->patient_id ? scan->patient_id : scan->series_uid);
    return true;
}

int main(int argc, char **argv)
{
    Error error = {.message = "usage: survey_lobes PATH..."};
    AUTO(GPtrArray) strays = g_ptr_array_new_with_free_func(g_free);
    AUTO(GPtrArray) scans = argc > 1 ? inventory_take(argv + 1, strays, &error) : NULL;
    AUTO(Backend) cpu = scans ? backend_open(&(BackendSettings){.choice = BACKEND_CPU}, &error) : NULL;
    Totals totals = {0};
    bool done = cpu != NULL;
    for (guint i = 0; done && i < scans->len; i++)
        done = survey(cpu, scans->pdata[i], &totals, &error);
    if (!done) {
        fprintf(stderr, "%s\n", error.message);
        return EXIT_FAILURE;
    }
    printf("Oblique fissure in %d of %d lungs, horizontal in %d of %d; a lobe in %.0f%% of a lung's volume\n",
           totals.oblique, totals.lungs, totals.horizontal, totals.right_lungs, 100 * totals.shares / totals.lungs);
    return EXIT_SUCCESS;
}
