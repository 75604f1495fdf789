#include "daemon/totals.h"
