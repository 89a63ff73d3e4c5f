#include "analysis/phantom/phantom.h"
#include "scp/base/folder.h"
#include "scp/cli/command.h"
#include "scp/dicom/ct_write.h"
#include "scp/dicom/tags.h"
#include "scp/files/luna_table.h"
#include "scp/files/volume_file.h"

static const char DESCRIPTION[] =
    "Writes a synthetic chest CT, and prints its nodules as a LUNA16 table of annotations.\n"
    "Every run gives a new DICOM study; the same options give the same pixels.";

// "X,Y,Z,DIAMETER" or "X,Y,Z,DIAMETER,HU".
static bool parse_nodule(const char *text, PhantomNodule *nodule, Error *error)
{
    double values[5] = {[4] = PHANTOM_SOLID_HU};
    AUTO(Strings) fields = g_strsplit(text, ",", 0);
    const size_t count = g_strv_length(fields);
    bool valid = count == 4 || count == 5;
    for (size_t i = 0; valid && i < count; i++) {
        char *end = NULL;
        values[i] = g_ascii_strtod(g_strstrip(fields[i]), &end);
        valid = end != fields[i] && !*end;
    }
    *nodule = (PhantomNodule){vec3(values[0], values[1], values[2]), values[3], values[4]};
    return valid || FAIL(error, ERROR_USAGE, "--nodule \"%s\" is not X,Y,Z,DIAMETER or X,Y,Z,DIAMETER,HU", text);
}

static bool parse_nodules(char **texts, PhantomOptions *options, Error *error)
{
    options->nodule_count = g_strv_length(texts);
    if (options->nodule_count > PHANTOM_NODULES_MOST)
        return FAIL(error, ERROR_USAGE, "a phantom holds at most %d nodules", PHANTOM_NODULES_MOST);
    for (size_t i = 0; i < options->nodule_count; i++)
        if (!parse_nodule(texts[i], &options->nodules[i], error))
            return false;
    return true;
}

// Whichever of the matrix and the pixel size was not given follows from the other, so that the body fits.
static void fit_field(PhantomOptions *options, int matrix, double pixel_mm)
{
    const double field_mm = PHANTOM_FIELD_MM * options->scale;
    if (pixel_mm != 0 || matrix != 0)
        options->pixel_mm = pixel_mm != 0 ? pixel_mm : field_mm / matrix;
    options->matrix = matrix != 0 ? matrix : (int)lround(field_mm / options->pixel_mm);
}

static bool parse(char **arguments, PhantomOptions *options, char **out, Error *error)
{
    PhantomOptions given = phantom_options(1);
    int matrix = 0;
    double pixel_mm = 0;
    gboolean no_nodules = FALSE;
    AUTO(Strings) nodules = NULL;
    const GOptionEntry entries[] = {
        {"out", 0, 0, G_OPTION_ARG_FILENAME, out, "A new or empty folder for DICOM, or a file ending in .mha", "PATH"},
        {"scale", 0, 0, G_OPTION_ARG_DOUBLE, &given.scale, "Size of the body, from 0.3 to 1.25 (1)", "FACTOR"},
        {"matrix", 0, 0, G_OPTION_ARG_INT, &matrix, "Rows and columns (enough for the body)", "PIXELS"},
        {"pixel-mm", 0, 0, G_OPTION_ARG_DOUBLE, &pixel_mm, "Pixel size (0.75, or to suit --matrix)", "MM"},
        {"slice-mm", 0, 0, G_OPTION_ARG_DOUBLE, &given.slice_mm, "Slice thickness and spacing (2)", "MM"},
        {"noise-hu", 0, 0, G_OPTION_ARG_DOUBLE, &given.noise_hu, "Standard deviation of the noise (18)", "HU"},
        {"seed", 0, 0, G_OPTION_ARG_INT, &given.seed, "Seed of the noise (1)", "NUMBER"},
        {"nodule", 0, 0, G_OPTION_ARG_STRING_ARRAY, &nodules,
         "A nodule, in patient millimetres; repeat it for more (three solid ones)", "X,Y,Z,DIAMETER[,HU]"},
        {"no-nodules", 0, 0, G_OPTION_ARG_NONE, &no_nodules, "Leave the lungs clear", NULL},
        {0},
    };
    if (!command_parse(arguments, DESCRIPTION, entries, error))
        return false;
    if (!*out)
        return FAIL(error, ERROR_USAGE, "--out is missing; see cadnode phantom --help");
    if (nodules && no_nodules)
        return FAIL(error, ERROR_USAGE, "give either --nodule or --no-nodules");
    *options = phantom_options(given.scale);
    options->slice_mm = given.slice_mm;
    options->noise_hu = given.noise_hu;
    options->seed = given.seed;
    fit_field(options, matrix, pixel_mm);
    if (no_nodules)
        options->nodule_count = 0;
    return !nodules || parse_nodules(nodules, options, error);
}

// Both writers return what names the scan in a LUNA16 table. The caller frees it.
static char *write_dicom(const Volume *scan, const char *folder, Error *error)
{
    AUTO(Dataset) header = ct_header_create();
    dataset_put_text(header, TAG_IMAGE_TYPE, "ORIGINAL\\PRIMARY\\AXIAL");
    dataset_put_text(header, TAG_PATIENT_NAME, "Phantom^Chest");
    dataset_put_text(header, TAG_PATIENT_ID, "CADNODE-PHANTOM");
    dataset_put_text(header, TAG_PATIENT_SEX, "O");
    dataset_put_text(header, TAG_PATIENT_POSITION, "HFS");
    dataset_put_text(header, TAG_STUDY_ID, "1");
    dataset_put_text(header, TAG_STUDY_DESCRIPTION, "Synthetic chest CT");
    dataset_put_text(header, TAG_SERIES_DESCRIPTION, "Chest phantom");
    dataset_put_text(header, TAG_BODY_PART_EXAMINED, "CHEST");
    dataset_put_number(header, TAG_WINDOW_CENTER, -600);
    dataset_put_number(header, TAG_WINDOW_WIDTH, 1500);
    if (!folder_create_empty(folder, 0777, error) || !ct_write(header, scan, folder, error))
        return NULL;
    return dataset_text(header, TAG_SERIES_INSTANCE_UID);
}

static char *write_metaimage(const Volume *scan, const char *path, Error *error)
{
    if (!g_str_has_suffix(path, ".mha")) {
        error_set(error, ERROR_USAGE, "cannot write %s: give a folder for DICOM, or a file ending in .mha", path);
        return NULL;
    }
    return volume_file_write(scan, path, error) ? volume_file_name(path) : NULL;
}

static void print_nodules(const PhantomOptions *options, const char *scan_name)
{
    AUTO(GString) table = g_string_new("seriesuid,coordX,coordY,coordZ,diameter_mm\n");
    for (size_t i = 0; i < options->nodule_count; i++)
        luna_marks_add(table, scan_name, options->nodules[i].centre_mm, options->nodules[i].diameter_mm);
    fputs(table->str, stdout);
}

static ExitStatus run(char **arguments)
{
    Error error = {0};
    PhantomOptions options;
    AUTO_FREE char *out = NULL;
    AUTO(Volume) scan = parse(arguments, &options, &out, &error) ? phantom_create(&options, &error) : NULL;
    if (!scan)
        return command_fail(&error);
    AUTO_FREE char *file_name = volume_file_name(out);
    AUTO_FREE char *scan_name = file_name ? write_metaimage(scan, out, &error) : write_dicom(scan, out, &error);
    if (!scan_name)
        return command_fail(&error);
    print_nodules(&options, scan_name);
    return EXIT_DONE;
}

const Command phantom_command = {"phantom", "Write a synthetic chest CT with nodules at known places", run};
