#include "scp/files/nifti.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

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

// The header, and four zero bytes that say it has no extensions.
enum { VOXELS_AT = sizeof(nifti_1_header) + 4 };

struct NiftiWriter {
    char *path, *part_path; // The second is NULL unless that file exists.
    int file;
    size_t slice_bytes;
};

static bool put_bytes(const NiftiWriter *writer, const char *bytes, size_t count, size_t at, Error *error)
{
    for (size_t done = 0; done < count;) {
        const ssize_t written = pwrite(writer->file, bytes + done, count - done, (off_t)(at + done));
        if (written < 0)
            return FAIL(error, ERROR_SYSTEM, "cannot write %s: %s", writer->path, g_strerror(errno));
        done += written;
    }
    return true;
}

static nifti_1_header header_for(const Grid *grid)
{
    const Vec3 at = grid->origin_mm, step = vec3(grid->step_mm[0].x, grid->step_mm[1].y, grid->step_mm[2].z);
    return (nifti_1_header){
        .sizeof_hdr = sizeof(nifti_1_header),
        .dim = {3, grid->size[0], grid->size[1], grid->size[2], 1, 1, 1, 1},
        .datatype = DT_INT16,
        .bitpix = 16,
        .pixdim = {1, step.x, step.y, step.z},
        .vox_offset = VOXELS_AT,
        .scl_slope = 1,
        .xyzt_units = NIFTI_UNITS_MM,
        .descrip = "cadnode " CADNODE_VERSION ", not a certified medical device",
        .qform_code = NIFTI_XFORM_SCANNER_ANAT,
        .sform_code = NIFTI_XFORM_SCANNER_ANAT,
        .quatern_d = 1, // Half a turn about z.
        .qoffset_x = -at.x,
        .qoffset_y = -at.y,
        .qoffset_z = at.z,
        .srow_x = {-step.x, 0, 0, -at.x},
        .srow_y = {0, -step.y, 0, -at.y},
        .srow_z = {0, 0, step.z, at.z},
        .magic = "n+1",
    };
}

NiftiWriter *nifti_writer_create(const char *path, const Grid *grid, Error *error)
{
    AUTO_FREE char *part_path = g_strconcat(path, ".XXXXXX", NULL);
    const int file = g_mkstemp_full(part_path, O_WRONLY | O_CLOEXEC, 0600);
    if (file < 0) {
        error_set(error, ERROR_SYSTEM, "cannot write %s: %s", path, g_strerror(errno));
        return NULL;
    }
    AUTO(NiftiWriter) writer = g_new(NiftiWriter, 1);
    *writer = (NiftiWriter){g_strdup(path), STEAL(part_path), file, sizeof(int16_t) * grid->size[0] * grid->size[1]};
    const nifti_1_header header = header_for(grid);
    return put_bytes(writer, (const char *)&header, sizeof header, 0, error) ? STEAL(writer) : NULL;
}

void nifti_writer_destroy(NiftiWriter *writer)
{
    if (writer->file >= 0)
        close(writer->file);
    if (writer->part_path)
        unlink(writer->part_path);
    g_free(writer->part_path);
    g_free(writer->path);
    g_free(writer);
}

bool nifti_writer_put(const NiftiWriter *writer, int slice, const int16_t *hu, Error *error)
{
    return put_bytes(writer, (const char *)hu, writer->slice_bytes, VOXELS_AT + slice * writer->slice_bytes, error);
}

bool nifti_writer_finish(NiftiWriter *writer, Error *error)
{
    const bool closed = close(writer->file) == 0;
    writer->file = -1;
    if (!closed || rename(writer->part_path, writer->path) != 0)
        return FAIL(error, ERROR_SYSTEM, "cannot write %s: %s", writer->path, g_strerror(errno));
    g_clear_pointer(&writer->part_path, g_free);
    return true;
}
