// Reads libconfig settings into a struct, as a table of keys describes them.
#pragma once

#include <libconfig.h>

#include "scp/config/keys_text.h"

typedef struct Key Key;

// Checks a setting and stores it in `field`. The caller adds the file, the line and the key to an error.
typedef bool KeyReader(const config_setting_t *setting, const Key *key, void *field, Error *error);

// A table of keys ends with one that has no name.
struct Key {
    const char *name;
    size_t offset;
    KeyReader *read;    // For a value. For a group it may set defaults, before the members are read.
    double least, most; // For a number.
    const Key *members; // For a group, or for the groups of a list.
    // For a list: adds an item with its defaults to the GPtrArray in the field, and returns it.
    void *(*add_item)(GPtrArray *list);
    KeyReader *check; // For a group, or for each group of a list, once its members are read.
    bool required;
};

#define KEY(key, Type, member, ...)                                  \
    {                                                                \
        .name = (key), .offset = offsetof(Type, member), __VA_ARGS__ \
    }
#define NUMBER(reader, from, to) .read = (reader), .least = (from), .most = (to)

KeyReader key_read_int;       // An int. 5.0 is a whole number too.
KeyReader key_read_bool;      // A bool.
KeyReader key_read_double;    // A double.
KeyReader key_read_megabytes; // A size_t of bytes.
KeyReader key_read_text;      // A char *, without the spaces around it, and not empty.
KeyReader key_read_name;      // The same, in UTF-8 and on one line.
KeyReader key_read_texts;     // A char **, from one text in UTF-8 or a list of them, which may be empty.
KeyReader key_read_path;      // A char *. keys_read makes it absolute, from the folder of the file.

// For a KeyReader: the index of the word among `words`, in any case; -1 after an error.
int key_read_word(const config_setting_t *setting, const char *const *words, int count, Error *error);

// For a KeyReader whose value is checked later: such as "node.conf:12: rules[2].profile". The caller frees it.
char *key_place(const config_setting_t *setting);

// Reads the file, which may be UTF-8 or UTF-16, over the defaults in `target`. A key that is not in the table is an
// error.
bool keys_read(const char *path, const Key *keys, void *target, Error *error);
