// What stays warm between jobs: a back end and the models.
#pragma once

#include "analysis/core/backend_open.h"

typedef struct Engine Engine;

typedef struct {
    BackendSettings backend;
    char *lung_model; // A model file. NULL: the shipped one.
} EngineSettings;

Engine *engine_create(const EngineSettings *settings, Error *error);
void engine_destroy(Engine *engine);
DEFINE_AUTO(Engine, engine_destroy)

// engine_create in two halves, between which the caller can read its first scan. Until the second has succeeded, the
// engine can only be destroyed. It may be called again.
Engine *engine_start(const EngineSettings *settings);
bool engine_await(Engine *engine, Error *error);

const Backend *engine_backend(const Engine *engine);

// With the choice that was made.
BackendSettings engine_backend_settings(const Engine *engine);
