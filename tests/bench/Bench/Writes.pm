# Measures writing to an indexed table, and searching it meanwhile.
package Bench::Writes;

use strict;
use warnings;
use autodie;

use Bench::Classes qw(class_named request);
use Bench::Report qw(mean percentile record);
use Exporter qw(import);
use List::Util qw(min);
use Time::HiRes qw(time);

our @EXPORT_OK = qw(measure_inserts measure_steady_writes);

my %methods = (forage => q{forage (body) WITH (languages = '%s')}, gin => q{gin (to_tsvector('%s', body))});
my $commits_per_round = 400;
my $writes_per_second = 500;
my $steady_seconds = 3;

# Fills a new table that is indexed already. Returns the rows per second.
sub bulk_insert
{
	my ($corpus, $postgres, $engine) = @_;
	my $rows = min($corpus->{rows}, $ENV{WRITE_ROWS} // 100_000);

	$postgres->sql(
		"DROP TABLE IF EXISTS written_$engine",
		"CREATE TABLE written_$engine (id int, body text)",
		"CREATE INDEX ON written_$engine USING " . sprintf($methods{$engine}, $corpus->{language}),
		'CHECKPOINT');
	my $start = time;
	$postgres->sql("INSERT INTO written_$engine SELECT id, body FROM docs WHERE id <= $rows");
	return $rows / (time - $start);
}

sub measure_inserts
{
	my ($corpus, $postgres, @engines) = @_;
	my %bulk = map { $_ => bulk_insert($corpus, $postgres, $_) } @engines;
	my %commits;

	for (1 .. 5)
	{
		my @ids = map { 1 + int rand $corpus->{rows} } 1 .. $commits_per_round;

		for my $engine (@engines)
		{
			$postgres->ask('prepare', "INSERT INTO written_$engine SELECT id, body FROM docs WHERE id = \$1");
			push @{ $commits{$engine} }, map { $_->[0] } $postgres->run(60, \@ids);
		}
	}

	printf "\n%-8s %18s %24s %9s %9s\n", 'engine', 'bulk insert rows/s', 'one-row commit, mean us',
	  qw(median p99);
	for my $engine (@engines)
	{
		my @times = @{ $commits{$engine} };

		record('insert-writes', $engine, rows_per_second => $bulk{$engine}, mean => mean(@times));
		printf "%-8s %18.0f %24.1f %9.1f %9.1f\n", $engine, $bulk{$engine}, mean(@times),
		  percentile(50, @times), percentile(99, @times);
	}
	printf "Forage is %.2f times as fast as GIN in bulk, and %.2f times in one-row commits.\n",
	  $bulk{forage} / $bulk{gin}, mean(@{ $commits{gin} }) / mean(@{ $commits{forage} })
	  if @engines == 2;
}

sub search_for_a_while
{
	my ($postgres, $request) = @_;
	my $deadline = time + $steady_seconds;
	my @times;

	push @times, map { $_->[0] } $postgres->run($steady_seconds, $request->{parameters})
	  while time < $deadline;
	return @times;
}

# Here a percentile is of all executions, since it is the unlucky ones that matter.
sub measure_steady_writes
{
	my ($corpus, $postgres) = @_;
	my $class = class_named('or-top10-stemmed');
	my $request = request({ %$class, table => 'written_forage' }, 'forage', $corpus);
	my $script = "$corpus->{work}/write.sql";
	my (@quiet, @busy, @rates);

	open my $output, '>', $script;
	print {$output} "\\set id random(1, $corpus->{rows})\n",
	  "INSERT INTO written_forage SELECT id, body FROM docs WHERE id = :id;\n";
	close $output;

	bulk_insert($corpus, $postgres, 'forage');
	$postgres->sql('VACUUM ANALYZE written_forage');
	$postgres->ask(@$_) for @{ $request->{setup} };
	$postgres->run($steady_seconds, $request->{parameters});
	for (1 .. 2)
	{
		push @quiet, search_for_a_while($postgres, $request);
		open my $writer, '-|', qw(pgbench -n -M prepared -f), $script, '-R', $writes_per_second, '-T',
		  $steady_seconds;
		push @busy, search_for_a_while($postgres, $request);
		push @rates, map { /^tps = ([\d.]+)/ } <$writer>;
		close $writer;
	}
	record('steady-writes', 'forage', quiet_p99 => percentile(99, @quiet), busy_p99 => percentile(99, @busy));
	printf "\n%s: p99 %.1f us when quiet, %.1f us under %.0f commits/s: %.2f times as long.\n",
	  $class->{name}, percentile(99, @quiet), percentile(99, @busy), mean(@rates),
	  percentile(99, @busy) / percentile(99, @quiet);
}

1;
