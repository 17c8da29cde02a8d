# Times Forage beside Lucene and GIN. scripts/bench starts it; docs/performance.md has the method.
# Usage: bench.pl WORK_DIRECTORY
use strict;
use warnings;

use FindBin;
use lib $FindBin::Bin;

use Bench::Classes qw(query_classes request);
use Bench::Client;
use Bench::Corpus qw(prepare_corpus find_noise_words);
use Bench::Indexes qw(set_up_database build_index);
use Bench::Report qw(report_builds report_queries);
use Bench::Writes qw(measure_inserts measure_steady_writes);
use List::Util qw(any uniq);
use Time::HiRes qw(time);

my $rounds = $ENV{ROUNDS} // 7;
my $warm_up_seconds = $ENV{WARM_UP} // 10;

# How long one pass over a class may take. A pass that is cut short is not repeated.
my %pass_seconds = (forage => 20, lucene => 20, btree => 20, gin => $ENV{GIN_SECONDS} // 3);

my @engines = split ' ', $ENV{ENGINES};
my %clients;

sub is_wanted
{
	my ($name) = @_;

	return !$ENV{CLASSES} || any { $name =~ /(^|-)\Q$_\E(-|$)/ } split ' ', $ENV{CLASSES};
}

sub client_for
{
	my ($engine) = @_;

	return $clients{$engine} //=
	  $engine eq 'lucene' ? Bench::Client->lucene : Bench::Client->pinned_postgres;
}

sub run_pass
{
	my ($class, $engine, $seconds) = @_;
	my $request = $class->{measurements}{$engine};

	client_for($engine)->ask(@$_) for @{ $request->{setup} };
	return client_for($engine)->run($seconds, $request->{parameters});
}

sub warm_up
{
	my ($classes, $engine) = @_;

	run_pass($_, $engine, $pass_seconds{$engine} / 3) for @$classes;
}

# Until it is fully compiled, Lucene's vector code is several times slower, and on a busy machine
# no fixed time is sure to be enough. So this goes on until the compiler has all but stopped.
sub warm_up_jit
{
	my ($classes) = @_;
	my ($start, $compiling, $quiet_spells) = (time, 0, 0);

	while ($quiet_spells < 2 || time < $start + $warm_up_seconds)
	{
		my ($spell, $before) = (time, $compiling);

		warm_up($classes, 'lucene') while time < $spell + 2;
		($compiling) = client_for('lucene')->ask('compiling');
		$quiet_spells = $compiling - $before < 0.1 * (time - $spell) ? $quiet_spells + 1 : 0;
	}
	printf STDERR "Lucene warmed up in %.0f seconds\n", time - $start;
}

# Engines take turns within each class and round, so that a noisy moment hits them alike.
sub measure_round
{
	my ($classes, $timed) = @_;

	for my $class (@$classes)
	{
		for my $engine (@$timed)
		{
			my $measurement = $class->{measurements}{$engine};
			next if $measurement->{enough};

			my $start = time;
			my @answers = run_pass($class, $engine, $pass_seconds{$engine});

			push @{ $measurement->{times}[$_] }, $answers[$_][0] for 0 .. $#answers;
			$measurement->{results}[$_] = $answers[$_][1] for 0 .. $#answers;
			$measurement->{enough} = time - $start > $pass_seconds{$engine} / 3;
		}
	}
}

# Returns the names of the classes in which Forage's results are wrong.
sub measure_queries
{
	my ($corpus, $postgres, @classes) = @_;
	my @timed = (@engines, 'btree');
	my %builds;

	for my $index (uniq map { $_->{index} } @classes)
	{
		$builds{$index}{$_} = build_index($corpus, $postgres, $_, $index) for @engines;
	}
	report_builds(\%builds);
	$postgres->sql('CHECKPOINT');

	find_noise_words($corpus, $postgres);
	for my $class (@classes)
	{
		$class->{measurements}{$_} = request($class, $_, $corpus) for @timed;
	}
	warm_up_jit(\@classes) if any { $_ eq 'lucene' } @engines;
	warm_up(\@classes, $_) for @timed;
	measure_round(\@classes, \@timed) for 1 .. $rounds;
	return report_queries(\@classes, \@timed);
}

# A client that has died is reported when its reply is missing.
local $SIG{PIPE} = sub { };
STDOUT->autoflush;
binmode STDOUT, ':encoding(UTF-8)';
die "ENGINES takes forage, lucene and gin\n" if any { !/^(forage|lucene|gin)$/ } @engines;
my @classes = grep { is_wanted($_->{name}) } query_classes();
my @writers = grep { $_ ne 'lucene' } @engines;
die "CLASSES matches none of: @{[ map { $_->{name} } query_classes() ]} insert-writes steady-writes\n"
  unless @classes || is_wanted('insert-writes') || is_wanted('steady-writes');

my $corpus = prepare_corpus($ARGV[0]);
my $postgres = Bench::Client->postgres;
set_up_database($corpus, $postgres);
printf "%s: %d documents, %d queries, %d questions\n", @$corpus{qw(name rows)},
  map { scalar @$_ } @$corpus{qw(queries questions)};

my @disagreeing = @classes ? measure_queries($corpus, $postgres, @classes) : ();
measure_inserts($corpus, client_for('forage'), @writers)
  if @writers && is_wanted('insert-writes');
measure_steady_writes($corpus, client_for('forage'))
  if (any { $_ eq 'forage' } @engines) && is_wanted('steady-writes');
$postgres->sql('DROP TABLE IF EXISTS written_forage, written_gin');
die "Forage's results disagree with Lucene's in: @disagreeing\n" if @disagreeing;
