# The executor is killed in a bend, and the guardian plays out the arbiter's last contingency.
name: killed-executor
duration: 12s
road: {track: ../roads/country_road.csv, speed_limit: 20 m/s}
ego: {speed: 18 m/s}
faults:
  - {kind: executor_killed, at: 6s}
expect: {max_lateral_error: 1.5 m, max_command_gap: 10ms, max_final_speed: 0 m/s, final_mode: safe_stop}
