# A private OpenSearch of one node on loopback: its life, its indexes and its requests.
package Bench::OpenSearch;

use strict;
use warnings;
use autodie;

use Bench::Client;
use Bench::Pages;
use Bench::Rights qw(read_acls);
use Bench::Servers qw(unprivileged);
use File::Path qw(make_path);
use HTTP::Tiny;
use JSON::PP qw(decode_json encode_json);
use POSIX qw(WNOHANG);
use Time::HiRes qw(sleep time);

my $bulk_bytes = 5e6;
my $start_seconds = 180;

# The package has no security plugin. Port 0 is any free one, which the node writes to a file.
my $settings = <<'END';
discovery.type: single-node
network.host: 127.0.0.1
http.port: 0
transport.port: 0
node.portsfile: true
http.compression: false
cluster.routing.allocation.disk.threshold_enabled: false
search.concurrent_segment_search.mode: none
search_backpressure.mode: disabled
task_resource_tracking.enabled: false
indices.memory.index_buffer_size: 1gb
indices.queries.cache.size: 1gb
indices.queries.cache.min_frequency: 1
indices.queries.cache.costly_min_frequency: 1
indices.queries.cache.skip_cache_factor: 1000000
END

my ($pid, $address);

sub contents
{
	my ($path) = @_;

	open my $input, '<', $path;
	local $/ = undef;
	return <$input>;
}

# The server writes in its home, so it gets a copy of its own.
sub configure
{
	my ($directory) = @_;
	my $shipped = "$ENV{OPENSEARCH}/libexec/opensearch";
	my @options = grep { !m{logs/|^-Xm[sx]|G1|HeapDump} } split /^/, contents("$shipped/config/jvm.options");
	my %files = (
		'opensearch.yml' => $settings,
		'jvm.options' => join("\n", @options, Bench::Client::java_options(), '-Xmx4g'));

	make_path("$directory/tmp");
	chmod 0700, $directory;
	for my $command ([ qw(cp -RLu), "$shipped/.", $directory ], [ qw(chown -R), "--reference=$ENV{PGHOST}", $directory ])
	{
		system(@$command) == 0 or die "could not copy OpenSearch to $directory\n";
	}
	for my $name (keys %files)
	{
		open my $output, '>', "$directory/config/$name";
		print {$output} $files{$name};
		close $output;
	}
}

sub call
{
	my ($method, $path, $body) = @_;
	my $http = HTTP::Tiny->new(timeout => 3600, no_proxy => ['127.0.0.1']);
	my $reply = $http->request($method, "http://$address/$path",
		{ headers => { 'Content-Type' => 'application/json' }, content => $body });

	$reply->{success} or die "OpenSearch refused $method $path: $reply->{content}\n";
	return decode_json($reply->{content});
}

sub start
{
	my ($corpus) = @_;
	my $directory = "$corpus->{work}/opensearch";
	my $ports = "$directory/logs/http.ports";
	my $deadline = time + $start_seconds;

	return if $pid;
	configure($directory);
	unlink $ports if -e $ports;
	if (!($pid = fork))
	{
		open STDOUT, '>', "$directory/log";
		open STDERR, '>&', \*STDOUT;
		exec unprivileged($directory, "OPENSEARCH_JAVA_HOME=$ENV{OPENSEARCH}", "OPENSEARCH_TMPDIR=$directory/tmp",
			"OPENSEARCH_PATH_CONF=$directory/config", 'bin/opensearch');
	}
	while (!-s $ports)
	{
		undef $pid if waitpid $pid, WNOHANG;
		die contents("$directory/log"), "OpenSearch did not start\n" if !$pid || time > $deadline;
		sleep 0.2;
	}
	($address) = contents($ports) =~ /(127[.]0[.]0[.]1:\d+)/;
	call(GET => '_cluster/health?wait_for_status=green&timeout=120s');
}

sub stop
{
	return if !$pid;
	kill 'TERM', $pid;
	waitpid $pid, 0;
	undef $pid;
}

END
{
	local $? = $?;
	stop();
}

sub process_id
{
	return $pid;
}

# The seconds that the JIT has worked so far.
sub compiling
{
	open my $input, '-|', unprivileged('/', "$ENV{OPENSEARCH}/bin/jstat", '-compiler', $pid);
	my (undef, $figures) = <$input>;
	close $input;
	return (split ' ', $figures)[3];
}

# Items are shown with highlights, for which offsets spare analysing the text again.
my %item_fields = (
	url => { type => 'keyword', index => \0, doc_values => \0, store => \1 },
	title => { type => 'text', store => \1 },
	body => { type => 'text', store => \1, index_options => 'offsets' },
	readers => { type => 'keyword', doc_values => \0 },
	map { $_ => { type => 'keyword', eager_global_ordinals => \1 } } Bench::Pages::refiners());

# The analyzer is that of LuceneIndex.java.
sub index_definition
{
	my ($corpus, $index) = @_;
	my @filters = (qw(lowercase asciifolding), $index ne 'unstemmed' ? 'stems' : ());

	return {
		settings => {
			number_of_shards => 1,
			number_of_replicas => 0,
			refresh_interval => -1,
			'queries.cache.enabled' => $index eq 'items' ? 'true' : 'false',
			'requests.cache.enable' => 'false',
			'translog.durability' => 'async',
			analysis => {
				filter => { stems => { type => 'snowball', language => ucfirst $corpus->{language} } },
				analyzer => { default => { tokenizer => 'standard', filter => \@filters } }
			}
		},
		mappings => {
			_source => { enabled => \0 },
			properties => $index eq 'items' ? \%item_fields
			: { id => { type => 'integer', index => \0 }, body => { type => 'text' } }
		}
	};
}

# Returns the seconds and bytes.
sub build_index
{
	my ($corpus, $index) = @_;
	my @acls = $index eq 'items' ? map { encode_json($_) } read_acls($corpus) : ();
	my $bulk = '';

	start($corpus);
	call(DELETE => "$index?ignore_unavailable=true");
	call(PUT => $index, encode_json(index_definition($corpus, $index)));
	my $start = time;
	open my $input, '<', $corpus->{documents};
	while (my $line = <$input>)
	{
		# The corpus has no control characters, and JSON::PP would be slower than the server.
		chomp $line;
		my ($id, $n, $title, $body, @keywords) = (split /\t/, $line =~ s/(["\\])/\\$1/gr, -1)[ 0, -3, -2, -1, 1 .. 3 ];
		my $fields = @acls ? qq("url":"https://example.org/$id","title":"$title","readers":$acls[$n % @acls]) : qq("id":$id);

		$fields .= sprintf ',"%s":"%s"', $_, shift @keywords for @acls ? Bench::Pages::refiners() : ();
		$bulk .= qq({"index":{}}\n{$fields,"body":"$body"}\n);
		next if length $bulk < $bulk_bytes && !eof $input;
		die "OpenSearch refused documents\n" if call(POST => "$index/_bulk?filter_path=errors", $bulk)->{errors};
		$bulk = '';
	}
	call(POST => "$index/$_") for qw(_refresh _forcemerge?max_num_segments=1 _refresh _flush);
	my $statistics = call(GET => "$index/_stats/segments,store")->{_all}{primaries};

	$statistics->{segments}{count} == 1 or die "OpenSearch did not merge $index into one segment\n";
	return { seconds => time - $start, bytes => $statistics->{store}{size_in_bytes} };
}

sub search_url
{
	my ($corpus, $index) = @_;

	start($corpus);
	return "http://$address/$index/_search";
}

sub item_search
{
	my ($class, $words, $operator, $person) = @_;
	my $match = { query => $words, operator => $operator, type => 'cross_fields', fields => [qw(title^3 body)] };
	my %refiners = map { $_ => { terms => { field => $_, size => 10, shard_size => 10 } } } Bench::Pages::refiners();

	return {
		query => { bool => { must => { multi_match => $match }, filter => { terms => { readers => $person->{groups} } } } },
		size => $class->{rows},
		$class->{collect} eq 'page' ? (track_total_hits => \1, aggs => \%refiners) : (track_total_hits => \0),
		stored_fields => [qw(url title)],
		highlight => { encoder => 'html', fields => { body => { number_of_fragments => 1, fragment_size => 300 } } }
	};
}

# The id comes from doc values, which is quicker than from stored fields.
sub search_body
{
	my ($class, $words, $person) = @_;
	my $operator = $class->{match} eq 'all' ? 'and' : 'or';
	my $query =
	  $class->{match} eq 'phrase'
	  ? { match_phrase => { body => $words } }
	  : { match => { body => { query => $words, operator => $operator } } };
	my %wanted =
	  $class->{collect} eq 'count'
	  ? (size => 0, track_total_hits => \1)
	  : (size => $class->{rows}, track_total_hits => \0, stored_fields => '_none_', docvalue_fields => ['id']);

	return JSON::PP->new->canonical->encode(
		$person ? item_search($class, $words, $operator, $person) : { query => $query, %wanted });
}

1;
