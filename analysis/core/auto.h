// The program's one clean-up idiom: a variable declared with AUTO is destroyed when its scope ends.
#pragma once

#include <stdlib.h>

#define AUTO(Type) __attribute__((cleanup(auto_destroy_##Type))) Type *

#define DEFINE_AUTO(Type, destroy)                          \
    static inline void auto_destroy_##Type(Type **variable) \
    {                                                       \
        if (*variable)                                      \
            destroy(*variable);                             \
    }

// For a pointer of any type to plain heap memory.
#define AUTO_FREE __attribute__((cleanup(auto_free)))

static inline void auto_free(void *variable)
{
    free(*(void **)variable);
}

// Takes the value out of an AUTO variable, to hand it to a new owner.
#define STEAL(variable) ((__typeof__(variable))auto_steal(&(variable)))

static inline void *auto_steal(void *variable)
{
    void *value = *(void **)variable;
    *(void **)variable = NULL;
    return value;
}

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
