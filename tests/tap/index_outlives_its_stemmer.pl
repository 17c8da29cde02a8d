# Stems that another version of Snowball stored are not used.
use strict;
use warnings;

use Forage::Index qw(start_with sql agree is_sound);
use PostgreSQL::Test::Utils qw(append_to_file system_or_bail);
use Test::More;

my $node = start_with([]);
my $search = "SELECT id, forage.score(body, 'running') > 0 FROM t WHERE body @@@ 'running'";
my $library = $node->basedir . '/libstemmer-other.so';

sql($node, q{
	CREATE TABLE t (id, body) AS VALUES (1, 'running'), (2, 'runs'), (3, 'runner');
	INSERT INTO t SELECT 0, 'walks' FROM generate_series(1, 5000);
	CREATE INDEX t_search ON t USING forage (body)});
is(agree($node, $search), '(1,t) (2,t)', 'the stems of this version');

# A stand-in for Snowball's library, whose stem is the first four bytes
append_to_file("$library.c", q{
	static __thread int length;
	int sb_stemmer_length(void *stemmer) { return length; }
	const char *sb_stemmer_stem(void *stemmer, const char *word, int size)
	{
		length = size < 4 ? size : 4;
		return word;
	}});
system_or_bail(qw(cc -shared -fPIC -o), $library, "$library.c");
$node->stop;
{
	local $ENV{LD_PRELOAD} = $library;
	$node->start;
}
is(agree($node, $search), '(1,t) (3,t)', 'the stems of the other');
is_sound($node, 't_search', 'the index is still sound');
sql($node, "INSERT INTO t VALUES (4, 'runny'); SELECT forage.merge('t_search')");
is(agree($node, $search), '(1,t) (3,t) (4,t)', 'and after a merge');

done_testing();
