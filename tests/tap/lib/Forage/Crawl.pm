# What the crawler's tests share: files, sources, and a real web server.
package Forage::Crawl;

use strict;
use warnings;

use Exporter qw(import);
use File::Basename qw(dirname);
use File::Path qw(make_path);
use File::Temp qw(tempdir);
use Forage::Test qw(sql_literal);
use IO::Socket::INET;
use POSIX ();
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;
use Time::HiRes qw(sleep);

our @EXPORT_OK = qw(make_folder write_files add_source crawl items crawl_log wait_until
  start_server stop_server start_nginx stop_nginx);

my %server_pids;

# A folder that anyone may reach, unlike those of the test's own.
sub make_folder
{
	my $folder = tempdir('forage-crawl.XXXXXX', TMPDIR => 1, CLEANUP => 1);

	umask 022;
	chmod 0755, $folder;
	return $folder;
}

# write_files($folder, $path => $bytes, ...)
sub write_files
{
	my ($folder, %files) = @_;

	umask 022;
	for my $path (keys %files)
	{
		make_path(dirname("$folder/$path"));
		open my $file, '>:raw', "$folder/$path" or die "$folder/$path: $!\n";
		print {$file} $files{$path};
		close $file or die "$folder/$path: $!\n";
	}
}

# add_source($node, $name, [@addresses], $column => $value, ...) adds a source and does not wait.
sub add_source
{
	my ($node, $name, $addresses, %settings) = @_;
	my @columns = ('name', 'start_addresses', keys %settings);
	my @values = map { sql_literal($_) } $name, '{"' . join('","', @$addresses) . '"}',
	  values %settings;

	$node->safe_psql('postgres',
		sprintf 'INSERT INTO forage.content_sources (%s) VALUES (%s)',
		join(', ', @columns), join(', ', @values));
}

# Crawls, and returns the notices and warnings.
sub crawl
{
	my ($node, $name, $kind) = @_;
	my $messages;

	$kind //= 'incremental';
	$node->psql('postgres', "CALL forage.crawl('$name', kind => '$kind')",
		stderr => \$messages, on_error_die => 1, timeout => 120);
	return $messages;
}

sub hash_of
{
	my ($node, $prefix, $query) = @_;
	my %result;

	for my $line (split /\n/, $node->safe_psql('postgres', $query))
	{
		my ($url, $value) = split /[|]/, $line, 2;

		die "$url is there twice\n" if exists $result{ $url =~ s/^\Q$prefix//r };
		$result{ $url =~ s/^\Q$prefix//r } = $value;
	}
	return \%result;
}

# The items whose URLs have a prefix, as { rest of the URL => an expression, by default the body }.
sub items
{
	my ($node, $prefix, $expression) = @_;

	$expression //= 'body';
	return hash_of($node, $prefix,
		"SELECT url, replace(($expression)::text, E'\\n', ' / ') FROM forage.items
		WHERE starts_with(url, '$prefix')");
}

# Likewise { rest of the URL => "outcome: message" }, for what the log holds to be true now.
sub crawl_log
{
	my ($node, $prefix) = @_;

	return hash_of($node, $prefix,
		"SELECT url, string_agg(outcome || ': ' || message, '; ') FROM forage.crawl_log
		WHERE starts_with(url, '$prefix') AND outcome <> 'removed' GROUP BY url");
}

sub wait_until
{
	my ($condition) = @_;

	for (1 .. 1200)
	{
		return 1 if $condition->();
		sleep 0.05;
	}
	return 0;
}

# Runs a command that stays in the foreground and listens on a port, until stop_server($port).
sub start_server
{
	my ($port, @command) = @_;
	my $pid = fork // die "could not fork: $!\n";

	if ($pid == 0)
	{
		exec @command or POSIX::_exit(1);
	}
	$server_pids{$port} = $pid;
	wait_until(sub { IO::Socket::INET->new("127.0.0.1:$port") }) or die "$command[0] did not start\n";
}

# Starts nginx on a port with the text of a "server" block, and returns its access log's path.
sub start_nginx
{
	my ($port, $server, $listen_options) = @_;
	my $home = PostgreSQL::Test::Utils::tempdir();
	my $temporary = join '', map { "${_}_temp_path $home;" } qw(client_body proxy fastcgi uwsgi scgi);

	$listen_options //= '';
	write_files($home, 'nginx.conf' => <<~"END");
		daemon off; master_process off; pid $home/pid;
		events {}
		http {
			$temporary
			types { text/html html; text/plain txt; }
			limit_conn_zone \$server_port zone=all:64k;
			log_format brief '\$status \$request_uri';
			log_format timed '\$msec \$request_time \$host \$request_uri';
			limit_req_zone \$server_port zone=steady:64k rate=100r/s;
			access_log $home/access.log brief;
			server { listen 127.0.0.1:$port $listen_options; $server }
		}
		END
	start_server($port, 'nginx', '-e', 'stderr', '-p', $home, '-c', "$home/nginx.conf");
	return "$home/access.log";
}

sub stop_server
{
	my ($port) = @_;
	my $pid = delete $server_pids{$port};

	kill 'TERM', $pid;
	waitpid $pid, 0;
}

sub stop_nginx { return stop_server(shift) }

END
{
	local $? = 0;
	stop_server($_) for keys %server_pids;
}

1;
