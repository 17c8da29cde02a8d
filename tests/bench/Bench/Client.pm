# Talks to a timing client: client.c for PostgreSQL, or LuceneClient.java.
package Bench::Client;

use strict;
use warnings;

use IPC::Open2 qw(open2);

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

# A client that shares one core with its backend. Left alone, the scheduler sometimes parts the two,
# and waking an idle core then adds more to the round trip than many queries take.
sub pinned_postgres
{
	my ($package) = @_;
	my $self = $package->postgres;
	my ($core) = qx(taskset -pc $$) =~ /(\d+)$/;

	for my $pid ($self->{pid}, $self->sql('SELECT pg_backend_pid()'))
	{
		qx(taskset -pc $core $pid);
		die "could not pin process $pid to core $core\n" if $?;
	}
	return $self;
}

sub lucene
{
	my ($package) = @_;

	return $package->new(
		"$ENV{OPENSEARCH}/bin/java",
		qw(-Xms4g -XX:MaxRAMPercentage=50 -XX:+UseParallelGC --add-modules=jdk.incubator.vector),
		qw(--enable-native-access=ALL-UNNAMED LuceneClient));
}

# Sends one command, and returns the fields of the reply.
sub ask
{
	my ($self, @fields) = @_;

	print { $self->{commands} } join("\t", map { tr/\t\n/  /r } @fields), "\n";
	$self->{commands}->flush;
	my $reply = readline $self->{replies} // die "$self->{name} failed at: $fields[0] $fields[1]\n";
	chomp $reply;
	return split /\t/, $reply;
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
