#include "scp/results/findings.h"

#include "tests/support/check.h"

static Findings *without_nodules(void)
{
    Findings *findings = findings_create("lung-nodules", "1.2.3");
    findings->lung = g_new0(LungFindings, 1);
    return findings;
}

static Findings *with_everything(void)
{
    Error error;
    Findings *findings = without_nodules();
    findings->backend = g_strdup("cpu");
    findings->model = g_strdup("lung 1");
    findings->replaces_uid = g_strdup("2.25.7");
    g_ptr_array_add(findings->limits, g_strdup("The slices are 5 mm thick."));
    json_object_set_new(findings->seconds, "total", json_real(1.5));

    const Grid grid = grid_upright((int[]){3, 2, 1}, vec3(1, 2, 3), vec3(0.1, -0.3, 2.5));
    Volume *mask = volume_create(NULL, &grid, VOXEL_U8, &error);
    memcpy(mask->u8, (uint8_t[]){1, 1, 0, 0, 0, 1}, 6);
    const Nodule nodule = {.centre_mm = vec3(1 / 3.0, 2, 3),
                           .side = SIDE_LEFT,
                           .diameter_mm = 7.25,
                           .type = NODULE_PART_SOLID,
                           .core_diameter_mm = 3.5,
                           .calcified = true,
                           .short_axis_ends_mm[1] = vec3(4, 5, 6),
                           .mask = mask};
    *findings->lung = (LungFindings){.lungs_found = true,
                                     .cuts = LUNGS_CUT_BELOW,
                                     .marks = g_memdup2(&(Mark){vec3(7, 8, 9), 0.01}, sizeof(Mark)),
                                     .mark_count = 1,
                                     .nodules = g_memdup2(&nodule, sizeof nodule),
                                     .nodule_count = 1,
                                     .opacities = g_memdup2(&(Opacity){vec3(-9, 0, 0), SIDE_RIGHT}, sizeof(Opacity)),
                                     .opacity_count = 1};
    return findings;
}

static void assert_headline(const Findings *findings, const char *expected)
{
    AUTO_FREE char *headline = findings_headline(findings);
    assert_string_equal(headline, expected);
}

static json_t *first(json_t *json, const char *list)
{
    return json_array_get(json_object_get(json, list), 0);
}

TEST(the_document_comes_back_exactly_from_its_text)
{
    Error error;
    AUTO(Findings) findings = with_everything();
    AUTO(json_t) json = findings_to_json(findings);
    AUTO_FREE char *text = json_dumps(json, 0);
    AUTO(json_t) parsed = json_loads(text, 0, NULL);
    AUTO(Findings) back = findings_from_json(parsed, &error);
    assert_ok(back, error);

    AUTO(json_t) again = findings_to_json(back);
    assert_true(json_equal(json, again));
    assert_string_equal(back->replaces_uid, "2.25.7");
    assert_near(back->lung->marks[0].probability, 0.01, 0);
    const Nodule *nodule = back->lung->nodules;
    assert_near(nodule->centre_mm.x, 1 / 3.0, 0);
    assert_near(nodule->short_axis_ends_mm[1].z, 6, 0);
    assert_near(nodule->mask->grid.step_mm[1].y, -0.3, 0);
    assert_memory_equal(nodule->mask->u8, findings->lung->nodules[0].mask->u8, 6);
}

TEST(a_newer_format_is_refused_by_its_number)
{
    Error error;
    AUTO(json_t) json = json_pack("{si}", "format_version", 99);
    assert_null(findings_from_json(json, &error));
    assert_contains(error.message, "format version 99");
}

TEST(a_damaged_document_is_refused_with_the_place)
{
    const struct {
        const char *member, *value, *message;
    } cases[] = {
        {"side", "\"up\"", "nodules[0]: side"},
        {"type", "\"soft\"", "nodules[0]: type"},
        {"centre_mm", "[1, 2]", "nodules[0]: centre_mm"},
        {"diameter_mm", "null", "nodules[0]: diameter_mm"},
        {"runs", "[0, 7]", "runs that do not fill it"},
        {"runs", "[7, -1]", "runs that do not fill it"},
        {"runs", "[5]", "runs that do not fill it"},
        {"size", "[2000000000, 2000000000, 2000000000]", "no valid grid"},
    };
    AUTO(Findings) findings = with_everything();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Error error;
        AUTO(json_t) json = findings_to_json(findings);
        json_t *nodule = first(json_object_get(json, "lung"), "nodules");
        json_t *owner = json_object_get(nodule, cases[i].member) ? nodule : json_object_get(nodule, "mask");
        json_object_set_new(owner, cases[i].member, json_loads(cases[i].value, JSON_DECODE_ANY, NULL));
        assert_null(findings_from_json(json, &error));
        assert_contains(error.message, cases[i].message);
    }
}

TEST(an_entry_numbers_the_nodules_and_holds_no_mask)
{
    AUTO(Findings) findings = with_everything();
    AUTO(json_t) entry = findings_entry(findings);
    json_t *nodule = first(entry, "nodules");
    assert_int_equal(json_integer_value(json_object_get(nodule, "number")), 1);
    assert_string_equal(json_string_value(json_object_get(nodule, "side")), "left");
    assert_string_equal(json_string_value(json_object_get(nodule, "type")), "part-solid");
    assert_near(json_real_value(json_object_get(nodule, "core_diameter_mm")), 3.5, 0);
    assert_true(json_is_true(json_object_get(nodule, "calcified")));
    assert_near(json_real_value(first(nodule, "centre_mm")), 0.3333, 0);
    assert_near(json_real_value(first(first(entry, "opacities"), "centre_mm")), -9, 0);
    assert_null(json_object_get(nodule, "mask"));
}

TEST(a_refused_entry_has_a_reason_in_place_of_nodules)
{
    AUTO(Findings) findings = without_nodules();
    findings_refuse(findings, STATUS_FAILED, "%s is cut short", "caf\xe9.mha");
    AUTO(json_t) entry = findings_entry(findings);
    assert_string_equal(json_string_value(json_object_get(entry, "status")), "failed");
    assert_contains(json_string_value(json_object_get(entry, "reason")), ".mha is cut short");
    assert_null(json_object_get(entry, "nodules"));
}

TEST(only_a_whole_search_is_headed_no_nodules_found)
{
    AUTO(Findings) findings = without_nodules();
    assert_headline(findings, "no nodules found");
    g_ptr_array_add(findings->limits, g_strdup("The slices are 5 mm thick."));
    assert_headline(findings, "no nodules found, but the search was limited");
    findings->lung->cuts = LUNGS_CUT_ABOVE;
    assert_headline(findings, "no nodules found, but the lungs are cut off");
    findings_refuse(findings, STATUS_SKIPPED, "it is a scout");
    assert_headline(findings, "not analysed, because it is a scout");

    AUTO(Findings) full = with_everything();
    assert_headline(full, "1 large opacity and 1 nodule, but the lungs are cut off");
}

TEST(what_is_printed_as_over_30_mm_is_headed_a_mass)
{
    Nodule nodules[] = {{.diameter_mm = 30.06}, {.diameter_mm = 30.04}, {.diameter_mm = 5}};
    AUTO(Findings) findings = without_nodules();
    *findings->lung = (LungFindings){.nodules = g_memdup2(nodules, sizeof nodules), .nodule_count = 1};
    assert_headline(findings, "1 mass");
    findings->lung->nodule_count = 3;
    findings->lung->opacity_count = 2;
    assert_headline(findings, "1 mass, 2 large opacities and 2 nodules");
    findings->lung->nodule_count = 0;
    assert_headline(findings, "2 large opacities");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_document_comes_back_exactly_from_its_text),
        cmocka_unit_test(a_newer_format_is_refused_by_its_number),
        cmocka_unit_test(a_damaged_document_is_refused_with_the_place),
        cmocka_unit_test(an_entry_numbers_the_nodules_and_holds_no_mask),
        cmocka_unit_test(a_refused_entry_has_a_reason_in_place_of_nodules),
        cmocka_unit_test(only_a_whole_search_is_headed_no_nodules_found),
        cmocka_unit_test(what_is_printed_as_over_30_mm_is_headed_a_mass),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
