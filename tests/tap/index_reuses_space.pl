# Pages are used again, but not while a snapshot may still read them.
use strict;
use warnings;

use Forage::Index qw(start_with sql is_sound pages_in_use);
use Test::More;

my $node = start_with([], 'max_worker_processes = 0');
my $CHURN = "UPDATE t SET body = 'solar ' || md5(random()::text); VACUUM t; SELECT forage.merge('t_search');";
my $SEARCH = "SELECT id FROM t WHERE t @@@ 'solar' ORDER BY forage.score(t, 'solar') DESC, id";

sub size_after
{
	my ($commands) = @_;

	return sql($node, "$commands SELECT pg_relation_size('t_search')");
}

sql($node, q{
	CREATE TABLE t AS SELECT i AS id, 'solar' AS body FROM generate_series(1, 2000) i;
	CREATE INDEX t_search ON t USING forage (body, id)});

my $steady = size_after($CHURN x 10);

cmp_ok(size_after($CHURN x 40), '<=', 1.1 * $steady, 'the size levels off');

# Each round retires two blobs or more, so the metapage's list of 72 overflows.
my $reader = $node->background_psql('postgres');

$reader->query_safe("BEGIN; SET enable_seqscan = off; SET enable_sort = off; DECLARE c CURSOR FOR $SEARCH; MOVE 1 c");
size_after("UPDATE t SET body = 'wind' WHERE id > 100;");

my $held = size_after("INSERT INTO t SELECT 0, repeat('x ', 20000); SELECT forage.merge('t_search');" x 100);

cmp_ok($held, '>', 2 * $steady, 'a snapshot holds pages back');
is($reader->query_safe('FETCH ALL c'), join("\n", 2 .. 2000), 'its scan reads them');
$reader->quit;
sql($node, 'DELETE FROM t WHERE id = 0');
cmp_ok(size_after($CHURN x 60), '<=', 1.05 * $held, 'they are used again after it');
cmp_ok(pages_in_use($node, 't', 't_search'), '<', $steady / 8192, 'none has leaked');
is_sound($node, 't_search', 'the index is sound');

done_testing();
