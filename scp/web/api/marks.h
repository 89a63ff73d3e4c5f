// How the viewer shows findings on slices. docs/api.md describes a mark.
#pragma once

#include "scp/dicom/stack.h"
#include "scp/results/findings.h"

// The outline of each item that the plane cuts. The caller frees it.
json_t *marks_trace(const Findings *findings, Vec3 point_mm, Vec3 normal, Error *error);

// Fills the `marks` of `slices`, which are those of the stack from the last to the first. An item has at least a ring
// on the slice through its centre. Unless `trace` is set, that is all, and a slice that may cut one is `untraced`.
bool marks_add(json_t *slices, const Stack *stack, const Findings *findings, bool trace, Error *error);
