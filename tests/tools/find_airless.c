// Prints what the rules for large opacities and uneven lungs make of a volume file, without the search for nodules.
#include <stdio.h>

#include "analysis/core/backend_open.h"
#include "analysis/lung/report.h"
#include "scp/files/volume_file.h"

static LungFindings *apply_rules(const char *path, Error *error)
{
    AUTO(Backend) cpu = backend_open(&(BackendSettings){.choice = BACKEND_CPU}, error);
    AUTO(Volume) scan = cpu ? volume_file_read(path, error) : NULL;
    AUTO(Lungs) lungs = scan ? lungs_segment(cpu, scan, false, error) : NULL;
    return lungs ? search_report(&(Search){.lungs = lungs, .candidates = &(Candidates){0}}, scan, 1, error) : NULL;
}

int main(int argc, char **argv)
{
    Error error = {.message = "usage: find_airless FILE"};
    AUTO(LungFindings) findings = argc == 2 ? apply_rules(argv[1], &error) : NULL;
    if (!findings) {
        fprintf(stderr, "%s\n", error.message);
        return EXIT_FAILURE;
    }
    if (lungs_are_uneven(findings))
        printf("uneven lungs: %.2f\n", findings->lung_balance);
    for (const Opacity *each = findings->opacities; each < findings->opacities + findings->opacity_count; each++)
        printf("opacity at %.0f %.0f %.0f\n", each->centre_mm.x, each->centre_mm.y, each->centre_mm.z);
    return EXIT_SUCCESS;
}
