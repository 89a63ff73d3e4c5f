// What the DCMTK adapters share.
#pragma once

#include <dcmtk/config/osconfig.h>

#include <dcmtk/dcmdata/dcdatset.h>
#include <exception>

extern "C" {
#include "scp/dicom/dataset.h"
}

// A Dataset is a DcmItem, and one that a caller owns is a DcmDataset. DCMTK's getters are not const.
inline DcmItem *unwrap(const Dataset *dataset)
{
    return reinterpret_cast<DcmItem *>(const_cast<Dataset *>(dataset));
}

inline Dataset *wrap(DcmItem *item)
{
    return reinterpret_cast<Dataset *>(item);
}

inline DcmTagKey key_of(Tag tag)
{
    return {static_cast<Uint16>(tag >> 16), static_cast<Uint16>(tag)};
}

// Part of dicom_start.
void start_jpeg_decoder();

// Runs `work`, which returns bool or a pointer, and turns an exception into an error.
template <typename Work> auto guarded(Error *error, Work work) noexcept -> decltype(work())
{
    try {
        return work();
    } catch (const std::exception &cause) {
        error_set(error, ERROR_SYSTEM, "DCMTK failed: %s", cause.what());
        return {};
    }
}
