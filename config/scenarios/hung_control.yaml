# The MPC hangs for good in a bend, and the arbiter stops the car along its path.
name: hung-control
duration: 12s
road: {track: ../roads/country_road.csv, speed_limit: 20 m/s}
ego: {speed: 18 m/s}
faults:
  - {kind: hang, task: Control, at: 6s}
expect: {max_lateral_error: 0.5 m, max_final_speed: 0 m/s, final_mode: safe_stop}
