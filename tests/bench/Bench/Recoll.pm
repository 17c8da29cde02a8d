# Recoll, as a crawler of one folder. It has the methods of Bench::Crawler that a peer needs.
package Bench::Recoll;

use strict;
use warnings;
use autodie;

use Bench::Client;
use Bench::CrawlFiles qw(slurp spew);
use Bench::Servers qw(unprivileged);
use File::Path qw(make_path remove_tree);
use POSIX qw(ceil);
use Time::HiRes qw(time);

# The fastest that were found. Unlike Forage, it then keeps no text for snippets.
my $settings = <<'END';
idxflushmb = 50
indexStoreDocText = 0
idxniceprio = 0
noaspell = 1
loglevel = 1
noxattrfields = 1
END

# Its own choice of threads suits office files. Pages go faster with fewer.
sub new
{
	my ($package, $work, $folder, $has_pages) = @_;
	my $cores = () = Bench::Client::cores();
	my $threads = $has_pages ? sprintf("thrQSizes = 8 8 8\nthrTCounts = %d %d 1", (ceil($cores / 2)) x 2) : '';
	my $home = "$work/recoll";

	remove_tree($home);
	make_path($home);
	chown((stat $ENV{PGHOST})[ 4, 5 ], $home);
	spew("$home/recoll.conf", qq{topdirs = "$folder"\n}, $settings, "$threads\n",
		($ENV{RECOLL} // '') =~ tr/;/\n/r, "\n");
	return bless { home => $home }, $package;
}

# Returns the lines that a program prints. Its complaints go to a log.
sub run
{
	my ($self, $program, @arguments) = @_;
	my $home = $self->{home};

	open my $output, '-|',
	  unprivileged($home, "HOME=$home", 'PATH=/usr/bin:/bin', 'LC_ALL=C.UTF-8', 'sh', '-c', 'exec "$@" 2>> log', 'sh',
		$program, '-c', $home, @arguments);
	my @lines = <$output>;
	CORE::close $output or die "$program failed: see $home/log\n";
	return @lines;
}

# Returns the seconds.
sub crawl
{
	my ($self) = @_;
	my $start = time;

	$self->run('recollindex');
	my $seconds = time - $start;

	die 'Recoll lacks helpers: ' . slurp("$self->{home}/missing") if -s "$self->{home}/missing";
	return $seconds;
}

# The URLs of the files that have a word.
sub find
{
	my ($self, $word) = @_;

	return map { s/\n//r } $self->run('recollq', '-b', '-n', '0-10000000', qq{"$word"});
}

sub count
{
	my ($self, $word) = @_;

	return scalar(() = $self->find($word));
}

sub bytes
{
	my ($self) = @_;
	my $bytes = 0;

	$bytes += -s for glob qq{"$self->{home}/xapiandb/"*};
	return $bytes;
}

1;
