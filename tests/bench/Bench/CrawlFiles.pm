# Makes the folders that are crawled, and keeps them for later runs.
package Bench::CrawlFiles;

use strict;
use warnings;
use autodie;

use Bench::Texts qw(text_reader);
use Exporter qw(import);
use File::Path qw(make_path remove_tree);

our @EXPORT_OK = qw(article_folder small_folder kept_folder for_articles last_word escaped slurp spew);

my $files_per_folder = 1000;
my $small_bytes = 200;

# Every made file ends with this, so whoever finds it has read to the end.
sub last_word
{
	return 'finisterrae';
}

sub slurp
{
	my ($path) = @_;

	open my $input, '<:raw', $path;
	return do { local $/ = undef; <$input> };
}

sub spew
{
	my ($path, @bytes) = @_;

	open my $output, '>:raw', $path;
	print {$output} @bytes;
	close $output;
}

sub escaped
{
	my ($text) = @_;

	return $text =~ s/&/&amp;/gr =~ s/</&lt;/gr =~ s/>/&gt;/gr =~ tr/\0-\x1f/ /r;
}

# Has a function fill a folder, unless it was made to the same recipe. Returns what that returned.
sub kept_folder
{
	my ($folder, $recipe, $fill) = @_;
	my ($made_to, @facts) = -e "$folder.recipe" ? split /\n/, slurp("$folder.recipe") : '';

	return @facts if $made_to eq $recipe;
	print STDERR "Making $folder\n";
	remove_tree($folder, "$folder.recipe");
	make_path($folder);
	@facts = $fill->();
	spew("$folder.recipe", map { "$_\n" } $recipe, @facts);
	return @facts;
}

# Calls back with the title and the paragraphs of each article, until that returns false.
sub for_articles
{
	my ($callback) = @_;
	my ($current, @paragraphs) = ('');
	my $enough = \'enough';
	my $take = sub {
		my ($title, $body) = @_;

		die $enough if @paragraphs && $title ne $current && !$callback->($current, splice @paragraphs);
		$current = $title;
		push @paragraphs, $body;
	};

	if (eval { text_reader($ENV{CORPUS}, $ENV{STEMMER}, '')->($take); 1 })
	{
		@paragraphs or die "the corpus is empty\n";
		$callback->($current, @paragraphs);
	}
	elsif ($@ ne $enough) { die $@ }
}

# The path for the file with some number, whose folder then exists.
sub numbered_path
{
	my ($top, $number, $extension) = @_;
	my $folder = sprintf '%s/%d/%d', $top, $number / $files_per_folder / 100, $number / $files_per_folder % 100;

	make_path($folder) if $number % $files_per_folder == 0;
	return "$folder/$number.$extension";
}

sub page
{
	my (@texts) = @_;
	my ($title, @paragraphs) = map { escaped($_) } @texts;

	return qq{<!DOCTYPE html>\n<html><head><meta charset="utf-8"><title>$title</title></head>\n},
	  "<body><h1>$title</h1>\n", (map { "<p>$_</p>\n" } @paragraphs, last_word()), "</body></html>\n";
}

# Returns a folder's path, and its numbers of files and bytes.
sub describe
{
	my ($folder, $files, $bytes) = @_;

	return { path => $folder, files => $files, bytes => $bytes };
}

# A page of HTML for each article.
sub article_folder
{
	my ($work) = @_;
	my $most = $ENV{ARTICLES} // 30_000;
	my ($files, $bytes) = (0, 0);
	my $write = sub {
		my $page = join '', page(@_);

		spew(numbered_path("$work/articles", $files, 'html'), $page);
		$bytes += length $page;
		return ++$files < $most;
	};

	return describe("$work/articles",
		kept_folder("$work/articles", "$most of @{[ $ENV{CORPUS} // '' ]}", sub { for_articles($write); return $files, $bytes }));
}

# Text files of a few words of the corpus each, and a word of their own.
sub small_folder
{
	my ($work) = @_;
	my $wanted = $ENV{SMALL_FILES} // 1_000_000;
	my ($files, $bytes) = (0, 0);
	my $write = sub {
		my (undef, @paragraphs) = @_;

		for my $words ("@paragraphs" =~ /(.{1,$small_bytes})(?: |$)/g)
		{
			my $text = "$words note$files " . last_word() . "\n";

			spew(numbered_path("$work/small", $files, 'txt'), $text);
			$bytes += length $text;
			return 0 if ++$files == $wanted;
		}
		return 1;
	};

	return describe(
		"$work/small",
		kept_folder(
			"$work/small",
			"$wanted from @{[ $ENV{CORPUS} // '' ]}",
			sub { for_articles($write) while $files < $wanted; return $files, $bytes }));
}

1;
