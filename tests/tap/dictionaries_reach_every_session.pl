# Changes to the dictionaries reach open sessions, standbys and restored databases, and word lists
# can be extended without REINDEX.
use strict;
use warnings;

use Forage::Test qw(start_node start_standby);
use PostgreSQL::Test::Utils qw(append_to_file command_ok);
use Test::More;

my $node = start_node('main');
my $directory = $node->basedir;
my $standby = start_standby($node, 'standby');
my $query = q{SELECT forage.query('please the tv of mine')};
my $changed = 'english: (and the (words television tv) mine)';

append_to_file("$directory/change.sql", <<~'SQL');
	INSERT INTO forage.noise_words VALUES ('english', 'please');
	DELETE FROM forage.noise_words WHERE language = 'english' AND word IN ('the', 'of');
	INSERT INTO forage.noise_words VALUES ('english', 'of');
	INSERT INTO forage.thesaurus VALUES ('english', 'tv', '{television}');
	SQL

# One session on the standby asks before and after the primary's change has arrived.
$node->safe_psql('postgres',
	"ALTER SYSTEM SET synchronous_standby_names = '*'; ALTER SYSTEM SET synchronous_commit = remote_apply");
$node->reload;
$node->poll_query_until('postgres', "SELECT sync_state = 'sync' FROM pg_stat_replication");
$node->wait_for_catchup($standby);
is( $standby->safe_psql(
		'postgres', qq{$query;\n\\! psql -Xq -f $directory/change.sql "${\ $node->connstr('postgres')}"\n$query}),
	"english: (and please tv mine)\n$changed",
	'an open session on a standby follows the change');

command_ok([ 'pg_dump', '-Fc', '-f', "$directory/dump", $node->connstr('postgres') ], 'dump');
for my $jobs (1, 3)
{
	$node->safe_psql('postgres', "CREATE DATABASE restored$jobs TEMPLATE template0");
	command_ok([ 'pg_restore', "-j$jobs", '-d', $node->connstr("restored$jobs"), "$directory/dump" ],
		'restore');
	is($node->safe_psql("restored$jobs", "$query; TABLE forage.deleted_noise_words"),
		"$changed\nenglish|the", "additions and deletions survive a restore in $jobs jobs");
}

my $count = q{SET enable_seqscan = off; SELECT count(*) FROM t WHERE body @@@ forage.query('Vertrag', 'de')};

$node->safe_psql(
	'postgres', <<~'SQL');
	CREATE TABLE t AS SELECT unnest('{Mietvertrag, Zyxquarkelvertrag}'::text[]) AS body;
	CREATE INDEX ON t USING forage (body) WITH (languages = 'german');
	SQL
is($node->safe_psql('postgres', $count), 1, 'an unknown word makes no compound');
append_to_file("$directory/ngerman", "Zyxquarkel\n");
$node->append_conf('postgresql.conf', "forage.word_list_path = '/usr/share/dict:$directory'");
$node->restart;
is($node->safe_psql('postgres', $count), 2, 'until it is listed');

done_testing();
