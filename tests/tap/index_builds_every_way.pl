# Builds in parallel, through temporary files and concurrently give the same index, and show progress.
use strict;
use warnings;

use Forage::Index qw(start_with sql agree wait_until is_sound crash start_command);
use IPC::Run;
use PostgreSQL::Test::Utils qw(append_to_file slurp_file);
use Test::More;

my $node = start_with([], 'max_prepared_transactions = 2');
my $SEARCH = "SELECT id, forage.score(body, 'w7 w8 OR x9') AS s FROM t WHERE body @@@ 'w7 w8 OR x9'
	ORDER BY s DESC, id LIMIT 10";
my $PARALLEL = "SET maintenance_work_mem = '96MB'; ALTER TABLE t SET (parallel_workers = 2);";

sql($node, q{
	CREATE TABLE t (id int, body text, note int) WITH (fillfactor = 90);
	INSERT INTO t SELECT i, format('w%s w%s x%s', i % 10, i % 13, i) FROM generate_series(1, 200000) i;
	UPDATE t SET note = 1 WHERE id % 50 = 0;

	-- Waits at some rows for as long as someone has the advisory lock.
	CREATE FUNCTION gate(id int) RETURNS int IMMUTABLE PARALLEL SAFE LANGUAGE plpgsql AS $$
	BEGIN
		IF id % 10000 = 0 THEN
			PERFORM pg_advisory_xact_lock_shared(1);
		END IF;
		RETURN id;
	END $$;
	SET max_parallel_maintenance_workers = 0;
	CREATE INDEX t_search ON t USING forage (body)});

my $expected = agree($node, $SEARCH);

sub is_as_before
{
	my ($name) = @_;

	is(agree($node, $SEARCH), $expected, "$name: the same answer");
	is_sound($node, 't_search', "$name: sound");
	return;
}

my $offset = -s $node->logfile;

sql($node, "SET maintenance_work_mem = '1MB'; SET log_temp_files = 0; REINDEX INDEX t_search");
cmp_ok(scalar(() = slurp_file($node->logfile, $offset) =~ /temporary file/g),
	'>', 1, 'a small budget takes temporary files');
is_as_before('temporary files');

# So many distinct words fill more runs than one merge takes, and their stems are merged in pieces too.
sql($node, q{
	CREATE TABLE wordy WITH (parallel_workers = 3) AS
	SELECT i AS id, string_agg(translate(md5((i % 3000 * 100 + j)::text), '0123456789', 'ghijklmnop')::char(7)
		|| (ARRAY['s', 'ed', 'ing'])[1 + i % 7 % 3], ' ') || repeat(' walking walked', i % 3) AS body
	FROM generate_series(1, 9000) i, generate_series(1, 50) j GROUP BY i});
$offset = -s $node->logfile;
sql($node, q{
	SET max_parallel_maintenance_workers = 3; SET maintenance_work_mem = '2MB'; SET log_temp_files = 0;
	CREATE INDEX wordy_search ON wordy USING forage (body)});

my $log = slurp_file($node->logfile, $offset);

like($log, qr{/run40"}, 'a parallel build with a small budget has many runs');
cmp_ok(scalar(() = $log =~ m{/lists1"}g), '>=', 2, 'and merges terms and stems in pieces');
is(agree($node, "SELECT count(*) FROM wordy WHERE body @@@ 'walks'"), '(6000)', 'pieces: the answer');
is_sound($node, 'wordy_search', 'pieces: sound');

my $gate = $node->background_psql('postgres');

# Starts a build, and returns when it and its two workers have come to the gate.
sub build_up_to_gate
{
	my ($errors, $command) = @_;

	$gate->query_safe('SELECT pg_advisory_lock(1)');

	my $build = start_command($node, $errors, $PARALLEL, $command);

	wait_until($node, "count(*) = 3 FROM pg_locks WHERE locktype = 'advisory' AND NOT granted");
	return $build;
}

for my $how ('', 'CONCURRENTLY')
{
	sql($node, 'DROP INDEX t_search');

	my $build = build_up_to_gate(\my $errors, "CREATE INDEX $how t_search ON t USING forage (body, gate(id))");

	is( sql($node, 'SELECT phase, blocks_done BETWEEN 1 AND blocks_total FROM pg_stat_progress_create_index'),
		'building index: inverting rows|t', "parallel $how: progress");
	$gate->query_safe('SELECT pg_advisory_unlock(1)');
	$build->finish;
	is($errors, '', "parallel $how: no error");
	is_as_before("parallel $how");
}

sql($node, q{
	CREATE UNLOGGED TABLE unlogged AS SELECT 'before' AS body;
	CREATE INDEX unlogged_search ON unlogged USING forage (body);
	CREATE TABLE two_phase (body text);
	CREATE INDEX two_phase_search ON two_phase USING forage (body);
	BEGIN; INSERT INTO two_phase VALUES ('solar kept'); PREPARE TRANSACTION 'kept';
	BEGIN; INSERT INTO two_phase VALUES ('solar undone'); PREPARE TRANSACTION 'undone'});

my $doomed = build_up_to_gate(\my $lost, 'REINDEX INDEX t_search');

crash($node);
$doomed->finish;
$gate->{run}->kill_kill;
is_as_before('a crash in a build');
sql($node, "INSERT INTO unlogged VALUES ('after')");
is(agree($node, "SELECT body FROM unlogged WHERE body @@@ 'before OR after'"), '(after)', 'an unlogged index starts afresh');
is(agree($node, "SELECT count(*) FROM two_phase WHERE body @@@ 'solar'"), '(0)', 'prepared rows are not seen');
sql($node, "VACUUM two_phase; COMMIT PREPARED 'kept'; ROLLBACK PREPARED 'undone'");
is(agree($node, "SELECT body FROM two_phase WHERE body @@@ 'solar'"), '("solar kept")', 'until they are committed');

my $script = $node->basedir . '/writes.sql';

sql($node, 'DROP INDEX t_search; DELETE FROM t WHERE id > 20000; ALTER TABLE t ADD PRIMARY KEY (id); VACUUM FULL t');
append_to_file($script, q{
	\set id random(1, 30000)
	INSERT INTO t VALUES (:id, 'w7 w8') ON CONFLICT (id) DO UPDATE SET body = 'w7 ' || t.body;
	UPDATE t SET note = :id WHERE id = :id + 1;
	DELETE FROM t WHERE id = :id + 2;});

my $writers = IPC::Run::start([ qw(pgbench -n -c 3 -T 600 -f), $script, $node->connstr('postgres') ], '>', '/dev/null', '2>&1');

wait_until($node, 'max(id) > 20000 FROM t');
for my $command ('CREATE INDEX CONCURRENTLY t_search ON t USING forage (body)', ('REINDEX INDEX CONCURRENTLY t_search') x 3)
{
	sql($node, $command);
	is_sound($node, 't_search', "under writes: $command");
}

# A row has one index all the while, even as one replaces another.
append_to_file("$script.read", "SELECT count(*) FROM t WHERE (t @@@ 'x7') IS TRUE AND id < 10");

my $readers = IPC::Run::start([ qw(pgbench -n -M prepared -c 2 -T 600 -f), "$script.read", $node->connstr('postgres') ],
	'>', '/dev/null', '2>&1');

sql($node, 'DELETE FROM t WHERE id > 100;' . 'REINDEX INDEX CONCURRENTLY t_search;' x 20);
$readers->kill_kill;
unlike(slurp_file($node->logfile), qr/ERROR: .*forage index/, 'readers meet no error meanwhile');
is(sql($node, "SELECT count(*) FROM pg_stat_activity WHERE query ~ '^(INSERT|UPDATE|DELETE)'"), 3, 'the writers met no error');
$writers->kill_kill;

done_testing();
