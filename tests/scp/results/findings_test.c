#include "scp/results/findings.h"

#include "scp/dicom/uid.h"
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
                           .lobe = LOBE_LOWER,
                           .diameter_mm = 7.25,
                           .type = NODULE_PART_SOLID,
                           .core_diameter_mm = 3.5,
                           .calcified = true,
                           .short_axis_ends_mm[1] = vec3(4, 5, 6),
                           .mask = mask};
    *findings->lung = (LungFindings){
        .lungs_found = true,
        .cuts = LUNGS_CUT_BELOW,
        .marks = g_memdup2(&(Mark){vec3(7, 8, 9), 0.01}, sizeof(Mark)),
        .mark_count = 1,
        .nodules = g_memdup2(&nodule, sizeof nodule),
        .nodule_count = 1,
        .opacities = g_memdup2(&(Opacity){.centre_mm = vec3(-9, 0, 0), .side = SIDE_RIGHT}, sizeof(Opacity)),
        .opacity_count = 1,
        .left = {2500, 0.125}};
    assert_ok(findings_number_nodules(findings, &error), error);
    return findings;
}

static Findings *with_a_prior(void)
{
    Error error;
    Findings *findings = with_everything();
    Comparison *comparison = findings->comparison;
    comparison->compared = true;
    comparison->days = 90;
    const Sighting then = {.days_before = 90, .volume_mm3 = 100, .change = CHANGE_NEW};
    const Grid grid = grid_upright((int[]){2, 1, 1}, vec3(1, 2, 3), vec3(0.5, 0.5, 1));
    comparison->tracks[0] = (Track){.number = 7,
                                    .uid = "2.25.70",
                                    .change = CHANGE_GROWN,
                                    .history = g_memdup2(&then, sizeof then),
                                    .history_count = 1,
                                    .volume_change = 1,
                                    .doubling_days = 90,
                                    .prior_picture = volume_create(NULL, &grid, VOXEL_I16, &error)};
    memcpy(comparison->tracks[0].prior_picture->i16, (int16_t[]){-1000, 35}, 2 * sizeof(int16_t));
    comparison->absent = g_memdup2(&(Track){.number = 2, .change = CHANGE_GONE}, sizeof(Track));
    comparison->absent_count = 1;
    findings->guidance = (Guidance){.guideline = GUIDELINE_LUNG_RADS,
                                    .category = LUNG_RADS_4B,
                                    .nodule = 1,
                                    .caveat_count = 1,
                                    .caveats = {"Mind."}};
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
    AUTO(Findings) findings = with_a_prior();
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
    assert_int_equal(nodule->lobe, LOBE_LOWER);
    assert_near(back->lung->left.emphysema_share, 0.125, 0);
    assert_near(track_prior(back->comparison, back->comparison->tracks)->volume_mm3, 100, 0);
    assert_int_equal(back->comparison->tracks->prior_picture->i16[0], -1000);
    assert_int_equal(back->comparison->absent->change, CHANGE_GONE);
    assert_int_equal(back->guidance.category, LUNG_RADS_4B);
    assert_string_equal(back->guidance.caveats[0], "Mind.");
}

TEST(format_1_keeps_the_numbers_and_tracking_uids_of_its_report)
{
    Error error;
    AUTO(Findings) findings = with_everything();
    AUTO(json_t) json = findings_to_json(findings);
    json_object_set_new(json, "format_version", json_integer(1));
    json_object_del(json, "comparison");
    json_t *lung = json_object_get(json, "lung"), *nodule = first(lung, "nodules");
    json_object_del(lung, "lung_balance");
    json_object_del(nodule, "lobe");
    json_t *mass = json_deep_copy(nodule);
    json_object_set_new(mass, "diameter_mm", json_real(35));
    json_array_append_new(json_object_get(lung, "nodules"), mass);

    AUTO(Findings) back = findings_from_json(json, &error);
    assert_ok(back, error);
    AUTO_FREE char *nodule_uid = uid_derive(findings->uid, "Nodule 1");
    AUTO_FREE char *mass_uid = uid_derive(findings->uid, "Mass 2");
    assert_string_equal(back->comparison->tracks[0].uid, nodule_uid);
    assert_string_equal(back->comparison->tracks[1].uid, mass_uid);
    assert_int_equal(back->comparison->numbers_used, 2);
    assert_false(back->comparison->compared || lungs_are_uneven(back->lung));
}

TEST(an_entry_gives_a_nodule_its_lasting_number_and_its_change)
{
    AUTO(Findings) findings = with_a_prior();
    AUTO(json_t) entry = findings_entry(findings);
    json_t *nodule = first(entry, "nodules"), *gone = first(json_object_get(entry, "comparison"), "absent");
    assert_int_equal(json_integer_value(json_object_get(nodule, "number")), 7);
    assert_string_equal(json_string_value(json_object_get(nodule, "change")), "grown");
    assert_near(json_real_value(json_object_get(nodule, "doubling_days")), 90, 0);
    assert_null(json_object_get(nodule, "prior_picture"));
    assert_string_equal(json_string_value(json_object_get(gone, "change")), "gone");
    assert_null(json_object_get(gone, "volume_change"));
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
    assert_headline(findings, "no nodules found in aerated lung");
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
        cmocka_unit_test(format_1_keeps_the_numbers_and_tracking_uids_of_its_report),
        cmocka_unit_test(an_entry_gives_a_nodule_its_lasting_number_and_its_change),
        cmocka_unit_test(a_newer_format_is_refused_by_its_number),
        cmocka_unit_test(a_damaged_document_is_refused_with_the_place),
        cmocka_unit_test(an_entry_numbers_the_nodules_and_holds_no_mask),
        cmocka_unit_test(a_refused_entry_has_a_reason_in_place_of_nodules),
        cmocka_unit_test(only_a_whole_search_is_headed_no_nodules_found),
        cmocka_unit_test(what_is_printed_as_over_30_mm_is_headed_a_mass),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
