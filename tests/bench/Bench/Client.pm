# Talks to a timing client: client.c for PostgreSQL and OpenSearch, or LuceneClient.java.
package Bench::Client;

use strict;
use warnings;

use IPC::Open2 qw(open2);
use List::Util qw(head);

sub new
{
	my ($package, @command) = @_;

	my $pid = open2(my $replies, my $commands, @command);
	binmode $_, ':encoding(UTF-8)' for $replies, $commands;
	return bless { name => $command[0], pid => $pid, replies => $replies, commands => $commands },
	  $package;
}

sub postgres
{
	my ($package) = @_;

	return $package->new('build/bench/client');
}

# The cores that we may use.
sub cores
{
	my ($list) = qx(taskset -pc $$) =~ /(\S+)$/;

	return map { /(\d+)-(\d+)/ ? $1 .. $2 : $_ } split /,/, $list;
}

# Confines all threads of the processes to a list of cores.
sub pin
{
	my ($cores, @pids) = @_;

	for my $pid (@pids)
	{
		qx(taskset -apc $cores $pid);
		die "could not pin process $pid to $cores\n" if $?;
	}
}

# A client that shares one core with its backend. Left alone, the scheduler sometimes parts the two,
# and waking an idle core then adds more to the round trip than many queries take.
sub pinned_postgres
{
	my ($package, $core) = @_;
	my $self = $package->postgres;

	pin($core // (cores())[-1], $self->{pid}, $self->sql('SELECT pg_backend_pid()'));
	return $self;
}

# For both peers. A heap that is touched beforehand takes no page faults in a timed round.
sub java_options
{
	return qw(-Xms4g -XX:+UseParallelGC -XX:+AlwaysPreTouch -XX:+UseTransparentHugePages);
}

sub lucene
{
	my ($package) = @_;

	return $package->new(
		"$ENV{OPENSEARCH}/bin/java",
		java_options(),
		qw(-XX:MaxRAMPercentage=50 --add-modules=jdk.incubator.vector),
		qw(--enable-native-access=ALL-UNNAMED LuceneClient));
}

sub send_command
{
	my ($self, @fields) = @_;

	$self->{command} = join ' ', head 2, @fields;
	print { $self->{commands} } join("\t", map { tr/\t\n/  /r } @fields), "\n";
	$self->{commands}->flush;
}

sub read_reply
{
	my ($self) = @_;
	my $reply = readline $self->{replies} // die "$self->{name} failed at: $self->{command}\n";

	chomp $reply;
	return split /\t/, $reply;
}

# Sends one command, and returns the fields of the reply.
sub ask
{
	my ($self, @fields) = @_;

	$self->send_command(@fields);
	return $self->read_reply;
}

# Runs statements, and returns the first column of the last one's result.
sub sql
{
	my ($self, @statements) = @_;
	my @column;

	@column = $self->ask('sql', $_) for @statements;
	return wantarray ? @column : $column[0];
}

# Returns [microseconds, result] for the parameters, or for as many as the seconds allow.
sub run
{
	my ($self, $seconds, $parameters) = @_;

	return map { [split] } $self->ask('run', $seconds, @$parameters);
}

1;
