#pragma once

#include "actors/gateway/front/call.hpp"

// The routes that pass an operator's command to the supervisor.

namespace quipu {

void get_status(call& asked);
void get_readiness(call& asked);
void list_actors(call& asked);
void get_actor(call& asked);
void act_on_actor(call& asked);
void apply_config(call& asked);
void drain_node(call& asked);
void cancel_drain(call& asked);
void lose_disk(call& asked);
void swap_sequencer(call& asked);

}  // namespace quipu
