# Statistics, and the tables that show them.
package Bench::Report;

use strict;
use warnings;

use Exporter qw(import);
use List::Util qw(max min sum);
use POSIX qw(ceil);

our @EXPORT_OK = qw(latencies mean percentile record record_to report_builds report_queries);

# Word breakers differ over such as "U.S." and "1,000", so counts need not be equal. Forage fails a
# class if too few of its results are near Lucene's.
my $near_share = 0.05;
my $near_rows = 2;
my $least_near = 0.95;

my $results;

# Starts the file of results, which has one figure a line.
sub record_to
{
	my ($path) = @_;

	open $results, '>', $path or die "cannot write $path: $!\n";
	$results->autoflush;
	print {$results} "class\tengine\tmeasure\tvalue\n";
}

sub record
{
	my ($class, $engine, %figures) = @_;

	printf {$results} "%s\t%s\t%s\t%.2f\n", $class, $engine, $_, $figures{$_}
	  for grep { length $figures{$_} } sort keys %figures;
}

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

			record(
				"build-$index", $engine,
				seconds => $build->{seconds},
				seconds_with_worker => $build->{with_worker},
				megabytes => $build->{bytes} / 1e6);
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

# Returns a summary, and then the numbers of the queries whose results are far from the peer's.
# With stems, Forage finds irregular forms and compounds too, so it may have more.
sub agreement
{
	my ($ours, $theirs, $may_have_more) = @_;
	my @queries = 0 .. min($#$ours, $#$theirs);
	my $equal = grep { $ours->[$_] == $theirs->[$_] } @queries;
	my @apart = grep { abs($ours->[$_] - $theirs->[$_]) > max($near_rows, $near_share * $theirs->[$_]) }
	  @queries;
	my @far = grep { !$may_have_more || $ours->[$_] < $theirs->[$_] } @apart;
	my $more = @apart > @far ? sprintf('%d more, ', @apart - @far) : '';

	return (sprintf('%d equal, %d near, %s%d far', $equal, @queries - $equal - @apart, $more, scalar @far), @far);
}

# An engine's times, for as many queries as there are in a list of others.
sub latencies_beside
{
	my ($measurement, $others) = @_;

	return grep { defined } (latencies($measurement))[ 0 .. $#$others ];
}

sub figures
{
	my ($measurements, $engine) = @_;
	my @times = latencies($measurements->{$engine});
	my %figures = (
		queries => scalar @times,
		mean => mean(@times),
		median => percentile(50, @times),
		p99 => percentile(99, @times),
		net => mean(@times));

	$figures{net} -= mean(latencies_beside($measurements->{btree}, \@times)) if $engine =~ /forage|gin/;
	if ($measurements->{lucene} && $engine !~ /lucene|btree/)
	{
		my @theirs = latencies_beside($measurements->{lucene}, \@times);

		$figures{"${_}_to_lucene"} = ratio($figures{$_}, mean(@theirs)) for qw(mean net);
		$figures{p99_to_lucene} = ratio($figures{p99}, percentile(99, @theirs));
	}
	$figures{mean_to_forage} = ratio($figures{mean}, mean(latencies_beside($measurements->{forage}, \@times)))
	  if $measurements->{forage} && $engine eq 'opensearch';
	return %figures;
}

# Prints one engine's row. Returns false if it disagrees with Lucene, or in its absence OpenSearch.
# GIN breaks words its own way, and may disagree.
sub report_engine
{
	my ($format, $class, $engine) = @_;
	my $measurements = $class->{measurements};
	my ($ours, $peer) = ($measurements->{$engine}, $measurements->{lucene} // $measurements->{opensearch});
	my %figures = figures($measurements, $engine);
	my $may_have_more = $engine eq 'forage' && $class->{index} ne 'unstemmed';
	my ($summary, @far) =
	  $peer && $peer != $ours && $engine ne 'btree'
	  ? agreement($ours->{results}, $peer->{results}, $may_have_more)
	  : '';

	record($class->{name}, $engine, %figures);
	printf $format, $class->{name}, $engine, $figures{queries},
	  (map { sprintf '%.1f', $_ } @figures{qw(mean median p99 net)}),
	  (map { $_ // '' } @figures{qw(mean_to_lucene net_to_lucene p99_to_lucene mean_to_forage)}), $summary;
	return 1 if $engine eq 'gin';

	my $agrees = @far <= (1 - $least_near) * $figures{queries};
	if (!$agrees || $ENV{VERBOSE})
	{
		printf "    %s: %d against %d\n", $ours->{parameters}[$_], $ours->{results}[$_], $peer->{results}[$_]
		  for @far;
	}
	return $agrees;
}

# Returns the names of the classes in which the engines disagree.
sub report_queries
{
	my (@classes) = @_;
	my $format = "%-25s %-10s %7s %9s %9s %9s %9s %7s %7s %7s %7s  %s\n";
	my @disagreeing;

	print "\nTimes are in microseconds. Net is the mean less the B-tree's.\n",
	  "/L is the ratio to Lucene, and /F to Forage.\n";
	printf $format, qw(class engine queries mean median p99 net mean/L net/L p99/L mean/F results);
	for my $class (@classes)
	{
		push @disagreeing, map { report_engine($format, $class, $_) ? () : $class->{name} } @{ $class->{engines} };
	}
	return @disagreeing;
}

1;
