#include "scp/files/luna_table.h"

#include "tests/scp/files/scratch.h"

#define HEADER "seriesuid,coordX,coordY,coordZ,probability\n"

static GArray *read_text(const char *text, Error *error)
{
    scratch_write("marks.csv", text, -1);
    return luna_table_read("marks.csv", "probability", error);
}

TEST(a_table_reads_the_same_however_it_was_saved)
{
    const char *const forms[] = {
        HEADER "1.2.3,-1.5,2,3,0.25",
        "\xEF\xBB\xBFseriesuid,coordX,coordY,coordZ,probability\r\n1.2.3,-1.5,2,3,0.25\r\n",
        "seriesuid,coordX,coordY,coordZ,probability\r1.2.3,-1.5,2,3,0.25\r",
        "\"seriesuid\";\"coordX\";coordY;coordZ;probability\n\"1.2.3\";-1,5;2;3;0,25\n;;;;\n",
        "PROBABILITY\tcoordz\tcoordy\tcoordx\tSeriesUID\n2.5E-1\t3\t2\t-1.5\t1.2.3\n",
        "Marks, first run\n\n" HEADER "\n 1.2.3 , \"-1,5\" , 2 , 3 , \"0,25\" ,,\n\n",
        ",seriesuid,note,coordX,coordY,coordZ,probability\n0,1.2.3,\"a \"\"b\"\",\nc\",-1.5,2,3,0.25\n",
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        Error error = {0};
        AUTO(GArray) rows = read_text(forms[i], &error);
        assert_ok(rows, error);
        assert_int_equal(rows->len, 1);
        const LunaRow *row = &g_array_index(rows, LunaRow, 0);
        assert_string_equal(row->series_uid, "1.2.3");
        assert_near(vec3_distance(row->centre_mm, vec3(-1.5, 2, 3)), 0, 0);
        assert_near(row->value, 0.25, 0);
    }
}

TEST(a_mistake_is_named_with_its_file_line_and_value)
{
    const char *const cases[][2] = {
        {HEADER "\r\n\na,1,2 mm,3,0.5\n", "marks.csv, line 4: coordY \"2 mm\" is not a number"},
        {HEADER "a,1,2,3,nan\n", "line 2: probability \"nan\" is not a number"},
        {HEADER "a,1,2,3\n", "line 2: probability \"\" is not a number"},
        {HEADER ",1,2,3,0.5\n", "line 2: seriesuid \"\" is empty"},
        {HEADER "a,1,2,3,1\nTotal,1,2,3,1\n", "line 3: seriesuid \"Total\" sums up the table"},
        {HEADER "a,1,5,2,3,0,5\n", "line 2: 7 cells under a header of 5"},
        {HEADER "a,1.5,\"1,234\",3,1\n", "line 2: coordY \"1,234\" is ambiguous"},
        {HEADER "\"a,1,2,3,0.5\n", "quotation mark"},
        {"seriesuid,coordX,coordY,coordZ,diameter_mm\n", "marks.csv has no column \"probability\""},
        {"seriesuid,coordX,coordx\n", "two columns are named \"coordx\""},
        {"", "marks.csv has no column \"seriesuid\""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Error error = {0};
        assert_null(read_text(cases[i][0], &error));
        assert_int_equal(error.kind, ERROR_INPUT);
        assert_contains(error.message, cases[i][1]);
    }
}

TEST(optional_columns_may_be_empty)
{
    Error error = {0};
    AUTO(GArray) rows = read_text("seriesuid,coordX,coordY,coordZ,probability,patient,cube,texture,slice_mm\n"
                                  "a,1,2,3,1,P1,cubes/a_0.nii.gz,4.5,1.25\nb,1,2,3,1,,,NA\n",
                                  &error);
    assert_ok(rows, error);
    const LunaRow *full = &g_array_index(rows, LunaRow, 0), *bare = full + 1;
    assert_string_equal(full->patient, "P1");
    assert_string_equal(full->crop, "a_0");
    assert_true(full->texture == 4.5 && full->slice_mm == 1.25);
    assert_true(!bare->patient && !bare->crop && isnan(bare->texture) && isnan(bare->slice_mm));
}

TEST(a_file_name_is_written_as_text_and_reads_back_the_same)
{
    const char *const names[] = {"=1+1", "-left", "@a", "'=b", "'c", "a,b;c", "say \"x\"", " padded ", "two\nlines"};
    AUTO(GString) table = luna_marks_begin();
    for (size_t i = 0; i < COUNT_OF(names); i++)
        luna_marks_add(table, names[i], vec3(1, 2, 3), 1 - 1e-12);
    assert_contains(table->str, "\n'=1+1,1.000,");

    Error error = {0};
    AUTO(GArray) rows = read_text(table->str, &error);
    assert_ok(rows, error);
    assert_int_equal(rows->len, COUNT_OF(names));
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        assert_string_equal(g_array_index(rows, LunaRow, i).series_uid, names[i]);
        assert_near(g_array_index(rows, LunaRow, i).value, 1 - 1e-12, 1e-14);
    }
}

TEST(a_list_of_scans_needs_no_header)
{
    const char *const forms[] = {"a\r\nb\r\n", "seriesuid\na\nb", "patient;seriesuid\n1;a\n2;b\n"};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        Error error = {0};
        scratch_write("scans.csv", forms[i], -1);
        AUTO(GPtrArray) scans = luna_scans_read("scans.csv", &error);
        assert_ok(scans, error);
        assert_int_equal(scans->len, 2);
        assert_string_equal(scans->pdata[0], "a");
        assert_string_equal(scans->pdata[1], "b");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_table_reads_the_same_however_it_was_saved),
        cmocka_unit_test(a_mistake_is_named_with_its_file_line_and_value),
        cmocka_unit_test(optional_columns_may_be_empty),
        cmocka_unit_test(a_file_name_is_written_as_text_and_reads_back_the_same),
        cmocka_unit_test(a_list_of_scans_needs_no_header),
    };
    return cmocka_run_group_tests(tests, scratch_enter, scratch_leave);
}
