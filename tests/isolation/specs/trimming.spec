# Cached ACLs and memberships follow each session's snapshot, and their writers do not wait.

setup
{
    CREATE ROLE regress_reader;
    CREATE TABLE papers (name text, acl_id integer);
    INSERT INTO papers VALUES ('group', forage.acl(ARRAY['+gid:50'])),
                              ('admin', forage.acl(ARRAY[]::text[]));
    CREATE VIEW readable AS
        SELECT string_agg(name, ' ' ORDER BY name) AS readable
        FROM papers WHERE forage.can_read(acl_id);
    GRANT SELECT ON readable TO PUBLIC;
}

teardown
{
    DROP TABLE papers CASCADE;
    DROP ROLE regress_reader;
    DELETE FROM forage.memberships;
    DELETE FROM forage.acls;
}

session reader
setup           { SET ROLE regress_reader; }
step read       { TABLE readable; }
step hold       { BEGIN ISOLATION LEVEL REPEATABLE READ; }
step open       { BEGIN; DECLARE early CURSOR FOR TABLE readable; }
step fetch      { FETCH early; }
step release    { COMMIT; }

session one
step begin1     { BEGIN; }
step strict1    { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT count(*) FROM papers; }
step join1      { INSERT INTO forage.memberships VALUES ('role:regress_reader', 'gid:50'); }
step leave1     { DELETE FROM forage.memberships; }
step add1       { INSERT INTO papers VALUES ('one', forage.acl(ARRAY['+everyone'])); }
step promote1   { GRANT forage_admin TO regress_reader; }
step demote1    { REVOKE forage_admin FROM regress_reader; }
step commit1    { COMMIT; }
step abort1     { ROLLBACK; }

session two
step add2       { INSERT INTO papers VALUES ('two', forage.acl(ARRAY['+role:regress_reader'])); }
step same2      { INSERT INTO papers VALUES ('same', forage.acl(ARRAY['+everyone'])); }
step count2     { SELECT count(DISTINCT acl_id) FROM papers; }

# A membership counts from the first snapshot that shows it.
permutation read begin1 join1 read commit1 read leave1 read
permutation hold read join1 read release read
permutation open join1 add1 read fetch read release

# ACLs commit out of the order of their ids, at any isolation level.
permutation read begin1 add1 add2 read commit1 read
permutation read strict1 add2 add1 commit1 read

# Two sessions that make the same ACL end with one.
permutation begin1 add1 same2 commit1 count2 read
permutation begin1 add1 same2 abort1 count2 read

# Grants of roles take effect inside an open transaction, as privileges do.
permutation hold read promote1 read demote1 read release
