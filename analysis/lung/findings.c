#include "analysis/lung/findings.h"

const char SEARCH_SCOPE[] = "Only aerated lung is searched. A collapsed lobe, a small effusion, and a mass that merges "
                            "with a hilum, the mediastinum or the diaphragm can go unreported.";

const char EMPHYSEMA_CAVEAT[] = "The emphysema index rises with a sharp kernel, thin slices, a low dose and a deep "
                                "breath, and falls with contrast: "
                                "compare it only between scans of one protocol.";

// Of the other lung's air. The left usually holds 85% of the right one's.
static const double RIGHT_LEAST = 0.75, LEFT_LEAST = 0.6;

const char *place_name(Side side, Lobe lobe, Zone zone)
{
    static const char *const LOBES[SIDE_LEFT + 1][LOBE_LOWER + 1] = {
        [SIDE_RIGHT] = {NULL, "right upper lobe", "right middle lobe", "right lower lobe"},
        [SIDE_LEFT] = {NULL, "left upper lobe", NULL, "left lower lobe"},
    };
    static const char *const ZONES[SIDE_LEFT + 1][ZONE_LOWER + 1] = {
        [SIDE_UNKNOWN] = {"lung", "upper zone", "middle zone", "lower zone"},
        [SIDE_RIGHT] = {"right lung", "right lung, upper zone", "right lung, middle zone", "right lung, lower zone"},
        [SIDE_LEFT] = {"left lung", "left lung, upper zone", "left lung, middle zone", "left lung, lower zone"},
    };
    return LOBES[side][lobe] ? LOBES[side][lobe] : ZONES[side][zone];
}

bool nodule_is_mass(const Nodule *nodule)
{
    return round(10 * nodule->diameter_mm) > 10 * LARGEST_NODULE_MM;
}

double nodule_ball_mm(const Nodule *nodule)
{
    return cbrt(6 / M_PI * nodule->volume_mm3);
}

bool lies_in_nodule(const LungFindings *findings, Vec3 position_mm)
{
    for (const Nodule *nodule = findings->nodules; nodule < findings->nodules + findings->nodule_count; nodule++)
        if (nodule->mask && volume_sample(nodule->mask, position_mm, 0) >= 0.5)
            return true;
    return false;
}

Side lesser_lung(const LungFindings *findings)
{
    return findings->right.volume_ml < findings->left.volume_ml ? SIDE_RIGHT : SIDE_LEFT;
}

bool lungs_are_uneven(const LungFindings *findings)
{
    return findings->lung_balance < (lesser_lung(findings) == SIDE_RIGHT ? RIGHT_LEAST : LEFT_LEAST);
}

void lung_findings_destroy(LungFindings *findings)
{
    if (!findings)
        return;
    for (size_t i = 0; i < findings->nodule_count; i++)
        volume_destroy(findings->nodules[i].mask);
    free(findings->marks);
    free(findings->nodules);
    free(findings->opacities);
    free(findings);
}
