# Statistics, and the tables that show them.
package Bench::Report;

use strict;
use warnings;

use Exporter qw(import);
use List::Util qw(max min sum);
use POSIX qw(ceil);

our @EXPORT_OK = qw(mean percentile report_builds report_queries);

# Word breakers differ over such as "U.S." and "1,000", so counts need not be equal. Forage fails a
# class if too few of its results are near Lucene's.
my $near_share = 0.05;
my $near_rows = 2;
my $least_near = 0.95;

sub mean
{
	my (@values) = @_;

	return sum(@values) / @values;
}

sub percentile
{
	my ($percent, @values) = @_;

	return (sort { $a <=> $b } @values)[ ceil(@values * $percent / 100) - 1 ];
}

sub ratio
{
	my ($value, $reference) = @_;

	return $reference ? sprintf('%.2f', $value / $reference) : '';
}

# Takes the builds by index and engine.
sub report_builds
{
	my ($builds) = @_;
	my $format = "%-11s %-18s %8s %8s %8s %8s  %s\n";

	printf "\n$format", qw(index engine seconds /Lucene MB /Lucene), '';
	for my $index (sort keys %$builds)
	{
		my $lucene = $builds->{$index}{lucene} // {};

		for my $engine (sort keys %{ $builds->{$index} })
		{
			my $build = $builds->{$index}{$engine};
			my %seconds = ($engine => $build->{seconds}, "$engine, 1 worker" => $build->{with_worker});

			printf $format, $index, $_, sprintf('%.2f', $seconds{$_}),
			  ratio($seconds{$_}, $lucene->{seconds}), sprintf('%.1f', $build->{bytes} / 1e6),
			  ratio($build->{bytes}, $lucene->{bytes}), $build->{kept} ? 'from an earlier run' : ''
			  for grep { $seconds{$_} } sort keys %seconds;
		}
	}
}

# Each query's median over the rounds.
sub latencies
{
	my ($measurement) = @_;

	return map { percentile(50, @$_) } @{ $measurement->{times} };
}

# Returns a summary, and then the numbers of the queries whose results are far from Lucene's.
sub agreement
{
	my ($ours, $theirs) = @_;
	my @queries = 0 .. min($#$ours, $#$theirs);
	my $equal = grep { $ours->[$_] == $theirs->[$_] } @queries;
	my @far = grep { abs($ours->[$_] - $theirs->[$_]) > max($near_rows, $near_share * $theirs->[$_]) }
	  @queries;

	return (sprintf('%d equal, %d near, %d far', $equal, @queries - $equal - @far, scalar @far), @far);
}

# Prints one engine's row. Returns false if Forage disagrees with Lucene.
sub report_engine
{
	my ($format, $class, $engine) = @_;
	my ($ours, $lucene, $btree) = @{ $class->{measurements} }{ $engine, 'lucene', 'btree' };
	my @times = latencies($ours);
	my $net = mean(@times) - ($engine =~ /forage|gin/ ? mean(latencies($btree)) : 0);
	my ($summary, @ratios, @far) = ('', '', '', '');

	if ($lucene && $engine =~ /forage|gin/)
	{
		my @theirs = grep { defined } (latencies($lucene))[ 0 .. $#times ];

		@ratios = (ratio(mean(@times), mean(@theirs)), ratio($net, mean(@theirs)),
			ratio(percentile(99, @times), percentile(99, @theirs)));
		($summary, @far) = agreement($ours->{results}, $lucene->{results});
	}
	printf $format, $class->{name}, $engine, scalar @times,
	  (map { sprintf '%.1f', $_ } mean(@times), percentile(50, @times), percentile(99, @times), $net),
	  @ratios, $summary;

	my $agrees = $engine ne 'forage' || @far <= (1 - $least_near) * @times;
	if ($engine eq 'forage' && (!$agrees || $ENV{VERBOSE}))
	{
		printf "    %s: Forage %d, Lucene %d\n", $ours->{parameters}[$_], $ours->{results}[$_],
		  $lucene->{results}[$_]
		  for @far;
	}
	return $agrees;
}

# Returns the names of the classes in which Forage disagrees with Lucene.
sub report_queries
{
	my ($classes, $engines) = @_;
	my $format = "%-25s %-7s %7s %9s %9s %9s %9s %7s %7s %7s  %s\n";
	my @disagreeing;

	print "\nTimes are in microseconds. Net is the mean less the B-tree's. /L is the ratio to Lucene.\n";
	printf $format, qw(class engine queries mean median p99 net mean/L net/L p99/L), 'results against Lucene';
	for my $class (@$classes)
	{
		push @disagreeing, map { report_engine($format, $class, $_) ? () : $class->{name} } @$engines;
	}
	return @disagreeing;
}

1;
