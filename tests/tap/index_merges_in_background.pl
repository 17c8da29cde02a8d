# The merger starts on demand and gives way; merges can be cancelled, killed and overtaken by VACUUM.
use strict;
use warnings;

use Forage::Index qw(start_with sql error_of agree wait_until is_sound crash start_command pages_in_use);
use Test::More;

my $node = start_with([], 'max_worker_processes = 4', 'max_logical_replication_workers = 0');
my $MERGERS = "(SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'forage merger')";

# Returns once a merge of two segments has locked those and its result, and is writing that.
my $AWAIT_MERGE = q{DO $$ BEGIN
	FOR i IN 1 .. 100000 LOOP
		PERFORM FROM pg_locks WHERE locktype = 'tuple' AND tuple = 1 HAVING count(*) >= 3;
		EXIT WHEN found;
		PERFORM pg_sleep(0.001);
	END LOOP; END $$;};

sub parts
{
	my ($index) = @_;

	return sql($node, "SELECT parts_of('$index')");
}

sub add_shadow
{
	my ($table, $rows) = @_;

	return "INSERT INTO $table SELECT i, 'solar ' || md5(random()::text) FROM generate_series(1, $rows) i;";
}

sql($node, 'CREATE TABLE t (id int, body text);' . add_shadow('t', 50000));
sql($node, 'CREATE INDEX t_search ON t USING forage (body);' . add_shadow('t', 1000) x 4);
wait_until($node, "parts_of('t_search') = 'master 50000, shadow 4000'");
pass('shadows are merged with each other');
sql($node, add_shadow('t', 1000));
wait_until($node, "parts_of('t_search') = 'master 55000'");
pass('and into the master, at a tenth of it');
wait_until($node, "$MERGERS = 0");
pass('an idle merger ends');
sql($node, 'ALTER INDEX t_search SET (merge_threshold = 0.01);' . add_shadow('t', 1000));
wait_until($node, "parts_of('t_search') = 'master 56000'");
sql($node, 'DELETE FROM t WHERE id > 49000; VACUUM t');
is(parts('t_search'), 'master 55000', 'deletions count towards the threshold');

sql($node,
	'CREATE TABLE parted (id int, body text) PARTITION BY HASH (id);'
	  . join('', map { "CREATE TABLE p$_ PARTITION OF parted FOR VALUES WITH (MODULUS 20, REMAINDER $_);" } 0 .. 19)
	  . add_shadow('parted', 30000)
	  . 'CREATE INDEX parted_search ON parted USING forage (body);'
	  . add_shadow('parted', 30000));
wait_until($node, "count(*) = 20 FROM forage.segments('parted_search')");
pass('more partitions than workers are all merged');
wait_until($node, "$MERGERS = 0");

# A few rows of very many words take long to merge, and no time to vacuum.
my $SLOW_TABLE = q{
	CREATE TABLE slow AS
	SELECT i / 5000 AS id, string_agg('w' || i, ' ') || ' old' AS body
	FROM generate_series(0, 2999999) i GROUP BY 1;
	CREATE INDEX slow_search ON slow USING forage (body) WITH (auto_merge = off, merge_threshold = 0.001);};
my $GROW = "INSERT INTO slow VALUES (-1, repeat('grown ', 10000));";
my $MERGE = "SELECT forage.merge('slow_search')";

# Does something during a merge, until it has once come before the end. Returns the merge's errors.
sub during_merge
{
	my ($start, $action) = @_;

	for (1 .. 5)
	{
		sql($node, $GROW);

		my $master = "SELECT id FROM forage.segments('slow_search') WHERE kind = 'master'";
		my $before = sql($node, $master);
		my $session = start_command($node, \my $errors, "SELECT pg_sleep(0.1)", $start);

		$action->();

		my $in_time = sql($node, $master) == $before;

		$session->finish;
		return $errors if $in_time;
	}
	return BAIL_OUT('the merge always ended first');
}

sql($node, $SLOW_TABLE);
during_merge(
	$MERGE,
	sub {
		sql($node, "DELETE FROM slow WHERE id BETWEEN 0 AND 99; $AWAIT_MERGE VACUUM slow;
			INSERT INTO slow SELECT i, 'new' FROM generate_series(0, 99) i");
	});
is(agree($node, "SELECT count(*) FROM slow WHERE body @@@ 'old'"), '(500)', 'a merge revives no row');
sql($node, $MERGE);

like(
	during_merge(
		$MERGE,
		sub {
			sql($node, "$AWAIT_MERGE SELECT pg_cancel_backend(min(pid)) FROM pg_locks WHERE tuple = 1");
		}),
	qr/canceling statement/,
	'a merge can be cancelled');
like(error_of($node, "SET statement_timeout = '20ms'; $_"), qr/statement timeout/, 'timeout: ' . substr $_, 0, 60)
  for $MERGE, 'REINDEX INDEX slow_search', "SELECT count(*) FROM slow WHERE body @@@ 'w*'",
  "SELECT count(*) FROM slow WHERE body @@@ '" . join(' OR ', map { "w$_*" } 1 .. 20000) . "'";
sql($node, $MERGE);

during_merge($MERGE, sub { sql($node, $AWAIT_MERGE); crash($node) });
is_sound($node, 'slow_search', 'the index is sound after a crash in a merge');

cmp_ok(pages_in_use($node, 'slow', 'slow_search'),
	'<', sql($node, "SELECT sum(bytes) / 8000 + 20 FROM forage.segments('slow_search')"),
	'the pages of broken merges come back');

during_merge(
	"ALTER INDEX slow_search SET (auto_merge = on); $GROW",
	sub {
		sql($node, "$AWAIT_MERGE BEGIN; DROP INDEX slow_search; ROLLBACK");
		wait_until($node, "$MERGERS = 0");
		sql($node, 'ALTER INDEX slow_search SET (auto_merge = off)');
	});
pass('the merger gives way to DDL');

sql($node, 'CREATE DATABASE doomed');
$node->safe_psql('doomed', "CREATE EXTENSION forage; $SLOW_TABLE
	ALTER INDEX slow_search RESET (auto_merge); $GROW $AWAIT_MERGE");
is(error_of($node, 'DROP DATABASE doomed'), '', 'and to DROP DATABASE');

$node->append_conf('postgresql.conf', 'max_worker_processes = 0');
$node->restart;
sql($node, add_shadow('t', 1000) x 150);
cmp_ok(sql($node, "SELECT count(*) FROM forage.segments('t_search')"), '<=', 16, 'with no worker, writers merge');
sql($node, 'ALTER INDEX t_search SET (auto_merge = off);' . add_shadow('t', 1000) x 100);
cmp_ok(sql($node, "SELECT count(*) FROM forage.segments('t_search')"), '<=', 80, 'when paused too, once they must');
sql($node, 'ALTER INDEX t_search RESET (auto_merge); VACUUM t');
is(parts('t_search'), 'master 305000', 'VACUUM merges the master');
is_sound($node, 't_search', 'the index is sound');

done_testing();
