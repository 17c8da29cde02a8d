# Searches agree with sequential scans under inserts, updates, deletes, VACUUM, merges and kill -9,
# on a primary and its standby. "make stress" does the same for much longer.
use strict;
use warnings;

use Forage::Churn qw(churn);
use Test::More;

churn(5, 2);
done_testing();
