# Reports nDCG@10 of forage.search beside Lucene's. docs/relevance.md has the method.
# Usage: relevance.pl FOLDER_OF_COLLECTIONS
use strict;
use warnings;

use FindBin;
use lib $FindBin::Bin;

use Bench::Client;
use File::Basename qw(basename dirname);
use IO::Uncompress::Gunzip;
use Encode qw(decode);
use List::Util qw(min sum0);

my $depth = 10;

# Lucene's analyzers, by the tag that ends a collection's name. Without one, it is English.
my %analyzers = (
	ar => 'ar.Arabic',
	cs => 'cz.Czech',
	da => 'da.Danish',
	de => 'de.German',
	el => 'el.Greek',
	en => 'en.English',
	es => 'es.Spanish',
	fi => 'fi.Finnish',
	fr => 'fr.French',
	hi => 'hi.Hindi',
	it => 'it.Italian',
	ja => 'cjk.CJK',
	nl => 'nl.Dutch',
	no => 'no.Norwegian',
	pt => 'pt.Portuguese',
	ro => 'ro.Romanian',
	ru => 'ru.Russian',
	sv => 'sv.Swedish',
	th => 'th.Thai',
	tr => 'tr.Turkish',
	zh => 'cjk.CJK');

my $postgres = Bench::Client->postgres;

sub rows_of
{
	my ($path) = @_;
	my $file = IO::Uncompress::Gunzip->new($path) or die "could not read $path\n";

	return map { [ split /\t/, decode('UTF-8', s/\r?\n\z//r), -1 ] } readline $file;
}

sub literal
{
	my ($text) = @_;

	return "'" . $text =~ s/'/''/gr . "'";
}

# Each of these two returns the best documents of each query.
sub rank_with_forage
{
	my ($folder, $tag) = @_;
	my $language = $tag =~ /ja|th|zh/ ? 'none' : $tag;
	my $id = 0;
	my $values = join ',',
	  map { '(' . join(',', ++$id, map { literal($_) } @$_) . ')' } rows_of("$folder/docs.tsv.gz");

	$postgres->sql(
		'TRUNCATE forage.items',
		"INSERT INTO forage.items (id, url, title, body, source, acl_id)
		 SELECT *, 'collection', forage.acl('{+everyone}') FROM (VALUES $values) documents",
		'VACUUM forage.items_default',
		"SELECT forage.merge('forage.items_default_search')");
	return map {
		$_->[0] => [
			$postgres->sql(
					'SELECT url FROM forage.search('
				  . literal($_->[1])
				  . ", $depth, language => '$language', match => 'any', syntax => 'plain')")
		]
	} rows_of("$folder/queries.tsv");
}

sub rank_with_lucene
{
	my ($folder, $tag) = @_;
	my %rankings;

	open my $output, '-|:encoding(UTF-8)', "$ENV{OPENSEARCH}/bin/java",
	  qw(--enable-native-access=ALL-UNNAMED -Dstdout.encoding=UTF-8),
	  '-Djava.util.logging.config.file=/dev/null', 'LuceneRelevance', $folder, "$analyzers{$tag}Analyzer"
	  or die "could not start Lucene: $!\n";
	my @lines = readline $output;
	close $output or die "Lucene failed on $folder\n";
	/(.*)\t(.*)/ and push @{ $rankings{$1} }, $2 for @lines;
	return %rankings;
}

sub discounted_gain
{
	my (@grades) = @_;

	return sum0 map { $grades[$_] * log(2) / log($_ + 2) } 0 .. min($#grades, $depth - 1);
}

# The mean over the queries that have a relevant document.
sub ndcg
{
	my ($folder, %rankings) = @_;
	my (%grades, $sum);

	$grades{ $_->[0] }{ $_->[1] } = $_->[2] for grep { $_->[2] > 0 } rows_of("$folder/qrels.tsv");
	while (my ($query, $judged) = each %grades)
	{
		$sum += discounted_gain(map { $judged->{$_} // 0 } @{ $rankings{$query} // [] }) /
		  discounted_gain(sort { $b <=> $a } values %$judged);
	}
	return $sum / keys %grades;
}

sub report
{
	my ($name, $ours, $theirs) = @_;

	printf "%-16s %7.4f", $name, $ours;
	printf ' %7.4f %+7.1f%%', $theirs, 100 * ($ours / $theirs - 1) if $theirs;
	print "\n";
}

my @folders = map { dirname $_ } glob "\Q$ARGV[0]\E/*/qrels.tsv";
my @untagged;

die "$ARGV[0] has no folder with a qrels.tsv\n" unless @folders;
STDOUT->autoflush;
$postgres->sql('DROP DATABASE IF EXISTS relevance', 'CREATE DATABASE relevance');
{
	local $ENV{PGDATABASE} = 'relevance';
	$postgres = Bench::Client->postgres;
}
$postgres->sql('CREATE EXTENSION forage');
printf "\n%-16s %7s %7s\n", 'nDCG@10', 'forage', 'lucene';
for my $folder (@folders)
{
	my ($tag) = $folder =~ /-([a-z]{2})$/;
	my $language = $tag // 'en';

	die "no analyzer is known for $folder\n" unless $analyzers{$language};
	my @figures = (
		ndcg($folder, rank_with_forage($folder, $language)),
		$ENV{ENGINES} =~ /lucene/ ? ndcg($folder, rank_with_lucene($folder, $language)) : 0);
	report(basename($folder), @figures);
	push @untagged, \@figures unless $tag;
}
report('mean of untagged',
	sum0(map { $_->[0] } @untagged) / @untagged,
	sum0(map { $_->[1] } @untagged) / @untagged)
  if @untagged;
