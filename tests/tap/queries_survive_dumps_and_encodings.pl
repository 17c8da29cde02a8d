# Stored queries mean the same after a dump and a binary copy. Forage works in a SQL_ASCII database
# and for a LATIN1 client, and refuses a LATIN1 database.
use strict;
use warnings;

use Forage::Test qw(start_node);
use PostgreSQL::Test::Utils qw(command_ok);
use Test::More;

my $node = start_node('main');
my $directory = $node->basedir;

$node->safe_psql(
	'postgres', <<~"SQL");
	CREATE TABLE notes (id int, body text);
	INSERT INTO notes VALUES (1, 'Die Häuser'), (2, 'solar panels'), (3, 'wind');
	CREATE TABLE saved AS SELECT forage.query('Haus OR (sol* -"x y")', 'de') AS query;
	SELECT format('CREATE VIEW parsed AS SELECT id FROM notes WHERE body @@@ %1\$L::forage.kql;
	               CREATE INDEX ON notes (id) WHERE body @@@ %1\$L::forage.kql', query)
	FROM saved \\gexec
	CREATE VIEW typed AS SELECT id FROM notes WHERE body @@@ 'panel';
	COPY saved TO '$directory/saved' (FORMAT binary);
	COPY saved FROM '$directory/saved' (FORMAT binary);
	COPY (SELECT 'english: (and x)'::text) TO '$directory/faulty' (FORMAT binary);
	CREATE DATABASE restored;
	CREATE DATABASE bytes ENCODING 'SQL_ASCII' TEMPLATE template0;
	CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0;
	SQL

command_ok([ 'pg_dump', '-Fc', '-f', "$directory/dump", $node->connstr('postgres') ], 'dump');
command_ok([ 'pg_restore', '-j2', '-d', $node->connstr('restored'), "$directory/dump" ], 'restore');
is( $node->safe_psql(
		'restored', <<~'SQL'),
	SELECT ARRAY(TABLE parsed ORDER BY 1), ARRAY(TABLE typed),
	       ARRAY(SELECT id FROM notes, saved WHERE body @@@ query ORDER BY 1)
	SQL
	'{1,2}|{2}|{1,1,2,2}',
	'restored views and values find the same rows');

sub error_of
{
	my ($database, $sql) = @_;

	return ($node->psql($database, $sql))[2];
}

like(
	error_of('postgres', "COPY saved FROM '$directory/faulty' (FORMAT binary)"),
	qr/invalid input syntax for type forage\.kql/,
	'a faulty binary value is refused');
like(
	error_of('latin', 'CREATE EXTENSION forage'),
	qr/does not support the encoding LATIN1/,
	'a LATIN1 database is refused');
is( $node->safe_psql(
		'bytes', <<~'SQL'),
	CREATE EXTENSION forage;
	SELECT 'Café' @@@ 'CAFÉ', E'one\xfftwo\xc3' @@@ E'"one two" \xe9'
	SQL
	't|t',
	'SQL_ASCII is read as UTF-8, and other bytes separate words');
is( $node->safe_psql(
		'postgres',
		qq{SELECT forage.snippet('Caf\xe9', 'cafe')},
		connstr => $node->connstr('postgres') . ' client_encoding=LATIN1'),
	"<mark>Caf\xe9</mark>",
	'a LATIN1 client is served');

done_testing();
