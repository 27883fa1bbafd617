/* The numbers of one term of a color in tree order, from the engines to the owner and back.
 *
 * Follows actors/tree. Links keep their order, and a node may have any number of merged requests
 * in flight. tree_seal.pml takes the numbers from here on.
 *
 *   owner 0 --+-- inner node 1 --+-- leaf 2 --+-- engine 4, which wants two numbers
 *             |                  |            +-- engine 5
 *             |                  +-- leaf 3 ----- engine 6
 *             +---------------------------------- engine 7 */

#include "sets.pml"

#define OWNER 0
#define INNER 1
#define TREE_NODES 4
#define ENGINES 4
#define NUMBERS (ENGINES + 1)

#define parent(id) (id == 1 || id == 7 -> OWNER : (id <= 3 -> INNER : (id == 6 -> 3 : 2)))
#define range(first, count) ((only(count) - 1) << (first))

chan requests[TREE_NODES] = [NUMBERS + 1] of { byte, byte };      /* Child, count. */
chan grants[TREE_NODES + ENGINES] = [NUMBERS] of { byte, byte }; /* First, count. */

byte issued;
byte taken; /* The numbers that engines have been granted. */
byte unanswered = NUMBERS;
bit mishaps; /* A weakened rule is used once. */

active proctype owner() {
  byte child, count;
  do
  :: d_step { requests[OWNER] ? child, count ->
       grants[child] ! issued + 1, count;
       issued = issued + count;
       child = 0;
       count = 0
     }
#ifdef OWNER_RESUMES
  :: d_step { !mishaps -> mishaps++; issued = 0 }
#endif
  od
}

/* Gives each of the oldest requests its part of a range. */
inline split() {
  do
  :: left > 0 && len(waiting) > 0 ->
     waiting ? child, count;
     grants[child] ! first, count;
     first = first + count;
     left = (left > count -> left - count : 0)
  :: else -> break
  od;
  first = 0;
  left = 0;
  child = 0;
  count = 0
}

/* A node that has failed is only a slow one, because it never resumes. */
active [TREE_NODES - 1] proctype merger() {
  chan waiting = [NUMBERS + 1] of { byte, byte }; /* Child, count. */
  byte unasked, child, count, first, left;
  do
  :: d_step { requests[_pid] ? child, count ->
       waiting ! child, count;
       unasked = unasked + count;
       child = 0;
       count = 0
     }
  :: d_step { unasked > 0 -> requests[parent(_pid)] ! _pid, unasked; unasked = 0 }
  :: d_step { grants[_pid] ? first, left -> split() }
#ifdef REQUEST_IS_RESENT
  :: d_step { !mishaps && unasked > 0 && _pid == INNER ->
       mishaps++;
       requests[OWNER] ! _pid, unasked
     }
#endif
#ifdef RANGES_OVERTAKE
  :: d_step { !mishaps && len(grants[_pid]) > 1 ->
       mishaps++;
       grants[_pid] ? first, left;
       grants[_pid] ! first, left
     }
#endif
#ifdef INNER_NODE_RESUMES
  :: d_step { !mishaps && _pid == INNER && len(waiting) > 0 -> mishaps++; waiting ? _, _ }
#endif
  od
}

active [ENGINES] proctype engine() {
  byte wanted = (_pid == TREE_NODES -> 2 : 1);
  byte last, first, count;
  do
  :: d_step { wanted >= 1 -> requests[parent(_pid)] ! _pid, 1; wanted-- }
  :: d_step { wanted >= 2 -> requests[parent(_pid)] ! _pid, 2; wanted = wanted - 2 }
  :: d_step { grants[_pid] ? first, count ->
       assert((taken & range(first, count)) == 0);
       assert(first > last);
       taken = taken | range(first, count);
       unanswered = unanswered - count;
       last = (_pid == TREE_NODES -> first + count - 1 : 0);
       first = 0;
       count = 0
     }
  od
}

/* A number that no engine gets would stall the color for the rest of the term. */
active proctype at_rest() {
  timeout -> assert(unanswered == 0 && taken == range(1, issued))
}
