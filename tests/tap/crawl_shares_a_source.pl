# Several gatherers store one source at once, beside changes to its files, its readers and its rules.
use strict;
use warnings;

use Forage::Crawl qw(make_folder write_files add_source crawl items);
use Forage::Test qw(start_node seed_random);
use Test::More;
use Time::HiRes ();

my $node = start_node('main');
my $top = make_folder();
my $url = "file://$top/";

sub sql { return $node->safe_psql('postgres', shift) }

seed_random();
my $filler = join ' ', map { "word$_" } 1 .. 100;
my %files = map { ('d' . $_ % 7 . "/$_.txt" => "first $filler") } 1 .. 9000;
write_files($top, %files);

# Storing takes long enough for the gatherers to overlap, and notes when each was at it.
sql(q{UPDATE forage.crawler_settings SET gatherers = 3;
	CREATE TABLE stored (pid integer, during tstzrange);
	CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$
		DECLARE began timestamptz := clock_timestamp();
		BEGIN
			PERFORM pg_sleep(count(*) * 0.0005) FROM added;
			INSERT INTO public.stored VALUES (pg_backend_pid(), tstzrange(began, clock_timestamp()));
			RETURN NULL;
		END $$;
	CREATE TRIGGER note AFTER INSERT ON forage.items REFERENCING NEW TABLE AS added EXECUTE FUNCTION note()});
add_source($node, 'share', [$url], continuous => 'true');
ok($node->poll_query_until('postgres',
		'SELECT EXISTS (SELECT FROM stored a JOIN stored b ON a.pid < b.pid AND a.during && b.during)'),
	'gatherers store items of one source at the same time');

my @names = sort keys %files;
for my $round (1 .. 8)
{
	for my $name (map { $names[ rand @names ] } 1 .. 30)
	{
		if (rand() < 0.3) { unlink "$top/$name"; delete $files{$name} }
		else { write_files($top, $name => $files{$name} = "round $round") }
	}
	sql("UPDATE forage.content_sources SET readers = '{gid:$round}'") if $round % 3 == 0;
	sql("INSERT INTO forage.crawl_rules (pattern, action) VALUES ('*/d3', 'exclude')") if $round == 4;
	Time::HiRes::sleep(0.2);
}
delete @files{ grep { /^d3/ } @names };
crawl($node, 'share');
$node->poll_query_until('postgres', "SELECT state = 'idle' AND changes_waiting = 0 FROM forage.crawl_status");

is_deeply(items($node, $url), \%files, 'each item is there once, as it was last saved');
is(sql('SELECT items FROM forage.crawl_status'), scalar keys %files, 'and is counted once');
is(sql('SELECT DISTINCT entries FROM forage.items JOIN forage.acls a ON a.id = acl_id'), '{+gid:6}',
	'none keeps earlier readers');
is(sql("SELECT count(*) FROM forage.search('first', max_results => 10000)"),
	scalar(grep { /^first/ } values %files), 'the index agrees');
unlike(PostgreSQL::Test::Utils::slurp_file($node->logfile), qr/ERROR/, 'and nobody met an error');

done_testing();
