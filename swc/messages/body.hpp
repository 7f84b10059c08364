#pragma once

/// The nominal car that the reference ECU is built for, a BMW 320i.
namespace takt::swc::body {

inline constexpr double front_axle_m = 1.156;  ///< Ahead of the centre of gravity.
inline constexpr double rear_axle_m = 1.423;   ///< Behind it.
inline constexpr double wheelbase_m = front_axle_m + rear_axle_m;
inline constexpr double length_m = 4.508;  ///< The outline is centred on the centre of gravity.
inline constexpr double width_m = 1.61;
/// The slip angle of its tyres for each unit of lateral acceleration.
inline constexpr double slip_rad_per_mps2 = 0.0048;

}  // namespace takt::swc::body
