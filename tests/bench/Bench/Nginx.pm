# Serves a folder on loopback, with a page of links for each folder in it.
package Bench::Nginx;

use strict;
use warnings;
use autodie;

use Bench::CrawlFiles qw(spew);
use Bench::Servers qw(unprivileged);
use IO::Socket::INET;
use POSIX ();
use Time::HiRes qw(sleep);

# It stops when the result is no longer held.
sub serve
{
	my ($package, $folder) = @_;
	my $home = $ENV{PGHOST};
	my $port = IO::Socket::INET->new(LocalAddr => '127.0.0.1', Listen => 1)->sockport;
	my $temporary = join '', map { "${_}_temp_path $home/nginx-$_;" } qw(client_body proxy fastcgi uwsgi scgi);

	spew("$home/nginx.conf", <<~"END");
		daemon off; master_process off; pid $home/nginx.pid;
		events {}
		http {
			$temporary
			types { text/html html; }
			access_log off; sendfile on; tcp_nopush on; log_not_found off;
			server { listen 127.0.0.1:$port; root "$folder"; autoindex on; }
		}
		END
	my $self = bless { pid => fork, address => "http://127.0.0.1:$port/" }, $package;
	if ($self->{pid} == 0)
	{
		local $ENV{PATH} = "$ENV{PATH}:/usr/sbin";
		CORE::exec(unprivileged($home, qw(nginx -e stderr -p . -c nginx.conf))) or POSIX::_exit(1);
	}
	for (1 .. 200)
	{
		return $self if IO::Socket::INET->new("127.0.0.1:$port");
		sleep 0.05;
	}
	die "nginx did not start\n";
}

sub DESTROY
{
	my ($self) = @_;
	local $? = $?;

	CORE::kill 'TERM', $self->{pid};
	waitpid $self->{pid}, 0;
}

1;
