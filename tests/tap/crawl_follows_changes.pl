# A continuous crawl follows changes with no crawl being asked for, and waits behind none.
use strict;
use warnings;

use File::Path qw(remove_tree);
use Forage::Crawl qw(make_folder write_files add_source items wait_until);
use Forage::Daemons qw(start_nginx);
use Forage::Test qw(start_node seed_random);
use PostgreSQL::Test::Utils qw(slurp_file);
use Test::More;
use Time::HiRes ();

my $node = start_node('main');
my $top = make_folder();
my $root = "$top/above/share";
my $url = "file://$root/";

sub sql { return $node->safe_psql('postgres', shift) }
sub await { return $node->poll_query_until('postgres', shift) }

sub follows
{
	my ($expected, $name, $prefix, $expression) = @_;
	my $got;

	wait_until(sub { Test::More::eq_hash($got = items($node, $prefix // $url, $expression), $expected) });
	is_deeply($got, $expected, $name);
}

sub await_watching
{
	await("SELECT continuous = 'watching' AND state = 'idle' AND kind = 'cleanup'
		FROM forage.crawl_status WHERE source = 'share'") or die "the share is not being watched\n";
}

my %files = ('a.txt' => 'alpha', 'old/b.txt' => 'bravo', 'old/deep/c.txt' => 'charlie');
write_files($root, %files);
add_source($node, 'share', [$url], continuous => 'true', poll_every => '1 second');
await_watching();
is(sql('SELECT next_crawl - finished FROM forage.crawl_status'), '04:00:00', 'a clean-up is due in four hours');
my $crawls = sql('SELECT count(*) FROM forage.crawl_history');

my %saved = ('a.txt' => 'ALPHA', 'two words.txt' => 'new', 'new/er/d.txt' => 'delta');
write_files($root, %saved);
%files = (%files, %saved);
$files{'two%20words.txt'} = delete $files{'two words.txt'};
follows(\%files, 'saved files and new folders are found');

write_files($root, '.a.tmp' => $files{'a.txt'} = 'replaced');
rename "$root/.a.tmp", "$root/a.txt";
rename "$root/old", "$root/new/moved";
unlink "$root/two words.txt";
%files = map { s{^old}{new/moved}r => $files{$_} } grep { !/^two/ } keys %files;
follows(\%files, 'so are replacements, moves and deletions');
write_files($root, 'new/moved/deep/c.txt' => $files{'new/moved/deep/c.txt'} = 'CHARLIE');
follows(\%files, 'a folder that has moved is still watched');

my $is_open = "(SELECT parent IS NULL AND entries = '{+everyone}' FROM forage.acls a WHERE a.id = acl_id)";
chmod 0700, "$root/new";
follows({ map { $_ => /^new/ ? 'false' : 'true' } keys %files }, 'permissions of a folder', $url, $is_open);
chmod 0700, "$top/above";
follows({ map { $_ => 'false' } keys %files }, 'and of one above the start address', $url, $is_open);
chmod 0755, "$top/above", "$root/new";

seed_random();
for my $step (1 .. 300)
{
	my $folder = join '/', 'random', map { int rand 3 } 0 .. rand 3;
	my $choice = rand;

	if ($choice < 0.7) { write_files($root, "$folder/f" . int(rand 4) => $step) }
	elsif ($choice < 0.8) { unlink "$root/$folder/f" . int rand 4 }
	elsif ($choice < 0.95) { rename "$root/$folder", "$root/random/" . int(rand 3) . '/' . int rand 3 }
	else { remove_tree("$root/$folder") }
	Time::HiRes::sleep(rand 0.02);
}
my @on_disk = grep { -f } glob join ' ', map { "$root/random" . '/*' x $_ } 1 .. 12;
follows({ map { s{^$root/random/}{}r => slurp_file($_) } @on_disk }, 'random changes, made in a hurry',
	"${url}random/");
remove_tree("$root/random");
follows(\%files, 'and their removal');
is(sql('SELECT count(*) FROM forage.crawl_history'), $crawls, 'no crawl ran for any of that');

sql("SELECT forage.pause_crawl('share')");
write_files($root, 'paused.txt' => 'paused');
ok(await('SELECT changes_waiting > 0 FROM forage.crawl_status'), 'the queue collects during a pause');
is_deeply(items($node, $url), \%files, 'but nothing is fetched');
sql("SELECT forage.resume_crawl('share')");
$files{'paused.txt'} = 'paused';
follows(\%files, 'until it is resumed');

rename $root, "$top/away";
mkdir $root;
ok(await("SELECT count(*) = 1 FROM forage.health WHERE problem = 'unreachable'"), 'an outage is noticed');
is_deeply(items($node, $url), \%files, 'and deletes nothing');
write_files("$top/away", 'meanwhile.txt' => $files{'meanwhile.txt'} = 'meanwhile');
rmdir $root;
rename "$top/away", $root;
follows(\%files, 'what changed meanwhile is found afterwards');
await_watching();
ok(await('SELECT count(*) = 0 FROM forage.health'), 'and all is well again');

$node->stop('immediate');
write_files($root, 'down.txt' => $files{'down.txt'} = 'down');
$node->start;
sql("SELECT count(*) FROM forage.search('down')");
follows(\%files, 'so is what changed while the server was down');
await_watching();

# The watcher is held still while more happens than the kernel keeps events for.
my $gatherer = sql('SELECT pid FROM forage.crawls JOIN forage.leases ON id = watcher');
my @children = split ' ', slurp_file("/proc/$gatherer/task/$gatherer/children");
kill 'STOP', @children;
utime undef, undef, "$root/a.txt", "$root/down.txt"
  for 0 .. slurp_file('/proc/sys/fs/inotify/max_queued_events') / 2;
write_files($root, 'lost/e.txt' => $files{'lost/e.txt'} = 'lost');
kill 'CONT', @children;
follows(\%files, 'when events are lost, the folders are gone through again');
write_files($root, 'lost/e.txt' => $files{'lost/e.txt'} = 'found');
follows(\%files, 'and new ones among them are watched');
await_watching();

# inotify tells nothing of a write through a link that lies outside.
link "$root/a.txt", "$top/link";
write_files($top, link => 'unseen');
sql("SELECT forage.recrawl('$root/a.txt')");
follows({ %files, 'a.txt' => 'unseen' }, 'forage.recrawl reads one URL');
write_files($top, link => $files{'a.txt'} = 'missed');
sql("UPDATE forage.content_sources SET cleanup_every = '1 second'");
follows(\%files, 'the clean-up crawl finds what was missed');
sql('UPDATE forage.content_sources SET cleanup_every = DEFAULT');

write_files($top, filter => "#!/bin/sh\nprintf 'ready 0\\n\\n'\nexec sleep 1000\n");
chmod 0755, "$top/filter";
sql("UPDATE forage.content_sources SET continuous = false, filter_timeout = '1 hour';
	INSERT INTO forage.filters (media_type, program) VALUES ('application/postscript', '$top/filter')");
await("SELECT state = 'idle' AND continuous IS NULL FROM forage.crawl_status");
write_files($root, 'stuck.ps' => "%!PS-Adobe-3.0\n");

# In one transaction, or a clean-up could begin first and be the crawl that sticks.
sql("BEGIN; UPDATE forage.content_sources SET continuous = true; SELECT forage.start_crawl('share', 'full'); COMMIT");
await("SELECT continuous = 'watching' AND kind = 'full' AND done = found - 1 AND done > 5 FROM forage.crawl_status");
write_files($root, 'urgent.txt' => $files{'urgent.txt'} = 'urgent');
follows(\%files, 'a change does not wait for a crawl');
is(sql('SELECT state, kind FROM forage.crawl_status'), 'crawling|full', 'which is still running');

my $port = PostgreSQL::Test::Cluster::get_free_port();
my $site = "http://127.0.0.1:$port/";
write_files("$top/site", 'index.html' => 'home<a href="a.html"></a>', 'a.html' => 'alpha');
start_nginx($port, "root $top/site;");
add_source($node, 'site', [$site], continuous => 'true', poll_every => '1 second');
follows({ '' => 'home', 'a.html' => 'alpha' }, 'a site is crawled', $site);

# The gatherer has work in hand for the share, and cannot store it.
my ($input, $output) = ("BEGIN; UPDATE forage.content_sources SET priority = 1 WHERE name = 'share';\n\\echo locked\n", '');
my $editor = IPC::Run::start([ 'psql', '-Xq', '-d', $node->connstr('postgres') ], \$input, \$output);
$editor->pump until $output =~ /locked/;
write_files($root, 'locked.txt' => $files{'locked.txt'} = 'locked');
write_files("$top/site", 'a.html' => 'changed<a href="b.html"></a>', 'b.html' => 'bravo');
follows({ '' => 'home', 'a.html' => 'changed', 'b.html' => 'bravo' },
	'and then polled, even while a transaction is changing another source', $site);
is(sql("SELECT continuous, kind FROM forage.crawl_status WHERE source = 'site'"), 'polling|full', 'with no crawl');
$input = "COMMIT;\n";
$editor->finish;
follows(\%files, 'that source goes on after the commit');

done_testing();
