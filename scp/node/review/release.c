#include "scp/node/review/release.h"

#include "scp/node/review/reviews.h"
#include "scp/node/routes.h"
#include "scp/node/site.h"
#include "scp/node/store/catalogue.h"
#include "scp/node/store/deliveries.h"
#include "scp/node/store/disk.h"
#include "scp/node/store/studies.h"
#include "scp/node/worker/worker.h"

typedef struct {
    const Site *site;
    const Config *settled; // The configuration under which no delivery is held in vain.
} Releaser;

// A review that is signed, and not rendered.
typedef struct {
    json_t *row, *manifest;
    Findings *findings;
    unsigned kinds; // ResultKind flags.
} Draft;

static void draft_destroy(Draft *draft)
{
    json_decref(draft->row);
    json_decref(draft->manifest);
    findings_destroy(draft->findings);
    g_free(draft);
}
DEFINE_AUTO(Draft, draft_destroy)

// What is held goes once its edition is rendered, or as it is once its destination no longer wants a review.
static void queue_held(Transaction *tx, const Spool *spool, const Config *config)
{
    for (guint i = 0; i < config->destinations->len; i++) {
        const Peer *destination = config->destinations->pdata[i];
        foreach (held,
                 db_run(tx,
                        "UPDATE deliveries SET reviewed = EXISTS (SELECT 1 FROM reviews WHERE job = deliveries.job)"
                        " WHERE destination = ? AND state = 'held'"
                        " AND coalesce((SELECT rendered FROM reviews WHERE job = deliveries.job), NOT ?)"
                        " RETURNING job",
                        db_text(destination->name), db_int(destination->review))) {
            const Ruling ruling = routes_ruling(tx, spool, config, row_int(held, "job"));
            routes_queue_at(tx, destination, &ruling, row_int(held, "job"), true);
        }
    }
}

static bool follow_configuration(Releaser *releaser, Error *error)
{
    const Config *config = releaser->site->config;
    if (config == releaser->settled)
        return true;
    AUTO(Transaction) tx = db_begin(releaser->site->spool->db, DB_DURABLE);
    queue_held(tx, releaser->site->spool, config);
    if (!site_commit(releaser->site, tx, error))
        return false;
    releaser->settled = config;
    return true;
}

// The findings hold what is shown of a prior, whose images may be gone by now.
static json_t *make_manifest(Transaction *tx, const Site *site, const json_t *row)
{
    AUTO(GPtrArray) paths = studies_paths(tx, site->spool, row_int(row, "series"), row_int(row, "revision"));
    AUTO(Job) job = job_create(row_text(row, "analysis"), &site->config->job);
    job_add_input(job, ROLE_CURRENT, row_text(row, "uid"), paths);
    return job_manifest(job);
}

static bool find_due(const Site *site, Draft **draft, double *rest_seconds, Error *error)
{
    const double now = spool_now();
    AUTO(Transaction) tx = db_begin(site->spool->db, DB_READ);
    json_t *row = db_row(tx,
                         "SELECT r.*, j.study, series, j.revision, analysis, folder, uid FROM reviews r"
                         " CROSS JOIN jobs j ON j.id = r.job CROSS JOIN series s ON s.id = series"
                         " WHERE NOT rendered AND folder IS NOT NULL ORDER BY max(r.not_before, ?), r.job LIMIT 1",
                         db_real(now));
    if (row)
        *rest_seconds = row_real(row, "not_before") - now;
    if (row && *rest_seconds <= 0) {
        const Config *config = site->config;
        const Ruling ruling = routes_ruling(tx, site->spool, config, row_int(row, "job"));
        *draft = g_new(Draft, 1);
        **draft = (Draft){json_incref(row), make_manifest(tx, site, row),
                          reviews_findings(tx, row_int(row, "job"), EDITION_REVIEWED),
                          config_kinds_to_write(config, &ruling)};
    }
    return db_commit(tx, error);
}

// The two editions share the job's folder, and so are deleted together.
static bool move_files(const GPtrArray *files, const char *folder, Error *error)
{
    for (guint i = 0; i < files->len; i++) {
        ResultFile *file = files->pdata[i];
        AUTO_FREE char *written = file->path;
        AUTO_FREE char *name = g_path_get_basename(written);
        file->path = g_strconcat(folder, "/reviewed-", name, NULL);
        if (!disk_sync(written, error))
            return false;
        if (rename(written, file->path) != 0)
            return disk_fail("move", written, error);
    }
    return disk_sync(folder, error);
}

// In a worker that ends with the work: reviews come minutes apart, and it holds a whole scan.
static bool render(const Site *site, const Draft *draft, GPtrArray *files, Error *error)
{
    if (!draft->findings)
        return FAIL(error, ERROR_INPUT, "the reviewed findings cannot be read");
    const Config *config = site->config;
    AUTO_FREE char *folder = spool_path(site->spool, row_text(draft->row, "folder"));
    AUTO_FREE char *scratch = spool_path(site->spool, SPOOL_RESULTS "/scratch");
    AUTO(Worker) worker = worker_create(NULL, config->job_seconds, bell_stop_signal(site->bell), error);
    const bool done = disk_remove_folder(scratch, error) && disk_make_folder(scratch, error)
                      && worker_render(worker, draft->manifest, draft->findings, draft->kinds, scratch, files, error)
                      && move_files(files, folder, error);
    disk_remove_folder(scratch, &(Error){0});
    return done;
}

static bool record_rendered(const Site *site, const json_t *review, const GPtrArray *files, Error *error)
{
    const DbValue job = db_int(row_int(review, "job"));
    AUTO(Transaction) tx = db_begin(site->spool->db, DB_DURABLE);
    const json_t *last = db_row(tx, "SELECT max(id) AS id FROM results");
    deliveries_add_results(tx, job.integer, row_text(review, "folder"), files);
    db_run(tx, "UPDATE results SET reviewed = 1 WHERE id > ?", db_int(row_int(last, "id")));
    db_run(tx, "UPDATE reviews SET rendered = 1, error = NULL WHERE job = ?", job);
    db_run(tx, "DELETE FROM catalogue WHERE job = ?", job);
    catalogue_update(tx, site->spool, row_int(review, "study"));
    queue_held(tx, site->spool, site->config);
    return site_commit(site, tx, error);
}

// It is tried for as long as it takes: the results that were not reviewed must never go in its place.
static bool record_failure(const Site *site, const json_t *review, const char *problem, Error *error)
{
    AUTO(Transaction) tx = db_begin(site->spool->db, DB_WRITE);
    db_run(tx, "UPDATE reviews SET tries = tries + 1, not_before = ?, error = ? WHERE job = ?",
           db_real(site_retry_time(site, row_int(review, "tries") + 1)), db_text(problem),
           db_int(row_int(review, "job")));
    if (g_strcmp0(problem, row_text(review, "error")) != 0)
        spool_event(tx, row_int(review, "study"), "fault", "cannot write the reviewed results: %s", problem);
    return db_commit(tx, error);
}

static bool release_next(void *context, double *rest_seconds, Error *error)
{
    Releaser *releaser = context;
    const Site *site = releaser->site;
    AUTO(Draft) draft = NULL;
    if (!follow_configuration(releaser, error) || !find_due(site, &draft, rest_seconds, error))
        return false;
    if (!draft)
        return true;
    AUTO(GPtrArray) files = result_files_create();
    Error problem = {0};
    if (render(site, draft, files, &problem))
        return record_rendered(site, draft->row, files, error);
    return bell_stopped(site->bell) || record_failure(site, draft->row, problem.message, error);
}

void *release_run(void *context)
{
    Releaser releaser = {.site = context};
    bell_repeat(releaser.site->bell, release_next, &releaser);
    return NULL;
}
