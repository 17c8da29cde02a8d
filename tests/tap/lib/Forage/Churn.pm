# Writers, readers, VACUUM and merges all at once, with the server killed again and again.
package Forage::Churn;

use strict;
use warnings;

use Exporter qw(import);
use Forage::Index qw(start_with sql crash);
use Forage::Test qw(start_standby seed_random);
use IPC::Run;
use PostgreSQL::Test::Utils qw(slurp_file append_to_file);
use Test::More;
use Time::HiRes qw(sleep);

our @EXPORT_OK = qw(churn);

my $READ = 'BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT compare_under_writes(); COMMIT;';
my $SOME = 'id IN (SELECT id FROM docs WHERE %s LIMIT %s FOR UPDATE SKIP LOCKED)';

# pgbench scripts for each kind of client, with their weights
my %SCRIPTS = (
	writers => [
		[ 20, 'SELECT add_docs(1);' ],
		[ 2, 'SET synchronous_commit = off; SELECT add_docs(below(400)); RESET ALL;' ],
		[ 2, 'BEGIN; SELECT add_docs(100); SELECT count(*) FROM docs WHERE id = 0; ROLLBACK;' ],
		[ 2, 'BEGIN; SELECT add_docs(5); SAVEPOINT s; SELECT add_docs(5); ROLLBACK TO s; COMMIT;' ],
		[ 4, sprintf "UPDATE docs SET body = random_words(60) WHERE $SOME;", 'random() < 0.02', 50 ],
		[ 2, sprintf "UPDATE docs SET unindexed = below(10) WHERE $SOME;", "docs @@@ 'wind'", 20 ],
		[
			3,
			sprintf "DELETE FROM docs WHERE $SOME;", 'random() < 0.2',
			'(SELECT greatest(count(*) - 5000, 0) FROM docs)'
		],
	],
	readers => [ [ 1, $READ ] ],
	maintainers => [
		[ 12, "VACUUM (INDEX_CLEANUP ON, TRUNCATE off) docs;\n\\sleep 100 ms" ],
		[ 3, "SELECT forage.merge('docs_search');" ],
		[ 1, "SELECT forage.check('docs_search');" ],
	]);

sub start_clients
{
	my ($node, $kind, $count) = @_;
	my @options = ('-n', '-c', $count, '-T', 900, $node->connstr('postgres'));

	for my $i (keys @{ $SCRIPTS{$kind} })
	{
		my ($weight, $script) = @{ $SCRIPTS{$kind}[$i] };
		my $file = $node->basedir . "/$kind$i.sql";

		append_to_file($file, $script) unless -e $file;
		unshift @options, '-f', "$file\@$weight";
	}
	return IPC::Run::start([ 'pgbench', @options ], '>', '/dev/null', '2>&1');
}

sub comparisons
{
	my ($node, $offset) = @_;

	return scalar(() = slurp_file($node->logfile, $offset) =~ /LOG: +compared with/g);
}

# The faults in a server's log: all but what concurrency may cause with any index.
sub faults
{
	my ($node) = @_;
	my $harmless = qr/conflict with recovery|deadlock detected|canceling autovacuum|WAL stream/;

	return grep { /ERROR:|PANIC:|TRAP:|by signal (?!9)/ && !/$harmless/ } split /\n/,
	  slurp_file($node->logfile);
}

sub run_round
{
	my ($node, $standby, $seconds) = @_;
	my @offsets = map { -s $_->logfile } $node, $standby;
	my @clients = (
		start_clients($node, 'writers', 2),
		start_clients($node, 'readers', 1),
		start_clients($node, 'maintainers', 1),
		start_clients($standby, 'readers', 1));

	sleep $seconds * (0.5 + rand);
	crash($node);
	$_->kill_kill for @clients;
	return (comparisons($node, $offsets[0]), comparisons($standby, $offsets[1]));
}

my $CHECK = q{
	SELECT forage.check('docs_search');
	SELECT agree('SELECT count(*) FROM docs WHERE id > 0', plans => '{custom}')};

# Runs so many rounds of about so many seconds, each ending in a crash.
sub churn
{
	my ($rounds, $seconds) = @_;
	my $node = start_with(
		[qw(documents queries)], 'wal_keep_size = 1GB',
		'wal_retrieve_retry_interval = 100ms', 'max_standby_streaming_delay = 300ms',
		'deadlock_timeout = 200ms', 'autovacuum = on',
		'autovacuum_naptime = 1s', 'max_wal_size = 64MB');
	my ($on_primary, $on_standby) = (0, 0);

	seed_random();
	sql($node, 'SELECT add_docs(5000); VACUUM ANALYZE docs');

	my $standby = start_standby($node, 'standby');

	for my $round (1 .. $rounds)
	{
		my $feedback = $round % 2;

		sql($standby, "ALTER SYSTEM SET hot_standby_feedback = $feedback; SELECT pg_reload_conf()");

		my @compared = run_round($node, $standby, $seconds);

		$on_primary += $compared[0];
		$on_standby += $compared[1];
		sql($node, $CHECK);
		$node->wait_for_catchup($standby);
		$standby->psql('postgres', "SELECT forage.check('docs_search')");
		is_deeply([ faults($node), faults($standby) ], [], "no fault up to crash $round") or last;
	}
	cmp_ok($on_primary, '>=', $rounds, 'the primary was compared');
	cmp_ok($on_standby, '>=', $rounds, 'the standby was compared');
	diag sprintf '%d crashes, %d searches compared on the primary and %d on the standby, %d rows added',
	  $rounds, $on_primary, $on_standby, sql($node, 'SELECT last_value FROM docs_id_seq');
	return;
}

1;
