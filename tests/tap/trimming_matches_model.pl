# Through random changes, a long-lived session's cached verdicts equal those of a model written
# here, on the primary and on a standby. A dump restores the same ACLs and memberships.
use strict;
use warnings;

use Forage::Test qw(start_node start_standby seed_random);
use List::Util qw(first);
use Test::More;

seed_random();
my $primary = start_node('primary');
my $standby = start_standby($primary, 'standby');
my @principals = map { "gid:$_" } 1 .. 12;
my (%acls, %memberships);

sub pick { return $_[ rand @_ ] }    ## no critic (RequireArgUnpacking)

sub model_readable
{
	my ($user) = @_;
	my (%held, %readable);
	my @queue = ($user, 'everyone');

	while (my $principal = shift @queue)
	{
		push @queue, keys %{ $memberships{$principal} } unless $held{$principal}++;
	}
	my @ids = sort { $a <=> $b } keys %acls;
	for my $id (@ids)
	{
		my ($parent, @entries) = @{ $acls{$id} };
		my $decisive = first { $held{ substr $_, 1 } } @entries;

		$readable{$id} = ($decisive // '') =~ /^[+]/ && (!$parent || $readable{$parent});
	}
	return join ',', 0, grep { $readable{$_} } @ids;
}

sub readable_sql
{
	my ($user) = @_;

	return "BEGIN; DO \$\$ BEGIN PERFORM forage.act_as('{$user}'); END \$\$;
		SELECT concat_ws(',', 0, string_agg(n::text, ',' ORDER BY n))
		FROM generate_series(1, 1000) n WHERE forage.can_read(n)";
}

sub add_acl
{
	my ($session) = @_;
	my @entries = map { pick(qw(+ + -)) . pick(@principals, 'everyone') } 0 .. rand 4;
	my $parent = rand() < 0.4 ? pick(sort keys %acls) : undef;
	my $id = $session->query_safe(
		sprintf q{SELECT forage.acl('{%s}', %s)}, join(',', @entries), $parent // 'NULL');

	$acls{$id} = [ $parent, @entries ];
}

sub toggle_membership
{
	my ($session) = @_;
	my ($member, $group) = (pick(@principals), pick(@principals));

	if (my $old = pick(sort keys %{ $memberships{$member} }))
	{
		delete $memberships{$member}{$old};
		return $session->query_safe(
			"DELETE FROM forage.memberships WHERE (member, member_of) = ('$member', '$old')");
	}
	$memberships{$member}{$group} = 1;
	return $session->query_safe("INSERT INTO forage.memberships VALUES ('$member', '$group')");
}

sub agrees
{
	my ($session, $end, $name) = @_;
	my $user = pick(@principals[ 0 .. 2 ]);

	return is($session->query_safe(readable_sql($user) . "; $end"), model_readable($user), $name);
}

my ($writer, $reader, $replica) =
  map { $_->background_psql('postgres') } $primary, $primary, $standby;
$writer->query_safe('SET client_min_messages = error');

for my $round (1 .. 30)
{
	my %old_acls = %acls;
	my %old_memberships = map { $_ => { %{ $memberships{$_} } } } keys %memberships;

	$writer->query_safe('BEGIN');
	add_acl($writer) for 1 .. rand 8;
	toggle_membership($writer) for 1 .. rand 3;
	agrees($writer, '', "round $round: own changes");

	my $commit = rand() < 0.75;
	$writer->query_safe($commit ? 'COMMIT' : 'ROLLBACK');
	if (!$commit)
	{
		%acls = %old_acls;
		%memberships = %old_memberships;
	}
	agrees($reader, 'COMMIT', "round $round: another session");
	$primary->wait_for_catchup($standby, 'replay', $primary->lsn('flush'));
	agrees($replica, 'COMMIT', "round $round: standby");
}
$_->quit for $writer, $reader, $replica;

my $dump = $primary->basedir . '/dump';
$primary->safe_psql('postgres', 'CREATE DATABASE restored');
$primary->command_ok([ 'pg_dump', '-Fc', '-f', $dump, 'postgres' ], 'dump');
$primary->command_ok([ 'pg_restore', '-j2', '-d', 'restored', $dump ], 'restore');
is($primary->safe_psql('restored', readable_sql($_)), model_readable($_), "restored: $_")
  for @principals;
ok(!$acls{ $primary->safe_psql('restored', q{SELECT forage.acl('{+user:new}')}) },
	'a new ACL gets a new id after the restore');

done_testing();
