# Office files and PDFs to crawl: originals, and enough copies of them.
package Bench::CrawlDocuments;

use strict;
use warnings;
use autodie;

use Bench::CrawlFiles qw(kept_folder for_articles escaped slurp spew);
use Exporter qw(import);
use File::Basename qw(basename);
use File::Find qw(find);
use File::Path qw(make_path remove_tree);
use POSIX qw(ceil);

our @EXPORT_OK = qw(original_folder copied_folder);

my $extensions = qr/[.](?:pdf|rtf|docx?|xlsx?|pptx?|od[tsp])$/i;
my $originals_per_format = 6;
my $original_bytes = 12_000;

# For each kind of document: the formats to save it in, and its content, given its paragraphs.
my %kinds = (
	text => [ [qw(pdf docx doc odt rtf)], sub { map { "<text:p>$_</text:p>" } @_ } ],
	spreadsheet => [
		[qw(xlsx xls ods)],
		sub {
			my $cell = '<table:table-cell office:value-type="%s" office:value="%d"><text:p>%s</text:p></table:table-cell>';

			return '<table:table table:name="Sheet">',
			  (map { sprintf "<table:table-row>$cell$cell</table:table-row>", 'string', 0, $_, 'float', length, length }
				  "@_" =~ /(.{1,80})(?: |$)/g),
			  '</table:table>';
		}
	],
	presentation => [
		[qw(pptx ppt odp)],
		sub {
			map {
				    '<draw:page><draw:frame svg:x="2cm" svg:y="2cm" svg:width="24cm" svg:height="12cm">'
				  . "<draw:text-box><text:p>$_</text:p></draw:text-box></draw:frame></draw:page>"
			} "@_" =~ /(.{1,600})(?: |$)/g;
		}
	],);

sub flat_document
{
	my ($kind, @paragraphs) = @_;
	my %spaces = (draw => 'drawing', svg => 'svg-compatible', map { $_ => $_ } qw(office text table));

	return '<?xml version="1.0" encoding="UTF-8"?><office:document office:version="1.2"',
	  (map { qq{ xmlns:$_="urn:oasis:names:tc:opendocument:xmlns:$spaces{$_}:1.0"} } sort keys %spaces),
	  qq{ office:mimetype="application/vnd.oasis.opendocument.$kind"><office:body><office:$kind>},
	  $kinds{$kind}[1]->(map { escaped($_) } @paragraphs), "</office:$kind></office:body></office:document>";
}

# Lists of paragraphs, each of a few pages.
sub take_texts
{
	my ($count) = @_;
	my @texts = ([]);

	for_articles(
		sub {
			for my $paragraph (@_[ 1 .. $#_ ])
			{
				push @texts, [] if length "@{ $texts[-1] }" > $original_bytes;
				push @{ $texts[-1] }, $paragraph;
			}
			return @texts <= $count;
		});
	return map { $texts[ $_ % @texts ] } 0 .. $count - 1;
}

# LibreOffice saves a different text in each file.
sub make_originals
{
	my ($folder) = @_;
	my @formats = map { my $kind = $_; map { [ $kind, $_ ] } @{ $kinds{$kind}[0] } } sort keys %kinds;
	my @texts = take_texts($originals_per_format * @formats);

	make_path("$folder.office");
	for my $format (@formats)
	{
		my ($kind, $extension) = @$format;
		my @sources = map { "$folder.office/$kind$_.fod" . substr $kind, 0, 1 } 1 .. $originals_per_format;

		spew($_, flat_document($kind, @{ shift @texts })) for @sources;
		open my $office, '-|', 'sh', '-c', 'exec soffice "$@" 2>&1', 'sh', "-env:UserInstallation=file://$folder.office",
		  '--headless',
		  '--convert-to', $extension, '--outdir', $folder, @sources;
		1 while <$office>;
		close $office;
	}
	remove_tree("$folder.office");
}

sub gather_originals
{
	my ($folder, $from) = @_;
	my @paths;

	-d $from or die "DOCUMENTS is not a folder: $from\n";
	find({ wanted => sub { push @paths, $_ if /$extensions/ && -f }, no_chdir => 1 }, "$from/");
	@paths = sort @paths;
	spew("$folder/$_-" . basename($paths[$_]) =~ s/[^\w.]/-/agr, slurp($paths[$_])) for 0 .. $#paths;
}

# Returns a folder with the originals, whose names need no escaping in a URL.
sub original_folder
{
	my ($work) = @_;
	my $folder = "$work/originals";

	kept_folder(
		$folder,
		$ENV{DOCUMENTS} || "made from @{[ $ENV{CORPUS} // '' ]}",
		sub { $ENV{DOCUMENTS} ? gather_originals($folder, $ENV{DOCUMENTS}) : make_originals($folder); () });
	return $folder;
}

# Adds a number where the format has room for it, so that no two copies have the same bytes.
sub numbered_copy
{
	my ($bytes, $number) = @_;

	return "$bytes\n% $number\n" if $bytes =~ /^%PDF/;
	return $bytes . pack 'a512', $number if $bytes =~ /^\xd0\xcf/;
	return substr($bytes, 0, -2) . pack 'v/a', $number if $bytes =~ /PK\x05\x06.{16}\x00\x00\z/s;
	return $bytes . sprintf('%b', $number) =~ tr/01/ \n/r;
}

# Returns the path of a folder that has each of some originals as often as it takes, and its figures.
sub copied_folder
{
	my ($work, @names) = @_;
	my $copies = ceil(($ENV{DOCUMENT_FILES} // 2000) / @names);
	my ($bytes) = kept_folder(
		"$work/documents",
		join(' ', $copies, slurp("$work/originals.recipe") =~ /(.*)/, @names),
		sub {
			make_path(map { "$work/documents/$_" } 1 .. $copies);
			my $total = 0;
			for my $name (@names)
			{
				my $original = slurp("$work/originals/$name");

				spew("$work/documents/$_/$name", numbered_copy($original, $_)) for 1 .. $copies;
				$total += $copies * length $original;
			}
			return $total;
		});

	return { path => "$work/documents", files => $copies * @names, bytes => $bytes, copies => $copies };
}

1;
