// Named arrays in the safetensors format: the length of a JSON header, the header, and the data.
#pragma once

#include <stdint.h>

#include "scp/base/base.h"

enum { TENSOR_RANK_MOST = 5 };

typedef struct {
    int rank;
    int shape[TENSOR_RANK_MOST];
} TensorShape;

typedef struct Tensors Tensors;

Tensors *tensors_create(void);
Tensors *tensors_load(const char *path, Error *error);
bool tensors_save(const Tensors *tensors, const char *path, Error *error);
void tensors_destroy(Tensors *tensors);
DEFINE_AUTO(Tensors, tensors_destroy)

// A value of the header's metadata, or "".
const char *tensors_note(const Tensors *tensors, const char *key);
void tensors_set_note(Tensors *tensors, const char *key, const char *value);

// False if there is no such tensor, or its shape is beyond a TensorShape.
bool tensors_shape(const Tensors *tensors, const char *name, TensorShape *shape);

// Copies out a tensor of exactly `count` finite values of type F32 or BF16.
bool tensors_get(const Tensors *tensors, const char *name, float *values, size_t count, Error *error);
void tensors_put(Tensors *tensors, const char *name, const TensorShape *shape, const float *values);
// Keeps the upper half of each value's bits.
void tensors_put_bf16(Tensors *tensors, const char *name, const TensorShape *shape, const float *values);
void tensors_put_i16(Tensors *tensors, const char *name, const TensorShape *shape, const int16_t *values);

// The SHA-256 of the data, in hexadecimal. The caller frees it.
char *tensors_digest(const Tensors *tensors);
