#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <optional>

#include "swc/messages/vehicle.hpp"

/// Geometry on a `ReferencePath`. Nothing here allocates.
namespace takt::swc {

/// The same direction, in [-pi, pi].
inline double wrap_angle(double angle_rad) noexcept {
  constexpr double turn = 2 * std::numbers::pi;
  return std::abs(angle_rad) <= turn / 2 ? angle_rad : std::remainder(angle_rad, turn);
}

/// `pose` as seen from `origin`: x ahead, y to the left, and the yaw wrapped.
Pose relative_to(const Pose& origin, const Pose& pose) noexcept;

/// The inverse of `relative_to`: the map pose that lies at this offset from `origin`.
Pose offset_from(const Pose& origin, double ahead_m, double left_m) noexcept;

/// The point at `fraction` (0 to 1) of the arc from `from` to `to`. Its yaw continues `from`'s.
PathPoint interpolate(const PathPoint& from, const PathPoint& to, double fraction) noexcept;

/// Of that arc.
double arc_length_m(const PathPoint& from, const PathPoint& to) noexcept;

/// A place on a path, which must outlive it. Points may be unevenly spaced or repeated.
///
///     if (auto cursor = PathCursor::nearest(path, state.pose)) {
///       const double lateral_error_m = relative_to(cursor->point().pose, state.pose).y_m;
///       const PathPoint aim = cursor->advance(10).point();
///     }
class PathCursor {
 public:
  /// Projects a position onto the path; nothing if the path is empty. Where the path passes the
  /// position more than once, as at a crossing, this is the first pass in the pose's direction.
  static std::optional<PathCursor> nearest(const ReferencePath& path, const Pose& pose) noexcept;

  /// Moves by an arc length, backwards if negative, in a time that grows with the points passed.
  PathCursor& advance(double distance_m) noexcept;

  /// Projects a position that is within a few metres, without a search.
  PathCursor& slide_to(const Pose& pose) noexcept;

  /// The path goes on straight beyond both ends. Past its last point the speed is zero.
  [[nodiscard]] PathPoint point() const noexcept;

  /// The arc length to the last point; negative past it.
  [[nodiscard]] double remaining_m() const noexcept;

 private:
  PathCursor(const ReferencePath& path, std::uint32_t index) : path_(&path), index_(index) {}

  const ReferencePath* path_;
  std::uint32_t index_;
  double along_m_ = 0;  ///< From point `index_`. Negative only before the first point.
};

}  // namespace takt::swc
