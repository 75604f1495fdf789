/* Finds the places of hitches that one of two runs has, and the other lacks. */
#pragma once

#include <jansson.h>

/*
 * Takes each report's `hitches.places`, which is NULL if its hitches are unknown. Returns a
 * comparison's `hitch_places`, which the caller owns, or NULL if memory runs out.
 */
json_t *place_changes(const json_t *a, const json_t *b);
