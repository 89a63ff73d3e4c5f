#include "scp/dicom/uid.h"

#include <stdint.h>

enum { UID_MOST_CHARACTERS = 64, UUID_BYTES = 16, SHA1_BYTES = 20 };

// RFC 9562's name space for object identifiers.
static const uint8_t OID_NAME_SPACE[UUID_BYTES] = {0x6b, 0xa7, 0xb8, 0x12, 0x9d, 0xad, 0x11, 0xd1,
                                                   0x80, 0xb4, 0x00, 0xc0, 0x4f, 0xd4, 0x30, 0xc8};

static char *uid_of_uuid(unsigned __int128 uuid)
{
    char digits[40] = "";
    char *first = digits + sizeof digits - 1;
    do
        *--first = (char)('0' + uuid % 10);
    while (uuid /= 10);
    return g_strconcat("2.25.", first, NULL);
}

// A version 5 UUID (RFC 9562 5.5).
static char *uid_of_name(const char *name)
{
    AUTO(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA1);
    g_checksum_update(checksum, OID_NAME_SPACE, sizeof OID_NAME_SPACE);
    g_checksum_update(checksum, (const guchar *)name, -1);
    uint8_t bytes[SHA1_BYTES];
    gsize length = sizeof bytes;
    g_checksum_get_digest(checksum, bytes, &length);
    bytes[6] = (bytes[6] & 0x0f) | 0x50;
    bytes[8] = (bytes[8] & 0x3f) | 0x80;

    unsigned __int128 uuid = 0;
    for (int i = 0; i < UUID_BYTES; i++)
        uuid = uuid << 8 | bytes[i];
    return uid_of_uuid(uuid);
}

char *uid_create(void)
{
    // A generator of its own, seeded by the system: forked processes share the state of GLib's global one.
    AUTO(GRand) random = g_rand_new();
    uint32_t words[4];
    for (size_t i = 0; i < COUNT_OF(words); i++)
        words[i] = g_rand_int(random);
    return uid_derive("2.25", "%08x%08x%08x%08x", words[0], words[1], words[2], words[3]);
}

char *uid_derive(const char *base, const char *purpose_format, ...)
{
    AUTO(GString) name = g_string_new(base);
    g_string_append_c(name, '/');
    va_list arguments;
    va_start(arguments, purpose_format);
    g_string_append_vprintf(name, purpose_format, arguments);
    va_end(arguments);
    return uid_of_name(name->str);
}

static bool is_dotted_numbers(const char *text, bool leading_zeros)
{
    if (strlen(text) > UID_MOST_CHARACTERS)
        return false;
    for (;; text++) {
        const size_t digits = strspn(text, "0123456789");
        if (digits == 0 || (digits > 1 && *text == '0' && !leading_zeros))
            return false;
        text += digits;
        if (*text != '.')
            return *text == '\0';
    }
}

bool uid_is_valid(const char *text)
{
    return is_dotted_numbers(text, false);
}

bool uid_is_usable(const char *text)
{
    return is_dotted_numbers(text, true);
}
