#include "common/metrics.h"

#include <math.h>

/* clang-format off */
#define GAUGE(key, unit, column, help) { key, unit, METRIC_GAUGE, column, help }
#define COUNTER(key, column, help) { key, UNIT_COUNT, METRIC_COUNTER, column, help }

static const struct metric host[HOST_METRICS] = {
	[HOST_CPU_BUSY] = GAUGE("cpu.busy_percent", UNIT_PERCENT, "CPU%",
		"Time that all cores together spent neither idle nor waiting for I/O"),
	[HOST_CPU_CLOCK] = GAUGE("cpu.clock_mhz", UNIT_MHZ, "MHZ",
		"Mean clock of the cores"),
	[HOST_MEMORY_AVAILABLE] = GAUGE("memory.available_bytes", UNIT_BYTES, "MEM-AVAIL",
		"Memory that programs could take without swapping"),
	[HOST_MEMORY_TOTAL] = GAUGE("memory.total_bytes", UNIT_BYTES, "MEM-TOTAL",
		"Usable memory"),
	[HOST_DISK_READ] = GAUGE("disk.read_bytes_per_s", UNIT_BYTES_PER_S, "DISK-READ",
		"Read from physical disks"),
	[HOST_DISK_WRITE] = GAUGE("disk.write_bytes_per_s", UNIT_BYTES_PER_S, "DISK-WRITE",
		"Written to physical disks"),
	[HOST_NETWORK_RX] = GAUGE("network.rx_bytes_per_s", UNIT_BYTES_PER_S, "NET-RX",
		"Received by physical interfaces"),
	[HOST_NETWORK_TX] = GAUGE("network.tx_bytes_per_s", UNIT_BYTES_PER_S, "NET-TX",
		"Sent by physical interfaces"),
};

static const struct metric core[CORE_METRICS] = {
	[CORE_BUSY] = GAUGE("busy_percent", UNIT_PERCENT, NULL,
		"Time that the core spent neither idle nor waiting for I/O"),
	[CORE_CLOCK] = GAUGE("clock_mhz", UNIT_MHZ, NULL,
		"Clock of the core"),
};

static const struct metric gpu[GPU_METRICS] = {
	[GPU_BUSY] = GAUGE("busy_percent", UNIT_PERCENT, "BUSY%",
		"Load, as the driver reports it"),
	[GPU_CLOCK] = GAUGE("clock_mhz", UNIT_MHZ, "MHZ",
		"Actual core clock"),
	[GPU_CLOCK_MAX] = GAUGE("clock_max_mhz", UNIT_MHZ, NULL,
		"Highest core clock level"),
	[GPU_MEMORY_CLOCK] = GAUGE("memory_clock_mhz", UNIT_MHZ, "MEM-MHZ",
		"Memory clock"),
	[GPU_POWER] = GAUGE("power_w", UNIT_WATTS, "POWER",
		"Power draw; on an APU that of the whole chip"),
	[GPU_POWER_CAP] = GAUGE("power_cap_w", UNIT_WATTS, NULL,
		"Power limit in force"),
	[GPU_TEMPERATURE] = GAUGE("temperature_c", UNIT_CELSIUS, "TEMP",
		"Edge or package temperature"),
	[GPU_FAN] = GAUGE("fan_rpm", UNIT_RPM, "RPM",
		"Fan speed"),
	[GPU_VRAM_USED] = GAUGE("vram_used_bytes", UNIT_BYTES, "VRAM",
		"Video memory in use"),
	[GPU_VRAM_TOTAL] = GAUGE("vram_total_bytes", UNIT_BYTES, NULL,
		"Size of video memory"),
};

static const struct metric process[PROCESS_METRICS] = {
	[PROCESS_CPU] = GAUGE("cpu_percent", UNIT_PERCENT, "CPU%",
		"CPU use; 100 is one full core"),
	[PROCESS_RSS] = GAUGE("rss_bytes", UNIT_BYTES, "RSS",
		"Resident memory"),
	[PROCESS_IOCTL_RATE] = GAUGE("ioctls_per_s", UNIT_PER_S, "IOCTL/S",
		"DRM ioctls completed"),
	[PROCESS_IOCTL_TIME] = GAUGE("ioctl_time_percent", UNIT_PERCENT, NULL,
		"Time in the DRM ioctls that completed; 100 is one thread all the time"),
	[PROCESS_STALLS] = COUNTER("stall_count", "STALLS",
		"DRM ioctls, and runs of short ones, that passed the stall threshold"),
};

static const struct metric frame[FRAME_METRICS] = {
	[FRAME_COUNT] = COUNTER("count", NULL,
		"Swaps of the busiest window"),
	[FRAME_ALL_WINDOWS] = COUNTER("all_windows_count", NULL,
		"Swaps of all windows"),
	[FRAME_FPS] = GAUGE("fps", UNIT_FPS, "FPS",
		"Frame rate over the last interval, or the last second if that is longer"),
	[FRAME_TIME] = GAUGE("frame_time_ms", UNIT_MS, "FRAME",
		"Mean time from the return of one swap to the return of the next"),
	[FRAME_SWAP_TIME] = GAUGE("swap_time_ms", UNIT_MS, NULL,
		"Mean time inside the swap"),
	[FRAME_P50] = GAUGE("frame_time_p50_ms", UNIT_MS, NULL,
		"Median frame time over the last 10 s"),
	[FRAME_P95] = GAUGE("frame_time_p95_ms", UNIT_MS, NULL,
		"95th percentile of frame times over the last 10 s"),
	[FRAME_P99] = GAUGE("frame_time_p99_ms", UNIT_MS, NULL,
		"99th percentile of frame times over the last 10 s"),
	[FRAME_MAX] = GAUGE("frame_time_max_ms", UNIT_MS, NULL,
		"Longest frame of the last 10 s"),
	[FRAME_LOW_1] = GAUGE("low_1_fps", UNIT_FPS, "1%LOW",
		"Rate of the frame that ends the slowest 1 % of the last 10 s"),
	[FRAME_LOW_0_1] = GAUGE("low_0_1_fps", UNIT_FPS, NULL,
		"Rate of the frame that ends the slowest 0.1 % of the last 10 s"),
	[FRAME_SAMPLES] = GAUGE("sample_count", UNIT_COUNT, NULL,
		"Frames that the percentiles and lows are taken from"),
	[FRAME_HITCHES] = COUNTER("hitch_count", "HITCHES",
		"Hitches in all windows"),
};

static const struct metric loss[LOSS_METRICS] = {
	[LOSS_IOCTLS] = COUNTER("ioctl_count", NULL,
		"DRM ioctls that the kernel probes could not account for"),
	[LOSS_STALLS] = COUNTER("stall_count", NULL,
		"Stalls that found the kernel's event buffer full"),
	[LOSS_FRAMES] = COUNTER("frame_count", NULL,
		"Frames that a program drew but that never reached this daemon"),
	[LOSS_INVALID_FRAMES] = COUNTER("invalid_frame_count", NULL,
		"Frame records that made no sense"),
	[LOSS_REFUSED_SHIMS] = COUNTER("refused_shim_count", NULL,
		"Shim connections refused or dropped"),
	[LOSS_REFUSED_PROCESSES] = COUNTER("refused_process_count", NULL,
		"Times that the process table was full of running processes"),
	[LOSS_REFUSED_CONNECTIONS] = COUNTER("refused_connection_count", NULL,
		"HTTP connections over the limit"),
	[LOSS_LATE_SENSOR_READS] = COUNTER("late_sensor_read_count", NULL,
		"Samples that went ahead without a GPU's sensors"),
	[LOSS_EVICTED_FRAMES] = COUNTER("evicted_frame_count", NULL,
		"Old frames that made room for new ones"),
	[LOSS_EVICTED_STALLS] = COUNTER("evicted_stall_count", NULL,
		"Old stalls that made room for new ones"),
	[LOSS_EVICTED_HITCHES] = COUNTER("evicted_hitch_count", NULL,
		"Old hitches that made room for new ones"),
	[LOSS_EVICTED_PROCESSES] = COUNTER("evicted_process_count", NULL,
		"Exited processes forgotten early to make room"),
};
/* clang-format on */

const struct metric_group host_metrics = { "host", host, HOST_METRICS };
const struct metric_group core_metrics = { "host.cpu.cores[]", core, CORE_METRICS };
const struct metric_group gpu_metrics = { "gpus[]", gpu, GPU_METRICS };
const struct metric_group process_metrics = { "processes[]", process, PROCESS_METRICS };
const struct metric_group frame_metrics = { "processes[].frames", frame, FRAME_METRICS };
const struct metric_group loss_metrics = { "losses", loss, LOSS_METRICS };

const struct metric_group *const metric_groups[] = {
	&host_metrics,  &core_metrics, &gpu_metrics, &process_metrics,
	&frame_metrics, &loss_metrics, NULL,
};

const char *metric_unit_suffix(enum metric_unit unit)
{
	static const char *const suffixes[] = {
		[UNIT_COUNT] = "count",
		[UNIT_PER_S] = "per_s",
		[UNIT_PERCENT] = "percent",
		[UNIT_BYTES] = "bytes",
		[UNIT_BYTES_PER_S] = "bytes_per_s",
		[UNIT_MHZ] = "mhz",
		[UNIT_WATTS] = "w",
		[UNIT_CELSIUS] = "c",
		[UNIT_RPM] = "rpm",
		[UNIT_MS] = "ms",
		[UNIT_FPS] = "fps",
	};

	return suffixes[unit];
}

void metrics_set_unknown(double *values, size_t count)
{
	for (size_t i = 0; i < count; i++)
		values[i] = NAN;
}
