# Builds small PDFs and messages byte by byte, and reads documents through a crawl.
package Forage::Documents;

use strict;
use warnings;

use Encode qw(encode_utf8);
use Exporter qw(import);
use Forage::Crawl qw(make_folder write_files add_source crawl items crawl_log);
use MIME::Base64 qw(encode_base64);
use Test::More;

our @EXPORT_OK = qw(pdf_file pdf_stream pdf_text message multipart attachment expect check_expected);

my (%files, %expected);

sub pdf_stream
{
	my ($content, $entries) = @_;

	return sprintf "<< /Length %d %s >>\nstream\n%s\nendstream", length $content, $entries // '', $content;
}

# A page's content, with a line for each argument.
sub pdf_text
{
	my @lines = @_;

	return 'BT /F 24 Tf 30 TL 50 700 Td ' . join(' ', map { "($_) '" } @lines) . ' ET';
}

# pdf_file(pages => [@contents], ...) also takes entries for the "catalog", "info", each "page" and
# its "resources", and further "objects", which are numbered from 4.
sub pdf_file
{
	my @parts = @_;
	my %part = (objects => [], (map { $_ => '' } qw(catalog info page resources)), @parts);
	my @objects = ("<< /Type /Catalog /Pages 2 0 R $part{catalog} >>", '', "<< $part{info} >>", @{ $part{objects} });
	my ($file, $table, @kids) = ("%PDF-1.7\n", '');

	for my $content (@{ $part{pages} })
	{
		push @objects, pdf_stream($content);
		push @objects, sprintf '<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Contents %d 0 R %s /Resources '
		  . '<< %s /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >> >>',
		  scalar @objects, @part{qw(page resources)};
		push @kids, @objects . ' 0 R';
	}
	$objects[1] = "<< /Type /Pages /Kids [@kids] /Count ${\ scalar @kids} >>";
	for my $number (1 .. @objects)
	{
		$table .= sprintf "%010d 00000 n \n", length $file;
		$file .= "$number 0 obj\n$objects[$number - 1]\nendobj\n";
	}
	return sprintf "%sxref\n0 %d\n0000000000 65535 f \n%strailer << /Size %2\$d /Root 1 0 R /Info 3 0 R >>\nstartxref\n%d\n%%%%EOF\n",
	  $file, @objects + 1, $table, length $file;
}

# message($subject, $part), where the part has headers of its own.
sub message
{
	my ($subject, $part) = @_;

	return "From: a\@example.org\nMIME-Version: 1.0\nSubject: $subject\n$part";
}

sub multipart
{
	my ($kind, @parts) = @_;
	my $boundary = "$kind-" . length "@parts";

	return "Content-Type: multipart/$kind; boundary=$boundary\n\n" . join('', map { "--$boundary\n$_\n" } @parts) . "--$boundary--\n";
}

sub attachment
{
	my ($name, $content) = @_;

	return "Content-Type: application/octet-stream; name=\"$name\"\nContent-Transfer-Encoding: base64\n\n" . encode_base64($content);
}

# expect($name, $bytes, $text, ...) also takes the "cause" in the log, and properties. Text is
# compared with single spaces, or with a pattern.
sub expect
{
	my ($name, $bytes, $text, %more) = @_;

	$files{$name} = $bytes;
	$expected{$name} = { %more, text => $text };
	return;
}

# Crawls what was expected since the last call, as a source with these settings.
sub check_expected
{
	my ($node, $source, %settings) = @_;
	my $folder = make_folder();
	my $url = "file://$folder/";

	write_files($folder, %files);
	add_source($node, $source, [$url], %settings);
	crawl($node, $source);

	my $log = crawl_log($node, $url);
	my $flags = items($node, $url, 'partial');
	my %values = (text => items($node, $url, q{regexp_replace(left(body, 10000), '\s+', ' ', 'g')}));

	for my $name (sort keys %expected)
	{
		my $cause = delete $expected{$name}{cause};

		like("$flags->{$name} " . ($log->{$name} // ''), $cause ? qr/^true partial: .*$cause/ : qr/^false $/, "$name: flag and log");
		while (my ($key, $value) = each %{ $expected{$name} })
		{
			$values{$key} //= items($node, $url, $key =~ /^(title|author|language|filetype)$/ ? $key : "properties ->> '$key'");
			ref $value ? like($values{$key}{$name}, $value, "$name: $key") : is($values{$key}{$name}, encode_utf8($value), "$name: $key");
		}
	}
	%files = %expected = ();
	return $url;
}

1;
