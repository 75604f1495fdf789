/* Writes pictures and other files into a folder, and lists them. */
#pragma once

#include "client/picture.h"

/* Starts zeroed but for the first three. */
struct gallery {
	const char *folder;
	bool with_raw;        /* each picture's exact bytes, beside its PNG */
	bool with_all_levels; /* of a texture */
	json_t *files, *notes;
};

/* Makes the folder, if it is not there. */
int gallery_open(struct gallery *gallery, struct client_error *error);
void gallery_close(struct gallery *gallery);

/* As NAME.png, or for each of several layers NAME-layerN.png. A window's alpha means nothing. */
int gallery_add(struct gallery *gallery, const char *name, const struct picture *picture,
		bool is_opaque, struct client_error *error);

/* Its exact bytes alone, in a file whose ending is their type. */
int gallery_add_raw(struct gallery *gallery, const char *name, const struct picture *picture,
		    struct client_error *error);

/* A picture with the pixels of a mask marked. */
int gallery_add_marked(struct gallery *gallery, const char *name, const struct picture *picture,
		       const struct picture *mask, struct client_error *error);

/* The frame's last image, and an item's targets, textures and shaders. What is missing is noted. */
int gallery_add_item(struct gallery *gallery, const struct frame *frame, const json_t *item,
		     const json_t *details, struct client_error *error);
