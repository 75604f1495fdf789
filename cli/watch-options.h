/* The options that go with 'gpactl experiment --watch'. Both return 0, or EXIT_USAGE once said. */
#pragma once

#include "client/shader/watch.h"

/* w is --watch, x --pixel, n --vertices and t --hit. */
int take_watch_option(struct watch *watch, int option, const char *text);

/* It also chooses the vertices to list, if the user has not. */
int check_watch_options(struct watch *watch, enum shader_stage stage, bool has_folder,
			bool is_json);
