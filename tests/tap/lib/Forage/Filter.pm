# A filter that speaks the pipe protocol, for tests to give a behaviour of their own.
package Forage::Filter;

use strict;
use warnings;

use Exporter qw(import);
use Forage::Crawl qw(write_files);

our @EXPORT_OK = qw(add_filter);

# Has "$folder/filter" read PostScript. The Perl finds all but the document's first line in $_, and
# gives the fields of the reply. It may set $last, to have the program end once it has replied.
sub add_filter
{
	my ($node, $folder, $perl) = @_;

	write_files($folder, filter => <<'END' =~ s/REPLY/$perl/r);
#!/usr/bin/perl
sub field { "$_[0] " . length($_[1]) . "\n$_[1]\n" }
$| = 1;
while (!$last and my ($kind, $length) = split ' ', <STDIN>) {
	read STDIN, my $frame, $length + 1;
	if ($kind eq 'setup') { print field(ready => ''); next }
	(my $id, $_) = $frame =~ /^id \d+\n(\d+).*%!PS\n(.*)/s;
	print field(result => join '', field(id => $id), do { REPLY });
}
END
	chmod 0755, "$folder/filter";
	$node->safe_psql('postgres',
		"INSERT INTO forage.filters (media_type, program) VALUES ('application/postscript', '$folder/filter')");
}

1;
