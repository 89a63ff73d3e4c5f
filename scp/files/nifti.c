#include "scp/files/nifti.h"

// In this order, because both <dirent.h> and NIfTI define DT_UNKNOWN.
#include "scp/files/stored_voxels.h"

#undef DT_UNKNOWN
#include <nifti2_io.h>

DEFINE_AUTO(nifti_image, nifti_image_free)

enum { NIFTI_MSB_FIRST = 2 }; // nifti_image.byteorder; the library keeps its name for it private.

static const struct {
    int code;
    StoredType type;
} DATA_TYPES[] = {
    {DT_INT8, STORED_I8},     {DT_UINT8, STORED_U8},    {DT_INT16, STORED_I16}, {DT_UINT16, STORED_U16},
    {DT_INT32, STORED_I32},   {DT_UINT32, STORED_U32},  {DT_INT64, STORED_I64}, {DT_UINT64, STORED_U64},
    {DT_FLOAT32, STORED_F32}, {DT_FLOAT64, STORED_F64},
};

// NIfTI's x runs to the patient's right and its y to the front.
static Vec3 lps_column(const nifti_dmat44 *matrix, int column, int units)
{
    const double mm = units == NIFTI_UNITS_METER ? 1000 : units == NIFTI_UNITS_MICRON ? 0.001 : 1;
    return vec3_scale(vec3(-matrix->m[0][column], -matrix->m[1][column], matrix->m[2][column]), mm);
}

static bool read_geometry(const nifti_image *image, StoredVoxels *stored, Error *error)
{
    int dimensions = (int)image->dim[0];
    while (dimensions > 3 && image->dim[dimensions] == 1)
        dimensions--;
    if (dimensions != 3)
        return FAIL(error, ERROR_INPUT, "it is %d-D, not a 3-D volume", dimensions);
    if (image->sform_code <= 0 && image->qform_code <= 0)
        return FAIL(error, ERROR_INPUT,
                    "it has neither an sform nor a qform, so the patient's left and right are unknown; convert the "
                    "scan again with its orientation");
    const nifti_dmat44 *matrix = image->sform_code > 0 ? &image->sto_xyz : &image->qto_xyz;
    stored->origin_mm = lps_column(matrix, 3, image->xyz_units);
    for (int axis = 0; axis < 3; axis++) {
        stored->size[axis] = (double)image->dim[axis + 1];
        stored->step_mm[axis] = lps_column(matrix, axis, image->xyz_units);
    }
    return true;
}

static bool read_encoding(const nifti_image *image, StoredVoxels *stored, Error *error)
{
    const bool scaled = image->scl_slope != 0; // The library has turned NaN into 0.
    stored->slope = scaled ? image->scl_slope : 1;
    stored->intercept = scaled ? image->scl_inter : 0;
    stored->big_endian = image->byteorder == NIFTI_MSB_FIRST;
    stored->skip_bytes = (size_t)image->iname_offset;
    for (size_t i = 0; i < COUNT_OF(DATA_TYPES); i++)
        if (image->datatype == DATA_TYPES[i].code) {
            stored->type = DATA_TYPES[i].type;
            return true;
        }
    return FAIL(error, ERROR_INPUT, "its voxels are %s, not plain numbers", nifti_datatype_string(image->datatype));
}

// The library reads only the header: it would allocate whatever that asks for, and turn NaN into water.
Volume *nifti_read(const char *path, const char *data, size_t length, Error *error)
{
    nifti_set_debug_level(0);
    AUTO(nifti_image) image = nifti_image_read(path, 0);
    if (!image) {
        error_set(error, ERROR_INPUT, "it is not a NIfTI file, or its header is damaged or cut short");
        return NULL;
    }
    StoredVoxels stored = {.compressed = length >= 2 && memcmp(data, "\x1f\x8b", 2) == 0};
    if (!read_geometry(image, &stored, error) || !read_encoding(image, &stored, error))
        return NULL;
    return stored_voxels_decode(&stored, data, length, error);
}
