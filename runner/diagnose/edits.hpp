// Changes to a plan that several remedies share.
#pragma once

#include <functional>
#include <set>

#include "runner/diagnose/evidence.hpp"

namespace runner {

// Both return the new one's number.
size_t add_stream(Plan& plan, const std::string& name, bool non_blocking);
size_t add_event(Plan& plan, const std::string& name);

// An operation that is no step of the file.
inline Operation inserted(Operation::Action action) { return {std::move(action), 0, 0, {}}; }

// Puts the operation into another stream, if it has one.
void move_to(size_t stream, Operation& operation);

// Makes a copy's pageable buffers pinned.
void pin_buffers_of(const Copy& copy, Plan& plan);

// Drops the steps at these positions, and adds events wherever steps that share data would lose their order. `changed`
// has the same steps as the original plan, though perhaps in other streams or with other memory. The result is empty if
// the steps are too many.
std::optional<Plan> keeping_data_order(const Evidence& original, Plan changed, const std::set<size_t>& dropped = {});

// A sentence, after a space, that names the events which keeping_data_order() added to this plan. Empty if it added
// none.
std::string advice_on_events(const Plan& changed);
// A sentence, after a space, to go with advice on a block size. Empty for a built-in kernel, which works with any.
const char* advice_on_own_block(const Launch& launch);

// Calls `change` for each launch of this step, also inside graphs. It returns whether it changed that launch, and the
// result is empty if it changed none. Launches whose blocks work together, in clusters or cooperatively, are left out.
std::optional<Plan> with_launches_changed(const Plan& plan, StepId step, const std::function<bool(Launch&)>& change);

// Whether the launch can be given this block. The step must give `threads`, from which the grid follows, and the
// kernel must allow the size.
bool can_take_block(const Plan& plan, const Launch& launch, const Extents& block);
// Gives it that block, if it can take it, and returns whether it did.
bool set_block(const Plan& plan, const Extents& block, Launch& launch);

}  // namespace runner
