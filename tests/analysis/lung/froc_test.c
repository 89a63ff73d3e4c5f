#include "analysis/lung/froc.h"

#include <float.h>

#include "tests/support/check.h"

static FrocMark mark(size_t scan, double x_mm, double probability)
{
    return (FrocMark){scan, vec3(x_mm, 0, 0), probability};
}

static FrocAnnotation finding(size_t scan, double x_mm, double diameter_mm)
{
    return (FrocAnnotation){scan, vec3(x_mm, 0, 0), diameter_mm};
}

#define LIST(array) array, COUNT_OF(array)

static FrocOutcome *match(FrocInput input)
{
    Error error = {0};
    FrocOutcome *outcome = froc_match(&input, &error);
    assert_ok(outcome, error);
    return outcome;
}

static double sensitivity(const FrocOutcome *found, const FrocOutcome *whole, const FrocDraw *draw, double rate)
{
    Error error = {0};
    AUTO(FrocCurve) curve = froc_curve_create(found, whole, &error);
    assert_ok(curve, error);
    double result = NAN;
    assert_true(froc_sensitivities(curve, draw, &rate, 1, &result));
    return result;
}

TEST(a_mark_hits_only_inside_the_radius_and_in_the_same_scan)
{
    const FrocAnnotation nodules[] = {finding(0, 0, 8), finding(0, 100, 8)};
    const FrocMark marks[] = {mark(0, 3.99, 0.5), mark(0, 104, 0.6), mark(1, 100, 0.7)};
    AUTO(FrocOutcome) outcome = match((FrocInput){2, LIST(marks), LIST(nodules), NULL, 0});
    assert_near(outcome->hits[0].probability, 0.5, 0);
    assert_true(outcome->hits[1].probability == FROC_MISSED);
    assert_int_equal(outcome->false_count, 2);
    assert_near(outcome->false_marks[0].probability, 0.7, 0);
}

TEST(further_marks_on_a_nodule_and_marks_on_ignored_findings_do_not_count)
{
    const FrocAnnotation nodules[] = {finding(0, 0, 8)}, ignored[] = {finding(0, 1, 6), finding(0, 50, -1)};
    const FrocMark marks[] = {mark(0, 1, 0.2), mark(0, 2, 0.9), mark(0, 54.9, 0.8), mark(0, 55.1, 0.1)};
    AUTO(FrocOutcome) outcome = match((FrocInput){1, LIST(marks), LIST(nodules), LIST(ignored)});
    assert_near(outcome->hits[0].probability, 0.9, 0);
    assert_int_equal(outcome->false_count, 1);
    assert_near(outcome->false_marks[0].centre_mm.x, 55.1, 0);
}

TEST(a_scan_keeps_its_100_best_marks_less_a_tie_across_the_limit)
{
    FrocMark marks[FROC_MARKS_PER_SCAN + 1];
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        marks[i] = mark(0, 10.0 * i, i);
    const FrocAnnotation nodules[] = {finding(0, 0, 8)};
    AUTO(FrocOutcome) distinct = match((FrocInput){1, LIST(marks), LIST(nodules), NULL, 0});
    assert_true(distinct->hits[0].probability == FROC_MISSED);
    assert_int_equal(distinct->false_count, 100);

    marks[0].probability = marks[1].probability = marks[2].probability;
    AUTO(FrocOutcome) tied = match((FrocInput){1, LIST(marks), LIST(nodules), NULL, 0});
    assert_int_equal(tied->false_count, 98);
}

TEST(the_curve_steps_between_distinct_marks_and_slopes_across_a_tie)
{
    const FrocAnnotation nodules[] = {finding(0, 0, 8), finding(0, 20, 8), finding(1, 0, 8), finding(1, 20, 8)};
    const FrocMark marks[] = {mark(0, 0, 0.9), mark(0, 50, 0.8), mark(0, 20, 0.7),
                              mark(1, 0, 0.5), mark(1, 50, 0.5), mark(1, 60, 0.5)};
    AUTO(FrocOutcome) outcome = match((FrocInput){2, LIST(marks), LIST(nodules), NULL, 0});
    const double expected[][2] = {{0.125, 0.25}, {0.49, 0.25}, {0.5, 0.5}, {0.75, 0.5625}, {1.5, 0.75}, {8, 0.75}};
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        assert_near(sensitivity(outcome, outcome, NULL, expected[i][0]), expected[i][1], 1e-12);

    assert_true(froc_threshold(outcome, 1) == nextafter(0.5, 1));
    assert_true(froc_threshold(outcome, 0.25) == nextafter(0.8, 1));
    assert_true(froc_threshold(outcome, 1.5) == -DBL_MAX);
}

TEST(a_draw_counts_a_scan_as_often_as_it_was_drawn)
{
    const FrocAnnotation nodules[] = {finding(0, 0, 8), finding(1, 0, 8)};
    const FrocMark marks[] = {mark(0, 50, 0.9), mark(0, 0, 0.8)};
    AUTO(FrocOutcome) outcome = match((FrocInput){3, LIST(marks), LIST(nodules), NULL, 0});
    const unsigned times[] = {2, 1, 0};
    const FrocDraw draw = {times, times};
    assert_near(sensitivity(outcome, outcome, &draw, 0.5), 0, 0);
    assert_near(sensitivity(outcome, outcome, &draw, 1), 2.0 / 3, 1e-12);
}

TEST(the_pooled_curve_takes_no_false_positive_from_crops)
{
    const FrocAnnotation nodules[] = {finding(0, 0, 8), finding(1, 0, 8)};
    const FrocMark crop_marks[] = {mark(0, 0, 0.8), mark(1, 0, 0.4), mark(1, 20, 0.99)};
    const FrocMark scan_marks[] = {mark(0, 0, 0.6)};
    AUTO(FrocOutcome) crops = match((FrocInput){2, LIST(crop_marks), LIST(nodules), NULL, 0});
    AUTO(FrocOutcome) whole = match((FrocInput){1, LIST(scan_marks), NULL, 0, NULL, 0});
    assert_near(sensitivity(crops, whole, NULL, 0.125), 0.5, 0);
    assert_near(sensitivity(crops, whole, NULL, 1), 1, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mark_hits_only_inside_the_radius_and_in_the_same_scan),
        cmocka_unit_test(further_marks_on_a_nodule_and_marks_on_ignored_findings_do_not_count),
        cmocka_unit_test(a_scan_keeps_its_100_best_marks_less_a_tie_across_the_limit),
        cmocka_unit_test(the_curve_steps_between_distinct_marks_and_slopes_across_a_tie),
        cmocka_unit_test(a_draw_counts_a_scan_as_often_as_it_was_drawn),
        cmocka_unit_test(the_pooled_curve_takes_no_false_positive_from_crops),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
