#include "scp/training/lung.h"

#include <errno.h>

#include "analysis/lung/train/train.h"
#include "scp/base/progress.h"
#include "scp/base/text_file.h"
#include "scp/files/luna_table.h"
#include "scp/files/lung_model_file.h"
#include "scp/training/export.h"
#include "scp/training/networks.h"

typedef bool CaseWork(const LungTraining *request, guint index, const Volume *scan, void *context, Error *error);

static const Case *case_at(const LungTraining *request, guint index)
{
    return &g_array_index(request->corpus->cases, Case, index);
}

static guint count_cases(const LungTraining *request, CaseKind kind)
{
    guint count = 0;
    for (guint i = 0; i < request->corpus->cases->len; i++)
        count += case_at(request, i)->kind == kind;
    return count;
}

static bool for_cases(const LungTraining *request, guint count, const char *step, CaseWork *work, void *context,
                      Error *error)
{
    bool done = true;
    Progress progress = progress_start(count);
    for (guint i = 0; done && i < count; progress.done = ++i) {
        progress_show(&progress, step, 0);
        AUTO(Volume) scan = scan_read(case_at(request, i)->scan, error);
        done = scan && work(request, i, scan, context, error);
        if (!done)
            error_prefix(error, "cannot train on %s", (char *)case_at(request, i)->scan->paths->pdata[0]);
    }
    progress_clear(&progress);
    return done;
}

static bool export_one(const LungTraining *request, guint index, const Volume *scan, void *folder, Error *error)
{
    return case_export(request->backend, request->corpus, index, scan, folder, error);
}

// Gives the folder of the examples.
static char *export_examples(const LungTraining *request, Error *error)
{
    AUTO_FREE char *examples = g_build_filename(request->folder, "examples", NULL);
    if (g_mkdir_with_parents(examples, 0700) != 0) {
        error_set(error, ERROR_SYSTEM, "cannot create %s: %s", examples, g_strerror(errno));
        return NULL;
    }
    return for_cases(request, request->corpus->cases->len, "export", export_one, examples, error) ? STEAL(examples)
                                                                                                  : NULL;
}

bool lung_training_export(const LungTraining *request, FILE *summary, Error *error)
{
    AUTO_FREE char *examples = export_examples(request, error);
    if (examples)
        fprintf(summary, "The examples for network-trainer are in %s\n", examples);
    return examples;
}

// Networks that are there already are used, so that they can be trained on another machine. With neither those nor a
// Python, there are none.
static bool obtain_networks(const LungTraining *request, GPtrArray **networks, Error *error)
{
    AUTO_FREE char *folder = g_build_filename(request->folder, "networks", NULL);
    if (!trained_networks_exist(folder)) {
        if (!request->python)
            return true;
        AUTO_FREE char *examples = trainer_check(request->python, error) ? export_examples(request, error) : NULL;
        if (!examples || !trainer_run(request->python, examples, folder, error))
            return false;
    }
    *networks = trained_networks_load(folder, request->corpus->folds, request->corpus->digest, error);
    return *networks;
}

typedef struct {
    const GPtrArray *networks; // NULL for none.
    GPtrArray *examples;
    int whole_scans;
} Collection;

static bool collect_one(const LungTraining *request, guint index, const Volume *scan, void *context, Error *error)
{
    const Collection *collection = context;
    const Case *next = case_at(request, index);
    const Networks *unseen = collection->networks ? collection->networks->pdata[next->fold] : NULL;
    Examples *examples =
        examples_collect(request->backend, unseen, scan, &next->truth, next->fold, collection->whole_scans, error);
    if (examples)
        g_ptr_array_add(collection->examples, examples);
    return examples;
}

static bool write_marks(const LungTraining *request, const Training *training, CaseKind kind, const char *name,
                        Error *error)
{
    AUTO(GString) table = luna_marks_begin();
    bool any = false;
    for (guint i = 0; i < training->scan_count; i++) {
        const Candidates *marks = training->held_out[i];
        for (size_t m = 0; case_at(request, i)->kind == kind && m < marks->count; m++, any = true)
            luna_marks_add(table, case_at(request, i)->scan->series_uid, marks->items[m].centre_mm,
                           marks->items[m].probability);
    }
    return !any || text_file_write(request->folder, name, table->str, error);
}

static bool finish_model(const LungTraining *request, const TrainingSet *set, const LungModel *begun, FILE *summary,
                         Error *error)
{
    AUTO(Training) training = lung_fuse(set, begun, error);
    const char *method = lung_model_method(begun);
    AUTO_FREE char *model = g_strdup_printf("%s/lung-%s.safetensors", request->folder, method);
    AUTO_FREE char *marks = g_strdup_printf("%s-held-out.csv", method);
    AUTO_FREE char *crop_marks = g_strdup_printf("%s-held-out-crops.csv", method);
    if (!training || !lung_model_save(&training->model, model, error)
        || !write_marks(request, training, CASE_WHOLE, marks, error)
        || !write_marks(request, training, CASE_CROP, crop_marks, error))
        return false;
    fprintf(summary, "%s reports nodules from a probability of %.3f\n", model, training->model.threshold);
    return true;
}

static bool train_voxel_classifiers(const TrainingSet *set, LungModel *model, FILE *summary, Error *error)
{
    const Coverage coverage = training_coverage(set);
    fprintf(summary, "%zu of %zu nodules have a candidate, of %.0f per scan\n", coverage.with_candidate,
            coverage.nodules, coverage.candidates_per_scan);
    for (int kind = 0; kind < CANDIDATE_KINDS; kind++) {
        SvmChoice choice;
        if (!voxel_svm_train(set, kind, &model->classifiers[kind], &choice, error)) {
            error_prefix(error, "%s candidates", candidate_kind_name(kind));
            return false;
        }
        fprintf(summary, "%s candidates: C = %g, area under the ROC curve %.3f on held-out patients\n",
                candidate_kind_name(kind), choice.cost, choice.auc);
    }
    return true;
}

bool lung_training_run(const LungTraining *request, FILE *summary, Error *error)
{
    AUTO(GPtrArray) networks = NULL;
    AUTO(GPtrArray) examples = g_ptr_array_new_with_free_func((GDestroyNotify)examples_destroy);
    const guint whole = count_cases(request, CASE_WHOLE), labelled = whole + count_cases(request, CASE_CROP);
    if (!obtain_networks(request, &networks, error)
        || !for_cases(request, labelled, "search", collect_one, &(Collection){networks, examples, (int)whole}, error))
        return false;

    const TrainingSet set = {(Examples **)examples->pdata, examples->len, request->corpus->folds};
    LungModel model = {0};
    if (!train_voxel_classifiers(&set, &model, summary, error) || !finish_model(request, &set, &model, summary, error))
        return false;
    model.networks = networks ? networks->pdata[set.folds] : NULL;
    return !networks || finish_model(request, &set, &model, summary, error);
}
