/* One term of a color in tree order, from its first batch to its agreed end.
 *
 * Follows actors/engine/{batcher,durability}.cpp, actors/shard, actors/disk/term_survey.cpp and
 * cluster/{end_proof,term_tail}.cpp. A cut is one batch; tree.pml shows that each number goes to
 * one engine, in order. A request can be taken at any time after it was sent, or never, and
 * whoever asked may be slow to act on the answer. */

#include "sets.pml"

#ifndef CUTS
#define CUTS 2
#endif
#ifndef SHARDS
#define SHARDS 1
#endif
#ifndef REPLICAS
#define REPLICAS 2
#endif
#ifndef READERS
#define READERS 0
#endif
#ifndef ALL_RESTART
#define ALL_RESTART 1 /* If not, only a node with a faulty disk does. */
#endif
#ifndef FAULTY_DISKS
#define FAULTY_DISKS 1 /* With more than one, each knows of its damage. */
#endif

#define NODES 3
#define SEQUENCERS 3
#define OWNER 0
#define NEXT_TERM (CUTS + 1) /* Stands for any write of the next term. */
#define QUORUM 2
#define MIN_COPIES 2
#define K (SEQUENCERS - QUORUM + 1)

#define up_to(cut) (only(cut + 1) - 1)
#define replicas(shard) (REPLICAS == NODES -> 7 : 3 << shard)
#define replicas_of(cut) replicas(has(cuts_of[1], cut))
#define same_shard(cut) cuts_of[has(cuts_of[1], cut)]

/* The rules. Each switch weakens one. */

#ifdef DURABLE_WITHOUT_ALL
#define is_durable(cut) (size(synced_by[cut]) >= REPLICAS - 1)
#else
#define is_durable(cut) (size(synced_by[cut]) == REPLICAS)
#endif

#ifdef APPLIES_ACROSS_A_GAP
#define is_next(cut) (cut > applied)
#else
#define is_next(cut) (cut == applied + 1)
#endif

#ifdef UNAPPLIED_BATCH_VOUCHES
#define vouches(witness, cut) (committed_in[witness] >= cut)
#else
#define vouches(witness, cut) (committed_in[witness] >= cut && witness <= applied)
#endif

#ifdef DROPS_WHATEVER_IS_APPLIED
#define may_drop(cut) (cut <= applied)
#else
#define may_drop(cut) (vouches(2, cut) || vouches(3, cut))
#endif

#ifdef SEALED_REPLICA_ACKNOWLEDGES
#define acknowledges(node) true
#else
#define acknowledges(node) has(running, node)
#endif

#ifdef UNSURE_COUNTS_AS_SURE
#define is_sure(node) !has(damaged, node)
#else
#define is_sure(node) has(placed & ~damaged, node)
#endif

#ifdef TWO_DAMAGED_SUFFICE
#define is_whole(node) true
#else
#define is_whole(node) !has(damaged, node)
#endif

#ifdef SHARD_IS_LEFT_OUT
#define LAST_SHARD 0
#else
#define LAST_SHARD (SHARDS - 1)
#endif

#ifdef ONE_SEQUENCER_TOO_FEW
#define SEALED_SEQUENCERS (K - 1)
#else
#define SEALED_SEQUENCERS K
#endif

#ifdef END_SPANS_A_GAP
#define extends_the_end(cut) (cut > last)
#else
#define extends_the_end(cut) (cut == last + 1)
#endif

#ifdef ONLY_THE_LAST_IS_COPIED
#define needs_copies(cut) (cut == last && size(holders[cut]) < MIN_COPIES)
#else
#define needs_copies(cut) (cut > base && cut <= last && size(holders[cut]) < MIN_COPIES)
#endif

#ifdef READ_WITHOUT_QUORUM
#define READ_ANSWERS 1
#else
#define READ_ANSWERS QUORUM
#endif

#ifdef READ_WITHOUT_OWNER
#define has_tail(answers) true
#else
#define has_tail(answers) has(answers, OWNER)
#endif

#ifdef READ_DOES_NOT_WAIT
#define is_caught_up(view, tail) true
#else
#define is_caught_up(view, tail) (view >= tail)
#endif

#define knows_the_end_of(shard) \
  ((sure & replicas(shard)) || (size(answers & replicas(shard)) >= 2 && (whole & replicas(shard))))
#define proves_the_end \
  (knows_the_end_of(0) && knows_the_end_of(LAST_SHARD) && size(stopped) >= SEALED_SEQUENCERS)

/* Sequencers that were sealed or restarted. Only a read asks the backups, so without one they are
 * sealed from the start and the owner never is, which allows the most. */
byte stopped = (READERS > 0 -> 0 : 6);
byte issued;
byte cuts_of[2]; /* By shard. */

byte sent;
byte committed_in[4]; /* By cut: what its batch says that its engine had applied. */
byte synced_by[4];    /* By cut: the replicas that have acknowledged it. */
byte applied;         /* By the engine that is furthest on. Any other may lag. */

byte stored_on[4]; /* By cut: the disks that can read it. */
byte dropped;      /* Cuts whose records were trimmed and reclaimed. */
byte running = 7;  /* Nodes whose replicas are not sealed. */
byte placed = 7;   /* Nodes in the boot that the placement names. */
byte damaged;      /* Nodes that know of damage. */
byte faulty;

bool is_agreed;
byte agreed_end;

/* The nodes are the first processes, so that _pid names them. */

/* Frames arrive in any order, and even after a seal or a restart. That stands for any subset of
 * the unsynced frames that survives, and for the copies made by any number of supervisors whose
 * ends are not chosen. Their seals make a replica no more than slow. */
inline sync(cut) {
  d_step { has(sent, cut) && has(replicas_of(cut), _pid) ->
    stored_on[cut] = stored_on[cut] | only(_pid);
    if
    :: cut > applied && acknowledges(_pid) -> synced_by[cut] = synced_by[cut] | only(_pid)
    :: else
    fi
  }
}

/* The batch that vouches may be of any shard. */
inline drop(cut) {
  d_step { has(stored_on[cut], _pid) && may_drop(cut) ->
    stored_on[cut] = without(stored_on[cut], _pid);
    dropped = dropped | only(cut)
  }
}

inline restart() {
#ifdef REPLICA_RESUMES
  running = running | only(_pid);
#else
  running = without(running, _pid);
#endif
  placed = without(placed, _pid);
  damaged = (FAULTY_DISKS == 1 -> without(damaged, _pid) : damaged)
}

/* A faulty disk loses any frames. After a restart it may not know; a wipe is the loss of all. */
inline lose(cut) {
  d_step { has(stored_on[cut], _pid) && size(faulty | only(_pid)) <= FAULTY_DISKS ->
    stored_on[cut] = without(stored_on[cut], _pid);
    faulty = faulty | only(_pid);
    damaged = damaged | only(_pid)
  }
}

active [NODES] proctype replica() {
  do
  :: sync(1) :: drop(1) :: lose(1)
  :: sync(2) :: drop(2) :: lose(2)
  :: sync(3) :: drop(3) :: lose(3)
  :: d_step { ALL_RESTART || has(faulty, _pid) -> restart() }
  od
}

/* The shards are alike, so the first cut goes to the first. */
inline issue(shard) {
  d_step { shard < SHARDS && shard <= issued && issued < CUTS && !has(stopped, OWNER) ->
    issued++;
    cuts_of[shard] = cuts_of[shard] | only(issued)
  }
}

active proctype sequencers() {
  do
  :: issue(0)
  :: issue(1)
  :: d_step { READERS > 0 -> stopped = stopped | only(0) }
  :: d_step { READERS > 0 -> stopped = stopped | only(1) }
  :: d_step { READERS > 0 -> stopped = stopped | only(2) }
#ifdef SEQUENCER_RESUMES
  :: d_step { stopped = without(stopped, OWNER) }
#endif
  od
}

/* An engine sends its batches in order. Its window is left out, since safety does not need it. */
inline send(cut, committed) {
  d_step { (same_shard(cut) & up_to(cut) & ~sent) == only(cut) && committed <= applied ->
    sent = sent | only(cut);
    committed_in[cut] = committed
  }
}

inline apply(cut) {
  d_step { is_next(cut) && is_durable(cut) -> applied = cut; synced_by[cut] = 0 }
}

active proctype engines() {
  do
  :: apply(1) :: send(1, 0)
  :: apply(2) :: send(2, 0) :: send(2, 1)
  :: apply(3) :: send(3, 0) :: send(3, 1) :: send(3, 2)
  od
}

inline seal(node) {
  d_step { !has(answers, node) && has(replicas(0) | replicas(SHARDS - 1), node) ->
    running = without(running, node);
    answers = answers | only(node);
    sure = sure | (is_sure(node) -> only(node) : 0);
    whole = whole | (is_whole(node) -> only(node) : 0);
    for (cut : 1 .. CUTS) {
      if
      :: has(stored_on[cut] & replicas_of(cut), node) ->
         holders[cut] = holders[cut] | only(node);
#ifndef BASE_IS_IGNORED
         base = (committed_in[cut] > base -> committed_in[cut] : base)
#endif
      :: else
      fi
    };
    cut = 0
  }
}

/* Afterwards only the cuts that lack copies have holders. */
inline find_the_end() {
  last = base;
  for (cut : 1 .. CUTS) {
    last = (extends_the_end(cut) && holders[cut] != 0 -> cut : last)
  };
  for (cut : 1 .. CUTS) {
    holders[cut] = (needs_copies(cut) -> holders[cut] : 0)
  };
  cut = 0;
  base = 0;
  answers = 0;
  sure = 0;
  whole = 0
}

/* A supervisor that cannot get a cut starts over, and so was not this one. */
inline copy(cut, node) {
  d_step { holders[cut] != 0 && holders[cut - 1] == 0 && !has(holders[cut], node) ->
    stored_on[cut] = stored_on[cut] | only(node);
    holders[cut] = holders[cut] | only(node);
    holders[cut] = (size(holders[cut]) < MIN_COPIES -> holders[cut] : 0)
  }
}

/* The one whose end is chosen: agreement.pml shows that there is only one. */
active proctype supervisor() {
  byte answers, sure, whole, base, last, cut;
  byte holders[4];
  do
  :: seal(0)
  :: seal(1)
  :: seal(2)
  :: d_step { proves_the_end -> find_the_end() }; break
  od;
  do
  :: copy(1, 0) :: copy(1, 1) :: copy(1, 2)
  :: copy(2, 0) :: copy(2, 1) :: copy(2, 2)
  :: copy(3, 0) :: copy(3, 1) :: copy(3, 2)
  :: d_step { (holders[1] | holders[2] | holders[3]) == 0 ->
       is_agreed = true;
       agreed_end = last;
       last = 0
     };
     break
  od
}

inline ask_tail(sequencer) {
  d_step { !has(stopped | answers, sequencer) ->
    answers = answers | only(sequencer);
    tail = (sequencer == OWNER -> issued : tail)
  }
}

inline read_at(view) {
  d_step { view <= applied && is_caught_up(view, tail) -> assert(view >= must_see) }
}

/* An engine that has not heard of the next term makes a latest read. */
active [READERS] proctype reader() {
  byte must_see, answers, tail;
  must_see = (is_agreed -> NEXT_TERM : applied); /* What may have been acknowledged. */
  do
  :: ask_tail(0)
  :: ask_tail(1)
  :: ask_tail(2)
  :: d_step { has_tail(answers) && size(answers) >= READ_ANSWERS -> answers = 0 }; break
  od;
  do
  :: read_at(0) :: read_at(1) :: read_at(2) :: read_at(3)
  :: d_step { is_agreed -> assert(agreed_end >= must_see) }
  od
}

/* An engine acknowledges and reads only what it has applied. */
#define end_covers_applied (!is_agreed || applied <= agreed_end)
#define is_safe(cut) \
  (cut > (is_agreed -> agreed_end : applied) || has(dropped, cut) || \
   size(stored_on[cut] | faulty) >= MIN_COPIES)

active proctype promises() {
  if
  :: d_step { !end_covers_applied -> assert(applied <= agreed_end) }
  :: d_step { !is_safe(1) -> assert(size(stored_on[1] | faulty) >= MIN_COPIES) }
  :: d_step { !is_safe(2) -> assert(size(stored_on[2] | faulty) >= MIN_COPIES) }
  :: d_step { !is_safe(3) -> assert(size(stored_on[3] | faulty) >= MIN_COPIES) }
  fi
}
