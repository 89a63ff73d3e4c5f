#include "scp/results/lung_text.h"

#include "scp/results/lung_json.h"
#include "scp/results/notes.h"
#include "scp/results/spot.h"

static void append_change(GString *text, const Comparison *comparison, const Track *track)
{
    const Sighting *then = track_prior(comparison, track);
    g_string_append_printf(text, "      %s", CHANGE_NAMES[track->change]);
    if (then)
        g_string_append_printf(text, ": was %.1f mm", then->diameter_mm);
    if (then && track->change != CHANGE_UNCERTAIN)
        g_string_append_printf(text, ", %s %+.0f%%", track->by_tissue ? "tissue" : "volume",
                               100 * track->volume_change);
    if (track->doubling_days != 0)
        g_string_append_printf(text, ", %s in %.0f days", track->doubling_days > 0 ? "doubling" : "halving",
                               fabs(track->doubling_days));
    g_string_append_printf(text, "\n");
}

static void append_comparison(GString *text, const Comparison *comparison)
{
    for (const Track *track = comparison->absent; track < comparison->absent + comparison->absent_count; track++)
        g_string_append_printf(text, "  %2d  %s, at (%.1f, %.1f, %.1f)\n", track->number,
                               track->change == CHANGE_GONE ? "gone" : "not seen now, and may still be there",
                               track->place_mm.x, track->place_mm.y, track->place_mm.z);
    AUTO_FREE char *date = date_for_people(comparison->prior_date);
    if (comparison->compared)
        g_string_append_printf(text, "  Compared with the scan of %s, %d days earlier%s%s.\n", date, comparison->days,
                               comparison->thickness_changed ? "; another slice thickness" : "",
                               comparison->kernel_changed ? "; another kernel" : "");
    else if (comparison->reason)
        g_string_append_printf(text, "  No prior was compared, because %s.\n", comparison->reason);
}

static void append_lung(GString *text, const LungFindings *lung, const Comparison *comparison)
{
    for (size_t i = 0; i < lung->nodule_count; i++) {
        const Nodule *nodule = &lung->nodules[i];
        g_string_append_printf(text, "  %2d  %-23s %-12s %5.1f mm %7.0f mm3  certainty %2d%%  at (%.1f, %.1f, %.1f)\n",
                               comparison->tracks[i].number, place_name(nodule->side, nodule->lobe, nodule->zone),
                               nodule_type_name(nodule->type), nodule->diameter_mm, nodule->volume_mm3,
                               certainty_percent(nodule), nodule->centre_mm.x, nodule->centre_mm.y,
                               nodule->centre_mm.z);
        if (comparison->compared)
            append_change(text, comparison, &comparison->tracks[i]);
    }
    for (size_t i = 0; i < lung->opacity_count; i++) {
        const Opacity *opacity = &lung->opacities[i];
        g_string_append_printf(text, "      %-23s large opacity, not measured, at (%.1f, %.1f, %.1f)\n",
                               place_name(opacity->side, opacity->lobe, opacity->zone), opacity->centre_mm.x,
                               opacity->centre_mm.y, opacity->centre_mm.z);
    }
    append_comparison(text, comparison);
}

static void append_guidance(GString *text, const Guidance *guidance)
{
    if (guidance->guideline != GUIDELINE_NONE)
        g_string_append_printf(text, "  %s. %s %s\n", guidance->headline, guidance->reason, guidance->next_step);
    for (int i = 0; i < guidance->caveat_count; i++)
        g_string_append_printf(text, "    %s\n", guidance->caveats[i]);
}

void lung_describe(const Findings *findings, GString *text)
{
    if (findings->lung)
        append_lung(text, findings->lung, findings->comparison);
    append_guidance(text, &findings->guidance);
}
