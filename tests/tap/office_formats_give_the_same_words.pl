# What LibreOffice saves from one source gives the same words and properties in every format.
use strict;
use warnings;
use utf8;

use Encode qw(decode_utf8 encode_utf8);
use Forage::Crawl qw(make_folder write_files add_source crawl items crawl_log);
use Forage::Test qw(start_node);
use List::Util qw(uniq);
use PostgreSQL::Test::Utils;
use Test::More;

# Each source's phrases, and for each format those that LibreOffice does not put in the file.
my %sources = (
	'report.fodt' => {
		phrases => [
			'harvest report', 'apples stay unbroken after tabs and breaks',
			'größe cœur урожай σοδειά zażółć', 'pears ripen slowly', 'plums remain linked', 'cherries',
			'left right', 'colour crimson', 'running head', 'bottom line', 'small print', 'closing remark',
			'margin query', 'boxed aside', 'inlaid', '𐌰𐌺𐍂𐍃 収穫'
		],
		formats => { (map { $_ => [] } qw(odt fodt doc docx docm dotx)), rtf => ['inlaid'] }
	},
	'ledger.fods' => {
		phrases => [
			'harvest', 'unbroken', 'größe урожай result', 'ditto ditto ditto ditto', '4711 3.25 1 234 567.50',
			'00501 15.5 42', '14 märz 2024 18 45', '1234567.5 2024 03 14', 'running head', 'bottom line',
			'margin query', 'boxed aside'
		],
		formats => {
			(map { $_ => [] } qw(ods xls xlsx xlsm)),
			fods => ['margin query'],
			pdf => [ 'margin query', '1234567.5 2024 03 14' ]
		}
	},
	'talk.fodp' => {
		phrases => [
			'harvest talk', 'unbroken größe урожай', 'grouped shape', 'left right', 'standing motto',
			'spoken aloud', 'margin query'
		],
		formats => { (map { $_ => [] } qw(odp fodp ppt pptx ppsx)), pdf => [ 'spoken aloud', 'margin query' ] }
	},
	'sketch.fodg' => {
		phrases => [ 'harvest talk', 'unbroken größe урожай', 'grouped shape', 'left right', 'standing motto' ],
		formats => { odg => [] }
	});

sub words
{
	my ($text) = @_;

	return lc($text) =~ /\w+(?:[.]\d+)?/g;
}

my $node = start_node('main');
my $top = make_folder();
my %written = map { $_ => slurp_file("tests/tap/documents/$_") } qw(report.fodt ledger.fods talk.fodp);

$written{'sketch.fodg'} = $written{'talk.fodp'} =~ s/opendocument[.]presentation/opendocument.graphics/r
  =~ s/office:presentation/office:drawing/gr =~ s{<(presentation:notes|officeooo:annotation).*?</\1>}{}gsr
  =~ s{^.*Click to prompt.*$}{}mr;

# In print, deleted text stays visible, and a drop cap or a box in mid-word parts the letters.
$written{'printed.fodt'} = $written{'report.fodt'} =~ s/withdrawn//r =~ s/ text:style-name="initial"//r
  =~ s{cher(<draw:frame.*)ries}{cherries</text:p><text:p>$1}r;
$sources{'printed.fodt'} = {
	phrases => $sources{'report.fodt'}{phrases},
	formats => { pdf => ['margin query'], html => [ 'margin query', 'inlaid' ] }
};
write_files("$top/sources", %written);
for my $source (sort keys %sources)
{
	local @ENV{qw(HOME LC_ALL)} = ($top, 'C.UTF-8');

	system_or_bail('soffice', '--headless', '--convert-to', $_, '--outdir', "$top/saved", "$top/sources/$source")
	  for sort keys %{ $sources{$source}{formats} };
}
unlink grep { /[.](?:gif|png|jpg)$/ } glob "$top/saved/*";
add_source($node, 'saved', ["file://$top/saved"]);
crawl($node, 'saved');
is_deeply(crawl_log($node, "file://$top/saved/"), {}, 'nothing is flagged');

my $bodies = items($node, "file://$top/saved/");
my $properties = items($node, "file://$top/saved/",
	q{concat_ws(';', filetype, title, author, properties->>'keywords', left(properties->>'created', 16),
	  properties->>'client', properties->'budget', properties->'approved')});

for my $source (sort keys %sources)
{
	for my $format (sort keys %{ $sources{$source}{formats} })
	{
		my $name = $source =~ s/\w+$/$format/r;
		my %lacking = map { $_ => 1 } @{ $sources{$source}{formats}{$format} };
		my @phrases = grep { !$lacking{$_} } @{ $sources{$source}{phrases} };
		my @found = words(decode_utf8($bodies->{$name} // ''));

		is(encode_utf8(join ' ', sort(uniq(@found))), encode_utf8(join ' ', sort(uniq(words("@phrases")))),
			"$name has the words and no others");
		next if $format eq 'pdf' || $format eq 'html';
		is_deeply([ map { encode_utf8($_) } grep { index(" @found ", " $_ ") < 0 } @phrases ], [],
			"$name keeps them in order");
		is($properties->{$name},
			encode_utf8("$format;Prüfung 報告;Équipe qualité;orchards;2021-03-04T05:06;Зенит;12.5;true"),
			"$name has the properties");
	}
}

done_testing();
