#include "scp/dicom/jpeg_ls.h"

#include <charls/charls.h>

#include "analysis/core/auto.h"

DEFINE_AUTO(charls_jpegls_decoder, charls_jpegls_decoder_destroy)

static bool check(charls_jpegls_errc status, Error *error)
{
    return !status
           || FAIL(error, ERROR_INPUT, "its JPEG-LS data is damaged or cut short (%s)",
                   charls_get_error_message(status));
}

bool jpeg_ls_decode(const uint8_t *bytes, size_t count, int columns, int rows, uint16_t *samples, int *sample_bytes,
                    Error *error)
{
    AUTO(charls_jpegls_decoder) decoder = charls_jpegls_decoder_create();
    if (!decoder)
        return FAIL(error, ERROR_SYSTEM, "out of memory for a JPEG-LS decoder");
    charls_frame_info frame;
    if (!check(charls_jpegls_decoder_set_source_buffer(decoder, bytes, count), error)
        || !check(charls_jpegls_decoder_read_header(decoder), error)
        || !check(charls_jpegls_decoder_get_frame_info(decoder, &frame), error))
        return false;
    if (frame.component_count != 1 || frame.width != (uint32_t)columns || frame.height != (uint32_t)rows)
        return FAIL(error, ERROR_INPUT, "its JPEG-LS data is not the grey image of %d x %d pixels that it declares",
                    columns, rows);
    *sample_bytes = frame.bits_per_sample > 8 ? 2 : 1;
    return check(charls_jpegls_decoder_decode_to_buffer(decoder, samples, (size_t)columns * rows * *sample_bytes, 0),
                 error);
}
