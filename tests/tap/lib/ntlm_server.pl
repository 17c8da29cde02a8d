# Serves a folder to OFFICE\reader with the password SEKRET, by NTLMv2 as in MS-NLMP section 3.3.2.
# Like IIS, it signs in a connection and not a request. Usage: ntlm_server.pl PORT FOLDER
use strict;
use warnings;

use Digest::MD5 qw(md5);
use Encode qw(encode);
use IO::Socket::INET;
use IPC::Run qw(run);
use MIME::Base64 qw(decode_base64 encode_base64);

my ($port, $folder) = @ARGV;

sub hmac
{
	my ($key, $text) = @_;

	return md5(($key ^ "\x5c" x 64) . md5(($key ^ "\x36" x 64) . $text));
}

my $password = encode('UTF-16LE', 'SEKRET');
run([qw(openssl dgst -provider legacy -md4 -binary)], \$password, \my $hash) or die "no MD4\n";
my $key = hmac($hash, encode('UTF-16LE', 'READER' . 'OFFICE'));

# Unicode, NTLM, extended security, and target information that is empty.
sub challenge_message
{
	my ($challenge) = @_;

	return pack 'Z* V vvV V a8 x8 vvV x4', 'NTLMSSP', 2, 0, 0, 48, 0x880201, $challenge, 4, 4, 48;
}

sub is_proof
{
	my ($message, $challenge) = @_;
	my ($length, $offset) = unpack 'x20 v x2 V', $message;
	my ($proof, $blob) = unpack 'a16 a*', substr $message, $offset, $length;

	return $proof eq hmac($key, $challenge . $blob);
}

sub page
{
	my ($path) = @_;

	open my $file, '<', $folder . ($path =~ s{/$}{/index.html}r) or return ('404 Not Found', '');
	my $content = do { local $/ = undef; <$file> };
	close $file or die "$path: $!\n";
	return ('200 OK', $content);
}

sub converse
{
	my ($client) = @_;
	my $challenge = pack 'N2', $$, time;
	my $signed_in;

	while (my $request = do { local $/ = "\r\n\r\n"; <$client> })
	{
		my $message = decode_base64($request =~ /^Authorization: NTLM (\S+)/m ? $1 : '');
		my $type = length $message ? unpack 'x8 V', $message : 0;
		my $token = $type == 1 ? ' ' . encode_base64(challenge_message($challenge), '') : '';

		$signed_in = $type == 3 && is_proof($message, $challenge) if $type;
		my ($status, $content) =
		  $signed_in ? page($request =~ /^GET (\S+)/) : ("401 Denied\r\nWWW-Authenticate: NTLM$token", '');
		print {$client} "HTTP/1.1 $status\r\nContent-Length: ", length $content, "\r\n\r\n", $content;
	}
}

local $SIG{CHLD} = 'IGNORE';
my $listener = IO::Socket::INET->new(LocalAddr => "127.0.0.1:$port", Listen => 16, ReuseAddr => 1)
  or die "could not listen: $!\n";
while (my $client = $listener->accept)
{
	next if fork;
	converse($client);
	last;
}
