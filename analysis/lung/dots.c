#include "analysis/lung/dots.h"

#include "analysis/lung/kernels.h"

static const double REACH_SIGMAS = 4;

// Sampling and cutting a Gaussian bends its moments. They are set right, so that the filters are exact on parabolas and
// the response to a constant is 0.
static DotScale scale_build(double sigma, double total_sigma)
{
    DotScale scale = {.reach = (int)lround(REACH_SIGMAS * sigma), .gain = (float)(total_sigma * total_sigma)};
    double moment0 = 0, moment2 = 0, moment4 = 0;
    for (int t = -scale.reach; t <= scale.reach; t++) {
        const double gauss = exp(-0.5 * t * t / (sigma * sigma));
        moment0 += gauss;
        moment2 += gauss * t * t;
        moment4 += gauss * t * t * t * t;
    }
    const double variance = moment2 / moment0;
    for (int t = 0; t <= scale.reach; t++) {
        const double gauss = exp(-0.5 * t * t / (sigma * sigma));
        scale.smooth[t] = (float)(gauss / moment0);
        scale.slope[t] = (float)(gauss * t / moment2);
        scale.curve[t] = (float)(2 * gauss * (t * t - variance) / (moment4 - variance * moment2));
    }
    return scale;
}

Volume *dots_enhance(const Backend *backend, const Volume *scan, const double *sigmas, int count, double blurred_by,
                     Error *error)
{
    DotScale scales[DOT_SCALES_MOST];
    for (int i = 0; i < count; i++) {
        const double sigma = sqrt(sigmas[i] * sigmas[i] - blurred_by * blurred_by);
        if (i == DOT_SCALES_MOST || !(sigma >= 0.5 && REACH_SIGMAS * sigma <= DOT_REACH_MOST)) {
            error_set(error, ERROR_USAGE, "the dot enhancer takes up to %d scales of 0.5 to %g voxels", DOT_SCALES_MOST,
                      DOT_REACH_MOST / REACH_SIGMAS);
            return NULL;
        }
        scales[i] = scale_build(sigma, sigmas[i]);
    }
    AUTO(Volume) response = volume_create(backend, &scan->grid, VOXEL_F32, error);
    return response && backend->lung->enhance_dots(backend, scan, scales, count, response, error) ? STEAL(response)
                                                                                                  : NULL;
}
