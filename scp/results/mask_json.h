// A mask as JSON: its grid, and the lengths of its runs in storage order, alternately outside and inside.
#pragma once

#include "analysis/core/volume.h"
#include "scp/base/base.h"

json_t *mask_to_json(const Volume *mask);
Volume *mask_from_json(json_t *json, Error *error);

// A point as three numbers, and back.
json_t *point_to_json(Vec3 point);
bool point_from_json(json_t *json, Vec3 *point);
