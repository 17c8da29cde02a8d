# Loads tables and builds indexes, unless the work directory has them already.
package Bench::Indexes;

use strict;
use warnings;
use autodie;

use Bench::Client;
use Digest::MD5;
use Exporter qw(import);
use JSON::PP qw(decode_json encode_json);
use List::Util qw(sum0);
use Time::HiRes qw(time);

our @EXPORT_OK = qw(set_up_database build_index);

my $properties = 'category, author, region, published, n';

sub relation_exists
{
	my ($postgres, $name) = @_;

	return $postgres->sql("SELECT to_regclass('$name') IS NOT NULL") eq 't';
}

# Dropping the extension drops its indexes, and nothing else.
sub install_forage
{
	my ($postgres) = @_;
	my $installed = $postgres->sql(q{SELECT obj_description(oid) FROM pg_extension WHERE extname = 'forage'});

	open my $script, '<', (glob 'build/forage--*.sql')[0];
	my $digest = Digest::MD5->new->addfile($script)->hexdigest;
	return if ($installed // '') eq $digest && !$ENV{REBUILD};
	$postgres->sql('DROP EXTENSION IF EXISTS forage CASCADE',
		'CREATE EXTENSION forage', "COMMENT ON EXTENSION forage IS '$digest'");
}

sub set_up_database
{
	my ($corpus, $postgres) = @_;
	my $path = $corpus->{documents} =~ s/'/''/gr;

	install_forage($postgres);
	return if relation_exists($postgres, 'docs');

	print STDERR "Loading $corpus->{rows} documents\n";
	$postgres->sql(
		"CREATE EXTENSION file_fdw;
		 CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
		 CREATE FOREIGN TABLE corpus (id int, category text, author text, region text, day int,
									  n int, title text, body text)
			SERVER files OPTIONS (filename '$path', format 'csv', delimiter E'\\t', quote E'\\b');
		 CREATE VIEW dated AS SELECT *, date '2000-01-01' + day AS published FROM corpus;
		 CREATE TEXT SEARCH DICTIONARY stems (template = snowball, language = english);
		 CREATE TEXT SEARCH CONFIGURATION unstemmed (copy = simple);
		 CREATE TEXT SEARCH CONFIGURATION stemmed (copy = english);
		 ALTER TEXT SEARCH CONFIGURATION stemmed ALTER MAPPING REPLACE english_stem WITH stems;
		 CREATE TEXT SEARCH CONFIGURATION properties (copy = stemmed);
		 CREATE TABLE docs AS SELECT id, title, body FROM corpus;
		 ALTER TABLE docs ADD PRIMARY KEY (id)",
		'VACUUM (FREEZE, ANALYZE) docs');
}

sub seconds_for
{
	my ($postgres, @statements) = @_;

	$postgres->sql('CHECKPOINT');
	my $start = time;
	$postgres->sql(@statements);
	return time - $start;
}

sub build_forage
{
	my ($postgres, $name, $index) = @_;
	my $create = "CREATE INDEX $name ON docs USING forage (body)";
	my %build;

	if ($index eq 'properties')
	{
		$postgres->sql("CREATE TABLE properties AS SELECT id, title, body, $properties FROM dated",
			'VACUUM (FREEZE, ANALYZE) properties')
		  unless relation_exists($postgres, 'properties');
		$create = "CREATE INDEX $name ON properties USING forage (body, category forage.keyword_ops,
			author forage.keyword_ops, region forage.keyword_ops, published, n)";
	}
	else
	{
		$build{with_worker} = seconds_for($postgres, 'SET max_parallel_maintenance_workers = 1', $create);
		$postgres->sql("DROP INDEX $name");
	}
	$build{seconds} = seconds_for($postgres, 'SET max_parallel_maintenance_workers = 0', $create);
	return %build;
}

# Ranking needs the tsvector stored, so making it is part of the build.
sub build_gin
{
	my ($postgres, $name, $index) = @_;
	my $table = "gin_$index";
	my $columns = $index eq 'properties' ? "id, $properties" : 'id';
	my $seconds = seconds_for(
		$postgres,
		'SET max_parallel_maintenance_workers = 0',
		"DROP TABLE IF EXISTS $table;
		 CREATE TABLE $table AS SELECT $columns, to_tsvector('$index', body) AS words FROM dated;
		 CREATE INDEX $name ON $table USING gin (words)");

	$postgres->sql("VACUUM (FREEZE, ANALYZE) $table");
	return (seconds => $seconds);
}

sub build
{
	my ($corpus, $postgres, $engine, $index, $name) = @_;

	print STDERR "Building $name\n";
	if ($engine eq 'lucene')
	{
		my $directory = "$corpus->{work}/lucene/$index";
		my ($seconds) = Bench::Client->lucene->ask('build', $corpus->{documents}, $directory);

		opendir(my $files, $directory);
		return { seconds => $seconds, bytes => sum0 map { -f "$directory/$_" ? -s _ : 0 } readdir $files };
	}
	my %build = ($engine eq 'gin' ? \&build_gin : \&build_forage)->($postgres, $name, $index);
	return { %build, bytes => scalar $postgres->sql("SELECT pg_relation_size('$name')") };
}

# Returns the seconds and bytes of the engine's index, and whether an earlier run built it.
sub build_index
{
	my ($corpus, $postgres, $engine, $index) = @_;

	# One Forage index serves stemmed and unstemmed queries.
	my $name = $engine eq 'forage' && $index ne 'properties' ? 'forage_body' : "${engine}_${index}_index";
	my $record = "$corpus->{work}/$name.json";

	return $corpus->{built}{$name} //= do
	{
		my $kept = -s $record && ($engine eq 'lucene' || relation_exists($postgres, $name));

		if (!$kept)
		{
			open my $output, '>', $record;
			print {$output} encode_json(build($corpus, $postgres, $engine, $index, $name));
			close $output;
		}
		open my $input, '<', $record;
		+{ %{ decode_json(<$input>) }, kept => $kept };
	};
}

1;
