#include "scp/config/scanner_keys.h"

#include <errno.h>
#include <unistd.h>

#include "analysis/cone_beam/plan.h"

#define SHORTEST_MM 1e-6
#define LONGEST_MM 1e6
#define TURNS_DEG 1e6

// `count` numbers, or one that stands for all of them.
static bool read_several(const config_setting_t *setting, const Key *key, KeyReader *read, int count, char *field,
                         size_t item_bytes, Error *error)
{
    const bool single = config_setting_is_scalar(setting) && key->least > 0;
    if (!single && (config_setting_is_group(setting) || config_setting_length(setting) != count))
        return FAIL(error, ERROR_USAGE, "must be %d numbers in square brackets", count);
    for (int i = 0; i < count; i++)
        if (!read(single ? setting : config_setting_get_elem(setting, i), key, field + i * item_bytes, error))
            return false;
    return true;
}

static bool read_pair(const config_setting_t *setting, const Key *key, void *field, Error *error)
{
    return read_several(setting, key, key_read_double, 2, field, sizeof(double), error);
}

static bool read_triple(const config_setting_t *setting, const Key *key, void *field, Error *error)
{
    return read_several(setting, key, key_read_double, 3, field, sizeof(double), error);
}

static bool read_size(const config_setting_t *setting, const Key *key, void *field, Error *error)
{
    return read_several(setting, key, key_read_int, 3, field, sizeof(int), error);
}

static bool read_numbers(const config_setting_t *setting, const Key *key, int most, GArray **numbers, Error *error)
{
    const int count = config_setting_length(setting);
    if (count < 1 || count > most)
        return FAIL(error, ERROR_USAGE, "must be from 1 to %d numbers in square brackets", most);
    *numbers = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(double)), count);
    return read_several(setting, key, key_read_double, count, (*numbers)->data, sizeof(double), error);
}

static bool read_angles(const config_setting_t *setting, const Key *key, void *field, Error *error)
{
    return read_numbers(setting, key, CONE_ANGLES_MOST, field, error);
}

static bool read_beds(const config_setting_t *setting, const Key *key, void *field, Error *error)
{
    return read_numbers(setting, key, CONE_BEDS_MOST, field, error);
}

static bool read_axis(const config_setting_t *setting, UNUSED const Key *key, void *field, Error *error)
{
    const int index = key_read_word(setting, (const char *[]){"vertical", "horizontal"}, 2, error);
    *(bool *)field = index == 1;
    return index >= 0;
}

static bool read_values(const config_setting_t *setting, UNUSED const Key *key, void *field, Error *error)
{
    const int index = key_read_word(setting, (const char *[]){"line-integrals", "intensities"}, 2, error);
    *(int *)field = index == 1 ? VALUES_INTENSITIES : VALUES_LINE_INTEGRALS;
    return index >= 0;
}

static bool read_window(const config_setting_t *setting, UNUSED const Key *key, void *field, Error *error)
{
    return (*(int *)field = key_read_word(setting, RAMP_WINDOW_NAMES, WINDOW_KINDS, error)) >= 0;
}

// Offsets count from the profile's start in every group.
#define FIELD(key, member, ...) KEY(key, ScannerProfile, member, __VA_ARGS__)

static const Key DETECTOR_KEYS[] = {
    FIELD("pixel_mm", detector.pixel_mm, NUMBER(read_pair, SHORTEST_MM, LONGEST_MM)),
    FIELD("offset_mm", detector.offset_mm, NUMBER(read_pair, -LONGEST_MM, LONGEST_MM)),
    FIELD("roll_deg", detector.roll_deg, NUMBER(key_read_double, -CONE_ROLL_MOST_DEG, CONE_ROLL_MOST_DEG)),
    FIELD("axis", detector.axis_horizontal, .read = read_axis),
    FIELD("mirrored", detector.mirrored, .read = key_read_bool),
    FIELD("find_axis", detector.find_axis, .read = key_read_bool),
    {0},
};

static const Key ANGLE_KEYS[] = {
    FIELD("first_deg", angles.first_deg, NUMBER(key_read_double, -TURNS_DEG, TURNS_DEG)),
    FIELD("step_deg", angles.step_deg, NUMBER(key_read_double, -360, 360)),
    FIELD("count", angles.count, NUMBER(key_read_int, 1, CONE_ANGLES_MOST)),
    FIELD("list_deg", angles.list_deg, NUMBER(read_angles, -TURNS_DEG, TURNS_DEG)),
    {0},
};

static const Key VOLUME_KEYS[] = {
    FIELD("size", volume.size, NUMBER(read_size, 1, CONE_SIDE_MOST)),
    FIELD("voxel_mm", volume.voxel_mm, NUMBER(read_triple, SHORTEST_MM, LONGEST_MM)),
    {0},
};

const Key NAMED_SCANNER_KEYS[] = {
    KEY("name", Scanner, name, .read = key_read_name, .required = true),
    FIELD("source_to_axis_mm", source_to_axis_mm, NUMBER(key_read_double, SHORTEST_MM, LONGEST_MM)),
    FIELD("source_to_detector_mm", source_to_detector_mm, NUMBER(key_read_double, SHORTEST_MM, LONGEST_MM)),
    {.name = "detector", .members = DETECTOR_KEYS},
    {.name = "angles", .members = ANGLE_KEYS},
    FIELD("beds_mm", beds_mm, NUMBER(read_beds, -LONGEST_MM, LONGEST_MM)),
    FIELD("values", values, .read = read_values),
    FIELD("flat", flat, .read = key_read_path),
    FIELD("dark", dark, .read = key_read_path),
    FIELD("air_level", air_level, NUMBER(key_read_double, 1e-6, 1e12)),
    FIELD("reduce_rings", reduce_rings, .read = key_read_bool),
    FIELD("trust_geometry", trust_geometry, .read = key_read_bool),
    FIELD("window", window, .read = read_window),
    {.name = "volume", .members = VOLUME_KEYS},
    FIELD("water_per_mm", water_per_mm, NUMBER(key_read_double, 1e-6, 1e3)),
    {0},
};

const Key *const SCANNER_KEYS = NAMED_SCANNER_KEYS + 1;

bool scanners_check(const char *path, const GPtrArray *scanners, bool files_too, Error *error)
{
    for (guint i = 0; i < scanners->len; i++) {
        const Scanner *scanner = scanners->pdata[i];
        if (scanners_find(scanners, scanner->name) != scanner)
            return FAIL(error, ERROR_USAGE, "%s: scanners[%u] has the name of an earlier one", path, i + 1);
        const char *const fields[] = {scanner->profile.flat, scanner->profile.dark};
        for (size_t k = 0; files_too && k < COUNT_OF(fields); k++)
            if (fields[k] && access(fields[k], R_OK) != 0)
                return FAIL(error, ERROR_USAGE, "%s: scanners[%u]: cannot read %s: %s", path, i + 1, fields[k],
                            g_strerror(errno));
    }
    return true;
}
