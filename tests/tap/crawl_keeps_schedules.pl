# Crawls begin when they are due, can be paused and stopped, and tell how they went.
use strict;
use warnings;

use Forage::Crawl qw(make_folder write_files add_source crawl items);
use Forage::Test qw(start_node);
use Test::More;

my $node = start_node('main');
my $top = make_folder();
my $url = "file://$top/share/";

sub sql { return $node->safe_psql('postgres', shift) }
sub await { return $node->poll_query_until('postgres', shift) }
sub why { return sql("SELECT indexed, reason FROM forage.why('" . shift() . "')") }
sub history { return sql("SELECT string_agg(kind || ' ' || outcome, ', ' ORDER BY started) FROM forage.crawl_history") }

write_files("$top/share", map { ("$_.txt" => $_) } 1 .. 6);
add_source($node, 'share', [$url]);
await("SELECT state = 'idle' FROM forage.crawl_status");
is(sql('SELECT kind, outcome, done, added, items FROM forage.crawl_history'), 'full|completed|8|6|6',
	'the history has the first crawl');
is(sql('SELECT fresh_as_of = started, per_second > 0 FROM forage.crawl_status; TABLE forage.health'),
	't|t', 'the source is fresh, and nothing needs attention');

sql('UPDATE forage.content_sources SET crawl_every = NULL');
ok(await("SELECT count(*) = 0 FROM pg_stat_activity WHERE backend_type = 'forage gatherer'"),
	'with no schedule there is no gatherer');
sql("INSERT INTO forage.crawl_schedules (source, kind, at, time_zone)
	VALUES ('share', 'full', (now() + '2 s') AT TIME ZONE 'Asia/Tokyo', 'Asia/Tokyo')");
ok(await('SELECT count(*) = 2 FROM forage.crawl_history'), 'a schedule starts a crawl');
is( sql("SELECT kind, started > since + '1.9 s', next_crawl = since + '1 day 2 s'
		FROM (SELECT since FROM forage.crawl_schedules) s, forage.crawl_status"),
	'full|t|t', 'of its kind, at its time, and then the next day');
sql("UPDATE forage.crawl_schedules SET kind = 'incremental', at = '00:00', every = '1 second'");
ok(await("SELECT count(*) >= 2 FROM forage.crawl_history WHERE kind = 'incremental'"), 'it may repeat');
sql('DELETE FROM forage.crawl_schedules');
ok(await("SELECT state = 'idle' AND next_crawl IS NULL FROM forage.crawl_status"), 'until it is deleted');

write_files($top, filter => "#!/bin/sh\nprintf 'ready 0\\n\\n'\nexec sleep 1000\n");
chmod 0755, "$top/filter";
write_files("$top/share", 'stuck.ps' => "%!PS-Adobe-3.0\n");
sql("INSERT INTO forage.filters (media_type, program) VALUES ('application/postscript', '$top/filter');
	UPDATE forage.crawler_settings SET log_retention = '0';
	UPDATE forage.content_sources SET filter_timeout = '1 hour'");
await("SELECT state = 'crawling' AND done = found - 1 AND done > 1 FROM forage.crawl_status");
is(why("${url}stuck.ps"), 'f|it is queued to be fetched; it has not been fetched yet', 'forage.why knows the queue');
my $errors = '';
my $waiter = IPC::Run::start([ 'psql', '-Xq', '-d', $node->connstr('postgres'), '-c', "CALL forage.crawl('share')" ],
	'2>', \$errors);
sql("SELECT forage.pause_crawl('share')");
$waiter->pump until $errors =~ /is paused/;
is(sql('SELECT state FROM forage.crawl_status; SELECT problem FROM forage.health'), "paused\npaused",
	'a crawl can be paused');
sql("SELECT forage.resume_crawl('share')");
is(sql('SELECT state, done = found - 1 FROM forage.crawl_status'), 'crawling|t', 'and goes on from where it was');
sql("SELECT forage.stop_crawl('share')");
$waiter->finish;
like($errors, qr/ERROR: +the crawl of "share" was stopped/, 'whoever waits for one that is stopped is told');
is(sql('SELECT state, items FROM forage.crawl_status'), 'idle|6', 'its items stay');
is(history(), 'incremental stopped', 'and older crawls have left the history after log_retention');

sql("UPDATE forage.content_sources SET filter_timeout = '1 s'; UPDATE forage.crawler_settings SET log_retention = DEFAULT");
await("SELECT state = 'idle' FROM forage.crawl_status");
like(why("${url}stuck.ps"), qr/^t\|it is in the index; partial: .*time limit/, 'the next crawl does what was left');
is(sql('SELECT bottleneck FROM forage.crawl_bottlenecks'), 'filtering', 'and was held up by filtering');

write_files("$top/share", 'closed/a.txt' => 'closed');
chmod 0, "$top/share/closed", "$top/share/1.txt";
unlink "$top/share/2.txt";
crawl($node, 'share');
my %reasons = (
	"$top/share/3.txt" => qr/^t\|it is in the index$/,
	"${url}1.txt" => qr/^t\|it is in the index; refused: .*denied; nobody may read it$/,
	"${url}2.txt" => qr/^f\|removed at .*: its folder no longer lists it$/,
	"${url}closed/a.txt" => qr/^f\|the crawl ends at \Q${url}\Eclosed, refused: /,
	"${url}none.txt" => qr/^f\|no crawl has found it in its folder, as of /,
	$url => qr/^f\|it is a folder/,
	"file://$top/share2/a.txt" => qr/^f\|it is under the start address of no content source$/);
like(why($_), $reasons{$_}, "forage.why explains $_" =~ s/\Q$top//r) for sort keys %reasons;
is(sql("SELECT outcome, urls FROM forage.crawl_log_summary WHERE cause ~ 'denied'"), 'refused|2', 'the log by cause');
like(sql('SELECT problem, detail FROM forage.health'), qr/^refused\|.*1.txt and 1 more: .*denied$/, 'and in forage.health');
sql("UPDATE forage.crawler_settings SET log_retention = '0'");
crawl($node, 'share');
is(sql('SELECT DISTINCT outcome FROM forage.crawl_log ORDER BY 1'), "partial\nrefused",
	'retention drops removals, but not what still holds');

chmod 0, map { "$top/share/$_.txt" } 3 .. 6;
crawl($node, 'share');
sql("UPDATE forage.content_sources SET max_failures = 2, max_failure_age = '0'");
crawl($node, 'share') for 1 .. 3;
is(keys %{ items($node, $url) }, 6, 'no item leaves for failing while most of its source does');
chmod 0644, map { "$top/share/$_.txt" } 3 .. 6;
crawl($node, 'share') for 1, 2;
ok(!exists items($node, $url)->{'1.txt'}, 'one that fails alone leaves after max_failures');
chmod 0755, "$top/share/closed";

write_files("$top/share", 'asked/for/new.txt' => 'new');
sql("SELECT forage.recrawl('${url}asked/for/new.txt')");
ok(await("SELECT count(*) = 1 FROM forage.items WHERE body = 'new'"), 'forage.recrawl finds a URL that is new');

sql("UPDATE forage.content_sources SET crawl_every = '1 hour';
	UPDATE forage.crawls SET fresh_as_of = fresh_as_of - interval '4 hours'");
is(sql("SELECT source FROM forage.health WHERE problem = 'stale'"), 'share', 'a stale source needs attention');

sql('DELETE FROM forage.content_sources; UPDATE forage.crawler_settings SET max_crawls = 1, log_retention = DEFAULT');
sql("INSERT INTO forage.content_sources (name, start_addresses, priority)
	SELECT p, '{${url}3.txt}', p FROM unnest('{1,3,2}'::int[]) p");
await('SELECT count(*) = 3 FROM forage.crawl_history');
is(sql("SELECT string_agg(source, ' ' ORDER BY started) FROM forage.crawl_history"), '3 2 1',
	'sources that wait begin in the order of their priority');

done_testing();
