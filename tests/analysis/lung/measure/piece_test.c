#include "analysis/lung/measure/piece.h"

#include "tests/support/check.h"

enum { WIDTH = 5, HEIGHT = 3, SLICES = 2, VOXELS = WIDTH * HEIGHT * SLICES };

// In the picture, # is a voxel that stays and x one that goes.
static void assert_kept(const char *picture)
{
    uint8_t voxels[VOXELS];
    for (int v = 0; v < VOXELS; v++)
        voxels[v] = picture[v] != '.';
    Volume mask = {.grid.size = {WIDTH, HEIGHT, SLICES}, .type = VOXEL_U8, .u8 = voxels};
    Error error;
    assert_ok(piece_keep_largest(&mask, &error), error);
    for (int v = 0; v < VOXELS; v++)
        assert_int_equal(voxels[v], picture[v] == '#');
}

TEST(arms_that_meet_only_in_the_next_slice_are_one_piece)
{
    assert_kept("#.#.x"
                "#.#.x"
                "....x"

                "###.."
                "....."
                "...xx");
}

TEST(corners_and_the_ends_of_rows_and_slices_do_not_join)
{
    assert_kept("....x"
                "x...."
                ".####"

                ".xx.."
                "....."
                ".....");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arms_that_meet_only_in_the_next_slice_are_one_piece),
        cmocka_unit_test(corners_and_the_ends_of_rows_and_slices_do_not_join),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
