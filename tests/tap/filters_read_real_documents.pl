# Documents that other people's programs saved are found by their phrases, titles and authors.
#
# $FORAGE_DOCUMENTS is a folder with "files" and "expected.tsv", whose columns are a file, a kind
# of fact and its value. They are not ours to distribute, so without them this is skipped.
use strict;
use warnings;

use File::Copy qw(copy);
use Forage::Crawl qw(make_folder add_source crawl);
use Forage::Test qw(start_node sql_literal);
use PostgreSQL::Test::Utils;
use Test::More;

my $documents = $ENV{FORAGE_DOCUMENTS} // '';
plan skip_all => 'FORAGE_DOCUMENTS names no documents' unless -r "$documents/expected.tsv";

my $node = start_node('main');
my $folder = make_folder();
my (undef, @rows) = map { [ split /\t/ ] } split /\n/, slurp_file("$documents/expected.tsv");

copy($_, $folder) or die "$_: $!\n" for glob "$documents/files/*";
add_source($node, 'documents', ["file://$folder"]);
crawl($node, 'documents');

my $facts = join ', ', map { '(' . join(', ', map { sql_literal($_) } @$_[ 0 .. 2 ]) . ')' } @rows;
my @misses = split /\n/, $node->safe_psql('postgres', <<"END");
	SELECT file, kind, value
	FROM (VALUES $facts) fact (file, kind, value)
	LEFT JOIN forage.items item ON item.url = 'file://$folder/' || file
	WHERE CASE kind
		WHEN 'phrase' THEN item.id IN (SELECT id FROM forage.search('"' || value || '"', 1000))
		WHEN 'title' THEN item.title = value
		WHEN 'author' THEN strpos(item.author, value) > 0
		WHEN 'encrypted' THEN item.partial
			AND item.id IN (SELECT id FROM forage.search('"' || file || '"', 1000))
			AND EXISTS (SELECT FROM forage.crawl_log l WHERE l.url = item.url AND message ~ 'encrypted')
		END IS NOT TRUE
END

diag("missed: $_") for @misses;
cmp_ok(1 - @misses / @rows, '>=', 0.97, sprintf '%d of %d facts hold', @rows - @misses, scalar @rows);

done_testing();
