# VACUUM can remove a row, and call its page all-visible, while a count that has the row is under
# way. The count must still be that of its snapshot.
use strict;
use warnings;

use Forage::Index qw(start_with sql);
use IPC::Run;
use PostgreSQL::Test::Utils qw(append_to_file);
use Test::More;

my $node = start_with([]);
my $script = $node->basedir . '/vacuum.sql';

# The phrase makes a count slow, and the rows that die come last in it.
sql($node, q{
	CREATE TABLE t (body text);
	CREATE INDEX t_search ON t USING forage (body) WITH (merge_threshold = 100);
	INSERT INTO t SELECT repeat('a x b y ', 2000) || 'a b' FROM generate_series(1, 3000);
	VACUUM t});
append_to_file($script, "BEGIN; INSERT INTO t VALUES ('a b'); SELECT FROM t WHERE body @@@ 'z'; ROLLBACK;
	VACUUM (INDEX_CLEANUP ON, TRUNCATE off) t;");
sql($node, 'ALTER DATABASE postgres SET enable_seqscan = off');

my $vacuums = IPC::Run::start([ qw(pgbench -n -T 600 -f), $script, $node->connstr('postgres') ], '>', '/dev/null', '2>&1');

is( sql($node, q{SELECT rows_by('custom', 'ForageCount', $$SELECT count(*) FROM t WHERE body @@@ '"a b"'$$);} x 15)
	  =~ s/\{\(3000\)\}\n?//gr,
	'', 'rows that were never committed are not counted');
$vacuums->kill_kill;
cmp_ok(sql($node, "SELECT vacuum_count FROM pg_stat_user_tables WHERE relname = 't'"), '>', 10, 'VACUUM ran meanwhile');

done_testing();
