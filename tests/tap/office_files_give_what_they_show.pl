# Office files give the text that they show and none that was deleted, and say why any is missing.
use strict;
use warnings;
use utf8;

use Digest::MD5 qw(md5);
use Encode qw(encode_utf8);
use Forage::Office qw(utf16 zip_file relationships compound_file word_file biff art);
use Forage::Test qw(start_node);
use Test::More;

my $node = start_node('main');

# Every file has a name that says nothing of its type.
sub gives
{
	my ($test, $file, $text, $cause) = @_;
	my $hex = unpack 'H*', $file;
	my ($message, $body) = split /[|]/,
	  $node->safe_psql('postgres', "SELECT message, body FROM forage.extract('\\x$hex', 'file.bin')"), 2;

	is(join(' ', split ' ', $body), encode_utf8($text), $test);
	$cause ? like($message, $cause, "$test: the cause") : is($message, '', "$test: no flag");
	return;
}

sub check_word
{
	my $stored = "second \x13 REF code \x14result\x15 leftover first struck ";

	gives('a fast save', word_file(4, $stored, [ 36, 6 ], [ 42, 7, 0x182 ], [ 0, 26 ]), 'first second result');
	gives('a piece outside the file', word_file(4, $stored, [ 36, 6 ], [ 90000, 5 ]), 'first', qr/damaged/);
	gives('DOC with a password', word_file(0x100, $stored, [ 0, 6 ]), '', qr/encrypted/);
	gives('Word 6 in Russian',
		compound_file(WordDocument => pack('vv @6 v @24 V @52 V @768 a*', 0xA5DC, 101, 0x419, 768, 3, "\xEC\xE8\xF0")), 'мир');
	return;
}

sub check_packages
{
	my $run = sub { "<w:r><w:t>$_[0]</w:t></w:r>" };
	my $mark = sub { qq{<w:r><w:fldChar w:fldCharType="$_[0]"/></w:r>} };
	my $box = '<w:txbxContent><w:p>' . $run->('once') . '</w:p></w:txbxContent>';
	my @members = (
		'[Content_Types].xml' => '<Types><Override ContentType="application/vnd.ms-word.template.macroEnabledTemplate.main+xml"/></Types>',
		'_rels/.rels' => relationships(officeDocument => 'text/main.xml'),
		'text/main.xml' => '<w:document xmlns:w="http://purl.oclc.org/ooxml/wordprocessingml/main" xmlns:r="r"><w:p>'
		  . $run->('whole') . "<AlternateContent><Choice>$box</Choice><Fallback>$box</Fallback></AlternateContent>" . $run->('some ')
		  . '<w:moveFrom>' . $run->('moved') . '</w:moveFrom><w:del><OLEObject r:id="gone.rtf"/></w:del>'
		  . $mark->('begin') . '<w:instrText>IF </w:instrText>' . $run->('nested') . $mark->('separate') . $run->('result') . $mark->('end')
		  . '</w:p></w:document>',
		'text/_rels/main.xml.rels' => relationships(
			diagramData => 'art.xml', chart => 'chart.xml', oleObject => 'gone.rtf', oleObject => 'dropped.bin'),
		'text/art.xml' => '<dataModel><pt><t><p><r><t>diagram</t></r></p></t></pt></dataModel>',
		'text/chart.xml' => '<chart><strCache><pt><v>north</v></pt><pt><v>south</v></pt></strCache><numCache><pt><v>7</v></pt></numCache></chart>',
		'text/gone.rtf' => '{\rtf1 gone}',
		'text/dropped.bin' => \compound_file("\1Ole10Native" => pack 'V/a*', pack 'v Z* Z* vv V/Z* V/a*', 2, 'note.txt', 'path', 0, 3, 'temp', 'attached'));
	my $file = zip_file(@members);

	gives('a strict template', $file, 'wholesome result once diagram north south note.txt attached');
	gives('a package that is cut short', substr($file, 0, index($file, 'text/chart.xml')), 'wholesome result once diagram', qr/damaged/);
	gives('a package with a password', compound_file(EncryptionInfo => 'x' x 99, EncryptedPackage => 'x' x 99), '', qr/encrypted/);
	return;
}

sub check_numbers
{
	my @cases = (
		[ 'General', '123456789012345', '123456789012345' ],
		[ '0.00', 2.675, '2.68' ],
		[ '#,##0_);[Red](#,##0)', -999.5, '(1,000)' ],
		[ '000-00-0000', 123, '000-00-0123' ],
		[ '0.0,,"M"', 2500000.125, '2.5M' ],
		[ '[$€-407] 0.0#', 0.5, '€ 0.5' ],
		[ '[>=100]"big";"small"', 7, 'small' ],
		[ '0;-0;"nil"', 0, 'nil' ],
		[ '0.00E+00', 0.000125, '0.000125' ],
		[ '[h]:mm', 1.5, '36:00' ],
		[ 'h:mm:ss AM/PM', 0.999988426, '11:59:59 PM' ],
		[ 'yyyy-mm-dd', 59, '1900-02-28' ],
		[ '[$-40C]dddd d mmmm yyyy', 45351, 'jeudi 29 février 2024' ]);
	my ($formats, $styles, $cells) = ('') x 3;

	for my $i (0 .. $#cases)
	{
		$formats .= "<numFmt numFmtId='@{[ 200 + $i ]}' formatCode='$cases[$i][0]'/>";
		$styles .= "<xf numFmtId='@{[ 200 + $i ]}'/>";
		$cells .= "<c s='$i'><f>formula</f><v>$cases[$i][1]</v></c>";
	}
	gives('numbers as shown', zip_file(
			'xl/workbook.xml' => '<workbook xmlns:r="r"><sheets><sheet name="Sums" r:id="sheet.xml"/></sheets></workbook>',
			'xl/_rels/workbook.xml.rels' => relationships(worksheet => 'sheet.xml', styles => 'styles.xml'),
			'xl/styles.xml' => "<styleSheet><numFmts>$formats</numFmts><cellXfs>$styles</cellXfs></styleSheet>",
			'xl/sheet.xml' => "<worksheet><sheetData><row>$cells<c t='e'><v>#N/A</v></c><c t='inlineStr'>"
			  . '<is><t>東京_x000D_x</t><rPh><t>トウキョウ</t></rPh></is></c></row></sheetData></worksheet>'),
		join ' ', 'Sums', (map { $_->[2] } @cases), '東京 x 2024-02-29');
	return;
}

sub check_xlsb
{
	my $string = sub { pack 'V a*', length $_[0], utf16($_[0]) };

	gives('XLSB', zip_file(
			'xl/workbook.bin' => \pack('a2 C/a*', "\x9C\1", pack('VV', 0, 1) . $string->('sheet.bin') . $string->('Sums')),
			'xl/_rels/workbook.bin.rels' => relationships(worksheet => 'sheet.bin', sharedStrings => 'strings.bin'),
			'xl/strings.bin' => \pack('C C/a*', 19, "\0" . $string->('shared')),
			'xl/sheet.bin' => \pack('(C C/a*)*', 7, pack('VVV', 0, 0, 0), 5, pack('VVd<', 1, 0, 2.5))),
		'Sums shared 2.5');
	return;
}

# The first block of Excel 97's cipher, whose salt is all zeros here.
sub key_stream
{
	my ($password) = @_;
	my $secret = md5((substr(md5(utf16($password)), 0, 5) . "\0" x 16) x 16);
	my @key = unpack 'C*', md5(substr($secret, 0, 5) . "\0" x 4);
	my @state = 0 .. 255;
	my ($j, $stream) = (0, '');

	for my $i (0 .. 255)
	{
		$j = ($j + $state[$i] + $key[ $i % 16 ]) % 256;
		@state[ $i, $j ] = @state[ $j, $i ];
	}
	$j = 0;
	for my $i (1 .. 255)
	{
		$j = ($j + $state[$i]) % 256;
		@state[ $i, $j ] = @state[ $j, $i ];
		$stream .= chr $state[ ($state[$i] + $state[$j]) % 256 ];
	}
	return $stream;
}

sub check_excel
{
	my ($begin, $end) = (biff(0x809, 'vv x12', 0x600, 5), biff(0x0A, ''));
	my $strings = biff(0xFC, 'VV vC a*', 1, 1, 6, 0, 'mix') . biff(0x3C, 'C a*', 1, utf16('мир'));
	my $stream = $begin . $strings . biff(0xFD, 'vvvV', 0, 0, 0, 0) . biff(0x27E, 'vvvV', 0, 1, 0, 1234 << 2 | 3);

	gives('a string that continues', compound_file(Workbook => $stream . $end), 'mixмир 12.34');
	gives('records that break off', compound_file(Workbook => $stream), 'mixмир 12.34', qr/damaged/);
	gives('a compound file that is cut short', substr(compound_file(Workbook => $stream . $end . "\0" x 9000), 0, 2048),
		'mixмир 12.34', qr/damaged/);
	gives('Excel 5 in Greek', compound_file(Book => biff(0x809, 'vv x4', 0x500, 5) . biff(0x42, 'v', 1253)
			  . biff(0x204, 'vvv v/a*', 0, 0, 0, "\xED\xE1\xE9") . $end), 'ναι');
	for my $password (qw(VelvetSweatshop other))
	{
		my $key = key_stream($password);
		my $start = $begin . biff(0x2F, 'vvv x16 a32', 1, 1, 1, ("\0" x 16 . md5("\0" x 16)) ^ $key);
		my $cell = pack('vvv vC a*', 0, 0, 0, 4, 0, 'open') ^ substr $key, 4 + length $start, 13;

		gives("XLS under the password $password", compound_file(Workbook => $start . biff(0x204, 'a*', $cell) . $end),
			$password eq 'other' ? ('', qr/encrypted/) : 'open');
	}
	return;
}

# The second edit rewrites the first slide and removes the other.
sub check_powerpoint
{
	my ($stream, $last_edit) = ('', 0);

	for my $slides ([qw(superseded removed)], ['current'])
	{
		my @offsets;

		for my $part (art(1000, 15, art(4080, 15, map { art(1011, 0, pack 'V x16', 2 + $_) } 0 .. $#$slides)),
			map { art(1006, 15, art(4008, 0, $_)) } @$slides)
		{
			push @offsets, length $stream;
			$stream .= $part;
		}

		my $directory = art(6002, 0, pack 'V*', @offsets << 20 | 1, @offsets);
		my $edit = art(4085, 0, pack 'x8 VVV x8', $last_edit, length $stream, 1);

		$last_edit = length($stream .= $directory);
		$stream .= $edit;
	}

	my $file = sub { compound_file('PowerPoint Document' => $stream, 'Current User' => pack 'x12 VV', $_[0], $last_edit) };

	gives('superseded slides', $file->(0xE391C05F), 'current');
	gives('PPT with a password', $file->(0xF3D1C4DF), '', qr/encrypted/);
	return;
}

sub check_open_document
{
	my $spaces = join ' ', map { "xmlns:$_='urn:oasis:names:tc:opendocument:xmlns:$_:1.0'" } qw(office text table);
	my $file = sub {
		my ($kind, $body, $manifest) = @_;

		return zip_file(mimetype => "application/vnd.oasis.opendocument.$kind", 'META-INF/manifest.xml' => $manifest // '<manifest/>',
			'content.xml' => "<office:document-content $spaces>$body</office:document-content>");
	};

	gives('a billion equal cells',
		$file->('spreadsheet', '<table:table-row table:number-rows-repeated="1000000"><table:table-cell '
			  . 'table:number-columns-repeated="1000"><text:p>x</text:p></table:table-cell></table:table-row>'),
		join ' ', ('x') x 256);
	gives('text that is deleted in place',
		$file->('text', '<text:tracked-changes><text:changed-region text:id="a"><text:deletion/></text:changed-region></text:tracked-changes>'
			  . '<text:p>ke<text:change-start text:change-id="a"/>gone<text:change-end text:change-id="a"/>pt</text:p>'),
		'kept');
	gives('ODF with a password', $file->('text', '', '<manifest><encryption-data/></manifest>'), '', qr/encrypted/);
	return;
}

sub check_rtf
{
	my $object = unpack 'H*', pack 'VV V/Z* VV V/a*', 0x501, 2, 'Word.Document.8', 0, 0, word_file(0, 'inner', [ 0, 5 ]);

	gives('code pages by font', <<'END', 'été мир 日本');
{\rtf1\ansi\ansicpg1252{\fonttbl{\f0 A;}{\f1\fcharset204 B;}{\f2\fcharset128 C;}}
\'e9t\'e9 {\f1 \'ec\'e8\'f0} \f2\'93\'fa\'96\{}
END
	gives('Unicode and its substitutes', q({\rtf1 \uc2\u-10240\'3f?\uc0\u-8400 x{\uc1\u233 e}t\-e}), '𐌰xéte');
	gives('binary data with braces', '{\rtf1 be{\pict\bin3 }}{}fore {\*\new hidden}{\deleted gone}after}', 'before after');
	gives('an object', "{\\rtf1 outer\\par{\\object{\\*\\objdata $object}}}", 'outer inner');
	gives('RTF that is cut short', '{\rtf1 kept {\b so far', 'kept so far', qr/damaged/);
	gives('endless groups', '{\rtf1 kept' . '{' x 20000, 'kept', qr/limit of 10000 groups/);
	return;
}

check_word();
check_packages();
check_numbers();
check_xlsb();
check_excel();
check_powerpoint();
check_open_document();
check_rtf();
done_testing();
