// Holds a mutex until the scope ends: AUTO(Lock) lock = lock_take(&mutex). It is not GLib's, which ThreadSanitizer
// cannot see.
#pragma once

#include <pthread.h>

#include "analysis/core/auto.h"

typedef pthread_mutex_t Lock;

static inline Lock *lock_take(Lock *lock)
{
    pthread_mutex_lock(lock);
    return lock;
}

DEFINE_AUTO(Lock, pthread_mutex_unlock)
