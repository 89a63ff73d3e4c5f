#include "analysis/core/quantile.h"

#include "analysis/phantom/random.h"
#include "tests/support/check.h"

TEST(a_quantile_has_its_rank_among_values_with_ties)
{
    enum { MOST = 40 };
    for (int count = 1; count <= MOST; count++)
        for (int rank = 0; rank < count; rank++) {
            float values[MOST];
            for (int i = 0; i < count; i++)
                values[i] = random_bits(MOST * (MOST * count + rank) + i) % 16;
            const float found = quantile(values, count, rank / fmax(count - 1, 1));
            int below = 0, not_above = 0;
            for (int i = 0; i < count; i++) {
                below += values[i] < found;
                not_above += values[i] <= found;
            }
            assert_true(below <= rank && rank < not_above);
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_quantile_has_its_rank_among_values_with_ties),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
