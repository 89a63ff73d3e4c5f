#include "analysis/lung/guidance/guidance.h"

#include "tests/support/check.h"

enum { AGE = 60, SCANS_MOST = 4 };

typedef struct {
    NoduleType type;
    double mm, core_mm;
} Size;

// clang-format off
#define SOLID(mm) {NODULE_SOLID, mm, mm}
#define PART(mm, core_mm) {NODULE_PART_SOLID, mm, core_mm}
#define GLASS(mm) {NODULE_GROUND_GLASS, mm, 0}
// clang-format on

// A nodule on one day, counted from any start.
typedef struct {
    int day;
    Size size;
    Change change;
} Scan;

static Nodule nodule_of(Size size)
{
    return (Nodule){.type = size.type,
                    .diameter_mm = size.mm,
                    .core_diameter_mm = size.core_mm,
                    .side = SIDE_RIGHT,
                    .lobe = LOBE_UPPER};
}

static LungFindings whole_lungs(Nodule *nodules, size_t count)
{
    return (LungFindings){
        .lungs_found = true, .lungs_ml = 5000, .lung_balance = 0.85, .nodules = nodules, .nodule_count = count};
}

// The guidance at the last of the scans, which end before one without a size.
static Guidance after(const Scan scans[SCANS_MOST], Programme programme)
{
    size_t last = 0;
    while (last + 1 < SCANS_MOST && scans[last + 1].size.mm > 0)
        last++;
    Sighting history[SCANS_MOST];
    for (size_t i = 0; i < last; i++)
        history[i] = (Sighting){.days_before = scans[last].day - scans[i].day,
                                .diameter_mm = scans[i].size.mm,
                                .core_diameter_mm = scans[i].size.core_mm,
                                .type = scans[i].size.type,
                                .change = scans[i].change};
    Track track = {.change = scans[last].change, .history = history, .history_count = last};
    const Comparison comparison = {.compared = track.change != CHANGE_NOT_COMPARED, .tracks = &track, .track_count = 1};
    Nodule nodule = nodule_of(scans[last].size);
    const LungFindings findings = whole_lungs(&nodule, 1);
    return guidance_suggest(&findings, &comparison, programme, AGE);
}

static Guidance for_sizes(Size one, Size other, Programme programme)
{
    Nodule nodules[] = {nodule_of(one), nodule_of(other)};
    const LungFindings findings = whole_lungs(nodules, (one.mm > 0) + (other.mm > 0));
    return guidance_suggest(&findings, NULL, programme, AGE);
}

static bool warns(const Guidance *guidance, const char *words)
{
    for (int i = 0; i < guidance->caveat_count; i++)
        if (strstr(guidance->caveats[i], words))
            return true;
    return false;
}

typedef struct {
    const char *category;
    Scan scans[SCANS_MOST];
} Case;

static void check_categories(const Case *cases, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const Guidance guidance = after(cases[i].scans, PROGRAMME_SCREENING);
        if (strcmp(lung_rads_name(guidance.category), cases[i].category) != 0)
            fail_msg("case %zu is %s, not %s: %s", i, guidance.headline, cases[i].category, guidance.reason);
    }
}

// clang-format off
#define FIRST(...) {0, __VA_ARGS__, CHANGE_NOT_COMPARED}
#define NEW(...) {0, __VA_ARGS__, CHANGE_NEW}
#define STABLE(day, ...) {day, __VA_ARGS__, CHANGE_STABLE}
#define GROWN(day, ...) {day, __VA_ARGS__, CHANGE_GROWN}
// clang-format on

TEST(baseline_categories_change_at_the_printed_sizes)
{
    const Case cases[] = {
        {"2", {FIRST(SOLID(5.94))}},  {"3", {FIRST(SOLID(5.96))}},    {"3", {FIRST(SOLID(7.9))}},
        {"4A", {FIRST(SOLID(8))}},    {"4A", {FIRST(SOLID(14.9))}},   {"4B", {FIRST(SOLID(15))}},
        {"2", {FIRST(PART(5.9, 3))}}, {"3", {FIRST(PART(6, 3))}},     {"3", {FIRST(PART(20, 5.9))}},
        {"4A", {FIRST(PART(20, 6))}}, {"4A", {FIRST(PART(20, 7.9))}}, {"4B", {FIRST(PART(20, 8))}},
        {"2", {FIRST(GLASS(29.9))}},  {"3", {FIRST(GLASS(30))}},
    };
    check_categories(cases, COUNT_OF(cases));
}

TEST(new_nodules_have_lower_thresholds)
{
    const Case cases[] = {
        {"2", {NEW(SOLID(3.9))}},  {"3", {NEW(SOLID(4))}},    {"3", {NEW(SOLID(5.9))}},   {"4A", {NEW(SOLID(6))}},
        {"4A", {NEW(SOLID(7.9))}}, {"4B", {NEW(SOLID(8))}},   {"3", {NEW(PART(5.9, 3))}}, {"4A", {NEW(PART(6, 3.9))}},
        {"4B", {NEW(PART(6, 4))}}, {"2", {NEW(GLASS(29.9))}}, {"3", {NEW(GLASS(30))}},
    };
    check_categories(cases, COUNT_OF(cases));
}

TEST(growth_is_over_one_and_a_half_millimetres)
{
    const Case cases[] = {
        {"2", {FIRST(SOLID(4.1)), GROWN(365, SOLID(5.6))}},
        {"4A", {FIRST(SOLID(4.1)), GROWN(365, SOLID(5.7))}},
        {"4A", {FIRST(SOLID(6)), GROWN(180, SOLID(7.9))}},
        {"4B", {FIRST(SOLID(6)), GROWN(180, SOLID(8))}},
        {"4A", {FIRST(SOLID(4)), GROWN(700, SOLID(6))}},
        {"4A", {FIRST(PART(10, 2)), STABLE(180, PART(10, 3.9))}},
        {"4B", {FIRST(PART(10, 2)), STABLE(180, PART(10, 4))}},
        {"4A", {FIRST(GLASS(10)), STABLE(365, PART(10, 1))}},
        {"2", {FIRST(GLASS(20)), GROWN(365, GLASS(29.9))}},
        {"3", {FIRST(GLASS(20)), GROWN(365, GLASS(30))}},
    };
    check_categories(cases, COUNT_OF(cases));
}

TEST(growth_in_small_steps_adds_up)
{
    const Case cases[] = {
        {"4A", {FIRST(SOLID(4)), STABLE(180, SOLID(4.8)), STABLE(366, SOLID(5.6))}},
        {"4B", {FIRST(SOLID(4)), STABLE(180, SOLID(4.8)), STABLE(367, SOLID(5.6))}},
        {"2", {FIRST(SOLID(4)), STABLE(365, SOLID(4.8)), STABLE(730, SOLID(5.5))}},
        {"4B", {FIRST(PART(10, 2)), STABLE(365, PART(11, 2)), STABLE(730, PART(12, 2))}},
        {"2", {FIRST(GLASS(10)), STABLE(365, GLASS(11)), STABLE(730, GLASS(12))}},
        {"3", {FIRST(GLASS(28)), STABLE(365, GLASS(29)), STABLE(730, GLASS(30))}},
    };
    check_categories(cases, COUNT_OF(cases));
}

TEST(stable_nodules_step_down_one_category_at_a_time)
{
    const Case cases[] = {
        {"4A", {FIRST(SOLID(10)), STABLE(89, SOLID(10))}},
        {"3", {FIRST(SOLID(10)), STABLE(90, SOLID(10))}},
        {"3", {FIRST(SOLID(10)), STABLE(400, SOLID(10))}},
        {"3", {FIRST(SOLID(10)), STABLE(90, SOLID(10)), STABLE(269, SOLID(10))}},
        {"2", {FIRST(SOLID(10)), STABLE(90, SOLID(10)), STABLE(270, SOLID(10))}},
        {"2", {FIRST(SOLID(10)), STABLE(90, SOLID(10)), STABLE(270, SOLID(10)), STABLE(635, SOLID(10))}},
        {"3", {FIRST(SOLID(7)), STABLE(179, SOLID(7))}},
        {"2", {FIRST(SOLID(7)), STABLE(100, SOLID(7)), STABLE(180, SOLID(7))}},
        {"2", {FIRST(GLASS(35)), STABLE(180, GLASS(35))}},
        {"3", {NEW(SOLID(7)), {90, SOLID(5), CHANGE_SHRUNK}}},
        {"3", {FIRST(SOLID(4)), GROWN(365, SOLID(7)), STABLE(455, SOLID(7))}},
        {"4B", {FIRST(SOLID(16)), STABLE(400, SOLID(16))}},
        {"4B", {NEW(SOLID(9)), STABLE(400, SOLID(9))}},
        {"4A", {FIRST(SOLID(9)), GROWN(90, SOLID(10.4))}},
    };
    check_categories(cases, COUNT_OF(cases));
}

TEST(crossing_a_threshold_raises_the_category_without_growth)
{
    const Case cases[] = {
        {"3", {FIRST(SOLID(5.5)), STABLE(365, SOLID(6))}},
        {"4A", {FIRST(SOLID(7.7)), STABLE(180, SOLID(8))}},
        {"4B", {FIRST(SOLID(14.5)), STABLE(90, SOLID(15))}},
        {"2", {FIRST(SOLID(6)), STABLE(180, SOLID(5.9)), STABLE(545, SOLID(6))}},
    };
    check_categories(cases, COUNT_OF(cases));
}

TEST(the_worst_nodule_decides_and_is_described)
{
    const Guidance guidance = for_sizes((Size)GLASS(25), (Size)SOLID(9.2), PROGRAMME_SCREENING);
    assert_int_equal(guidance.nodule, 2);
    assert_string_equal(guidance.headline, "Lung-RADS 4A");
    assert_string_equal(guidance.reason, "Solid nodule of 9.2 mm (right upper lobe), at baseline: 8 to under 15 mm.");
    assert_string_equal(guidance.next_step, "Low-dose CT in 3 months. PET/CT may be considered.");
    assert_true(warns(&guidance, "juxtapleural"));
    assert_int_equal(for_sizes((Size){0}, (Size){0}, PROGRAMME_SCREENING).category, LUNG_RADS_1);
}

TEST(an_assumed_baseline_is_declared)
{
    const Guidance alone = after((Scan[SCANS_MOST]){FIRST(SOLID(7))}, PROGRAMME_SCREENING);
    assert_true(warns(&alone, "no prior scan was compared. As a new finding it would be category 4A."));
    const Guidance unsure = after((Scan[SCANS_MOST]){{0, SOLID(7), CHANGE_UNCERTAIN}}, PROGRAMME_SCREENING);
    assert_true(warns(&unsure, "Baseline is assumed, as not every nodule"));
    const Guidance compared = after((Scan[SCANS_MOST]){NEW(SOLID(7))}, PROGRAMME_SCREENING);
    assert_false(warns(&compared, "Baseline"));
}

TEST(growth_that_the_volume_does_not_show_is_declared)
{
    const Guidance doubtful = after((Scan[SCANS_MOST]){FIRST(GLASS(7)), STABLE(365, PART(7, 2))}, PROGRAMME_SCREENING);
    assert_true(warns(&doubtful, "volume has not clearly risen"));
    const Guidance clear = after((Scan[SCANS_MOST]){FIRST(SOLID(5)), GROWN(365, SOLID(7))}, PROGRAMME_SCREENING);
    assert_false(warns(&clear, "volume"));
}

TEST(advice_that_rests_on_a_doubtful_mark_says_what_it_would_be_without)
{
    const struct {
        Programme programme;
        double mm, probability;
        const char *without;
    } cases[] = {{PROGRAMME_SCREENING, 8, 0.49, "Without them: Lung-RADS 3."},
                 {PROGRAMME_SCREENING, 8, 0.5, NULL},
                 {PROGRAMME_SCREENING, 6, 0.1, NULL},
                 {PROGRAMME_SCREENING, 35, 0.1, NULL},
                 {PROGRAMME_INCIDENTAL, 4, 0.1, "Without them: Fleischner: CT at 6 to 12 months."}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Nodule nodules[] = {nodule_of((Size)SOLID(cases[i].mm)), nodule_of((Size)SOLID(7))};
        nodules[0].probability = cases[i].probability;
        nodules[1].probability = 1;
        const LungFindings findings = whole_lungs(nodules, 2);
        const Guidance guidance = guidance_suggest_unreviewed(&findings, NULL, cases[i].programme, AGE);
        const Guidance reviewed = guidance_suggest(&findings, NULL, cases[i].programme, AGE);
        assert_string_equal(guidance.headline, reviewed.headline);
        assert_int_equal(guidance.caveat_count, reviewed.caveat_count + (cases[i].without != NULL));
        assert_true(!cases[i].without || warns(&guidance, cases[i].without));
    }
}

TEST(calcium_does_not_lower_the_category)
{
    Nodule nodule = nodule_of((Size)SOLID(9));
    nodule.calcified = true;
    const LungFindings findings = whole_lungs(&nodule, 1);
    const Guidance guidance = guidance_suggest(&findings, NULL, PROGRAMME_SCREENING, AGE);
    assert_int_equal(guidance.category, LUNG_RADS_4A);
    assert_true(warns(&guidance, "benign pattern"));
}

TEST(what_cannot_be_wholly_assessed_is_category_0_and_hides_no_nodule)
{
    const struct {
        double mm;
        const char *headline, *next_step;
    } cases[] = {{0, "Lung-RADS 0", "Review"},
                 {5, "Lung-RADS 0", "Review"},
                 {7, "Lung-RADS 0, at least 3", "6 months"},
                 {9, "Lung-RADS 0, at least 4A", "3 months"},
                 {15, "Lung-RADS 0, at least 4B", "tissue sampling"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Nodule nodule = nodule_of((Size)SOLID(cases[i].mm));
        LungFindings flawed[6];
        for (size_t flaw = 0; flaw < COUNT_OF(flawed); flaw++)
            flawed[flaw] = whole_lungs(&nodule, cases[i].mm > 0);
        flawed[0].cuts = LUNGS_CUT_ABOVE;
        flawed[1].cuts = LUNGS_CUT_BELOW;
        flawed[2].cuts = LUNGS_CUT_AT_SIDE;
        flawed[3].lung_balance = 0.4;
        flawed[4].lungs_ml = 0;
        flawed[5].opacity_count = 1;
        for (size_t flaw = 0; flaw < COUNT_OF(flawed); flaw++) {
            const Guidance guidance = guidance_suggest(&flawed[flaw], NULL, PROGRAMME_SCREENING, AGE);
            assert_string_equal(guidance.headline, cases[i].headline);
            assert_contains(guidance.next_step, cases[i].next_step);
            assert_int_equal(guidance.category, LUNG_RADS_0);
            assert_int_equal(guidance.nodule, cases[i].mm > 6);
        }
    }
}

static Guidance without_prior_nodule(double mm, Change change, Programme programme)
{
    Sighting seen = {.days_before = 365, .diameter_mm = mm, .core_diameter_mm = mm};
    Track track = {.change = change, .history = &seen, .history_count = 1};
    const Comparison comparison = {.compared = true, .absent = &track, .absent_count = 1};
    const LungFindings findings = whole_lungs(NULL, 0);
    return guidance_suggest(&findings, &comparison, programme, AGE);
}

TEST(a_prior_nodule_counts_until_it_is_known_to_be_gone)
{
    assert_int_equal(without_prior_nodule(7, CHANGE_GONE, PROGRAMME_SCREENING).category, LUNG_RADS_1);
    assert_int_equal(without_prior_nodule(7, CHANGE_UNCERTAIN, PROGRAMME_SCREENING).category, LUNG_RADS_0);
    assert_int_equal(without_prior_nodule(5, CHANGE_UNCERTAIN, PROGRAMME_SCREENING).category, LUNG_RADS_2);
    const Guidance incidental = without_prior_nodule(7, CHANGE_UNCERTAIN, PROGRAMME_INCIDENTAL);
    assert_string_equal(incidental.headline, "Fleischner: review the prior nodule");
}

TEST(there_is_no_guidance_without_a_programme_or_an_analysis)
{
    assert_int_equal(for_sizes((Size)SOLID(20), (Size){0}, PROGRAMME_NONE).guideline, GUIDELINE_NONE);
    for (Programme programme = PROGRAMME_SCREENING; programme <= PROGRAMME_INCIDENTAL; programme++) {
        assert_int_equal(guidance_suggest(NULL, NULL, programme, AGE).guideline, GUIDELINE_NONE);
        assert_int_equal(guidance_suggest(&(LungFindings){0}, NULL, programme, AGE).guideline, GUIDELINE_NONE);
    }
}

TEST(fleischner_advice_changes_at_whole_millimetres)
{
    const struct {
        const char *begins;
        Size one, other;
    } cases[] = {
        {"No routine follow-up at low risk; optional CT at 12", .one = SOLID(5.4)},
        {"CT at 6 to 12 months, then at 18 to 24", .one = SOLID(5.5)},
        {"CT at 6 to 12 months, then at 18 to 24", .one = SOLID(8.4)},
        {"Consider CT at 3 months, PET/CT", .one = SOLID(8.5)},
        {"Consider CT at 3 months, PET/CT", .one = SOLID(30)},
        {"Diagnostic work-up", .one = SOLID(30.1)},
        {"No routine follow-up at low risk", SOLID(5.4), SOLID(4)},
        {"CT at 3 to 6 months, then at 18 to 24 (optional at low risk).", SOLID(4), SOLID(5.5)},
        {"CT at 3 to 6 months, then at 18 to 24 (optional at low risk). The most", SOLID(4), SOLID(8.5)},
        {"No routine follow-up.", .one = GLASS(5.4)},
        {"CT at 6 to 12 months. If it persists, CT every 2 years", .one = GLASS(5.5)},
        {"No routine follow-up.", .one = PART(5.4, 3)},
        {"CT at 3 to 6 months. If it is unchanged, CT every year", .one = PART(5.5, 3)},
        {"CT at 3 to 6 months. If it is unchanged, CT every year", .one = PART(15, 5.4)},
        {"CT at 3 to 6 months. If it persists, it is highly", .one = PART(15, 5.5)},
        {"CT at 3 to 6 months. If it persists, it is highly", .one = PART(15, 8.4)},
        {"Consider PET/CT, biopsy or resection", .one = PART(15, 8.5)},
        {"CT at 3 to 6 months. If they are stable", GLASS(5.4), PART(5, 2)},
        {"CT at 3 to 6 months, then as the most suspicious", GLASS(5.5), GLASS(4)},
        {"CT at 3 to 6 months. If it is unchanged", SOLID(7), PART(7, 2)},
        {"Consider CT at 3 months", GLASS(20), SOLID(9)},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Guidance guidance = for_sizes(cases[i].one, cases[i].other, PROGRAMME_INCIDENTAL);
        if (strncmp(guidance.next_step, cases[i].begins, strlen(cases[i].begins)) != 0)
            fail_msg("case %zu: %s %s", i, guidance.reason, guidance.next_step);
    }
}

TEST(fleischner_applies_from_35_and_states_its_exclusions)
{
    Nodule nodule = nodule_of((Size)SOLID(7));
    const LungFindings findings = whole_lungs(&nodule, 1);
    const Guidance young = guidance_suggest(&findings, NULL, PROGRAMME_INCIDENTAL, 34);
    const Guidance older = guidance_suggest(&findings, NULL, PROGRAMME_INCIDENTAL, 35);
    const Guidance unknown = guidance_suggest(&findings, NULL, PROGRAMME_INCIDENTAL, AGE_UNKNOWN);
    assert_string_equal(young.headline, "Fleischner: does not apply");
    assert_string_equal(young.next_step, "");
    assert_string_equal(older.headline, "Fleischner: CT at 6 to 12 months");
    assert_true(warns(&older, "known cancer or with immunosuppression"));
    assert_false(warns(&older, "age is unknown"));
    assert_string_equal(unknown.headline, older.headline);
    assert_true(warns(&unknown, "age is unknown"));
}

TEST(fleischner_heeds_growth_and_what_is_known)
{
    const Guidance grown = after((Scan[SCANS_MOST]){FIRST(SOLID(3)), GROWN(365, SOLID(5))}, PROGRAMME_INCIDENTAL);
    assert_string_equal(grown.headline, "Fleischner: work-up");
    const Guidance stable = after((Scan[SCANS_MOST]){FIRST(SOLID(7)), STABLE(370, SOLID(7))}, PROGRAMME_INCIDENTAL);
    assert_true(warns(&stable, "known for 12 months"));
}

TEST(uneven_lungs_get_no_negative_advice)
{
    const struct {
        double right_ml, left_ml;
        bool uneven;
    } cases[] = {{3000, 2000, false}, {3000, 1700, true}, {2400, 3000, false}, {2000, 3000, true}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        LungFindings findings = whole_lungs(NULL, 0);
        findings.right.volume_ml = cases[i].right_ml;
        findings.left.volume_ml = cases[i].left_ml;
        findings.lung_balance = fmin(cases[i].right_ml, cases[i].left_ml) / fmax(cases[i].right_ml, cases[i].left_ml);
        assert_int_equal(guidance_suggest(&findings, NULL, PROGRAMME_SCREENING, AGE).category,
                         cases[i].uneven ? LUNG_RADS_0 : LUNG_RADS_1);
        const Guidance advice = guidance_suggest(&findings, NULL, PROGRAMME_INCIDENTAL, AGE);
        assert_contains(advice.headline, cases[i].uneven ? "review the smaller lung" : "no nodule found");
    }
}

TEST(the_longest_texts_are_whole)
{
    Nodule nodules[] = {nodule_of((Size)PART(14.9, 7.9)), nodule_of((Size)SOLID(9)), nodule_of((Size)SOLID(4))};
    nodules[0].lobe = LOBE_UNKNOWN;
    nodules[0].zone = ZONE_MIDDLE;
    for (size_t count = 1; count <= COUNT_OF(nodules); count++)
        for (int flags = 0; flags < 4; flags++) {
            LungFindings findings = whole_lungs(nodules, count);
            findings.lung_balance = 0;
            findings.opacity_count = flags & 1;
            const Guidance guidance =
                guidance_suggest(&findings, NULL, flags & 2 ? PROGRAMME_SCREENING : PROGRAMME_INCIDENTAL, AGE);
            assert_in_range(strlen(guidance.reason), 1, GUIDANCE_TEXT_BYTES - 2);
            assert_in_range(strlen(guidance.next_step), 1, GUIDANCE_TEXT_BYTES - 2);
            assert_true(!findings.opacity_count || strstr(guidance.reason, "opacity"));
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(baseline_categories_change_at_the_printed_sizes),
        cmocka_unit_test(new_nodules_have_lower_thresholds),
        cmocka_unit_test(growth_is_over_one_and_a_half_millimetres),
        cmocka_unit_test(growth_in_small_steps_adds_up),
        cmocka_unit_test(stable_nodules_step_down_one_category_at_a_time),
        cmocka_unit_test(crossing_a_threshold_raises_the_category_without_growth),
        cmocka_unit_test(the_worst_nodule_decides_and_is_described),
        cmocka_unit_test(an_assumed_baseline_is_declared),
        cmocka_unit_test(growth_that_the_volume_does_not_show_is_declared),
        cmocka_unit_test(advice_that_rests_on_a_doubtful_mark_says_what_it_would_be_without),
        cmocka_unit_test(calcium_does_not_lower_the_category),
        cmocka_unit_test(what_cannot_be_wholly_assessed_is_category_0_and_hides_no_nodule),
        cmocka_unit_test(a_prior_nodule_counts_until_it_is_known_to_be_gone),
        cmocka_unit_test(there_is_no_guidance_without_a_programme_or_an_analysis),
        cmocka_unit_test(fleischner_advice_changes_at_whole_millimetres),
        cmocka_unit_test(fleischner_applies_from_35_and_states_its_exclusions),
        cmocka_unit_test(fleischner_heeds_growth_and_what_is_known),
        cmocka_unit_test(uneven_lungs_get_no_negative_advice),
        cmocka_unit_test(the_longest_texts_are_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
