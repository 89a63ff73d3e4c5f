#include "scp/node/store/db.h"

#include <pthread.h>
#include <sqlite3.h>

// How long to wait for another process's transaction.
enum { BUSY_MILLISECONDS = 30000 };

struct Transaction {
    Db *db;
    json_t *results;
    Error failure;
};

struct Db {
    sqlite3 *sqlite;
    pthread_mutex_t turn;
    GHashTable *statements; // From the address of the SQL to its sqlite3_stmt.
    Transaction transaction;
};

static void statement_free(void *statement)
{
    sqlite3_finalize(statement);
}

Db *db_open(const char *path, Error *error)
{
    AUTO(Db) db = g_new0(Db, 1);
    pthread_mutex_init(&db->turn, NULL);
    db->statements = g_hash_table_new_full(NULL, NULL, NULL, statement_free);
    // Deleted rows held patient data; temporary tables stay out of /tmp for the same reason.
    static const char SETUP[] = "PRAGMA journal_mode = WAL; PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY;"
                                "PRAGMA secure_delete = ON";
    if (sqlite3_open(path, &db->sqlite) == SQLITE_OK && sqlite3_busy_timeout(db->sqlite, BUSY_MILLISECONDS) == SQLITE_OK
        && sqlite3_exec(db->sqlite, SETUP, NULL, NULL, NULL) == SQLITE_OK)
        return STEAL(db);
    error_set(error, ERROR_SYSTEM, "cannot open %s: %s", path, sqlite3_errmsg(db->sqlite));
    return NULL;
}

void db_close(Db *db)
{
    g_hash_table_unref(db->statements);
    sqlite3_close(db->sqlite);
    pthread_mutex_destroy(&db->turn);
    g_free(db);
}

void db_fail(Transaction *transaction, const Error *cause)
{
    if (!transaction->failure.kind)
        transaction->failure = *cause;
}

bool db_failed(const Transaction *transaction)
{
    return transaction->failure.kind != ERROR_NONE;
}

static bool check(Transaction *transaction, int code)
{
    sqlite3 *sqlite = transaction->db->sqlite;
    return code == SQLITE_OK || code == SQLITE_DONE
           || FAIL(&transaction->failure, ERROR_SYSTEM, "%s: %s", sqlite3_db_filename(sqlite, "main"),
                   sqlite3_errmsg(sqlite));
}

void db_script(Transaction *transaction, const char *sql)
{
    if (!transaction->failure.kind)
        check(transaction, sqlite3_exec(transaction->db->sqlite, sql, NULL, NULL, NULL));
}

Transaction *db_begin(Db *db, DbAccess access)
{
    static const char *const BEGIN[] = {
        [DB_READ] = "BEGIN",
        [DB_WRITE] = "PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE",
        [DB_DURABLE] = "PRAGMA synchronous = FULL; BEGIN IMMEDIATE",
    };
    pthread_mutex_lock(&db->turn);
    db->transaction = (Transaction){.db = db, .results = json_array()};
    db_script(&db->transaction, BEGIN[access]);
    return &db->transaction;
}

bool db_commit(Transaction *transaction, Error *error)
{
    db_script(transaction, "COMMIT");
    if (transaction->failure.kind)
        *error = transaction->failure;
    return !transaction->failure.kind;
}

void db_end(Transaction *transaction)
{
    Db *db = transaction->db;
    if (!sqlite3_get_autocommit(db->sqlite))
        sqlite3_exec(db->sqlite, "ROLLBACK", NULL, NULL, NULL);
    json_decref(transaction->results);
    pthread_mutex_unlock(&db->turn);
}

static sqlite3_stmt *prepare(Transaction *transaction, const char *sql)
{
    Db *db = transaction->db;
    sqlite3_stmt *statement = g_hash_table_lookup(db->statements, sql);
    if (!statement && check(transaction, sqlite3_prepare_v2(db->sqlite, sql, -1, &statement, NULL)))
        g_hash_table_insert(db->statements, (void *)sql, statement);
    return statement;
}

static int bind_value(sqlite3_stmt *statement, int place, const DbValue *value)
{
    if (value->type == DB_INT)
        return sqlite3_bind_int64(statement, place, value->integer);
    if (value->type == DB_REAL)
        return sqlite3_bind_double(statement, place, value->real);
    return sqlite3_bind_text(statement, place, value->text, -1, SQLITE_STATIC);
}

static json_t *read_column(sqlite3_stmt *statement, int column)
{
    switch (sqlite3_column_type(statement, column)) {
    case SQLITE_NULL:
        return json_null();
    case SQLITE_INTEGER:
        return json_integer(sqlite3_column_int64(statement, column));
    case SQLITE_FLOAT:
        return json_real(sqlite3_column_double(statement, column));
    default: {
        AUTO_FREE char *text = g_utf8_make_valid((const char *)sqlite3_column_text(statement, column), -1);
        return json_string_nocheck(text);
    }
    }
}

json_t *db_execute(Transaction *transaction, const char *sql, const DbValue *values, size_t count)
{
    json_t *rows = json_array();
    json_array_append_new(transaction->results, rows);
    sqlite3_stmt *statement = transaction->failure.kind ? NULL : prepare(transaction, sql);
    if (!statement)
        return rows;
    g_assert((size_t)sqlite3_bind_parameter_count(statement) == count);
    int code = SQLITE_OK;
    for (size_t place = 1; place <= count && code == SQLITE_OK; place++)
        code = bind_value(statement, (int)place, &values[place]);
    while ((code == SQLITE_OK || code == SQLITE_ROW) && (code = sqlite3_step(statement)) == SQLITE_ROW) {
        json_t *row = json_object();
        for (int column = 0; column < sqlite3_column_count(statement); column++)
            json_object_set_new_nocheck(row, sqlite3_column_name(statement, column), read_column(statement, column));
        json_array_append_new(rows, row);
    }
    if (!check(transaction, code))
        json_array_clear(rows);
    sqlite3_reset(statement);
    return rows;
}

int64_t row_int(const json_t *row, const char *column)
{
    return json_integer_value(json_object_get(row, column));
}

double row_real(const json_t *row, const char *column)
{
    return json_number_value(json_object_get(row, column));
}

const char *row_text(const json_t *row, const char *column)
{
    return json_string_value(json_object_get(row, column));
}

json_t *row_json(const json_t *row, const char *column)
{
    const char *text = row_text(row, column);
    return text ? json_loads(text, 0, NULL) : NULL;
}
