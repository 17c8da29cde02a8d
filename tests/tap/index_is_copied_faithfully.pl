# Standbys, subscribers and restored dumps give the answers of the original.
use strict;
use warnings;

use Forage::Index qw(start_with sql error_of agree wait_until is_sound);
use Forage::Test qw(start_standby);
use Test::More;

my $node = start_with([], 'wal_level = logical');
my $TABLE = 'CREATE TABLE t (id int PRIMARY KEY, title text, body text);';
my $INDEX = "CREATE INDEX t_search ON t USING forage (title, body) WITH (weights = 'title=3', auto_merge = off);";
my $RANKED = "SELECT id, forage.score(t, 'w7') AS s FROM t WHERE t @@@ 'w7' ORDER BY s DESC, id LIMIT 10";
my $CHURN = "INSERT INTO t SELECT max(id) + 1, '', repeat('x ', 20000) FROM t;
	SELECT forage.merge('t_search'); SELECT txid_current();";

sub fill
{
	my ($first, $count) = @_;

	return "INSERT INTO t SELECT i, 'w' || i % 11, 'solar w' || i % 17 || ' x' || i
		FROM generate_series($first, $first + $count - 1) i;";
}

sql($node, $TABLE . fill(1, 50000) . $INDEX . fill(50001, 3000) . fill(60000, 10));

my $standby = start_standby($node, 'standby');

is(agree($standby, $RANKED), agree($node, $RANKED), 'a standby has the same rows and scores');
is_sound($standby, 't_search', 'and can check its index');
like(error_of($standby, "SELECT forage.merge('t_search')"), qr/during recovery/, 'but not merge it');

# Pauses a scan on the standby while the primary merges and refills pages. Returns what follows.
sub resume_after_reuse
{
	my ($feedback) = @_;

	sql($standby, "ALTER SYSTEM SET hot_standby_feedback = $feedback");
	$standby->restart;
	$node->wait_for_catchup($standby);

	my $reader = $standby->background_psql('postgres', on_error_stop => 0);

	$reader->query_safe("BEGIN; SELECT use_plan('custom');
		DECLARE c CURSOR FOR SELECT id FROM t WHERE t @@@ 'solar' ORDER BY forage.score(t, 'solar'); MOVE 10 c");
	wait_until($node, 'count(backend_xmin) = 1 FROM pg_stat_replication') if $feedback eq 'on';
	sql($node, $CHURN x 5);
	$node->wait_for_catchup($standby);

	my ($outcome) = $reader->query("MOVE ALL c;\n\\echo :SQLSTATE :ROW_COUNT");

	$reader->quit;
	return $outcome;
}

is(resume_after_reuse('off'), '40001 0', 'without feedback, reused pages give an error that can be retried');
is(resume_after_reuse('on'), '00000 53000', 'with feedback, the scan ends well');
$standby->promote;
sql($standby, fill(70000, 3000) . $CHURN x 3);
is_sound($standby, 't_search', 'a promoted standby takes rows');
$standby->stop;

sql($node, qq{
	ALTER TABLE t RENAME title TO heading;
	CREATE VIEW best AS $RANKED;
	CREATE MATERIALIZED VIEW kept AS TABLE best;
	CREATE TABLE notes AS SELECT id, body FROM t WHERE id < 100;
	CREATE INDEX ON notes USING forage (body) WHERE body @@@ 'english: w7'::forage.kql;
	CREATE DATABASE restored;
	CREATE DATABASE latin1 TEMPLATE template0 ENCODING LATIN1;
	CREATE DATABASE ascii TEMPLATE template0 ENCODING SQL_ASCII;
	CREATE DATABASE subscriber});

my $dump = $node->basedir . '/dump';
my $ANSWERS = q{SELECT agree('TABLE best', 'Order By:'); TABLE kept;
	SELECT agree($$SELECT id FROM notes WHERE body @@@ 'english: w7'::forage.kql AND body @@@ 'solar'$$)};

$node->command_ok([ qw(pg_dump -Fc -f), $dump, 'postgres' ], 'pg_dump');
$node->command_ok([ qw(pg_restore -j 3 --exit-on-error -d restored), $dump ], 'pg_restore in parallel');
is($node->safe_psql('restored', $ANSWERS), sql($node, $ANSWERS), 'the restored database has the same answers');

is( $node->safe_psql('ascii', "CREATE EXTENSION forage; $TABLE INSERT INTO t VALUES (1, E'caf\\xc3\\xa9 \\xff');
		$INDEX INSERT INTO t VALUES (2, E'\\xfe CAFE'); SET enable_seqscan = off;
		SELECT count(*), forage.check('t_search') FROM t WHERE t @@@ 'cafe'"),
	'2|', 'an SQL_ASCII database is indexed as UTF-8');
like(($node->psql('latin1', 'CREATE EXTENSION forage'))[2], qr/LATIN1/, 'a LATIN1 database is refused');
is($node->safe_psql('latin1', "LOAD 'forage'; CREATE TABLE plain AS SELECT 1 AS i; CREATE INDEX ON plain (i);
	SELECT count(*) FROM plain WHERE i = 1"), 1, 'the library does no harm without the extension');

# The apply worker truncates in the middle of a transaction, with no utility command.
my $source = $node->connstr('postgres') =~ s/'/''/gr;

sql($node, "CREATE PUBLICATION p FOR TABLE t; SELECT pg_create_logical_replication_slot('s', 'pgoutput')");
$node->safe_psql('subscriber', "CREATE EXTENSION forage; $TABLE $INDEX ALTER TABLE t RENAME title TO heading;
	CREATE SUBSCRIPTION s CONNECTION '$source' PUBLICATION p WITH (create_slot = false)");
$node->poll_query_until('subscriber', "SELECT srsubstate = 'r' FROM pg_subscription_rel");
for my $change ('SELECT',
	'BEGIN;' . fill(80000, 100) . 'TRUNCATE t;' . fill(1, 500) . "UPDATE t SET body = 'w7' WHERE id < 9; COMMIT")
{
	my $search = "SET enable_seqscan = off; SELECT count(*), forage.check('t_search') FROM t WHERE t @@@ 'w7'";

	sql($node, $change);
	$node->wait_for_catchup('s');
	is($node->safe_psql('subscriber', $search), sql($node, $search), 'a subscriber has the same rows');
}

done_testing();
