#include "scp/results/results.h"

#include "scp/results/pictures/capture.h"
#include "scp/results/report/report.h"

// A new kind of result is a flag and a row here.
static const struct {
    ResultKind kind;
    const char *name;
    bool (*write)(const Subject *subject, const char *folder, GPtrArray *files, Error *error);
} WRITERS[] = {
    {RESULT_REPORT, "report", report_write},
    {RESULT_PICTURES, "pictures", pictures_write},
    {RESULT_STACK, "stack", stack_write},
};

const char *result_kind_name(ResultKind kind)
{
    for (size_t i = 0; i < COUNT_OF(WRITERS); i++)
        if (WRITERS[i].kind == kind)
            return WRITERS[i].name;
    return "unknown";
}

bool result_kind_parse(const char *name, ResultKind *kind, Error *error)
{
    AUTO(GString) known = g_string_new(NULL);
    for (size_t i = 0; i < COUNT_OF(WRITERS); i++) {
        if (g_str_equal(name, WRITERS[i].name)) {
            *kind = WRITERS[i].kind;
            return true;
        }
        g_string_append_printf(known, "%s\"%s\"", i ? ", " : "", WRITERS[i].name);
    }
    return FAIL(error, ERROR_USAGE, "\"%s\" is no kind of result; the kinds are %s", name, known->str);
}

static void result_file_destroy(void *pointer)
{
    ResultFile *file = pointer;
    g_free(file->path);
    g_free(file->sop_class_uid);
    g_free(file->sop_instance_uid);
    g_free(file);
}

GPtrArray *result_files_create(void)
{
    return g_ptr_array_new_with_free_func(result_file_destroy);
}

bool results_write(const Findings *findings, const char *source_path, const CtSeries *series, unsigned kinds,
                   const char *folder, GPtrArray *files, Error *error)
{
    const guint files_before = files->len;
    AUTO(Subject) subject = subject_create(findings, source_path, series, error);
    bool ok = subject != NULL;
    for (size_t i = 0; ok && i < COUNT_OF(WRITERS); i++)
        ok = !(kinds & WRITERS[i].kind) || WRITERS[i].write(subject, folder, files, error);
    if (!ok)
        g_ptr_array_set_size(files, (int)files_before);
    return ok;
}
