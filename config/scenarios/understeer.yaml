# A car that the controller was not made for, on a road that crosses itself.
name: understeer
duration: 45s
road: {track: ../roads/figure_eight.csv, speed_limit: 20 m/s}
ego: {speed: 12 m/s, mass: 1300 kg, front_tyre_stiffness: 0.7, steering_offset: 0.5 deg}
expect: {emergency_braking: false, max_lateral_error: 0.2 m, max_lap_time: 45s, final_mode: normal}
