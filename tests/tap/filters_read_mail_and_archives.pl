# Mail, archives and books give what is inside them, within limits whose causes reach the log.
use strict;
use warnings;
use utf8;

use Encode qw(encode encode_utf8);
use Forage::Crawl qw(make_folder write_files items);
use Forage::Documents qw(message multipart attachment expect check_expected);
use Forage::Office qw(utf16 zip_file compound_file);
use Forage::Test qw(start_node);
use IO::Compress::Gzip qw(gzip);
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('main');
my $folder = make_folder();
my $from = 'a@example.org';

sub output_of
{
	my ($command) = @_;

	IPC::Run::run([ 'sh', '-c', "cd $folder && $command" ], '>', \my $output) or die "failed: $command\n";
	return $output;
}

sub expect_mail
{
	expect('headers.eml', <<~"END" =~ s/\n/\r\n/gr, "Dział <$from> b\@example.org Team <c\@example.org> привет",
		From: =?iso-8859-2?q?Dzia=B3?= <$from>
		To: b\@example.org, Team <c\@example.org>
		Subject: =?shift_jis?b?ie+LYw==?=
		Date: Thu, 2 Jan 2020 03:04:05 +0100
		Message-ID: <1\@example.org>
		Content-Type: text/plain; charset=koi8-r
		Content-Transfer-Encoding: quoted-printable

		=D0=D2=C9=
		=D7=C5=D4
		END
		title => '会議', author => 'Dział', to => '["b@example.org", "Team <c@example.org>"]',
		sent => qr/^2020-01-02T02:04:05/, message_id => '1@example.org');
	expect('once', message('s', multipart('alternative', "\nplain", "Content-Type: text/html\n\n<title>no</title><p>rich")),
		"$from rich", filetype => 'eml', title => 's');
	expect('empty-html.eml', message('s', multipart('alternative', "\nplain", "Content-Type: text/html\n\n<p>")), "$from plain");
	expect('forward.eml', message('outer', multipart('mixed', "Content-Type: message/rfc822\n\n" . message('inner', "\nbody"))),
		"$from inner $from body", title => 'outer');
	expect('unknown.eml', message('s', multipart('mixed', "\nbody", attachment('a.bin', "\1\2\3\4" x 99))),
		"$from body a.bin", cause => 'in "a.bin": no filter reads its type');
	expect('pgp.eml', message('s', multipart('encrypted', "\nVersion: 1", "\nxyzzy")), $from, cause => 'encrypted');
	expect('memo.txt', "From: Sales\nRe: budget\nSubject: x\n\nText", 'From: Sales Re: budget Subject: x Text');
	expect('Inbox',
		join('', map { "From - Thu Jan  2 03:04:05 2020\n$_\n\n" } message('first', "\nFrom here on\nit goes"),
			"X-Mozilla-Status: 0009\n" . message('deleted', "\ngone"), message('last', "\nend")),
		"first $from From here on it goes last $from end", title => 'first', filetype => 'mbox');
	expect('page.mht', "MIME-Version: 1.0\n" . multipart('related', "Content-Type: text/html\n\n<title>Saved</title>page",
			"Content-Type: text/javascript\n\ncode", "Content-Type: text/html\n\n<title>no</title>frame"),
		'page frame', title => 'Saved');

	output_of('openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=a -keyout key -out cert 2>&1');
	write_files($folder, part => "Content-Type: text/plain\n\nsigned words\n");
	expect("signed$_.eml", "From: $from\n" . output_of("openssl smime -sign $_ -in part -signer cert -inkey key"),
		qr/^$from (smime.p7m )?signed words$/) for '', '-nodetach';
	expect('sealed.eml', "From: $from\n" . output_of('openssl smime -encrypt -aes256 -in part cert'), "$from smime.p7m", cause => 'encrypted');
	return;
}

sub expect_outlook
{
	my $short = sub { ('__properties_version1.0' => "\0" x 32 . join '', @_) };
	my $attribute = sub { pack 'C vv V/a* v', 1, $_[0], 0, $_[1], 0 };

	# The first eleven bytes of the RTF are a reference into the preamble, and the last reference ends it.
	my $rtf = pack 'VV a4 V C n a6 n', 0, 0, 'LZFu', 0, 0x81, 0x0009, ' body}', (207 + 17) << 4;

	expect('unicode.msg',
		compound_file($short->(pack 'vvVQ<', 0x40, 0x39, 0, 132224078450000000), '__substg1.0_0037001F' => utf16('Été'),
			'__substg1.0_0C1A001F' => utf16('Sales'), '__substg1.0_0E04001F' => utf16('Team'), '__substg1.0_1000001F' => utf16('会議')),
		'Sales Team 会議', title => 'Été', author => 'Sales', to => 'Team', sent => qr/^2020-01-02T03:04:05/);
	expect('russian.msg', compound_file($short->(pack 'vvVQ<', 3, 0x3FF1, 0, 0x419), '__substg1.0_1000001E' => encode('cp1251', 'да')), 'да');
	expect('rtf.msg', compound_file($short->(), '__substg1.0_10090102' => $rtf), 'body');
	expect('winmail.dat', "\x78\x9F\x3E\x22\0\0" . $attribute->(0x9003, pack 'V vv V V/a* x![4]', 1, 0x102, 0x1009, 1, $rtf)
		  . join('', map { $attribute->(@$_) } [ 0x9002, '' ], [ 0x8010, "a.txt\0" ], [ 0x800F, 'attached' ]), 'body a.txt attached');
	expect('cut.pst', '!BDN' . "\0" x 999, '', cause => 'it is damaged');
	return;
}

sub expect_archives
{
	my @book = (
		mimetype => 'application/epub+zip',
		'META-INF/container.xml' => '<container><rootfile full-path="b/book.opf"/></container>',
		'b/1.xhtml' => '<title>no</title><p>second',
		'b/c 2.xml' => '<p>first',
		'b/book.opf' => '<package><title>Book</title><creator>Writer</creator><item id="a" href="1.xhtml"/>'
		  . '<item id="b" href="../b/c%202.xml"/><itemref idref="b"/><itemref idref="a"/></package>');

	expect('book.epub', zip_file(@book), 'first second', title => 'Book', author => 'Writer');
	expect('drm.epub', zip_file(@book, 'META-INF/encryption.xml' => '<e><CipherReference URI="b/1.xhtml"/></e>'), 'first', cause => 'encrypted');

	write_files($folder, encode_utf8('été.html') => '<p>a <b>member</b>');
	expect("archive.$_", output_of("LC_ALL=C.UTF-8 bsdtar -caf a.$_ *.html && cat a.$_"), 'été.html a member')
	  for qw(zip 7z tar tgz tar.bz2 tar.xz tar.zst);
	expect('notes.txt.xz', output_of('echo alone | xz'), 'notes.txt alone');
	expect('dos.zip', zip_file("r\x82sum\x82 2020.txt" => 'text', '__MACOSX/._a' => 'no'), 'résumé 2020.txt text');
	expect('locked.zip', output_of('bsdtar --options zip:encryption --passphrase p -caf l.zip part && cat l.zip'),
		'part', cause => 'in "part": it is encrypted');
	expect('cut.rar', "Rar!\x1A\x07x", '', cause => 'it is damaged');
	expect('cut.zip', zip_file('a.txt' => 'kept', 'b.txt' => 'lost') =~ s/b[.]txt.*//sr, 'a.txt kept', cause => 'damaged');
	return;
}

sub expect_limits
{
	my $nested = 'bottom';

	for my $depth (1 .. 17)
	{
		$nested = zip_file(a => \"$nested");
		expect('deep.zip', $nested, 'a ' x 16 . 'bottom') if $depth == 16;
	}
	expect('deeper.zip', $nested, join(' ', ('a') x 17), cause => 'limit of 16 documents inside one another');
	gzip(\("\0" x 100_000_000), \my $bomb);
	expect('bomb.gz', $bomb, '', cause => 'limit on expansion');
	expect('long.txt', encode_utf8('é ' x 5_000_001), qr/^\S+ \S+ /, cause => 'cap of 10000000 characters');
	expect('laughs.xml', '<!DOCTYPE a [<!ENTITY e0 "ha ">' . join('', map { qq{<!ENTITY e$_ "${\ ("&e${\ ($_ - 1)};" x 10)}">} } 1 .. 30) . ']><a>&e30;</a>', qr/^[ha ]{9,300}$/);
	expect('unknown.bin', "\1\2\3\4" x 99, '', cause => 'no filter reads its type, application/octet-stream');
	return;
}

expect_mail();
expect_outlook();
expect_archives();
expect_limits();
my $url = check_expected($node, 'files');
cmp_ok(items($node, $url, 'length(body)')->{'long.txt'}, '==', 9_999_999, 'the cap counts characters');
is($node->safe_psql('postgres', "SELECT url FROM forage.search('bomb')"), "${url}bomb.gz", 'what is over a limit is found by name');

done_testing();
