#include "scp/dicom/uid.h"

#include "tests/support/check.h"

TEST(new_uids_are_valid_and_differ)
{
    AUTO(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (int i = 0; i < 200; i++) {
        char *uid = uid_create();
        assert_true(g_str_has_prefix(uid, "2.25.") && uid_is_valid(uid));
        assert_true(g_hash_table_add(seen, uid));
    }
}

// The expected value is Python's uuid.uuid5(uuid.NAMESPACE_OID, "1.2.3/report/1").int. It may never change: a report
// finds its predecessor by it.
TEST(a_derived_uid_is_the_version_5_uuid_of_its_name)
{
    AUTO_FREE char *uid = uid_derive("1.2.3", "%s/%d", "report", 1);
    assert_string_equal(uid, "2.25.306433862655266038742266887100757107905");
}

TEST(only_dotted_numbers_are_uids)
{
    AUTO_FREE char *longest = g_strnfill(64, '1');
    AUTO_FREE char *too_long = g_strnfill(65, '1');
    const char *good[] = {"1.2.840.10008.1.2", "1.0.2", longest};
    const char *bad[] = {"", ".", "..", "1..2", "1.2.", ".1", "1.2 ", "1.2/3", "1.a", "-1.2", too_long};
    for (size_t i = 0; i < COUNT_OF(good); i++)
        assert_true(uid_is_valid(good[i]) && uid_is_usable(good[i]));
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(uid_is_valid(bad[i]) || uid_is_usable(bad[i]));
}

TEST(a_leading_zero_is_usable_but_not_valid)
{
    assert_true(uid_is_usable("1.02.3"));
    assert_false(uid_is_valid("1.02.3"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(new_uids_are_valid_and_differ),
        cmocka_unit_test(a_derived_uid_is_the_version_5_uuid_of_its_name),
        cmocka_unit_test(only_dotted_numbers_are_uids),
        cmocka_unit_test(a_leading_zero_is_usable_but_not_valid),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
