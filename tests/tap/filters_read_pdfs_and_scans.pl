# A PDF gives its pages, notes, fields, attachments and properties, and a scan its text once OCR is on.
use strict;
use warnings;
use utf8;

use Forage::Crawl qw(make_folder write_files crawl items);
use Forage::Documents qw(pdf_file pdf_stream pdf_text message multipart attachment expect check_expected);
use Forage::Office qw(zip_file);
use Forage::Test qw(start_node);
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('main');
my $folder = make_folder();
my $plain = pdf_file(pages => [ pdf_text('Quarterly report'), pdf_text('Second page') ]);

sub page { my @lines = @_; return pdf_file(pages => [ pdf_text(@lines) ]) }

sub carrier
{
	my ($name, $content) = @_;

	return pdf_file(pages => [ pdf_text('Cover') ], objects => [ pdf_stream($content) ],
		catalog => "/Names << /EmbeddedFiles << /Names [(a) << /F ($name) /EF << /F 4 0 R >> >>] >> >>");
}

sub output_of { my @command = @_; IPC::Run::run(\@command, '>', \my $output) or die "$command[0] failed\n"; return $output }

write_files($folder, 'plain.pdf' => $plain);
expect('no-extension', $plain, 'Quarterly report Second page', filetype => 'pdf', pages => 2);
expect('properties.pdf',
	pdf_file(pages => [''], info => q{/Title <FEFF00C9007400E9> /Author (Caf\351) /Department (Sales) /CreationDate (D:20200102030405+01'30')}),
	'', title => 'Été', author => 'Café', department => 'Sales', created => qr/^2020-01-02T01:34:05/);
expect('xmp.pdf', pdf_file(pages => [''], catalog => '/Metadata 4 0 R', objects => [ pdf_stream(
	'<x xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:title><Alt><li>Only in XMP</li></Alt></dc:title></x>') ]),
	'', title => 'Only in XMP');
expect('hyphens.pdf', page('a well-known divi-', 'sion is well-', 'known in North-', 'West'),
	'a well-known division is well-known in North- West');
expect('columns.pdf', pdf_file(pages => [ 'BT /F 12 Tf 14 TL 50 700 Td (left one) Tj (left two) \' 80 14 Td (right one) Tj (right two) \' ET' ]),
	'left one left two right one right two');
expect('bold.pdf', pdf_file(pages => [ join ' ', map { "BT /F 10 Tf ${\ (50 + 5.56 * int($_ / 2) + $_ % 2 / 5)} 700 Td (${\ substr 'bond', $_ / 2, 1}) Tj ET" } 0 .. 7 ]), 'bond');
expect('notes.pdf',
	pdf_file(pages => [ pdf_text('Page') ],
		page => '/Annots [<< /Subtype /Text /Rect [0 0 9 9] /Contents (a note) >>]',
		objects => [ '<< /Title (a bookmark) /Next 4 0 R >>' ],
		catalog => '/Outlines << /First 4 0 R >> /AcroForm << /Fields [<< /FT /Tx /V (filled in) >> '
		  . '<< /FT /Tx /Ff 8192 /V (password) >> << /FT /Ch /V (2) /Opt [[(1) (first)] [(2) (chosen)]] >>] >>'),
	'Page a note filled in chosen a bookmark');
expect('xfa.pdf', pdf_file(pages => [''], catalog => '/AcroForm << /Fields [] /XFA 4 0 R >>', objects => [ pdf_stream(
	'<xdp><template><text>Label</text><script>code</script></template>'
	  . '<data xmlns="http://www.xfa.org/schema/xfa-data/1.0/"><name>answer</name></data></xdp>') ]), 'Label answer');
expect('cut.pdf', substr($plain, 0, 40), '', cause => 'it is damaged');
expect("owner-$_.pdf", output_of('qpdf', '--encrypt', '', 'owner', 256, "--extract=$_", '--', "$folder/plain.pdf", '-'),
	'Quarterly report Second page') for qw(y n);
expect('locked.pdf', output_of(qw(qpdf --encrypt user owner 256 --), "$folder/plain.pdf", '-'), '', cause => 'it is encrypted');
expect('chain.eml',
	message('Chain', multipart('mixed', attachment('a.zip', zip_file('b.pdf' => \carrier('c.pdf', carrier('d.rtf', '{\rtf1 innermost}')))))),
	'a@example.org a.zip b.pdf Cover c.pdf Cover d.rtf innermost');

my ($width, $height, $pixels) = output_of(qw(pdftoppm -gray -r 100 -l 1), "$folder/plain.pdf") =~ /^P5\s(\d+)\s(\d+)\s255\s(.*)/s;
my $picture = output_of(qw(pdftoppm -png -r 100 -l 1), "$folder/plain.pdf");
my $scan = pdf_file(pages => ['612 0 0 792 0 0 cm /I Do'], resources => '/XObject << /I 4 0 R >>',
	objects => [ pdf_stream($pixels, "/Subtype /Image /Width $width /Height $height /ColorSpace /DeviceGray /BitsPerComponent 8") ]);

expect('scan.pdf', $scan, '', cause => 'OCR is off');
expect('scan.png', $picture, '', cause => 'OCR is off');
expect('scan.zip', zip_file('a.png' => \$picture), 'a.png');
my $url = check_expected($node, 'pdfs');

# Each form draws the next twice, so the second page would take years.
my @forms = map { pdf_stream('/N Do /N Do', "/Subtype /Form /BBox [0 0 9 9] /Resources << /XObject << /N ${\ ($_ + 1)} 0 R >> >>") } 4 .. 50;
expect('endless.pdf', pdf_file(pages => [ pdf_text('Kept'), '/N Do' ], resources => '/XObject << /N 4 0 R >>',
	objects => [ @forms, pdf_stream('', '/Subtype /Form /BBox [0 0 9 9]') ]), 'Kept', cause => 'limit on time');
expect("$_.pdf", page("Number $_"), "Number $_") for 'a' .. 'z';
check_expected($node, 'slow', filter_timeout => '5 s');

# A session keeps its filter, whose helper is killed between documents.
sub descendants
{
	my ($pid) = @_;

	return map { ($_, descendants($_)) } split ' ', slurp_file("/proc/$pid/task/$pid/children");
}

my $session = $node->background_psql('postgres');
my $extract = sub { $session->query_safe("SELECT body FROM forage.extract('\\x${\ unpack 'H*', page(@_)}')") };

$extract->('first');
is(kill('KILL', grep { slurp_file("/proc/$_/comm") eq "forage-pdf\n" } descendants($session->query_safe('SELECT pg_backend_pid()'))),
	1, 'forage-pdf is a process of its own');
is($extract->($_), $_, "each document still has its own text: $_") for qw(second third);
$session->quit;

$node->safe_psql('postgres', "UPDATE forage.crawler_settings SET ocr = 'eng'");
crawl($node, 'pdfs');
is_deeply([ @{ items($node, $url, "partial || ' ' || body") }{qw(scan.pdf scan.png scan.zip)} ],
	[ 'false Quarterly report', 'false Quarterly report', 'false a.png / Quarterly report' ], 'OCR reads them at the next crawl');

$node->safe_psql('postgres', "UPDATE forage.crawler_settings SET ocr = 'absent'");
expect('scan.png', $picture, '', cause => 'lacks the languages "absent"');
check_expected($node, 'absent');

done_testing();
