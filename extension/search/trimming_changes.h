/*
 * trimming_changes.h
 *		Tells a session, cheaply, how ACLs and memberships differ from what it last saw.
 */
#ifndef FORAGE_TRIMMING_CHANGES_H
#define FORAGE_TRIMMING_CHANGES_H

#include "utils/snapshot.h"

typedef struct TrimmingChanges
{
	bool start_over;  /* nothing that was read before can be trusted */
	bool memberships; /* forage.memberships may differ */
	int64 acls_added; /* this many more ACLs are visible, counting all of our own transaction's */
} TrimmingChanges;

/* What has happened to a database's ACLs. */
typedef struct AclHistory
{
	Oid table;		 /* of the counts */
	int64 added;	 /* by commits */
	int64 removals;	 /* by commits */
	int64 own_added; /* by our transaction */
	bool own_removals;
} AclHistory;

/* What the snapshot shows that the previous call's did not. The first call says to start over. */
extern TrimmingChanges trimming_changes(Snapshot snapshot);

/* For whoever, just after that call, reads all that its snapshot shows. Changes count from here. */
extern AclHistory acl_history(Snapshot snapshot);

/* Never 0. It changes if the snapshot may show another configuration than the last one did. */
extern uint64 configuration_serial(Snapshot snapshot);

#endif
