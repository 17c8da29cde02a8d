# A new session maps the ACLs that an earlier one has read, and judges as SQL on the table does,
# whatever has happened in between.
use strict;
use warnings;

use Forage::Index qw(crash);
use Forage::Test qw(start_node start_standby);
use PostgreSQL::Test::Utils qw(slurp_file);
use Test::More;

my $primary = start_node('primary', 'remove_temp_files_after_crash = off', 'restart_after_crash = on', 'autovacuum = off');
my $acls = 4000;

# The user has gid:1 to gid:3. Every tenth ACL has an earlier one for its parent.
my $set_up = q{
	INSERT INTO forage.memberships SELECT 'user:u', 'gid:' || generate_series(1, 3);
	CREATE PROCEDURE add_acls(count int, salt int) LANGUAGE sql AS $$
		SELECT forage.acl(ARRAY['-gid:' || abs(hashint4(n + salt)) % 9, '+gid:' || abs(hashint4(-n - salt)) % 7,
								format('+uid:%s.%s', salt, n)],
						  (SELECT max(id) FROM forage.acls WHERE n % 10 = 0))
		FROM generate_series(1, count) n
	$$;
	CREATE VIEW expected AS
	WITH RECURSIVE allowing AS (
		SELECT id, parent FROM forage.acls
		WHERE (SELECT entry LIKE '+%' FROM unnest(entries) WITH ORDINALITY e(entry, place)
			   WHERE entry ~ '^.gid:[123]$' ORDER BY place LIMIT 1)),
	readable AS (SELECT id FROM allowing WHERE parent IS NULL
				 UNION ALL SELECT a.id FROM allowing a JOIN readable r ON a.parent = r.id)
	SELECT id FROM readable;};

# In a new session, and after some statements in its transaction, compares the user's ACLs with
# those expected. Returns how many rows of forage.acls that session had to read for them.
sub rows_read_to_agree
{
	my ($node, $name, %with) = @_;
	my $fetched = q{SELECT pg_stat_get_xact_tuples_fetched('forage.acls_pkey'::regclass)};
	my ($before, $found, $after, $expected) = split /\n/, $node->safe_psql(
		$with{database} // 'postgres', qq{
		BEGIN; @{[ $with{first} // '' ]};
		$fetched;
		DO \$\$ BEGIN PERFORM forage.act_as('{user:u}'); END \$\$;
		SELECT array_agg(n ORDER BY n) FROM generate_series(1, 20000) n WHERE forage.can_read(n);
		$fetched;
		SELECT array_agg(id ORDER BY id) FROM expected;
		ROLLBACK});

	ok($found =~ /\d/ && $found eq $expected, "$name: verdicts");
	return $after - $before;
}

sub reads_none
{
	my ($node, $name, %with) = @_;

	return is(rows_read_to_agree($node, $name, %with), 0, "$name: no ACL is read");
}

sub reads_few
{
	my ($node, $name, %with) = @_;

	return cmp_ok(rows_read_to_agree($node, $name, %with), '<', $acls / 10, "$name: few ACLs are read");
}

sub reads_many
{
	my ($node, $name, %with) = @_;

	return cmp_ok(rows_read_to_agree($node, $name, %with), '>', $acls * 0.9, "$name: many ACLs are read");
}

sub image_of
{
	my ($node) = @_;

	return $node->data_dir . '/base/pgsql_tmp/pgsql_tmp_forage_acls.'
	  . $node->safe_psql('postgres', 'SELECT oid FROM pg_database WHERE datname = current_database()');
}

$primary->safe_psql('postgres', $set_up);
$primary->safe_psql('postgres', 'CREATE DATABASE without_acls TEMPLATE postgres');
$primary->safe_psql('postgres', "CALL add_acls($acls, 0)");

reads_many($primary, 'a writer', first => 'CALL add_acls(50, 1)');
reads_many($primary, 'the first reader, since the writer shared nothing');
reads_none($primary, 'the second reader');
reads_few($primary, 'own ACLs', first => 'CALL add_acls(50, 2)');
reads_many($primary, 'own deletions', first => 'DELETE FROM forage.acls WHERE id % 100 = 55');
reads_none($primary, 'after those were rolled back');

my $slow = $primary->background_psql('postgres');
$slow->query_safe('BEGIN; CALL add_acls(20, 3)');
$primary->safe_psql('postgres', 'CALL add_acls(20, 4)');
reads_few($primary, 'a few more ACLs');
$primary->safe_psql('postgres', "CALL add_acls($acls, 5)");
reads_many($primary, 'as many more again');
reads_none($primary, 'those are shared too');
$slow->query_safe('COMMIT');
rows_read_to_agree($primary, 'low ids that committed late');

$slow->query_safe('BEGIN ISOLATION LEVEL REPEATABLE READ');
my $earlier = 'SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SET TRANSACTION SNAPSHOT '
  . $slow->query_safe('SELECT quote_literal(pg_export_snapshot())');
$primary->safe_psql('postgres', "CALL add_acls($acls, 6)");
reads_many($primary, 'still more');
reads_many($primary, 'a snapshot from before those', first => $earlier);
$primary->safe_psql('postgres', 'DELETE FROM forage.acls WHERE id % 100 = 55');
reads_many($primary, 'after deletions');
reads_none($primary, 'the next after deletions');
reads_many($primary, 'a snapshot from before the deletions', first => $earlier);
$slow->quit;
reads_many($primary, 'a later snapshot again');

truncate image_of($primary), 5000 or BAIL_OUT("could not truncate the image: $!");
reads_many($primary, 'a file that was cut short');
reads_none($primary, 'it is replaced');

unlink image_of($primary);
mkdir image_of($primary);
reads_many($primary, "a file that cannot be written, $_") for qw(once twice);
like(slurp_file($primary->logfile), qr/could not write file "[^"]*forage_acls/, 'the log says so');
is_deeply([ glob image_of($primary) . '.*' ], [], 'no draft is left');
rmdir image_of($primary);
reads_many($primary, 'it can be written again');

my $standby = start_standby($primary, 'standby');
reads_many($standby, 'a standby');
$primary->safe_psql('postgres', 'CALL add_acls(20, 7)');
$primary->wait_for_catchup($standby);
reads_few($standby, 'the standby again');
$standby->stop;

for my $salt (8, 9)
{
	$primary->safe_psql('postgres', 'CREATE DATABASE twin TEMPLATE without_acls OID 77777');
	$primary->safe_psql('twin', "CALL add_acls($acls, ${salt}0000)");
	reads_many($primary, "a database with the same OIDs and counts, $salt", database => 'twin');
	$primary->safe_psql('postgres', 'DROP DATABASE twin WITH (FORCE)');
}

crash($primary);
ok(-f image_of($primary), 'the file outlasts a crash');
reads_many($primary, 'after the crash');

done_testing();
