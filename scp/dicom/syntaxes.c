#include "scp/dicom/syntaxes.h"

#include <glib.h>

#define LOSSY_SYNTAXES                                           \
    "1.2.840.10008.1.2.4.81",      /* JPEG-LS near-lossless */   \
        "1.2.840.10008.1.2.4.91",  /* JPEG 2000 */               \
        "1.2.840.10008.1.2.4.203", /* HTJ2K */                   \
        "1.2.840.10008.1.2.4.51",  /* JPEG extended */           \
        "1.2.840.10008.1.2.4.53",  /* JPEG spectral selection */ \
        "1.2.840.10008.1.2.4.55",  /* JPEG full progression */   \
        "1.2.840.10008.1.2.4.50"   /* JPEG baseline */

static const char *const LOSSY[] = {LOSSY_SYNTAXES, NULL};

static const char *const DECODABLE[] = {
    "1.2.840.10008.1.2.1",     // Explicit VR little endian
    "1.2.840.10008.1.2",       // Implicit VR little endian
    "1.2.840.10008.1.2.2",     // Explicit VR big endian
    "1.2.840.10008.1.2.4.80",  // JPEG-LS lossless
    "1.2.840.10008.1.2.4.70",  // JPEG lossless, first-order prediction
    "1.2.840.10008.1.2.4.57",  // JPEG lossless
    "1.2.840.10008.1.2.5",     // RLE
    "1.2.840.10008.1.2.1.99",  // Deflate
    "1.2.840.10008.1.2.4.201", // HTJ2K lossless
    "1.2.840.10008.1.2.4.202", // HTJ2K lossless, RPCL
    "1.2.840.10008.1.2.4.90",  // JPEG 2000 lossless
    LOSSY_SYNTAXES,
    NULL,
};

const char *const *syntaxes_decodable(void)
{
    return DECODABLE;
}

bool syntax_is_decodable(const char *uid)
{
    return g_strv_contains(DECODABLE, uid);
}

bool syntax_may_be_lossy(const char *uid)
{
    return g_strv_contains(LOSSY, uid);
}
