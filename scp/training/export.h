// Hands the networks' trainer what the detector sees: each tile's voxels and its labelled candidates.
#pragma once

#include "scp/training/corpus.h"

// Writes a safetensors file for each tile of case `number` into the existing `folder`:
//   level0, level1  I16 [z, y, x]  Hounsfield units at 1 and 2 mm
//   candidates      F32 [n, 6]     x, y and z in voxels of level0, the rough diameter in mm, the Label and the strength
//   nodules         F32 [m, 4]     x, y, z and diameter likewise
// and the notes "kind" (whole, crop or unlabelled), "fold" and "corpus", its digest.
bool case_export(const Backend *backend, const Corpus *corpus, unsigned number, const Volume *scan, const char *folder,
                 Error *error);
