-- Who may read: ACLs, memberships, roles and acting for others.
\set VERBOSITY terse
CREATE ROLE regress_alice;
CREATE ROLE regress_bob NOINHERIT;
CREATE ROLE regress_staff ROLE regress_alice, regress_bob;
CREATE ROLE regress_portal IN ROLE forage_delegate;
CREATE ROLE regress_keeper IN ROLE forage_admin;

CREATE TABLE papers (name text, acl_id integer);
INSERT INTO papers VALUES
    ('open', forage.acl('{+everyone}')),
    ('closed', forage.acl('{}')),
    ('staff', forage.acl('{+role:regress_staff}')),
    ('group', forage.acl('{+gid:50}')),
    ('deny_first', forage.acl('{-uid:7,+gid:50}')),
    ('allow_first', forage.acl('{+gid:50,-uid:7}')),
    ('in_folder', forage.acl('{+everyone}', forage.acl('{-uid:7,+gid:50}'))),
    ('portal', forage.acl('{+role:regress_portal}')),
    ('null', NULL), ('unknown', 2000000000), ('negative', -1);
CREATE VIEW readable AS
    SELECT string_agg(name, ' ' ORDER BY name) AS readable FROM papers WHERE forage.can_read(acl_id);
GRANT SELECT ON readable TO PUBLIC;
\pset tuples_only on
\pset format unaligned

-- Equal ACLs share an id, and finding one uses up no id.
SELECT forage.acl('{-uid:7,+gid:50}') = forage.acl('[5:6]={-uid:7,+gid:50}');
SELECT forage.acl('{+uid:1}') AS first \gset
SELECT forage.acl('{+uid:1}') - :first, forage.acl('{+uid:1}', :first) - :first;
SELECT forage.acl(array_agg('+sid:' || md5(n::text))) > 0 FROM generate_series(1, 5000) n;

-- Bad input is refused.
SELECT forage.acl(NULL);
SELECT forage.acl('{NULL}');
SELECT forage.acl('{uid:7}');
SELECT forage.acl('{+alice}');
SELECT forage.acl('{+uid:}');
SELECT forage.acl('{-UID:7}');
SELECT forage.acl(ARRAY['+user:' || repeat('x', 1020)]);
SELECT forage.acl(array_fill('+everyone'::text, '{100001}'));
SELECT forage.acl('{+everyone}', 2000000000);
INSERT INTO forage.memberships VALUES ('alice', 'gid:50');
UPDATE forage.acls SET entries = '{+everyone}';

-- Administrators read everything; others go by the roles whose rights they have.
SET ROLE regress_keeper;
TABLE readable;
SET ROLE regress_alice;
TABLE readable;
SET ROLE regress_bob;
TABLE readable;
RESET ROLE;
REVOKE regress_staff FROM regress_alice;
SET ROLE regress_alice;
TABLE readable;

-- A plain role can neither see nor change the model, nor be someone else.
TABLE forage.acls;
TABLE forage.memberships;
TABLE forage.trimming_changes;
SELECT forage.acl('{+everyone}');
SELECT forage.act_as('{uid:7}');

-- Memberships are transitive and may form cycles. The first matching entry decides.
SET ROLE regress_keeper;
INSERT INTO forage.memberships VALUES
    ('role:regress_alice', 'uid:7'), ('uid:7', 'gid:60'), ('gid:60', 'gid:50'), ('gid:50', 'gid:60'),
    ('role:regress_bob', 'gid:60');
SET ROLE regress_alice;
TABLE readable;
SET ROLE regress_bob;
TABLE readable;
RESET ROLE;

-- The caller counts, not the owner of a SECURITY DEFINER function, whatever the search path.
CREATE FUNCTION as_owner() RETURNS text LANGUAGE sql SECURITY DEFINER AS 'TABLE public.readable';
SET ROLE regress_alice;
CREATE TEMP TABLE memberships AS SELECT 'everyone' AS member, 'role:regress_staff' AS member_of;
SELECT as_owner();
DROP TABLE memberships;
RESET ROLE;
CREATE MATERIALIZED VIEW frozen AS TABLE readable WITH NO DATA;
REFRESH MATERIALIZED VIEW frozen;

-- Acting for someone drops one's own rights, and follows savepoints and the transaction.
SET ROLE regress_portal;
BEGIN;
SELECT forage.act_as('{uid:7}');
TABLE readable;
SAVEPOINT s;
SELECT forage.act_as('{gid:50,role:regress_staff}');
TABLE readable;
SELECT forage.act_as('{}');
TABLE readable;
ROLLBACK TO s;
TABLE readable;
COMMIT;
TABLE readable;
SELECT forage.act_as(NULL);
SELECT forage.act_as('{NULL}');
SELECT forage.act_as('{alice}');
RESET ROLE;

-- Uncommitted changes count until they are rolled back; a cursor keeps its own view.
BEGIN;
SELECT forage.act_as('{uid:8}');
TABLE readable;
DECLARE before CURSOR FOR TABLE readable;
SAVEPOINT s;
INSERT INTO forage.memberships VALUES ('uid:8', 'gid:50');
TABLE readable;
FETCH before;
TABLE readable;
SELECT forage.acl('{+uid:8}') AS undone \gset
SELECT forage.can_read(:undone);
ROLLBACK TO s;
SELECT forage.can_read(:undone), * FROM readable;
INSERT INTO forage.memberships VALUES ('uid:8', 'role:regress_staff');
SELECT forage.acl('{+uid:8}') AS undone \gset
SELECT forage.can_read(:undone), * FROM readable;
ROLLBACK;
BEGIN;
SELECT forage.act_as('{uid:8}');
SELECT forage.can_read(:undone), * FROM readable;
COMMIT;

-- A policy can check an ACL that the same statement makes.
ALTER TABLE papers ENABLE ROW LEVEL SECURITY;
CREATE POLICY trimmed ON papers USING (forage.can_read(acl_id));
GRANT SELECT, INSERT ON papers TO regress_alice;
GRANT EXECUTE ON FUNCTION forage.acl TO regress_alice;
SET ROLE regress_alice;
INSERT INTO papers VALUES ('mine', forage.acl('{+uid:7}')) RETURNING name;
INSERT INTO papers VALUES ('theirs', forage.acl('{+uid:9}'));
SELECT string_agg(name, ' ' ORDER BY name) FROM papers;
RESET ROLE;

-- Deleted ACLs and truncated memberships admit nobody.
DELETE FROM forage.acls WHERE id = forage.acl('{-uid:7,+gid:50}');
SET ROLE regress_bob;
TABLE readable;
RESET ROLE;
TRUNCATE forage.memberships;
SET ROLE regress_bob;
TABLE readable;
RESET ROLE;

DROP TABLE papers CASCADE;
DROP FUNCTION as_owner;
DROP OWNED BY regress_alice;
DROP ROLE regress_alice, regress_bob, regress_staff, regress_portal, regress_keeper;
