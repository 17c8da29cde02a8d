# Prints an SVG bar chart of Forage's net time beside Lucene's, from a file of results.
# Usage: chart.pl RESULTS
use strict;
use warnings;

use List::Util qw(max uniq);

my ($left, $bar_length, $right) = (215, 430, 780);
my ($top, $row_height, $bar_height) = (72, 32, 11);

# An image cannot know the page's background, so each colour must stand out on white and on black.
my %colours = (forage => '#2f81f7', lucene => '#c9803a', text => '#737c87');

my (@classes, %net);

sub label
{
	my ($x, $y, $text, $attributes) = @_;

	printf qq(<text x="%.1f" y="%d" %s>%s</text>\n), $x, $y, $attributes // '', $text;
}

sub bar
{
	my ($x, $y, $length, $engine) = @_;

	printf qq(<rect x="%d" y="%d" width="%.1f" height="%d" rx="2" fill="%s"/>\n), $x, $y, $length, $bar_height,
	  $colours{$engine};
}

sub title_of
{
	my ($class) = @_;

	$class =~ s/-properties$//;
	$class =~ s/^(or|and|near)\b/\U$1/;
	$class =~ s/top(\d+)/top $1/;
	$class =~ s/fuzzy-/fuzzy~/;
	$class =~ s/-(stemmed|unstemmed|weighted)$/, $1/;
	return ucfirst $class =~ tr/-/ /r;
}

# Classes differ a hundredfold, so each has a scale of its own. A net time under a microsecond is
# within the noise of the subtraction, and gets no ratio.
sub draw_class
{
	my ($class, $y) = @_;
	my ($forage, $lucene) = @{ $net{$class} }{qw(forage lucene)};

	label($left - 10, $y + 16, title_of($class), 'text-anchor="end"');
	label($right - 4, $y + 16, $forage >= 1 ? sprintf('%.1f&#215;', $lucene / $forage) : '&#8211;',
		'text-anchor="end" font-weight="bold"');
	for my $engine (qw(forage lucene))
	{
		my $length = max 1, $bar_length * $net{$class}{$engine} / max($forage, $lucene);

		bar($left, $y, $length, $engine);
		label($left + $length + 5, $y + 10, sprintf('%.0f', $net{$class}{$engine}), 'font-size="11"');
		$y += $bar_height + 1;
	}
}

while (my $line = <<>>)
{
	my ($class, $engine, $measure, $value) = split ' ', $line;

	next if $measure ne 'net';
	push @classes, $class;
	$net{$class}{$engine} = $value;
}
@classes = grep { defined $net{$_}{forage} && defined $net{$_}{lucene} } uniq @classes;
@classes or die "the results have no class that both Forage and Lucene ran\n";

my $height = $top + @classes * $row_height;
print qq(<svg xmlns="http://www.w3.org/2000/svg" width="$right" height="$height" viewBox="0 0 $right $height"),
  qq( role="img" font-family="Helvetica, Arial, sans-serif" font-size="13" fill="$colours{text}">\n),
  "<title>Mean query time of Forage and Lucene, by class</title>\n";
label($left, 22, 'Mean query time in &#181;s', 'font-size="16" font-weight="bold"');
bar($left, 40, $bar_height, 'forage');
label($left + 16, 50, 'Forage, net');
bar($left + 105, 40, $bar_height, 'lucene');
label($left + 121, 50, 'Lucene');
label($left + $bar_length, 50, 'Each pair has its own scale', 'text-anchor="end"');
label($right - 4, 50, 'Speed-up', 'text-anchor="end" font-weight="bold"');
draw_class($classes[$_], $top + $_ * $row_height) for 0 .. $#classes;
print "</svg>\n";
