# Builds small office files byte by byte, for what no installed program will save.
package Forage::Office;

use strict;
use warnings;

use Encode qw(encode encode_utf8);
use Exporter qw(import);
use IO::Compress::Zip;
use OLE::Storage_Lite;
use PostgreSQL::Test::Utils;

our @EXPORT_OK = qw(utf16 zip_file relationships compound_file word_file biff art);

sub utf16
{
	my ($text) = @_;

	return encode('UTF-16LE', $text);
}

# zip_file($name => $text, ...), in that order. A reference stands for bytes.
sub zip_file
{
	my @members = @_;
	my ($zip, $file);

	while (my ($name, $content) = splice @members, 0, 2)
	{
		$zip ? $zip->newStream(Name => $name) : ($zip = IO::Compress::Zip->new(\$file, Name => $name));
		$zip->print(ref $content ? $$content : encode_utf8($content));
	}
	$zip->close;
	return $file;
}

# relationships($kind => $target, ...), in the namespace of strict files. Each has its target as its id.
sub relationships
{
	my @pairs = @_;
	my $xml = '';

	while (my ($kind, $target) = splice @pairs, 0, 2)
	{
		$xml .= qq{<Relationship Id="$target" Target="$target"
		  Type="http://purl.oclc.org/ooxml/officeDocument/relationships/$kind"/>};
	}
	return "<Relationships>$xml</Relationships>";
}

# compound_file($name => $bytes, ...)
sub compound_file
{
	my %streams = @_;
	my $path = PostgreSQL::Test::Utils::tempdir() . '/compound';

	OLE::Storage_Lite::PPS::Root->new(undef, undef,
		[ map { OLE::Storage_Lite::PPS::File->new(utf16($_), $streams{$_}) } sort keys %streams ])->save($path);
	return slurp_file($path);
}

# word_file($flags, $stored, [$start, $length, $modifier], ...) is a Word 97 document whose pieces
# are those parts of the stored text.
sub word_file
{
	my ($flags, $stored, @pieces) = @_;
	my @positions = (0);

	push @positions, $positions[-1] + $_->[1] for @pieces;

	my $table = pack('V*', @positions) . join '', map { pack 'vVv', 0, 1024 + 2 * $_->[0], $_->[2] // 0 } @pieces;
	my $header = pack 'vv @10 v @76 V @418 VV @1024', 0xA5EC, 0xC1, $flags, $positions[-1], 0, 5 + length $table;

	return compound_file(WordDocument => $header . utf16($stored), '0Table' => pack('C V/a*', 2, $table));
}

# A record of Excel's.
sub biff
{
	my ($type, $template, @values) = @_;

	return pack 'v v/a*', $type, pack($template, @values);
}

# art($type, $version_and_instance, @contents) is a record of PowerPoint's.
sub art
{
	my ($type, $version, @contents) = @_;

	return pack 'vv V/a*', $version, $type, join '', @contents;
}

1;
