# The gatherer is running, throttled or backed off as the machine allows, and the queue keeps collecting.
use strict;
use warnings;

use Forage::Crawl qw(make_folder write_files add_source crawl items wait_until);
use Forage::Test qw(start_node);
use PostgreSQL::Test::Utils qw(slurp_file);
use Test::More;

my $node = start_node('main');
my $top = make_folder();
my $url = "file://$top/share/";

sub sql { return $node->safe_psql('postgres', shift) }
sub await { return $node->poll_query_until('postgres', shift) }
sub configure { return sql('UPDATE forage.crawler_settings SET ' . shift) }

sub is_in
{
	my ($state, $reason, $name) = @_;

	ok(await("SELECT state = '$state' AND coalesce(reason, '') ~ '$reason' FROM forage.gatherers"), $name);
}

# How many children of the gatherer run a program.
sub processes
{
	my ($program) = @_;
	my $pid = sql('SELECT pid FROM forage.gatherers');

	return scalar grep { (eval { slurp_file("/proc/$_/comm") } // '') eq "$program\n" }
	  split ' ', slurp_file("/proc/$pid/task/$pid/children");
}

configure('gatherers = 1');
write_files("$top/share", map { ("$_.txt" => "text $_") } 1 .. 300);
add_source($node, 'share', [$url], continuous => 'true');
await("SELECT state = 'idle' AND kind = 'cleanup' FROM forage.crawl_status");
is_in('running', '^$', 'it runs');

my %causes = (min_memory_mb => [ 2_000_000_000, 0 ], min_disk_mb => [ 2_000_000_000, 0 ], paused => [qw(true false)]);
for my $cause (sort keys %causes)
{
	configure("$cause = $causes{$cause}[0]");
	is_in('backed off', $cause, "it backs off for $cause");
	like(sql('SELECT problem, detail FROM forage.health'), qr/$cause/, 'which needs attention');
	ok(wait_until(sub { processes('forage-filter') == 0 }), 'its filters give up their memory');

	write_files("$top/share", $cause => $cause);
	sql("SELECT forage.start_crawl('share')");
	ok(await('SELECT changes_waiting = 1 AND found = 1 AND done = 0 FROM forage.crawl_status'),
		'changes and crawls are queued');
	ok(!exists items($node, $url)->{$cause}, 'but not fetched');

	configure("$cause = $causes{$cause}[1]");
	is_in('running', '^$', 'it runs again');
	await("SELECT state = 'idle' AND changes_waiting = 0 FROM forage.crawl_status");
	is(items($node, $url)->{$cause}, $cause, 'and catches up');
}

# One busy session takes at least this share of any machine that is not busier still.
my $cores = () = slurp_file('/proc/stat') =~ /^cpu\d/mg;
my $hog = IPC::Run::start([ 'psql', '-Xq', '-d', $node->connstr('postgres'), '-c',
	q{SET application_name = hog; SET statement_timeout = '3 min'; DO 'BEGIN LOOP END LOOP; END'} ], '2>', \my $errors);
configure('filter_processes = 3, fetch_processes = 3, throttle_cpu = ' . int(50 / $cores));
is_in('throttled', 'throttle_cpu', 'other work on the processors throttles it');
write_files("$top/share", throttled => 'throttled');
crawl($node, 'share', 'full');
is(items($node, $url)->{throttled}, 'throttled', 'a throttled crawl still gets done');
cmp_ok(processes('forage-filter'), '<=', 2, 'by one filter, beside that for urgent work');

sql("SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE application_name = 'hog'");
$hog->finish;
configure('throttle_cpu = NULL');
is_in('running', '^$', 'it runs again');
crawl($node, 'share', 'full');
cmp_ok(processes('forage-filter'), '>=', 3, 'with as many filters as filter_processes says');
is(keys %{ items($node, $url) }, 304, 'and every item is there');

done_testing();
