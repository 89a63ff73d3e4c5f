#include "scp/config/keys.h"

#include <math.h>
#include <string.h>

DEFINE_AUTO(config_t, config_destroy)

// The hook of the root setting.
static const KeysText *source_of(const config_setting_t *setting)
{
    return config_setting_get_hook(config_root_setting(setting->config));
}

static bool read_number(const config_setting_t *setting, const Key *key, double *number, Error *error)
{
    if (!config_setting_is_number(setting))
        return FAIL(error, ERROR_USAGE, "must be a number, without quotes");
    *number = config_setting_get_float(setting);
    return (*number >= key->least && *number <= key->most)
           || FAIL(error, ERROR_USAGE, "must be from %.10g to %.10g, not %.10g", key->least, key->most, *number);
}

bool key_read_bool(const config_setting_t *setting, G_GNUC_UNUSED const Key *key, void *field, Error *error)
{
    *(bool *)field = config_setting_get_bool(setting);
    return config_setting_type(setting) == CONFIG_TYPE_BOOL
           || FAIL(error, ERROR_USAGE, "must be true or false, without quotes");
}

bool key_read_double(const config_setting_t *setting, const Key *key, void *field, Error *error)
{
    return read_number(setting, key, field, error);
}

bool key_read_int(const config_setting_t *setting, const Key *key, void *field, Error *error)
{
    double number = 0;
    if (!read_number(setting, key, &number, error))
        return false;
    *(int *)field = (int)number;
    return number == floor(number) || FAIL(error, ERROR_USAGE, "must be a whole number, not %g", number);
}

bool key_read_megabytes(const config_setting_t *setting, const Key *key, void *field, Error *error)
{
    double megabytes = 0;
    if (!read_number(setting, key, &megabytes, error))
        return false;
    *(size_t *)field = (size_t)(megabytes * (1 << 20));
    return true;
}

bool key_read_text(const config_setting_t *setting, G_GNUC_UNUSED const Key *key, void *field, Error *error)
{
    const char *text = config_setting_get_string(setting);
    if (!text)
        return FAIL(error, ERROR_USAGE, "must be text in double quotes");
    char **target = field;
    g_free(*target);
    *target = g_strstrip(g_strdup(text));
    return **target || FAIL(error, ERROR_USAGE, "must not be empty");
}

bool key_read_texts(const config_setting_t *setting, const Key *key, void *field, Error *error)
{
    char ***texts = field;
    if (config_setting_is_group(setting))
        return FAIL(error, ERROR_USAGE, "must be text in double quotes, or a list such as [\"one\", \"two\"]");
    const bool single = config_setting_is_scalar(setting);
    const int count = single ? 1 : config_setting_length(setting);
    *texts = g_new0(char *, count + 1);
    for (int i = 0; i < count; i++) {
        if (!key_read_text(single ? setting : config_setting_get_elem(setting, i), key, *texts + i, error))
            return false;
        if (!g_utf8_validate((*texts)[i], -1, NULL))
            return FAIL(error, ERROR_USAGE, "it is not UTF-8; save the file as UTF-8");
    }
    return true;
}

int key_read_word(const config_setting_t *setting, const char *const *words, int count, Error *error)
{
    AUTO_FREE char *word = NULL;
    if (!key_read_text(setting, NULL, &word, error))
        return -1;
    AUTO(GString) known = g_string_new(NULL);
    for (int i = 0; i < count; i++) {
        if (g_ascii_strcasecmp(word, words[i]) == 0)
            return i;
        g_string_append_printf(known, "%s\"%s\"", i == 0 ? "" : i + 1 < count ? ", " : " or ", words[i]);
    }
    error_set(error, ERROR_USAGE, "must be %s, not \"%s\"", known->str, word);
    return -1;
}

bool key_read_name(const config_setting_t *setting, const Key *key, void *field, Error *error)
{
    if (!key_read_text(setting, key, field, error))
        return false;
    const char *name = *(char **)field;
    for (const char *c = name; *c; c++)
        if (g_ascii_iscntrl(*c))
            return FAIL(error, ERROR_USAGE, "must be on one line, and without tabs");
    return g_utf8_validate(name, -1, NULL) || FAIL(error, ERROR_USAGE, "it is not UTF-8; save the file as UTF-8");
}

bool key_read_path(const config_setting_t *setting, const Key *key, void *field, Error *error)
{
    if (!key_read_text(setting, key, field, error))
        return false;
    AUTO_FREE char *given = *(char **)field;
    *(char **)field = g_canonicalize_filename(given, source_of(setting)->folder);
    return g_utf8_validate(*(char **)field, -1, NULL)
           || FAIL(error, ERROR_USAGE, "the path is not UTF-8; save the file as UTF-8");
}

// Such as "destinations[2].port". Items count from 1.
static void append_key_path(GString *text, const config_setting_t *setting)
{
    if (config_setting_is_root(setting))
        return;
    append_key_path(text, config_setting_parent(setting));
    if (config_setting_name(setting))
        g_string_append_printf(text, "%s%s", text->len ? "." : "", config_setting_name(setting));
    else
        g_string_append_printf(text, "[%d]", config_setting_index(setting) + 1);
}

char *key_place(const config_setting_t *setting)
{
    AUTO(GString) key = g_string_new(NULL);
    append_key_path(key, setting);
    const KeysText *source = source_of(setting);
    return key->len ? g_strdup_printf("%s: %s", keys_text_place(source, config_setting_source_line(setting)), key->str)
                    : g_strdup(source->path);
}

// Puts the setting's place before the message, and returns false.
static bool blame(const config_setting_t *setting, Error *error)
{
    AUTO_FREE char *place = key_place(setting);
    error_prefix(error, "%s", place);
    error->kind = ERROR_USAGE;
    return false;
}

static const Key *find_key(const Key *keys, const char *name, Error *error)
{
    AUTO(GString) known = g_string_new(NULL);
    for (const Key *key = keys; key->name; key++) {
        if (strcmp(key->name, name) == 0)
            return key;
        g_string_append_printf(known, "%s%s", known->len ? ", " : "", key->name);
    }
    error_set(error, ERROR_USAGE, "unknown key; the keys here are %s", known->str);
    return NULL;
}

static bool read_group(const config_setting_t *group, const Key *keys, char *target, Error *error);

static bool read_checked(const config_setting_t *group, const Key *key, void *target, Error *error)
{
    return read_group(group, key->members, target, error)
           && (!key->check || key->check(group, key, target, error) || blame(group, error));
}

static bool read_list(const config_setting_t *list, const Key *key, GPtrArray *items, Error *error)
{
    if (!config_setting_is_list(list) && !config_setting_is_array(list)) {
        error_set(error, ERROR_USAGE, "must be a list of groups: ( { ... }, { ... } )");
        return blame(list, error);
    }
    for (int i = 0; i < config_setting_length(list); i++)
        if (!read_checked(config_setting_get_elem(list, i), key, key->add_item(items), error))
            return false;
    return true;
}

static bool read_member(const config_setting_t *member, const Key *keys, char *target, Error *error)
{
    const Key *key = find_key(keys, config_setting_name(member), error);
    if (!key)
        return blame(member, error);
    void *field = target + key->offset;
    if (key->add_item)
        return read_list(member, key, *(GPtrArray **)field, error);
    if (key->read && !key->read(member, key, field, error))
        return blame(member, error);
    return !key->members || read_checked(member, key, field, error);
}

static bool read_group(const config_setting_t *group, const Key *keys, char *target, Error *error)
{
    if (!config_setting_is_group(group)) {
        error_set(error, ERROR_USAGE, "must be a group: { key = value; ... }");
        return blame(group, error);
    }
    for (int i = 0; i < config_setting_length(group); i++)
        if (!read_member(config_setting_get_elem(group, i), keys, target, error))
            return false;
    for (const Key *key = keys; key->name; key++)
        if (key->required && !config_setting_get_member(group, key->name)) {
            error_set(error, ERROR_USAGE, "the key \"%s\" is missing", key->name);
            return blame(group, error);
        }
    return true;
}

bool keys_read(const char *path, const Key *keys, void *target, Error *error)
{
    AUTO(KeysText) source = keys_text_load(path, error);
    if (!source)
        return false;
    config_t storage;
    config_init(&storage);
    AUTO(config_t) file = &storage;
    config_set_auto_convert(file, true);
    if (!config_read_string(file, source->text->str))
        return keys_text_fail_syntax(source, config_error_line(file), config_error_text(file), error);
    config_setting_set_hook(config_root_setting(file), source);
    return read_group(config_root_setting(file), keys, target, error);
}
