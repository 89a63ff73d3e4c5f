// What the two guidelines share: how they write, and what they cannot vouch for.
#pragma once

#include "analysis/lung/guidance/guidance.h"

// Adds to the end of one of a Guidance's texts.
__attribute__((format(printf, 2, 3))) void text_append(char text[GUIDANCE_TEXT_BYTES], const char *format, ...);

__attribute__((format(printf, 2, 3))) void guidance_add_caveat(Guidance *guidance, const char *format, ...);

// Begins a sentence: "Part-solid nodule of 9.2 mm with a solid part of 4.1 mm (right upper lobe)".
void describe_nodule(char text[GUIDANCE_TEXT_BYTES], const Nodule *nodule);

bool lungs_are_cut_off(const LungFindings *findings);

// Sentences that say why the findings may not be all.
extern const char UNMEASURED_OPACITY[], LOST_NODULE[], CUT_LUNGS[], UNEVEN_LUNGS[];

// It lacks its full stop.
extern const char NO_NODULE[];

// The track of a nodule, or NULL if no prior was compared.
const Track *track_of(const Comparison *comparison, size_t nodule);
