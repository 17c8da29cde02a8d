# Runs forage-gatherer as real processes, and crawls that can be held in their middle.
package Forage::Components;

use strict;
use warnings;

use Exporter qw(import);
use Forage::Crawl qw(make_folder write_files add_source items wait_until);
use POSIX ();
use PostgreSQL::Test::Utils;
use Test::More;

our @EXPORT_OK = qw(prepare_components spawn_component start_component signal_component stop_component
  component_log await_value prepare_held_crawls begin_held_crawl release_crawl is_indexed_once);

my (%pids, %logs);

# Leaves all gathering to components, which sign in as "crawler".
sub prepare_components
{
	my ($node) = @_;

	$node->safe_psql('postgres',
		'CREATE ROLE crawler LOGIN IN ROLE forage_gatherer; UPDATE forage.crawler_settings SET gatherers = 0');
}

sub await_value
{
	my ($node, $query, $expected) = @_;

	return $node->poll_query_until('postgres', $query, $expected // 't');
}

# The child calls "launch" with the command, if that is given.
sub spawn_component
{
	my ($name, $conninfo, $launch) = @_;
	my @command = ('forage-gatherer', '--name', $name, '--database', $conninfo);

	$logs{$name} = "$PostgreSQL::Test::Utils::log_path/component_$name.log";
	open my $log, '>', $logs{$name} or die "$logs{$name}: $!\n";
	$pids{$name} = fork // die "could not fork: $!\n";
	if ($pids{$name} == 0)
	{
		POSIX::dup2(fileno $log, 2);
		$launch ? $launch->(@command) : exec @command;
		POSIX::_exit(127);
	}
	close $log;
	return $pids{$name};
}

# Returns its pid, once it has joined.
sub start_component
{
	my ($node, $name, $more, $launch) = @_;
	my $pid = spawn_component($name, $node->connstr('postgres') . ' user=crawler ' . ($more // ''), $launch);

	wait_until(sub { component_log($name) =~ /joined/ }) or die "$name did not join: @{[ component_log($name) ]}\n";
	return $pid;
}

sub component_log
{
	my ($name) = @_;

	return slurp_file($logs{$name});
}

sub signal_component
{
	my ($name, $signal) = @_;

	kill $signal, $pids{$name} or die "could not signal $name: $!\n";
}

# Returns its wait status. The signal 0 waits for it to end by itself.
sub stop_component
{
	my ($name, $signal) = @_;

	signal_component($name, $signal // 'TERM');
	waitpid delete $pids{$name}, 0;
	return $?;
}

# Each process reads 100 documents, and no more for as long as its own file has the date 0.
# A component that never goes idle keeps the process for its next crawl, so a release resets the count.
my $filter = <<'END';
#!/usr/bin/perl
sub field { "$_[0] " . length($_[1]) . "\n$_[1]\n" }
$| = 1;
while (my ($kind, $length) = split ' ', <STDIN>) {
	read STDIN, my $frame, $length + 1;
	if ($kind eq 'setup') { print field(ready => ''); next }
	$count++;
	select undef, undef, undef, 0.02 while $count > 100 && !(stat $0)[9];
	$count = 0 if (stat $0)[9];
	my ($id, $text) = $frame =~ /^id \d+\n(\d+).*\ncontent \d+\n([^\n]*)/s;
	print field(result => field(id => $id) . field(outcome => 'text') . field(text => $text));
}
END

# More than one gatherer claims at once, so two must share them.
my %files = map { ("$_.txt" => "common text $_") } 1 .. 2400;
my $top;

# The table "writes" has a row for each time that an item is written.
sub prepare_held_crawls
{
	my ($node) = @_;

	$top = make_folder();
	write_files($top, filter => $filter);
	write_files("$top/files", %files);
	chmod 0755, "$top/filter";
	$node->safe_psql('postgres', qq{
		UPDATE forage.crawler_settings SET filter_processes = 1;
		INSERT INTO forage.filters VALUES ('text/plain', '$top/filter');
		CREATE TABLE writes (url text, pid integer DEFAULT pg_backend_pid());
		CREATE FUNCTION note_write() RETURNS trigger LANGUAGE plpgsql
			AS 'BEGIN INSERT INTO public.writes VALUES (NEW.url); RETURN NULL; END';
		CREATE TRIGGER note_write AFTER INSERT OR UPDATE ON forage.items
			FOR EACH ROW EXECUTE FUNCTION note_write()});
}

# Returns once so many components have each stored some items, and have more in hand.
sub begin_held_crawl
{
	my ($node, $components) = @_;

	utime 0, 0, "$top/filter";
	$node->safe_psql('postgres', 'DELETE FROM forage.content_sources; DELETE FROM writes');
	add_source($node, 'files', ["file://$top/files"], filter_timeout => '1 hour');
	await_value($node, 'SELECT count(*) FROM forage.components
		WHERE claimed > 0 AND pid IN (SELECT pid FROM writes)', $components) or die "the crawl was not held\n";
}

sub release_crawl
{
	utime 1, 1, "$top/filter";
}

sub is_indexed_once
{
	my ($node, $name) = @_;
	my $count = keys %files;

	ok(await_value($node, "SELECT state = 'idle' FROM forage.crawl_status"), "$name: the crawl ends");
	is_deeply(items($node, "file://$top/files/"), \%files, "$name: every item is there, with its text");
	is( $node->safe_psql('postgres', "SELECT (SELECT count(*) FROM writes), items, errors,
			forage.search_page('common') -> 'total' FROM forage.crawl_status"),
		"$count|$count|0|$count", "$name: each was written, counted and indexed once");
}

END
{
	local $? = 0;
	stop_component($_, 'KILL') for keys %pids;
}

1;
