// Without arguments, tests the kinds of result. With them, renders a findings document for the Python tests beside it,
// which judge the objects with outside tools:
//
//     scp_results_results_test FINDINGS.json OUT_FOLDER KIND[,KIND...] DICOM_FILE...
#include "scp/results/results.h"

#include "scp/dicom/dataset.h"
#include "tests/support/check.h"

TEST(every_kind_is_found_by_its_name)
{
    for (ResultKind kind = RESULT_REPORT; kind <= RESULT_STACK; kind <<= 1) {
        Error error;
        ResultKind parsed;
        assert_ok(result_kind_parse(result_kind_name(kind), &parsed, &error), error);
        assert_int_equal(parsed, kind);
    }
}

TEST(an_unknown_kind_is_refused_with_the_known_ones)
{
    Error error;
    ResultKind kind;
    assert_false(result_kind_parse("Pictures", &kind, &error));
    assert_int_equal(error.kind, ERROR_USAGE);
    assert_contains(error.message, "\"report\", \"pictures\", \"stack\"");
}

static bool parse_kinds(const char *names, unsigned *kinds, Error *error)
{
    AUTO(Strings) list = g_strsplit(names, ",", -1);
    for (char **name = list; *name; name++) {
        ResultKind kind;
        if (!result_kind_parse(*name, &kind, error))
            return false;
        *kinds |= kind;
    }
    return true;
}

// Prints the path of each file written.
static bool render(const char *document, const char *folder, const char *kind_names, char **sources, Error *error)
{
    AUTO(json_t) json = json_load_file(document, 0, NULL);
    AUTO(Findings) findings = findings_from_json(json, error);
    unsigned kinds = 0;
    if (!findings || !dicom_start(error) || !parse_kinds(kind_names, &kinds, error))
        return false;
    AUTO(GPtrArray) paths = g_ptr_array_new();
    for (char **source = sources; *source; source++)
        g_ptr_array_add(paths, *source);
    AUTO(CtSeries) series = findings->lung ? ct_series_load(paths, error) : NULL;
    AUTO(GPtrArray) files = result_files_create();
    if ((findings->lung && !series) || !results_write(findings, sources[0], series, kinds, folder, files, error))
        return false;
    for (guint i = 0; i < files->len; i++)
        puts(((ResultFile *)files->pdata[i])->path);
    return true;
}

int main(int argc, char **argv)
{
    if (argc > 4) {
        Error error;
        if (render(argv[1], argv[2], argv[3], argv + 4, &error))
            return 0;
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_is_found_by_its_name),
        cmocka_unit_test(an_unknown_kind_is_refused_with_the_known_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
