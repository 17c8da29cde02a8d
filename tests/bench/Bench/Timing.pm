# Warms engines up, and times their passes over classes.
package Bench::Timing;

use strict;
use warnings;

use Bench::Client;
use Bench::OpenSearch;
use Exporter qw(import);
use List::Util qw(sum uniq);
use Time::HiRes qw(time);

our @EXPORT_OK = qw(client_for forget_clients measure rounds run_pass);

my $warm_up_seconds = $ENV{WARM_UP} // 10;
my %clients;

sub rounds
{
	return $ENV{ROUNDS} // 7;
}

# How long one pass over a class may take. A pass that is cut short is not repeated.
sub pass_seconds
{
	my ($engine) = @_;

	return $engine eq 'gin' ? $ENV{GIN_SECONDS} // 3 : 20;
}

sub client_for
{
	my ($engine) = @_;

	return $clients{$engine} //=
	    $engine eq 'lucene' ? Bench::Client->lucene
	  : $engine eq 'opensearch' ? Bench::Client->postgres
	  : Bench::Client->pinned_postgres;
}

sub forget_clients
{
	%clients = ();
}

sub run_pass
{
	my ($class, $engine, $seconds) = @_;
	my $request = $class->{measurements}{$engine} or return;

	client_for($engine)->ask(@$_) for @{ $request->{setup} };
	return client_for($engine)->run($seconds // pass_seconds($engine), $request->{parameters});
}

# Returns the sum of the times.
sub warm_up
{
	my ($classes, $engine) = @_;

	return sum map { $_->[0] } map { run_pass($_, $engine, pass_seconds($engine) / 3) } @$classes;
}

# Until it is fully compiled, Lucene's vector code is several times slower, and on a busy machine
# no fixed time is sure to be enough. So this goes on until the compiler has all but stopped.
sub warm_up_jit
{
	my ($classes, $engine, $least_seconds) = @_;
	my ($start, $compiling, $quiet_spells) = (time, 0, 0);

	while ($quiet_spells < 2 || time < $start + $least_seconds)
	{
		my ($spell, $before) = (time, $compiling);

		warm_up($classes, $engine) while time < $spell + 2;
		($compiling) = $engine eq 'lucene' ? client_for($engine)->ask('compiling') : Bench::OpenSearch::compiling();
		$quiet_spells = $compiling - $before < 0.1 * (time - $spell) ? $quiet_spells + 1 : 0;
	}
	printf STDERR "Warmed %s up in %.0f seconds\n", $engine, time - $start;
}

# A request passes through several threads. They share one core with the client, as PostgreSQL's
# backend does, unless they are faster on all cores.
sub place_opensearch
{
	my ($classes) = @_;
	my @pids = (client_for('opensearch')->{pid}, Bench::OpenSearch::process_id());
	my @places = ((Bench::Client::cores())[-1], join ',', Bench::Client::cores());
	my %times;

	for my $cores (@places, @places)
	{
		Bench::Client::pin($cores, @pids);
		$times{$cores} += warm_up($classes, 'opensearch');
	}
	my ($best) = sort { $times{$a} <=> $times{$b} } @places;
	Bench::Client::pin($best, @pids);
	print STDERR "OpenSearch is fastest on cores: $best\n";
}

# Engines take turns within each class and round, so that a noisy moment hits them alike.
sub measure_round
{
	my ($classes) = @_;

	for my $class (@$classes)
	{
		for my $engine (@{ $class->{engines} })
		{
			my $measurement = $class->{measurements}{$engine};
			next if $measurement->{enough};

			my $start = time;
			my @answers = run_pass($class, $engine);

			push @{ $measurement->{times}[$_] }, $answers[$_][0] for 0 .. $#answers;
			$measurement->{results}[$_] = $answers[$_][1] for 0 .. $#answers;
			$measurement->{enough} = time - $start > pass_seconds($engine) / 3;
		}
	}
}

# Adds times and results to the request that each class has for each of its engines.
sub measure
{
	my (@classes) = @_;
	my @engines = uniq map { @{ $_->{engines} } } @classes;

	warm_up_jit(\@classes, 'lucene', $warm_up_seconds) if grep { $_ eq 'lucene' } @engines;
	if (grep { $_ eq 'opensearch' } @engines)
	{
		warm_up_jit(\@classes, 'opensearch', 6 * $warm_up_seconds);
		place_opensearch(\@classes);
	}
	warm_up(\@classes, $_) for @engines;
	measure_round(\@classes) for 1 .. rounds();
}

1;
