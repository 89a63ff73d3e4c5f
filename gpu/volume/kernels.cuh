// The CUDA filling of VolumeKernels.
#pragma once

#include "gpu/device.cuh"

bool cuda_filter_axes(const Backend *backend, const Volume *source, const AxisFilter filters[3], Volume *target,
                      Error *error);
bool cuda_warp(const Backend *backend, const Volume *source, const IndexMap *map, Volume *target, Error *error);
bool cuda_morph(const Backend *backend, Volume *mask, const Morph *morph, Error *error);
bool cuda_label(const Backend *backend, const Volume *mask, uint8_t bit, uint8_t flag, int least_voxels, Volume *labels,
                Found *components, Error *error);
bool cuda_select_labels(const Backend *backend, const Volume *labels, const int32_t *wanted, int count, uint8_t bit,
                        Volume *mask, Error *error);
bool cuda_find_peaks(const Backend *backend, const Volume *response, float least, Found *peaks, Error *error);
