#include "scp/cone_beam/reconstruction.h"

#include <unistd.h>

#include "analysis/cone_beam/reconstruct.h"
#include "scp/cone_beam/acquisition.h"
#include "scp/cone_beam/ct_output.h"
#include "scp/dicom/uid.h"

enum { LANES_PER_GPU = 2 };
G_STATIC_ASSERT(RECONSTRUCTION_DEVICES_MOST <= CONE_LANES_MOST / LANES_PER_GPU);

// A GPU takes about as long to start as the projections take to read, so a thread starts it meanwhile.
typedef struct {
    const ReconstructionRequest *request;
    GThread *thread;
    ConeResources resources;
    char *description; // NULL after an error.
    Error error;
} Startup;

static void *start_backend(void *context)
{
    Startup *startup = context;
    const ReconstructionRequest *request = startup->request;
    BackendSettings settings = request->backend;
    settings.device = request->device_count ? request->devices[0] : 0;
    if (request->device_count && settings.choice == BACKEND_AUTO)
        settings.choice = BACKEND_CUDA;
    AUTO(Backend) backend = cone_backend_open(&settings, &startup->error);
    if (!backend)
        return NULL;
    const bool cpu = backend->host_memory;
    const int devices = request->device_count && !cpu ? request->device_count
                                                      : MIN(backend_device_count(backend), RECONSTRUCTION_DEVICES_MOST);
    ConeResources *resources = &startup->resources;
    resources->lane_count = cpu ? 1 : devices * LANES_PER_GPU;
    for (int lane = 0; lane < resources->lane_count; lane++)
        resources->lanes[lane] = (BackendSettings){
            .choice = cpu ? BACKEND_CPU : BACKEND_CUDA,
            .device_memory_bytes = settings.device_memory_bytes,
            .device = request->device_count ? request->devices[lane % devices] : lane % devices,
        };
    AUTO_FREE char *others = devices > 1 ? g_strdup_printf(" and %d more", devices - 1) : g_strdup("");
    startup->description = g_strdup_printf("%s (%s%s)", backend_name(backend), backend_description(backend), others);
    return NULL;
}

static Startup *startup_begin(const ReconstructionRequest *request)
{
    Startup *startup = g_new0(Startup, 1);
    startup->request = request;
    startup->thread = g_thread_new("back end", start_backend, startup);
    return startup;
}

static bool startup_wait(Startup *startup, Error *error)
{
    g_clear_pointer(&startup->thread, g_thread_join);
    if (!startup->description)
        *error = startup->error;
    return startup->description != NULL;
}

static void startup_destroy(Startup *startup)
{
    g_clear_pointer(&startup->thread, g_thread_join);
    g_free(startup->description);
    g_free(startup);
}

DEFINE_AUTO(Startup, startup_destroy)

static char *summarise(const Acquisition *acquisition, const ConePlan *plan, ProjectionNotes notes)
{
    const ConeGeometry *geometry = &acquisition->geometry;
    const Corrections *corrections = &acquisition->corrections;
    GString *text = g_string_new(NULL);
    g_string_append_printf(text, "FDK from %d projections of %d x %d pixels: ", acquisition->listing->frames,
                           geometry->columns, geometry->rows);
    if (acquisition->orbit->full)
        g_string_append(text,
                        orbit_is_half_fan(acquisition->orbit, geometry) ? "a full turn, half fan" : "a full turn");
    else
        g_string_append_printf(text, "a short scan of %.1f degrees", acquisition->orbit->span / RADIANS_PER_DEGREE);
    if (geometry->beds > 1)
        g_string_append_printf(text, ", in %d beds", geometry->beds);
    if (notes.estimated_air_level > 0)
        g_string_append_printf(text, ".\nEstimated from the brightest pixels: air_level = %.6g",
                               notes.estimated_air_level);
    if (notes.dead_pixels)
        g_string_append_printf(text, ".\nDead pixels replaced: %zu", notes.dead_pixels);
    if (corrections->find_axis)
        g_string_append_printf(text, ".\nAxis found: offset_mm = [%.3f, %.3f]", geometry->offset_mm[0],
                               geometry->offset_mm[1]);
    if (notes.doubt.text[0])
        g_string_append_printf(text, ".\nThe geometry is in doubt: %s", notes.doubt.text);
    if (notes.truncated)
        g_string_append(text, ".\nThe object is wider than the field, so the Hounsfield units are too high");
    if (!acquisition->calibrated)
        g_string_append(text, ".\nThe Hounsfield units are not calibrated: water_per_mm is not stated");
    g_string_append_printf(text, ".\n%d x %d x %d voxels of %.4g x %.4g x %.4g mm; the measured field is %.1f mm wide.",
                           geometry->size[0], geometry->size[1], geometry->size[2], geometry->voxel_mm[0],
                           geometry->voxel_mm[1], geometry->voxel_mm[2], 2 * plan->cone.field_radius_mm);
    return g_string_free(text, FALSE);
}

static bool write_volume(const ReconstructionRequest *request, const Acquisition *acquisition, const ConePlan *plan,
                         const Projections *projections, const ConeResources *resources, const char *summary,
                         Steps *steps, Error *error)
{
    AUTO_FREE char *series_uid = request->series_uid ? g_strdup(request->series_uid) : uid_create();
    AUTO_FREE char *derivation = g_strdelimit(g_strdup(summary), "\n", ' ');
    const CtOutputSettings settings = {
        .path = request->out,
        .grid = cone_geometry_grid(&acquisition->geometry),
        .series_uid = series_uid,
        .source = acquisition->first->dataset,
        .window_name = RAMP_WINDOW_NAMES[request->profile->window],
        .derivation = derivation,
        .calibrated = acquisition->calibrated && !projections_notes(projections).truncated,
        .doubted = projections_notes(projections).doubt.text[0] != '\0',
    };
    AUTO(CtOutput) output = ct_output_create(&settings, error);
    return output && cone_reconstruct(plan, projections, resources, ct_output_write, output, steps, error)
           && ct_output_finish(output, error);
}

static ConePlan *make_plan(const Acquisition *acquisition, ConeGeometry *geometry, RampWindow window, Error *error)
{
    cone_geometry_fit_volume(geometry);
    return cone_plan_create(geometry, acquisition->orbit, window, acquisition->water_per_mm, error);
}

// Before the projections are read, on a copy: finding the axis may yet change the geometry.
static bool check_plan(const Acquisition *acquisition, Error *error)
{
    ConeGeometry geometry = acquisition->geometry;
    AUTO(ConePlan) plan = make_plan(acquisition, &geometry, WINDOW_RAM_LAK, error);
    return plan != NULL;
}

// A container's limit, where there is one.
static size_t machine_bytes(void)
{
    const size_t installed = (size_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    AUTO_FREE char *limit = NULL;
    const size_t allowed =
        g_file_get_contents("/sys/fs/cgroup/memory.max", &limit, NULL, NULL) ? g_ascii_strtoull(limit, NULL, 10) : 0;
    return allowed ? MIN(allowed, installed) : installed;
}

Reconstruction *reconstruction_run(const ReconstructionRequest *request, Steps *steps, Error *error)
{
    steps_begin(steps, "list", 0);
    AUTO(Startup) startup = startup_begin(request);
    AUTO(Acquisition) acquisition =
        ct_output_check(request->out, error) ? acquisition_open(request->paths, request->profile, error) : NULL;
    if (!acquisition || !check_plan(acquisition, error))
        return NULL;
    const size_t memory_bytes = request->memory_bytes ? request->memory_bytes : machine_bytes() / 2;
    AUTO(Projections) projections =
        projections_open((ProjectionSource){reader_read, acquisition->reader}, &acquisition->corrections,
                         &acquisition->geometry, acquisition->orbit, memory_bytes / 4 * 3, steps, error);
    if (!projections)
        return NULL;
    steps_begin(steps, "start", READING_SHARE);
    AUTO(ConePlan) plan = make_plan(acquisition, &acquisition->geometry, request->profile->window, error);
    if (!plan || !startup_wait(startup, error))
        return NULL;
    startup->resources.host_bytes = memory_bytes - projections_kept_bytes(projections);
    AUTO_FREE char *summary = summarise(acquisition, plan, projections_notes(projections));
    if (!write_volume(request, acquisition, plan, projections, &startup->resources, summary, steps, error))
        return NULL;
    Reconstruction *done = g_new(Reconstruction, 1);
    *done = (Reconstruction){STEAL(startup->description), STEAL(summary), acquisition->geometry.size[2]};
    return done;
}

void reconstruction_destroy(Reconstruction *reconstruction)
{
    g_free(reconstruction->backend);
    g_free(reconstruction->summary);
    g_free(reconstruction);
}
