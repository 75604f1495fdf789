#pragma once

#include "api/request.h"
#include "daemon/history.h"

struct history_call;

struct history_call *history_call_start(struct history *history, const struct request *request,
					reply_fn *done, void *userdata, struct reply *error);
void history_call_cancel(struct history_call *call);
