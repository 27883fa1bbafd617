/* One term of a color, from its first cut to its agreed end.
 *
 * Follows actors/sequencer, actors/engine/tail_check.cpp, cluster/term_roles.cpp and
 * cluster/term_ending.cpp. A request can be taken at any time after it was sent, or never. An
 * answer arrives as it is given, and whoever asked may be slow to act on it. */

#include "sets.pml"

#ifndef SEQUENCERS
#define SEQUENCERS 3
#endif
#ifndef SUPERVISORS
#define SUPERVISORS 2
#endif
#ifndef READERS
#define READERS 1
#endif
#ifndef CUTS
#define CUTS 2
#endif

#define NODES 3
#define PRIMARY 0
#define NEXT_TERM (CUTS + 1) /* Stands for any write of the next term. */
#define QUORUM 2
#define MIN_COPIES 2
#define K (SEQUENCERS - QUORUM + 1)

/* The rules. Each switch weakens one. */

#ifdef UNSURE_COUNTS_AS_SURE
#define is_sure(node) true
#else
#define is_sure(node) has(intact, node)
#endif

#ifdef ONE_ANSWER_TOO_FEW
#define SURE_ANSWERS (K - 1)
#else
#define SURE_ANSWERS K
#endif

#ifdef SEALED_ROLE_ACKNOWLEDGES
#define acknowledges(node) true
#else
#define acknowledges(node) has(running, node)
#endif

#ifdef NO_COPY_STEP
#define HOLDERS 1
#else
#define HOLDERS MIN_COPIES
#endif

#ifdef READ_WITHOUT_QUORUM
#define READ_ANSWERS 1
#else
#define READ_ANSWERS QUORUM
#endif

#define proves_the_end(answers, sure) \
  (size(sure) >= SURE_ANSWERS || size(answers) > K || (size(answers) == K && (lost & ~answers)))

byte journal[NODES];                 /* The cuts that each node has synced. */
byte running = only(SEQUENCERS) - 1; /* Sequencers that are not sealed. */
byte intact = only(SEQUENCERS) - 1;  /* Those in the placed boot, with no damage found. */
byte lost;                           /* Those whose disk an operator has declared lost. */
bit faults;

byte proposed, committed;
byte synced_by; /* Who has acknowledged the proposed cut. */

bool is_agreed;
byte agreed_end;

#define last_cut(node) (has(journal[node], 2) -> 2 : has(journal[node], 1))
#define copies(cut) (has(journal[0], cut) + has(journal[1], cut) + has(journal[2], cut))

inline stop(node) {
  running = without(running, node);
  synced_by = (node == PRIMARY -> 0 : synced_by)
}

/* The journal may still write a cut after the seal, but nobody is left to acknowledge it. */
inline sync(cut) {
  d_step { cut <= proposed && has(running | intact, _pid) ->
    journal[_pid] = journal[_pid] | only(cut);
    if
    :: cut > committed && acknowledges(_pid) && has(running, PRIMARY) ->
       synced_by = synced_by | only(_pid)
    :: else
    fi
  }
}

active [SEQUENCERS] proctype sequencer() {
  do
  :: sync(1)
  :: sync(2)
  :: d_step { /* A restart. */
       stop(_pid);
#ifdef ROLE_RESUMES
       running = running | only(_pid);
#endif
       intact = without(intact, _pid)
     }
  od
}

#define owner (_pid - SEQUENCERS)

inline keep_only(cuts) {
  faults++;
  journal[owner] = cuts;
  intact = without(intact, owner)
}

/* A sequencer that keeps running finds the damage. One that restarts sees only a shorter lane. */
active [NODES] proctype disk() {
  do
  :: d_step { faults == 0 && has(journal[owner], 1) -> keep_only(without(journal[owner], 1)) }
  :: d_step { faults == 0 && has(journal[owner], 2) -> keep_only(without(journal[owner], 2)) }
  :: d_step { faults == 0 -> /* A wipe. An operator may say so at once, which allows the most. */
       keep_only(0);
       stop(owner);
       lost = (owner < SEQUENCERS -> only(owner) : 0)
     }
  od
}

active proctype primary() {
  do
  :: d_step { has(running, PRIMARY) && committed == proposed && proposed < CUTS -> proposed++ }
  :: d_step { size(synced_by) >= QUORUM -> committed = proposed; synced_by = 0 }
  od
}

inline seal(node) {
  d_step { node < SEQUENCERS && !is_agreed ->
    stop(node);
    answers = answers | only(node);
    sure = (is_sure(node) -> sure | only(node) : without(sure, node));
    if
    :: last_cut(node) > last -> last = last_cut(node); holders = only(node)
    :: last_cut(node) == last && last > 0 -> holders = holders | only(node)
    :: else
    fi
  }
}

inline copy(node) {
  d_step { last > 0 && !has(holders, node) && !is_agreed ->
    journal[node] = journal[node] | only(last);
    holders = holders | only(node)
  }
}

/* The layout takes the end of one supervisor: agreement.pml shows that it takes only one. */
active [SUPERVISORS] proctype supervisor() {
  byte answers, sure, last, holders;
  do
  :: seal(0)
  :: seal(1)
  :: seal(2)
  :: d_step { proves_the_end(answers, sure) -> answers = 0; sure = 0 }; break
  od;
  do
  :: copy(0)
  :: copy(1)
  :: copy(2)
  :: d_step { !is_agreed && (last == 0 || size(holders) >= HOLDERS) ->
       is_agreed = true;
       agreed_end = last;
       last = 0;
       holders = 0
     };
     break
  od
}

inline ask_tail(node) {
  d_step { has(running, node) && !has(answers, node) ->
    answers = answers | only(node);
    tail = (node == PRIMARY -> committed : tail)
  }
}

/* An engine that has not heard of the next term makes a latest read. */
active [READERS] proctype reader() {
  byte must_see, answers, tail;
  must_see = (is_agreed -> NEXT_TERM : committed); /* What may have been acknowledged. */
  do
  :: ask_tail(0)
  :: ask_tail(1)
  :: ask_tail(2)
  :: d_step { has(answers, PRIMARY) && size(answers) >= READ_ANSWERS ->
       assert(tail >= must_see);
       must_see = 0;
       answers = 0;
       tail = 0
     };
     break
  od
}

/* A read's tail is a committed cut, so this covers whatever was read. */
#define end_covers_commits (!is_agreed || committed <= agreed_end)
#define is_safe(cut) \
  (cut > (is_agreed -> agreed_end : committed) || copies(cut) + faults >= MIN_COPIES)

active proctype promises() {
  if
  :: d_step { !end_covers_commits -> assert(committed <= agreed_end) }
  :: d_step { !is_safe(1) -> assert(copies(1) + faults >= MIN_COPIES) }
  :: d_step { !is_safe(2) -> assert(copies(2) + faults >= MIN_COPIES) }
  fi
}
