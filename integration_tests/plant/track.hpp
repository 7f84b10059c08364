#pragma once

#include <filesystem>
#include <optional>
#include <takt/error.hpp>
#include <vector>

namespace takt::plant {

struct TrackPoint {
  double x_m = 0;
  double y_m = 0;
  double right_m = 3.5;  ///< From the centre line to the road's edge.
  double left_m = 3.5;

  bool operator==(const TrackPoint&) const = default;
};

/// A centre line in driving order. Neighbouring points differ, the last and the first included.
struct Track {
  std::vector<TrackPoint> points;
  bool closed = false;
  std::filesystem::path file;  ///< Absolute.
};

/// Reads a table of `x_m, y_m, w_tr_right_m, w_tr_left_m`, of which the widths are optional.
/// Unless `closed` says, a track is closed if it ends within about two steps of its start.
Result<Track> load_track(const std::filesystem::path& path, std::optional<bool> closed = {});

}  // namespace takt::plant
