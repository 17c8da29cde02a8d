# What the TAP tests of the index share.
package Forage::Index;

use strict;
use warnings;

use Carp qw(croak);
use Exporter qw(import);
use Forage::Test qw(start_node sql_literal);
use IPC::Run;
use PostgreSQL::Test::Utils qw(slurp_file);
use Test::More;

our @EXPORT_OK = qw(start_with sql error_of agree wait_until is_sound crash start_command pages_in_use);

# Starts a server, and loads tests/sql/plans.sql and the other files that are named.
sub start_with
{
	my ($files, @settings) = @_;
	my $node = start_node('main', 'autovacuum = off', 'restart_after_crash = on', @settings);

	sql($node, slurp_file("tests/sql/$_.sql")) for 'plans', @$files;
	return $node;
}

sub sql
{
	my ($node, $commands) = @_;

	return $node->safe_psql('postgres', $commands) =~ s/\A\n+|\n+\z//gr;
}

# What the commands print as errors, up to the first.
sub error_of
{
	my ($node, $commands) = @_;

	return ($node->psql('postgres', $commands))[2];
}

# The answer on which all plans agree, as in plans.sql.
sub agree
{
	my ($node, $query) = @_;

	return sql($node, 'SELECT agree(' . sql_literal($query) . ')');
}

sub wait_until
{
	my ($node, $condition) = @_;

	$node->poll_query_until('postgres', "SELECT $condition") or croak "never true: $condition";
	return;
}

# Starts a session that runs the commands. Call finish on the result, and then read the errors.
sub start_command
{
	my ($node, $errors, @commands) = @_;

	return IPC::Run::start([ 'psql', '-X', (map { ('-c', $_) } @commands), $node->connstr('postgres') ],
		'>', '/dev/null', '2>', $errors);
}

# Those of an index's pages that VACUUM does not find reusable, once no snapshot holds any back.
sub pages_in_use
{
	my ($node, $table, $index) = @_;
	my ($pages, $free) = error_of($node, "SELECT txid_current(); VACUUM VERBOSE $table") =~
	  /"$index": pages: (\d+) in total.* (\d+) reusable/
	  or croak "VACUUM did not report on $index";

	return $pages - $free;
}

sub is_sound
{
	my ($node, $index, $name) = @_;

	return is(error_of($node, "SELECT forage.check('$index')"), '', $name);
}

# Kills the checkpointer, for which the server ends all its processes where they are, and recovers.
sub crash
{
	my ($node) = @_;
	my $pid = sql($node, "SELECT pid FROM pg_stat_activity WHERE backend_type = 'checkpointer'");
	my $offset = -s $node->logfile;

	kill 'KILL', $pid or croak "could not kill $pid: $!";
	$node->wait_for_log(qr/ready to accept connections/, $offset);
	return;
}

1;
