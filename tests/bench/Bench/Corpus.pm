# Prepares the documents and queries that every engine gets.
package Bench::Corpus;

use strict;
use warnings;
use autodie;

use Exporter qw(import);
use List::Util qw(shuffle uniq);

our @EXPORT_OK = qw(prepare_corpus find_noise_words);

my $dictionary = '/usr/share/dictd/gcide.dict.dz';

# Calls back with the title and body of each entry in Debian's dictionary.
sub read_dictionary
{
	my ($callback) = @_;

	open my $input, '-|', 'gzip', '-dc', $dictionary;
	my $text = do { local $/ = undef; <$input> };
	close $input;
	for my $entry (split /\n\n(?=\S)/, $text)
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

# Numbers the documents, and gives each the same random properties in every run: category, author,
# region, the day of publication, and n.
sub write_documents
{
	my ($path, @files) = @_;
	my $id = 0;

	srand 1;
	open my $output, '>', "$path.new";
	my $write = sub {
		my @text = map { tr/\0-\x1f/ /r } @_;
		my @keywords = map { 'v' . int($_ * rand()**2) } 20, 100, 8;

		print {$output} join("\t", ++$id, @keywords, int rand 9000, int rand 1e6, @text), "\n";
	};
	@files ? read_files($write, @files) : read_dictionary($write);
	close $output;
	$id or die "the corpus is empty\n";
	rename "$path.new", $path;
}

sub words_of
{
	my ($text) = @_;

	utf8::decode($text);
	return [ lc($text) =~ /[\p{L}\p{M}\p{N}]+/g ];
}

sub read_queries
{
	my ($path) = @_;

	open my $input, '<', $path;
	my @queries = grep { @$_ } map { words_of($_) } <$input>;
	@queries or die "$path has no queries\n";
	return [ shuffle @queries ];
}

# Takes runs of adjacent words from 300 documents, spread over the corpus.
sub derive_queries
{
	my ($corpus, $shortest, $longest) = @_;
	my @queries;

	open my $input, '<', $corpus->{documents};
	while (my $line = <$input>)
	{
		next if $. < @queries * $corpus->{rows} / 300 + 1;
		my @runs = $line =~ /(?<= )((?:[a-z]+ ){$shortest,$longest})/g;

		@runs = grep { /\w{5}.* \w{4}/ } @runs;
		push @queries, words_of($runs[ rand @runs ]) if @runs;
	}
	@queries or die "cannot derive queries from this corpus: set QUERIES and QUESTIONS\n";
	return [ shuffle @queries ];
}

# Returns the path of the documents, their number, and queries and questions as lists of words.
# A work directory keeps the corpus that it was first given.
sub prepare_corpus
{
	my ($work) = @_;
	my %corpus = (work => $work, documents => "$work/documents.tsv");
	my $wanted = $ENV{CORPUS};

	if (!-e $corpus{documents})
	{
		my @files = !$wanted ? () : -e $wanted ? $wanted : glob $wanted;

		die "no file matches $wanted\n" if $wanted && !@files;
		write_documents($corpus{documents}, @files);
		unlink "$work/origin" if -l "$work/origin";
		symlink $wanted || $dictionary, "$work/origin";
	}
	$corpus{name} = readlink "$work/origin";
	die "$work holds the corpus $corpus{name}: choose another WORK\n"
	  if $wanted && $wanted ne $corpus{name};

	open my $last, '-|', 'tail', '-n1', $corpus{documents};
	($corpus{rows}) = split /\t/, <$last>;

	srand 1;
	$corpus{queries} = $ENV{QUERIES} ? read_queries($ENV{QUERIES}) : derive_queries(\%corpus, 2, 3);
	$corpus{questions} =
	  $ENV{QUESTIONS} ? read_queries($ENV{QUESTIONS}) : derive_queries(\%corpus, 7, 12);
	return \%corpus;
}

# A word is noise to Forage if a text without it matches a query with it.
sub find_noise_words
{
	my ($corpus, $postgres) = @_;
	my $words = join ' ', uniq map { @$_ } map { @$_ } @$corpus{qw(queries questions)};

	$corpus->{noise} = {
		map { $_ => 1 } $postgres->sql(
			"SELECT word FROM string_to_table('$words', ' ') word
			 WHERE 'xyzzy'::text @@@ forage.query(word || ' xyzzy', language => 'english')")
	};
}

1;
