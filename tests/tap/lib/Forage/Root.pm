# Lends root's rights to a TAP test, for instance to give files other owners.
#
# A test with a line that starts "use Forage::Root" is started as root, or skipped where that
# cannot be. Loading this module switches to the server's account and keeps root only as the saved
# user id, which exec discards: servers and other programs are as unprivileged as in any test.
package Forage::Root;

use strict;
use warnings;

use English qw(-no_match_vars);
use Exporter qw(import);
use Test::More;

our @EXPORT_OK = qw(as_root as_user);

# Sets the real and effective ids. The first group is the primary one.
sub become
{
	my ($uid, @gids) = @_;

	## no critic (RequireLocalizedPunctuationVars)
	$EUID = 0;
	$EGID = "$gids[0] @gids";
	$GID = $gids[0];
	$UID = $uid;
	$EUID = $uid;
	## use critic
	die "could not become user $uid: $OS_ERROR\n" if $UID != $uid || $EUID != $uid;
}

plan skip_all => 'needs root or sudo' if $EUID != 0;
my @account = (getpwnam $ENV{FORAGE_TEST_ACCOUNT})[ 2, 3 ];
become(@account);

# as_user($uid, [@gids], sub { ... }) runs the code, and any program that it starts, as that user.
sub as_user
{
	my ($uid, $gids, $code) = @_;
	my @result;

	become($uid, @$gids);
	my $finished = eval { @result = $code->(); 1 };
	my $error = $EVAL_ERROR;
	become(@account);
	die $error unless $finished;
	return wantarray ? @result : $result[-1];
}

# as_root(sub { ... })
sub as_root
{
	my ($code) = @_;

	return as_user(0, [0], $code);
}

1;
