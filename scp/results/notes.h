// The sentences on the series as a whole, which every result that holds text gives in the same words.
#pragma once

#include "scp/results/findings.h"

typedef enum {
    NOTE_LIMIT = 1,       // What weakens the result.
    NOTE_SCOPE = 2,       // What is never searched.
    NOTE_CATEGORY = 4,    // What a guideline suggests, in a few words.
    NOTE_ADVICE = 8,      // Why, and the next step.
    NOTE_REVIEW = 16,     // Who has accepted or rejected the findings.
    NOTE_COMPARISON = 32, // The prior and what has changed, or why none was compared.
    NOTE_CAVEAT = 64,     // What to mind in the advice or the comparison.
    NOTE_FIGURES = 128,   // Of whole organs: the lungs' volumes and emphysema index, the liver's attenuation.
    NOTE_ANY = 255,
} NoteKind;

typedef struct {
    NoteKind kind;
    char *text;
} Note;

// An array of Note, in the order of the kinds.
GArray *notes_create(const Findings *findings);

// The notes of these kinds, each on a line of its own after `bullet`. The caller frees it.
char *notes_join(const GArray *notes, unsigned kinds, const char *bullet);

// "20240102" as "2024-01-02", and anything else as it is. The caller frees it.
char *date_for_people(const char *date);
