// Points and directions in three dimensions.
#pragma once

#include <math.h>

#include "analysis/core/inline.h"

typedef union {
    struct {
        double x, y, z;
    };
    double at[3];
} Vec3;

SHARED_INLINE Vec3 vec3(double x, double y, double z)
{
    const Vec3 v = {{x, y, z}};
    return v;
}

SHARED_INLINE Vec3 vec3_add(Vec3 a, Vec3 b)
{
    return vec3(a.x + b.x, a.y + b.y, a.z + b.z);
}

SHARED_INLINE Vec3 vec3_sub(Vec3 a, Vec3 b)
{
    return vec3(a.x - b.x, a.y - b.y, a.z - b.z);
}

SHARED_INLINE Vec3 vec3_scale(Vec3 a, double factor)
{
    return vec3(a.x * factor, a.y * factor, a.z * factor);
}

// `steps` times `direction` away from `start`.
SHARED_INLINE Vec3 vec3_along(Vec3 start, Vec3 direction, double steps)
{
    return vec3_add(start, vec3_scale(direction, steps));
}

SHARED_INLINE double vec3_dot(Vec3 a, Vec3 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

SHARED_INLINE Vec3 vec3_cross(Vec3 a, Vec3 b)
{
    return vec3(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

SHARED_INLINE double vec3_length(Vec3 a)
{
    return sqrt(vec3_dot(a, a));
}

SHARED_INLINE double vec3_distance(Vec3 a, Vec3 b)
{
    return vec3_length(vec3_sub(a, b));
}

SHARED_INLINE Vec3 vec3_unit(Vec3 a)
{
    return vec3_scale(a, 1 / vec3_length(a));
}
