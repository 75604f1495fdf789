#include "client/api.h"

#include <curl/curl.h>
#include <math.h>
#include <string.h>

#define TIMEOUT_S 10L
#define REPLY_BYTES_MAX (64L << 20)
#define SCHEMA 1

DEFINE_CLEANUP(CURL *, curl_easy_cleanup)

static size_t on_data(char *data, size_t size, size_t count, void *stream)
{
	return ftell(stream) > REPLY_BYTES_MAX ? 0 : fwrite(data, size, count, stream);
}

static CURLcode fetch(const char *socket, const char *path, FILE *body, long *ret_status)
{
	_cleanup_(curl_easy_cleanupp) CURL *curl = curl_easy_init();
	char url[256];
	CURLcode code;

	if (!curl)
		return CURLE_FAILED_INIT;
	snprintf(url, sizeof(url), "http://localhost%s", path);
	curl_easy_setopt(curl, CURLOPT_URL, url);
	curl_easy_setopt(curl, CURLOPT_UNIX_SOCKET_PATH, socket);
	curl_easy_setopt(curl, CURLOPT_PROXY, "");
	curl_easy_setopt(curl, CURLOPT_TIMEOUT, TIMEOUT_S);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_data);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, body);
	code = curl_easy_perform(curl);
	curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, ret_status);
	return code;
}

int api_get(const char *socket, const char *path, json_t **ret, struct client_error *error)
{
	_cleanup_free_ char *text = NULL;
	json_auto_t *body = NULL;
	size_t length = 0;
	FILE *stream = open_memstream(&text, &length);
	long status = 0;
	CURLcode code = stream ? fetch(socket, path, stream, &status) : CURLE_OUT_OF_MEMORY;

	if (stream)
		fclose(stream);
	if (code == CURLE_OPERATION_TIMEDOUT)
		return client_fail(error, -ETIMEDOUT,
				   "the daemon at %s did not answer within %ld s: is it stopped?",
				   socket, TIMEOUT_S);
	if (code != CURLE_OK)
		return client_fail(error, -EIO, "cannot read from the daemon at %s: %s", socket,
				   code == CURLE_WRITE_ERROR ? "the reply is over 64 MiB"
							     : curl_easy_strerror(code));
	body = json_loadb(text, length, 0, NULL);
	if (api_number(body, "schema") != SCHEMA)
		return client_fail(error, -EPROTO,
				   "the server at %s is not a gpad that speaks schema %d", socket,
				   SCHEMA);
	if (status != 200)
		return client_fail(error, -EPROTO, "the daemon at %s answered %ld: %s", socket,
				   status, api_text(body, "error.message", "no reason given"));
	*ret = take_ptr(body);
	return 0;
}

const json_t *api_lookup(const json_t *object, const char *key)
{
	const char *dot;

	for (; (dot = strchr(key, '.')); key = dot + 1)
		object = json_object_getn(object, key, (size_t)(dot - key));
	return json_object_get(object, key);
}

double api_number(const json_t *object, const char *key)
{
	const json_t *value = api_lookup(object, key);

	return json_is_number(value) ? json_number_value(value) : NAN;
}

const char *api_text(const json_t *object, const char *key, const char *fallback)
{
	const char *text = json_string_value(api_lookup(object, key));

	return text ? text : fallback;
}
