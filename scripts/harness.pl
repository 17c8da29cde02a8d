# Runs jobs of scripts/test side by side, and ends with the number of passes and failures.
# Usage: harness.pl PARALLELISM JOB...
use strict;
use warnings;

use List::Util qw(max sum0);
use TAP::Harness;

my ($parallelism, @jobs) = @ARGV;
my $harness = TAP::Harness->new(
	{
		jobs => $parallelism,
		timer => 1,
		failures => 1,
		verbosity => $ENV{VERBOSE} ? 1 : 0,
		exec => sub { [ 'scripts/run-test', split ' ', $_[1] ] },
	});
my $results = $harness->runtests(map { [ $_, (split)[0] ] } @jobs);

# A job that crashes or breaks off has failed, even if all that it printed was "ok".
my $failed = sum0 map { max(scalar $_->failed, $_->has_problems ? 1 : 0) } $results->parsers;
my $skipped = $results->skipped + grep { $_->skip_all } $results->parsers;

print "Logs and actual output are in build/test-logs.\n" if $failed;
printf "%d passed, %d failed%s\n", $results->passed - $results->skipped, $failed,
  $skipped ? ", $skipped skipped" : '';
exit($failed ? 1 : 0);
