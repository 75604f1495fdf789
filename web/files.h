/* The dashboard's files, which are built into the programs that serve them. */
#pragma once

#include <microhttpd.h>
#include <stddef.h>

struct web_file {
	const char *path, *type, *data;
	size_t size;
};

/* Ended by a NULL path. embed.py writes it. */
extern const struct web_file web_files[];

/* By a path such as "/" or "/main.js", or NULL. */
const struct web_file *web_file_find(const char *path);

/* With the headers that confine the page. NULL if memory has run out. */
struct MHD_Response *web_file_response(const struct web_file *file);
