# 500 content sources of 500 start addresses each are added, crawled and deleted.
use strict;
use warnings;

use Forage::Crawl qw(make_folder write_files);
use Forage::Test qw(start_node);
use Test::More;

my $node = start_node('main', 'max_wal_size = 2GB', 'shared_buffers = 256MB');
my $top = make_folder();

sub sql { return $node->safe_psql('postgres', shift) }

write_files($top, map { ("$_.txt" => "number $_") } 1 .. 500);
sql("INSERT INTO forage.content_sources (name, start_addresses)
	SELECT s, ARRAY(SELECT 'file://$top/' || a || '.txt' FROM generate_series(1, 500) a)
	FROM generate_series(1, 500) s");
for (1 .. 5)
{
	last if $node->poll_query_until('postgres', "SELECT bool_and(state = 'idle') FROM forage.crawl_status");
}
is(sql('SELECT count(*), min(items), max(items), sum(errors) FROM forage.crawl_status'), '500|500|500|0',
	'every address of every source is crawled');
is(sql("SELECT count(DISTINCT source) FROM forage.search('321', max_results => 1000)"), 500, 'and is searchable');
is(sql("SELECT count(*) FILTER (WHERE indexed) FROM forage.why('$top/7.txt'); TABLE forage.health"), 500,
	'forage.why knows them all, and nothing needs attention');
sql('DELETE FROM forage.content_sources');
is(sql('SELECT count(*) FROM forage.items'), 0, 'deleting them removes their items');

done_testing();
