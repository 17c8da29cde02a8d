# With no autovacuum and no worker, a million one-row commits leave few segments, and the work for
# a commit levels off. So does the size, when the same rows are updated again and again.
use strict;
use warnings;

use Forage::Index qw(start_with sql agree is_sound);
use List::Util qw(max);
use Test::More;

my $node = start_with([], 'max_worker_processes = 0', 'synchronous_commit = off');
my (@segments, @log_bytes, @sizes);

sql($node, q{
	CREATE TABLE t (id int, body text);
	CREATE INDEX t_search ON t USING forage (body, id);
	CREATE PROCEDURE add_rows(first int, count int) LANGUAGE plpgsql AS $$
	BEGIN
		FOR i IN first .. first + count - 1 LOOP
			INSERT INTO t VALUES (i, 'solar w' || i % 1000 || ' x' || i);
			COMMIT;
		END LOOP;
	END $$});
for my $tenth (0 .. 9)
{
	my $start = $node->lsn('insert');

	sql($node, "CALL add_rows($tenth * 100000, 100000)");
	push @log_bytes, sql($node, "SELECT round((pg_current_wal_insert_lsn() - '$start') / 100000)");
	push @segments, sql($node, "SELECT count(*) FROM forage.segments('t_search')");
}
diag "each 100,000 commits: segments @segments; log bytes a commit @log_bytes";
cmp_ok(max(@segments), '<=', 20, 'segments stay few');
cmp_ok(max(@log_bytes), '<', 2 * $log_bytes[0], 'the work for a commit levels off');
is(agree($node, "SELECT count(*) FROM t WHERE body @@@ 'w7'"), '(1000)', 'the rows are found');
is_sound($node, 't_search', 'the index is sound');

sql($node, 'TRUNCATE t; CALL add_rows(0, 20000)');
for (1 .. 10)
{
	sql($node, "UPDATE t SET body = 'solar x' || random(); VACUUM t;" x 10);
	push @sizes, sql($node, "SELECT pg_relation_size('t_search') / 1024");
}
diag "each 10 updates of all rows: kB @sizes";
cmp_ok($sizes[-1], '<=', 1.1 * $sizes[1], 'the size levels off');

done_testing();
