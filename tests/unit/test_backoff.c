/*
 * test_backoff.c
 *		The back-off controller, against a stand-in for /proc and /sys.
 */
#include "postgres.h"

#include <ftw.h>
#include <sys/stat.h>
#include <unistd.h>

#include "gatherer/backoff.h"
#include "shim.h"

#define MB (1024LL * 1024)
#define CHILD 7

static char root[] = "/tmp/forage-backoff.XXXXXX";
static Backoff backoff = {.root = root};
static Bytes settings;
static int64_t now;

void
pipe_out_of_memory(void)
{
	abort();
}

static void
write_file(const char *name, const char *text)
{
	char *path = psprintf("%s/%s", root, name);

	for (char *slash = strchr(path + 1, '/'); slash != NULL; slash = strchr(slash + 1, '/'))
	{
		*slash = '\0';
		mkdir(path, 0700);
		*slash = '/';
	}

	FILE *file = fopen(path, "w");

	if (file == NULL || fputs(text, file) < 0 || fclose(file) != 0)
		abort();
}

static const char *
state(void)
{
	now += 2000;
	backoff_update(&backoff, bytes_slice(&settings), now);
	return backoff.reason ? psprintf("%s: %s", backoff_state(&backoff), backoff.reason) : "running";
}

/* Two seconds pass, with these percentages of the processors, of stalls, and of the bytes moved. */
static const char *
state_after(int busy, int our_busy, int stalled, int our_bytes)
{
	static Usage sum;

	sum = (Usage){sum.cpu_all + 100,	   sum.cpu_busy + busy,
				  sum.cpu_ours + our_busy, sum.io_stall + stalled * 20000L,
				  sum.io_all + 100,		   sum.io_ours + our_bytes};
	write_file("proc/stat", psprintf("cpu  %ld 0 0 %ld 0 0 0 0 0 0\ncpu0 9 9\n", sum.cpu_busy,
									 sum.cpu_all - sum.cpu_busy));
	write_file("proc/pressure/io",
			   psprintf("some avg10=0.00 total=%ld\nfull total=0\n", sum.io_stall));
	write_file("proc/vmstat", psprintf("nr_free_pages 1\npgpgin %ld\npgpgout 0\n", sum.io_all));
	write_file(psprintf("proc/%d/task/%d/children", getpid(), getpid()), psprintf("%d ", CHILD));
	write_file(psprintf("proc/%d/stat", CHILD),
			   psprintf("%d (a) b) S 1 2 3 4 5 6 7 8 9 10 %ld 0 0 0 20\n", CHILD, sum.cpu_ours));
	write_file(psprintf("proc/%d/io", CHILD),
			   psprintf("rchar: 1\nread_bytes: %ld\nwrite_bytes: 0\n", sum.io_ours * 1024));
	return state();
}

static void
test_load(void)
{
	is_string(state_after(0, 0, 0, 0), "running", "an idle machine");
	is_string(state_after(100, 90, 90, 95), "running", "its own load does not throttle it");
	is_string(state_after(100, 30, 0, 0),
			  "throttled: other work takes throttle_cpu of the processors",
			  "others' use of the processors does");
	ok(backoff_is_resting(&backoff, 1500) && !backoff_is_resting(&backoff, 1100),
	   "it then rests for part of each second");
	is_string(state_after(10, 0, 90, 20),
			  "throttled: other work waits for disks throttle_io of the time",
			  "and so do their stalls");
	is_string(state_after(50, 0, 30, 0), "running", "but not below the thresholds");
}

static void
test_memory(void)
{
	const char *is_short = "backed off: less than min_memory_mb is available";

	write_file("proc/meminfo", "MemTotal: 999999 kB\nMemAvailable:   101376 kB\n");
	is_string(state(), is_short, "it backs off when memory is short");
	write_file("proc/meminfo", "MemTotal: 999999 kB\nMemAvailable:   107520 kB\n");
	is_string(state(), is_short, "and stays so just above the threshold");
	write_file("proc/meminfo", "MemTotal: 999999 kB\nMemAvailable:   900000 kB\n");
	is_string(state(), "running", "but not well above it");

	write_file("proc/self/cgroup", "0::/outer/inner\n");
	write_file("sys/fs/cgroup/outer/inner/memory.max", "max\n");
	write_file("sys/fs/cgroup/outer/memory.max", psprintf("%lld\n", 500 * MB));
	write_file("sys/fs/cgroup/outer/memory.current", psprintf("%lld\n", 450 * MB));
	is_string(state(), is_short, "the limit of a control group counts");
	write_file("sys/fs/cgroup/outer/memory.stat",
			   psprintf("anon 1\ninactive_file %lld\n", 300 * MB));
	is_string(state(), "running", "though not the files that it has cached");
}

static void
test_battery(void)
{
	write_file("sys/class/power_supply/BAT0/status", "Discharging\n");
	is_string(state(), "running", "a battery is ignored by default");
	field_put(&settings, "stop_on_battery", slice_of("t"));
	is_string(state(), "backed off: the machine is on battery", "unless stop_on_battery is set");
	write_file("sys/class/power_supply/BAT0/status", "Charging\n");
	write_file("sys/class/power_supply/mouse/status", "Discharging\n");
	write_file("sys/class/power_supply/mouse/scope", "Device\n");
	is_string(state(), "running", "that of a mouse does not count");
}

static int
remove_file(const char *path, const struct stat *status, int kind, struct FTW *place)
{
	return remove(path);
}

int
main(void)
{
	if (mkdtemp(root) == NULL)
		abort();
	field_put(&settings, "throttle_cpu", slice_of("60"));
	field_put(&settings, "throttle_io", slice_of("40"));
	field_put(&settings, "min_memory_mb", slice_of("100"));
	is_string(state(), "running", "what cannot be read is no reason to hold back");
	test_load();
	test_memory();
	test_battery();
	nftw(root, remove_file, 8, FTW_DEPTH | FTW_PHYS);
	return done_testing();
}
