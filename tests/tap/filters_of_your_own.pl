# Commands as filters, the choice by extension, and reading again when a filter changes.
use strict;
use warnings;

use Forage::Crawl qw(make_folder write_files add_source crawl items crawl_log);
use Forage::Test qw(start_node sql_literal);
use Test::More;

my $node = start_node('main');
my $top = make_folder();
my $url = "file://$top/files/";

sub sql
{
	my ($statements) = @_;

	return $node->safe_psql('postgres', $statements);
}

sub complaint
{
	my ($statements) = @_;
	my (undef, undef, $error) = $node->psql('postgres', $statements);

	return $error;
}

sub add_command
{
	my ($type, $extension, @command) = @_;

	sql(sprintf "INSERT INTO forage.filters (media_type, extensions, command) VALUES ('%s', '{%s}', ARRAY[%s])",
		$type, $extension, join ', ', map { sql_literal($_) } @command);
}

# Crawls, and returns the names of the files that were read. Reading one puts its size back.
sub read_by_crawl
{
	sql(q{UPDATE forage.items SET size = NULL});

	crawl($node, 'files');
	return sql(q{SELECT string_agg(properties ->> 'filename', ' ' ORDER BY url) FROM forage.items WHERE size IS NOT NULL});
}

write_files(
	"$top/files",
	'a.ps' => "%!PS\n(Hello) show\n",
	'b.B64' => 'SGVsbG8gd29ybGQ=',
	'c.b64' => '<!DOCTYPE html><html><body>A page</body></html>',
	'd.txt' => 'Plain',
	'e.bin' => "\0\1\2\3" x 100,
	'f.b64' => 'TGFyZ2Ug' x 200_000,
	'g.rtf' => '{\rtf1 Rich}');
sleep 2;
add_source($node, 'files', [$url], filter_timeout => '3 s');
crawl($node, 'files');
like(crawl_log($node, $url)->{'a.ps'}, qr{no filter reads its type, application/postscript}, 'unread at first');
is(read_by_crawl(), '', 'and not read again for nothing');

my $manual = PostgreSQL::Test::Utils::slurp_file('docs/filters.md');
is(sql(($manual =~ /^```sql\n(.*?)^```/ms)[0]), 'Hello world', "the manual's example runs");
is(read_by_crawl(), 'a.ps b.B64 d.txt e.bin f.b64', 'a crawl reads what the new filters may take');
my $items = items($node, $url, 'left(body, 11)');
is_deeply(
	[ @$items{qw(a.ps b.B64 c.b64 d.txt f.b64)} ],
	[ 'Hello', 'Hello world', 'A page', 'Plain', 'Large Large' ],
	'by type, or by extension unless the content tells');
is_deeply([ keys %{ crawl_log($node, $url) } ], ['e.bin'], 'and the log follows');

# The same row, with a program that is mended behind its back.
write_files($top, 'script.pl' => 'print "Half"; die "lost my place\n"');
sql("UPDATE forage.filters SET command = '{/usr/bin/perl, $top/script.pl}' WHERE media_type ~ 'postscript'");
is(read_by_crawl(), 'a.ps', 'a changed row reads its type alone');
is(items($node, $url)->{'a.ps'}, 'Half', 'a command that fails keeps its text');
is(crawl_log($node, $url)->{'a.ps'},
	'partial: the filter /usr/bin/perl exited with status 255: lost my place', 'and is logged with its complaint');
write_files($top, 'script.pl' => 'print "Whole"');
is(read_by_crawl(), '', 'a failure is not tried again');
sql("UPDATE forage.filters SET version = 2 WHERE media_type ~ 'postscript'");
is(read_by_crawl(), 'a.ps', 'until there is a new version');
is(items($node, $url, 'body || partial')->{'a.ps'}, 'Wholefalse', 'which mends it');

sql("UPDATE forage.filters SET version = version + 1 WHERE media_type = 'text/html'");
is(read_by_crawl(), 'c.b64 e.bin g.rtf', 'a new built-in filter reads containers and unknown types too');
sql("UPDATE forage.crawler_settings SET ocr = 'eng'");
is(read_by_crawl(), 'e.bin g.rtf', 'and so does turning OCR on');
sql("UPDATE forage.crawler_settings SET ocr = NULL; DELETE FROM forage.filters WHERE NOT built_in");
crawl($node, 'files');
is_deeply([ @{ items($node, $url) }{qw(a.ps b.B64)} ], [ '', 'SGVsbG8gd29ybGQ=' ], 'a deleted filter is undone');

# Each of these documents is a script for the shell.
add_command('text/x-script', 'run', '/bin/sh', '-c', 'exec sh', '', 'two words');
add_command('text/x-arguments', 'args', '/usr/bin/printf', '[%s]', '', 'two words', '$HOME;', '');
my $data = $node->data_dir;
write_files(
	"$top/files",
	'given.args' => 'x',
	'data.run' => "cat $data/PG_VERSION",
	'write.run' => "echo x > $top/written",
	'socket.run' => q{perl -MSocket -e 'socket S, AF_INET, SOCK_STREAM, 0 or die "$!\n"'},
	'signal.run' => 'kill -0 $PPID',
	'hang.run' => 'sleep 1000',
	'flood.run' => 'yes " " | tr -d "\n"',
	'seek.run' => "tail -c 4 /dev/stdin; exit\nend");
crawl($node, 'files');
my $log = crawl_log($node, $url);
is(items($node, $url)->{'given.args'}, '[][two words][$HOME;][]', 'arguments arrive as they are');
is(items($node, $url)->{'seek.run'}, 'end', 'the input is a file');
like($log->{"$_.run"}, qr/Permission denied|Operation not permitted/, "refused: $_") for qw(data write socket signal);
like($log->{'hang.run'}, qr{the filter /bin/sh was killed at its time limit}, 'a command that hangs');
like($log->{'flood.run'}, qr/over the limit of 10000000 characters/, 'and one that never stops writing');

my %refusals = (
	q{(media_type) VALUES ('a/b')} => qr/either a program or a command/,
	q{(media_type, program, command) VALUES ('a/b', '/bin/cat', '{/bin/cat}')} => qr/either a program or a command/,
	q{(media_type, command) VALUES ('a/b', '{cat}')} => qr/invalid command/,
	q{(media_type, command) VALUES ('a/b', '{}')} => qr/invalid command/,
	q{(media_type, command) VALUES ('a/b', '{/bin/cat, NULL}')} => qr/invalid command/,
	q{(media_type, command, extensions) VALUES ('a/b', '{/bin/cat}', '{tar.gz}')} => qr/invalid extensions/,
	q{(media_type, command, extensions) VALUES ('a/b', '{/bin/cat}', '{.RUN}')} => qr{text/x-script already has},
	q{(media_type, command) VALUES ('a/b', '{/no/such/program}')} => qr/WARNING: .* cannot find the filter/);
like(complaint("INSERT INTO forage.filters $_"), $refusals{$_}, "checked: $_") for sort keys %refusals;
like(
	complaint(
		q{CREATE ROLE keeper IN ROLE forage_admin, pg_write_all_data; SET ROLE keeper;
		  UPDATE forage.filters SET command = '{/bin/sh}' WHERE NOT built_in}),
	qr/only a superuser/,
	'nobody else may name a command');

done_testing();
