#include "scp/dicom/syntaxes.h"

#include <glib.h>

#define DEFLATE "1.2.840.10008.1.2.1.99"
#define RLE "1.2.840.10008.1.2.5"
#define JPEG_LS_LOSSLESS "1.2.840.10008.1.2.4.80"
#define JPEG_LS_NEAR_LOSSLESS "1.2.840.10008.1.2.4.81"

// With JPEG 2000 and HTJ2K.
#define MAYBE_LOSSY JPEG_LS_NEAR_LOSSLESS, "1.2.840.10008.1.2.4.91", "1.2.840.10008.1.2.4.203"

// JPEG: extended, spectral selection, full progression and baseline.
#define LOSSY "1.2.840.10008.1.2.4.51", "1.2.840.10008.1.2.4.53", "1.2.840.10008.1.2.4.55", "1.2.840.10008.1.2.4.50"

static const char *const DECODABLE[] = {
    "1.2.840.10008.1.2.1", // Explicit VR little endian
    "1.2.840.10008.1.2",   // Implicit VR little endian
    "1.2.840.10008.1.2.2", // Explicit VR big endian
    JPEG_LS_LOSSLESS,
    "1.2.840.10008.1.2.4.70", // JPEG lossless, first-order prediction
    "1.2.840.10008.1.2.4.57", // JPEG lossless
    RLE,
    DEFLATE,
    "1.2.840.10008.1.2.4.201", // HTJ2K lossless
    "1.2.840.10008.1.2.4.202", // HTJ2K lossless, RPCL
    "1.2.840.10008.1.2.4.90",  // JPEG 2000 lossless
    MAYBE_LOSSY,
    LOSSY,
    NULL,
};

bool syntax_is_decodable(const char *uid)
{
    return g_strv_contains(DECODABLE, uid);
}

bool syntax_may_be_lossy(const char *uid)
{
    return g_strv_contains((const char *[]){MAYBE_LOSSY, LOSSY, NULL}, uid);
}

bool syntax_is_lossy(const char *uid)
{
    return g_strv_contains((const char *[]){LOSSY, NULL}, uid);
}

bool syntax_is_deflated(const char *uid)
{
    return g_str_equal(uid, DEFLATE);
}

bool syntax_is_rle(const char *uid)
{
    return g_str_equal(uid, RLE);
}

bool syntax_is_jpeg_ls(const char *uid)
{
    return g_strv_contains((const char *[]){JPEG_LS_LOSSLESS, JPEG_LS_NEAR_LOSSLESS, NULL}, uid);
}
