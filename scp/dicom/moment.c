#include "scp/dicom/moment.h"

void moment_put(Dataset *dataset, Tag date_tag, Tag time_tag, GDateTime *moment)
{
    AUTO_FREE char *date = g_date_time_format(moment, "%Y%m%d");
    AUTO_FREE char *time = g_date_time_format(moment, "%H%M%S");
    dataset_put_text(dataset, date_tag, date);
    dataset_put_text(dataset, time_tag, time);
}
