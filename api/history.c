#include "api/history.h"

struct history_call *history_call_start(struct history *history, const struct request *request,
					reply_fn *done, void *userdata, struct reply *error)
{
	*error = reply_error(501, "history is not built yet");
	return NULL;
}

void history_call_cancel(struct history_call *call)
{
}
