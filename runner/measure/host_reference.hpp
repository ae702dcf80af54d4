// Times a point's reference: plain copies like the point's own, or else an empty launch. The speed of copies and
// launches drifts with the state of the host, and the reference drifts with them. So a later comparison can tell a
// change of the host from a change of the user's.
//
// The reference is timed just before and just after the point's samples. Between the samples it would follow the drift
// a little better, but it would push the point's data out of the caches.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runner/device/device.hpp"

namespace runner {

struct HostReference {
  std::string name;  // such as "pinned upload of 8 MiB"; only references of one name can be compared
  double median_us = 0;
  double copying_us = 0;  // how long the point's own transfers would take at the reference's speed
};

class ReferenceTimer {
 public:
  // Chooses the operations. There are none for a point that has `clock: gpu` and moves no data over the bus.
  explicit ReferenceTimer(const Plan& plan);

  // Times each operation a few times.
  void time_on(Device& device);

  // The mean over the calls of time_on(). Empty if nothing was timed.
  [[nodiscard]] std::optional<HostReference> result() const;

 private:
  struct Part {
    PlainOperation operation;
    double points_bytes = 0;  // all that the point moves in this way
    std::vector<double> medians_us;
  };
  std::vector<Part> parts_;
  std::string name_;
};

}  // namespace runner
