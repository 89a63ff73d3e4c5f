#include "scp/dicom/dcmtk.hpp"

#include <dcmtk/dcmdata/dcdict.h>
#include <dcmtk/oflog/oflog.h>

bool dicom_start(Error *error)
{
    return guarded(error, [&] {
        OFLog::configure(OFLogger::OFF_LOG_LEVEL);
        return dcmDataDict.isDictionaryLoaded()
               || FAIL(error, ERROR_USAGE, "DCMTK's dictionary is missing; set DCMDICTPATH to its dicom.dic");
    });
}
