# However a crawl is cut short, it resumes or ends: no item is lost or doubled, and no child is left.
use strict;
use warnings;

use Forage::Crawl qw(make_folder write_files add_source crawl items wait_until);
use Forage::Test qw(start_node start_standby);
use PostgreSQL::Test::Utils qw(slurp_file system_or_bail);
use Test::More;

my $node = start_node('main', 'restart_after_crash = on');
my $top = make_folder();
my $url = "file://$top/files/";
my %files = map { ('d' . $_ % 30 . "/$_.txt" => "text $_") } 1 .. 3000;
my $workers = "FROM pg_stat_activity WHERE backend_type = 'forage gatherer'";

sub sql { return $node->safe_psql('postgres', shift) }
sub await { return $node->poll_query_until('postgres', shift) }

# The crawl cannot end while this filter sleeps on a PDF, which it does until the program is replaced.
sub set_filter
{
	my ($command) = @_;

	unlink "$top/filter";
	write_files($top, filter => "#!/bin/sh\nprintf 'ready 0\\n\\n'\nexec $command\n");
	chmod 0755, "$top/filter";
}

# Returns the process ids of the gatherers and their children.
sub start_stuck_crawl
{
	my ($database) = @_;

	set_filter('sleep 1000');
	$node->safe_psql($database, "DELETE FROM forage.content_sources;
		INSERT INTO forage.filters VALUES ('application/pdf', '$top/filter') ON CONFLICT DO NOTHING;
		INSERT INTO forage.content_sources (name, start_addresses, filter_timeout)
		VALUES ('files', '{$url}', '1 hour')");
	$node->poll_query_until($database, 'SELECT items > 1 FROM forage.crawl_status') or die;

	my @gatherers = split ' ', sql("SELECT pid $workers AND datname = '$database' ORDER BY backend_start");
	my @children = map { split ' ', slurp_file("/proc/$_/task/$_/children") } @gatherers;
	die "the gatherer has no children\n" if !@children;
	return @gatherers, @children;
}

sub all_end
{
	my (@pids) = @_;

	return wait_until(sub {
		!grep { (eval { slurp_file("/proc/$_/stat") } // '') =~ /\) [^Z]/ } @pids;
	});
}

sub resumes
{
	my ($name, @pids) = @_;

	ok(all_end(@pids), "$name: no child is left");
	ok(await("SELECT state = 'idle' FROM forage.crawl_status"), "$name: the crawl ends by itself");
	is_deeply(items($node, $url), { %files, 'a.pdf' => '' }, "$name: each item is there once");
}

write_files("$top/files", %files, 'a.pdf' => '%PDF-1.4');

my @pids = start_stuck_crawl('postgres');
set_filter('true');
sql("SELECT pg_terminate_backend(pid) $workers");
resumes('terminated gatherer', @pids);

@pids = start_stuck_crawl('postgres');
set_filter('true');
sql('CREATE TABLE flush_wal ()');
kill 'KILL', $pids[0];
all_end($pids[0]);
resumes('kill -9', @pids);

@pids = start_stuck_crawl('postgres');
set_filter('true');
$node->stop('immediate');
$node->append_conf('postgresql.conf', "shared_preload_libraries = 'forage'");
$node->start;
resumes('restart with the library preloaded', @pids);

$node->append_conf('postgresql.conf', "shared_preload_libraries = ''");
@pids = start_stuck_crawl('postgres');
set_filter('true');
$node->restart;
my $standby = start_standby($node, 'standby');
my $search = "SELECT count(*) > 0 FROM forage.search('text')";
is(sql("SELECT count(*) $workers"), 0, 'without preloading, a restart leaves no gatherer');
is($standby->safe_psql('postgres', "$search; SELECT count(*) $workers"), "t\n0",
	'a search on a standby starts none');
$standby->stop;
sql($search);
resumes('woken by a search', @pids);

for my $drop ('DROP EXTENSION forage', 'DELETE FROM forage.content_sources', 'DROP DATABASE other')
{
	$node->psql('postgres', 'CREATE DATABASE other');
	$node->safe_psql('other', 'CREATE EXTENSION IF NOT EXISTS forage');
	@pids = start_stuck_crawl('other');
	$node->safe_psql($drop =~ /DATABASE/ ? 'postgres' : 'other', $drop);
	ok(all_end(@pids), "$drop ends the gatherer and its children");
}

set_filter('true');
crawl($node, 'files');
sql('CREATE DATABASE restored');
system_or_bail('pg_dump', '-Fc', '-f', "$top/dump", '-d', $node->connstr('postgres'));
system_or_bail('pg_restore', '-j2', '--exit-on-error', '-d', $node->connstr('restored'), "$top/dump");
my $contents = 'SELECT md5(string_agg(i::text, NULL ORDER BY id)) FROM forage.items i;
	TABLE forage.crawl_log; SELECT count(*) FROM forage.filters';
is($node->safe_psql('restored', $contents), sql($contents), 'a dump restores items, log and filters');
is($node->safe_psql('restored', 'SELECT state FROM forage.crawl_status'), 'restored', 'its sources wait');
like(($node->psql('restored', "CALL forage.crawl('files')"))[2], qr/forage.resume/, 'and say for what');
write_files("$top/files", 'new.txt' => 'new');
is( $node->safe_psql('restored', "SELECT forage.resume(); CALL forage.crawl('files');
		SELECT items, found < 100 FROM forage.crawl_status; DELETE FROM forage.content_sources"),
	"1\n3002|t", 'once resumed, they go on from where they were');

sql('UPDATE forage.content_sources SET crawl_every = NULL');
ok(await("SELECT count(*) = 0 $workers"), 'gatherers exit when nothing is scheduled');

$node->append_conf('postgresql.conf', 'max_worker_processes = 0');
$node->restart;
sql('TRUNCATE forage.content_sources; CREATE ROLE keeper IN ROLE forage_admin, pg_read_server_files');
add_source($node, 'files', [$url]);
my $call = "SET ROLE keeper; SET default_transaction_isolation = serializable; CALL forage.crawl('files')";
my @sessions = map { IPC::Run::start([ 'psql', '-Xq', '-d', $node->connstr('postgres'),
	map { ('-c', $_) } split /;/, $call ]) } 1, 2;
ok($_->finish, 'with no worker slot, forage.crawl gathers by itself') for @sessions;
is_deeply(items($node, $url), { %files, 'a.pdf' => '', 'new.txt' => 'new' }, 'even two at once');

done_testing();
