#include "api/prometheus.h"

char *prometheus_text(const struct store *store, bool sees_all)
{
	return NULL;
}
