#include "scp/files/metaimage.h"

#include <errno.h>
#include <string.h>

#include "scp/files/mapped_file.h"
#include "scp/files/stored_voxels.h"
#include "scp/files/volume_file.h"

enum { MAX_HEADER_BYTES = 1 << 20 };

static const char DATA_FILE[] = "ElementDataFile"; // The header's last key.

static const char *const SYNONYMS[][2] = {
    {"Position", "Offset"},
    {"Origin", "Offset"},
    {"Rotation", "TransformMatrix"},
    {"Orientation", "TransformMatrix"},
    {"ElementByteOrderMSB", "BinaryDataByteOrderMSB"},
};

static const struct {
    const char *name;
    StoredType type;
} ELEMENT_TYPES[] = {
    {"MET_CHAR", STORED_I8},        {"MET_UCHAR", STORED_U8},  {"MET_SHORT", STORED_I16},
    {"MET_USHORT", STORED_U16},     {"MET_INT", STORED_I32},   {"MET_UINT", STORED_U32},
    {"MET_LONG", STORED_I32},       {"MET_ULONG", STORED_U32}, {"MET_LONG_LONG", STORED_I64},
    {"MET_ULONG_LONG", STORED_U64}, {"MET_FLOAT", STORED_F32}, {"MET_DOUBLE", STORED_F64},
};

// Keys are kept in lower case.
static const char *field(GHashTable *fields, const char *key)
{
    AUTO_FREE char *lower = g_ascii_strdown(key, -1);
    return g_hash_table_lookup(fields, lower);
}

static void add_field(GHashTable *fields, char *line)
{
    char *equals = strchr(line, '=');
    if (!equals)
        return;
    *equals = '\0';
    const char *key = g_strstrip(line);
    for (size_t i = 0; i < COUNT_OF(SYNONYMS); i++)
        if (g_ascii_strcasecmp(key, SYNONYMS[i][0]) == 0)
            key = SYNONYMS[i][1];
    g_hash_table_insert(fields, g_ascii_strdown(key, -1), g_strdup(g_strstrip(equals + 1)));
}

static GHashTable *read_fields(const char *data, size_t length, size_t *header_bytes, Error *error)
{
    AUTO(GHashTable) fields = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    length = MIN(length, MAX_HEADER_BYTES);
    for (size_t at = 0; at < length;) {
        const char *newline = memchr(data + at, '\n', length - at);
        const size_t line_bytes = newline ? (size_t)(newline - data) + 1 - at : length - at;
        AUTO_FREE char *line = g_strndup(data + at, line_bytes);
        add_field(fields, line);
        at += line_bytes;
        if (field(fields, DATA_FILE)) {
            *header_bytes = at;
            return STEAL(fields);
        }
    }
    error_set(error, ERROR_INPUT, "it is not a MetaImage file, or is cut short: its header has no %s", DATA_FILE);
    return NULL;
}

// Leaves `numbers` as they are if the key is absent.
static bool read_numbers(GHashTable *fields, const char *key, double *numbers, int count, Error *error)
{
    const char *text = field(fields, key), *next = text;
    if (!text)
        return true;
    int found = 0;
    for (char *end = NULL; found < count; found++, next = end) {
        numbers[found] = g_ascii_strtod(next, &end);
        if (end == next || !isfinite(numbers[found]))
            break;
    }
    return (found == count && !*next)
           || FAIL(error, ERROR_INPUT, "%s \"%.200s\" is not %d number%s", key, text, count, count > 1 ? "s" : "");
}

static bool read_flag(GHashTable *fields, const char *key, bool absent)
{
    const char *text = field(fields, key);
    return text ? *text && strchr("Tt1", *text) : absent;
}

static bool read_geometry(GHashTable *fields, StoredVoxels *stored, Error *error)
{
    double dimensions = 3, spacing_mm[3] = {1, 1, 1}, axes[9] = {1, 0, 0, 0, 1, 0, 0, 0, 1};
    if (!read_numbers(fields, "NDims", &dimensions, 1, error))
        return false;
    if (dimensions != 3)
        return FAIL(error, ERROR_INPUT, "it is %g-D, not a 3-D volume", dimensions);
    if (!field(fields, "DimSize"))
        return FAIL(error, ERROR_INPUT, "its header has no DimSize");
    const char *spacing_key = field(fields, "ElementSpacing") ? "ElementSpacing" : "ElementSize";
    if (!read_numbers(fields, "DimSize", stored->size, 3, error)
        || !read_numbers(fields, "Offset", stored->origin_mm.at, 3, error)
        || !read_numbers(fields, spacing_key, spacing_mm, 3, error)
        || !read_numbers(fields, "TransformMatrix", axes, 9, error))
        return false;
    // AnatomicalOrientation only repeats the matrix, and ITK does not read it either.
    for (size_t axis = 0; axis < 3; axis++)
        stored->step_mm[axis] =
            vec3_scale(vec3(axes[3 * axis], axes[3 * axis + 1], axes[3 * axis + 2]), spacing_mm[axis]);
    return true;
}

static bool read_encoding(GHashTable *fields, StoredVoxels *stored, Error *error)
{
    double channels = 1;
    stored->slope = 1;
    stored->compressed = read_flag(fields, "CompressedData", false);
    stored->big_endian = read_flag(fields, "BinaryDataByteOrderMSB", false);
    if (!read_numbers(fields, "ElementNumberOfChannels", &channels, 1, error)
        || !read_numbers(fields, "ElementToIntensityFunctionSlope", &stored->slope, 1, error)
        || !read_numbers(fields, "ElementToIntensityFunctionOffset", &stored->intercept, 1, error))
        return false;
    if (channels != 1)
        return FAIL(error, ERROR_INPUT, "it has %g channels, and a CT has one", channels);
    if (!read_flag(fields, "BinaryData", true))
        return FAIL(error, ERROR_INPUT, "its voxels are text; save it with BinaryData = True");

    const char *type = field(fields, "ElementType");
    if (!type)
        return FAIL(error, ERROR_INPUT, "its header has no ElementType");
    for (size_t i = 0; i < COUNT_OF(ELEMENT_TYPES); i++)
        if (g_ascii_strcasecmp(type, ELEMENT_TYPES[i].name) == 0) {
            stored->type = ELEMENT_TYPES[i].type;
            return true;
        }
    return FAIL(error, ERROR_INPUT, "ElementType \"%.80s\" is not a type of number", type);
}

// The voxels begin at `start` unless HeaderSize says otherwise; there, -1 means that they end with the file.
static Volume *decode(GHashTable *fields, const StoredVoxels *stored, const char *data, size_t length, size_t start,
                      Error *error)
{
    double skip = 0;
    if (!read_numbers(fields, "HeaderSize", &skip, 1, error))
        return NULL;
    if (skip < 0 && !stored->compressed)
        skip = (double)length - stored_voxels_bytes(stored);
    if (skip > 0)
        start = (size_t)fmin(skip, (double)length);
    return stored_voxels_decode(stored, length ? data + start : "", length - start, error);
}

static GMappedFile *open_data_file(const char *header_path, const char *name, Error *error)
{
    AUTO_FREE char *folder = g_path_get_dirname(header_path);
    AUTO_FREE char *path = g_path_is_absolute(name) ? g_strdup(name) : g_build_filename(folder, name, NULL);
    if (!g_file_test(path, G_FILE_TEST_EXISTS) && (g_str_has_prefix(name, "LIST") || strchr(name, '%'))) {
        error_set(error, ERROR_INPUT, "its slices are in a file each; save it as one .mha file");
        return NULL;
    }
    return mapped_file_open(path, error);
}

Volume *metaimage_read(const char *path, const char *data, size_t length, Error *error)
{
    size_t header_bytes = 0;
    StoredVoxels stored = {0};
    AUTO(GHashTable) fields = read_fields(data, length, &header_bytes, error);
    if (!fields || !read_geometry(fields, &stored, error) || !read_encoding(fields, &stored, error))
        return NULL;
    const char *name = field(fields, DATA_FILE);
    if (g_ascii_strcasecmp(name, "LOCAL") == 0)
        return decode(fields, &stored, data, length, header_bytes, error);
    AUTO(GMappedFile) file = open_data_file(path, name, error);
    if (!file)
        return NULL;
    return decode(fields, &stored, g_mapped_file_get_contents(file), g_mapped_file_get_length(file), 0, error);
}

static void append_vector(GString *header, Vec3 vector)
{
    g_string_append_printf(header, " %.17g %.17g %.17g", vector.x, vector.y, vector.z);
}

static GString *header_of(const Volume *volume)
{
    static const char *const TYPES[] = {
        [VOXEL_U8] = "MET_UCHAR", [VOXEL_I16] = "MET_SHORT", [VOXEL_I32] = "MET_INT", [VOXEL_F32] = "MET_FLOAT"};
    const Grid *grid = &volume->grid;
    GString *header = g_string_new("ObjectType = Image\nNDims = 3\nBinaryData = True\nTransformMatrix =");
    Vec3 spacing_mm;
    for (int axis = 0; axis < 3; axis++) {
        append_vector(header, vec3_unit(grid->step_mm[axis]));
        spacing_mm.at[axis] = vec3_length(grid->step_mm[axis]);
    }
    append_vector(g_string_append(header, "\nOffset ="), grid->origin_mm);
    append_vector(g_string_append(header, "\nElementSpacing ="), spacing_mm);
    g_string_append_printf(header, "\nDimSize = %d %d %d\nBinaryDataByteOrderMSB = %s\nElementType = %s\n%s = LOCAL\n",
                           grid->size[0], grid->size[1], grid->size[2], G_BYTE_ORDER == G_BIG_ENDIAN ? "True" : "False",
                           TYPES[volume->type], DATA_FILE);
    return header;
}

bool volume_file_write(const Volume *volume, const char *path, Error *error)
{
    AUTO(GString) header = header_of(volume);
    AUTO(FILE) file = fopen(path, "wbe");
    return (file && fputs(header->str, file) != EOF && fwrite(volume->voxels, volume_bytes(volume), 1, file) == 1
            && fclose(STEAL(file)) == 0)
           || FAIL(error, ERROR_SYSTEM, "cannot write %s: %s", path, g_strerror(errno));
}
