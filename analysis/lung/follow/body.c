#include "analysis/lung/follow/body.h"

#include "analysis/lung/measure/directions.h"

// The edge is a quintic step, which ends the root of 7 of its sigmas from the middle.
static const double EDGE_SIGMAS = 2.6458;

_Static_assert(BODY_TERMS - BODY_FORM == OVAL_HARMONICS, "a body's form is an oval");

static double radius_towards(const Body *body, Vec3 unit, double harmonics[OVAL_HARMONICS])
{
    oval_harmonics(unit, harmonics);
    double sum = body->terms[BODY_SIZE];
    for (int i = 0; i < OVAL_HARMONICS; i++)
        sum += harmonics[i] * body->terms[BODY_FORM + i];
    return expf((float)sum);
}

Body body_start(Vec3 centre_mm, double volume_mm3, double blur_mm)
{
    Body body = {.terms = {centre_mm.x, centre_mm.y, centre_mm.z}};
    body.terms[BODY_SIZE] = log(volume_mm3 * 3 / (4 * M_PI)) / 3;
    body.terms[BODY_BLUR] = log(blur_mm);
    body_update(&body);
    return body;
}

void body_update(Body *body)
{
    const double sigma_mm = exp(body->terms[BODY_BLUR]);
    const Vec3 *units = directions()->unit;
    body->edge_mm = EDGE_SIGMAS * sigma_mm;
    body->least_mm = INFINITY;
    body->most_mm = body->volume_mm3 = 0;
    for (int d = 0; d < DIRECTIONS; d++) {
        double harmonics[OVAL_HARMONICS];
        const double radius_mm = radius_towards(body, units[d], harmonics);
        body->least_mm = fmin(body->least_mm, radius_mm - body->edge_mm);
        body->most_mm = fmax(body->most_mm, radius_mm + body->edge_mm);
        // Blur draws a curved edge inwards, and keeps the volume.
        body->volume_mm3 += 4 * M_PI / DIRECTIONS * radius_mm * (radius_mm * radius_mm / 3 + sigma_mm * sigma_mm);
    }
}

Vec3 body_centre(const Body *body)
{
    return vec3(body->terms[BODY_CENTRE], body->terms[BODY_CENTRE + 1], body->terms[BODY_CENTRE + 2]);
}

void body_fill(const Body *body, Vec3 position_mm, double weight, Filling *sum)
{
    const Vec3 offset_mm = vec3_sub(position_mm, body_centre(body));
    const double out_mm = vec3_length(offset_mm) + 1e-9;
    if (out_mm <= body->least_mm || out_mm >= body->most_mm) {
        sum->share += out_mm < body->most_mm ? weight : 0;
        return;
    }
    double harmonics[OVAL_HARMONICS];
    const Vec3 unit = vec3_scale(offset_mm, 1 / out_mm);
    const double radius_mm = radius_towards(body, unit, harmonics);
    const double depth = (radius_mm - out_mm) / body->edge_mm, square = depth * depth;
    if (square >= 1) {
        sum->share += depth > 0 ? weight : 0;
        return;
    }
    sum->share += weight * (0.5 + depth * (15 - 10 * square + 3 * square * square) / 16);
    const double per_mm = weight * 15 / 16 * (1 - square) * (1 - square) / body->edge_mm;
    for (int c = 0; c < 3; c++)
        sum->slopes[BODY_CENTRE + c] += per_mm * unit.at[c];
    sum->slopes[BODY_SIZE] += per_mm * radius_mm;
    sum->slopes[BODY_BLUR] -= per_mm * (radius_mm - out_mm);
    for (int i = 0; i < OVAL_HARMONICS; i++)
        sum->slopes[BODY_FORM + i] += per_mm * radius_mm * harmonics[i];
}
