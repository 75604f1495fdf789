/* Prints the places of hitches as a table. */
#pragma once

#include <jansson.h>

#define PLACES_SHOWN 10

/* Takes rows of a report's `hitches.places`. Those beyond the limit are summed up in one. */
void print_places(const json_t *rows, const char *heading, size_t limit);
