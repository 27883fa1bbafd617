/* Layout v+1 is one instance of Paxos among the voters of layout v.
 *
 * Follows cluster/acceptor.cpp, cluster/proposer.cpp, and on_ballot and adopt in
 * cluster/supervisor.cpp. A request can be taken at any time after it was sent, many times or
 * never. A vote arrives as it is given, and the proposer may be slow to act on it. */

#include "sets.pml"

#define BALLOTS 3
#define LAST_VERSION 3
#define NODES 3
#define NEW_DISK 3 /* Node n starts with disk n. The nodes are alike, so only one is ever wiped. */
#define WIPED_NODE 2

/* A layout is its voters, which are disks, and the attempt that made it up. */
#define layout(author, voters) ((author) << 4 | (voters))
#define voters_of(version) (chosen[version] & 15)
#define is_majority(votes, version) (2 * size(votes) > size(voters_of(version)))

/* The rules. Each switch weakens one. */

#ifdef VOTE_BEFORE_SYNC
#define may_answer(node) true
#else
#define may_answer(node) (!has(unsynced, node))
#endif

#ifdef WIPED_NODE_KEEPS_SEAT
#define disk_of(node) (node)
#else
#define disk_of(node) (node == WIPED_NODE && is_wiped -> NEW_DISK : node)
#endif

/* Boot ids make ballots differ. Without them, the first two attempts are both round 1. */
#ifdef BALLOT_WITHOUT_BOOT
#define ballot_of(attempt) (attempt == 0 -> 1 : attempt)
#else
#define ballot_of(attempt) (attempt + 1)
#endif

typedef vault_state { byte version = 1; byte promised, accepted, value };
vault_state memory[NODES], vault[NODES];
byte unsynced;
bool is_wiped;

/* What each attempt has sent: a Prepare once it has a version, an Accept once it has a value. */
byte asked_version[BALLOTS], asked_value[BALLOTS];
byte chosen[LAST_VERSION + 1] = layout(BALLOTS, 7);
byte newest = 1;

#define votes_on(node, instance) \
  (memory[node].version == instance && has(voters_of(instance), disk_of(node)))

inline set(state, new_version, new_promised, new_accepted, new_value) {
  state.version = new_version;
  state.promised = new_promised;
  state.accepted = new_accepted;
  state.value = new_value
}

inline assign(to, from) {
  set(to, from.version, from.promised, from.accepted, from.value);
  unsynced = without(unsynced, _pid)
}

active [NODES] proctype acceptor() {
  do
  :: d_step { has(unsynced, _pid) -> assign(vault[_pid], memory[_pid]) } /* A sync. */
  :: d_step { has(unsynced, _pid) -> assign(memory[_pid], vault[_pid]) } /* A restart. */
  :: d_step { memory[_pid].version == 1 && newest > 1 -> /* It adopts the second layout. */
       set(memory[_pid], 2, 0, 0, 0);
       unsynced = unsynced | only(_pid)
     }
  :: d_step { _pid == WIPED_NODE && !is_wiped -> /* It learns a layout again from a peer. */
       is_wiped = true;
       set(vault[_pid], 1, 0, 0, 0);
       assign(memory[_pid], vault[_pid])
     }
  od
}

#define self (_pid - NODES)
#define ballot ballot_of(self)
#define instance asked_version[self]

inline take_prepare(node) {
  d_step { votes_on(node, instance) && ballot > memory[node].promised ->
    memory[node].promised = ballot;
    unsynced = unsynced | only(node)
  }
}

inline take_accept(node) {
  d_step { asked_value[self] != 0 && votes_on(node, instance) && ballot >= memory[node].promised &&
           (memory[node].accepted != ballot || memory[node].value != asked_value[self]) ->
    set(memory[node], instance, ballot, ballot, asked_value[self]);
    unsynced = unsynced | only(node)
  }
}

/* A vote shows its value only if that was accepted under an earlier ballot than the promise. */
inline count_vote(node) {
  d_step { !is_done && !is_majority(votes, instance) && may_answer(node) &&
           votes_on(node, instance) && memory[node].promised == ballot &&
           (asked_value[self] == 0 || memory[node].accepted == ballot) ->
    votes = votes | only(disk_of(node));
    if
    :: memory[node].accepted != ballot && memory[node].accepted > value_ballot ->
       value_ballot = memory[node].accepted;
       value = memory[node].value
    :: else
    fi
  }
}

/* Every new layout seats the disks of the moment, and that of attempt 0 also drops node 0. */
#define wanted_voters ((self == 0 -> 0 : only(0)) | only(1) | only(disk_of(WIPED_NODE)))

inline propose() {
  d_step { asked_value[self] == 0 && is_majority(votes, instance) ->
    asked_value[self] = (value != 0 -> value : layout(self, wanted_voters));
    votes = 0;
    value_ballot = 0;
    value = 0
  }
}

/* One ballot of any supervisor, on any layout that has been agreed. A supervisor that gives up or
 * restarts is an attempt that goes no further. */
active [BALLOTS] proctype attempt() {
  byte votes, value_ballot, value;
  bool is_done;
  if
  :: instance = 1
  :: d_step { newest > 1 -> instance = 2 }
  fi;
  do
  :: take_prepare(0) :: take_prepare(1) :: take_prepare(2)
  :: take_accept(0) :: take_accept(1) :: take_accept(2)
  :: count_vote(0) :: count_vote(1) :: count_vote(2)
  :: propose()
  :: d_step { asked_value[self] != 0 && is_majority(votes, instance) ->
       assert(newest == instance || chosen[instance + 1] == asked_value[self]);
       chosen[instance + 1] = asked_value[self];
       newest = (newest == instance -> instance + 1 : newest);
       is_done = true;
       votes = 0
     }
  od
}
