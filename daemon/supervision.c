#include "daemon/supervision.h"
