# Reads the text of a corpus, and gives it the shape that was asked for.
package Bench::Texts;

use strict;
use warnings;
use autodie;

use Exporter qw(import);

our @EXPORT_OK = qw(text_reader);

my $dictionary = '/usr/share/dictd/gcide.dict.dz';

sub contents
{
	my ($path) = @_;

	open my $input, '-|', 'gzip', '-dcf', $path;
	my $text = do { local $/ = undef; <$input> };
	close $input;
	return $text;
}

# Calls back with the title and body of each entry in Debian's dictionary.
sub read_dictionary
{
	my ($callback) = @_;

	for my $entry (split /\n\n(?=\S)/, contents($dictionary))
	{
		my ($title) = $entry =~ /^([\w -]+) \\/a or next;

		$entry =~ s/\\[^\\]*\\|\[[^\]]*\]|[{}\x80-\xff]//g;
		$callback->($title, $entry =~ s/\s+/ /gr);
	}
}

sub read_files
{
	my ($callback, @files) = @_;

	# With -f, xz passes on what is not compressed.
	open my $input, '-|', 'xz', '-dcf', '--', @files;
	while (my $line = <$input>)
	{
		chomp $line;
		my (undef, $title, $body) = split /\t/, $line, 3;

		defined $body or die "line $. of the corpus lacks the three fields id, title and body\n";
		$callback->($title, $body);
	}
	close $input;
}

sub package_files
{
	my ($package, $pattern) = @_;

	return grep { /$pattern/ && -f && !-l } split /\n/, qx(dpkg-query -L $package);
}

# Paragraphs of manual pages, sayings, and the German half of a dictionary's entries.
sub read_german
{
	my ($callback) = @_;

	for my $page (package_files('manpages-de', qr{/man/.*[.]gz$}))
	{
		for my $paragraph (split /^[.](?:PP?|[TI]P|S[HS])\b.*/m, contents($page))
		{
			$paragraph =~ s/^[.'].*|\\(?:f\w|[(]..|(?=-)|.)//mga;
			$callback->($page =~ s{.*/|[.]gz$}{}gr, $paragraph) if length $paragraph > 80;
		}
	}
	for my $file (package_files('fortunes-de', qr{/fortunes/de/\w+$}))
	{
		$callback->($file =~ s{.*/}{}r, $_) for split /^%\n/m, contents($file);
	}
	for my $entry (contents('/usr/share/trans/de-en') =~ /^([^#\n].*?) ::/mg)
	{
		$entry =~ s/ [{].*?[}]| \[.*?\]//g;
		$callback->($entry =~ s/ *[;|].*//r, $entry);
	}
}

# Joins adjacent documents that have one title.
sub read_joined
{
	my ($read, $callback) = @_;
	my ($current, @bodies);

	$read->(
		sub {
			my ($title, $body) = @_;

			$callback->($current, join ' ', splice @bodies) if @bodies && $title ne $current;
			$current = $title;
			push @bodies, $body;
		});
	$callback->($current, "@bodies") if @bodies;
}

my %debian_texts = (english => \&read_dictionary, german => \&read_german);
my %shapes = (
	long => \&read_joined,
	small => sub {
		my ($read, $callback) = @_;
		my $rows = 0;

		$read->(sub { $callback->(@_) if $rows++ < 1000 });
	},
	tenfold => sub {
		my ($read, $callback) = @_;

		$read->($callback) for 1 .. 10;
	},);

# Returns a function that calls back with the title and body of each document.
sub text_reader
{
	my ($pattern, $language, $shape) = @_;
	my $read = $debian_texts{$language};

	if ($pattern)
	{
		my @files = -e $pattern ? $pattern : glob $pattern;

		@files or die "no file matches $pattern\n";
		$read = sub { read_files(@_, @files) };
	}
	$read or die "there is no default text in $language: set CORPUS\n";
	return $shapes{$shape} ? sub { $shapes{$shape}->($read, @_) } : $read;
}

1;
