# Random searches give the same rows and scores under every plan, whatever the index consists of.
use strict;
use warnings;

use Forage::Index qw(start_with sql is_sound);
use Forage::Test qw(seed_random);
use Test::More;

my $searches = 40;
my $node = start_with([qw(documents queries)], "timezone = 'America/New_York'");

seed_random();

# Makes a change, sees that the index then has such parts, and compares searches.
sub compare_after
{
	my ($name, $change, $parts) = @_;

	sql($node, 'SELECT setseed(' . rand() . "); $change");
	like(sql($node, "SELECT parts_of('docs_search')"), $parts, "$name: the parts");

	my (undef, $found, $error) = $node->psql('postgres',
		'SELECT setseed(' . rand() . ');' . "SELECT compare_plans();\n" x $searches);

	is($error, '', "$name: all plans agree");
	cmp_ok($found =~ tr/t//, '>=', $searches / 20, "$name: searches found rows");
	is_sound($node, 'docs_search', "$name: the index is sound");
	return;
}

sql($node, 'ALTER INDEX docs_search SET (auto_merge = off)');
compare_after('pending rows', 'SELECT add_docs(30); SELECT add_docs(3)', qr/^pending 33$/);
compare_after('a build', 'SELECT add_docs(9000); REINDEX INDEX docs_search; VACUUM ANALYZE docs',
	qr/^master 9033$/);
compare_after(
	'shadows and rows that no snapshot sees', q{
	SELECT add_docs(1500);
	BEGIN; SELECT add_docs(400); ROLLBACK;
	UPDATE docs SET body = random_words(400), small = 7 WHERE id % 13 = 0;
	UPDATE docs SET unindexed = 3 WHERE id % 17 = 0;
	DELETE FROM docs WHERE id % 7 = 0 OR id BETWEEN 2000 AND 3000;
	SELECT add_docs(5)}, qr/^master 9033, shadow 1500, shadow \d+, pending \d+$/);
compare_after(
	'deletions, with other weights and languages', q{
	VACUUM docs;
	ALTER INDEX docs_search SET (weights = 'title=0.5, body=2', languages = 'german');
	SELECT add_docs(1000); SELECT add_docs(5)}, qr/^master \d+-\d+, shadow \d+-\d+.*pending 5$/);
compare_after('a merge', "SELECT forage.merge('docs_search'); VACUUM docs", qr/^master \d+$/);

done_testing();
