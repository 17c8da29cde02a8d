# What the tests of sites share: pages, credentials and certificates.
package Forage::Sites;

use strict;
use warnings;

use Exporter qw(import);
use Forage::Crawl qw(write_files);
use Forage::Test qw(sql_literal);
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils qw(slurp_file system_or_bail);

our @EXPORT_OK = qw(free_ports links publish_in add_credentials make_certificate requests_in);

my $date = 1_000_000;

sub free_ports
{
	my ($count) = @_;

	return map { PostgreSQL::Test::Cluster::get_free_port() } 1 .. $count;
}

sub links
{
	my (@targets) = @_;

	return join '', map { qq{<a href="$_"></a>} } @targets;
}

# As write_files. Pages are dated in the past, since a fresh page's validators are not trusted.
sub publish_in
{
	my ($folder, %pages) = @_;

	write_files($folder, %pages);
	utime $date, ++$date, map { "$folder/$_" } keys %pages;
}

# add_credentials($node, $name, $method, $column => $value, ...)
sub add_credentials
{
	my ($node, $name, $method, %columns) = @_;

	$node->safe_psql('postgres',
		sprintf 'INSERT INTO forage.credentials (%s) VALUES (%s)',
		join(', ', 'name', 'method', keys %columns),
		join(', ', map { sql_literal($_) } $name, $method, values %columns));
}

# Writes $path.crt, which signs itself and is for 127.0.0.1, and $path.key.
sub make_certificate
{
	my ($path) = @_;

	system_or_bail(
		qw(openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes),
		-subj => '/CN=' . ($path =~ s{.*/}{}r), -addext => 'subjectAltName=IP:127.0.0.1',
		-keyout => "$path.key", -out => "$path.crt");
}

# The lines of an access log.
sub requests_in
{
	my ($log) = @_;
	my @lines = split /\n/, slurp_file($log);

	return @lines;
}

1;
