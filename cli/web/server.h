/* The HTTP side of 'gpactl web': it reads each request, and lets in those of its own page. */
#pragma once

#include <microhttpd.h>

#include "cli/web/site.h"

/* Takes the listening socket. NULL if it fails. MHD_stop_daemon() ends it. */
struct MHD_Daemon *server_start(struct site *site, int listener);
