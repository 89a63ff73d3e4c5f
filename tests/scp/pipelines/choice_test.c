#include "scp/pipelines/choice.h"

#include "scp/pipelines/hints.h"
#include "tests/scp/dicom/instances.h"
#include "tests/support/check.h"

enum { MOST_SERIES = 8 };

typedef struct {
    const char *uid;
    double from_mm, to_mm, slice_mm;
    const char *kernel, *body_part;
    ImageKind kind;
    bool coronal, wrong_content;
} Sketch;

typedef struct {
    StudySeries series[MOST_SERIES];
    char *reasons[MOST_SERIES];
    size_t count;
    const char *chosen, *answering; // UIDs, or "".
} Choice;

static void choice_destroy(Choice *choice)
{
    for (size_t i = 0; i < choice->count; i++) {
        g_ptr_array_unref(choice->series[i].instances);
        g_free(choice->reasons[i]);
    }
    g_free(choice);
}

DEFINE_AUTO(Choice, choice_destroy)

static void set_text(char **member, const char *text)
{
    g_free(*member);
    *member = g_strdup(text ? text : "");
}

static StudySeries series_of(const Sketch *sketch)
{
    const int count = (int)((sketch->to_mm - sketch->from_mm) / sketch->slice_mm) + 1;
    GPtrArray *instances = make_slices(count, sketch->from_mm, sketch->slice_mm);
    for (guint k = 0; k < instances->len; k++) {
        Instance *instance = instances->pdata[k];
        set_text(&instance->kernel, sketch->kernel);
        set_text(&instance->body_part, sketch->body_part);
        CtImage *image = image_at(instances, k);
        image->kind = sketch->kind;
        if (sketch->coronal)
            image->grid = (Grid){{512, 512, 1}, vec3(0, k, 0), {vec3(1, 0, 0), vec3(0, 0, -1), vec3(0, 1, 0)}};
    }
    return (StudySeries){.series_uid = sketch->uid, .instances = instances, .wrong_content = sketch->wrong_content};
}

// The series arrive from `first` onwards.
static Choice *choose(const Sketch *sketches, size_t count, size_t first)
{
    Choice *choice = g_new0(Choice, 1);
    choice->count = count;
    for (size_t i = 0; i < count; i++)
        choice->series[i] = series_of(&sketches[(first + i) % count]);
    const int chosen = study_choose("lung-nodules", choice->series, count, choice->reasons);
    const int answering = study_needs_answer("lung-nodules", choice->series, count);
    choice->chosen = chosen < 0 ? "" : choice->series[chosen].series_uid;
    choice->answering = answering < 0 ? "" : choice->series[answering].series_uid;
    return choice;
}

#define CHOOSE(...) choose((Sketch[]){__VA_ARGS__}, COUNT_OF(((Sketch[]){__VA_ARGS__})), 0)

TEST(thin_soft_axial_slices_win_in_any_order_and_the_rest_have_reasons)
{
    const Sketch study[] = {
        {.uid = "scout", 0, 0, 1, .kind = IMAGE_LOCALIZER}, {.uid = "thick", 0, 300, 5, .kernel = "B30f"},
        {.uid = "soft", 0, 300, 1.25, .kernel = "B30f"},    {.uid = "sharp", 0, 300, 1, .kernel = "B70f"},
        {.uid = "coronal", 0, 300, 1, .coronal = true},     {.uid = "mip", 0, 300, 1, .kind = IMAGE_PROJECTION},
        {.uid = "dose", 0, 0, 1, .kind = IMAGE_PAGE},       {.uid = "twin", 0, 300, 1.25, .kernel = "B30f"},
    };
    const char *const reasons[] = {"localizer", "thinner", NULL, "softer", "coronal", "projection", "dose", "as good"};
    for (size_t first = 0; first < COUNT_OF(study); first++) {
        AUTO(Choice) choice = choose(study, COUNT_OF(study), first);
        assert_string_equal(choice->chosen, "soft");
        for (size_t i = 0; i < COUNT_OF(study); i++)
            if (reasons[(first + i) % COUNT_OF(study)])
                assert_contains(choice->reasons[i], reasons[(first + i) % COUNT_OF(study)]);
            else
                assert_null(choice->reasons[i]);
    }
}

TEST(the_whole_chest_beats_thinner_slices_of_the_heart)
{
    AUTO(Choice) choice = CHOOSE({.uid = "heart", 60, 200, 0.5}, {.uid = "chest", 0, 300, 3});
    assert_string_equal(choice->chosen, "chest");
    assert_contains(choice->reasons[0], "covers more");
}

TEST(the_chest_beats_a_longer_thinner_abdomen)
{
    AUTO(Choice) choice = CHOOSE({.uid = "abdomen", -400, 80, 1, .body_part = "ABDOMEN"},
                                 {.uid = "chest", 0, 300, 2, .body_part = "CHEST"});
    assert_string_equal(choice->chosen, "chest");
}

TEST(a_wrong_body_part_rules_nothing_out)
{
    AUTO(Choice) alone = CHOOSE({.uid = "only", 0, 300, 1, .body_part = "HEAD"});
    assert_string_equal(alone->chosen, "only");
    AUTO(Choice) both =
        CHOOSE({.uid = "thin", 0, 300, 1, .body_part = "ABDOMEN"}, {.uid = "thick", 0, 300, 5, .body_part = "CHEST"});
    assert_string_equal(both->chosen, "thin");
}

TEST(a_series_without_lungs_makes_way_for_the_next)
{
    AUTO(Choice) choice = CHOOSE({.uid = "legs", 0, 900, 1, .wrong_content = true}, {.uid = "chest", 0, 300, 5});
    assert_string_equal(choice->chosen, "chest");
    assert_null(choice->reasons[0]);
}

TEST(a_chest_over_5_mm_is_refused_and_answered)
{
    AUTO(Choice) named = CHOOSE({.uid = "scout", 0, 0, 1, .body_part = "CHEST", .kind = IMAGE_LOCALIZER},
                                {.uid = "thick", 0, 300, 7.5, .body_part = "CHEST"});
    assert_string_equal(named->chosen, "");
    assert_contains(named->reasons[1], "7.5 mm thick");
    assert_string_equal(named->answering, "thick");
    AUTO(Choice) anonymous = CHOOSE({.uid = "thick", 0, 300, 7.5});
    assert_string_equal(anonymous->answering, "thick");
}

TEST(other_studies_need_no_answer)
{
    AUTO(Choice) head = CHOOSE({.uid = "head", 0, 250, 7.5, .body_part = "HEAD"});
    AUTO(Choice) seen = CHOOSE({.uid = "legs", 0, 900, 1, .wrong_content = true});
    assert_string_equal(head->answering, "");
    assert_string_equal(seen->answering, "");
}

TEST(kernels_of_each_maker_are_told_apart)
{
    const char *const soft[] = {"", "STANDARD", "SOFT", "B31f", "Br40d\\3", "I30f\\2", "FC01", "FC18", "B", "C"};
    const char *const sharp[] = {"LUNG", "BONEPLUS", "B70f", "Bl57d\\3", "FC30", "FC51", "YA", "D", "L"};
    for (size_t i = 0; i < COUNT_OF(soft); i++)
        assert_false(kernel_is_sharp(soft[i]));
    for (size_t i = 0; i < COUNT_OF(sharp); i++)
        assert_true(kernel_is_sharp(sharp[i]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(thin_soft_axial_slices_win_in_any_order_and_the_rest_have_reasons),
        cmocka_unit_test(the_whole_chest_beats_thinner_slices_of_the_heart),
        cmocka_unit_test(the_chest_beats_a_longer_thinner_abdomen),
        cmocka_unit_test(a_wrong_body_part_rules_nothing_out),
        cmocka_unit_test(a_series_without_lungs_makes_way_for_the_next),
        cmocka_unit_test(a_chest_over_5_mm_is_refused_and_answered),
        cmocka_unit_test(other_studies_need_no_answer),
        cmocka_unit_test(kernels_of_each_maker_are_told_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
