# What filters say of a document becomes fields, and the definitions come through a dump.
use strict;
use warnings;

use Forage::Crawl qw(make_folder write_files add_source crawl items);
use Forage::Filter qw(add_filter);
use Forage::Test qw(start_node);
use Test::More;

my $node = start_node('main');
my $top = make_folder();

sub sql
{
	my ($statements, $database) = @_;

	return $node->safe_psql($database // 'postgres', $statements);
}

sub found
{
	my ($query, $database) = @_;

	return sql("SELECT string_agg(properties ->> 'filename', ' ')
		FROM forage.search('$query', syntax => 'kql', sort => 'filename')", $database);
}

# Each line of a document is a property: its name, its value and perhaps its type.
add_filter($node, $top, <<'END');
map { my ($name, $value, $type) = split /[|]/;
	field(property => field(name => $name) . field(value => $value) . field(type => $type)) } split /\n/
END
write_files(
	"$top/files",
	a => "%!PS\nto|ann\npages|12|number\nTo|bo\nfinal|true|boolean\ncreated|2024-05-31T08:00:00Z|date\nNet Cost|1.200,50 €\n",
	b => "%!PS\npages|many|number\nbig|1e999999|number\nfinal|so so|boolean\nfilename|other\n|nameless\nempty|\nbad\xff|a\0b\n",
	c => "%!PS\n" . join '', map { "keywords|k$_\n" } 1 .. 1500);
add_source($node, 'files', ["file://$top/files"]);
crawl($node, 'files');

my $properties = items($node, "file://$top/files/", 'properties');
is( $properties->{a},
	'{"to": ["ann", "bo"], "final": true, "pages": 12, "created": "2024-05-31T08:00:00Z", "filename": "a", "net cost": "1.200,50 €"}',
	'values have their types, and a repeated name is a list');
is( $properties->{b},
	'{"bad": "a b", "big": "1e999999", "final": "so so", "pages": "many", "filename": "b"}',
	'what is not of its type is text');
is(found('keywords:k999') . found('keywords:k1001'), 'c', 'a document keeps 1,000 values');
is(found('bo pages>10 created:2024-05-31'), 'a', 'the built-in mappings apply to a crawl');

sql(q{INSERT INTO forage.managed_properties (name, type, mappings) VALUES ('cost', 'number', '{net cost}');
	UPDATE forage.managed_properties SET searchable = false WHERE name = 'to';
	UPDATE forage.managed_properties SET aliases = '{}' WHERE name = 'size';
	UPDATE forage.managed_properties SET aliases = '{filesize}' WHERE name = 'pages'});
is(found('cost>1200'), 'a', 'a new mapping needs no crawl');
write_files("$top/files", d => "%!PS\nnet cost|USD 5,000\n");
crawl($node, 'files');
is(found('cost>1200'), 'a d', 'and holds for the next');

my $state = 'SELECT * FROM forage.managed_properties ORDER BY name;
	SELECT managed, property_text FROM forage.items ORDER BY id';
$node->command_ok([ 'pg_dump', '-Fc', '-f', "$top/dump", 'postgres' ], 'dump');
for my $jobs (1, 3)
{
	sql("CREATE DATABASE copy$jobs TEMPLATE template0");
	$node->command_ok([ 'pg_restore', '--exit-on-error', '-j', $jobs, '-d', "copy$jobs", "$top/dump" ], 'restore');
	is(sql($state, "copy$jobs"), sql($state), "definitions and values are the same with $jobs jobs");
	is(found('cost>1200 filesize:12 -bo', "copy$jobs"), 'a', 'and so are searches');
}

done_testing();
