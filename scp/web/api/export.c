// The review decisions as tables. They outlive the images, and then lack the accession number.
#include "scp/web/api/request.h"
#include "scp/web/csv.h"

enum { JOBS_AT_ONCE = 1000 };

#define REVIEWED " FROM reviews v JOIN jobs j ON j.id = v.job JOIN series r ON r.id = j.series"
#define DECIDED REVIEWED " JOIN decisions d ON d.job = v.job"
#define WHERE " WHERE v.job >= ?1 AND v.job < ?2"

// Only a review of nodules teaches, and of a series that had several, only the last.
#define LAST                                                                                         \
    " v.job = (SELECT max(job) FROM jobs e JOIN reviews w ON w.job = e.id WHERE e.series = j.series" \
    "  AND e.analysis = 'lung-nodules' AND w.reviewer IS NOT NULL)"

// What could not be measured is ignored over 60 mm, twice the size at which a mass begins.
static const struct {
    const char *name, *header, *sql;
} TABLES[] = {
    {"decisions.csv", "seriesuid,coordX,coordY,coordZ,diameter_mm,finding,decision,reviewer,time,accession_number",
     "SELECT r.uid, x_mm, y_mm, z_mm, diameter_mm, key, iif(accepted, 'accepted', 'rejected'), reviewer,"
     " strftime('%Y-%m-%dT%H:%M:%SZ', time, 'unixepoch'), accession_number" DECIDED
     " JOIN studies s ON s.id = j.study" WHERE " ORDER BY v.job, d.rowid"},
    {"nodules.csv", "seriesuid,coordX,coordY,coordZ,diameter_mm",
     "SELECT r.uid, x_mm, y_mm, z_mm, diameter_mm" DECIDED WHERE " AND accepted AND diameter_mm AND" LAST
     " ORDER BY v.job, d.rowid"},
    {"ignored.csv", "seriesuid,coordX,coordY,coordZ,diameter_mm",
     "SELECT r.uid, x_mm, y_mm, z_mm, 60.0" DECIDED WHERE " AND accepted AND diameter_mm IS NULL AND" LAST
     " ORDER BY v.job, d.rowid"},
    {"scans.csv", "seriesuid", "SELECT r.uid" REVIEWED WHERE " AND" LAST " ORDER BY v.job"},
};

static void add_rows(json_t *rows, GString *table)
{
    foreach (row, rows) {
        AUTO(json_t) cells = json_array();
        for (void *column = json_object_iter(row); column; column = json_object_iter_next(row, column))
            json_array_append(cells, json_object_iter_value(column));
        csv_add_line(table, cells);
    }
}

// Years of decisions are read a part at a time, and on a connection that keeps no other request waiting.
static bool add_table(const Request *request, const char *sql, GString *table)
{
    Error error = {0};
    AUTO(Spool) spool = spool_visit(request->api->reader->folder, &error);
    if (!spool)
        return request_fail(request, &error);
    AUTO(Transaction) tx = db_begin(spool->db, DB_READ);
    const json_t *jobs = db_row(tx, "SELECT max(job) AS last FROM reviews");
    for (int64_t first = 1; first <= row_int(jobs, "last"); first += JOBS_AT_ONCE) {
        json_t *rows = db_execute(tx, sql, (DbValue[]){[1] = db_int(first), db_int(first + JOBS_AT_ONCE)}, 2);
        add_rows(rows, table);
        json_array_clear(rows);
    }
    return request_commit(request, tx);
}

bool export_get(const Request *request)
{
    size_t which = 0;
    while (which < COUNT_OF(TABLES) && !g_str_equal(TABLES[which].name, request->word))
        which++;
    if (which == COUNT_OF(TABLES))
        return http_refuse(request->exchange, HTTP_NOT_FOUND, "there is no such table");
    AUTO(GString) table = g_string_append(g_string_new(TABLES[which].header), "\r\n");
    if (!add_table(request, TABLES[which].sql, table))
        return false;
    request_audit(request, "exported", json_pack("{ss}", "table", TABLES[which].name));
    http_reply(request->exchange, HTTP_OK, "text/csv; charset=utf-8", table->str, table->len);
    http_add_header(request->exchange, "Content-Disposition", "attachment; filename=\"%s\"", TABLES[which].name);
    return true;
}
