#include "scp/files/networks_file.h"

enum { KERNEL_MOST = 5, STRIDE_MOST = 4 };

typedef struct {
    char text[64];
} Name;

static Name name_of(const char *tower, int layer, const char *part)
{
    Name name;
    g_snprintf(name.text, sizeof name.text, "%s.%d.%s", tower, layer, part);
    return name;
}

static const char *const TOWER_NAMES[NETWORK_ROLES][TILE_LEVELS + 1] = {
    [NETWORK_SCREEN] = {"screen.tower0", "screen.tower1", "screen.head"},
    [NETWORK_SMALL_JUDGE] = {"small.tower0", "small.tower1", "small.head"},
    [NETWORK_LARGE_JUDGE] = {"large.tower0", "large.tower1", "large.head"},
};

static bool get_layer(const Tensors *tensors, const char *tower, int index, const TensorShape *weights,
                      Convolution *layer, Error *error)
{
    const int *shape = weights->shape;
    float stride = 0;
    if (!tensors_get(tensors, name_of(tower, index, "stride").text, &stride, 1, error))
        return false;
    if (weights->rank != 5 || shape[0] < 1 || shape[0] > TOWER_CHANNELS_MOST || shape[1] < 1 || shape[1] > KERNEL_MOST
        || shape[2] != shape[1] || shape[3] != shape[1] || shape[4] != layer->inputs
        || !(stride >= 1 && stride <= STRIDE_MOST))
        return FAIL(error, ERROR_INPUT,
                    "layer %d of %s is no convolution of %d inputs, with up to %d outputs, a kernel of up to %d and a "
                    "stride of up to %d",
                    index, tower, layer->inputs, TOWER_CHANNELS_MOST, KERNEL_MOST, STRIDE_MOST);
    layer->outputs = shape[0];
    layer->kernel = shape[1];
    layer->stride = (int)stride;
    const size_t count = convolution_inputs(layer) * layer->outputs;
    layer->weights = allocate(count, sizeof(float), error);
    layer->bias = allocate(layer->outputs, sizeof(float), error);
    return layer->weights && layer->bias
           && tensors_get(tensors, name_of(tower, index, "weight").text, layer->weights, count, error)
           && tensors_get(tensors, name_of(tower, index, "bias").text, layer->bias, layer->outputs, error);
}

// `channels` goes in as the tower's inputs and comes out as its outputs.
static bool get_tower(const Tensors *tensors, const char *name, int side_most, int *channels, Tower *tower,
                      Error *error)
{
    TensorShape shape;
    while (tensors_shape(tensors, name_of(name, tower->count, "weight").text, &shape)) {
        if (tower->count == TOWER_LAYERS_MOST)
            return FAIL(error, ERROR_INPUT, "%s has more than %d layers", name, TOWER_LAYERS_MOST);
        Convolution *layer = &tower->layers[tower->count++];
        layer->inputs = *channels;
        if (!get_layer(tensors, name, tower->count - 1, &shape, layer, error))
            return false;
        *channels = layer->outputs;
    }
    if (tower->count == 0)
        return FAIL(error, ERROR_INPUT, "%s has no layers", name);
    const int side = tower_side(tower, 0);
    return (side % 2 == 1 && side <= side_most)
           || FAIL(error, ERROR_INPUT, "%s takes cubes of side %d, which must be odd and at most %d", name, side,
                   side_most);
}

static bool get_network(const Tensors *tensors, const char *const names[TILE_LEVELS + 1], Network *network,
                        Error *error)
{
    int features = 0;
    for (int level = 0; level < TILE_LEVELS; level++) {
        int channels = 1;
        if (!get_tower(tensors, names[level], TOWER_SIDE_MOST, &channels, &network->towers[level], error))
            return false;
        features += channels;
    }
    return get_tower(tensors, names[TILE_LEVELS], 1, &features, &network->head, error)
           && (features == 1 || FAIL(error, ERROR_INPUT, "%s has %d outputs and not 1", names[TILE_LEVELS], features));
}

Networks *networks_get(const Tensors *tensors, Error *error)
{
    AUTO(Networks) networks = allocate(1, sizeof *networks, error);
    for (NetworkRole role = 0; networks && role < NETWORK_ROLES; role++)
        if (!get_network(tensors, TOWER_NAMES[role], &networks->by_role[role], error))
            return NULL;
    return STEAL(networks);
}

static void put_network(Tensors *tensors, const char *const names[TILE_LEVELS + 1], const Network *network)
{
    for (int part = 0; part <= TILE_LEVELS; part++) {
        const Tower *tower = part < TILE_LEVELS ? &network->towers[part] : &network->head;
        for (int i = 0; i < tower->count; i++) {
            const Convolution *layer = &tower->layers[i];
            const TensorShape shape = {5, {layer->outputs, layer->kernel, layer->kernel, layer->kernel, layer->inputs}};
            tensors_put_bf16(tensors, name_of(names[part], i, "weight").text, &shape, layer->weights);
            tensors_put(tensors, name_of(names[part], i, "bias").text, &(TensorShape){1, {layer->outputs}},
                        layer->bias);
            tensors_put(tensors, name_of(names[part], i, "stride").text, &(TensorShape){1, {1}},
                        &(float){(float)layer->stride});
        }
    }
}

void networks_put(Tensors *tensors, const Networks *networks)
{
    for (NetworkRole role = 0; role < NETWORK_ROLES; role++)
        put_network(tensors, TOWER_NAMES[role], &networks->by_role[role]);
}
