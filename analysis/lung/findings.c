#include "analysis/lung/findings.h"

void lung_findings_destroy(LungFindings *findings)
{
    if (!findings)
        return;
    for (size_t i = 0; i < findings->nodule_count; i++)
        volume_destroy(findings->nodules[i].mask);
    free(findings->marks);
    free(findings->nodules);
    free(findings->opacities);
    free(findings);
}
