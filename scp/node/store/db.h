// An SQLite database that threads share, one transaction at a time.
#pragma once

#include <stdint.h>

#include "scp/base/base.h"

typedef struct Db Db;

// Creates the file if it is not there.
Db *db_open(const char *path, Error *error);
void db_close(Db *db);
DEFINE_AUTO(Db, db_close)

// A transaction remembers its first failure: later statements do nothing and find nothing, and db_commit reports it.
// One that ends without db_commit is rolled back.
typedef struct Transaction Transaction;

typedef enum {
    DB_READ,    // It may still write to temporary tables.
    DB_WRITE,   // Survives a crash of the program. A power cut may undo it until the next durable one.
    DB_DURABLE, // Survives a power cut.
} DbAccess;

Transaction *db_begin(Db *db, DbAccess access);
bool db_commit(Transaction *transaction, Error *error);
void db_end(Transaction *transaction);
DEFINE_AUTO(Transaction, db_end)

// Makes the transaction fail.
void db_fail(Transaction *transaction, const Error *cause);
bool db_failed(const Transaction *transaction);

typedef struct {
    enum { DB_NULL, DB_INT, DB_REAL, DB_TEXT } type;
    int64_t integer;
    double real;
    const char *text;
} DbValue;

#define db_int(value) ((DbValue){.type = DB_INT, .integer = (value)})
#define db_real(value) ((DbValue){.type = DB_REAL, .real = (value)})
#define db_text(value) ((DbValue){.type = DB_TEXT, .text = (value)}) // NULL for NULL.

// Runs one statement, a string literal, with a DbValue for each parameter. The result is an array with an object for
// each row. The transaction owns it.
#define db_run(transaction, sql, ...)                                      \
    db_execute(transaction, "" sql, (const DbValue[]){{0}, ##__VA_ARGS__}, \
               sizeof((DbValue[]){{0}, ##__VA_ARGS__}) / sizeof(DbValue) - 1)
// `values` count from 1, as parameters do.
json_t *db_execute(Transaction *transaction, const char *sql, const DbValue *values, size_t count);

// The first row, or NULL.
#define db_row(...) json_array_get(db_run(__VA_ARGS__), 0)

// Runs statements that have no parameters and no result.
void db_script(Transaction *transaction, const char *sql);

// Declares `row` and loops over the rows.
#define foreach(row, rows)                                                                                       \
    for (json_t *row##_all = (rows), *row = NULL; row##_all; row##_all = NULL) /* NOLINT(*-macro-parentheses) */ \
        for (size_t row##_index = 0; ((row) = json_array_get(row##_all, row##_index)); row##_index++)

// 0 or NULL for a NULL value, and for a NULL row.
int64_t row_int(const json_t *row, const char *column);
double row_real(const json_t *row, const char *column);
const char *row_text(const json_t *row, const char *column);

// A column of JSON text. The caller owns the result.
json_t *row_json(const json_t *row, const char *column);
