// The lung networks among the tensors of a file.
//
// A layer's tensors are NETWORK.PART.INDEX.weight, .bias and .stride, where NETWORK is screen, small or large, PART is
// tower0, tower1 or head, and the weights' shape is [output, z, y, x, input].
#pragma once

#include "analysis/lung/network.h"
#include "scp/files/safetensors.h"

Networks *networks_get(const Tensors *tensors, Error *error);
void networks_put(Tensors *tensors, const Networks *networks);
