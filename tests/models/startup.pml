/* Three listed nodes found a cluster, through power cuts and one wiped disk.
 *
 * Follows found_cluster in cluster/membership.cpp, first_report, adopt and reconcile in
 * cluster/supervisor.cpp, and cluster/boot.cpp. A layout that was sent can arrive at any time
 * until its receiver restarts. Clusters are numbered from 1, and 0 is none. */

#include "sets.pml"

#ifndef WIPES
#define WIPES 1
#endif

#define NODES 3
#define ALL 7
#define FOUNDER 0
#define CLUSTERS 2
#define MAJORITY 2

/* The rules. Each switch weakens one. */

#ifdef MAJORITY_FOUNDS
#define FOUNDING_NODES MAJORITY
#else
#define FOUNDING_NODES NODES
#endif

#ifdef FIRST_LAYOUT_PLACES
#define has_term(cluster) true
#else
#define has_term(cluster) (size(accepted[cluster]) >= MAJORITY)
#endif

/* The founder syncs the first layout before anyone hears of it. */
#ifndef FOUNDER_ANNOUNCES_FIRST
#define founder_vault founded
#else
#define founder_vault 0
#endif

byte memory[NODES], vault[NODES]; /* The cluster whose layout each node has, and has synced. */
byte in_flight[NODES];            /* The clusters whose layout is on its way to each node. */
byte holds_frames;
byte wipes;

byte founded;
byte seated[CLUSTERS + 1]; /* The nodes that still have the disk that the first layout names. */
byte promised[CLUSTERS + 1], accepted[CLUSTERS + 1]; /* Votes on the layout that places a term. */
byte acknowledged;                                   /* The clusters that have acknowledged data. */

#define is_fresh(node) (memory[node] == 0 && !has(holds_frames, node))
#define fresh_nodes (is_fresh(0) | is_fresh(1) << 1 | is_fresh(2) << 2)

/* The founder goes by each peer's last report, which LATE_REPORTS lets fall out of date. */
#ifdef LATE_REPORTS
byte reported_fresh, reported_old_disk;
#define seen_fresh (reported_fresh | is_fresh(FOUNDER))
#define seen_disks (ALL & ~reported_old_disk)
#else
#define seen_fresh fresh_nodes
#define seen_disks ALL
#endif

inline restart() {
  memory[_pid] = vault[_pid];
  in_flight[_pid] = 0;
#ifdef LATE_REPORTS
  reported_fresh = (_pid == FOUNDER -> 0 : reported_fresh)
#endif
}

inline tell(peer) {
  d_step { memory[_pid] != 0 && peer != _pid ->
    in_flight[peer] = in_flight[peer] | only(memory[_pid])
  }
}

inline adopt(cluster) {
  d_step { memory[_pid] == 0 && has(in_flight[_pid], cluster) -> memory[_pid] = cluster }
}

#define own memory[_pid]
#define can_vote (own != 0 && vault[_pid] == own && has(seated[own], _pid))

/* Two nodes sync a write in their journals, which does not sync their vaults. */
inline write_with(peer) {
  d_step { peer > _pid && own != 0 && memory[peer] == own && has_term(own) ->
    holds_frames = holds_frames | only(_pid) | only(peer);
    acknowledged = acknowledged | only(own);
    assert(acknowledged == only(own))
  }
}

active [NODES] proctype node() {
  do
  :: d_step { _pid == FOUNDER && founded < CLUSTERS && is_fresh(FOUNDER) &&
              size(seen_fresh) >= FOUNDING_NODES ->
#ifndef LATE_REPORTS
       assert(acknowledged == 0);
#endif
       founded++;
       seated[founded] = seen_fresh & seen_disks;
       vault[FOUNDER] = founder_vault;
       own = founded
     }
#ifdef LATE_REPORTS
  :: d_step { _pid != FOUNDER ->
       reported_fresh = without(reported_fresh, _pid) | is_fresh(_pid) << _pid;
       reported_old_disk = without(reported_old_disk, _pid)
     }
#endif
  :: tell(0) :: tell(1) :: tell(2)
  :: adopt(1) :: adopt(2)
  :: vault[_pid] = own /* A sync. */
  :: d_step { can_vote -> promised[own] = promised[own] | only(_pid) }
  :: d_step { can_vote && size(promised[own]) >= MAJORITY ->
       accepted[own] = accepted[own] | only(_pid)
     }
  :: write_with(1) :: write_with(2)
  :: d_step { restart() }
  :: d_step { wipes < WIPES ->
       wipes++;
       vault[_pid] = 0;
       holds_frames = without(holds_frames, _pid);
       seated[1] = without(seated[1], _pid);
       seated[2] = without(seated[2], _pid);
#ifdef LATE_REPORTS
       reported_old_disk = without(only(_pid), FOUNDER);
#endif
       restart()
     }
  od
}

/* Frames are of no use without the layout of their cluster. */
#define in_vaults (only(vault[0]) | only(vault[1]) | only(vault[2]))

active proctype promises() {
  d_step { (acknowledged & ~in_vaults) != 0 -> assert((acknowledged & ~in_vaults) == 0) }
}
