#include "tests/support/dot_checks.h"

#include "analysis/lung/dot_math.h"
#include "analysis/lung/dots.h"
#include "tests/support/backends.h"
#include "tests/support/check.h"

enum { SIDE = 49, CENTRE = SIDE / 2, HEIGHT = 900 };

// The response at the centre of a Gaussian profile that falls off along the first `axes` of three oblique directions.
static float centre_response(const Backend *backend, int axes, double width, const double *sigmas, int count)
{
    const Vec3 directions[3] = {vec3(1 / 3.0, 2 / 3.0, 2 / 3.0), vec3(2 / 3.0, 1 / 3.0, -2 / 3.0),
                                vec3(2 / 3.0, -2 / 3.0, 1 / 3.0)};
    AUTO(Volume) scan = test_noise(SIDE, SIDE, SIDE, VOXEL_F32, AIR_HU, AIR_HU, 1);
    for (int i = 0; i < SIDE * SIDE * SIDE; i++) {
        const int x = i % SIDE, y = i / SIDE % SIDE, z = i / SIDE / SIDE;
        double squared = 0;
        for (int axis = 0; axis < axes; axis++)
            squared += pow(vec3_dot(directions[axis], vec3(x - CENTRE, y - CENTRE, z - CENTRE)), 2);
        scan->f32[i] += (float)(HEIGHT * exp(-squared / (2 * width * width)));
    }
    Error error = {0};
    AUTO(Volume) near = test_bring(backend, scan);
    AUTO(Volume) response = dots_enhance(backend, near, sigmas, count, 0, &error);
    assert_ok(response, error);
    AUTO(Volume) host = test_bring(NULL, response);
    return host->f32[SIDE * SIDE * SIDE / 2];
}

static double closed_form(double sigma, double width)
{
    return HEIGHT * sigma * sigma * pow(width, 3) / pow(sigma * sigma + width * width, 2.5);
}

void assert_blobs_follow_the_closed_form(const Backend *backend)
{
    const double sigmas[] = {1, 2.25, 5};
    for (int s = 0; s < 3; s++) {
        const double ratios[] = {1, sqrt(1.5), 2};
        for (int r = 0; r < 3; r++) {
            const double width = ratios[r] * sigmas[s], expected = closed_form(sigmas[s], width);
            assert_near(centre_response(backend, 3, width, &sigmas[s], 1), expected, 0.01 * expected);
        }
        const double width = sqrt(1.5) * sigmas[s];
        const float best = centre_response(backend, 3, width, sigmas, 3);
        assert_near(best, closed_form(sigmas[s], width), 0.01 * best);
        assert_int_equal(dot_scale_of(best), s);
    }
}

void assert_cylinders_and_planes_give_nothing(const Backend *backend)
{
    const double sigmas[] = {1.5, 3};
    assert_near(centre_response(backend, 2, 2.5, sigmas, 2), 0, 0.01);
    assert_near(centre_response(backend, 1, 2.5, sigmas, 2), 0, 0.01);
}
