/* The metric table as JSON. */
#pragma once

#include <jansson.h>

json_t *catalogue_json(void);
