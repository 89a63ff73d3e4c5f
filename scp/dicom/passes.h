// Separates the passes of a scanner that share a series.
#pragma once

#include "scp/dicom/stack.h"

// Reduces parallel slices (an array of StackSlice) to one slice per position, sorted by height. Passes that continue
// one another are joined. Of passes over the same region the longest stays, then the one with more slices, then the
// earliest; the same order settles a position that occurs twice. Returns how many images the rival passes held.
int passes_keep_one(GArray *slices);
