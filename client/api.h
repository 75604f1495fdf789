/* Asks a daemon for JSON over its Unix socket. */
#pragma once

#include <jansson.h>

#include "client/error.h"

/* The caller owns the object. */
int api_get(const char *socket, const char *path, json_t **ret, struct client_error *error);

/* The value under a key of the metric table, which may have a dot in it, or NULL. */
const json_t *api_lookup(const json_t *object, const char *key);

/* NAN for null, or for anything else that is not a number. */
double api_number(const json_t *object, const char *key);

/* The fallback for null, or for anything else that is not a string. */
const char *api_text(const json_t *object, const char *key, const char *fallback);
