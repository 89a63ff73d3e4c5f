#include "tests/support/backends.h"
#include "tests/support/check.h"
#include "tests/support/towers.h"

TEST(towers_follow_the_definition_in_whole_and_partial_batches)
{
    AUTO(Backend) cpu = test_cpu();
    assert_views_follow_the_definition(cpu, 1);
    assert_views_follow_the_definition(cpu, 37);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(towers_follow_the_definition_in_whole_and_partial_batches),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
