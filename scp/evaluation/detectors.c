#include "scp/evaluation/detectors.h"

#include <string.h>

#include "scp/evaluation/names.h"
#include "scp/files/luna_table.h"

static void detector_destroy(void *element)
{
    Detector *detector = element;
    g_free(detector->label);
    g_clear_pointer(&detector->marks, g_array_unref);
    g_clear_pointer(&detector->crop_marks, g_array_unref);
    g_free(detector);
}

GPtrArray *detectors_create(void)
{
    return g_ptr_array_new_with_free_func(detector_destroy);
}

static Detector *find(const GPtrArray *detectors, const char *label)
{
    AUTO_FREE char *valid = g_utf8_make_valid(label, -1);
    for (size_t i = 0; i < detectors->len; i++)
        if (strcmp(((Detector *)detectors->pdata[i])->label, valid) == 0)
            return detectors->pdata[i];
    return NULL;
}

Detector *detectors_add(GPtrArray *detectors, const char *label, Error *error)
{
    if (find(detectors, label)) {
        error_set(error, ERROR_USAGE, "two detectors are labelled \"%s\"; tell them apart with LABEL=FILE", label);
        return NULL;
    }
    Detector *detector = g_new0(Detector, 1);
    detector->label = g_utf8_make_valid(label, -1);
    g_ptr_array_add(detectors, detector);
    return detector;
}

// Returns the path, and sets the label if there is one. Either may hold an equals sign, as in "C=0.1".
static const char *split_argument(const char *argument, char **label)
{
    const char *path = argument;
    while (!g_file_test(path, G_FILE_TEST_EXISTS) && strchr(path, '='))
        path = strchr(path, '=') + 1;
    *label = path > argument + 1 ? g_strndup(argument, (size_t)(path - argument) - 1) : NULL;
    return path;
}

// The file's name without its ending, or its whole path if that name is taken.
static char *default_label(const GPtrArray *detectors, const char *path)
{
    AUTO_FREE char *name = g_path_get_basename(path);
    char *ending = strrchr(name, '.');
    if (ending && ending > name)
        *ending = '\0';
    return g_strdup(find(detectors, name) ? path : name);
}

bool detectors_read_marks(GPtrArray *detectors, const char *argument, Error *error)
{
    AUTO_FREE char *label = NULL;
    const char *path = split_argument(argument, &label);
    if (!label)
        label = default_label(detectors, path);
    Detector *detector = detectors_add(detectors, label, error);
    if (!detector)
        return false;
    detector->marks = luna_table_read(path, "probability", error);
    return detector->marks;
}

bool detectors_read_crop_marks(GPtrArray *detectors, const char *argument, Error *error)
{
    AUTO_FREE char *label = NULL;
    const char *path = split_argument(argument, &label);
    if (!label && detectors->len != 1)
        return FAIL(error, ERROR_USAGE, "say whose crop marks %s holds, with LABEL=FILE", path);
    Detector *detector = label ? find(detectors, label) : detectors->pdata[0];
    if (!detector)
        return FAIL(error, ERROR_USAGE, "no detector is labelled \"%s\"", label);
    if (detector->crop_marks)
        return FAIL(error, ERROR_USAGE, "%s is given crop marks twice", detector->label);
    detector->crop_marks = luna_table_read(path, "probability", error);
    return detector->crop_marks;
}

static bool same_names(const GPtrArray *a, const GPtrArray *b)
{
    for (size_t i = 0; i < a->len; i++)
        if (!names_find(b, a->pdata[i], NULL))
            return false;
    return a->len == b->len;
}

GPtrArray *detectors_scans(const GPtrArray *detectors, Error *error)
{
    const Detector *first = detectors->pdata[0];
    AUTO(GPtrArray) scans = names_of_scans(first->marks);
    for (size_t i = 1; i < detectors->len; i++) {
        const Detector *other = detectors->pdata[i];
        AUTO(GPtrArray) others = names_of_scans(other->marks);
        if (!same_names(scans, others)) {
            error_set(error, ERROR_USAGE,
                      "%s and %s mark different scans (%u and %u); list those that count with --scans, which also "
                      "takes a candidates file",
                      first->label, other->label, scans->len, others->len);
            return NULL;
        }
    }
    return STEAL(scans);
}
