#include "cli/format.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

#include "common/text.h"

static struct cell format_bytes(double value, const char *suffix)
{
	const char *prefix = "BKMGTPE";
	struct cell cell;

	for (; value >= 999.5 && prefix[1]; prefix++)
		value /= 1024;
	snprintf(cell.text, sizeof(cell.text), "%.*f%c%s", value < 99.95 && *prefix != 'B', value,
		 *prefix, suffix);
	return cell;
}

struct cell format_metric(enum metric_unit unit, double value)
{
	static const struct {
		int decimals;
		const char *suffix;
	} styles[] = {
		[UNIT_COUNT] = { 0, "" },    [UNIT_PER_S] = { 0, "" },
		[UNIT_PERCENT] = { 1, "" },  [UNIT_BYTES] = { 0, "" },
		[UNIT_MHZ] = { 0, "" },      [UNIT_BYTES_PER_S] = { 0, "/s" },
		[UNIT_WATTS] = { 1, "W" },   [UNIT_RPM] = { 0, "" },
		[UNIT_CELSIUS] = { 0, "C" }, [UNIT_MS] = { 1, "ms" },
		[UNIT_FPS] = { 1, "" },
	};
	struct cell cell = { UNKNOWN_TEXT };

	if (isnan(value))
		return cell;
	if (unit == UNIT_BYTES || unit == UNIT_BYTES_PER_S)
		return format_bytes(value, styles[unit].suffix);
	snprintf(cell.text, sizeof(cell.text), "%.*f%s", styles[unit].decimals, value,
		 styles[unit].suffix);
	return cell;
}

struct cell format_text(const char *text)
{
	struct cell cell;

	text_copy(cell.text, sizeof(cell.text), text && *text ? text : UNKNOWN_TEXT);
	text_make_printable(cell.text);
	return cell;
}

struct cell format_time(double unix_ms)
{
	struct cell cell = { UNKNOWN_TEXT };
	time_t seconds = unix_ms >= 0 && unix_ms < 1e15 ? (time_t)(unix_ms / 1000) : -1;
	struct tm local;

	if (seconds >= 0 && localtime_r(&seconds, &local))
		strftime(cell.text, sizeof(cell.text), "%H:%M:%S", &local);
	return cell;
}
