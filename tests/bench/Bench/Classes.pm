# The classes of queries, and how each engine is asked for one.
package Bench::Classes;

use strict;
use warnings;

use Exporter qw(import);

our @EXPORT_OK = qw(query_classes request);

# "below" filters on n, which is uniform from 0 to 999,999.
my @columns = qw(name index match collect rows below);
my @classes = (
	[qw(or-top10-stemmed          stemmed     any       top      10)],
	[qw(and-top10-stemmed         stemmed     all       top      10)],
	[qw(or-count-stemmed          stemmed     any       count     1)],
	[qw(and-count-stemmed         stemmed     all       count     1)],
	[qw(question-top10-stemmed    stemmed     question  top      10)],
	[qw(or-top10-unstemmed        unstemmed   any       top      10)],
	[qw(and-top10-unstemmed       unstemmed   all       top      10)],
	[qw(phrase-top10-unstemmed    unstemmed   phrase    top      10)],
	[qw(or-count-unstemmed        unstemmed   any       count     1)],
	[qw(and-count-unstemmed       unstemmed   all       count     1)],
	[qw(phrase-count-unstemmed    unstemmed   phrase    count     1)],
	[qw(question-top10-unstemmed  unstemmed   question  top      10)],
	[qw(filter-0.1%-properties    properties  any       top      10    1000)],
	[qw(filter-5%-properties      properties  any       top      10   50000)],
	[qw(filter-50%-properties     properties  any       top      10  500000)],
	[qw(sort-properties           properties  any       newest   10)],
	[qw(refiner-properties        properties  any       refine  128)],
);

# For each engine: a format for each word, what goes between words, and a format for the whole.
my %any = (forage => [ '%s', ' ', '%s' ], lucene => [ '%s', ' ', '%s' ], gin => [ '%s', '|', '%s' ]);
my %matches = (
	any => { %any, sql => q{forage.query($1, match => 'any')} },
	question => { %any, sql => q{forage.query($1, match => 'any', syntax => 'plain')} },
	all => { %any, lucene => [ '+%s', ' ', '%s' ], gin => [ '%s', '&', '%s' ] },
	phrase => {
		forage => [ '%s', ' ', '"%s"' ],
		lucene => [ '%s', ' ', '"%s"' ],
		gin => [ '%s', '<->', '%s' ]
	},);

my %statements = (
	top => 'SELECT id, {score} AS score FROM {table} WHERE {where} ORDER BY score DESC LIMIT {rows}',
	newest => 'SELECT id, published FROM {table} WHERE {where} ORDER BY published DESC LIMIT {rows}',
	count => 'SELECT count(*) FROM {table} WHERE {where}',
	refine => 'SELECT category, author, region, count(*) FROM {table} WHERE {where}'
	  . ' GROUP BY GROUPING SETS (category, author, region)',);

sub query_classes
{
	my @result;

	for my $row (@classes)
	{
		my %class;
		@class{@columns} = @$row;
		push @result, \%class;
	}
	return @result;
}

sub statement
{
	my ($class, %parts) = @_;

	$parts{rows} = $class->{rows};
	$parts{where} .= " AND n < $class->{below}" if $class->{below};
	return $statements{ $class->{collect} } =~ s/[{](\w+)[}]/$parts{$1}/gr;
}

sub setup_commands
{
	my ($class, $engine, $work) = @_;
	my $index = $class->{index};

	return [ 'prepare', "$work/lucene/$index", @$class{qw(collect rows)}, $class->{below} // () ]
	  if $engine eq 'lucene';
	return [ 'prepare', "SELECT id, 1::real FROM docs WHERE id >= \$1 ORDER BY id LIMIT $class->{rows}" ]
	  if $engine eq 'btree';
	if ($engine eq 'gin')
	{
		my $query = "to_tsquery('$index', \$1)";
		return [
			'prepare',
			statement(
				$class,
				table => "gin_$index",
				where => "words @@ $query",
				score => "ts_rank(words, $query)")
		];
	}

	my $query = $matches{ $class->{match} }{sql} // '$1';
	my $table = $class->{table} // ($index eq 'properties' ? 'properties' : 'docs');
	return [ 'sql', 'SET forage.language = ' . ($index eq 'unstemmed' ? 'none' : 'english') ],
	  [
		'prepare',
		statement(
			$class,
			table => $table,
			where => "body @@@ $query",
			score => "forage.score(body, $query)")
	  ];
}

# Returns the commands that set an engine's client up for the class, and a parameter for each
# query. Forage drops noise words itself, on the clock; the others get queries without them.
sub request
{
	my ($class, $engine, $corpus) = @_;
	my @queries = @{ $corpus->{ $class->{match} eq 'question' ? 'questions' : 'queries' } };
	my @parameters;

	for my $words (@queries)
	{
		if ($engine eq 'btree')
		{
			push @parameters, 1 + @parameters * 7919 % $corpus->{rows};
			next;
		}
		my ($word, $between, $whole) = @{ $matches{ $class->{match} }{$engine} };
		my @kept = grep { !$corpus->{noise}{$_} } @$words;

		@kept = @$words if !@kept || $engine eq 'forage' || $class->{index} eq 'unstemmed';
		push @parameters, sprintf $whole, join $between, map { sprintf $word, $_ } @kept;
	}
	return { setup => [ setup_commands($class, $engine, $corpus->{work}) ], parameters => \@parameters };
}

1;
