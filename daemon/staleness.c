#include "daemon/staleness.h"
