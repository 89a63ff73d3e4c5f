#include "scp/training/export.h"

#include "scp/files/safetensors.h"

typedef struct {
    const Case *exported;
    const char *digest, *folder;
    unsigned number, tiles;
} Export;

static bool put_level(Tensors *tensors, const char *name, const Volume *level, Error *error)
{
    AUTO(Volume) host = volume_bring(NULL, level, error);
    AUTO(Volume) rounded = host ? volume_create(NULL, &level->grid, VOXEL_I16, error) : NULL;
    if (!rounded)
        return false;
    for (size_t i = 0; i < grid_voxels(&level->grid); i++)
        rounded->i16[i] = (int16_t)rintf(host->f32[i]);
    const int *size = level->grid.size;
    tensors_put_i16(tensors, name, &(TensorShape){3, {size[2], size[1], size[0]}}, rounded->i16);
    return true;
}

static void add_place(GArray *rows, const Grid *grid, Vec3 centre_mm, double diameter_mm)
{
    const Vec3 index = grid_index(grid, centre_mm);
    const float row[] = {(float)index.x, (float)index.y, (float)index.z, (float)diameter_mm};
    g_array_append_vals(rows, row, COUNT_OF(row));
}

static void put_places(Tensors *tensors, const ScanTruth *truth, const Tile *tile, const Candidate *candidates,
                       size_t count)
{
    const Grid *grid = &tile->levels[0]->grid;
    AUTO(GArray) rows = g_array_sized_new(FALSE, FALSE, sizeof(float), 1);
    for (size_t i = 0; i < count; i++) {
        const float rest[] = {(float)truth_label(truth, candidates[i].centre_mm), candidates[i].strength};
        add_place(rows, grid, candidates[i].centre_mm, candidates[i].guess_mm);
        g_array_append_vals(rows, rest, COUNT_OF(rest));
    }
    tensors_put(tensors, "candidates", &(TensorShape){2, {(int)count, 6}}, (float *)rows->data);

    g_array_set_size(rows, 0);
    for (size_t i = 0; i < truth->nodule_count; i++) {
        const int slice = grid_nearest(grid, truth->nodules[i].centre_mm).z;
        if (slice >= tile->own_first && slice < tile->own_end)
            add_place(rows, grid, truth->nodules[i].centre_mm, truth->nodules[i].diameter_mm);
    }
    tensors_put(tensors, "nodules", &(TensorShape){2, {(int)rows->len / 4, 4}}, (float *)rows->data);
}

static bool export_tile(void *context, UNUSED const Backend *backend, const Tile *tile, Candidate *candidates,
                        size_t count, Error *error)
{
    static const char *const KINDS[] = {[CASE_WHOLE] = "whole", [CASE_CROP] = "crop", [CASE_UNLABELLED] = "unlabelled"};
    Export *export = context;
    AUTO(Tensors) tensors = tensors_create();
    AUTO_FREE char *fold = g_strdup_printf("%d", export->exported->fold);
    tensors_set_note(tensors, "kind", KINDS[export->exported->kind]);
    tensors_set_note(tensors, "fold", fold);
    tensors_set_note(tensors, "corpus", export->digest);
    put_places(tensors, &export->exported->truth, tile, candidates, count);
    AUTO_FREE char *path = g_strdup_printf("%s/%05u-%u.safetensors", export->folder, export->number, export->tiles++);
    return put_level(tensors, "level0", tile->levels[0], error) && put_level(tensors, "level1", tile->levels[1], error)
           && tensors_save(tensors, path, error);
}

bool case_export(const Backend *backend, const Corpus *corpus, unsigned number, const Volume *scan, const char *folder,
                 Error *error)
{
    const Case *exported = &g_array_index(corpus->cases, Case, number);
    const TileVisitor visitor = {export_tile, &(Export){exported, corpus->digest, folder, number, 0}};
    AUTO(Search) search = lungs_search(backend, scan, exported->truth.crop, &visitor, NULL, error);
    return search && (search->lungs->found || FAIL(error, ERROR_INPUT, "no lungs were found"));
}
