# Prepares the documents and queries that every engine gets.
package Bench::Corpus;

use strict;
use warnings;
use autodie;

use Bench::Texts qw(text_reader);
use Exporter qw(import);
use List::Util qw(shuffle uniq);

our @EXPORT_OK = qw(prepare_corpus find_noise_words);

# Numbers the documents, and gives each the same random properties in every run: category, author,
# region, the day of publication, and n.
sub write_documents
{
	my ($path, $read) = @_;
	my $id = 0;

	srand 1;
	open my $output, '>', "$path.new";
	my $write = sub {
		my @text = map { tr/\0-\x1f/ /r } @_;
		my @keywords = map { 'v' . int($_ * rand()**2) } 20, 100, 8;

		print {$output} join("\t", ++$id, @keywords, int rand 9000, int rand 1e6, @text), "\n";
	};
	$read->($write);
	close $output;
	$id or die "the corpus is empty\n";
	rename "$path.new", $path;
}

sub words_of
{
	my ($text) = @_;

	return [ lc($text) =~ /[\p{L}\p{M}\p{N}]+/g ];
}

sub read_queries
{
	my ($path) = @_;

	open my $input, '<:encoding(UTF-8)', $path;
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
		utf8::decode($line);
		my @runs = $line =~ /(?<= )((?:\p{L}+ ){$shortest,$longest})/g;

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

	@corpus{qw(language shape)} = ($ENV{STEMMER} // 'english', $ENV{SHAPE} // '');
	if (!-e $corpus{documents})
	{
		write_documents($corpus{documents}, text_reader($wanted, @corpus{qw(language shape)}));
		unlink "$work/origin" if -l "$work/origin";
		symlink $wanted || "Debian's $corpus{language} text", "$work/origin";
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
			 WHERE 'xyzzy'::text @@@ forage.query(word || ' xyzzy', language => '$corpus->{language}')")
	};
}

1;
