#include "analysis/lung/guidance/wording.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const char UNMEASURED_OPACITY[] = "A large opacity could not be measured.";
const char CUT_LUNGS[] = "The scan does not cover the whole lungs.";
const char UNEVEN_LUNGS[] = "A lung, or much of one, is removed, airless or out of view.";
const char NO_NODULE[] = "No nodule was found in the aerated lung";
const char LOST_NODULE[] = "A nodule of the prior scan could not be assessed in this one.";

__attribute__((format(printf, 2, 0))) static void append(char *text, const char *format, va_list arguments)
{
    const size_t used = strlen(text);
    (void)vsnprintf(text + used, GUIDANCE_TEXT_BYTES - used, format, arguments);
}

void text_append(char text[GUIDANCE_TEXT_BYTES], const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    append(text, format, arguments);
    va_end(arguments);
}

void guidance_add_caveat(Guidance *guidance, const char *format, ...)
{
    assert(guidance->caveat_count < GUIDANCE_CAVEATS_MOST);
    va_list arguments;
    va_start(arguments, format);
    append(guidance->caveats[guidance->caveat_count++], format, arguments);
    va_end(arguments);
}

void describe_nodule(char text[GUIDANCE_TEXT_BYTES], const Nodule *nodule)
{
    static const char *const TYPES[] = {
        [NODULE_SOLID] = "Solid", [NODULE_PART_SOLID] = "Part-solid", [NODULE_GROUND_GLASS] = "Ground-glass"};
    text_append(text, "%s %s of %.1f mm", nodule->calcified ? "Calcified" : TYPES[nodule->type],
                nodule_is_mass(nodule) ? "mass" : "nodule", printed_mm(nodule->diameter_mm));
    if (nodule->type == NODULE_PART_SOLID)
        text_append(text, " with a solid part of %.1f mm", printed_mm(nodule->core_diameter_mm));
    if (nodule->side != SIDE_UNKNOWN)
        text_append(text, " (%s)", place_name(nodule->side, nodule->lobe, nodule->zone));
}

bool lungs_are_cut_off(const LungFindings *findings)
{
    return findings->cuts || findings->lungs_ml == 0; // A crop has no lung volume.
}

const Track *track_of(const Comparison *comparison, size_t nodule)
{
    return comparison && comparison->compared ? &comparison->tracks[nodule] : NULL;
}
