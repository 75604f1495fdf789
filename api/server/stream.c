/* /v1/stream: sends each subscriber the next snapshot or page of hitches. */
#include "api/server/stream.h"

#include <inttypes.h>
#include <string.h>

#include "api/routes/logs.h"
#include "common/util/text.h"

/* So that a proxy does not take a quiet stream for a dead one. */
#define KEEP_ALIVE_NS (15 * NS_PER_S)
#define UNREAD_DEADLINE_S 10
#define HITCHES_PER_EVENT 32
/* The kernel's default would hold minutes of events for a subscriber that has stopped reading. */
#define SEND_BUFFER_BYTES (32 << 10)
#define BLOCK_BYTES 4096

struct subscriber {
	bool wants_snapshots, wants_hitches;
	bool is_finished;
	uint64_t comment_ns; /* when one is due, unless an event is sent first */
	uint64_t sample;     /* the last that it was sent */
	struct query hitches;
	sd_event_source *hang_up;

	/* The event that is being sent: the head, the data if any, and an empty line. */
	char head[80];
	struct body *data;
	size_t sent, length;
};

static void begin_event(struct subscriber *subscriber, const char *name, struct body *data)
{
	if (data)
		snprintf(subscriber->head, sizeof(subscriber->head),
			 "event: %s\nid: %" PRIu64 "\ndata: ", name, subscriber->hitches.cursor);
	else
		strcpy(subscriber->head, ": waiting");
	subscriber->data = data;
	subscriber->sent = 0;
	subscriber->length = strlen(subscriber->head) + (data ? data->length : 0) + 2;
}

static bool begin_snapshot(struct connection *connection)
{
	struct subscriber *subscriber = connection->subscriber;
	struct api_context *context = connection->context;
	struct request request = { .path = SNAPSHOT_PATH, .viewer = connection->request.viewer };
	struct store *store = context->store;

	if (!subscriber->wants_snapshots || subscriber->sample == store->sample)
		return false;
	if (subscriber->sample)
		store->losses[LOSS_STREAM_EVENTS] += store->sample - subscriber->sample - 1;
	subscriber->sample = store->sample;
	begin_event(subscriber, "snapshot", cache_get(&context->cache, store, &request));
	return true;
}

static bool begin_hitches(struct connection *connection)
{
	struct subscriber *subscriber = connection->subscriber;
	struct store *store = connection->context->store;
	json_auto_t *page = NULL;
	json_int_t missed;

	if (!subscriber->wants_hitches || subscriber->hitches.cursor == store->hitches.end)
		return false;
	page = hitches_reply(&subscriber->hitches).body;
	if (!page)
		return false;
	subscriber->hitches.cursor = (uint64_t)json_integer_value(json_object_get(page, "cursor"));
	missed = json_integer_value(json_object_get(page, "missed_count"));
	store->losses[LOSS_STREAM_EVENTS] += (uint64_t)missed;
	if (missed == 0 && json_array_size(json_object_get(page, "hitches")) == 0)
		return false;
	begin_event(subscriber, "hitches", body_of_reply(reply_ok(take_ptr(page))));
	return true;
}

static bool begin_next(struct connection *connection)
{
	struct subscriber *subscriber = connection->subscriber;
	/* Alternate between the kinds, or a slow reader would only ever get one of them. */
	bool hitches_first = text_after(subscriber->head, "event: snapshot");

	body_unref(take_ptr(subscriber->data));
	/* /proc may have been mounted anew since the last event. */
	connection_set_viewer(connection);
	subscriber->hitches.viewer = connection->request.viewer;
	if ((hitches_first && begin_hitches(connection)) || begin_snapshot(connection) ||
	    begin_hitches(connection))
		return true;
	if (monotonic_ns() < subscriber->comment_ns)
		return false;
	begin_event(subscriber, NULL, NULL);
	return true;
}

static size_t copy_out(struct subscriber *subscriber, char *buffer, size_t room)
{
	const struct body *data = subscriber->data;
	const struct {
		const char *text;
		size_t length;
	} parts[] = { { subscriber->head, strlen(subscriber->head) },
		      { data ? data->text : "", data ? data->length : 0 },
		      { "\n\n", 2 } };
	size_t skip = subscriber->sent, copied = 0;

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		size_t from = MIN(skip, parts[i].length);
		size_t count = MIN(parts[i].length - from, room - copied);

		memcpy(buffer + copied, parts[i].text + from, count);
		copied += count;
		skip -= from;
	}
	subscriber->sent += copied;
	return copied;
}

/* MHD calls this only while the socket has room, so a reader that has stopped times out. */
static ssize_t on_room(void *userdata, uint64_t position, char *buffer, size_t room)
{
	struct connection *connection = userdata;
	struct subscriber *subscriber = connection->subscriber;

	if (connection->state == CONNECTION_CLOSING)
		return MHD_CONTENT_READER_END_WITH_ERROR;
	if (subscriber->sent == subscriber->length) {
		if (subscriber->is_finished)
			return MHD_CONTENT_READER_END_OF_STREAM;
		if (!begin_next(connection)) {
			connection_enter(connection, CONNECTION_LISTENING, 0);
			connection->deadline_ns = subscriber->comment_ns;
			MHD_suspend_connection(connection->mhd);
			return 0;
		}
		subscriber->comment_ns = monotonic_ns() + KEEP_ALIVE_NS;
		connection_enter(connection, CONNECTION_SENDING, UNREAD_DEADLINE_S);
	}
	return (ssize_t)copy_out(subscriber, buffer, room);
}

/* libmicrohttpd does not watch a suspended connection. */
static int on_hang_up(sd_event_source *source, int fd, uint32_t events, void *userdata)
{
	stream_finish(userdata);
	return sd_event_source_set_enabled(source, SD_EVENT_OFF);
}

static bool parse_query(const struct connection *connection, struct subscriber *subscriber,
			struct reply *error)
{
	static const char *const takes[] = { "events", "pid", "cursor", NULL };
	static const char last_id[] = "Last-Event-ID";
	const struct request *request = &connection->request;
	const char *events = request_text(request, "events");
	const struct store *store = connection->context->store;
	struct query *query = &subscriber->hitches;

	*query = (struct query){ store, .cursor = store->hitches.end, .limit = HITCHES_PER_EVENT,
				 .waits_for_stacks = true };
	if (!request_parse_query(request, takes, query, error) ||
	    !request_parse_number(last_id, connection_header(connection, last_id), 0, INT64_MAX,
				  &query->cursor, error))
		return false;
	if (events && !text_matches(events, "@(snapshot?(,hitches)|hitches?(,snapshot))")) {
		*error = reply_error(MHD_HTTP_BAD_REQUEST,
				     "events must be snapshot, hitches or both, not '%.40s'",
				     events);
		return false;
	}
	subscriber->wants_snapshots = !events || strstr(events, "snapshot");
	subscriber->wants_hitches = !events || strstr(events, "hitches");
	return true;
}

enum MHD_Result stream_start(struct connection *connection)
{
	struct api_context *context = connection->context;
	_cleanup_free_ struct subscriber *subscriber = calloc(1, sizeof(*subscriber));
	struct MHD_Response *response;
	struct reply error;

	if (!subscriber)
		return MHD_NO;
	if (!parse_query(connection, subscriber, &error))
		return connection_send_reply(connection, error);
	if (!peer_may_take(&context->peers, connection->peer, HELD_STREAMS)) {
		context->store->losses[LOSS_REFUSED_REQUESTS]++;
		return connection_send_reply(connection,
					     reply_over_limit(connection->peer, HELD_STREAMS));
	}
	if (sd_event_add_io(sd_event_source_get_event(context->pump), &subscriber->hang_up,
			    connection->fd, EPOLLRDHUP, on_hang_up, connection) < 0)
		return MHD_NO;
	connection->subscriber = take_ptr(subscriber);
	peer_take(&context->peers, connection->peer, HELD_STREAMS, 1);
	setsockopt(connection->fd, SOL_SOCKET, SO_SNDBUF, &(int){ SEND_BUFFER_BYTES }, sizeof(int));
	response = MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, BLOCK_BYTES, on_room,
						     connection, NULL);
	if (!response)
		return MHD_NO;
	MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, "text/event-stream");
	MHD_add_response_header(response, MHD_HTTP_HEADER_CONNECTION, "close");
	/* nginx would otherwise hold events back. */
	MHD_add_response_header(response, "X-Accel-Buffering", "no");
	return connection_respond(connection, MHD_HTTP_OK, response);
}

void stream_wake(struct connection *connection)
{
	if (connection->state == CONNECTION_LISTENING)
		connection_resume(connection, CONNECTION_SENDING);
}

void stream_finish(struct connection *connection)
{
	if (connection->subscriber)
		connection->subscriber->is_finished = true;
	stream_wake(connection);
}

void stream_free(struct connection *connection)
{
	struct subscriber *subscriber = take_ptr(connection->subscriber);

	if (!subscriber)
		return;
	sd_event_source_disable_unref(subscriber->hang_up);
	body_unref(subscriber->data);
	free(subscriber);
	peer_give_back(&connection->context->peers, connection->peer, HELD_STREAMS, 1);
}
