# Writers, readers, VACUUM, merges and a standby agree with sequential scans through 100 crashes.
use strict;
use warnings;

use Forage::Churn qw(churn);
use Test::More;

churn(100, 2);
done_testing();
