#include "analysis/core/eigen.h"

#include "tests/support/backends.h"
#include "tests/support/check.h"

static Vec3 random_direction(uint32_t *seed)
{
    const double x = test_random(seed) - 0.5, y = test_random(seed) - 0.5, z = test_random(seed) - 0.5;
    return vec3_unit(vec3(x, y, z));
}

TEST(a_rotated_matrix_gives_back_its_eigenvalues_also_where_they_coincide)
{
    uint32_t seed = 1;
    for (int trial = 0; trial < 3000; trial++) {
        double values[3] = {-200 * test_random(&seed)};
        values[1] = values[0] + (trial % 3 ? 100 * test_random(&seed) : 0);
        values[2] = values[1] + (trial % 5 ? 100 * test_random(&seed) : 0);
        Vec3 axes[3] = {random_direction(&seed)};
        axes[1] = vec3_unit(vec3_cross(axes[0], random_direction(&seed)));
        axes[2] = vec3_cross(axes[0], axes[1]);
        double m[3][3] = {{0}};
        for (int i = 0; i < 27; i++)
            m[i / 9][i / 3 % 3] += values[i % 3] * axes[i % 3].at[i / 9] * axes[i % 3].at[i / 3 % 3];
        const Eigenvalues found = eigenvalues((Symmetric3){m[0][0], m[1][1], m[2][2], m[0][1], m[0][2], m[1][2]});
        assert_near(found.low, values[0], 0.05);
        assert_near(found.middle, values[1], 0.05);
        assert_near(found.high, values[2], 0.05);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rotated_matrix_gives_back_its_eigenvalues_also_where_they_coincide),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
