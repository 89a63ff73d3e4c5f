#include "analysis/lung/measure/directions.h"

#include <pthread.h>
#include <stdbool.h>

static Directions table;

static void find_neighbours(int of)
{
    bool taken[DIRECTIONS] = {false};
    for (int n = 0; n < NEIGHBOURS; n++) {
        int nearest = of;
        double nearest_cosine = -1;
        for (int d = 0; d < DIRECTIONS; d++) {
            const double cosine = vec3_dot(table.unit[of], table.unit[d]);
            if (!taken[d] && cosine > nearest_cosine) {
                nearest = d;
                nearest_cosine = cosine;
            }
        }
        taken[nearest] = true;
        table.neighbours[of][n] = nearest;
    }
}

// A Fibonacci spiral.
static void fill_table(void)
{
    const double golden_angle = M_PI * (3 - sqrt(5));
    for (int d = 0; d < DIRECTIONS; d++) {
        const double z = 1 - (2 * d + 1.0) / DIRECTIONS, across = sqrt(1 - z * z);
        table.unit[d] = vec3(across * cos(d * golden_angle), across * sin(d * golden_angle), z);
        table.x[d] = table.unit[d].x;
        table.y[d] = table.unit[d].y;
        table.z[d] = z;
    }
    for (int d = 0; d < DIRECTIONS; d++)
        find_neighbours(d);
}

const Directions *directions(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_table);
    return &table;
}
